//! `radc test`: starts the test program once for each test, so that a panic ends only that one.

mod examples;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use radc_ril::Target;
use rayon::prelude::*;

use crate::arguments::Test;
use crate::compile::{Entry, Job};
use crate::diagnostics::Reported;
use crate::executable::{Executable, Exit, Streams};

enum Case {
    /// The `@test` function with this index.
    Function(usize),
    /// The program of an example in a comment.
    Example(String),
}

pub fn test(arguments: &Test) -> Result<()> {
    let Test { source, filter } = arguments;
    let target = source.target_or(Target::WASM32);
    let job = Job { entry: Entry::Tests, wants_backtraces: true, ..Job::program(source, target) };
    let program = Executable::load(&job.compile()?)?;
    let name = source.file.display().to_string();
    let listing = program.run(std::slice::from_ref(&name), Streams::Capture)?;
    ensure!(
        listing.status == 0,
        "cannot list the tests: {}",
        String::from_utf8_lossy(&listing.stderr)
    );

    let listing = String::from_utf8_lossy(&listing.stdout);
    let wanted = |path: &str| filter.as_ref().is_none_or(|filter| path.contains(filter));
    let functions =
        listing.lines().enumerate().map(|(index, path)| (path.to_owned(), Case::Function(index)));
    let examples =
        examples::find(&job)?.into_iter().map(|(place, text)| (place, Case::Example(text)));
    let tests: Vec<(String, Case)> =
        functions.chain(examples).filter(|(path, _)| wanted(path)).collect();
    // It shows only on a terminal.
    let progress = indicatif::ProgressBar::new(tests.len() as u64);
    let exits = tests.par_iter().with_max_len(1).map(|(_, case)| match case {
        Case::Function(index) => program.run(&[name.clone(), index.to_string()], Streams::Capture),
        Case::Example(text) => examples::run(&job, text),
    });
    let exits = exits.inspect(|_| progress.inc(1)).collect::<Result<Vec<Exit>>>()?;
    progress.finish_and_clear();

    let (mut out, mut failed) = (io::stdout().lock(), 0);
    for ((path, _), exit) in tests.iter().zip(&exits).filter(|(_, exit)| exit.status != 0) {
        failed += 1;
        writeln!(out, "FAILED {path}")?;
        for stream in [&exit.stdout, &exit.stderr] {
            String::from_utf8_lossy(stream)
                .lines()
                .try_for_each(|line| writeln!(out, "    {line}"))?;
        }
    }
    writeln!(out, "{} passed, {failed} failed", tests.len() - failed)?;
    if failed == 0 { Ok(()) } else { Err(Reported.into()) }
}
