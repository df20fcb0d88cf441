//! Finds the methods and instances of a type.
//!
//! They stand in the type's module, in a descendant of it, or in the trait's module. All the user's
//! modules are always searched; of `std`, only those that these rules point to, so that no answer
//! depends on what happens to have been read.

use radc_syntax::ast::{self, ItemKind};
use radc_syntax::{Name, Problem};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::generics::receiver_base;
use super::{DefId, Entity, ModuleId};
use crate::check::Checker;
use crate::session::remember;
use crate::{Session, Type, TypeKind};

/// The record or union that a method or instance is for; nothing for any other type.
type Head = Option<DefId>;

/// The methods and instances that some modules declare.
#[derive(Default)]
pub struct Members {
    /// Methods outside instances.
    methods: FxHashMap<(Head, Name), SmallVec<[DefId; 1]>>,
    instances: FxHashMap<Head, Vec<DefId>>,
}

/// A method of one type.
#[derive(Clone)]
pub struct Method {
    pub def: DefId,
    /// The type arguments that the receiver's type gives it.
    pub args: SmallVec<[Type; 2]>,
}

impl Session {
    /// The written type that a method or an instance is for.
    pub(crate) fn written_subject(&self, id: DefId) -> Option<ast::TypeId> {
        let def = self.def(id);
        let tree = self.tree(def);
        match def.item.kind {
            ItemKind::Instance(_, subject, _) => Some(subject),
            ItemKind::Function(function) => Some(receiver_base(tree, tree[function.receiver?].ty)),
            _ => None,
        }
    }

    /// The type that a method or an instance is for, in terms of its type parameters.
    pub(crate) fn subject(&self, id: DefId) -> Type {
        let resolve = || Checker::for_declaration(self, id).subject_type();
        remember(&self.def(id).ty, resolve).copied().unwrap_or(Type::ERROR)
    }

    /// The type of a constant or a static.
    pub fn global_type(&self, id: DefId) -> Type {
        let def = self.def(id);
        let resolve = || Checker::for_declaration(self, id).global_type();
        remember(&def.ty, resolve).copied().unwrap_or_else(|stuck| {
            let message = format!("the type of `{}` {}", self.def_name(id), stuck.predicate());
            self.report(def.module, Problem::new(def.item.ident.span, message));
            Type::ERROR
        })
    }

    /// Goes by names alone: resolving the type could need the very index that this helps to build.
    pub(super) fn head(&self, id: DefId) -> Head {
        let def = self.def(id);
        let tree = self.tree(def);
        let ast::TypeKind::Path(path) = tree[self.written_subject(id)?].kind else { return None };
        let first = tree[path][0].ident.name;
        let is_parameter =
            tree[def.item.generics].iter().any(|generic| generic.ident.name == first);
        match self.resolve_prefix(def.module, &tree[path]) {
            _ if path.len() == 1 && is_parameter => None,
            Ok((Entity::Def(head), _)) => Some(head),
            _ => None,
        }
    }

    fn collect_members(&self, modules: &[ModuleId]) -> Members {
        let mut members = Members::default();
        for &id in modules.iter().flat_map(|&module| &self.contents(module).defs) {
            let def = self.def(id);
            match def.item.kind {
                ItemKind::Instance(..) => {
                    members.instances.entry(self.head(id)).or_default().push(id)
                }
                ItemKind::Function(function)
                    if function.receiver.is_some() && def.owner.is_none() =>
                {
                    members
                        .methods
                        .entry((self.head(id), def.item.ident.name))
                        .or_default()
                        .push(id);
                }
                _ => {}
            }
        }
        members
    }

    fn members_of(&self, module: ModuleId) -> &Members {
        let (cell, modules) = match self.is_user(module) {
            true => (&self.user_members, &self.user_modules[..]),
            false => (&self.contents(module).members, std::slice::from_ref(&module)),
        };
        cell.get().unwrap_or_else(|| {
            let members = self.collect_members(modules);
            cell.get_or_init(|| members)
        })
    }

    fn head_of(&self, ty: Type) -> Head {
        match self.types.kind(ty) {
            TypeKind::Named(def, _) => Some(def),
            _ => None,
        }
    }

    /// The indexes that may hold members of a type, with that of one more module.
    fn indexes(&self, head: Head, also: ModuleId) -> SmallVec<[&Members; 4]> {
        let home = head.map(|def| self.def(def).module).filter(|&home| !self.is_user(home));
        let mut modules = home.map_or(Vec::new(), |home| self.subtree(home));
        if !self.is_user(also) && !modules.contains(&also) {
            modules.push(also);
        }
        modules.into_iter().chain([self.root_module()]).map(|id| self.members_of(id)).collect()
    }

