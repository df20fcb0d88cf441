//! Loops. Each has its test at the top, and one back edge; the optimiser rotates them.

use radc_resolver::Type;
use radc_resolver::typed::{ExprId, ExprKind, LocalId, PatternId, RangeKind, StmtId};
use radc_ril::{Cond, Op, Value};

use super::conditions::Comparison;
use super::exits::Loop;
use super::matches::{Sharing, Subject};
use super::places::{Place, Steadiness};
use super::{Lowerer, Parts};

impl Lowerer<'_> {
    fn new_loop(&mut self) -> Loop {
        Loop { next: self.b.block(), done: self.b.block(), floor: self.deferred.len() }
    }

    fn loop_body(&mut self, targets: Loop, block: StmtId) {
        self.loops.push(targets);
        self.detour(|lowerer| lowerer.stmt(block));
        self.loops.pop();
    }

    pub(super) fn while_loop(&mut self, condition: Option<ExprId>, block: StmtId) {
        let (header, targets) = (self.b.block(), self.new_loop());
        self.b.switch_to(header);
        if let Some(condition) = condition {
            self.require(condition, targets.done);
        }
        self.loop_body(targets, block);
        self.b.switch_to(targets.next);
        self.b.jump(header, &[]);
        self.b.switch_to(targets.done);
    }

    /// Runs `body` for each number from `first` while it is `less` than the limit, read at each step.
    fn count_up(
        &mut self,
        first: Value,
        less: Cond,
        mut limit: impl FnMut(&mut Self) -> Value,
        body: impl FnOnce(&mut Self, Value, Loop),
    ) {
        let (header, targets) = (self.b.block(), self.new_loop());
        let counter = self.b.block_param(header, self.b.type_of(first));
        self.b.jump(header, &[first]);
        self.b.switch_to(header);
        let limit = limit(self);
        self.require_that(Comparison(less, counter, limit), targets.done);
        body(self, counter, targets);
        self.b.switch_to(targets.next);
        let next = self.b.binary_with(Op::Add, counter, 1);
        self.b.jump(header, &[next]);
        self.b.switch_to(targets.done);
    }

    /// Runs `body` for each index below a length.
    pub(super) fn each_index(
        &mut self,
        length: impl FnMut(&mut Self) -> Value,
        body: impl FnOnce(&mut Self, Value, Loop),
    ) {
        let zero = self.w32(0);
        self.count_up(zero, Cond::Ult, length, body);
    }

    fn initialise_number(&mut self, local: LocalId, value: Value) {
        self.initialise(local, Place::Values(Parts::of(&[value])), Steadiness::Scope);
    }

    pub(super) fn count(
        &mut self,
        local: LocalId,
        bounds: [ExprId; 2],
        kind: RangeKind,
        block: StmtId,
    ) {
        let ty = self.body[local].ty;
        let [first, mut end] = bounds.map(|bound| self.scalar(bound));
        let less = if ty.is_signed() { Cond::Slt } else { Cond::Ult };
        let body = |lowerer: &mut Self, counter, targets| {
            lowerer.initialise_number(local, counter);
            lowerer.loop_body(targets, block);
        };
        if kind == RangeKind::Inclusive {
            if !self.has_successor(end, ty) {
                return self.count_through(first, less, end, body);
            }
            end = match self.known(end) {
                Some(last) => self.number(ty, last.wrapping_add(1) as u64),
                None => self.b.binary_with(Op::Add, end, 1),
            };
        }
        self.count_up(first, less, |_| end, body);
    }

    /// Whether a number's register surely holds the next one too.
    fn has_successor(&self, value: Value, ty: Type) -> bool {
        let integer = self.integer(ty);
        integer.bits < 32
            || self
                .known(value)
                .is_some_and(|bits| integer.value(integer.wrap(bits as u64)) < integer.max())
    }

    /// Counts up to and including `last`, and stops there before the counter can wrap.
    fn count_through(
        &mut self,
        first: Value,
        less: Cond,
        last: Value,
        body: impl FnOnce(&mut Self, Value, Loop),
    ) {
        let (header, targets) = (self.b.block(), self.new_loop());
        let counter = self.b.block_param(header, self.b.type_of(first));
        self.require_that(Comparison(less.negated(), last, first), targets.done);
        self.b.jump(header, &[first]);
        self.b.switch_to(header);
        body(self, counter, targets);
        self.b.switch_to(targets.next);
        self.require_that(Comparison(less, counter, last), targets.done);
        let next = self.b.binary_with(Op::Add, counter, 1);
        self.b.jump(header, &[next]);
        self.b.switch_to(targets.done);
    }

    pub(super) fn each(
        &mut self,
        source: ExprId,
        element: PatternId,
        index_local: Option<LocalId>,
        block: StmtId,
    ) {
        let (mut collection, ty) = (self.collection(source), self.body[source].ty);
        let is_slice = self.types.as_pointer(ty).is_some();
        if is_slice && !matches!(self.body[source].kind, ExprKind::View(_)) {
            collection.place = Place::Values(self.read(collection.place, ty));
        }
        let steadiness = if is_slice { Steadiness::Changeable } else { self.steadiness(source) };
        self.each_index(
            |lowerer| lowerer.length(collection),
            |lowerer, index, targets| {
                let start = lowerer.start(collection);
                let place = Place::Memory(lowerer.element(start, index, collection.element));
                lowerer.pattern(
                    element,
                    Subject { place, ty: collection.element, steadiness },
                    Sharing::Alone,
                    targets.next,
                );
                index_local.into_iter().for_each(|local| lowerer.initialise_number(local, index));
                lowerer.loop_body(targets, block);
            },
        );
    }
}
