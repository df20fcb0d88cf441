//! The functions that the compiler writes itself.

use radc_resolver::typed::Body;
use radc_resolver::{DefId, Spec, Type};
use radc_ril::{self as ril, Cond};
use radc_syntax::ast::PointerKind;

use super::calls::Operands;
use super::values::Destination;
use super::{Caches, Lowerer, declare};
use crate::unit::{Job, Lowered, Unit};

pub fn lower_thunk(unit: &Unit, job: Job, body: &Body, caches: &mut Caches) -> Option<Lowered> {
    let (session, types) = (unit.session, &unit.session.types);
    let (name, signature) = match job {
        Job::Equal(ty) => {
            (format!("{}::@equal", session.type_name(ty)), types.signature(&[ty, ty], Type::BOOL))
        }
        Job::VariantName(ty) => (
            format!("{}::@name", session.type_name(ty)),
            types.signature(&[session.tags(ty).ty], types.text(PointerKind::Lasting)),
        ),
        Job::IsTag(from, union) => (
            format!("{}::@has<{}>", session.type_name(union), session.type_name(from)),
            types.signature(&[from], Type::BOOL),
        ),
        Job::Entry(def) => {
            (format!("{}::@run", session.def_path(def)), types.signature(&[], Type::I32))
        }
        Job::Flush => ("@flush".into(), types.signature(&[], Type::VOID)),
        _ => unreachable!("the others are not thunks"),
    };
    if session.has_errors() {
        return None;
    }
    let function: ril::Function = declare(session, caches, name, signature);
    let mut lowerer = Lowerer::new(unit, body, caches, function, signature);
    let arguments = lowerer.take_arguments(signature);
    match job {
        Job::Equal(ty) => {
            let unequal = lowerer.b.block();
            lowerer.compare_contents([arguments[0], arguments[1]], ty, unequal);
            lowerer.return_number(1);
            lowerer.b.switch_to(unequal);
            lowerer.return_number(0);
        }
        Job::IsTag(from, union) => lowerer.answer_is_tag(from, union),
        Job::VariantName(ty) => lowerer.name_variants(ty),
        Job::Entry(def) => lowerer.run_entry(def),
        _ => lowerer.flush_if_written(),
    }
    Some(lowerer.finish())
}

impl Lowerer<'_> {
    fn return_number(&mut self, number: u32) {
        let value = self.w32(number);
        self.b.ret(&[value]);
    }

    fn answer_is_tag(&mut self, from: Type, union: Type) {
        let value = self.b.params()[0];
        let answer = match self.search_tags(value, from, union, |lowerer| lowerer.return_number(0))
        {
            Some((offset, count)) => self.b.binary(ril::Op::Ult, offset, count),
            None => self.w32(1),
        };
        self.b.ret(&[answer]);
    }

    fn name_variants(&mut self, union: Type) {
        let session = self.session;
        let cases: Vec<_> =
            session.tags(union).values.iter().map(|&tag| (tag as i64, self.b.block())).collect();
        let impossible = self.b.block();
        self.b.switch(self.b.params()[0], &cases, impossible);
        for (variant, (_, block)) in
            session.outline_of(union).expect("it is a union").variants.iter().zip(cases)
        {
            self.b.switch_to(block);
            let name = self.text(session.text(variant.ident.name).as_bytes());
            self.b.ret(&name);
        }
    }

    /// Calls `main` or a test. An error that it throws is printed, and gives the status 1.
    fn run_entry(&mut self, def: DefId) {
        let function = self.session.declared_function(def);
        let (callee, signature) =
            (self.job_address(self.unit.addressed(function)), self.session.signature(function));
        let outcome = self.invoke(callee, signature, &Operands::new(), Destination::Registers);
        let failed = self.b.block();
        if outcome.results.has_status {
            let succeeded = self.against(Cond::Eq, outcome.all[0], 0);
            self.require_that(succeeded, failed);
        }
        let status = match *outcome.value {
            [status] => self.convert_integer(status, signature.result, Type::I32),
            _ => self.w32(0),
        };
        self.b.ret(&[status]);
        if !outcome.results.has_status {
            return;
        }
        self.b.switch_to(failed);
        let (out, opening) = (self.call_hook("fmt", "stderr", &[]), self.text(b"error: "));
        self.put_text(out, opening, Spec::PLAIN);
        let errors = self.types.items(signature.throws);
        self.each_error(&outcome, errors, |lowerer, index, error| {
            let ty = errors[index as usize];
            let mut rest = String::new();
            match lowerer.session.printer(ty) {
                Some(_) => lowerer.print(out, error, ty, Spec::PLAIN),
                None => rest = lowerer.session.type_name(ty),
            }
            let rest = lowerer.text((rest + "\n").as_bytes());
            lowerer.put_text(out, rest, Spec::PLAIN);
            lowerer.return_number(1);
        });
    }
}
