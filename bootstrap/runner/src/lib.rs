//! Runs a built program of either target: wasm on wasmtime, RV64 on our interpreter.

mod wasm;

use anyhow::Result;
use radc_emulator::Stats;
pub use radc_emulator::Streams;
pub use wasm::{MAX_FRAMES, Module};

const WASM_MAGIC: &[u8] = b"\0asm";
const ELF_MAGIC: &[u8] = b"\x7fELF";

/// How a program ended.
#[derive(Debug, Default)]
pub struct Exit {
    /// Its exit status; 134 after a trap.
    pub status: i32,
    /// Its standard output, if captured.
    pub stdout: Vec<u8>,
    /// Its standard error, if captured.
    pub stderr: Vec<u8>,
    /// The calls that were under way.
    pub stack: Stack,
}

/// The calls that were under way when a program exited or trapped.
#[derive(Debug, Default)]
pub struct Stack {
    /// Where each stands in the module, innermost first.
    pub offsets: Vec<u32>,
    /// Whether a trap ended them.
    pub has_trapped: bool,
}

/// A program, ready to run any number of times.
pub enum Executable {
    /// A WASI module.
    Wasm(Module),
    /// A Linux executable.
    Rv64(radc_emulator::Program),
}

/// Whether a file that starts so is a wasm module.
pub fn is_wasm(bytes: &[u8]) -> bool {
    bytes.starts_with(WASM_MAGIC)
}

/// Whether a file that starts so is a built program.
pub fn is_built(bytes: &[u8]) -> bool {
    is_wasm(bytes) || bytes.starts_with(ELF_MAGIC)
}

impl Executable {
    /// Compiles or decodes a built program.
    pub fn load(bytes: &[u8]) -> Result<Executable> {
        Ok(match is_wasm(bytes) {
            true => Executable::Wasm(Module::new(bytes)?),
            false => Executable::Rv64(radc_emulator::Program::load(bytes)?),
        })
    }

    /// Runs it to its end; `args[0]` is the program.
    pub fn run(&self, args: &[String], streams: Streams) -> Result<Exit> {
        match self {
            Executable::Wasm(module) => module.run(args, streams),
            Executable::Rv64(program) => {
                let exit = program.run(args, streams, Stats::Off)?;
                let radc_emulator::Exit { status, stdout, stderr, .. } = exit;
                Ok(Exit { status, stdout, stderr, ..Exit::default() })
            }
        }
    }
}
