//! Loops, and the statements that leave them.

use radc_syntax::ast::{self, BindingMode, Ident, Mutability, PatternKind, RangeKind, StmtKind};
use radc_syntax::{Name, Span};

use super::Checker;
use crate::Type;
use crate::analysis::Source;
use crate::typed::{LocalId, Pattern, Stmt, StmtId};

/// A loop whose body is being checked.
pub struct Loop {
    label: Option<Name>,
    has_break: bool,
}

impl Checker<'_> {
    pub(super) fn loop_stmt(&mut self, kind: StmtKind, label: Option<Name>) -> Stmt {
        let scope = self.open_scope();
        let stmt = match kind {
            StmtKind::While(condition, body) => {
                // Each round makes the head's temporaries anew.
                self.context.block_depth = self.context.scope_depth;
                let condition = self.expect(condition, Type::BOOL);
                Stmt::Loop(Some(condition), self.loop_body(body, label).0)
            }
            StmtKind::Loop(body) => {
                let (body, has_break) = self.loop_body(body, label);
                self.diverges |= !has_break;
                Stmt::Loop(None, body)
            }
            StmtKind::For(written) => match self.tree[written].end {
                Some((kind, end)) => self.count(&self.tree[written], kind, end, label),
                None => self.each(&self.tree[written], label),
            },
            _ => unreachable!("only loops have labels"),
        };
        self.close_scope(scope);
        stmt
    }

    /// Checks a loop's block, and says whether a `break` leaves the loop.
    fn loop_body(&mut self, body: ast::StmtId, label: Option<Name>) -> (StmtId, bool) {
        self.work.loops.push(Loop { label, has_break: false });
        let (body, _) = self.optionally(|checker| checker.stmt(body));
        (body, self.work.loops.pop().is_some_and(|ended| ended.has_break))
    }

    fn loop_binding(&self, written: &ast::For) -> (BindingMode, Ident) {
        match self.tree[written.binding] {
            ast::Pattern { kind: PatternKind::Binding(mode, name), span } => {
                (mode, Ident { name, span })
            }
            _ => unreachable!("the grammar allows only a binding here"),
        }
    }

    fn declare_binding(&mut self, ident: Ident, mode: BindingMode, ty: Type) -> LocalId {
        let local = self.declare(ident, ty);
        self.work.body.locals[local].is_mutable = mode == BindingMode::Value(Mutability::Mutable);
        local
    }

    fn count(
        &mut self,
        written: &ast::For,
        kind: RangeKind,
        end: ast::ExprId,
        label: Option<Name>,
    ) -> Stmt {
        let mut bounds = self.pair(written.source, end);
        let mut ty = self.unite(&mut bounds, None);
        if !ty.is_integer() && !self.types.has_error(ty) {
            self.refuse_type(bounds[0], |ty| format!("a range counts in integers, not `{ty}`"));
            ty = Type::ERROR;
        }
        let (mode, ident) = self.loop_binding(written);
        if matches!(mode, BindingMode::Reference(_)) {
            self.error(ident.span, "a range has no elements for `ref` to point to");
        }
        let local = self.declare_binding(ident, mode, ty);
        if let Some(index) = written.index {
            self.error(index.span, "a range gives one number at each step, and no index");
            self.declare(index, Type::ERROR);
        }
        Stmt::Count { local, bounds, kind, body: self.loop_body(written.body, label).0 }
    }

    fn each(&mut self, written: &ast::For, label: Option<Name>) -> Stmt {
        let (source, ty) = self.collection(written.source, None, "looped over");
        let (mode, ident) = self.loop_binding(written);
        let element = match mode {
            _ if ident.name == Name::UNDERSCORE => Pattern::Any,
            BindingMode::Reference(mutability) if ty != Type::ERROR => {
                let pointer = self.lend(self.element_access(source), mutability, ty, ident.span);
                let local = self.declare(ident, pointer);
                self.note_flow(Some(local), Source::Elements(source), ident.span);
                Pattern::Lend(local)
            }
            _ => {
                if !self.types.is_copy(ty) {
                    let help = format!("write `for ref {}`", self.text(ident.name));
                    self.error(
                        ident.span,
                        format!(
                            "`{}` is not `Copy`, so the loop cannot copy each element",
                            self.name(ty)
                        ),
                    )
                    .help(help);
                }
                Pattern::Bind(self.declare_binding(ident, mode, ty))
            }
        };
        let element = self.work.body.patterns.add(element);
        let index = written.index.map(|index| self.declare(index, Type::U32));
        Stmt::Each { source, element, index, body: self.loop_body(written.body, label).0 }
    }

    /// How many loops out from the innermost a `break` or `continue` goes.
    pub(super) fn enclosing_loop(&mut self, label: Option<Name>, span: Span) -> Option<u32> {
        let found = self.work.loops.iter().rposition(|open| label.is_none() || open.label == label);
        let message = match (found, label) {
            (Some(index), _) if index >= self.context.loops_outside_defer.unwrap_or(0) => {
                return Some((self.work.loops.len() - 1 - index) as u32);
            }
            (Some(_), _) => "deferred code cannot leave its own block".into(),
            (None, Some(label)) => format!("no enclosing loop is labelled `{}`", self.text(label)),
            (None, None) => "there is no loop here to leave".into(),
        };
        self.error(span, message);
        None
    }

    pub(super) fn break_target(&mut self, label: Option<Name>, span: Span) -> u32 {
        let Some(levels) = self.enclosing_loop(label, span) else { return u32::MAX };
        let index = self.work.loops.len() - 1 - levels as usize;
        self.work.loops[index].has_break = true;
        levels
    }
}
