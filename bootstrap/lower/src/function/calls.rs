//! Calls: direct, through a pointer, through a method table, and of the runtime's hooks.

use radc_resolver::typed::{Expr, ExprId, ExprKind};
use radc_resolver::{FunctionId, FunctionType, Type, TypeKind};
use radc_ril::{Exit, Op, Reason, Value, Values};
use radc_syntax::Span;
use smallvec::SmallVec;

use super::places::{Address, Place};
use super::values::Destination;
use super::{Lowerer, Parts};
use crate::abi::Results;
use crate::unit::Job;

pub type Operands = SmallVec<[Value; 8]>;

/// What a call gave.
#[derive(Default)]
pub struct Outcome {
    /// The value, if it is in registers and was asked for there.
    pub value: Parts,
    pub all: Values,
    pub results: Results,
    /// Where an error in memory was put.
    pub error_area: Option<Address>,
}

impl Lowerer<'_> {
    /// Adds a value to a call's operands: its registers, or else its address.
    pub(super) fn pass(&mut self, place: Place, ty: Type, operands: &mut Operands) {
        match self.repr(ty) {
            Some(_) => operands.extend_from_slice(&self.read(place, ty)),
            None => operands.push(self.address_of(place, ty)),
        }
    }

    /// Evaluates a call. A value in memory goes to the destination, or to a temporary if there is none.
    pub(super) fn call(&mut self, id: ExprId, destination: Destination) -> Outcome {
        let body = self.body;
        let Expr { kind: ExprKind::Call(callee, args), span, .. } = body[id] else {
            unreachable!("this is a call")
        };
        let TypeKind::Function(signature) = self.types.kind(body[callee].ty) else {
            unreachable!("a callee is a function")
        };
        let pointer = (!matches!(body[callee].kind, ExprKind::Function(_) | ExprKind::Slot(_)))
            .then(|| self.scalar(callee));
        let mut arguments = Operands::new();
        for &arg in &body[args] {
            let place = self.snapshot(arg);
            self.pass(place, body[arg].ty, &mut arguments);
        }
        let pointer = match body[callee].kind {
            ExprKind::Function(function) => {
                return self.call_function(function, arguments, destination, span);
            }
            ExprKind::Slot(slot) => self.table_slot(arguments.remove(1), slot),
            _ if self.unit.is_c(signature) => {
                let pointer = pointer.expect("it was evaluated first");
                return self.invoke_c(pointer, signature, &arguments, destination);
            }
            _ => pointer.expect("it was evaluated first"),
        };
        self.invoke(pointer, signature, &arguments, destination)
    }

    pub(super) fn call_function(
        &mut self,
        function: FunctionId,
        mut arguments: Operands,
        destination: Destination,
        span: Span,
    ) -> Outcome {
        let (def, signature) = (
            self.session.def(self.session.function_def(function)),
            self.session.signature(function),
        );
        if def.attributes.is_intrinsic
            && let Some(value) = self.intrinsic(function, &arguments, span)
        {
            return Outcome { value, ..Outcome::default() };
        }
        if def.attributes.is_caller {
            arguments.push(self.site(span));
        }
        let callee = self.job_address(Job::Function(function));
        if def.item.modifiers.is_extern && self.unit.is_c(signature) {
            self.flush_for_c();
            return self.invoke_c(callee, signature, &arguments, destination);
        }
        let mut outcome = self.invoke(callee, signature, &arguments, destination);
        if def.item.modifiers.is_extern && !outcome.results.is_value_in_memory {
            outcome.value = self.distrust(outcome.value, signature.result);
        }
        outcome
    }

    pub(super) fn invoke(
        &mut self,
        callee: Value,
        signature: FunctionType,
        arguments: &[Value],
        destination: Destination,
    ) -> Outcome {
        let results = Results::of(self.session, &mut self.caches.reprs, signature);
        let mut operands = Operands::from_slice(&[callee]);
        if results.is_value_in_memory {
            let address = match destination {
                Destination::Memory(address) => address,
                _ => self.slot(signature.result, 1),
            };
            operands.push(self.pointer_to(address));
        }
        let errors = results
            .errors_in_memory
            .iter()
            .map(|&index| self.types.items(signature.throws)[index as usize]);
        let align = errors.clone().map(|error| self.session.layout(error).align).max();
        let error_area = errors
            .max_by_key(|&error| self.size(error))
            .zip(align)
            .map(|(largest, align)| self.slot(largest, align));
        operands.extend(error_area.map(|area| area.base));
        operands.extend_from_slice(arguments);

        let all = self.b.call(Op::Call, &operands, &results.types);
        let count = self.repr(signature.result).map_or(0, |shape| shape.len());
        let value = Parts::of(&all[results.has_status.into()..][..count]);
        Outcome { value, all, results, error_area }
    }

    /// Calls a function of the runtime contract, whose values are all in registers.
    pub(super) fn call_hook(
        &mut self,
        module: &str,
        name: &'static str,
        arguments: &[Value],
    ) -> Parts {
        let hook = *self.caches.hooks.entry(name).or_insert_with(|| self.unit.hook(module, name));
        hook.map_or(Parts::EMPTY, |hook| {
            self.call_function(hook, arguments.into(), Destination::Registers, Span::default())
                .value
        })
    }

    /// Panics for one of the fixed reasons.
    pub(super) fn fail(&mut self, reason: Reason, span: Span) {
        let arguments = [self.w32(reason as u32), self.site(span)];
        self.call_hook("rt", "checkFailed", &arguments);
        self.b.exit(Exit::Unreachable);
    }

    /// Panics with a message if there is one, and else for the reason.
    pub(super) fn panic(&mut self, message: Option<ExprId>, reason: Reason, span: Span) {
        let Some(message) = message else { return self.fail(reason, span) };
        let (text, site) = (self.parts(message), self.site(span));
        self.call_hook("rt", "panicAt", &[text[0], text[1], site]);
        self.b.exit(Exit::Unreachable);
    }
}
