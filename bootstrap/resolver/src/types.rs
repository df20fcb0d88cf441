//! Interned types. Equal types have equal ids, which are handed out in parallel and so order nothing.

mod convert;
mod foreign;
mod layout;
mod matching;
mod names;
mod outline;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};

use radc_syntax::Name;
use radc_syntax::ast::{Mutability, PointerKind, Safety};
use rustc_hash::FxHashMap;

pub use layout::{Layout, MAX_SIZE};
pub use outline::{Outline, Tags};

use crate::session::lock;
use crate::{DefId, Image};

/// A type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

macro_rules! builtin_types {
    ($($constant:ident $name:literal $kind:expr,)*) => {
        #[allow(clippy::upper_case_acronyms)]
        enum Builtin { $($constant,)* }

        const BUILTINS: &[(&str, TypeKind)] = &[$(($name, $kind),)*];

        impl Type {
            $(#[doc = concat!("`", $name, "`")]
            pub const $constant: Type = Type(Builtin::$constant as u32);)*
        }
    };
}

builtin_types! {
    ERROR "{unknown}" TypeKind::Error,
    VOID "{no value}" TypeKind::Void,
    NEVER "!" TypeKind::Never,
    OPAQUE "opaque" TypeKind::Opaque,
    UNKNOWN "_" TypeKind::Unknown,
    BOOL "bool" TypeKind::Bool,
    V128 "v128" TypeKind::Vector,
    U8 "u8" TypeKind::Integer,
    U16 "u16" TypeKind::Integer,
    U32 "u32" TypeKind::Integer,
    U64 "u64" TypeKind::Integer,
    USIZE "usize" TypeKind::Integer,
    I8 "i8" TypeKind::Integer,
    I16 "i16" TypeKind::Integer,
    I32 "i32" TypeKind::Integer,
    I64 "i64" TypeKind::Integer,
    F32 "f32" TypeKind::Float,
    F64 "f64" TypeKind::Float,
}

impl Type {
    /// A dense number, for tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is one of `u8` to `i64`.
    #[inline]
    pub const fn is_integer(self) -> bool {
        self.0 >= Type::U8.0 && self.0 <= Type::I64.0
    }

    /// Whether it is one of `i8` to `i64`.
    #[inline]
    pub const fn is_signed(self) -> bool {
        self.0 >= Type::I8.0 && self.0 <= Type::I64.0
    }

    /// Whether it is `f32` or `f64`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// Whether it is an integer or a float.
    #[inline]
    pub const fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// Whether it is a number or `bool`.
    #[inline]
    pub const fn is_primitive(self) -> bool {
        self.is_number() || self.0 == Type::BOOL.0
    }
}

/// A list of types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeList(u32);

impl TypeList {
    /// The list of none.
    pub const EMPTY: TypeList = TypeList(0);
}

/// The forms of a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// Stands where an error has been reported, and suits any use.
    Error,
    /// What a function without a result gives.
    Void,
    /// What an expression that does not finish gives.
    Never,
    /// `bool`
    Bool,
    /// An integer; see [`Types::integer`].
    Integer,
    /// `f32` or `f64`
    Float,
    /// `v128`
    Vector,
    /// `[T; N]`
    Array(Type, u32),
    /// Any pointer. A slice is a pointer to a `Slice`, and a trait object a pointer to an `Object`.
    Pointer(Pointer),
    /// `[T]`
    Slice(Type),
    /// `opaque`
    Opaque,
    /// `opaque Trait`
    Object(DefId),
    /// `?T`
    Optional(Type),
    /// A function pointer.
    Function(FunctionType),
    /// A record or a union, with its type arguments.
    Named(DefId, TypeList),
    /// A type parameter, in a declaration. Bodies are only checked with real types.
    Parameter(u32, Name),
    /// An array in a declaration whose length depends on a type parameter.
    Unknown,
}

/// A pointer type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pointer {
    /// How long it stays good.
    pub kind: PointerKind,
    /// Whether it may be written through.
    pub mutability: Mutability,
    /// What it points to.
    pub target: Type,
}

/// A function's type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// Whether only unsafe code may call it.
    pub safety: Safety,
    /// Its parameters.
    pub params: TypeList,
    /// Its result.
    pub result: Type,
    /// Its errors, in the order of their names.
    pub throws: TypeList,
}

impl FunctionType {
    pub(crate) const ERROR: FunctionType = FunctionType {
        safety: Safety::Safe,
        params: TypeList::EMPTY,
        result: Type::ERROR,
        throws: TypeList::EMPTY,
    };
}

/// The width and sign of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// 8, 16, 32 or 64.
    pub bits: u32,
    /// Whether it has negative values.
    pub is_signed: bool,
}

