//! Values that change by the same amount in each iteration of a loop.

use cranelift_entity::SecondaryMap;
use radc_ril::{Block, Cond, Exit, Function, Inst, Loop, Op, Predecessor, Type, Value};

use crate::edit::Cursor;
use crate::unit::Flow;

/// How deep an expression may be and still be recognised.
const MAX_DEPTH: u32 = 8;

/// The constant that `next` adds to `param`, if it does just that.
pub fn step_of(function: &Function, param: Value, next: Value) -> Option<i64> {
    let inst = &function[next];
    match inst.op {
        Op::Add if inst.args[0] == param => function.constant(inst.args[1]),
        Op::Sub if inst.args[0] == param => function.constant(inst.args[1])?.checked_neg(),
        _ => None,
    }
}

/// The block that defines each value; the entry, for a leaf.
pub struct Homes(SecondaryMap<Value, Block>);

impl Homes {
    pub fn new(function: &Function, flow: &Flow) -> Homes {
        let mut homes = SecondaryMap::with_default(Block::ENTRY);
        homes.resize(function.values.len());
        for &block in flow.cfg.order() {
            let defined = function[block].insts.iter().flat_map(|inst| function.defined(inst));
            function[block].params.iter().chain(defined).for_each(|&value| homes[value] = block);
        }
        Homes(homes)
    }

    pub fn of(&self, value: Value) -> Block {
        self.0[value]
    }

    pub fn set(&mut self, value: Value, block: Block) {
        self.0[value] = block;
    }
}

/// The one block that enters a loop, if it does nothing else.
pub fn preheader(function: &Function, flow: &Flow, this: Loop) -> Option<Block> {
    let predecessors = flow.cfg.predecessors(flow.loops[this].header);
    let alone = flow.loops.contains(this, predecessors[1].block);
    let first = predecessors[0].block;
    (alone && matches!(function[first].exit, Exit::Jump(_))).then_some(first)
}

/// How much a value grows in each iteration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    Fixed(i64),
    /// A value that the preheader has.
    Computed(Value),
}

/// A parameter whose test at the end of the loop says how many iterations there are.
#[derive(Clone, Copy)]
pub struct Counter {
    pub param: Value,
    pub next: Value,
    pub step: i64,
    /// The loop goes on while `tested`, which is `param` or `next`, differs from `limit`.
    pub tested: Value,
    pub limit: Value,
}

/// An innermost loop with a preheader and one back edge.
#[derive(Clone, Copy)]
pub struct SimpleLoop<'a> {
    pub flow: &'a Flow,
    homes: &'a Homes,
    pub this: Loop,
    pub header: Block,
    pub preheader: Block,
    pub latch: Predecessor,
}

