//! Refuses the use of a variable that may be unset or moved, and a second `set` of an immutable one.
//!
//! The body is walked in the order of evaluation with a set of facts that may hold. A loop is walked
//! again while its back edges bring new facts; those are remembered, so nested loops stay polynomial.
//! Deferred code is walked at each exit.

use fixedbitset::FixedBitSet;
use radc_syntax::{Problem, Span};
use rustc_hash::FxHashMap;

use super::facts::{Fact, Facts};
use crate::typed::*;
use crate::{Session, Type};

/// What may hold of the tracked variables at a point; nothing where it is not reached.
type State = Option<Facts>;

fn merge(into: &mut State, other: State) {
    match (into.as_mut(), other) {
        (Some(facts), Some(more)) => facts.add(&more),
        (None, other) => *into = other,
        (_, None) => {}
    }
}

struct Loop {
    /// How many deferred blocks lie outside it.
    deferred: usize,
    at_breaks: State,
    at_continues: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Leaving {
    Normally,
    Throwing,
}

struct Deferred {
    kind: DeferKind,
    block: StmtId,
    /// The states before and after its last walk, which another exit in the same state can skip.
    last_walk: Option<(State, State)>,
    /// How the function was left from that state, if it was: then the blocks below have seen it too.
    left: Option<Leaving>,
}

struct Walker<'a> {
    session: &'a Session,
    body: &'a Body,
    /// The place of each tracked local in a set of facts.
    slots: Vec<Option<usize>>,
    /// Where each local was last seen to move.
    moved_at: Vec<Span>,
    state: State,
    loops: Vec<Loop>,
    deferred: Vec<Deferred>,
    /// How many of those lie outside the deferred code being walked.
    sealed: usize,
    /// What each loop's back edges have brought, by its block.
    back_edges: FxHashMap<usize, Facts>,
    is_reported: FixedBitSet,
    problems: &'a mut Vec<Problem>,
}

pub fn check_moves(session: &Session, body: &Body, block: StmtId, problems: &mut Vec<Problem>) {
    let is_tracked = |local: &Local| local.is_late || !session.types.is_copy(local.ty);
    if !body.locals().iter().any(is_tracked) {
        return;
    }
    let mut free = 0..;
    let slot = |local| is_tracked(local).then(|| free.next()).flatten();
    let slots: Vec<_> = body.locals().iter().map(slot).collect();
    let mut walker = Walker {
        session,
        body,
        moved_at: vec![Span::default(); slots.len()],
        is_reported: FixedBitSet::with_capacity(slots.len()),
        slots,
        state: Some(Facts::default()),
        loops: Vec::new(),
        deferred: Vec::new(),
        sealed: 0,
        back_edges: FxHashMap::default(),
        problems,
    };
    walker.stmt(block);
}

