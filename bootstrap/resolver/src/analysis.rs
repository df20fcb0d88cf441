//! The rules that are checked on a finished typed tree.

mod borrows;
mod coverage;
mod facts;
mod moves;

pub use borrows::{Flow, Source, check_borrows};
pub use coverage::check_coverage;
pub use moves::check_moves;
