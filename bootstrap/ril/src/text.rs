//! RIL as text, in Radiance's syntax. `docs/ril.md` describes it.

mod printer;
mod reader;
mod scanner;

pub use reader::{ReadError, read};
