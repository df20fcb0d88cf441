//! Finds the methods and instances of a type.
//!
//! They stand in the type's module, in a descendant of it, or in the trait's module. All the user's
//! modules are always searched; of `std`, only those that these rules point to, so that no answer
//! depends on what happens to have been read.

use std::sync::OnceLock;

use radc_syntax::ast::{self, ItemKind};
use radc_syntax::{Name, Problem};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::generics::receiver_base;
use super::{DefId, Entity, ModuleId};
use crate::check::Checker;
use crate::queries::remember;
use crate::{Session, Type, TypeKind};

/// The record or union that a method or instance is for; nothing for any other type.
type Head = Option<DefId>;

type Defs = SmallVec<[DefId; 2]>;

/// What a member of a type is asked for by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// A method outside instances, by its name.
    Method(Name),
    /// An instance, by the name of one of its methods.
    Giver(Name),
    /// An instance, by its trait.
    Instance(DefId),
}

/// The members that have one head and one role.
#[derive(Default)]
struct Rivals {
    all: Defs,
    /// The same by the type that each is for; under nothing, those that are for many.
    by_subject: OnceLock<FxHashMap<Option<Type>, Defs>>,
}

/// The methods and instances that some modules declare.
#[derive(Default)]
pub struct Members(FxHashMap<(Head, Role), Rivals>);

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
            if def.owner.is_some() || self.written_subject(id).is_none() {
                continue;
            }
            let head = self.head(id);
            let mut add = |role| members.0.entry((head, role)).or_default().all.push(id);
            if def.as_function().is_some() {
                add(Role::Method(def.item.ident.name));
            }
            self.instance_trait(id).map(Role::Instance).into_iter().for_each(&mut add);
            for &method in def.methods() {
                let name = self.def(method).item.ident.name;
                if self.method_named(id, name) == Some(method) {
                    add(Role::Giver(name));
                }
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

    /// Adds those of the rivals that may be for this type.
    fn select(&self, rivals: &Rivals, ty: Type, found: &mut Defs) {
        let exact = |ty| Some(ty).filter(|&ty| !self.types.has_parameters(ty));
        let group = || {
            let mut groups = FxHashMap::<_, Defs>::default();
            rivals
                .all
                .iter()
                .for_each(|&id| groups.entry(exact(self.subject(id))).or_default().push(id));
            groups
        };
        if rivals.all.len() > 1
            && exact(ty).is_some()
            && let Ok(groups) = remember(&rivals.by_subject, group)
        {
            found.extend(
                [Some(ty), None].iter().filter_map(|key| groups.get(key)).flatten().copied(),
            );
        } else {
            found.extend_from_slice(&rivals.all);
        }
    }

    /// The members in a role that may be for a type, those of the module `also` among them.
    pub(super) fn candidates(&self, ty: Type, role: Role, also: ModuleId) -> Defs {
        let head = self.head_of(ty);
        let mut found = Defs::new();
        for index in self.indexes(head, also) {
            let headless = (head.is_some() && !matches!(role, Role::Method(_))).then_some(None);
            for head in [head].into_iter().chain(headless) {
                if let Some(rivals) = index.0.get(&(head, role)) {
                    self.select(rivals, ty, &mut found);
                }
            }
        }
        found
    }

    /// The type arguments with which a method or an instance is for this type.
    fn applies(&self, id: DefId, ty: Type) -> Option<SmallVec<[Type; 2]>> {
        let generics = self.generics(id);
        let is_instance = matches!(self.def(id).item.kind, ItemKind::Instance(..));
        let count = if is_instance { generics.names.len() } else { generics.inherited };
        let mut bound: SmallVec<[Option<Type>; 2]> = smallvec::smallvec![None; count];
        self.types.fits(self.subject(id), ty, &mut bound).then(|| bound.into_iter().collect())?
    }

    /// The same for an instance, whose bounds must be met too. `depth` others wait on the answer.
    fn satisfied(&self, def: DefId, ty: Type, depth: u32) -> Option<Method> {
        let args = self.applies(def, ty)?;
        self.unmet_bound(def, &args, depth).is_none().then_some(Method { def, args })
    }

    /// The instance of a trait for a type, with its type arguments.
    pub(super) fn instance(&self, ty: Type, wanted: DefId, depth: u32) -> Option<Method> {
        let candidates = self.candidates(ty, Role::Instance(wanted), self.def(wanted).module);
        candidates.into_iter().find_map(|def| self.satisfied(def, ty, depth + 1))
    }

    /// The position of the first method with this name in a trait or an instance.
    pub(super) fn method_index(&self, owner: DefId, name: Name) -> Option<usize> {
        self.contents(self.def(owner).module).method_indexes.get(&(owner, name)).copied()
    }

    /// The method of a trait or an instance that has this name.
    pub(crate) fn method_named(&self, owner: DefId, name: Name) -> Option<DefId> {
        self.method_index(owner, name).map(|index| self.def(owner).methods()[index])
    }

    fn instance_methods(&self, ty: Type, name: Name, also: ModuleId) -> Vec<Method> {
        let method = |giver| {
            Some(Method { def: self.method_named(giver, name)?, ..self.satisfied(giver, ty, 0)? })
        };
        self.candidates(ty, Role::Giver(name), also).into_iter().filter_map(method).collect()
    }

    /// A type's own method of this name, or else those of its instances.
    pub(crate) fn methods(&self, ty: Type, name: Name, viewer: ModuleId) -> Vec<Method> {
        let mut own = self.candidates(ty, Role::Method(name), viewer).into_iter();
        match own.find_map(|def| Some(Method { def, args: self.applies(def, ty)? })) {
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
        let keys = self.indexes(head, viewer).into_iter().flat_map(|index| index.0.keys());
        let name = |&(own, role): &(Head, Role)| match role {
            Role::Method(name) if own == head => Some(self.text(name)),
            Role::Giver(name) if own == head || own.is_none() => Some(self.text(name)),
            _ => None,
        };
        keys.filter_map(name).collect()
    }
}
