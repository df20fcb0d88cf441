//! Looks names up in modules, through imports and under the rules of visibility.

use std::sync::OnceLock;

use radc_syntax::ast::{Ident, Segment};
use radc_syntax::{Name, Problem, Span};

use super::{DefId, ModuleId};
use crate::Session;
use crate::queries::{Stuck, remember};

/// What a name in a module stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entity {
    Module(ModuleId),
    Def(DefId),
}

#[derive(Clone, Copy)]
pub enum Binding {
    Entity(Entity),
    /// One of the module's imports.
    Import(u32),
}

/// A name that a module declares or imports.
pub struct Entry {
    pub binding: Binding,
    pub is_exported: bool,
    pub span: Span,
}

/// One path of a `use`.
pub struct Import {
    pub path: Vec<Segment>,
    pub is_exported: bool,
    pub is_glob: bool,
    /// Nothing if it is in error.
    pub target: OnceLock<Option<Entity>>,
}

/// The outcome of looking for a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    Found(Entity),
    Missing,
    Hidden,
    /// Two globs give it different meanings.
    Ambiguous,
    /// It is imported by a `use` whose error has been reported.
    Spoilt,
}

/// The candidate that `wanted` is most likely a misspelling of.
pub fn closest<'t>(wanted: &str, candidates: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    // Among more names than this, many errors would take too long.
    const MAX_CANDIDATES: usize = 5000;
    let plain = |text: &str| text.replace('_', "").to_lowercase();
    let letters = |text: &str| text.bytes().fold(0u32, |set, byte| set | 1 << (byte % 32));
    let (limit, plain_wanted) = (wanted.len() / 3, plain(wanted));
    let is_near = |text: &&str| {
        (letters(text) ^ letters(wanted)).count_ones() as usize <= 2 * limit + 1 && *text != wanted
    };
    let candidates = (candidates.size_hint().0 <= MAX_CANDIDATES).then_some(candidates)?;
    let scored = candidates
        .filter(is_near)
        .map(|text| (strsim::osa_distance(&plain_wanted, &plain(text)), text));
    scored.filter(|&(distance, _)| distance <= limit).min().map(|(_, text)| text)
}

impl Session {
    /// A name inside `module`, as code in `viewer` sees it; no viewer sees only what is exported.
    pub(crate) fn lookup(&self, module: ModuleId, name: Name, viewer: Option<ModuleId>) -> Lookup {
        self.lookup_except(module, name, viewer, &mut Vec::new())
    }

    fn lookup_except(
        &self,
        module: ModuleId,
        name: Name,
        viewer: Option<ModuleId>,
        visited: &mut Vec<ModuleId>,
    ) -> Lookup {
        let contents = self.contents(module);
        let is_inside = || viewer.is_some_and(|viewer| self.is_within(viewer, module));
        if let Some(entry) = contents.entries.get(&name) {
            return match entry.binding {
                _ if !entry.is_exported && !is_inside() => Lookup::Hidden,
                Binding::Entity(entity) => Lookup::Found(entity),
                Binding::Import(index) => self.import_target(module, index),
            };
        }
        if contents.globs.is_empty() || visited.contains(&module) {
            return Lookup::Missing;
        }
        visited.push(module);
        // What a glob passes on must be visible both to its module and to the viewer.
        let both =
            viewer.and_then(|viewer| self.ancestry(module).find(|&up| self.is_within(viewer, up)));
        let mut outcome = Lookup::Missing;
        for &index in &contents.globs {
            if !contents.imports[index as usize].is_exported && !is_inside() {
                continue;
            }
            let found = match self.import_target(module, index) {
                Lookup::Found(Entity::Module(from)) => {
                    self.lookup_except(from, name, both, visited)
                }
                other => other,
            };
            outcome = match (outcome, found) {
                (_, Lookup::Missing | Lookup::Hidden) | (Lookup::Found(_), Lookup::Spoilt) => {
                    outcome
                }
                (Lookup::Missing | Lookup::Spoilt, _) => found,
                _ if outcome == found => found,
                _ => Lookup::Ambiguous,
            };
        }
        outcome
    }

    /// What an import names. While that is being worked out it names nothing, so `use a::a;` works.
    pub(crate) fn import_target(&self, module: ModuleId, index: u32) -> Lookup {
        let import = &self.contents(module).imports[index as usize];
        let resolve = || {
            self.resolve_import(module, import)
                .map_err(|problem| problem.map(|problem| self.report(module, *problem)))
                .ok()
        };
        match remember(&import.target, resolve) {
            Ok(target) => target.map_or(Lookup::Spoilt, Lookup::Found),
            Err(Stuck::Cycle) => Lookup::Missing,
            Err(stuck) => {
                let message = format!("this import {}", stuck.predicate());
                self.report(module, Problem::new(import.path[0].ident.span, message));
                Lookup::Spoilt
            }
        }
    }

    fn resolve_import(
        &self,
        module: ModuleId,
        import: &Import,
    ) -> Result<Entity, Option<Box<Problem>>> {
        let (entity, used) = self.resolve_prefix(module, &import.path)?;
        let last = import.path[used - 1].ident;
        let name = self.text(last.name);
        if matches!(entity, Entity::Def(_)) && (import.is_glob || used < import.path.len()) {
            let mut problem = Problem::new(last.span, format!("`{name}` is not a module"));
            problem.help(
                "`use` brings in a module's items; a variant is always written `Union::Variant`",
            );
            return Err(Some(problem.into()));
        }
        if let Entity::Def(def) = entity
            && import.is_exported
            && !self.def(def).item.modifiers.is_exported
        {
            let message = format!("`{name}` is not exported, so `export use` cannot pass it on");
            return Err(Some(Problem::new(last.span, message).into()));
        }
        Ok(entity)
    }

