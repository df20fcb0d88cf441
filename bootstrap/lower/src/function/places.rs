//! Where values are, and moving them from one such place to another.

use cranelift_entity::EntityRef;
use radc_resolver::typed::{Expr, ExprId, ExprKind, LocalId};
use radc_resolver::{DefId, Image, Type, TypeKind};
use radc_ril::{Alias, Class, Op, Value, Variable};
use radc_syntax::ast::PointerKind;

use super::{Lowerer, Parts};
use crate::data::Datum;
use crate::repr::{Part, field_alias};

/// A place in memory.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Value,
    pub offset: u32,
    /// The class of every access, where the scalars' own do not apply.
    pub class: Option<Class>,
    /// The alias field of scalars that lie in no record of their own.
    pub field: u16,
}

impl Address {
    pub fn at(base: Value) -> Address {
        Address { base, offset: 0, class: None, field: 0 }
    }

    /// What a pointer of this kind points to.
    pub fn through(base: Value, kind: PointerKind) -> Address {
        Address { class: (kind == PointerKind::Raw).then_some(Class::Any), ..Address::at(base) }
    }

    pub fn constant(base: Value) -> Address {
        Address { class: Some(Class::Constant), ..Address::at(base) }
    }

    pub fn plus(self, offset: u32) -> Address {
        Address { offset: self.offset + offset, ..self }
    }

    #[inline]
    fn alias(self, part: Part) -> Alias {
        match (self.class, part.alias) {
            (Some(class), _) => Alias::of(class),
            (None, Alias { class, field: 0 }) if class != Class::Any => {
                Alias { class, field: self.field }
            }
            (None, own) => own,
        }
    }
}

/// Where a value is.
#[derive(Clone, Copy)]
pub enum Place {
    /// In SSA values, which cannot change.
    Values(Parts),
    /// In variables that are numbered from this one.
    Variables(Variable),
    Memory(Address),
    /// At an offset in a constant, whose bytes become immediates.
    Constant(DefId, u32),
}

/// How long a place is sure to keep its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Steadiness {
    /// Any call or store may change it.
    Changeable,
    /// Only a `set` changes it, so it holds through the rest of an expression.
    Statement,
    /// For as long as its scope lasts.
    Scope,
}

fn nth(first: Variable, index: usize) -> Variable {
    Variable::new(first.index() + index)
}

