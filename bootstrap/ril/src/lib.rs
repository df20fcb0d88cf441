//! RIL, the intermediate language: SSA with block parameters and no aggregates.
//!
//! A front end makes a [`Program`] with a [`Builder`] for each function. Registers hold a `w32`,
//! `w64`, `f32`, `f64` or `v128`, and every operation defines all bits of its result; `w8` and `w16`
//! are only widths of memory accesses and extensions.
//!
//! A back end gets a program that `radc_opt` has legalised, in which:
//! - every block, function and datum is reachable;
//! - every operation is one that [`Target::has`];
//! - a `switch` is dense enough for a jump table from its first case to its last, and has at least
//!   two cases;
//! - [`Hook::CheckFailed`] is the only hook left. Without it a failed check traps.

mod analysis;
pub mod binary;
mod builder;
pub mod debug;
mod function;
mod inst;
mod link;
mod op;
mod program;
mod site;
mod target;
mod text;
mod types;
mod variables;
mod verify;

pub use analysis::{Cfg, Dominators, Groups, Loop, LoopData, Loops, Predecessor};
pub use builder::Builder;
pub use function::{
    Block, BlockData, Call, Edge, Exit, Function, Inline, Linkage, Switch, Tail, Value, Values,
};
pub use inst::{Alias, Class, Inst, Promise};
pub use op::{Cond, Form, Op, Property, Typing};
pub use program::{Data, DataId, FuncId, Hook, Program, Relocation, Symbol};
pub use site::{Reason, Site};
pub use target::{Arch, Features, Os, Target};
pub use text::{ReadError, read};
pub use types::Type;
pub use variables::{Variable, Variables};
pub use verify::{VerifyError, verify, verify_function};
