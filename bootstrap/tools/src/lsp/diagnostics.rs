//! Keeps the editor's errors and warnings the same as those of the packages that it has open.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location,
    PublishDiagnosticsParams, Url,
};
use radc_resolver::Message;

use super::analysis::Analysis;
use super::positions::Positions;
use super::workspace::Workspace;

/// The diagnostics that the editor has, by file.
#[derive(Default)]
pub struct Shown(BTreeMap<Url, Vec<Diagnostic>>);

impl Shown {
    /// Checks what has changed. Gives the list of each file that was edited or has a new one.
    pub fn update(&mut self, workspace: &mut Workspace) -> Vec<PublishDiagnosticsParams> {
        let edited = std::mem::take(&mut workspace.edited);
        let old = std::mem::replace(&mut self.0, current(workspace));
        let urls = old.keys().chain(self.0.keys());
        let mut due: BTreeSet<_> =
            urls.filter(|url| old.get(url) != self.0.get(url)).cloned().collect();
        due.extend(edited.iter().filter_map(|path| Url::from_file_path(path).ok()));
        let publish = |url: Url| {
            let path = url.to_file_path().unwrap_or_default();
            let list = self.0.get(&url).cloned().unwrap_or_default();
            PublishDiagnosticsParams::new(url, list, workspace.versions.get(&path).copied())
        };
        due.into_iter().map(publish).collect()
    }
}

fn current(workspace: &mut Workspace) -> BTreeMap<Url, Vec<Diagnostic>> {
    let mut by_file: BTreeMap<Url, Vec<Diagnostic>> = BTreeMap::new();
    let mut seen: Vec<Rc<Analysis>> = Vec::new();
    for path in workspace.versions.keys().cloned().collect::<Vec<_>>() {
        if !seen.iter().any(|analysis| analysis.module_at(&path).is_some()) {
            seen.extend(workspace.first_analysis(&path, |it| it.module_at(&path).is_some()));
        }
    }
    for analysis in seen {
        for messages in analysis.messages.chunk_by(|a, b| a.module == b.module) {
            let Some(url) = analysis.url(messages[0].module) else { continue };
            let positions = Positions::new(analysis.session.source(messages[0].module));
            let list = by_file.entry(url.clone()).or_default();
            for new in messages.iter().map(|message| diagnostic(message, &url, &positions)) {
                // Two packages, or two targets, may find the same.
                if !list.contains(&new) {
                    list.push(new);
                }
            }
        }
    }
    by_file
}

fn diagnostic(message: &Message, url: &Url, positions: &Positions) -> Diagnostic {
    let Message { problem, notes, is_warning, .. } = message;
    let lines = [&problem.message].into_iter().chain(notes).chain(&problem.help);
    let related = problem.related.clone().map(|(span, message)| {
        let location = Location::new(url.clone(), positions.range(span));
        vec![DiagnosticRelatedInformation { location, message }]
    });
    let severity =
        if *is_warning { DiagnosticSeverity::WARNING } else { DiagnosticSeverity::ERROR };
    Diagnostic {
        range: positions.range(problem.span),
        severity: Some(severity),
        source: Some("radc".into()),
        message: lines.map(String::as_str).collect::<Vec<_>>().join("\n"),
        related_information: related,
        ..Diagnostic::default()
    }
}
