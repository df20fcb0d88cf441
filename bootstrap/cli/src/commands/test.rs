//! `radc test`: starts the test program once for each test, so that a panic ends only that one.

mod examples;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use radc_ril::Target;
use radc_runner::{Executable, Exit, Streams};
use rayon::prelude::*;

use self::examples::Example;
use crate::arguments::Test;
use crate::backtrace;
use crate::compile::{Entry, Job};
use crate::diagnostics::Reported;

enum Case {
    /// The `@test` function with this index.
    Function(usize),
    /// An example in a comment.
    Example(Example),
}

pub fn test(Test { source, filter }: &Test) -> Result<()> {
    source.require_package("`radc test`");
    let target = source.runnable_target_or(Target::WASM32);
    let job = Job { entry: Entry::Tests, wants_backtraces: true, ..Job::program(source, target) };
    let program = Executable::load(&job.compile()?)?;
    let name = source.file.display().to_string();
    let mut cases = list(&job, &program, &name)?;
    cases.retain(|(path, _)| filter.as_ref().is_none_or(|filter| path.contains(filter)));

    // It shows only on a terminal.
    let progress = ProgressBar::new(cases.len() as u64);
    let exits = cases.par_iter().with_max_len(1).map(|(_, case)| match case {
        Case::Function(index) => {
            let args = [name.clone(), index.to_string()];
            backtrace::run(&program, job.stack_map.get(), &args, Streams::Capture)
        }
        Case::Example(example) => examples::run(&job, example),
    });
    let exits = exits.inspect(|_| progress.inc(1)).collect::<Result<Vec<Exit>>>();
    progress.finish_and_clear();
    report(&cases, &exits?)
}

/// Each test and example, with its path.
fn list(job: &Job, program: &Executable, name: &str) -> Result<Vec<(String, Case)>> {
    let Exit { status, stdout, stderr, .. } = program.run(&[name.into()], Streams::Capture)?;
    ensure!(status == 0, "cannot list the tests: {}", String::from_utf8_lossy(&stderr));
    let paths = String::from_utf8_lossy(&stdout);
    let functions =
        paths.lines().zip(0..).map(|(path, index)| (path.into(), Case::Function(index)));
    let examples = examples::find(job)?.into_iter();
    Ok(functions.chain(examples.map(|example| (example.place(), Case::Example(example)))).collect())
}

/// Shows the output of those that failed, and the counts.
fn report(cases: &[(String, Case)], exits: &[Exit]) -> Result<()> {
    let (mut out, mut failed) = (io::stdout().lock(), 0);
    for ((path, _), exit) in cases.iter().zip(exits).filter(|(_, exit)| exit.status != 0) {
        failed += 1;
        writeln!(out, "FAILED {path}")?;
        for text in [&exit.stdout, &exit.stderr].map(|stream| String::from_utf8_lossy(stream)) {
            text.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
    }
    writeln!(out, "{} passed, {failed} failed", cases.len() - failed)?;
    if failed == 0 { Ok(()) } else { Err(Reported.into()) }
}
