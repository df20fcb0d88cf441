//! The stack frame, and the prologues and epilogues that make and undo it.
//!
//! Upward from `sp` lie the stack ports of calls, the saved registers, the spill slots and the
//! `reserve` slots. All regions of a function share this layout.

use super::Rewriter;
use super::moves::Location;
use super::notes::Unwinding;
use super::verify::Event;
use crate::allocate::{Allocation, FRAMELESS};
use crate::isa::{Inst, Lanes, Opcode, Reg, RegSet, immediate, split};
use crate::machine::Function;
use crate::materialise;

/// The step by which a large frame is touched: the largest immediate, and less than a guard page.
const PROBE: i64 = 2048;

/// Offsets from `sp`.
pub struct Frame {
    saved: i64,
    spills: i64,
    pub slots: i64,
    pub size: i64,
}

impl Frame {
    /// Lays out a function's frame.
    pub fn new(function: &Function, allocation: &Allocation) -> Frame {
        let round_up = |size: i64, unit: i64| (size + unit - 1) / unit * unit;
        let most_saved = allocation.regions.iter().map(|region| region.saved.len()).max();
        let saved = 8 * i64::from(function.outgoing_words);
        let spills = saved + 8 * i64::from(most_saved.unwrap_or(0));
        let slots = round_up(spills + 8 * i64::from(allocation.slot_count), 16);
        let size = round_up(slots + function.slots_size, 16);
        Frame {
            saved,
            spills,
            slots,
            size: if size < PROBE { size } else { round_up(size, PROBE) },
        }
    }

    /// The offset of a place in memory.
    pub fn offset(&self, location: Location) -> i64 {
        let (start, word) = match location {
            Location::Outgoing(word) => (0, word),
            Location::Saved(word) => (self.saved, word),
            Location::Spill(word) | Location::Wide(word) => (self.spills, word),
            Location::Incoming(word) => (self.size, word),
            Location::Register(_) | Location::Recipe(_) => unreachable!("it is not in memory"),
        };
        start + 8 * i64::from(word)
    }
}

impl Rewriter<'_> {
    /// Adds a load or a store at an offset from `sp`.
    pub(super) fn access(&mut self, inst: Inst, offset: i64) {
        if matches!(inst.op, Opcode::Vle8 | Opcode::Vse8) {
            materialise::add(Reg::T6, Reg::SP, offset, Reg::T6, &mut |inst| {
                self.code.insts.push(inst)
            });
            return self.push(Inst { rs1: Reg::T6, ..inst }.on(Lanes::ANY));
        }
        if let Some(imm) = immediate(offset) {
            return self.push(Inst { rs1: Reg::SP, imm, ..inst });
        }
        let (high, imm) = split(offset);
        let base = if (1..32).contains(&inst.rd.0) { inst.rd } else { Reg::T6 };
        materialise::add(base, Reg::SP, high, base, &mut |inst| self.code.insts.push(inst));
        self.push(Inst { rs1: base, imm, ..inst });
    }

    /// Where the current region saves a register.
    fn home(&self, reg: Reg) -> Location {
        let saved = self.allocation.regions[self.region as usize].saved;
        Location::Saved((saved & RegSet(RegSet::of(reg).0 - 1)).len())
    }

    /// Notes that the current region's frame is there, with these registers saved.
    #[inline]
    pub(super) fn note_frame(&mut self, saved: RegSet) {
        let (size, start) = (self.frame.size, self.frame.saved);
        let homes = self.allocation.regions[self.region as usize].saved;
        let whole = Unwinding { base: Reg::SP, size, saved, homes, start };
        let now = if self.region == FRAMELESS { Unwinding::NONE } else { whole };
        self.reframe(|frame| *frame = now);
    }

    /// Stores the caller's values of some registers.
    pub(super) fn save(&mut self, registers: RegSet) {
        registers.iter().for_each(|reg| self.copy(Location::Register(reg), self.home(reg)));
        self.reframe(|frame| frame.saved |= registers);
    }

    /// Loads the caller's values of some registers.
    pub(super) fn restore(&mut self, registers: RegSet) {
        registers.iter().for_each(|reg| self.copy(self.home(reg), Location::Register(reg)));
        self.reframe(|frame| frame.saved = frame.saved - registers);
    }

    /// Makes the frame of the current region, if it has one.
    pub(super) fn prologue(&mut self) {
        let size = self.frame.size;
        if self.region == FRAMELESS || size == 0 {
            return;
        }
        if size < PROBE {
            self.push(Inst::immediate(Opcode::Addi, Reg::SP, Reg::SP, -size as i32));
        } else {
            let again = self.new_label();
            materialise::add(Reg::T6, Reg::SP, -size, Reg::T6, &mut |inst| {
                self.code.insts.push(inst)
            });
            self.reframe(|frame| (frame.base, frame.size) = (Reg::T6, size));
            self.push(Inst::bare(Opcode::Label, again));
            self.push(Inst::immediate(Opcode::Addi, Reg::SP, Reg::SP, -PROBE as i32));
            self.push(Inst::sink(Opcode::Sd, Reg::SP, Reg::ZERO, 0));
            self.push(Inst::sink(Opcode::Bne, Reg::SP, Reg::T6, again));
        }
        self.note_frame(RegSet::EMPTY);
    }

    /// Undoes the frame of the current region, if it has one.
    pub(super) fn epilogue(&mut self) {
        if self.region == FRAMELESS || self.frame.size == 0 {
            return;
        }
        let out = &mut |inst| self.code.insts.push(inst);
        materialise::add(Reg::SP, Reg::SP, self.frame.size, Reg::T6, out);
        self.reframe(|frame| *frame = Unwinding::NONE);
        self.copies = Default::default();
        self.note(|| Event::Unwind);
    }
}
