//! The passes, each a function from a [`Unit`](crate::unit::Unit) to what it changed.

pub mod cache;
pub mod compact;
pub mod dead_code;
pub mod dead_stores;
pub mod expand;
pub mod hoist;
pub mod inline;
pub mod preheaders;
pub mod promote;
pub mod reduce;
pub mod rotate;
pub mod select;
pub mod simplify;
pub mod sink;
pub mod tail_calls;
pub mod thread;
pub mod tidy;
pub mod unfold;
pub mod unroll;
pub mod unswitch;
pub mod vectorise;
pub mod version;
