//! Keeps borrows from outliving what they point to.
//!
//! A lifetime is a scope depth: 0 for lasting memory and for what the caller lent, and more for each
//! scope of this function. A borrow in a variable counts as the deepest ever stored in it, which is
//! found by passing depths along the stores, deepest first.

use std::cmp::Reverse;

use radc_syntax::{Problem, Span};
use smallvec::{SmallVec, smallvec};

use crate::Session;
use crate::typed::{Body, ExprId, ExprKind, LocalId};

/// Where a borrow comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// The value of an expression, or its payload.
    Value(ExprId),
    /// The address of a place, or of a part of it.
    Place(ExprId),
    /// The address of an element of an array or a slice.
    Elements(ExprId),
}

/// A borrow that is put in a local, or else returned.
#[derive(Clone, Copy)]
pub struct Flow {
    pub into: Option<LocalId>,
    pub source: Source,
    /// The depth of the block that its temporaries live in.
    pub block_depth: u32,
    pub span: Span,
}

/// Something in this frame that a borrow may point into.
#[derive(Clone, Copy, Default)]
struct Target {
    depth: u32,
    /// Nothing for a temporary.
    local: Option<LocalId>,
}

/// What one flow's borrow is made of.
#[derive(Default)]
struct Origins {
    /// The shortest-lived of the things whose address it takes.
    direct: Target,
    /// The variables whose borrows it passes on.
    variables: SmallVec<[LocalId; 2]>,
}

fn trace(session: &Session, body: &Body, flow: &Flow) -> Origins {
    let mut origins = Origins::default();
    let mut unvisited: SmallVec<[Source; 4]> = smallvec![flow.source];
    while let Some(source) = unvisited.pop() {
        let mut target = Target::default();
        match source {
            Source::Elements(base) if session.types.as_pointer(body[base].ty).is_some() => {
                unvisited.push(Source::Value(base))
            }
            Source::Place(place) | Source::Elements(place) => match body[place].kind {
                ExprKind::Local(local) => {
                    target = Target { depth: body[local].depth, local: Some(local) }
                }
                ExprKind::Field(base, _) => unvisited.push(Source::Place(base)),
                ExprKind::Index(base, _) => unvisited.push(Source::Elements(base)),
                ExprKind::Dereference(pointer) => unvisited.push(Source::Value(pointer)),
                ExprKind::Global(_) | ExprKind::Error => {}
                _ => target.depth = flow.block_depth,
            },
            Source::Value(value) if !session.types.is_borrow(body[value].ty) => {}
            Source::Value(value) => match body[value].kind {
                ExprKind::Local(local) => origins.variables.push(local),
                kind => unvisited.extend(sources_of(body, kind)),
            },
        }
        if target.depth > origins.direct.depth {
            origins.direct = target;
        }
    }
    origins
}

/// Where the borrow that an expression computes may come from.
fn sources_of(body: &Body, kind: ExprKind) -> SmallVec<[Source; 4]> {
    use ExprKind::*;
    match kind {
        Address(place) | View(place) => smallvec![Source::Place(place)],
        Slice(base, ..) => smallvec![Source::Elements(base)],
        Convert(inner) | Wrap(inner) | Unwrap(inner) | SliceOf(inner, _) | Try(_, inner, _) => {
            smallvec![Source::Value(inner)]
        }
        Call(_, args) => body[args].iter().copied().map(Source::Value).collect(),
        Match(_, prongs) => body[prongs].iter().map(|prong| Source::Value(prong.body)).collect(),
        Conditional(choices, last) => {
            let values = body[choices].iter().map(|choice| choice.value);
            values.chain([last]).map(Source::Value).collect()
        }
        _ => SmallVec::new(),
    }
}

pub fn check_borrows(session: &Session, body: &Body, flows: &[Flow], problems: &mut Vec<Problem>) {
    let origins: Vec<_> = flows.iter().map(|flow| trace(session, body, flow)).collect();
    let mut roots: Vec<usize> =
        (0..flows.len()).filter(|&flow| origins[flow].direct.depth > 0).collect();
    if roots.is_empty() {
        return;
    }
    roots.sort_by_key(|&flow| Reverse(origins[flow].direct.depth));
    let mut readers = vec![Vec::new(); body.locals().len()];
    for (flow, origins) in origins.iter().enumerate() {
        origins.variables.iter().for_each(|variable| readers[variable.index()].push(flow));
    }

    let mut is_settled = vec![false; flows.len()];
    for root in roots {
        let (target, mut unvisited) = (origins[root].direct, vec![root]);
        while let Some(flow) = unvisited.pop() {
            if std::mem::replace(&mut is_settled[flow], true) {
                continue;
            }
            match flows[flow].into {
                Some(variable) if body[variable].depth >= target.depth => {
                    unvisited.append(&mut readers[variable.index()])
                }
                _ => problems.push(escape(session, body, &flows[flow], target)),
            }
        }
    }
}

fn escape(session: &Session, body: &Body, flow: &Flow, target: Target) -> Problem {
    let name = |local: LocalId| format!("`{}`", session.text(body[local].name));
    let pointee = target.local.map_or("a temporary".into(), name);
    let message = match flow.into {
        Some(variable) => {
            format!("{} outlives {pointee}, so it cannot keep a borrow of it", name(variable))
        }
        None => {
            format!("a borrow of {pointee} cannot be returned, since that ends with the function")
        }
    };
    let related =
        target.local.map(|local| (body[local].span, format!("{pointee} is declared here")));
    Problem { related, ..Problem::new(flow.span, message) }
}
