//! Turns an allocated function into real instructions on real registers.
//!
//! Each block and each edge becomes a run of straight code, for [`crate::arrange`] to put in
//! order. A register that a call clobbers is reloaded at its next use, or at the end of the block.

mod calls;
mod copies;
mod frame;
mod moves;
mod notes;
mod verify;

use radc_ril::Cond;
use rustc_hash::FxHashMap;

use crate::Context;
use crate::allocate::{Allocation, FRAMELESS, Link, Place, Segment};
use crate::isa::{Class, Inst, Lanes, Opcode, Reg, RegSet};
use crate::machine::{Function, Span, reset};
use copies::Copies;
use frame::Frame;
use moves::{Location, Moves};
pub use notes::{Note, Notes, Unwinding};
use verify::{Event, Trace};

/// How a run ends.
#[derive(Clone, Copy, Debug, Default)]
pub enum Exit {
    /// Its own instructions leave it.
    #[default]
    Done,
    Jump(u32),
    /// A branch with no label yet; where it leads if taken, and if not; and how often.
    Branch {
        test: Inst,
        targets: [u32; 2],
        frequencies: [f32; 2],
    },
}

/// Straight code with one entry.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run {
    pub insts: Span,
    pub exit: Exit,
    pub frequency: f32,
    /// Its place in the order of the source.
    pub rank: u32,
    /// The note of its exit.
    pub note: u32,
}

/// A function's code. The labels of the blocks come first, then those of the edges, then those
/// inside runs and stubs.
#[derive(Default)]
pub struct Code {
    pub insts: Vec<Inst>,
    /// By label.
    pub runs: Vec<Run>,
    /// What failed checks jump to.
    pub stubs: Vec<Inst>,
    /// The labels in each jump table.
    pub tables: Vec<Vec<u32>>,
    pub label_count: u32,
    /// In a build for a debugger.
    pub notes: Option<Notes>,
    moves: Moves,
}

struct Rewriter<'a> {
    context: &'a Context<'a>,
    function: &'a Function,
    allocation: &'a Allocation,
    code: &'a mut Code,
    frame: Frame,
    /// The region of the code being written.
    region: u32,
    /// The registers that lie saved in the block being written.
    saved: RegSet,
    /// The registers that a call has clobbered, and the segment that belongs in each.
    stale: RegSet,
    owners: [u32; 64],
    copies: Copies,
    /// What is known of copies at the start of later blocks, and before a `Skip`.
    inherited: FxHashMap<u32, Copies>,
    before_skip: Copies,
    /// The steps, the saves and the links that are still to come.
    steps: &'a [(u32, Inst)],
    saves: &'a [(u32, u32)],
    links: &'a [Link],
    trace: Option<Trace>,
}

/// Fills `code` for a function. Panics if asked to verify an allocation that is wrong.
pub fn rewrite(
    context: &Context,
    name: &str,
    function: &Function,
    allocation: &Allocation,
    code: &mut Code,
) {
    let labels = function.blocks.len() + function.edges.len();
    code.insts.clear();
    code.stubs.clear();
    code.tables.clear();
    code.label_count = labels as u32;
    code.moves.prepare(allocation.slot_count);
    reset(&mut code.runs, labels, Run::default());
    let mut rewriter = Rewriter {
        context,
        function,
        allocation,
        code,
        frame: Frame::new(function, allocation),
        region: FRAMELESS,
        saved: RegSet::EMPTY,
        stale: RegSet::EMPTY,
        owners: [0; 64],
        copies: Copies::default(),
        inherited: FxHashMap::default(),
        before_skip: Copies::default(),
        steps: &function.steps,
        saves: &allocation.saves,
        links: &allocation.links,
        trace: context.verify.then(|| Trace::new(labels)),
    };
    rewriter.begin_notes();
    (0..function.blocks.len() as u32).for_each(|block| rewriter.block(block));
    if let Some(Err(fault)) = rewriter.trace.map(|trace| trace.check(function)) {
        panic!("wrong register allocation in `{name}`: {fault}");
    }
}

