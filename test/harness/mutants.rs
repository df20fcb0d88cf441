//! The two front ends must refuse the same programs, and a lone error at the same line.
//!
//! Each seed damages one case of the corpus. Where both compilers accept the mutant, the RIL of
//! both must verify, and the two programs must behave alike. `RADC_SEEDS=FIRST..END` picks the
//! mutants. One that divides the compilers is left under `target/tmp/`.

#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;
#[path = "mutants/mutations.rs"]
mod mutations;
mod seeds;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use fastrand::Rng;
use libtest_mimic::Failed;
use walkdir::WalkDir;

use crate::driver::{CONFIGURATIONS, Outcome, executable, finish, radc};

/// Larger cases take longer, and show no more.
const MAX_CASE_SIZE: u64 = 6000;

/// With one of these, a program may rightly behave in more than one way, or reach outside itself.
const UNPREDICTABLE: &[&str] = &["unsafe", "undefined", "as usize", "free()", "fs", "os::", "time"];

/// The cases that are one file.
static CASES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let files = WalkDir::new("test").max_depth(2).sort_by_file_name().into_iter().flatten();
    let small = files.filter(|file| file.metadata().is_ok_and(|it| it.len() <= MAX_CASE_SIZE));
    small
        .map(|file| file.into_path())
        .filter(|path| path.extension() == Some("rad".as_ref()))
        .collect()
});

/// The line of the first position that the errors name in the mutant.
fn first_line(outcome: &Outcome) -> Option<&str> {
    let (_, position) = outcome.stderr.split_once("mutant.rad:")?;
    position.split(':').next()
}

/// Runs a program. Gives nothing if it is still running after a second, or writes without end.
fn run(program: &Path) -> Option<Outcome> {
    let script = r#"ulimit -c 0; ulimit -t 1; ulimit -f 2000; "$0" run "$1" > "$1.out"; end=$?; cat "$1.out"; exit $end"#;
    let outcome =
        finish(Command::new("sh").args(["-c", script]).arg(executable()).arg(program), None);
    let is_stopped = outcome.status.is_none_or(|status| status > 128);
    (!is_stopped && !outcome.stderr.contains("stack overflow")).then_some(outcome)
}

/// Has the self-hosted compiler write RIL, which the Rust compiler verifies as it reads.
fn verify_self_hosted(source: &Path, target: &str) -> Result<(), String> {
    let ril = source.with_extension("ril");
    let [mut write, mut read] = [radc(), radc()];
    write.args(["build", "--self-hosted", "--emit", "ril", "--target", target]);
    write.arg(source).arg("-o").arg(&ril);
    read.arg("check").arg(&ril);
    [write, read].iter_mut().try_for_each(|step| match finish(step, None) {
        Outcome { status: Some(0), .. } => Ok(()),
        failure => Err(format!("the self-hosted compiler's RIL:\n{}", failure.stderr)),
    })
}

fn compare(source: &Path, text: &str, target: &str) -> Result<(), String> {
    let modes = ["plain", "self-hosted"];
    let [first, second] = modes.map(|mode| {
        let way = CONFIGURATIONS.iter().find(|way| way.target == target && way.mode == mode);
        way.expect("each target has both").build(source, &source.with_file_name(mode))
    });
    let is_lone = first.stderr.lines().filter(|line| line.starts_with("error")).count() == 1;
    let has_crashed = [&first, &second].iter().any(|outcome| outcome.stderr.starts_with("panic: "));
    match (first.status, second.status) {
        (Some(0), Some(0)) => verify_self_hosted(source, target)?,
        (Some(1), Some(1)) if !has_crashed && !is_lone => return Ok(()),
        (Some(1), Some(1)) if !has_crashed && first_line(&first) == first_line(&second) => {
            return Ok(());
        }
        _ => return Err(format!("Rust:\n{}self-hosted:\n{}", first.stderr, second.stderr)),
    }
    // A wasm module takes the engine far longer to start than the interpreter takes to run it.
    if target == "wasm32" || UNPREDICTABLE.iter().any(|word| text.contains(word)) {
        return Ok(());
    }
    let [first, second] = modes.map(|mode| source.with_file_name(mode));
    match run(&first).and_then(|first| Some((first, run(&second)?))) {
        Some((first, second)) if first != second => {
            Err(format!("the runs differ\nRust: {first:?}\nself-hosted: {second:?}"))
        }
        _ => Ok(()),
    }
}

/// A case with one change. A case that is an error already is drawn less often, since it stays one.
fn mutant(random: &mut Rng) -> std::io::Result<String> {
    loop {
        let case = fs::read(&CASES[random.usize(..CASES.len())])?;
        let case = String::from_utf8_lossy(&case);
        if (!case.contains("// ERROR") || random.u8(..4) == 0)
            && let Some(text) = mutations::mutate(&case, random)
            && text.split_whitespace().ne(case.split_whitespace())
        {
            return Ok(text);
        }
    }
}

fn try_seed(seed: u64) -> Result<(), Failed> {
    let mut random = Rng::with_seed(seed);
    let text = mutant(&mut random)?;
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("mutant.rad");
    fs::write(&source, &text)?;
    let target = if random.bool() { "riscv64" } else { "wasm32" };
    compare(&source, &text, target).or_else(|difference| {
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant{seed}.rad"));
        fs::write(&kept, &text)?;
        Err(format!("{} on {target}\n{difference}", kept.display()).into())
    })
}

fn main() -> std::process::ExitCode {
    seeds::run(0..300, try_seed)
}
