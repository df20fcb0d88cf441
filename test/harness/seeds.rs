//! Runs a seeded test once for each seed.

use std::ops::Range;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};

/// `RADC_SEEDS=FIRST..END` takes the place of `default`.
pub fn run(default: Range<u64>, try_seed: fn(u64) -> Result<(), Failed>) -> ExitCode {
    let parse = |text: String| {
        text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?))
    };
    let seeds =
        std::env::var("RADC_SEEDS").map_or(Some(default), parse).expect("RADC_SEEDS is FIRST..END");
    let trials = seeds.map(|seed| Trial::test(format!("seed {seed}"), move || try_seed(seed)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
