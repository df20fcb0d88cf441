//! The fields and variants of records and unions. A record is treated as a union of one variant
//! with no tag, and the fields of all variants are numbered in one run.

use std::ops::Range;
use std::sync::OnceLock;

use radc_syntax::ast::{self, FieldStyle, Ident, ItemKind};
use radc_syntax::{Name, Problem};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Fields, Type, TypeKind, TypeList};
use crate::check::Checker;
use crate::queries::remember;
use crate::{Def, DefId, Image, Session};

/// What a record or union is for any type arguments.
#[derive(Default)]
pub struct Outline {
    /// Whether it has a tag.
    pub is_union: bool,
    /// Its variants.
    pub variants: Vec<Variant>,
    /// The fields of all its variants.
    pub fields: Vec<ast::Field>,
    /// The field marked `@slice`.
    pub slice_field: Option<u32>,
    pub(crate) variant_numbers: FxHashMap<Name, u32>,
    /// Fields by their variant and name.
    pub(crate) field_numbers: FxHashMap<(u32, Name), u32>,
}

/// A variant of a union, or the whole of a record.
pub struct Variant {
    /// Its name.
    pub ident: Ident,
    /// The numbers of its fields.
    pub fields: Range<u32>,
    pub(crate) style: FieldStyle,
    pub(crate) value: Option<ast::ExprId>,
}

/// How a union's variants are told apart.
pub struct Tags {
    /// The smallest integer type that holds them.
    pub ty: Type,
    /// Each variant's tag, as a constant of that type.
    pub values: Vec<u64>,
    /// Each variant's number, by the value of its tag.
    pub(crate) variants: FxHashMap<i128, u32>,
}

static NO_TAGS: Tags =
    Tags { ty: Type::ERROR, values: Vec::new(), variants: FxHashMap::with_hasher(FxBuildHasher) };

impl Session {
    /// The fields and variants of a record or union.
    #[inline]
    pub fn outline(&self, id: DefId) -> &Outline {
        let def = self.def(id);
        def.outline.get_or_init(|| self.draw_outline(def).into())
    }

    fn draw_outline(&self, def: &Def) -> Outline {
        let tree = self.tree(def);
        let whole;
        let (variants, is_union) = match def.item.kind {
            ItemKind::Union(_, variants) => (&tree[variants], true),
            ItemKind::Record(_, fields) => {
                whole = [ast::Variant { ident: def.item.ident, fields, value: None }];
                (&whole[..], false)
            }
            _ => unreachable!("only records and unions are named types"),
        };
        let refuse = |Ident { name, span }, complaint: &str| {
            self.report(
                def.module,
                Problem::new(span, format!("`{}` {complaint}", self.text(name))),
            );
        };
        let mut outline = Outline { is_union, ..Outline::default() };
        for (&ast::Variant { ident, fields, value }, number) in variants.iter().zip(0..) {
            if *outline.variant_numbers.entry(ident.name).or_insert(number) != number {
                refuse(ident, "is declared twice");
            }
            let first = outline.fields.len() as u32;
            for (field, index) in tree[fields.list].iter().zip(first..) {
                let known =
                    outline.field_numbers.entry((number, field.ident.name)).or_insert(index);
                if *known != index && fields.style == FieldStyle::Named {
                    refuse(field.ident, "is declared twice");
                }
                if field.is_slice && (is_union || outline.slice_field.replace(index).is_some()) {
                    refuse(
                        field.ident,
                        "cannot be marked `@slice`: only one field of a record may",
                    );
                }
                outline.fields.push(*field);
            }
            let (style, fields) = (fields.style, first..outline.fields.len() as u32);
            outline.variants.push(Variant { ident, fields, style, value });
        }
        outline
    }

    /// The outline of a type that is a record or a union.
    #[inline]
    pub fn outline_of(&self, ty: Type) -> Option<&Outline> {
        match self.types.kind(ty) {
            TypeKind::Named(def, _) => Some(self.outline(def)),
            _ => None,
        }
    }

    /// Whether a type is a union without payloads.
    pub fn is_enumeration(&self, ty: Type) -> bool {
        self.outline_of(ty).is_some_and(|outline| outline.is_union && outline.fields.is_empty())
    }

    /// The number and the type of a record's `@slice` field.
    pub fn slice_field(&self, ty: Type) -> Option<(u32, Type)> {
        let field = self.outline_of(ty)?.slice_field?;
        Some((field, self.field_type(ty, field)))
    }

    /// A record or union with these type arguments.
    pub fn named_type(&self, id: DefId, args: TypeList) -> Type {
        let def = self.def(id);
        let tree = self.tree(def);
        let (ItemKind::Record(bounds, _) | ItemKind::Union(bounds, _)) = def.item.kind else {
            return Type::ERROR;
        };
        let is_copy = |&bound: &ast::TypeId| matches!(tree[bound].kind, ast::TypeKind::Path(path) if tree[path][0].ident.name == Name::COPY);
        self.types.intern_marked(TypeKind::Named(id, args), tree[bounds].iter().any(is_copy))
    }

    #[inline]
    fn fields(&self, ty: Type) -> Option<&Fields> {
        let entry = self.types.entry(ty);
        let TypeKind::Named(def, args) = entry.kind else { return None };
        let resolve = || {
            let types = Checker::new(self, def, args).field_types();
            Box::new(Fields { defaults: types.iter().map(|_| OnceLock::new()).collect(), types })
        };
        remember(&entry.fields, resolve)
            .map_err(|stuck| self.report_stuck(def, stuck))
            .ok()
            .map(|fields| &**fields)
    }

    pub(crate) fn report_stuck(&self, id: DefId, stuck: crate::queries::Stuck) {
        let message = format!("`{}` {}", self.def_name(id), stuck.predicate());
        self.report(self.def(id).module, Problem::new(self.def(id).item.ident.span, message));
    }

    /// The types of the fields of a record, or of all variants of a union.
    #[inline]
    pub fn field_types(&self, ty: Type) -> &[Type] {
        self.fields(ty).map_or(&[], |fields| &fields.types)
    }

    /// The type of one field.
    #[inline]
    pub fn field_type(&self, ty: Type, field: u32) -> Type {
        self.field_types(ty).get(field as usize).copied().unwrap_or(Type::ERROR)
    }

    /// The value that a field has where a literal leaves it out.
    pub fn default_value(&self, ty: Type, field: u32) -> &Image {
        let (TypeKind::Named(def, args), Some(fields)) = (self.types.kind(ty), self.fields(ty))
        else {
            return Image::zero();
        };
        let evaluate = || {
            let written =
                self.outline(def).fields[field as usize].default.expect("it has a default");
            Checker::new(self, def, args)
                .constant(written, fields.types[field as usize])
                .unwrap_or_default()
        };
        remember(&fields.defaults[field as usize], evaluate).unwrap_or_else(|stuck| {
            self.report_stuck(def, stuck);
            Image::zero()
        })
    }

    /// The tags of a union.
    #[inline]
    pub fn tags(&self, union: Type) -> &Tags {
        let TypeKind::Named(id, _) = self.types.kind(union) else { return &NO_TAGS };
        match remember(&self.def(id).tags, || {
            Checker::for_declaration(self, id).union_tags().into()
        }) {
            Ok(tags) => tags,
            Err(stuck) => {
                self.report_stuck(id, stuck);
                &NO_TAGS
            }
        }
    }

    /// The tag of one variant.
    pub fn tag(&self, union: Type, variant: u32) -> u64 {
        self.tags(union).values.get(variant as usize).copied().unwrap_or_default()
    }
}
