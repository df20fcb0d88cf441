//! Words for a syntax error, with hints for the habits of other languages.

use crate::scanner::{Lexeme, MAX_NESTING};
use crate::token::Token;
use crate::{Problem, Span, habits};

/// Words that begin a line in another language, and what to write for them.
const FOREIGN_WORDS: &[(&str, &str)] = &[
    ("struct", "write `record`"),
    ("class", "write `record`"),
    ("enum", "write `union`"),
    ("const", "write `constant` for an item, or `let` in a function"),
    ("pub", "write `export`"),
    ("impl", "write methods as `fn (x: &Type) name()`, and `instance Trait for Type` for a trait"),
    ("import", "write `use`, or `mod` to declare a child module"),
    ("func", "write `fn`"),
    ("def", "write `fn`"),
    ("switch", "write `match`"),
    ("elif", "write `else if`"),
    ("int", "write `let name: i32`, or `fn name() -> i32`"),
    ("void", "write `fn name()`"),
];

/// Where the parser stopped.
pub struct Failure<'s> {
    pub text: &'s str,
    /// The token that it refused, or none at the end of the text.
    pub found: Option<Lexeme>,
    /// The last token that it took.
    pub previous: Lexeme,
    /// The grammar's names for the tokens that it would have taken.
    pub expected: Vec<String>,
}

