//! Division by constants.
//!
//! Powers of two become shifts and masks. On RV64 another quotient becomes a multiplication by a
//! scaled inverse (Granlund and Montgomery) where that takes at most three instructions, and so does
//! a remainder whose quotient is already there. wasm engines do this for themselves.

use radc_ril::{Arch, Inst, Op, Type, Value};

use super::Simplifier;
use crate::unit::Stage;

/// The least `(factor, shift)` such that `x * factor >> shift` is `x / divisor` for all `x` up to
/// `greatest`, with a shift of at least `least_shift`.
fn inverse(divisor: u64, greatest: u64, least_shift: u32) -> Option<(u64, u32)> {
    (least_shift..128)
        .find_map(|shift| {
            let factor = (1u128 << shift).div_ceil(divisor.into());
            let excess = factor * u128::from(divisor) - (1 << shift);
            (excess * u128::from(greatest) < 1 << shift).then_some((factor, shift))
        })
        .and_then(|(factor, shift)| Some((factor.try_into().ok()?, shift)))
}

impl Simplifier<'_> {
    pub(super) fn fold_division(&mut self, inst: &Inst) -> Option<Value> {
        let (op, ty, [a, b, _]) = (inst.op, inst.ty, inst.args);
        let (dividend, divisor) = (self.facts.range(a), self.facts.range(b));
        let is_remainder = matches!(op, Op::Srem | Op::Urem);
        if matches!(op, Op::Sdiv | Op::Srem)
            && dividend.is_non_negative()
            && divisor.is_non_negative()
        {
            return Some(self.binary(if is_remainder { Op::Urem } else { Op::Udiv }, a, b));
        }
        if op == Op::Urem && dividend.unsigned().1 < divisor.unsigned().0 {
            return Some(a);
        }
        let constant = self.function.constant(b)?;
        let bits = ty.unsigned(constant);
        match op {
            _ if constant == 1 => Some(if is_remainder { self.constant(ty, 0) } else { a }),
            Op::Udiv if bits.is_power_of_two() => {
                Some(self.binary_with(Op::Ushr, a, bits.ilog2().into()))
            }
            Op::Urem if bits.is_power_of_two() => {
                Some(self.binary_with(Op::And, a, constant.wrapping_sub(1)))
            }
            Op::Sdiv if constant > 0 && bits.is_power_of_two() => {
                Some(self.signed_shift(a, bits.ilog2().into()))
            }
            Op::Udiv if bits != 0 => self.multiply_by_inverse(a, bits),
            Op::Urem if bits != 0 => {
                let quotient = self.available(&Inst { op: Op::Udiv, ..*inst })?;
                let multiple = self.binary(Op::Mul, quotient, b);
                Some(self.binary(Op::Sub, a, multiple))
            }
            _ => None,
        }
    }

    /// `a / (1 << count)`, rounding toward zero.
    fn signed_shift(&mut self, a: Value, count: i64) -> Value {
        let width = i64::from(self.function.type_of(a).bits());
        let sign = self.binary_with(Op::Sshr, a, count - 1);
        let bias = self.binary_with(Op::Ushr, sign, width - count);
        let biased = self.binary(Op::Add, a, bias);
        self.binary_with(Op::Sshr, biased, count)
    }

    fn multiply_by_inverse(&mut self, a: Value, divisor: u64) -> Option<Value> {
        if self.target.arch != Arch::Riscv64
            || self.stage != Stage::Late
            || self.flow.loops.depth(self.block) == 0
        {
            return None;
        }
        let range = self.facts.range(a);
        let (factor, shift) = inverse(divisor, range.unsigned().1, 64)?;
        if self.function.type_of(a) == Type::W64 {
            let product = self.binary_with(Op::Umulh, a, factor as i64);
            return Some(self.binary_with(Op::Ushr, product, (shift - 64).into()));
        }
        let wide = self.make(Inst::unary(Op::Zext, Type::W32, a));
        let quotient = self.binary_with(Op::Umulh, wide, factor as i64);
        (shift == 64).then(|| self.make(Inst::unary(Op::Trunc, Type::W64, quotient)))
    }
}
