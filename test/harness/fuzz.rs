//! Damaged input of every kind must give an output or an error: never a crash, a hang or a run on
//! memory.
//!
//! Each seed damages the bytes of one sample. `RADC_SEEDS=FIRST..END` picks them, and `RADC_ONLY`
//! names the readers. An input that goes wrong is left under `target/tmp/`.

#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;
mod seeds;

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{env, fs};

use fastrand::Rng;
use libtest_mimic::Failed;
use walkdir::WalkDir;

use crate::driver::{finish, limited, radc};

/// Each reader's extension, and the `--emit` that makes a sample for it from source.
const READERS: [(&str, &str); 5] =
    [("rad", ""), ("ril", "ril"), ("rilb", "rilb"), ("wasm", "exe"), ("wat", "asm")];
/// Larger samples take longer, and show no more.
const MAX_SOURCE_SIZE: u64 = 4000;

/// A file of the repository, and for each reader the sample that is made of it at first use.
struct Origin {
    path: PathBuf,
    samples: [OnceLock<Option<Vec<u8>>>; READERS.len()],
}

/// The small cases of the corpus, and those of the passes.
static ORIGINS: LazyLock<Vec<Origin>> = LazyLock::new(|| {
    let walk = |folder| WalkDir::new(folder).max_depth(2).sort_by_file_name().into_iter().flatten();
    let files = ["test", "bootstrap/opt/cases"].into_iter().flat_map(walk);
    let small = files.filter(|file| file.metadata().is_ok_and(|it| it.len() <= MAX_SOURCE_SIZE));
    let paths = small.map(walkdir::DirEntry::into_path);
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "rad" || it == "ril"));
    paths.map(|path| Origin { path, samples: Default::default() }).collect()
});

impl Origin {
    /// There is none where the case does not build.
    fn sample(&self, reader: usize) -> Option<&[u8]> {
        let (extension, emit) = READERS[reader];
        let make = || {
            if self.path.extension()? == extension {
                return fs::read(&self.path).ok();
            }
            // Half of the RIL is for each target, and half is not yet optimised.
            let variant = self.path.as_os_str().len();
            let is_wasm = extension.starts_with('w') || variant.is_multiple_of(2);
            let mut build = radc();
            build.arg("build").arg(&self.path).args(["--emit", emit, "-o", "-", "--target"]);
            build.arg(if is_wasm { "wasm32" } else { "riscv64" });
            let built = finish(build.args((variant % 4 < 2).then_some("-O0")), None);
            (built.status == Some(0)).then_some(built.stdout)
        };
        self.samples[reader].get_or_init(make).as_deref().filter(|bytes| bytes.len() > 50)
    }
}

/// Changes a byte, or cuts or copies a stretch. A word often takes another's place, which keeps text readable.
fn damage(bytes: &mut Vec<u8>, rng: &mut Rng) {
    const EXTREMES: [&[u8]; 6] = [
        b"0",
        b"-1",
        b"4294967295",
        b"2147483648",
        b"9223372036854775807",
        b"\xff\xff\xff\xff\x0f",
    ];
    let word = |bytes: &[u8], at: usize| {
        let is_gap = |byte: &u8| b" \n;,()".contains(byte);
        bytes[..at].iter().rposition(is_gap).map_or(0, |gap| gap + 1)
            ..bytes[at..].iter().position(is_gap).map_or(at, |n| at + n)
    };
    let [at, other] = [(); 2].map(|()| rng.usize(..bytes.len()));
    let stretch = |at: usize, rng: &mut Rng| at..bytes.len().min(at + rng.usize(1..12));
    let (range, replacement) = match rng.u32(..8) {
        0 => (at..at + 1, vec![rng.u8(..)]),
        1 => (at..at + 1, vec![bytes[at] ^ 1 << rng.u32(..3)]),
        2 => (stretch(at, rng), Vec::new()),
        3 => (at..at, bytes[stretch(other, rng)].to_vec()),
        4 => (word(bytes, at), EXTREMES[rng.usize(..EXTREMES.len())].to_vec()),
        _ => {
            let alike =
                (other..bytes.len()).find(|&start| bytes[start] == bytes[word(bytes, at).start]);
            (word(bytes, at), bytes[word(bytes, alike.unwrap_or(other))].to_vec())
        }
    };
    bytes.splice(range, replacement);
}

/// A command, with the flags that follow its file.
fn command_for(extension: &str, rng: &mut Rng) -> Vec<&'static str> {
    let mut command = match (extension, rng.u32(..8)) {
        ("rad", 0) => return vec!["fmt", "--check"],
        ("rad", 1) => vec!["build", "--self-hosted"],
        ("rad", 2) => vec!["build", "-g"],
        ("rad" | "ril" | "rilb", 3..=5) => vec!["build", "--emit", "asm", "--target", "wasm32"],
        (_, 6) => vec!["build", "--emit", "asm", "--march", "rv64gcv_zba_zbb"],
        ("ril" | "rilb", _) => vec!["build", "--emit", "asm"],
        _ => vec!["build"],
    };
    command.extend((rng.u32(..3) == 0).then_some("-O0"));
    command.extend(["-o", "/dev/null"]);
    command
}

fn try_seed(seed: u64) -> Result<(), Failed> {
    let (mut rng, only) = (Rng::with_seed(seed), env::var("RADC_ONLY").ok());
    let is_wanted = |&reader: &usize| {
        only.as_ref().is_none_or(|names| names.split(',').any(|name| name == READERS[reader].0))
    };
    let readers: Vec<usize> = (0..READERS.len()).filter(is_wanted).collect();
    let reader = rng.choice(readers).ok_or("RADC_ONLY names no reader")?;
    let mut tries = std::iter::repeat_with(|| ORIGINS[rng.usize(..ORIGINS.len())].sample(reader));
    let mut bytes = tries.by_ref().take(1000).flatten().next().ok_or("no case builds")?.to_vec();
    (0..rng.u32(1..3)).for_each(|_| damage(&mut bytes, &mut rng));

    let extension = READERS[reader].0;
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz{seed}.{extension}"));
    fs::write(&path, bytes)?;
    let args = command_for(extension, &mut rng);
    let outcome =
        finish(limited(&["-t 20", "-v 4000000"]).arg(args[0]).arg(&path).args(&args[1..]), None);
    // The self-hosted compiler's own panic would show as a refusal.
    if !matches!(outcome.status, Some(0..=2)) || outcome.stderr.starts_with("panic: ") {
        let (args, path) = (args.join(" "), path.display());
        return Err(format!("{args} {path}: {:?}\n{}", outcome.status, outcome.stderr).into());
    }
    Ok(fs::remove_file(path)?)
}

fn main() -> std::process::ExitCode {
    seeds::run(0..1000, try_seed)
}
