//! Elements and parts of arrays and slices, with their bounds checks.

use radc_resolver::typed::{ExprId, ExprKind};
use radc_resolver::{Type, TypeKind};
use radc_ril::{self as ril, Cond, Op, Reason, Value};
use radc_syntax::Span;

use super::places::{Address, Place};
use super::{Lowerer, Parts};

/// An array or a slice whose pointer and length have not been read yet.
#[derive(Clone, Copy)]
pub struct Collection {
    pub place: Place,
    ty: Type,
    pub element: Type,
}

impl Lowerer<'_> {
    /// Evaluates an array, a slice or a view as a place.
    pub(super) fn collection(&mut self, id: ExprId) -> Collection {
        let ty = self.body[id].ty;
        let place = match self.body[id].kind {
            ExprKind::View(record) => {
                let place = self.place(record);
                self.slice_field(place, self.body[record].ty).0
            }
            _ => self.place(id),
        };
        self.collection_at(place, ty)
    }

    pub(super) fn collection_at(&self, place: Place, ty: Type) -> Collection {
        match (self.types.kind(ty), self.types.as_slice(ty)) {
            (TypeKind::Array(element, _), _) | (_, Some((_, element))) => {
                Collection { place, ty, element }
            }
            _ => unreachable!("only arrays and slices have elements"),
        }
    }

    /// The slice that a `@slice` record stands for, and its type. Any other value stands for itself.
    pub(super) fn slice_field(&mut self, place: Place, ty: Type) -> (Place, Type) {
        match self.session.slice_field(ty) {
            Some((field, slice)) => (self.field(place, ty, field), slice),
            None => (place, ty),
        }
    }

    pub(super) fn length(&mut self, Collection { place, ty, .. }: Collection) -> Value {
        match self.types.kind(ty) {
            TypeKind::Array(_, count) => self.w32(count),
            _ => {
                let part = self.shape(ty)[1];
                self.read_part(place, 1, part)
            }
        }
    }

    /// The address of the first element.
    pub(super) fn start(&mut self, Collection { place, ty, .. }: Collection) -> Address {
        match self.types.as_pointer(ty) {
            Some(slice) => {
                let part = self.shape(ty)[0];
                Address::through(self.read_part(place, 0, part), slice.kind)
            }
            None => self.in_memory(place, ty),
        }
    }

    /// A count of elements, as wide as a pointer, in bytes.
    pub(super) fn scaled(&mut self, count: Value, element: Type) -> Value {
        match self.size(element) {
            1 => count,
            size if size.is_power_of_two() => {
                self.b.binary_with(Op::Shl, count, size.ilog2().into())
            }
            size => self.b.binary_with(Op::Mul, count, size.into()),
        }
    }

    /// A number below 2^31 at another width.
    pub(super) fn resize_small(&mut self, value: Value, to: ril::Type) -> Value {
        match (self.known(value), self.b.type_of(value)) {
            (_, from) if from == to => value,
            (Some(number), _) => self.b.constant(to, number),
            (None, ril::Type::W32) => self.b.unary(Op::Index, value),
            (None, _) => self.b.unary(Op::Trunc, value),
        }
    }

    /// The address of the element at an index that is in bounds.
    pub(super) fn element(&mut self, start: Address, index: Value, element: Type) -> Address {
        let bytes =
            self.known(index).and_then(|index| index.checked_mul(self.size(element).into()));
        if let Some(offset @ 0..0x1000_0000) =
            bytes.and_then(|bytes| bytes.checked_add(start.offset.into()))
        {
            return Address { offset: offset as u32, ..start };
        }
        let index = self.resize_small(index, self.pointer);
        let bytes = self.scaled(index, element);
        Address { base: self.b.binary(Op::Add, start.base, bytes), ..start }
    }

    /// Panics unless `a cond b` holds.
    pub(super) fn check(&mut self, cond: Cond, a: Value, b: Value, reason: Reason, span: Span) {
        if !self.known(a).zip(self.known(b)).is_some_and(|(a, b)| cond.holds(a, b)) {
            let site = self.site(span);
            self.b.check(cond, a, b, reason, site);
        }
    }

    /// `base[index]`. A negative index is a large unsigned one, so one comparison does.
    pub(super) fn index(&mut self, base: ExprId, index: ExprId, span: Span) -> Place {
        let collection = self.collection(base);
        let index = self.scalar(index);
        let length = self.length(collection);
        let limit = self.resize_small(length, self.b.type_of(index));
        self.check(Cond::Ult, index, limit, Reason::Index, span);
        if let (TypeKind::Array(_, count), Some(known)) =
            (self.types.kind(collection.ty), self.known(index))
            && (0..count.into()).contains(&known)
        {
            return self.field(collection.place, collection.ty, known as u32);
        }
        let start = self.start(collection);
        Place::Memory(self.element(start, index, collection.element))
    }

    /// Checks that a bound is at most a `w32` limit, and gives it as a `w32`.
    fn bounded(&mut self, bound: Value, limit: Value, reason: Reason, span: Span) -> Value {
        if self.known(bound) != Some(0) {
            let limit = self.resize_small(limit, self.b.type_of(bound));
            self.check(Cond::Uge, limit, bound, reason, span);
        }
        self.resize_small(bound, ril::Type::W32)
    }

    /// `&base[start..end]`
    pub(super) fn slice(
        &mut self,
        base: ExprId,
        start: Option<ExprId>,
        end: Option<ExprId>,
        span: Span,
    ) -> Parts {
        let collection = self.collection(base);
        let (start, end) = (start.map(|start| self.scalar(start)), end.map(|end| self.scalar(end)));
        let (mut length, mut address) = (self.length(collection), self.start(collection));
        if let Some(end) = end {
            length = self.bounded(end, length, Reason::Slice, span);
        }
        if let Some(start) = start {
            let start = self.bounded(start, length, Reason::Slice, span);
            length = self.b.binary(Op::Sub, length, start);
            address = self.element(address, start, collection.element);
        }
        Parts::of(&[self.pointer_to(address), length])
    }

    /// `@sliceOf(pointer, length)`
    pub(super) fn slice_of(&mut self, pointer: ExprId, length: ExprId, span: Span) -> Parts {
        let (pointer, length, limit) =
            (self.scalar(pointer), self.scalar(length), self.w32(i32::MAX as u32));
        Parts::of(&[pointer, self.bounded(length, limit, Reason::Length, span)])
    }
}
