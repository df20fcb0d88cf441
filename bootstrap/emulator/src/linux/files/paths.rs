//! The system calls that name a file by its path.

use std::ffi::{CString, OsStr};
use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use super::{Descriptor, Files, describe, host_flags};
use crate::linux::numbers::*;
use crate::linux::{EBADF, EFAULT, EINVAL, ENOSYS, ERANGE, Errno, Outcome};
use crate::memory::Memory;

const CURRENT_FOLDER: i32 = -100;
const NO_FOLLOW: u64 = 0x100;
const REMOVE_FOLDER: u64 = 0x200;
const EMPTY_PATH: u64 = 0x1000;

impl Files {
    pub(super) fn call_on_path(
        &mut self,
        number: u64,
        [a, b, c, d, ..]: [u64; 6],
        memory: &mut Memory,
    ) -> Outcome {
        let path = |memory: &Memory| self.path(a, b, memory);
        match number {
            GETCWD => {
                let folder = CString::new(std::env::current_dir()?.as_os_str().as_bytes());
                return give(folder.map_err(|_| EINVAL)?.as_bytes_with_nul(), a, b, memory);
            }
            MKDIRAT => DirBuilder::new().mode(c as u32).create(path(memory)?)?,
            UNLINKAT if c & REMOVE_FOLDER != 0 => fs::remove_dir(path(memory)?)?,
            UNLINKAT => fs::remove_file(path(memory)?)?,
            SYMLINKAT => std::os::unix::fs::symlink(
                self.path(CURRENT_FOLDER as u64, a, memory)?,
                self.path(b, c, memory)?,
            )?,
            LINKAT => fs::hard_link(path(memory)?, self.path(c, d, memory)?)?,
            FCHMODAT => fs::set_permissions(path(memory)?, Permissions::from_mode(c as u32))?,
            OPENAT => return self.open(path(memory)?, c, d),
            READLINKAT => {
                return give(fs::read_link(path(memory)?)?.as_os_str().as_bytes(), c, d, memory);
            }
            FSTATAT if d & EMPTY_PATH != 0 && memory.load(b) == Some([0]) => {
                describe(&self.file(a)?.metadata()?, c, memory)?;
            }
            FSTATAT if d & NO_FOLLOW != 0 => {
                describe(&fs::symlink_metadata(path(memory)?)?, c, memory)?
            }
            FSTATAT => describe(&fs::metadata(path(memory)?)?, c, memory)?,
            UTIMENSAT if b == 0 => rustix::fs::futimens(self.file(a)?, &times(c, memory)?)?,
            UTIMENSAT => {
                let flags =
                    if d & NO_FOLLOW == 0 { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW };
                rustix::fs::utimensat(CWD, path(memory)?, &times(c, memory)?, flags)?;
            }
            RENAMEAT2 => fs::rename(path(memory)?, self.path(c, d, memory)?)?,
            _ => return Err(ENOSYS),
        }
        Ok(0)
    }

    /// The path that a folder's descriptor and the text at an address name together.
    fn path(&self, folder: u64, address: u64, memory: &Memory) -> Result<PathBuf, Errno> {
        let bytes = (address..=u64::MAX).map(|at| memory.load(at).map(|[byte]| byte));
        let bytes: Option<Vec<u8>> = bytes.take_while(|&byte| byte != Some(0)).collect();
        let name = PathBuf::from(OsStr::from_bytes(&bytes.ok_or(EFAULT)?));
        if folder as i32 == CURRENT_FOLDER || name.is_absolute() {
            return Ok(name);
        }
        let Descriptor::Open { path, .. } = self.descriptor(folder)? else { return Err(EBADF) };
        Ok(path.join(name))
    }

    fn open(&mut self, path: PathBuf, flags: u64, mode: u64) -> Outcome {
        let mut options = OpenOptions::new();
        options.read(flags & 3 != 1).write(flags & 3 != 0);
        let file = options.custom_flags(host_flags(flags)).mode(mode as u32).open(&path)?;
        let number = self.table.iter().position(Option::is_none).unwrap_or(self.table.len());
        self.table.resize_with(self.table.len().max(number + 1), || None);
        self.table[number] = Some(Descriptor::Open { file, path, listing: None });
        Ok(number as u64)
    }
}

/// Copies bytes into a guest buffer, and gives their number.
fn give(bytes: &[u8], buffer: u64, size: u64, memory: &mut Memory) -> Outcome {
    if bytes.len() as u64 > size {
        return Err(ERANGE);
    }
    memory.write(buffer, bytes).ok_or(EFAULT).map(|()| bytes.len() as u64)
}

/// Reads the two `struct timespec`s of `utimensat`. With none, both are the present.
fn times(address: u64, memory: &Memory) -> Result<Timestamps, Errno> {
    const NOW: u64 = (1 << 30) - 1;
    const OMIT: u64 = NOW - 1;
    let time = |offset: u64| {
        let word = |at: u64| memory.word(address.wrapping_add(offset + at)).ok_or(EFAULT);
        let (seconds, fraction) = if address == 0 { (0, NOW) } else { (word(0)?, word(8)?) };
        let tv_nsec = match fraction {
            NOW => UTIME_NOW,
            OMIT => UTIME_OMIT,
            _ => fraction as _,
        };
        Ok::<_, Errno>(Timespec { tv_sec: seconds as i64, tv_nsec })
    };
    Ok(Timestamps { last_access: time(0)?, last_modification: time(16)? })
}
