//! Block placement: puts a function's runs in the order that executes the fewest jumps.
//!
//! Runs are joined into chains, greedily by the jumps that falling through would save, which also
//! rotates loops. Chains keep the order of the source, with cold ones last. Where a jump remains
//! and its target is short, the target is copied in its place.

use crate::frequency::COLD;
use crate::isa::{Format, Inst, Opcode};
use crate::machine::reset;
use crate::rewrite::{Code, Exit, Run};

const NONE: u32 = u32::MAX;
/// The most empty runs that a jump is threaded through, and the most runs copied for one jump.
const HOPS: usize = 4;

/// A run's place in its chain.
#[derive(Clone, Copy)]
struct Member {
    is_reached: bool,
    next: u32,
    has_previous: bool,
    /// For the first or the last of a chain, the other one.
    other_end: u32,
}

/// Reused buffers.
#[derive(Default)]
pub struct Arranger {
    members: Vec<Member>,
    reached: Vec<u32>,
    /// Fall-throughs as gain (inverted, to sort first), source and target.
    candidates: Vec<(u32, u32, u32)>,
    order: Vec<u32>,
    /// The function's instructions in their final order, with their labels.
    pub insts: Vec<Inst>,
}

/// The label that a jump to this one may as well go to.
fn thread(runs: &[Run], mut label: u32) -> u32 {
    for _ in 0..HOPS {
        match runs[label as usize] {
            Run { insts, exit: Exit::Jump(target), .. } if insts.len() == 0 => label = target,
            _ => break,
        }
    }
    label
}

impl Arranger {
    /// Fills `insts`. `copy_tails` allows the copying of short runs.
    pub fn arrange(&mut self, code: &mut Code, copy_tails: bool) {
        self.reach(code);
        self.chain(code);
        self.insts.clear();
        for index in 0..self.order.len() {
            let label = self.order[index];
            self.insts.push(Inst::bare(Opcode::Label, label as i32));
            self.place(code, label, self.order.get(index + 1).copied(), copy_tails);
        }
        self.insts.extend(&code.stubs);
    }

    /// Threads jumps through empty runs, and finds the runs that are still reached.
    fn reach(&mut self, code: &mut Code) {
        let alone = Member { is_reached: false, next: NONE, has_previous: false, other_end: NONE };
        reset(&mut self.members, code.runs.len(), alone);
        self.reached.clear();
        let mut visit = |runs: &[Run], reached: &mut Vec<u32>, label: u32, threaded: bool| {
            let label = if threaded { thread(runs, label) } else { label };
            let member = &mut self.members[label as usize];
            if !std::mem::replace(&mut member.is_reached, true) {
                member.other_end = label;
                reached.push(label);
            }
            label
        };
        visit(&code.runs, &mut self.reached, 0, false);
        for entry in code.tables.iter_mut().flatten() {
            *entry = visit(&code.runs, &mut self.reached, *entry, true);
        }
        let mut next = 0;
        while let Some(&label) = self.reached.get(next) {
            let Run { insts, mut exit, .. } = code.runs[label as usize];
            let mut follow = |target: u32| visit(&code.runs, &mut self.reached, target, true);
            match &mut exit {
                Exit::Jump(target) => *target = follow(*target),
                Exit::Branch { targets, .. } => *targets = targets.map(follow),
                // The range check of a switch is the only other way to a run.
                Exit::Done => {
                    let branches =
                        code.insts[insts.range()].iter_mut().filter(|inst| inst.op == Opcode::Bgeu);
                    for branch in branches.filter(|branch| (branch.imm as usize) < code.runs.len())
                    {
                        branch.imm = follow(branch.imm as u32) as i32;
                    }
                }
            }
            code.runs[label as usize].exit = exit;
            next += 1;
        }
    }

