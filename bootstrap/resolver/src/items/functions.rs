//! Functions with their type arguments, their signatures, and the program's entry points.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use cranelift_entity::entity_impl;
use radc_syntax::ast::{self, ItemKind};
use radc_syntax::{Name, Problem};
use rustc_hash::FxHashMap;

use super::{DefId, Entity, Lookup};
use crate::check::Checker;
use crate::queries::remember;
use crate::report::Severity;
use crate::session::lock;
use crate::{FunctionType, Session, Type, TypeKind, TypeList};

/// A function together with its type arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

struct Function {
    def: DefId,
    args: TypeList,
    ty: OnceLock<Type>,
    is_checked: AtomicBool,
}

/// The functions that have been named.
#[derive(Default)]
pub struct Functions {
    all: boxcar::Vec<Function>,
    generic: Mutex<FxHashMap<(DefId, TypeList), FunctionId>>,
}

impl Functions {
    fn add(&self, def: DefId, args: TypeList) -> FunctionId {
        let function = Function { def, args, ty: OnceLock::new(), is_checked: false.into() };
        FunctionId(self.all.push(function) as u32)
    }

    #[inline]
    fn get(&self, id: FunctionId) -> &Function {
        &self.all[id.0 as usize]
    }
}

impl Session {
    /// A function as it is declared: a generic one has its own parameters as arguments.
    pub fn declared_function(&self, def: DefId) -> FunctionId {
        let args = self.generics(def).identity;
        *self.def(def).function.get_or_init(|| self.functions.add(def, args))
    }

    /// A function with these type arguments.
    pub fn function(&self, def: DefId, args: &[Type]) -> FunctionId {
        if args.is_empty() {
            return self.declared_function(def);
        }
        let args = self.types.list(args);
        *lock(&self.functions.generic)
            .entry((def, args))
            .or_insert_with(|| self.functions.add(def, args))
    }

    /// The item that a function is an instance of.
    #[inline]
    pub fn function_def(&self, id: FunctionId) -> DefId {
        self.functions.get(id).def
    }

    pub(crate) fn function_args(&self, id: FunctionId) -> TypeList {
        self.functions.get(id).args
    }

    pub(crate) fn is_generic_instance(&self, id: FunctionId) -> bool {
        self.function_args(id) != TypeList::EMPTY
    }

    pub(crate) fn is_checked(&self, id: FunctionId) -> bool {
        self.functions.get(id).is_checked.load(Ordering::Relaxed)
    }

    pub(crate) fn mark_checked(&self, id: FunctionId) {
        self.functions.get(id).is_checked.store(true, Ordering::Relaxed);
    }

    /// The type of a pointer to a function; a receiver is its first parameter.
    pub fn function_type(&self, id: FunctionId) -> Type {
        let function = self.functions.get(id);
        let resolve = || Checker::for_function(self, id).function_signature();
        remember(&function.ty, resolve).copied().unwrap_or_else(|stuck| {
            let def = self.def(function.def);
            let message = format!("this function's signature {}", stuck.predicate());
            self.report(def.module, Problem::new(def.item.ident.span, message));
            Type::ERROR
        })
    }

    /// A function's signature, unless this thread is in the middle of resolving it.
    pub(super) fn known_signature(&self, id: FunctionId) -> Option<FunctionType> {
        let resolve = || Checker::for_function(self, id).function_signature();
        remember(&self.functions.get(id).ty, resolve).ok().map(|_| self.signature(id))
    }

    /// What a function takes, gives and throws.
    pub fn signature(&self, id: FunctionId) -> FunctionType {
        match self.types.kind(self.function_type(id)) {
            TypeKind::Function(signature) => signature,
            _ => FunctionType::ERROR,
        }
    }

