//! The system calls on files. Each process has its own table of descriptors.

use std::ffi::{CString, OsStr};
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::iter::{Enumerate, Peekable};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;

use super::{EBADF, EFAULT, EINVAL, ENOSYS, ENOTTY, ERANGE, Errno, Outcome};
use crate::Streams;
use crate::memory::Memory;

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        error.raw_os_error().map_or(EINVAL, Errno)
    }
}

const CURRENT_FOLDER: i32 = -100;

/// A folder's entries that are still to be read, each with its position.
type Listing = Peekable<Enumerate<fs::ReadDir>>;

enum Descriptor {
    /// An input that is always at its end.
    Empty,
    /// An output that goes to the buffer of this index.
    Captured(usize),
    Open {
        file: File,
        path: PathBuf,
        listing: Option<Listing>,
    },
}

/// The open files of a process.
pub struct Files {
    table: Vec<Option<Descriptor>>,
    /// Standard output and standard error, if captured.
    pub captured: [Vec<u8>; 2],
    streams: Streams,
}

impl Files {
    /// A table with the three standard streams.
    pub fn new(streams: Streams) -> Files {
        let inherit = |stream: BorrowedFd| {
            let file = stream.try_clone_to_owned().ok()?.into();
            Some(Descriptor::Open { file, path: PathBuf::new(), listing: None })
        };
        let table = match streams {
            Streams::Inherit => {
                [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()].map(inherit)
            }
            Streams::Capture => {
                [Descriptor::Empty, Descriptor::Captured(0), Descriptor::Captured(1)].map(Some)
            }
        };
        Files { table: table.into(), captured: Default::default(), streams }
    }

    /// Writes a message of our own where the program's errors go.
    pub fn report(&mut self, message: &str) {
        match self.streams {
            Streams::Inherit => eprint!("{message}"),
            Streams::Capture => self.captured[1].extend(message.bytes()),
        }
    }

    /// Carries out a system call on files, or says that there is no such call.
    pub(super) fn system_call(
        &mut self,
        number: u64,
        [a, b, c, d, ..]: [u64; 6],
        memory: &mut Memory,
    ) -> Outcome {
        const NO_FOLLOW: u64 = 0x100;
        const REMOVE_FOLDER: u64 = 0x200;
        const EMPTY_PATH: u64 = 0x1000;
        const TERMINAL_SETTINGS: u64 = 0x5401;
        let mode = |mode: u64| Permissions::from_mode(mode as u32);
        let path = |memory: &Memory| self.path(a, b, memory);
        match number {
            17 => {
                let folder = CString::new(std::env::current_dir()?.as_os_str().as_bytes());
                return give(folder.map_err(|_| EINVAL)?.as_bytes_with_nul(), a, b, memory);
            }
            29 if b == TERMINAL_SETTINGS && self.file(a).is_ok_and(|file| file.is_terminal()) => {}
            29 => return Err(ENOTTY),
            34 => DirBuilder::new().mode(c as u32).create(path(memory)?)?,
            35 if c & REMOVE_FOLDER != 0 => fs::remove_dir(path(memory)?)?,
            35 => fs::remove_file(path(memory)?)?,
            36 => std::os::unix::fs::symlink(
                self.path(CURRENT_FOLDER as u64, a, memory)?,
                self.path(b, c, memory)?,
            )?,
            37 => fs::hard_link(path(memory)?, self.path(c, d, memory)?)?,
            46 => self.file(a)?.set_len(b)?,
            52 => self.file(a)?.set_permissions(mode(b))?,
            53 => fs::set_permissions(path(memory)?, mode(c))?,
            56 => return self.open(path(memory)?, c, d),
            57 => drop(self.table.get_mut(a as usize).and_then(Option::take).ok_or(EBADF)?),
            61 => return self.list(a, memory.bytes_mut(b, c).ok_or(EFAULT)?),
            62 if matches!(self.descriptor(a)?, Descriptor::Open { listing: Some(_), .. }) => {
                return self.seek_in_folder(a, b);
            }
            62 => {
                let from =
                    [SeekFrom::Start(b), SeekFrom::Current(b as i64), SeekFrom::End(b as i64)];
                return Ok(self.file(a)?.seek(*from.get(c as usize).ok_or(EINVAL)?)?);
            }
            63 => return self.read(a, memory.bytes_mut(b, c).ok_or(EFAULT)?),
            64 => return self.write(a, memory.bytes(b, c).ok_or(EFAULT)?),
            66 => return self.write(a, &gather(b, c, memory).ok_or(EFAULT)?),
            67 => return self.read_at(a, memory.bytes_mut(b, c).ok_or(EFAULT)?, d),
            68 => return Ok(self.file(a)?.write_at(memory.bytes(b, c).ok_or(EFAULT)?, d)? as u64),
            78 => return give(fs::read_link(path(memory)?)?.as_os_str().as_bytes(), c, d, memory),
            79 if d & EMPTY_PATH != 0 && memory.load(b) == Some([0]) => {
                describe(&self.file(a)?.metadata()?, c, memory)?;
            }
            79 if d & NO_FOLLOW != 0 => describe(&fs::symlink_metadata(path(memory)?)?, c, memory)?,
            79 => describe(&fs::metadata(path(memory)?)?, c, memory)?,
            80 => describe(&self.file(a)?.metadata()?, b, memory)?,
            82 | 83 => self.file(a)?.sync_all()?,
            276 => fs::rename(path(memory)?, self.path(c, d, memory)?)?,
            278 => {
                File::open("/dev/urandom")?.read_exact(memory.bytes_mut(a, b).ok_or(EFAULT)?)?;
                return Ok(b);
            }
            _ => return Err(ENOSYS),
        }
        Ok(0)
    }

