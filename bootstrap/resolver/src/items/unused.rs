//! Warns of imports that nothing names. It goes by spelling, so that code which is not checked in
//! this build still counts.

use radc_syntax::ast::{Expr, ExprKind, ItemKind, Segment};
use radc_syntax::{Holds, Name, Problem, Span};
use rustc_hash::FxHashMap;

use super::scope::Binding;
use super::{Entity, Lookup, ModuleId};
use crate::Session;

impl Session {
    pub(crate) fn warn_of_unused_imports(&self, module: ModuleId) {
        let contents = self.contents(module);
        // Each import by its name, with the spans of that name and of the end of its path.
        let mut unused: FxHashMap<Name, [Span; 2]> = FxHashMap::default();
        for (&name, entry) in contents.entries.iter().filter(|(_, entry)| !entry.is_exported) {
            let Binding::Import(index) = entry.binding else { continue };
            let is_trait = matches!(self.import_target(module, index), Lookup::Found(Entity::Def(id))
                if matches!(self.def(id).item.kind, ItemKind::Trait(..)));
            let path = &contents.imports[index as usize].path;
            unused
                .extend((!is_trait).then(|| (name, [entry.span, path[path.len() - 1].ident.span])));
        }
        for viewer in self.subtree(module) {
            for tree in &self.contents(viewer).trees {
                if unused.is_empty() {
                    return;
                }
                for Segment { ident, .. } in Holds::<Segment>::all(tree) {
                    if unused
                        .get(&ident.name)
                        .is_some_and(|own| viewer != module || !own.contains(&ident.span))
                    {
                        unused.remove(&ident.name);
                    }
                }
                for expr in Holds::<Expr>::all(tree) {
                    if let ExprKind::Name(name) = expr.kind {
                        unused.remove(&name);
                    }
                }
            }
        }
        for (name, [span, _]) in unused {
            self.warn(
                module,
                Problem::new(span, format!("`{}` is imported and never used", self.text(name))),
            );
        }
    }
}
