//! How a value is held: in a few registers, or else in memory.
//!
//! The registers are the scalars that the value has in memory, in order, so loading or storing one is
//! a matter of offsets. A union's payloads share registers: each widest scalar of any variant is a
//! chunk, and narrower ones that overlap it are bits of that chunk.

use std::hash::BuildHasher;

use radc_resolver::{DefId, Session, Type, TypeKind};
use radc_ril::{self as ril, Alias, Class};
use rustc_hash::FxBuildHasher;

/// The most registers that one value takes.
pub const MAX_PARTS: usize = 4;

/// One scalar of a value.
#[derive(Clone, Copy)]
pub struct Part {
    pub offset: u32,
    pub ty: ril::Type,
    /// Whether a narrow integer is sign-extended in its register.
    pub is_signed: bool,
    pub alias: Alias,
}

impl Part {
    pub fn new(offset: u32, ty: ril::Type, class: Class) -> Part {
        Part { offset, ty, is_signed: false, alias: Alias::of(class) }
    }
}

/// A list of at most [`MAX_PARTS`] items that is cheap to copy.
#[derive(Clone, Copy)]
pub struct Few<T> {
    items: [T; MAX_PARTS],
    len: u8,
}

/// What stands in the unused places of a [`Few`].
pub trait Filler: Copy {
    const FILLER: Self;
}

impl Filler for Part {
    const FILLER: Part = Part { offset: 0, ty: ril::Type::W8, is_signed: false, alias: Alias::ANY };
}

impl Filler for ril::Value {
    const FILLER: ril::Value = ril::Value::NONE;
}

impl<T: Filler> Few<T> {
    pub const EMPTY: Few<T> = Few { items: [T::FILLER; MAX_PARTS], len: 0 };

    #[inline]
    pub fn of(items: &[T]) -> Few<T> {
        items.iter().copied().collect()
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.items[usize::from(self.len)] = item;
        self.len += 1;
    }
}

impl<T: Filler> Default for Few<T> {
    fn default() -> Few<T> {
        Few::EMPTY
    }
}

impl<T: Filler> FromIterator<T> for Few<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Few<T> {
        let mut few = Few::EMPTY;
        items.into_iter().for_each(|item| few.push(item));
        few
    }
}

impl<T> std::ops::Deref for Few<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[..self.len.into()]
    }
}

impl<T> std::ops::DerefMut for Few<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len.into()]
    }
}

/// The parts of a type; nothing if it stays in memory.
pub type Repr = Option<Few<Part>>;

/// The alias field of a record's field.
pub fn field_alias(session: &Session, record: DefId, field: u32) -> u16 {
    let hash = FxBuildHasher.hash_one((session.def_name(record), field));
    ((hash >> 32) as u16).clamp(1, Alias::PLAIN_UNION.field - 1)
}

/// One thread's table of how types are held.
#[derive(Default)]
pub struct Reprs(Vec<Option<Repr>>);

impl Reprs {
    #[inline]
    pub fn of(&mut self, session: &Session, ty: Type) -> Repr {
        match self.0.get(ty.index()) {
            Some(&Some(known)) => known,
            _ => self.learn(session, ty),
        }
    }

    fn learn(&mut self, session: &Session, ty: Type) -> Repr {
        let repr = self.work_out(session, ty);
        self.0.resize(self.0.len().max(ty.index() + 1), None);
        *self.0[ty.index()].insert(repr)
    }

