//! Gives each loop a block that runs just before it, where other passes put what they hoist.

use radc_ril::{Edge, Exit};

use crate::analysis::induction::preheader;
use crate::unit::{Change, Unit};

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let (function, mut change) = (&mut unit.function, Change::Nothing);
    for this in flow.loops.inside_out() {
        if preheader(function, &flow, this).is_some() {
            continue;
        }
        let (header, block) = (flow.loops[this].header, function.add_block());
        let params = function[header].params.clone();
        let args = params
            .iter()
            .map(|&param| function.add_param(block, function.type_of(param)))
            .collect();
        function[block].exit = Exit::Jump(Edge { target: header, args });
        for from in flow
            .cfg
            .predecessors(header)
            .iter()
            .filter(|from| !flow.loops.contains(this, from.block))
        {
            from.edge_mut(function).target = block;
        }
        change = Change::Edges;
    }
    change
}
