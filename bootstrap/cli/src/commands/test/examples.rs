//! Builds and runs the examples in a package's comments, each as a program that uses the package.

use std::path::Path;

use anyhow::{Context, Result};
use radc_runner::{Executable, Exit, Streams};

use crate::arguments::Source;
use crate::compile::{Entry, Job};
use crate::diagnostics::Reported;
use crate::files::{self, Mode, is_a};

/// The `file:line` and the program of each example in the files under the package's folder.
pub fn find(job: &Job) -> Result<Vec<(String, String)>> {
    // Only the Rust front end says which files it read.
    if job.source.self_hosted {
        let source = Source { self_hosted: false, ..job.source.clone() };
        let job = Job { entry: Entry::Tests, ..Job::program(&source, job.target) };
        return job.check().and_then(|()| find(&job));
    }
    let (root, mut found) = (job.root()?, Vec::new());
    let folder = root.parent().unwrap_or(Path::new(""));
    for path in
        job.dependencies().iter().filter(|path| is_a(path, "rad") && path.starts_with(folder))
    {
        let examples = radc_tools::examples::find(&files::read_text(path)?).into_iter();
        found.extend(
            examples
                .map(|example| (format!("{}:{}", path.display(), example.line), example.program)),
        );
    }
    Ok(found)
}

/// Runs one example. If it does not compile, its errors are shown and it fails.
pub fn run(package: &Job, program: &str) -> Result<Exit> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut source = Source { file: folder.path().join("example.rad"), ..package.source.clone() };
    files::write(&source.file, program.as_bytes(), Mode::Plain)?;
    let root = std::path::absolute(package.root()?)?;
    match package.package_name()?.to_string_lossy().into_owned() {
        name if name == "std" => source.std = root.parent().map(Into::into),
        name => source.packages.push((name, root)),
    }
    let job = Job { wants_backtraces: true, ..Job::program(&source, package.target) };
    match job.compile() {
        Ok(bytes) => {
            let (program, args) = (Executable::load(&bytes)?, ["example".to_owned()]);
            crate::backtrace::run(&program, job.stack_map.get(), &args, Streams::Capture)
        }
        Err(error) if error.is::<Reported>() => Ok(Exit { status: 1, ..Exit::default() }),
        Err(error) => Err(error),
    }
}
