//! The wasm back end: legalised RIL to a WASI command module.
//!
//! The engine allocates registers, so the work here is shape. For each function: make the control
//! flow reducible, nest it into `block`s and `loop`s, fold values with one use into expression
//! trees, give the rest locals, and encode.

mod encode;
mod locals;
mod memory;
mod module;
mod reducible;
mod stackify;
mod structure;
mod symbols;

pub use module::{Options, Sites, TooLarge, emit, link_source_map};
