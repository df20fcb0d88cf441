//! Calls into C and from it. A value is cut into its pieces, and put together again, through memory.

use radc_resolver::typed::Body;
use radc_resolver::{FunctionId, FunctionType, Product, Type};
use radc_ril::{self as ril, Arch, Class, Linkage, Op, Os, Value};
use radc_syntax::Problem;

use super::calls::{Operands, Outcome};
use super::places::{Address, Place};
use super::values::Destination;
use super::{Caches, Lowerer};
use crate::psabi::{MAX_DIRECT_SIZE, Passing, Plan, register};
use crate::repr::Part;
use crate::unit::{Job, Lowered, Unit};

/// The function through which C calls one of ours.
pub fn lower_entry_from_c(
    unit: &Unit,
    id: FunctionId,
    body: &Body,
    caches: &mut Caches,
) -> Lowered {
    let (session, signature) = (unit.session, unit.session.signature(id));
    let plan = Plan::of(session, &mut caches.reprs, signature);
    let (params, results) = plan.types();
    let function =
        ril::Function::new(format!("{}::@c", session.function_name(id)), params, results);
    let mut lowerer = Lowerer::new(unit, body, caches, function, signature);

    let mut incoming = lowerer.b.params().to_vec().into_iter();
    let result_address =
        matches!(plan.result, Passing::Reference).then(|| incoming.next()).flatten();
    let mut arguments = Operands::new();
    for (&passing, &ty) in plan.params.iter().zip(session.types.items(signature.params)) {
        let place = lowerer.put_together(passing, ty, &mut incoming);
        lowerer.pass(place, ty, &mut arguments);
    }
    let (callee, home) =
        (lowerer.job_address(unit.addressed(id)), lowerer.padded_slot(signature.result));
    let outcome = lowerer.invoke(callee, signature, &arguments, Destination::Memory(home));
    let result = if outcome.results.is_value_in_memory {
        Place::Memory(home)
    } else {
        Place::Values(outcome.value)
    };
    lowerer.flush_for_c();
    let mut outgoing = Operands::new();
    match result_address {
        Some(address) => {
            lowerer.copy(Place::Memory(Address::at(address)), result, signature.result)
        }
        None => lowerer.cut_up(plan.result, result, signature.result, &mut outgoing),
    }
    lowerer.b.ret(&outgoing);
    lowerer.finish()
}

/// Makes an `extern` function an import. In a program it is an error if no host could provide it.
pub fn lower_import(
    unit: &Unit,
    id: FunctionId,
    mut function: ril::Function,
    caches: &mut Caches,
) -> Lowered {
    let (session, signature) = (unit.session, unit.session.signature(id));
    let def = session.def(session.function_def(id));
    let [module, name] = session.import_name(session.function_def(id));
    let has_host = match session.target.arch {
        Arch::Riscv64 => module == "instruction" && session.target.os == Os::None,
        Arch::Wasm32 => def.attributes.import.is_some(),
    };
    if !has_host && !session.is_library() && session.product != Product::Either {
        let message = format!("nothing defines the extern function `{name}`");
        let mut problem = Problem::new(def.item.ident.span, message);
        problem.help(match session.target.arch {
            Arch::Riscv64 => "an executable links no C: build with `--emit obj`, and link that",
            Arch::Wasm32 => "name its module with `@import`, or build for wasm32-unknown-unknown",
        });
        session.report(def.module, problem);
    }
    if unit.is_c(signature) {
        (function.params, function.results) =
            Plan::of(session, &mut caches.reprs, signature).types();
    }
    Lowered::import(ril::Function { linkage: Linkage::Import { module, name }, ..function })
}

