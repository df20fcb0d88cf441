//! The files on disk that a compilation reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::session::lock;

const MAX_FILE_SIZE: u64 = 1 << 30;

fn read_within_limit(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let size = file.metadata()?.len();
    if size < MAX_FILE_SIZE {
        bytes.reserve_exact(size as usize + 1);
        // A device or a pipe has no size, and may have no end.
        file.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
    }
    match size.max(bytes.len() as u64) < MAX_FILE_SIZE {
        true => Ok(bytes),
        false => Err(io::Error::other("it is 1 GiB or larger")),
    }
}

/// Reads files, and remembers which.
#[derive(Default)]
pub struct Files {
    unsaved: BTreeMap<PathBuf, String>,
    read: Mutex<BTreeSet<PathBuf>>,
}

impl Files {
    /// With an editor's texts in place of the files at their paths.
    pub fn with_unsaved(unsaved: BTreeMap<PathBuf, String>) -> Files {
        Files { unsaved, read: Mutex::default() }
    }

    pub(crate) fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = match self.unsaved.get(path) {
            Some(text) => text.clone().into_bytes(),
            None => read_within_limit(path)?,
        };
        self.note(path);
        Ok(bytes)
    }

    /// Remembers that a file has been read.
    pub fn note(&self, path: &Path) {
        lock(&self.read).insert(path.to_owned());
    }

    /// The paths of those read so far, sorted.
    pub fn paths(&self) -> Vec<PathBuf> {
        lock(&self.read).iter().cloned().collect()
    }
}