    fn descriptor(&self, number: u64) -> Result<&Descriptor, Errno> {
        self.table.get(number as u32 as usize).and_then(Option::as_ref).ok_or(EBADF)
    }

    fn file(&self, number: u64) -> Result<&File, Errno> {
        let Descriptor::Open { file, .. } = self.descriptor(number)? else { return Err(EINVAL) };
        Ok(file)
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
        const FLAGS: [(u64, i32); 6] = [
            (0o100, libc::O_CREAT),
            (0o200, libc::O_EXCL),
            (0o1000, libc::O_TRUNC),
            (0o2000, libc::O_APPEND),
            (0o200_000, libc::O_DIRECTORY),
            (0o400_000, libc::O_NOFOLLOW),
        ];
        let host = FLAGS.iter().filter(|(guest, _)| flags & guest != 0).map(|(_, host)| host);
        let mut options = OpenOptions::new();
        options.read(flags & 3 != 1).write(flags & 3 != 0);
        let file = options.custom_flags(host.sum()).mode(mode as u32).open(&path)?;
        let number = self.table.iter().position(Option::is_none).unwrap_or(self.table.len());
        self.table.resize_with(self.table.len().max(number + 1), || None);
        self.table[number] = Some(Descriptor::Open { file, path, listing: None });
        Ok(number as u64)
    }

    fn read(&self, number: u64, into: &mut [u8]) -> Outcome {
        match self.descriptor(number)? {
            Descriptor::Empty => Ok(0),
            _ => Ok(self.file(number)?.read(into)? as u64),
        }
    }

    /// Reads from a position of a file, without moving in it.
    pub(super) fn read_at(&self, number: u64, into: &mut [u8], offset: u64) -> Outcome {
        Ok(self.file(number)?.read_at(into, offset)? as u64)
    }

    fn write(&mut self, number: u64, bytes: &[u8]) -> Outcome {
        let count = match *self.descriptor(number)? {
            Descriptor::Captured(stream) => self.captured[stream].write(bytes)?,
            _ => self.file(number)?.write(bytes)?,
        };
        Ok(count as u64)
    }

    fn seek_in_folder(&mut self, number: u64, position: u64) -> Outcome {
        if let Some(Descriptor::Open { path, listing, .. }) =
            &mut self.table[number as u32 as usize]
        {
            let entries = listing.insert(fs::read_dir(path)?.enumerate().peekable());
            entries.take(position as usize).for_each(drop);
        }
        Ok(position)
    }

    /// Fills a buffer with the next `struct linux_dirent64`s of a folder.
    fn list(&mut self, number: u64, mut into: &mut [u8]) -> Outcome {
        let Some(Some(Descriptor::Open { path, listing, .. })) =
            self.table.get_mut(number as usize)
        else {
            return Err(EBADF);
        };
        let entries = match listing {
            Some(entries) => entries,
            None => listing.insert(fs::read_dir(path)?.enumerate().peekable()),
        };
        let size = |entry: &fs::DirEntry| (20 + entry.file_name().len()).next_multiple_of(8);
        let mut total = 0;
        while let Some((position, entry)) =
            entries.next_if(|(_, entry)| entry.as_ref().map_or(0, size) <= into.len())
        {
            let entry = entry?;
            let metadata = entry.metadata()?;
            let mut record =
                [metadata.ino().to_le_bytes(), (position as u64 + 1).to_le_bytes()].concat();
            record.extend((size(&entry) as u16).to_le_bytes());
            record.push((metadata.mode() >> 12) as u8);
            record.extend(entry.file_name().as_bytes());
            record.resize(size(&entry), 0);
            into.write_all(&record)?;
            total += record.len() as u64;
        }
        if total == 0 && entries.peek().is_some() { Err(EINVAL) } else { Ok(total) }
    }
}

/// Copies bytes into a guest buffer, and gives their number.
fn give(bytes: &[u8], buffer: u64, size: u64, memory: &mut Memory) -> Outcome {
    if bytes.len() as u64 > size {
        return Err(ERANGE);
    }
    memory.write(buffer, bytes).ok_or(EFAULT).map(|()| bytes.len() as u64)
}

/// The bytes of an array of `struct iovec`.
fn gather(vectors: u64, count: u64, memory: &Memory) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for vector in (0..count.min(1024)).map(|index| vectors.wrapping_add(16 * index)) {
        bytes.extend(memory.bytes(memory.word(vector)?, memory.word(vector + 8)?)?);
    }
    Some(bytes)
}

/// Writes a `struct stat`.
fn describe(file: &Metadata, into: u64, memory: &mut Memory) -> Result<(), Errno> {
    let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    let owner = [pair(file.mode(), file.nlink() as u32), pair(file.uid(), file.gid())];
    let sizes = [file.rdev(), 0, file.size(), file.blksize(), file.blocks()];
    let times = [
        [file.atime(), file.atime_nsec()],
        [file.mtime(), file.mtime_nsec()],
        [file.ctime(), file.ctime_nsec()],
    ];
    let times: Vec<u64> = times.as_flattened().iter().map(|&time| time as u64).collect();
    let words = [&[file.dev(), file.ino()][..], &owner, &sizes, &times, &[0]].concat();
    memory.write_words(into, &words).ok_or(EFAULT)
}