    /// The methods outside instances that share this one's name and head, itself included.
    pub(super) fn namesakes(&self, id: DefId) -> &[DefId] {
        let def = self.def(id);
        self.members_of(def.module)
            .methods
            .get(&(self.head(id), def.item.ident.name))
            .map_or(&[], |all| all)
    }

    /// The instances that may be for a type with this head.
    pub(super) fn instances_near(&self, head: Head, also: ModuleId) -> Vec<DefId> {
        let heads = [head, None];
        let heads = &heads[..1 + usize::from(head.is_some())];
        let indexes = self.indexes(head, also);
        let lists = indexes
            .iter()
            .flat_map(|index| heads.iter().filter_map(|head| index.instances.get(head)));
        lists.flatten().copied().collect()
    }

    /// The type arguments with which a method or an instance is for this type.
    fn applies(&self, id: DefId, ty: Type) -> Option<SmallVec<[Type; 2]>> {
        let generics = self.generics(id);
        let is_instance = matches!(self.def(id).item.kind, ItemKind::Instance(..));
        let count = if is_instance { generics.names.len() } else { generics.inherited };
        let mut bound: SmallVec<[Option<Type>; 2]> = smallvec::smallvec![None; count];
        self.types.fits(self.subject(id), ty, &mut bound).then(|| bound.into_iter().collect())?
    }

    /// The instance of a trait for a type, with its type arguments.
    pub(super) fn instance(&self, ty: Type, wanted: DefId, depth: u32) -> Option<Method> {
        let near = self.instances_near(self.head_of(ty), self.def(wanted).module);
        near.into_iter().filter(|&def| self.instance_trait(def) == Some(wanted)).find_map(|def| {
            let args = self.applies(def, ty)?;
            self.unmet_bound(def, &args, depth + 1).is_none().then_some(Method { def, args })
        })
    }

    /// The method of a trait or an instance that has this name.
    pub(crate) fn method_named(&self, owner: DefId, name: Name) -> Option<DefId> {
        self.def(owner).methods().iter().copied().find(|&id| self.def(id).item.ident.name == name)
    }

    fn instance_methods(&self, ty: Type, name: Name, also: ModuleId) -> Vec<Method> {
        let found =
            self.instances_near(self.head_of(ty), also).into_iter().filter_map(|instance| {
                let (def, args) = (self.method_named(instance, name)?, self.applies(instance, ty)?);
                self.unmet_bound(instance, &args, 0).is_none().then_some(Method { def, args })
            });
        found.collect()
    }

    /// A type's own method of this name, or else those of its instances.
    pub(crate) fn methods(&self, ty: Type, name: Name, viewer: ModuleId) -> Vec<Method> {
        let head = self.head_of(ty);
        let indexes = self.indexes(head, viewer);
        let mut own = indexes.iter().filter_map(|index| index.methods.get(&(head, name))).flatten();
        match own.find_map(|&def| Some(Method { def, args: self.applies(def, ty)? })) {
            Some(method) => vec![method],
            None => self.instance_methods(ty, name, viewer),
        }
    }

    /// Methods that `std` gives a type in a trait's module. Any module could hold those, so this
    /// reads them, outermost first, until one does.
    pub(crate) fn distant_methods(&self, ty: Type, name: Name) -> Vec<Method> {
        let is_users = self.head_of(ty).is_some_and(|def| self.is_user(self.def(def).module));
        let mut modules: Vec<_> =
            self.package(Name::STD).filter(|_| !is_users).into_iter().collect();
        let mut next = 0;
        while let Some(&module) = modules.get(next) {
            let found = self.instance_methods(ty, name, module);
            if !found.is_empty() {
                return found;
            }
            modules.extend(&self.contents(module).children);
            next += 1;
        }
        Vec::new()
    }

    /// The names of a type's methods, for hints.
    pub(crate) fn method_names(&self, ty: Type, viewer: ModuleId) -> Vec<&str> {
        let head = self.head_of(ty);
        let indexes = self.indexes(head, viewer);
        let own = indexes.iter().flat_map(|index| index.methods.keys()).filter(|key| key.0 == head);
        let instances = self.instances_near(head, viewer);
        let others = instances.iter().flat_map(|&instance| self.def(instance).methods());
        own.map(|key| self.text(key.1)).chain(others.map(|&def| self.def_name(def))).collect()
    }
}
