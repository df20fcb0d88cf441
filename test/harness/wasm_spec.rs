//! Runs the WebAssembly specification's `.wast` scripts through the RV64 translation.
//!
//! Each module and the commands on it become one program, which does a command, writes its results,
//! and goes on to the next. After a trap the interpreter starts the program again with its memory
//! kept. Commands that need several instances linked together are skipped.

#[path = "wasm_spec/script.rs"]
mod script;
#[path = "wasm_spec/session.rs"]
mod session;
#[path = "wasm_spec/tally.rs"]
mod tally;
#[path = "wasm_spec/values.rs"]
mod values;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use rayon::prelude::*;

use crate::tally::MODES;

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
        let failed = tally
            .describe(&text, mode)
            .inspect(|failure| println!("{}:{failure}", path.display()))
            .count();
        [tally.passed, failed, tally.skipped]
    });
    let [passed, failed, skipped] =
        counts.reduce(|| [0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
