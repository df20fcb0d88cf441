//! Finds advice for a syntax error, by matching the tokens around it against `habits.txt`.

use crate::{Names, Span, Token, tokens};

/// How many bytes on either side of the error are looked at.
const REACH: usize = 200;

/// What to write instead, if the text at an error follows the habit of another language.
pub fn advice(text: &str, at: usize) -> Option<&'static str> {
    let before = &text[text.floor_char_boundary(at.saturating_sub(REACH))..at];
    let after = &text[at..text.floor_char_boundary(at + REACH)];
    let mut before = split(before.rsplit('\n').next()?);
    before.reverse();
    let after = split(after.split('\n').next()?);
    let mut lines = include_str!("habits.txt").lines().skip_while(|line| line.starts_with('#'));
    lines.find(|line| {
        line.split_once('^').is_some_and(|(left, right)| {
            let left: Vec<_> = left.split_whitespace().rev().collect();
            let right: Vec<_> = right.split_whitespace().collect();
            leads(&left, &before) && leads(&right, &after)
        })
    })?;
    lines.find_map(|line| line.strip_prefix("    "))
}

fn split(text: &str) -> Vec<(Token, &str)> {
    let piece = |(token, span): (_, Span)| Some((token, text.get(span.range())?));
    tokens(text, &Names::default()).into_iter().filter_map(piece).collect()
}

/// Whether the first tokens match a pattern.
fn leads(pattern: &[&str], tokens: &[(Token, &str)]) -> bool {
    match (pattern, tokens) {
        ([], _) | (["START"], [] | [(_, "{" | "}" | ";"), ..]) => true,
        (["…", rest @ ..], _) => {
            (0..=tokens.len()).any(|skipped| leads(rest, &tokens[skipped..]))
        }
        ([wanted, rest @ ..], [(token, text), others @ ..]) => {
            (wanted == text || wanted.split('|').any(|class| admits(class, *token, text)))
                && leads(rest, others)
        }
        (_, []) => false,
    }
}

fn admits(class: &str, token: Token, text: &str) -> bool {
    match class {
        "NAME" => matches!(token, Token::Name(_)),
        "NUMBER" => matches!(token, Token::Integer | Token::Float),
        "FRACTION" => token == Token::Position,
        "QUOTE" => text.starts_with('\''),
        _ => class == text,
    }
}
