//! Expressions as values: in registers, into memory, or dropped.

use radc_resolver::Type;
use radc_resolver::typed::{Choice, Expr, ExprId, ExprKind};
use radc_ril::{Block, Cond, Exit, Reason, Value};

use super::places::{Address, Place};
use super::{Lowerer, Parts};

/// Where the value of an expression with several paths goes.
#[derive(Clone, Copy)]
pub enum Destination {
    Registers,
    /// Memory that the expression cannot otherwise reach.
    Memory(Address),
    Nowhere,
}

/// The block where an expression's paths meet. A value in registers arrives as its parameters.
pub struct Join {
    block: Block,
    destination: Destination,
    values: Parts,
}

impl Lowerer<'_> {
    /// An expression whose type takes one register.
    #[inline]
    pub(super) fn scalar(&mut self, id: ExprId) -> Value {
        let Expr { kind, ty, span } = self.body[id];
        match kind {
            ExprKind::Scalar(bits) => self.number(ty, bits.0),
            ExprKind::Local(local) => match self.local(local) {
                Place::Values(values) => values[0],
                Place::Variables(variable) => self.b.read(variable),
                place => self.read(place, ty)[0],
            },
            ExprKind::Arithmetic(first, steps) => self.arithmetic(first, steps, span),
            _ => self.parts(id)[0],
        }
    }

    /// An expression whose type is held in registers.
    pub(super) fn parts(&mut self, id: ExprId) -> Parts {
        use ExprKind::*;
        let body = self.body;
        let Expr { kind, ty, span } = body[id];
        let value = match kind {
            Local(_) | Global(_) | Dereference(_) | Field(..) | Index(..) | Move(..) => {
                let place = self.place(id);
                return self.read(place, ty);
            }
            Scalar(_) | Arithmetic(..) => self.scalar(id),
            Text(bytes) => return self.text(&body[bytes]),
            Nil | Undefined => return self.zeros(ty),
            Function(function) => self.job_address(self.unit.pointed_to(function)),
            Default(record, field) => {
                let image = self.session.default_value(record, field);
                return self.shape(ty).iter().map(|&part| self.immediate(image, 0, part)).collect();
            }
            Address(place) => self.address(place),
            View(_) => {
                let collection = self.collection(id);
                return self.read(collection.place, ty);
            }
            Slice(base, start, end) => return self.slice(base, start, end, span),
            SliceOf(pointer, length) => return self.slice_of(pointer, length, span),
            Length(base) => {
                let collection = self.collection(base);
                self.length(collection)
            }
            Start(base) => {
                let collection = self.collection(base);
                self.start(collection).base
            }
            Unary(op, operand) => self.unary(op, operand),
            Compare(..) | Logic(..) | Test(..) => self.truth(id),
            Convert(operand) => return self.convert_expr(operand, ty, span),
            Wrap(payload) => {
                let payload = self.parts(payload);
                return self.wrap(payload, ty);
            }
            Record(variant, fields) => return self.record_in_registers(ty, variant, &body[fields]),
            VariantName(union) => {
                let place = self.place(union);
                return self.variant_name(place, body[union].ty);
            }
            Unwrap(optional) => {
                let payload = self.unwrap(optional, span);
                return self.read(payload, ty);
            }
            _ => return self.perform(id, Destination::Registers),
        };
        Parts::of(&[value])
    }

    /// Evaluates an expression of any type into memory that it cannot otherwise reach.
    pub(super) fn store_into(&mut self, id: ExprId, address: Address) {
        let Expr { kind, ty, span } = self.body[id];
        let into = Place::Memory(address);
        if self.repr(ty).is_some() {
            let values = self.parts(id);
            return self.write(into, ty, &values);
        }
        let from = match kind {
            ExprKind::Move(place, _) => self.place(place),
            _ if kind.is_place() => self.place(id),
            ExprKind::Unwrap(optional) => self.unwrap(optional, span),
            ExprKind::Convert(never) => return self.discard(never),
            ExprKind::Conditional(..)
            | ExprKind::Match(..)
            | ExprKind::Call(..)
            | ExprKind::Try(..)
            | ExprKind::Format(..) => {
                self.perform(id, Destination::Memory(address));
                return;
            }
            _ => return self.build(id, address),
        };
        self.copy(into, from, ty);
    }

    /// Evaluates an expression for its effects.
    pub(super) fn discard(&mut self, id: ExprId) {
        match self.body[id].kind {
            ExprKind::Match(..)
            | ExprKind::Conditional(..)
            | ExprKind::Try(..)
            | ExprKind::Stmt(_) => {
                self.perform(id, Destination::Nowhere);
            }
            _ => {
                self.place(id);
            }
        }
    }

    /// An expression that calls or branches. Gives its registers if those are its destination.
    fn perform(&mut self, id: ExprId, destination: Destination) -> Parts {
        let body = self.body;
        let Expr { kind, ty, span } = body[id];
        let values = match kind {
            ExprKind::Conditional(choices, last) => {
                self.conditional(&body[choices], last, ty, destination)
            }
            ExprKind::Match(subject, prongs) => {
                self.match_expr(subject, &body[prongs], ty, destination)
            }
            ExprKind::Call(..) => self.call(id, destination).value,
            ExprKind::Try(kind, call, handlers) => {
                self.try_expr(kind, call, &body[handlers], (ty, destination), span)
            }
            ExprKind::Format(sink, pieces) => self.format(sink, &body[pieces], ty, destination),
            ExprKind::Stmt(stmt) => {
                self.stmt(stmt);
                Parts::EMPTY
            }
            _ => {
                unreachable!("the other forms are plain values, or stand only in a faulty program")
            }
        };
        if ty == Type::NEVER {
            self.b.exit(Exit::Unreachable);
        }
        values
    }

    fn address(&mut self, place: ExprId) -> Value {
        let Expr { kind, ty, .. } = self.body[place];
        if matches!(kind, ExprKind::Array(elements) if elements.is_empty()) {
            return self.word(self.session.layout(ty).align);
        }
        let place = self.place(place);
        self.address_of(place, ty)
    }

    fn unwrap(&mut self, optional: ExprId, span: radc_syntax::Span) -> Place {
        let (place, ty) = (self.place(optional), self.body[optional].ty);
        let presence = self.presence(place, ty);
        let zero = self.b.constant(self.b.type_of(presence), 0);
        self.check(Cond::Ne, presence, zero, Reason::Unwrap, span);
        self.payload(place, ty).0
    }

    pub(super) fn join(&mut self, ty: Type, destination: Destination) -> Join {
        let block = self.b.block();
        let values = match destination {
            Destination::Registers => self
                .shape(ty)
                .iter()
                .map(|part| self.b.block_param(block, part.ty.register()))
                .collect(),
            _ => Parts::EMPTY,
        };
        Join { block, destination, values }
    }

    /// Ends one path with the value of an expression.
    pub(super) fn deliver(&mut self, id: ExprId, join: &Join) {
        let mut values = Parts::EMPTY;
        match join.destination {
            Destination::Registers => values = self.parts(id),
            Destination::Memory(address) => self.store_into(id, address),
            Destination::Nowhere => self.discard(id),
        }
        self.arrive(&values, join);
    }

    /// Ends one path with these registers.
    pub(super) fn arrive(&mut self, values: &[Value], join: &Join) {
        self.b.jump(join.block, values);
    }

    /// Goes on after all paths have ended.
    pub(super) fn meet(&mut self, join: Join) -> Parts {
        self.b.exit(Exit::Unreachable);
        self.b.switch_to(join.block);
        join.values
    }

    fn conditional(
        &mut self,
        choices: &[Choice],
        last: ExprId,
        ty: Type,
        destination: Destination,
    ) -> Parts {
        let join = self.join(ty, destination);
        for choice in choices {
            let next = self.b.block();
            self.require(choice.condition, next);
            self.deliver(choice.value, &join);
            self.b.switch_to(next);
        }
        self.deliver(last, &join);
        self.meet(join)
    }
}
