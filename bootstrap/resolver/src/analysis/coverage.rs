//! Finds a value that no prong of a `match` covers.
//!
//! This is Maranget's algorithm ("Warnings for pattern matching", 2007). A row lists what one
//! alternative still asks of the parts of the value. The first part is split into the classes that
//! the rows tell apart, and each class is searched with the rows that admit it. Rows and columns are
//! linked lists that share their tails, and only the fields that some row looks at become columns.

use std::collections::BTreeSet;

use radc_syntax::ast::FieldStyle;
use radc_syntax::{List, Problem, Span};

use crate::typed::{Body, FieldPattern, Pattern, PatternId, Prong};
use crate::{Integer, Session, Type, TypeKind};

/// How many rows may be visited beyond those written. The problem is NP-hard.
const BUDGET: usize = 10_000_000;
const MAX_DEPTH: u32 = 4000;

/// A linked list, as an index into its arena.
type Link = Option<usize>;

/// What one alternative asks of each column; `None` asks nothing.
#[derive(Clone, Copy)]
struct Row {
    first: Link,
    /// How many of its cells ask something.
    demands: usize,
}

/// How a value that no row covers looks in each column, the first last.
type Witness = Vec<String>;

struct TooComplex;

type Search = Result<Option<Witness>, TooComplex>;

struct Searcher<'a> {
    session: &'a Session,
    body: &'a Body,
    cells: Vec<(Option<PatternId>, Link)>,
    columns: Vec<(Type, Link)>,
    budget: usize,
    depth: u32,
}

pub fn check_coverage(
    session: &Session,
    body: &Body,
    ty: Type,
    prongs: List<Prong>,
    span: Span,
) -> Option<Problem> {
    let unguarded = || {
        body[prongs]
            .iter()
            .filter(|prong| prong.test.guard.is_none())
            .flat_map(|prong| &body[prong.test.patterns])
    };
    if ty == Type::NEVER || unguarded().rev().any(|&pattern| is_catch_all(body[pattern])) {
        return None;
    }
    let mut searcher = Searcher {
        session,
        body,
        cells: Vec::new(),
        columns: vec![(ty, None)],
        budget: BUDGET,
        depth: 0,
    };
    let rows: Vec<_> = unguarded()
        .map(|&pattern| searcher.prepend(Some(pattern), Row { first: None, demands: 0 }))
        .collect();
    searcher.budget += 8 * rows.len();
    let (message, help) = match searcher.search(&rows, Some(0)) {
        Ok(witness) => (
            format!("this `match` does not cover `{}`", witness?.pop()?),
            "add a prong for it, or end with `else =>`",
        ),
        Err(TooComplex) => {
            ("this `match` is too complex to check for gaps".into(), "end it with `else =>`")
        }
    };
    Some(Problem { help: Some(help.into()), ..Problem::new(span, message) })
}

fn is_catch_all(pattern: Pattern) -> bool {
    matches!(pattern, Pattern::Any | Pattern::Bind(_) | Pattern::Lend(_))
}