impl Failure<'_> {
    pub fn explain(&self) -> Problem {
        let mut problem = self.describe();
        let advice = self.found.and_then(|(start, ..)| habits::advice(self.text, start as usize));
        problem.help = advice.map(String::from).or(problem.help);
        problem
    }

    fn describe(&self) -> Problem {
        let after_previous = Span::new(self.previous.2, self.previous.2);
        let Some((start, token, end)) = self.found else {
            let message = format!("expected {}, found the end of the file", self.wanted());
            return Problem::new(after_previous, message);
        };
        let span = Span::new(start, end);
        match token {
            Token::Invalid => return self.invalid(span),
            Token::TooDeep => {
                return Problem::new(span, format!("brackets nest deeper than {MAX_NESTING}"));
            }
            _ => {}
        }
        let assigns = matches!(token, Token::Equals | Token::Update(_));
        if assigns && self.expects("INFIX") && self.expects(";") {
            let mut problem = Problem::new(span, "an assignment starts with `set`");
            problem.help("write `set x = 1;`, or `==` to compare");
            return problem;
        }
        let help = self.hint(token, span);
        let is_on_new_line = self.text[self.previous.2 as usize..start as usize].contains('\n');
        let ends_statement = (is_on_new_line && !assigns) || token == Token::CloseBrace;
        let is_head = self.expects("{") && !self.expects("INFIX");
        let wants_semicolon = self.expects(";") && !self.expects("let") && !self.expects("]");
        // After `return` and `panic`, a value may follow on the next line.
        let wants_value = self.expects("undefined")
            && !matches!(token, Token::CloseBrace | Token::Comma | Token::Case | Token::Else);
        if ends_statement && wants_semicolon && !is_head && !wants_value {
            let mut problem = Problem::new(after_previous, "expected `;`");
            if token == Token::CloseBrace {
                problem.help("a block has no value: a function gives its result with `return …;`");
            }
            return problem;
        }
        let message = format!("expected {}, found `{}`", self.wanted(), &self.text[span.range()]);
        Problem { help: help.map(String::from), ..Problem::new(span, message) }
    }

    /// Whether a statement or an item could have begun there.
    pub fn is_between_parts(&self) -> bool {
        self.expects("record") || self.expects("errdefer")
    }

    fn expects(&self, name: &str) -> bool {
        self.expected.iter().any(|expected| expected.trim_matches('"') == name)
    }

    /// What could have stood there, in a few words.
    fn wanted(&self) -> String {
        let classes = [
            ("record", "an item"),
            ("errdefer", "a statement"),
            ("undefined", "an expression"),
            ("opaque", "a type"),
            ("loop", "a loop after this label"),
        ];
        if let Some((_, class)) = classes.iter().find(|(witness, _)| self.expects(witness)) {
            return (*class).into();
        }
        if self.expects("nil") && self.expects("ref") {
            return "a pattern".into();
        }
        let mut words = Vec::new();
        if self.expects("NAME") {
            words.push("a name".to_owned());
        }
        let marks = [";", ",", "=", "=>", "in", "for", "case", "fn", ")", "]", "}"];
        words.extend(marks.iter().filter(|mark| self.expects(mark)).map(|m| format!("`{m}`")));
        let continues_expression = self.expects("INFIX");
        for mark in ["{", ":", "(", ">", "else"] {
            if self.expects(mark) && (words.is_empty() || !continues_expression) {
                words.push(format!("`{mark}`"));
            }
        }
        match words.pop() {
            None => "something else".into(),
            Some(last) if words.is_empty() => last,
            Some(last) => format!("{} or {last}", words.join(", ")),
        }
    }

    fn hint(&self, token: Token, span: Span) -> Option<&'static str> {
        let line = self.text[..span.end as usize].rsplit('\n').next().unwrap_or_default();
        let first_word = line.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next();
        let found = &self.text[span.range()];
        let previous = &self.text[self.previous.0 as usize..self.previous.2 as usize];
        let candidates = [Some(found), Some(previous), first_word];
        let foreign = FOREIGN_WORDS.iter().find(|(word, _)| candidates.contains(&Some(word)));
        Some(match token {
            Token::Equals if self.expects("INFIX") => "write `==` to compare",
            _ if matches!(previous, "return" | "panic") && line.trim_start() == found => {
                "is a `;` missing before it?"
            }
            Token::Let if self.expects("record") => {
                "outside a function, write `static` or `constant`, with a type"
            }
            Token::Bang if self.expects("undefined") => "write `not` for a bool, `~` for bits",
            Token::Bang => "there are no macros: built-ins are written like `@print(\"{}\\n\", x)`",
            Token::Question if self.expects("INFIX") => {
                "write `a if condition else b` to choose, and `try f()` to pass an error on"
            }
            _ if token.starts_item() && self.expects("errdefer") => {
                "items stand at module level: is a `}` missing above?"
            }
            _ if self.expects("->") && self.expects("{") && previous == ")" => {
                "write `->` before the result's type"
            }
            Token::Arrow if self.expects("INFIX") => "`.` looks through a pointer",
            Token::Infix(_) if found == "??" && self.expects("opaque") => "write `?(?T)`",
            Token::If if self.expects("undefined") => "write `a if condition else b`",
            Token::OpenParen if previous == "for" => "write `for i in 0..n { … }`",
            Token::Mut if self.expects("NAME") && self.expects(")") => {
                "parameters are immutable: copy one with `let mut`"
            }
            Token::DotDot if self.expects("..=") => "a range pattern is written `low..=high`",
            Token::Semicolon if self.expects("case") => "a prong ends with `,`",
            Token::Infix(_) if found == "|" && self.expects("=>") => "write `case a, b =>`",
            Token::Match | Token::Catch if self.expects("INFIX") || self.expects("undefined") => {
                "in the head of `if`, `while`, `for` or `match`, put it in parentheses"
            }
            _ if self.expects("case") && self.expects("else") => {
                "a prong starts with `case`, and the default one with `else`"
            }
            _ if previous == ":" && self.expects("loop") && !self.expects("let") => {
                "in the head of `if`, `while`, `for` or `match`, a record literal needs parentheses"
            }
            _ if foreign.is_none() && self.expects("NAME") && !self.expects("undefined") => {
                let is_word = found.bytes().all(|byte| byte.is_ascii_lowercase());
                (is_word && !matches!(token, Token::Name(_))).then_some("that word is a keyword")?
            }
            _ => foreign?.1,
        })
    }

    fn invalid(&self, span: Span) -> Problem {
        let rest = &self.text[span.start as usize..];
        let character = rest.chars().next().unwrap_or_default();
        let foreign = |help| (format!("`{}` is not part of the language", &rest[..2]), Some(help));
        let stray = |what, help| (format!("unexpected {what} (U+{:04X})", character as u32), help);
        let (message, help) = match character {
            '&' => foreign("write `and`"),
            '|' => foreign("write `or`"),
            '+' => foreign("write `set x += 1;`"),
            '/' => foreign("a comment runs from `//` to the end of its line"),
            '"' => ("this string does not end on its line".into(), Some("adjacent strings join")),
            '\'' => ("this character literal is not closed".into(), None),
            '\u{2018}' | '\u{2019}' => stray("curly quote", Some("write `'`")),
            '\u{201C}' | '\u{201D}' => stray("curly quote", Some("write `\"`")),
            '\u{A0}' | '\u{202F}' => stray("no-break space", Some("write a plain space")),
            '\u{2013}' | '\u{2014}' | '\u{2212}' => stray("dash", Some("write `-`")),
            '\u{200B}'..='\u{200F}' | '\u{FEFF}' => stray("invisible character", Some("delete it")),
            '\r' => (
                "this line ends in a carriage return alone".into(),
                Some("save the file with LF or CRLF line ends"),
            ),
            '#' => ("unexpected `#`".into(), Some("attributes are written like `@inline`")),
            _ if character.is_ascii_graphic() => (format!("unexpected `{character}`"), None),
            _ if character.is_ascii() => stray("control character", Some("delete it")),
            _ => stray("character", Some("only comments and strings may hold other than ASCII")),
        };
        let span = Span::new(span.start, span.start + character.len_utf8() as u32);
        Problem { help: help.map(String::from), ..Problem::new(span, message) }
    }
}
