//! Estimates how often each block and edge runs, from the shape of the function alone.
//!
//! Frequency flows forward through the blocks, shared among edges by their odds. A loop's header
//! multiplies what enters, and the loop's exits are scaled so that as much leaves as entered.

use radc_ril::{self as ril, Cond, Exit, Inline, Loops, Op, Program};

use crate::machine::{Function, reset};

/// How often a loop is taken to go round.
const TRIPS: f32 = 6.0;
/// The odds of a path that can only end in a panic.
const DOOMED: f32 = 1e-6;
/// The odds of a path that returns at once: mostly an error, or the end of a recursion.
const EARLY_RETURN: f32 = 0.6;
/// Below this frequency, code goes out of line.
pub const COLD: f32 = 1e-4;
/// The range of all frequencies, which keeps sums of them finite and none zero.
const LIMITS: (f32, f32) = (1e-12, 1e12);

/// Reused buffers.
#[derive(Default)]
pub struct Estimator {
    /// For each block, the odds of an edge to it for what the block itself does.
    appeal: Vec<f32>,
    /// The edges that leave the loops being walked, inner loops last.
    exits: Vec<usize>,
}

/// A loop that is being walked.
struct Open {
    /// The block after its last.
    end: usize,
    entered: f32,
    first_exit: usize,
}

impl Estimator {
    /// Sets the frequencies of a function whose blocks and edges mirror those of `source`.
    pub fn estimate(
        &mut self,
        program: &Program,
        source: &ril::Function,
        loops: &Loops,
        function: &mut Function,
    ) {
        self.rate_blocks(program, source, loops, function);
        self.exits.clear();
        reset(&mut function.loop_entries, function.loop_parents.len(), 0.0);
        let mut open: Vec<Open> = Vec::new();
        function.blocks[0].frequency = 1.0;
        for (index, &block) in loops.order().iter().enumerate() {
            while let Some(done) = open.pop_if(|this| this.end == index) {
                self.leave(&done, open.last(), function);
            }
            let mut frequency = function.blocks[index].frequency;
            if let Some(this) = loops.headed_by(block) {
                let end = index + loops.blocks(this).len();
                open.push(Open { end, entered: frequency, first_exit: self.exits.len() });
                function.loop_entries[function.blocks[index].inner_loop as usize] = frequency;
                frequency *= TRIPS;
            }
            frequency = frequency.clamp(LIMITS.0, LIMITS.1);
            function.blocks[index].frequency = frequency;

            let edges = function.blocks[index].edges.range();
            let end = open.last().map_or(usize::MAX, |this| this.end);
            let mut total = 0.0;
            for (number, edge) in function.edges[edges.clone()].iter_mut().enumerate() {
                let leaves = loops
                    .innermost(block)
                    .is_some_and(|this| !loops.contains(this, loops.order()[edge.target as usize]));
                edge.frequency = self.appeal[edge.target as usize]
                    * if leaves { 1.0 / TRIPS } else { odds(source, block, number) };
                total += edge.frequency;
            }
            for number in edges {
                let edge = &mut function.edges[number];
                edge.frequency = edge.frequency / total * frequency;
                match edge.target as usize {
                    target if target >= end => self.exits.push(number),
                    target if target > index => function.blocks[target].frequency += edge.frequency,
                    _ => {}
                }
            }
        }
    }

    /// Scales a loop's exits, and passes on those that stay in the loop around it.
    fn leave(&mut self, done: &Open, outer: Option<&Open>, function: &mut Function) {
        let exits = &self.exits[done.first_exit..];
        let total: f32 = exits.iter().map(|&edge| function.edges[edge].frequency).sum();
        // A loop that only a panic leaves does not make that panic likely.
        let scale = done.entered / total.max(done.entered * 0.01).max(f32::MIN_POSITIVE);
        let mut kept = done.first_exit;
        for index in done.first_exit..self.exits.len() {
            let edge = &mut function.edges[self.exits[index]];
            edge.frequency *= scale;
            if outer.is_some_and(|outer| edge.target as usize >= outer.end) {
                self.exits[kept] = self.exits[index];
                kept += 1;
            } else {
                function.blocks[edge.target as usize].frequency += edge.frequency;
            }
        }
        self.exits.truncate(kept);
    }

    fn rate_blocks(
        &mut self,
        program: &Program,
        source: &ril::Function,
        loops: &Loops,
        function: &Function,
    ) {
        reset(&mut self.appeal, function.blocks.len(), 1.0);
        for (index, &block) in loops.order().iter().enumerate().skip(1).rev() {
            let is_doomed =
                |edge: &crate::machine::Edge| self.appeal[edge.target as usize] == DOOMED;
            let returns = matches!(source[block].exit, Exit::Return(_));
            if !returns && function.successors(index as u32).iter().all(is_doomed) {
                self.appeal[index] = DOOMED;
            } else if returns && source[block].insts.len() <= 2 {
                self.appeal[index] = EARLY_RETURN;
            } else if function.predecessors(index as u32).len() == 1 && !source.calls.is_empty() {
                // `@noinline` marks the slow path beside a fast one.
                let calls = source[block].insts.iter().filter(|&&inst| source[inst].op == Op::Call);
                let appeals = calls.map(|&call| match source.direct_callee(call) {
                    Some(id) if program.functions[id].inline == Inline::Never => 0.1,
                    _ => 0.8,
                });
                self.appeal[index] = appeals.fold(1.0, f32::min);
            }
        }
    }
}

/// The odds of a block's edge for the test that picks it.
fn odds(source: &ril::Function, block: ril::Block, edge: usize) -> f32 {
    match (&source[block].exit, edge) {
        (Exit::Branch { cond: Cond::Eq, .. }, 0) | (Exit::Branch { cond: Cond::Ne, .. }, 1) => 0.6,
        _ => 1.0,
    }
}
