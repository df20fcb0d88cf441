//! Keeps MIN / -1 away from wasm's `div_s`, which traps on it.

use radc_ril::{Function, Inst, Op};

use crate::edit::rewrite;

/// Turns `a / b` into `-a / 1` where `b` is -1.
pub fn guard_overflow(function: &mut Function) {
    rewrite(function, |cursor, value| {
        let Inst { op, ty, args: [a, b, _], .. } = cursor.function[value];
        if op == Op::Sdiv && cursor.function.constant(b).is_none_or(|divisor| divisor == -1) {
            let negates = cursor.binary_with(Op::Eq, b, -1);
            let (zero, one) = (cursor.constant(ty, 0), cursor.constant(ty, 1));
            let negated = cursor.binary(Op::Sub, zero, a);
            let a = cursor.add(Inst::select(ty, negates, negated, a));
            let b = cursor.add(Inst::select(ty, negates, one, b));
            cursor.function[value] = Inst::binary(op, ty, a, b);
        }
        false
    });
}