impl Searcher<'_> {
    fn prepend(&mut self, pattern: Option<PatternId>, rest: Row) -> Row {
        let pattern = pattern.filter(|&pattern| !is_catch_all(self.body[pattern]));
        self.cells.push((pattern, rest.first));
        Row {
            first: Some(self.cells.len() - 1),
            demands: rest.demands + usize::from(pattern.is_some()),
        }
    }

    fn prepend_column(&mut self, ty: Type, rest: Link) -> Link {
        self.columns.push((ty, rest));
        Some(self.columns.len() - 1)
    }

    fn split(&self, row: Row) -> (Option<Pattern>, Row) {
        let (pattern, first) = self.cells[row.first.expect("a row is as long as the columns")];
        (
            pattern.map(|pattern| self.body[pattern]),
            Row { first, demands: row.demands - usize::from(pattern.is_some()) },
        )
    }

    fn search(&mut self, rows: &[Row], columns: Link) -> Search {
        if rows.iter().any(|row| row.demands == 0) {
            return Ok(None);
        }
        let Some(column) = columns.filter(|_| !rows.is_empty()) else {
            let remaining =
                std::iter::successors(columns, |&column| self.columns[column].1).count();
            return match columns.map(|column| self.columns[column]) {
                Some((ty, None)) if self.depth == 0 => self.search_column(rows, ty, None),
                _ => Ok(Some(vec!["_".into(); remaining])),
            };
        };
        let (ty, rest) = self.columns[column];
        self.search_column(rows, ty, rest)
    }

    fn search_column(&mut self, rows: &[Row], ty: Type, rest: Link) -> Search {
        self.budget = self
            .budget
            .checked_sub(rows.len())
            .filter(|_| self.depth < MAX_DEPTH)
            .ok_or(TooComplex)?;
        let (mut specific, mut general) = (Vec::new(), Vec::new());
        for &row in rows {
            match self.split(row) {
                (Some(pattern), tail) => specific.push((pattern, tail)),
                (None, tail) => general.push(tail),
            }
        }
        self.depth += 1;
        let (cells, columns) = (self.cells.len(), self.columns.len());
        let found = match self.session.types.kind(ty) {
            _ if specific.is_empty() && self.depth > 1 => self.class(&general, rest, || "_".into()),
            TypeKind::Error => Ok(None),
            TypeKind::Bool => {
                self.integers(ty, Integer { bits: 1, is_signed: false }, &specific, &general, rest)
            }
            _ if let Some(integer) = self.session.types.integer(ty) => {
                self.integers(ty, integer, &specific, &general, rest)
            }
            TypeKind::Optional(payload) => self.optional(payload, &specific, &general, rest),
            TypeKind::Named(..) | TypeKind::Array(..) => {
                self.variants(ty, &specific, &general, rest)
            }
            _ => self.class(&general, rest, || "_".into()),
        };
        self.cells.truncate(cells);
        self.columns.truncate(columns);
        self.depth -= 1;
        found
    }

    /// Searches a class of values that has no parts.
    fn class(&mut self, rows: &[Row], rest: Link, describe: impl FnOnce() -> String) -> Search {
        Ok(self.search(rows, rest)?.map(|mut witness| {
            witness.push(describe());
            witness
        }))
    }

    fn integers(
        &mut self,
        ty: Type,
        integer: Integer,
        specific: &[(Pattern, Row)],
        general: &[Row],
        rest: Link,
    ) -> Search {
        // Each range opens at its first value and closes after its last.
        let mut events = vec![(integer.max() + 1, None)];
        for (index, &(pattern, _)) in specific.iter().enumerate() {
            if let Pattern::Range(low, high) = pattern {
                events.extend([
                    (integer.value(low.0), Some(index)),
                    (integer.value(high.0) + 1, Some(index)),
                ]);
            }
        }
        events.sort_unstable();
        let (mut open, mut start) = (BTreeSet::new(), integer.min());
        for (end, row) in events {
            if start < end {
                let rows: Vec<_> = open
                    .iter()
                    .map(|&index: &usize| specific[index].1)
                    .chain(general.iter().copied())
                    .collect();
                self.budget = self.budget.checked_sub(rows.len()).ok_or(TooComplex)?;
                let example = 0.clamp(start, end - 1);
                let describe = || {
                    if ty == Type::BOOL { (example != 0).to_string() } else { example.to_string() }
                };
                if let Some(witness) = self.class(&rows, rest, describe)? {
                    return Ok(Some(witness));
                }
                start = end;
            }
            if let Some(index) = row.filter(|index| !open.remove(index)) {
                open.insert(index);
            }
        }
        Ok(None)
    }

    fn optional(
        &mut self,
        payload: Type,
        specific: &[(Pattern, Row)],
        general: &[Row],
        rest: Link,
    ) -> Search {
        let mut absent = general.to_vec();
        let mut present: Vec<_> = general.iter().map(|&row| self.prepend(None, row)).collect();
        for &(pattern, row) in specific {
            match pattern {
                Pattern::Nil => absent.push(row),
                Pattern::Present(inner) => present.push(self.prepend(Some(inner), row)),
                _ => {}
            }
        }
        if let Some(witness) = self.class(&absent, rest, || "nil".into())? {
            return Ok(Some(witness));
        }
        let columns = self.prepend_column(payload, rest);
        Ok(self.search(&present, columns)?.map(|mut witness| {
            witness.last_mut().into_iter().for_each(|inner| inner.insert(0, '?'));
            witness
        }))
    }

    /// Searches each variant of a union, or the one of a record or an array.
    fn variants(
        &mut self,
        ty: Type,
        specific: &[(Pattern, Row)],
        general: &[Row],
        rest: Link,
    ) -> Search {
        let (session, body) = (self.session, self.body);
        let mut groups =
            vec![Vec::new(); session.outline_of(ty).map_or(1, |outline| outline.variants.len())];
        for &(pattern, row) in specific {
            if let Pattern::Parts(variant, parts) = pattern {
                groups[variant as usize].push((&body[parts], row));
            }
        }
        // A variant that no row names is the hardest to cover, so it alone needs searching.
        let unnamed = groups.iter().position(Vec::is_empty);
        for variant in unnamed.map_or(0..groups.len(), |variant| variant..variant + 1) {
            let asked = groups[variant]
                .iter()
                .flat_map(|&(parts, _)| parts)
                .filter(|part| !is_catch_all(body[part.pattern]));
            let fields: Vec<u32> =
                asked.map(|part| part.field).collect::<BTreeSet<_>>().into_iter().collect();
            let mut rows = Vec::new();
            for (parts, row) in
                groups[variant].iter().copied().chain(general.iter().map(|&row| (&[][..], row)))
            {
                rows.push(self.spread(parts, &fields, row)?);
            }
            let part_type = |field| match session.types.kind(ty) {
                TypeKind::Array(element, _) => element,
                _ => session.field_type(ty, field),
            };
            let columns = fields
                .iter()
                .rev()
                .fold(rest, |rest, &field| self.prepend_column(part_type(field), rest));
            if let Some(mut witness) = self.search(&rows, columns)? {
                let parts: Vec<_> = fields
                    .iter()
                    .copied()
                    .zip(witness.split_off(witness.len() - fields.len()).into_iter().rev())
                    .collect();
                witness.push(self.describe(ty, variant, &parts));
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    /// Puts a cell for each of these fields in front of a row.
    fn spread(
        &mut self,
        parts: &[FieldPattern],
        fields: &[u32],
        row: Row,
    ) -> Result<Row, TooComplex> {
        let mut cells = vec![None; fields.len()];
        for part in parts {
            if let Ok(column) = fields.binary_search(&part.field) {
                cells[column] = Some(part.pattern);
            }
        }
        self.budget = self.budget.checked_sub(1 + cells.len()).ok_or(TooComplex)?;
        Ok(cells.into_iter().rev().fold(row, |row, cell| self.prepend(cell, row)))
    }

    fn describe(&self, ty: Type, variant: usize, parts: &[(u32, String)]) -> String {
        const MAX_SHOWN: usize = 32;
        let session = self.session;
        let positions = |fields: std::ops::Range<u32>| {
            let part = |field| {
                parts.iter().find(|(known, _)| *known == field).map_or("_", |(_, text)| text)
            };
            fields.take(MAX_SHOWN).map(part).collect::<Vec<_>>().join(", ")
        };
        let (def, outline) = match session.types.kind(ty) {
            TypeKind::Named(def, _) => (def, session.outline(def)),
            TypeKind::Array(_, count) => return format!("[{}]", positions(0..count)),
            _ => return "_".into(),
        };
        let variant = &outline.variants[variant];
        let union =
            if outline.is_union { format!("{}::", session.def_name(def)) } else { String::new() };
        let name = union + session.text(variant.ident.name);
        match variant.style {
            FieldStyle::Bare => name,
            FieldStyle::Tuple => format!("{name}({})", positions(variant.fields.clone())),
            FieldStyle::Named => {
                let named = parts.iter().filter(|(_, text)| text != "_");
                let named = named.map(|(field, text)| {
                    format!(
                        "{}: {text}, ",
                        session.text(outline.fields[*field as usize].ident.name)
                    )
                });
                format!("{name} {{ {}.. }}", named.collect::<String>())
            }
        }
    }
}
