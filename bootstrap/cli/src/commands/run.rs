//! `radc run`.

use std::io::{self, Write};

use anyhow::Result;
use radc_emulator::Stats;
use radc_ril::{Arch, Target};
use radc_runner::{Executable, Streams, is_built, is_wasm};

use crate::arguments::{Run, refuse};
use crate::compile::Job;
use crate::files::is_a;
use crate::{backtrace, files};

/// Gives the program's exit status.
pub fn run(arguments: &Run) -> Result<u8> {
    let Run { source, stats, args } = arguments;
    // wasmtime compiles to machine code, where RV64 is interpreted.
    let target = source.runnable_target_or(if *stats { Target::RISCV64 } else { Target::WASM32 });
    let contents = (!is_a(&source.file, "rad")).then(|| files::read(&source.file)).transpose()?;
    let built = contents
        .filter(|bytes| is_built(bytes) && !(is_wasm(bytes) && target.arch == Arch::Riscv64));
    // The instructions that are counted are those of an ordinary build.
    let job = Job { wants_backtraces: !stats, ..Job::program(source, target) };
    let bytes = built.map_or_else(|| job.compile(), Ok)?;
    let program = job.timed("loading", || Executable::load(&bytes))?;
    // Rust ignores this signal, so a wasm program would go on writing to a pipe that has closed.
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let args = [&[source.file.display().to_string()], args.as_slice()].concat();
    let status = match (&program, stats) {
        (_, false) => {
            backtrace::run(&program, job.stack_map.get(), &args, Streams::Inherit)?.status
        }
        (Executable::Wasm(_), true) => {
            refuse("--stats counts RV64 instructions: use --target riscv64")
        }
        (Executable::Rv64(program), true) => {
            let exit = program.run(&args, radc_emulator::Streams::Inherit, Stats::On)?;
            print_stats(&exit.instructions)?;
            exit.status
        }
    };
    Ok(status as u8)
}

fn print_stats(instructions: &[(String, u64)]) -> io::Result<()> {
    let total: u64 = instructions.iter().map(|(_, count)| count).sum();
    let mut out = io::BufWriter::new(io::stderr());
    writeln!(out, "{total:>15} instructions")?;
    for (function, count) in instructions {
        writeln!(out, "{count:>15} {:5.1}%  {function}", *count as f64 * 100.0 / total as f64)?;
    }
    out.flush()
}
