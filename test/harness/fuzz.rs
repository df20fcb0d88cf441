//! Damaged input of every kind must give an output or an error: never a crash or a hang.
//!
//! Each seed damages the bytes of one sample. `RADC_SEEDS=FIRST..END` picks them, and one that goes
//! wrong is left under `target/tmp/`.

#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;
mod seeds;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use fastrand::Rng;
use libtest_mimic::Failed;

use crate::driver::{finish, radc};

const SOURCES: [&str; 6] = [
    "examples/shapes.rad",
    "test/spec/error_try_forms.rad",
    "test/spec/match_nested.rad",
    "test/spec/trait_objects.rad",
    "test/spec/const_pointers_and_tables.rad",
    "test/spec/unsafe_raw_pointers.rad",
];
const TARGETS: [&str; 2] = ["riscv64", "wasm32"];

/// The extension and the bytes of each sample: the sources, what they compile to, and the passes' cases.
static SAMPLES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let mut samples = Vec::new();
    for (source, target) in SOURCES.into_iter().zip(TARGETS.into_iter().cycle()) {
        samples.push(("rad", fs::read(source).expect("the sample exists")));
        for (extension, emit, target) in
            [("ril", "ril", target), ("rilb", "rilb", target), ("wasm", "exe", "wasm32")]
        {
            let built = finish(
                radc().args(["build", source, "--emit", emit, "--target", target, "-o", "-"]),
                None,
            );
            assert_eq!(built.status, Some(0), "{}", built.stderr);
            samples.push((extension, built.stdout));
        }
    }
    let cases =
        walkdir::WalkDir::new("bootstrap/opt/cases").sort_by_file_name().into_iter().flatten();
    let cases =
        cases.filter(|file| file.path().extension().is_some_and(|extension| extension == "ril"));
    samples.extend(
        cases.step_by(2).map(|file| ("ril", fs::read(file.path()).expect("the case can be read"))),
    );
    samples
});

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

fn try_seed(seed: u64) -> Result<(), Failed> {
    let mut rng = Rng::with_seed(seed);
    let (extension, mut bytes) = SAMPLES[rng.usize(..SAMPLES.len())].clone();
    (0..rng.u32(1..3)).for_each(|_| damage(&mut bytes, &mut rng));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz{seed}.{extension}"));
    fs::write(&path, bytes)?;
    let emit = if extension == "ril" { "asm" } else { "exe" };
    let flags = ["--emit", emit, "--target", TARGETS[rng.usize(..2)], "-o", "/dev/null"];
    let mut command = Command::new("timeout");
    let outcome = finish(
        command.args(["20", env!("CARGO_BIN_EXE_radc"), "build"]).arg(&path).args(flags),
        None,
    );
    if !matches!(outcome.status, Some(0..=2)) {
        return Err(format!(
            "{} {}: {:?}\n{}",
            path.display(),
            flags.join(" "),
            outcome.status,
            outcome.stderr
        )
        .into());
    }
    Ok(fs::remove_file(path)?)
}

fn main() -> std::process::ExitCode {
    seeds::run(0..1000, try_seed)
}