    /// A function's full name, with its receiver's type and its type arguments.
    pub fn function_name(&self, id: FunctionId) -> String {
        let Function { def: def_id, args, .. } = *self.functions.get(id);
        let (def, args) = (self.def(def_id), self.types.items(args));
        let own_args = self.argument_names(&args[self.generics(def_id).inherited..]);
        if def.as_function().is_none_or(|function| function.receiver.is_none()) {
            return self.def_path(def_id) + &own_args;
        }
        let subject = self.types.substitute(self.subject(def.owner.unwrap_or(def_id)), args);
        let via = def.owner.and_then(|instance| self.instance_trait(instance));
        let via = via.map_or(String::new(), |via| format!("{}::", self.def_name(via)));
        format!("{}::{via}{}{own_args}", self.type_name(subject), self.def_name(def_id))
    }

    /// Refuses the checked function that has this full name, if there is one.
    pub(crate) fn refuse_function(&self, name: &str, message: String) {
        let mut all = (0..self.functions.all.count() as u32).map(FunctionId);
        if let Some(id) = all.find(|&id| self.is_checked(id) && self.function_name(id) == name) {
            let def = self.def(self.function_def(id));
            self.record(
                Severity::Ordinary,
                def.module,
                Some(id),
                Problem::new(def.item.ident.span, message),
            );
        }
    }

    pub(crate) fn user_defs(&self) -> impl Iterator<Item = DefId> {
        self.user_modules.iter().flat_map(|&module| &self.contents(module).defs).copied()
    }

    /// The user's functions that have no type parameters, in source order.
    pub(crate) fn plain_user_functions(&self) -> Vec<FunctionId> {
        let is_plain = |&def: &DefId| {
            matches!(self.def(def).item.kind, ItemKind::Function(_))
                && self.generics(def).names.is_empty()
        };
        self.user_defs().filter(is_plain).map(|def| self.declared_function(def)).collect()
    }

    /// The user's `extern` functions.
    pub fn externs(&self) -> Vec<DefId> {
        self.user_defs().filter(|&def| self.def(def).item.modifiers.is_extern).collect()
    }

    /// The module and the name by which an `extern` function is imported.
    pub fn import_name(&self, id: DefId) -> [String; 2] {
        let own = || ["env".into(), self.def_name(id).into()];
        self.def(id).attributes.import.as_deref().cloned().unwrap_or_else(own)
    }

    /// The names of a function's parameters, its receiver first.
    pub fn parameter_names(
        &self,
        id: DefId,
        function: &ast::Function,
    ) -> impl Iterator<Item = &str> {
        let tree = self.tree(self.def(id));
        let receiver = function.receiver.map(|receiver| &tree[receiver]);
        receiver.into_iter().chain(&tree[function.params]).map(|param| self.text(param.ident.name))
    }

    /// The user's functions and statics that are marked `@export`.
    pub fn exports(&self) -> Vec<DefId> {
        self.user_defs().filter(|&def| self.def(def).attributes.export.is_some()).collect()
    }

    /// The function of `std` that is marked as the body of an operation at a type.
    pub fn portable_body(&self, op: radc_ril::Op, ty: radc_ril::Type) -> Option<DefId> {
        let homes = [&["wasm", "operations"][..], &["simd"]].into_iter();
        let modules = homes.filter_map(|path| match self.std_item(path)? {
            super::Entity::Module(module) => Some(self.subtree(module)),
            _ => None,
        });
        modules.flatten().flat_map(|module| self.contents(module).defs.iter().copied()).find(
            |&id| {
                let marked = self.def(id).attributes.operation.as_ref();
                marked.is_some_and(|(name, at)| (&**name, *at) == (op.name(), ty))
            },
        )
    }

    /// The package's tests, in source order.
    pub fn tests(&self) -> Vec<DefId> {
        self.user_defs().filter(|&def| self.def(def).attributes.is_test).collect()
    }

    /// The package's functions that are marked `@default`.
    pub(super) fn defaults(&self) -> impl Iterator<Item = DefId> {
        self.user_defs().filter(|&id| {
            let def = self.def(id);
            def.attributes.is_default && self.module(def.module).root == self.root_module()
        })
    }

    /// The function that the program starts with.
    pub fn entry_point(&self) -> Option<DefId> {
        let root = self.root_module();
        self.defaults().next().or_else(|| match self.lookup(root, Name::MAIN, Some(root)) {
            Lookup::Found(Entity::Def(main)) => self.def(main).as_function().and(Some(main)),
            _ => None,
        })
    }
}