    fn work_out(&mut self, session: &Session, ty: Type) -> Repr {
        let pointer = session.target.pointer();
        let one = |ty, class| Some(Few::of(&[Part::new(0, ty, class)]));
        let two = |ty, class| {
            Some(Few::of(&[
                Part::new(0, pointer, Class::Pointer),
                Part::new(pointer.size(), ty, class),
            ]))
        };
        if let Some(integer) = session.as_integer(ty) {
            let part = Part::new(0, ril::Type::integer(integer.bits / 8)?, Class::Integer);
            return Some(Few::of(&[Part { is_signed: integer.is_signed, ..part }]));
        }
        match session.types.kind(ty) {
            TypeKind::Float => {
                one(if ty == Type::F32 { ril::Type::F32 } else { ril::Type::F64 }, Class::Float)
            }
            TypeKind::Vector if session.target.has_vector_registers() => {
                one(ril::Type::V128, Class::Any)
            }
            TypeKind::Vector => Some(
                [0, 8]
                    .into_iter()
                    .map(|offset| Part::new(offset, ril::Type::W64, Class::Any))
                    .collect(),
            ),
            TypeKind::Function(_) => one(pointer, Class::Pointer),
            TypeKind::Pointer(to) => match session.types.kind(to.target) {
                TypeKind::Slice(_) => two(ril::Type::W32, Class::Length),
                TypeKind::Object(_) => two(pointer, Class::Pointer),
                _ => one(pointer, Class::Pointer),
            },
            TypeKind::Optional(payload) if session.types.is_never_null(payload) => {
                self.of(session, payload)
            }
            TypeKind::Optional(payload) => {
                let mut parts = vec![Part::new(0, ril::Type::W8, Class::Integer)];
                parts.extend(self.placed(session, payload, session.layout(ty).offset(0))?.iter());
                (parts.len() <= MAX_PARTS).then(|| Few::of(&parts))
            }
            TypeKind::Named(def, _) if session.outline(def).is_union => self.union(session, ty),
            TypeKind::Named(def, _) => self.record(session, ty, def),
            TypeKind::Array(..) => None,
            _ => Some(Few::EMPTY),
        }
    }

    /// The parts of a value that lies at an offset.
    pub fn placed(&mut self, session: &Session, ty: Type, offset: u32) -> Repr {
        let mut parts = self.of(session, ty)?;
        parts.iter_mut().for_each(|part| part.offset += offset);
        Some(parts)
    }

    fn record(&mut self, session: &Session, ty: Type, def: DefId) -> Repr {
        let mut parts = Few::EMPTY;
        for (&field_type, field) in session.field_types(ty).iter().zip(0..) {
            for &(mut part) in
                self.placed(session, field_type, session.layout(ty).offset(field))?.iter()
            {
                if part.alias.field == 0 && part.alias.class != Class::Any {
                    part.alias.field = field_alias(session, def, field);
                }
                (parts.len() < MAX_PARTS).then(|| parts.push(part))?;
            }
        }
        Some(parts)
    }

    fn union(&mut self, session: &Session, ty: Type) -> Repr {
        let mut scalars = vec![self.of(session, session.tags(ty).ty)?[0]];
        for (&field_type, field) in session.field_types(ty).iter().zip(0..) {
            scalars
                .extend(self.placed(session, field_type, session.layout(ty).offset(field))?.iter());
        }
        scalars.sort_by_key(|part| (part.offset, std::cmp::Reverse(part.ty.size())));
        let is_plain = |part: &Part| part.alias.field == 0 && part.alias != Alias::ANY;
        let payload = if scalars.iter().all(is_plain) { Alias::PLAIN_UNION } else { Alias::ANY };
        let mut chunks: Few<Part> = Few::EMPTY;
        for part in scalars {
            match chunks.last_mut().filter(|chunk| part.offset < chunk.offset + chunk.ty.size()) {
                Some(chunk) if (chunk.ty, chunk.is_signed) == (part.ty, part.is_signed) => {}
                Some(chunk) => {
                    (chunk.ty, chunk.is_signed) = (ril::Type::integer(chunk.ty.size())?, false)
                }
                // The tag's bytes hold nothing else.
                None if part.offset == 0 => chunks.push(part),
                None => (chunks.len() < MAX_PARTS)
                    .then(|| chunks.push(Part { alias: payload, ..part }))?,
            }
        }
        Some(chunks)
    }
}
