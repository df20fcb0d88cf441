//! Jump threading: an edge whose arguments or own test decide its target's branch gets a copy of that block
//! without the branch. This is what removes the tags of inlined optionals and errors.

use radc_ril::{Block, Edge, Exit, Function, Op, Predecessor, Value};

use crate::analysis::range::Range;
use crate::duplicate::Duplicator;
use crate::unit::{Change, Unit};

const MAX_COPIED: usize = 8;

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    let mut duplicator = Duplicator::default();
    for &block in flow.cfg.order() {
        let data = &function[block];
        let entries = flow.cfg.predecessors(block);
        // A copy of a loop's header would give the loop a second entry.
        if data.params.is_empty()
            || data.insts.len() > MAX_COPIED
            || entries.len() < 2
            || flow.is_reentered(block)
        {
            continue;
        }
        let mut copies: Vec<(Edge, Block)> = Vec::new();
        for from in entries {
            let Some(onward) = decided(function, block, *from) else { continue };
            let known = copies
                .iter()
                .rev()
                .take(MAX_COPIED)
                .find(|(edge, _)| *edge == onward)
                .map(|&(_, copy)| copy);
            from.edge_mut(function).target = known.unwrap_or_else(|| {
                let copy = duplicator.copy_block(function, block);
                function[copy].exit = Exit::Jump(onward.clone());
                copies.push((onward, copy));
                copy
            });
        }
    }
    duplicator.finish(unit)
}

/// The edge by which `block` is left if it is entered from `from`.
fn decided(function: &Function, block: Block, from: Predecessor) -> Option<Edge> {
    if let Exit::Branch { cond, operands, edges } = &function[block].exit
        && let Exit::Branch { cond: before, operands: tested, .. } = &function[from.block].exit
        && operands == tested
        && (cond == before || cond.negated() == *before)
    {
        return Some(edges[from.index as usize ^ usize::from(cond != before)].clone());
    }
    let entry = from.edge(function);
    let range = |value: Value| {
        let index = function[block].params.iter().position(|&param| param == value);
        let inst = &function[index.map_or(value, |index| entry.args[index])];
        let unknown = Range::full(inst.result);
        if inst.is_leaf() && inst.op != Op::Param {
            Range::of(inst, unknown, unknown)
        } else {
            unknown
        }
    };
    match &function[block].exit {
        Exit::Branch { cond, operands: [a, b], edges } => {
            Some(edges[usize::from(!Range::decide(*cond, range(*a), range(*b))?)].clone())
        }
        Exit::Switch(switch) if switch.edges.len() <= 4 * MAX_COPIED => {
            let bits = range(switch.value).single()?;
            Some(switch.edge_for(function.type_of(switch.value).signed(bits as i64)).clone())
        }
        _ => None,
    }
}
