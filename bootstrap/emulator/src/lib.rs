//! An interpreter for static RV64 Linux programs: RV64GC with Zba, Zbb, Zbs and Zicond, and the
//! part of V that our back end emits.
//!
//! Code is decoded once, when the program is loaded, so it cannot change or be mapped later.
//! Arithmetic rounds to nearest and raises no flags; conversions to integers take every mode.

mod compressed;
mod decode;
mod execute;
mod float;
mod image;
mod linux;
mod memory;
mod vector;

use std::fmt;

use execute::{Hart, Stop};
use image::Image;
use linux::Process;

/// Where a program's standard streams lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Streams {
    /// To those of this process.
    Inherit,
    /// The input is empty, and the output goes into the [`Exit`].
    Capture,
}

/// Whether to count instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stats {
    /// Run at full speed.
    Off,
    /// Fill [`Exit::instructions`].
    On,
}

/// How a program ended.
#[derive(Debug, Default)]
pub struct Exit {
    /// Its exit status; 128 plus the signal's number if one killed it.
    pub status: i32,
    /// Its standard output, if captured.
    pub stdout: Vec<u8>,
    /// Its standard error, if captured.
    pub stderr: Vec<u8>,
    /// Instructions executed by function name, most first.
    pub instructions: Vec<(String, u64)>,
}

/// Why a program could not be started.
#[derive(Debug)]
pub enum Error {
    /// The file is not one that we run.
    Format(&'static str),
    /// The host has no room for the program's memory.
    OutOfMemory,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Format(reason) => write!(out, "not a static RV64 executable: {reason}"),
            Error::OutOfMemory => out.write_str("no room for the program's memory"),
        }
    }
}

impl std::error::Error for Error {}

/// A decoded program, ready to run any number of times.
pub struct Program {
    image: Image,
}

impl Program {
    /// Reads and decodes an ELF executable.
    pub fn load(elf: &[u8]) -> Result<Program, Error> {
        Image::parse(elf).map(|image| Program { image })
    }

    /// Runs the program with this process's environment and files; `args[0]` is the program.
    pub fn run(&self, args: &[String], streams: Streams, stats: Stats) -> Result<Exit, Error> {
        self.execute(args, streams, stats, None)
    }

    /// Runs the program, and whenever it exits with `status` starts it again with its memory as it
    /// was left. A test can then see what a trap left behind.
    pub fn run_past(&self, status: i32, streams: Streams) -> Result<Exit, Error> {
        self.execute(&[String::new()], streams, Stats::Off, Some(status))
    }

    fn execute(
        &self,
        args: &[String],
        streams: Streams,
        stats: Stats,
        again_after: Option<i32>,
    ) -> Result<Exit, Error> {
        let code = &self.image.code;
        let mut hart = Hart::new(self.image.entry);
        let mut process = Process::start(&self.image, args, streams, &mut hart)?;
        let mut counts = vec![0; if stats == Stats::On { code.len() } else { 0 }];
        let first_registers = hart.registers;
        let status = loop {
            let stop = match stats {
                Stats::Off => hart.run::<false>(code, &mut process.memory, &mut counts),
                Stats::On => hart.run::<true>(code, &mut process.memory, &mut counts),
            };
            let status = match stop {
                Stop::SystemCall => process.system_call(&mut hart),
                Stop::Fault(fault) => process.raise(fault, &mut hart, &self.image),
            };
            match status {
                None => {}
                Some(_) if status == again_after => {
                    (hart.registers, hart.pc) = (first_registers, self.image.entry)
                }
                Some(status) => break status,
            }
        };
        let [stdout, stderr] = process.into_captured();
        Ok(Exit { status, stdout, stderr, instructions: self.image.by_function(&counts) })
    }
}
