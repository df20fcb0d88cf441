//! Feeds tokens to the parser, and remembers enough to explain an error and to go on after it.

use logos::Lexer;

use crate::token::{NameCache, Token};
use crate::{Names, Span};

/// How deep brackets of any kind may nest.
pub const MAX_NESTING: i32 = 1000;

/// A token with its bounds, as lalrpop takes it.
pub type Lexeme = (u32, Token, u32);

/// The tokens of a part of a file.
pub struct Scanner<'s> {
    lexer: Lexer<'s, Token>,
    /// Tokens to give before any more of the text, last first.
    queue: Vec<Lexeme>,
    /// The brackets opened and not closed since parsing last began.
    pub depth: i32,
    /// The last token given, and the one before.
    pub recent: [Lexeme; 2],
}

impl<'s> Scanner<'s> {
    pub fn new(text: &'s str, part: Span, names: &'s Names) -> Scanner<'s> {
        let mut lexer = Lexer::with_extras(&text[..part.end as usize], NameCache::new(names));
        lexer.bump(part.start as usize);
        let start = (part.start, Token::Resume, part.start);
        Scanner { lexer, queue: Vec::new(), depth: 0, recent: [start; 2] }
    }

    /// Skips to the next token that surely begins a statement or an item, the one that the parser
    /// refused included, and makes ready to parse from there. Gives false at the end of the text.
    pub fn resume(&mut self, not_before: u32) -> bool {
        loop {
            let [current @ (start, token, _), (_, previous, previous_end)] = self.recent;
            let gap = &self.lexer.source()[previous_end as usize..start as usize];
            let ends_statement =
                matches!(previous, Token::Semicolon | Token::OpenBrace | Token::CloseBrace);
            let continues = token == Token::If || matches!(previous, Token::FatArrow | Token::If);
            let is_first = ends_statement || gap.contains('\n') && !continues;
            let is_item = token.starts_item() && (gap.ends_with('\n') || ends_statement);
            if start >= not_before && (is_item || is_first && token.starts_statement()) {
                self.queue.push(current);
                if !is_item {
                    self.queue.push((start, Token::Resume, start));
                }
                self.depth = 0;
                self.recent = [(start, Token::Resume, start); 2];
                return true;
            }
            if self.next().is_none() {
                return false;
            }
        }
    }

    #[inline]
    fn scan(&mut self) -> Option<Lexeme> {
        let mut token = self.lexer.next()?.unwrap_or(Token::Invalid);
        match token {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace => {
                self.depth += 1;
                if self.depth > MAX_NESTING {
                    token = Token::TooDeep;
                }
            }
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace => self.depth -= 1,
            _ => {}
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
