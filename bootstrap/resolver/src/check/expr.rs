//! The ways to check an expression, and the choice among its forms.

use radc_syntax::Span;
use radc_syntax::ast::{self, BinaryOp, ExprKind as Written, PointerKind, Safety, UnaryOp};

use super::Checker;
use crate::Type;
use crate::typed::{Bits, ExprId, ExprKind};

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// It is used, perhaps as this type.
    Value(Option<Type>),
    /// It is dropped, so a `match` needs no common type and a `catch` block may fall through.
    Dropped,
}

impl Usage {
    pub fn hint(self) -> Option<Type> {
        match self {
            Usage::Value(hint) => hint,
            Usage::Dropped => None,
        }
    }
}

impl Checker<'_> {
    /// Checks an expression that is looked at and not moved. The result may be a place.
    #[inline]
    pub(super) fn expr(&mut self, id: ast::ExprId, hint: Option<Type>) -> ExprId {
        if let ast::Expr { kind: Written::Name(name), span } = self.tree[id]
            && let Some(local) = self.name_local(name, span)
        {
            return self.add(ExprKind::Local(local), self.work.body[local].ty, span);
        }
        self.used(id, Usage::Value(hint))
    }

    /// Checks an expression whose value is taken: copied or moved.
    #[inline]
    pub(super) fn value(&mut self, id: ast::ExprId, hint: Option<Type>) -> ExprId {
        let value = self.expr(id, hint);
        self.consume(value)
    }

    /// Checks an expression whose value is taken as this type.
    #[inline]
    pub(super) fn expect(&mut self, id: ast::ExprId, ty: Type) -> ExprId {
        let value = self.value(id, Some(ty));
        self.coerce(value, ty)
    }

    /// Checks an expression of any integer type.
    pub(super) fn integer(&mut self, id: ast::ExprId, hint: Option<Type>) -> ExprId {
        let value = self.expr(id, hint);
        match self.type_of(value) {
            ty if ty.is_integer() => value,
            Type::NEVER => self.coerce(value, Type::U32),
            _ => self.refuse_type(value, |found| format!("expected an integer, found `{found}`")),
        }
    }

    /// An expression without the parentheses around it.
    #[inline]
    pub(super) fn ungrouped(&self, mut id: ast::ExprId) -> ast::ExprId {
        while let Written::Group(inner) = self.tree[id].kind {
            id = inner;
        }
        id
    }

    pub(super) fn used(&mut self, id: ast::ExprId, usage: Usage) -> ExprId {
        let id = self.ungrouped(id);
        let span = self.tree[id].span;
        let Some(_level) = self.descend(span) else { return self.poison(span) };
        self.dispatch(id, usage, span)
    }

    #[inline(always)]
    fn dispatch(&mut self, id: ast::ExprId, usage: Usage, span: Span) -> ExprId {
        let (hint, tree) = (usage.hint(), self.tree);
        match tree[id].kind {
            Written::Integer(_) | Written::HugeInteger | Written::Float => {
                self.number(id, None, hint)
            }
            Written::Character(byte) => self.scalar(byte.into(), Type::U8, span),
            Written::Bool(value) => self.scalar(value.into(), Type::BOOL, span),
            Written::Text(bytes) => self.text_literal(&tree[bytes], span),
            Written::Nil => self.nil(hint, span),
            Written::Undefined => self.undefined(hint, span),
            Written::Name(_) | Written::Path(_) => {
                let meaning = self.meaning(id).expect("names and paths have meanings");
                self.path_value(meaning, hint, span)
            }
            Written::Group(inner) => self.used(inner, usage),
            Written::Unary(UnaryOp::Dereference, pointer) => {
                let pointer = self.expr(pointer, None);
                self.dereference(pointer, span)
            }
            Written::Unary(op, operand) => self.unary(op, operand, hint, span),
            Written::Address(mutability, place) => self.address(mutability, place, hint, span),
            Written::Binary(BinaryOp::Fallback, ..) => self.fallback(id, hint, span),
            Written::Binary(op @ (BinaryOp::And | BinaryOp::Or), ..) => self.logic(op, id, span),
            Written::Binary(op, left, right) if op.is_comparison() => {
                self.comparison(op, left, right, span)
            }
            Written::Binary(..) => self.arithmetic(id, hint, span),
            Written::Cast(operand, ty) => self.cast(operand, ty, span),
            Written::Conditional(choices, otherwise) => {
                self.conditional(&tree[choices], otherwise, hint, span)
            }
            Written::Call(callee, args) => self.plain_call(callee, &tree[args], hint, span),
            Written::Field(base, name, start) => {
                self.field(base, ast::Ident { name, span: Span::new(start, span.end) }, span)
            }
            Written::GenericMethod(..) => self.refuse(span, "a method must be called"),
            Written::Position(base, position) => self.position(base, position, span),
            Written::Index(base, index) => self.index(base, index, span),
            Written::Slice(..) => self.refuse_with_help(
                span,
                "a slice is always taken under `&`",
                "write `&a[i..j]` or `&mut a[i..j]`",
            ),
            Written::Array(elements) => self.array(&tree[elements], hint, span),
            Written::Repeat(element, count) => self.repeat(element, count, hint, span),
            Written::Record(head, fields) => self.record(head, &tree[fields], hint, span),
            Written::Match(subject, prongs) => self.match_expr(subject, &tree[prongs], usage, span),
            Written::Try(kind, call) => self.try_expr(kind, call, &[], usage, span),
            Written::Catch(call, handlers) => {
                self.try_expr(ast::TryKind::PassOn, call, &tree[handlers], usage, span)
            }
            Written::Unsafe(inner) => self.unsafely(|checker| checker.used(inner, usage)),
            Written::UnsafeBlock(block) => self.unsafely(|checker| checker.stmt_as_expr(block)),
            Written::Builtin(name, args) => self.builtin(name, &tree[args], hint, span),
            Written::SizeOf(ty) => self.measure(ty, |layout| layout.size, span),
            Written::AlignOf(ty) => self.measure(ty, |layout| layout.align, span),
            Written::Test(subject, test) => {
                let subject = self.expr(subject, None);
                self.test_expr(subject, &tree[test], span)
            }
        }
    }

    fn unsafely(&mut self, check: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let outer = std::mem::replace(&mut self.context.safety, Safety::Unsafe);
        let checked = check(self);
        self.context.safety = outer;
        // Left as a place, `unsafe { *raw }` would let safe code write to it.
        match self.access(checked).kind {
            PointerKind::Raw => self.as_temporary(checked),
            _ => checked,
        }
    }

    /// The value of an expression, as something that cannot be set or pointed into.
    pub(super) fn as_temporary(&mut self, value: ExprId) -> ExprId {
        let node = self.node(value);
        if !node.kind.is_place() && !matches!(node.kind, ExprKind::Move(..)) {
            return value;
        }
        self.add(ExprKind::Conditional(Default::default(), value), node.ty, node.span)
    }

    /// A statement where an expression stands: it has no value, or it does not fall through.
    pub(super) fn stmt_as_expr(&mut self, id: ast::StmtId) -> ExprId {
        let was_diverging = std::mem::replace(&mut self.diverges, false);
        let stmt = self.stmt(id);
        let ty = if self.diverges { Type::NEVER } else { Type::VOID };
        self.diverges |= was_diverging;
        self.add(ExprKind::Stmt(stmt), ty, self.tree[id].span)
    }

    #[inline]
    pub(super) fn scalar(&mut self, bits: u64, ty: Type, span: Span) -> ExprId {
        self.add(ExprKind::Scalar(Bits(bits)), ty, span)
    }

    /// The value of a number, a bool or a payload-free variant, if it is known.
    #[inline]
    pub(super) fn as_scalar(&self, id: ExprId) -> Option<u64> {
        let node = self.node(id);
        match node.kind {
            ExprKind::Scalar(bits) => Some(bits.0),
            ExprKind::Global(def) if !self.session.def(def).is_static() => {
                let integer = self.session.as_integer(node.ty);
                let bits = (integer.is_some() || node.ty.is_float())
                    .then(|| self.session.global_value(def).bits(0, 8))?;
                Some(integer.map_or(bits, |integer| integer.wrap(bits)))
            }
            _ => None,
        }
    }
}
