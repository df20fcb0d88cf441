//! Sends edges past empty blocks, and joins a block to its only predecessor.
//!
//! The block before a loop stays, as does one that gathers its back edges: loop passes need them.

use std::mem::take;

use cranelift_entity::EntityRef;
use radc_ril::{Block, Edge, Exit, Function, Inst, Op};

use crate::edit::clear_unreachable;
use crate::unit::{Change, Flow, Unit};

/// Bypassing a merge copies its edge's arguments to each predecessor.
const MAX_COPIED_ARGS: usize = 64;

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    clear_unreachable(function, &flow.cfg);
    let mut entries: Vec<usize> =
        function.blocks.keys().map(|block| flow.cfg.predecessors(block).len()).collect();
    let mut changed = false;
    // Going backward, an empty block's own edge has been sent on already.
    for &block in flow.cfg.order()[1..].iter().rev() {
        if let Some(onward) = bypass(function, &flow, block, entries[block.index()]) {
            let params = take(&mut function[block]).params;
            entries[onward.target.index()] += flow.cfg.predecessors(block).len() - 1;
            for from in flow.cfg.predecessors(block) {
                let edge = from.edge_mut(function);
                let args = onward.args.iter().map(|arg| {
                    params.iter().position(|p| p == arg).map_or(*arg, |at| edge.args[at])
                });
                *edge = Edge { target: onward.target, args: args.collect() };
            }
            changed = true;
        }
    }
    for &block in flow.cfg.order() {
        while let Exit::Jump(edge) = &function[block].exit
            && entries[edge.target.index()] == 1
        {
            absorb(function, block, edge.clone());
            changed = true;
        }
    }
    Change::Edges.when(changed)
}

/// The edge to take in place of one to this block, if the block does nothing else.
fn bypass(function: &Function, flow: &Flow, block: Block, entries: usize) -> Option<Edge> {
    let data = &function[block];
    let Exit::Jump(edge) = &data.exit else { return None };
    let is_sole_latch = entries == 1 && flow.dominators.dominates(edge.target, block);
    let possible = data.insts.is_empty()
        && !flow.is_reentered(block)
        && (!flow.is_reentered(edge.target) || is_sole_latch)
        && (data.params.is_empty() || flow.dominators.subtree(block).len() == 1)
        && (entries == 1 || edge.args.len() <= MAX_COPIED_ARGS)
        && entries == flow.cfg.predecessors(block).len();
    possible.then(|| edge.clone())
}

fn absorb(function: &mut Function, block: Block, edge: Edge) {
    let next = take(&mut function[edge.target]);
    for (param, arg) in next.params.into_iter().zip(edge.args) {
        function[param] = Inst::unary(Op::Copy, function.type_of(param), arg);
        function[block].insts.push(param);
    }
    function[block].insts.extend(next.insts);
    function[block].exit = next.exit;
}
