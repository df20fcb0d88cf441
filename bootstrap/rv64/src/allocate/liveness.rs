//! The live ranges of each virtual register, found by walking back from its uses to its definition.
//!
//! The walks take time in proportion to values times blocks, so they have a budget. The values
//! that are left when it runs out are *demoted*: they live in memory for the whole function.

use smallvec::{SmallVec, smallvec};

use super::NONE;
use crate::isa::Reg;
use crate::machine::{Function, Span, reset};

/// The edges that the walks may follow, for each instruction of the function.
const BUDGET: usize = 64;

/// Ranges of positions, in order and apart.
pub type Ranges = SmallVec<[Span; 2]>;

/// The life of a register in the block that defines it.
#[derive(Clone, Copy)]
struct Home {
    block: u32,
    span: Span,
}

/// The ranges of each register, and the buffers that find them.
#[derive(Default)]
pub struct Liveness {
    /// By register; empty for one that is unused, demoted or has no definition.
    pub ranges: Vec<Ranges>,
    pub demoted: Vec<Reg>,
    homes: Vec<Home>,
    /// Uses outside the defining block: the register, the block, and the position after the use.
    distant: Vec<(Reg, u32, u32)>,
    /// For each block, the last register found live there, and up to where.
    visits: Vec<(Reg, u32)>,
    visited: Vec<u32>,
}

impl Liveness {
    /// Finds the ranges of a function's registers.
    pub fn compute(&mut self, function: &Function) {
        self.scan(function);
        self.ranges.clear();
        let local =
            |home: &Home| if home.span.len() == 0 { smallvec![] } else { smallvec![home.span] };
        self.ranges.extend(self.homes.iter().map(local));
        self.demoted.clear();
        reset(&mut self.visits, function.blocks.len(), (Reg::ZERO, 0));
        let mut distant = std::mem::take(&mut self.distant);
        distant.sort_unstable_by_key(|&(reg, ..)| reg);
        let mut budget = BUDGET * function.insts.len() + 100_000;
        for uses in distant.chunk_by(|a, b| a.0 == b.0) {
            if budget == 0 {
                self.ranges[uses[0].0.index()].clear();
                self.demoted.push(uses[0].0);
            } else {
                budget = budget.saturating_sub(self.walk(function, uses));
            }
        }
        self.distant = distant;
    }

    /// Finds each register's definition, and sorts its uses into near and distant ones.
    fn scan(&mut self, function: &Function) {
        reset(
            &mut self.homes,
            function.virtuals.len(),
            Home { block: NONE, span: Span::default() },
        );
        self.distant.clear();
        function.transfers[function.params.range()]
            .iter()
            .for_each(|&(reg, _)| self.define(reg, 0, 0));
        for (number, block) in (0..).zip(&function.blocks) {
            for &param in &function.lists[block.params.range()] {
                self.define(param, number, block.insts.start);
            }
            for (index, inst) in (block.insts.start..).zip(&function.insts[block.insts.range()]) {
                inst.sources().into_iter().for_each(|reg| self.read(reg, number, index));
                if inst.op.has_call() {
                    let call = &function.calls[inst.imm as usize];
                    for &(arg, _) in &function.transfers[call.args.range()] {
                        self.read(arg, number, index);
                    }
                    for &(result, _) in &function.transfers[call.results.range()] {
                        self.define(result, number, index);
                    }
                } else if inst.rd.is_virtual() && inst.rd != inst.rs3 {
                    self.define(inst.rd, number, index);
                }
            }
            for edge in function.successors(number) {
                for &arg in &function.lists[edge.args.range()] {
                    self.read(arg, number, block.insts.end - 1);
                }
            }
        }
    }

    #[inline]
    fn define(&mut self, reg: Reg, block: u32, inst: u32) {
        self.homes[reg.index()] =
            Home { block, span: Span { start: 2 * inst + 1, end: 2 * inst + 1 } };
    }

    #[inline]
    fn read(&mut self, reg: Reg, block: u32, inst: u32) {
        let home = &mut self.homes[reg.index()];
        if home.block == block {
            home.span.end = 2 * inst + 1;
        } else if home.block != NONE {
            match self.distant.last_mut() {
                Some(last) if (last.0, last.1) == (reg, block) => last.2 = 2 * inst + 1,
                _ => self.distant.push((reg, block, 2 * inst + 1)),
            }
        }
    }

    /// Finds the ranges of one register from its distant uses, and counts the edges followed.
    fn walk(&mut self, function: &Function, uses: &[(Reg, u32, u32)]) -> usize {
        let reg = uses[0].0;
        let mut home = self.homes[reg.index()];
        let mut visit = |visited: &mut Vec<u32>, block: u32, end: u32| {
            let visit = &mut self.visits[block as usize];
            if visit.0 == reg {
                visit.1 = visit.1.max(end);
            } else {
                *visit = (reg, end);
                visited.push(block);
            }
        };
        self.visited.clear();
        uses.iter().for_each(|&(_, block, end)| visit(&mut self.visited, block, end));
        let (mut next, mut work) = (0, 0);
        while let Some(&block) = self.visited.get(next) {
            for &source in function.predecessors(block) {
                let end = 2 * function.blocks[source as usize].insts.end;
                if source == home.block {
                    home.span.end = end;
                } else {
                    visit(&mut self.visited, source, end);
                }
                work += 1;
            }
            next += 1;
        }

        self.visited.sort_unstable();
        let ranges = &mut self.ranges[reg.index()];
        // A use in a block that a tail call has cut off leaves the definition without any.
        let mut open = Span { end: home.span.end.max(home.span.start + 1), ..home.span };
        ranges.clear();
        for &block in &self.visited {
            let start = 2 * function.blocks[block as usize].insts.start;
            if start != open.end {
                ranges.push(open);
                open.start = start;
            }
            open.end = self.visits[block as usize].1;
        }
        ranges.push(open);
        work
    }
}
