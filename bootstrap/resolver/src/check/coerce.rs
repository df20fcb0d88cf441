//! Writes out implicit conversions and casts.

use radc_syntax::Span;
use radc_syntax::ast::{self, Mutability, PointerKind, Safety};

use super::Checker;
use super::literals::Literal;
use crate::typed::{Expr, ExprId, ExprKind};
use crate::{Pointer, Printer, Type, TypeKind};

impl Checker<'_> {
    /// Whether [`coerce`](Checker::coerce) would succeed.
    pub(super) fn accepts(&self, from: Type, to: Type) -> bool {
        self.session.converts(from, to) || self.session.viewed_element(from, to).is_some()
    }

    /// Converts a value implicitly, or reports that it does not.
    #[inline]
    pub(super) fn coerce(&mut self, value: ExprId, to: Type) -> ExprId {
        if self.type_of(value) == to { value } else { self.coerce_other(value, to) }
    }

    fn coerce_other(&mut self, value: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, span, .. } = self.node(value);
        if self.types.has_error(from) || self.types.has_error(to) {
            return self.poison(span);
        }
        if self.session.viewed_element(from, to).is_some() {
            let record = self.dereference(value, span);
            let view = self.view(record);
            return self.coerce(view, to);
        }
        if !self.session.converts(from, to) {
            return self.mismatch(value, to);
        }
        if let Some(payload) = self.types.payload(to)
            && self.session.optional_depth(to) > self.session.optional_depth(from)
        {
            let payload = self.coerce(value, payload);
            return self.add(ExprKind::Wrap(payload), to, span);
        }
        self.convert(value, to, span)
    }

    /// Coerces each value in place, and gives the type back.
    pub(super) fn coerce_all(&mut self, values: &mut [ExprId], to: Type) -> Type {
        values.iter_mut().for_each(|value| *value = self.coerce(*value, to));
        to
    }

    /// A conversion that is known to be allowed.
    pub(super) fn convert(&mut self, value: ExprId, to: Type, span: Span) -> ExprId {
        let from = self.type_of(value);
        if let Some(bits) =
            self.as_scalar(value).and_then(|bits| self.session.fold_cast(from, to, bits))
        {
            return self.scalar(bits, to, span);
        }
        if !to.is_primitive() {
            self.note_table(from, to, span);
        }
        self.add(ExprKind::Convert(value), to, span)
    }

    /// Making a trait object uses every method in its table.
    fn note_table(&mut self, from: Type, to: Type, span: Span) {
        let [from, to] = [from, to].map(|ty| self.types.as_pointer(self.types.innermost(ty)));
        if let Some((from, to)) = from.zip(to)
            && let TypeKind::Object(of) = self.types.kind(to.target)
        {
            for &method in &self.session.trait_table(of).methods {
                if let Some(function) = self.session.implementation(from.target, method) {
                    self.note_use(function, span);
                }
            }
        }
    }

    #[cold]
    pub(super) fn mismatch(&mut self, value: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, span, .. } = self.node(value);
        let message = match (from, to) {
            (Type::VOID, _) => format!("expected `{}`, but this gives no value", self.name(to)),
            (_, Type::VOID) => format!("expected no value, found `{}`", self.name(from)),
            _ => format!("expected `{}`, found `{}`", self.name(to), self.name(from)),
        };
        let help = self.conversion_help(from, to);
        self.error(span, message).help = help;
        self.poison(span)
    }

    fn conversion_help(&self, from: Type, to: Type) -> Option<String> {
        let types = self.types;
        let borrowed = |mutability| types.pointer(PointerKind::Borrow, mutability, from);
        let help = match to {
            _ if from.is_number() && types.innermost(to).is_number() => {
                return Some(format!(
                    "this may lose information, so write `as {}`",
                    self.name(types.innermost(to))
                ));
            }
            _ if types.payload(from).is_some_and(|payload| self.accepts(payload, to)) => {
                "it may be `nil`: unwrap it with `if let`, `let … else`, `??` or `@unwrap`"
            }
            Type::VOID => {
                return Some(format!(
                    "to return it, declare the result with `-> {}`",
                    self.name(from)
                ));
            }
            _ if to == self.result && self.throws.contains(&from) => "to fail, write `throw`",
            _ if to.is_integer() && self.session.as_integer(from).is_some() => {
                return Some(format!("write `as {}`", self.name(to)));
            }
            _ if self.session.printer(from) == Some(Printer::Text)
                && matches!(self.session.printer(to), Some(Printer::Field(_))) =>
            {
                "make a `String` with `std::string::from(text)`"
            }
            Type::BOOL if from.is_number() => "compare it, as in `x != 0`",
            Type::BOOL if types.payload(from).is_some() => "write `x != nil`, or `if let`",
            _ if self.accepts(borrowed(Mutability::ReadOnly), to) => "borrow it with `&`",
            _ if self.accepts(borrowed(Mutability::Mutable), to) => "borrow it with `&mut`",
            _ => return self.pointer_help(types.as_pointer(from)?, to),
        };
        Some(help.into())
    }

    fn pointer_help(&self, from: Pointer, to: Type) -> Option<String> {
        if self.accepts(from.target, to) {
            return Some("read it with `*`".into());
        }
        let to = self.types.as_pointer(self.types.innermost(to))?;
        Some(match (from.kind, self.types.kind(to.target)) {
            _ if from.mutability > to.mutability => {
                "this pointer is read-only: make it with `&mut`".into()
            }
            (PointerKind::Raw, _) if from.kind > to.kind => {
                "a raw pointer becomes a safe one with `as`, in unsafe code".into()
            }
            _ if from.kind > to.kind => {
                "a borrow may point into a stack frame, and a lasting pointer only to a static or \
                the heap"
                    .into()
            }
            (_, TypeKind::Object(of)) => {
                let (name, of) = (self.name(from.target), self.session.def_name(of));
                format!("`{name}` has no instance of `{of}`")
            }
            _ => return None,
        })
    }

    pub(super) fn cast(
        &mut self,
        operand: ast::ExprId,
        written: ast::TypeId,
        span: Span,
    ) -> ExprId {
        let to = self.value_type(written);
        // The operand has no context. These could otherwise never be cast at all.
        let hint = match self.tree[self.ungrouped(operand)].kind {
            ast::ExprKind::Nil | ast::ExprKind::Undefined => Some(to),
            _ if !to.is_primitive()
                && self.types.is_never_null(to)
                && matches!(self.literal(operand), Some(Literal::Number(_))) =>
            {
                Some(Type::USIZE)
            }
            _ => None,
        };
        let value = self.expr(operand, hint);
        let from = self.type_of(value);
        if from.is_number() && to.is_number() {
            return self.convert(value, to, span);
        }
        if self.accepts(from, to) {
            let value = self.consume(value);
            let value = self.coerce(value, to);
            return self.as_temporary(value);
        }
        match self.session.cast_safety(from, to) {
            Some(Safety::Safe) => {}
            Some(Safety::Unsafe) => self.require_unsafe(
                span,
                &format!("a cast from `{}` to `{}`", self.name(from), self.name(to)),
            ),
            None => {
                let help = match (to, self.types.as_slice(from)) {
                    (Type::BOOL, _) if from.is_number() => Some("compare it, as in `x != 0`"),
                    (_, slice) => slice.map(|_| "a slice's address is its `.ptr`"),
                };
                let message =
                    format!("`{}` cannot be cast to `{}`", self.name(from), self.name(to));
                self.error(span, message).help = help.map(String::from);
                return self.poison(span);
            }
        }
        self.convert(value, to, span)
    }
}
