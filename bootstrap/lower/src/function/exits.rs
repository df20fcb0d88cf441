//! Leaving scopes, and the deferred code on the way.
//!
//! Each deferred block is lowered once, where its scope ends. An exit that has to run some sets a
//! selector and jumps to the innermost; each block then switches on the selector to the next block
//! that this exit runs, or to where the exit leads.

use radc_resolver::typed::{DeferKind, StmtId};
use radc_ril::{self as ril, Block, Exit, Value};

use super::Lowerer;

/// Why a scope is left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaving {
    Normally,
    Throwing,
}

/// One way out of scopes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Way {
    target: Block,
    /// How many deferred blocks stay pending.
    floor: usize,
    leaving: Leaving,
}

impl Way {
    fn key(self) -> u32 {
        self.target.as_u32() * 2 + u32::from(self.leaving == Leaving::Throwing)
    }
}

/// A deferred block whose scope is open.
pub struct Deferred {
    kind: DeferKind,
    stmt: StmtId,
    entry: Block,
    /// The ways that pass through it.
    ways: Vec<Way>,
}

/// A loop whose body is being lowered.
#[derive(Clone, Copy)]
pub struct Loop {
    /// Where `continue` goes.
    pub next: Block,
    /// Where `break` goes.
    pub done: Block,
    /// How many deferred blocks lie outside it.
    pub floor: usize,
}

impl Lowerer<'_> {
    pub(super) fn defer(&mut self, kind: DeferKind, stmt: StmtId) {
        let entry = self.b.block();
        self.deferred.push(Deferred { kind, stmt, entry, ways: Vec::new() });
    }

    /// The innermost deferred block that a way has yet to run.
    fn next_deferred(&mut self, floor: usize, leaving: Leaving) -> Option<&mut Deferred> {
        let applies = |deferred: &&mut Deferred| {
            deferred.kind == DeferKind::Always || leaving == Leaving::Throwing
        };
        self.deferred[floor..].iter_mut().rev().find(applies)
    }

    /// Where a way goes from here.
    fn route(&mut self, way: Way) -> Block {
        let Some(deferred) = self.next_deferred(way.floor, way.leaving) else { return way.target };
        if !deferred.ways.contains(&way) {
            deferred.ways.push(way);
        }
        deferred.entry
    }

    /// Jumps to a block, after the deferred code above `floor`.
    pub(super) fn leave(&mut self, target: Block, floor: usize, leaving: Leaving) {
        if !self.b.is_open() {
            return;
        }
        let way = Way { target, floor, leaving };
        let first = self.route(way);
        if first != target {
            let (selector, key) = (
                *self.selector.get_or_insert_with(|| self.b.variable(ril::Type::W32)),
                self.w32(way.key()),
            );
            self.b.write(selector, key);
        }
        self.b.jump(first, &[]);
    }

    /// Ends a scope whose deferred blocks lie above `floor`.
    pub(super) fn close_scope(&mut self, floor: usize) {
        if self.deferred.len() == floor {
            return;
        }
        let after = self.b.is_open().then(|| self.b.block());
        after.into_iter().for_each(|after| self.leave(after, floor, Leaving::Normally));
        while self.deferred.len() > floor
            && let Some(deferred) = self.deferred.pop()
        {
            self.emit_deferred(deferred);
        }
        after.into_iter().for_each(|after| self.b.switch_to(after));
    }

    fn emit_deferred(&mut self, Deferred { stmt, entry, ways, .. }: Deferred) {
        let Some(selector) = self.selector.filter(|_| !ways.is_empty()) else { return };
        self.b.switch_to(entry);
        // Deferred code inside this block needs a selector of its own.
        self.selector = None;
        self.stmt(stmt);
        self.selector = Some(selector);
        let mut cases: Vec<_> =
            ways.into_iter().map(|way| (way.key().into(), self.route(way))).collect();
        let (_, default) = cases[cases.len() - 1];
        cases.retain(|&(_, next)| next != default);
        if cases.is_empty() {
            return self.b.jump(default, &[]);
        }
        let key = self.b.read(selector);
        self.b.switch(key, &cases, default);
    }

    /// Returns a value's registers, or nothing where it is in memory.
    pub(super) fn return_values(&mut self, values: &[Value]) {
        if !self.results.has_status {
            return self.leave_function(values, Leaving::Normally);
        }
        let mut results = self.blank_results(0);
        results[1..=values.len()].copy_from_slice(values);
        self.leave_function(&results, Leaving::Normally);
    }

    pub(super) fn leave_function(&mut self, results: &[Value], leaving: Leaving) {
        if self.next_deferred(0, leaving).is_none() {
            return self.b.ret(results);
        }
        let (epilogue, variables) = self.epilogue.get_or_insert_with(|| {
            (self.b.block(), self.results.types.iter().map(|&ty| self.b.variable(ty)).collect())
        });
        variables.iter().zip(results).for_each(|(&variable, &value)| self.b.write(variable, value));
        let epilogue = *epilogue;
        self.leave(epilogue, 0, leaving);
    }

    pub(super) fn emit_epilogue(&mut self) {
        if let Some((block, variables)) = self.epilogue.take() {
            self.b.switch_to(block);
            let results = variables.into_iter().map(|variable| self.b.read(variable)).collect();
            self.b.exit(Exit::Return(results));
        }
    }
}
