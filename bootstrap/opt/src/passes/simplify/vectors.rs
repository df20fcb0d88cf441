//! Folds vector operations: on constants, lane by lane, and lanes that were just put in.

use radc_ril::{Form, Inst, Op, Type, Value};

use super::Simplifier;
use super::arithmetic::evaluate;

impl Simplifier<'_> {
    pub(super) fn fold_vector(&mut self, inst: &Inst) -> Option<Value> {
        let mut known = inst.operands().iter().map(|&operand| {
            let scalar = || self.function.constant(operand).map(|bits| bits as u128);
            self.function.vector(operand).or_else(scalar)
        });
        let operands = [(); 3].map(|()| known.next().unwrap_or(Some(0)));
        if let [Some(a), Some(b), Some(c)] = operands {
            let bits = fold(inst.op, inst.ty, [a, b, c]);
            return Some(match inst.result {
                Type::V128 => self.number(Inst::vector(bits), None),
                ty => self.constant(ty, bits as i64),
            });
        }
        let source = &self.function[inst.args[0]];
        if inst.op != Op::Vextract || source.ty != inst.ty || inst.ty != inst.result {
            return None;
        }
        match source.op {
            Op::Vsplat => Some(source.args[0]),
            Op::Vreplace if source.args[1] == inst.args[1] => Some(source.args[2]),
            _ => None,
        }
    }
}

/// A lane, sign-extended.
fn lane(vector: u128, ty: Type, index: u32) -> i64 {
    ty.signed((vector >> (index * ty.bits())) as i64)
}

/// The vector whose lanes a function gives.
fn build(ty: Type, lane: impl Fn(u32) -> i64) -> u128 {
    (0..ty.lanes()).map(|index| u128::from(ty.unsigned(lane(index))) << (index * ty.bits())).sum()
}

/// What a scalar operation gives.
fn scalar(op: Op, from: Type, to: Type, a: i64, b: i64) -> i64 {
    evaluate(&Inst::convert(op, from, to, Value::NONE), a, b).expect("these operations always fold")
}

fn saturate(value: i64, ty: Type, is_signed: bool) -> i64 {
    let most = ty.unsigned(-1) as i64;
    if is_signed { value.clamp(!(most / 2), most / 2) } else { value.clamp(0, most) }
}

/// The result of an operation at a lane type. A scalar operand or result is in the low bits.
fn fold(op: Op, ty: Type, [a, b, c]: [u128; 3]) -> u128 {
    use Op::*;
    let each = || (0..ty.lanes()).map(|index| lane(a, ty, index));
    match op {
        Vand => a & b,
        Vor => a | b,
        Vxor => a ^ b,
        Vandnot => a & !b,
        Vnot => !a,
        Vselect => a & c | b & !c,
        Vany => (a != 0).into(),
        Vall => each().all(|lane| lane != 0).into(),
        Vbitmask => each().rev().fold(0, |mask, lane| mask << 1 | u128::from(lane < 0)),
        Vsplat => build(ty, |_| a as i64),
        Vextract => ty.unsigned(lane(a, ty, b as u32)).into(),
        Vsextract => lane(a, ty, b as u32) as u128,
        Vreplace => {
            build(ty, |index| if index == b as u32 { c as i64 } else { lane(a, ty, index) })
        }
        Vswizzle | Vshuffle => {
            let (picks, more) = if op == Vshuffle { (c, b) } else { (b, 0) };
            let bytes = [a.to_le_bytes(), more.to_le_bytes()].concat();
            u128::from_le_bytes(
                picks.to_le_bytes().map(|pick| *bytes.get(usize::from(pick)).unwrap_or(&0)),
            )
        }
        _ => reshape(op, ty, a, b).unwrap_or_else(|| {
            let second = |index| match op.form() {
                Form::Shift => i64::from(b as u32 % ty.bits()),
                _ => lane(b, ty, index),
            };
            let apply = if ty.is_float() { on_floats } else { on_integers };
            build(ty, |index| apply(op, ty, lane(a, ty, index), second(index)))
        }),
    }
}

