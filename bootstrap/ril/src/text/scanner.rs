//! The tokens of RIL text, and a cursor over them.

use std::ops::Range;

use logos::Logos;

use super::ReadError;
use crate::Type;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub enum Token {
    #[regex(r"[a-z][a-z0-9]*(\.[a-z]+|(-[a-z]+)+)?")]
    Word,
    #[regex(r"-?(0x[0-9a-fA-F]+|[0-9]+)")]
    Integer,
    #[regex(r"-?[0-9]+(\.[0-9]+(e-?[0-9]+)?|e-?[0-9]+)")]
    Float,
    #[regex(r#""([^"\\\n]|\\.)*""#)]
    String,
    #[regex(r"%[A-Za-z0-9_.]+")]
    Register,
    #[regex(r"@[A-Za-z0-9_.#]+")]
    Label,
    #[regex(r#"\$([A-Za-z0-9_.:$]+|"([^"\\\n]|\\.)*")"#)]
    Symbol,
    #[regex(r"[(){}\[\],;]")]
    Mark,
    End,
}

/// The bytes that a string literal stands for.
fn unescape(literal: &str) -> Option<Vec<u8>> {
    let mut rest = literal.as_bytes()[1..literal.len() - 1].iter().copied();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        bytes.push(match if byte == b'\\' { rest.next() } else { None } {
            None => byte,
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't') => b'\t',
            Some(b'x') => {
                u8::from_str_radix(str::from_utf8(&[rest.next()?, rest.next()?]).ok()?, 16).ok()?
            }
            Some(escaped @ (b'\\' | b'"' | b'\'')) => escaped,
            Some(_) => return None,
        });
    }
    Some(bytes)
}

/// The value of an `Integer` token.
pub fn integer_value(text: &str) -> Option<i128> {
    let digits = text.trim_start_matches('-');
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    magnitude.ok().map(|n| if digits.len() < text.len() { -i128::from(n) } else { i128::from(n) })
}

/// A position in the tokens of a text.
pub struct Cursor<'a> {
    text: &'a str,
    tokens: Vec<(Token, Range<usize>)>,
    /// The index of the next token.
    pub next: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Result<Cursor<'a>, ReadError> {
        let tokens = Token::lexer(text).spanned().map(|(token, span)| match token {
            Ok(token) => Ok((token, span)),
            Err(()) => Err(ReadError { span, message: "this is not RIL text".to_owned() }),
        });
        let tokens = tokens.chain([Ok((Token::End, text.len()..text.len()))]);
        Ok(Cursor { text, tokens: tokens.collect::<Result<_, _>>()?, next: 0 })
    }

    pub fn peek(&self) -> Token {
        self.tokens[self.next].0
    }

    /// The text of the token with this index.
    pub fn text_at(&self, index: usize) -> &'a str {
        &self.text[self.tokens[index].1.clone()]
    }

    /// An error at the token with this index.
    pub fn error_at(&self, index: usize, message: impl Into<String>) -> ReadError {
        ReadError { span: self.tokens[index].1.clone(), message: message.into() }
    }

    /// An error at the token just taken.
    pub fn error(&self, message: impl Into<String>) -> ReadError {
        self.error_at(self.next - 1, message)
    }

    pub fn expected(&self, what: &str) -> ReadError {
        self.error_at(self.next, format!("expected {what}"))
    }

    /// Takes the next token if it is this word or mark.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.text_at(self.next) == text;
        self.next += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<(), ReadError> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Takes a token of this kind, which `what` describes.
    pub fn take(&mut self, kind: Token, what: &str) -> Result<&'a str, ReadError> {
        if self.peek() != kind {
            return Err(self.expected(what));
        }
        self.next += 1;
        Ok(self.text_at(self.next - 1))
    }

    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T, ReadError> {
        let value = integer_value(self.take(Token::Integer, "an integer")?);
        value
            .and_then(|n| n.try_into().ok())
            .ok_or_else(|| self.error("this number is out of range"))
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>, ReadError> {
        unescape(self.take(Token::String, "a string")?).ok_or_else(|| self.error("unknown escape"))
    }

    pub fn string(&mut self) -> Result<String, ReadError> {
        String::from_utf8(self.bytes()?).map_err(|_| self.error("a name must be UTF-8"))
    }

    /// Takes a symbol and gives its name.
    pub fn symbol(&mut self) -> Result<String, ReadError> {
        let name = &self.take(Token::Symbol, "a symbol")?[1..];
        let bytes = if name.starts_with('"') { unescape(name) } else { Some(name.into()) };
        bytes
            .and_then(|b| String::from_utf8(b).ok())
            .ok_or_else(|| self.error("a name must be UTF-8"))
    }

    /// Takes the next token if it names one of these.
    pub fn one_of<T: Copy>(&mut self, all: &[T], name: fn(T) -> &'static str) -> Option<T> {
        all.iter().copied().find(|&item| self.eat(name(item)))
    }

    pub fn optional_type(&mut self) -> Option<Type> {
        self.one_of(&Type::ALL, Type::name)
    }

    pub fn ty(&mut self) -> Result<Type, ReadError> {
        self.optional_type().ok_or_else(|| self.expected("a type"))
    }
}
