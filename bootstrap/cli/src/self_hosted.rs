//! Runs the self-hosted compiler for `--self-hosted`.
//!
//! The Rust compiler builds it for wasm, and its machine code is cached under a hash of its sources.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use radc_ril::Target;
use radc_runner::{Module, Streams};

use crate::arguments::{Emit, Source, refuse};
use crate::compile::{Entry, Job};
use crate::diagnostics::Reported;
use crate::{cache, files, library};

/// Reports the errors of a job's input.
pub fn check(job: &Job) -> Result<()> {
    invoke(job, "check", &[])
}

/// The bytes of a job's output.
pub fn compile(job: &Job) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let [output, inputs] = ["output", "inputs"].map(|name| folder.path().join(name));
    let mut flags = vec!["-o", text(&output)?, "--list-inputs", text(&inputs)?];
    flags.extend(job.source.strip.then_some("--strip"));
    flags.extend((job.source.level == Some(0)).then_some("-O0"));
    flags.extend((job.entry == Entry::Tests).then_some("--tests"));
    match job.emit {
        Emit::Exe | Emit::Js => {}
        Emit::Ril => flags.extend(["--emit", "ril"]),
        Emit::Rilb => flags.extend(["--emit", "rilb"]),
        _ => refuse("the self-hosted compiler writes only programs, wasm libraries and RIL"),
    }
    invoke(job, "build", &flags)?;
    files::read_text(&inputs)?
        .split_terminator('\0')
        .for_each(|path| job.files.note(path.as_ref()));
    files::read(&output)
}

fn text(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("WASI cannot name {}, which is not UTF-8", path.display()))
}

/// A path that the WASI host resolves: a relative one may not leave the current folder.
pub fn guest_path(path: &Path) -> Result<String> {
    let inside = path.canonicalize().ok().zip(std::env::current_dir().ok());
    match inside {
        Some((real, here)) if real != here.join(path) => text(&real).map(Into::into),
        _ => text(path).map(Into::into),
    }
}

fn invoke(job: &Job, command: &str, flags: &[&str]) -> Result<()> {
    job.source.require_package("the self-hosted compiler");
    let (library, compiler) = compiler(job.source.std.as_deref())?;
    let mut args = vec!["radc".to_owned(), command.to_owned(), guest_path(&job.root()?)?];
    args.extend([
        "--std".to_owned(),
        guest_path(&library)?,
        "--target".to_owned(),
        job.target.to_string(),
    ]);
    for (name, root) in &job.packages()? {
        args.extend(["--pkg".to_owned(), format!("{name}={}", guest_path(root)?)]);
    }
    args.extend(flags.iter().map(|&flag| flag.to_owned()));
    let exit = compiler.run(&args, Streams::Inherit)?;
    if exit.status == 0 { Ok(()) } else { Err(Reported.into()) }
}

/// Builds the self-hosted compiler of a library folder with the Rust compiler.
pub fn build(library: &Path, target: Target) -> Result<Vec<u8>> {
    let (file, std) = (library.join("radc.rad"), Some(library.to_owned()));
    Job::program(&Source { file, std, ..Source::default() }, target).compile()
}

/// The library's folder, and its compiler.
fn compiler(std: Option<&Path>) -> Result<(PathBuf, Module)> {
    let key = std.map_or_else(|| Ok(library::KEY.to_owned()), library::hash)?;
    let code = cache::folder()?.join(format!("radc-{}-{key}", env!("CARGO_PKG_VERSION")));
    let (library, module) = rayon::join(
        || std.map_or_else(library::unpack, |folder| Ok(folder.to_owned())),
        || cache::load(&code),
    );
    let library = library?;
    if let Some(module) = module {
        return Ok((library, module));
    }
    let module = Module::new(&build(&library, Target::WASM32)?)?;
    cache::store(&code, &module)?;
    Ok((library, module))
}