    fn chain(&mut self, code: &Code) {
        let is_cold = |label: u32| code.runs[label as usize].frequency < COLD && label != 0;
        self.candidates.clear();
        for &label in &self.reached {
            let run = &code.runs[label as usize];
            let mut offer = |gain: f32, target: u32| {
                if target != 0 && is_cold(label) == is_cold(target) {
                    self.candidates.push((!gain.to_bits(), label, target));
                }
            };
            match run.exit {
                Exit::Done => {}
                Exit::Jump(target) => offer(run.frequency, target),
                // With neither target next, the less likely way needs a jump. Either may follow,
                // but a jump to the same target gains more; and forward is better than backward.
                Exit::Branch { targets, frequencies, .. } => {
                    let least = frequencies[0].min(frequencies[1]);
                    for (target, frequency) in targets.into_iter().zip(frequencies) {
                        let is_forward =
                            code.runs[target as usize].rank >= run.rank && target != label;
                        let bias = if frequency > least { 0.02 } else { 0.01 };
                        offer(least * (0.9 + if is_forward { bias } else { 0.0 }), target);
                    }
                }
            }
        }
        self.candidates.sort_unstable();
        let members = &mut self.members;
        for &(_, from, to) in &self.candidates {
            let (source, target) = (members[from as usize], members[to as usize]);
            if source.next == NONE && !target.has_previous && source.other_end != to {
                members[from as usize].next = to;
                members[to as usize].has_previous = true;
                members[source.other_end as usize].other_end = target.other_end;
                members[target.other_end as usize].other_end = source.other_end;
            }
        }

        self.reached.retain(|&label| !members[label as usize].has_previous);
        self.reached
            .sort_unstable_by_key(|&label| (is_cold(label), code.runs[label as usize].rank, label));
        self.order.clear();
        for &first in &self.reached {
            let next =
                |&label: &u32| Some(members[label as usize].next).filter(|&next| next != NONE);
            self.order.extend(std::iter::successors(Some(first), next));
        }
    }

    /// Writes a run and what leaves it, given the label that comes next.
    fn place(&mut self, code: &Code, label: u32, next: Option<u32>, copy_tails: bool) {
        let mut run = &code.runs[label as usize];
        let frequency = if copy_tails { run.frequency } else { 0.0 };
        for hop in 0.. {
            self.insts.extend(&code.insts[run.insts.range()]);
            let target = match run.exit {
                Exit::Done => return,
                Exit::Jump(target) => target,
                Exit::Branch { test, targets, frequencies } => {
                    let falls_to_first = Some(targets[0]) == next
                        || Some(targets[1]) != next && frequencies[0] < frequencies[1];
                    let (op, taken, other) = match falls_to_first {
                        true => (test.op.inverted(), targets[1], targets[0]),
                        false => (test.op, targets[0], targets[1]),
                    };
                    self.insts.push(Inst { op, imm: taken as i32, note: run.note, ..test });
                    other
                }
            };
            if Some(target) == next {
                return;
            }
            let (was_jump, tail) = (matches!(run.exit, Exit::Jump(_)), &code.runs[target as usize]);
            let frequency = if was_jump { frequency } else { frequency.min(0.01) };
            if hop == HOPS || !is_worth_copying(code, tail, frequency) {
                return self
                    .insts
                    .push(Inst { note: run.note, ..Inst::bare(Opcode::Jal, target as i32) });
            }
            run = tail;
        }
    }
}

/// Whether a jump that runs this often should give way to a copy of its target.
fn is_worth_copying(code: &Code, tail: &Run, frequency: f32) -> bool {
    let in_loop = tail.frequency > 1.01 && frequency * 32.0 > tail.frequency;
    let limit = match tail.exit {
        _ if frequency < COLD => return false,
        // The dispatch of an interpreter.
        Exit::Done if in_loop => 16,
        Exit::Done if frequency >= 0.1 => 8,
        Exit::Done => 2,
        // The copy would end in a jump of its own.
        Exit::Jump(_) if frequency >= 0.1 => 2,
        Exit::Branch { frequencies: [a, b], .. } if in_loop && frequency > 0.5 => {
            if a.min(b) * 3.0 > a.max(b) { 1 } else { 6 }
        }
        _ => return false,
    };
    let insts = &code.insts[tail.insts.range()];
    insts.len() <= limit
        && insts
            .iter()
            .all(|inst| inst.op.format() != Format::Pseudo || inst.op == Opcode::CallFunction)
}
