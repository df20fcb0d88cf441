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
use crate::scanner::{Level, Resumption, Scanner};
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
    let mut resumed: Option<Resumption> = None;
    while let Err(error) = FileParser::new().parse(&mut builder, &mut scanner) {
        let (found, expected) = match error {
            ParseError::UnrecognizedToken { token, expected } => (Some(token), expected),
            ParseError::UnrecognizedEof { expected, .. } => (None, expected),
            _ => unreachable!("every token is passed on, and the start symbol takes them all"),
        };
        let failure = Failure {
            text,
            found,
            previous: scanner.recent[usize::from(found.is_some())],
            expected,
        };
        let (token, level) =
            (found.map(|(_, token, _)| token), resumed.map(|resumed| resumed.level));
        let is_inside_brackets = token.is_none() || scanner.depth_before_last() > 0;
        let is_end_of_fragment = !is_inside_brackets
            && failure.is_between_parts()
            && level.zip(token).is_some_and(ends_fragment);
        let keeps_function = builder.abandon(is_inside_brackets);
        lacks_items |= !keeps_function && level != Some(Level::Statement);
        if !is_end_of_fragment {
            builder.report(failure.explain());
        }
        if token == Some(Token::TooDeep) || builder.problems.len() >= MAX_PROBLEMS {
            lacks_items = true;
            break;
        }
        resumed = token.and_then(|_| scanner.resume(resumed.map_or(0, |last| last.start + 1)));
        if resumed.is_none() {
            break;
        }
    }
    lacks_items |= scanner.has_skipped_item;
    Parsed { trees: vec![builder.tree], problems: builder.problems, lacks_items }
}

/// Whether a token only shows that the parser resumed inside something that it never saw begin.
fn ends_fragment((level, token): (Level, Token)) -> bool {
    match level {
        Level::Item => token == Token::CloseBrace,
        Level::InnerItem => true,
        Level::Statement => token.starts_item() || matches!(token, Token::CloseBrace | Token::Case),
    }
}