    /// The meaning of a path's first name in a module.
    pub(crate) fn lookup_first(&self, module: ModuleId, name: Name) -> Lookup {
        let as_module = |id: Option<ModuleId>| id.map(|id| Lookup::Found(Entity::Module(id)));
        let outside = match name {
            Name::SUPER => self.module(module).parent,
            Name::PACKAGE => Some(self.module(module).root),
            _ => self.package(name),
        };
        match (self.lookup(module, name, Some(module)), name) {
            (Lookup::Missing, _) | (Lookup::Spoilt, Name::SUPER | Name::STD | Name::PACKAGE) => {
                as_module(outside).unwrap_or(Lookup::Missing)
            }
            (found, _) => found,
        }
    }

    /// Follows a path as far as it leads through modules, and says how many segments that took.
    /// The error is nothing where it has been reported before.
    pub(crate) fn resolve_prefix(
        &self,
        viewer: ModuleId,
        path: &[Segment],
    ) -> Result<(Entity, usize), Option<Box<Problem>>> {
        let mut inside: Option<ModuleId> = None;
        for (index, segment) in path.iter().enumerate() {
            let name = segment.ident.name;
            let follows_super = || path[..index].iter().all(|up| up.ident.name == Name::SUPER);
            let found = match inside {
                None => self.lookup_first(viewer, name),
                Some(module) if name == Name::SUPER && follows_super() => {
                    self.lookup_first(module, name)
                }
                Some(module) => self.lookup(module, name, Some(viewer)),
            };
            self.complete(name, || self.visible_names(inside, viewer));
            if let Lookup::Found(entity) = found {
                self.mention(viewer, segment.ident.span, || self.declaration_of(entity));
            }
            match found {
                Lookup::Found(Entity::Module(_)) if !segment.args.is_empty() => {
                    let problem =
                        Problem::new(segment.ident.span, "a module takes no type arguments");
                    return Err(Some(problem.into()));
                }
                Lookup::Found(Entity::Module(module)) if index + 1 < path.len() => {
                    inside = Some(module)
                }
                Lookup::Found(entity) => return Ok((entity, index + 1)),
                _ => {
                    return Err(self
                        .explain_lookup(found, viewer, inside, segment.ident)
                        .map(Box::new));
                }
            }
        }
        unreachable!("a path is never empty")
    }

    fn explain_lookup(
        &self,
        outcome: Lookup,
        viewer: ModuleId,
        inside: Option<ModuleId>,
        ident: Ident,
    ) -> Option<Problem> {
        let name = self.text(ident.name);
        let place =
            inside.map_or("this scope".into(), |module| match &*self.module(module).prefix {
                "" => "the root module".into(),
                prefix => format!("`{}`", prefix.trim_end_matches(':')),
            });
        let (message, help) = match outcome {
            Lookup::Spoilt | Lookup::Found(_) => return None,
            Lookup::Hidden => {
                (format!("`{name}` is private to {place}"), Some("declare it with `export`".into()))
            }
            Lookup::Ambiguous => (
                format!("`{name}` comes from more than one `*` import"),
                Some("import it by name".into()),
            ),
            Lookup::Missing if ident.name == Name::SUPER => {
                ("there is no module above this one".into(), None)
            }
            Lookup::Missing => (
                format!("cannot find `{name}` in {place}"),
                self.suggest(viewer, inside, ident.name),
            ),
        };
        Some(Problem { help, ..Problem::new(ident.span, message) })
    }

    fn suggest(&self, viewer: ModuleId, inside: Option<ModuleId>, name: Name) -> Option<String> {
        let text = self.text(name);
        if let Some(advice) = crate::habits::module(text) {
            return Some(advice.into());
        }
        if inside.is_none() {
            let has = |module| matches!(self.lookup(module, name, Some(viewer)), Lookup::Found(_));
            if self.module(viewer).parent.is_some_and(has) {
                return Some(format!("write `use super::{text};`"));
            }
            let home = self.std_item(&[&text.to_lowercase()]);
            match home {
                Some(Entity::Module(home)) if has(home) => {
                    return Some(format!("write `use {}{text};`", self.module(home).prefix));
                }
                Some(_) if text == text.to_lowercase() => {
                    return Some(format!("write `use std::{text};`"));
                }
                _ => {}
            }
        }
        let names = self.contents(inside.unwrap_or(viewer)).entries.keys();
        closest(text, names.map(|&name| self.text(name)))
            .map(|near| format!("did you mean `{near}`?"))
    }

    /// An item of `std` by its path, exported or not.
    pub(crate) fn std_item(&self, path: &[&str]) -> Option<Entity> {
        path.iter().try_fold(Entity::Module(self.package(Name::STD)?), |entity, name| {
            let Entity::Module(module) = entity else { return None };
            match self.lookup(module, self.names.intern(name), Some(module)) {
                Lookup::Found(entity) => Some(entity),
                _ => None,
            }
        })
    }

    /// An item that the runtime contract promises. A `std` without it is reported.
    pub fn runtime_item(&self, module: &str, name: &str) -> Option<DefId> {
        let path: Vec<&str> = module.split("::").chain([name]).collect();
        if let Some(Entity::Def(def)) = self.std_item(&path) {
            return Some(def);
        }
        let message = format!("the standard library lacks `std::{module}::{name}`");
        let root = self.package(Name::STD)?;
        let help = self
            .is_user(root)
            .then(|| "a root file named `std.rad` is taken for the library".into());
        self.report(root, Problem { help, ..Problem::new(Span::default(), message) });
        None
    }
}
