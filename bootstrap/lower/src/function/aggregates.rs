//! Builds arrays, records, unions and optionals, in registers or in place.

use radc_resolver::typed::{Expr, ExprId, ExprKind, FieldValue};
use radc_resolver::{Image, Literal, Type, TypeKind};
use radc_ril::{Class, Value};

use super::places::{Address, Place};
use super::{Lowerer, Parts};
use crate::data::Datum;
use crate::repr::Part;

/// A known value larger than this is copied from read-only data, not stored piece by piece.
const MAX_STORED_SIZE: u32 = 64;
/// `[value; N]` larger than this is made by a loop, and never put in read-only data.
const MAX_TABULATED_REPEAT: u32 = 256;
const MAX_UNROLLED_REPEAT: u32 = 8;

impl Lowerer<'_> {
    fn is_union(&self, ty: Type) -> bool {
        self.session.outline_of(ty).is_some_and(|outline| outline.is_union)
    }

    pub(super) fn record_in_registers(
        &mut self,
        ty: Type,
        variant: u32,
        fields: &[FieldValue],
    ) -> Parts {
        let (layout, shape, is_union) =
            (self.session.layout(ty), self.shape(ty), self.is_union(ty));
        let mut parts =
            if is_union { self.zeros(ty) } else { shape.iter().map(|_| Value::NONE).collect() };
        if is_union {
            parts[0] = self.w32(variant);
        }
        for &FieldValue { field, value } in fields {
            let (values, offset) = (self.parts(value), layout.offset(field));
            if is_union {
                self.pack(&mut parts, ty, values, self.body[value].ty, offset);
            } else {
                let first = shape.partition_point(|part| part.offset < offset);
                parts[first..first + values.len()].copy_from_slice(&values);
            }
        }
        parts
    }

    /// Whether an expression is a literal of known parts, not much larger than it is written.
    fn is_tabular(&self, id: ExprId) -> bool {
        use ExprKind::*;
        let Expr { kind, ty, .. } = self.body[id];
        match kind {
            Scalar(_) | Text(_) | Function(_) => true,
            Wrap(inner) => self.is_tabular(inner),
            Array(elements) => self.body[elements].iter().all(|&element| self.is_tabular(element)),
            Record(_, fields) => self.body[fields].iter().all(|field| self.is_tabular(field.value)),
            _ if self.size(ty) > MAX_TABULATED_REPEAT => false,
            Repeat(inner) => self.is_tabular(inner),
            Global(def) => !self.session.def(def).is_static(),
            _ => matches!(kind, Nil | Default(..)),
        }
    }

    /// Whether an expression is a literal whose every byte may be zero.
    fn is_zero(&self, id: ExprId) -> bool {
        match self.body[id].kind {
            ExprKind::Scalar(bits) => bits.0 == 0,
            ExprKind::Nil | ExprKind::Undefined => true,
            ExprKind::Default(record, field) => self.session.default_value(record, field).is_zero(),
            ExprKind::Repeat(element) => self.is_zero(element),
            ExprKind::Array(elements) => {
                self.body[elements].iter().all(|&element| self.is_zero(element))
            }
            ExprKind::Record(0, fields) => {
                self.body[fields].iter().all(|field| self.is_zero(field.value))
            }
            _ => false,
        }
    }

    /// The bytes of a literal that is known and small enough to keep in the program.
    fn tabulate(&self, id: ExprId) -> Option<Image> {
        self.is_tabular(id).then(|| self.session.known_value(self.body, id))?
    }

    /// A literal in read-only data, if it is known.
    pub(super) fn read_only(&mut self, id: ExprId) -> Option<Place> {
        self.tabulate(id).map(|image| self.literal(image, self.body[id].ty))
    }

    fn literal(&mut self, image: Image, ty: Type) -> Place {
        let layout = self.session.layout(ty);
        let literal = Literal::new(image, layout.size, layout.align);
        Place::Memory(Address::constant(self.data_address(Datum::Literal(literal))))
    }

    fn fill(&mut self, address: Address, ty: Type, byte: Value) {
        let layout = self.session.layout(ty);
        if layout.size > 0 {
            let (into, size) = (self.pointer_to(address), self.word(layout.size));
            self.b.fill(into, byte, size, layout.align);
        }
    }

    pub(super) fn store_image(&mut self, image: &Image, ty: Type, address: Address) {
        if image.is_zero() {
            let zero = self.w32(0);
            return self.fill(address, ty, zero);
        }
        let literal = self.literal(image.clone(), ty);
        self.copy(Place::Memory(address), literal, ty);
    }

    /// Builds a literal whose type is held in memory.
    pub(super) fn build(&mut self, id: ExprId, address: Address) {
        let body = self.body;
        let Expr { kind, ty, .. } = body[id];
        let is_large_list = self.size(ty) > MAX_STORED_SIZE
            && matches!(kind, ExprKind::Array(_) | ExprKind::Record(..));
        if let Some(image) = is_large_list.then(|| self.tabulate(id)).flatten() {
            return self.store_image(&image, ty, address);
        }
        match kind {
            ExprKind::Undefined => {}
            ExprKind::Nil => self.store_presence(address, 0),
            ExprKind::Wrap(payload) => {
                self.store_into(payload, address.plus(self.session.layout(ty).offset(0)));
                self.store_presence(address, 1);
            }
            ExprKind::Default(record, field) => {
                self.store_image(self.session.default_value(record, field), ty, address)
            }
            ExprKind::Array(elements) => {
                for (&element, index) in body[elements].iter().zip(0..) {
                    self.store_into(element, address.plus(index * self.size(body[element].ty)));
                }
            }
            ExprKind::Repeat(element) => {
                let value = self.repeated(element);
                self.repeat(value, ty, address);
            }
            ExprKind::Record(variant, fields) => {
                let address = self.begin_variant(address, ty, variant);
                for &FieldValue { field, value } in &body[fields] {
                    let place = self.field(Place::Memory(address), ty, field);
                    let field_address = self.in_memory(place, body[value].ty);
                    self.store_into(value, field_address);
                }
            }
            _ => unreachable!("the other forms are not literals"),
        }
    }

    pub(super) fn store_presence(&mut self, optional: Address, presence: u32) {
        let tag = self.w32(presence);
        self.store(optional, Self::optional_tag(), tag);
    }

    /// Stores a union's tag. A change of variant may alias anything, and the address comes back so.
    pub(super) fn begin_variant(&mut self, address: Address, ty: Type, variant: u32) -> Address {
        if !self.is_union(ty) {
            return address;
        }
        let (address, tag) = (Address { class: Some(Class::Any), ..address }, self.w32(variant));
        let part: Part = self.shape(self.session.tags(ty).ty)[0];
        self.store(address, part, tag);
        address
    }

    /// The value of `[value; N]`, or nothing if it is all zeros.
    pub(super) fn repeated(&mut self, element: ExprId) -> Option<Place> {
        (!self.is_zero(element)).then(|| self.snapshot(element))
    }

    /// Fills an array with copies of a value that lies outside it or is one of its elements, or else
    /// with zeros.
    pub(super) fn repeat(&mut self, value: Option<Place>, array: Type, address: Address) {
        let TypeKind::Array(element, count) = self.types.kind(array) else {
            unreachable!("a repeat is an array")
        };
        let value = match value {
            Some(value) => value,
            // A few stores are easier for the optimiser to see through than a fill.
            None if count <= 2 && self.repr(element).is_some() => {
                Place::Values(self.zeros(element))
            }
            None => return self.store_image(&Image::default(), array, address),
        };
        match value {
            Place::Values(byte) if self.size(element) == 1 && byte.len() == 1 && count > 2 => {
                self.fill(address, array, byte[0])
            }
            _ if count <= MAX_UNROLLED_REPEAT => {
                (0..count).for_each(|index| {
                    self.copy(
                        Place::Memory(address.plus(index * self.size(element))),
                        value,
                        element,
                    )
                });
            }
            _ => {
                let count = self.w32(count);
                self.each_index(
                    |_| count,
                    |lowerer, index, _| {
                        let into = lowerer.element(address, index, element);
                        lowerer.copy(Place::Memory(into), value, element);
                    },
                );
            }
        }
    }
}
