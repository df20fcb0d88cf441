//! Repeats the body of a small counted loop, so that its test and its counters run less often.
//!
//! A loop of few enough iterations goes altogether. Otherwise a loop of several copies runs first,
//! and the original takes the iterations that are left over.

use std::mem::take;

use radc_ril::{Arch, Block, Cond, Edge, Exit, Function, Op};

use crate::analysis::induction::{Counter, Homes, SimpleLoop};
use crate::duplicate::Duplicator;
use crate::edit::{Cursor, block_before};
use crate::unit::{Change, Unit};

/// The most instructions that all the copies may hold.
const MAX_FLATTENED: u64 = 320;
const MAX_FLATTENED_TRIPS: u64 = 32;
const MAX_EXACT: u64 = 400;
/// With an unknown number of iterations, a larger body gains less than the tests before it cost.
const MAX_BODY: usize = 24;
const COPIES: u64 = 4;

/// Removes the loops that have few iterations.
pub fn flatten(unit: &mut Unit) -> Change {
    for_each_counted(unit, |function, found, counter, duplicator| {
        let size = found.size(function) as u64;
        let trips =
            found.constant_trips(function, counter).filter(|&trips| trips <= MAX_FLATTENED_TRIPS);
        if let Some(trips) = trips.filter(|trips| trips * size <= MAX_FLATTENED) {
            let (first, last) = chain(function, found, trips, duplicator);
            function[found.preheader].exit.edges_mut()[0].target = first;
            function[last].exit =
                Exit::Jump(function[last].exit.edges()[1 - found.latch.index as usize].clone());
        }
    })
}

/// Repeats the bodies of the other loops.
pub fn run(unit: &mut Unit) -> Change {
    // wasm engines unroll for themselves.
    if unit.context.program.target.arch == Arch::Wasm32 {
        return Change::Nothing;
    }
    for_each_counted(unit, |function, found, counter, duplicator| {
        // A call costs far more than the test that would be saved.
        if counter.step.abs() != 1
            || found.insts(function).any(|inst| function[inst].op == Op::Call)
        {
            return;
        }
        let size = found.size(function);
        let exact = |trips: u64| {
            [8, 4, 2].into_iter().find(|&n| trips.is_multiple_of(n) && n * size as u64 <= MAX_EXACT)
        };
        // Checks mark the slow copy of a loop.
        let plain = size <= MAX_BODY
            && !found.has_early_exit(function)
            && !found.insts(function).any(|inst| function[inst].op == Op::Check);
        if let Some(copies) =
            found.constant_trips(function, counter).and_then(exact).or(plain.then_some(COPIES))
        {
            repeat(function, found, counter, copies, duplicator);
        }
    })
}

fn for_each_counted(
    unit: &mut Unit,
    mut visit: impl FnMut(&mut Function, &SimpleLoop, &Counter, &mut Duplicator),
) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    let (homes, mut duplicator) = (Homes::new(function, &flow), Duplicator::default());
    for found in SimpleLoop::all(function, &flow, &homes) {
        if let Some(counter) = found.counter(function) {
            visit(function, &found, &counter, &mut duplicator);
        }
    }
    duplicator.finish(unit)
}

/// Makes copies of the body, each running into the next. Gives the first header and the last latch.
fn chain(
    function: &mut Function,
    found: &SimpleLoop,
    copies: u64,
    duplicator: &mut Duplicator,
) -> (Block, Block) {
    let mut ends: Option<(Block, Block)> = None;
    for _ in 0..copies {
        let copy_of = duplicator.copy_region(function, found.blocks());
        let (target, latch) = (copy_of(found.header), copy_of(found.latch.block));
        if let Some((_, previous)) = ends {
            let args = found.latch.edge(function).args.clone();
            function[previous].exit = Exit::Jump(Edge { target, args });
        }
        ends = Some((ends.map_or(target, |(first, _)| first), latch));
    }
    ends.expect("there is at least one copy")
}

fn repeat(
    function: &mut Function,
    found: &SimpleLoop,
    counter: &Counter,
    copies: u64,
    duplicator: &mut Duplicator,
) {
    let mut cursor = Cursor { function, block: found.preheader };
    let (first, trips) =
        (found.first_value(&mut cursor, counter.param), found.distance(&mut cursor, counter));
    let whole = cursor.binary_with(Op::And, trips, -(copies as i64));
    let end = cursor.binary(if counter.step > 0 { Op::Add } else { Op::Sub }, first, whole);
    let zero = cursor.constant(cursor.function.type_of(whole), 0);

    let (header, latch) = chain(function, found, copies, duplicator);
    let entry = take(&mut function[found.preheader].exit).edges()[0].clone();
    let start = Edge::to(block_before(function, Edge { target: header, ..entry.clone() }));
    function[found.preheader].exit =
        Exit::Branch { cond: Cond::Ne, operands: [whole, zero], edges: [start, entry] };

    // After the copies, the loop's own test says whether anything is left.
    let rest = function.add_block();
    function[rest].exit = function[found.latch.block].exit.clone();
    let again = Edge { target: header, args: found.latch.edge(function).args.clone() };
    let [a, b] = [counter.next, end];
    function[latch].exit =
        Exit::Branch { cond: Cond::Ne, operands: [a, b], edges: [again, Edge::to(rest)] };
    function[rest].exit.map_uses(|value| if value == counter.next { end } else { value });
}
