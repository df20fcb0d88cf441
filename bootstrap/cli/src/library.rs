//! The sources of `std` and of the self-hosted compiler, which `radc` carries.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::cache;
use crate::files::{self, Mode};

/// The files of `lib/`, by their paths there.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/library.rs"));
/// A hash of them all.
pub const KEY: &str = env!("RADC_LIBRARY_KEY");

/// Writes the files to the cache, where they differ from what is there, and gives their folder.
pub fn unpack() -> Result<PathBuf> {
    let folder = cache::folder()?.join(format!("lib-{KEY}"));
    for &(name, text) in FILES {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            files::write_with_folders(&path, text.as_bytes(), Mode::Plain)?;
        }
    }
    Ok(folder)
}

/// A hash of the names and contents of the files under a folder such as `lib`.
pub fn hash(folder: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let (name, contents) = (entry.path().strip_prefix(folder)?, files::read(entry.path())?);
            hasher.update(format!("{}\0{}\0", name.display(), contents.len()));
            hasher.update(contents);
        }
    }
    Ok(format!("{:x}", hasher.finalize()))
}
