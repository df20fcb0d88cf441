//! What each name in the source stands for, which only an editor asks to have remembered.

use std::sync::Mutex;

use radc_syntax::ast::{Ident, ItemKind};
use radc_syntax::{Name, Span};

use crate::items::{Entity, Lookup};
use crate::session::lock;
use crate::{DefId, ModuleId, Session, Type, TypeKind};

/// A name that stands where the user is typing. Looking it up lists what could stand there.
pub const CURSOR: &str = "__cursor";

/// A name in a file. A module itself is the empty span at its file's start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    /// The file.
    pub module: ModuleId,
    /// The name.
    pub span: Span,
}

/// A use or a declaration of a name.
#[derive(Clone, Copy)]
pub struct Mention {
    /// Where it stands.
    pub at: Spot,
    /// Where it is declared.
    pub declared: Spot,
    /// What it is.
    pub subject: Subject,
}

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// A module.
    Module,
    /// An item or a method.
    Item(DefId),
    /// A local of this type.
    Local(Type),
    /// A field, whose type is written here.
    Field(Span),
    /// A variant.
    Variant,
}

/// What an indexed session gathers.
#[derive(Default)]
pub(crate) struct Index {
    mentions: Mutex<Vec<Mention>>,
    completions: Mutex<Vec<(String, Subject)>>,
}

impl Session {
    /// Every mention that has been checked, in the order of their places.
    pub fn mentions(&self) -> Vec<Mention> {
        let mut all = self.index.as_ref().map_or(Vec::new(), |index| lock(&index.mentions).clone());
        all.sort_by_key(|mention| (mention.at, mention.declared));
        all.dedup_by_key(|mention| (mention.at, mention.declared));
        all
    }

    /// What could stand in place of [`CURSOR`], by name.
    pub fn completions(&self) -> Vec<(String, Subject)> {
        let mut all =
            self.index.as_ref().map_or(Vec::new(), |index| lock(&index.completions).clone());
        all.retain(|(name, _)| !name.is_empty() && name != CURSOR);
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all.dedup_by(|a, b| a.0 == b.0);
        all
    }

    #[inline]
    pub(crate) fn mention(
        &self,
        module: ModuleId,
        span: Span,
        find: impl FnOnce() -> (Spot, Subject),
    ) {
        if let Some(index) = &self.index {
            let (declared, subject) = find();
            lock(&index.mentions).push(Mention { at: Spot { module, span }, declared, subject });
        }
    }

    pub(crate) fn declaration_of(&self, entity: Entity) -> (Spot, Subject) {
        match entity {
            Entity::Module(module) => (Spot { module, span: Span::default() }, Subject::Module),
            Entity::Def(id) => (
                Spot { module: self.def(id).module, span: self.def(id).item.ident.span },
                Subject::Item(id),
            ),
        }
    }

    pub(crate) fn declaration_of_field(&self, owner: DefId, field: u32) -> (Spot, Subject) {
        let (def, field) = (self.def(owner), self.outline(owner).fields[field as usize]);
        (
            Spot { module: def.module, span: field.ident.span },
            Subject::Field(self.tree(def)[field.ty].span),
        )
    }

    /// Notes the names that the user's items declare.
    pub(crate) fn mention_declarations(&self) {
        for id in self.user_defs() {
            let (module, item) = (self.def(id).module, &self.def(id).item);
            self.mention(module, item.ident.span, || self.declaration_of(Entity::Def(id)));
            if !matches!(item.kind, ItemKind::Record(..) | ItemKind::Union(..)) {
                continue;
            }
            let outline = self.outline(id);
            for (field, number) in
                outline.fields.iter().zip(0..).filter(|(field, _)| field.ident.name != Name::EMPTY)
            {
                self.mention(module, field.ident.span, || self.declaration_of_field(id, number));
            }
            for Ident { span, .. } in
                outline.variants.iter().map(|variant| variant.ident).filter(|_| outline.is_union)
            {
                self.mention(module, span, || (Spot { module, span }, Subject::Variant));
            }
        }
    }

    /// Notes what could stand in place of a name, if that is the cursor.
    #[inline]
    pub(crate) fn complete(&self, name: Name, find: impl FnOnce() -> Vec<(Name, Subject)>) {
        if let Some(index) = self.index.as_ref().filter(|_| self.text(name) == CURSOR) {
            let named: Vec<_> = find()
                .into_iter()
                .map(|(name, subject)| (self.text(name).into(), subject))
                .collect();
            lock(&index.completions).extend(named);
        }
    }

    /// The names that a viewer sees in a module, with those of its globs.
    pub(crate) fn visible_names(&self, module: ModuleId, viewer: ModuleId) -> Vec<(Name, Subject)> {
        let contents = self.contents(module);
        let globbed =
            contents.globs.iter().filter_map(|&index| match self.import_target(module, index) {
                Lookup::Found(Entity::Module(from)) => Some(from),
                _ => None,
            });
        let names = globbed.chain([module]).flat_map(|from| self.contents(from).entries.keys());
        let visible = |&name: &Name| match self.lookup(module, name, Some(viewer)) {
            Lookup::Found(entity) => Some((name, self.declaration_of(entity).1)),
            _ => None,
        };
        names.filter_map(visible).collect()
    }

    /// The fields of a record or of a variant that a viewer sees.
    pub(crate) fn visible_fields(
        &self,
        owner: DefId,
        variant: u32,
        viewer: ModuleId,
    ) -> Vec<(Name, Subject)> {
        let (outline, is_inside) =
            (self.outline(owner), self.is_within(viewer, self.def(owner).module));
        let named = |field: u32| {
            (outline.fields[field as usize].ident.name, self.declaration_of_field(owner, field).1)
        };
        let fields = outline.variants[variant as usize].fields.clone().map(named);
        fields.filter(|&(name, _)| is_inside || !self.text(name).starts_with('_')).collect()
    }

    /// What may follow a value of a type and a dot, but for a record's fields.
    pub(crate) fn visible_members(&self, ty: Type, viewer: ModuleId) -> Vec<(Name, Subject)> {
        let method = |text: &str| {
            let name = self.names.intern(text);
            let id = self.methods(ty, name, viewer).pop()?.def;
            let def = self.def(id);
            let is_visible = def.owner.is_some()
                || def.item.modifiers.is_exported
                || self.is_within(viewer, def.module);
            is_visible.then_some((name, Subject::Item(id)))
        };
        let has_length = self.types.as_slice(ty).is_some()
            || self.slice_field(ty).is_some()
            || matches!(self.types.kind(ty), TypeKind::Array(..));
        let length = has_length.then_some((Name::LEN, Subject::Field(Span::default())));
        self.method_names(ty, viewer).into_iter().filter_map(method).chain(length).collect()
    }
}
