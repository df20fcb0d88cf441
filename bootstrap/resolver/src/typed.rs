//! Checked function bodies: every name is resolved, every conversion written out, and every
//! expression has its type. Chains of any length are lists, so depth is bounded by written nesting.

pub use radc_syntax::ast::{BinaryOp, DeferKind, Integer as Bits, RangeKind, TryKind, UnaryOp};
use radc_syntax::{Id, List, Name, Span};

use crate::{DefId, FunctionId, Spec, Type, TypeKind, Types};

radc_syntax::pools! {
    /// The nodes of one function or constant. Its first locals are the function's parameters.
    pub struct Body {
        locals: Local,
        exprs: Expr,
        expr_lists: ExprId,
        stmts: Stmt,
        stmt_lists: StmtId,
        stmt_spans: (StmtId, Span),
        patterns: Pattern,
        field_patterns: FieldPattern,
        pattern_lists: PatternId,
        bytes: u8,
        steps: Step,
        choices: Choice,
        field_values: FieldValue,
        tests: Test,
        prongs: Prong,
        handlers: Handler,
        branches: Branch,
        pieces: Piece,
    }
}

impl Body {
    /// Every local, in the order of their ids.
    pub fn locals(&self) -> &[Local] {
        self.locals.all()
    }

    /// The ids of the locals, parameters first.
    pub fn local_ids(&self) -> impl Iterator<Item = LocalId> + use<> {
        self.locals.ids()
    }

    /// Where a statement is written, unless the checker made it up.
    pub fn span_of(&self, stmt: StmtId) -> Option<Span> {
        let spans = self.stmt_spans.all();
        Some(spans[spans.binary_search_by_key(&stmt.index(), |(id, _)| id.index()).ok()?].1)
    }

    /// What an expression throws, if it is a call.
    #[inline]
    pub fn errors_of<'t>(&self, types: &'t Types, call: ExprId) -> &'t [Type] {
        let ExprKind::Call(callee, _) = self[call].kind else { return &[] };
        match types.kind(self[callee].ty) {
            TypeKind::Function(signature) => types.items(signature.throws),
            _ => &[],
        }
    }
}

/// A place where a function is named or put in a method table.
#[derive(Clone, Copy)]
pub struct Use {
    /// The function.
    pub function: FunctionId,
    /// The place.
    pub span: Span,
}

/// A variable of a body.
pub type LocalId = Id<Local>;

/// A parameter, a variable or a binding.
#[derive(Clone, Copy)]
pub struct Local {
    /// Its name.
    pub name: Name,
    /// Where it is declared.
    pub span: Span,
    /// Its type.
    pub ty: Type,
    /// What `@align` asks of it.
    pub align: u32,
    /// Whether it is declared `mut`.
    pub is_mutable: bool,
    /// Whether it is declared without a value.
    pub is_late: bool,
    /// Whether its address, or that of a part, is taken.
    pub is_addressed: bool,
    /// Whether a `mut` pointer to it is made, so that it may change in the middle of an expression.
    pub is_lent_mutably: bool,
    /// How many scopes enclose it.
    pub(crate) depth: u32,
    pub(crate) is_named: bool,
}

/// An expression of a body.
pub type ExprId = Id<Expr>;

/// An expression.
#[derive(Clone, Copy)]
pub struct Expr {
    /// Its form.
    pub kind: ExprKind,
    /// Its type.
    pub ty: Type,
    /// Its place. For a method call, from the method's name.
    pub span: Span,
}

