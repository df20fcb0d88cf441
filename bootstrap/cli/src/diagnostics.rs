//! Shows located errors on standard error.

use std::fmt;
use std::io::{IsTerminal, Write};
use std::path::Path;

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};
use codespan_reporting::term::{self, Config};
use radc_ril::ReadError;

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
    let mut out = stderr();
    // If standard error is closed, the exit status still tells.
    let _ = match format {
        MessageFormat::Text => report.emit(&mut out),
        MessageFormat::Json => report.messages().iter().try_for_each(|message| {
            let line = serde_json::json!({
                "severity": if message.is_warning { "warning" } else { "error" },
                "file": message.file,
                "line": message.position.0,
                "column": message.position.1,
                "message": message.problem.message,
                "help": message.problem.help,
                "notes": message.notes,
            });
            writeln!(out, "{line}")
        }),
    };
}

/// Shows an error in RIL text.
pub fn show_read_error(path: &Path, text: &str, error: ReadError) -> anyhow::Error {
    show_error(path, text, error.span, error.message)
}

/// Shows an error at some bytes of a text.
pub fn show_error(
    path: &Path,
    text: &str,
    span: std::ops::Range<usize>,
    message: String,
) -> anyhow::Error {
    let diagnostic = Diagnostic::error().with_message(message).with_label(Label::primary((), span));
    let file = SimpleFile::new(path.display().to_string(), text);
    let _ = term::emit_to_write_style(&mut stderr(), &Config::default(), &file, &diagnostic);
    Reported.into()
}
