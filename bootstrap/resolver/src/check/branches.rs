//! Expressions that choose among values of one common type: conditionals, `??` and `match`.

use radc_syntax::ast::{self, BinaryOp, Ident};
use radc_syntax::{Name, Span};

use super::Checker;
use super::expr::Usage;
use super::literals::Literal;
use crate::Type;
use crate::analysis::{self, Source};
use crate::typed::{Choice, ExprId, ExprKind, Pattern, Prong, Test};

impl Checker<'_> {
    /// Checks alternatives: first those with a type of their own, which then types the literals.
    pub(super) fn alternatives(
        &mut self,
        kinds: &[Option<Literal>],
        hint: Option<Type>,
        mut check: impl FnMut(&mut Self, usize, Option<Type>) -> ExprId,
    ) -> Vec<ExprId> {
        let mut values = vec![None; kinds.len()];
        let mut common: Option<Type> = None;
        let mut run =
            |checker: &mut Self, common: &mut Option<Type>, index: usize, hint: Option<Type>| {
                let value = check(checker, index, hint);
                let ty = checker.type_of(value);
                if ty != Type::NEVER {
                    *common =
                        Some(common.map_or(ty, |so_far| {
                            checker.session.join(so_far, ty).unwrap_or(so_far)
                        }));
                }
                values[index] = Some(value);
            };
        let those = |wanted: fn(&Option<Literal>) -> bool| {
            (0..kinds.len()).filter(move |&index| wanted(&kinds[index]))
        };
        for index in those(Option::is_none) {
            let hint = hint.or(common);
            run(self, &mut common, index, hint);
        }
        let numbers =
            kinds.iter().flatten().copied().filter(|kind| matches!(kind, Literal::Number(_)));
        let mut target =
            hint.filter(|&hint| common.is_none_or(|common| self.accepts(common, hint))).or(common);
        if let (None, Some(Literal::Number(default))) = (target, numbers.reduce(Literal::with)) {
            target = Some(default);
        }
        for index in those(|kind| matches!(kind, Some(Literal::Number(_) | Literal::Other))) {
            let hint = target.or(common);
            run(self, &mut common, index, hint);
        }
        let optional =
            |ty| if self.types.payload(ty).is_some() { ty } else { self.types.optional(ty) };
        let target = target.or(common).map(optional);
        for index in those(|kind| *kind == Some(Literal::Nil)) {
            run(self, &mut common, index, target);
        }
        values.into_iter().flatten().collect()
    }

    /// Converts values to their common type: their join, or else the hint.
    pub(super) fn unite(&mut self, values: &mut [ExprId], hint: Option<Type>) -> Type {
        let mut common = Type::NEVER;
        for index in 0..values.len() {
            match self.session.join(common, self.type_of(values[index])) {
                Some(joined) => common = joined,
                None => return self.coerce_all(values, hint.unwrap_or(common)),
            }
        }
        if values.iter().any(|&value| self.type_of(value) == Type::ERROR) {
            return Type::ERROR;
        }
        self.coerce_all(values, common)
    }

    /// Runs a check that may not be reached, and says whether it falls through when it is.
    pub(super) fn optionally<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let before = std::mem::replace(&mut self.diverges, false);
        let checked = check(self);
        (checked, !std::mem::replace(&mut self.diverges, before))
    }

    pub(super) fn conditional(
        &mut self,
        choices: &[ast::Choice],
        last: ast::ExprId,
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let written: Vec<_> = choices.iter().map(|choice| choice.value).chain([last]).collect();
        let kinds: Vec<_> = written.iter().map(|&value| self.literal(value)).collect();
        let mut conditions = vec![self.expect(choices[0].condition, Type::BOOL)];
        let ((ty, values), _) = self.optionally(|checker| {
            conditions.extend(
                choices[1..].iter().map(|choice| checker.expect(choice.condition, Type::BOOL)),
            );
            let mut values = checker.alternatives(&kinds, hint, |checker, index, hint| {
                checker.value(written[index], hint)
            });
            (checker.unite(&mut values, hint), values)
        });
        self.choose(&conditions, &values, ty, span)
    }

    fn choose(&mut self, conditions: &[ExprId], values: &[ExprId], ty: Type, span: Span) -> ExprId {
        let choices =
            conditions.iter().zip(values).map(|(&condition, &value)| Choice { condition, value });
        let choices = self.work.body.choices.add_all(choices);
        self.add(ExprKind::Conditional(choices, values[conditions.len()]), ty, span)
    }

    /// `a ?? b` is a conditional that tests `a` and binds its payload to a hidden local.
    pub(super) fn fallback(
        &mut self,
        mut last: ast::ExprId,
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let mut optionals = Vec::new();
        while let ast::ExprKind::Binary(BinaryOp::Fallback, optional, rest) = self.tree[last].kind {
            optionals.push(optional);
            last = rest;
        }
        let mut kinds = vec![None; optionals.len()];
        kinds.push(self.literal(last));
        let mut conditions = Vec::new();
        let ((ty, values), _) = self.optionally(|checker| {
            let mut values = checker.alternatives(&kinds, hint, |checker, index, hint| {
                match optionals.get(index) {
                    Some(&optional) => {
                        let (condition, payload) = checker.tested_payload(optional, hint);
                        conditions.push(condition);
                        payload
                    }
                    None => checker.value(last, hint),
                }
            });
            (checker.unite(&mut values, hint), values)
        });
        self.choose(&conditions, &values, ty, span)
    }

    fn tested_payload(&mut self, optional: ast::ExprId, hint: Option<Type>) -> (ExprId, ExprId) {
        let hint = hint
            .map(|ty| if self.types.payload(ty).is_some() { ty } else { self.types.optional(ty) });
        let subject = self.value(optional, hint);
        let span = self.node(subject).span;
        let Some(ty) = self.types.payload(self.type_of(subject)) else {
            let refused = self.refuse_type(subject, |ty| {
                format!("`??` needs an optional on its left, not `{ty}`")
            });
            return (refused, refused);
        };
        let local = self.declare(Ident { name: Name::UNDERSCORE, span }, ty);
        self.work.body.locals[local].depth = u32::MAX;
        self.note_flow(Some(local), Source::Value(subject), span);
        let body = &mut self.work.body;
        let binding = body.patterns.add(Pattern::Bind(local));
        let patterns = body.pattern_lists.add_all([body.patterns.add(Pattern::Present(binding))]);
        let test = body.tests.add(Test { patterns, guard: None, lends: false, moves: None });
        (
            self.add(ExprKind::Test(subject, test), Type::BOOL, span),
            self.add(ExprKind::Local(local), ty, span),
        )
    }

    pub(super) fn match_expr(
        &mut self,
        subject: ast::ExprId,
        prongs: &[ast::Prong],
        usage: Usage,
        span: Span,
    ) -> ExprId {
        let subject = self.expr(subject, None);
        let kind = |prong| {
            self.prong_value(prong)
                .filter(|_| usage != Usage::Dropped)
                .and_then(|value| self.literal(value))
        };
        let kinds: Vec<_> = prongs.iter().map(kind).collect();
        let mut tests = vec![None; prongs.len()];
        let (mut falls_through, mut is_sound) =
            (false, !self.types.has_error(self.type_of(subject)));
        let mut check = |checker: &mut Self, index: usize, hint: Option<Type>| {
            let (scope, problems) = (checker.open_scope(), checker.problems.len());
            tests[index] = Some(checker.test(subject, &prongs[index].test));
            is_sound &= checker.problems.len() == problems;
            let usage = if usage == Usage::Dropped { usage } else { Usage::Value(hint) };
            let (body, is_open) =
                checker.optionally(|checker| checker.prong_body(&prongs[index], usage));
            checker.close_scope(scope);
            falls_through |= is_open;
            body
        };
        let (ty, bodies) = match usage {
            Usage::Dropped => {
                (Type::VOID, (0..prongs.len()).map(|index| check(self, index, None)).collect())
            }
            Usage::Value(hint) => {
                let mut values = self.alternatives(&kinds, hint, check);
                (self.optionally(|checker| checker.unite(&mut values, hint)).0, values)
            }
        };
        self.diverges |= !falls_through;

        self.require_else_last(prongs);
        let prongs =
            tests.into_iter().flatten().zip(bodies).map(|(test, body)| Prong { test, body });
        let prongs = self.work.body.prongs.add_all(prongs);
        if is_sound {
            let head = Span::new(span.start, self.node(subject).span.end);
            let (body, subject) = (&self.work.body, self.type_of(subject));
            self.problems.extend(analysis::check_coverage(
                self.session,
                body,
                subject,
                prongs,
                head,
            ));
        }
        self.add(ExprKind::Match(subject, prongs), ty, span)
    }

    fn require_else_last(&mut self, prongs: &[ast::Prong]) {
        if let Some(pair) = prongs.windows(2).find(|pair| pair[0].test.patterns.is_empty()) {
            let test = pair[1].test;
            let at = self.tree[test.patterns]
                .first()
                .map_or(self.tree[pair[1].body].span, |&first| self.tree[first].span);
            self.error(at, "no prong may follow `else`");
        }
    }

    fn prong_body(&mut self, prong: &ast::Prong, usage: Usage) -> ExprId {
        let body = match self.prong_value(prong) {
            Some(value) => self.used(value, usage),
            None => self.stmt_as_expr(prong.body),
        };
        let node = self.node(body);
        match (usage, node.kind) {
            (Usage::Dropped, _) => body,
            (_, ExprKind::Stmt(_)) if node.ty == Type::VOID => self.refuse_with_help(
                node.span,
                "this prong gives no value and falls through",
                "where a `match` has a value, each prong is an expression or leaves, as `return` does",
            ),
            _ => self.consume(body),
        }
    }
}
