//! Gives syntax trees their meaning, and refuses the programs that have none.
//!
//! A [`Session`] answers questions on demand and remembers the answers, so a program pays only for
//! the parts of `std` that it reaches, and any thread may ask. The answers come from:
//!
//! - `items`: modules, names, functions, methods and instances;
//! - `types`: interned types, their conversions and their layout;
//! - `check`: from written types and bodies to [`typed`] trees;
//! - `constants`: from typed trees to bytes;
//! - `analysis`: exhaustiveness, moves and borrows, on typed trees.

mod analysis;
mod check;
mod constants;
mod files;
mod habits;
mod index;
mod items;
mod queries;
mod report;
mod session;
pub mod typed;
mod types;
mod worklist;

pub use check::{Printer, Spec, Workspace};
pub use constants::{Image, Literal, Relocation, Symbol};
pub use files::Files;
pub use index::{CURSOR, Mention, Spot, Subject};
pub use items::{Attributes, Def, DefId, FunctionId, Inlining, ModuleId, TraitTable, package_name};
pub use report::{Message, Report};
pub use session::{Input, Product, Session, Std};
pub use types::{FunctionType, Integer, Layout, Outline, Pointer, Type, TypeKind, TypeList, Types};

/// Gives every error in a package, or else its warnings, and builds nothing.
pub fn check(input: &Input) -> Result<Report, Report> {
    let session = Session::open(input)?;
    session.check_remaining_functions();
    session.verdict().map(|()| session.conclude())
}

/// Puts a back end's complaint at the function with this full name, if the source has one.
pub fn blame(input: &Input, function: &str, complaint: String) -> Option<Report> {
    let session = Session::open(input).ok()?;
    session.check_remaining_functions();
    session.refuse_function(function, complaint);
    session.verdict().err()
}
