//! Checks written types, constants and function bodies, and builds their typed trees.
//!
//! Types flow down as hints and up as results. A hint only settles what would otherwise be open (the
//! type of a literal, a type argument); whoever needs a certain type then calls `coerce`. A generic
//! body is checked once for each list of type arguments, so no parameter is ever seen in one.

mod branches;
mod builtins;
mod calls;
mod coerce;
mod declarations;
mod errors;
mod expr;
mod fields;
mod format;
mod guards;
mod infer;
mod literals;
mod loops;
mod methods;
mod operators;
mod paths;
mod patterns;
mod places;
mod records;
mod stmt;
mod written;

use radc_activity::Activity;
use radc_syntax::ast::{self, FunctionBody, Ident, Safety, Tree};
use radc_syntax::{Name, Problem, Span};
use rustc_hash::FxHashMap;

pub use format::{Printer, Spec};

use crate::analysis::{self, Flow};
use crate::items::Method;
use crate::queries::Level;
use crate::report::Severity;
use crate::session::lock;
use crate::typed::{Body, Expr, ExprId, ExprKind, Local, LocalId, StmtId, Use};
use crate::{DefId, FunctionId, ModuleId, Session, Spot, Subject, Type, TypeList, Types};

/// How deep expressions, statements, types and patterns may nest, with or without brackets.
const MAX_DEPTH: u32 = 4000;

/// The buffers of one thread, which hold the last function that it checked.
#[derive(Default)]
pub struct Workspace {
    body: Body,
    uses: Vec<Use>,
    flows: Vec<Flow>,
    /// The local that each name stands for, by the name's number.
    bindings: Vec<Option<LocalId>>,
    /// The names bound in the open scopes, each with what it stood for before.
    shadowed: Vec<(Name, Option<LocalId>)>,
    loops: Vec<loops::Loop>,
    /// The operators of the chains being checked.
    spine: Vec<(ast::BinaryOp, ast::ExprId)>,
    /// What a module finds for a method of a type, where that is no error.
    methods: FxHashMap<(Type, Name, ModuleId), Option<Method>>,
}

impl Workspace {
    /// The typed tree.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// The functions that it uses, but for the user's plain ones, which are always checked.
    pub fn uses(&self) -> &[Use] {
        &self.uses
    }
}

/// Checks the parts of one item, for one list of type arguments. It reports when it is dropped.
pub struct Checker<'s> {
    session: &'s Session,
    types: &'s Types,
    def: DefId,
    module: ModuleId,
    tree: &'s Tree,
    args: &'s [Type],
    function: Option<FunctionId>,
    work: Workspace,
    problems: Vec<Problem>,
    /// How many of the problems are for want of a hint.
    open_questions: u32,
    /// How many type parameters have been named, in a declaration.
    parameters_named: u32,
    /// How deep the thread was when this checker began.
    base_depth: u32,
    context: Context,
    /// Whether the point being checked is never reached.
    diverges: bool,
    result: Type,
    throws: &'s [Type],
}

/// What encloses the point being checked.
#[derive(Clone, Copy, Default)]
struct Context {
    safety: Safety,
    /// How many scopes enclose it, and how many enclose its block's statements.
    scope_depth: u32,
    block_depth: u32,
    /// Inside deferred code, how many loops lie outside that.
    loops_outside_defer: Option<usize>,
    /// How many `defer`s enclose it.
    defer_depth: u32,
    guard: Option<guards::Guard>,
    is_constant: bool,
    /// Whether this is the type that an instance or method is for, whose bounds cannot be asked yet.
    is_subject: bool,
}

/// The state to go back to at the end of a scope.
struct Scope {
    shadowed: usize,
    context: Context,
}

impl Session {
    /// Checks a function and leaves its tree in the workspace. Gives its block, if it has a sound one.
    pub fn check_function(
        &self,
        function: FunctionId,
        workspace: &mut Workspace,
    ) -> Option<StmtId> {
        let _activity = Activity::start("check", self.def_name(self.function_def(function)));
        self.mark_checked(function);
        let mut checker = Checker::for_function(self, function);
        std::mem::swap(&mut checker.work, workspace);
        let block = checker.function_body(function);
        std::mem::swap(&mut checker.work, workspace);
        block.filter(|_| checker.problems.is_empty())
    }
}

