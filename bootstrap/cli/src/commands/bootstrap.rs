//! `radc bootstrap`: rebuilds the self-hosted compiler until it reproduces itself.
//!
//! For each target, with each stage running as that target's code:
//!
//! ```text
//! seed          -> stage 1  -> stage 2 -> stage 3    stage 3  == stage 2
//! Rust compiler -> stage 1' -> stage 2'              stage 2' == stage 2
//! ```
//!
//! Then each stage 2 builds the other target's, which must come out the same again.

mod difference;
mod seed;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use radc_ril::{Arch, Target};
use radc_runner::{Executable, Streams};
use rayon::prelude::*;

use crate::arguments::Bootstrap;
use crate::files::{self, Mode};
use crate::self_hosted::{self, guest_path};

const TARGETS: [Target; 2] = [Target::WASM32, Target::RISCV64];
const LIBRARY: &str = "lib";

/// For each target: three stages from the seed, two from Rust, and one from the other target.
const STAGES: u64 = 12;

/// It shows only on a terminal.
static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(|| ProgressBar::new(STAGES));

/// A build of the self-hosted compiler.
struct Stage {
    /// Its folder under `build/`.
    name: &'static str,
    target: Target,
    bytes: Vec<u8>,
}

pub fn bootstrap(arguments: &Bootstrap) -> Result<()> {
    // Away from the sources, radc verifies the copy that it carries.
    let in_sources = Path::new(LIBRARY).join("radc.rad").exists();
    ensure!(
        in_sources || !arguments.update_seed,
        "there is no lib/radc.rad here: run this in radc's sources"
    );
    let library = &if in_sources { LIBRARY.into() } else { crate::library::unpack()? };
    let seed = match arguments.update_seed {
        // The old seed may be unable to build today's sources.
        true => {
            PROGRESS.inc_length(2);
            Stage::from_rust(library, Target::WASM32)?.build(library, "seed", Target::WASM32)?
        }
        false => Stage {
            name: "seed",
            target: Target::WASM32,
            bytes: if in_sources { seed::read()? } else { seed::built_in()? },
        },
    };
    let lines = TARGETS.par_iter().map(|&target| fixed_point(library, &seed, target));
    let fixed = lines.collect::<Vec<_>>().into_iter().collect::<Result<Vec<Stage>>>()?;
    [(&fixed[0], &fixed[1]), (&fixed[1], &fixed[0])].par_iter().try_for_each(|(host, other)| {
        host.build(library, "stage3-cross", other.target)?.must_equal(other)
    })?;
    PROGRESS.finish_and_clear();
    writeln!(
        io::stdout(),
        "fixed point: stage 2 is the same from the seed, from Rust, from itself and from either host"
    )?;
    if arguments.update_seed {
        seed::replace(&fixed[0].bytes, &crate::library::hash(library)?)?;
        writeln!(io::stdout(), "the seed is now stage 2")?;
    }
    Ok(())
}

/// Runs both lines for one target, and gives its stage 2.
fn fixed_point(library: &Path, seed: &Stage, target: Target) -> Result<Stage> {
    let from_seed = || {
        let second = seed.build(library, "stage1", target)?.build(library, "stage2", target)?;
        second.build(library, "stage3", target)?.must_equal(&second)?;
        anyhow::Ok(second)
    };
    let from_rust = || Stage::from_rust(library, target)?.build(library, "stage2-rust", target);
    let (second, diverse) = rayon::join(from_seed, from_rust);
    let second = second?;
    diverse?.must_equal(&second)?;
    Ok(second)
}

fn path(name: &str, target: Target) -> PathBuf {
    let file = if target.arch == Arch::Wasm32 { "radc.wasm" } else { "radc.rv64" };
    ["build", name, file].iter().collect()
}

impl Stage {
    fn from_rust(library: &Path, target: Target) -> Result<Stage> {
        let (name, start) = ("stage1-rust", Instant::now());
        let bytes = self_hosted::build(library, target)?;
        Stage { name, target, bytes }.record(start)
    }

    /// Runs this compiler on the sources.
    fn build(&self, library: &Path, name: &'static str, target: Target) -> Result<Stage> {
        let start = Instant::now();
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let output = folder.path().join("radc");
        let [root, std, out] = [&library.join("radc.rad"), library, &output].map(guest_path);
        let args =
            ["radc", "build", &root?, "--std", &std?, "--target", &target.to_string(), "-o", &out?];
        let exit = Executable::load(&self.bytes)?.run(&args.map(String::from), Streams::Capture)?;
        if exit.status != 0 {
            let (builder, errors) = (self.name, String::from_utf8_lossy(&exit.stderr));
            bail!("{builder} on {} cannot build {name} for {target}:\n{errors}", self.target);
        }
        Stage { name, target, bytes: files::read(&output)? }.record(start)
    }

    /// Keeps the stage under `build/`, and prints its line of the table.
    fn record(self, start: Instant) -> Result<Stage> {
        let path = path(self.name, self.target);
        files::write_with_folders(&path, &self.bytes, Mode::Executable)?;
        let (seconds, size, hash) =
            (start.elapsed().as_secs_f64(), self.bytes.len(), files::sha256(&self.bytes));
        let line = format!("{:<28} {seconds:5.2} s {size:>9} B  {hash}", path.display());
        PROGRESS.suspend(|| writeln!(io::stdout(), "{line}"))?;
        PROGRESS.inc(1);
        Ok(self)
    }

    fn must_equal(&self, other: &Stage) -> Result<()> {
        if self.bytes != other.bytes {
            let [this, that] = [self, other].map(|stage| path(stage.name, stage.target));
            let place = difference::locate(&self.bytes, &other.bytes);
            bail!("{} differs from {}, first {place}", this.display(), that.display());
        }
        Ok(())
    }
}
