//! Prefix and infix operators. A chain is walked in a loop, and what is known in it is folded.

use radc_syntax::ast::{self, BinaryOp, ExprKind as Written, PointerKind, UnaryOp};
use radc_syntax::{Mark, Span};
use rustc_hash::FxHashSet;

use super::Checker;
use super::literals::Literal;
use crate::typed::{ExprId, ExprKind, Step};
use crate::{Printer, Type, TypeKind};

/// A chain of arithmetic so far: its first operand, and its steps, which wait in their pool.
struct Chain {
    first: ExprId,
    steps: Mark,
    has_steps: bool,
}

impl Checker<'_> {
    /// The hint for an operand. An expected type reaches literals and calls, but does not widen the
    /// typed arms of a choice, which would change the type that the operator works in.
    #[inline]
    fn operand_hint(&self, operand: ast::ExprId, hint: Option<Type>) -> Option<Type> {
        let hint = self.types.innermost(hint?);
        match self.tree[self.ungrouped(operand)].kind {
            Written::Conditional(..)
            | Written::Match(..)
            | Written::Binary(BinaryOp::Fallback, ..) => self.literal(operand).and(Some(hint)),
            _ => Some(hint),
        }
    }

    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        operand: ast::ExprId,
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let value = match (op, self.tree[operand].kind) {
            (UnaryOp::Negate, Written::Integer(_) | Written::HugeInteger | Written::Float) => {
                return self.number(operand, Some(span), hint);
            }
            (UnaryOp::Not, _) => self.expect(operand, Type::BOOL),
            _ => self.expr(operand, self.operand_hint(operand, hint)),
        };
        let ty = self.type_of(value);
        match op {
            _ if ty == Type::ERROR => self.poison(span),
            UnaryOp::Negate if !ty.is_signed() && !ty.is_float() => self.refuse(
                span,
                format!("`-` needs a signed integer or a float, not `{}`", self.name(ty)),
            ),
            UnaryOp::Complement if !ty.is_integer() => {
                self.refuse(span, format!("`~` needs an integer, not `{}`", self.name(ty)))
            }
            _ => match self.as_scalar(value) {
                Some(bits) => self.scalar(self.session.fold_unary(op, ty, bits), ty, span),
                None => self.add(ExprKind::Unary(op, value), ty, span),
            },
        }
    }

    /// Stacks the operators down the left side of a chain, so that the first is on top, and gives
    /// the first operand.
    #[inline]
    fn unroll(&mut self, mut id: ast::ExprId, belongs: impl Fn(BinaryOp) -> bool) -> ast::ExprId {
        while let Written::Binary(op, left, right) = self.tree[id].kind
            && belongs(op)
        {
            self.work.spine.push((op, right));
            id = left;
        }
        id
    }

    pub(super) fn logic(&mut self, op: BinaryOp, id: ast::ExprId, span: Span) -> ExprId {
        let base = self.work.spine.len();
        let first = self.unroll(id, |other| other == op);
        let first = self.expect(first, Type::BOOL);
        let (operands, diverges) = (self.work.body.expr_lists.begin_with(first), self.diverges);
        while self.work.spine.len() > base
            && let Some((_, operand)) = self.work.spine.pop()
        {
            let operand = self.expect(operand, Type::BOOL);
            self.work.body.expr_lists.push(operand);
        }
        self.diverges = diverges;
        let operands = self.work.body.expr_lists.finish(operands);
        self.add(ExprKind::Logic(op, operands), Type::BOOL, span)
    }

    pub(super) fn arithmetic(&mut self, id: ast::ExprId, hint: Option<Type>, span: Span) -> ExprId {
        let base = self.work.spine.len();
        let first = self.unroll(id, BinaryOp::is_arithmetic);
        let (first_hint, early) = match self.number_literal(first) {
            Some(literal) => self.type_leading_literals(literal, base, hint),
            None => (self.operand_hint(first, hint), None),
        };
        let first = self.expr(first, first_hint);
        let mut chain = Chain { first, steps: self.work.body.steps.begin(), has_steps: false };
        while self.work.spine.len() > base
            && let Some((op, written)) = self.work.spine.pop()
        {
            let ty = self.type_of(chain.first);
            let mut operand = match early {
                Some((same, operand)) if same == written => operand,
                _ => self.right_operand(op, ty, written),
            };
            let other = self.type_of(operand);
            let so_far = Span::new(span.start, self.tree[written].span.end);
            if ty != other
                && !op.is_shift()
                && (self.session.widens(ty, other) || ty == Type::NEVER)
            {
                let left = self.close_chain(&chain, so_far);
                chain = Chain { first: self.coerce(left, other), has_steps: false, ..chain };
            }
            let ty = self.type_of(chain.first);
            if !self.accepts_operands(op, ty, &mut operand, so_far) {
                self.close_chain(&chain, so_far);
                chain = Chain { first: self.poison(so_far), has_steps: false, ..chain };
            } else if !chain.has_steps
                && let Some(a) = self.as_scalar(chain.first)
                && let Some(bits) =
                    self.as_scalar(operand).and_then(|b| self.session.fold_binary(op, ty, a, b))
            {
                chain.first = self.scalar(bits, ty, so_far);
            } else {
                self.work.body.steps.push(Step { op, operand });
                chain.has_steps = true;
            }
        }
        self.close_chain(&chain, span)
    }

    /// The type for the literals that begin a chain. It is that of the first other operand, which is
    /// therefore checked here and given back.
    fn type_leading_literals(
        &mut self,
        mut literal: Literal,
        base: usize,
        mut hint: Option<Type>,
    ) -> (Option<Type>, Option<(ast::ExprId, ExprId)>) {
        let mut early = None;
        for index in (base..self.work.spine.len()).rev() {
            let (op, written) = self.work.spine[index];
            if op.is_shift() {
                continue;
            }
            let Some(next) = self.number_literal(written) else {
                let operand = self.expr(written, self.operand_hint(written, hint));
                (hint, early) = (Some(self.type_of(operand)), Some((written, operand)));
                break;
            };
            literal = literal.with(next);
        }
        match literal {
            Literal::Number(default) if hint != Some(Type::ERROR) => {
                (Some(self.number_type(default, hint)), early)
            }
            _ => (hint, early),
        }
    }

    #[inline]
    fn close_chain(&mut self, chain: &Chain, span: Span) -> ExprId {
        if !chain.has_steps {
            return chain.first;
        }
        let steps = self.work.body.steps.finish(chain.steps);
        self.add(ExprKind::Arithmetic(chain.first, steps), self.type_of(chain.first), span)
    }

    /// Checks the right operand of an operator whose left one has this type.
    #[inline]
    pub(super) fn right_operand(
        &mut self,
        op: BinaryOp,
        left: Type,
        written: ast::ExprId,
    ) -> ExprId {
        if !op.is_shift() {
            return self.expr(written, Some(left));
        }
        if let ast::Expr { kind: Written::Integer(count), span } = self.tree[written]
            && let Some(integer) = self.types.integer(left)
            && count.0 >= integer.bits.into()
        {
            let (name, bits) = (self.name(left), integer.bits);
            return self.refuse_with_help(
                span,
                format!("`{name}` has only {bits} bits to shift"),
                "widen the left operand with `as` first",
            );
        }
        self.integer(written, None)
    }

    /// Checks that an operator applies at the type `ty`, and converts its right operand to suit.
    #[inline]
    pub(super) fn accepts_operands(
        &mut self,
        op: BinaryOp,
        ty: Type,
        operand: &mut ExprId,
        span: Span,
    ) -> bool {
        let other = self.type_of(*operand);
        ty.is_integer() && (ty == other || op.is_shift() && other.is_integer())
            || self.accepts_unlike(op, ty, operand, span)
    }

    fn accepts_unlike(&mut self, op: BinaryOp, ty: Type, operand: &mut ExprId, span: Span) -> bool {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, Divide, Multiply, Subtract};
        let other = self.type_of(*operand);
        if self.types.has_error(ty) || self.types.has_error(other) {
            return false;
        }
        let pointer =
            self.types.as_pointer(ty).filter(|pointer| self.types.is_sized(pointer.target));
        if pointer.is_some_and(|pointer| pointer.kind == PointerKind::Raw)
            && matches!(op, Add | Subtract)
            && other.is_integer()
        {
            self.require_unsafe(span, "arithmetic on a raw pointer");
            return true;
        }
        let applies = match ty {
            Type::BOOL => matches!(op, BitAnd | BitOr | BitXor),
            Type::F32 | Type::F64 => matches!(op, Add | Subtract | Multiply | Divide),
            _ => ty.is_integer(),
        };
        if applies && self.session.converts(other, ty) {
            *operand = self.coerce(*operand, ty);
            return true;
        }
        self.refuse_operands(op, ty, other, span);
        false
    }

    #[cold]
    fn refuse_operands(&mut self, op: BinaryOp, left: Type, right: Type, span: Span) -> ExprId {
        let points_to_number =
            |ty| self.types.as_pointer(ty).is_some_and(|to| to.target.is_number());
        let is_text =
            |ty| matches!(self.session.printer(ty), Some(Printer::Text | Printer::Field(_)));
        let help = match () {
            _ if is_text(left) && op == BinaryOp::Add => {
                Some("join text with `@format(\"{}{}\", a, b)`")
            }
            _ if is_text(left) && is_text(right) => Some("order text with `std::mem::cmp(a, b)`"),
            _ if left == Type::U8 && is_text(right) => Some("a character has single quotes"),
            _ if left.is_float() && op == BinaryOp::Remainder => {
                Some("write `std::math::remainder(a, b)`")
            }
            _ if left == right => None,
            _ if left.is_number() && right.is_number() => {
                Some("neither converts to the other by itself: write `as`")
            }
            _ if points_to_number(left) || points_to_number(right) => {
                Some("read a pointer with `*`")
            }
            _ if self.types.payload(left).or(self.types.payload(right)).is_some() => {
                Some("unwrap an optional with `if let`, `??` or `@unwrap`")
            }
            _ => None,
        };
        let message = match left == right {
            true => format!("`{}` does not apply to `{}`", op.text(), self.name(left)),
            false => format!(
                "`{}` does not apply to `{}` and `{}`",
                op.text(),
                self.name(left),
                self.name(right)
            ),
        };
        self.error(span, message).help = help.map(String::from);
        self.poison(span)
    }

    /// Checks two expressions that type each other.
    pub(super) fn pair(&mut self, left: ast::ExprId, right: ast::ExprId) -> [ExprId; 2] {
        let hint = match (self.literal(left), self.literal(right)) {
            (Some(_), None) | (Some(Literal::Nil), _) => {
                let right = self.expr(right, None);
                return [self.expr(left, Some(self.type_of(right))), right];
            }
            (Some(a), Some(b)) => match a.with(b) {
                Literal::Number(default) => Some(default),
                _ => None,
            },
            (None, _) => None,
        };
        match self.attempt(|checker| checker.expr(left, hint)) {
            Ok(left) => [left, self.expr(right, Some(self.type_of(left)))],
            Err(_) => {
                let right = self.expr(right, None);
                [self.expr(left, Some(self.type_of(right))), right]
            }
        }
    }

    pub(super) fn comparison(
        &mut self,
        op: BinaryOp,
        left: ast::ExprId,
        right: ast::ExprId,
        span: Span,
    ) -> ExprId {
        // No hint reaches the operands, so nothing outside need try them again.
        let questions = self.open_questions;
        let mut operands = self.pair(left, right);
        self.open_questions = questions;
        let [mut a, mut b] = operands.map(|operand| self.type_of(operand));
        if a != b && self.types.payload(a).or(self.types.payload(b)).is_none() {
            operands = operands.map(|operand| self.view(operand));
            [a, b] = operands.map(|operand| self.type_of(operand));
        }
        if !a.is_primitive() && self.types.has_error(a)
            || !b.is_primitive() && self.types.has_error(b)
        {
            return self.poison(span);
        }
        let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        let Some(ty) = self.session.join(a, b).filter(|ty| is_equality || ty.is_number()) else {
            return self.refuse_operands(op, a, b, span);
        };
        let has_nil =
            operands.iter().any(|&operand| matches!(self.node(operand).kind, ExprKind::Nil));
        if !ty.is_primitive() && !has_nil && !self.require_comparable(ty, span) {
            return self.poison(span);
        }
        let [left, right] = operands.map(|operand| self.coerce(operand, ty));
        match self.as_scalar(left).and_then(|a| Some((a, self.as_scalar(right)?))) {
            Some((a, b)) => {
                self.scalar(self.session.fold_comparison(op, ty, a, b).into(), Type::BOOL, span)
            }
            None => self.add(ExprKind::Compare(op, left, right), Type::BOOL, span),
        }
    }

    /// Checks that `==` applies to a type and to all that it holds.
    pub(super) fn require_comparable(&mut self, whole: Type, span: Span) -> bool {
        let (mut seen, mut unvisited) = (FxHashSet::default(), Vec::new());
        let mut next = Some(whole);
        while let Some(ty) = next {
            match (self.types.kind(ty), self.types.as_slice(ty)) {
                (TypeKind::Error, _) => return false,
                (TypeKind::Void | TypeKind::Never | TypeKind::Vector | TypeKind::Opaque, _) => {
                    let holder = if ty == whole {
                        String::new()
                    } else {
                        format!(", which `{}` holds", self.name(whole))
                    };
                    self.error(span, format!("`==` does not apply to `{}`{holder}", self.name(ty)));
                    return false;
                }
                (_, Some((pointer, element))) if pointer.kind != PointerKind::Raw => {
                    unvisited.push(element)
                }
                (TypeKind::Array(part, _) | TypeKind::Optional(part), _) => unvisited.push(part),
                (TypeKind::Named(..), _) if !self.session.is_enumeration(ty) && seen.insert(ty) => {
                    match self.session.slice_field(ty) {
                        Some((_, slice)) => unvisited.push(slice),
                        None => unvisited.extend(self.session.field_types(ty)),
                    }
                }
                _ => {}
            }
            next = unvisited.pop();
        }
        true
    }
}
