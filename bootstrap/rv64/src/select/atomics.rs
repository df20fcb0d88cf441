//! Atomic accesses, all sequentially consistent.

use radc_ril::{Op, Value};

use super::{Selector, by_width};
use crate::abi::Ports;
use crate::isa::Opcode::*;
use crate::isa::{Inst, Reg, RegSet};
use crate::machine::{self, Callee};

impl Selector<'_> {
    pub(super) fn fence(&mut self) {
        self.push(Inst::bare(Fence, 0));
    }

    pub(super) fn atomic(&mut self, value: Value) -> Reg {
        let inst = &self.source[value];
        let (narrow, wide) = match inst.op {
            Op::Aload | Op::Astore => {
                self.fence();
                let loaded = (inst.op == Op::Aload).then(|| self.load(inst));
                if loaded.is_none() {
                    self.store(inst);
                }
                self.fence();
                return loaded.unwrap_or(Reg::ZERO);
            }
            Op::Acas => return self.compare_and_swap(value),
            Op::Aand => (AmoandW, AmoandD),
            Op::Aor => (AmoorW, AmoorD),
            Op::Axor => (AmoxorW, AmoxorD),
            Op::Aswap => (AmoswapW, AmoswapD),
            _ => (AmoaddW, AmoaddD),
        };
        let (address, mut operand) = (self.reg(inst.args[0]), self.reg(inst.args[1]));
        if inst.op == Op::Asub {
            operand = self.binary(Sub, Reg::ZERO, operand);
        }
        self.binary(by_width(inst.ty, narrow, wide), address, operand)
    }

    /// No spill may come between a reservation and its store, so the loop is one instruction here.
    fn compare_and_swap(&mut self, value: Value) -> Reg {
        let inst = &self.source[value];
        let (args, _) = self.hand_over(&inst.args, Ports::function(self.context));
        let (results, _) = self.receive(&[value]);
        let clobbers = [Reg::A0, Reg::A1, Reg::A2, Reg::A3].map(RegSet::of);
        let clobbers = clobbers.into_iter().fold(RegSet::EMPTY, |all, one| all | one);
        let callee = Callee::CompareAndSwap(inst.ty.size());
        self.function.calls.push(machine::Call { callee, args, results, clobbers });
        self.push(Inst::bare(Call, self.function.calls.len() as i32 - 1));
        self.reg(value)
    }
}
