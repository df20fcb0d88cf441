//! How values pass between our own functions.
//!
//! The parameters are: the address for a result in memory, the address for an error in memory, the
//! arguments' parts, and a `@caller` function's site. An argument in memory passes as its address,
//! and does not change during the call. The results are: for a function that throws, a status (0, or
//! one more than the error's index); then registers that the value and the errors share.

use radc_resolver::{FunctionType, Session};
use radc_ril as ril;
use smallvec::SmallVec;

use crate::repr::{Part, Reprs};

const MAX_RESULTS: usize = 6;

/// How a function's value and errors come back.
#[derive(Clone, Default)]
pub struct Results {
    /// The types of all results.
    pub types: SmallVec<[ril::Type; MAX_RESULTS]>,
    pub has_status: bool,
    pub is_value_in_memory: bool,
    /// The indexes of the errors that go through memory.
    pub errors_in_memory: SmallVec<[u32; 2]>,
}

impl Results {
    pub fn of(session: &Session, reprs: &mut Reprs, signature: FunctionType) -> Results {
        let errors = session.types.items(signature.throws);
        let mut results = Results { has_status: !errors.is_empty(), ..Results::default() };
        results.types.extend(results.has_status.then_some(ril::Type::W32));
        match reprs.of(session, signature.result) {
            Some(parts) => results.types.extend(parts.iter().map(|part| part.ty.register())),
            None => results.is_value_in_memory = true,
        }
        for (&error, index) in errors.iter().zip(0..) {
            if !reprs.of(session, error).is_some_and(|parts| results.make_room(&parts)) {
                results.errors_in_memory.push(index);
            }
        }
        results
    }

    fn slot(&self, parts: &[Part], index: usize) -> Option<usize> {
        let wanted = parts[index].ty.register();
        let earlier = parts[..index].iter().filter(|part| part.ty.register() == wanted).count();
        (usize::from(self.has_status)..self.types.len())
            .filter(|&slot| self.types[slot] == wanted)
            .nth(earlier)
    }

    /// Adds the results that an error needs, unless that makes too many.
    fn make_room(&mut self, parts: &[Part]) -> bool {
        let before = self.types.len();
        for (index, part) in parts.iter().enumerate() {
            if self.slot(parts, index).is_none() {
                self.types.push(part.ty.register());
            }
        }
        let fits = self.types.len() <= MAX_RESULTS;
        if !fits {
            self.types.truncate(before);
        }
        fits
    }

    /// Which result holds each part of the value, or of an error that is not in memory.
    pub fn slots(&self, parts: &[Part]) -> impl Iterator<Item = usize> {
        (0..parts.len()).map(|index| self.slot(parts, index).expect("room was made"))
    }

    /// How many addresses come before the arguments.
    pub fn hidden_params(&self) -> usize {
        usize::from(self.is_value_in_memory) + usize::from(!self.errors_in_memory.is_empty())
    }
}
