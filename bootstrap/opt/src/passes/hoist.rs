//! Moves what does not change in a loop to its preheader, inner loops first.
//!
//! A pure instruction can always go. A load can if the loop does not write its bytes and it cannot
//! fault. A check or a division can only if the loop is sure to run it, and before any other check.

use radc_ril::{Form, Function, Loop, Op, Property, Value};

use crate::analysis::alias::Access;
use crate::analysis::induction::{Homes, preheader};
use crate::analysis::loop_memory::{Certainty, LoopMemory, is_always_valid};
use crate::unit::{Change, Context, Flow, Unit};

/// Each value hoisted from a branch takes a register whether or not that branch runs.
const MAX_SPECULATED: u32 = 8;
/// Each loop is read again for each loop around it.
const MAX_DEPTH: u32 = 16;
/// A loop with more back edges is an interpreter's, in which each branch is rare.
const MAX_LATCHES: usize = 64;

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let mut homes = Homes::new(&unit.function, &flow);
    let mut changed = false;
    for this in flow.loops.inside_out() {
        let (depth, header) = (flow.loops[this].depth, flow.loops[this].header);
        if depth <= MAX_DEPTH && flow.cfg.predecessors(header).len() <= MAX_LATCHES {
            changed |= hoist(&mut unit.function, &flow, this, &mut homes, unit.context);
        }
    }
    Change::Values.when(changed)
}

fn hoist(
    function: &mut Function,
    flow: &Flow,
    this: Loop,
    homes: &mut Homes,
    context: &Context,
) -> bool {
    let Some(before) = preheader(function, flow, this) else { return false };
    let memory = LoopMemory::new(function, flow.loops.blocks(this), context);
    let mut certainty = Certainty::new(flow, this);
    let (mut speculated, start) = (0, function[before].insts.len());
    for &block in flow.loops.blocks(this) {
        certainty.enter(block);
        if flow.loops.innermost(block) != Some(this) {
            continue;
        }
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            let invariant = function
                .operands(value)
                .iter()
                .all(|&operand| !flow.loops.contains(this, homes.of(operand)));
            let moves = invariant
                && (certainty.is_on_every_path()
                    || (speculated < MAX_SPECULATED && !is_offset(function, value)))
                && can_move(function, value, &memory, &certainty, context);
            if moves {
                speculated += u32::from(!certainty.is_on_every_path());
                if function[value].op.form() == Form::Load && !certainty.holds() {
                    function[value] = function[value].speculated();
                }
                homes.set(value, before);
                function[before].insts.push(value);
            } else {
                certainty.pass(function, value);
            }
            !moves
        });
        function[block].insts = insts;
        certainty.leave(function, block);
    }
    function[before].insts.len() > start
}

/// Whether this adds a constant, which is as cheap to do again as to keep.
fn is_offset(function: &Function, value: Value) -> bool {
    function[value].op == Op::Add && function.constant(function[value].args[1]).is_some()
}

fn can_move(
    function: &Function,
    value: Value,
    memory: &LoopMemory,
    certainty: &Certainty,
    context: &Context,
) -> bool {
    let inst = &function[value];
    match inst.op.property() {
        Property::Pure | Property::Commutes => true,
        Property::Partial => {
            certainty.holds() || function.constant(inst.args[1]).is_some_and(|divisor| divisor > 0)
        }
        Property::Reads => {
            let access = Access::of(inst);
            let safe = certainty.holds() || is_always_valid(function, &access, context);
            safe && !inst.has_effect() && !memory.may_write(function, &access)
        }
        Property::Effect => inst.op.form() == Form::Check && certainty.holds(),
    }
}
