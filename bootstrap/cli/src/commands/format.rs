//! `radc fmt`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::arguments::Format;
use crate::arguments::MessageFormat::Text;
use crate::diagnostics::{self, Reported};
use crate::files::{self, is_a};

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
        return Ok(files::print(if check { b"" } else { new.as_bytes() })?);
    }
    let mut sources = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let entry = entry.map_err(|error| match (error.path(), error.io_error()) {
            (Some(path), Some(cause)) => anyhow!("cannot read {}: {cause}", path.display()),
            _ => error.into(),
        })?;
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
