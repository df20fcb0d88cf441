//! Literals, whose type comes from their context, and the expressions made only of them.

use radc_syntax::Span;
use radc_syntax::ast::{self, ExprKind as Written, PointerKind, StmtKind, UnaryOp};

use super::{Checker, MAX_DEPTH};
use crate::constants::fold;
use crate::typed::{ExprId, ExprKind};
use crate::{Type, TypeKind};

/// An expression that has no type of its own, and so is checked after those that could give it one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Literal {
    /// Numbers and operators on them, with the type that they have for want of any other.
    Number(Type),
    /// `undefined`, or an array of literals, or a pointer to one.
    Other,
    Nil,
}

impl Literal {
    /// What two alternatives, or two operands, make together.
    pub fn with(self, other: Literal) -> Literal {
        const WIDEST_FIRST: [Type; 4] = [Type::F64, Type::U64, Type::I64, Type::I32];
        match (self, other) {
            (Literal::Number(a), Literal::Number(b)) => Literal::Number(
                WIDEST_FIRST.into_iter().find(|&ty| ty == a || ty == b).unwrap_or(a),
            ),
            _ if self == other => self,
            _ => Literal::Other,
        }
    }
}

fn default_integer(value: i128) -> Type {
    match (i32::try_from(value), i64::try_from(value)) {
        (Ok(_), _) => Type::I32,
        (_, Ok(_)) => Type::I64,
        _ if value < 0 => Type::I64,
        _ => Type::U64,
    }
}

