//! Lifts checks out of counted loops.
//!
//! Where an index has a stride and its limit is fixed, tests before the loop can show that every
//! iteration passes. If they do, a copy of the loop without those checks runs. If not, the loop runs
//! as it was, and panics at the right point.

use std::mem::take;

use radc_ril::{Cond, Edge, Function, Op, Type, Value};

use crate::analysis::induction::{Homes, SimpleLoop, Stride};
use crate::duplicate::Duplicator;
use crate::edit::{Cursor, Test, block_before, guard};
use crate::unit::{Change, Unit};

const MAX_SIZE: usize = 160;
/// So few iterations would not pay for the tests.
const MIN_TRIPS: u64 = 4;

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    let (homes, mut duplicator) = (Homes::new(function, &flow), Duplicator::default());
    for found in SimpleLoop::all(function, &flow, &homes) {
        let counter = found.counter(function).filter(|counter| counter.step.abs() == 1);
        let Some(counter) = counter else { continue };
        let checks: Vec<Value> =
            found.insts(function).filter(|&inst| function[inst].op == Op::Check).collect();
        let short = found.constant_trips(function, &counter).is_some_and(|trips| trips < MIN_TRIPS);
        if checks.is_empty() || short || found.size(function) > MAX_SIZE {
            continue;
        }
        let mut cursor = Cursor { function, block: found.preheader };
        let trips = found.distance(&mut cursor, &counter);
        let last = cursor.binary_with(Op::Add, trips, -1);
        let mut tests = Vec::new();
        let lifted = checks
            .into_iter()
            .filter(|&check| lift(&mut cursor, &found, check, last, &mut tests).is_some());
        let lifted: Vec<Value> = lifted.collect();
        if !lifted.is_empty() {
            add_fast_copy(function, &found, &lifted, &tests, &mut duplicator);
        }
    }
    duplicator.finish(unit)
}

/// Adds the tests which show that a check passes in iterations 0 to `last`, if there are such.
fn lift(
    cursor: &mut Cursor,
    found: &SimpleLoop,
    check: Value,
    last: Value,
    tests: &mut Vec<Test>,
) -> Option<()> {
    let inst = cursor.function[check];
    let [a, b, _] = inst.args;
    if found.is_invariant(a) && found.is_invariant(b) {
        tests.push((inst.cond(), [a, b]));
        return Some(());
    }
    // Each of these says that a moving value stays below, or at, a limit.
    let (moving, limit, below): (_, _, fn(Value, Value) -> Test) = match inst.cond() {
        _ if inst.ty != cursor.function.type_of(last) => return None,
        Cond::Ult => (a, b, |value, limit| (Cond::Ult, [value, limit])),
        Cond::Uge => (b, a, |value, limit| (Cond::Uge, [limit, value])),
        _ => return None,
    };
    let stride = found.stride(cursor, moving).filter(|_| found.is_invariant(limit))?;
    let first = found.first_value(cursor, moving);
    if stride == Stride::Fixed(1) {
        tests.extend([below(first, limit), below(last, cursor.binary(Op::Sub, limit, first))]);
        return Some(());
    }
    // Any other stride is multiplied, which needs a wider type.
    let mut wide = |value: Value| (inst.ty == Type::W32).then(|| cursor.unary(Op::Zext, value));
    let (wide_first, wide_last, wide_limit) = (wide(first)?, wide(last)?, wide(limit)?);
    match stride {
        Stride::Fixed(step @ ..=0) => {
            let fall = cursor.binary_with(Op::Mul, wide_last, -step);
            tests.extend([below(first, limit), (Cond::Uge, [wide_first, fall])]);
        }
        _ => {
            let step = stride.value(cursor, Type::W32);
            let step = cursor.unary(Op::Zext, step);
            let rise = cursor.binary(Op::Mul, wide_last, step);
            tests.push(below(cursor.binary(Op::Add, wide_first, rise), wide_limit));
        }
    }
    Some(())
}

fn add_fast_copy(
    function: &mut Function,
    found: &SimpleLoop,
    lifted: &[Value],
    tests: &[Test],
    duplicator: &mut Duplicator,
) {
    let copy_of = duplicator.copy_region(function, found.blocks());
    for &block in found.blocks() {
        let pairs = function[block].insts.iter().zip(&function[copy_of(block)].insts);
        let kept = pairs
            .filter(|(original, _)| !lifted.contains(original))
            .map(|(_, &copy)| copy)
            .collect();
        function[copy_of(block)].insts = kept;
    }
    let entry = take(&mut function[found.preheader].exit).edges()[0].clone();
    let slow = Edge::to(block_before(function, entry.clone()));
    guard(function, found.preheader, tests, Edge { target: copy_of(found.header), ..entry }, &slow);
}
