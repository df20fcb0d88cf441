//! Decides in which blocks each callee-saved register lies saved in the frame.
//!
//! A register is saved on each edge into those blocks, and restored on each way out. They are the
//! blocks on a path between two that use it, so no path saves it twice. Where that gains little
//! over the prologue, or needs too many copies of the code, they are the whole region.

use super::regions::flood;
use super::{Allocator, FRAMELESS};
use crate::abi::CALLEE_SAVED;
use crate::isa::{Opcode, Reg, RegSet};
use crate::machine::{Block, Callee, Edge, Function, Span, reset};

/// The share of a region's runs below which a register is saved apart from the prologue.
const RARE: f32 = 0.9;
/// The most edges that save or restore one register.
const MAX_BORDERS: u32 = 64;

impl Allocator {
    pub(super) fn place_saves(&mut self, function: &Function) {
        self.list_saved_registers(function);
        let result = &mut self.result;
        reset(&mut result.saved_in, function.blocks.len(), Some(RegSet::EMPTY));
        let any = result.regions.iter().fold(RegSet::EMPTY, |any, region| any | region.saved);
        let mut everywhere = RegSet::of(Reg::RA);
        if function.blocks.len() == 1 {
            everywhere = any;
        } else if !(any & CALLEE_SAVED).is_empty() {
            self.confine(function);
            everywhere |= self.not_worth_confining(function);
        }
        let result = &mut self.result;
        for (saved, &region) in result.saved_in.iter_mut().zip(&result.region_of) {
            *saved =
                saved.map(|saved| (saved | everywhere) & result.regions[region as usize].saved);
        }
    }

    /// Finds the registers that each region saves somewhere.
    fn list_saved_registers(&mut self, function: &Function) {
        let result = &mut self.result;
        for (block, &region) in function.blocks.iter().zip(&result.region_of) {
            // Saving `ra` also touches each frame of a recursion, which finds the guard page.
            let calls = function.insts[block.insts.range()].iter().any(|inst| match inst.op {
                Opcode::Call => function.calls[inst.imm as usize].callee != Callee::System,
                Opcode::Abort => function.slots_size > 0,
                _ => false,
            });
            if calls || function.has_stack_ports || result.slot_count > 0 {
                result.regions[region as usize].saved |= RegSet::of(Reg::RA);
            }
        }
        result.regions[FRAMELESS as usize].saved = RegSet::EMPTY;
    }

    /// Saves each register in as few blocks as it can be without a path saving it twice.
    fn confine(&mut self, function: &Function) {
        let count = function.blocks.len();
        let backward = |block| function.predecessors(block).iter().copied();
        let returns = flood(count, |block| function.returns(block as u32), backward, |_| true);
        let mut after = self.uses_by_block(function, &returns);
        let mut before = after.clone();
        let edges = || (0..count as u32).flat_map(|block| function.successors(block));
        let ends = |edge: &Edge| (edge.source as usize, edge.target as usize);
        for (source, target) in edges().map(ends) {
            after[target] = after[target] | after[source];
        }
        for (source, target) in edges().rev().map(ends) {
            before[source] = before[source] | before[target];
        }

        let saved_in = &mut self.result.saved_in;
        for (block, saved) in saved_in.iter_mut().enumerate() {
            *saved = returns[block].then(|| after[block] & before[block]);
        }
        // A block takes in what all of its edges out would save, or all edges in restore.
        let mut widen = |block: usize, others: &mut dyn Iterator<Item = u32>| {
            let common = others.filter_map(|other| saved_in[other as usize]).reduce(|a, b| a & b);
            saved_in[block] = saved_in[block].map(|own| own | common.unwrap_or_default());
        };
        for block in (0..count).rev() {
            widen(block, &mut function.successors(block as u32).iter().map(|edge| edge.target));
        }
        (0..count).for_each(|block| widen(block, &mut backward(block as u32)));
    }

    /// The callee-saved registers that each block that can return uses, or any loop around it.
    fn uses_by_block(&self, function: &Function, returns: &[bool]) -> Vec<RegSet> {
        let mut outermost: Vec<u32> = (0..function.loop_parents.len() as u32).collect();
        for (this, &parent) in
            function.loop_parents.iter().enumerate().rev().filter(|(_, parent)| **parent != 0)
        {
            outermost[this] = outermost[parent as usize];
        }
        let mut uses = Vec::with_capacity(function.blocks.len());
        let nest = |block: &Block| outermost[block.inner_loop as usize];
        for blocks in function.blocks.chunk_by(|a, b| nest(a) != 0 && nest(a) == nest(b)) {
            let span = Span {
                start: 2 * blocks[0].insts.start,
                end: 2 * blocks[blocks.len() - 1].insts.end,
            };
            let used =
                if returns[uses.len()] { self.result.occupancy.taken(span) } else { RegSet::EMPTY };
            uses.extend(std::iter::repeat_n(used & CALLEE_SAVED, blocks.len()));
        }
        uses
    }

    /// The registers that the prologues may as well save.
    fn not_worth_confining(&self, function: &Function) -> RegSet {
        let (mut gains, mut borders) = ([0.0; 64], [0; 64]);
        for region in &self.result.regions {
            region.saved.iter().for_each(|reg| gains[reg.index()] += RARE * region.entered);
        }
        let saved_in = |block: u32| self.result.saved_in[block as usize];
        for edge in (0..function.blocks.len() as u32).flat_map(|block| function.successors(block)) {
            let (Some(from), Some(to)) = (saved_in(edge.source), saved_in(edge.target)) else {
                continue;
            };
            (to - from).iter().for_each(|reg| gains[reg.index()] -= edge.frequency);
            ((to - from) | (from - to)).iter().for_each(|reg| borders[reg.index()] += 1);
        }
        let poor = CALLEE_SAVED
            .iter()
            .filter(|reg| gains[reg.index()] <= 0.0 || borders[reg.index()] > MAX_BORDERS);
        poor.fold(saved_in(0).unwrap_or_default(), |poor, reg| poor | RegSet::of(reg))
    }
}