impl Integer {
    /// The least value.
    pub const fn min(self) -> i128 {
        if self.is_signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    /// The greatest value.
    pub const fn max(self) -> i128 {
        (1 << (self.bits - self.is_signed as u32)) - 1
    }

    /// Keeps the low bits and extends them by this type's sign: the form that constants have.
    #[inline]
    pub const fn wrap(self, bits: u64) -> u64 {
        let unused = 64 - self.bits;
        if self.is_signed {
            ((bits as i64) << unused >> unused) as u64
        } else {
            bits << unused >> unused
        }
    }

    /// The number that a constant of this type stands for.
    #[inline]
    pub const fn value(self, bits: u64) -> i128 {
        if self.is_signed { bits as i64 as i128 } else { bits as i128 }
    }
}

struct Entry {
    kind: TypeKind,
    has_error: bool,
    has_parameters: bool,
    /// False only for a record or union without `: Copy`.
    is_marked_copy: bool,
    is_copy: bool,
    /// How many names and operators it takes to write.
    weight: u32,
    /// The pointers to it, its optional and its slice, once known: these are looked up with no lock.
    derived: [AtomicU32; 8],
    fields: OnceLock<Box<Fields>>,
    layout: OnceLock<Layout>,
}

/// What is known of the fields of one record or union.
struct Fields {
    types: Box<[Type]>,
    defaults: Box<[OnceLock<Image>]>,
}

/// The types of one compilation.
pub struct Types {
    /// The size of a pointer in bytes.
    pub pointer_size: u32,
    entries: boxcar::Vec<Entry>,
    ids: Mutex<FxHashMap<TypeKind, Type>>,
    lists: boxcar::Vec<Box<[Type]>>,
    list_ids: Mutex<FxHashMap<Box<[Type]>, TypeList>>,
}

impl Types {
    pub(crate) fn new(pointer_size: u32) -> Types {
        let (entries, ids, lists, list_ids) = Default::default();
        let types = Types { pointer_size, entries, ids, lists, list_ids };
        types.lists.push(Box::default());
        for &(_, kind) in BUILTINS {
            types.add(kind, true);
        }
        types
    }

    #[inline]
    fn entry(&self, ty: Type) -> &Entry {
        &self.entries[ty.index()]
    }

    /// The form of a type.
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.entry(ty).kind
    }

    /// Visits the types that a form is written with.
    fn each_part(&self, kind: TypeKind, mut visit: impl FnMut(Type)) {
        match kind {
            TypeKind::Array(part, _) | TypeKind::Slice(part) | TypeKind::Optional(part) => {
                visit(part)
            }
            TypeKind::Pointer(pointer) => visit(pointer.target),
            TypeKind::Named(_, args) => self.items(args).iter().copied().for_each(visit),
            TypeKind::Function(FunctionType { params, result, throws, .. }) => {
                self.items(params)
                    .iter()
                    .chain([&result])
                    .chain(self.items(throws))
                    .copied()
                    .for_each(visit);
            }
            _ => {}
        }
    }

    fn add(&self, kind: TypeKind, may_be_copy: bool) -> Type {
        let mut entry = Entry {
            kind,
            has_error: kind == TypeKind::Error,
            has_parameters: matches!(kind, TypeKind::Parameter(..) | TypeKind::Unknown),
            is_marked_copy: may_be_copy,
            is_copy: may_be_copy,
            weight: 1,
            derived: Default::default(),
            fields: OnceLock::new(),
            layout: OnceLock::new(),
        };
        let holds_parts = !matches!(kind, TypeKind::Pointer(_) | TypeKind::Function(_));
        self.each_part(kind, |part| {
            let part = self.entry(part);
            entry.has_error |= part.has_error;
            entry.has_parameters |= part.has_parameters;
            entry.is_copy &= part.is_copy || !holds_parts;
            entry.weight = entry.weight.saturating_add(part.weight);
        });
        Type(self.entries.push(entry) as u32)
    }

    /// The type of a form other than a built-in, a record or a union.
    pub(crate) fn intern(&self, kind: TypeKind) -> Type {
        self.intern_marked(kind, true)
    }

    fn intern_marked(&self, kind: TypeKind, may_be_copy: bool) -> Type {
        *lock(&self.ids).entry(kind).or_insert_with(|| self.add(kind, may_be_copy))
    }

    #[inline]
    fn derive(&self, from: Type, slot: usize, kind: TypeKind) -> Type {
        let known = &self.entry(from).derived[slot];
        match known.load(Ordering::Acquire) {
            0 if from == Type::ERROR => Type::ERROR,
            0 => {
                let ty = self.intern(kind);
                known.store(ty.0, Ordering::Release);
                ty
            }
            id => Type(id),
        }
    }

