//! Which registers are spoken for at each position.
//!
//! Above the positions stand two levels of summaries, each entry the union of 64 below it, so a
//! query is quick however long its span. Marking takes linear time in all, since a position has
//! only so many registers to give.

use crate::isa::{Class, RegSet};
use crate::machine::{Span, reset};

const FAN: usize = 64;

/// The registers that are taken somewhere in a span, and those that a call would like there.
#[derive(Clone, Copy, Default)]
pub struct Claims {
    pub taken: RegSet,
    pub wanted: RegSet,
}

/// By class and level, words with the taken registers in the low half and the wanted in the high.
#[derive(Default)]
pub struct Occupancy {
    levels: [[Vec<u64>; 3]; 2],
}

impl Occupancy {
    /// Frees every register of a class.
    pub fn clear(&mut self, class: Class, mut positions: usize) {
        for level in &mut self.levels[class.file()] {
            reset(level, positions, 0);
            positions = positions.div_ceil(FAN);
        }
    }

    /// Adds claims throughout a span that is not empty.
    #[inline]
    pub fn claim(&mut self, class: Class, span: Span, claims: Claims) {
        let shift = 32 * class.file();
        let word = claims.taken.0 >> shift | claims.wanted.0 >> shift << 32;
        let (mut first, mut last) = (span.start as usize, span.end as usize - 1);
        for level in &mut self.levels[class.file()] {
            level[first..=last].iter_mut().for_each(|entry| *entry |= word);
            (first, last) = (first / FAN, last / FAN);
        }
    }

    /// The registers of either class that are taken somewhere in a span.
    pub fn taken(&self, span: Span) -> RegSet {
        let classes = [Class::Integer, Class::Float]
            .into_iter()
            .filter(|&class| !self.levels[class.file()][0].is_empty());
        classes.fold(RegSet::EMPTY, |taken, class| taken | self.claims(class, span).taken)
    }

    /// The claims anywhere in a span.
    #[inline]
    pub fn claims(&self, class: Class, span: Span) -> Claims {
        let union = |entries: &[u64]| entries.iter().fold(0, |union, entry| union | entry);
        let (mut word, mut start, mut end) = (0, span.start as usize, span.end as usize);
        for (height, level) in self.levels[class.file()].iter().enumerate() {
            if end - start <= 2 * FAN || height == 2 {
                word |= union(&level[start..end]);
                break;
            }
            let (first, last) = (start.div_ceil(FAN), end / FAN);
            word |= union(&level[start..first * FAN]) | union(&level[last * FAN..end]);
            (start, end) = (first, last);
        }
        let half = |bits: u64| RegSet((bits & 0xffff_ffff) << (32 * class.file()));
        Claims { taken: half(word), wanted: half(word >> 32) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Reg;

    #[test]
    fn a_claim_is_seen_by_exactly_the_spans_that_overlap_it() {
        let mut occupancy = Occupancy::default();
        occupancy.clear(Class::Float, 40_000);
        let taken = RegSet::of(Reg(40));
        occupancy.claim(
            Class::Float,
            Span::new(20_001, 20_003),
            Claims { taken, ..Claims::default() },
        );
        for (start, end) in
            [(0, 20_001), (20_003, 40_000), (0, 20_002), (20_002, 40_000), (1, 39_999)]
        {
            let expected = if start < 20_003 && end > 20_001 { taken } else { RegSet::EMPTY };
            assert_eq!(occupancy.claims(Class::Float, Span::new(start, end)).taken, expected);
        }
    }
}
