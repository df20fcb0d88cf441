//! Evaluates operations on constants, exactly as the targets do.

use radc_ril::{Inst, Op, Type};

/// Hosts differ in the NaN that they make, so a folded one is always this.
fn float_bits(ty: Type, value: f64) -> i64 {
    match (ty, value.is_nan()) {
        (Type::F32, true) => 0x7fc0_0000,
        (Type::F32, false) => (value as f32).to_bits().into(),
        (_, true) => 0x7ff8_0000_0000_0000,
        (_, false) => value.to_bits() as i64,
    }
}

/// The bits of the result, given those of the operands; `b` is ignored if there is only one.
pub fn evaluate(inst: &Inst, a: i64, b: i64) -> Option<i64> {
    match inst.ty {
        Type::F32 | Type::F64 => float(inst, a, b),
        Type::V128 => None,
        _ => integer(inst, a, b),
    }
}

fn integer(inst: &Inst, a: i64, b: i64) -> Option<i64> {
    let ty = inst.ty;
    let (x, y, count) = (ty.unsigned(a), ty.unsigned(b), b as u32 % ty.bits());
    let rotated = |left: u32| (x << left | x >> ((ty.bits() - left) % ty.bits())) as i64;
    Some(match inst.op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Umulh => ((u128::from(x) * u128::from(y)) >> 64) as i64,
        Op::Smulh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
        Op::Sdiv if b != 0 => a.wrapping_div(b),
        Op::Srem if b != 0 => a.wrapping_rem(b),
        Op::Udiv => x.checked_div(y)? as i64,
        Op::Urem => x.checked_rem(y)? as i64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count,
        Op::Sshr => a >> count,
        Op::Ushr => (x >> count) as i64,
        Op::Rotl => rotated(count),
        Op::Rotr => rotated((ty.bits() - count) % ty.bits()),
        Op::Clz => (x.leading_zeros() - (64 - ty.bits())).into(),
        Op::Ctz => x.trailing_zeros().min(ty.bits()).into(),
        Op::Popcount => x.count_ones().into(),
        Op::Zext => x as i64,
        Op::Sext | Op::Index | Op::Trunc | Op::Bitcast => ty.signed(a),
        // Going through a double would round twice.
        Op::Stof if inst.result == Type::F32 => (a as f32).to_bits().into(),
        Op::Utof if inst.result == Type::F32 => (x as f32).to_bits().into(),
        Op::Stof => (a as f64).to_bits() as i64,
        Op::Utof => (x as f64).to_bits() as i64,
        op => op.cond()?.holds(a, b).into(),
    })
}

/// A double has over twice the digits of a single, so rounding these results twice is harmless.
fn float(inst: &Inst, a: i64, b: i64) -> Option<i64> {
    let widened = |bits: i64| match inst.ty {
        Type::F32 => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits as u64),
    };
    let (x, y, sign) = (widened(a), widened(b), -1 << (inst.ty.bits() - 1));
    let value = match (inst.op, inst.result) {
        (Op::Bitcast, _) => return Some(a),
        (Op::Fneg, _) => return Some(a ^ sign),
        (Op::Fabs, _) => return Some(a & !sign),
        (Op::Copysign, _) => return Some(a & !sign | b & sign),
        (Op::Feq, _) => return Some((x == y).into()),
        (Op::Fne, _) => return Some((x != y).into()),
        (Op::Flt, _) => return Some((x < y).into()),
        (Op::Fle, _) => return Some((x <= y).into()),
        (Op::Ftos, Type::W32) => return Some((x as i32).into()),
        (Op::Ftou, Type::W32) => return Some((x as u32).into()),
        (Op::Ftos, _) => return Some(x as i64),
        (Op::Ftou, _) => return Some(x as u64 as i64),
        (Op::Fadd, _) => x + y,
        (Op::Fsub, _) => x - y,
        (Op::Fmul, _) => x * y,
        (Op::Fdiv, _) => x / y,
        (Op::Sqrt, _) => x.sqrt(),
        (Op::Ceil, _) => x.ceil(),
        (Op::Floor, _) => x.floor(),
        (Op::Ftrunc, _) => x.trunc(),
        (Op::Nearest, _) => x.round_ties_even(),
        (Op::Fconv, _) => x,
        _ => return None,
    };
    Some(float_bits(inst.result, value))
}
