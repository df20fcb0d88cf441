//! Whatever is said of two ranges must be true of any two values in them.

use fastrand::Rng;
use radc_ril::{Cond, Form, Inst, Op, Type, Value};

use crate::analysis::range::Range;
use crate::passes::simplify::evaluate;

/// A range whose ends lie near the places where numbers wrap, and a sign-extended value in it.
fn sample(rng: &mut Rng, ty: Type) -> (Range, i64) {
    let mut near_edge = || {
        let edge = [0, 0, 1 << 7, 1 << 8, 1 << 31, 1 << 32, 1 << 63, rng.u64(..)][rng.usize(..8)];
        ty.unsigned(edge.wrapping_add_signed(rng.i64(-3..=3)) as i64)
    };
    let (low, span) = (near_edge(), near_edge());
    let span = if rng.bool() { span } else { rng.u64(..3) };
    let offset = [0, span, rng.u64(..=span)][rng.usize(..3)];
    (Range::new(ty, low, low.wrapping_add(span)), ty.signed(low.wrapping_add(offset) as i64))
}

#[test]
fn operations_keep_their_results_in_range() {
    let mut rng = Rng::with_seed(1);
    for op in Op::all().filter(|op| matches!(op.form(), Form::Unary | Form::Binary)) {
        for typing in op.typings().iter().filter(|t| t.ty.is_integer() && t.result.is_integer()) {
            let inst = Inst::binary(op, typing.ty, Value::NONE, Value::NONE);
            for _ in 0..20_000 {
                let [(a, x), (b, y)] = [(); 2].map(|()| sample(&mut rng, typing.ty.register()));
                if let Some(result) = evaluate(&inst, x, y) {
                    assert!(
                        Range::of(&inst, a, b).contains(result as u64),
                        "{op:?} {x} {y}: {a:?} {b:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn comparisons_and_merges_lose_no_value() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..200_000 {
        let ty = if rng.bool() { Type::W32 } else { Type::W64 };
        let [(a, x), (b, y)] = [(); 2].map(|()| sample(&mut rng, ty));
        assert!(a.hull(b).contains(x as u64) && a.hull(b).contains(y as u64), "{a:?} {b:?}");
        assert!(!b.contains(x as u64) || a.intersect(b).contains(x as u64), "{a:?} {b:?}");
        for cond in Cond::ALL.into_iter().filter(|cond| cond.holds(x, y)) {
            assert_ne!(Range::decide(cond, a, b), Some(false), "{cond:?} {a:?} {b:?}");
            let (left, right) = Range::assume(cond, a, b);
            assert!(left.contains(x as u64) && right.contains(y as u64), "{cond:?} {a:?} {b:?}");
        }
    }
}
