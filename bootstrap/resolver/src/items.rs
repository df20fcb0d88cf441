//! What modules declare, and how names, methods and instances are found.

mod attributes;
mod declare;
mod functions;
mod generics;
mod members;
mod modules;
mod scope;
mod traits;
mod unused;
mod validate;

use std::sync::OnceLock;

use cranelift_entity::entity_impl;
use radc_syntax::ast::{self, ItemKind, Tree};

pub use attributes::{Attributes, Inlining};
pub use functions::{FunctionId, Functions};
pub use generics::{Bound, Generics};
pub use members::{Members, Method};
pub use modules::{Module, ModuleId, package_name};
pub use scope::{Entity, Lookup, closest};
pub use traits::TraitTable;

use crate::types::Tags;
use crate::{Image, Outline, Session, Type};

/// An item other than a module or a `use`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DefId(u32);
entity_impl!(DefId, "def");

/// An item, with the answers that have been worked out for it.
pub struct Def {
    /// The module that declares it.
    pub module: ModuleId,
    /// Its syntax.
    pub item: ast::Item,
    /// What its attributes say.
    pub attributes: Attributes,
    /// Which of the module's trees holds it.
    tree: u32,
    /// The trait or instance that holds it.
    pub owner: Option<DefId>,
    /// The methods of a trait or an instance.
    methods: OnceLock<Box<[DefId]>>,
    generics: OnceLock<Generics>,
    /// A function with its own type parameters as arguments.
    function: OnceLock<FunctionId>,
    /// The type of a constant or static; the type that a method or an instance is for.
    ty: OnceLock<Type>,
    pub(crate) alignment: OnceLock<u32>,
    /// The value of a constant or static; nothing if it is in error.
    pub(crate) value: OnceLock<Option<Box<Image>>>,
    pub(crate) outline: OnceLock<Box<Outline>>,
    pub(crate) tags: OnceLock<Box<Tags>>,
    table: OnceLock<Box<TraitTable>>,
}

impl Def {
    /// The syntax of a function.
    pub fn as_function(&self) -> Option<&ast::Function> {
        match &self.item.kind {
            ItemKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Whether it is a static, and so may change.
    pub fn is_static(&self) -> bool {
        matches!(self.item.kind, ItemKind::Static(..))
    }

    pub(crate) fn methods(&self) -> &[DefId] {
        self.methods.get().map_or(&[], |methods| methods)
    }

    /// What kind of item it is, for messages.
    pub(crate) fn noun(&self) -> &'static str {
        noun(&self.item)
    }
}

fn noun(item: &ast::Item) -> &'static str {
    match item.kind {
        ItemKind::Module => "a module",
        ItemKind::Use(_) => "a `use`",
        ItemKind::Function(_) => "a function",
        ItemKind::Constant(..) => "a constant",
        ItemKind::Static(..) => "a static",
        ItemKind::Record(..) => "a record",
        ItemKind::Union(..) => "a union",
        ItemKind::Trait(..) => "a trait",
        ItemKind::Instance(..) => "an instance",
    }
}

impl Session {
    /// An item.
    #[inline]
    pub fn def(&self, id: DefId) -> &Def {
        &self.defs[id.0 as usize]
    }

    /// The tree that holds an item's nodes.
    pub fn tree(&self, def: &Def) -> &Tree {
        &self.contents(def.module).trees[def.tree as usize]
    }

    /// An item's bare name.
    pub fn def_name(&self, id: DefId) -> &str {
        self.text(self.def(id).item.ident.name)
    }

    /// An item's name with the path of its module.
    pub fn def_path(&self, id: DefId) -> String {
        format!("{}{}", self.module(self.def(id).module).prefix, self.def_name(id))
    }
}
