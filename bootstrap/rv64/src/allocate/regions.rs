//! Shrink-wrapping: finds the blocks that run without a frame, and groups the others into regions.
//!
//! A block needs a frame if it calls, uses the stack, or has more live values than there are
//! caller-saved registers. So does each block on a path between two that do. The frameless blocks
//! are those on a path from the entry to a return that avoids all of these. Each connected part of
//! the rest is a region, with a prologue on each edge in and an epilogue on each way out, so no
//! path runs more than one prologue.

use super::{Allocator, FRAMELESS, NONE, Region};
use crate::abi::{CALLEE_SAVED, CALLER_SAVED};
use crate::frequency::COLD;
use crate::isa::{Class, Opcode, RegSet};
use crate::machine::{Function, Need, reset};

/// The registers that a loop should have to spare.
const SLACK: i32 = 1;

/// How many values are live where.
#[derive(Default)]
pub struct Pressure {
    /// By position and class, the change in the number of live values.
    changes: Vec<[i32; 2]>,
    /// By block, whether it needs a frame.
    is_needy: Vec<bool>,
    /// By loop, the innermost one around it, or itself, that has too few registers; else 0.
    pub crowded_loop: Vec<u32>,
    /// By loop and class, how many registers its own blocks lack.
    pub excess: Vec<[i32; 2]>,
}

/// By class, how far the counts of live values exceed the registers of a set.
fn excess_over(live: [i32; 2], registers: RegSet) -> [i32; 2] {
    [Class::Integer, Class::Float]
        .map(|class| live[class.file()] - (registers & RegSet::class(class)).len() as i32)
}

fn most(a: [i32; 2], b: [i32; 2]) -> [i32; 2] {
    [a[0].max(b[0]), a[1].max(b[1])]
}

impl Allocator {
    pub(super) fn measure_pressure(&mut self, function: &Function) {
        let Pressure { changes, is_needy, crowded_loop, excess } = &mut self.pressure;
        reset(changes, 2 * function.insts.len() + 1, [0; 2]);
        for (ranges, info) in self.liveness.ranges.iter().zip(&function.virtuals) {
            for range in ranges {
                changes[range.start as usize][info.class.file()] += 1;
                changes[range.end as usize][info.class.file()] -= 1;
            }
        }
        is_needy.clear();
        reset(excess, function.loop_parents.len(), [0; 2]);
        let mut live = [0; 2];
        for block in &function.blocks {
            let (mut peak, mut at_calls) = ([0; 2], [0; 2]);
            for index in block.insts.range() {
                for change in &changes[2 * index..2 * index + 2] {
                    live = [live[0] + change[0], live[1] + change[1]];
                    peak = most(peak, live);
                }
                if function.insts[index].op == Opcode::Call {
                    at_calls = most(at_calls, live);
                }
            }
            is_needy.push(
                block.need >= Need::Frame
                    || most(excess_over(peak, CALLER_SAVED), [0; 2]) != [0; 2],
            );
            if block.frequency > COLD {
                // Ranges that are taken as they come do not fill the registers to the last.
                let in_all =
                    excess_over(peak.map(|count| count + SLACK), CALLER_SAVED | CALLEE_SAVED);
                let own = &mut excess[block.inner_loop as usize];
                *own = most(*own, most(in_all, excess_over(at_calls, CALLEE_SAVED)));
            }
        }
        reset(crowded_loop, function.loop_parents.len(), 0);
        for (this, &parent) in function.loop_parents.iter().enumerate().skip(1).rev() {
            crowded_loop[this] =
                if excess[this] == [0; 2] { crowded_loop[parent as usize] } else { this as u32 };
        }
    }

    pub(super) fn find_regions(&mut self, function: &Function) {
        let is_needy = &self.pressure.is_needy;
        if is_needy[0] || !self.liveness.demoted.is_empty() {
            return self.frame_everything(function);
        }
        let forward = |block| function.successors(block).iter().map(|edge| edge.target);
        let backward = |block| function.predecessors(block).iter().copied();
        let count = function.blocks.len();
        let has_slots = |block: usize| function.blocks[block].need == Need::Slots;
        let after_slots = flood(count, has_slots, forward, |_| true);
        let is_seed = |block: usize| is_needy[block] || after_slots[block];
        let after = flood(count, is_seed, forward, |_| true);
        let before = flood(count, is_seed, backward, |_| true);
        let is_free = |block: usize| !(after[block] && before[block]);
        let from_entry = flood(count, |block| block == 0, forward, is_free);
        let is_way_out = |block: usize| from_entry[block] && function.returns(block as u32);
        let mut is_frameless = flood(count, is_way_out, backward, |block| from_entry[block]);
        // A panic needs no frame of its own.
        (0..count).for_each(|block| is_frameless[block] |= !after[block] && !before[block]);
        if !is_frameless[0] {
            return self.frame_everything(function);
        }

        let result = &mut self.result;
        result.region_of.clear();
        result.region_of.extend(is_frameless.iter().map(|&is| if is { FRAMELESS } else { NONE }));
        reset(&mut result.regions, 1, Region::default());
        let mut pending = Vec::new();
        for first in 0..count as u32 {
            if result.region_of[first as usize] != NONE {
                continue;
            }
            result.region_of[first as usize] = result.regions.len() as u32;
            pending.push(first);
            while let Some(block) = pending.pop() {
                for other in forward(block).chain(backward(block)) {
                    if result.region_of[other as usize] == NONE {
                        result.region_of[other as usize] = result.regions.len() as u32;
                        pending.push(other);
                    }
                }
            }
            result.regions.push(Region::default());
        }
        self.describe_regions(function);
    }

    /// Makes the whole function one region.
    pub(super) fn frame_everything(&mut self, function: &Function) {
        reset(&mut self.result.region_of, function.blocks.len(), 1);
        reset(&mut self.result.regions, 2, Region::default());
        self.result.regions[1].entered = 1.0;
        self.describe_regions(function);
    }

    fn describe_regions(&mut self, function: &Function) {
        let (region_of, regions) = (&self.result.region_of, &mut self.result.regions);
        for (block, &region) in (0..).zip(region_of) {
            regions[region as usize].returns |= function.returns(block);
            for edge in function.successors(block) {
                match (region, region_of[edge.target as usize]) {
                    (FRAMELESS, other) => regions[other as usize].entered += edge.frequency,
                    (_, FRAMELESS) => regions[region as usize].returns = true,
                    _ => {}
                }
            }
        }
    }
}

/// The seeds, and the blocks that they reach by steps into allowed ones.
pub fn flood<Steps: Iterator<Item = u32>>(
    count: usize,
    is_seed: impl Fn(usize) -> bool,
    steps: impl Fn(u32) -> Steps,
    is_allowed: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let mut reached: Vec<bool> = (0..count).map(is_seed).collect();
    let mut pending: Vec<u32> =
        (0..count as u32).filter(|&block| reached[block as usize]).collect();
    while let Some(block) = pending.pop() {
        for next in steps(block) {
            if is_allowed(next as usize) && !std::mem::replace(&mut reached[next as usize], true) {
                pending.push(next);
            }
        }
    }
    reached
}
