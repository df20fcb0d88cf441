//! Runs a typed expression that has no effects, giving the image of its value.

use std::sync::Arc;

use radc_syntax::ast::PointerKind;
use radc_syntax::{List, Span};

use super::{Image, Literal, Relocation, Symbol};
use crate::queries::Level;
use crate::typed::{BinaryOp, Body, Choice, Expr, ExprId, ExprKind, FieldValue, Step};
use crate::{Session, Type, TypeKind};

/// Why an expression has no known value. An empty reason has been reported before.
pub struct Unknown(pub Span, pub &'static str);

type Outcome<T> = Result<T, Unknown>;

const NOT_CONSTANT: &str = "this cannot be part of a constant";

/// How far into a value its last byte that is not zero may lie, and how many pointers a repeated one
/// may make.
const MAX_CONTENTS: u32 = 1 << 28;
const MAX_POINTERS: usize = 1 << 22;
const TOO_LARGE: &str =
    "a constant that is not all zeros may take 256 MiB, and hold 4 million pointers";

/// The value of an expression.
pub fn evaluate(session: &Session, body: &Body, expr: ExprId) -> Outcome<Image> {
    Evaluator { session, body, payload: None }.value(expr)
}

struct Evaluator<'a> {
    session: &'a Session,
    body: &'a Body,
    /// What the last `??` found, until its hidden local is read.
    payload: Option<Image>,
}

