//! Statements.

use super::{BinaryOp, ExprId, Ident, PatternId, TypeId};
use crate::{Id, List, Name, Span};

/// A statement of a tree.
pub type StmtId = Id<Stmt>;

/// A statement.
#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    /// Its form.
    pub kind: StmtKind,
    /// Its place.
    pub span: Span,
}

/// The forms of a statement.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    /// `{ … }`, or a lone `;`.
    Block(List<StmtId>),
    /// A call, a `try`, a `match` or an `unsafe`; as the body of a prong, any expression.
    Expr(ExprId),
    /// `let name: T = value;`
    Let(Id<Let>),
    /// `let case P = subject else { … };`
    LetCase(ExprId, StmtId),
    /// `set place op= value;`
    Set(Option<BinaryOp>, ExprId, ExprId),
    /// `if a { } else if b { } else { }`
    If(List<Branch>, Option<StmtId>),
    /// `while condition { }`
    While(ExprId, StmtId),
    /// `loop { }`
    Loop(StmtId),
    /// `for x in xs { }`
    For(Id<For>),
    /// A loop with a label.
    Labelled(Name, StmtId),
    /// `break label;`
    Break(Option<Name>),
    /// `continue label;`
    Continue(Option<Name>),
    /// `defer` or `errdefer`
    Defer(DeferKind, StmtId),
    /// `return value;`
    Return(Option<ExprId>),
    /// `throw error;`
    Throw(ExprId),
    /// `panic message;`
    Panic(Option<ExprId>),
    /// `assert condition, message;`
    Assert(ExprId, Option<ExprId>),
}

/// When deferred code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeferKind {
    /// `defer`
    Always,
    /// `errdefer`
    OnError,
}

/// The declaration of a variable.
#[derive(Clone, Copy, Debug)]
pub struct Let {
    /// The argument of `@align`.
    pub align: Option<ExprId>,
    /// The binding.
    pub binding: PatternId,
    /// The declared type.
    pub ty: Option<TypeId>,
    /// The first value.
    pub value: Option<ExprId>,
    /// The block after `else`, which makes the value an optional to unwrap.
    pub otherwise: Option<StmtId>,
}

/// One condition of an `if`, with its block.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    /// The condition.
    pub condition: ExprId,
    /// The block.
    pub body: StmtId,
}

/// A `for` loop.
#[derive(Clone, Copy, Debug)]
pub struct For {
    /// The binding for each number or element.
    pub binding: PatternId,
    /// The name for an element's index.
    pub index: Option<Ident>,
    /// The collection, or the start of the range.
    pub source: ExprId,
    /// The end of the range.
    pub end: Option<(RangeKind, ExprId)>,
    /// The block.
    pub body: StmtId,
}

/// Whether a range holds its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeKind {
    /// `..`
    Exclusive,
    /// `..=`
    Inclusive,
}