impl Lowerer<'_> {
    /// The place that an expression names, or a new one that holds its value.
    pub(super) fn place(&mut self, id: ExprId) -> Place {
        let Expr { kind, ty, span } = self.body[id];
        match kind {
            ExprKind::Local(local) => self.local(local),
            ExprKind::Move(place, _) => self.place(place),
            ExprKind::Global(def) if self.session.def(def).is_static() => {
                Place::Memory(Address::at(self.data_address(Datum::Global(def))))
            }
            ExprKind::Global(def) => Place::Constant(def, 0),
            ExprKind::Dereference(pointer) => {
                let kind = self
                    .types
                    .as_pointer(self.body[pointer].ty)
                    .map_or(PointerKind::Raw, |to| to.kind);
                Place::Memory(Address::through(self.scalar(pointer), kind))
            }
            ExprKind::Field(base, field) => {
                let place = self.place(base);
                self.field(place, self.body[base].ty, field)
            }
            ExprKind::Index(base, index) => self.index(base, index, span),
            _ if self.repr(ty).is_some() => Place::Values(self.parts(id)),
            _ => {
                let slot = self.slot(ty, 1);
                self.store_into(id, slot);
                Place::Memory(slot)
            }
        }
    }

    /// How long the place that [`place`](Lowerer::place) gives for an expression keeps its value.
    pub(super) fn steadiness(&self, mut id: ExprId) -> Steadiness {
        loop {
            id = match self.body[id].kind {
                ExprKind::Local(local) if self.body[local].is_lent_mutably => {
                    return Steadiness::Changeable;
                }
                ExprKind::Local(local) if self.body[local].is_mutable => {
                    return Steadiness::Statement;
                }
                ExprKind::Global(def) if self.session.def(def).is_static() => {
                    return Steadiness::Changeable;
                }
                ExprKind::Move(base, _) | ExprKind::Field(base, _) => base,
                ExprKind::Index(base, _) if self.types.as_pointer(self.body[base].ty).is_none() => {
                    base
                }
                ExprKind::Index(..) | ExprKind::Dereference(_) => return Steadiness::Changeable,
                _ => return Steadiness::Scope,
            };
        }
    }

    /// The value of an expression, in a place that the rest of the statement cannot change.
    pub(super) fn snapshot(&mut self, id: ExprId) -> Place {
        let ty = self.body[id].ty;
        if self.repr(ty).is_some() {
            return Place::Values(self.parts(id));
        }
        if self.steadiness(id) >= Steadiness::Statement {
            return self.place(id);
        }
        let slot = self.slot(ty, 1);
        self.store_into(id, slot);
        Place::Memory(slot)
    }

    /// Whether evaluating an expression surely writes nothing. It looks only a few levels down.
    pub(super) fn is_quiet(&self, id: ExprId, depth: u32) -> bool {
        use ExprKind::*;
        let quiet = |part| depth > 0 && self.is_quiet(part, depth - 1);
        match self.body[id].kind {
            Local(_) | Global(_) | Scalar(_) | Text(_) | Nil | Undefined => true,
            Dereference(a)
            | Field(a, _)
            | Move(a, _)
            | View(a)
            | Length(a)
            | Convert(a)
            | Unary(_, a) => quiet(a),
            Index(a, b) => quiet(a) && quiet(b),
            Arithmetic(first, steps) => {
                quiet(first) && self.body[steps].iter().all(|step| quiet(step.operand))
            }
            _ => false,
        }
    }

    /// A new stack slot.
    pub(super) fn slot(&mut self, ty: Type, align: u32) -> Address {
        let layout = self.session.layout(ty);
        self.frame_size += u64::from(layout.size);
        Address::at(self.b.reserve(layout.size, layout.align.max(align)))
    }

    /// Makes a home for a local that is written later, or more than once.
    pub(super) fn allocate(&mut self, local: LocalId) -> Place {
        let declared = self.body[local];
        let in_memory = declared.is_addressed || self.shows_variables();
        let place = match self.repr(declared.ty).filter(|_| !in_memory) {
            Some(shape) => {
                let variables = shape.iter().map(|part| self.b.variable(part.ty.register()));
                variables
                    .reduce(|first, _| first)
                    .map_or(Place::Values(Parts::EMPTY), Place::Variables)
            }
            None => Place::Memory(self.slot(declared.ty, declared.align)),
        };
        self.bind(local, place)
    }

    /// Declares a local with the value in a place. It shares that place where nothing could tell.
    pub(super) fn initialise(&mut self, local: LocalId, from: Place, steadiness: Steadiness) {
        let declared = self.body[local];
        let is_fixed = !declared.is_mutable && !declared.is_addressed;
        let place = match self.repr(declared.ty) {
            Some(_) if is_fixed => Place::Values(self.read(from, declared.ty)),
            None if is_fixed && steadiness == Steadiness::Scope => from,
            _ => {
                let home = self.allocate(local);
                return self.copy(home, from, declared.ty);
            }
        };
        self.bind(local, place);
    }

    /// The part of a value in registers that has the type `part` and lies at an offset.
    pub(super) fn project(&mut self, place: Place, whole: Type, part: Type, offset: u32) -> Place {
        let mut first = || self.shape(whole).partition_point(|scalar| scalar.offset < offset);
        match place {
            Place::Memory(address) => Place::Memory(address.plus(offset)),
            Place::Constant(def, start) => Place::Constant(def, start + offset),
            Place::Variables(variable) => Place::Variables(nth(variable, first())),
            Place::Values(values) => {
                let first = first();
                Place::Values(Parts::of(&values[first..first + self.shape(part).len()]))
            }
        }
    }

    /// A field of a record, of one variant of a union, or an element at a known index of an array.
    pub(super) fn field(&mut self, place: Place, whole: Type, field: u32) -> Place {
        let session = self.session;
        let def = match self.types.kind(whole) {
            TypeKind::Named(def, _) => def,
            TypeKind::Array(element, _) => {
                return self.project(place, whole, element, field * self.size(element));
            }
            _ => unreachable!("only records, unions and arrays have numbered parts"),
        };
        let (ty, offset) = (session.field_type(whole, field), session.layout(whole).offset(field));
        let is_union = session.outline(def).is_union;
        match place {
            Place::Memory(address) => {
                let field = if is_union { 0 } else { field_alias(session, def, field) };
                Place::Memory(Address { field, ..address.plus(offset) })
            }
            Place::Values(_) | Place::Variables(_) if is_union => {
                let chunks = self.read(place, whole);
                Place::Values(self.unpack(chunks, whole, ty, offset))
            }
            _ => self.project(place, whole, ty, offset),
        }
    }

    #[inline]
    pub(super) fn load(&mut self, address: Address, part: Part) -> Value {
        let op = if part.is_signed && part.ty.size() < 4 { Op::Sload } else { Op::Load };
        self.b.load(
            op,
            part.ty,
            address.base,
            (address.offset + part.offset) as i32,
            address.alias(part),
        )
    }

    #[inline]
    pub(super) fn store(&mut self, address: Address, part: Part, value: Value) {
        self.b.store(
            part.ty,
            address.base,
            (address.offset + part.offset) as i32,
            value,
            address.alias(part),
        );
    }

    /// One scalar of a constant's image.
    pub(super) fn immediate(&mut self, image: &Image, offset: u32, part: Part) -> Value {
        let offset = offset + part.offset;
        let pointers = image.pointers_at(offset, part.ty.size());
        let bits = image.bits(offset, part.ty.size().min(8)) as i64;
        let bits = if part.is_signed { part.ty.signed(bits) } else { bits };
        let mut value = self.b.constant(part.ty.register(), bits);
        // On a 32-bit target, one chunk of a union may hold two pointers.
        for pointer in pointers {
            let address = self.symbol_address(self.unit.symbol(&pointer.symbol), pointer.addend);
            value = self.insert(
                value,
                part,
                address,
                Part::new(part.offset + pointer.offset - offset, self.pointer, Class::Pointer),
            );
        }
        value
    }

    /// The registers of the value in a place.
    #[inline]
    pub(super) fn read(&mut self, place: Place, ty: Type) -> Parts {
        if let Place::Values(values) = place {
            return values;
        }
        let shape = self.shape(ty);
        (0..shape.len()).map(|index| self.read_part(place, index, shape[index])).collect()
    }

    /// One scalar of the value in a place: the one that has this index among its parts.
    #[inline]
    pub(super) fn read_part(&mut self, place: Place, index: usize, part: Part) -> Value {
        match place {
            Place::Values(values) => values[index],
            Place::Variables(first) => self.b.read(nth(first, index)),
            Place::Memory(address) => self.load(address, part),
            Place::Constant(def, offset) => {
                self.immediate(self.session.global_value(def), offset, part)
            }
        }
    }

    pub(super) fn write(&mut self, place: Place, ty: Type, values: &[Value]) {
        match place {
            Place::Variables(first) => values
                .iter()
                .enumerate()
                .for_each(|(index, &value)| self.b.write(nth(first, index), value)),
            Place::Memory(address) => self
                .shape(ty)
                .iter()
                .zip(values)
                .for_each(|(&part, &value)| self.store(address, part, value)),
            Place::Values(_) | Place::Constant(..) => {
                debug_assert!(values.is_empty(), "only an empty value has no home")
            }
        }
    }

    /// Copies a value of any type. The two places may overlap.
    pub(super) fn copy(&mut self, into: Place, from: Place, ty: Type) {
        if self.repr(ty).is_some() {
            let values = self.read(from, ty);
            return self.write(into, ty, &values);
        }
        let layout = self.session.layout(ty);
        if layout.size > 0 {
            let (into, from, size) =
                (self.address_of(into, ty), self.address_of(from, ty), self.word(layout.size));
            self.b.blit(into, from, size, layout.align);
        }
    }

    /// The place as memory: a temporary copy, if it is in registers.
    pub(super) fn in_memory(&mut self, place: Place, ty: Type) -> Address {
        match place {
            Place::Memory(address) => address,
            Place::Constant(def, offset) => {
                Address::constant(self.data_address(Datum::Global(def))).plus(offset)
            }
            Place::Values(_) | Place::Variables(_) => {
                let slot = self.slot(ty, 1);
                self.copy(Place::Memory(slot), place, ty);
                slot
            }
        }
    }

    /// A pointer to a place.
    pub(super) fn address_of(&mut self, place: Place, ty: Type) -> Value {
        let address = self.in_memory(place, ty);
        self.pointer_to(address)
    }

    pub(super) fn pointer_to(&mut self, Address { base, offset, .. }: Address) -> Value {
        if offset == 0 { base } else { self.b.binary_with(Op::Add, base, offset.into()) }
    }
}
