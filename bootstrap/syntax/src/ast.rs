//! The syntax tree: flat pools of small nodes, each with its span.

mod expr;
mod item;
mod stmt;

pub use expr::*;
pub use item::*;
pub use stmt::*;

use crate::{Id, List, Name, Span};

crate::pools! {
    /// A run of one file's items, with all of their nodes. Index it by an id or a list.
    pub struct Tree {
        exprs: Expr,
        expr_lists: ExprId,
        stmts: Stmt,
        stmt_lists: StmtId,
        types: Type,
        type_lists: TypeId,
        patterns: Pattern,
        pattern_lists: PatternId,
        bytes: u8,
        segments: Segment,
        choices: Choice,
        field_values: FieldValue,
        field_patterns: FieldPattern,
        prongs: Prong,
        handlers: Handler,
        tests: Test,
        branches: Branch,
        lets: Let,
        fors: For,
        signatures: Signature,
        items: Item,
        top_level: ItemId,
        attributes: Attribute,
        generics: Generic,
        params: Param,
        fields: Field,
        variants: Variant,
        imports: Import,
    }
}

impl Tree {
    /// The items that stand at module level, in source order.
    pub fn items(&self) -> &[ItemId] {
        self.top_level.all()
    }
}

/// A name where it is written.
#[derive(Clone, Copy, Debug)]
pub struct Ident {
    /// The name.
    pub name: Name,
    /// Its place.
    pub span: Span,
}

/// One step of a path.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    /// The name, or `super`.
    pub ident: Ident,
    /// The type arguments written after it.
    pub args: List<TypeId>,
}

/// Names joined by `::`; never empty.
pub type Path = List<Segment>;

/// Whether something may be written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mutability {
    /// With `mut`.
    Mutable,
    /// Without it.
    ReadOnly,
}

/// How long a pointer stays good. Each kind converts to the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PointerKind {
    /// `*`
    Lasting,
    /// `&`
    Borrow,
    /// `*unsafe`
    Raw,
}

/// Whether code may break the rules that the compiler checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Safety {
    /// It may not.
    #[default]
    Safe,
    /// With `unsafe`.
    Unsafe,
}

/// A written type.
pub type TypeId = Id<Type>;

/// A type as it is written.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    /// Its form.
    pub kind: TypeKind,
    /// Its place.
    pub span: Span,
}

/// The forms of a written type.
#[derive(Clone, Copy, Debug)]
pub enum TypeKind {
    /// The lone name of a built-in type.
    Builtin(Name),
    /// `a::B<T>`
    Path(Path),
    /// `[T; N]`
    Array(TypeId, ExprId),
    /// `[T]`
    Slice(TypeId),
    /// `*T`, `&mut T` and their like.
    Pointer(PointerKind, Mutability, TypeId),
    /// `?T`
    Optional(TypeId),
    /// `fn(A) -> R throws (E)`
    Function(Safety, List<TypeId>, Id<Signature>),
    /// `opaque` or `opaque Trait`
    Opaque(Option<Path>),
    /// `!`
    Never,
}

/// What follows a function's parameters.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signature {
    /// The type after `->`.
    pub result: Option<TypeId>,
    /// The types after `throws`.
    pub throws: List<TypeId>,
}
