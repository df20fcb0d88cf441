//! Turns a checked program into RIL in SSA form.
//!
//! `unit` finds what the entry point reaches and has it checked and lowered in parallel. `repr` and
//! `abi` say how values are held and passed. `function` lowers one body.

mod abi;
mod data;
mod function;
mod repr;
mod unit;

use radc_resolver::Session;
use radc_ril::Program;

pub use radc_resolver::{Input, Report, Std, check};

/// Checks a package, and lowers what its entry point and its exports reach.
pub fn compile(input: &Input) -> Result<Program, Report> {
    let session = Session::open(input)?;
    let program = unit::lower_program(&session, input.tests);
    if !session.has_errors() {
        session.check_remaining_functions();
    }
    match session.verdict() {
        Ok(()) => Ok(program),
        // Lowering stops wherever it happens to be at the first error. A plain check finds them all,
        // in the same way each time.
        Err(report) => Err(check(input).err().unwrap_or(report)),
    }
}
