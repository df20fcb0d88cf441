//! The files on disk that a compilation reads.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use crate::session::lock;

const MAX_FILE_SIZE: u64 = 1 << 30;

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
            None if fs::metadata(path)?.len() > MAX_FILE_SIZE => {
                return Err(io::Error::other("it is larger than 1 GiB"));
            }
            None => fs::read(path)?,
        };
        lock(&self.read).insert(path.to_owned());
        Ok(bytes)
    }

    /// The paths of those read so far, sorted.
    pub fn paths(&self) -> Vec<PathBuf> {
        lock(&self.read).iter().cloned().collect()
    }
}