impl<'a> SimpleLoop<'a> {
    /// Every such loop of a function.
    pub fn all(function: &Function, flow: &'a Flow, homes: &'a Homes) -> Vec<SimpleLoop<'a>> {
        let innermost = flow.loops.inside_out().filter(|&this| flow.loops[this].is_innermost);
        let simple = innermost.filter_map(|this| {
            let header = flow.loops[this].header;
            let &[_, latch] = flow.cfg.predecessors(header) else { return None };
            Some(SimpleLoop {
                flow,
                homes,
                this,
                header,
                preheader: preheader(function, flow, this)?,
                latch,
            })
        });
        simple.collect()
    }

    pub fn blocks(&self) -> &'a [Block] {
        self.flow.loops.blocks(self.this)
    }

    pub fn contains(&self, block: Block) -> bool {
        self.flow.loops.contains(self.this, block)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.contains(self.homes.of(value))
    }

    /// The instructions, in order.
    pub fn insts<'f>(&self, function: &'f Function) -> impl Iterator<Item = Value> + use<'a, 'f> {
        self.blocks().iter().flat_map(|&block| function[block].insts.iter().copied())
    }

    /// The number of instructions and branches.
    pub fn size(&self, function: &Function) -> usize {
        self.blocks().iter().map(|&block| function[block].insts.len() + 1).sum()
    }

    /// Whether anything but the latch's test or a panic can end the loop.
    pub fn has_early_exit(&self, function: &Function) -> bool {
        let others = self.blocks().iter().filter(|&&block| block != self.latch.block);
        let mut edges = others.flat_map(|&block| function[block].exit.edges());
        edges.any(|edge| {
            !self.contains(edge.target) && function[edge.target].exit != Exit::Unreachable
        })
    }

    fn param_index(&self, function: &Function, value: Value) -> Option<usize> {
        let is_param = function[value].op == Op::Param && self.homes.of(value) == self.header;
        is_param.then(|| function[self.header].params.iter().position(|&param| param == value))?
    }

    pub fn counter(&self, function: &Function) -> Option<Counter> {
        let Exit::Branch { cond, operands: [a, b], edges } = &function[self.latch.block].exit
        else {
            return None;
        };
        let goes_on = if self.latch.index == 0 { *cond } else { cond.negated() };
        let (tested, limit) = if self.is_invariant(*b) { (*a, *b) } else { (*b, *a) };
        if goes_on != Cond::Ne || !self.is_invariant(limit) {
            return None;
        }
        let pairs = function[self.header].params.iter().zip(&edges[self.latch.index as usize].args);
        pairs.filter(|&(&param, &next)| tested == param || tested == next).find_map(
            |(&param, &next)| {
                let step = step_of(function, param, next)
                    .filter(|&step| step != 0 && i32::try_from(step).is_ok())?;
                Some(Counter { param, next, step, tested, limit })
            },
        )
    }

    /// The number of iterations, if it is a constant.
    pub fn constant_trips(&self, function: &Function, counter: &Counter) -> Option<u64> {
        let first = function[self.preheader].exit.edges()[0].args
            [self.param_index(function, counter.param)?];
        let mut distance =
            function.constant(counter.limit)?.wrapping_sub(function.constant(first)?);
        if counter.tested == counter.param {
            distance = distance.wrapping_add(counter.step);
        }
        let distance =
            function.type_of(first).unsigned(distance.wrapping_mul(counter.step.signum()));
        let step = counter.step.unsigned_abs();
        (distance != 0 && distance.is_multiple_of(step)).then_some(distance / step)
    }

    /// Computes how far the counter moves in all, as an unsigned number that may have wrapped to 0.
    pub fn distance(&self, cursor: &mut Cursor, counter: &Counter) -> Value {
        let first = self.first_value(cursor, counter.param);
        let (high, low) =
            if counter.step > 0 { (counter.limit, first) } else { (first, counter.limit) };
        let distance = cursor.binary(Op::Sub, high, low);
        match counter.tested == counter.param {
            true => cursor.binary_with(Op::Add, distance, counter.step.abs()),
            false => distance,
        }
    }

    /// Computes what a value that has a stride is in the first iteration.
    pub fn first_value(&self, cursor: &mut Cursor, value: Value) -> Value {
        if self.is_invariant(value) {
            return value;
        }
        if let Some(index) = self.param_index(cursor.function, value) {
            return cursor.function[self.preheader].exit.edges()[0].args[index];
        }
        let mut inst = cursor.function[value];
        inst.operands_mut()
            .iter_mut()
            .for_each(|operand| *operand = self.first_value(cursor, *operand));
        cursor.add(inst)
    }

    /// The stride of a value, if it has one. Through an `index` this holds only if every iteration
    /// uses the result to reach memory: two indexes are too close for their difference to wrap.
    pub fn stride(&self, cursor: &mut Cursor, value: Value) -> Option<Stride> {
        self.stride_within(cursor, value, MAX_DEPTH)
    }

    fn stride_within(&self, cursor: &mut Cursor, value: Value, depth: u32) -> Option<Stride> {
        if self.is_invariant(value) {
            return Some(Stride::Fixed(0));
        }
        if let Some(index) = self.param_index(cursor.function, value) {
            let (function, next) =
                (&*cursor.function, self.latch.edge(cursor.function).args[index]);
            let Inst { op: Op::Add, args: [a, b, _], .. } = function[next] else { return None };
            let step = Some(if a == value { b } else { a })
                .filter(|&step| (a == value || b == value) && self.is_invariant(step))?;
            return Some(function.constant(step).map_or(Stride::Computed(step), Stride::Fixed));
        }
        let Inst { op, ty, args: [a, b, _], .. } = cursor.function[value];
        let mut stride =
            |operand: Value| self.stride_within(cursor, operand, depth.checked_sub(1)?);
        let constant = |cursor: &Cursor, factor: Value| {
            cursor.function.constant(factor).map_or(Stride::Computed(factor), Stride::Fixed)
        };
        let (left, right) = match op {
            Op::Add | Op::Sub => (stride(a)?, stride(b)?),
            Op::Mul | Op::Shl if self.is_invariant(b) => (stride(a)?, constant(cursor, b)),
            Op::Mul if self.is_invariant(a) => (stride(b)?, constant(cursor, a)),
            Op::Index => {
                return Some(match stride(a)? {
                    Stride::Computed(step) => {
                        Stride::Computed(cursor.add(Inst::unary(Op::Sext, ty, step)))
                    }
                    fixed => fixed,
                });
            }
            _ => return None,
        };
        Some(match (op, left, right) {
            (Op::Add, Stride::Fixed(x), Stride::Fixed(y)) => {
                Stride::Fixed(ty.signed(x.wrapping_add(y)))
            }
            (Op::Sub, Stride::Fixed(x), Stride::Fixed(y)) => {
                Stride::Fixed(ty.signed(x.wrapping_sub(y)))
            }
            (Op::Mul, Stride::Fixed(x), Stride::Fixed(y)) => {
                Stride::Fixed(ty.signed(x.wrapping_mul(y)))
            }
            (Op::Shl, Stride::Fixed(x), Stride::Fixed(y)) => {
                Stride::Fixed(ty.signed(x << (y as u32 % ty.bits())))
            }
            _ => {
                let [left, right] = [left, right].map(|stride| stride.value(cursor, ty));
                Stride::Computed(cursor.binary(op, left, right))
            }
        })
    }
}

impl Stride {
    pub fn value(self, cursor: &mut Cursor, ty: Type) -> Value {
        match self {
            Stride::Fixed(bits) => cursor.constant(ty, bits),
            Stride::Computed(value) => value,
        }
    }
}
