//! Float arithmetic, comparisons and conversions.

use radc_ril::{Inst, Op, Type};

use super::{Selector, by_width, class};
use crate::isa::Opcode::{self, *};
use crate::isa::Reg;

impl Selector<'_> {
    pub(super) fn float(&mut self, inst: &Inst) -> Reg {
        let a = self.reg(inst.args[0]);
        let b = match inst.op {
            Op::Fabs | Op::Fneg => a,
            _ if inst.op.arity() == 2 => self.reg(inst.args[1]),
            _ => Reg::ZERO,
        };
        let result = self.emit(class(inst.result), opcode(inst), a, b, 0);
        match inst.op {
            Op::Fne => self.immediate(Xori, result, 1),
            // The instruction turns NaN into the largest integer, where RIL wants zero.
            Op::Ftos | Op::Ftou => {
                let is_number = self.binary(by_width(inst.ty, FeqS, FeqD), a, a);
                let mask = self.binary(Sub, Reg::ZERO, is_number);
                self.binary(And, result, mask)
            }
            _ => result,
        }
    }
}

fn opcode(inst: &Inst) -> Opcode {
    let by_result = |narrow, wide| by_width(inst.result, narrow, wide);
    let (narrow, wide) = match inst.op {
        Op::Fadd => (FaddS, FaddD),
        Op::Fsub => (FsubS, FsubD),
        Op::Fmul => (FmulS, FmulD),
        Op::Fdiv => (FdivS, FdivD),
        Op::Sqrt => (FsqrtS, FsqrtD),
        Op::Copysign => (FsgnjS, FsgnjD),
        Op::Fneg => (FsgnjnS, FsgnjnD),
        Op::Fabs => (FsgnjxS, FsgnjxD),
        Op::Feq | Op::Fne => (FeqS, FeqD),
        Op::Flt => (FltS, FltD),
        Op::Fle => (FleS, FleD),
        Op::Fconv => (FcvtDS, FcvtSD),
        Op::Bitcast if matches!(inst.ty, Type::F32 | Type::F64) => (FmvXW, FmvXD),
        Op::Bitcast => (FmvWX, FmvDX),
        Op::Stof => (by_result(FcvtSW, FcvtDW), by_result(FcvtSL, FcvtDL)),
        Op::Utof => (by_result(FcvtSWu, FcvtDWu), by_result(FcvtSLu, FcvtDLu)),
        Op::Ftos => (by_result(FcvtWS, FcvtLS), by_result(FcvtWD, FcvtLD)),
        Op::Ftou => (by_result(FcvtWuS, FcvtLuS), by_result(FcvtWuD, FcvtLuD)),
        op => unreachable!("legalisation leaves no `{}`", op.name()),
    };
    by_width(inst.ty, narrow, wide)
}