    /// A pointer type.
    pub fn pointer(&self, kind: PointerKind, mutability: Mutability, target: Type) -> Type {
        let form = TypeKind::Pointer(Pointer { kind, mutability, target });
        self.derive(target, kind as usize * 2 + mutability as usize, form)
    }

    /// `?payload`
    pub fn optional(&self, payload: Type) -> Type {
        self.derive(payload, 6, TypeKind::Optional(payload))
    }

    /// A slice type.
    pub fn slice(&self, kind: PointerKind, mutability: Mutability, element: Type) -> Type {
        self.pointer(kind, mutability, self.derive(element, 7, TypeKind::Slice(element)))
    }

    /// `*[u8]` or `&[u8]`.
    pub fn text(&self, kind: PointerKind) -> Type {
        self.slice(kind, Mutability::ReadOnly, Type::U8)
    }

    /// The type of a safe function that does not throw.
    pub fn signature(&self, params: &[Type], result: Type) -> FunctionType {
        FunctionType { params: self.list(params), result, ..FunctionType::ERROR }
    }

    pub(crate) fn list(&self, items: &[Type]) -> TypeList {
        if items.is_empty() {
            return TypeList::EMPTY;
        }
        let mut ids = lock(&self.list_ids);
        ids.get(items).copied().unwrap_or_else(|| {
            let list = TypeList(self.lists.push(items.into()) as u32);
            ids.insert(items.into(), list);
            list
        })
    }

    /// The types of a list.
    #[inline]
    pub fn items(&self, list: TypeList) -> &[Type] {
        &self.lists[list.0 as usize]
    }

    /// The width and sign of an integer type.
    #[inline]
    pub fn integer(&self, ty: Type) -> Option<Integer> {
        let bits = match ty {
            Type::U8 | Type::I8 => 8,
            Type::U16 | Type::I16 => 16,
            Type::U32 | Type::I32 => 32,
            Type::U64 | Type::I64 => 64,
            Type::USIZE => self.pointer_size * 8,
            _ => return None,
        };
        Some(Integer { bits, is_signed: ty.is_signed() })
    }

    /// The parts of a pointer, slice or trait object type.
    #[inline]
    pub fn as_pointer(&self, ty: Type) -> Option<Pointer> {
        match self.kind(ty) {
            TypeKind::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    /// The pointer and the element type of a slice type.
    #[inline]
    pub fn as_slice(&self, ty: Type) -> Option<(Pointer, Type)> {
        let pointer = self.as_pointer(ty)?;
        match self.kind(pointer.target) {
            TypeKind::Slice(element) => Some((pointer, element)),
            _ => None,
        }
    }

    /// The payload of an optional type.
    #[inline]
    pub fn payload(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Optional(payload) => Some(payload),
            _ => None,
        }
    }

    /// A type without any of its outer `?`s.
    #[inline]
    pub fn innermost(&self, mut ty: Type) -> Type {
        while !ty.is_primitive()
            && let Some(payload) = self.payload(ty)
        {
            ty = payload;
        }
        ty
    }

    /// Whether zero is never the first word of this type, and so can stand for `nil`.
    pub fn is_never_null(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer(_) | TypeKind::Function(_))
    }

    /// Whether it is a borrow or an optional one.
    #[inline]
    pub(crate) fn is_borrow(&self, ty: Type) -> bool {
        !ty.is_primitive()
            && self.as_pointer(self.innermost(ty)).is_some_and(|to| to.kind == PointerKind::Borrow)
    }

    /// Whether it may stand elsewhere than behind a pointer.
    #[inline]
    pub(crate) fn is_sized(&self, ty: Type) -> bool {
        !matches!(self.kind(ty), TypeKind::Slice(_) | TypeKind::Opaque | TypeKind::Object(_))
    }

    /// Whether using a value leaves it in place. A type parameter counts as `Copy`.
    #[inline]
    pub(crate) fn is_copy(&self, ty: Type) -> bool {
        ty.is_primitive() || self.entry(ty).is_copy
    }

    pub(crate) fn is_marked_copy(&self, ty: Type) -> bool {
        self.entry(ty).is_marked_copy
    }

    #[inline]
    pub(crate) fn has_error(&self, ty: Type) -> bool {
        self.entry(ty).has_error
    }

    #[inline]
    pub(crate) fn has_parameters(&self, ty: Type) -> bool {
        self.entry(ty).has_parameters
    }

    pub(crate) fn weight(&self, ty: Type) -> u32 {
        self.entry(ty).weight
    }
}
