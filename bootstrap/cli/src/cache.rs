//! The user's cache folder. Whatever is found there is checked before it is used.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use radc_runner::Module;

use crate::files::{self, Mode};

pub fn folder() -> Result<PathBuf> {
    let folders = directories_next::ProjectDirs::from("", "", "radc");
    Ok(folders.context("there is no cache folder: set HOME")?.cache_dir().to_owned())
}

/// The machine code that [`store`] kept, if it is whole and suits this engine.
pub fn load(path: &Path) -> Option<Module> {
    let bytes = fs::read(path).ok()?;
    let (code, checksum) = bytes.split_last_chunk()?;
    (crc32fast::hash(code) == u32::from_le_bytes(*checksum)).then_some(())?;
    // SAFETY: the file has the checksum of what we wrote, and is only ever replaced whole.
    unsafe { Module::deserialize_file(path) }.ok()
}

/// Keeps a module's machine code, with its checksum after it.
pub fn store(path: &Path, module: &Module) -> Result<()> {
    let mut bytes = module.serialize()?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    files::write_with_folders(path, &bytes, Mode::Plain)
}
