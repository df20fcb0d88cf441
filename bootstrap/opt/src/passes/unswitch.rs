//! Takes a branch whose outcome never changes out of a small loop, by making a loop for each side.

use std::mem::take;

use radc_ril::{Edge, Exit};

use crate::analysis::induction::{Homes, SimpleLoop};
use crate::duplicate::Duplicator;
use crate::edit::block_before;
use crate::unit::{Change, Unit};

const MAX_SIZE: usize = 48;

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    let (homes, mut duplicator) = (Homes::new(function, &flow), Duplicator::default());
    for found in SimpleLoop::all(function, &flow, &homes) {
        let fixed = found.blocks().iter().find_map(|&block| match function[block].exit {
            Exit::Branch { cond, operands, .. }
                if operands.iter().all(|&v| found.is_invariant(v)) =>
            {
                Some((block, cond, operands))
            }
            _ => None,
        });
        let Some((block, cond, operands)) = fixed.filter(|_| found.size(function) <= MAX_SIZE)
        else {
            continue;
        };
        let copy_of = duplicator.copy_region(function, found.blocks());
        let entry = take(&mut function[found.preheader].exit).edges()[0].clone();
        let edges = [(block, found.header, 0), (copy_of(block), copy_of(found.header), 1)].map(
            |(block, target, side)| {
                function[block].exit = Exit::Jump(function[block].exit.edges()[side].clone());
                Edge::to(block_before(function, Edge { target, ..entry.clone() }))
            },
        );
        function[found.preheader].exit = Exit::Branch { cond, operands, edges };
    }
    duplicator.finish(unit)
}
