//! The functions of `std::intrinsics`: those that the compiler makes, and the RIL operations.

use radc_resolver::{FunctionId, Product, TypeKind};
use radc_ril::{self as ril, Form, Inst, Op, Value};
use radc_syntax::ast::{FunctionBody, PointerKind};
use radc_syntax::{Problem, Span};

use super::calls::Operands;
use super::places::{Address, Place};
use super::vectors::padded;
use super::{Lowerer, Parts};
use crate::data::Datum;
use crate::unit::Job;

impl Lowerer<'_> {
    /// Does an intrinsic in line. Gives nothing where its portable body is to be called instead.
    pub(super) fn intrinsic(
        &mut self,
        function: FunctionId,
        arguments: &[Value],
        span: Span,
    ) -> Option<Parts> {
        let (session, def) = (self.session, self.session.function_def(function));
        let name = session.def_name(def);
        if let Some(value) = self.about_program(name) {
            return Some(value);
        }
        if let Some((name, lane)) = &session.def(def).attributes.operation {
            return session
                .target
                .has_vector_registers()
                .then(|| self.vector_intrinsic(name, *lane, arguments));
        }
        let op = Op::named(name);
        if let Some(op) = op.filter(|op| op.is_atomic()) {
            return self.atomic(op, function, arguments);
        }
        let has_body = session
            .def(def)
            .as_function()
            .is_some_and(|written| written.body != FunctionBody::Absent);
        if has_body && !op.is_some_and(|op| session.target.has(op)) {
            return None;
        }
        let result = session.signature(function).result;
        let wanted =
            self.repr(result).and_then(|shape| shape.first().map(|part| part.ty.register()));
        let (value, complaint) = match self.machine_intrinsic(function, arguments) {
            Some(outcome) => (outcome.ok(), outcome.err()),
            None => (op.and_then(|op| self.operation(op, arguments)), None),
        };
        let value = value.filter(|value| value.first().map(|&v| self.b.type_of(v)) == wanted);
        Some(value.unwrap_or_else(|| self.refuse_intrinsic(function, complaint, span)))
    }

    /// The intrinsics whose values depend on the program being built.
    fn about_program(&mut self, name: &str) -> Option<Parts> {
        let session = self.session;
        Some(match name {
            "main" if session.product == Product::Tests => self.call_hook("rt", "runTests", &[]),
            "main" => {
                let entry = session.entry_point().expect("a program without one is refused");
                let entry = self.job_address(Job::Entry(entry));
                Parts::of(&self.b.call(Op::Call, &[entry], &[ril::Type::W32]))
            }
            "isDebug" => Parts::of(&[self.w32(session.debug.into())]),
            "tests" => {
                let tests = self.data_address(Datum::Tests);
                Parts::of(&[tests, self.w32(session.tests().len() as u32)])
            }
            "sourceFiles" => {
                let slice = Address::constant(self.data_address(Datum::SourceFiles));
                self.read(Place::Memory(slice), self.types.text(PointerKind::Lasting))
            }
            _ => return None,
        })
    }

    /// Reports a use of an intrinsic that has no meaning, and gives a result to go on with.
    fn refuse_intrinsic(&mut self, id: FunctionId, complaint: Option<&str>, span: Span) -> Parts {
        let (session, result) = (self.session, self.session.signature(id).result);
        let def = session.def(session.function_def(id));
        let unknown = || format!("RIL has no operation `{}`", session.function_name(id));
        let (module, span) = match self.site {
            super::SiteSource::Own(module, _) => (module, span),
            super::SiteSource::Caller(_) => (def.module, def.item.ident.span),
        };
        session.report(module, Problem::new(span, complaint.map_or_else(unknown, Into::into)));
        self.repr(result).map_or(Parts::EMPTY, |_| self.zeros(result))
    }

    /// An atomic access at the width of the integer that the first parameter points to.
    fn atomic(&mut self, op: Op, function: FunctionId, operands: &[Value]) -> Option<Parts> {
        let address = self.types.items(self.session.signature(function).params)[0];
        let TypeKind::Pointer(to) = self.types.kind(address) else { return None };
        let integer = self.session.as_integer(to.target)?;
        let ty = ril::Type::integer(integer.bits / 8)
            .filter(|&ty| self.session.target.supports(op, ty))?;
        let mut value = self.b.add(Inst::typed(op, ty, padded(operands)));
        if op.has_result() && integer.is_signed && ty != ty.register() {
            value = self.b.extend(Op::Sext, ty, value);
        }
        Some(op.has_result().then_some(value).into_iter().collect())
    }

    /// An operation at the type of its first operand, if it is defined there.
    fn operation(&mut self, op: Op, operands: &[Value]) -> Option<Parts> {
        let ty = operands.first().map_or(ril::Type::W32, |&first| self.b.type_of(first));
        op.typing(ty)?;
        let inst = match (op.form(), operands) {
            (Form::Call, _) => return Some(Parts::of(&self.b.call(op, operands, &[ty]))),
            (Form::Bare | Form::Nullary, []) => Inst::leaf(op, ty, 0),
            (Form::Unary, &[a]) => Inst::unary(op, ty, a),
            (Form::Binary, &[a, b]) => Inst::binary(op, ty, a, b),
            (Form::Bulk, &[into, from, size]) => Inst::bulk(op, ty, [into, from, size], 1),
            _ => return None,
        };
        let value = self.b.add(inst);
        Some(op.has_result().then_some(value).into_iter().collect())
    }

    /// The body of an intrinsic that has none, for a pointer to it.
    pub(super) fn intrinsic_body(&mut self, function: FunctionId, arguments: &[Place], span: Span) {
        let mut operands = Operands::new();
        for (&place, &ty) in
            arguments.iter().zip(self.types.items(self.session.signature(function).params))
        {
            self.pass(place, ty, &mut operands);
        }
        let value = self.intrinsic(function, &operands, span).expect("it has no body to call");
        self.return_values(&value);
    }
}