impl Evaluator<'_> {
    fn size(&self, ty: Type) -> u32 {
        self.session.layout(ty).size
    }

    fn fail<T>(&self, id: ExprId, reason: &'static str) -> Outcome<T> {
        Err(Unknown(self.body[id].span, reason))
    }

    fn scalar(&mut self, id: ExprId) -> Outcome<u64> {
        let (image, ty) = (self.value(id)?, self.body[id].ty);
        let bits = image.bits(0, self.size(ty));
        match image.pointers[..] {
            [] => Ok(self.session.as_integer(ty).map_or(bits, |integer| integer.wrap(bits))),
            _ => self.fail(id, "an address is not known while compiling"),
        }
    }

    fn value(&mut self, id: ExprId) -> Outcome<Image> {
        let Expr { kind, ty, .. } = self.body[id];
        let (session, body, _level) = (self.session, self.body, Level::enter());
        if session.types.has_error(ty) {
            return self.fail(id, "");
        }
        let bits = match kind {
            ExprKind::Scalar(bits) => bits.0,
            ExprKind::Nil | ExprKind::Undefined => return Ok(Image::default()),
            ExprKind::Text(bytes) => return Ok(self.text(&body[bytes])),
            ExprKind::Function(function) => {
                return Ok(Image::of_pointer(Symbol::Function(function), 0));
            }
            ExprKind::Default(record, field) => {
                return Ok(session.default_value(record, field).clone());
            }
            ExprKind::Local(_) => {
                return self
                    .payload
                    .take()
                    .map_or_else(|| self.fail(id, "a variable is not a constant"), Ok);
            }
            ExprKind::Move(place, _) => return self.value(place),
            ExprKind::Global(_)
            | ExprKind::Dereference(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..) => return self.read(id),
            ExprKind::Address(_) | ExprKind::Slice(..) if session.types.is_borrow(ty) => {
                return self.fail(id, NOT_CONSTANT);
            }
            ExprKind::Address(place) => return self.address(place),
            ExprKind::Slice(base, start, end) => return self.slice(id, base, start, end),
            ExprKind::Length(base) => self.elements(base)?.1.into(),
            ExprKind::Start(base) => return Ok(self.elements(base)?.0),
            ExprKind::Unary(op, operand) => session.fold_unary(op, ty, self.scalar(operand)?),
            ExprKind::Arithmetic(first, steps) => self.arithmetic(first, steps)?,
            ExprKind::Compare(op, a, b) => self.compare(id, op, a, b)?.into(),
            ExprKind::Logic(op, operands) => self.logic(op, operands)?,
            ExprKind::Convert(operand) => {
                let value = self.value(operand)?;
                return self.convert(id, value, body[operand].ty, ty);
            }
            ExprKind::Wrap(payload) => {
                return self.value(payload).map(|value| self.wrap(value, ty));
            }
            ExprKind::Conditional(choices, otherwise) => return self.choose(choices, otherwise),
            ExprKind::Array(elements) => return self.array(&body[elements]),
            ExprKind::Repeat(element) => return self.repeat(ty, element),
            ExprKind::Record(variant, fields) => return self.record(ty, variant, fields),
            ExprKind::Call(..) | ExprKind::Try(..) => {
                return self.fail(id, "a constant cannot call a function");
            }
            _ => return self.fail(id, NOT_CONSTANT),
        };
        Ok(Image::of_bits(bits, self.size(ty)))
    }

    /// A pointer to a literal. An empty one needs no memory, only an address other than zero.
    fn point_to(&self, literal: Arc<Literal>) -> Image {
        match literal.size {
            0 => Image::of_bits(literal.align.into(), self.session.types.pointer_size),
            _ => Image::of_pointer(Symbol::Literal(literal), 0),
        }
    }

    /// Makes a slice or a trait object of a pointer.
    fn widened(&self, mut pointer: Image, second: &Image) -> Image {
        pointer.append(self.session.types.pointer_size, second);
        pointer
    }

    fn text(&self, bytes: &[u8]) -> Image {
        let start = self.point_to(Literal::text(bytes));
        self.widened(start, &Image::of_bits(bytes.len() as u64, 4))
    }

    fn advance(mut pointer: Image, bytes: u32) -> Image {
        pointer.pointers.iter_mut().for_each(|pointer| pointer.addend += bytes);
        pointer
    }

    fn address(&mut self, place: ExprId) -> Outcome<Image> {
        let Expr { kind, ty, .. } = self.body[place];
        match kind {
            ExprKind::Global(def) => Ok(Image::of_pointer(Symbol::Global(def), 0)),
            ExprKind::Dereference(pointer) => self.value(pointer),
            ExprKind::Field(base, field) => Ok(Self::advance(
                self.address(base)?,
                self.session.layout(self.body[base].ty).offset(field),
            )),
            ExprKind::Index(base, index) => {
                let ((start, count), index) = (self.elements(base)?, self.scalar(index)?);
                match index < count.into() {
                    true => Ok(Self::advance(start, index as u32 * self.size(ty))),
                    false => self.fail(place, "this index is out of bounds"),
                }
            }
            _ => {
                let (value, layout) = (self.value(place)?, self.session.layout(ty));
                Ok(self.point_to(Literal::new(value, layout.size, layout.align)))
            }
        }
    }

    /// The address and the number of the elements of an array or a slice.
    fn elements(&mut self, base: ExprId) -> Outcome<(Image, u32)> {
        if let TypeKind::Array(_, count) = self.session.types.kind(self.body[base].ty) {
            return Ok((self.address(base)?, count));
        }
        let (slice, word) = (self.value(base)?, self.session.types.pointer_size);
        Ok((slice.extract(0, word), slice.bits(word, 4) as u32))
    }

    fn slice(
        &mut self,
        id: ExprId,
        base: ExprId,
        start: Option<ExprId>,
        end: Option<ExprId>,
    ) -> Outcome<Image> {
        let (pointer, count) = self.elements(base)?;
        let start = start.map_or(Ok(0), |start| self.scalar(start))?;
        let end = end.map_or(Ok(count.into()), |end| self.scalar(end))?;
        let element = self
            .session
            .types
            .as_slice(self.body[id].ty)
            .map_or(Type::ERROR, |(_, element)| element);
        if start > end || end > count.into() {
            return self.fail(id, "this slice is out of bounds");
        }
        Ok(self.widened(
            Self::advance(pointer, start as u32 * self.size(element)),
            &Image::of_bits(end - start, 4),
        ))
    }

    fn read(&mut self, place: ExprId) -> Outcome<Image> {
        let pointer = self.address(place)?;
        self.load(place, &pointer, 0, self.size(self.body[place].ty))
    }

    fn load(&self, id: ExprId, pointer: &Image, offset: u32, size: u32) -> Outcome<Image> {
        let Some(Relocation { symbol, addend, .. }) = pointer.pointers.first() else {
            return if size == 0 { Ok(Image::default()) } else { self.fail(id, NOT_CONSTANT) };
        };
        match symbol {
            Symbol::Literal(literal) => Ok(literal.image.extract(addend + offset, size)),
            Symbol::Global(def) if !self.session.def(*def).is_static() => {
                Ok(self.session.global_value(*def).extract(addend + offset, size))
            }
            _ => self.fail(id, "a constant cannot read a static, only point to it"),
        }
    }

    fn arithmetic(&mut self, first: ExprId, steps: List<Step>) -> Outcome<u64> {
        let ty = self.body[first].ty;
        self.body[steps].iter().try_fold(self.scalar(first)?, |total, step| {
            let folded = self.session.fold_binary(step.op, ty, total, self.scalar(step.operand)?);
            let reason = if ty.is_integer() { "division by zero" } else { NOT_CONSTANT };
            folded.map_or_else(|| self.fail(step.operand, reason), Ok)
        })
    }

    fn logic(&mut self, op: BinaryOp, operands: List<ExprId>) -> Outcome<u64> {
        let decisive = u64::from(op == BinaryOp::Or);
        for &operand in &self.body[operands] {
            if self.scalar(operand)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(decisive ^ 1)
    }

    fn compare(&mut self, id: ExprId, op: BinaryOp, a: ExprId, b: ExprId) -> Outcome<bool> {
        let ty = self.body[a].ty;
        if ty.is_number() {
            return Ok(self.session.fold_comparison(op, ty, self.scalar(a)?, self.scalar(b)?));
        }
        let (a, b) = (self.value(a)?, self.value(b)?);
        Ok(self.equal(id, ty, [&a, &b], 0)? == (op == BinaryOp::Equal))
    }

    fn equal(&self, id: ExprId, ty: Type, [a, b]: [&Image; 2], depth: u32) -> Outcome<bool> {
        // Constants may point at each other in a ring.
        const MAX_DEPTH: u32 = 200;
        let (session, layout, word) =
            (self.session, self.session.layout(ty), self.session.types.pointer_size);
        let all_equal = |[a, b]: [&Image; 2], parts: &mut dyn Iterator<Item = (u32, Type)>| {
            for (offset, part) in parts {
                let [a, b] = [a, b].map(|whole| whole.extract(offset, self.size(part)));
                if !self.equal(id, part, [&a, &b], depth + 1)? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        // The zeros after both images' contents are equal.
        let equal_elements = |both: [&Image; 2], element: Type| {
            let end = both[0].extent().max(both[1].extent());
            let offsets = (0..end).step_by(self.size(element).max(1) as usize);
            all_equal(both, &mut offsets.map(|offset| (offset, element)))
        };
        match (session.types.kind(ty), session.types.as_slice(ty)) {
            _ if layout.size == 0 => Ok(true),
            _ if depth > MAX_DEPTH => self.fail(id, NOT_CONSTANT),
            (TypeKind::Float, _) => {
                Ok(session.fold_comparison(BinaryOp::Equal, ty, a.bits(0, 8), b.bits(0, 8)))
            }
            (TypeKind::Array(element, _), _) => equal_elements([a, b], element),
            (TypeKind::Optional(payload), _) => {
                match (self.is_present(a, ty), self.is_present(b, ty)) {
                    (true, true) => {
                        all_equal([a, b], &mut [(layout.offset(0), payload)].into_iter())
                    }
                    (a, b) => Ok(a == b),
                }
            }
            (_, Some((pointer, element))) if pointer.kind != PointerKind::Raw => {
                let count = a.bits(word, 4) as u32;
                let load = |slice| self.load(id, slice, 0, count * self.size(element));
                Ok(b.bits(word, 4) == count.into()
                    && equal_elements([&load(a)?, &load(b)?], element)?)
            }
            (TypeKind::Named(def, _), _) if !session.is_enumeration(ty) => {
                let outline = session.outline(def);
                let tag_size = if outline.is_union { self.size(session.tags(ty).ty) } else { 0 };
                let variant = &outline.variants[a.bits(0, tag_size) as usize];
                let fields =
                    outline.slice_field.map_or(variant.fields.clone(), |field| field..field + 1);
                let mut parts =
                    fields.map(|field| (layout.offset(field), session.field_type(ty, field)));
                Ok(a.bits(0, tag_size) == b.bits(0, tag_size) && all_equal([a, b], &mut parts)?)
            }
            _ => Ok(a.pointers == b.pointers
                && a.bits(0, 8) == b.bits(0, 8)
                && a.bits(8, 8) == b.bits(8, 8)),
        }
    }

    fn is_present(&self, optional: &Image, ty: Type) -> bool {
        match self.session.layout(ty).offset(0) {
            0 => !optional.is_zero(),
            _ => optional.bits(0, 1) != 0,
        }
    }

    fn wrap(&self, payload: Image, ty: Type) -> Image {
        let offset = self.session.layout(ty).offset(0);
        let mut optional = Image::of_bits(1, offset.min(1));
        optional.append(offset, &payload);
        optional
    }

    fn unwrap(&self, optional: &Image, ty: Type) -> Option<Image> {
        let layout = self.session.layout(ty);
        self.is_present(optional, ty).then(|| optional.extract(layout.offset(0), layout.size))
    }

    fn convert(&self, id: ExprId, value: Image, from: Type, to: Type) -> Outcome<Image> {
        let (session, types) = (self.session, &self.session.types);
        match (types.kind(from), types.kind(to)) {
            (TypeKind::Optional(inner), TypeKind::Optional(wanted)) => {
                match self.unwrap(&value, from) {
                    Some(payload) => Ok(self.wrap(self.convert(id, payload, inner, wanted)?, to)),
                    None => Ok(value),
                }
            }
            (TypeKind::Pointer(from), TypeKind::Pointer(to)) => {
                let start = value.extract(0, types.pointer_size);
                let table = |ty, of| Image::of_pointer(Symbol::Table(ty, of), 0);
                Ok(match (types.kind(from.target), types.kind(to.target), value.pointers.last()) {
                    (TypeKind::Array(_, count), TypeKind::Slice(_), _) => {
                        self.widened(start, &Image::of_bits(count.into(), 4))
                    }
                    (
                        TypeKind::Object(_),
                        TypeKind::Object(of),
                        Some(Relocation { symbol: Symbol::Table(ty, _), .. }),
                    ) => self.widened(start, &table(*ty, of)),
                    (_, TypeKind::Object(of), _) => self.widened(start, &table(from.target, of)),
                    (_, TypeKind::Slice(_), _) => value,
                    _ => start,
                })
            }
            _ if types.is_never_null(to) => Ok(value),
            _ if types.is_never_null(from) => {
                self.fail(id, "an address is not known while compiling")
            }
            _ => {
                let bits = value.bits(0, self.size(from));
                let bits = session.as_integer(from).map_or(bits, |integer| integer.wrap(bits));
                let cast = session
                    .fold_cast(from, to, bits)
                    .map(|bits| Image::of_bits(bits, self.size(to)));
                cast.map_or_else(|| self.fail(id, "no variant has this value"), Ok)
            }
        }
    }

    fn choose(&mut self, choices: List<Choice>, otherwise: ExprId) -> Outcome<Image> {
        for &Choice { condition, value } in &self.body[choices] {
            let holds = match self.body[condition].kind {
                ExprKind::Test(subject, _) => {
                    self.payload = self
                        .value(subject)
                        .map(|optional| self.unwrap(&optional, self.body[subject].ty))?;
                    self.payload.is_some()
                }
                _ => self.scalar(condition)? != 0,
            };
            if holds {
                return self.value(value);
            }
        }
        self.value(otherwise)
    }

    /// Adds the value of `part` to a whole, at an offset.
    fn include(&mut self, whole: &mut Image, offset: u32, part: ExprId) -> Outcome<()> {
        let value = self.value(part)?;
        if offset > MAX_CONTENTS && !value.is_zero() {
            return self.fail(part, TOO_LARGE);
        }
        whole.append(offset, &value);
        Ok(())
    }

    fn array(&mut self, elements: &[ExprId]) -> Outcome<Image> {
        let mut array = Image::default();
        for (&element, index) in elements.iter().zip(0..) {
            self.include(&mut array, index * self.size(self.body[element].ty), element)?;
        }
        Ok(array)
    }

    fn repeat(&mut self, ty: Type, element: ExprId) -> Outcome<Image> {
        let (mut value, mut array) = (self.value(element)?, Image::default());
        let (size, stride) = (self.size(ty), self.size(self.body[element].ty) as usize);
        if value.is_zero() {
            return Ok(array);
        }
        if size > MAX_CONTENTS || size as usize / stride * value.pointers.len() > MAX_POINTERS {
            return self.fail(element, TOO_LARGE);
        }
        if !value.pointers.is_empty() {
            (0..size).step_by(stride).for_each(|offset| array.append(offset, &value));
        } else {
            value.bytes.resize(stride, 0);
            array.bytes = value.bytes.repeat(size as usize / stride).into();
        }
        Ok(array)
    }

    fn record(&mut self, ty: Type, variant: u32, fields: List<FieldValue>) -> Outcome<Image> {
        let layout = self.session.layout(ty);
        let mut record = match self.session.outline_of(ty).is_some_and(|outline| outline.is_union) {
            true => Image::of_bits(variant.into(), self.size(self.session.tags(ty).ty)),
            false => Image::default(),
        };
        let mut fields = self.body[fields].to_vec();
        fields.sort_unstable_by_key(|value| value.field);
        for FieldValue { field, value } in fields {
            self.include(&mut record, layout.offset(field), value)?;
        }
        Ok(record)
    }
}
