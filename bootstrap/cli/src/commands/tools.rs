//! The commands that make no code: `fmt`, `lsp`, `doc`, `new` and `completions`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::CommandFactory;
use radc_lower::Std;
use radc_ril::Target;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::arguments::MessageFormat::Text;
use crate::arguments::{Arguments, Doc, Format};
use crate::compile::Job;
use crate::diagnostics::{self, Reported};
use crate::files::{self, Mode, is_a};
use crate::library;

const FIRST_PROGRAM: &str = r#"fn greeting() -> *[u8] {
    return "Hello, world!";
}

fn main() {
    @print("{}\n", greeting());
}

@test fn greets() {
    assert greeting() == "Hello, world!";
}
"#;

fn formatted(path: &Path, text: &str) -> Result<String> {
    let text = text.trim_start_matches('\u{feff}');
    radc_tools::format::format(text).map_err(|problem| {
        diagnostics::show_error((path, text), problem.span.range(), problem.message, Text)
    })
}

pub fn format(&Format { ref paths, check }: &Format) -> Result<()> {
    if paths == &[Path::new("-")] {
        let mut text = String::new();
        io::stdin().read_to_string(&mut text).context("cannot read standard input")?;
        let new = formatted(&paths[0], &text)?;
        ensure!(!check || new == text, "the input is not formatted");
        return Ok(io::stdout().write_all(if check { b"" } else { new.as_bytes() })?);
    }
    let mut sources = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let entry = entry?;
        let is_source = entry.path().is_file() && (entry.depth() == 0 || is_a(entry.path(), "rad"));
        sources.extend(is_source.then(|| entry.into_path()));
    }
    let format_file = |path: &PathBuf| {
        let old = files::read_text(path)?;
        let new = formatted(path, &old)?;
        ensure!(!check || new == old, "{} is not formatted", path.display());
        if new == old { Ok(()) } else { files::rewrite(path, new.as_bytes()) }
    };
    let failures: Vec<_> = sources.par_iter().filter_map(|path| format_file(path).err()).collect();
    failures.iter().for_each(|failure| diagnostics::show_failure(failure, Text));
    if failures.is_empty() { Ok(()) } else { Err(Reported.into()) }
}

/// Gives the exit status that the protocol asks for.
pub fn serve() -> Result<u8> {
    // An editor can open `std` only where it lies on disk.
    let std = library::unpack().map_or(Std::Embedded(library::FILES), Std::Folder);
    // Our own hook would end the process, where a fault is to cost one answer.
    drop(std::panic::take_hook());
    Ok(u8::from(!radc_tools::lsp::serve(std)?))
}

pub fn doc(Doc { source, output }: &Doc) -> Result<()> {
    let job = Job::program(source, source.target_or(Target::RISCV64));
    let pages = radc_tools::doc::manual(&job.input()?, &job.package_name()?.to_string_lossy());
    for (name, text) in pages.map_err(|errors| job.refuse(&errors))? {
        files::write_with_folders(&output.join(name), text.as_bytes(), Mode::Plain)?;
    }
    Ok(writeln!(io::stdout(), "{}", output.join("index.html").display())?)
}

pub fn new(folder: &Path) -> Result<()> {
    ensure!(folder.symlink_metadata().is_err(), "{} exists already", folder.display());
    let root = folder.join("main.rad");
    files::write_with_folders(&root, FIRST_PROGRAM.as_bytes(), Mode::Plain)?;
    Ok(writeln!(io::stdout(), "now try: radc run {}", root.display())?)
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "radc", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
