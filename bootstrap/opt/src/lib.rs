//! The optimiser, and the legaliser that prepares RIL for a back end.

mod analysis;
mod backtrace;
mod duplicate;
mod edit;
mod legalise;
mod misfits;
mod passes;
mod pipeline;
mod schedule;
mod specialise;
#[cfg(test)]
mod tests;
mod unit;

use radc_ril::Program;

pub use backtrace::{add_backtraces, describe_call};
pub use legalise::{Unsupported, legalise};

/// How to transform a program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether to run the passes at all.
    pub optimise: bool,
    /// Whether to verify the RIL after each pass.
    pub verify: bool,
    /// Run only this many steps, each one pass on one function.
    pub limit: Option<u64>,
}

/// Drops what the program does not reach, and improves the rest.
pub fn optimise(program: &mut Program, options: &Options) {
    // The pipelines do this too, and in parallel.
    if options.verify || !options.optimise {
        misfits::disarm_all(program);
    }
    if options.verify {
        radc_ril::verify(program)
            .unwrap_or_else(|error| panic!("the front end made bad RIL: {error}"));
    }
    program.prune();
    if options.optimise {
        schedule::optimise(program, options, pipeline::EARLY, pipeline::LATE);
        program.prune();
    }
}
