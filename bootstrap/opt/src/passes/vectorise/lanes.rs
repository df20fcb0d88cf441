//! Rewrites the values of a loop's body as vectors, with a lane for each of several iterations.

use radc_ril::{Alias, Cond, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::induction::SimpleLoop;
use crate::edit::Cursor;

/// How a scalar follows from its lane. A lane narrower than a register holds only the low bits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    /// The lane is as wide as the scalar.
    Needless,
    Zero,
    Sign,
    Unknown,
}

#[derive(Clone, Copy)]
struct Lanes {
    vector: Value,
    extension: Extension,
}

pub struct Widener<'a> {
    cursor: Cursor<'a>,
    found: &'a SimpleLoop<'a>,
    /// The integer type of a lane.
    lane: Type,
    /// The loop's counter, and the vector loop's.
    counters: (Value, Value),
    done: FxHashMap<Value, Lanes>,
}

/// The vector operation that does this one in each lane.
fn lane_wise(op: Op) -> Option<Op> {
    Some(match op {
        Op::Add | Op::Fadd => Op::Vadd,
        Op::Sub | Op::Fsub => Op::Vsub,
        Op::Mul | Op::Fmul => Op::Vmul,
        Op::Fdiv => Op::Vdiv,
        Op::Fneg => Op::Vneg,
        Op::Fabs => Op::Vabs,
        Op::Sqrt => Op::Vsqrt,
        Op::And => Op::Vand,
        Op::Or => Op::Vor,
        Op::Xor => Op::Vxor,
        _ => return None,
    })
}

