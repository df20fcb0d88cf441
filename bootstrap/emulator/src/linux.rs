//! A Linux process: its start, its memory mappings, its signals and the dispatch of system calls.
//!
//! A signal handler is entered as Linux would enter it, but may not return.

mod files;

use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant, SystemTime};

use crate::execute::{Fault, Hart};
use crate::image::Image;
use crate::memory::{Access, Memory, PAGE};
use crate::{Error, Streams};
use files::Files;

const STACK_SIZE: u64 = 8 << 20;
/// Linux keeps other mappings this far below the stack.
const STACK_GUARD: u64 = 1 << 20;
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

/// The part of `struct sigaction` that matters here.
#[derive(Clone, Copy, Default)]
struct Action {
    /// An address; or 0 for the default action, 1 to ignore the signal.
    handler: u64,
    flags: u64,
}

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
            93 | 94 => return Some(a as i32 & 0xff),
            96 | 172 | 178 => Ok(std::process::id().into()),
            101 => self.sleep(a),
            113 => self.clock(a, b),
            // tgkill, which is how a C program aborts.
            131 => return Some(128 + (c & 0x7f) as i32),
            132 => self.set_signal_stack(a),
            134 => self.set_action(a, b),
            // rt_sigprocmask: no signal arrives but from a fault.
            135 => Ok(0),
            214 => Ok(self.set_break(a)),
            215 => self.memory.pages_of(a, b).ok_or(EINVAL).map(|pages| self.unmap(pages)),
            216 => self.remap(a, b, c, d),
            222 => self.map(arguments),
            226 => self.protect(a, b, c),
            233 => self.advise(a, b, c),
            number => self.files.system_call(number, arguments, &mut self.memory),
        };
        if outcome == Err(EPIPE) && self.actions[SIGPIPE as usize].handler == 0 {
            return Some(128 + SIGPIPE);
        }
        hart.registers[A0] = outcome.unwrap_or_else(|Errno(number)| -number as u64);
        None
    }

    /// Sends the signal for a fault. Gives the exit status if it ends the process.
    pub fn raise(&mut self, fault: Fault, hart: &mut Hart, image: &Image) -> Option<i32> {
        let (signal, address, what) = match fault {
            Fault::IllegalInstruction => (4, hart.pc, "illegal instruction"),
            Fault::Breakpoint => (5, hart.pc, "breakpoint"),
            Fault::Address(address) => (11, address, "segmentation fault"),
        };
        // The signal is blocked inside its handler, so a second one is fatal.
        let action = std::mem::take(&mut self.actions[signal]);
        if action.handler > 1 && self.enter_handler(action, signal as u64, address, hart).is_some()
        {
            return None;
        }
        let function = image.function_at(hart.pc);
        self.files.report(&format!("{what} at {address:#x}, in {function}\n"));
        Some(128 + signal as i32)
    }

    fn enter_handler(
        &mut self,
        action: Action,
        signal: u64,
        address: u64,
        hart: &mut Hart,
    ) -> Option<()> {
        const SA_ONSTACK: u64 = 0x0800_0000;
        const INFO_SIZE: u64 = 128;
        const CONTEXT_SIZE: u64 = 960;
        const REGISTERS_OFFSET: u64 = 176;
        let stack = self.signal_stack.filter(|_| action.flags & SA_ONSTACK != 0);
        let info = stack.unwrap_or(hart.registers[SP]).checked_sub(INFO_SIZE + CONTEXT_SIZE)? & !15;
        let context = info + INFO_SIZE;
        self.memory.write_words(info, &[signal, 1, address])?;
        self.memory.write_words(context + REGISTERS_OFFSET, &hart.registers[..64])?;
        self.memory.write_words(context + REGISTERS_OFFSET, &[hart.pc])?;
        hart.registers[1..=SP].copy_from_slice(&[0, info]);
        hart.registers[A0..A0 + 3].copy_from_slice(&[signal, info, context]);
        hart.pc = action.handler;
        Some(())
    }

    fn field(&self, record: u64, index: u64) -> Outcome {
        self.memory.word(record.wrapping_add(8 * index)).ok_or(EFAULT)
    }

    fn set_action(&mut self, signal: u64, action: u64) -> Outcome {
        if action != 0 {
            let action = Action { handler: self.field(action, 0)?, flags: self.field(action, 1)? };
            *self.actions.get_mut(signal as usize).ok_or(EINVAL)? = action;
        }
        Ok(0)
    }

    fn set_signal_stack(&mut self, stack: u64) -> Outcome {
        if stack != 0 {
            self.signal_stack = self.field(stack, 0)?.checked_add(self.field(stack, 2)?);
        }
        Ok(0)
    }

    fn clock(&mut self, clock: u64, into: u64) -> Outcome {
        let time = match clock {
            0 => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            _ => self.started.elapsed(),
        };
        self.memory
            .write_words(into, &[time.as_secs(), time.subsec_nanos().into()])
            .ok_or(EFAULT)?;
        Ok(0)
    }

    fn sleep(&self, time: u64) -> Outcome {
        let seconds = Duration::from_secs(self.field(time, 0)?);
        std::thread::sleep(seconds.saturating_add(Duration::from_nanos(self.field(time, 1)?)));
        Ok(0)
    }

    fn set_break(&mut self, end: u64) -> u64 {
        let old = self.heap.end.next_multiple_of(PAGE);
        let pages = end.checked_sub(self.heap.start);
        match pages.and_then(|size| self.memory.pages_of(self.heap.start, size)) {
            Some(pages) if pages.end <= old => self.memory.unmap(pages.end..old),
            Some(pages) if self.memory.is_free(&(old..pages.end)) => {
                self.memory.map(old..pages.end, Access::Write);
            }
            _ => return self.heap.end,
        }
        self.heap.end = end;
        end
    }

    fn map(&mut self, [address, size, protection, flags, file, offset]: [u64; 6]) -> Outcome {
        const SHARED: u64 = 1;
        const FIXED: u64 = 0x10;
        const ANONYMOUS: u64 = 0x20;
        if size == 0 || flags & (SHARED | ANONYMOUS) == SHARED {
            return Err(EINVAL);
        }
        let pages = if flags & FIXED == 0 {
            let hinted =
                self.memory.pages_of(address, size).filter(|pages| self.memory.is_free(pages));
            hinted.or_else(|| self.memory.find_free(size)).ok_or(ENOMEM)?
        } else {
            let pages = self.memory.pages_of(address, size).ok_or(ENOMEM)?;
            self.memory.zero(pages.clone());
            pages
        };
        if flags & ANONYMOUS == 0 {
            self.memory.map(pages.clone(), Access::Write);
            let into = self.memory.bytes_mut(pages.start, size).ok_or(EFAULT)?;
            self.files.read_at(file, into, offset)?;
        }
        self.memory.map(pages.clone(), access(protection));
        Ok(pages.start)
    }

    fn unmap(&mut self, pages: std::ops::Range<u64>) -> u64 {
        self.memory.unmap(pages);
        0
    }

    fn remap(&mut self, address: u64, size: u64, new_size: u64, flags: u64) -> Outcome {
        const MAY_MOVE: u64 = 1;
        let old = self.memory.pages_of(address, size).ok_or(EINVAL)?;
        match self.memory.pages_of(address, new_size) {
            Some(new) if new.end <= old.end => self.memory.unmap(new.end..old.end),
            Some(new) if self.memory.is_free(&(old.end..new.end)) => {
                self.memory.map(old.end..new.end, Access::Write);
            }
            _ if flags & MAY_MOVE == 0 => return Err(ENOMEM),
            _ => {
                let new = self.memory.find_free(new_size).ok_or(ENOMEM)?;
                self.memory.map(new.clone(), Access::Write);
                self.memory.copy(old.start, new.start, old.end - old.start).ok_or(EFAULT)?;
                self.memory.unmap(old);
                return Ok(new.start);
            }
        }
        Ok(address)
    }

    fn protect(&mut self, address: u64, size: u64, protection: u64) -> Outcome {
        self.memory.map(self.memory.pages_of(address, size).ok_or(ENOMEM)?, access(protection));
        Ok(0)
    }

    fn advise(&mut self, address: u64, size: u64, advice: u64) -> Outcome {
        const DONT_NEED: u64 = 4;
        let pages = self.memory.pages_of(address, size).ok_or(ENOMEM)?;
        if advice == DONT_NEED {
            self.memory.zero(pages);
        }
        Ok(0)
    }
}