impl Lowerer<'_> {
    /// C may write to standard output itself, or end the program.
    pub(super) fn flush_for_c(&mut self) {
        let flush = self.job_address(Job::Flush);
        self.b.call(Op::Call, &[flush], &[]);
    }

    /// The body of [`Job::Flush`].
    pub(super) fn flush_if_written(&mut self) {
        if self.unit.hook("rt::output", "write").is_some_and(|write| self.unit.is_named(write)) {
            self.call_hook("rt::output", "flushForHost", &[]);
        }
        self.b.ret(&[]);
    }

    /// Calls a C function, with arguments as our own functions take them.
    pub(super) fn invoke_c(
        &mut self,
        callee: Value,
        signature: FunctionType,
        mut arguments: &[Value],
        destination: Destination,
    ) -> Outcome {
        let plan = Plan::of(self.session, &mut self.caches.reprs, signature);
        let mut operands = Operands::from_slice(&[callee]);
        let result_area =
            matches!(plan.result, Passing::Reference).then(|| self.padded_slot(signature.result));
        operands.extend(result_area.map(|area| area.base));
        for (&passing, &ty) in plan.params.iter().zip(self.types.items(signature.params)) {
            let shape = self.repr(ty);
            let own = arguments
                .split_off(..shape.map_or(1, |parts| parts.len()))
                .expect("each is passed");
            let place = shape.map_or(Place::Memory(Address::at(own[0])), |_| {
                Place::Values(super::Parts::of(own))
            });
            self.cut_up(passing, place, ty, &mut operands);
        }
        let results = self.b.call(Op::Call, &operands, &plan.types().1);
        let result = match result_area {
            Some(area) => Place::Memory(area),
            None => self.put_together(plan.result, signature.result, &mut results.into_iter()),
        };
        let mut outcome = Outcome::default();
        match (self.repr(signature.result), destination) {
            (Some(_), _) => outcome.value = self.read(result, signature.result),
            (None, Destination::Memory(address)) => {
                self.copy(Place::Memory(address), result, signature.result)
            }
            (None, _) => {}
        }
        outcome
    }

    /// A slot with room for whole words, which may be viewed as any type.
    fn padded_slot(&mut self, ty: Type) -> Address {
        let layout = self.session.layout(ty);
        let slot = self.b.reserve(layout.size.max(MAX_DIRECT_SIZE), layout.align.max(8));
        Address { class: Some(Class::Any), ..Address::at(slot) }
    }

    /// Whether a value's pieces are its own registers.
    fn are_own_parts(&mut self, pieces: &[Part], ty: Type) -> bool {
        let is_same =
            |(own, piece): (&Part, &Part)| (own.offset, own.ty) == (piece.offset, piece.ty);
        pieces.iter().all(|piece| register(pieces, piece) == piece.ty.register())
            && self.repr(ty).is_some_and(|shape| {
                shape.len() == pieces.len() && shape.iter().zip(pieces).all(is_same)
            })
    }

    fn cut_up(&mut self, passing: Passing, place: Place, ty: Type, pieces: &mut Operands) {
        if matches!(passing, Passing::Aligned(_)) {
            pieces.push(self.b.undef(ril::Type::W64));
        }
        let parts = match passing {
            Passing::Pieces(parts) | Passing::Aligned(parts) => Some(parts),
            Passing::Reference => None,
        };
        if parts.is_some_and(|parts| self.are_own_parts(&parts, ty)) {
            return self.pass(place, ty, pieces);
        }
        let copy = self.padded_slot(ty);
        self.copy(Place::Memory(copy), place, ty);
        match parts {
            Some(parts) => pieces.extend(parts.iter().map(|part| {
                let value = self.load(copy, *part);
                let is_wider = register(&parts, part) != part.ty.register();
                if is_wider { self.b.extend(Op::Sext, ril::Type::W32, value) } else { value }
            })),
            None => pieces.push(copy.base),
        }
    }

    fn put_together(
        &mut self,
        passing: Passing,
        ty: Type,
        pieces: &mut impl Iterator<Item = Value>,
    ) -> Place {
        let mut next = || pieces.next().expect("the plan gave each piece a register");
        let parts = match passing {
            Passing::Reference => return Place::Memory(Address::at(next())),
            Passing::Pieces(parts) => parts,
            Passing::Aligned(parts) => {
                next();
                parts
            }
        };
        if self.are_own_parts(&parts, ty) {
            return Place::Values(parts.iter().map(|_| next()).collect());
        }
        let slot = self.padded_slot(ty);
        for part in parts.iter() {
            let (value, is_wider) = (next(), register(&parts, part) != part.ty.register());
            let value = if is_wider { self.b.unary(Op::Trunc, value) } else { value };
            self.store(slot, *part, value);
        }
        Place::Memory(slot)
    }
}

impl Unit<'_> {
    /// Whether calls of this signature follow C's convention, where they go through a pointer or
    /// leave the program. In an object, any pointer may have come from C or be handed to it.
    pub fn is_c(&self, signature: FunctionType) -> bool {
        self.links_with_c && self.session.signature_without_c_meaning(signature).is_none()
    }

    /// The job whose function a value of a function type points to.
    pub fn pointed_to(&self, function: FunctionId) -> Job {
        let is_extern =
            self.session.def(self.session.function_def(function)).item.modifiers.is_extern;
        if !is_extern && self.is_c(self.session.signature(function)) {
            Job::FromC(function)
        } else {
            self.addressed(function)
        }
    }
}
