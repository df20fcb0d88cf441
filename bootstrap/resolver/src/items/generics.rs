//! The type parameters of an item, and their bounds.

use radc_syntax::ast::{self, Ident, ItemKind, Tree, TypeId};
use radc_syntax::{List, Name, Problem};

use super::{Def, DefId, Entity, Lookup};
use crate::{Session, Type, TypeKind, TypeList};

/// What a type argument must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Copy,
    Trait(DefId),
}

/// The type parameters in scope in an item.
#[derive(Default)]
pub struct Generics {
    pub names: Vec<Name>,
    /// Bounds, by the index of their parameter.
    pub bounds: Vec<(usize, Bound)>,
    /// How many come first from a receiver, an instance or a trait, and are never written at a use.
    pub inherited: usize,
    /// The parameters themselves, as arguments.
    pub identity: TypeList,
}

/// The type that a receiver is, or points to.
pub fn receiver_base(tree: &Tree, receiver: TypeId) -> TypeId {
    match tree[receiver].kind {
        ast::TypeKind::Pointer(_, _, target) => target,
        _ => receiver,
    }
}

impl Session {
    #[inline]
    pub(crate) fn generics(&self, id: DefId) -> &Generics {
        let def = self.def(id);
        def.generics.get().unwrap_or_else(|| {
            let generics = self.collect_generics(def);
            def.generics.get_or_init(|| generics)
        })
    }

    fn collect_generics(&self, def: &Def) -> Generics {
        let tree = self.tree(def);
        let mut generics = Generics::default();
        match (def.owner, def.item.kind) {
            (Some(owner), _) => {
                let inherited = self.generics(owner);
                (generics.names, generics.bounds) =
                    (inherited.names.clone(), inherited.bounds.clone());
            }
            (_, ItemKind::Trait(..)) => generics.names.push(Name::SELF),
            (_, ItemKind::Function(ast::Function { receiver: Some(receiver), .. })) => {
                let base = receiver_base(tree, tree[receiver].ty);
                self.declare_in_receiver(def, base, None, &mut generics.names);
            }
            _ => {}
        }
        generics.inherited = generics.names.len();
        for &ast::Generic { ident: Ident { name, span }, bounds } in &tree[def.item.generics] {
            if generics.names.contains(&name) || name.is_builtin_type() {
                let message = format!("there is already a type `{}` here", self.text(name));
                self.report(def.module, Problem::new(span, message));
            }
            let index = generics.names.len();
            generics
                .bounds
                .extend(self.resolve_bounds(def, bounds).into_iter().map(|b| (index, b)));
            generics.names.push(name);
        }
        let parameters = generics.names.iter().zip(0..);
        let parameters =
            parameters.map(|(&name, index)| self.types.intern(TypeKind::Parameter(index, name)));
        generics.identity = self.types.list(&parameters.collect::<Vec<_>>());
        generics
    }

    /// A lone name among a receiver's type arguments declares a parameter where it names no type, or
    /// is what the record or union itself calls that parameter.
    fn declare_in_receiver(&self, def: &Def, ty: TypeId, own: Option<Name>, names: &mut Vec<Name>) {
        let tree = self.tree(def);
        let ast::TypeKind::Path(path) = tree[ty].kind else { return };
        let last = tree[path][path.len() - 1];
        if let Some(own) = own
            && path.len() == 1
            && last.args.is_empty()
        {
            let name = last.ident.name;
            let is_known = self.lookup(def.module, name, Some(def.module)) != Lookup::Missing;
            if (name == own || !is_known) && !names.contains(&name) {
                names.push(name);
            }
        } else if let Ok((Entity::Def(head), _)) = self.resolve_prefix(def.module, &tree[path]) {
            let head = self.def(head);
            let declared = &self.tree(head)[head.item.generics];
            for (&arg, parameter) in tree[last.args].iter().zip(declared) {
                self.declare_in_receiver(def, arg, Some(parameter.ident.name), names);
            }
        }
    }

    /// The meaning of `Copy` or of a trait's path, written in an item.
    pub(crate) fn resolve_bound(&self, def: &Def, bound: TypeId) -> Option<Bound> {
        let tree = self.tree(def);
        let ast::TypeKind::Path(path) = tree[bound].kind else { return None };
        if path.len() == 1 && tree[path][0].ident.name == Name::COPY {
            return Some(Bound::Copy);
        }
        let found = self.resolve_trait(def.module, &tree[path]);
        found
            .map_err(|problem| problem.map(|problem| self.report(def.module, *problem)))
            .ok()
            .map(Bound::Trait)
    }

    pub(crate) fn resolve_bounds(&self, def: &Def, bounds: List<TypeId>) -> Vec<Bound> {
        self.tree(def)[bounds].iter().filter_map(|&bound| self.resolve_bound(def, bound)).collect()
    }

    /// The first argument that does not meet a bound of the item.
    pub(crate) fn unmet_bound(
        &self,
        def: DefId,
        args: &[Type],
        depth: u32,
    ) -> Option<(usize, Bound)> {
        let is_unmet = |&(index, bound): &(usize, Bound)| match bound {
            Bound::Copy => !self.types.is_copy(args[index]),
            Bound::Trait(wanted) => !self.meets_trait(args[index], wanted, depth),
        };
        self.generics(def).bounds.iter().copied().find(is_unmet)
    }
}
