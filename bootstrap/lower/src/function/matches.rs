//! Patterns and `match`.
//!
//! Prongs are tried in order, but a run of them that each start with a few integers or one tag
//! becomes a single `switch`. Alternatives with the same key are chained: one that fails further in,
//! or at its guard, goes on to the next.

use std::ops::RangeInclusive;

use radc_resolver::typed::{ExprId, FieldPattern, Pattern, PatternId, Prong, Test};
use radc_resolver::{Type, TypeKind};
use radc_ril::{Block, Cond, Op, Value};
use radc_syntax::List;
use rustc_hash::FxHashMap;

use super::places::{Place, Steadiness};
use super::values::{Destination, Join};
use super::{Lowerer, Parts};

/// A wider range is tested by itself, not listed in a `switch`.
const MAX_LISTED_RANGE: u64 = 16;

/// What a pattern is matched against.
#[derive(Clone, Copy)]
pub struct Subject {
    pub place: Place,
    pub ty: Type,
    pub steadiness: Steadiness,
}

/// Whether other alternatives set the same bindings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Alone,
    Shared,
}

impl Sharing {
    fn of(test: &Test) -> Sharing {
        if test.patterns.len() == 1 { Sharing::Alone } else { Sharing::Shared }
    }
}

/// An alternative that a `switch` can lead to.
struct Row {
    /// The index of its prong in the run.
    prong: usize,
    /// How many optionals enclose its key.
    depth: usize,
    keys: RangeInclusive<i64>,
    /// What is left to match.
    parts: List<FieldPattern>,
}

