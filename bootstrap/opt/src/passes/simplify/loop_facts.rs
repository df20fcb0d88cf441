//! What holds of a loop's parameters in every iteration, found before its body is visited.
//!
//! A counter that a test keeps from wrapping never passes back over its first value. If the test is
//! at the loop's end and also held at its start, it holds throughout.

use cranelift_entity::EntityRef;
use radc_ril::{Block, Cond, Exit, Op, Predecessor, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::induction::step_of;
use crate::analysis::range::Range;

/// How far to follow the chain of tests from a loop's header.
const MAX_GUARDS: usize = 3;

impl Simplifier<'_> {
    /// Starts a loop's header. The ranges that its parameters arrive with hold only in the first
    /// iteration, so all are widened before any is looked at.
    pub(super) fn enter_loop(&mut self, params: &[Value]) {
        let starts: SmallVec<[Range; 8]> =
            params.iter().map(|&param| self.facts.range(param)).collect();
        params.iter().for_each(|&param| self.define(param));
        for (index, (&param, start)) in params.iter().zip(starts).enumerate() {
            self.learn_of_param(param, index, (self.arrivals.argument(param), start));
        }
    }

    /// `first` is the value that `param` starts with, or `param` itself if there are several.
    fn learn_of_param(&mut self, param: Value, index: usize, (first, start): (Value, Range)) {
        let (header, flow) = (self.block, self.flow);
        let back = flow
            .cfg
            .predecessors(header)
            .iter()
            .filter(|from| flow.dominators.dominates(header, from.block));
        let next =
            |from: &Predecessor| self.at_end_of(from.block, from.edge(self.function).args[index]);
        let mut moving = back.clone().filter(|from| next(from) != param);
        if first != param && moving.clone().all(|from| next(from) == first) {
            self.meaning[param.index()] = first;
            return;
        }
        let Some(latch) = moving.next().filter(|_| moving.next().is_none()) else { return };
        let next = next(latch);
        let Some(step) = step_of(self.function, param, next) else { return };
        if let Some(signed) = self.guard(param, step, latch.block) {
            self.assume_monotonic(param, (first, start), step, signed);
        }
        if first != param && back.count() == 1 {
            self.learn_from_latch(param, (first, start), step, *latch, next);
        }
    }

    /// What a value will turn out to be in a block not visited yet. Rotation leaves a loop's test in
    /// a block whose parameters only pass values on.
    fn at_end_of(&self, block: Block, value: Value) -> Value {
        let index = self.function[block].params.iter().position(|&param| param == value);
        let value = match (self.flow.cfg.predecessors(block), index) {
            ([only], Some(index)) => only.edge(self.function).args[index],
            _ => value,
        };
        self.meaning[value.index()]
    }

    fn assume_monotonic(
        &mut self,
        param: Value,
        (first, start): (Value, Range),
        step: i64,
        signed: bool,
    ) {
        let (cond, now) = (if signed { Cond::Sge } else { Cond::Uge }, self.facts.range(param));
        let range = if step > 0 {
            Range::assume(cond, now, start).0
        } else {
            Range::assume(cond, start, now).1
        };
        self.facts.narrow(param, range);
        if first != param {
            let (high, low) = if step > 0 { (param, first) } else { (first, param) };
            self.facts.assume(self.function, cond, high, low);
        }
    }

    /// The range of a value that the loop may define.
    fn range_ahead(&self, value: Value) -> Range {
        match self.home[value.index()] {
            Block::NONE if self.function[value].op == Op::Load => {
                self.facts.range_of(&self.function[value])
            }
            _ => self.facts.range(value),
        }
    }

    /// Looks among the loop's first tests for one that keeps `param + step` from wrapping. Gives
    /// whether it is signed.
    fn guard(&self, param: Value, step: i64, latch: Block) -> Option<bool> {
        let (ty, mut block) = (self.function.type_of(param), self.block);
        for _ in 0..MAX_GUARDS {
            let Exit::Branch { cond, operands, edges } = &self.function[block].exit else {
                return None;
            };
            let onward = edges.iter().position(|edge| {
                self.flow.cfg.predecessors(edge.target).len() == 1
                    && self.flow.dominators.dominates(edge.target, latch)
            })?;
            let cond = if onward == 0 { *cond } else { cond.negated() };
            let [a, b] = operands.map(|value| self.meaning[value.index()]);
            let (left, right) = Range::assume(cond, self.range_ahead(a), self.range_ahead(b));
            let range = if a == param {
                left
            } else if b == param {
                right
            } else {
                Range::full(ty)
            };
            let fits = |(low, high): (i128, i128), (least, greatest): (i128, i128)| {
                low + i128::from(step) >= least && high + i128::from(step) <= greatest
            };
            let unsigned = |range: Range| (range.unsigned().0.into(), range.unsigned().1.into());
            let signed = |range: Range| (range.signed().0.into(), range.signed().1.into());
            if fits(unsigned(range), unsigned(Range::full(ty)))
                && !matches!(cond, Cond::Slt | Cond::Sge)
            {
                return Some(false);
            }
            if fits(signed(range), signed(Range::full(ty))) {
                return Some(true);
            }
            block = edges[onward].target;
        }
        None
    }

    /// Handles a counter that steps by one toward a fixed limit, tested at the loop's end. The test
    /// becomes `!=`, the form from which the number of iterations can be read.
    fn learn_from_latch(
        &mut self,
        param: Value,
        first: (Value, Range),
        step: i64,
        latch: Predecessor,
        next: Value,
    ) {
        let Exit::Branch { cond, operands, .. } = self.function[latch.block].exit else { return };
        let cond = if latch.index == 0 { cond } else { cond.negated() };
        let [a, b] = operands.map(|value| self.at_end_of(latch.block, value));
        let (counter, limit) = if a == next || a == param { (a, b) } else { (b, a) };
        let fixed = ![Block::NONE, self.block].contains(&self.home[limit.index()]);
        if step.unsigned_abs() != 1 || !fixed || (counter != next && counter != param) {
            return;
        }
        // The operands of "has not got there yet", for a value of the counter.
        let short = |value: Value| if step > 0 { [value, limit] } else { [limit, value] };
        for less in [Cond::Ult, Cond::Slt] {
            // `next <= limit` is `param < limit`, unless the limit is where the counter wraps.
            let least = if less == Cond::Slt {
                1 << (self.function.type_of(param).bits() - 1)
            } else {
                0u64
            };
            let reaches = cond == less.negated()
                && [b, a] == short(next)
                && !self.facts.range(limit).contains(least.wrapping_sub((step > 0).into()));
            let inclusive = counter == param || reaches;
            let ([x, y], [low, high]) = (short(first.0), short(param));
            let tested = reaches || cond == Cond::Ne || (cond == less && [a, b] == short(counter));
            if !inclusive && tested && self.facts.decide(less, x, y) == Some(true) {
                self.facts.assume(self.function, less, low, high);
            } else if inclusive && tested && self.facts.decide(less, y, x) == Some(false) {
                self.facts.assume(self.function, less.negated(), high, low);
            } else {
                continue;
            }
            self.assume_monotonic(param, first, step, less == Cond::Slt);
            if let Exit::Branch { cond, operands, .. } = &mut self.function[latch.block].exit {
                *operands = if reaches { [param, limit] } else { *operands };
                *cond = if latch.index == 0 { Cond::Ne } else { Cond::Eq };
            }
            return;
        }
    }
}
