//! The tools that stand on the front end and make no code.

pub mod bindings;
