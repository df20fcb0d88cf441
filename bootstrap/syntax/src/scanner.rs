//! Feeds tokens to the parser, and remembers enough to explain an error and to go on after it.

use logos::Lexer;

use crate::token::{NameCache, Token};
use crate::{Names, Span};

/// How deep brackets of any kind may nest.
pub const MAX_NESTING: i32 = 1000;

/// A token with its bounds, as lalrpop takes it.
pub type Lexeme = (u32, Token, u32);

/// The tokens of a text, without its comments.
pub fn tokens(text: &str, names: &Names) -> Vec<(Token, Span)> {
    let scanner = Scanner::new(text, Span::new(0, text.len() as u32), names);
    scanner.map(|(start, token, end)| (token, Span::new(start, end))).collect()
}

/// What the parser resumes with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// An item at the start of a line.
    Item,
    /// Any other item, which may be inside a block.
    InnerItem,
    Statement,
}

/// Where the parser goes on after an error.
#[derive(Clone, Copy)]
pub struct Resumption {
    pub start: u32,
    pub level: Level,
}

/// The tokens of a part of a file.
pub struct Scanner<'s> {
    lexer: Lexer<'s, Token>,
    /// Tokens to give before any more of the text, last first.
    queue: Vec<Lexeme>,
    /// The brackets opened and not closed since parsing last began.
    depth: i32,
    /// The last token given, and the one before.
    pub recent: [Lexeme; 2],
    /// Whether an item may have been passed over in resuming.
    pub has_skipped_item: bool,
}

impl<'s> Scanner<'s> {
    pub fn new(text: &'s str, part: Span, names: &'s Names) -> Scanner<'s> {
        let mut lexer = Lexer::with_extras(&text[..part.end as usize], NameCache::new(names));
        lexer.bump(part.start as usize);
        let start = (part.start, Token::Resume, part.start);
        Scanner { lexer, queue: Vec::new(), depth: 0, recent: [start; 2], has_skipped_item: false }
    }

    /// How many brackets were open before the last token.
    pub fn depth_before_last(&self) -> i32 {
        self.depth - self.recent[0].1.nesting()
    }

    /// Skips to the next token that surely begins a statement or an item, the one that the parser
    /// refused included, and makes ready to parse from there. Gives nothing at the end of the text.
    pub fn resume(&mut self, not_before: u32) -> Option<Resumption> {
        loop {
            let current @ (start, token, _) = self.recent[0];
            if let Some(level) = self.level_begun().filter(|_| start >= not_before) {
                self.queue.push(current);
                if level == Level::Statement {
                    self.queue.push((start, Token::Resume, start));
                }
                self.depth = 0;
                self.recent = [(start, Token::Resume, start); 2];
                return Some(Resumption { start, level });
            }
            self.has_skipped_item |= token.starts_item();
            self.next()?;
        }
    }

    /// What the last token begins, going by what stands before it.
    fn level_begun(&self) -> Option<Level> {
        use Token::*;
        let [(start, token, _), (_, previous, previous_end)] = self.recent;
        let gap = &self.lexer.source()[previous_end as usize..start as usize];
        let follows_end = matches!(previous, Semicolon | OpenBrace | CloseBrace);
        let may_continue = token == If || matches!(previous, FatArrow | If);
        let may_modify = matches!(token, At(_) | Align | Unsafe);
        match () {
            _ if gap.ends_with('\n') && (token.starts_item() || may_modify) => Some(Level::Item),
            _ if token.starts_item() => follows_end.then_some(Level::InnerItem),
            _ if follows_end || gap.contains('\n') && !may_continue => {
                token.starts_statement().then_some(Level::Statement)
            }
            _ => None,
        }
    }

    #[inline]
    fn scan(&mut self) -> Option<Lexeme> {
        let mut token = self.lexer.next()?.unwrap_or(Token::Invalid);
        self.depth += token.nesting();
        if self.depth > MAX_NESTING {
            token = Token::TooDeep;
        }
        let span = self.lexer.span();
        Some((span.start as u32, token, span.end as u32))
    }
}

impl Iterator for Scanner<'_> {
    type Item = Lexeme;

    #[inline]
    fn next(&mut self) -> Option<Lexeme> {
        let lexeme = self.queue.pop().or_else(|| self.scan())?;
        self.recent = [lexeme, self.recent[0]];
        Some(lexeme)
    }
}
