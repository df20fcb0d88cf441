//! Where values are, and moves between such places, one at a time or in parallel.

use super::Rewriter;
use super::verify::Event;
use crate::allocate::{FRAMELESS, NONE, Place};
use crate::isa::{Class, Inst, Lanes, Opcode, Reg, RegSet};
use crate::machine::reset;
use crate::materialise;

/// A place that a value is copied from or to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Register(Reg),
    /// The recipe of this virtual register.
    Recipe(Reg),
    Spill(u32),
    /// The two words of a spilled vector.
    Wide(u32),
    /// A word of the area for saved registers.
    Saved(u32),
    /// A stack port of a call that this function makes.
    Outgoing(u32),
    /// A stack port of this function.
    Incoming(u32),
}

impl Location {
    /// Its index among the places that one parallel move may both read and write; 0 for the others.
    #[inline]
    fn index(self) -> usize {
        match self {
            Location::Register(reg) => reg.index(),
            Location::Spill(slot) | Location::Wide(slot) => {
                Reg::FIRST_VIRTUAL.index() + slot as usize
            }
            _ => 0,
        }
    }
}

/// A parallel move that is being planned.
#[derive(Default)]
pub struct Moves {
    /// Sources and destinations. One that is done becomes a move in place.
    planned: Vec<(Location, Location)>,
    /// By location, how many planned moves read it, and which one writes it.
    readers: Vec<u32>,
    writers: Vec<Option<u32>>,
}

impl Moves {
    /// Makes room for a function's spill slots.
    pub fn prepare(&mut self, slot_count: u32) {
        reset(&mut self.readers, Reg::FIRST_VIRTUAL.index() + slot_count as usize, 0);
        reset(&mut self.writers, Reg::FIRST_VIRTUAL.index() + slot_count as usize, None);
    }
}

