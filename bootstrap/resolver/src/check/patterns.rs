//! Patterns and their bindings.

use radc_syntax::ast::{
    self, BindingMode, FieldStyle, Ident, Mutability, PatternKind, PointerKind, Rest,
};
use radc_syntax::{Name, Problem, Span};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Checker;
use super::literals::Literal;
use super::paths::{Constructor, Meaning};
use crate::analysis::Source;
use crate::typed::{Bits, ExprId, ExprKind, FieldPattern, LocalId, Pattern, PatternId, Test};
use crate::{Type, TypeKind};

/// The state of one list of alternatives.
struct Matching {
    subject: ExprId,
    /// The index of the first local that they declare.
    first_local: usize,
    /// In alternatives after the first, the locals bound so far.
    rebound: Option<FxHashSet<usize>>,
    lends: bool,
    moves: Option<LocalId>,
}

impl Checker<'_> {
    /// A test as a condition. Its bindings go in the innermost scope.
    pub(super) fn test_expr(&mut self, subject: ExprId, written: &ast::Test, span: Span) -> ExprId {
        let test = self.test(subject, written);
        let test = self.work.body.tests.add(test);
        self.add(ExprKind::Test(subject, test), Type::BOOL, span)
    }

    fn begin_matching(&self, subject: ExprId) -> Matching {
        Matching {
            subject,
            first_local: self.work.body.locals().len(),
            rebound: None,
            lends: false,
            moves: None,
        }
    }

    pub(super) fn test(&mut self, subject: ExprId, written: &ast::Test) -> Test {
        let mut matching = self.begin_matching(subject);
        let list = self.work.body.pattern_lists.begin();
        for &alternative in &self.tree[written.patterns] {
            let problems = self.problems.len();
            let pattern = self.pattern(alternative, self.type_of(subject), &mut matching);
            self.work.body.pattern_lists.push(pattern);
            let declared = matching.first_local..self.work.body.locals().len();
            if let Some(bound) = matching.rebound.replace(FxHashSet::default())
                && let Some(missing) = declared.into_iter().find(|local| !bound.contains(local))
                && self.problems.len() == problems
            {
                let name = self.text(self.work.body.locals()[missing].name);
                self.error(
                    self.tree[alternative].span,
                    format!("this alternative does not bind `{name}`, as the first does"),
                );
            }
        }
        if written.patterns.is_empty() {
            let any = self.work.body.patterns.add(Pattern::Any);
            self.work.body.pattern_lists.push(any);
        }
        let patterns = self.work.body.pattern_lists.finish(list);
        let guard = written.guard.map(|guard| self.guard(guard, subject, matching.first_local));
        Test { patterns, guard, lends: matching.lends, moves: matching.moves }
    }

    /// The test of `let binding = subject else`.
    pub(super) fn unwrapping_test(
        &mut self,
        subject: ExprId,
        binding: ast::PatternId,
        span: Span,
    ) -> ExprId {
        let mut matching = self.begin_matching(subject);
        let pattern =
            self.present(binding, self.type_of(subject), &mut matching, self.node(subject).span);
        let body = &mut self.work.body;
        let patterns = body.pattern_lists.add_all([body.patterns.add(pattern)]);
        let test = body.tests.add(Test {
            patterns,
            guard: None,
            lends: matching.lends,
            moves: matching.moves,
        });
        self.add(ExprKind::Test(subject, test), Type::BOOL, span)
    }

    fn pattern(&mut self, id: ast::PatternId, ty: Type, matching: &mut Matching) -> PatternId {
        let pattern = match self.descend(self.tree[id].span) {
            Some(_level) => self.pattern_of_kind(id, ty, matching),
            None => Pattern::Any,
        };
        self.work.body.patterns.add(pattern)
    }

    fn pattern_of_kind(
        &mut self,
        id: ast::PatternId,
        ty: Type,
        matching: &mut Matching,
    ) -> Pattern {
        let ast::Pattern { kind, span } = self.tree[id];
        let payload = self.types.payload(ty);
        match kind {
            PatternKind::Binding(mode, name) => self.bind(mode, Ident { name, span }, ty, matching),
            PatternKind::Present(inner) => self.present(inner, ty, matching, span),
            PatternKind::Value(value) => match self.tree[value].kind {
                ast::ExprKind::Name(name) if !self.is_constant_name(name) => {
                    self.bind_lone_name(Ident { name, span }, ty, matching)
                }
                ast::ExprKind::Nil if payload.is_some() => Pattern::Nil,
                ast::ExprKind::Nil => self.misfit(span, "`nil`", ty),
                _ => self.value_pattern(value, ty, span),
            },
            _ if let Some(payload) = payload => {
                Pattern::Present(self.pattern(id, payload, matching))
            }
            PatternKind::Range(low, high) => self.range(low, high, ty, span),
            PatternKind::Array(elements) => {
                let element = match self.types.kind(ty) {
                    TypeKind::Array(element, count) if count as usize == elements.len() => element,
                    _ => {
                        self.misfit(span, &format!("an array of {}", elements.len()), ty);
                        Type::ERROR
                    }
                };
                self.parts(0, self.tree[elements].iter().copied().zip(0..), |_| element, matching)
            }
            PatternKind::Tuple(head, parts) => {
                self.tuple_pattern(head, &self.tree[parts], ty, matching, span)
            }
            PatternKind::Record(head, parts, rest) => {
                self.record_pattern(head, (&self.tree[parts], rest), ty, matching, span)
            }
        }
    }

    /// Reports a pattern that suits no value of the subject's type.
    fn misfit(&mut self, span: Span, what: &str, ty: Type) -> Pattern {
        if !self.types.has_error(ty) {
            let is_pointer =
                self.types.as_pointer(ty).is_some_and(|to| self.types.is_sized(to.target));
            let help = is_pointer
                .then(|| "a pointer is not looked through: write `*` before the subject".into());
            self.error(span, format!("{what} cannot match `{}`", self.name(ty))).help = help;
        }
        Pattern::Any
    }

    fn present(
        &mut self,
        inner: ast::PatternId,
        ty: Type,
        matching: &mut Matching,
        span: Span,
    ) -> Pattern {
        let payload = self.types.payload(ty).unwrap_or_else(|| {
            if !self.types.has_error(ty) {
                self.error(
                    span,
                    format!("`{}` is not an optional, so it has no payload", self.name(ty)),
                );
            }
            Type::ERROR
        });
        Pattern::Present(self.pattern(inner, payload, matching))
    }

    /// Binds a name, and warns if it looks as if it were meant to match one value.
    fn bind_lone_name(&mut self, ident: Ident, ty: Type, matching: &mut Matching) -> Pattern {
        let pattern = self.bind(BindingMode::Value(Mutability::ReadOnly), ident, ty, matching);
        let name = self.text(ident.name);
        let meant = match self.types.kind(self.types.innermost(ty)) {
            TypeKind::Named(def, _)
                if self.session.outline(def).is_union
                    && self.session.outline(def).variant_numbers.contains_key(&ident.name) =>
            {
                format!("{}::{name}", self.session.def_name(def))
            }
            _ if matches!(name, "None" | "null") => "nil".into(),
            _ => return pattern,
        };
        let mut problem =
            Problem::new(ident.span, format!("`{name}` is a new variable, which matches anything"));
        problem.help(format!("write `{meant}`"));
        self.session.warn(self.module, problem);
        if let Pattern::Bind(local) = pattern {
            self.work.body.locals[local].is_named = true;
        }
        pattern
    }

    fn bind(
        &mut self,
        mode: BindingMode,
        ident: Ident,
        ty: Type,
        matching: &mut Matching,
    ) -> Pattern {
        let (subject, span) = (matching.subject, ident.span);
        if ident.name == Name::UNDERSCORE {
            return Pattern::Any;
        }
        let (ty, source) = match mode {
            _ if ty == Type::ERROR => (ty, Source::Value(subject)),
            BindingMode::Reference(mutability) => {
                matching.lends = true;
                (self.lend(self.access(subject), mutability, ty, span), Source::Place(subject))
            }
            BindingMode::Value(_) => {
                if !self.types.is_copy(ty) {
                    matching.moves = self.move_out(subject, ty, span);
                }
                (self.require_value(ty, span), Source::Value(subject))
            }
        };
        let local = self.binding_local(
            ident,
            ty,
            mode == BindingMode::Value(Mutability::Mutable),
            matching,
        );
        self.note_flow(Some(local), source, span);
        if matches!(mode, BindingMode::Reference(_)) {
            Pattern::Lend(local)
        } else {
            Pattern::Bind(local)
        }
    }

    /// Declares a binding, or finds the one that the first alternative declared.
    fn binding_local(
        &mut self,
        ident: Ident,
        ty: Type,
        is_mutable: bool,
        matching: &mut Matching,
    ) -> LocalId {
        let name = self.text(ident.name);
        let earlier =
            self.local_named(ident.name).filter(|local| local.index() >= matching.first_local);
        let complaint = match (earlier, &mut matching.rebound) {
            (None, None) => None,
            (None, Some(_)) => Some(format!("the first alternative does not bind `{name}`")),
            (Some(local), Some(bound)) if !bound.contains(&local.index()) => {
                bound.insert(local.index());
                self.mention_local(local, ident.span);
                let first = self.work.body[local];
                if (first.ty, first.is_mutable) != (ty, is_mutable)
                    && ![first.ty, ty].contains(&Type::ERROR)
                {
                    let (here, there) = (self.name(ty), self.name(first.ty));
                    let unlike = format!("`{name}` is not bound as in the first alternative");
                    self.error(ident.span, format!("{unlike}: `{here}` here, `{there}` there"));
                }
                return local;
            }
            (Some(_), _) => Some(format!("`{name}` is bound twice")),
        };
        if let Some(complaint) = complaint {
            self.error(ident.span, complaint);
        }
        let local = self.declare(ident, ty);
        self.work.body.locals[local].is_mutable = is_mutable;
        local
    }

    /// A literal, a constant or a variant without a payload.
    fn value_pattern(&mut self, written: ast::ExprId, ty: Type, span: Span) -> Pattern {
        let innermost = self.types.innermost(ty);
        let value = match self.meaning(written) {
            Some(Meaning::Constructor(constructor)) => {
                let fits = self.names_type(constructor, FieldStyle::Bare, innermost, span);
                let pattern = if fits {
                    Pattern::Parts(constructor.variant, Default::default())
                } else {
                    Pattern::Any
                };
                return self.inside_optionals(pattern, self.session.optional_depth(ty));
            }
            Some(Meaning::Global(def)) if !self.session.def(def).is_static() => {
                self.path_value(Meaning::Global(def), None, span)
            }
            Some(Meaning::Error) => return Pattern::Any,
            Some(_) => self.refuse(span, "a pattern may name only a constant or a variant"),
            None if matches!(self.number_literal(written), Some(Literal::Number(Type::F64)))
                || innermost.is_float() =>
            {
                self.refuse(span, "floats are not matched by literals: compare them in a guard")
            }
            None => self.expr(written, Some(innermost)),
        };
        let wrappers = self
            .session
            .optional_depth(ty)
            .saturating_sub(self.session.optional_depth(self.type_of(value)));
        let inner = (0..wrappers).fold(ty, |outer, _| self.types.payload(outer).unwrap_or(outer));
        let pattern = self.equal_to(value, inner, span);
        self.inside_optionals(pattern, wrappers)
    }

    fn inside_optionals(&mut self, pattern: Pattern, count: usize) -> Pattern {
        (0..count).fold(pattern, |inner, _| Pattern::Present(self.work.body.patterns.add(inner)))
    }

    fn equal_to(&mut self, value: ExprId, ty: Type, span: Span) -> Pattern {
        let own = self.type_of(value);
        let bytes = |ty| self.types.as_slice(ty).filter(|&(_, element)| element == Type::U8);
        if let Some((subject, _)) =
            bytes(own).and(bytes(self.session.slice_field(ty).map_or(ty, |(_, field)| field)))
        {
            if subject.kind == PointerKind::Raw {
                self.require_unsafe(span, "matching the text of a raw slice");
            }
            return Pattern::Equal(value);
        }
        if !self.session.converts(own, ty) {
            return self.misfit(span, &format!("a pattern of type `{}`", self.name(own)), ty);
        }
        let value = self.coerce(value, ty);
        match self.as_scalar(value).filter(|_| !ty.is_float()) {
            Some(bits) if ty.is_primitive() => Pattern::Range(Bits(bits), Bits(bits)),
            Some(bits) => {
                let tag = self.session.as_integer(ty).map_or(0, |integer| integer.value(bits));
                let variant = self.session.tags(ty).variants.get(&tag).copied();
                Pattern::Parts(variant.unwrap_or_default(), Default::default())
            }
            None if self.type_of(value) != Type::ERROR && self.require_comparable(ty, span) => {
                Pattern::Equal(value)
            }
            None => Pattern::Any,
        }
    }

    fn range(&mut self, low: ast::ExprId, high: ast::ExprId, ty: Type, span: Span) -> Pattern {
        let Some(integer) = self.types.integer(ty) else { return self.misfit(span, "a range", ty) };
        let bounds = [low, high].map(|bound| self.expect(bound, ty));
        match bounds.map(|bound| self.as_scalar(bound)) {
            [Some(low), Some(high)] if integer.value(low) <= integer.value(high) => {
                return Pattern::Range(Bits(low), Bits(high));
            }
            [Some(_), Some(_)] => {
                self.error(span, "this range is empty: its start lies above its end");
            }
            _ if bounds.iter().any(|&bound| self.type_of(bound) == Type::ERROR) => {}
            _ => {
                self.error(span, "the bounds of a range pattern must be constants");
            }
        }
        Pattern::Any
    }

    /// Checks that the head of a pattern is of the subject's type.
    fn names_type(
        &mut self,
        constructor: Constructor,
        style: FieldStyle,
        ty: Type,
        span: Span,
    ) -> bool {
        let is_same =
            matches!(self.types.kind(ty), TypeKind::Named(def, _) if def == constructor.def);
        if !is_same || constructor.ty.is_some_and(|written| written != ty) {
            let name = constructor.ty.map_or_else(
                || self.session.def_path(constructor.def),
                |written| self.name(written),
            );
            self.misfit(span, &format!("a pattern of type `{name}`"), ty);
            return false;
        }
        self.has_style(constructor, style, span)
    }

    fn parts(
        &mut self,
        variant: u32,
        parts: impl Iterator<Item = (ast::PatternId, u32)>,
        part_type: impl Fn(u32) -> Type,
        matching: &mut Matching,
    ) -> Pattern {
        let mut check = |(part, field)| FieldPattern {
            field,
            pattern: self.pattern(part, part_type(field), matching),
        };
        let parts: SmallVec<[_; 4]> = parts.map(&mut check).collect();
        Pattern::Parts(variant, self.work.body.field_patterns.add_all(parts))
    }

    /// Declares the bindings inside a pattern that is in error, so that their uses are not.
    fn abandon_parts(
        &mut self,
        parts: impl Iterator<Item = ast::PatternId>,
        matching: &mut Matching,
    ) -> Pattern {
        self.parts(0, parts.zip(0..), |_| Type::ERROR, matching);
        Pattern::Any
    }

    fn tuple_pattern(
        &mut self,
        head: ast::ExprId,
        parts: &[ast::PatternId],
        ty: Type,
        matching: &mut Matching,
        span: Span,
    ) -> Pattern {
        let session = self.session;
        if let Some(constructor) = self
            .constructor(head)
            .filter(|&found| self.names_type(found, FieldStyle::Tuple, ty, span))
        {
            let fields = session.outline(constructor.def).variants[constructor.variant as usize]
                .fields
                .clone();
            if fields.len() == parts.len() {
                return self.parts(
                    constructor.variant,
                    parts.iter().copied().zip(fields),
                    |field| session.field_type(ty, field),
                    matching,
                );
            }
            self.error(
                span,
                format!(
                    "expected a pattern for each of {} fields, found {}",
                    fields.len(),
                    parts.len()
                ),
            );
        }
        self.abandon_parts(parts.iter().copied(), matching)
    }

    fn record_pattern(
        &mut self,
        head: ast::ExprId,
        (parts, rest): (&[ast::FieldPattern], Rest),
        ty: Type,
        matching: &mut Matching,
        span: Span,
    ) -> Pattern {
        let (session, patterns) = (self.session, parts.iter().map(|part| part.pattern));
        let constructor = self
            .constructor(head)
            .filter(|&found| self.names_type(found, FieldStyle::Named, ty, span));
        let numbered = constructor
            .and_then(|found| self.field_numbers(found, parts.iter().map(|part| part.field)));
        let Some((Constructor { def, variant, .. }, (fields, named))) = constructor.zip(numbered)
        else {
            return self.abandon_parts(patterns, matching);
        };
        if let (Rest::Absent, Some(missing)) = (rest, named.zeroes().next()) {
            let outline = session.outline(def);
            let field =
                outline.fields[outline.variants[variant as usize].fields.start as usize + missing];
            self.error(
                span,
                format!("this pattern leaves out the field `{}`", self.text(field.ident.name)),
            )
            .help("end it with `..` to ignore the other fields");
        }
        self.parts(variant, patterns.zip(fields), |field| session.field_type(ty, field), matching)
    }
}
