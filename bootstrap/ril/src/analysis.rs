//! Facts about a function's control flow. Each is a snapshot: make it again after changing edges.

mod cfg;
mod dominators;
mod groups;
mod loops;

pub use cfg::{Cfg, Predecessor};
pub use dominators::Dominators;
pub use groups::Groups;
pub use loops::{Loop, LoopData, Loops};
