//! The system calls on open files. Each process has its own table of descriptors.

mod paths;

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::iter::{Enumerate, Peekable};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

use super::numbers::*;
use super::{EBADF, EFAULT, EINVAL, ENOTTY, Errno, Outcome};
use crate::Streams;
use crate::memory::Memory;

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        error.raw_os_error().map_or(EINVAL, Errno)
    }
}

impl From<rustix::io::Errno> for Errno {
    fn from(error: rustix::io::Errno) -> Errno {
        Errno(error.raw_os_error())
    }
}

/// The flags of an open file, as the guest and the host have them.
const OPEN_FLAGS: [(u64, i32); 7] = [
    (0o100, libc::O_CREAT),
    (0o200, libc::O_EXCL),
    (0o1000, libc::O_TRUNC),
    (0o2000, libc::O_APPEND),
    (0o4000, libc::O_NONBLOCK),
    (0o200_000, libc::O_DIRECTORY),
    (0o400_000, libc::O_NOFOLLOW),
];

fn host_flags(flags: u64) -> i32 {
    OPEN_FLAGS.iter().filter(|(guest, _)| flags & guest != 0).map(|(_, host)| host).sum()
}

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
        arguments: [u64; 6],
        memory: &mut Memory,
    ) -> Outcome {
        const TERMINAL_SETTINGS: u64 = 0x5401;
        let [a, b, c, d, ..] = arguments;
        match number {
            FCNTL => return self.control(a, b, c),
            IOCTL
                if b == TERMINAL_SETTINGS && self.file(a).is_ok_and(|file| file.is_terminal()) => {}
            IOCTL => return Err(ENOTTY),
            FTRUNCATE => self.file(a)?.set_len(b)?,
            FCHMOD => self.file(a)?.set_permissions(Permissions::from_mode(b as u32))?,
            CLOSE => drop(self.table.get_mut(a as usize).and_then(Option::take).ok_or(EBADF)?),
            GETDENTS => return self.list(a, memory.bytes_mut(b, c).ok_or(EFAULT)?),
            LSEEK if matches!(self.descriptor(a)?, Descriptor::Open { listing: Some(_), .. }) => {
                return self.seek_in_folder(a, b);
            }
            LSEEK => {
                let from =
                    [SeekFrom::Start(b), SeekFrom::Current(b as i64), SeekFrom::End(b as i64)];
                return Ok(self.file(a)?.seek(*from.get(c as usize).ok_or(EINVAL)?)?);
            }
            READ => return self.read(a, memory.bytes_mut(b, c).ok_or(EFAULT)?),
            WRITE => return self.write(a, memory.bytes(b, c).ok_or(EFAULT)?),
            WRITEV => return self.write(a, &gather(b, c, memory).ok_or(EFAULT)?),
            PREAD => return self.read_at(a, memory.bytes_mut(b, c).ok_or(EFAULT)?, d),
            PWRITE => {
                return Ok(self.file(a)?.write_at(memory.bytes(b, c).ok_or(EFAULT)?, d)? as u64);
            }
            FSTAT => describe(&self.file(a)?.metadata()?, b, memory)?,
            FSYNC | FDATASYNC => self.file(a)?.sync_all()?,
            GETRANDOM => {
                File::open("/dev/urandom")?.read_exact(memory.bytes_mut(a, b).ok_or(EFAULT)?)?;
                return Ok(b);
            }
            _ => return self.call_on_path(number, arguments, memory),
        }
        Ok(0)
    }

    /// Reads or sets whether a file appends and blocks.
    fn control(&self, number: u64, command: u64, argument: u64) -> Outcome {
        const GET_FLAGS: u64 = 3;
        const SET_FLAGS: u64 = 4;
        let Descriptor::Open { file, .. } = self.descriptor(number)? else { return Ok(0) };
        match command {
            GET_FLAGS => {
                let host = fcntl_getfl(file)?.bits() as i32;
                let set = OPEN_FLAGS.iter().filter(|&&(_, flag)| host & flag != 0);
                Ok(set.map(|(guest, _)| guest).sum::<u64>() | (host & libc::O_ACCMODE) as u64)
            }
            SET_FLAGS => Ok(fcntl_setfl(file, OFlags::from_bits_retain(host_flags(argument) as _))
                .map(|()| 0)?),
            _ => Err(EINVAL),
        }
    }

    /// Waits until one of some `struct pollfd`s is ready. A stream of our own always is.
    pub(super) fn poll(&self, watches: &mut [[u8; 8]], timeout: Option<Duration>) -> Outcome {
        let stand_in = File::open("/dev/null")?;
        let mut polled = Vec::new();
        for &[a, b, c, d, low, high, ..] in &*watches {
            let wanted = PollFlags::from_bits_retain(u16::from_le_bytes([low, high]));
            polled.push(match i32::from_le_bytes([a, b, c, d]) {
                ..0 => PollFd::new(&stand_in, PollFlags::empty()),
                number => match self.descriptor(number as u64)? {
                    Descriptor::Open { file, .. } => PollFd::new(file, wanted),
                    _ => PollFd::new(&stand_in, wanted),
                },
            });
        }
        let ready = poll(&mut polled, timeout.and_then(|time| time.try_into().ok()).as_ref())?;
        for (watch, result) in watches.iter_mut().zip(polled) {
            watch[6..].copy_from_slice(&result.revents().bits().to_le_bytes());
        }
        Ok(ready as u64)
    }

    fn descriptor(&self, number: u64) -> Result<&Descriptor, Errno> {
        self.table.get(number as u32 as usize).and_then(Option::as_ref).ok_or(EBADF)
    }

    fn file(&self, number: u64) -> Result<&File, Errno> {
        let Descriptor::Open { file, .. } = self.descriptor(number)? else { return Err(EINVAL) };
        Ok(file)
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
