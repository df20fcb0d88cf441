//! Positions in a source text, and the problems found at them.

use std::ops::Range;

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// The bytes from `start` up to `end`.
    #[inline]
    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// From the start of this span to the end of a later one.
    #[inline]
    pub const fn to(self, last: Span) -> Span {
        Span::new(self.start, last.end)
    }

    /// The span as an index into the text.
    #[inline]
    pub const fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Something wrong at one place in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// Where it is.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
    /// Another place in the same file that explains it.
    pub related: Option<(Span, String)>,
}

impl Problem {
    /// A problem with no help yet.
    pub fn new(span: Span, message: impl Into<String>) -> Problem {
        Problem { span, message: message.into(), help: None, related: None }
    }

    /// Adds what to write instead.
    pub fn help(&mut self, help: impl Into<String>) -> &mut Problem {
        self.help = Some(help.into());
        self
    }

    /// Adds a second place.
    pub fn related(&mut self, span: Span, label: impl Into<String>) -> &mut Problem {
        self.related = Some((span, label.into()));
        self
    }
}

/// Finds the line and column of a byte in logarithmic time, however long its line.
pub struct Lines {
    starts: Vec<u32>,
    /// The bytes that continue a character, and so are no column.
    continuations: Vec<u32>,
}

impl Lines {
    /// Indexes a text.
    pub fn new(text: &str) -> Lines {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes());
        let starts = [0].into_iter().chain(breaks.map(|at| at as u32 + 1)).collect();
        let mut continuations = Vec::new();
        if !text.is_ascii() {
            let inner = (0..text.len()).filter(|&at| !text.is_char_boundary(at));
            continuations.extend(inner.map(|at| at as u32));
        }
        Lines { starts, continuations }
    }

    /// The line and the column in characters of a byte, both from 1.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let line = self.starts.partition_point(|&start| start <= offset);
        let characters =
            |at: u32| at - self.continuations.partition_point(|&byte| byte < at) as u32;
        (line as u32, characters(offset) - characters(self.starts[line - 1]) + 1)
    }
}
