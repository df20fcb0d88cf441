//! Items: what stands at module level, and in traits and instances.

use super::{ExprId, Ident, Path, Safety, Signature, StmtId, TypeId};
use crate::{Id, List, Span};

/// An item of a tree.
pub type ItemId = Id<Item>;

/// An item.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// Its form.
    pub kind: ItemKind,
    /// Its name; for `use` and `instance`, an empty name at the keyword.
    pub ident: Ident,
    /// Its type parameters.
    pub generics: List<Generic>,
    /// What stands before its keyword.
    pub modifiers: Modifiers,
    /// Its place, modifiers included.
    pub span: Span,
}

/// The attributes and words before an item's keyword.
#[derive(Clone, Copy, Debug, Default)]
pub struct Modifiers {
    /// The attributes.
    pub attributes: List<Attribute>,
    /// Whether `export` is there.
    pub is_exported: bool,
    /// Whether `extern` is there.
    pub is_extern: bool,
    /// Whether `unsafe` is there.
    pub safety: Safety,
}

/// `@name(args)`
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    /// The name, without its `@`.
    pub ident: Ident,
    /// The arguments.
    pub args: List<ExprId>,
}

/// The forms of an item.
#[derive(Clone, Copy, Debug)]
pub enum ItemKind {
    /// `mod name;`
    Module,
    /// `use …;`, with its one import.
    Use(List<Import>),
    /// A function or a method.
    Function(Function),
    /// `constant NAME: T = value;`
    Constant(TypeId, ExprId),
    /// `static NAME: T = value;`
    Static(TypeId, ExprId),
    /// A record, with the bounds after its name.
    Record(List<TypeId>, Fields),
    /// A union, with the bounds after its name.
    Union(List<TypeId>, List<Variant>),
    /// A trait, with its supertraits and methods.
    Trait(List<TypeId>, List<Item>),
    /// `instance Trait for Type { … }`
    Instance(TypeId, TypeId, List<Item>),
}

/// What a `use` brings in.
#[derive(Clone, Copy, Debug)]
pub struct Import {
    /// The path before the ending.
    pub path: Path,
    /// The ending.
    pub kind: ImportKind,
}

/// How a `use` path ends.
#[derive(Clone, Copy, Debug)]
pub enum ImportKind {
    /// With a name, and perhaps `as` another.
    Single(Option<Ident>),
    /// With `::*`.
    Glob,
    /// With `::{ … }`.
    Group(List<Import>),
}

/// A type parameter.
#[derive(Clone, Copy, Debug)]
pub struct Generic {
    /// Its name.
    pub ident: Ident,
    /// Its bounds.
    pub bounds: List<TypeId>,
}

/// A function or a method.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The receiver of a method. In a trait its name may be left out, and is then `_`.
    pub receiver: Option<Id<Param>>,
    /// The other parameters.
    pub params: List<Param>,
    /// The result and the errors.
    pub signature: Id<Signature>,
    /// The body.
    pub body: FunctionBody,
}

/// What follows a function's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionBody {
    /// `;`
    Absent,
    /// A block.
    Block(StmtId),
    /// A block with a syntax error, which has been reported.
    Broken,
}

/// A parameter.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    /// Its name.
    pub ident: Ident,
    /// Its type.
    pub ty: TypeId,
}

/// The fields of a record or a variant.
#[derive(Clone, Copy, Debug)]
pub struct Fields {
    /// The brackets around them.
    pub style: FieldStyle,
    /// The fields.
    pub list: List<Field>,
}

/// How fields are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldStyle {
    /// Not at all: a variant with no payload.
    Bare,
    /// In parentheses, without names.
    Tuple,
    /// In braces.
    Named,
}

/// A field.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Its name; in a tuple, an empty name at its type.
    pub ident: Ident,
    /// Its type.
    pub ty: TypeId,
    /// The value that it has where a literal leaves it out.
    pub default: Option<ExprId>,
    /// Whether it is marked `@slice`.
    pub is_slice: bool,
}

/// A variant of a union.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// Its name.
    pub ident: Ident,
    /// Its payload.
    pub fields: Fields,
    /// The number written after `=`.
    pub value: Option<ExprId>,
}
