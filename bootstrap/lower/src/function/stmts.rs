//! Statements other than loops.

use radc_resolver::typed::{Branch, ExprId, ExprKind, LocalId, Stmt, StmtId};
use radc_ril::{Exit, Reason};
use radc_syntax::Span;

use super::Lowerer;
use super::conditions::Comparison;
use super::exits::Leaving;
use super::places::{Address, Place, Steadiness};

/// A literal with no more fields than this is evaluated into registers and then stored in its place.
const MAX_STAGED_FIELDS: usize = 12;

impl Lowerer<'_> {
    #[inline]
    pub(super) fn stmt(&mut self, id: StmtId) {
        if self.tracer.is_some() { self.traced_stmt(id) } else { self.plain_stmt(id) }
    }

    pub(super) fn plain_stmt(&mut self, id: StmtId) {
        let body = self.body;
        match body[id] {
            Stmt::Block(stmts) => {
                let floor = self.deferred.len();
                for &stmt in &body[stmts] {
                    if self.b.is_open() {
                        self.stmt(stmt);
                    }
                }
                self.close_scope(floor);
            }
            Stmt::Expr(expr) => self.discard(expr),
            Stmt::Let(local, Some(value)) => self.declare(local, value),
            Stmt::Let(local, None) => {
                self.allocate(local);
            }
            Stmt::LetElse(test, otherwise) => {
                let (passed, failed) = (self.b.block(), self.b.block());
                self.branch(test, passed, failed);
                self.b.switch_to(failed);
                self.stmt(otherwise);
                self.b.exit(Exit::Unreachable);
                self.b.switch_to(passed);
            }
            Stmt::Set(place, value) => self.set(place, value),
            Stmt::Update(place, step) => {
                let (operand, target, ty) =
                    (self.scalar(step.operand), self.place(place), body[place].ty);
                let old = self.read(target, ty)[0];
                let new = self.apply(old, ty, step, operand, body[place].span);
                self.write(target, ty, &[new]);
            }
            Stmt::If(branches, otherwise) => self.if_stmt(&body[branches], otherwise),
            Stmt::Loop(condition, block) => self.while_loop(condition, block),
            Stmt::Count { local, bounds, kind, body } => self.count(local, bounds, kind, body),
            Stmt::Each { source, element, index, body } => self.each(source, element, index, body),
            Stmt::Break(levels) | Stmt::Continue(levels) => {
                let target = self.loops[self.loops.len() - 1 - levels as usize];
                let block =
                    if matches!(body[id], Stmt::Break(_)) { target.done } else { target.next };
                self.leave(block, target.floor, Leaving::Normally);
            }
            Stmt::Defer(kind, block) => self.defer(kind, block),
            Stmt::Return(Some(value)) if self.results.is_value_in_memory => {
                self.store_into(value, Address::at(self.value_address));
                self.return_values(&[]);
            }
            Stmt::Return(value) => {
                let values = value.map(|value| self.parts(value)).unwrap_or_default();
                self.return_values(&values);
            }
            Stmt::Throw(error) => self.throw(error),
            Stmt::Panic(message, span) => self.panic(message, Reason::Panic, span),
            Stmt::Assert(condition, message, span) => self.assert(condition, message, span),
        }
    }

    fn declare(&mut self, local: LocalId, value: ExprId) {
        let declared = self.body[local];
        if self.repr(declared.ty).is_some() {
            let values = self.parts(value);
            return self.initialise(local, Place::Values(values), Steadiness::Scope);
        }
        let kind = self.body[value].kind;
        if kind.is_place() || matches!(kind, ExprKind::Move(..)) {
            let place = self.place(value);
            return self.initialise(local, place, self.steadiness(value));
        }
        let is_table =
            !declared.is_mutable && declared.align == 1 && matches!(kind, ExprKind::Array(_));
        if let Some(table) = is_table.then(|| self.read_only(value)).flatten() {
            self.bind(local, table);
            return;
        }
        let home = self.allocate(local);
        let address = self.in_memory(home, declared.ty);
        self.store_into(value, address);
    }

    /// The value is complete before the place is evaluated or changed, with as few copies as that allows.
    fn set(&mut self, place: ExprId, value: ExprId) {
        let (body, ty) = (self.body, self.body[place].ty);
        if self.repr(ty).is_some() {
            let (values, target) = (self.parts(value), self.place(place));
            return self.write(target, ty, &values);
        }
        let target = |lowerer: &mut Self| {
            let target = lowerer.place(place);
            lowerer.in_memory(target, ty)
        };
        match body[value].kind {
            ExprKind::Nil | ExprKind::Undefined => {
                let address = target(self);
                self.build(value, address);
            }
            ExprKind::Repeat(element) => {
                let (element, address) = (self.repeated(element), target(self));
                self.repeat(element, ty, address);
            }
            ExprKind::Record(variant, fields)
                if fields.len() <= MAX_STAGED_FIELDS
                    && body[fields]
                        .iter()
                        .all(|field| self.repr(body[field.value].ty).is_some()) =>
            {
                let staged: Vec<_> =
                    body[fields].iter().map(|field| self.parts(field.value)).collect();
                let address = target(self);
                let whole = Place::Memory(self.begin_variant(address, ty, variant));
                for (field, values) in body[fields].iter().zip(staged) {
                    let into = self.field(whole, ty, field.field);
                    self.write(into, body[field.value].ty, &values);
                }
            }
            _ => {
                let from =
                    if self.is_quiet(place, 4) { self.place(value) } else { self.snapshot(value) };
                let into = self.place(place);
                self.copy(into, from, ty);
            }
        }
    }

    fn if_stmt(&mut self, branches: &[Branch], otherwise: Option<StmtId>) {
        let done = self.b.block();
        for (index, branch) in branches.iter().enumerate() {
            let is_last = index + 1 == branches.len() && otherwise.is_none();
            let next = if is_last { done } else { self.b.block() };
            self.trace(self.body[branch.condition].span.start);
            self.require(branch.condition, next);
            self.stmt(branch.body);
            self.b.jump(done, &[]);
            self.b.switch_to(next);
        }
        if let Some(block) = otherwise {
            self.stmt(block);
            self.b.switch_to(done);
        }
    }

    fn assert(&mut self, condition: ExprId, message: Option<ExprId>, span: Span) {
        if message.is_none()
            && let Some(Comparison(cond, a, b)) = self.comparison(condition)
        {
            return self.check(cond, a, b, Reason::Assert, span);
        }
        let (holds, fails) = (self.b.block(), self.b.block());
        self.branch(condition, holds, fails);
        self.b.switch_to(fails);
        self.panic(message, Reason::Assert, span);
        self.b.switch_to(holds);
    }
}
