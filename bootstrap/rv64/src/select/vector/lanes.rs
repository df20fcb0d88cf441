//! Operations that move lanes, or change their width.

use radc_ril::{Inst, Op, Type, Value};

use super::super::class;
use super::super::constants::vector_recipe;
use super::Unit;
use crate::isa::Opcode::{self, *};
use crate::isa::{Class, Lanes, Reg, Shape};

impl Unit<'_, '_> {
    /// Selects an operation, if it is one that moves lanes.
    pub(super) fn rearrange(&mut self, inst: &Inst) -> Option<Reg> {
        let ([a, b, c], is_float) = (inst.args, inst.ty.is_float());
        let lane = |unit: &Self| unit.selector.known(b).expect("a lane is a constant") as i32;
        Some(match inst.op {
            Op::Vsplat => self.splat(inst.ty, a),
            Op::Vextract | Op::Vsextract => self.extract(inst, lane(self)),
            Op::Vreplace => {
                let (vector, scalar) = (self.selector.reg(a), self.selector.reg(c));
                match lane(self) {
                    lane @ ..4 if inst.ty != Type::W8 => {
                        self.write(Reg::V0, VmvVI, Reg::ZERO, Reg::ZERO, 1 << lane)
                    }
                    lane => {
                        let numbers = self.map(VidV, Reg::ZERO);
                        self.write(Reg::V0, VmseqVi, numbers, Reg::ZERO, lane)
                    }
                };
                self.zip(if is_float { VfmergeVfm } else { VmergeVxm }, vector, scalar)
            }
            Op::Vswizzle => {
                let (table, indexes) = (self.selector.reg(a), self.selector.reg(b));
                let found = self.zip(Vrgather, table, indexes);
                if self.are_nibbles(b) {
                    return Some(found);
                }
                // A longer register has lanes past the sixteenth.
                self.write(Reg::V0, VmsgtuVi, indexes, Reg::ZERO, 15);
                self.with(VmergeVim, found, 0)
            }
            Op::Vshuffle => self
                .shuffle([a, b], self.selector.source.vector(c).expect("a pattern is a constant")),
            _ => return None,
        })
    }

    fn splat(&mut self, ty: Type, scalar: Value) -> Reg {
        let source = self.selector.source;
        if let Inst { op: Op::Vextract | Op::Vsextract, args: [vector, lane, _], .. } =
            source[scalar]
            && let Some(lane) = source.constant(lane).filter(|_| source[scalar].ty == ty)
        {
            let vector = self.selector.reg(vector);
            return self.with(VrgatherVi, vector, lane as i32);
        }
        let scalar = self.selector.reg(scalar);
        self.zip(if ty.is_float() { VfmvVF } else { VmvVX }, Reg::ZERO, scalar)
    }

    fn extract(&mut self, inst: &Inst, lane: i32) -> Reg {
        let mut vector = self.selector.reg(inst.args[0]);
        if lane > 0 {
            vector = self.with(VslidedownVi, vector, lane);
        }
        let rd = self.fresh(class(inst.result));
        self.write(rd, if inst.ty.is_float() { VfmvFS } else { VmvXS }, vector, Reg::ZERO, 0);
        match (inst.op, inst.ty) {
            (Op::Vextract, Type::W8) => self.selector.immediate(Andi, rd, 0xff),
            (Op::Vextract, Type::W16) => {
                let low = self.selector.number(0xffff);
                self.selector.binary(And, rd, low)
            }
            _ => rd,
        }
    }

    /// Whether each byte of a value is plainly below 16.
    fn are_nibbles(&self, value: Value) -> bool {
        let source = self.selector.source;
        let is_small = |&mask: &Value| {
            let bytes = source.vector(mask).map(u128::to_le_bytes);
            bytes.is_some_and(|bytes| bytes.iter().all(|&byte| byte < 16))
        };
        match source[value] {
            Inst { op: Op::Vand, args, .. } => args[..2].iter().any(is_small),
            Inst { op: Op::Vushr, ty: Type::W8, args, .. } => {
                source.constant(args[1]).is_some_and(|count| count & 7 >= 4)
            }
            _ => is_small(&value),
        }
    }

