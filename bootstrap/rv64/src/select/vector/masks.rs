//! Comparisons, and the operations that can take a comparison's mask as it is.

use radc_ril::{Inst, Op, Type, Value};

use super::Unit;
use crate::isa::Opcode::{self, *};
use crate::isa::{Class, Lanes, Reg};

/// The instruction for a comparison, and whether it takes the operands the other way round.
fn comparison(inst: &Inst) -> Option<(Opcode, bool)> {
    let (integer, float) = match inst.op {
        Op::Veq => (Vmseq, Vmfeq),
        Op::Vne => (Vmsne, Vmfne),
        Op::Vlt | Op::Vgt => (Vmslt, Vmflt),
        Op::Vle | Op::Vge => (Vmsle, Vmfle),
        Op::Vult | Op::Vugt => (Vmsltu, Vmsltu),
        Op::Vule | Op::Vuge => (Vmsleu, Vmsleu),
        _ => return None,
    };
    let is_swapped = matches!(inst.op, Op::Vgt | Op::Vge | Op::Vugt | Op::Vuge);
    Some((if inst.ty.is_float() { float } else { integer }, is_swapped))
}

impl Unit<'_, '_> {
    /// Selects an operation, if it is one that makes or reads a mask.
    pub(super) fn with_mask(&mut self, inst: &Inst) -> Option<Reg> {
        let [a, b, c] = inst.args;
        Some(match inst.op {
            Op::Vselect => {
                let (yes, no) = (self.selector.reg(a), self.selector.reg(b));
                if self.compare_again(c, None).is_some() {
                    return Some(self.zip(VmergeVvm, no, yes));
                }
                let (mask, differences) = (self.selector.reg(c), self.zip(Vxor, yes, no));
                let changes = self.zip(Vand, differences, mask);
                self.zip(Vxor, no, changes)
            }
            Op::Vany => {
                if self.compare_again(a, None).is_none() {
                    self.lanes = Lanes::of(1);
                    self.test(VmsneVi, a, 0);
                }
                let count = self.read_mask(VcpopM);
                self.selector.binary(Sltu, Reg::ZERO, count)
            }
            Op::Vall => {
                self.test(VmseqVi, a, 0);
                let count = self.read_mask(VcpopM);
                self.selector.immediate(Sltiu, count, 1)
            }
            Op::Vbitmask => self.bitmask(inst.ty, a),
            _ => {
                self.compare(inst)?;
                let zero = self.repeated(0, 1);
                self.with(VmergeVim, zero, -1)
            }
        })
    }

    /// Sets `v0` by a comparison, if this is one.
    fn compare(&mut self, inst: &Inst) -> Option<()> {
        let (op, is_swapped) = comparison(inst)?;
        let [a, b] = [is_swapped, !is_swapped].map(|at| self.selector.reg(inst.args[at as usize]));
        self.lanes = Lanes::of(inst.ty.size());
        self.mask(op, a, b);
        Some(())
    }

    /// Sets `v0` by the comparison that a value is, if its lanes suit.
    fn compare_again(&mut self, value: Value, size: Option<u32>) -> Option<()> {
        let inst = &self.selector.source[value];
        let suits = size.is_none_or(|size| size == inst.ty.size());
        suits.then(|| self.compare(inst))?
    }

    pub(super) fn mask(&mut self, op: Opcode, a: Reg, b: Reg) {
        self.write(Reg::V0, op, a, b, 0);
    }

    fn test(&mut self, op: Opcode, value: Value, imm: i32) {
        let a = self.selector.reg(value);
        self.write(Reg::V0, op, a, Reg::ZERO, imm);
    }

    fn read_mask(&mut self, op: Opcode) -> Reg {
        let rd = self.fresh(Class::Integer);
        self.write(rd, op, Reg::V0, Reg::ZERO, 0)
    }

    /// The bits of a mask above its lanes are unknown.
    fn bitmask(&mut self, ty: Type, value: Value) -> Reg {
        if self.compare_again(value, Some(ty.size())).is_none() {
            self.test(VmsleVi, value, -1);
        }
        self.lanes = Lanes::of(ty.size().max(2));
        let bits = self.read_mask(VmvXS);
        if ty == Type::W8 {
            let low = self.selector.number(0xffff);
            return self.selector.binary(And, bits, low);
        }
        self.selector.immediate(Andi, bits, (1 << (16 / ty.size())) - 1)
    }
}
