//! The pipeline of the Rust compiler: a front end, the optimiser, a back end.

mod back_ends;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use radc_lower::{Detail, Files, Input, Product, Report, Std};
use radc_ril::{Arch, Function, Linkage, Os, Program, Target, binary};
use radc_tools::bindings;

use crate::arguments::{Emit, Source};
use crate::backtrace::StackMap;
use crate::files::{self, is_a, is_ril};
use crate::{diagnostics, library, self_hosted, wasm_input};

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
    pub files: Arc<Files>,
    /// Off where the program runs at once, since standard error is then its own.
    pub shows_warnings: bool,
    /// Whether a panic prints a backtrace even without `-g`.
    pub wants_backtraces: bool,
    /// What `-g` makes beside a wasm module.
    pub source_map: OnceLock<Vec<u8>>,
    /// What gives a wasm module its backtraces without `-g`.
    pub stack_map: OnceLock<StackMap>,
}

/// A package's root file: the one named, the first that a `.lib` file lists, or the built-in `std`'s.
fn root_of(file: &Path) -> Result<PathBuf> {
    if file == "std" {
        return Ok(library::unpack()?.join("std.rad"));
    }
    if !is_a(file, "lib") {
        return Ok(file.to_owned());
    }
    let listing = files::read_text(file)?;
    let first = listing.trim_start_matches('\u{feff}').trim_start().lines().next();
    let first = first.with_context(|| format!("{} lists no file", file.display()))?;
    Ok(file.with_file_name(first.trim_end()))
}

