//! The two front ends must refuse the same programs, and a lone error at the same line.
//!
//! Each seed drops, swaps, repeats or replaces tokens in one case of the corpus.
//! `RADC_SEEDS=FIRST..END` picks the mutants. One that divides the compilers is left under
//! `target/tmp/`.

#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;
mod seeds;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fastrand::Rng;
use libtest_mimic::Failed;
use walkdir::WalkDir;

use crate::driver::{CONFIGURATIONS, Outcome};

/// Larger cases take longer, and show no more.
const MAX_CASE_SIZE: u64 = 6000;

/// Tokens that may stand in for one another, so that many mutants get past the parser.
const KINDS: &[&[&str]] = &[
    &["u8", "u16", "u32", "u64", "usize", "i8", "i32", "i64", "f32", "f64", "bool", "opaque", "!"],
    &["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", ">=", "??", "and", "or"],
    &["&", "&mut", "*", "*mut", "*unsafe", "?", "-", "~", "not", "try", "try!", "try?"],
    &["0", "1", "255", "256", "-1", "2.5", "4294967296", "nil", "true", "undefined", "\"\"", "[]"],
    &["mut", "ref", "ref mut", "unsafe", "export", ""],
    &["return", "throw", "break", "continue", "panic", "defer", "errdefer", "assert", "let", "set"],
    &["constant", "static", "record", "union", "trait"],
];

/// The cases that are one file.
static CASES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let files = WalkDir::new("test").max_depth(2).sort_by_file_name().into_iter().flatten();
    let small = files.filter(|file| file.metadata().is_ok_and(|it| it.len() <= MAX_CASE_SIZE));
    small
        .map(|file| file.into_path())
        .filter(|path| path.extension() == Some("rad".as_ref()))
        .collect()
});

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Splits a text into words, operators, comments and single characters.
fn split(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(first) = text.chars().next() {
        let pairs = ["<<", ">>", "==", "!=", "<=", ">=", "??", "::", "..", "->", "=>"];
        let length = match first {
            _ if text.starts_with("//") => text.find('\n').unwrap_or(text.len()),
            _ if is_word(first) => text.find(|next| !is_word(next)).unwrap_or(text.len()),
            _ if pairs.iter().any(|pair| text.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        pieces.push(text.split_at(length).0);
        text = &text[length..];
    }
    pieces
}

fn mutate(text: &str, random: &mut Rng) -> String {
    let mut pieces = split(text);
    let is_token = |piece: &str| !piece.trim().is_empty() && !piece.starts_with("//");
    let tokens: Vec<usize> = (0..pieces.len()).filter(|&at| is_token(pieces[at])).collect();
    let words: Vec<usize> =
        tokens.iter().copied().filter(|&at| pieces[at].starts_with(is_word)).collect();
    let [Some(&one), Some(&other), Some(&word), Some(&other_word)] =
        [&tokens, &tokens, &words, &words].map(|places| random.choice(places))
    else {
        return text.to_owned();
    };
    let kind = KINDS[random.usize(..KINDS.len())];
    let replacement = kind[random.usize(..kind.len())];
    match random.u8(..12) {
        0 => pieces[one] = "",
        1 => pieces.swap(one, other),
        2 => pieces.splice(one..one, [replacement, " "]).for_each(drop),
        3 => pieces[word] = replacement,
        4..=6 => pieces[word] = pieces[other_word],
        7..=9 => {
            let alike = tokens.iter().filter(|&&at| kind.contains(&pieces[at]));
            let chosen = random.choice(alike.copied().collect::<Vec<_>>());
            pieces[chosen.unwrap_or(one)] = replacement;
        }
        _ => return move_line(text, random),
    }
    pieces.concat()
}

/// Drops a line, or puts a copy of it somewhere else.
fn move_line(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let [from, to] = [(); 2].map(|()| random.usize(..lines.len()));
    if random.bool() {
        lines.remove(from);
    } else {
        lines.insert(to, lines[from]);
    }
    lines.join("\n")
}

/// The line of the first position that the errors name in the mutant.
fn first_line(outcome: &Outcome) -> Option<&str> {
    let (_, position) = outcome.stderr.split_once("mutant.rad:")?;
    position.split(':').next()
}

fn try_seed(seed: u64) -> Result<(), Failed> {
    let mut random = Rng::with_seed(seed);
    let case = &CASES[random.usize(..CASES.len())];
    let text = mutate(&String::from_utf8_lossy(&fs::read(case)?), &mut random);
    let folder = tempfile::tempdir()?;
    let (source, program) = (folder.path().join("mutant.rad"), folder.path().join("program"));
    fs::write(&source, &text)?;
    let target = if random.bool() { "riscv64" } else { "wasm32" };
    let [first, second] = ["plain", "self-hosted"].map(|mode| {
        let way = CONFIGURATIONS.iter().find(|way| way.target == target && way.mode == mode);
        way.expect("each target has both").build(&source, &program)
    });
    let is_lone = first.stderr.lines().filter(|line| line.starts_with("error")).count() == 1;
    let has_crashed = [&first, &second].iter().any(|outcome| outcome.stderr.starts_with("panic: "));
    let agree =
        first.status == second.status && (!is_lone || first_line(&first) == first_line(&second));
    if agree && matches!(first.status, Some(0 | 1)) && !has_crashed {
        return Ok(());
    }
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant{seed}.rad"));
    fs::write(&kept, &text)?;
    let (kept, first, second) = (kept.display(), first.stderr, second.stderr);
    Err(format!("{kept} on {target}\nRust:\n{first}self-hosted:\n{second}").into())
}

fn main() -> std::process::ExitCode {
    seeds::run(0..300, try_seed)
}
