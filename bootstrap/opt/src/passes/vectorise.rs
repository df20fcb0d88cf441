//! Runs a counted loop over arrays 16 bytes at a time, where the target has vectors.
//!
//! The loop must be one block with no check left in it, whose accesses all step by one element of one
//! size. It may compute element by element, and gather integer sums or bits. A vector loop then runs
//! first, unless tests find that the arrays overlap within a vector. The original loop always takes
//! the last iteration at least, so whatever is used after it comes from there.

mod lanes;

use std::mem::take;

use radc_ril::{Class, Cond, Edge, Exit, Form, Function, Inst, Op, Type, Value, Values};

use self::lanes::Widener;
use crate::analysis::alias::Access;
use crate::analysis::induction::{Counter, Homes, SimpleLoop, Stride};
use crate::edit::{Cursor, Test, block_before, guard};
use crate::unit::{Change, Unit};

const VECTOR_SIZE: i64 = 16;
const MAX_SIZE: usize = 64;
const MAX_OVERLAP_TESTS: usize = 12;

/// A parameter that each iteration combines with one term.
#[derive(Clone, Copy)]
struct Reduction {
    op: Op,
    term: Value,
}

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    let (homes, mut change) = (Homes::new(function, &flow), Change::Nothing);
    for found in SimpleLoop::all(function, &flow, &homes) {
        let simple = found.blocks().len() == 1 && found.size(function) <= MAX_SIZE;
        if let Some(counter) = found.counter(function).filter(|counter| simple && counter.step == 1)
        {
            // An attempt that fails leaves only unused values and a block that nothing leads to.
            vectorise(function, &found, &counter);
            change = Change::Edges;
        }
    }
    change
}

/// The loads and stores, and the integer type of their size, if they are all that the loop does
/// beside computing.
fn accesses(cursor: &mut Cursor, found: &SimpleLoop) -> Option<(Vec<Value>, Type)> {
    let accesses: Vec<Value> = found
        .insts(cursor.function)
        .filter(|&value| !cursor.function[value].op.is_pure())
        .collect();
    let size = cursor.function[*accesses.first()?].ty.size();
    for &access in &accesses {
        let inst = cursor.function[access];
        let plain = matches!(inst.op.form(), Form::Load | Form::Store)
            && inst.alias().class != Class::Volatile;
        if !plain
            || inst.ty.size() != size
            || found.stride(cursor, inst.args[0]) != Some(Stride::Fixed(size.into()))
        {
            return None;
        }
    }
    Some((accesses, Type::integer(size)?))
}

/// Tests that each store is either at the same address as each other access or a whole vector away.
fn overlap_tests(cursor: &mut Cursor, found: &SimpleLoop, accesses: &[Value]) -> Option<Vec<Test>> {
    let mut tests = Vec::new();
    for (index, &first) in accesses.iter().enumerate() {
        for &second in &accesses[index + 1..] {
            let insts = [cursor.function[first], cursor.function[second]];
            let [a, b] = insts.map(|inst| Access::of(&inst));
            let may_meet = a.base == b.base || a.may_overlap(&b, cursor.function);
            if insts.iter().all(|inst| inst.op != Op::Store) || a.is_same(&b) || !may_meet {
                continue;
            }
            let [a, b] = [a, b].map(|access| {
                let base = found.first_value(cursor, access.base);
                cursor.binary_with(Op::Add, base, access.offset.into())
            });
            let limit = cursor.constant(cursor.function.type_of(a), VECTOR_SIZE - 1);
            for (high, low) in [(a, b), (b, a)] {
                let distance = cursor.binary(Op::Sub, high, low);
                tests.push((Cond::Uge, [cursor.binary_with(Op::Add, distance, -1), limit]));
            }
        }
    }
    (tests.len() <= MAX_OVERLAP_TESTS).then_some(tests)
}

/// What each parameter but the counter gathers.
fn reductions(
    function: &Function,
    found: &SimpleLoop,
    counter: &Counter,
) -> Option<Vec<Option<Reduction>>> {
    let pairs = function[found.header].params.iter().zip(&found.latch.edge(function).args);
    let reductions = pairs.map(|(&param, &next)| match function[next] {
        _ if param == counter.param => Some(None),
        Inst { op: op @ (Op::Add | Op::And | Op::Or | Op::Xor), args: [a, b, _], .. }
            if a == param || b == param =>
        {
            Some(Some(Reduction { op, term: if a == param { b } else { a } }))
        }
        _ => None,
    });
    reductions.collect()
}

fn vectorise(function: &mut Function, found: &SimpleLoop, counter: &Counter) -> Option<()> {
    let reductions = reductions(function, found, counter)?;
    let mut before = Cursor { function, block: found.preheader };
    let (accesses, lane) = accesses(&mut before, found)?;
    let (mut tests, count) =
        (overlap_tests(&mut before, found, &accesses)?, VECTOR_SIZE / i64::from(lane.size()));
    let (first, trips) =
        (found.first_value(&mut before, counter.param), found.distance(&mut before, counter));
    let others = before.binary_with(Op::Add, trips, -1);
    let whole = before.binary_with(Op::And, others, -count);
    let end = before.binary(Op::Add, first, whole);
    tests.insert(0, (Cond::Ne, [end, first]));

    let (body, after) = (function.add_block(), function.add_block());
    let position = function.add_param(body, function.type_of(first));
    let mut widener =
        Widener::new(Cursor { function, block: body }, found, lane, (counter.param, position));
    accesses.iter().try_for_each(|&access| widener.access(access))?;
    let gathered =
        reductions.iter().flatten().map(|reduction| widener.gather(reduction.op, reduction.term));
    let gathered: Vec<(Value, Value)> = gathered.collect::<Option<_>>()?;

    let next = Cursor { function, block: body }.binary_with(Op::Add, position, count);
    let carried = |counter: Value, pick: fn(&(Value, Value)) -> Value| Edge {
        target: body,
        args: [counter].into_iter().chain(gathered.iter().map(pick)).collect(),
    };
    function[body].exit = Exit::Branch {
        cond: Cond::Ne,
        operands: [next, end],
        edges: [carried(next, |pair| pair.1), Edge::to(after)],
    };

    let entry = take(&mut function[found.preheader].exit).edges()[0].clone();
    let (mut cursor, mut vectors) = (Cursor { function, block: after }, gathered.iter());
    let resumed = reductions.iter().zip(&entry.args).map(|(reduction, &start)| match reduction {
        Some(reduction) => fold_lanes(
            &mut cursor,
            reduction.op,
            start,
            vectors.next().expect("one was gathered for each").1,
        ),
        None => end,
    });
    let resumed: Values = resumed.collect();
    let scalar = function.add_block();
    let params =
        entry.args.iter().map(|&arg| function.add_param(scalar, function.type_of(arg))).collect();
    function[scalar].exit = Exit::Jump(Edge { target: found.header, args: params });
    function[after].exit = Exit::Jump(Edge { target: scalar, args: resumed });
    let start = Edge::to(block_before(function, carried(first, |pair| pair.0)));
    guard(function, found.preheader, &tests, start, &Edge { target: scalar, ..entry });
    Some(())
}

/// Combines a value with each lane of a vector.
fn fold_lanes(cursor: &mut Cursor, op: Op, start: Value, vector: Value) -> Value {
    let ty = cursor.function.type_of(start);
    (0..VECTOR_SIZE / i64::from(ty.size())).fold(start, |total, lane| {
        let lane = cursor.constant(Type::W32, lane);
        let part = cursor.add(Inst::binary(Op::Vextract, ty, vector, lane));
        cursor.binary(op, total, part)
    })
}
