//! Turns a checked program into RIL in SSA form.
//!
//! `unit` finds what the `roots` reach and has it checked and lowered in parallel. `repr`, `abi` and
//! `psabi` say how values are held and passed. `function` lowers one body.

mod abi;
mod data;
mod function;
mod psabi;
mod repr;
mod roots;
mod unit;

use radc_resolver::Session;
use radc_ril::{Op, Program, Type};

pub use radc_resolver::{Files, Input, Product, Report, Std, check};

/// Checks a package, and lowers what its entry point and its exports reach.
pub fn compile(input: &Input) -> Result<Program, Report> {
    compile_with_operations(input, &[])
}

/// Like [`compile`], with a hook for each of these operations that has a portable body in `std`.
pub fn compile_with_operations(
    input: &Input,
    operations: &[(Op, Type)],
) -> Result<Program, Report> {
    let session = Session::open(input)?;
    let program = roots::lower_program(&session, operations);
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