impl Checker<'_> {
    /// What kind of literal an expression is, if it is one.
    #[inline]
    pub(super) fn literal(&self, id: ast::ExprId) -> Option<Literal> {
        match self.tree[id].kind {
            Written::Name(_) | Written::Field(..) | Written::Cast(..) => None,
            _ => self.literal_within(id, MAX_DEPTH),
        }
    }

    /// The same, for numbers only.
    #[inline]
    pub(super) fn number_literal(&self, id: ast::ExprId) -> Option<Literal> {
        self.literal(id).filter(|literal| matches!(literal, Literal::Number(_)))
    }

    fn literal_within(&self, mut id: ast::ExprId, depth: u32) -> Option<Literal> {
        let (tree, depth) = (self.tree, depth.checked_sub(1)?);
        let mut operands = None;
        let leftmost = loop {
            id = match tree[id].kind {
                Written::Integer(value) => {
                    break Literal::Number(default_integer({ value.0 }.into()));
                }
                Written::HugeInteger => break Literal::Number(Type::U64),
                Written::Float => break Literal::Number(Type::F64),
                Written::Nil => break Literal::Nil,
                Written::Undefined => break Literal::Other,
                Written::Unary(UnaryOp::Negate, operand) => match tree[operand].kind {
                    Written::Integer(value) => {
                        break Literal::Number(default_integer(-i128::from(value.0)));
                    }
                    _ => operand,
                },
                Written::Group(inner) | Written::Unary(UnaryOp::Complement, inner) => inner,
                Written::Binary(op, left, _) if op.is_shift() => left,
                Written::Binary(op, left, right) if op.is_arithmetic() => {
                    let right = self.literal_within(right, depth)?;
                    operands = Some(operands.map_or(right, |others| right.with(others)));
                    left
                }
                Written::Conditional(choices, last) => {
                    break self.all_literals(
                        depth,
                        tree[choices].iter().map(|choice| choice.value).chain([last]),
                    )?;
                }
                Written::Match(_, prongs) => {
                    break self.all_literals(
                        depth,
                        tree[prongs].iter().filter_map(|prong| self.prong_value(prong)),
                    )?;
                }
                Written::Array(elements) if elements.is_empty() => break Literal::Other,
                Written::Array(elements) => {
                    break self
                        .all_literals(depth, tree[elements].iter().copied())
                        .and(Some(Literal::Other))?;
                }
                Written::Repeat(inner, _) | Written::Address(_, inner) => {
                    break self.literal_within(inner, depth).and(Some(Literal::Other))?;
                }
                _ => return None,
            };
        };
        Some(operands.map_or(leftmost, |others| leftmost.with(others)))
    }

    /// What alternatives make together, if there are some and all are literals.
    fn all_literals(
        &self,
        depth: u32,
        mut parts: impl Iterator<Item = ast::ExprId>,
    ) -> Option<Literal> {
        let first = self.literal_within(parts.next()?, depth)?;
        parts.try_fold(first, |all, part| Some(all.with(self.literal_within(part, depth)?)))
    }

    /// The expression that is a prong's body, if it is one.
    pub(super) fn prong_value(&self, prong: &ast::Prong) -> Option<ast::ExprId> {
        match self.tree[prong.body].kind {
            StmtKind::Expr(value) => Some(value),
            _ => None,
        }
    }

    /// The type of number literals that default to `default`, given a hint.
    #[inline]
    pub(super) fn number_type(&self, default: Type, hint: Option<Type>) -> Type {
        let suits = |ty: &Type| ty.is_float() || ty.is_integer() && default != Type::F64;
        hint.map(|hint| self.types.innermost(hint)).filter(suits).unwrap_or(default)
    }

    /// A number literal, with the place of the minus before it if there is one.
    pub(super) fn number(
        &mut self,
        id: ast::ExprId,
        minus: Option<Span>,
        hint: Option<Type>,
    ) -> ExprId {
        let ast::Expr { kind, span: digits } = self.tree[id];
        let span = minus.unwrap_or(digits);
        let magnitude = match kind {
            Written::Integer(value) => i128::from(value.0),
            _ => i128::MAX,
        };
        let value = if minus.is_some() { -magnitude } else { magnitude };
        let default =
            if matches!(kind, Written::Float) { Type::F64 } else { default_integer(value) };
        let ty = self.number_type(default, hint);
        let bits = match (self.types.integer(ty), kind) {
            (Some(integer), _) => {
                (integer.min()..=integer.max()).contains(&value).then_some(value as u64)
            }
            (None, Written::Integer(_)) => Some(fold::from_integer(ty, magnitude)),
            (None, _) => self.parse_float(digits, ty),
        };
        match bits {
            Some(bits) if ty.is_float() && minus.is_some() => {
                self.scalar(self.session.fold_unary(UnaryOp::Negate, ty, bits), ty, span)
            }
            Some(bits) => self.scalar(bits, ty, span),
            None if hint == Some(Type::ERROR) => self.poison(span),
            None => {
                let text = &self.session.source(self.module)[span.range()];
                let help = self
                    .types
                    .integer(ty)
                    .map(|it| format!("it holds {} to {}", it.min(), it.max()));
                self.error(span, format!("`{text}` does not fit `{}`", self.name(ty))).help = help;
                self.poison(span)
            }
        }
    }

    /// Reads the digits straight into the type, since rounding twice can differ.
    fn parse_float(&self, digits: Span, ty: Type) -> Option<u64> {
        let text = self.session.source(self.module)[digits.range()].replace('_', "");
        let value = if ty == Type::F32 {
            text.parse::<f32>().ok()?.into()
        } else {
            text.parse::<f64>().ok()?
        };
        value.is_finite().then(|| fold::from_float(ty, value))
    }

    pub(super) fn text_literal(&mut self, bytes: &[u8], span: Span) -> ExprId {
        let bytes = self.work.body.bytes.add_all(bytes.iter().copied());
        self.add(ExprKind::Text(bytes), self.types.text(PointerKind::Lasting), span)
    }

    /// Reports that only a hint could have given an expression its type.
    pub(super) fn cannot_infer(
        &mut self,
        span: Span,
        what: &str,
        help: impl Into<String>,
    ) -> ExprId {
        self.open_questions += 1;
        self.refuse_with_help(span, format!("cannot infer {what}"), help)
    }

    pub(super) fn nil(&mut self, hint: Option<Type>, span: Span) -> ExprId {
        match hint {
            Some(ty) if self.types.payload(ty).is_some() => self.add(ExprKind::Nil, ty, span),
            Some(Type::ERROR) => self.poison(span),
            Some(ty) => {
                let name = self.name(ty);
                self.refuse_with_help(
                    span,
                    format!("expected `{name}`, found `nil`"),
                    format!("only an optional such as `?{name}` can be `nil`"),
                )
            }
            None => self.cannot_infer(
                span,
                "the type of `nil`",
                "declare it, as in `let x: ?i32 = nil;`",
            ),
        }
    }

    pub(super) fn undefined(&mut self, hint: Option<Type>, span: Span) -> ExprId {
        let Some(ty) =
            hint.filter(|&ty| self.types.is_sized(ty) && !matches!(ty, Type::VOID | Type::NEVER))
        else {
            return self.cannot_infer(
                span,
                "the type of `undefined`",
                "declare it, as in `let x: [u8; 8] = undefined;`",
            );
        };
        let ty = self.require_room(ty, span);
        if !self.takes_any_bits(ty) {
            self.require_unsafe(span, &format!("an undefined `{}`", self.name(ty)));
        }
        self.add(ExprKind::Undefined, ty, span)
    }

    /// Whether a type is a number, or arrays and records of numbers with no hidden field.
    fn takes_any_bits(&self, ty: Type) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut unvisited = vec![ty];
        while let Some(ty) = unvisited.pop() {
            match self.types.kind(ty) {
                _ if !seen.insert(ty) => {}
                TypeKind::Error => return true,
                TypeKind::Integer | TypeKind::Float | TypeKind::Vector => {}
                TypeKind::Array(element, _) => unvisited.push(element),
                TypeKind::Named(def, _) => {
                    let outline = self.session.outline(def);
                    if outline.is_union
                        || outline
                            .fields
                            .iter()
                            .any(|field| self.text(field.ident.name).starts_with('_'))
                    {
                        return false;
                    }
                    unvisited.extend(self.session.field_types(ty));
                }
                _ => return false,
            }
        }
        true
    }

    /// The element type that a hint for an array asks for.
    fn element_hint(&self, hint: Option<Type>) -> Option<Type> {
        match self.types.kind(self.types.innermost(hint?)) {
            TypeKind::Array(element, _) | TypeKind::Slice(element) => {
                Some(element).filter(|&ty| ty != Type::OPAQUE)
            }
            TypeKind::Error => Some(Type::ERROR),
            _ => None,
        }
    }

    fn element_type(&mut self, ty: Type, span: Span) -> Type {
        if matches!(ty, Type::VOID | Type::NEVER) {
            self.error(span, "an array's elements must be values");
            return Type::ERROR;
        }
        if self.types.weight(ty) > MAX_DEPTH {
            self.error(span, format!("the type of these elements has more than {MAX_DEPTH} parts"));
            return Type::ERROR;
        }
        self.forbid_borrow(ty, span, "an element")
    }

    pub(super) fn array(
        &mut self,
        elements: &[ast::ExprId],
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let hint = self.element_hint(hint);
        if elements.is_empty() && hint.is_none() {
            return self.cannot_infer(
                span,
                "the element type of `[]`",
                "declare it, as in `let a: [u8; 0] = [];`",
            );
        }
        let kinds: Vec<_> = elements.iter().map(|&element| self.literal(element)).collect();
        let mut values = self.alternatives(&kinds, hint, |checker, index, hint| {
            checker.value(elements[index], hint)
        });
        let suits = |ty: &Type| values.iter().all(|&value| self.accepts(self.type_of(value), *ty));
        let element = match hint.filter(suits) {
            Some(ty) => self.coerce_all(&mut values, ty),
            None => self.unite(&mut values, hint),
        };
        let element = self.element_type(element, span);
        if element == Type::ERROR {
            return self.poison(span);
        }
        let ty = self
            .require_room(self.types.intern(TypeKind::Array(element, values.len() as u32)), span);
        let values = self.work.body.expr_lists.add_all(values);
        self.add(ExprKind::Array(values), ty, span)
    }

    pub(super) fn repeat(
        &mut self,
        element: ast::ExprId,
        count: ast::ExprId,
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let hint = self.element_hint(hint);
        let mut value = self.expr(element, hint);
        if !self.types.is_copy(self.type_of(value)) {
            value = self.refuse_type(value, |ty| {
                format!("`[value; N]` needs a `Copy` value, and `{ty}` is not")
            });
        }
        if let Some(ty) = hint.filter(|&ty| self.accepts(self.type_of(value), ty)) {
            value = self.coerce(value, ty);
        }
        let element = self.element_type(self.type_of(value), span);
        let ty = self.array_type(element, count);
        let ty = self.require_room(ty, span);
        self.add(ExprKind::Repeat(value), ty, span)
    }
}