impl<'a> Widener<'a> {
    pub fn new(
        cursor: Cursor<'a>,
        found: &'a SimpleLoop<'a>,
        lane: Type,
        counters: (Value, Value),
    ) -> Widener<'a> {
        Widener { cursor, found, lane, counters, done: FxHashMap::default() }
    }

    /// Adds an operation, if it is defined for lanes of this type or for any.
    fn apply(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let ty = op.typing(ty).or(op.typing(Type::V128))?.ty;
        let args = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Value::NONE));
        Some(self.cursor.add(Inst::typed(op, ty, args)))
    }

    /// What an address is in the first of a vector's iterations.
    fn scalar(&mut self, value: Value) -> Option<Value> {
        if self.found.is_invariant(value) {
            return Some(value);
        }
        if value == self.counters.0 {
            return Some(self.counters.1);
        }
        let mut inst = Some(self.cursor.function[value]).filter(|inst| !inst.is_leaf())?;
        for operand in inst.operands_mut() {
            *operand = self.scalar(*operand)?;
        }
        Some(self.cursor.add(inst))
    }

    fn narrow(&self, extension: Extension) -> Extension {
        if self.lane < Type::W32 { extension } else { Extension::Needless }
    }

    /// Does a load or a store for a vector's iterations. Accesses must come in their order.
    pub fn access(&mut self, access: Value) -> Option<()> {
        let inst = self.cursor.function[access];
        let (address, offset, align) = (self.scalar(inst.args[0])?, inst.offset(), inst.ty.size());
        if inst.op == Op::Store {
            let stored = self.lanes(inst.args[1])?.vector;
            self.cursor.add(
                Inst::store(Type::V128, address, offset, stored, Alias::ANY).aligned_to(align),
            );
        } else {
            let vector = self.cursor.add(
                Inst::load(Op::Load, Type::V128, address, offset, Alias::ANY).aligned_to(align),
            );
            let extension =
                self.narrow(if inst.op == Op::Load { Extension::Zero } else { Extension::Sign });
            self.done.insert(access, Lanes { vector, extension });
        }
        Some(())
    }

    /// Adds a parameter that gathers a term lane by lane. Gives its first value and its next.
    pub fn gather(&mut self, op: Op, term: Value) -> Option<(Value, Value)> {
        let (inst, ty) = (self.cursor.function[term], self.cursor.function.type_of(term));
        let is_widened = matches!(inst.op, Op::Zext | Op::Sext)
            && inst.ty == Type::W32
            && !self.found.is_invariant(term);
        let Lanes { mut vector, mut extension } =
            self.lanes(if is_widened { inst.args[0] } else { term })?;
        match (is_widened, extension, inst.op) {
            (true, Extension::Sign, Op::Zext) => return None,
            (true, Extension::Needless, Op::Zext) => extension = Extension::Zero,
            (true, Extension::Needless, _) => extension = Extension::Sign,
            _ => {}
        }
        // A sum can take its terms in any lanes, so neighbours are added until they are wide enough.
        let narrower = self.lane..ty;
        for lane in
            [Type::W8, Type::W16, Type::W32].into_iter().filter(|lane| narrower.contains(lane))
        {
            let [pairs, low, high] = match (op, extension) {
                (Op::Add, Extension::Zero) => [Op::Vupairs, Op::Vuwidenlow, Op::Vuwidenhigh],
                (Op::Add, Extension::Sign) => [Op::Vpairs, Op::Vwidenlow, Op::Vwidenhigh],
                _ => return None,
            };
            vector = self.apply(pairs, lane, &[vector]).or_else(|| {
                let halves =
                    [self.apply(low, lane, &[vector])?, self.apply(high, lane, &[vector])?];
                self.apply(Op::Vadd, Type::W64, &halves)
            })?;
        }
        let total = self.cursor.function.add_param(self.cursor.block, Type::V128);
        let identity = self.cursor.add(Inst::vector(if op == Op::And { u128::MAX } else { 0 }));
        Some((identity, self.apply(lane_wise(op)?, ty, &[total, vector])?))
    }

    fn lanes(&mut self, value: Value) -> Option<Lanes> {
        if let Some(&lanes) = self.done.get(&value) {
            return Some(lanes);
        }
        let inst = self.cursor.function[value];
        if inst.result.size() != self.lane.register().size()
            || (inst.result.is_float() && self.lane < Type::W32)
        {
            return None;
        }
        let lanes = match self.found.is_invariant(value) || value == self.counters.0 {
            true => self.spread(value)?,
            false => self.compute(&inst)?,
        };
        self.done.insert(value, lanes);
        Some(lanes)
    }

    /// An invariant in every lane, or the counter's values.
    fn spread(&mut self, value: Value) -> Option<Lanes> {
        let (ty, scalar) = (self.cursor.function.type_of(value), self.scalar(value)?);
        let mut vector =
            self.apply(Op::Vsplat, if ty.is_float() { ty } else { self.lane }, &[scalar])?;
        if value == self.counters.0 {
            let bits = self.lane.bits();
            let steps = self
                .cursor
                .add(Inst::vector((0..128 / bits).map(|n| u128::from(n) << (n * bits)).sum()));
            vector = self.apply(Op::Vadd, self.lane, &[vector, steps])?;
        }
        let fits = self
            .cursor
            .function
            .constant(value)
            .is_some_and(|bits| self.lane.unsigned(bits) as i64 == bits);
        Some(Lanes {
            vector,
            extension: self.narrow(if fits { Extension::Zero } else { Extension::Unknown }),
        })
    }

    fn compute(&mut self, inst: &Inst) -> Option<Lanes> {
        let ty = if inst.ty.is_float() { inst.ty } else { self.lane };
        let (vector, extension) = match inst.op {
            Op::Shl | Op::Ushr | Op::Sshr => return self.shift(inst),
            Op::Select => (self.select(inst)?, Extension::Unknown),
            Op::Zext if inst.ty == self.lane => (self.lanes(inst.args[0])?.vector, Extension::Zero),
            Op::Sext if inst.ty == self.lane => (self.lanes(inst.args[0])?.vector, Extension::Sign),
            op => {
                let op = lane_wise(op)?;
                let operands =
                    inst.operands().iter().map(|&operand| Some(self.lanes(operand)?.vector));
                let operands: Vec<Value> = operands.collect::<Option<_>>()?;
                (self.apply(op, ty, &operands)?, Extension::Unknown)
            }
        };
        Some(Lanes { vector, extension: self.narrow(extension) })
    }

    /// A shift by a constant. One to the right needs to know the bits above the lane.
    fn shift(&mut self, inst: &Inst) -> Option<Lanes> {
        let count = self
            .cursor
            .function
            .constant(inst.args[1])
            .filter(|count| (0..self.lane.bits().into()).contains(count))?;
        let (source, count) = (self.lanes(inst.args[0])?, self.cursor.constant(Type::W32, count));
        let (op, extension) = match (inst.op, source.extension) {
            (Op::Shl, _) => (Op::Vshl, self.narrow(Extension::Unknown)),
            (Op::Ushr, Extension::Needless | Extension::Zero) => (Op::Vushr, source.extension),
            (Op::Sshr, Extension::Needless | Extension::Sign) => (Op::Vshr, source.extension),
            _ => return None,
        };
        Some(Lanes { vector: self.apply(op, self.lane, &[source.vector, count])?, extension })
    }

    /// A choice by a comparison of integers that their lanes hold whole.
    fn select(&mut self, inst: &Inst) -> Option<Value> {
        let test = Some(self.cursor.function[inst.args[0]])
            .filter(|_| !self.found.is_invariant(inst.args[0]))?;
        let (cond, a, b) = (test.op.cond()?, self.lanes(test.args[0])?, self.lanes(test.args[1])?);
        if a.extension != b.extension || a.extension == Extension::Unknown {
            return None;
        }
        let op = match (cond, a.extension) {
            (Cond::Eq, _) => Op::Veq,
            (Cond::Ne, _) => Op::Vne,
            (Cond::Ult, _) | (Cond::Slt, Extension::Zero) => Op::Vult,
            (Cond::Uge, _) | (Cond::Sge, Extension::Zero) => Op::Vuge,
            (Cond::Slt, _) => Op::Vlt,
            (Cond::Sge, _) => Op::Vge,
        };
        let mask = self.apply(op, self.lane, &[a.vector, b.vector])?;
        let operands = [self.lanes(inst.args[1])?.vector, self.lanes(inst.args[2])?.vector, mask];
        self.apply(Op::Vselect, Type::V128, &operands)
    }
}
