//! Rust's own library is the oracle for printing and parsing floats. The maths functions are held
//! to values of 128 bits, and to Rust's at zeros, infinities and NaN.
//!
//! `RADC_FLOATS=N` sets how many seeded values each test takes. `floats.rad` gives the answers.

#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;

use std::path::Path;
use std::{env, fs};

use astro_float::{BigFloat, Consts, RoundingMode};
use fastrand::Rng;
use rayon::prelude::*;

use crate::driver::{CONFIGURATIONS, finish, radc};

type Oracle = fn(f64) -> f64;
type Precise = fn(&BigFloat, usize, RoundingMode, &mut Consts) -> BigFloat;

const BITS: usize = 128;
/// The last of those bits need not be rounded rightly, which would take longer.
const ROUNDING: RoundingMode = RoundingMode::None;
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

fn is_same(found: f64, expected: f64) -> bool {
    found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan()
}

fn big(x: f64) -> BigFloat {
    // `from_f64` halves a subnormal number.
    if x.is_subnormal() {
        return big(x / f64::EPSILON).mul(&big(f64::EPSILON), BITS, ROUNDING);
    }
    BigFloat::from_f64(x, BITS)
}

/// Whether a float errs by less than one unit in the last place: no other lies between it and the
/// true value.
fn is_faithful(found: f64, truth: &BigFloat) -> bool {
    let is_above = found == f64::NEG_INFINITY || *truth > big(found.next_down());
    let is_below = found == f64::INFINITY || *truth < big(found.next_up());
    if truth.is_nan() { found.is_nan() } else { !found.is_nan() && is_above && is_below }
}

/// Checks a function against its true values, or against Rust's where `precise` gives none or an
/// argument is zero, infinite or NaN.
fn check(
    name: &str,
    pairs: &[(f64, f64)],
    oracle: impl Fn(f64, f64) -> f64,
    precise: impl Fn(BigFloat, BigFloat, &mut Consts) -> Option<BigFloat> + Sync,
) {
    let truth = |cache: &mut Consts, &(x, y): &(f64, f64)| {
        let is_ordinary = [x, y].iter().all(|&value| value.is_finite() && value != 0.0);
        is_ordinary.then(|| precise(big(x), big(y), cache)).flatten()
    };
    let new_cache = || Consts::new().expect("there is memory");
    let truths: Vec<_> = pairs.par_iter().map_init(new_cache, truth).collect();
    let questions: Vec<_> = pairs.iter().map(|&(x, y)| question(name, x, y)).collect();
    ask(&questions, |number, answer| {
        let ((x, y), found) =
            (pairs[number], f64::from_bits(answer.parse().expect("it is a number")));
        let is_right = match &truths[number] {
            Some(truth) => is_faithful(found, truth),
            None => is_same(found, oracle(x, y)),
        };
        assert!(is_right, "{name}({x:e}, {y:e}) is not {found:e}");
    });
}

fn pairs() -> Vec<(f64, f64)> {
    values(4).into_iter().zip(values(5).into_iter().rev()).collect()
}

#[test]
fn functions_of_one_argument() {
    let oracles: [(&str, Oracle, Precise); 20] = [
        ("sin", f64::sin, BigFloat::sin),
        ("cos", f64::cos, BigFloat::cos),
        ("tan", f64::tan, BigFloat::tan),
        ("asin", f64::asin, BigFloat::asin),
        ("acos", f64::acos, BigFloat::acos),
        ("atan", f64::atan, BigFloat::atan),
        ("sinh", f64::sinh, BigFloat::sinh),
        ("cosh", f64::cosh, BigFloat::cosh),
        ("tanh", f64::tanh, BigFloat::tanh),
        ("asinh", f64::asinh, BigFloat::asinh),
        ("acosh", f64::acosh, BigFloat::acosh),
        ("atanh", f64::atanh, BigFloat::atanh),
        ("exp", f64::exp, BigFloat::exp),
        ("exp2", f64::exp2, |x, bits, mode, cache| big(2.0).pow(x, bits, mode, cache)),
        ("expm1", f64::exp_m1, |x, bits, mode, cache| {
            x.exp(bits + lost(x), mode, cache).sub(&big(1.0), bits, mode)
        }),
        ("log", f64::ln, BigFloat::ln),
        ("log2", f64::log2, BigFloat::log2),
        ("log10", f64::log10, BigFloat::log10),
        ("log1p", f64::ln_1p, |x, bits, mode, cache| {
            x.add(&big(1.0), bits + lost(x), mode).ln(bits, mode, cache)
        }),
        ("cbrt", f64::cbrt, |x, bits, mode, _| x.cbrt(bits, mode)),
    ];
    let pairs: Vec<_> = values(4).into_iter().map(|x| (x, 1.0)).collect();
    for (name, oracle, precise) in oracles {
        check(
            name,
            &pairs,
            |x, _| oracle(x),
            |x, _, cache| Some(precise(&x, BITS, ROUNDING, cache)),
        );
    }
    check("round", &pairs, |x, _| x.round(), |_, _, _| None);
}

/// How many bits of a small number are lost beside 1.
fn lost(x: &BigFloat) -> usize {
    x.exponent().map_or(0, |exponent| exponent.min(0).unsigned_abs() as usize)
}

#[test]
fn functions_of_two_arguments() {
    check("atan2", &pairs(), f64::atan2, |y, x, cache| {
        let angle = y.div(&x, BITS, ROUNDING).atan(BITS, ROUNDING, cache);
        let half_turn = cache.pi(BITS, ROUNDING).mul(&y.signum(), BITS, ROUNDING);
        Some(if x.is_negative() { angle.add(&half_turn, BITS, ROUNDING) } else { angle })
    });
    check("hypot", &pairs(), f64::hypot, |x, y, _| {
        let [x, y] = [x, y].map(|side| side.powi(2, BITS, ROUNDING));
        Some(x.add(&y, BITS, ROUNDING).sqrt(BITS, ROUNDING))
    });
    check("remainder", &pairs(), |x, y| x % y, |_, _, _| None);
}

#[test]
fn powers() {
    // The second exponent puts the result near the end of the range, where errors are largest.
    let exponents =
        |(x, y): (f64, f64)| [(x, y), (x, 700.0 / x.abs().ln()), (x, y.round() % 100.0)];
    let pairs: Vec<_> = pairs().into_iter().flat_map(exponents).collect();
    check("pow", &pairs, f64::powf, |x, y, cache| {
        let size = x.abs().pow(&y, BITS, ROUNDING, cache);
        let is_odd = y.abs().rem(&big(2.0)) == big(1.0);
        (x.is_positive() || y.is_int())
            .then(|| if x.is_negative() && is_odd { -size } else { size })
    });
}
