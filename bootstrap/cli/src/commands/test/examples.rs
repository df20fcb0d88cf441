//! Builds and runs the examples in a package's comments, each as a program that uses the package.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use radc_runner::{Executable, Exit, Streams};

use crate::arguments::Source;
use crate::compile::{Entry, Job};
use crate::diagnostics::Reported;
use crate::files::{self, Mode, is_a};

/// An example, and the file that it stands in.
pub struct Example(PathBuf, radc_tools::examples::Example);

impl Example {
    pub fn place(&self) -> String {
        format!("{}:{}", self.0.display(), self.1.line)
    }
}

/// The examples in the files under the package's folder.
pub fn find(job: &Job) -> Result<Vec<Example>> {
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
        found.extend(examples.map(|example| Example(path.clone(), example)));
    }
    Ok(found)
}

/// Runs one example. If it does not compile, its errors are shown and it fails.
pub fn run(package: &Job, Example(path, example): &Example) -> Result<Exit> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    // Its lines have the numbers of those in the real file, so messages name that too.
    let file = folder
        .path()
        .join(format!("example in {}", path.file_name().unwrap_or_default().display()));
    let mut source = Source { file, ..package.source.clone() };
    files::write(&source.file, example.program.as_bytes(), Mode::Plain)?;
    let root = std::path::absolute(package.root()?)?;
    match package.package_name()?.to_string_lossy().into_owned() {
        name if name == "std" => source.std = root.parent().map(Into::into),
        name => source.packages.push((name.replace('-', "_"), root)),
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
