//! Statements other than loops.

use radc_syntax::Name;
use radc_syntax::Span;
use radc_syntax::ast::{
    self, BinaryOp, BindingMode, ExprKind as Written, Ident, Mutability, PatternKind, PointerKind,
    StmtKind,
};

use super::Checker;
use super::expr::Usage;
use super::places::Root;
use crate::Type;
use crate::analysis::Source;
use crate::typed::{Branch, DeferKind, ExprId, ExprKind, Step, Stmt, StmtId};

/// Deferred code may be copied for each way out, so its nesting multiplies.
const MAX_DEFER_DEPTH: u32 = 8;

impl Checker<'_> {
    pub(super) fn stmt(&mut self, id: ast::StmtId) -> StmtId {
        let ast::Stmt { kind, span } = self.tree[id];
        let stmt = match self.descend(span) {
            Some(_level) => self.stmt_of_kind(kind, span),
            None => Stmt::Block(Default::default()),
        };
        self.diverges |= matches!(
            stmt,
            Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return(_) | Stmt::Throw(_) | Stmt::Panic(..)
        );
        let checked = self.work.body.stmts.add(stmt);
        self.work.body.stmt_spans.add((checked, span));
        checked
    }

    #[inline(always)]
    fn stmt_of_kind(&mut self, kind: StmtKind, span: Span) -> Stmt {
        let tree = self.tree;
        match kind {
            StmtKind::Block(stmts) => self.block(&tree[stmts]),
            StmtKind::Expr(expr) => self.expr_stmt(expr),
            StmtKind::Let(declaration) => self.let_stmt(&tree[declaration], span),
            StmtKind::LetCase(test, otherwise) => {
                // The block comes first, so that it does not see the bindings.
                let otherwise = self.leaving_block(otherwise);
                Stmt::LetElse(self.expr(test, None), otherwise)
            }
            StmtKind::Set(op, place, value) => self.set(op, place, value, span),
            StmtKind::If(branches, otherwise) => self.if_stmt(&tree[branches], otherwise),
            StmtKind::While(..) | StmtKind::Loop(_) | StmtKind::For(_) => {
                self.loop_stmt(kind, None)
            }
            StmtKind::Labelled(label, inner) => self.loop_stmt(tree[inner].kind, Some(label)),
            StmtKind::Break(label) => Stmt::Break(self.break_target(label, span)),
            StmtKind::Continue(label) => {
                Stmt::Continue(self.enclosing_loop(label, span).unwrap_or(u32::MAX))
            }
            StmtKind::Defer(kind, deferred) => self.defer(kind, deferred, span),
            StmtKind::Return(value) => self.return_stmt(value, span),
            StmtKind::Throw(error) => self.throw(error, span),
            StmtKind::Panic(message) => Stmt::Panic(self.message(message), span),
            StmtKind::Assert(condition, message) => {
                let condition = self.expect(condition, Type::BOOL);
                Stmt::Assert(condition, self.optionally(|checker| checker.message(message)).0, span)
            }
        }
    }

    fn block(&mut self, stmts: &[ast::StmtId]) -> Stmt {
        let scope = self.open_scope();
        self.context.block_depth = self.context.scope_depth;
        let list = self.work.body.stmt_lists.begin();
        let mut was_reached = !self.diverges;
        for &stmt in stmts {
            let ast::Stmt { kind, span } = self.tree[stmt];
            if self.diverges
                && !matches!(kind, ast::StmtKind::Block(list) if list.is_empty())
                && std::mem::take(&mut was_reached)
            {
                self.session
                    .warn(self.module, radc_syntax::Problem::new(span, "this is never reached"));
            }
            let stmt = self.stmt(stmt);
            self.work.body.stmt_lists.push(stmt);
        }
        self.close_scope(scope);
        Stmt::Block(self.work.body.stmt_lists.finish(list))
    }

    fn message(&mut self, message: Option<ast::ExprId>) -> Option<ExprId> {
        message.map(|message| self.expect(message, self.types.text(PointerKind::Borrow)))
    }

    fn expr_stmt(&mut self, written: ast::ExprId) -> Stmt {
        let mut inner = self.ungrouped(written);
        while let Written::Unsafe(value) = self.tree[inner].kind {
            inner = self.ungrouped(value);
        }
        let checked = self.used(written, Usage::Dropped);
        let help = match self.tree[inner].kind {
            Written::Call(..) | Written::Try(..) | Written::Catch(..) | Written::Builtin(..) => {
                return Stmt::Expr(checked);
            }
            Written::Match(..) | Written::UnsafeBlock(_) => return Stmt::Expr(checked),
            _ if self.type_of(checked) == Type::ERROR => return Stmt::Expr(checked),
            Written::Binary(BinaryOp::Equal, ..) => "to assign, write `set x = value;`",
            _ => "to drop a value, write `let _ = value;`",
        };
        Stmt::Expr(self.refuse_with_help(
            self.tree[written].span,
            "only a call or a `try` can stand as a statement",
            help,
        ))
    }

    /// Refuses to keep the result of something that has none.
    pub(super) fn require_value(&mut self, ty: Type, span: Span) -> Type {
        if ty != Type::VOID {
            return ty;
        }
        self.error(span, "this gives no value to keep");
        Type::ERROR
    }

    /// The block after `let … else`.
    fn leaving_block(&mut self, block: ast::StmtId) -> StmtId {
        let (checked, falls_through) = self.optionally(|checker| checker.stmt(block));
        if falls_through {
            self.error(self.tree[block].span, "the block of `let … else` must not fall through")
                .help("leave it with `return`, `throw`, `break`, `continue` or `panic`");
        }
        checked
    }

    fn let_stmt(&mut self, declaration: &ast::Let, span: Span) -> Stmt {
        let ast::Let { align, binding, ty, value, otherwise } = *declaration;
        let declared = ty.map(|written| self.value_type(written));
        let align = align.map(|written| self.alignment(written));
        let ast::Pattern { kind: PatternKind::Binding(mode, name), span: name_span } =
            self.tree[binding]
        else {
            unreachable!("the grammar allows only a binding here");
        };
        let stmt = match value.zip(otherwise) {
            Some((value, otherwise)) => self.let_else(binding, declared, value, otherwise, span),
            None => self.plain_let(Ident { name, span: name_span }, mode, declared, value),
        };
        if let Some((align, local)) = align.zip(self.local_named(name)) {
            self.work.body.locals[local].align = align;
        }
        stmt
    }

    fn let_else(
        &mut self,
        binding: ast::PatternId,
        declared: Option<Type>,
        value: ast::ExprId,
        otherwise: ast::StmtId,
        span: Span,
    ) -> Stmt {
        let wanted = declared.map(|payload| self.types.optional(payload));
        let mut subject = self.expr(value, wanted);
        let found = self.type_of(subject);
        if let Some(wanted) =
            wanted.filter(|&wanted| wanted != found && self.types.payload(found).is_some())
        {
            subject = self.consume(subject);
            subject = self.coerce(subject, wanted);
        }
        let otherwise = self.leaving_block(otherwise);
        Stmt::LetElse(self.unwrapping_test(subject, binding, span), otherwise)
    }

    fn plain_let(
        &mut self,
        ident: Ident,
        mode: BindingMode,
        declared: Option<Type>,
        value: Option<ast::ExprId>,
    ) -> Stmt {
        let value = match (value, declared) {
            (Some(value), None) if ident.name == Name::UNDERSCORE => {
                return Stmt::Expr(self.expr(value, None));
            }
            (Some(value), None) => Some(self.value(value, None)),
            (Some(value), Some(ty)) => Some(self.expect(value, ty)),
            (None, _) => None,
        };
        let mut ty = match (declared, value.map(|value| self.node(value))) {
            (Some(ty), _) => self.require_room(ty, ident.span),
            (None, Some(value)) => self.require_value(value.ty, value.span),
            (None, None) => {
                self.error(ident.span, "a variable without a value needs a type");
                Type::ERROR
            }
        };
        if matches!(mode, BindingMode::Reference(_)) {
            self.error(ident.span, "`ref` binds only in patterns and loops")
                .help("write `let x = &place;`");
            ty = Type::ERROR;
        }
        let id = self.declare(ident, ty);
        let local = &mut self.work.body.locals[id];
        (local.is_mutable, local.is_late) =
            (mode == BindingMode::Value(Mutability::Mutable), value.is_none());
        if let Some(value) = value {
            self.note_flow(Some(id), Source::Value(value), self.node(value).span);
        }
        Stmt::Let(id, value)
    }

    fn set(
        &mut self,
        op: Option<BinaryOp>,
        place: ast::ExprId,
        value: ast::ExprId,
        span: Span,
    ) -> Stmt {
        let mut place = self.expr(place, None);
        let (node, access) = (self.node(place), self.access(place));
        match (node.kind, access.root) {
            _ if node.ty == Type::ERROR => {}
            (ExprKind::Local(local), _) if op.is_none() && self.work.body[local].is_late => {}
            (ExprKind::Length(_) | ExprKind::Start(_), _) => {
                place = self.refuse_with_help(
                    node.span,
                    "a slice's `len` and `ptr` cannot be set",
                    "set the whole slice, as in `set s = &s[..n];`",
                );
            }
            (_, Root::Temporary) => {
                place = self.refuse(node.span, "this is a value, not a place to set")
            }
            _ => self.require_writable(access, node.span, "set this"),
        }
        let ty = self.type_of(place);
        let Some(op) = op else {
            let value = self.expect(value, ty);
            if let ExprKind::Local(local) = node.kind {
                self.note_flow(Some(local), Source::Value(value), self.node(value).span);
            }
            return Stmt::Set(place, value);
        };
        let mut operand = self.right_operand(op, ty, value);
        if !op.is_shift() && ty.is_number() {
            operand = self.coerce(operand, ty);
        }
        self.accepts_operands(op, ty, &mut operand, span);
        Stmt::Update(place, Step { op, operand })
    }

    fn if_stmt(&mut self, written: &[ast::Branch], otherwise: Option<ast::StmtId>) -> Stmt {
        let branches = self.work.body.branches.begin();
        let (mut falls_through, mut first_diverges) = (false, None);
        for branch in written {
            let scope = self.open_scope();
            let condition = self.expect(branch.condition, Type::BOOL);
            self.diverges = *first_diverges.get_or_insert(self.diverges);
            let (body, is_open) = self.optionally(|checker| checker.stmt(branch.body));
            self.close_scope(scope);
            falls_through |= is_open;
            self.work.body.branches.push(Branch { condition, body });
        }
        let (otherwise, is_open) =
            self.optionally(|checker| otherwise.map(|block| checker.stmt(block)));
        self.diverges |= !falls_through && !is_open;
        Stmt::If(self.work.body.branches.finish(branches), otherwise)
    }

    fn defer(&mut self, kind: DeferKind, deferred: ast::StmtId, span: Span) -> Stmt {
        let outer = self.context;
        if outer.defer_depth == MAX_DEFER_DEPTH {
            self.error(span, format!("deferred code nests more than {MAX_DEFER_DEPTH} deep"));
            return Stmt::Block(Default::default());
        }
        self.context.loops_outside_defer = Some(self.work.loops.len());
        self.context.defer_depth += 1;
        let (block, _) = self.optionally(|checker| checker.block(&[deferred]));
        self.context = outer;
        Stmt::Defer(kind, self.work.body.stmts.add(block))
    }

    fn return_stmt(&mut self, value: Option<ast::ExprId>, span: Span) -> Stmt {
        match (value, self.result) {
            _ if self.context.loops_outside_defer.is_some() => {
                self.error(span, "`return` cannot leave deferred code");
            }
            (None, Type::VOID | Type::ERROR) | (Some(_), _) => {}
            (None, Type::NEVER) => {
                self.error(span, "a function whose result is `!` cannot return");
            }
            (None, result) => {
                self.error(
                    span,
                    format!(
                        "this function returns `{}`, so `return` needs a value",
                        self.name(result)
                    ),
                );
            }
        }
        let value = value.map(|value| self.expect(value, self.result));
        if let Some(value) = value {
            self.note_flow(None, Source::Value(value), self.node(value).span);
        }
        Stmt::Return(value)
    }
}