impl Lowerer<'_> {
    fn subject(&mut self, id: ExprId, lends: bool) -> Subject {
        let (place, ty) = (self.place(id), self.body[id].ty);
        let place = match place {
            _ if lends => Place::Memory(self.in_memory(place, ty)),
            Place::Variables(_) => Place::Values(self.read(place, ty)),
            _ => place,
        };
        Subject {
            place,
            ty,
            steadiness: if lends { Steadiness::Changeable } else { self.steadiness(id) },
        }
    }

    /// Goes on, with the bindings set, where a subject passes a test.
    pub(super) fn test_expr(&mut self, subject: ExprId, test: &Test, otherwise: Block) {
        let subject = self.subject(subject, test.lends);
        self.test(subject, test, otherwise);
    }

    fn test(&mut self, subject: Subject, test: &Test, otherwise: Block) {
        let (&last, others) = self.body[test.patterns].split_last().expect("a test has a pattern");
        let matched = (!others.is_empty()).then(|| self.b.block());
        for (&alternative, matched) in others.iter().zip(matched.into_iter().cycle()) {
            let next = self.b.block();
            self.pattern(alternative, subject, Sharing::Shared, next);
            self.b.jump(matched, &[]);
            self.b.switch_to(next);
        }
        self.pattern(last, subject, Sharing::of(test), otherwise);
        matched.into_iter().for_each(|matched| self.b.switch_to(matched));
        test.guard.into_iter().for_each(|guard| self.require(guard, otherwise));
    }

    pub(super) fn pattern(
        &mut self,
        id: PatternId,
        subject: Subject,
        sharing: Sharing,
        otherwise: Block,
    ) {
        let Subject { place, ty, steadiness } = subject;
        match self.body[id] {
            Pattern::Any => {}
            Pattern::Bind(local) | Pattern::Lend(local) => {
                let value = match self.body[id] {
                    Pattern::Lend(_) => Place::Values(Parts::of(&[self.address_of(place, ty)])),
                    _ => place,
                };
                if sharing == Sharing::Alone {
                    return self.initialise(local, value, steadiness);
                }
                let home = self.locals[local.index()].unwrap_or_else(|| self.allocate(local));
                self.copy(home, value, self.body[local].ty);
            }
            Pattern::Range(low, high) => {
                let (value, low, width) =
                    (self.read(place, ty)[0], low.0 as i64, high.0.wrapping_sub(low.0) as i64);
                self.require_within(value, low, width, otherwise);
            }
            Pattern::Equal(value) => self.require_constant(subject, value, otherwise),
            Pattern::Nil => {
                let presence = self.presence(place, ty);
                self.require_within(presence, 0, 0, otherwise);
            }
            Pattern::Present(inner) => {
                let payload = self.require_present(subject, otherwise);
                self.pattern(inner, payload, sharing, otherwise);
            }
            Pattern::Parts(variant, parts) => {
                if self.has_tag(ty) {
                    let tag = self.tag(place, ty);
                    self.require_within(tag, self.session.tag(ty, variant) as i64, 0, otherwise);
                }
                self.match_parts(parts, subject, sharing, otherwise);
            }
        }
    }

    fn has_tag(&self, ty: Type) -> bool {
        self.session.outline_of(ty).is_some_and(|outline| outline.is_union)
    }

    /// Goes on where an integer is at least `low`, and at most `width` above it.
    fn require_within(&mut self, value: Value, low: i64, width: i64, otherwise: Block) {
        if width == 0 {
            let is_equal = self.against(Cond::Eq, value, low);
            return self.require_that(is_equal, otherwise);
        }
        let offset = if low == 0 { value } else { self.b.binary_with(Op::Sub, value, low) };
        let mut is_within = self.against(Cond::Uge, offset, width);
        std::mem::swap(&mut is_within.1, &mut is_within.2);
        self.require_that(is_within, otherwise);
    }

    fn require_present(&mut self, subject: Subject, otherwise: Block) -> Subject {
        let presence = self.presence(subject.place, subject.ty);
        self.require_nonzero(presence, otherwise);
        let (place, ty) = self.payload(subject.place, subject.ty);
        Subject { place, ty, ..subject }
    }

    /// Text matches any slice of bytes by content; another constant has the subject's own type.
    fn require_constant(
        &mut self,
        Subject { place, ty, .. }: Subject,
        value: ExprId,
        otherwise: Block,
    ) {
        let (constant, own_type) = (self.place(value), self.body[value].ty);
        if own_type == ty {
            return self.require_equal([place, constant], ty, otherwise);
        }
        let (place, ty) = self.slice_field(place, ty);
        self.require_same_elements(
            [self.collection_at(place, ty), self.collection_at(constant, own_type)],
            otherwise,
        );
    }

    fn match_parts(
        &mut self,
        parts: List<FieldPattern>,
        subject: Subject,
        sharing: Sharing,
        otherwise: Block,
    ) {
        let body = self.body;
        for &FieldPattern { field, pattern } in
            body[parts].iter().filter(|part| !matches!(body[part.pattern], Pattern::Any))
        {
            let ty = match self.types.kind(subject.ty) {
                TypeKind::Array(element, _) => element,
                _ => self.session.field_type(subject.ty, field),
            };
            let place = self.field(subject.place, subject.ty, field);
            self.pattern(pattern, Subject { place, ty, ..subject }, sharing, otherwise);
        }
    }

    pub(super) fn match_expr(
        &mut self,
        subject: ExprId,
        mut prongs: &[Prong],
        ty: Type,
        destination: Destination,
    ) -> Parts {
        let subject = self.subject(subject, prongs.iter().any(|prong| prong.test.lends));
        let join = self.join(ty, destination);
        while let [first, ..] = prongs {
            let (rows, next) = (self.run_of_rows(prongs, subject.ty), self.b.block());
            let count = match &rows[..] {
                [_, .., last] => {
                    self.switch_on(&rows, &prongs[..=last.prong], subject, next, &join);
                    last.prong + 1
                }
                _ => {
                    self.test(subject, &first.test, next);
                    self.deliver(first.body, &join);
                    1
                }
            };
            self.b.switch_to(next);
            prongs = &prongs[count..];
        }
        self.meet(join)
    }

    fn row(&self, prong: usize, mut pattern: PatternId, mut ty: Type) -> Option<Row> {
        for depth in 0.. {
            let (keys, parts) = match self.body[pattern] {
                Pattern::Present(inner) => {
                    (pattern, ty) = (inner, self.types.payload(ty)?);
                    continue;
                }
                Pattern::Range(low, high)
                    if high.0.wrapping_sub(low.0) < MAX_LISTED_RANGE
                        && low.0 as i64 <= high.0 as i64 =>
                {
                    (low.0 as i64..=high.0 as i64, List::EMPTY)
                }
                Pattern::Parts(variant, parts) if self.has_tag(ty) => {
                    let tag = self.session.tag(ty, variant) as i64;
                    (tag..=tag, parts)
                }
                _ => break,
            };
            return Some(Row { prong, depth, keys, parts });
        }
        None
    }

    /// The alternatives of the first prongs, for as long as one `switch` serves them.
    fn run_of_rows(&self, prongs: &[Prong], ty: Type) -> Vec<Row> {
        let mut rows: Vec<Row> = Vec::new();
        for (index, prong) in prongs.iter().enumerate() {
            let start = rows.len();
            for &pattern in &self.body[prong.test.patterns] {
                match self.row(index, pattern, ty) {
                    Some(row) if rows.first().is_none_or(|first| first.depth == row.depth) => {
                        rows.push(row)
                    }
                    _ => {
                        rows.truncate(start);
                        return rows;
                    }
                }
            }
            // After a guard that several keys lead to, the key is no longer known.
            let has_one_key =
                matches!(&rows[start..], [only] if only.keys.start() == only.keys.end());
            if prong.test.guard.is_some() && !has_one_key {
                break;
            }
        }
        rows
    }

    fn switch_on(
        &mut self,
        rows: &[Row],
        prongs: &[Prong],
        mut subject: Subject,
        otherwise: Block,
        join: &Join,
    ) {
        for _ in 0..rows[0].depth {
            subject = self.require_present(subject, otherwise);
        }
        let key = match self.has_tag(subject.ty) {
            true => self.tag(subject.place, subject.ty),
            false => self.read(subject.place, subject.ty)[0],
        };
        let matched: Vec<Block> = prongs.iter().map(|_| self.b.block()).collect();
        // Each row's entry and the block to go to if it fails, found from the last row to the first.
        let mut first_entries = FxHashMap::default();
        let mut links = vec![(otherwise, otherwise); rows.len()];
        for (row, link) in rows.iter().zip(&mut links).rev() {
            let entry = if row.parts.is_empty() { matched[row.prong] } else { self.b.block() };
            *link = (entry, first_entries.get(row.keys.start()).copied().unwrap_or(otherwise));
            first_entries.extend(row.keys.clone().map(|key| (key, entry)));
        }
        self.b.switch(key, &first_entries.into_iter().collect::<Vec<_>>(), otherwise);

        let mut rows = rows.iter().zip(links).peekable();
        for (index, (prong, matched)) in prongs.iter().zip(matched).enumerate() {
            let (sharing, mut after_guard) = (Sharing::of(&prong.test), otherwise);
            while let Some((row, (entry, next))) = rows.next_if(|(row, _)| row.prong == index) {
                if entry != matched {
                    self.b.switch_to(entry);
                    self.match_parts(row.parts, subject, sharing, next);
                    self.b.jump(matched, &[]);
                }
                if sharing == Sharing::Alone {
                    after_guard = next;
                }
            }
            self.b.switch_to(matched);
            prong.test.guard.into_iter().for_each(|guard| self.require(guard, after_guard));
            self.deliver(prong.body, join);
        }
    }
}
