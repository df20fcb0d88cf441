//! `radc build` and `radc check`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use radc_ril::{Arch, Target};

use crate::arguments::{Build, Emit, Source};
use crate::compile::{Job, is_a};
use crate::files::{self, Mode};

const STANDARD_OUTPUT: &str = "-";

pub fn check(source: &Source) -> Result<()> {
    Job::program(source, source.target_or(Target::RISCV64)).check()
}

pub fn build(arguments: &Build) -> Result<()> {
    let Build { source, output, emit } = arguments;
    let names_wasm = output.as_ref().is_some_and(|path| is_a(path, "wasm") || is_a(path, "wat"));
    let target = source.target_or(if names_wasm { Target::WASM32 } else { Target::RISCV64 });
    let job = Job { emit: *emit, ..Job::program(source, target) };
    let output = output.clone().map_or_else(|| default_output(&job), Ok)?;
    let is_input = output.canonicalize().is_ok_and(|real| {
        is_a(&real, "rad") || source.file.canonicalize().is_ok_and(|input| input == real)
    });
    ensure!(!is_input, "the output would overwrite the source file {}", output.display());

    let bytes = job.compile()?;
    if output == Path::new(STANDARD_OUTPUT) {
        return Ok(io::stdout().write_all(&bytes)?);
    }
    let is_program = *emit == Emit::Exe && target.arch == Arch::Riscv64;
    files::write(&output, &bytes, if is_program { Mode::Executable } else { Mode::Plain })
}

/// Standard output for text; for a program, the package's name in the current folder.
fn default_output(job: &Job) -> Result<PathBuf> {
    if job.emit != Emit::Exe {
        return Ok(STANDARD_OUTPUT.into());
    }
    let root = std::path::absolute(job.root()?)?;
    let folder = root.parent().and_then(Path::file_name).filter(|_| root.ends_with("main.rad"));
    let name = PathBuf::from(folder.or(root.file_stem()).unwrap_or_default());
    Ok(match job.target.arch {
        Arch::Wasm32 => name.with_added_extension("wasm"),
        // The package's own folder has that name.
        Arch::Riscv64 if name.is_dir() => name.with_added_extension("rv64"),
        Arch::Riscv64 => name,
    })
}
