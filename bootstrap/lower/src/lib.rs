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
mod source_types;
mod unit;

use radc_resolver::Session;
use radc_ril::{Op, Program, Type};

pub use radc_resolver::{Files, Input, Product, Report, Std, blame, check, package_name};

/// How much a debugger is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Nothing.
    Nothing,
    /// Where each instruction comes from.
    Lines,
    /// That, and where each variable is. It keeps them all in memory.
    Variables,
}

/// Checks a package, and lowers what its entry point and its exports reach. Gives its warnings too.
pub fn compile(input: &Input) -> Result<(Program, Report), Report> {
    compile_with_operations(input, &[])
}

/// Like [`compile`], for a debugger.
pub fn compile_with_debug(input: &Input, detail: Detail) -> Result<(Program, Report), Report> {
    lower(input, &[], detail)
}

/// Like [`compile`], with a hook for each of these operations that has a portable body in `std`.
pub fn compile_with_operations(
    input: &Input,
    operations: &[(Op, Type)],
) -> Result<(Program, Report), Report> {
    lower(input, operations, Detail::Nothing)
}

fn lower(
    input: &Input,
    operations: &[(Op, Type)],
    detail: Detail,
) -> Result<(Program, Report), Report> {
    let session = Session::open(input)?;
    let program = roots::lower_program(&session, operations, detail);
    if !session.has_errors() {
        session.check_remaining_functions();
    }
    match session.verdict() {
        Ok(()) => Ok((program, session.conclude())),
        // Lowering stops wherever it happens to be at the first error. A plain check finds them all,
        // in the same way each time.
        Err(report) => Err(check(input).err().unwrap_or(report)),
    }
}