fn access(protection: u64) -> Access {
    match protection & 3 {
        0 => Access::None,
        1 => Access::Read,
        _ => Access::Write,
    }
}

/// Maps the segments, and gives the address where the heap starts.
fn load(image: &Image, memory: &mut Memory) -> Option<u64> {
    let mut end = 0;
    for segment in &image.segments {
        let pages = memory.pages_of(segment.address, segment.size)?;
        end = end.max(pages.end);
        memory.map(pages.clone(), Access::Write);
        memory.write(segment.address, &segment.bytes)?;
        memory.map(pages, segment.access);
    }
    Some(end)
}

/// Maps the stack, fills in the arguments, environment and auxiliary vector, and gives its pointer.
fn build_stack(image: &Image, args: &[String], memory: &mut Memory) -> Option<u64> {
    let pages = memory.find_free(STACK_GUARD + STACK_SIZE)?;
    memory.map(pages.clone(), Access::None);
    memory.map(pages.start + STACK_GUARD..pages.end, Access::Write);
    // The zeroed bytes at the top serve as `AT_RANDOM`.
    let random = pages.end - 16;
    let mut top = random;
    let mut push = |text: &[u8]| {
        top = top.checked_sub(text.len() as u64 + 1)?;
        memory.write(top, text).map(|()| top)
    };
    let mut words = vec![args.len() as u64];
    for argument in args {
        words.push(push(argument.as_bytes())?);
    }
    words.push(0);
    for (name, value) in std::env::vars_os() {
        words.push(push(&[name.as_bytes(), b"=", value.as_bytes()].concat())?);
    }
    words.push(0);
    let (headers, count) = image.headers;
    // AT_PHDR, AT_PHENT, AT_PHNUM, AT_PAGESZ, AT_ENTRY, AT_RANDOM and AT_NULL.
    words.extend([3, headers, 4, 56, 5, count, 6, PAGE, 9, image.entry, 25, random, 0, 0]);
    let stack = top.checked_sub(8 * words.len() as u64)? & !15;
    memory.write_words(stack, &words).map(|()| stack)
}
