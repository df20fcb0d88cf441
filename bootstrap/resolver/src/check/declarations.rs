//! The parts of items outside function bodies: signatures, fields, tags and constant values.

use radc_syntax::ast::{self, ItemKind, PointerKind, Safety};
use rustc_hash::FxHashMap;

use super::Checker;
use super::literals::Literal;
use super::written::TypeVec;
use crate::constants::evaluate;
use crate::typed::ExprId;
use crate::types::Tags;
use crate::{Image, Type};

const MAX_ALIGNMENT: i128 = 1 << 16;

impl Checker<'_> {
    pub fn function_signature(&mut self) -> Type {
        let def = self.session.def(self.def);
        let Some(function) = def.as_function() else { return Type::ERROR };
        let receiver = function.receiver.map(|receiver| self.receiver_type(self.tree[receiver].ty));
        let params = self.tree[function.params].iter().map(|param| self.value_type(param.ty));
        let params: TypeVec = receiver.into_iter().chain(params).collect();
        let safety =
            if def.item.modifiers.is_extern { Safety::Unsafe } else { def.item.modifiers.safety };
        self.function_type(safety, &params, function.signature)
    }

    /// In a trait, a receiver may give the trait's own name for `Self`.
    fn receiver_type(&mut self, written: ast::TypeId) -> Type {
        let (pointer, base) = match self.tree[written].kind {
            ast::TypeKind::Pointer(kind, mutability, target) => (Some((kind, mutability)), target),
            _ => (None, written),
        };
        let owner = self.session.def(self.def).owner.map(|owner| self.session.def(owner).item);
        if let Some(ast::Item { kind: ItemKind::Trait(..), ident, .. }) = owner
            && let ast::TypeKind::Path(path) = self.tree[base].kind
            && matches!(self.tree[path], [only] if only.ident.name == ident.name)
        {
            return pointer.map_or(self.args[0], |(kind, mutability)| {
                self.types.pointer(kind, mutability, self.args[0])
            });
        }
        if let (Some((PointerKind::Raw, _)), None) = (pointer, owner) {
            self.error(
                self.tree[written].span,
                "a receiver is `T`, `&T`, `&mut T`, `*T` or `*mut T`",
            );
        }
        self.value_type(written)
    }

    pub fn subject_type(&mut self) -> Type {
        self.context.is_subject = true;
        let Some(written) = self.session.written_subject(self.def) else { return Type::ERROR };
        let ty = self.any_type(written);
        let is_instance = matches!(self.session.def(self.def).item.kind, ItemKind::Instance(..));
        if is_instance && (ty == Type::NEVER || self.types.is_borrow(ty)) {
            self.error(self.tree[written].span, "an instance cannot be for `!` or a borrow");
            return Type::ERROR;
        }
        ty
    }

    pub fn global_type(&mut self) -> Type {
        let (written, role) = match self.session.def(self.def).item.kind {
            ItemKind::Static(written, _) => (written, "a static"),
            ItemKind::Constant(written, _) => (written, "a constant"),
            _ => return Type::ERROR,
        };
        let ty = self.lasting_type(written, role);
        self.require_room(ty, self.tree[written].span)
    }

    pub fn global_value(&mut self) -> Option<Image> {
        let (ItemKind::Static(_, value) | ItemKind::Constant(_, value)) =
            self.session.def(self.def).item.kind
        else {
            return None;
        };
        self.constant(value, self.session.global_type(self.def))
    }

    pub fn field_types(&mut self) -> Box<[Type]> {
        let outline = self.session.outline(self.def);
        let field_type = |field: &ast::Field| {
            let ty = self.lasting_type(field.ty, "a field");
            let is_lasting_slice =
                self.types.as_slice(ty).is_some_and(|(to, _)| to.kind == PointerKind::Lasting);
            if field.is_slice && !is_lasting_slice && ty != Type::ERROR {
                self.error(
                    self.tree[field.ty].span,
                    "a `@slice` field is a `*[T]` or a `*mut [T]`",
                );
                return Type::ERROR;
            }
            ty
        };
        outline.fields.iter().map(field_type).collect()
    }

    pub fn union_tags(&mut self) -> Tags {
        let outline = self.session.outline(self.def);
        let mut values: Vec<i128> = Vec::with_capacity(outline.variants.len());
        let mut variants = FxHashMap::default();
        for variant in &outline.variants {
            let next = values.last().map_or(0, |last| last + 1);
            let value = match variant.value {
                Some(written) if !outline.fields.is_empty() => {
                    self.error(
                        self.tree[written].span,
                        "only a union without payloads may number its variants",
                    );
                    next
                }
                Some(written) => self.constant_integer(written).unwrap_or(next),
                None => next,
            };
            if variants.insert(value, values.len() as u32).is_some() {
                let name = self.text(variant.ident.name);
                self.error(
                    variant.ident.span,
                    format!("`{name}` has the value {value}, as does an earlier variant"),
                );
            }
            values.push(value);
        }
        let (least, greatest) =
            values.iter().fold((0, 0), |(low, high), &value| (value.min(low), value.max(high)));
        let holds_all = |ty: &Type| {
            self.types.integer(*ty).is_some_and(|it| it.min() <= least && greatest <= it.max())
        };
        let candidates =
            [Type::U8, Type::I8, Type::U16, Type::I16, Type::U32, Type::I32, Type::U64, Type::I64];
        let ty = candidates.into_iter().find(holds_all).unwrap_or_else(|| {
            self.error(
                self.session.def(self.def).item.ident.span,
                "no integer type holds all these variants' values",
            );
            Type::I64
        });
        Tags { ty, values: values.into_iter().map(|value| value as u64).collect(), variants }
    }

    /// The argument of `@align`.
    pub fn alignment(&mut self, written: ast::ExprId) -> u32 {
        match self.constant_integer(written) {
            Some(align @ 1..=MAX_ALIGNMENT) if align.count_ones() == 1 => return align as u32,
            Some(_) => {
                self.error(
                    self.tree[written].span,
                    format!("an alignment is a power of two, up to {MAX_ALIGNMENT}"),
                );
            }
            None => {}
        }
        1
    }

    /// The value of a constant expression of this type.
    pub fn constant(&mut self, written: ast::ExprId, ty: Type) -> Option<Image> {
        self.context.is_constant = true;
        let value = self.expect(written, ty);
        self.known(value).filter(|_| self.problems.is_empty())
    }

    /// The value of a constant expression of any integer type.
    pub(super) fn constant_integer(&mut self, written: ast::ExprId) -> Option<i128> {
        let hint = if self.literal(written) == Some(Literal::Number(Type::U64)) {
            Type::U64
        } else {
            Type::I64
        };
        let value = self.integer(written, Some(hint));
        let integer = self.types.integer(self.type_of(value))?;
        Some(integer.value(integer.wrap(self.known(value)?.bits(0, 8))))
    }

    fn known(&mut self, value: ExprId) -> Option<Image> {
        match evaluate(self.session, &self.work.body, value) {
            Ok(image) => return Some(image),
            Err(unknown) if unknown.1.is_empty() => {}
            Err(unknown) => {
                self.error(unknown.0, unknown.1);
            }
        }
        None
    }
}
