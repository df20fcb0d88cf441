//! What could stand where the user is typing.

use radc_syntax::{Name, Span};

use super::Subject;
use crate::session::lock;
use crate::{DefId, ModuleId, Session, Type, TypeKind};

/// A name that stands where the user is typing. Looking it up lists what could stand there.
pub const CURSOR: &str = "__cursor";

type Choices = Vec<(Name, Subject)>;

impl Session {
    /// What could stand in place of [`CURSOR`], by name.
    pub fn completions(&self) -> Vec<(String, Subject)> {
        let mut all =
            self.index.as_ref().map_or(Vec::new(), |index| lock(&index.completions).clone());
        all.retain(|(name, _)| !name.is_empty() && name != CURSOR);
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all.dedup_by(|a, b| a.0 == b.0);
        all
    }

    /// Notes what could stand in place of a name, if that is the cursor.
    #[inline]
    pub(crate) fn complete(&self, name: Name, find: impl FnOnce() -> Choices) {
        if let Some(index) = self.index.as_ref().filter(|_| self.text(name) == CURSOR) {
            let choices = find().into_iter();
            let named = choices.map(|(name, subject)| (self.text(name).into(), subject));
            lock(&index.completions).extend(named);
        }
    }

    /// The names that a viewer sees inside a module, or else at the start of a path.
    pub(crate) fn visible_names(&self, inside: Option<ModuleId>, viewer: ModuleId) -> Choices {
        let names = self.names_in(inside.unwrap_or(viewer), Some(viewer)).into_iter();
        let packages = self.packages.iter().skip(1).filter(|_| inside.is_none());
        let names = names.map(|(name, entity)| (name, self.declaration_of(entity).1));
        names.chain(packages.map(|&(name, _)| (name, Subject::Module))).collect()
    }

    /// The fields of a record or of a variant that a viewer sees.
    pub(crate) fn visible_fields(&self, owner: DefId, variant: u32, viewer: ModuleId) -> Choices {
        let (outline, is_inside) =
            (self.outline(owner), self.is_within(viewer, self.def(owner).module));
        let named = |field: u32| {
            (outline.fields[field as usize].ident.name, self.declaration_of_field(owner, field).1)
        };
        let fields = outline.variants[variant as usize].fields.clone().map(named);
        fields.filter(|&(name, _)| is_inside || !self.text(name).starts_with('_')).collect()
    }

    /// What may follow a value of a type and a dot, but for a record's fields.
    pub(crate) fn visible_members(&self, ty: Type, viewer: ModuleId) -> Choices {
        let method = |text: &str| {
            let name = self.names.intern(text);
            let id = self.methods(ty, name, viewer).pop()?.def;
            let def = self.def(id);
            let is_visible = def.owner.is_some()
                || def.item.modifiers.is_exported
                || self.is_within(viewer, def.module);
            is_visible.then_some((name, Subject::Item(id)))
        };
        let mut members: Choices =
            self.method_names(ty, viewer).into_iter().filter_map(method).collect();
        let built_in: &[Name] = match self.types.kind(ty) {
            _ if self.types.as_slice(ty).is_some() => &[Name::LEN, Name::PTR],
            _ if self.slice_field(ty).is_some() => &[Name::LEN],
            TypeKind::Array(..) => &[Name::LEN],
            _ => &[],
        };
        members.extend(built_in.iter().map(|&name| (name, Subject::Field(Span::default()))));
        members
    }

    pub(super) fn trait_methods(&self, of: DefId) -> Choices {
        let named = |&id: &DefId| (self.def(id).item.ident.name, Subject::Item(id));
        self.trait_table(of).methods.iter().map(named).collect()
    }
}