/// The forms of an expression. The first five are places; any other is a temporary where a place is
/// needed, and a place where a value is needed is read.
#[derive(Clone, Copy)]
pub enum ExprKind {
    /// A local.
    Local(LocalId),
    /// A constant or a static.
    Global(DefId),
    /// What a pointer points to.
    Dereference(ExprId),
    /// A record's field, by number.
    Field(ExprId, u32),
    /// An element of an array or a slice.
    Index(ExprId, ExprId),
    /// Stands where an error has been reported.
    Error,
    /// An integer, a bool or a payload-free variant, extended to 64 bits; or a float's bits.
    Scalar(Bits),
    /// A `*[u8]` of these bytes.
    Text(List<u8>),
    /// `nil`
    Nil,
    /// `undefined`
    Undefined,
    /// A function's address.
    Function(FunctionId),
    /// The default of a field of this type.
    Default(Type, u32),
    /// The value of a place inside this local, which is unset afterwards.
    Move(ExprId, LocalId),
    /// A pointer to a place.
    Address(ExprId),
    /// The slice that a `@slice` record stands for, as a borrow of that place.
    View(ExprId),
    /// A part of an array or a slice.
    Slice(ExprId, Option<ExprId>, Option<ExprId>),
    /// The length of an array or a slice.
    Length(ExprId),
    /// The pointer of a slice.
    Start(ExprId),
    /// `-`, `~` or `not`.
    Unary(UnaryOp, ExprId),
    /// Operations from left to right, all at the first operand's type.
    Arithmetic(ExprId, List<Step>),
    /// A comparison of two values of one type.
    Compare(BinaryOp, ExprId, ExprId),
    /// Operands joined by `and`, or by `or`.
    Logic(BinaryOp, List<ExprId>),
    /// A change of type between numbers, tags, pointers, or optionals of those.
    Convert(ExprId),
    /// An optional that holds this value.
    Wrap(ExprId),
    /// The value of the first choice whose condition holds, or else the last value.
    Conditional(List<Choice>, ExprId),
    /// A call; a receiver is its first argument.
    Call(ExprId, List<ExprId>),
    /// Only as a callee: this slot of the table of the first argument, a trait object.
    Slot(u32),
    /// An array of these elements.
    Array(List<ExprId>),
    /// An array of copies of one element.
    Repeat(ExprId),
    /// A record, or this variant of a union with payloads. The values are in the order to evaluate.
    Record(u32, List<FieldValue>),
    /// A `match` that covers its subject's type.
    Match(ExprId, List<Prong>),
    /// Only as a condition: whether the subject passes the test, whose bindings are then set.
    Test(ExprId, Id<Test>),
    /// A call that may throw. Errors that no handler takes go the way of the kind.
    Try(TryKind, ExprId, List<Handler>),
    /// A statement in the place of an expression that gives no value.
    Stmt(StmtId),
    /// `@name`
    VariantName(ExprId),
    /// `@unwrap`
    Unwrap(ExprId),
    /// `@sliceOf`
    SliceOf(ExprId, ExprId),
    /// A formatting built-in.
    Format(Sink, List<Piece>),
}

impl ExprKind {
    /// Whether it names memory or a variable, and is not only a value.
    #[inline]
    pub fn is_place(self) -> bool {
        use ExprKind::*;
        matches!(self, Local(_) | Global(_) | Dereference(_) | Field(..) | Index(..))
    }
}

/// One operation of a chain. A shift's count and a raw pointer's offset have any integer type.
#[derive(Clone, Copy)]
pub struct Step {
    /// The operator.
    pub op: BinaryOp,
    /// Its right operand.
    pub operand: ExprId,
}

/// One arm of a conditional.
#[derive(Clone, Copy)]
pub struct Choice {
    /// The condition.
    pub condition: ExprId,
    /// The result where it holds.
    pub value: ExprId,
}

/// One field of a literal.
#[derive(Clone, Copy)]
pub struct FieldValue {
    /// The field's number.
    pub field: u32,
    /// Its value.
    pub value: ExprId,
}

/// Patterns and a guard. The first pattern that matches sets the bindings; the guard then runs once.
#[derive(Clone, Copy)]
pub struct Test {
    /// The alternatives, at least one.
    pub patterns: List<PatternId>,
    /// The guard.
    pub guard: Option<ExprId>,
    /// Whether a binding points into the subject.
    pub lends: bool,
    /// The local that a binding moves a part of, once the test is passed.
    pub(crate) moves: Option<LocalId>,
}

