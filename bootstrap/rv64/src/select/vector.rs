//! Vector operations, on the V extension. The code is right for registers of any length.
//!
//! Each instruction says which lanes it needs, and [`crate::configure`] sets the unit later.

mod float;
mod lanes;
mod masks;

use radc_ril::{self as ril, Op, Type};

use super::Selector;
use super::constants::vector_recipe;
use crate::isa::Opcode::{self, *};
use crate::isa::{Class, Inst, Lanes, Reg};

/// The selection of one operation, at one shape after another.
struct Unit<'a, 'b> {
    selector: &'a mut Selector<'b>,
    lanes: Lanes,
}

impl Selector<'_> {
    pub(super) fn vector(&mut self, inst: &ril::Inst) -> Reg {
        let lanes = if inst.ty == Type::V128 { Lanes::ANY } else { Lanes::of(inst.ty.size()) };
        let mut unit = Unit { selector: self, lanes };
        if let Some(reg) = unit.with_mask(inst).or_else(|| unit.rearrange(inst)) {
            return reg;
        }
        let a = unit.selector.reg(inst.args[0]);
        if matches!(inst.op, Op::Vshl | Op::Vshr | Op::Vushr) {
            return unit.shift(inst, a);
        }
        let b = if inst.op.arity() == 2 { unit.selector.reg(inst.args[1]) } else { Reg::ZERO };
        if inst.ty.is_float() { unit.float(inst, a, b) } else { unit.integer(inst, a, b) }
    }
}

impl Unit<'_, '_> {
    /// Adds an instruction that sets a given register.
    fn write(&mut self, rd: Reg, op: Opcode, first: Reg, second: Reg, imm: i32) -> Reg {
        let rs3 = match op {
            VslideupVi => rd,
            _ if op.is_merge() => Reg::V0,
            _ => Reg::ZERO,
        };
        self.selector.push(Inst { rs3, ..Inst::new(op, rd, second, first, imm).on(self.lanes) });
        if op.needs_room() {
            self.selector.push(Inst::sink(Keep, first, second, 0));
        }
        rd
    }

    fn fresh(&mut self, class: Class) -> Reg {
        self.selector.function.fresh(class)
    }

    fn zip(&mut self, op: Opcode, a: Reg, b: Reg) -> Reg {
        let rd = self.fresh(Class::Vector);
        self.write(rd, op, a, b, 0)
    }

    fn map(&mut self, op: Opcode, a: Reg) -> Reg {
        self.with(op, a, 0)
    }

    fn with(&mut self, op: Opcode, a: Reg, imm: i32) -> Reg {
        let rd = self.fresh(Class::Vector);
        self.write(rd, op, a, Reg::ZERO, imm)
    }

    /// A constant with the same bits in each lane of a size.
    fn repeated(&mut self, lane: u64, size: u32) -> Reg {
        let ones = u128::MAX / ((1 << (8 * size)) - 1);
        self.selector.hold(vector_recipe(ones * u128::from(lane)))
    }

    /// The count is taken modulo the width by both RIL and the machine.
    fn shift(&mut self, inst: &ril::Inst, a: Reg) -> Reg {
        let (by_immediate, by_register) = match inst.op {
            Op::Vshl => (VsllVi, VsllVx),
            Op::Vshr => (VsraVi, VsraVx),
            _ => (VsrlVi, VsrlVx),
        };
        match self.selector.known(inst.args[1]).map(|count| count as u32 % inst.ty.bits()) {
            Some(count @ ..32) => self.with(by_immediate, a, count as i32),
            _ => {
                let count = self.selector.reg(inst.args[1]);
                self.zip(by_register, a, count)
            }
        }
    }

    fn integer(&mut self, inst: &ril::Inst, a: Reg, b: Reg) -> Reg {
        if matches!(inst.op, Op::Vuaverage | Op::Vq15mul) {
            self.selector.push(Inst::bare(RoundUp, 0));
        }
        let op = match inst.op {
            Op::Vadd => Vadd,
            Op::Vsub => Vsub,
            Op::Vmul => Vmul,
            Op::Vaddsat => Vsadd,
            Op::Vuaddsat => Vsaddu,
            Op::Vsubsat => Vssub,
            Op::Vusubsat => Vssubu,
            Op::Vmin => Vmin,
            Op::Vumin => Vminu,
            Op::Vmax => Vmax,
            Op::Vumax => Vmaxu,
            Op::Vuaverage => Vaaddu,
            Op::Vq15mul => Vsmul,
            Op::Vand => Vand,
            Op::Vor => Vor,
            Op::Vxor => Vxor,
            Op::Vnot => return self.with(VxorVi, a, -1),
            Op::Vneg => VrsubVi,
            Op::Vstof => VfcvtFXV,
            Op::Vutof => VfcvtFXuV,
            Op::Vandnot => {
                let kept = self.with(VxorVi, b, -1);
                return self.zip(Vand, a, kept);
            }
            Op::Vabs => {
                let negated = self.map(VrsubVi, a);
                return self.zip(Vmax, a, negated);
            }
            Op::Vpopcount => return self.count_bits(a),
            _ => return self.change_width(inst, a, b),
        };
        self.zip(op, a, b)
    }

    /// Sums the bits of each byte in twos, fours and eights.
    fn count_bits(&mut self, bytes: Reg) -> Reg {
        [(1, 0x55), (2, 0x33), (4, 0x0f)].into_iter().fold(bytes, |sums, (shift, mask)| {
            let (mask, shifted) = (self.repeated(mask, 1), self.with(VsrlVi, sums, shift));
            let [low, high] = [sums, shifted].map(|part| self.zip(Vand, part, mask));
            self.zip(Vadd, low, high)
        })
    }
}
