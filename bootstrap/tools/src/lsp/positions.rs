//! Between byte offsets and the protocol's positions, whose columns count UTF-16 units.

use lsp_types::{Position, Range};
use radc_syntax::Span;

/// A text with the start of each line.
pub struct Positions<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl Positions<'_> {
    pub fn new(text: &str) -> Positions<'_> {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Positions { text, starts: starts.collect() }
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, Position { line, character }: Position) -> u32 {
        let start = self.starts.get(line as usize).copied().unwrap_or(self.text.len());
        let mut units = 0;
        let is_before = |c: &char| {
            units += c.len_utf16();
            units <= character as usize && !matches!(c, '\r' | '\n')
        };
        let before = self.text[start..].chars().take_while(is_before);
        (start + before.map(char::len_utf8).sum::<usize>()) as u32
    }

    pub fn range(&self, span: Span) -> Range {
        let position = |offset: u32| {
            let offset = self.text.floor_char_boundary(offset as usize);
            let line = self.starts.partition_point(|&start| start <= offset) - 1;
            let units = self.text[self.starts[line]..offset].encode_utf16().count();
            Position::new(line as u32, units as u32)
        };
        Range::new(position(span.start), position(span.end))
    }
}
