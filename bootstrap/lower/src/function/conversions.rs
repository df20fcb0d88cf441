//! Implicit conversions and casts, which the two types alone decide.

use radc_resolver::typed::ExprId;
use radc_resolver::{Integer, Type, TypeKind};
use radc_ril::{self as ril, Class, Cond, Op, Reason, Value};
use radc_syntax::Span;

use super::places::{Address, Place};
use super::values::Destination;
use super::{Lowerer, Parts};
use crate::data::Datum;
use crate::repr::Part;
use crate::unit::Job;

impl Lowerer<'_> {
    pub(super) fn convert_expr(&mut self, operand: ExprId, to: Type, span: Span) -> Parts {
        let from = self.body[operand].ty;
        if from.is_integer() && to.is_integer() {
            let value = self.scalar(operand);
            return Parts::of(&[self.convert_integer(value, from, to)]);
        }
        let values = self.parts(operand);
        self.convert(values, from, to, span)
    }

    fn convert(&mut self, values: Parts, from: Type, to: Type, span: Span) -> Parts {
        let (session, register) =
            (self.session, self.shape(to).first().map(|part| part.ty.register()));
        let value = match (self.types.kind(from), self.types.kind(to), register) {
            (TypeKind::Never, ..) | (.., None) => return self.zeros(to),
            (TypeKind::Optional(_), TypeKind::Optional(_), _) => {
                return self.convert_optional(values, from, to, span);
            }
            (TypeKind::Pointer(from), TypeKind::Pointer(to), _) => {
                return self.convert_pointer(values, from.target, to.target);
            }
            _ if from == to || self.types.is_never_null(from) || self.types.is_never_null(to) => {
                values[0]
            }
            (TypeKind::Float, TypeKind::Float, _) => self.b.unary(Op::Fconv, values[0]),
            (TypeKind::Float, ..) => self.float_to_integer(values[0], self.integer(to)),
            (_, TypeKind::Float, Some(float)) => {
                self.b.convert(if from.is_signed() { Op::Stof } else { Op::Utof }, values[0], float)
            }
            (_, TypeKind::Named(..), _) => {
                self.check_variant(values[0], from, to, span);
                self.convert_integer(values[0], from, session.tags(to).ty)
            }
            _ => self.convert_integer(values[0], from, to),
        };
        Parts::of(&[value])
    }

    /// How an integer, a bool or a payload-free union is held.
    #[inline]
    pub(super) fn integer(&self, ty: Type) -> Integer {
        self.types
            .integer(ty)
            .or_else(|| self.session.as_integer(ty))
            .expect("the type is held as an integer")
    }

    pub(super) fn convert_integer(&mut self, mut value: Value, from: Type, to: Type) -> Value {
        let (source, target) = (self.integer(from), self.integer(to));
        if let Some(bits) = self.known(value) {
            return self.number(to, target.wrap(source.wrap(bits as u64)));
        }
        match (source.bits, target.bits) {
            (..64, 64) => {
                value = self.b.unary(if source.is_signed { Op::Sext } else { Op::Zext }, value)
            }
            (64, ..64) => value = self.b.unary(Op::Trunc, value),
            _ => {}
        }
        if target.bits >= 32 || target.min() <= source.min() && source.max() <= target.max() {
            return value;
        }
        let part = self.shape(to)[0];
        self.normalise(value, part)
    }

    fn float_to_integer(&mut self, float: Value, to: Integer) -> Value {
        let register = if to.bits == 64 { ril::Type::W64 } else { ril::Type::W32 };
        let mut value =
            self.b.convert(if to.is_signed { Op::Ftos } else { Op::Ftou }, float, register);
        if to.bits < 32 {
            let greatest = self.w32(to.max() as u32);
            let is_above =
                self.b.binary(if to.is_signed { Op::Slt } else { Op::Ult }, greatest, value);
            value = self.b.select(is_above, greatest, value);
        }
        if to.bits < 32 && to.is_signed {
            let least = self.w32(to.min() as u32);
            let is_below = self.b.binary(Op::Slt, value, least);
            value = self.b.select(is_below, least, value);
        }
        value
    }

    /// Panics unless an integer is the value of one of a union's variants.
    fn check_variant(&mut self, value: Value, from: Type, union: Type, span: Span) {
        /// A search among more tags than this is written once, not at each cast.
        const MAX_INLINE_TAGS: usize = 256;
        if self.session.tags(union).values.len() > MAX_INLINE_TAGS {
            let search = self.job_address(Job::IsTag(from, union));
            let (is_tag, zero) =
                (self.b.call(Op::Call, &[search, value], &[ril::Type::W32])[0], self.w32(0));
            return self.check(Cond::Ne, is_tag, zero, Reason::Variant, span);
        }
        let refuse = |lowerer: &mut Self| lowerer.fail(Reason::Variant, span);
        if let Some((offset, count)) = self.search_tags(value, from, union, refuse) {
            self.check(Cond::Ult, offset, count, Reason::Variant, span);
        }
    }

    /// Looks for an integer among a union's tags, and runs `refuse` where it is none. Tags without
    /// a gap need no search: it then gives an offset that must be below a count.
    pub(super) fn search_tags(
        &mut self,
        value: Value,
        from: Type,
        union: Type,
        refuse: impl FnOnce(&mut Self),
    ) -> Option<(Value, Value)> {
        let (source, tag) = (self.integer(from), self.integer(union));
        let tags = self.session.tags(union).values.iter().map(|&bits| tag.value(bits));
        let possible: Vec<i128> =
            tags.filter(|tag| (source.min()..=source.max()).contains(tag)).collect();
        if let Some((&least, &greatest)) = possible.iter().min().zip(possible.iter().max())
            && greatest - least + 1 == possible.len() as i128
        {
            let offset =
                if least == 0 { value } else { self.b.binary_with(Op::Sub, value, least as i64) };
            return Some((offset, self.number(from, possible.len() as u64)));
        }
        let (known, unknown) = (self.b.block(), self.b.block());
        let cases: Vec<_> = possible.into_iter().map(|tag| (tag as i64, known)).collect();
        self.b.switch(value, &cases, unknown);
        self.b.switch_to(unknown);
        refuse(self);
        self.b.switch_to(known);
        None
    }

    /// Converts a pointer to `from` into one to `to`.
    pub(super) fn convert_pointer(&mut self, values: Parts, from: Type, to: Type) -> Parts {
        let second = match (self.types.kind(from), self.types.kind(to)) {
            (TypeKind::Array(_, count), TypeKind::Slice(_)) => self.w32(count),
            (TypeKind::Object(object), TypeKind::Object(wanted)) if object != wanted => {
                let table = self.session.trait_table(object);
                let position =
                    table.supertraits.iter().position(|&supertrait| supertrait == wanted);
                self.table_slot(
                    values[1],
                    (table.methods.len() + position.expect("it is a supertrait")) as u32,
                )
            }
            (TypeKind::Object(_), TypeKind::Object(_)) | (_, TypeKind::Slice(_)) => values[1],
            (_, TypeKind::Object(wanted)) => self.data_address(Datum::Table(from, wanted)),
            _ => return Parts::of(&values[..1]),
        };
        Parts::of(&[values[0], second])
    }

    /// One word of a method table.
    pub(super) fn table_slot(&mut self, table: Value, slot: u32) -> Value {
        self.load(
            Address::constant(table),
            Part::new(slot * self.pointer.size(), self.pointer, Class::Pointer),
        )
    }

    fn convert_optional(&mut self, values: Parts, from: Type, to: Type, span: Span) -> Parts {
        let (payload, inner) = self.payload(Place::Values(values), from);
        let (payload, wanted) =
            (self.read(payload, inner), self.types.payload(to).expect("it is an optional"));
        let pointee = self
            .types
            .as_pointer(self.types.innermost(from))
            .map(|pointer| self.types.kind(pointer.target));
        // Only an object's table is read, and `nil` has none. Anything else converts harmlessly.
        if !matches!(pointee, Some(TypeKind::Object(_))) {
            let converted = self.convert(payload, inner, wanted, span);
            return values[..values.len() - payload.len()]
                .iter()
                .chain(converted.iter())
                .copied()
                .collect();
        }
        let (join, absent) = (self.join(to, Destination::Registers), self.b.block());
        self.require_nonzero(values[0], absent);
        let converted = self.convert(payload, inner, wanted, span);
        let present = self.wrap(converted, to);
        self.arrive(&present, &join);
        self.b.switch_to(absent);
        let nil = self.zeros(to);
        self.arrive(&nil, &join);
        self.meet(join)
    }
}
