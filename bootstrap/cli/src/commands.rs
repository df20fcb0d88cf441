//! One module for each command.

mod bootstrap;
mod build;
mod run;
mod test;

pub use bootstrap::bootstrap;
pub use build::{build, check};
pub use run::run;
pub use test::test;
