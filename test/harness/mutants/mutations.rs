//! Damages a program in one place: a token, a name, a type, an expression or a line.

use std::ops::Range;

use fastrand::Rng;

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

/// Ways to build a type on the one that `T` stands for, or to ignore it.
const TYPES: &[&str] = &[
    "?T",
    "*T",
    "&T",
    "&mut T",
    "*mut T",
    "*unsafe T",
    "[T; 2]",
    "[T; 0]",
    "*[T]",
    "&[T]",
    "&mut [T]",
    "?(?T)",
    "?&T",
    "fn(T)",
    "fn() -> T",
    "std::vec::Vec<T>",
    "*opaque",
    "v128",
    "u8",
    "i64",
    "f32",
];

/// Ways to build an expression on the one that `T` stands for.
const EXPRESSIONS: &[&str] = &[
    "&T",
    "&mut T",
    "*T",
    "-T",
    "[T]",
    "[T; 2]",
    "T[0]",
    "&T[..]",
    "T.len",
    "T.0",
    "T()",
    "(T) as u8",
    "(T) ?? 0",
    "@unwrap(T)",
    "unsafe { T }",
    "(T if true else T)",
    "(T if true else nil)",
    "(T) == (T)",
    "(match 0 { else => T })",
    "(match T { case it => it })",
];

/// What comes before a type, and before an expression.
const BEFORE_TYPE: &[&str] = &[":", "->", "as"];
const BEFORE_EXPRESSION: &[&str] = &["=", "=>", "(", ",", "return", "assert", "in", "match", "if"];

const KEYWORDS: &str = "and as assert break case catch constant continue defer else errdefer \
    export extern false fn for if in instance let loop match mod mut nil not opaque or panic \
    record ref return set static super throw throws trait true try undefined union unsafe use while";

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Splits a text into words, operators, strings, comments and single characters.
fn split(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(first) = text.chars().next() {
        let pairs = ["<<", ">>", "==", "!=", "<=", ">=", "??", "::", "..", "->", "=>"];
        let length = match first {
            _ if text.starts_with("//") => text.find('\n').unwrap_or(text.len()),
            '"' => text[1..].find(['"', '\n']).map_or(1, |end| end + 2),
            _ if is_word(first) => text.find(|next| !is_word(next)).unwrap_or(text.len()),
            _ if pairs.iter().any(|pair| text.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        pieces.push(text.split_at(length).0);
        text = &text[length..];
    }
    pieces
}

fn is_token(piece: &str) -> bool {
    !piece.trim().is_empty() && !piece.starts_with("//")
}

fn is_name(piece: &str) -> bool {
    piece.starts_with(char::is_alphabetic) && !KEYWORDS.split(' ').any(|keyword| keyword == piece)
}

/// The text with one change, or none if it has nothing of the kind that was drawn.
pub fn mutate(text: &str, random: &mut Rng) -> Option<String> {
    let mut pieces = split(text);
    let mut draw = |suits: &dyn Fn(&str) -> bool| {
        random.choice((0..pieces.len()).filter(|&at| suits(pieces[at])).collect::<Vec<_>>())
    };
    let [one, other] = [draw(&is_token)?, draw(&is_token)?];
    let [name, other_name] = [draw(&is_name)?, draw(&is_name)?];
    let kind = random.choice(KINDS)?;
    let replacement = random.choice(*kind)?;
    match random.u8(..20) {
        0 => pieces[one] = "",
        1 => pieces.swap(one, other),
        2 => pieces.splice(one..one, [replacement, " "]).for_each(drop),
        3 => pieces[name] = replacement,
        4..=6 => pieces[name] = pieces[other_name],
        7..=9 => {
            let alike: Vec<_> = pieces.iter_mut().filter(|piece| kind.contains(piece)).collect();
            *random.choice(alike)? = replacement;
        }
        10..=13 => return replace_phrase(&pieces, BEFORE_TYPE, TYPES, random),
        14..=17 => return replace_phrase(&pieces, BEFORE_EXPRESSION, EXPRESSIONS, random),
        _ => return Some(move_line(text, random)),
    }
    Some(pieces.concat())
}

/// The pieces from `start` up to the end of their list item, statement or head.
fn phrase(pieces: &[&str], start: usize) -> Range<usize> {
    let mut depth = 0;
    let length = pieces[start..].iter().position(|&piece| {
        depth += i32::from(matches!(piece, "(" | "[")) - i32::from(matches!(piece, ")" | "]"));
        depth < 0 || depth == 0 && matches!(piece, "," | ";" | "=" | "{" | "}" | "=>" | "else")
    });
    start..start + length.unwrap_or(0)
}

/// Replaces what follows one of the `openers`: by another such phrase, or by a `form` of itself.
fn replace_phrase(
    pieces: &[&str],
    openers: &[&str],
    forms: &[&str],
    random: &mut Rng,
) -> Option<String> {
    let starts = (1..pieces.len()).filter(|&at| openers.contains(&pieces[at - 1]));
    let phrases: Vec<_> = starts.map(|at| phrase(pieces, at)).filter(|it| !it.is_empty()).collect();
    let [old, other] = [random.choice(&phrases)?, random.choice(&phrases)?];
    let new = match random.bool() {
        true => pieces[other.clone()].concat(),
        false => random.choice(forms)?.replace('T', pieces[old.clone()].concat().trim()),
    };
    Some(format!("{} {new} {}", pieces[..old.start].concat(), pieces[old.end..].concat()))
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
