//! What each name in the source stands for, which only the tools ask to have remembered.
//!
//! The checker notes a name as it looks it up. Declarations and type parameters, which it never
//! looks up, are noted here from the syntax.

mod completions;

use std::collections::BTreeMap;
use std::sync::Mutex;

use radc_syntax::ast::{self, ExprKind, Ident, ItemKind};
use radc_syntax::{Holds, Name, Span};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use completions::CURSOR;

use crate::items::{Bound, Entity, Lookup};
use crate::session::lock;
use crate::{DefId, ModuleId, Session, Type, TypeKind, Workspace};

/// A name in a file. A module itself is the empty span at its file's start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    /// The file.
    pub module: ModuleId,
    /// The name.
    pub span: Span,
}

/// A use or a declaration of a name. One spot may have several: `x` in `Point { x }`, a member in
/// the instances of a generic, and a method of an instance, which also names that of its trait.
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
    /// A type parameter.
    Parameter,
}

/// What an indexed session gathers.
#[derive(Default)]
pub(crate) struct Index {
    mentions: Mutex<Vec<Mention>>,
    completions: Mutex<Vec<(String, Subject)>>,
}

impl Session {
    /// Takes the mentions that have been found, in the order of their places.
    pub fn take_mentions(&self) -> Vec<Mention> {
        let Some(index) = &self.index else { return Vec::new() };
        self.user_defs().for_each(|id| self.mention_declaration(id));
        for &module in self.user_modules() {
            self.mention_bindings(module);
            self.mention_parameters(module);
        }
        let mut all = std::mem::take(&mut *lock(&index.mentions));
        // The span of a binding takes in its `ref` and `mut`.
        for mention in &mut all {
            if let Subject::Local(_) | Subject::Field(_) = mention.subject {
                self.keep_last_word(&mut mention.at);
                self.keep_last_word(&mut mention.declared);
            }
        }
        all.par_sort_by_key(|mention| (mention.at, mention.declared));
        // A local of a generic is best shown with its parameters, and worst with no type.
        let rank = |mention: &Mention| match mention.subject {
            Subject::Local(ty) => (!self.types.has_error(ty), self.types.has_parameters(ty)),
            _ => (true, true),
        };
        all.dedup_by(|later, kept| {
            let is_repeat = (later.at, later.declared) == (kept.at, kept.declared);
            if is_repeat && rank(later) > rank(kept) {
                *kept = *later;
            }
            is_repeat
        });
        all
    }

