//! What the passes ask about values, memory, loops and calls.

pub mod alias;
pub mod call_graph;
pub mod induction;
pub mod loop_memory;
pub mod range;
pub mod summary;
