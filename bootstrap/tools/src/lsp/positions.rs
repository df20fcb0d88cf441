//! Between byte offsets and the protocol's positions, whose columns count UTF-16 units.

use radc_syntax::Span;
use serde_json::{Value, json};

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
    pub fn offset(&self, position: &Value) -> u32 {
        let [line, column] =
            ["line", "character"].map(|key| position[key].as_u64().unwrap_or(0) as usize);
        let start = self.starts.get(line).copied().unwrap_or(self.text.len());
        let mut units = 0;
        let is_before = |c: &char| {
            units += c.len_utf16();
            units <= column && !matches!(c, '\r' | '\n')
        };
        (start
            + self.text[start..].chars().take_while(is_before).map(char::len_utf8).sum::<usize>())
            as u32
    }

    pub fn range(&self, span: Span) -> Value {
        let position = |offset: u32| {
            let offset = self.text.floor_char_boundary(offset as usize);
            let line = self.starts.partition_point(|&start| start <= offset) - 1;
            json!({ "line": line, "character": self.text[self.starts[line]..offset].encode_utf16().count() })
        };
        json!({ "start": position(span.start), "end": position(span.end) })
    }
}