impl Drop for Checker<'_> {
    fn drop(&mut self) {
        for problem in self.problems.drain(..) {
            self.session.record(Severity::Ordinary, self.module, self.function, problem);
        }
        if !self.work.uses.is_empty() {
            let uses = self.work.uses.iter().map(|&used| (self.module, used));
            lock(&self.session.worklist).in_constants.extend(uses);
        }
    }
}

impl<'s> Checker<'s> {
    pub fn new(session: &'s Session, id: DefId, args: TypeList) -> Checker<'s> {
        let def = session.def(id);
        Checker {
            session,
            types: &session.types,
            def: id,
            module: def.module,
            tree: session.tree(def),
            args: session.types.items(args),
            function: None,
            work: Workspace::default(),
            problems: Vec::new(),
            open_questions: 0,
            parameters_named: 0,
            base_depth: Level::depth(),
            context: Context::default(),
            diverges: false,
            result: Type::VOID,
            throws: &[],
        }
    }

    /// A checker in which the item's type parameters stand for themselves.
    pub fn for_declaration(session: &'s Session, id: DefId) -> Checker<'s> {
        Checker::new(session, id, session.generics(id).identity)
    }

    pub fn for_function(session: &'s Session, function: FunctionId) -> Checker<'s> {
        let mut checker =
            Checker::new(session, session.function_def(function), session.function_args(function));
        checker.function = Some(function);
        checker
    }

    fn function_body(&mut self, id: FunctionId) -> Option<StmtId> {
        self.work.body.clear();
        self.work.uses.clear();
        self.work.flows.clear();
        let (def, signature) = (self.session.def(self.def), self.session.signature(id));
        let function = def.as_function()?;
        let params = self.types.items(signature.params);
        (self.result, self.throws) = (signature.result, self.types.items(signature.throws));
        self.context.safety = def.item.modifiers.safety;

        let scope = self.open_scope();
        self.declare_parameters(function, params);
        self.require_room(self.result, def.item.ident.span);
        let block = match function.body {
            FunctionBody::Block(block) => Some(self.stmt(block)),
            _ => None,
        };
        self.close_scope(scope);

        let block = block?;
        if !self.diverges && !matches!(self.result, Type::VOID | Type::ERROR) {
            self.report_open_end();
        }
        self.warn_of_unused_locals(params.len());
        analysis::check_moves(self.session, &self.work.body, block, &mut self.problems);
        analysis::check_borrows(
            self.session,
            &self.work.body,
            &self.work.flows,
            &mut self.problems,
        );
        Some(block)
    }

    fn declare_parameters(&mut self, function: &ast::Function, params: &[Type]) {
        let receiver = function.receiver.map(|receiver| &self.tree[receiver]);
        let written = receiver.into_iter().chain(&self.tree[function.params]);
        for (param, index) in written.zip(0..) {
            if self.local_named(param.ident.name).is_some() {
                self.error(
                    param.ident.span,
                    format!("there are two parameters `{}`", self.text(param.ident.name)),
                );
            }
            let ty = params.get(index).copied().unwrap_or(Type::ERROR);
            let ty = self.require_room(ty, param.ident.span);
            self.declare(param.ident, ty);
        }
    }

    fn report_open_end(&mut self) {
        let def = self.session.def(self.def);
        let (name, result) = (self.text(def.item.ident.name), self.name(self.result));
        let end = Span::new(def.item.span.end - 1, def.item.span.end);
        let message = match self.result {
            Type::NEVER => format!("`{name}` must never return, but it can reach its end"),
            _ => format!("`{name}` can reach its end without returning `{result}`"),
        };
        self.error(def.item.ident.span, message).related(end, "it can get here");
    }

    fn warn_of_unused_locals(&self, parameter_count: usize) {
        for local in
            self.work.body.locals().iter().skip(parameter_count).filter(|local| !local.is_named)
        {
            let name = self.text(local.name);
            if !name.starts_with('_') {
                let mut problem = Problem::new(local.span, format!("`{name}` is never used"));
                problem.help("write `_`, or start its name with `_`");
                self.session.warn(self.module, problem);
            }
        }
    }

    /// The local that a use of a name stands for.
    #[inline]
    fn name_local(&mut self, name: Name, at: Span) -> Option<LocalId> {
        let local = self.local_named(name)?;
        self.work.body.locals[local].is_named = true;
        self.mention_local(local, at);
        Some(local)
    }

    #[inline]
    fn mention_local(&self, local: LocalId, at: Span) {
        self.session.mention(self.module, at, || {
            let Local { span, ty, .. } = self.work.body[local];
            (Spot { module: self.module, span }, Subject::Local(ty))
        });
    }

    fn text(&self, name: Name) -> &'s str {
        self.session.text(name)
    }

    fn name(&self, ty: Type) -> String {
        self.session.type_name(ty)
    }

    #[cold]
    fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Problem {
        self.problems.push_mut(Problem::new(span, message))
    }

    /// Reports an error, and gives a node that causes no more.
    #[cold]
    fn refuse(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.error(span, message);
        self.poison(span)
    }

    #[cold]
    fn refuse_with_help(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> ExprId {
        self.error(span, message).help(help);
        self.poison(span)
    }

    /// Refuses an operand for its type, unless that is itself in error.
    #[cold]
    fn refuse_type(&mut self, operand: ExprId, message: impl FnOnce(String) -> String) -> ExprId {
        let Expr { ty, span, .. } = self.node(operand);
        if self.types.has_error(ty) {
            self.poison(span)
        } else {
            self.refuse(span, message(self.name(ty)))
        }
    }

    fn poison(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Error, Type::ERROR, span)
    }

    #[inline]
    fn add(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        self.diverges |= ty == Type::NEVER;
        self.work.body.exprs.add(Expr { kind, ty, span })
    }

    #[inline]
    fn node(&self, id: ExprId) -> Expr {
        self.work.body[id]
    }

    #[inline]
    fn type_of(&self, id: ExprId) -> Type {
        self.work.body[id].ty
    }

    /// Goes one level deeper, if the limit allows.
    #[inline]
    fn descend(&mut self, span: Span) -> Option<Level> {
        if Level::depth() - self.base_depth >= MAX_DEPTH {
            self.error(span, format!("this nests more than {MAX_DEPTH} deep"));
            return None;
        }
        Some(Level::enter())
    }

    fn require_unsafe(&mut self, span: Span, what: &str) {
        if self.context.safety == Safety::Safe {
            self.error(span, format!("{what} needs unsafe code")).help("put it in `unsafe { … }`");
        }
    }

    fn note_use(&mut self, function: FunctionId, span: Span) {
        let module = self.session.def(self.session.function_def(function)).module;
        if self.session.is_generic_instance(function) || !self.session.is_user(module) {
            self.work.uses.push(Use { function, span });
        }
    }

    #[inline]
    fn open_scope(&mut self) -> Scope {
        let scope = Scope { shadowed: self.work.shadowed.len(), context: self.context };
        self.context.scope_depth += 1;
        scope
    }

    #[inline]
    fn close_scope(&mut self, scope: Scope) {
        for (name, earlier) in self.work.shadowed.drain(scope.shadowed..).rev() {
            self.work.bindings[name.index()] = earlier;
        }
        self.context = scope.context;
    }

    /// Adds an immutable local to the innermost scope.
    fn declare(&mut self, Ident { name, span }: Ident, ty: Type) -> LocalId {
        let local = self.work.body.locals.add(Local {
            name,
            span,
            ty,
            align: 1,
            is_mutable: false,
            is_late: false,
            is_addressed: false,
            is_lent_mutably: false,
            depth: self.context.scope_depth,
            is_named: false,
        });
        if name != Name::UNDERSCORE {
            self.mention_local(local, span);
            if self.work.bindings.len() <= name.index() {
                self.work.bindings.resize(name.index() + 1, None);
            }
            self.work.shadowed.push((name, self.work.bindings[name.index()].replace(local)));
        }
        local
    }

    #[inline]
    fn local_named(&self, name: Name) -> Option<LocalId> {
        *self.work.bindings.get(name.index())?
    }
}