impl Rewriter<'_> {
    #[inline]
    fn push(&mut self, inst: Inst) {
        self.code.insts.push(Inst { note: 0, ..inst });
    }

    #[inline]
    fn note(&mut self, event: impl FnOnce() -> Event) {
        if let Some(trace) = &mut self.trace {
            trace.push(event());
        }
    }

    fn new_label(&mut self) -> i32 {
        self.code.label_count += 1;
        self.code.label_count as i32 - 1
    }

    fn edge_label(&self, edge: u32) -> u32 {
        self.function.blocks.len() as u32 + edge
    }

    /// Starts the code that has a label, and gives the index of its first instruction.
    fn open(&mut self, label: u32, region: u32, copies: Copies) -> usize {
        (self.region, self.stale, self.copies) = (region, RegSet::EMPTY, copies);
        if let Some(trace) = &mut self.trace {
            trace.open(label);
        }
        self.code.insts.len()
    }

    fn block(&mut self, number: u32) {
        let function = self.function;
        let (block, region) =
            (&function.blocks[number as usize], self.allocation.region_of[number as usize]);
        let copies = if self.inherited.is_empty() { None } else { self.inherited.remove(&number) };
        let start = self.open(number, region, copies.unwrap_or_default());
        let only_ra = self.allocation.regions[region as usize].saved & RegSet::of(Reg::RA);
        self.saved = self.allocation.saved_in[number as usize].unwrap_or(only_ra);
        if number == 0 {
            self.enter();
        } else {
            self.note_frame(self.saved);
        }
        let (first, last) = (block.insts.start + 1, block.insts.end - 1);
        for (index, inst) in (first..last).zip(&function.insts[first as usize..]) {
            self.locate(inst);
            self.inst(inst, 2 * index);
        }
        self.locate(&function.insts[last as usize]);
        let mut exit = self.exit(&function.insts[last as usize], block.edges.start, 2 * last);
        let (mut end, copies) = (self.code.insts.len(), std::mem::take(&mut self.copies));
        let mut note = self.stamp();
        for (index, edge) in (block.edges.start..).zip(function.successors(number)) {
            let label = self.edge_label(index);
            let start = self.open(label, region, copies.clone());
            self.note_frame(self.saved);
            self.edge(index);
            if !self.copies.is_empty() && function.predecessors(edge.target).len() == 1 {
                self.inherited.insert(edge.target, std::mem::take(&mut self.copies));
            }
            let insts = Span::new(start, self.code.insts.len());
            let run = Run {
                insts,
                exit: Exit::Jump(edge.target),
                frequency: edge.frequency,
                rank: number,
                note: self.stamp(),
            };
            self.code.runs[label as usize] = run;
            if function.insts[last as usize].op == Opcode::Goto {
                (exit, end, note) = (run.exit, insts.end as usize, run.note);
            }
        }
        self.code.runs[number as usize] = Run {
            insts: Span::new(start, end),
            exit,
            frequency: block.frequency,
            rank: number,
            note,
        };
    }

    #[inline]
    fn inst(&mut self, inst: &Inst, position: u32) {
        match inst.op {
            Opcode::Call => self.call(inst, position),
            Opcode::Keep => {}
            Opcode::Check => self.check(inst, position),
            Opcode::Materialise => {
                if let Some(Location::Register(reg)) = self.destination(inst.rd, position + 1) {
                    self.copy(Location::Recipe(inst.rd), Location::Register(reg));
                }
            }
            Opcode::Move => self.assign_now(inst, position, position + 1),
            Opcode::Skip => {
                self.refresh(position);
                let (a, b) = self.operands(inst, position);
                let label = self.new_label();
                self.push(Inst::sink(Opcode::branch(Cond::ALL[inst.imm as usize]), a, b, label));
                self.before_skip = self.copies.clone();
                self.note(|| Event::Fork);
            }
            Opcode::MoveIf => {
                self.assign_now(inst, position, position);
                self.push(Inst::bare(Opcode::Label, self.code.label_count as i32 - 1));
                self.copies.meet(&self.before_skip);
                self.note(|| Event::Join);
            }
            _ => self.ordinary(inst, position, position + 1),
        }
    }

    #[inline]
    fn ordinary(&mut self, inst: &Inst, read: u32, written: u32) {
        let (rs1, rs2) = self.operands(inst, read);
        let segment = self.allocation.segment(inst.rd, written);
        let class = self.function.virtuals[inst.rd.index()].class;
        let (rd, is_in_memory) =
            match segment.map(|segment| &self.allocation.segments[segment as usize]) {
                Some(&Segment { place: Place::Register(reg), .. }) => (reg, false),
                Some(segment) => (self.spare(class, written, Reg::ZERO, segment.liked), true),
                // Selection has the use of the real vector registers that are never allocated.
                None if inst.rd != Reg::ZERO && !inst.rd.is_virtual() => {
                    return self.push(Inst { rs1, rs2, ..*inst });
                }
                None if class == Class::Integer => (Reg::ZERO, false),
                None => (Reg::FT11.as_class(class), false),
            };
        if rs1 == Reg::SLOTS {
            self.access(Inst { rd, rs2, ..*inst }, self.frame.slots + i64::from(inst.imm));
        } else if inst.op.needs_room() && [rs1, rs2].contains(&rd) {
            self.push(Inst { rd: Reg::V8, rs1, rs2, ..*inst });
            self.push(Inst::immediate(Opcode::VmvVV, rd, Reg::V8, 0).on(Lanes::ANY));
        } else {
            self.push(Inst { rd, rs1, rs2, ..*inst });
        }
        self.overwrite(rd);
        let Some(segment) = segment else { return };
        self.note(|| Event::Write(inst.rd, Location::Register(rd)));
        if is_in_memory || self.is_written_through(segment) {
            self.copy(Location::Register(rd), self.memory(segment));
        }
    }

    /// Notes that a register has a new value.
    #[inline]
    fn overwrite(&mut self, reg: Reg) {
        self.stale = self.stale - RegSet::of(reg);
        self.copies.overwrite(RegSet::of(reg));
    }

    /// The registers that hold an instruction's two operands, once those in memory are loaded.
    #[inline]
    fn operands(&mut self, inst: &Inst, position: u32) -> (Reg, Reg) {
        let a = self.operand(inst.rs1, position, Reg::ZERO);
        let busy = if a == Reg::SLOTS { Reg::ZERO } else { a };
        (a, if inst.rs2 == inst.rs1 { a } else { self.operand(inst.rs2, position, busy) })
    }

    /// The register that holds an operand. Loading it leaves `other` alone.
    #[inline]
    fn operand(&mut self, value: Reg, position: u32, other: Reg) -> Reg {
        let Some(segment) = self.allocation.segment(value, position) else { return value };
        let reg = match self.allocation.segments[segment as usize].place {
            Place::Register(reg) if !self.stale.contains(reg) => reg,
            _ => self.load_operand(value, segment, position, other),
        };
        self.note(|| Event::Read(value, Location::Register(reg)));
        reg
    }

    fn load_operand(&mut self, value: Reg, segment: u32, position: u32, other: Reg) -> Reg {
        let (class, memory) = (self.function.virtuals[value.index()].class, self.memory(segment));
        let reg = match self.allocation.segments[segment as usize].place {
            Place::Register(reg) => reg,
            _ => (self.copies.find(memory, class))
                .unwrap_or_else(|| self.spare(class, position, other, RegSet::EMPTY)),
        };
        self.copy(memory, Location::Register(reg));
        reg
    }

    /// Reloads the clobbered registers whose values are live at a position.
    fn refresh(&mut self, position: u32) {
        for reg in std::mem::take(&mut self.stale).iter() {
            let owner = self.owners[reg.index()];
            if self.allocation.segments[owner as usize].span.end > position {
                self.copy(self.memory(owner), self.location(owner));
            }
        }
    }

    fn exit(&mut self, inst: &Inst, first_edge: u32, position: u32) -> Exit {
        if inst.op.has_call() {
            self.call(inst, position);
            return Exit::Done;
        }
        if inst.op == Opcode::Unreachable {
            self.push(Inst::bare(Opcode::Ebreak, 0));
            return Exit::Done;
        }
        self.refresh(position);
        let (a, b) = self.operands(inst, position);
        let label = self.edge_label(first_edge);
        match inst.op {
            Opcode::Goto => Exit::Jump(label),
            Opcode::Fork => {
                let test = Inst::sink(Opcode::branch(Cond::ALL[inst.imm as usize]), a, b, 0);
                let frequencies =
                    [0, 1].map(|edge| self.function.edges[first_edge as usize + edge].frequency);
                Exit::Branch { test, targets: [label, label + 1], frequencies }
            }
            _ => {
                if b != Reg::ZERO {
                    self.push(Inst::sink(Opcode::Bgeu, a, b, label as i32));
                }
                self.jump_through_table(inst, a, position);
                // The edges leave from two points.
                self.copies = Copies::default();
                Exit::Done
            }
        }
    }

    fn jump_through_table(&mut self, inst: &Inst, index: Reg, position: u32) {
        let table = &self.function.tables[inst.imm as usize];
        self.push(Inst::immediate(Opcode::Slli, Reg::T6, index, 2));
        let base = self.operand(inst.rs3, position, Reg::T6);
        self.push(Inst::registers(Opcode::Add, Reg::T6, Reg::T6, base));
        self.push(Inst::immediate(Opcode::Lw, Reg::T6, Reg::T6, table.offset));
        if self.context.layout.is_none() {
            // Relocatable entries count from the table.
            self.push(Inst::registers(Opcode::Add, Reg::T6, Reg::T6, base));
        }
        self.push(Inst::immediate(Opcode::Jalr, Reg::ZERO, Reg::T6, 0));
        self.code.tables.push(table.edges.iter().map(|&edge| self.edge_label(edge)).collect());
    }

    /// Writes what happens along an edge: moves, and a prologue or an epilogue.
    fn edge(&mut self, index: u32) {
        let (function, allocation) = (self.function, self.allocation);
        let edge = &function.edges[index as usize];
        let (left, entered) = (self.region, allocation.region_of[edge.target as usize]);
        if left == FRAMELESS {
            self.region = entered;
            self.prologue();
        }
        let (was_saved, is_saved) = (self.saved, allocation.saved_in[edge.target as usize]);
        // A path that never returns saves only `ra`, and restores nothing.
        let is_saved = is_saved.unwrap_or(
            was_saved | allocation.regions[entered as usize].saved & RegSet::of(Reg::RA),
        );
        self.save(is_saved - was_saved);
        while let Some((link, rest)) =
            self.links.split_first().filter(|(link, _)| link.edge == index)
        {
            self.links = rest;
            self.plan_assignment(self.location(link.from), Some(link.from), link.to);
        }
        let (read, written) = (2 * function.exit(edge.source), function.arrival(edge));
        for (param, arg) in function.assignments(edge) {
            if let Some(to) = allocation.segment(param, written) {
                self.plan_assignment(self.source(arg, read), allocation.segment(arg, read), to);
            }
        }
        self.run_moves();
        self.note(|| Event::Assign(function.assignments(edge).collect()));
        while let Some(((_, step), rest)) =
            self.steps.split_first().filter(|(step, _)| step.0 == index)
        {
            self.steps = rest;
            self.ordinary(step, written, written);
        }
        self.restore(was_saved - is_saved);
        if entered == FRAMELESS {
            self.epilogue();
        }
    }

    /// A `Move`, or the move of a `MoveIf`.
    fn assign_now(&mut self, inst: &Inst, read: u32, written: u32) {
        let from = self.allocation.segment(inst.rs1, read);
        if let Some(to) = self.allocation.segment(inst.rd, written) {
            self.plan_assignment(self.source(inst.rs1, read), from, to);
            self.run_moves();
            self.note(|| Event::Assign(vec![(inst.rd, inst.rs1)]));
        }
    }
}