/// One case of a `match`.
#[derive(Clone, Copy)]
pub struct Prong {
    /// What it matches.
    pub test: Test,
    /// Its value, which is dropped where the `match` has none.
    pub body: ExprId,
}

/// One `catch`.
#[derive(Clone, Copy)]
pub struct Handler {
    /// Which of the callee's errors it takes; without one, all that are left.
    pub error: Option<u32>,
    /// The local for the error.
    pub binding: Option<LocalId>,
    /// Its block.
    pub body: StmtId,
}

/// Where formatted text goes.
#[derive(Clone, Copy)]
pub enum Sink {
    /// `@print`
    Output,
    /// `@eprint`
    Errors,
    /// `@format`
    String,
    /// `@write`, to this `&mut opaque Writer`.
    Writer(ExprId),
}

/// Literal text or an argument.
#[derive(Clone, Copy)]
pub struct Piece {
    /// What to print.
    pub value: ExprId,
    /// Its options.
    pub spec: Spec,
}

/// A pattern of a body.
pub type PatternId = Id<Pattern>;

/// A pattern. Its type is that of what it is matched against.
#[derive(Clone, Copy)]
pub enum Pattern {
    /// `_`
    Any,
    /// Copies or moves the value into a local.
    Bind(LocalId),
    /// Puts the value's address in a local.
    Lend(LocalId),
    /// Integers or bools from the first to the second.
    Range(Bits, Bits),
    /// Whatever is `==` to this constant, or to this text.
    Equal(ExprId),
    /// `nil`
    Nil,
    /// An optional whose payload matches.
    Present(PatternId),
    /// A record, an array, or this variant of a union, with patterns for some of its parts.
    Parts(u32, List<FieldPattern>),
}

/// A pattern for one part.
#[derive(Clone, Copy)]
pub struct FieldPattern {
    /// The field's number or the element's index.
    pub field: u32,
    /// What it must match.
    pub pattern: PatternId,
}

/// A statement of a body.
pub type StmtId = Id<Stmt>;

/// A statement.
#[derive(Clone, Copy)]
pub enum Stmt {
    /// A scope.
    Block(List<StmtId>),
    /// An expression whose value is dropped.
    Expr(ExprId),
    /// Declares a local.
    Let(LocalId, Option<ExprId>),
    /// Runs the block, which leaves, unless the test is passed.
    LetElse(ExprId, StmtId),
    /// Evaluates the second, then stores it in the first.
    Set(ExprId, ExprId),
    /// Evaluates the step's operand, then applies it to the place.
    Update(ExprId, Step),
    /// Runs the first branch whose condition holds, or else the last block.
    If(List<Branch>, Option<StmtId>),
    /// `while` or `loop`.
    Loop(Option<ExprId>, StmtId),
    /// `for` over a range.
    Count {
        /// The local for each number.
        local: LocalId,
        /// The bounds.
        bounds: [ExprId; 2],
        /// Whether the second is included.
        kind: RangeKind,
        /// The block.
        body: StmtId,
    },
    /// `for` over an array, a slice, or a [`ExprKind::View`] that is read afresh at each step.
    Each {
        /// The collection.
        source: ExprId,
        /// `Any`, `Bind` or `Lend`, for each element.
        element: PatternId,
        /// The local for its index.
        index: Option<LocalId>,
        /// The block.
        body: StmtId,
    },
    /// Leaves the loop that lies this many loops out from the innermost.
    Break(u32),
    /// Goes on with that loop.
    Continue(u32),
    /// Runs a block at exits from the enclosing one.
    Defer(DeferKind, StmtId),
    /// `return`
    Return(Option<ExprId>),
    /// Throws a value of one of the function's error types.
    Throw(ExprId),
    /// `panic`
    Panic(Option<ExprId>, Span),
    /// `assert`, with its condition and message.
    Assert(ExprId, Option<ExprId>, Span),
}

/// One condition of an `if`, with its block.
#[derive(Clone, Copy)]
pub struct Branch {
    /// The condition.
    pub condition: ExprId,
    /// The block.
    pub body: StmtId,
}
