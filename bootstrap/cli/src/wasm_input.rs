//! A `.wasm` or `.wat` file as the input.

use std::path::Path;

use anyhow::{Context, Result};
use radc_ril::Program;

use crate::arguments::{Emit, refuse};
use crate::compile::Job;
use crate::files;
use crate::files::is_a;

/// Whether a file is a wasm module.
pub fn is_module(path: &Path) -> bool {
    is_a(path, "wasm") || is_a(path, "wat")
}

/// The binary form of a job's module.
fn read(job: &Job) -> Result<Vec<u8>> {
    let (path, bytes) = (&job.source.file, files::read(&job.source.file)?);
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    Ok(wat::Parser::new().parse_bytes(Some(path), bytes)?.into_owned())
}

/// The module as an RV64 program.
pub fn translate(job: &Job) -> Result<Program> {
    let program =
        radc_lift::command(&read(job)?, job.target, job.input()?.std, &job.source.folders);
    program.with_context(|| job.source.file.display().to_string())
}

/// The output for wasm, which is the module itself.
pub fn pass_through(job: &Job) -> Result<Vec<u8>> {
    let bytes = read(job)?;
    radc_lift::validate(&bytes).with_context(|| job.source.file.display().to_string())?;
    match job.emit {
        Emit::Exe => Ok(bytes),
        Emit::Asm => Ok(wasmprinter::print_bytes(bytes)?.into_bytes()),
        _ => refuse("for wasm32 a module can only be written again, or printed with --emit asm"),
    }
}
