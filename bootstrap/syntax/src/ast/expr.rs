//! Expressions and patterns.

use super::{Ident, Mutability, Path, Segment, StmtId, TypeId};
use crate::{Id, List, Name, Span};

/// An expression of a tree.
pub type ExprId = Id<Expr>;

/// An expression.
#[derive(Clone, Copy, Debug)]
pub struct Expr {
    /// Its form.
    pub kind: ExprKind,
    /// Its place.
    pub span: Span,
}

/// A `u64` that keeps a node's alignment at four.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub struct Integer(pub u64);

/// The forms of an expression.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// An integer literal.
    Integer(Integer),
    /// A decimal integer literal above any `u64`, which may still stand for a float.
    HugeInteger,
    /// A float literal. Its digits are read from the source once its type is known.
    Float,
    /// `'a'`
    Character(u8),
    /// Adjacent string literals, decoded and joined.
    Text(List<u8>),
    /// `true` or `false`
    Bool(bool),
    /// `nil`
    Nil,
    /// `undefined`
    Undefined,
    /// A lone name.
    Name(Name),
    /// A name with `::` after it.
    Path(Path),
    /// `(e)`
    Group(ExprId),
    /// A prefix operator.
    Unary(UnaryOp, ExprId),
    /// `&e` or `&mut e`
    Address(Mutability, ExprId),
    /// An infix operator.
    Binary(BinaryOp, ExprId, ExprId),
    /// `e as T`
    Cast(ExprId, TypeId),
    /// `a if b else c if d else e`
    Conditional(List<Choice>, ExprId),
    /// `f(x)`; a method call where `f` is a field.
    Call(ExprId, List<ExprId>),
    /// `a.b`, with the offset of `b`.
    Field(ExprId, Name, u32),
    /// `a.b::<T>`
    GenericMethod(ExprId, Id<Segment>),
    /// `a.0`
    Position(ExprId, u32),
    /// `a[i]`
    Index(ExprId, ExprId),
    /// `a[i..j]`
    Slice(ExprId, Option<ExprId>, Option<ExprId>),
    /// `[a, b]`
    Array(List<ExprId>),
    /// `[value; count]`
    Repeat(ExprId, ExprId),
    /// `Name { a: b }`
    Record(ExprId, List<FieldValue>),
    /// `match e { … }`, also as a statement.
    Match(ExprId, List<Prong>),
    /// `try e`, `try! e` or `try? e`
    Try(TryKind, ExprId),
    /// `try e catch …`
    Catch(ExprId, List<Handler>),
    /// `unsafe { e }`
    Unsafe(ExprId),
    /// `unsafe` before a block of statements.
    UnsafeBlock(StmtId),
    /// `@name(a, b)`
    Builtin(Name, List<ExprId>),
    /// `@sizeOf(T)`
    SizeOf(TypeId),
    /// `@alignOf(T)`
    AlignOf(TypeId),
    /// The `let` form of a condition, with its subject.
    Test(ExprId, Id<Test>),
}

/// A prefix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `-`
    Negate,
    /// `~`
    Complement,
    /// `not`
    Not,
    /// `*`
    Dereference,
}

macro_rules! binary_operators {
    ($($variant:ident $text:literal $precedence:literal,)*) => {
        /// An infix operator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum BinaryOp {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl BinaryOp {
            /// How it is written.
            pub fn text(self) -> &'static str {
                [$($text,)*][self as usize]
            }

            /// How tightly it binds; `not` has 3.
            #[inline]
            pub fn precedence(self) -> u8 {
                [$($precedence,)*][self as usize]
            }
        }
    };
}

binary_operators! {
    Or "or" 1, And "and" 2,
    Equal "==" 4, NotEqual "!=" 4, Less "<" 4, LessEqual "<=" 4, Greater ">" 4, GreaterEqual ">=" 4,
    Fallback "??" 5, BitOr "|" 6, BitXor "^" 7, BitAnd "&" 8, ShiftLeft "<<" 9, ShiftRight ">>" 9,
    Add "+" 10, Subtract "-" 10, Multiply "*" 11, Divide "/" 11, Remainder "%" 11,
}

impl BinaryOp {
    /// Whether it is one of `==` to `>=`.
    #[inline]
    pub fn is_comparison(self) -> bool {
        self.precedence() == BinaryOp::Equal.precedence()
    }

    /// Whether it is `<<` or `>>`.
    #[inline]
    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
    }

    /// Whether it makes a number of two numbers.
    #[inline]
    pub fn is_arithmetic(self) -> bool {
        self as u8 >= BinaryOp::BitOr as u8
    }
}

/// What `try` does with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TryKind {
    /// `try`
    PassOn,
    /// `try!`
    Panic,
    /// `try?`
    Optional,
}

/// `value if condition else`
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// The result where the condition holds.
    pub value: ExprId,
    /// The condition.
    pub condition: ExprId,
}

/// `name: value` in a literal; `name` alone stands for `name: name`.
#[derive(Clone, Copy, Debug)]
pub struct FieldValue {
    /// The field.
    pub field: Ident,
    /// Its value.
    pub value: ExprId,
}

/// Alternative patterns with their guard.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// The alternatives; none for `else`.
    pub patterns: List<PatternId>,
    /// The guard.
    pub guard: Option<ExprId>,
}

/// One case of a `match`.
#[derive(Clone, Copy, Debug)]
pub struct Prong {
    /// What it matches.
    pub test: Test,
    /// What it does.
    pub body: StmtId,
}

/// `catch e as T { … }`
#[derive(Clone, Copy, Debug)]
pub struct Handler {
    /// The name for the error.
    pub binding: Option<Ident>,
    /// The type that it catches; without one, all that are left.
    pub ty: Option<TypeId>,
    /// Its block.
    pub body: StmtId,
    /// The place of the word `catch`.
    pub span: Span,
}

/// A pattern of a tree.
pub type PatternId = Id<Pattern>;

/// A pattern.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    /// Its form.
    pub kind: PatternKind,
    /// Its place.
    pub span: Span,
}

/// The forms of a pattern.
#[derive(Clone, Copy, Debug)]
pub enum PatternKind {
    /// A literal, a path, or a lone name that binds unless it is a constant.
    Value(ExprId),
    /// A name that always binds, or `_`.
    Binding(BindingMode, Name),
    /// `low..=high`
    Range(ExprId, ExprId),
    /// `?p`, which `if let name` also stands for.
    Present(PatternId),
    /// `[p, q]`
    Array(List<PatternId>),
    /// `Name(p, q)`
    Tuple(ExprId, List<PatternId>),
    /// `Name { a: p, .. }`
    Record(ExprId, List<FieldPattern>, Rest),
}

/// How a name is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingMode {
    /// `x` or `mut x`
    Value(Mutability),
    /// `ref x` or `ref mut x`
    Reference(Mutability),
}

/// What a record pattern says of the fields that it does not name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// There are none.
    Absent,
    /// `..`
    Ignored,
}

/// `name: pattern`; a lone binding names its own field.
#[derive(Clone, Copy, Debug)]
pub struct FieldPattern {
    /// The field.
    pub field: Ident,
    /// What it must match.
    pub pattern: PatternId,
}
