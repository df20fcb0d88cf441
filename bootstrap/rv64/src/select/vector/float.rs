//! Operations on float lanes.

use radc_ril::{Inst, Op, Type};

use super::Unit;
use crate::isa::Opcode::{self, *};
use crate::isa::{Lanes, Reg, Shape};

impl Unit<'_, '_> {
    pub(super) fn float(&mut self, inst: &Inst, a: Reg, b: Reg) -> Reg {
        match inst.op {
            Op::Vadd => self.zip(Vfadd, a, b),
            Op::Vsub => self.zip(Vfsub, a, b),
            Op::Vmul => self.zip(Vfmul, a, b),
            Op::Vdiv => self.zip(Vfdiv, a, b),
            Op::Vneg => self.zip(Vfsgnjn, a, a),
            Op::Vabs => self.zip(Vfsgnjx, a, a),
            Op::Vsqrt => self.map(VfsqrtV, a),
            Op::Vmin => self.extreme(Vfmin, a, b),
            Op::Vmax => self.extreme(Vfmax, a, b),
            Op::Vpmin | Op::Vpmax => {
                let (less, more) = if inst.op == Op::Vpmin { (b, a) } else { (a, b) };
                self.mask(Vmflt, less, more);
                self.zip(VmergeVvm, a, b)
            }
            Op::Vftos => self.truncate(inst.ty, [VfcvtXFV, VfncvtXFW], a),
            Op::Vftou => self.truncate(inst.ty, [VfcvtXuFV, VfncvtXuFW], a),
            Op::Vfconv if inst.ty == Type::F64 => self.halve(VfncvtFFW, a),
            Op::Vfconv => self.double(VfwcvtFFV, a),
            _ => self.round(inst.op, inst.ty, a),
        }
    }

    /// The instruction ignores a NaN, where RIL passes it on.
    fn extreme(&mut self, op: Opcode, a: Reg, b: Reg) -> Reg {
        let (extreme, sum) = (self.zip(op, a, b), self.zip(Vfadd, a, b));
        let [first, second] = [a, b].map(|operand| self.zip(Vmfne, operand, operand));
        self.mask(VmorMm, first, second);
        self.zip(VmergeVvm, extreme, sum)
    }

    /// The instruction turns NaN into the largest integer, where RIL wants zero. Its forms that round
    /// toward zero crash qemu 7.2, so the lanes are made whole first.
    fn truncate(&mut self, ty: Type, [single, double]: [Opcode; 2], a: Reg) -> Reg {
        self.mask(Vmfne, a, a);
        let numbers = self.with(VmergeVim, a, 0);
        let numbers = self.round(Op::Vtrunc, ty, numbers);
        if ty == Type::F32 { self.map(single, numbers) } else { self.halve(double, numbers) }
    }

    /// Converts the first two lanes from 32 bits to 64.
    pub(super) fn double(&mut self, op: Opcode, a: Reg) -> Reg {
        self.lanes = Lanes::Exactly(Shape::half(4));
        self.map(op, a)
    }

    /// Converts two lanes from 64 bits to 32, and clears the other two.
    fn halve(&mut self, op: Opcode, a: Reg) -> Reg {
        self.lanes = Lanes::Exactly(Shape::half(4));
        let low = self.map(op, a);
        self.lanes = Lanes::of(4);
        self.write(Reg::V0, VmvVI, Reg::ZERO, Reg::ZERO, 0b1100);
        self.with(VmergeVim, low, 0)
    }

    /// Adding the least power of two whose floats are all whole rounds a magnitude to the nearest.
    fn round(&mut self, op: Op, ty: Type, a: Reg) -> Reg {
        let [whole, one] = match ty {
            Type::F32 => [1.0 / f32::EPSILON, 1.0].map(|value| value.to_bits().into()),
            _ => [1.0 / f64::EPSILON, 1.0].map(f64::to_bits),
        };
        let (whole, magnitude) = (self.repeated(whole, ty.size()), self.zip(Vfsgnjx, a, a));
        let raised = self.zip(Vfadd, magnitude, whole);
        let mut rounded = self.zip(Vfsub, raised, whole);
        if op != Op::Vnearest {
            let exact = if op == Op::Vtrunc { magnitude } else { a };
            let (one, near) = (self.repeated(one, ty.size()), self.zip(Vfsgnj, rounded, exact));
            let (step, less, more) =
                if op == Op::Vceil { (Vfadd, near, exact) } else { (Vfsub, exact, near) };
            let stepped = self.zip(step, near, one);
            self.mask(Vmflt, less, more);
            rounded = self.zip(VmergeVvm, near, stepped);
        }
        let (signed, quieted) = (self.zip(Vfsgnj, rounded, a), self.zip(Vfmin, a, a));
        self.mask(Vmflt, magnitude, whole);
        self.zip(VmergeVvm, quieted, signed)
    }
}
