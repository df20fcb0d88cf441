//! From text to syntax trees: the scanner, the parser, and the errors that they find.
//!
//! [`parse`] turns a file into one or more [`ast::Tree`]s, each holding a run of its items.

mod arena;
pub mod ast;
mod builder;
mod explain;
mod habits;
mod literal;
mod names;
mod parser;
mod scanner;
mod source;
mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, missing_docs)]
    grammar
);

pub use arena::{Holds, Id, List, Mark, Pool};
pub use names::{Name, Names};
pub use parser::{Parsed, Threads, parse};
pub use scanner::tokens;
pub use source::{Lines, Problem, Span};
pub use token::Token;
