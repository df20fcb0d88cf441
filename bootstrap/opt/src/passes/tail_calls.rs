//! Turns a function's last call to itself into a jump to its start.
//!
//! `return x + f(…)` counts too, for any associative integer operation: the loop gathers each `x`
//! in an accumulator, which every real return then applies.

use std::mem::take;

use radc_ril::{Block, Edge, Exit, FuncId, Function, Inst, Op, Tail, Value, Values};

use crate::edit::Cursor;
use crate::unit::{Change, Unit};

struct Site {
    block: Block,
    call: Value,
    /// The instruction that combines the call's result, and its other operand.
    combined: Option<(Value, Value)>,
}

pub fn run(unit: &mut Unit) -> Change {
    let function = &mut unit.function;
    if !unit.context.graph.in_cycle[unit.id] {
        return Change::Nothing;
    }
    let mut sites: Vec<Site> =
        function.blocks.keys().filter_map(|block| site(function, unit.id, block)).collect();
    if sites.is_empty() || uses_slots(function) {
        return Change::Nothing;
    }
    let op = sites.iter().find_map(|site| site.combined).map(|(inst, _)| function[inst].op);
    sites.retain(|site| site.combined.is_none_or(|(inst, _)| Some(function[inst].op) == op));

    let header = open_loop(function);
    let accumulator = op.map(|op| {
        let ty = function.results[0];
        let identity = match op {
            Op::And => function.add(Inst::constant(ty, -1)),
            Op::Mul => function.add(Inst::constant(ty, 1)),
            _ => function.add(Inst::constant(ty, 0)),
        };
        function[Block::ENTRY].exit.edges_mut()[0].args.push(identity);
        (op, function.add_param(header, ty))
    });
    for Site { block, call, combined } in sites {
        let block = if block == Block::ENTRY { header } else { block };
        function[block]
            .insts
            .retain(|&inst| inst != call && Some(inst) != combined.map(|pair| pair.0));
        let mut args = Values::from_slice(function.call(call).args());
        let mut cursor = Cursor { function, block };
        args.extend(
            accumulator
                .map(|(op, sum)| combined.map_or(sum, |(_, other)| cursor.binary(op, sum, other))),
        );
        function[block].exit = Exit::Jump(Edge { target: header, args });
    }
    for block in function.blocks.keys() {
        if let (Some((op, sum)), Exit::Return(values)) = (accumulator, &function[block].exit) {
            let value = values[0];
            function[block].exit = Exit::Return(Values::from_slice(&[
                Cursor { function, block }.binary(op, sum, value)
            ]));
        }
    }
    Change::Edges
}

/// An argument may point into a slot, which the next round would then overwrite.
fn uses_slots(function: &Function) -> bool {
    let mut found = false;
    for block in function.blocks.keys() {
        function.for_each_use(block, |value| found |= function[value].op == Op::Reserve);
    }
    found
}

/// Moves the entry's contents to a new block, which it jumps to.
fn open_loop(function: &mut Function) -> Block {
    let body = take(&mut function[Block::ENTRY]);
    for &param in &body.params {
        let fresh = function.add(function[param]);
        function[Block::ENTRY].params.push(fresh);
        function[param] = Inst::leaf(Op::Param, function.type_of(param), 0);
    }
    let target = function.blocks.push(body);
    function[Block::ENTRY].exit = Exit::Jump(Edge::with(target, &function[Block::ENTRY].params));
    target
}

fn site(function: &Function, id: FuncId, block: Block) -> Option<Site> {
    let insts = &function[block].insts;
    let at = insts.iter().rposition(|&inst| !function[inst].op.is_pure())?;
    let call = Some(insts[at]).filter(|&inst| function.direct_callee(inst) == Some(id))?;
    if function.call(call).tail == Tail::Forbidden {
        return None;
    }
    let (results, returned) =
        (&function.call(call).results, function.returned(&function[block].exit)?);
    let mut users = insts[at + 1..]
        .iter()
        .filter(|&&inst| function[inst].operands().iter().any(|v| results.contains(v)));
    let Some(&user) = users.next() else {
        return (*results == returned).then_some(Site { block, call, combined: None });
    };
    let Inst { op: Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor, args: [a, b, _], .. } =
        function[user]
    else {
        return None;
    };
    let other = if results.contains(&a) { b } else { a };
    let simple =
        returned[..] == [user] && insts.last() == Some(&user) && users.next().is_none() && a != b;
    simple.then_some(Site { block, call, combined: Some((user, other)) })
}
