//! `try`, `catch` and `throw`.

use radc_resolver::Type;
use radc_resolver::typed::{ExprId, Handler, TryKind};
use radc_ril::{Cond, Exit, Op, Reason, Values};
use radc_syntax::Span;

use super::calls::Outcome;
use super::exits::Leaving;
use super::places::{Address, Place, Steadiness};
use super::values::Destination;
use super::{Lowerer, Parts};

impl Lowerer<'_> {
    pub(super) fn try_expr(
        &mut self,
        kind: TryKind,
        call: ExprId,
        handlers: &[Handler],
        (ty, destination): (Type, Destination),
        span: Span,
    ) -> Parts {
        if kind == TryKind::Optional {
            return self.try_optional(call, ty, destination);
        }
        let outcome = self.call(call, destination);
        let succeeded = self.against(Cond::Eq, outcome.all[0], 0);
        if kind == TryKind::Panic {
            self.check(succeeded.0, succeeded.1, succeeded.2, Reason::Error, span);
            return outcome.value;
        }
        let (done, failed) = (self.b.block(), self.b.block());
        if self.body[call].ty != Type::NEVER {
            self.branch_on(succeeded, done, failed);
        }
        self.b.switch_to(failed);
        // Where a value is needed, the checker has seen that no handler falls through.
        let may_fall_through = ty == Type::VOID || matches!(destination, Destination::Nowhere);
        let errors = self.body.errors_of(self.types, call);
        let catch_all = handlers.iter().find(|handler| handler.error.is_none());
        let mut catch_all = catch_all.map(|handler| (handler, self.b.block(), false));
        self.each_error(&outcome, errors, |lowerer, index, error| {
            match (handlers.iter().find(|handler| handler.error == Some(index)), &mut catch_all) {
                (Some(handler), _) => {
                    handler
                        .binding
                        .into_iter()
                        .for_each(|local| lowerer.initialise(local, error, Steadiness::Scope));
                    lowerer.stmt(handler.body);
                }
                (None, Some((handler, block, is_lowered))) => {
                    lowerer.b.jump(*block, &[]);
                    if !std::mem::replace(is_lowered, true) {
                        lowerer.b.switch_to(*block);
                        lowerer.stmt(handler.body);
                    }
                }
                (None, None) => lowerer.throw_from(error, errors[index as usize]),
            }
            if may_fall_through {
                lowerer.b.jump(done, &[]);
            }
        });
        self.b.switch_to(done);
        outcome.value
    }

    /// After a call has failed, ends the block with a path for each of its errors.
    pub(super) fn each_error(
        &mut self,
        outcome: &Outcome,
        errors: &[Type],
        mut handle: impl FnMut(&mut Self, u32, Place),
    ) {
        let cases: Vec<_> =
            (1..=errors.len() as i64).map(|status| (status, self.b.block())).collect();
        let (&(_, last), others) = cases.split_last().expect("the call throws");
        if others.is_empty() {
            self.b.jump(last, &[])
        } else {
            self.b.switch(outcome.all[0], others, last)
        }
        for ((&(_, block), &ty), index) in cases.iter().zip(errors).zip(0..) {
            self.b.switch_to(block);
            let error = match outcome
                .error_area
                .filter(|_| outcome.results.errors_in_memory.contains(&index))
            {
                Some(area) => Place::Memory(area),
                None => Place::Values(
                    outcome.results.slots(&self.shape(ty)).map(|slot| outcome.all[slot]).collect(),
                ),
            };
            handle(self, index, error);
            self.b.exit(Exit::Unreachable);
        }
    }

    fn try_optional(&mut self, call: ExprId, ty: Type, destination: Destination) -> Parts {
        if let Destination::Memory(address) = destination {
            let payload = address.plus(self.session.layout(ty).offset(0));
            let outcome = self.call(call, Destination::Memory(payload));
            if !outcome.results.is_value_in_memory {
                self.write(Place::Memory(payload), self.body[call].ty, &outcome.value);
            }
            let succeeded = self.b.binary_with(Op::Eq, outcome.all[0], 0);
            self.store(address, Self::optional_tag(), succeeded);
            return Parts::EMPTY;
        }
        let outcome = self.call(call, destination);
        if ty == Type::BOOL || matches!(destination, Destination::Nowhere) {
            return Parts::of(&[self.b.binary_with(Op::Eq, outcome.all[0], 0)]);
        }
        let (join, failed) = (self.join(ty, destination), self.b.block());
        let succeeded = self.against(Cond::Eq, outcome.all[0], 0);
        self.require_that(succeeded, failed);
        let present = self.wrap(outcome.value, ty);
        self.arrive(&present, &join);
        self.b.switch_to(failed);
        let nil = self.zeros(ty);
        self.arrive(&nil, &join);
        self.meet(join)
    }

    pub(super) fn throw(&mut self, error: ExprId) {
        let place = self.place(error);
        self.throw_from(place, self.body[error].ty);
    }

    fn throw_from(&mut self, error: Place, ty: Type) {
        // An expression that never finishes has no error to throw.
        let Some(index) =
            self.throws.iter().position(|&listed| listed == ty).map(|index| index as u32)
        else {
            return;
        };
        let mut results = self.blank_results(index + 1);
        if self.results.errors_in_memory.contains(&index) {
            // Each error type lays its own scalars over the same area.
            let area =
                Address { class: Some(radc_ril::Class::Any), ..Address::at(self.error_address) };
            self.copy(Place::Memory(area), error, ty);
        } else {
            let (values, shape) = (self.read(error, ty), self.shape(ty));
            self.results
                .slots(&shape)
                .zip(values.iter())
                .for_each(|(slot, &value)| results[slot] = value);
        }
        self.leave_function(&results, Leaving::Throwing);
    }

    /// The results of a throwing function, with only the status filled in.
    pub(super) fn blank_results(&mut self, status: u32) -> Values {
        let mut results = Values::from_slice(&[self.w32(status)]);
        results.extend(self.results.types[1..].iter().map(|&ty| self.b.undef(ty)));
        results
    }
}
