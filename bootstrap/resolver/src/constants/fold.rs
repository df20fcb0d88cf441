//! The operators and casts on known numbers, exactly as they run.
//!
//! An integer is extended to 64 bits by its sign, and a float is its own bits. A NaN that comes out
//! is the canonical one, since hosts differ in its sign.

use std::cmp::Ordering;

use crate::typed::{BinaryOp, UnaryOp};
use crate::{Integer, Session, Type};

const F32_NAN: u64 = 0x7FC0_0000;
const F64_NAN: u64 = 0x7FF8_0000_0000_0000;

fn to_float(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Rounds to a float type. One operation on `f32`s may be done in `f64` first with the same result.
pub fn from_float(ty: Type, value: f64) -> u64 {
    match (ty, value.is_nan()) {
        (Type::F32, true) => F32_NAN,
        (Type::F32, false) => (value as f32).to_bits().into(),
        (_, true) => F64_NAN,
        (_, false) => value.to_bits(),
    }
}

/// The nearest value of a float type, in one rounding.
pub fn from_integer(ty: Type, value: i128) -> u64 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { (value as f64).to_bits() }
}

impl Session {
    /// How an integer, a bool or a payload-free union is held.
    pub fn as_integer(&self, ty: Type) -> Option<Integer> {
        match ty {
            Type::BOOL => self.types.integer(Type::U8),
            _ if ty.is_number() => self.types.integer(ty),
            _ => self.is_enumeration(ty).then(|| self.types.integer(self.tags(ty).ty))?,
        }
    }

    pub(crate) fn fold_unary(&self, op: UnaryOp, ty: Type, bits: u64) -> u64 {
        match (op, self.types.integer(ty)) {
            (UnaryOp::Negate, None) => from_float(ty, -to_float(ty, bits)),
            (UnaryOp::Negate, Some(integer)) => integer.wrap(bits.wrapping_neg()),
            (_, Some(integer)) => integer.wrap(!bits),
            (_, None) => bits ^ 1,
        }
    }

    /// Gives nothing for a division by zero, and for pointers.
    pub(crate) fn fold_binary(&self, op: BinaryOp, ty: Type, a: u64, b: u64) -> Option<u64> {
        if ty.is_float() {
            let (a, b) = (to_float(ty, a), to_float(ty, b));
            let value = match op {
                BinaryOp::Add => a + b,
                BinaryOp::Subtract => a - b,
                BinaryOp::Multiply => a * b,
                _ => a / b,
            };
            return Some(from_float(ty, value));
        }
        let integer = self.as_integer(ty)?;
        let count = b % u64::from(integer.bits);
        Some(integer.wrap(match op {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Subtract => a.wrapping_sub(b),
            BinaryOp::Multiply => a.wrapping_mul(b),
            BinaryOp::Divide => integer.value(a).checked_div(integer.value(b))? as u64,
            BinaryOp::Remainder => integer.value(a).checked_rem(integer.value(b))? as u64,
            BinaryOp::ShiftLeft => a << count,
            BinaryOp::ShiftRight => (integer.value(a) >> count) as u64,
            BinaryOp::BitAnd => a & b,
            BinaryOp::BitOr => a | b,
            _ => a ^ b,
        }))
    }

    pub(crate) fn fold_comparison(&self, op: BinaryOp, ty: Type, a: u64, b: u64) -> bool {
        let order = match self.as_integer(ty) {
            Some(integer) => Some(integer.value(a).cmp(&integer.value(b))),
            None => to_float(ty, a).partial_cmp(&to_float(ty, b)),
        };
        match op {
            BinaryOp::Equal => order.is_some_and(Ordering::is_eq),
            BinaryOp::NotEqual => !order.is_some_and(Ordering::is_eq),
            BinaryOp::Less => order.is_some_and(Ordering::is_lt),
            BinaryOp::LessEqual => order.is_some_and(Ordering::is_le),
            BinaryOp::Greater => order.is_some_and(Ordering::is_gt),
            _ => order.is_some_and(Ordering::is_ge),
        }
    }

    /// Gives nothing where a union has no such variant, and for types other than numbers and tags.
    pub(crate) fn fold_cast(&self, from: Type, to: Type, bits: u64) -> Option<u64> {
        match (self.as_integer(from), self.as_integer(to)) {
            (Some(from), Some(_)) if !to.is_primitive() => {
                self.tags(to).variants.get(&from.value(bits)).map(|&variant| self.tag(to, variant))
            }
            (Some(_), Some(to)) => Some(to.wrap(bits)),
            (Some(from), None) if to.is_float() => Some(from_integer(to, from.value(bits))),
            (None, Some(to)) if from.is_float() => {
                Some((to_float(from, bits) as i128).clamp(to.min(), to.max()) as u64)
            }
            (None, None) if from.is_float() && to.is_float() => {
                Some(from_float(to, to_float(from, bits)))
            }
            _ => None,
        }
    }
}
