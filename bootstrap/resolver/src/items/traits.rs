//! Traits: their supertraits, their method tables, and which types have instances.

use radc_syntax::ast::{ItemKind, PointerKind, Segment};
use radc_syntax::{Name, Problem};
use rustc_hash::FxHashSet;

use super::{Bound, DefId, Entity, ModuleId};
use crate::queries::remember;
use crate::{FunctionId, Session, Type, TypeKind};

/// How many instances may each depend on the next through their bounds.
const MAX_BOUND_DEPTH: u32 = 64;
/// Each trait's table lists all of them, so a chain takes quadratic room.
const MAX_SUPERTRAITS: usize = 1000;

/// The layout of the table that a trait object points to: its methods, then its supertraits' tables.
#[derive(Default)]
pub struct TraitTable {
    /// The trait's methods, then those of its supertraits.
    pub methods: Vec<DefId>,
    /// Its supertraits and theirs, each once.
    pub supertraits: Vec<DefId>,
    /// Whether it or one of them asks for `Copy`.
    pub(crate) needs_copy: bool,
}

static NO_TABLE: TraitTable =
    TraitTable { methods: Vec::new(), supertraits: Vec::new(), needs_copy: false };

impl Session {
    pub(crate) fn resolve_trait(
        &self,
        viewer: ModuleId,
        path: &[Segment],
    ) -> Result<DefId, Option<Box<Problem>>> {
        match self.resolve_prefix(viewer, path)? {
            (Entity::Def(def), used)
                if used == path.len() && matches!(self.def(def).item.kind, ItemKind::Trait(..)) =>
            {
                Ok(def)
            }
            _ => {
                let last = path[path.len() - 1].ident;
                let message = format!("`{}` is not a trait", self.text(last.name));
                Err(Some(Problem::new(last.span, message).into()))
            }
        }
    }

    /// The trait that an instance is of.
    pub(crate) fn instance_trait(&self, id: DefId) -> Option<DefId> {
        let def = self.def(id);
        let ItemKind::Instance(written, ..) = def.item.kind else { return None };
        match self.resolve_bound(def, written)? {
            Bound::Trait(found) => Some(found),
            Bound::Copy => {
                let mut problem =
                    Problem::new(self.tree(def)[written].span, "`Copy` has no instances");
                problem.help("write `: Copy` after the name of the record or union");
                self.report(def.module, problem);
                None
            }
        }
    }

    /// The methods and supertraits of a trait.
    pub fn trait_table(&self, id: DefId) -> &TraitTable {
        match remember(&self.def(id).table, || self.build_table(id).into()) {
            Ok(table) => table,
            Err(stuck) => {
                self.report_stuck(id, stuck);
                &NO_TABLE
            }
        }
    }

    fn build_table(&self, id: DefId) -> TraitTable {
        let def = self.def(id);
        let mut table = TraitTable { methods: def.methods().to_vec(), ..TraitTable::default() };
        let ItemKind::Trait(bounds, _) = def.item.kind else { return table };
        let mut seen = FxHashSet::from_iter([id]);
        for bound in self.resolve_bounds(def, bounds) {
            let Bound::Trait(direct) = bound else {
                table.needs_copy = true;
                continue;
            };
            let inherited = self.trait_table(direct);
            table.needs_copy |= inherited.needs_copy;
            for &supertrait in [direct].iter().chain(&inherited.supertraits) {
                if seen.insert(supertrait) {
                    table.supertraits.push(supertrait);
                    table.methods.extend(self.def(supertrait).methods());
                }
            }
            if table.supertraits.len() > MAX_SUPERTRAITS {
                let message =
                    format!("a trait may have {MAX_SUPERTRAITS} supertraits, with theirs");
                self.report(def.module, Problem::new(def.item.ident.span, message));
                return TraitTable::default();
            }
        }
        table
    }

    /// The slots of a trait's table that hold a method of this name.
    pub(crate) fn slots_named(&self, id: DefId, name: Name) -> impl Iterator<Item = usize> {
        let (table, mut end) = (self.trait_table(id), 0);
        let slots =
            [id].into_iter().chain(table.supertraits.iter().copied()).filter_map(move |owner| {
                let start = end;
                end += self.def(owner).methods().len();
                Some(start + self.method_index(owner, name)?)
            });
        // The table of a trait that extends itself is empty.
        slots.filter(|&slot| slot < table.methods.len())
    }

    /// The first method that keeps a trait from having objects.
    pub(crate) fn method_without_objects(&self, id: DefId) -> Option<DefId> {
        let types = &self.types;
        self.trait_table(id).methods.iter().copied().find(|&method| {
            // A signature that is being resolved names an object of its own trait, and is checked after.
            let Some(signature) = self.known_signature(self.declared_function(method)) else {
                return false;
            };
            let Some((&receiver, params)) = types.items(signature.params).split_first() else {
                return false;
            };
            let is_borrowed =
                types.as_pointer(receiver).is_some_and(|to| to.kind == PointerKind::Borrow);
            let mut others =
                params.iter().chain([&signature.result]).chain(types.items(signature.throws));
            !is_borrowed || others.any(|&ty| types.has_parameters(ty))
        })
    }

    /// Whether `object` is `wanted` or has it as a supertrait.
    pub(crate) fn extends(&self, object: DefId, wanted: DefId) -> bool {
        object == wanted || self.trait_table(object).supertraits.contains(&wanted)
    }

    /// Whether a type has an instance of a trait.
    pub(crate) fn has_instance(&self, ty: Type, wanted: DefId) -> bool {
        self.instance(ty, wanted, 0).is_some()
    }

    /// Whether a type argument meets a bound. An object does, as does a pointer to one.
    pub(super) fn meets_trait(&self, ty: Type, wanted: DefId, depth: u32) -> bool {
        let pointee = self.types.as_pointer(ty).map_or(ty, |pointer| pointer.target);
        self.types.has_error(ty)
            || self.types.has_parameters(ty)
            || matches!(self.types.kind(pointee), TypeKind::Object(object) if self.extends(object, wanted))
            || depth < MAX_BOUND_DEPTH && self.instance(ty, wanted, depth).is_some()
    }

    /// The function that stands for a trait's method at one type.
    pub fn implementation(&self, ty: Type, method: DefId) -> Option<FunctionId> {
        let method = self.def(method);
        let instance = self.instance(ty, method.owner?, 0)?;
        Some(
            self.function(self.method_named(instance.def, method.item.ident.name)?, &instance.args),
        )
    }
}
