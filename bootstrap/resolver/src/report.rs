//! Turns what a session found into messages, in an order that does not depend on its threads.

use std::{fmt, io};

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::termcolor::{NoColor, WriteColor};
use codespan_reporting::term::{self, Config};
use radc_syntax::{Problem, Span};
use rustc_hash::FxHashMap;

use crate::session::lock;
use crate::{FunctionId, ModuleId, Session};

const MAX_SHOWN_ERRORS: usize = 100;
const MAX_SHOWN_USES: usize = 8;
/// A longer line is not quoted.
const MAX_QUOTED_LINE: usize = 1000;

/// How much an error spoils.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Items are missing, so ordinary errors may be only its echoes.
    Fatal,
    /// An error in the text that leaves every item declared.
    Syntax,
    /// Any other.
    Ordinary,
    /// No error at all.
    Warning,
}

/// An error or a warning, for a program to read.
#[derive(Clone)]
pub struct Message {
    /// The path of its file, as the user would type it.
    pub file: String,
    /// Its first line and column, counted from 1 in characters.
    pub position: (u32, u32),
    /// Its file.
    pub module: ModuleId,
    /// What is wrong, and where.
    pub problem: Problem,
    /// The uses that lead there.
    pub notes: Vec<String>,
    /// Whether the program is sound all the same.
    pub is_warning: bool,
}

/// An error as it was found.
#[derive(Clone)]
pub struct Finding {
    pub severity: Severity,
    pub module: ModuleId,
    /// The function that was being checked.
    pub function: Option<FunctionId>,
    pub problem: Problem,
}

/// An error at the place where it is shown.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// The rank of the file: the user's in the order of their modules, then others by name.
    order: (usize, String),
    start: u32,
    notes: Vec<String>,
    problem: Problem,
    module: ModuleId,
}

/// The errors of a compilation, or else its warnings.
pub struct Report(Box<Messages>);

struct Messages {
    files: SimpleFiles<String, String>,
    diagnostics: Vec<Diagnostic<usize>>,
    messages: Vec<Message>,
}

impl Report {
    pub(crate) fn new(session: &Session) -> Report {
        let mut findings = lock(&session.findings).clone();
        if findings.iter().any(|finding| finding.severity == Severity::Fatal) {
            findings.retain(|finding| finding.severity != Severity::Ordinary);
        }
        let is_warning = !session.has_errors();
        findings.retain(|finding| is_warning || finding.severity != Severity::Warning);
        let mut entries: Vec<_> = findings.into_iter().map(|found| entry(session, found)).collect();
        entries.sort();
        // Each instance of a generic, and each thread, may find the same mistake.
        entries.dedup_by_key(|entry| (entry.module, entry.problem.span));

        let left_out = entries.len().saturating_sub(MAX_SHOWN_ERRORS);
        let mut files = SimpleFiles::new();
        let mut ids = FxHashMap::default();
        let (mut diagnostics, mut messages) = (Vec::new(), Vec::new());
        let blank = if is_warning { Diagnostic::warning() } else { Diagnostic::error() };
        for entry in entries.into_iter().take(MAX_SHOWN_ERRORS) {
            let file = *ids.entry(entry.module).or_insert_with(|| {
                files.add(entry.order.1.clone(), session.source(entry.module).to_owned())
            });
            messages.push(Message {
                file: entry.order.1.clone(),
                position: session.position(entry.module, entry.start),
                module: entry.module,
                problem: entry.problem.clone(),
                notes: entry.notes.clone(),
                is_warning,
            });
            diagnostics
                .push(Diagnostic { severity: blank.severity, ..diagnostic(session, entry, file) });
        }
        if left_out > 0 {
            diagnostics.push(blank.with_message(format!("and {left_out} more")));
        }
        Report(Box::new(Messages { files, diagnostics, messages }))
    }

    /// The messages that [`emit`](Report::emit) writes.
    pub fn messages(&self) -> &[Message] {
        &self.0.messages
    }

    /// Writes the messages.
    pub fn emit(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        let Messages { files, diagnostics, .. } = &*self.0;
        diagnostics.iter().try_for_each(|diagnostic| {
            term::emit_to_write_style(&mut &mut *out, &Config::default(), files, diagnostic)
                .map_err(io::Error::other)
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = NoColor::new(Vec::new());
        self.emit(&mut text).map_err(|_| fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(text.get_ref()))
    }
}

fn position(session: &Session, module: ModuleId, span: Span) -> String {
    let (line, column) = session.position(module, span.start);
    format!("{}:{line}:{column}", session.shown_path(module))
}

/// Adds the chain of uses. An error inside a generic of `std` moves to the user's line that led there.
fn entry(session: &Session, Finding { mut module, function, mut problem, .. }: Finding) -> Entry {
    let mut notes = Vec::new();
    let chain = function.map_or(Vec::new(), |function| session.uses_leading_to(function));
    let nearest_user = chain.iter().position(|step| session.is_user(step.module));
    for (index, step) in chain.iter().enumerate() {
        let name = session.function_name(step.function);
        if !session.is_user(module) && nearest_user == Some(index) {
            notes.insert(0, format!("the error is at {}", position(session, module, problem.span)));
            notes.push(format!("in `{name}`, used here"));
            (module, problem.span, problem.related) = (step.module, step.span, None);
        } else if index < MAX_SHOWN_USES || index + 1 == chain.len() {
            notes.push(format!(
                "in `{name}`, used at {}",
                position(session, step.module, step.span)
            ));
        } else if index == MAX_SHOWN_USES {
            notes.push("…".into());
        }
    }
    let rank = session.user_modules.iter().position(|&user| user == module);
    let order = (rank.unwrap_or(usize::MAX), session.shown_path(module));
    Entry { order, start: problem.span.start, notes, problem, module }
}

fn diagnostic(session: &Session, entry: Entry, file: usize) -> Diagnostic<usize> {
    let Entry { module, mut notes, problem, .. } = entry;
    let source = session.source(module).as_bytes();
    let fits = |span: Span| {
        let (before, after) = source.split_at(span.start as usize);
        let in_line = |byte: &&u8| **byte != b'\n';
        let rest = after.iter().take(MAX_QUOTED_LINE).take_while(in_line).count();
        rest + before.iter().rev().take(MAX_QUOTED_LINE).take_while(in_line).count()
            < MAX_QUOTED_LINE
    };
    // Only the first line of a span is marked.
    let marked = |span: Span| {
        let line = source[span.range()].split(|byte| b"\r\n".contains(byte)).next();
        span.start as usize..span.start as usize + line.map_or(0, <[u8]>::len)
    };
    let mut labels = Vec::new();
    if source.is_empty() {
        // The message names the file.
    } else if fits(problem.span) {
        labels.push(Label::primary(file, marked(problem.span)));
        let related = problem.related.filter(|(span, _)| fits(*span));
        labels.extend(
            related.map(|(at, text)| Label::secondary(file, marked(at)).with_message(text)),
        );
    } else {
        notes.insert(0, format!("at {}", position(session, module, problem.span)));
    }
    notes.extend(problem.help.map(|help| format!("help: {help}")));
    Diagnostic::error().with_message(problem.message).with_labels(labels).with_notes(notes)
}
