//! `try`, `catch` and `throw`.

use radc_syntax::Span;
use radc_syntax::ast::{self, TryKind};

use super::Checker;
use super::expr::Usage;
use super::literals::Literal;
use crate::Type;
use crate::typed::{ExprId, ExprKind, Handler, Stmt};

impl Checker<'_> {
    pub(super) fn try_expr(
        &mut self,
        kind: TryKind,
        operand: ast::ExprId,
        written: &[ast::Handler],
        usage: Usage,
        span: Span,
    ) -> ExprId {
        let hint = match kind {
            TryKind::Optional => usage.hint().and_then(|hint| self.types.payload(hint)),
            _ => usage.hint(),
        };
        let call = self.tried_call(operand, hint);
        let (errors, mut result) = (self.work.body.errors_of(self.types, call), self.type_of(call));
        if errors.is_empty() && result != Type::ERROR {
            self.error(span, "this call cannot throw").help("leave out `try`");
            result = Type::ERROR;
        }
        // A call that never returns may still throw, and what becomes of that is decided below.
        self.diverges &= result != Type::NEVER;

        let mut uncaught: Vec<Type> = errors.to_vec();
        let needs_value =
            usage != Usage::Dropped && !matches!(result, Type::VOID | Type::NEVER | Type::ERROR);
        let mut goes_on = kind == TryKind::Optional;
        let handlers = self.work.body.handlers.begin();
        for handler in written {
            let (checked, falls_through) = self.handler(handler, errors, &mut uncaught);
            if falls_through && needs_value {
                let advice = "leave it with `return`, `throw`, `break`, `continue` or `panic`; \
                    or write `try? f() ?? fallback`";
                self.error(handler.span, "this `catch` block falls through, but a value is needed")
                    .help(advice);
            }
            goes_on |= falls_through;
            self.work.body.handlers.push(checked);
        }
        if kind == TryKind::PassOn {
            uncaught.into_iter().for_each(|error| self.require_listed(error, span));
        }
        let ty = match (kind, result) {
            (TryKind::Optional, Type::VOID | Type::NEVER) => Type::BOOL,
            (TryKind::Optional, _) => self.types.optional(result),
            (_, Type::NEVER) if goes_on => Type::VOID,
            _ => result,
        };
        let handlers = self.work.body.handlers.finish(handlers);
        self.add(ExprKind::Try(kind, call, handlers), ty, span)
    }

    fn tried_call(&mut self, operand: ast::ExprId, hint: Option<Type>) -> ExprId {
        match self.tree[self.ungrouped(operand)] {
            ast::Expr { kind: ast::ExprKind::Call(callee, args), span } => {
                self.call(callee, &self.tree[args], hint, span)
            }
            ast::Expr { span, .. } => self.refuse_with_help(
                span,
                "`try` needs a call directly after it",
                "to use a part of the result, write `(try f()).x`",
            ),
        }
    }

    /// Checks one `catch`, takes what it catches out of `uncaught`, and says whether it falls through.
    fn handler(
        &mut self,
        written: &ast::Handler,
        errors: &[Type],
        uncaught: &mut Vec<Type>,
    ) -> (Handler, bool) {
        let mut ty = match (written.ty, errors) {
            (Some(ty), _) => self.value_type(ty),
            (None, &[only]) => only,
            (None, _) => Type::ERROR,
        };
        let span = written.ty.map_or(written.span, |ty| self.tree[ty].span);
        let error = errors.iter().position(|&error| error == ty).map(|index| index as u32);
        let complaint = match (written.ty, written.binding) {
            _ if errors.is_empty() => None,
            (Some(_), _) if ty == Type::ERROR => None,
            (Some(_), _) if error.is_none() => {
                Some(format!("this call cannot throw `{}`", self.name(ty)))
            }
            (Some(_), _) if !uncaught.contains(&ty) => {
                Some(format!("`{}` is already caught", self.name(ty)))
            }
            (None, Some(_)) if errors.len() > 1 => Some(format!(
                "this call throws `{}`, so write `catch e as Type`",
                self.session.type_names(errors)
            )),
            _ => None,
        };
        if let Some(complaint) = complaint {
            self.error(span, complaint);
            ty = Type::ERROR;
        }
        uncaught.retain(|&other| other != ty && ty != Type::ERROR);
        let scope = self.open_scope();
        let binding = written.binding.map(|ident| self.declare(ident, ty));
        let (body, falls_through) = self.optionally(|checker| checker.stmt(written.body));
        self.close_scope(scope);
        (Handler { error, binding, body }, falls_through)
    }

    /// Checks that an error may leave the function from here.
    fn require_listed(&mut self, error: Type, span: Span) {
        if self.context.loops_outside_defer.is_some() {
            self.error(span, "an error cannot leave deferred code")
                .help("handle it with `catch`, `try?` or `try!`");
        } else if !self.throws.contains(&error)
            && !self.throws.contains(&Type::ERROR)
            && !self.types.has_error(error)
        {
            let name = self.name(error);
            self.error(span, format!("this function does not list the error `{name}`"))
                .help(format!("add `throws ({name})` to its signature, or handle the error"));
        }
    }

    pub(super) fn throw(&mut self, written: ast::ExprId, span: Span) -> Stmt {
        let hint = match (self.throws, self.literal(written)) {
            (&[only], _) => Some(only),
            (all, Some(Literal::Number(default))) if !all.contains(&default) => {
                all.iter().copied().find(|&ty| self.number_type(default, Some(ty)) == ty)
            }
            _ => None,
        };
        let error = self.value(written, hint);
        let found = self.type_of(error);
        let mut suitable =
            self.throws.iter().copied().filter(|&listed| self.session.converts(found, listed));
        let ty = match (suitable.next(), suitable.next()) {
            (Some(only), None) => only,
            _ => found,
        };
        self.require_listed(ty, span);
        Stmt::Throw(self.coerce(error, ty))
    }
}
