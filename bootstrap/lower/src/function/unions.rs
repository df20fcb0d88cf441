//! The tags and payloads of unions and optionals.

use radc_resolver::Type;
use radc_ril::{self as ril, Class, Op, Value};

use super::places::Place;
use super::{Lowerer, Parts};
use crate::repr::Part;

impl Lowerer<'_> {
    /// The tag of a union.
    pub(super) fn tag(&mut self, place: Place, union: Type) -> Value {
        let part = self.shape(self.session.tags(union).ty)[0];
        self.read_part(place, 0, part)
    }

    /// The first scalar of an optional, which is zero exactly where it is `nil`.
    pub(super) fn presence(&mut self, place: Place, optional: Type) -> Value {
        let part = self.repr(optional).map_or(Self::optional_tag(), |shape| shape[0]);
        self.read_part(place, 0, part)
    }

    pub(super) fn optional_tag() -> Part {
        Part::new(0, ril::Type::W8, Class::Integer)
    }

    /// The payload of an optional, and its type.
    pub(super) fn payload(&mut self, place: Place, optional: Type) -> (Place, Type) {
        let payload = self.types.payload(optional).expect("the type is an optional");
        (self.project(place, optional, payload, self.session.layout(optional).offset(0)), payload)
    }

    /// An optional in registers that holds a payload.
    pub(super) fn wrap(&mut self, payload: Parts, optional: Type) -> Parts {
        let tag = (self.shape(optional).len() > payload.len()).then(|| self.w32(1));
        tag.into_iter().chain(payload.iter().copied()).collect()
    }

    /// A value whose every bit is zero, which for an optional is `nil`.
    pub(super) fn zeros(&mut self, ty: Type) -> Parts {
        self.shape(ty).iter().map(|part| self.b.constant(part.ty.register(), 0)).collect()
    }

    /// The chunks that each scalar of a payload field lies in.
    fn chunks_of(
        &mut self,
        union: Type,
        field: Type,
        offset: u32,
    ) -> impl Iterator<Item = (usize, Part, Part)> + use<> {
        let (chunks, parts) = (self.shape(union), self.shape(field));
        (0..parts.len()).map(move |index| {
            let part = Part { offset: parts[index].offset + offset, ..parts[index] };
            let chunk = chunks.partition_point(|chunk| chunk.offset <= part.offset) - 1;
            (chunk, chunks[chunk], part)
        })
    }

    /// A payload field of a union in registers.
    pub(super) fn unpack(&mut self, chunks: Parts, union: Type, field: Type, offset: u32) -> Parts {
        self.chunks_of(union, field, offset)
            .map(|(index, chunk, part)| self.extract(chunks[index], chunk, part))
            .collect()
    }

    /// Puts a payload field into the chunks of a union, whose bits there are zero.
    pub(super) fn pack(
        &mut self,
        chunks: &mut Parts,
        union: Type,
        values: Parts,
        field: Type,
        offset: u32,
    ) {
        for ((index, chunk, part), &value) in
            self.chunks_of(union, field, offset).zip(values.iter())
        {
            chunks[index] = self.insert(chunks[index], chunk, value, part);
        }
    }

    fn extract(&mut self, mut value: Value, chunk: Part, part: Part) -> Value {
        if (chunk.ty, chunk.is_signed) == (part.ty, part.is_signed) {
            return value;
        }
        if part.offset > chunk.offset {
            value = self.b.binary_with(Op::Ushr, value, i64::from(part.offset - chunk.offset) * 8);
        }
        if chunk.ty.size() == 8 && part.ty.size() < 8 {
            value = self.b.unary(Op::Trunc, value);
        }
        match part.ty {
            ril::Type::F32 | ril::Type::F64 => self.b.unary(Op::Bitcast, value),
            _ => self.normalise(value, part),
        }
    }

    pub(super) fn insert(
        &mut self,
        into: Value,
        chunk: Part,
        mut value: Value,
        part: Part,
    ) -> Value {
        if (chunk.ty, chunk.is_signed) == (part.ty, part.is_signed) {
            return value;
        }
        if part.ty.is_float() {
            value = self.b.unary(Op::Bitcast, value);
        } else if part.is_signed {
            value = self.normalise(value, Part { is_signed: false, ..part });
        }
        if chunk.ty.size() == 8 && part.ty.size() < 8 {
            value = self.b.unary(Op::Zext, value);
        }
        if part.offset > chunk.offset {
            value = self.b.binary_with(Op::Shl, value, i64::from(part.offset - chunk.offset) * 8);
        }
        if self.known(into) == Some(0) { value } else { self.b.binary(Op::Or, into, value) }
    }
}
