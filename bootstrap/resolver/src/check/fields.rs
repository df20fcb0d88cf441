//! What follows a dot: a record's field or position, and `.len` and `.ptr`.

use radc_syntax::ast::{self, FieldStyle, Ident, PointerKind};
use radc_syntax::{Name, Span};

use super::Checker;
use crate::items::closest;
use crate::typed::{ExprId, ExprKind};
use crate::{DefId, Type, TypeKind, habits};

impl Checker<'_> {
    /// The number of a field that this module may name.
    pub(super) fn field_number(&mut self, def: DefId, variant: u32, ident: Ident) -> Option<u32> {
        let outline = self.session.outline(def);
        let owner = &outline.variants[variant as usize];
        let Some(&field) = outline.field_numbers.get(&(variant, ident.name)) else {
            self.session
                .complete(ident.name, || self.session.visible_fields(def, variant, self.module));
            let (name, text) = (self.text(owner.ident.name), self.text(ident.name));
            let names = owner
                .fields
                .clone()
                .map(|field| self.text(outline.fields[field as usize].ident.name));
            let help = closest(text, names).map(|near| format!("did you mean `{near}`?"));
            self.error(ident.span, format!("`{name}` has no field `{text}`")).help = help;
            return None;
        };
        self.session
            .mention(self.module, ident.span, || self.session.declaration_of_field(def, field));
        let home = self.session.def(def).module;
        if home != self.module
            && self.text(ident.name).starts_with('_')
            && !self.session.is_within(self.module, home)
        {
            let (name, text) = (self.text(owner.ident.name), self.text(ident.name));
            self.error(
                ident.span,
                format!("the field `{text}` of `{name}` is hidden outside its module"),
            );
        }
        Some(field)
    }

    pub(super) fn field(&mut self, base: ast::ExprId, ident: Ident, span: Span) -> ExprId {
        let base = self.expr(base, None);
        let base = self.look_through(base);
        let ty = self.type_of(base);
        self.session.complete(ident.name, || self.session.visible_members(ty, self.module));
        self.session.mention_abstract_method(self.def, ty, ident);
        match (self.types.kind(ty), self.types.as_slice(ty), ident.name) {
            (TypeKind::Named(def, _), ..) if !self.session.outline(def).is_union => {
                let outline = self.session.outline(def);
                if ident.name == Name::LEN
                    && outline.slice_field.is_some()
                    && !outline.field_numbers.contains_key(&(0, Name::LEN))
                {
                    let view = self.view(base);
                    return self.add(ExprKind::Length(view), Type::U32, span);
                }
                match self.field_number(def, 0, ident) {
                    Some(field) => self.add(
                        ExprKind::Field(base, field),
                        self.session.field_type(ty, field),
                        span,
                    ),
                    None => self.suggest_call(ty, ident, span),
                }
            }
            (TypeKind::Array(_, count), _, Name::LEN) if self.is_plain_place(base) => {
                self.scalar(count.into(), Type::U32, span)
            }
            (TypeKind::Array(..), _, Name::LEN) | (_, Some(_), Name::LEN) => {
                self.add(ExprKind::Length(base), Type::U32, span)
            }
            (_, Some((slice, element)), Name::PTR) => self.add(
                ExprKind::Start(base),
                self.types.pointer(PointerKind::Raw, slice.mutability, element),
                span,
            ),
            (TypeKind::Error, ..) => self.poison(span),
            _ => self.refuse_field(ty, ident, span),
        }
    }

    /// For a type that has no fields.
    fn refuse_field(&mut self, ty: Type, ident: Ident, span: Span) -> ExprId {
        let name = self.text(ident.name);
        let help = match self.types.kind(ty) {
            TypeKind::Optional(_) => {
                Some("it may be `nil`: unwrap it with `if let`, `let … else` or `@unwrap`")
            }
            TypeKind::Named(..) => Some("reach a union's payload with `match` or `if let case`"),
            _ => habits::member(name),
        };
        let message = format!("`{}` has no field `{name}`", self.name(ty));
        self.error(ident.span, message).help = help.map(String::from);
        self.poison(span)
    }

    /// Improves the last error where the missing field is a method.
    fn suggest_call(&mut self, ty: Type, ident: Ident, span: Span) -> ExprId {
        if !self.session.methods(ty, ident.name, self.module).is_empty() {
            let help = format!("it is a method: write `.{}()`", self.text(ident.name));
            self.problems.last_mut().map(|problem| problem.help(help));
        }
        self.poison(span)
    }

    /// Whether naming a place has no effect and cannot panic.
    fn is_plain_place(&self, mut place: ExprId) -> bool {
        loop {
            match self.node(place).kind {
                ExprKind::Field(base, _) | ExprKind::Dereference(base) => place = base,
                kind => return matches!(kind, ExprKind::Local(_) | ExprKind::Global(_)),
            }
        }
    }

    pub(super) fn position(&mut self, base: ast::ExprId, position: u32, span: Span) -> ExprId {
        let base = self.expr(base, None);
        let base = self.look_through(base);
        let ty = self.type_of(base);
        match self
            .session
            .outline_of(ty)
            .filter(|outline| !outline.is_union)
            .map(|outline| &outline.variants[0])
        {
            Some(whole) if whole.style == FieldStyle::Tuple && whole.fields.contains(&position) => {
                self.add(
                    ExprKind::Field(base, position),
                    self.session.field_type(ty, position),
                    span,
                )
            }
            _ => self.refuse_type(base, |ty| format!("`{ty}` has no field `{position}`")),
        }
    }
}
