//! Replaces a branch that only chooses between cheap values with `select`s.
//!
//! Plain RV64 has no such instruction, so there this happens only where the choice is of 1 and 0.

use radc_ril::{Arch, Block, Edge, Exit, Function, Inst, Target, Type, Value};

use crate::edit::Cursor;
use crate::unit::{Change, Flow, Unit};

/// Both sides then always run.
const MAX_SPECULATED: usize = 3;
const MAX_SELECTS: usize = 2;

pub fn run(unit: &mut Unit) -> Change {
    let (flow, target) = (unit.flow(), unit.context.program.target);
    let mut change = Change::Nothing;
    for &block in flow.cfg.order().iter().rev() {
        if convert(&mut unit.function, &flow, block, target).is_some() {
            change = Change::Edges;
        }
    }
    change
}

/// The instructions on one side of a branch, and the edge by which that side ends.
fn side<'a>(function: &'a Function, flow: &Flow, edge: &'a Edge) -> (&'a [Value], &'a Edge) {
    let data = &function[edge.target];
    match &data.exit {
        Exit::Jump(onward)
            if flow.cfg.predecessors(edge.target).len() == 1 && data.params.is_empty() =>
        {
            (&data.insts, onward)
        }
        _ => (&[], edge),
    }
}

fn convert(function: &mut Function, flow: &Flow, block: Block, target: Target) -> Option<()> {
    let Exit::Branch { cond, operands: [a, b], ref edges } = function[block].exit else {
        return None;
    };
    let [(yes_insts, yes), (no_insts, no)] =
        [0, 1].map(|index| side(function, flow, &edges[index]));
    if yes.target != no.target || yes_insts.len() + no_insts.len() > MAX_SPECULATED {
        return None;
    }
    let speculated = [yes_insts, no_insts].concat();
    let pairs: Vec<(Value, Value)> =
        yes.args.iter().copied().zip(no.args.iter().copied()).collect();
    let mut choices = pairs.iter().filter(|(yes, no)| yes != no);
    let is_flag = |&(yes, no): &(Value, Value)| {
        let constants = (function.constant(yes), function.constant(no));
        function.type_of(yes) == Type::W32
            && matches!(constants, (Some(1), Some(0)) | (Some(0), Some(1)))
    };
    let worthwhile = match target.arch {
        _ if choices.clone().count() > MAX_SELECTS => false,
        Arch::Wasm32 => choices.all(|&(yes, _)| function.type_of(yes).is_integer()),
        Arch::Riscv64 if target.features.zicond => {
            choices.all(|&(yes, _)| function.type_of(yes).is_integer())
        }
        Arch::Riscv64 => speculated.is_empty() && choices.all(is_flag),
    };
    if !worthwhile || !speculated.iter().all(|&inst| function[inst].op.is_pure()) {
        return None;
    }

    let (merge, sides) = (yes.target, [edges[0].target, edges[1].target]);
    sides
        .into_iter()
        .filter(|&side| side != merge)
        .for_each(|side| function[side] = Default::default());
    function[block].insts.extend(speculated);
    let mut cursor = Cursor { function, block };
    let holds = cursor.binary(cond.op(), a, b);
    let args = pairs.into_iter().map(|(yes, no)| match yes == no {
        true => yes,
        false => cursor.add(Inst::select(cursor.function.type_of(yes), holds, yes, no)),
    });
    let args = args.collect();
    function[block].exit = Exit::Jump(Edge { target: merge, args });
    Some(())
}