impl Rewriter<'_> {
    /// Where a segment's value is when it is not in a register.
    pub(super) fn memory(&self, segment: u32) -> Location {
        let web = &self.allocation.webs[self.allocation.segments[segment as usize].web as usize];
        let info = &self.function.virtuals[web.reg.index()];
        match info.recipe {
            Some(_) => Location::Recipe(web.reg),
            None if info.class == Class::Vector => Location::Wide(web.slot),
            None => Location::Spill(web.slot),
        }
    }

    /// Where a segment's value belongs.
    #[inline]
    pub(super) fn location(&self, segment: u32) -> Location {
        match self.allocation.segments[segment as usize].place {
            Place::Register(reg) => Location::Register(reg),
            _ => self.memory(segment),
        }
    }

    /// Where a value that is defined at a position belongs, if it is used at all.
    pub(super) fn destination(&self, value: Reg, position: u32) -> Option<Location> {
        self.allocation.segment(value, position).map(|segment| self.location(segment))
    }

    /// Where a value is now.
    #[inline]
    pub(super) fn source(&self, value: Reg, position: u32) -> Location {
        let Some(segment) = self.allocation.segment(value, position) else {
            return Location::Recipe(value);
        };
        match self.location(segment) {
            Location::Register(reg) if self.stale.contains(reg) => self.memory(segment),
            location => location,
        }
    }

    /// Whether a segment's slot always holds its value.
    #[inline]
    pub(super) fn is_written_through(&self, segment: u32) -> bool {
        let segment = &self.allocation.segments[segment as usize];
        self.allocation.webs[segment.web as usize].is_written_through && segment.region != FRAMELESS
    }

    /// Plans to give a segment the value at `source`, which is that of the segment `from`.
    #[inline]
    pub(super) fn plan_assignment(&mut self, source: Location, from: Option<u32>, to: u32) {
        let web = |segment: u32| self.allocation.segments[segment as usize].web;
        let is_stored =
            from.is_some_and(|from| web(from) == web(to) && self.is_written_through(from));
        match self.location(to) {
            Location::Recipe(_) => {}
            Location::Spill(_) | Location::Wide(_) if is_stored => {}
            location @ Location::Register(_) if self.is_written_through(to) && !is_stored => {
                self.plan(source, location);
                self.plan(source, self.memory(to));
            }
            location => self.plan(source, location),
        }
    }

    /// Adds to the parallel move.
    #[inline]
    pub(super) fn plan(&mut self, from: Location, to: Location) {
        if from != to {
            self.code.moves.planned.push((from, to));
        } else if let Location::Register(reg) = to {
            self.stale = self.stale - RegSet::of(reg);
        }
    }

    /// Carries out the planned moves as if all at once.
    #[inline]
    pub(super) fn run_moves(&mut self) {
        match self.code.moves.planned[..] {
            [] => {}
            [(from, to)] => self.copy(from, to),
            _ => {
                let mut moves = std::mem::take(&mut self.code.moves);
                self.order_moves(&mut moves);
                self.code.moves = moves;
            }
        }
        self.code.moves.planned.clear();
    }

    fn order_moves(&mut self, Moves { planned, readers, writers }: &mut Moves) {
        for (index, (from, to)) in (0..).zip(planned.iter()) {
            readers[from.index()] += 1;
            writers[to.index()] = Some(index);
        }
        (readers[0], writers[0]) = (0, None);
        // A move whose destination nothing reads goes first, and may free another.
        for first in 0..planned.len() as u32 {
            let mut next = Some(first);
            while let Some(step) = next.map(|index| &mut planned[index as usize])
                && step.0 != step.1
                && readers[step.1.index()] == 0
            {
                let from = std::mem::replace(&mut step.0, step.1);
                self.copy(from, step.1);
                readers[from.index()] = readers[from.index()].saturating_sub(1);
                next = writers[from.index()];
            }
        }
        // Only cycles are left.
        for first in 0..planned.len() {
            let (mut cycle, mut next) = (Vec::new(), first);
            while planned[next].0 != planned[next].1 {
                let (from, to) = planned[next];
                cycle.push(to);
                planned[next].0 = to;
                readers[from.index()] = 0;
                next = writers[from.index()].expect("each place of a cycle is written") as usize;
            }
            self.rotate(&cycle);
        }
        planned.iter().for_each(|(_, to)| writers[to.index()] = None);
    }

    /// Gives each place the value of the next, and the last that of the first.
    fn rotate(&mut self, cycle: &[Location]) {
        let (Some(&first), Some(&last)) = (cycle.first(), cycle.last()) else { return };
        // Far slots are reached through `t6`, and a float register holds any bits.
        let in_integers = cycle.iter().all(|place| place.index() < 32);
        let other = if self.holds_vector(first) { Reg::V30 } else { Reg::FT10 };
        let temporary = Location::Register(if in_integers { Reg::T6 } else { other });
        self.copy(first, temporary);
        cycle.windows(2).for_each(|pair| self.copy(pair[1], pair[0]));
        self.copy(temporary, last);
    }

    /// Whether a place is known to be one of a vector.
    fn holds_vector(&self, place: Location) -> bool {
        match place {
            Location::Register(reg) => reg.class() == Class::Vector,
            Location::Recipe(value) => self.function.virtuals[value.index()].class == Class::Vector,
            _ => matches!(place, Location::Wide(_)),
        }
    }

    /// Copies 64 bits, or a vector. From memory to memory it goes through `ra`, `ft11` or `v31`.
    pub(super) fn copy(&mut self, from: Location, to: Location) {
        match (from, to) {
            (_, Location::Register(to)) if self.copies.find(from, to.class()) == Some(to) => return,
            (Location::Register(from), Location::Register(to)) => {
                self.push(match (from.class(), to.class()) {
                    (Class::Integer, Class::Integer) => Inst::immediate(Opcode::Addi, to, from, 0),
                    (Class::Float, Class::Float) => Inst::registers(Opcode::FsgnjD, to, from, from),
                    (Class::Integer, Class::Float) => Inst::immediate(Opcode::FmvDX, to, from, 0),
                    (Class::Float, Class::Integer) => Inst::immediate(Opcode::FmvXD, to, from, 0),
                    _ => Inst::immediate(Opcode::VmvVV, to, from, 0).on(Lanes::ANY),
                });
            }
            (Location::Recipe(value), Location::Register(to)) => {
                let recipe = self.function.virtuals[value.index()].recipe;
                let recipe = recipe.expect("a register with no definition has a recipe");
                let out = &mut |inst| self.code.insts.push(inst);
                materialise::expand(recipe, to, self.context.layout, self.frame.slots, out);
            }
            (_, Location::Register(to)) => {
                let op = [Opcode::Ld, Opcode::Fld, Opcode::Vle8][to.class() as usize];
                self.access(Inst::immediate(op, to, Reg::ZERO, 0), self.frame.offset(from));
            }
            (Location::Register(from), _) => {
                let op = [Opcode::Sd, Opcode::Fsd, Opcode::Vse8][from.class() as usize];
                self.access(Inst::sink(op, Reg::ZERO, from, 0), self.frame.offset(to));
            }
            _ => {
                let is_integer =
                    |value: Reg| self.function.virtuals[value.index()].class == Class::Integer;
                let needs_integer = matches!(from, Location::Recipe(value) if is_integer(value));
                let is_vector = self.holds_vector(from) || self.holds_vector(to);
                let other = if is_vector { Reg::V31 } else { Reg::FT11 };
                let through = Location::Register(if needs_integer { Reg::RA } else { other });
                self.copy(from, through);
                return self.copy(through, to);
            }
        }
        if let Location::Register(reg) = to {
            self.overwrite(reg);
        }
        match (from, to) {
            (
                Location::Register(reg),
                place @ (Location::Spill(_) | Location::Wide(_) | Location::Register(_)),
            )
            | (place @ (Location::Spill(_) | Location::Wide(_)), Location::Register(reg)) => {
                self.copies.add(reg, place)
            }
            (Location::Recipe(value), Location::Register(reg))
                if self.allocation.web_of[value.index()] != NONE =>
            {
                self.copies.add(reg, from)
            }
            _ => {}
        }
        self.note(|| Event::Copy(from, to));
    }
}
