//! Reads and writes whole files, with errors that name them.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

/// Whether a file is a program.
#[derive(Clone, Copy)]
pub enum Mode {
    Plain = 0o666,
    Executable = 0o777,
}

/// Whether a path has this extension.
pub fn is_a(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// Whether a file holds RIL, in either form.
pub fn is_ril(path: &Path) -> bool {
    is_a(path, "ril") || is_a(path, "rilb")
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces a file in one step, so that a failure leaves the old one whole. A link stays one,
/// and a device or a pipe is written in place.
pub fn write(path: &Path, bytes: &[u8], mode: Mode) -> Result<()> {
    let replace = || {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(path, bytes);
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().unwrap_or(Path::new("."));
        let permissions = Permissions::from_mode(mode as u32);
        // The library's message would name the temporary file.
        let file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder);
        let mut file = file.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other("there is no such folder"),
            kind => kind.into(),
        })?;
        file.as_file_mut().write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Like [`write`] for a file that exists. It keeps its permissions.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<()> {
    let permissions = path.metadata()?.permissions();
    write(path, bytes, Mode::Plain)?;
    Ok(fs::set_permissions(path, permissions)?)
}

/// Like [`write`], and makes the folders on the way.
pub fn write_with_folders(path: &Path, bytes: &[u8], mode: Mode) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    write(path, bytes, mode)
}

/// Writes to standard output, and sees that all of it arrives.
pub fn print(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

/// The SHA-256 of some bytes, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
