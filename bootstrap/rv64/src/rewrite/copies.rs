//! Remembers which registers happen to hold a copy of a value that lives elsewhere.
//!
//! Values in memory pass through whatever register is spare, and a use soon after finds them still
//! there. So does a call find an argument that has just been moved out of its port. The knowledge
//! lasts through blocks that have one way in.

use smallvec::SmallVec;

use super::Rewriter;
use super::moves::Location;
use crate::abi::CALLER_SAVED;
use crate::isa::{Class, Reg, RegSet};
use crate::machine::Span;

/// How many positions ahead a spare register should stay free.
const LOOKAHEAD: u32 = 32;

/// Registers, each with another place that has the same value.
#[derive(Clone, Default)]
pub struct Copies {
    registers: RegSet,
    pairs: SmallVec<[(Reg, Location); 4]>,
}

fn registers_of(&(reg, place): &(Reg, Location)) -> RegSet {
    match place {
        Location::Register(other) => RegSet::of(reg) | RegSet::of(other),
        _ => RegSet::of(reg),
    }
}

impl Copies {
    pub fn is_empty(&self) -> bool {
        self.registers.is_empty()
    }

    /// A register of a class that holds the value of a place.
    #[inline]
    pub fn find(&self, place: Location, class: Class) -> Option<Reg> {
        self.pairs.iter().find(|pair| pair.1 == place && pair.0.class() == class).map(|pair| pair.0)
    }

    fn retain(&mut self, keep: impl Fn(&(Reg, Location)) -> bool) {
        self.pairs.retain(|pair| keep(pair));
        self.registers =
            self.pairs.iter().fold(RegSet::EMPTY, |set, pair| set | registers_of(pair));
    }

    /// Notes that registers have changed.
    #[inline]
    pub fn overwrite(&mut self, changed: RegSet) {
        if !(self.registers & changed).is_empty() {
            self.retain(|pair| (changed & registers_of(pair)).is_empty());
        }
    }

    /// Notes a call, which may change vector registers whose proxies it keeps.
    pub fn forget_vectors(&mut self) {
        self.retain(|pair| pair.0.class() != Class::Vector);
    }

    /// Notes that a register has been loaded from a place or stored to it.
    pub fn add(&mut self, reg: Reg, place: Location) {
        self.retain(|pair| pair.0 != reg && pair.1 != place);
        // `t6` changes without notice.
        let named = registers_of(&(reg, place));
        if !named.contains(Reg::T6) {
            self.pairs.push((reg, place));
            self.registers |= named;
        }
    }

    /// Keeps what another path knows too.
    pub fn meet(&mut self, other: &Copies) {
        self.retain(|pair| other.pairs.contains(pair));
    }
}

impl Rewriter<'_> {
    /// A register other than `other` that holds no value at a position; if it can be, a liked one.
    pub(super) fn spare(&self, class: Class, position: u32, other: Reg, liked: RegSet) -> Reg {
        let taken = |length: u32| {
            let end = (position + length).min(2 * self.function.insts.len() as u32);
            self.allocation.taken(class, Span { start: position, end })
        };
        let free = (CALLER_SAVED & RegSet::class(class)) - taken(1) - RegSet::of(other);
        let free = free.prefer(free - self.copies.registers).prefer(liked);
        let reg =
            free.prefer(free - taken(LOOKAHEAD)).last().unwrap_or(match (class, other.proxy()) {
                (Class::Integer, Reg::RA) => Reg::T6,
                (Class::Integer, _) => Reg::RA,
                (_, Reg::FT11) => Reg::FT10,
                _ => Reg::FT11,
            });
        reg.as_class(class)
    }
}
