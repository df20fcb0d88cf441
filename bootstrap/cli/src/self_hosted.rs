//! Runs the self-hosted compiler for `--self-hosted`.
//!
//! The Rust compiler builds it for wasm, and its machine code is kept in the user's cache folder
//! under a hash of its sources. Whatever is found there is checked before it is used.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use radc_ril::Target;
use radc_runner::{Module, Streams};
use sha2::{Digest, Sha256};

use crate::arguments::{Emit, Source, refuse};
use crate::compile::{Entry, Job, LIBRARY, is_ril};
use crate::diagnostics::Reported;
use crate::files::{self, Mode};

/// Reports the errors of a job's input.
pub fn check(job: &Job) -> Result<()> {
    invoke(job, "check", &[])
}

/// The bytes of a job's output.
pub fn compile(job: &Job) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let output = folder.path().join("output");
    let mut flags = vec!["-o", text(&output)?];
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
    if is_ril(&job.source.file) {
        refuse("the self-hosted compiler does not read RIL");
    }
    let library = job.source.std.clone().map_or_else(unpack_library, Ok)?;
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
    let exit = compiler(&library)?.run(&args, Streams::Inherit)?;
    if exit.status == 0 { Ok(()) } else { Err(Reported.into()) }
}

fn cache_folder() -> Result<PathBuf> {
    let folders = directories_next::ProjectDirs::from("", "", "radc");
    Ok(folders.context("there is no cache folder: set HOME")?.cache_dir().to_owned())
}

/// A hash of files, given their names and contents.
fn hash<'a>(sources: impl Iterator<Item = (&'a str, &'a [u8])>) -> String {
    let mut hasher = Sha256::new();
    for (name, contents) in sources {
        hasher.update(format!("{name}\0{}\0", contents.len()));
        hasher.update(contents);
    }
    format!("{:x}", hasher.finalize())
}

/// A hash of the files under a folder such as `lib`.
pub fn hash_of_sources(library: &Path) -> Result<String> {
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(library).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            sources.push((
                text(entry.path().strip_prefix(library)?)?.to_owned(),
                files::read(entry.path())?,
            ));
        }
    }
    Ok(hash(sources.iter().map(|(name, contents)| (name.as_str(), contents.as_slice()))))
}

/// Writes the built-in `lib/` to the cache, where it differs from what is there, and gives its folder.
pub fn unpack_library() -> Result<PathBuf> {
    let key = hash(LIBRARY.iter().map(|&(name, text)| (name, text.as_bytes())));
    let folder = cache_folder()?.join(format!("lib-{}", &key[..32]));
    for &(name, text) in LIBRARY {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            files::write_with_folders(&path, text.as_bytes(), Mode::Plain)?;
        }
    }
    Ok(folder)
}

/// Builds the self-hosted compiler of a library folder with the Rust compiler.
pub fn build(library: &Path, target: Target) -> Result<Vec<u8>> {
    let (file, std) = (library.join("radc.rad"), Some(library.to_owned()));
    Job::program(&Source { file, std, ..Source::default() }, target).compile()
}

fn compiler(library: &Path) -> Result<Module> {
    let key = format!("radc-{}-{}", env!("CARGO_PKG_VERSION"), &hash_of_sources(library)?[..32]);
    let [code, checksum] = ["cwasm", "sha256"].map(|kind| format!("{key}.{kind}"));
    let (code, checksum) = (cache_folder()?.join(code), cache_folder()?.join(checksum));
    if let (Ok(bytes), Ok(expected)) = (fs::read(&code), fs::read_to_string(&checksum))
        && files::sha256(&bytes) == expected
        // SAFETY: the file has the checksum of what we wrote, and is only ever replaced whole.
        && let Ok(module) = unsafe { Module::deserialize_file(&code) }
    {
        return Ok(module);
    }
    let module = Module::new(&build(library, Target::WASM32)?)?;
    let bytes = module.serialize()?;
    files::write_with_folders(&code, &bytes, Mode::Plain)?;
    files::write(&checksum, files::sha256(&bytes).as_bytes(), Mode::Plain)?;
    Ok(module)
}
