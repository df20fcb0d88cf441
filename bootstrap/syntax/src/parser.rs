//! Runs the grammar over a file: in parallel where it is large, and on past its errors.
//!
//! After an error the scanner skips to a keyword that begins a statement or an item, and the parser
//! starts afresh there. It then meets the closing braces of blocks that it never saw open, which are
//! no errors. This needs no balanced brackets, so one mistake gives one message.

use lalrpop_util::ParseError;
use rayon::prelude::*;

use crate::ast::Tree;
use crate::builder::Builder;
use crate::explain::Failure;
use crate::grammar::FileParser;
use crate::scanner::Scanner;
use crate::token::Token;
use crate::{Names, Problem, Span};

/// About how many bytes one thread parses at a time.
const PART_SIZE: usize = 64 << 10;
const MAX_PROBLEMS: usize = 200;

/// Whether [`parse`] may use the thread pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// It may not: the caller holds a lock that other jobs of the pool could wait for.
    One,
    /// It may.
    Many,
}

/// A parsed file.
#[derive(Default)]
pub struct Parsed {
    /// Its items, in order.
    pub trees: Vec<Tree>,
    /// Its syntax errors.
    pub problems: Vec<Problem>,
    /// Whether the errors may have cost it an item, so that names cannot be trusted to resolve.
    pub lacks_items: bool,
}

/// Parses a file of under 4 GiB, whose byte-order mark is gone.
pub fn parse(text: &str, names: &Names, threads: Threads) -> Parsed {
    if threads == Threads::Many && text.len() > 2 * PART_SIZE {
        let attempt = |part| {
            let parsed = parse_part(text, part, names);
            parsed.problems.is_empty().then_some(parsed.trees)
        };
        // A wrong guess at where items start shows as an error, as does a real one.
        if let Some(parts) = split(text).into_par_iter().map(attempt).collect::<Option<Vec<_>>>() {
            return Parsed { trees: parts.into_iter().flatten().collect(), ..Parsed::default() };
        }
    }
    parse_part(text, Span::new(0, text.len() as u32), names)
}

/// Cuts the text after unindented closing braces that an item seems to follow.
fn split(text: &str) -> Vec<Span> {
    const OPENINGS: [&str; 6] = ["///", "fn ", "export ", "record ", "union ", "static "];
    let mut parts = Vec::new();
    let mut start = 0;
    while let Some(ahead) = text.as_bytes().get(start + PART_SIZE..) {
        let mut cuts = memchr::memmem::find_iter(ahead, "\n}").map(|at| start + PART_SIZE + at + 2);
        let starts_item = |rest: &str| OPENINGS.iter().any(|word| rest.starts_with(word));
        let Some(cut) = cuts.find(|&cut| starts_item(text[cut..].trim_start())) else { break };
        parts.push(Span::new(start as u32, cut as u32));
        start = cut;
    }
    parts.push(Span::new(start as u32, text.len() as u32));
    parts
}

fn parse_part(text: &str, part: Span, names: &Names) -> Parsed {
    let mut builder = Builder::new(text, part);
    let mut scanner = Scanner::new(text, part, names);
    let mut lacks_items = false;
    // Where this run of the parser began, if it began inside a block or an item.
    let mut resumed_at = None;
    while let Err(error) = FileParser::new().parse(&mut builder, &mut scanner) {
        let (found, expected) = match error {
            ParseError::UnrecognizedToken { token, expected } => (Some(token), expected),
            ParseError::UnrecognizedEof { expected, .. } => (None, expected),
            _ => unreachable!("every token is passed on, and the start symbol takes them all"),
        };
        let previous = scanner.recent[usize::from(found.is_some())];
        let at = found.map_or(part.end, |(start, ..)| start);
        let token = found.map(|(_, token, _)| token);
        let leaves_fragment = resumed_at.is_some()
            && builder.open_items.is_empty()
            && match token {
                Some(Token::CloseBrace) => scanner.depth < 0,
                Some(Token::At(_) | Token::Fn | Token::Case) => scanner.depth == 0,
                _ => token.is_some_and(Token::starts_item) && scanner.depth == 0,
            };
        let in_body = builder.abandon(at);
        if !leaves_fragment {
            builder.problems.push(Failure { text, found, previous, expected }.explain());
        }
        lacks_items |= !in_body && (resumed_at.is_none() || !leaves_fragment);
        let not_before = resumed_at.map_or(0, |start| start + 1);
        let gives_up = token == Some(Token::TooDeep) || builder.problems.len() >= MAX_PROBLEMS;
        if gives_up || token.is_none() || !scanner.resume(not_before) {
            lacks_items |= gives_up;
            break;
        }
        resumed_at = Some(scanner.recent[0].0);
    }
    Parsed { trees: vec![builder.tree], problems: builder.problems, lacks_items }
}
