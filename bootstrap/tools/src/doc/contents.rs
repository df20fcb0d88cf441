//! Decides what the manual shows and where. An item stands wherever it can be named from, and a
//! method or an instance stands with its type.

use radc_resolver::{DefId, Mention, ModuleId, Session, Spot, Subject};
use radc_syntax::Span;
use radc_syntax::ast::ItemKind;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Page {
    pub module: ModuleId,
    /// The module's shortest path, from the package's name.
    pub path: String,
    pub file: String,
    /// The number of the page above it.
    pub parent: Option<usize>,
    /// Its items by their names here, in the order of the source.
    pub items: Vec<(String, DefId)>,
}

pub struct Contents<'a> {
    pub session: &'a Session,
    mentions: Vec<Mention>,
    /// Parents first, and each one's children by name.
    pub pages: Vec<Page>,
    /// The methods and instances of each type and trait.
    members: FxHashMap<DefId, Vec<DefId>>,
    /// Where each item is best shown.
    links: FxHashMap<DefId, String>,
    /// The address that each ending of a path leads to, unless there are several.
    by_path: FxHashMap<String, Option<String>>,
    /// Whether it is a program, whose readers work on it and so see what is private too.
    pub shows_all: bool,
}

impl<'a> Contents<'a> {
    pub fn new(session: &'a Session, mentions: Vec<Mention>, package: &str) -> Contents<'a> {
        let (pages, members, links, by_path) = Default::default();
        let shows_all = session.entry_point().is_some();
        let mut contents =
            Contents { session, mentions, pages, members, links, by_path, shows_all };
        contents.find_pages(package);
        contents.find_members();
        contents.find_links();
        contents
    }

    fn find_pages(&mut self, package: &str) {
        let (session, module) = (self.session, self.session.root_module());
        let (path, file) = (package.to_owned(), "index.html".into());
        self.pages.push(Page { module, path, file, parent: None, items: Vec::new() });
        let (mut seen, mut next) = (FxHashSet::from_iter([module]), 0);
        while let Some(&Page { module, .. }) = self.pages.get(next) {
            let mut names = session.offered_names(module, self.shows_all);
            names.retain(|_, it| session.is_in_package(it.0.module));
            for (name, (Spot { module, .. }, subject)) in names {
                if let Subject::Item(id) = subject {
                    self.pages[next].items.push((name, id));
                } else if seen.insert(module) {
                    let path = format!("{}::{name}", self.pages[next].path);
                    let file = format!("{}.mod.html", path[package.len() + 2..].replace("::", "."));
                    let (parent, items) = (Some(next), Vec::new());
                    self.pages.push(Page { module, path, file, parent, items });
                }
            }
            self.pages[next].items.sort_by_key(|&(_, id)| {
                let def = session.def(id);
                (def.module != module, session.file_name(def.module), def.item.span)
            });
            next += 1;
        }
    }

    /// The mentions inside a span of a module.
    pub fn mentions_in(&self, module: ModuleId, span: Span) -> &[Mention] {
        let before = |offset| {
            self.mentions.partition_point(|it| (it.at.module, it.at.span.start) < (module, offset))
        };
        &self.mentions[before(span.start)..before(span.end)]
    }

    fn find_members(&mut self) {
        let session = self.session;
        let modules = session.user_modules().iter().filter(|&&it| session.is_in_package(it));
        for &id in modules.flat_map(|&module| session.defs(module)) {
            let (def, tree) = (session.def(id), session.tree(session.def(id)));
            let first_named = |written: radc_syntax::ast::TypeId| {
                let mentions = self.mentions_in(def.module, tree[written].span);
                mentions.iter().find_map(|it| match it.subject {
                    Subject::Item(named) => Some(named),
                    _ => None,
                })
            };
            let holders = match (def.item.kind, def.owner) {
                (_, Some(owner)) => [Some(owner), None],
                (ItemKind::Instance(of, subject, _), _) => [first_named(of), first_named(subject)],
                (ItemKind::Function(function), _)
                    if self.shows_all || def.item.modifiers.is_exported =>
                {
                    [function.receiver.and_then(|it| first_named(tree[it].ty)), None]
                }
                _ => continue,
            };
            for holder in holders.into_iter().flatten() {
                self.members.entry(holder).or_default().push(id);
            }
        }
    }

    pub fn members(&self, id: DefId) -> &[DefId] {
        self.members.get(&id).map_or(&[], |members| members)
    }

    /// The items and methods of a page, each with its fragment.
    pub fn anchors(&self, page: &Page) -> Vec<(String, DefId)> {
        let mut anchors = Vec::new();
        for (name, id) in &page.items {
            anchors.push((name.clone(), *id));
            let methods = self.members(*id).iter().filter(|&&it| self.is_function(it));
            anchors
                .extend(methods.map(|&it| (format!("{name}.{}", self.session.def_name(it)), it)));
        }
        anchors
    }

    pub fn is_function(&self, id: DefId) -> bool {
        self.session.def(id).as_function().is_some()
    }

    /// An item is best shown in its own module, and else in the first that passes it on.
    fn find_links(&mut self) {
        let anchors: Vec<_> = self.pages.iter().map(|page| (page, self.anchors(page))).collect();
        let mut paths = Vec::new();
        for (page, anchors) in &anchors {
            for (anchor, id) in anchors {
                if self.session.def(*id).module == page.module || !self.links.contains_key(id) {
                    self.links.insert(*id, format!("{}#{anchor}", page.file));
                }
            }
        }
        for (page, anchors) in &anchors {
            paths.push((page.path.clone(), page.file.clone()));
            let item =
                |(anchor, id): &_| (format!("{}::{anchor}", page.path), self.links[id].clone());
            paths.extend(anchors.iter().map(item));
        }
        for (path, link) in paths {
            for start in [0].into_iter().chain(path.match_indices("::").map(|(at, _)| at + 2)) {
                let known = self.by_path.entry(path[start..].into()).or_insert(Some(link.clone()));
                known.take_if(|known| *known != link);
            }
        }
    }

    pub fn link(&self, id: DefId) -> Option<&str> {
        self.links.get(&id).map(String::as_str)
    }

    /// The address of what a comment on a page names. A lone name in lower case could be anything,
    /// so it must be of that page.
    pub fn link_of_name(&self, page: &Page, name: &str) -> Option<String> {
        let is_distinct = name.contains("::") || name.starts_with(char::is_uppercase);
        let near = self.by_path.get(&format!("{}::{name}", page.path));
        near.or_else(|| self.by_path.get(name).filter(|_| is_distinct))?.clone()
    }
}
