//! Moves a loop's test from its start to its end, with a copy before the loop.
//!
//! That saves a jump in each iteration, and makes the body certain to run once the loop is entered,
//! so that loads and checks can be hoisted out of it. Needs preheaders.

use radc_ril::{Exit, Function, Loop};

use crate::analysis::induction::preheader;
use crate::duplicate::Duplicator;
use crate::edit::split_edge;
use crate::unit::{Change, Flow, Unit};

const MAX_COPIED: usize = 24;

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    let chosen = flow.loops.inside_out().filter_map(|this| {
        Some((
            flow.loops[this].header,
            preheader(function, &flow, this)?,
            edge_into_body(function, &flow, this)?,
        ))
    });
    let mut duplicator = Duplicator::default();
    for (header, before, inward) in chosen.collect::<Vec<_>>() {
        // The first new block is the loop's new header, and the second its preheader.
        split_edge(function, header, inward);
        let guard = duplicator.copy_block(function, header);
        split_edge(function, guard, inward);
        function[before].exit.edges_mut()[0].target = guard;
    }
    duplicator.finish(unit)
}

/// The header's edge that stays in the loop, if the loop is worth rotating.
fn edge_into_body(function: &Function, flow: &Flow, this: Loop) -> Option<usize> {
    let header = flow.loops[this].header;
    let Exit::Branch { edges, .. } = &function[header].exit else { return None };
    let leaves = |target| !flow.loops.contains(this, target);
    let outward = edges.iter().position(|edge| leaves(edge.target))?;
    let mut latches =
        flow.cfg.predecessors(header)[1..].iter().map(|from| &function[from.block].exit);
    let tested_at_end = latches.all(|exit| exit.edges().iter().any(|edge| leaves(edge.target)));
    let panics = function[edges[outward].target].exit == Exit::Unreachable;
    (!tested_at_end && !panics && function[header].insts.len() <= MAX_COPIED).then_some(1 - outward)
}
