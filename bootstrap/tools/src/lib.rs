//! The tools that stand on the front end and make no code.

pub mod bindings;
pub mod doc;
pub mod examples;
pub mod format;
pub mod lsp;
mod source;
