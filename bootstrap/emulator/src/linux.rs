//! A Linux process, and the dispatch of its system calls.

mod clocks;
mod files;
mod mappings;
mod numbers;
mod signals;
mod start;

use std::time::{Duration, Instant};

use crate::execute::Hart;
use crate::image::Image;
use crate::memory::Memory;
use crate::{Error, Streams};
use files::Files;
use numbers::*;
use signals::Action;
use start::{build_stack, load};

const SP: usize = 2;
const A0: usize = 10;
const A7: usize = 17;
const SIGPIPE: i32 = 13;

/// A Linux error number.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Errno(i32);

const EBADF: Errno = Errno(9);
const ENOMEM: Errno = Errno(12);
const EFAULT: Errno = Errno(14);
const EINVAL: Errno = Errno(22);
const ENOTTY: Errno = Errno(25);
const EPIPE: Errno = Errno(32);
const ERANGE: Errno = Errno(34);
const ENOSYS: Errno = Errno(38);

/// The outcome of a system call.
type Outcome = Result<u64, Errno>;

/// A running program.
pub struct Process {
    pub memory: Memory,
    files: Files,
    /// From the end of the program's data to the break.
    heap: std::ops::Range<u64>,
    actions: [Action; 65],
    /// The top of the alternate signal stack.
    signal_stack: Option<u64>,
    started: Instant,
}

impl Process {
    /// Maps the program and builds its initial stack.
    pub fn start(
        image: &Image,
        args: &[String],
        streams: Streams,
        hart: &mut Hart,
    ) -> Result<Process, Error> {
        let mut memory = Memory::new().ok_or(Error::OutOfMemory)?;
        let heap = load(image, &mut memory).ok_or(Error::OutOfMemory)?;
        hart.registers[SP] = build_stack(image, args, &mut memory).ok_or(Error::OutOfMemory)?;
        Ok(Process {
            memory,
            files: Files::new(streams),
            heap: heap..heap,
            actions: [Action::default(); 65],
            signal_stack: None,
            started: Instant::now(),
        })
    }

    /// The captured standard output and standard error.
    pub fn into_captured(self) -> [Vec<u8>; 2] {
        self.files.captured
    }

    /// Carries out a system call. Gives the exit status if it ends the process.
    pub fn system_call(&mut self, hart: &mut Hart) -> Option<i32> {
        let arguments: [u64; 6] = std::array::from_fn(|index| hart.registers[A0 + index]);
        let [a, b, c, d, ..] = arguments;
        let outcome = match hart.registers[A7] {
            EXIT | EXIT_GROUP => return Some(a as i32 & 0xff),
            SET_TID_ADDRESS | GETPID | GETTID => Ok(std::process::id().into()),
            NANOSLEEP => self.sleep(a),
            CLOCK_GETTIME => self.clock(a, b),
            CLOCK_GETRES => self.write_time(b, Duration::from_nanos(1)),
            PPOLL => self.poll(a, b, c),
            // This is how a C program aborts.
            TGKILL => return Some(128 + (c & 0x7f) as i32),
            SIGALTSTACK => self.set_signal_stack(a),
            SIGACTION => self.set_action(a, b),
            // No signal arrives but from a fault.
            SIGPROCMASK => Ok(0),
            BRK => Ok(self.set_break(a)),
            MUNMAP => self.unmap(a, b),
            MREMAP => self.remap(a, b, c, d),
            MMAP => self.map(arguments),
            MPROTECT => self.protect(a, b, c),
            MADVISE => self.advise(a, b, c),
            number => self.files.system_call(number, arguments, &mut self.memory),
        };
        if outcome == Err(EPIPE) && self.actions[SIGPIPE as usize].handler == 0 {
            return Some(128 + SIGPIPE);
        }
        hart.registers[A0] = outcome.unwrap_or_else(|Errno(number)| -number as u64);
        None
    }

    fn field(&self, record: u64, index: u64) -> Outcome {
        self.memory.word(record.wrapping_add(8 * index)).ok_or(EFAULT)
    }
}