    fn shuffle(&mut self, sources: [Value; 2], pattern: u128) -> Reg {
        let bytes = pattern.to_le_bytes();
        let ([a, b], first) = (sources.map(|source| self.selector.reg(source)), bytes[0]);
        let repeats = |size: u8| (0..16).all(|at| bytes[at as usize] == first + at % size);
        if (1..16).contains(&first) && repeats(16) {
            self.write(Reg::V8, VslidedownVi, a, Reg::ZERO, first.into());
            return self.append(b, 16 - i32::from(first));
        }
        let source = if first < 16 { a } else { b };
        if let Some(size) =
            [8, 4, 2, 1].into_iter().find(|&size| first % size == 0 && repeats(size))
        {
            self.lanes = Lanes::of(size.into());
            return self.with(VrgatherVi, source, (first % 16 / size).into());
        }
        let indexes = self.selector.hold(vector_recipe(pattern & (u128::MAX / 255 * 15)));
        if a == b || bytes.iter().all(|byte| byte / 16 == first / 16) {
            return self.zip(Vrgather, source, indexes);
        }
        let [from_a, from_b] = [a, b].map(|source| self.zip(Vrgather, source, indexes));
        let pattern = self.selector.hold(vector_recipe(pattern));
        self.write(Reg::V0, VmsgtuVi, pattern, Reg::ZERO, 15);
        self.zip(VmergeVvm, from_a, from_b)
    }

    /// So many lanes of `v8`, and then the first of another vector.
    fn append(&mut self, rest: Reg, count: i32) -> Reg {
        self.write(Reg::V8, VslideupVi, rest, Reg::ZERO, count);
        self.lanes = Lanes::ANY;
        let rd = self.fresh(Class::Vector);
        self.write(rd, VmvVV, Reg::ZERO, Reg::V8, 0)
    }

    pub(super) fn change_width(&mut self, inst: &Inst, a: Reg, b: Reg) -> Reg {
        use Op::*;
        let (op, bits) = (inst.op, inst.ty.bits() as i32);
        match op {
            Vnarrow | Vunarrow => return self.narrow(inst, [a, b]),
            Vstoflow => return self.double(VfwcvtFXV, a),
            Vutoflow => return self.double(VfwcvtFXuV, a),
            _ => self.lanes = Lanes::of(2 * inst.ty.size()),
        }
        let is_unsigned = matches!(op, Vuwidenlow | Vuwidenhigh | Vumullow | Vumulhigh | Vupairs);
        let (extend, shift) = if is_unsigned { (VzextVf2, VsrlVi) } else { (VsextVf2, VsraVi) };
        let evens_and_odds = |unit: &mut Self, vector: Reg| {
            [unit.with(VsllVi, vector, bits), vector].map(|high| unit.with(shift, high, bits))
        };
        let widen = |unit: &mut Self, mut vector: Reg| {
            if matches!(op, Vwidenhigh | Vuwidenhigh | Vmulhigh | Vumulhigh) {
                vector = unit.with(VslidedownVi, vector, 32 / bits);
            }
            unit.map(extend, vector)
        };
        let (combine, [x, y]) = match op {
            Vpairs | Vupairs => (Opcode::Vadd, evens_and_odds(self, a)),
            Vdot => {
                let [a, b] = [a, b].map(|vector| evens_and_odds(self, vector));
                (Opcode::Vadd, [0, 1].map(|part| self.zip(Opcode::Vmul, a[part], b[part])))
            }
            _ if op.arity() == 2 => (Opcode::Vmul, [a, b].map(|vector| widen(self, vector))),
            _ => return widen(self, a),
        };
        self.zip(combine, x, y)
    }

    fn narrow(&mut self, inst: &Inst, mut sources: [Reg; 2]) -> Reg {
        let (mut clip, size) = (VnclipWi, inst.ty.size() / 2);
        if inst.op == Op::Vunarrow {
            let zero = self.repeated(0, 1);
            (clip, sources) = (VnclipuWi, sources.map(|source| self.zip(Vmax, source, zero)));
        }
        self.lanes = Lanes::Exactly(Shape::half(size));
        let high = self.map(clip, sources[1]);
        self.write(Reg::V8, clip, sources[0], Reg::ZERO, 0);
        self.lanes = Lanes::of(size);
        self.append(high, 8 / size as i32)
    }
}
