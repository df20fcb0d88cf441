//! The tokens, and how logos finds them.

use logos::{Lexer, Logos};
use rustc_hash::FxHashMap;

use crate::ast::BinaryOp;
use crate::{Name, Names};

/// Interns names, and takes the shared table's lock only the first time it meets one.
pub struct NameCache<'s> {
    names: &'s Names,
    seen: FxHashMap<&'s str, Name>,
}

impl<'s> NameCache<'s> {
    pub fn new(names: &'s Names) -> NameCache<'s> {
        NameCache { names, seen: FxHashMap::with_capacity_and_hasher(128, Default::default()) }
    }

    #[inline]
    fn intern(&mut self, text: &'s str) -> Name {
        self.seen.get(text).copied().unwrap_or_else(|| self.learn(text))
    }

    #[cold]
    fn learn(&mut self, text: &'s str) -> Name {
        *self.seen.entry(text).or_insert(self.names.intern(text))
    }
}

fn name<'s>(lexer: &mut Lexer<'s, Token>) -> Name {
    let text = lexer.slice();
    lexer.extras.intern(text.strip_prefix('@').unwrap_or(text))
}

/// A `>` is always a token of its own, so that `Vec<Vec<T>>=` needs no splitting.
fn greater(lexer: &mut Lexer<Token>) -> Token {
    match lexer.remainder().as_bytes().first() {
        Some(b'>') => Token::GreaterBeforeGreater,
        Some(b'=') => Token::GreaterBeforeEquals,
        _ => Token::Greater,
    }
}

/// A token. Literals are decoded later, from their spans.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(extras = NameCache<'s>)]
#[logos(skip r"[ \t\n]+|\r+\n")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
#[rustfmt::skip]
#[allow(missing_docs, reason = "each is named for its text")]
pub enum Token {
    #[regex("[A-Za-z_][A-Za-z0-9_]*", name)] Name(Name),
    #[regex("@[A-Za-z_][A-Za-z0-9_]*", name)] At(Name),
    #[regex("[0-9][0-9A-Za-z_]*", priority = 2)] Integer,
    #[regex(r"[0-9][0-9_]*\.[0-9][0-9_]*")]
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?[eE][+-]?[0-9][0-9_]*", priority = 3)] Float,
    #[regex(r"\.[0-9]+")] Position,
    #[regex(r"'([^'\\\n]|\\[^\n])*'")] Character,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)] Text,

    #[token("@align")] Align,
    #[token("@alignOf")] AlignOf,
    #[token("@sizeOf")] SizeOf,
    #[token("@slice")] Slice,

    #[token("as")] As,
    #[token("assert")] Assert,
    #[token("break")] Break,
    #[token("case")] Case,
    #[token("catch")] Catch,
    #[token("constant")] Constant,
    #[token("continue")] Continue,
    #[token("defer")] Defer,
    #[token("else")] Else,
    #[token("errdefer")] Errdefer,
    #[token("export")] Export,
    #[token("extern")] Extern,
    #[token("false")] False,
    #[token("fn")] Fn,
    #[token("for")] For,
    #[token("if")] If,
    #[token("in")] In,
    #[token("instance")] Instance,
    #[token("let")] Let,
    #[token("loop")] Loop,
    #[token("match")] Match,
    #[token("mod")] Mod,
    #[token("mut")] Mut,
    #[token("nil")] Nil,
    #[token("not")] Not,
    #[token("opaque")] Opaque,
    #[token("panic")] Panic,
    #[token("record")] Record,
    #[token("ref")] Ref,
    #[token("return")] Return,
    #[token("set")] Set,
    #[token("static")] Static,
    #[token("super")] Super,
    #[token("throw")] Throw,
    #[token("throws")] Throws,
    #[token("trait")] Trait,
    #[token("true")] True,
    #[token("try")] Try,
    #[token("try!")] TryOrPanic,
    #[token("try?")] TryOrNil,
    #[token("undefined")] Undefined,
    #[token("union")] Union,
    #[token("unsafe")] Unsafe,
    #[token("use")] Use,
    #[token("while")] While,

    /// An operator that is nothing but infix.
    #[token("or", |_| BinaryOp::Or)]
    #[token("and", |_| BinaryOp::And)]
    #[token("==", |_| BinaryOp::Equal)]
    #[token("!=", |_| BinaryOp::NotEqual)]
    #[token("<>", |_| BinaryOp::NotEqual)]
    #[token("<=", |_| BinaryOp::LessEqual)]
    #[token("??", |_| BinaryOp::Fallback)]
    #[token("|", |_| BinaryOp::BitOr)]
    #[token("^", |_| BinaryOp::BitXor)]
    #[token("<<", |_| BinaryOp::ShiftLeft)]
    #[token("/", |_| BinaryOp::Divide)]
    #[token("%", |_| BinaryOp::Remainder)] Infix(BinaryOp),

    #[token("+=", |_| BinaryOp::Add)]
    #[token("-=", |_| BinaryOp::Subtract)]
    #[token("*=", |_| BinaryOp::Multiply)]
    #[token("/=", |_| BinaryOp::Divide)]
    #[token("%=", |_| BinaryOp::Remainder)]
    #[token("&=", |_| BinaryOp::BitAnd)]
    #[token("|=", |_| BinaryOp::BitOr)]
    #[token("^=", |_| BinaryOp::BitXor)]
    #[token("<<=", |_| BinaryOp::ShiftLeft)] Update(BinaryOp),

    #[token(">", greater)] Greater,
    GreaterBeforeGreater,
    GreaterBeforeEquals,
    #[token("<")] Less,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("&")] Ampersand,
    #[token("~")] Tilde,
    #[token("!")] Bang,
    #[token("?")] Question,
    #[token("=")] Equals,
    #[token("=>")] FatArrow,
    #[token("->")] Arrow,
    #[token(".")] Dot,
    #[token("..")] DotDot,
    #[token("..=")] DotDotEquals,
    #[token(",")] Comma,
    #[token(":")] Colon,
    #[token("::")] ColonColon,
    #[token(";")] Semicolon,
    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,

    /// Text that is no token. Those listed are other languages', and get a hint.
    #[token("&&")]
    #[token("||")]
    #[token("++")]
    #[token("/*")] Invalid,
    /// An opening bracket past the nesting limit.
    TooDeep,
    /// Tells the parser that statements follow, where it resumes after an error.
    Resume,
}

impl Token {
    /// How it changes the number of open brackets.
    #[inline]
    pub fn nesting(self) -> i32 {
        match self {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace => 1,
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace => -1,
            _ => 0,
        }
    }

    /// Whether it can begin an item, and nothing in a block.
    pub fn starts_item(self) -> bool {
        use Token::*;
        matches!(self, Fn | Export | Extern | Record | Union | Trait | Instance)
            || matches!(self, Constant | Static | Use | Mod)
    }

    /// Whether it can begin a statement, and no expression.
    pub fn starts_statement(self) -> bool {
        use Token::*;
        matches!(self, Let | Set | Return | Throw | Defer | Errdefer | Assert)
            || matches!(self, While | For | Loop | If)
    }
}
