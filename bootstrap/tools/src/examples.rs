//! Finds the examples in a file's documentation comments, and makes a program of each.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use radc_syntax::{Names, Token};

/// A fenced block with no language, or with `rad`.
pub struct Example {
    /// The line of its opening fence, from 1.
    pub line: usize,
    /// A whole program, whose lines have the numbers that they had in the file.
    pub program: String,
}

pub(crate) fn is_example(block: &CodeBlockKind) -> bool {
    matches!(block, CodeBlockKind::Fenced(language) if matches!(&**language, "" | "rad"))
}

/// The text of the documentation comments, each on its own line, with the other lines left empty.
fn documentation(source: &str) -> String {
    let lines = source.trim_start_matches('\u{feff}').lines().map(|line| {
        let line = line.trim_start();
        let text = line.strip_prefix("///").or(line.strip_prefix("//!")).unwrap_or_default();
        text.strip_prefix(' ').unwrap_or(text)
    });
    lines.flat_map(|text| [text, "\n"]).collect()
}

/// Unless the code has a `main`, what follows its imports becomes the body of one.
fn program(code: &str) -> String {
    let tokens = radc_syntax::tokens(code, &Names::default());
    if tokens.windows(2).any(|pair| pair[0].0 == Token::Fn && &code[pair[1].1.range()] == "main") {
        return code.to_owned();
    }
    let statements = tokens.split_inclusive(|(token, _)| *token == Token::Semicolon);
    let last = statements.take_while(|statement| statement[0].0 == Token::Use).flatten().last();
    let (imports, body) = code.split_at(last.map_or(0, |(_, span)| span.end as usize));
    format!("{imports}fn main() {{ {body}}}\n")
}

/// The examples of a source file, in order.
pub fn find(source: &str) -> Vec<Example> {
    let text = documentation(source);
    let (mut events, mut examples) = (Parser::new(&text).into_offset_iter(), Vec::new());
    while let Some((event, range)) = events.next() {
        if matches!(event, Event::Start(Tag::CodeBlock(kind)) if is_example(&kind)) {
            let pieces = events.by_ref().map_while(|(event, _)| {
                if let Event::Text(piece) = event { Some(piece.into_string()) } else { None }
            });
            let (line, code) =
                (text[..range.start].matches('\n').count() + 1, pieces.collect::<String>());
            examples.push(Example { line, program: "\n".repeat(line) + &program(&code) });
        }
    }
    examples
}
