//! Makes an item that is being typed parse. It is cut off at the cursor, and then given whichever
//! closing tokens the parser takes, one by one. Every byte before the cursor keeps its offset.

use radc_syntax::{Names, Threads, Token};

/// What may be added, the soonest to finish first.
const CLOSERS: [&str; 14] =
    [")", "]", "}", ";", "=>", "=", "else", "{", ":", "in", "for", "x", ">", "("];
/// How many of those may be added, and how many earlier lines may be given up.
const MAX_CLOSERS: usize = 200;
const MAX_BAD_LINES: usize = 10;

/// The text with `word` at an offset, in place of the rest of that item or method.
pub fn mend(text: &str, offset: usize, word: &str) -> Option<String> {
    let (start, names) = (item_start(text, offset)?, Names::default());
    let mut item = format!("{}{word}", &text[start..offset]);
    blank_tries(&mut item, &names);
    for _ in 0..MAX_BAD_LINES {
        let Some(error) = first_error(&item, &names) else { break };
        blank_line(&mut item, error)?;
    }
    for _ in 0..MAX_CLOSERS {
        if radc_syntax::parse(&item, &names, Threads::One).problems.is_empty() {
            return Some(
                [&text[..start], &item, "\n", &text[item_end(text, start, offset)..]].concat(),
            );
        }
        let mut longer = CLOSERS.iter().map(|closer| format!("{item} {closer}"));
        item = longer.find(|longer| first_error(longer, &names).is_none())?;
    }
    None
}

/// Where the parser first objects to a text that may go on.
fn first_error(text: &str, names: &Names) -> Option<usize> {
    // It refuses this character wherever it meets it.
    let problems = radc_syntax::parse(&format!("{text}\n#"), names, Threads::One).problems;
    problems.iter().map(|it| it.span.start as usize).min().filter(|&at| at <= text.len())
}

/// Drops each `try` of the last statement, since one that has no call yet is not looked into.
fn blank_tries(item: &mut String, names: &Names) {
    use Token::*;
    let backwards = radc_syntax::tokens(item, names).into_iter().rev();
    for (token, span) in
        backwards.take_while(|it| !matches!(it.0, Semicolon | OpenBrace | CloseBrace))
    {
        if matches!(token, Try | TryOrPanic | TryOrNil) {
            item.replace_range(span.range(), &" ".repeat(span.range().len()));
        }
    }
}

/// Keeps only the braces of the line of a byte, unless that is the first or the last.
fn blank_line(item: &mut String, at: usize) -> Option<()> {
    let line = item[..at].rfind('\n')? + 1..at + item[at..].find('\n')?;
    let kept = item[line.clone()].bytes().map(|it| if b"{}".contains(&it) { it } else { b' ' });
    item.replace_range(line, &kept.map(char::from).collect::<String>());
    Some(())
}

fn begins_item(line: &str, names: &Names) -> bool {
    let tokens = radc_syntax::tokens(line, names);
    match tokens.first() {
        Some((Token::At(_) | Token::Align | Token::Unsafe, _)) => {
            tokens.iter().any(|(token, _)| token.starts_item())
        }
        first => first.is_some_and(|(token, _)| token.starts_item()),
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The start of the last line up to an offset that begins an item.
pub fn item_start(text: &str, offset: usize) -> Option<usize> {
    let (names, mut start) = (Names::default(), offset);
    text[..offset].split_inclusive('\n').rev().find_map(|line| {
        start -= line.len();
        begins_item(line, &names).then_some(start)
    })
}

/// Goes by indentation, since the brackets of unfinished code do not pair up.
fn item_end(text: &str, start: usize, offset: usize) -> usize {
    let (names, depth) = (Names::default(), indentation(&text[start..]));
    let mut lines = text[offset..].split_inclusive('\n');
    let mut at = offset + lines.next().map_or(0, str::len);
    for line in lines {
        let (own, closes) = (indentation(line), line.trim_start().starts_with('}'));
        if closes && own == depth {
            return at + line.len();
        } else if closes && own < depth || own <= depth && begins_item(line, &names) {
            return at;
        }
        at += line.len();
    }
    at
}
