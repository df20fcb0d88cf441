//! Where the RISC-V psABI for LP64D puts a C function's arguments and result.
//!
//! In an object, RIL's integer parameters take `a0` to `a7` and then stack words, and its first
//! eight floats take `fa0` to `fa7`. So it is enough to cut each value into the right pieces.

use radc_resolver::{FunctionType, Session, Type, TypeKind};
use radc_ril::{self as ril, Class};

use crate::repr::{Few, Part, Reprs};

const REGISTERS: usize = 8;
/// The size of the largest value that passes in registers or on the stack.
pub const MAX_DIRECT_SIZE: u32 = 16;

/// How one value passes.
#[derive(Clone, Copy)]
pub enum Passing {
    /// As these parts of its memory, each in a register or a stack word.
    Pieces(Few<Part>),
    /// The same, after a stack word that is skipped to align it.
    Aligned(Few<Part>),
    /// As the address of a copy.
    Reference,
}

/// How a call's values pass.
pub struct Plan {
    pub params: Vec<Passing>,
    pub result: Passing,
}

/// The registers and stack words handed out so far.
#[derive(Default)]
struct Used {
    integers: usize,
    floats: usize,
}

impl Plan {
    /// The plan for a signature that has a meaning in C.
    pub fn of(session: &Session, reprs: &mut Reprs, signature: FunctionType) -> Plan {
        let result = Used::default().pass(session, reprs, signature.result);
        let mut used = Used { integers: matches!(result, Passing::Reference).into(), floats: 0 };
        let params = session
            .types
            .items(signature.params)
            .iter()
            .map(|&param| used.pass(session, reprs, param));
        Plan { params: params.collect(), result }
    }

    /// The RIL types of the parameters and of the results.
    pub fn types(&self) -> (Vec<ril::Type>, Vec<ril::Type>) {
        let types = |passing: &Passing| match passing {
            Passing::Pieces(parts) => parts.iter().map(|part| register(parts, part)).collect(),
            Passing::Aligned(parts) => vec![ril::Type::W64; 1 + parts.len()],
            Passing::Reference => vec![ril::Type::W64],
        };
        match self.result {
            Passing::Reference => (
                [&self.result].into_iter().chain(&self.params).flat_map(types).collect(),
                Vec::new(),
            ),
            _ => (self.params.iter().flat_map(types).collect(), types(&self.result)),
        }
    }
}

/// The register of one of a value's pieces. An integer beside a float need not be extended, so it
/// travels as a whole word.
pub fn register(pieces: &[Part], piece: &Part) -> ril::Type {
    if pieces.len() == 1 || piece.ty.is_float() { piece.ty.register() } else { ril::Type::W64 }
}

impl Used {
    fn pass(&mut self, session: &Session, reprs: &mut Reprs, ty: Type) -> Passing {
        let layout = session.layout(ty);
        let mut flat = Few::EMPTY;
        if flatten(session, reprs, ty, 0, &mut flat).is_some() {
            let floats = flat.iter().filter(|part| part.ty.is_float()).count();
            let integers = flat.len() - floats;
            let has_room =
                self.floats + floats <= REGISTERS && (integers == 0 || self.integers < REGISTERS);
            let is_scalar = flat.len() == 1 && (ty.is_primitive() || session.is_enumeration(ty));
            if floats > 0 && has_room || floats == 0 && is_scalar {
                (self.floats, self.integers) = (self.floats + floats, self.integers + integers);
                return Passing::Pieces(flat);
            }
        }
        if layout.size > MAX_DIRECT_SIZE {
            self.integers += 1;
            return Passing::Reference;
        }
        let words: Few<Part> = (0..layout.size)
            .step_by(8)
            .map(|offset| Part::new(offset, ril::Type::W64, Class::Any))
            .collect();
        let skips = layout.align > 8 && self.integers >= REGISTERS && self.integers % 2 == 1;
        self.integers += usize::from(skips) + words.len();
        if skips { Passing::Aligned(words) } else { Passing::Pieces(words) }
    }
}

/// Lists the numbers in a value, if it holds nothing else and at most two.
fn flatten(
    session: &Session,
    reprs: &mut Reprs,
    ty: Type,
    offset: u32,
    flat: &mut Few<Part>,
) -> Option<()> {
    match session.types.kind(ty) {
        _ if ty.is_primitive() || session.is_enumeration(ty) => {
            let part = reprs.placed(session, ty, offset)?[0];
            (flat.len() < 2).then(|| flat.push(part))
        }
        TypeKind::Array(element, count) => (0..count).try_for_each(|index| {
            flatten(session, reprs, element, offset + index * session.layout(element).size, flat)
        }),
        TypeKind::Named(def, _) if !session.outline(def).is_union => {
            let mut fields = session.field_types(ty).iter().zip(&session.layout(ty).offsets);
            fields.try_for_each(|(&field, at)| flatten(session, reprs, field, offset + at, flat))
        }
        _ => None,
    }
}
