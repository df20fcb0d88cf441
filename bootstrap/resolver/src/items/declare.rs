//! Enters a parsed file's items in its module's namespace. Nothing here looks at another module.

use std::collections::hash_map;
use std::sync::OnceLock;

use radc_syntax::ast::{self, Ident, ImportKind, ItemKind, Segment, Tree};
use radc_syntax::{Name, Problem};

use super::modules::Contents;
use super::scope::{Binding, Entry, Import};
use super::{Def, DefId, Entity, ModuleId};
use crate::Session;

struct Declarer<'a> {
    session: &'a Session,
    module: ModuleId,
    tree: &'a Tree,
    tree_index: u32,
    contents: &'a mut Contents,
}

impl Session {
    pub(super) fn declare_items(&self, module: ModuleId, trees: &[Tree], contents: &mut Contents) {
        contents.entries.reserve(trees.iter().map(|tree| tree.items().len()).sum());
        for (tree, tree_index) in trees.iter().zip(0..) {
            let mut declarer = Declarer { session: self, module, tree, tree_index, contents };
            for &item in tree.items() {
                declarer.item(&tree[item], None);
            }
        }
    }
}

impl Declarer<'_> {
    fn item(&mut self, item: &ast::Item, owner: Option<DefId>) -> Option<DefId> {
        let attributes = self.session.read_attributes(self.module, self.tree, item)?;
        let is_exported = item.modifiers.is_exported;
        match item.kind {
            ItemKind::Module => {
                if !self.contents.entries.contains_key(&item.ident.name) {
                    self.contents.children.push(self.session.add_child(self.module, item.ident));
                }
                let child = *self.contents.children.last().unwrap_or(&self.module);
                self.bind(item.ident, Binding::Entity(Entity::Module(child)), is_exported);
                return None;
            }
            ItemKind::Use(import) => {
                self.import(&self.tree[import][0], &[], is_exported);
                return None;
            }
            _ => {}
        }
        let id = DefId(self.session.defs.push(Def {
            module: self.module,
            item: *item,
            attributes,
            tree: self.tree_index,
            owner,
            methods: OnceLock::new(),
            generics: OnceLock::new(),
            function: OnceLock::new(),
            ty: OnceLock::new(),
            alignment: OnceLock::new(),
            value: OnceLock::new(),
            outline: OnceLock::new(),
            tags: OnceLock::new(),
            table: OnceLock::new(),
        }) as u32);
        self.contents.defs.push(id);
        if let ItemKind::Trait(_, methods) | ItemKind::Instance(_, _, methods) = item.kind {
            let methods =
                self.tree[methods].iter().filter_map(|method| self.item(method, Some(id)));
            let methods: Box<[DefId]> = methods.collect();
            for (index, &method) in methods.iter().enumerate() {
                let name = self.session.def(method).item.ident.name;
                self.contents.method_indexes.entry((id, name)).or_insert(index);
            }
            self.session.def(id).methods.get_or_init(|| methods);
        }
        let is_method = matches!(item.kind, ItemKind::Function(f) if f.receiver.is_some());
        if owner.is_none() && !is_method && item.ident.name != Name::EMPTY {
            self.bind(item.ident, Binding::Entity(Entity::Def(id)), is_exported);
        }
        Some(id)
    }

    fn import(&mut self, import: &ast::Import, prefix: &[Segment], is_exported: bool) {
        let path = [prefix, &self.tree[import.path]].concat();
        let index = self.contents.imports.len() as u32;
        match import.kind {
            ImportKind::Group(group) => {
                return self.tree[group]
                    .iter()
                    .for_each(|one| self.import(one, &path, is_exported));
            }
            ImportKind::Glob => self.contents.globs.push(index),
            ImportKind::Single(alias) => {
                let ident = alias.unwrap_or(path[path.len() - 1].ident);
                self.bind(ident, Binding::Import(index), is_exported);
            }
        }
        let is_glob = matches!(import.kind, ImportKind::Glob);
        self.contents.imports.push(Import { path, is_exported, is_glob, target: OnceLock::new() });
    }

    fn bind(&mut self, ident: Ident, binding: Binding, is_exported: bool) {
        match self.contents.entries.entry(ident.name) {
            hash_map::Entry::Vacant(vacant) => {
                vacant.insert(Entry { binding, is_exported, span: ident.span });
            }
            hash_map::Entry::Occupied(first) => {
                let name = self.session.text(ident.name);
                let mut problem = Problem::new(ident.span, format!("`{name}` is declared twice"));
                problem.related(first.get().span, "first declared here");
                self.session.report(self.module, problem);
            }
        }
    }
}
