//! The pipeline of the Rust compiler: a front end, the optimiser, a back end.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use radc_lower::{Input, Std};
use radc_ril::{Arch, Function, Program, Target};

use crate::arguments::{Emit, Source};
use crate::{diagnostics, files, self_hosted};

/// The files of `lib/`, by their paths there.
pub const LIBRARY: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// What the program does when it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Main,
    Tests,
}

/// One run of either compiler.
pub struct Job<'a> {
    pub source: &'a Source,
    pub target: Target,
    pub entry: Entry,
    pub emit: Emit,
}

/// Whether a path has this extension.
pub fn is_a(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

impl<'a> Job<'a> {
    /// A job that builds a program.
    pub fn program(source: &'a Source, target: Target) -> Job<'a> {
        Job { source, target, entry: Entry::Main, emit: Emit::Exe }
    }

    /// The package's root file: the one named, or the first that a `.lib` file lists.
    pub fn root(&self) -> Result<PathBuf> {
        let file = &self.source.file;
        if !is_a(file, "lib") {
            return Ok(file.clone());
        }
        let listing = files::read_text(file)?;
        let first = listing.trim_start_matches('\u{feff}').trim_start().lines().next();
        let first = first.with_context(|| format!("{} lists no file", file.display()))?;
        Ok(file.with_file_name(first.trim_end()))
    }

    fn input(&self) -> Result<Input> {
        Ok(Input {
            root: self.root()?,
            packages: self.source.packages.clone(),
            std: self.source.std.clone().map_or(Std::Embedded(LIBRARY), Std::Folder),
            target: self.target,
            tests: self.entry == Entry::Tests,
            debug: self.entry == Entry::Tests || self.source.level == Some(0),
        })
    }

    /// Reports the errors of the input.
    pub fn check(&self) -> Result<()> {
        if is_a(&self.source.file, "ril") {
            self.front_end().map(drop)
        } else if self.source.self_hosted {
            self_hosted::check(self)
        } else {
            radc_lower::check(&self.input()?).map_err(diagnostics::show_report)
        }
    }

    fn front_end(&self) -> Result<Program> {
        let file = &self.source.file;
        if !is_a(file, "ril") {
            return radc_lower::compile(&self.input()?).map_err(diagnostics::show_report);
        }
        let text = files::read_text(file)?;
        radc_ril::read(&text, self.target)
            .map_err(|error| diagnostics::show_read_error(file, &text, error))
    }

    /// The bytes of the output.
    pub fn compile(&self) -> Result<Vec<u8>> {
        if self.source.self_hosted {
            return self_hosted::compile(self);
        }
        let Source { strip, level, opt_limit, ref file, .. } = *self.source;
        let optimise = level != Some(0);
        let verify = std::env::var_os("RADC_VERIFY").is_some();
        let options = radc_opt::Options { optimise, verify, limit: opt_limit };
        let mut program = self.front_end()?;
        ensure!(
            self.emit != Emit::Exe || program.entry.is_some(),
            "{} has no entry point",
            file.display()
        );
        radc_opt::optimise(&mut program, &options);
        if self.emit == Emit::Ril {
            return Ok(program.to_string().into_bytes());
        }
        radc_opt::legalise(&mut program, &options)?;
        if program.target.arch == Arch::Riscv64 && self.emit == Emit::Exe {
            let import = program.functions.values().find(|function| function.blocks.is_empty());
            if let Some(Function { name, .. }) = import {
                bail!(
                    "nothing defines the extern function `{name}`: an RV64 executable links no C"
                );
            }
        }
        let bytes = match (program.target.arch, self.emit) {
            (Arch::Riscv64, Emit::Asm) => {
                radc_rv64::assembly(&program, &radc_rv64::Options { strip, optimise }).into_bytes()
            }
            (Arch::Riscv64, _) => {
                radc_rv64::emit(&program, &radc_rv64::Options { strip, optimise })
            }
            (Arch::Wasm32, Emit::Asm) => {
                wasmprinter::print_bytes(radc_wasm::emit(&program, &radc_wasm::Options { strip })?)?
                    .into_bytes()
            }
            (Arch::Wasm32, _) => radc_wasm::emit(&program, &radc_wasm::Options { strip })?,
        };
        // The process is short-lived, and freeing each block of each function takes time.
        std::mem::forget(program);
        Ok(bytes)
    }
}
