//! Runs the WebAssembly specification's `.wast` scripts through the RV64 translation.
//!
//! Each module and the commands on it become one program, which does a command, writes its results,
//! and goes on to the next. After a trap the interpreter starts the program again with its memory
//! kept. Commands that need several instances linked together are skipped.

#[path = "wasm_spec/script.rs"]
mod script;
#[path = "wasm_spec/session.rs"]
mod session;
#[path = "wasm_spec/values.rs"]
mod values;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use radc_ril::Target;
use rayon::prelude::*;

/// One way to translate a module.
#[derive(Clone, Copy)]
struct Mode {
    march: &'static str,
    optimise: bool,
}

const MODES: [Mode; 4] = [
    Mode { march: "rv64gc", optimise: true },
    Mode { march: "rv64gc", optimise: false },
    Mode { march: "rv64gcv", optimise: true },
    Mode { march: "rv64gcv", optimise: false },
];

impl Mode {
    fn target(self) -> Target {
        Target::RISCV64.with_march(self.march).expect("each mode's ISA string is valid")
    }
}

/// How a script's commands went.
#[derive(Default)]
struct Tally {
    passed: usize,
    skipped: usize,
    /// The byte offset of each command that failed, and why.
    failures: Vec<(usize, String)>,
}

impl Tally {
    fn record(&mut self, offset: usize, outcome: Result<(), String>) {
        match outcome {
            Ok(()) => self.passed += 1,
            Err(why) => self.failures.push((offset, why)),
        }
    }
}

fn main() -> ExitCode {
    let named =
        env::args().skip(1).flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name());
    let paths = named.map(|entry| entry.expect("the scripts can be read").into_path());
    let paths: Vec<PathBuf> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "wast"))
        .collect();
    let runs: Vec<_> = paths.iter().flat_map(|path| MODES.map(|mode| (path, mode))).collect();
    let counts = runs.par_iter().with_max_len(1).map(|&(path, mode)| {
        let text = fs::read_to_string(path).expect("a script is UTF-8");
        let tally = script::run(&text, mode);
        for (offset, why) in &tally.failures {
            let (line, level) = (
                text[..*offset].matches('\n').count() + 1,
                if mode.optimise { "" } else { " -O0" },
            );
            println!("{}:{line} [{}{level}]: {why}", path.display(), mode.march);
        }
        [tally.passed, tally.failures.len(), tally.skipped]
    });
    let [passed, failed, skipped] =
        counts.reduce(|| [0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
