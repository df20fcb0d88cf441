//! Finds all the places that must keep one name.
//!
//! Those are more than the uses of one declaration. A use in a generic, or in code for several
//! targets, may lead to several declarations, and a trait's method is tied to its instances'. So
//! they are the places that are connected by mentions, on any target.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::path::PathBuf;
use std::rc::Rc;

use lsp_types::{Location, ReferenceParams, Url};
use radc_resolver::{Mention, Spot, Subject};
use radc_syntax::Span;

use super::analysis::Analysis;
use super::positions::Positions;
use super::workspace::{Cursor, TARGETS, Workspace};
use crate::source::is_word;

/// A name in a file, as every check of it knows it.
pub type Place = (PathBuf, Span);

/// One place of a name.
pub struct Occurrence {
    pub is_declaration: bool,
    /// Whether it is in a package that is checked in full, and so not in `std`.
    pub is_own: bool,
    /// Whether it names both a field and its value.
    pub is_shorthand: bool,
}

/// A name with all its places.
pub struct Symbol {
    pub subject: Subject,
    /// How it is spelt at the cursor, and where it is declared. They differ for an alias.
    pub spellings: [String; 2],
    pub occurrences: BTreeMap<Place, Occurrence>,
}

pub fn place(analysis: &Analysis, spot: Spot) -> Place {
    let session = &analysis.session;
    (session.path(spot.module).unwrap_or_else(|| session.file_name(spot.module).into()), spot.span)
}

/// The symbol at a cursor, and the checks that between them see all its places.
pub fn find(workspace: &mut Workspace, cursor: &Cursor) -> Option<(Symbol, Vec<Rc<Analysis>>)> {
    let home = workspace.first_analysis(&cursor.path, |it| it.covers(cursor))?;
    let start = *home.mention_at(cursor)?;
    let mut analyses = vec![home.clone()];
    if !is_confined(start.subject) && may_differ_by_target(workspace, &home, &start) {
        analyses = TARGETS.map(|target| workspace.analysis(&cursor.path, target)).into();
    }
    Some((connected(&analyses, &home, &start), analyses))
}

/// Whether it can be named only inside its own item.
pub fn is_confined(subject: Subject) -> bool {
    matches!(subject, Subject::Local(_) | Subject::Parameter)
}

/// Whether code for another target spells the name, or may give a generic that does other types.
fn may_differ_by_target(workspace: &Workspace, home: &Analysis, start: &Mention) -> bool {
    let session = &home.session;
    let (left_out, generics) = (workspace.left_out(home), session.generic_functions());
    let is_in_generic = |it: &Mention| {
        session.def_before(it.at.module, it.at.span.start).is_some_and(|id| generics.contains(&id))
    };
    let is_hidden = |name: &str| {
        let mut spots = home.varying_modules().flat_map(|module| home.spellings(module, name));
        spots.any(|spot| home.mentions_at(spot).is_empty())
            || left_out.iter().any(|text| text.split(|c| !is_word(c)).any(|word| word == name))
    };
    let mut uses = home.mentions.iter().filter(|it| it.declared == start.declared);
    home.varying_modules().next().is_some()
        && (uses.any(is_in_generic)
            || [start.at, start.declared].iter().any(|&spot| is_hidden(home.spelling(spot))))
}

fn connected(analyses: &[Rc<Analysis>], home: &Analysis, start: &Mention) -> Symbol {
    let spellings = [start.at, start.declared].map(|spot| home.spelling(spot).to_owned());
    let mut links = Vec::new();
    for analysis in analyses {
        let is_alike = |it: &&Mention| {
            discriminant(&it.subject) == discriminant(&start.subject)
                && it.declared.span.range().len() == spellings[1].len()
                && analysis.spelling(it.declared) == spellings[1]
        };
        for it in analysis.mentions.iter().filter(is_alike) {
            links.push((analysis, [it.at, it.declared].map(|spot| (spot, place(analysis, spot)))));
        }
    }
    let mut reached = BTreeSet::from([place(home, start.declared)]);
    let mut occurrences = BTreeMap::new();
    loop {
        let touches =
            |link: &mut (_, [(_, Place); 2])| link.1.iter().any(|it| reached.contains(&it.1));
        let found: Vec<_> = links.extract_if(.., touches).collect();
        if found.is_empty() {
            return Symbol { subject: start.subject, spellings, occurrences };
        }
        for (analysis, [(at, used), (declared, declaration)]) in found {
            occurrences.entry(used.clone()).or_insert(occurrence(analysis, at, false));
            occurrences.insert(declaration.clone(), occurrence(analysis, declared, true));
            reached.extend([used, declaration]);
        }
    }
}

fn occurrence(analysis: &Analysis, spot: Spot, is_declaration: bool) -> Occurrence {
    let mentions = analysis.mentions_at(spot);
    let fields = mentions.iter().filter(|it| matches!(it.subject, Subject::Field(_))).count();
    let is_own = analysis.session.user_modules().contains(&spot.module);
    Occurrence { is_declaration, is_own, is_shorthand: 0 < fields && fields < mentions.len() }
}

pub fn references(workspace: &mut Workspace, params: ReferenceParams) -> Option<Vec<Location>> {
    let cursor = workspace.cursor(&params.text_document_position)?;
    let (symbol, _) = find(workspace, &cursor)?;
    let is_wanted = |it: &Occurrence| match it.is_declaration {
        true => params.context.include_declaration,
        false => it.is_own,
    };
    let wanted = symbol.occurrences.iter().filter(|(_, it)| is_wanted(it));
    let places: Vec<&Place> = wanted.map(|(place, _)| place).collect();
    let mut locations = Vec::new();
    for in_file in places.chunk_by(|a, b| a.0 == b.0) {
        let path = &in_file[0].0;
        let (Ok(url), Some(text)) = (Url::from_file_path(path), workspace.text(path)) else {
            continue;
        };
        let positions = Positions::new(&text);
        locations
            .extend(in_file.iter().map(|it| Location::new(url.clone(), positions.range(it.1))));
    }
    Some(locations)
}
