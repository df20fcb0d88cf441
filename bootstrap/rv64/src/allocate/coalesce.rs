//! Joins the two ends of moves into webs, wherever their ranges do not overlap.

use super::liveness::{Liveness, Ranges};
use crate::isa::{Opcode, Reg};
use crate::machine::{Function, Span};

/// The most ranges that one merge may shift, which keeps merging linear.
const SHIFT_LIMIT: usize = 1024;

/// A union-find forest over the registers. Only the root of a web keeps its ranges.
#[derive(Default)]
pub struct Coalescer {
    parents: Vec<Reg>,
    /// Moves, with the bits of their frequencies inverted, so that the busiest sort first.
    moves: Vec<(u32, Reg, Reg)>,
}

impl Coalescer {
    /// Builds the webs of a function.
    pub fn join(&mut self, function: &Function, liveness: &mut Liveness) {
        self.parents.clear();
        self.parents.extend((0..function.virtuals.len() as u32).map(Reg));
        self.moves.clear();
        for edge in &function.edges {
            // A move on a branch's edge also costs a jump.
            let branches = function.blocks[edge.source as usize].edges.len() > 1;
            let order = !(edge.frequency * if branches { 1.5 } else { 1.0 }).to_bits();
            self.moves.extend(function.assignments(edge).map(|(param, arg)| (order, param, arg)));
        }
        for block in &function.blocks {
            let moves =
                function.insts[block.insts.range()].iter().filter(|inst| inst.op == Opcode::Move);
            self.moves.extend(moves.map(|inst| (!block.frequency.to_bits(), inst.rd, inst.rs1)));
        }
        self.moves.sort_unstable();

        let ranges = &mut liveness.ranges;
        for index in 0..self.moves.len() {
            let (_, into, from) = self.moves[index];
            if function.virtuals[from.index()].recipe.is_some() {
                continue;
            }
            let mut roots = [self.root(into), self.root(from)].map(Reg::index);
            if ranges[roots[0]].len() < ranges[roots[1]].len() {
                roots.reverse();
            }
            if let Ok([large, small]) = ranges.get_disjoint_mut(roots)
                && !small.is_empty()
                && can_merge(large, small)
            {
                std::mem::take(small).into_iter().for_each(|range| insert(large, range));
                self.parents[roots[1]] = Reg(roots[0] as u32);
            }
        }
    }

    /// The register that stands for the web of this one.
    #[inline]
    pub fn root(&mut self, mut reg: Reg) -> Reg {
        while self.parents[reg.index()] != reg {
            self.parents[reg.index()] = self.parents[self.parents[reg.index()].index()];
            reg = self.parents[reg.index()];
        }
        reg
    }
}

/// The index of the first range that ends after a position.
fn first_after(ranges: &Ranges, position: u32) -> usize {
    ranges.partition_point(|range| range.end <= position)
}

fn can_merge(large: &Ranges, small: &Ranges) -> bool {
    let is_clear = |range: &Span| {
        large.get(first_after(large, range.start)).is_none_or(|other| other.start >= range.end)
    };
    large.len() - first_after(large, small[0].start) <= SHIFT_LIMIT && small.iter().all(is_clear)
}

/// Adds a range that overlaps no other, and fuses it with those that it touches.
fn insert(ranges: &mut Ranges, mut range: Span) {
    let index = first_after(ranges, range.start);
    if ranges.get(index).is_some_and(|after| after.start == range.end) {
        range.end = ranges.remove(index).end;
    }
    match index.checked_sub(1).map(|before| &mut ranges[before]) {
        Some(before) if before.end == range.start => before.end = range.end,
        _ => ranges.insert(index, range),
    }
}
