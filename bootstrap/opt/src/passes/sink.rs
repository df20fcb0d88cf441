//! Moves an instruction past a branch when only one side needs its result.

use cranelift_entity::EntityRef;
use radc_ril::{Block, Function, Property, Value};

use crate::unit::{Change, Flow, Unit};

/// The first and the last of a value's uses, as places in the dominator tree's preorder.
#[derive(Clone, Copy)]
struct Uses(u32, u32);

impl Uses {
    const NONE: Uses = Uses(u32::MAX, 0);

    fn add(&mut self, other: Uses) {
        *self = Uses(self.0.min(other.0), self.1.max(other.1));
    }
}

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    // Going backward, every use of a block's values but its own has been seen.
    let mut uses = vec![Uses::NONE; function.values.len()];
    for (place, &block) in flow.dominators.preorder().iter().enumerate().rev() {
        let here = Uses(place as u32, place as u32);
        function[block].exit.for_each_use(|value| uses[value.index()].add(here));
        let branches = function[block].exit.edges().len() > 1;
        let mut written = false;
        for index in (0..function[block].insts.len()).rev() {
            let value = function[block].insts[index];
            let stays = function[value].has_effect()
                || (written && function[value].op.property() == Property::Reads);
            written |= function[value].has_effect();
            let side = (branches && !stays)
                .then(|| side(function, &flow, block, value, uses[value.index()]))
                .flatten();
            if let Some(side) = side {
                function[block].insts.remove(index);
                function[side].insts.insert(0, value);
            }
            let user = side.map_or(here, |side| {
                Uses(flow.dominators.position(side), flow.dominators.position(side))
            });
            function.operands(value).iter().for_each(|operand| uses[operand.index()].add(user));
        }
    }
    Change::Nothing
}

/// The successor of `block` that leads to all the uses of a value, if it is worth moving there.
fn side(function: &Function, flow: &Flow, block: Block, value: Value, uses: Uses) -> Option<Block> {
    /// Each move shifts the instructions of both blocks.
    const MAX_LENGTH: usize = 256;
    let [first, last] =
        [uses.0, uses.1].map(|place| flow.dominators.preorder().get(place as usize).copied());
    let (first, last) = (first?, last?);
    let mut targets = function[block].exit.edges().iter().take(MAX_LENGTH).map(|edge| edge.target);
    let side = targets.find(|&target| {
        flow.dominators.dominates(target, first) && flow.dominators.dominates(target, last)
    })?;
    // With two operands, the move would keep more registers busy over the branch.
    let cheap = function
        .operands(value)
        .iter()
        .filter(|&&operand| function.constant(operand).is_none())
        .count()
        < 2
        || flow.loops.depth(side) < flow.loops.depth(block);
    let short = function[block].insts.len() + function[side].insts.len() < MAX_LENGTH;
    (flow.cfg.predecessors(side).len() == 1 && cheap && short).then_some(side)
}
