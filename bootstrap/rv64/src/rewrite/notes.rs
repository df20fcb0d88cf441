//! In a build for a debugger, notes where each instruction comes from, and the frame that it finds.

use radc_ril::debug::Position;

use super::Rewriter;
use crate::isa::{Inst, Opcode, Reg, RegSet};
use crate::machine::Recipe;

/// How to find the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unwinding {
    /// The caller's stack pointer is this register plus `size`.
    pub base: Reg,
    pub size: i64,
    /// The registers that lie saved, among those that have a word each from `start` above `base`.
    pub saved: RegSet,
    pub homes: RegSet,
    pub start: i64,
}

impl Unwinding {
    /// With no frame.
    pub const NONE: Unwinding =
        Unwinding { base: Reg::SP, size: 0, saved: RegSet::EMPTY, homes: RegSet::EMPTY, start: 0 };

    /// Each saved register, with its distance from the caller's stack pointer.
    pub fn places(self) -> impl Iterator<Item = (Reg, i64)> {
        let places = self.homes.iter().zip((self.start - self.size..).step_by(8));
        places.filter(move |&(reg, _)| self.saved.contains(reg))
    }
}

/// What holds just before an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    pub position: Position,
    pub unwinding: Unwinding,
}

/// What a debugger is told of a function's code.
#[derive(Clone, Default)]
pub struct Notes {
    pub list: Vec<Note>,
    /// Each variable's distance from the caller's stack pointer, and what that is rounded down to.
    pub variables: Vec<Option<(i64, u32)>>,
}

impl Rewriter<'_> {
    /// Starts the notes, if they are wanted.
    pub(super) fn begin_notes(&mut self) {
        let place = |slot: &Option<Recipe>| match *slot {
            Some(Recipe::Slot { offset, align }) => {
                Some((self.frame.slots + offset - self.frame.size, align))
            }
            _ => None,
        };
        self.code.notes = self.context.program.sources.as_ref().map(|_| Notes {
            list: vec![Note { position: Position::default(), unwinding: Unwinding::NONE }],
            variables: self.function.variables.iter().map(place).collect(),
        });
    }

    /// Gives the latest note to the instructions that have none yet, and gives its number.
    #[inline]
    pub(super) fn stamp(&mut self) -> u32 {
        let Some(notes) = &self.code.notes else { return 0 };
        let fresh = self.code.insts.iter_mut().rev().take_while(|inst| inst.note == 0);
        fresh.for_each(|inst| inst.note = notes.list.len() as u32);
        notes.list.len() as u32
    }

    #[inline]
    fn change(&mut self, change: impl FnOnce(&mut Note)) {
        self.stamp();
        if let Some(Notes { list, .. }) = &mut self.code.notes {
            let mut note = list[list.len() - 1];
            change(&mut note);
            list.extend((list.last() != Some(&note)).then_some(note));
        }
    }

    /// What follows stands for this instruction of the function.
    #[inline]
    pub(super) fn locate(&mut self, inst: &Inst) {
        if let Some(index) = inst.note.checked_sub(1) {
            let position = self.function.positions[index as usize];
            self.change(|note| note.position = position);
        }
    }

    /// What follows finds a changed frame.
    #[inline]
    pub(super) fn reframe(&mut self, change: impl FnOnce(&mut Unwinding)) {
        self.change(|note| change(&mut note.unwinding));
    }

    /// Before a call that does not return, saves `ra` for a backtrace if nothing else has.
    pub(super) fn keep_return_address(&mut self) {
        if self.code.notes.is_none() || self.saved.contains(Reg::RA) {
            return;
        }
        let ra = RegSet::of(Reg::RA);
        self.push(Inst::immediate(Opcode::Addi, Reg::SP, Reg::SP, -16));
        self.reframe(|frame| (frame.size, frame.start) = (frame.size + 16, frame.start + 16));
        self.push(Inst::sink(Opcode::Sd, Reg::SP, Reg::RA, 0));
        self.reframe(|frame| *frame = Unwinding { saved: ra, homes: ra, start: 0, ..*frame });
    }
}
