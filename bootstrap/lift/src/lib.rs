//! Translates a WebAssembly module to RIL for RV64, and joins it to its runtime in `std::wasm`.
//!
//! `module` reads the sections, `body` validates and translates each function in one pass, `state`
//! gives globals, tables and segments their data and sets them up, and `runtime` compiles just the
//! parts of `std` that the result calls.

mod body;
mod emitter;
mod error;
mod host;
mod instance;
mod module;
mod portable;
mod runtime;
mod state;

pub use emitter::Emitter;
pub use error::Error;
pub use host::{Folder, Provided, command};
pub use instance::Instance;
pub use module::validate;
