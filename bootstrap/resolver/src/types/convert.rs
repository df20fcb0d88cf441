//! Which types convert to which, implicitly and with `as`.

use radc_syntax::ast::{Mutability, PointerKind, Safety};

use super::{FunctionType, Integer, Pointer, Type, TypeKind};
use crate::Session;

/// How many `?`s a conversion may pass through, so that both sides stay in registers.
const MAX_OPTIONAL_DEPTH: usize = 2;

impl Session {
    /// Whether `to` holds every value of the integer type `from`, on every target.
    #[inline]
    pub(crate) fn widens(&self, from: Type, to: Type) -> bool {
        let range = |ty, bits| match ty {
            Type::USIZE => Some(Integer { bits, is_signed: false }),
            _ => self.types.integer(ty),
        };
        range(from, 64)
            .zip(range(to, 32))
            .is_some_and(|(from, to)| to.min() <= from.min() && from.max() <= to.max())
    }

    /// How many `?`s a type starts with.
    pub(crate) fn optional_depth(&self, ty: Type) -> usize {
        std::iter::successors(self.types.payload(ty), |&inner| self.types.payload(inner)).count()
    }

    /// Whether a value converts implicitly.
    pub(crate) fn converts(&self, from: Type, to: Type) -> bool {
        if from == to || from == Type::NEVER || self.widens(from, to) {
            return true;
        }
        match (self.types.kind(from), self.types.kind(to)) {
            _ if self.types.has_error(from) || self.types.has_error(to) => true,
            (_, TypeKind::Optional(payload))
                if self.optional_depth(to) > self.optional_depth(from) =>
            {
                self.converts(from, payload) || self.viewed_element(from, payload).is_some()
            }
            (TypeKind::Optional(inner), TypeKind::Optional(payload)) => {
                self.optional_depth(from) <= MAX_OPTIONAL_DEPTH && self.converts(inner, payload)
            }
            (TypeKind::Pointer(from), TypeKind::Pointer(to)) => {
                from.kind <= to.kind
                    && from.mutability <= to.mutability
                    && self.target_converts(from.target, to.target)
            }
            (TypeKind::Function(from), TypeKind::Function(to)) => {
                FunctionType { safety: Safety::Unsafe, ..from } == to
            }
            _ => false,
        }
    }

    fn target_converts(&self, from: Type, to: Type) -> bool {
        match (self.types.kind(from), self.types.kind(to)) {
            _ if from == to => true,
            (TypeKind::Array(element, _), TypeKind::Slice(wanted)) => element == wanted,
            (TypeKind::Slice(_), _) => false,
            (_, TypeKind::Opaque) => true,
            (TypeKind::Object(object), TypeKind::Object(wanted)) => self.extends(object, wanted),
            (_, TypeKind::Object(wanted)) => self.has_instance(from, wanted),
            _ => false,
        }
    }

    /// The element type, where a pointer to a `@slice` record may stand for the borrowed slice `to`.
    pub(crate) fn viewed_element(&self, from: Type, to: Type) -> Option<Type> {
        let from = self.types.as_pointer(from).filter(|from| from.kind != PointerKind::Raw)?;
        let (field, element) = self.types.as_slice(self.slice_field(from.target)?.1)?;
        let (to, wanted) = self.types.as_slice(to)?;
        let suits = to.kind != PointerKind::Lasting
            && from.mutability.max(field.mutability) <= to.mutability;
        (suits && element == wanted).then_some(element)
    }

    /// The least type that both convert to, among those that need no trait or wider integer found.
    pub(crate) fn join(&self, a: Type, b: Type) -> Option<Type> {
        if a == b || self.converts(b, a) && b != Type::ERROR {
            return Some(a);
        }
        if self.converts(a, b) {
            return Some(b);
        }
        let types = &self.types;
        let joined = match (types.kind(a), types.kind(b)) {
            (TypeKind::Optional(a), TypeKind::Optional(b)) => types.optional(self.join(a, b)?),
            (TypeKind::Optional(a), _) => types.optional(self.join(a, b)?),
            (_, TypeKind::Optional(b)) => types.optional(self.join(a, b)?),
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                let (kind, mutability) = (a.kind.max(b.kind), a.mutability.max(b.mutability));
                match (types.kind(a.target), types.kind(b.target)) {
                    _ if self.target_converts(a.target, b.target) => {
                        types.pointer(kind, mutability, b.target)
                    }
                    (TypeKind::Array(element, _), TypeKind::Array(..)) => {
                        types.slice(kind, mutability, element)
                    }
                    _ => types.pointer(kind, mutability, a.target),
                }
            }
            _ => return None,
        };
        (self.converts(a, joined) && self.converts(b, joined)).then_some(joined)
    }

    /// What `as` needs, where it does more than an implicit conversion.
    pub(crate) fn cast_safety(&self, from: Type, to: Type) -> Option<Safety> {
        let types = &self.types;
        let is_address = |ty| types.is_never_null(ty) && types.as_slice(ty).is_none();
        let object = |ty| {
            types
                .as_pointer(ty)
                .map(|to| to.target)
                .filter(|&to| matches!(types.kind(to), TypeKind::Object(_)))
        };
        let is_safe = from.is_number() && to.is_number()
            || to.is_integer() && (from == Type::BOOL || self.is_enumeration(from))
            || from.is_integer() && self.is_enumeration(to)
            || is_address(from) && to == Type::USIZE;
        if is_safe {
            return Some(Safety::Safe);
        }
        let (from, to) = match (types.payload(from), types.payload(to)) {
            (Some(from), Some(to)) if types.is_never_null(from) => (from, to),
            _ => (from, to),
        };
        let converts_as_raw = types
            .as_pointer(from)
            .zip(types.as_pointer(to))
            .is_some_and(|(Pointer { target, .. }, to)| self.target_converts(target, to.target));
        let is_unsafe =
            (is_address(from) || from == Type::USIZE) && is_address(to) && object(to).is_none()
                || types.as_slice(from).is_some() && types.as_slice(to).is_some()
                || converts_as_raw;
        is_unsafe.then_some(Safety::Unsafe)
    }

    /// `&mut opaque Trait`
    pub fn mutable_object(&self, of: crate::DefId) -> Type {
        self.types.pointer(
            PointerKind::Borrow,
            Mutability::Mutable,
            self.types.intern(TypeKind::Object(of)),
        )
    }
}