    fn keep_last_word(&self, Spot { module, span }: &mut Spot) {
        let text = &self.source(*module).as_bytes()[span.range()];
        span.start += text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at as u32 + 1);
    }

    /// Finds the mentions in a function, with any type parameters standing for themselves. That
    /// reaches a generic that nothing uses, but the errors that it records in one mean nothing.
    pub fn index_function(&self, id: DefId) {
        self.check_function(self.declared_function(id), &mut Workspace::default());
    }

    /// Resolves the signature of each of the user's functions, without its body.
    pub fn resolve_signatures(&self) {
        for id in self.user_defs().filter(|&id| self.def(id).as_function().is_some()) {
            self.function_type(self.declared_function(id));
        }
    }

    /// The user's functions that have type parameters.
    pub fn generic_functions(&self) -> Vec<DefId> {
        let is_generic = |&id: &DefId| {
            self.def(id).as_function().is_some() && !self.generics(id).names.is_empty()
        };
        self.user_defs().filter(is_generic).collect()
    }

    /// What a module exports, by name; and if wanted, what it declares for itself.
    pub fn offered_names(
        &self,
        module: ModuleId,
        with_private: bool,
    ) -> BTreeMap<String, (Spot, Subject)> {
        let is_own = |&(_, entity): &(Name, Entity)| match entity {
            Entity::Module(child) => self.module(child).parent == Some(module),
            Entity::Def(id) => self.def(id).module == module,
        };
        let mut names = self.names_in(module, None);
        if with_private {
            names.extend(self.names_in(module, Some(module)).into_iter().filter(is_own));
        }
        let named = |(name, entity)| (self.text(name).to_owned(), self.declaration_of(entity));
        names.into_iter().map(named).collect()
    }

    /// The names that a viewer sees in a module, with those that its globs bring.
    fn names_in(&self, module: ModuleId, viewer: Option<ModuleId>) -> Vec<(Name, Entity)> {
        let (mut sources, mut next) = (vec![module], 0);
        while let Some(&source) = sources.get(next) {
            for &index in &self.contents(source).globs {
                match self.import_target(source, index) {
                    Lookup::Found(Entity::Module(from)) if !sources.contains(&from) => {
                        sources.push(from)
                    }
                    _ => {}
                }
            }
            next += 1;
        }
        let names = sources.into_iter().flat_map(|source| self.contents(source).entries.keys());
        let found = |&name: &Name| match self.lookup(module, name, viewer) {
            Lookup::Found(entity) => Some((name, entity)),
            _ => None,
        };
        names.filter_map(found).collect()
    }

    /// The last item or method of a module that starts at or before a byte.
    pub fn def_before(&self, module: ModuleId, offset: u32) -> Option<DefId> {
        let defs = self.defs(module);
        defs[..defs.partition_point(|&id| self.def(id).item.span.start <= offset)].last().copied()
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

    /// Notes a name among the methods of a trait and its supertraits.
    #[inline]
    pub(crate) fn mention_trait_method(&self, module: ModuleId, of: DefId, ident: Ident) {
        if self.index.is_some() {
            self.complete(ident.name, || self.trait_methods(of));
            let methods = self.trait_table(of).methods.iter();
            for &id in methods.filter(|&&id| self.def(id).item.ident.name == ident.name) {
                self.mention(module, ident.span, || self.declaration_of(Entity::Def(id)));
            }
        }
    }

    /// Notes a method that is called, inside an item, on an object or on a type parameter.
    #[inline]
    pub(crate) fn mention_abstract_method(&self, inside: DefId, ty: Type, ident: Ident) {
        if self.index.is_some() {
            for of in self.promised_traits(inside, ty) {
                self.mention_trait_method(self.def(inside).module, of, ident);
            }
        }
    }

    /// The trait of an object, or the bounds of an item's type parameter.
    fn promised_traits(&self, inside: DefId, ty: Type) -> Vec<DefId> {
        let of_parameter = |number: u32| {
            self.generics(inside).bounds.iter().filter_map(move |&(index, bound)| match bound {
                Bound::Trait(of) if index == number as usize => Some(of),
                _ => None,
            })
        };
        match self.types.kind(self.types.as_pointer(ty).map_or(ty, |pointer| pointer.target)) {
            TypeKind::Object(of) => vec![of],
            TypeKind::Parameter(number, _) => of_parameter(number).collect(),
            _ => Vec::new(),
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

    /// Notes the names that an item declares.
    fn mention_declaration(&self, id: DefId) {
        let def = self.def(id);
        let (module, ident) = (def.module, def.item.ident);
        if ident.name != Name::EMPTY {
            self.mention(module, ident.span, || self.declaration_of(Entity::Def(id)));
        }
        for ast::Generic { ident: Ident { span, .. }, .. } in &self.tree(def)[def.item.generics] {
            self.mention(module, *span, || (Spot { module, span: *span }, Subject::Parameter));
        }
        if let Some(of) = def.owner.and_then(|owner| self.instance_trait(owner)) {
            self.mention_trait_method(module, of, ident);
        }
        // A receiver in a trait may give the trait's name for `Self`.
        if let Some((owner, written)) = def.owner.zip(self.written_subject(id))
            && let span = self.tree(def)[written].span
            && self.source(module)[span.range()] == *self.def_name(owner)
        {
            self.mention(module, span, || self.declaration_of(Entity::Def(owner)));
        }
        if let ItemKind::Record(..) | ItemKind::Union(..) = def.item.kind {
            let outline = self.outline(id);
            let fields = outline.fields.iter().zip(0..);
            for (field, number) in fields.filter(|(field, _)| field.ident.name != Name::EMPTY) {
                self.mention(module, field.ident.span, || self.declaration_of_field(id, number));
            }
            let variants = outline.variants.iter().filter(|_| outline.is_union);
            for span in variants.map(|variant| variant.ident.span) {
                self.mention(module, span, || (Spot { module, span }, Subject::Variant));
            }
        }
    }

    /// Notes the names after `mod` and `as`, with all else that a module binds.
    fn mention_bindings(&self, module: ModuleId) {
        for (&name, entry) in &self.contents(module).entries {
            if let Lookup::Found(entity) = self.lookup(module, name, Some(module)) {
                self.mention(module, entry.span, || self.declaration_of(entity));
            }
        }
    }

    /// Notes each path that starts with a type parameter.
    fn mention_parameters(&self, module: ModuleId) {
        let names = self.defs(module).iter().flat_map(|&id| &self.generics(id).names);
        let names: FxHashSet<Name> = names.copied().filter(|&name| name != Name::SELF).collect();
        // One that a receiver declares has no place but its first use.
        let mut first_uses = FxHashMap::default();
        let trees = self.contents(module).trees.iter().filter(|_| !names.is_empty());
        for Ident { name, span } in
            trees.flat_map(path_starts).filter(|it| names.contains(&it.name))
        {
            let Some(id) = self.def_before(module, span.start) else { continue };
            if self.generics(id).names.contains(&name) {
                let first_use = *first_uses.entry((id, name)).or_insert(span);
                let declared = self.listed_parameter(id, name).unwrap_or(first_use);
                self.mention(module, span, || {
                    (Spot { module, span: declared }, Subject::Parameter)
                });
            }
        }
    }

    /// Where an item, or the instance that holds it, lists a type parameter.
    fn listed_parameter(&self, id: DefId, name: Name) -> Option<Span> {
        let items = [Some(id), self.def(id).owner].into_iter().flatten().map(|id| self.def(id));
        let mut listed = items.flat_map(|def| &self.tree(def)[def.item.generics]);
        listed.find(|generic| generic.ident.name == name).map(|generic| generic.ident.span)
    }
}

/// The first name of each path in a tree, those of types first.
fn path_starts(tree: &ast::Tree) -> impl Iterator<Item = Ident> {
    let types = Holds::<ast::Type>::all(tree).iter().filter_map(|ty| match ty.kind {
        ast::TypeKind::Path(path) => Some(tree[path][0].ident),
        _ => None,
    });
    types.chain(Holds::<ast::Expr>::all(tree).iter().filter_map(|expr| match expr.kind {
        ExprKind::Path(path) => Some(tree[path][0].ident),
        ExprKind::Name(name) => Some(Ident { name, span: expr.span }),
        _ => None,
    }))
}