/// An operation whose result has lanes of another type.
fn reshape(op: Op, ty: Type, a: u128, b: u128) -> Option<u128> {
    use Op::*;
    let is_signed =
        !matches!(op, Vunarrow | Vuwidenlow | Vuwidenhigh | Vumullow | Vumulhigh | Vupairs);
    let read = |vector, index| match lane(vector, ty, index) {
        value if is_signed => value,
        value => ty.unsigned(value) as i64,
    };
    let (wide, count) = (Type::integer(2 * ty.size()), ty.lanes());
    let first =
        if matches!(op, Vwidenhigh | Vuwidenhigh | Vmulhigh | Vumulhigh) { count / 2 } else { 0 };
    let product = |index| read(a, index).wrapping_mul(read(b, index));
    let convert = |op, to: Type| {
        build(to, |index| if index < count { scalar(op, ty, to, lane(a, ty, index), 0) } else { 0 })
    };
    Some(match op {
        Vwidenlow | Vuwidenlow | Vwidenhigh | Vuwidenhigh => {
            build(wide?, |index| read(a, first + index))
        }
        Vmullow | Vumullow | Vmulhigh | Vumulhigh => build(wide?, |index| product(first + index)),
        Vpairs | Vupairs => build(wide?, |index| read(a, 2 * index) + read(a, 2 * index + 1)),
        Vdot => build(wide?, |index| product(2 * index) + product(2 * index + 1)),
        Vnarrow | Vunarrow => {
            let narrow = Type::integer(ty.size() / 2)?;
            let source = |index| lane(if index < count { a } else { b }, ty, index % count);
            build(narrow, |index| saturate(source(index), narrow, is_signed))
        }
        Vstof => convert(Stof, Type::F32),
        Vutof => convert(Utof, Type::F32),
        Vstoflow => convert(Stof, Type::F64),
        Vutoflow => convert(Utof, Type::F64),
        Vftos => convert(Ftos, Type::W32),
        Vftou => convert(Ftou, Type::W32),
        Vfconv => convert(Fconv, if ty == Type::F32 { Type::F64 } else { Type::F32 }),
        _ => return None,
    })
}

fn on_integers(op: Op, ty: Type, a: i64, b: i64) -> i64 {
    use Op::*;
    let (x, y, mask) = (ty.unsigned(a), ty.unsigned(b), |holds: bool| -i64::from(holds));
    match op {
        Vadd => a.wrapping_add(b),
        Vsub => a.wrapping_sub(b),
        Vmul => a.wrapping_mul(b),
        Vaddsat => saturate(a + b, ty, true),
        Vsubsat => saturate(a - b, ty, true),
        Vuaddsat => saturate((x + y) as i64, ty, false),
        Vusubsat => x.saturating_sub(y) as i64,
        Vmin => a.min(b),
        Vmax => a.max(b),
        Vumin => x.min(y) as i64,
        Vumax => x.max(y) as i64,
        Vuaverage => (x + y).div_ceil(2) as i64,
        Vq15mul => saturate((a * b + 0x4000) >> 15, ty, true),
        Vneg => a.wrapping_neg(),
        Vabs => a.wrapping_abs(),
        Vpopcount => x.count_ones().into(),
        Vshl => a << b,
        Vshr => a >> b,
        Vushr => (x >> b) as i64,
        Veq => mask(a == b),
        Vne => mask(a != b),
        Vlt => mask(a < b),
        Vgt => mask(a > b),
        Vle => mask(a <= b),
        Vge => mask(a >= b),
        Vult => mask(x < y),
        Vugt => mask(x > y),
        Vule => mask(x <= y),
        Vuge => mask(x >= y),
        _ => unreachable!("`{}` is not defined on integers", op.name()),
    }
}

fn on_floats(op: Op, ty: Type, a: i64, b: i64) -> i64 {
    use Op::*;
    let apply = |op, a, b| scalar(op, ty, ty, a, b);
    match op {
        Vadd => apply(Fadd, a, b),
        Vsub => apply(Fsub, a, b),
        Vmul => apply(Fmul, a, b),
        Vdiv => apply(Fdiv, a, b),
        Vneg => apply(Fneg, a, b),
        Vabs => apply(Fabs, a, b),
        Vsqrt => apply(Sqrt, a, b),
        Vceil => apply(Ceil, a, b),
        Vfloor => apply(Floor, a, b),
        Vtrunc => apply(Ftrunc, a, b),
        Vnearest => apply(Nearest, a, b),
        Veq => -apply(Feq, a, b),
        Vne => -apply(Fne, a, b),
        Vlt => -apply(Flt, a, b),
        Vgt => -apply(Flt, b, a),
        Vle => -apply(Fle, a, b),
        Vge => -apply(Fle, b, a),
        Vmin | Vpmin if apply(Flt, b, a) != 0 => b,
        Vmax | Vpmax if apply(Flt, a, b) != 0 => b,
        // Equal numbers differ at most in the sign of zero.
        Vmin if apply(Feq, a, b) != 0 => a | b,
        Vmax if apply(Feq, a, b) != 0 => a & b,
        Vmin | Vmax if apply(Fne, a, a) | apply(Fne, b, b) != 0 => apply(Fadd, a, b),
        _ => a,
    }
}
