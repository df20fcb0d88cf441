//! Rust's own library is the oracle for printing and parsing floats, and for the maths functions.
//!
//! `RADC_FLOATS=N` sets how many seeded values each test takes. `floats.rad` gives the answers.

#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;

use std::path::Path;
use std::{env, fs};

use fastrand::Rng;

use crate::driver::{CONFIGURATIONS, finish, radc};

type Oracle = fn(f64) -> f64;

const DEFAULT_COUNT: usize = 5000;

/// Values at the ends of the formats, and powers of two, whose neighbours are unevenly far.
fn hard_values() -> impl Iterator<Item = f64> {
    let ends = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::MAX, f32::MAX.into(), -1.0, 1e23];
    ends.into_iter().chain((-1074..1024).map(|exponent| f64::from(exponent).exp2()))
}

fn values(seed: u64) -> Vec<f64> {
    let count = env::var("RADC_FLOATS")
        .map_or(DEFAULT_COUNT, |count| count.parse().expect("it is a number"));
    let mut random = Rng::with_seed(seed);
    let mut next = || match random.u8(..6) {
        0 => f64::from_bits(random.u64(..)),
        1 => f32::from_bits(random.u32(..)).into(),
        2 => f64::from(random.i32(..)) / 10f64.powi(random.i32(0..12)),
        3 => f64::from(random.i16(..)) / f64::from(1 << random.u8(..24)),
        4 => (random.f64() - 0.5) * 1500.0,
        _ => random.f64() * 2.0,
    };
    // A signalling NaN is a special case to the C library alone.
    let seeded = (0..count).map(|_| next()).filter(|value| !value.is_nan());
    hard_values().chain(seeded).collect()
}

/// Puts the questions to both targets, and each answer to `check` with its question's number.
fn ask(questions: &[String], check: impl Fn(usize, &str)) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let (input, program) = (folder.path().join("input"), folder.path().join("program"));
    fs::write(&input, questions.join("\n")).expect("the temporary folder can be written");
    for way in CONFIGURATIONS.iter().filter(|way| way.mode == "optimised") {
        assert_eq!(way.build(Path::new("test/harness/floats.rad"), &program).stderr, "");
        let outcome = finish(radc().arg("run").arg(&program), Some(&input));
        let answers = String::from_utf8_lossy(&outcome.stdout);
        assert_eq!(answers.lines().count(), questions.len(), "{way}: {}", outcome.stderr);
        answers.lines().enumerate().for_each(|(number, answer)| check(number, answer));
    }
}

fn question(name: &str, x: f64, y: f64) -> String {
    format!("{name} {:016x} {:016x}", x.to_bits(), y.to_bits())
}

#[test]
fn printing() {
    let values = values(1);
    let questions: Vec<_> = values.iter().map(|&x| question("print", x, 0.0)).collect();
    ask(&questions, |number, answer| {
        let (x, y) = (values[number], values[number] as f32);
        assert_eq!(answer, format!("{x} {y} {x:.0} {x:.2} {x:012.6} {x:.19} {x:.40} {y:.3}"));
    });
}

#[test]
fn parsing() {
    let spellings = |x: f64| {
        let single = x as f32;
        let midpoint = (f64::from(single) + f64::from(single.next_up())) / 2.0;
        // An odd number of 54 bits lies midway between two doubles.
        let odd = x.to_bits() >> 10 | 1 << 53 | 1;
        [
            format!("{x:e}"),
            format!("{x:.17e}"),
            format!("{x:.30e}"),
            format!("{midpoint:.150e}"),
            format!("{odd}"),
        ]
    };
    let texts: Vec<_> = values(2).into_iter().flat_map(spellings).collect();
    let questions: Vec<_> = texts.iter().map(|text| format!("parse {text}")).collect();
    ask(&questions, |number, answer| {
        let text = &texts[number];
        let (double, single) =
            text.parse::<f64>().ok().zip(text.parse::<f32>().ok()).expect("Rust wrote it");
        assert_eq!(answer, format!("{double} {single}"), "{text}");
    });
}

/// Checks that a function's results are at most `places` floats away from the oracle's.
fn within(places: u64, name: &str, pairs: &[(f64, f64)], oracle: impl Fn(f64, f64) -> f64) {
    let questions: Vec<_> = pairs.iter().map(|&(x, y)| question(name, x, y)).collect();
    ask(&questions, |number, answer| {
        let (x, y) = pairs[number];
        let (found, expected) =
            (f64::from_bits(answer.parse().expect("it is a number")), oracle(x, y));
        let is_near = found.to_bits().abs_diff(expected.to_bits()) <= places;
        assert!(
            is_near || found.is_nan() && expected.is_nan(),
            "{name}({x:e}, {y:e}) is {expected:e}, not {found:e}"
        );
    });
}

fn pairs() -> Vec<(f64, f64)> {
    values(4).into_iter().zip(values(5).into_iter().rev()).collect()
}

#[test]
fn functions_of_one_argument() {
    // Where two places are allowed, the C library under Rust's own errs by as much.
    let oracles: [(u64, &str, Oracle); 18] = [
        (1, "sin", f64::sin),
        (1, "cos", f64::cos),
        (1, "tan", f64::tan),
        (1, "asin", f64::asin),
        (1, "acos", f64::acos),
        (1, "atan", f64::atan),
        (2, "sinh", f64::sinh),
        (2, "cosh", f64::cosh),
        (2, "tanh", f64::tanh),
        (1, "exp", f64::exp),
        (1, "exp2", f64::exp2),
        (1, "expm1", f64::exp_m1),
        (1, "log", f64::ln),
        (1, "log2", f64::log2),
        (2, "log10", f64::log10),
        (1, "log1p", f64::ln_1p),
        (1, "cbrt", f64::cbrt),
        (0, "round", f64::round),
    ];
    let pairs = pairs();
    for (places, name, oracle) in oracles {
        within(places, name, &pairs, |x, _| oracle(x));
    }
}

#[test]
fn functions_of_two_arguments() {
    within(1, "atan2", &pairs(), f64::atan2);
    within(1, "hypot", &pairs(), f64::hypot);
    within(0, "remainder", &pairs(), |x, y| x % y);
}

#[test]
fn powers() {
    // The second exponent puts the result near the end of the range, where errors are largest.
    let exponents =
        |(x, y): (f64, f64)| [(x, y), (x, 700.0 / x.abs().ln()), (x, y.round() % 100.0)];
    let pairs: Vec<_> = pairs().into_iter().flat_map(exponents).collect();
    within(1, "pow", &pairs, f64::powf);
}
