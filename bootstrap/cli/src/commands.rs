//! One module for each command.

mod bootstrap;
mod build;
mod run;
mod test;
mod tools;

pub use bootstrap::bootstrap;
pub use build::{build, check};
pub use run::run;
pub use test::test;
pub use tools::{completions, doc, format, new, serve};
