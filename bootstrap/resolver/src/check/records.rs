//! Record and variant literals.

use fixedbitset::FixedBitSet;
use radc_syntax::Span;
use radc_syntax::ast::{self, FieldStyle, Ident};

use super::Checker;
use super::calls::CallSite;
use super::infer::{Application, ExprVec};
use super::paths::{Constructor, Meaning};
use super::written::TypeVec;
use crate::Type;
use crate::typed::{ExprId, ExprKind, FieldValue};

impl Checker<'_> {
    /// Checks that a literal or a pattern has the brackets that its declaration has.
    pub(super) fn has_style(
        &mut self,
        Constructor { def, variant, .. }: Constructor,
        style: FieldStyle,
        span: Span,
    ) -> bool {
        let declared = &self.session.outline(def).variants[variant as usize];
        let name = self.text(declared.ident.name);
        let message = match declared.style {
            own if own == style => return true,
            FieldStyle::Bare => format!("`{name}` has no payload, so no brackets follow it"),
            FieldStyle::Tuple => {
                format!("`{name}` is written with its fields in parentheses: `{name}(…)`")
            }
            FieldStyle::Named => {
                format!("`{name}` is written with its fields in braces: `{name} {{ … }}`")
            }
        };
        self.error(span, message);
        false
    }

    /// The record or variant that a path names.
    pub(super) fn constructor(&mut self, path: ast::ExprId) -> Option<Constructor> {
        match self.meaning(path)? {
            Meaning::Constructor(constructor) => return Some(constructor),
            Meaning::Error => {}
            _ => {
                self.error(self.tree[path].span, "this is no record or variant");
            }
        }
        None
    }

    /// The numbers of the named fields, and the set of them from the variant's first.
    pub(super) fn field_numbers(
        &mut self,
        constructor: Constructor,
        names: impl Iterator<Item = Ident>,
    ) -> Option<(Vec<u32>, FixedBitSet)> {
        let all =
            &self.session.outline(constructor.def).variants[constructor.variant as usize].fields;
        let mut named = FixedBitSet::with_capacity(all.len());
        let mut number = |ident: Ident| {
            let field = self.field_number(constructor.def, constructor.variant, ident)?;
            if named.put((field - all.start) as usize) {
                self.error(
                    ident.span,
                    format!("the field `{}` is named twice", self.text(ident.name)),
                );
                return None;
            }
            Some(field)
        };
        let numbers: Vec<_> = names.map(&mut number).collect();
        Some((numbers.into_iter().collect::<Option<_>>()?, named))
    }

    pub(super) fn bare_variant(
        &mut self,
        constructor: Constructor,
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        if !self.has_style(constructor, FieldStyle::Bare, span) {
            return self.poison(span);
        }
        self.construct(constructor, &[], &[], CallSite { receiver: None, args: &[], hint, span })
    }

    pub(super) fn tuple(&mut self, constructor: Constructor, site: CallSite) -> ExprId {
        let fields = self.session.outline(constructor.def).variants[constructor.variant as usize]
            .fields
            .clone();
        if !self.has_style(constructor, FieldStyle::Tuple, site.span)
            || !self.has_arity(fields.len(), site)
        {
            return self.abandon_call(site);
        }
        self.construct(constructor, &fields.collect::<Vec<_>>(), &[], site)
    }

    pub(super) fn record(
        &mut self,
        head: ast::ExprId,
        values: &[ast::FieldValue],
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let args: Vec<_> = values.iter().map(|value| value.value).collect();
        let site = CallSite { receiver: None, args: &args, hint, span };
        let Some(constructor) =
            self.constructor(head).filter(|&found| self.has_style(found, FieldStyle::Named, span))
        else {
            return self.abandon_call(site);
        };
        let Some((fields, named)) =
            self.field_numbers(constructor, values.iter().map(|value| value.field))
        else {
            return self.abandon_call(site);
        };
        let outline = self.session.outline(constructor.def);
        let variant = &outline.variants[constructor.variant as usize];
        let left_out: Vec<_> =
            named.zeroes().map(|index| variant.fields.start + index as u32).collect();
        let mut needed = left_out
            .iter()
            .map(|&field| &outline.fields[field as usize])
            .filter(|field| field.default.is_none());
        if let Some(first) = needed.next() {
            let more = match needed.count() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            let (name, field) = (self.text(variant.ident.name), self.text(first.ident.name));
            self.error(
                self.tree[head].span,
                format!("this `{name}` lacks the field `{field}`{more}"),
            )
            .help(format!("add `{field}: …`, or give the field a default where it is declared"));
            return self.abandon_call(site);
        }
        self.construct(constructor, &fields, &left_out, site)
    }

    /// A literal whose arguments are for `fields`, and whose other fields have their defaults.
    fn construct(
        &mut self,
        Constructor { def, ty, variant }: Constructor,
        fields: &[u32],
        defaulted: &[u32],
        site: CallSite,
    ) -> ExprId {
        let (session, CallSite { args, hint, span, .. }) = (self.session, site);
        let (ty, values): (Type, ExprVec) = match ty {
            Some(ty) => {
                let value = |(&field, &arg)| self.value(arg, Some(session.field_type(ty, field)));
                (ty, fields.iter().zip(args).map(value).collect())
            }
            None => {
                let result = session.named_type(def, session.generics(def).identity);
                let params: &TypeVec =
                    &fields.iter().map(|&field| session.field_type(result, field)).collect();
                let application = Application { def, known: &[], params, args, result, hint, span };
                let (Some(found), values) = self.infer(&application) else {
                    return self.poison(span);
                };
                (session.named_type(def, self.types.list(&found)), values)
            }
        };
        let ty = self.require_room(ty, span);
        if session.is_enumeration(ty) {
            return self.scalar(session.tag(ty, variant), ty, span);
        }
        let list = self.work.body.field_values.begin();
        for (&field, value) in fields.iter().zip(values) {
            let value = self.coerce(value, session.field_type(ty, field));
            self.work.body.field_values.push(FieldValue { field, value });
        }
        for &field in defaulted {
            session.default_value(ty, field);
            let value = self.add(ExprKind::Default(ty, field), session.field_type(ty, field), span);
            self.work.body.field_values.push(FieldValue { field, value });
        }
        let list = self.work.body.field_values.finish(list);
        self.add(ExprKind::Record(variant, list), ty, span)
    }
}
