//! `radc build` and `radc check`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Result, ensure};
use radc_ril::{Arch, Os, Target};
use radc_tools::bindings;

use crate::arguments::{Build, Emit, Source, refuse};
use crate::compile::Job;
use crate::files::{self, Mode, is_a, is_ril};
use crate::source_map;

const STANDARD_OUTPUT: &str = "-";

pub fn check(source: &Source) -> Result<()> {
    let job =
        Job { shows_warnings: true, ..Job::program(source, source.target_or(Target::RISCV64)) };
    job.timed("front end", || job.check())
}

pub fn build(arguments: &Build) -> Result<()> {
    let Build { source, output, emit, depfile } = arguments;
    let names_text = output.as_ref().is_some_and(|path| is_a(path, "wat"));
    let emit = if names_text && *emit == Emit::Exe { &Emit::Asm } else { emit };
    let job = Job { emit: *emit, shows_warnings: true, ..Job::program(source, target(arguments)) };
    let output = output.clone().map_or_else(|| default_output(&job), Ok)?;
    let bytes = job.compile()?;
    let mut outputs = match (emit, job.source_map.get()) {
        (Emit::Js, _) => javascript(&job, &output, bytes)?,
        (_, Some(map)) if output != Path::new(STANDARD_OUTPUT) => {
            source_map::beside(&output, bytes, map.clone())
        }
        _ => vec![(output.clone(), bytes)],
    };
    let inputs = job.dependencies();
    outputs.extend(depfile.iter().map(|path| (path.clone(), rule(&output, &inputs).into_bytes())));

    for (index, (path, _)) in outputs.iter().enumerate() {
        let is_taken =
            outputs[..index].iter().any(|(other, _)| absolute(other).ok() == absolute(path).ok());
        ensure!(!is_taken, "two outputs would be written to {}", path.display());
        let is_input = path.canonicalize().is_ok_and(|real| {
            is_a(&real, "rad")
                || inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real))
        });
        ensure!(!is_input, "the output would overwrite the source file {}", path.display());
    }
    for (path, bytes) in &outputs {
        let is_program = *path == output && *emit == Emit::Exe && job.target.arch == Arch::Riscv64;
        if path == Path::new(STANDARD_OUTPUT) {
            files::print(bytes)?;
        } else {
            files::write(path, bytes, if is_program { Mode::Executable } else { Mode::Plain })?;
        }
    }
    Ok(())
}

/// The target that the arguments name or imply. Those that do not go together are refused.
fn target(Build { source, output, emit, depfile }: &Build) -> Target {
    let names_wasm = output.as_ref().is_some_and(|path| is_a(path, "wasm") || is_a(path, "wat"));
    let target = source.target_or(match emit {
        Emit::Js => Target::WASM_LIBRARY,
        _ if *emit == Emit::Bin || source.base.is_some() => Target::BARE,
        _ if names_wasm => Target::WASM32,
        _ => Target::RISCV64,
    });
    let is_bare = (target.arch, target.os) == (Arch::Riscv64, Os::None);
    refuse(match emit {
        _ if names_wasm && source.target.is_none() && target.arch != Arch::Wasm32 => {
            "the output's name asks for wasm32, but the other flags are for RV64"
        }
        Emit::Obj | Emit::Header if target.arch != Arch::Riscv64 => {
            "objects and headers are for RV64"
        }
        Emit::Js if (target.arch, target.os) != (Arch::Wasm32, Os::None) => {
            "--emit js is for wasm32-unknown-unknown"
        }
        Emit::Js if output.as_ref().is_some_and(|path| !is_a(path, "js") && !is_a(path, "mjs")) => {
            "--emit js writes three files, so -o must end in .js or .mjs"
        }
        Emit::Js | Emit::Header if is_ril(&source.file) => {
            "bindings are made from source, not from RIL"
        }
        _ if !is_bare && (*emit == Emit::Bin || source.base.is_some()) => {
            "--emit bin and --base are for riscv64-unknown-none-elf"
        }
        _ if depfile.is_some() && source.self_hosted => {
            "the self-hosted compiler writes no depfile"
        }
        _ => return target,
    })
}

/// The module, its declarations and the library, each with its path.
fn javascript(job: &Job, output: &Path, library: Vec<u8>) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let wasm = output.with_extension("wasm");
    let name = wasm.file_name().unwrap_or_default().to_string_lossy();
    let made = bindings::javascript(&job.input()?, &name).map_err(|errors| job.refuse(&errors))?;
    let types = output.with_extension(if is_a(output, "mjs") { "d.mts" } else { "d.ts" });
    Ok(vec![
        (wasm, library),
        (types, made.declarations.into()),
        (output.into(), made.module.into()),
    ])
}

/// A rule in the syntax that make and ninja share. Each input has an empty rule of its own, so that
/// one may be deleted.
fn rule(output: &Path, inputs: &BTreeSet<PathBuf>) -> String {
    let escape = |path: &Path| {
        path.to_string_lossy()
            .replace('$', "$$")
            .replace(' ', "\\ ")
            .replace('#', "\\#")
            .replace(':', "\\:")
    };
    let inputs: Vec<String> = inputs.iter().map(|input| escape(input)).collect();
    format!("{}: {}\n\n{}:\n", escape(output), inputs.join(" "), inputs.join(":\n"))
}

/// Standard output for text; else the package's name in the current folder.
fn default_output(job: &Job) -> Result<PathBuf> {
    let name = job.package_name()?;
    Ok(name.with_added_extension(match (job.emit, job.target.arch) {
        (Emit::Asm | Emit::Ril | Emit::Header, _) => return Ok(STANDARD_OUTPUT.into()),
        (Emit::Obj, _) => "o",
        (Emit::Js, _) => "js",
        (Emit::Bin, _) => "bin",
        (Emit::Rilb, _) => "rilb",
        (Emit::Exe, Arch::Wasm32) => "wasm",
        // The package's own folder has that name.
        (Emit::Exe, Arch::Riscv64) if name.is_dir() => "rv64",
        (Emit::Exe, Arch::Riscv64) => "",
    }))
}
