//! A package's manual as static HTML: a page for each public module, from its `//!` and `///` comments.

mod markdown;

use std::fmt::Write;

use pulldown_cmark_escape::escape_html;
use radc_resolver::{DefId, Input, Mention, ModuleId, Report, Session, Spot, Subject};
use radc_syntax::ast::ItemKind;
use serde_json::json;

use crate::source;

struct Manual<'a> {
    session: &'a Session,
    package: &'a str,
    mentions: Vec<Mention>,
    /// The modules that have pages, parents first.
    modules: Vec<ModuleId>,
}

/// The files of the manual, by name. `package` is what it is called.
pub fn manual(input: &Input, package: &str) -> Result<Vec<(String, String)>, Report> {
    let session = &Session::indexed(input);
    session.check_remaining_functions();
    session.verdict()?;
    let own = session.user_modules().iter().take_while(|&&module| session.is_in_package(module));
    let modules = own.copied().filter(|&module| session.is_public(module)).collect();
    let manual = Manual { session, package, mentions: session.take_mentions(), modules };
    let mut files: Vec<_> =
        manual.modules.iter().map(|&module| (manual.file(module), manual.page(module))).collect();
    files.push(("style.css".into(), include_str!("doc/style.css").into()));
    files.push(("search.js".into(), manual.search()));
    Ok(files)
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    escape_html(&mut html, text).expect("a string takes all");
    html
}

impl Manual<'_> {
    fn title(&self, module: ModuleId) -> String {
        let prefix = self.session.prefix(module);
        let inner =
            prefix.strip_prefix(self.session.prefix(self.session.root_module())).unwrap_or(prefix);
        format!("{}::{inner}", self.package).trim_end_matches(':').into()
    }

    fn file(&self, module: ModuleId) -> String {
        match self.session.prefix(module) {
            _ if module == self.session.root_module() => "index.html".into(),
            prefix => format!("{}mod.html", prefix.replace("::", ".")),
        }
    }

    fn is_shown(&self, id: DefId) -> bool {
        let def = self.session.def(id);
        match def.owner.map(|owner| (owner, self.session.def(owner).item.kind)) {
            Some((owner, kind)) => matches!(kind, ItemKind::Trait(..)) && self.is_shown(owner),
            None => {
                def.item.modifiers.is_exported || matches!(def.item.kind, ItemKind::Instance(..))
            }
        }
    }

    fn items(&self, module: ModuleId) -> impl Iterator<Item = DefId> {
        self.session.defs(module).iter().copied().filter(|&id| self.is_shown(id))
    }

    /// An item's name, after that of its trait or of its receiver's type.
    fn anchor(&self, id: DefId) -> String {
        let def = self.session.def(id);
        let receiver = def.as_function().and_then(|function| function.receiver).map(|receiver| {
            let tree = self.session.tree(def);
            let written = &self.session.source(def.module)[tree[tree[receiver].ty].span.range()];
            written
                .split('<')
                .next()
                .and_then(|head| head.rsplit(['&', '*', ' ', ':']).next())
                .unwrap_or_default()
        });
        let owner = def.owner.map(|owner| self.session.def_name(owner)).or(receiver);
        owner.map_or(String::new(), |owner| format!("{owner}.")) + self.session.def_name(id)
    }

    fn link(&self, id: DefId) -> Option<String> {
        let module = self.session.def(id).module;
        (self.modules.contains(&module) && self.is_shown(id))
            .then(|| format!("{}#{}", self.file(module), self.anchor(id)))
    }

    /// An item's signature, with a link on each name that has an entry.
    fn signature(&self, id: DefId) -> String {
        let (def, text) = (self.session.def(id), source::signature(self.session, id));
        let (start, end) = (def.item.span.start, def.item.span.start + text.len() as u32);
        let first = self
            .mentions
            .partition_point(|it| (it.at.module, it.at.span.start) < (def.module, start));
        let is_inside = |Mention { at: Spot { module, span }, .. }: &&Mention| {
            *module == def.module && span.end <= end
        };
        let (mut html, mut done) = (String::new(), 0);
        for mention in self.mentions[first..].iter().take_while(is_inside) {
            let range =
                (mention.at.span.start - start) as usize..(mention.at.span.end - start) as usize;
            if let Subject::Item(named) = mention.subject
                && range.start >= done
                && let Some(link) = self.link(named)
            {
                let class = if mention.at == mention.declared { " class=own" } else { "" };
                let (before, name) =
                    (escaped(&text[done..range.start]), escaped(&text[range.clone()]));
                write!(html, "{before}<a{class} href=\"{}\">{name}</a>", escaped(&link))
                    .expect("a string takes all");
                done = range.end;
            }
        }
        html + &escaped(&text[done..])
    }

    fn prose(&self, module: ModuleId, comment: &str) -> String {
        let named = |name: &str| {
            self.items(module).find(|&id| self.anchor(id) == name).and_then(|id| self.link(id))
        };
        markdown::html(comment, named)
    }

    fn page(&self, module: ModuleId) -> String {
        let (text, title) = (self.session.source(module), escaped(&self.title(module)));
        let entry = |&other: &ModuleId| {
            let mark = if other == module { " aria-current=page" } else { "" };
            format!("<a{mark} href=\"{}\">{}</a>\n", self.file(other), escaped(&self.title(other)))
        };
        let section = |id: DefId| {
            let comment = source::comment_above(text, self.session.def(id).item.span.start);
            let (anchor, code) = (escaped(&self.anchor(id)), self.signature(id));
            format!(
                "<section id=\"{anchor}\"><pre>{code}</pre>\n{}</section>\n",
                self.prose(module, &comment)
            )
        };
        let summary = |&other: &ModuleId| {
            let comment = source::module_comment(self.session.source(other));
            format!(
                "<dt>{}</dt><dd>{}</dd>\n",
                entry(&other),
                self.prose(other, comment.split("\n\n").next().unwrap_or_default())
            )
        };
        let is_child = |&&other: &&ModuleId| {
            self.title(other).rsplit_once("::").is_some_and(|(up, _)| up == self.title(module))
        };
        format!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8><title>{title}</title>\n\
             <meta name=viewport content=\"width=device-width\"><link rel=stylesheet href=style.css>\n\
             <nav><input type=search placeholder=Search aria-label=Search><div id=found></div>\n{}</nav>\n\
             <main><h1>{title}</h1>\n{}<dl>{}</dl>{}</main><script src=search.js></script></html>\n",
            self.modules.iter().map(entry).collect::<String>(),
            self.prose(module, &source::module_comment(text)),
            self.modules.iter().filter(is_child).map(summary).collect::<String>(),
            self.items(module).map(section).collect::<String>(),
        )
    }

    fn search(&self) -> String {
        let of_module = |&module: &ModuleId| {
            let named = self.items(module).filter(|&id| !self.session.def_name(id).is_empty());
            named.map(move |id| {
                json!([format!("{}::{}", self.title(module), self.anchor(id)), self.link(id)])
            })
        };
        let items: serde_json::Value = self.modules.iter().flat_map(of_module).collect();
        include_str!("doc/search.js").replacen("ITEMS = []", &format!("ITEMS = {items}"), 1)
    }
}
