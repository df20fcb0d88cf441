//! The commands.

mod bootstrap;
mod build;
mod format;
mod new;
mod run;
mod test;
mod tools;

pub use bootstrap::bootstrap;
pub use build::{build, check};
pub use format::format;
pub use new::new;
pub use run::run;
pub use test::test;
pub use tools::{completions, doc, serve};
