//! Shows errors and warnings on standard error.

use std::fmt;
use std::io::{IsTerminal, Write};
use std::path::Path;

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::{Files, SimpleFile};
use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};
use codespan_reporting::term::{self, Config};
use serde_json::{Value, json};

use crate::arguments::MessageFormat;

/// An error that the user has been told about already.
#[derive(Debug)]
pub struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("see the errors above")
    }
}

impl std::error::Error for Reported {}

fn stderr() -> BufferedStandardStream {
    let terminal = std::io::stderr().is_terminal();
    BufferedStandardStream::stderr(if terminal { ColorChoice::Auto } else { ColorChoice::Never })
}

/// Shows the errors or the warnings of a source program.
pub fn show_report(report: &radc_lower::Report, format: MessageFormat) {
    match format {
        // If standard error is closed, the exit status still tells.
        MessageFormat::Text => _ = report.emit(&mut stderr()),
        MessageFormat::Json => report.messages().iter().for_each(|message| {
            show_json(json!({
                "severity": if message.is_warning { "warning" } else { "error" },
                "file": message.file,
                "line": message.position.0,
                "column": message.position.1,
                "message": message.problem.message,
                "help": message.problem.help,
                "notes": message.notes,
            }))
        }),
    }
}

/// Shows an error at some bytes of a text.
pub fn show_error(
    (path, text): (&Path, &str),
    span: std::ops::Range<usize>,
    message: String,
    format: MessageFormat,
) -> anyhow::Error {
    let file = SimpleFile::new(path.display().to_string(), text);
    if let (MessageFormat::Json, Ok(at)) = (format, file.location((), span.start)) {
        let (file, line, column) = (file.name(), at.line_number, at.column_number);
        show_json(json!({ "file": file, "line": line, "column": column, "message": message }));
    } else {
        let error = Diagnostic::error().with_message(message).with_label(Label::primary((), span));
        _ = term::emit_to_write_style(&mut stderr(), &Config::default(), &file, &error);
    }
    Reported.into()
}

/// Shows an error that has no place in a text, unless it has been shown.
pub fn show_failure(error: &anyhow::Error, format: MessageFormat) {
    match format {
        _ if error.is::<Reported>() => {}
        MessageFormat::Text => _ = writeln!(std::io::stderr(), "error: {error:#}"),
        MessageFormat::Json => show_json(json!({ "message": format!("{error:#}") })),
    }
}

/// Every line has every key.
fn show_json(known: Value) {
    let mut line = json!({
        "severity": "error", "file": null, "line": null, "column": null, "help": null, "notes": [],
    });
    known.as_object().into_iter().flatten().for_each(|(key, value)| line[key] = value.clone());
    _ = writeln!(stderr(), "{line}");
}