impl Walker<'_> {
    fn may_be(&self, local: LocalId, fact: Fact) -> bool {
        self.slots[local.index()]
            .zip(self.state.as_ref())
            .is_some_and(|(slot, facts)| facts.has(slot, fact))
    }

    /// Makes this the one fact about a local.
    fn establish(&mut self, local: LocalId, fact: Option<Fact>) {
        if let Some((slot, facts)) = self.slots[local.index()].zip(self.state.as_mut()) {
            facts.establish(slot, fact);
        }
    }

    fn report(&mut self, local: LocalId, problem: Problem) {
        if !self.is_reported.put(local.index()) {
            self.problems.push(problem);
        }
    }

    fn read(&mut self, local: LocalId, span: Span) {
        let Local { name, ty, .. } = self.body[local];
        if self.may_be(local, Fact::Moved) {
            let (name, moved_at) = (self.session.text(name), self.moved_at[local.index()]);
            let mut problem =
                Problem::new(span, format!("`{name}` is used after it may have moved"));
            let label = if moved_at.start >= span.start {
                "it moves here, and the use comes later"
            } else {
                "it moves here"
            };
            problem.related(moved_at, label);
            problem.help(format!(
                "`{}` is not `Copy`: borrow it with `&`, or `set` it again first",
                self.session.type_name(ty)
            ));
            self.report(local, problem);
        } else if self.may_be(local, Fact::Unset) {
            let mut problem = Problem::new(
                span,
                format!("`{}` is used where it may not have been set", self.session.text(name)),
            );
            problem.related(self.body[local].span, "declared here without a value");
            self.report(local, problem);
        }
    }

    fn write(&mut self, local: LocalId, span: Span) {
        let Local { name, is_late, is_mutable, .. } = self.body[local];
        if is_late
            && !is_mutable
            && (self.may_be(local, Fact::Set) || self.may_be(local, Fact::Moved))
        {
            let name = self.session.text(name);
            let mut problem =
                Problem::new(span, format!("`{name}` is immutable, and may have been set already"));
            problem.help(format!("declare it `mut {name}`"));
            self.report(local, problem);
        }
        self.establish(local, Some(Fact::Set).filter(|_| !is_mutable));
    }

    fn empty(&mut self, local: LocalId, span: Span) {
        self.moved_at[local.index()] = span;
        self.establish(local, Some(Fact::Moved));
    }

    /// Walks the deferred blocks above `floor`, innermost first. `exit` says how the function is
    /// left, if it is; the state is then of no more use.
    fn run_deferred(&mut self, floor: usize, exit: Option<Leaving>) {
        // Deferred code that tries to leave is in error, and must not run itself again.
        let outer = std::mem::replace(&mut self.sealed, self.deferred.len());
        for index in (floor.max(outer)..self.deferred.len()).rev() {
            let deferred = &mut self.deferred[index];
            if deferred.kind == DeferKind::OnError && exit != Some(Leaving::Throwing) {
                continue;
            }
            match (&deferred.last_walk, std::mem::replace(&mut deferred.left, exit)) {
                (Some((before, _)), left)
                    if *before == self.state && exit.is_some() && left == exit =>
                {
                    break;
                }
                (Some((before, after)), _) if *before == self.state => self.state = after.clone(),
                _ => {
                    let (before, block) = (self.state.clone(), deferred.block);
                    self.stmt(block);
                    self.deferred[index].last_walk = Some((before, self.state.clone()));
                }
            }
        }
        self.sealed = outer;
    }

    fn leave_function(&mut self, value: Option<ExprId>, leaving: Leaving) {
        self.all(value);
        self.run_deferred(0, Some(leaving));
        self.state = None;
    }

    fn jump(&mut self, levels: u32, target: fn(&mut Loop) -> &mut State) {
        // A jump that is in error has no loop.
        let index =
            self.loops.len().checked_sub(1).and_then(|last| last.checked_sub(levels as usize));
        if let Some(index) = index {
            self.run_deferred(self.loops[index].deferred, None);
            merge(target(&mut self.loops[index]), self.state.take());
        }
        self.state = None;
    }

    /// Walks a loop. `head` starts an iteration, and gives the state where the loop ends instead.
    fn repeat(&mut self, block: StmtId, head: impl Fn(&mut Self) -> State) {
        let Some(mut entry) = self.state.take() else { return };
        loop {
            let brought = self.back_edges.entry(block.index()).or_default();
            entry.add(brought);
            self.state = Some(entry.clone());
            let mut at_end = head(self);
            self.loops.push(Loop {
                deferred: self.deferred.len(),
                at_breaks: None,
                at_continues: None,
            });
            self.stmt(block);
            let Loop { at_breaks, at_continues, .. } =
                self.loops.pop().expect("it was pushed above");
            merge(&mut self.state, at_continues);
            let mut news = self.state.take().unwrap_or_default();
            news.remove(&entry);
            if news.is_empty() {
                merge(&mut at_end, at_breaks);
                self.state = at_end;
                return;
            }
            self.back_edges.entry(block.index()).or_default().add(&news);
        }
    }

    fn stmt(&mut self, id: StmtId) {
        let body = self.body;
        match body[id] {
            _ if self.state.is_none() => {}
            Stmt::Block(stmts) => self.block(&body[stmts]),
            Stmt::Expr(expr) => self.expr(expr),
            Stmt::Let(local, value) => {
                self.all(value);
                self.establish(local, Some(Fact::Unset).filter(|_| value.is_none()));
            }
            Stmt::LetElse(test, otherwise) => self.unless(test, |walker| walker.stmt(otherwise)),
            Stmt::Set(place, value) => self.set(place, value),
            Stmt::Update(place, step) => self.all([step.operand, place]),
            Stmt::If(branches, otherwise) => self.if_stmt(&body[branches], otherwise),
            Stmt::Loop(condition, block) => {
                self.repeat(block, |walker| walker.condition(condition?))
            }
            Stmt::Count { bounds, body: block, .. } => {
                self.all(bounds);
                self.repeat(block, |walker| walker.state.clone());
            }
            Stmt::Each { source, body: block, .. } => {
                self.expr(source);
                self.repeat(block, |walker| {
                    walker.revisit(source);
                    walker.state.clone()
                });
            }
            Stmt::Break(levels) => self.jump(levels, |target| &mut target.at_breaks),
            Stmt::Continue(levels) => self.jump(levels, |target| &mut target.at_continues),
            Stmt::Defer(kind, block) => {
                self.deferred.push(Deferred { kind, block, last_walk: None, left: None })
            }
            Stmt::Return(value) => self.leave_function(value, Leaving::Normally),
            Stmt::Throw(error) => self.leave_function(Some(error), Leaving::Throwing),
            Stmt::Panic(message, _) => {
                self.all(message);
                self.state = None;
            }
            Stmt::Assert(test, message, _) => self.unless(test, |walker| walker.all(message)),
        }
    }

    fn block(&mut self, stmts: &[StmtId]) {
        let floor = self.deferred.len();
        stmts.iter().for_each(|&stmt| self.stmt(stmt));
        self.run_deferred(floor, None);
        self.deferred.truncate(floor);
    }

    fn set(&mut self, place: ExprId, value: ExprId) {
        self.expr(value);
        match self.body[place].kind {
            ExprKind::Local(local) => self.write(local, self.body[place].span),
            _ => self.expr(place),
        }
    }

    fn if_stmt(&mut self, branches: &[Branch], otherwise: Option<StmtId>) {
        let mut after = None;
        for branch in branches {
            let failed = self.condition(branch.condition);
            self.stmt(branch.body);
            merge(&mut after, self.swap(failed));
        }
        otherwise.into_iter().for_each(|block| self.stmt(block));
        merge(&mut self.state, after);
    }

    /// Walks a condition, and the code that leaves where it fails.
    fn unless(&mut self, condition: ExprId, leave: impl FnOnce(&mut Self)) {
        let failed = self.condition(condition);
        let passed = self.swap(failed);
        leave(self);
        self.state = passed;
    }

    fn swap(&mut self, state: State) -> State {
        std::mem::replace(&mut self.state, state)
    }

    /// Reads again the local that a place lies in, without evaluating the place's indexes.
    fn revisit(&mut self, mut place: ExprId) {
        loop {
            match self.body[place].kind {
                ExprKind::Local(local) => return self.read(local, self.body[place].span),
                ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::View(base) => {
                    place = base
                }
                _ => return,
            }
        }
    }

    /// Walks a condition. The state is then that where it holds, and the result that where it fails.
    fn condition(&mut self, id: ExprId) -> State {
        match self.body[id].kind {
            ExprKind::Test(subject, test) => {
                self.expr(subject);
                self.test(subject, &self.body[test])
            }
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let failed = self.condition(operand);
                self.swap(failed)
            }
            ExprKind::Logic(op, operands) => {
                let mut decided = None;
                for &operand in &self.body[operands] {
                    let failed = self.condition(operand);
                    let leaving = if op == BinaryOp::And { failed } else { self.swap(failed) };
                    merge(&mut decided, leaving);
                }
                if op == BinaryOp::And { decided } else { self.swap(decided) }
            }
            _ => {
                self.expr(id);
                self.state.clone()
            }
        }
    }

    fn test(&mut self, subject: ExprId, test: &Test) -> State {
        let mut failed = self.state.clone();
        self.bind(self.body[test.patterns][0]);
        if let Some(guard) = test.guard {
            merge(&mut failed, self.condition(guard));
        }
        if let Some(local) = test.moves {
            self.empty(local, self.body[subject].span);
        }
        failed
    }

    fn bind(&mut self, pattern: PatternId) {
        match self.body[pattern] {
            Pattern::Bind(local) => self.establish(local, None),
            Pattern::Present(inner) => self.bind(inner),
            Pattern::Parts(_, parts) => {
                self.body[parts].iter().for_each(|part| self.bind(part.pattern))
            }
            _ => {}
        }
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, id: ExprId) {
        use ExprKind::*;
        let body = self.body;
        let Expr { kind, ty, span } = body[id];
        match kind {
            Local(local) => self.read(local, span),
            Move(place, local) => {
                self.expr(place);
                self.empty(local, span);
            }
            Global(_) | Error | Scalar(_) | Text(_) | Nil | Undefined | Function(_)
            | Default(..) | Slot(_) => {}
            Dereference(a) | Field(a, _) | Address(a) | View(a) | Length(a) => self.expr(a),
            Start(a) | Unary(_, a) => self.expr(a),
            Convert(a) | Wrap(a) | Repeat(a) | VariantName(a) | Unwrap(a) => self.expr(a),
            Compare(_, a, b) | SliceOf(a, b) => self.all([a, b]),
            Index(base, index) => {
                self.all([base, index]);
                self.revisit(base);
            }
            Slice(base, start, end) => {
                self.all([base].into_iter().chain(start).chain(end));
                self.revisit(base);
            }
            Arithmetic(first, steps) => {
                self.all([first].into_iter().chain(body[steps].iter().map(|step| step.operand)))
            }
            Logic(..) | Test(..) => {
                let failed = self.condition(id);
                merge(&mut self.state, failed);
            }
            Conditional(choices, last) => self.conditional(&body[choices], last),
            Match(subject, prongs) => self.match_expr(subject, &body[prongs]),
            Call(..) => self.call(id),
            Try(kind, call, handlers) => self.try_expr(kind, call, &body[handlers]),
            Array(elements) => self.all(body[elements].iter().copied()),
            Record(_, fields) => self.all(body[fields].iter().map(|field| field.value)),
            Stmt(stmt) => self.stmt(stmt),
            Format(sink, pieces) => {
                if let Sink::Writer(writer) = sink {
                    self.expr(writer);
                }
                self.all(body[pieces].iter().map(|piece| piece.value));
            }
        }
        if ty == Type::NEVER {
            self.state = None;
        }
    }

    fn conditional(&mut self, choices: &[Choice], last: ExprId) {
        let mut after = None;
        for choice in choices {
            let failed = self.condition(choice.condition);
            self.expr(choice.value);
            merge(&mut after, self.swap(failed));
        }
        self.expr(last);
        merge(&mut self.state, after);
    }

    fn match_expr(&mut self, subject: ExprId, prongs: &[Prong]) {
        self.expr(subject);
        let mut after = None;
        for prong in prongs {
            let failed = self.test(subject, &prong.test);
            self.expr(prong.body);
            merge(&mut after, self.swap(failed));
        }
        self.state = after;
    }

    fn call(&mut self, call: ExprId) {
        if let ExprKind::Call(callee, args) = self.body[call].kind {
            self.expr(callee);
            self.all(self.body[args].iter().copied());
        }
    }

    fn try_expr(&mut self, kind: TryKind, call: ExprId, handlers: &[Handler]) {
        self.call(call);
        let at_error = self.state.clone();
        let mut after = self
            .state
            .take()
            .filter(|_| self.body[call].ty != Type::NEVER || kind == TryKind::Optional);
        for handler in handlers {
            self.state = at_error.clone();
            handler.binding.into_iter().for_each(|local| self.establish(local, None));
            self.stmt(handler.body);
            merge(&mut after, self.state.take());
        }
        let errors = self.body.errors_of(&self.session.types, call).len();
        if kind == TryKind::PassOn
            && handlers.len() < errors
            && handlers.iter().all(|handler| handler.error.is_some())
        {
            self.state = at_error;
            self.leave_function(None, Leaving::Throwing);
        }
        self.state = after;
    }
}