impl<'a> Job<'a> {
    /// A job that builds a program.
    pub fn program(source: &'a Source, target: Target) -> Job<'a> {
        Job {
            source,
            target,
            entry: Entry::Main,
            emit: Emit::Exe,
            files: Arc::default(),
            shows_warnings: false,
            wants_backtraces: false,
            source_map: OnceLock::new(),
            stack_map: OnceLock::new(),
        }
    }

    /// The package's root file.
    pub fn root(&self) -> Result<PathBuf> {
        root_of(&self.source.file)
    }

    /// The name of the root file, or of its folder if it is `main.rad`.
    pub fn package_name(&self) -> Result<PathBuf> {
        Ok(radc_lower::package_name(&self.root()?).into())
    }

    /// The other packages, by name and root file.
    pub fn packages(&self) -> Result<Vec<(String, PathBuf)>> {
        self.source.packages.iter().map(|(name, file)| Ok((name.clone(), root_of(file)?))).collect()
    }

    /// The files that the job has read.
    pub fn dependencies(&self) -> BTreeSet<PathBuf> {
        let named = self.source.packages.iter().map(|(_, file)| file).chain([&self.source.file]);
        named.cloned().chain(self.files.paths()).collect()
    }

    pub fn input(&self) -> Result<Input> {
        Ok(Input {
            root: self.root()?,
            packages: self.packages()?,
            std: self.source.std.clone().map_or(Std::Embedded(library::FILES), Std::Folder),
            target: self.target,
            product: match (self.entry, self.emit) {
                (Entry::Tests, _) => Product::Tests,
                (_, Emit::Exe | Emit::Bin) => Product::Program,
                (_, Emit::Obj | Emit::Header | Emit::Js) => Product::Library,
                (_, Emit::Asm | Emit::Ril | Emit::Rilb) => Product::Either,
            },
            files: self.files.clone(),
            debug: self.entry == Entry::Tests || self.source.level == Some(0),
        })
    }

    /// Shows the errors of a source program.
    pub fn refuse(&self, errors: &Report) -> anyhow::Error {
        diagnostics::show_report(errors, self.source.message_format);
        diagnostics::Reported.into()
    }

    fn warn(&self, warnings: &Report) {
        if self.shows_warnings {
            diagnostics::show_report(warnings, self.source.message_format);
        }
    }

    /// Runs a stage, and shows its time if that is asked for.
    pub fn timed<T>(&self, name: &str, stage: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), stage());
        if self.source.timings {
            let _ =
                writeln!(io::stderr(), "{:9.1} ms  {name}", start.elapsed().as_secs_f64() * 1e3);
        }
        result
    }

    /// Reports the errors of the input.
    pub fn check(&self) -> Result<()> {
        if wasm_input::is_module(&self.source.file) && self.target.arch == Arch::Wasm32 {
            wasm_input::pass_through(self).map(drop)
        } else if is_ril(&self.source.file) || wasm_input::is_module(&self.source.file) {
            self.front_end().map(drop)
        } else if self.source.self_hosted {
            self_hosted::check(self)
        } else {
            radc_lower::check(&self.input()?)
                .map(|warnings| self.warn(&warnings))
                .map_err(|errors| self.refuse(&errors))
        }
    }

    fn front_end(&self) -> Result<Program> {
        let file = &self.source.file;
        let text = if is_a(file, "rilb") {
            binary::decode(&files::read(file)?).with_context(|| file.display().to_string())?
        } else if is_a(file, "ril") {
            files::read_text(file)?
        } else if wasm_input::is_module(file) {
            return wasm_input::translate(self);
        } else {
            let detail = match self.source {
                Source { debug: false, strip: false, .. } if self.wants_backtraces => Detail::Lines,
                Source { debug: false, .. } => Detail::Nothing,
                Source { level: Some(0), .. } => Detail::Variables,
                _ => Detail::Lines,
            };
            let (program, warnings) = radc_lower::compile_with_debug(&self.input()?, detail)
                .map_err(|errors| self.refuse(&errors))?;
            self.warn(&warnings);
            return Ok(program);
        };
        radc_ril::read(&text, self.target).map_err(|error| {
            let format = self.source.message_format;
            diagnostics::show_error((file, &text), error.span, error.message, format)
        })
    }

    /// The bytes of the output.
    pub fn compile(&self) -> Result<Vec<u8>> {
        if self.source.self_hosted {
            return self.timed("self-hosted compiler", || self_hosted::compile(self));
        }
        if wasm_input::is_module(&self.source.file) && self.target.arch == Arch::Wasm32 {
            return wasm_input::pass_through(self);
        }
        if self.emit == Emit::Header {
            let header =
                bindings::c_header(&self.input()?).map_err(|errors| self.refuse(&errors))?;
            return Ok(header.into_bytes());
        }
        let verify = std::env::var_os("RADC_VERIFY").is_some_and(|value| value == "1");
        let optimise = self.source.level != Some(0);
        let options = radc_opt::Options { optimise, verify, limit: self.source.opt_limit };
        let mut program = self.timed("front end", || self.front_end())?;
        let is_described = program.sources.is_some() && matches!(self.emit, Emit::Exe | Emit::Obj);
        ensure!(
            is_described || !self.source.debug,
            "-g is for an executable, a wasm module or an object that is built from source"
        );
        self.fit_roots(&mut program)?;
        self.timed("optimiser", || radc_opt::optimise(&mut program, &options));
        self.prepare_backtraces(&mut program);
        let bytes = match self.emit {
            Emit::Ril => program.to_string().into_bytes(),
            Emit::Rilb => binary::encode(&program.to_string()),
            _ => {
                self.timed("legaliser", || radc_opt::legalise(&mut program, &options))?;
                self.timed("back end", || self.back_end(&program))?
            }
        };
        // The process is short-lived, and freeing each block of each function takes time.
        std::mem::forget(program);
        Ok(bytes)
    }

    /// Has a program keep a trail of its calls, unless our own engine is to walk its stack.
    fn prepare_backtraces(&self, program: &mut Program) {
        if self.source.debug {
            radc_opt::add_backtraces(program);
        } else if program.target.arch == Arch::Riscv64 && program.sources.is_some() {
            radc_opt::add_backtraces(program);
            program.sources = None;
            program.functions.values_mut().for_each(|function| function.debug = None);
        }
    }

    /// Sees that RIL has the roots that the output needs. Without any, it exports every function.
    fn fit_roots(&self, program: &mut Program) -> Result<()> {
        let is_library = (program.target.arch, program.target.os) == (Arch::Wasm32, Os::None);
        ensure!(
            !matches!(self.emit, Emit::Exe | Emit::Bin) || is_library || program.entry.is_some(),
            "{} has no entry point",
            self.source.file.display()
        );
        if !program.has_roots() {
            let is_hook = |id| program.hooks.iter().any(|&(_, hook)| hook == id);
            let is_own =
                |(id, function): &(_, &mut Function)| !function.blocks.is_empty() && !is_hook(*id);
            for (_, function) in program.functions.iter_mut().filter(is_own) {
                function.linkage = Linkage::Export(function.name.clone());
            }
        }
        Ok(())
    }
}
