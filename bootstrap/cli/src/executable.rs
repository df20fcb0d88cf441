//! Runs a built program of either target: wasm on wasmtime, RV64 on our interpreter.

use anyhow::Result;
use radc_emulator::Stats;
pub use radc_runner::{Exit, Streams};

const WASM_MAGIC: &[u8] = b"\0asm";
const ELF_MAGIC: &[u8] = b"\x7fELF";

/// A program, ready to run any number of times.
pub enum Executable {
    Wasm(radc_runner::Module),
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
    pub fn load(bytes: &[u8]) -> Result<Executable> {
        Ok(match is_wasm(bytes) {
            true => Executable::Wasm(radc_runner::Module::new(bytes)?),
            false => Executable::Rv64(radc_emulator::Program::load(bytes)?),
        })
    }

    /// Runs it to its end; `args[0]` is the program.
    pub fn run(&self, args: &[String], streams: Streams) -> Result<Exit> {
        match self {
            Executable::Wasm(module) => module.run(args, streams),
            Executable::Rv64(program) => {
                let streams = match streams {
                    Streams::Inherit => radc_emulator::Streams::Inherit,
                    Streams::Capture => radc_emulator::Streams::Capture,
                };
                let exit = program.run(args, streams, Stats::Off)?;
                let radc_emulator::Exit { status, stdout, stderr, .. } = exit;
                Ok(Exit { status, stdout, stderr, ..Exit::default() })
            }
        }
    }
}
