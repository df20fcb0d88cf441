//! Shows located errors on standard error.

use std::fmt;
use std::io::IsTerminal;
use std::path::Path;

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};
use codespan_reporting::term::{self, Config};
use radc_ril::ReadError;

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

/// Shows the errors of a source program.
pub fn show_report(report: radc_lower::Report) -> anyhow::Error {
    // If standard error is closed, the exit status still tells.
    let _ = report.emit(&mut stderr());
    Reported.into()
}

/// Shows an error in RIL text.
pub fn show_read_error(path: &Path, text: &str, error: ReadError) -> anyhow::Error {
    let diagnostic =
        Diagnostic::error().with_message(error.message).with_label(Label::primary((), error.span));
    let file = SimpleFile::new(path.display().to_string(), text);
    let _ = term::emit_to_write_style(&mut stderr(), &Config::default(), &file, &diagnostic);
    Reported.into()
}
