//! A pattern's guard, which must leave its subject as it is for the prongs after it.

use radc_syntax::{Span, ast};

use super::Checker;
use super::places::Root;
use crate::Type;
use crate::typed::{ExprId, ExprKind, LocalId};

/// The guard being checked.
#[derive(Clone, Copy)]
pub struct Guard {
    subject: ExprId,
    /// The indexes of its patterns' locals.
    bindings: (usize, usize),
}

impl Checker<'_> {
    /// Checks a guard, whose patterns have declared the locals from this index on.
    pub(super) fn guard(&mut self, written: ast::ExprId, subject: ExprId, first: usize) -> ExprId {
        let bindings = (first, self.work.body.locals().len());
        let outer = self.context.guard.replace(Guard { subject, bindings });
        let (guard, _) = self.optionally(|checker| checker.expect(written, Type::BOOL));
        self.context.guard = outer;
        guard
    }

    /// Whether moving a local would take from the subject of the guard being checked.
    pub(super) fn guards(&self, local: LocalId) -> bool {
        self.context.guard.is_some_and(|Guard { subject, bindings: (first, end) }| {
            (first..end).contains(&local.index())
                || matches!(self.access(subject).root, Root::Local(root) if root == local)
        })
    }

    /// Refuses a guard's `&mut` of its subject, or of a part of it.
    pub(super) fn protect_subject(&mut self, mut place: ExprId, span: Span) {
        let Some(Guard { subject, .. }) = self.context.guard else { return };
        while !self.is_same_place(place, subject) {
            let (ExprKind::Field(base, _) | ExprKind::Index(base, _)) = self.node(place).kind
            else {
                return;
            };
            place = base;
        }
        self.error(span, "a guard must not change the subject of its `match`");
    }

    fn is_same_place(&self, a: ExprId, b: ExprId) -> bool {
        match (self.node(a).kind, self.node(b).kind) {
            (ExprKind::Local(a), ExprKind::Local(b)) => a == b,
            (ExprKind::Global(a), ExprKind::Global(b)) => a == b,
            (ExprKind::Dereference(a), ExprKind::Dereference(b)) => self.is_same_place(a, b),
            (ExprKind::Field(a, a_field), ExprKind::Field(b, b_field)) => {
                a_field == b_field && self.is_same_place(a, b)
            }
            _ => false,
        }
    }
}
