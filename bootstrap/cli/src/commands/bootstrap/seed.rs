//! The files of `seed/`.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::files::{self, Mode};

const COMPILER: &str = "seed/radc.wasm";
/// In the format of `sha256sum`.
const CHECKSUM: &str = "seed/radc.wasm.sha256";
const SOURCES: &str = "seed/sources.sha256";

/// The seed compiler in the current folder.
pub fn read() -> Result<Vec<u8>> {
    checked(files::read(Path::new(COMPILER))?, &files::read_text(Path::new(CHECKSUM))?)
}

/// The seed compiler that radc was built with.
pub fn built_in() -> Result<Vec<u8>> {
    let bytes = include_bytes!("../../../../../seed/radc.wasm");
    checked(bytes.to_vec(), include_str!("../../../../../seed/radc.wasm.sha256"))
}

fn checked(bytes: Vec<u8>, recorded: &str) -> Result<Vec<u8>> {
    let (found, recorded) =
        (files::sha256(&bytes), recorded.split_whitespace().next().unwrap_or(""));
    ensure!(
        found == recorded,
        "{COMPILER} has been altered: its SHA-256 is {found}, but {CHECKSUM} says {recorded}"
    );
    Ok(bytes)
}

/// Makes a compiler the seed, given the hash of the sources that it was built from.
pub fn replace(compiler: &[u8], sources: &str) -> Result<()> {
    let checksum = format!("{}  radc.wasm\n", files::sha256(compiler));
    files::write_with_folders(Path::new(COMPILER), compiler, Mode::Plain)?;
    files::write(Path::new(CHECKSUM), checksum.as_bytes(), Mode::Plain)?;
    files::write(Path::new(SOURCES), format!("{sources}\n").as_bytes(), Mode::Plain)
}
