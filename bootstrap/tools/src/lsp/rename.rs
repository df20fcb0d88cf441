//! Renames a symbol, or says why the result might be another program. The renamed package is
//! checked before any edit is offered.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lsp_types::{RenameParams, TextEdit, Url, WorkspaceEdit};
use radc_resolver::{Spot, Subject};
use radc_syntax::{Names, Span, Token};

use super::analysis::Analysis;
use super::positions::Positions;
use super::references::{self, Place, Symbol, place};
use super::workspace::{Cursor, Texts, Workspace};

/// The spans to replace in each file, in order, each with its new text.
type Edits = BTreeMap<PathBuf, Vec<(Span, String)>>;

pub fn rename(
    workspace: &mut Workspace,
    RenameParams { text_document_position, new_name: new, .. }: RenameParams,
) -> Result<Option<WorkspaceEdit>, String> {
    let cursor = workspace.cursor(&text_document_position).ok_or("the file cannot be read")?;
    let (symbol, analyses) = references::find(workspace, &cursor).ok_or("there is no name here")?;
    require_renamable(&symbol, &new)?;
    let old = &symbol.spellings[0];
    if let Some(place) = unchecked_spelling(&analyses, &symbol, &cursor) {
        return Err(format!("`{old}` also stands at {place}, in code that cannot be checked"));
    }

    let (mut renamed, mut changes) = (Texts::new(), HashMap::new());
    for (path, edits) in edits(workspace, &symbol, &new) {
        let text = workspace.text(&path).unwrap_or_default();
        let positions = Positions::new(&text);
        renamed.insert(path.clone(), applied(&text, &edits));
        let edits = edits.into_iter().map(|(span, new)| TextEdit::new(positions.range(span), new));
        changes.extend(Url::from_file_path(path).map(|url| (url, edits.collect())));
    }
    let changes_meaning = |before: &Rc<Analysis>| {
        let after =
            Analysis::whole(&workspace.input(&cursor.path, before.session.target, &renamed));
        after.error_count() > before.error_count()
            || use_counts(before, [old, &new]) != use_counts(&after, [old, &new])
    };
    if analyses.iter().any(changes_meaning) {
        return Err(format!("`{new}` would clash with another name"));
    }
    Ok(Some(WorkspaceEdit::new(changes)))
}

fn require_renamable(symbol: &Symbol, new: &str) -> Result<(), String> {
    let [old, declared] = &symbol.spellings;
    let tokens = radc_syntax::tokens(new, &Names::default());
    if !matches!(tokens[..], [(Token::Name(_), span)] if span.range().len() == new.len()) {
        Err(format!("`{new}` is not a name"))
    } else if symbol.subject == Subject::Module {
        Err("rename a module's file by hand".into())
    } else if old == declared && symbol.occurrences.values().any(|it| !it.is_own) {
        Err(format!("`{old}` belongs to `std`"))
    } else {
        Ok(())
    }
}

/// The first place where the old name may stand for the symbol without any check having seen it.
fn unchecked_spelling(all: &[Rc<Analysis>], symbol: &Symbol, cursor: &Cursor) -> Option<String> {
    let old = &symbol.spellings[0];
    // The members that the language gives are never mentioned.
    if matches!(&**old, "len" | "ptr") && all[0].error_count() == 0 {
        return None;
    }
    let (mut unseen, mut seen) = (BTreeMap::new(), BTreeSet::new());
    for analysis in all {
        for spot in spellings(analysis, symbol, cursor) {
            if analysis.mentions_at(spot).is_empty() {
                let (line, _) = analysis.session.position(spot.module, spot.span.start);
                let file = analysis.session.file_name(spot.module);
                unseen.insert(place(analysis, spot), format!("{file}:{line}"));
            } else {
                seen.insert(place(analysis, spot));
            }
        }
    }
    unseen.into_iter().find(|(place, _)| !seen.contains(place)).map(|(_, shown)| shown)
}

/// The tokens that have the symbol's spelling, in the code from which it can be named.
fn spellings(analysis: &Analysis, symbol: &Symbol, cursor: &Cursor) -> Vec<Spot> {
    let in_module = |module| analysis.spellings(module, &symbol.spellings[0]);
    if !references::is_confined(symbol.subject) {
        return analysis.session.user_modules().iter().copied().flat_map(in_module).collect();
    }
    let Some(module) = analysis.module_at(&cursor.path) else { return Vec::new() };
    let item = analysis.item_around(module, cursor.offset).unwrap_or_default();
    in_module(module)
        .into_iter()
        .filter(|it| (item.start..item.end).contains(&it.span.start))
        .collect()
}

fn edits(workspace: &Workspace, symbol: &Symbol, new: &str) -> Edits {
    let (old, mut edits) = (&symbol.spellings[0], Edits::new());
    let mut read: Option<(&Path, _)> = None;
    for ((path, span), occurrence) in symbol.occurrences.iter().filter(|(_, it)| it.is_own) {
        read.take_if(|(known, _)| known != path);
        let (_, text) =
            read.get_or_insert_with(|| (path, workspace.text(path).unwrap_or_default()));
        if text.get(span.range()) != Some(old) {
            continue;
        }
        let edit = if occurrence.is_shorthand {
            let start = start_of_binding(&text[..span.start as usize]);
            let mode = &text[start..span.start as usize];
            let [field, value] =
                if matches!(symbol.subject, Subject::Field(_)) { [new, old] } else { [old, new] };
            (Span::new(start as u32, span.end), format!("{field}: {mode}{value}"))
        } else {
            (*span, new.into())
        };
        edits.entry(path.clone()).or_default().push(edit);
    }
    edits
}

/// Where any `ref` and `mut` at the end of a text start.
fn start_of_binding(mut before: &str) -> usize {
    for word in ["mut", "ref"] {
        before = before.trim_end_matches(' ').strip_suffix(word).unwrap_or(before);
    }
    before.len()
}

fn applied(text: &str, edits: &[(Span, String)]) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (span, new) in edits {
        result.extend([&text[done..span.start as usize], new]);
        done = span.end as usize;
    }
    result + &text[done..]
}

/// How many mentions each declaration has under these names, in the order of their places. If one
/// name comes to hide the other, a mention moves.
fn use_counts(analysis: &Analysis, names: [&str; 2]) -> Vec<usize> {
    let mut counts: BTreeMap<Place, usize> = BTreeMap::new();
    for it in analysis.mentions.iter().filter(|it| names.contains(&analysis.spelling(it.at))) {
        *counts.entry(place(analysis, it.declared)).or_default() += 1;
    }
    counts.into_values().collect()
}
