//! Differential testing: a random program must do the same in every configuration.
//!
//! `RADC_SEEDS=FIRST..END` picks the programs, and `RADC_ONLY` keeps the configurations whose names
//! contain it. A program that fails is shrunk and left under `target/tmp/`.

#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;
mod seeds;

#[path = "random/edges.rs"]
mod edges;
#[path = "random/expressions.rs"]
mod expressions;
#[path = "random/generator.rs"]
mod generator;
#[path = "random/memory.rs"]
mod memory;
#[path = "random/statements.rs"]
mod statements;
#[path = "random/types.rs"]
mod types;
#[path = "random/vectors.rs"]
mod vectors;

use std::path::Path;
use std::{env, fs};

use libtest_mimic::Failed;

use crate::driver::{CONFIGURATIONS, Configuration, Outcome, finish, limited};

/// The configuration that the others are compared with.
const REFERENCE: Configuration = CONFIGURATIONS[0];

/// What a program does, or how its build failed.
fn behaviour(text: &str, configuration: &Configuration) -> Result<Outcome, Outcome> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let (source, program) = (folder.path().join("random.rad"), folder.path().join("program"));
    fs::write(&source, text).expect("the temporary folder can be written");
    let built = configuration.build(&source, &program);
    if built.status == Some(0) {
        Ok(finish(limited(&["-t 20"]).arg("run").arg(program), None))
    } else {
        Err(built)
    }
}

/// Removes statements and functions for as long as the program still shows the fault.
fn shrink(text: &str, fails: impl Fn(&str) -> bool) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    loop {
        let before = lines.len();
        for start in (0..lines.len()).rev() {
            // Without its step, a loop might never end.
            if lines[start].trim_start().starts_with('}')
                || lines[start].ends_with(statements::STEP_MARK)
            {
                continue;
            }
            let closes = |line: &&str| indent(line) <= indent(lines[start]) && !line.ends_with('{');
            let length = lines[start..].iter().position(closes).map_or(1, |last| last + 1);
            let shorter = [&lines[..start], &lines[start + length..]].concat();
            if fails(&shorter.join("\n")) {
                lines = shorter;
            }
        }
        if lines.len() == before {
            return lines.join("\n") + "\n";
        }
    }
}

fn try_seed(seed: u64) -> Result<(), Failed> {
    let text = generator::program(seed);
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random{seed}.rad"));
    let expected = behaviour(&text, &REFERENCE);
    if let Err(failure) | Ok(failure @ Outcome { status: None | Some(1..=100 | 102..), .. }) =
        &expected
    {
        fs::write(&kept, &text)?;
        return Err(format!("{} does not run:\n{}", kept.display(), failure.stderr).into());
    }
    let only = env::var("RADC_ONLY").unwrap_or_default();
    for configuration in CONFIGURATIONS[1..]
        .iter()
        .filter(|c| only.split(',').any(|name| c.to_string().contains(name)))
    {
        if behaviour(&text, configuration) != expected {
            let differs = |text: &str| {
                behaviour(text, &REFERENCE)
                    .is_ok_and(|ran| behaviour(text, configuration) != Ok(ran))
            };
            let small = if env::var_os("RADC_KEEP_WHOLE").is_some() {
                text
            } else {
                shrink(&text, differs)
            };
            fs::write(&kept, &small)?;
            let [expected, found] = [&REFERENCE, configuration].map(|way| {
                let (Ok(outcome) | Err(outcome)) = behaviour(&small, way);
                format!(
                    "{way}: {:?}\n{}{}",
                    outcome.status,
                    String::from_utf8_lossy(&outcome.stdout),
                    outcome.stderr
                )
            });
            return Err(format!("{} differs:\n{expected}{found}", kept.display()).into());
        }
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    seeds::run(0..200, try_seed)
}
