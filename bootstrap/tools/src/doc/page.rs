//! The HTML of one module.

use radc_resolver::DefId;
use radc_syntax::ast::ItemKind;

use super::contents::{Contents, Page};
use super::{code, escaped, markdown};
use crate::source;

const GROUPS: [&str; 4] = ["Types", "Traits", "Functions", "Constants and statics"];

struct Writer<'a> {
    contents: &'a Contents<'a>,
    page: &'a Page,
}

pub fn html(contents: &Contents, page: &Page) -> String {
    let writer = Writer { contents, page };
    let comment = source::module_comment(contents.session.source(page.module));
    let (sections, outline): (String, String) =
        GROUPS.into_iter().enumerate().map(|(number, title)| writer.group(number, title)).unzip();
    format!(
        r#"<!doctype html>
<html lang=en><meta charset=utf-8><title>{title}</title>
<meta name=viewport content="width=device-width"><link rel=stylesheet href=style.css>
<script defer src=items.js></script><script defer src=search.js></script>
<nav><input type=search placeholder="Search (press /)" aria-label=Search>
{tree}</nav>
<ol id=found></ol>
<main><h1>{crumbs}</h1>
{introduction}{children}{sections}</main>
<aside>{outline}</aside></html>
"#,
        title = escaped(&page.path),
        tree = writer.tree(&contents.pages[0]),
        crumbs = writer.crumbs(),
        introduction = writer.prose(&comment, None),
        children = writer.children(),
    )
}

fn entry(page: &Page, attributes: &str) -> String {
    let name = escaped(page.path.rsplit("::").next().unwrap_or_default());
    format!("<a{attributes} href=\"{}\">{name}</a>", page.file)
}

fn group_of(kind: ItemKind) -> usize {
    match kind {
        ItemKind::Record(..) | ItemKind::Union(..) => 0,
        ItemKind::Trait(..) => 1,
        ItemKind::Function(_) => 2,
        _ => 3,
    }
}

impl<'a> Writer<'a> {
    /// This page, the one above it, and so on.
    fn ancestry(&self) -> impl Iterator<Item = &'a Page> {
        std::iter::successors(Some(self.page), |page| Some(&self.contents.pages[page.parent?]))
    }

    fn children_of(&self, parent: &'a Page) -> impl Iterator<Item = &'a Page> {
        let pages = &self.contents.pages;
        pages.iter().filter(|it| it.parent.is_some_and(|up| pages[up].module == parent.module))
    }

    /// The modules from one down, unfolded on the way to this one.
    fn tree(&self, page: &'a Page) -> String {
        let own =
            entry(page, if page.module == self.page.module { " aria-current=page" } else { "" });
        let is_open = self.ancestry().any(|above| above.module == page.module);
        let below = self.children_of(page).filter(|_| is_open).map(|child| self.tree(child));
        format!("<div>{own}{}</div>\n", below.collect::<String>())
    }

    fn crumbs(&self) -> String {
        let mut entries: Vec<_> = self.ancestry().map(|page| entry(page, "")).collect();
        entries.reverse();
        entries.join("<wbr>::")
    }

    fn children(&self) -> String {
        let row = |child: &Page| {
            let comment = source::module_comment(self.contents.session.source(child.module));
            let opening = comment.split("\n\n").next().unwrap_or_default();
            let summary = Writer { page: child, ..*self }.prose(opening, None);
            format!("<dt><code>{}</code></dt><dd>{summary}</dd>\n", entry(child, ""))
        };
        let rows: String = self.children_of(self.page).map(row).collect();
        if rows.is_empty() { rows } else { format!("<h2>Modules</h2>\n<dl>{rows}</dl>\n") }
    }

    /// A comment, which may name the methods of a type by their bare names.
    fn prose(&self, comment: &str, holder: Option<&str>) -> String {
        let link = |name: &str| self.contents.link_of_name(self.page, name);
        markdown::html(comment, |name| {
            holder.and_then(|holder| link(&format!("{holder}.{name}"))).or_else(|| link(name))
        })
    }

    /// The sections of one kind of item, and their part of the outline.
    fn group(&self, number: usize, title: &str) -> (String, String) {
        let kind = |id| self.contents.session.def(id).item.kind;
        let items = self.page.items.iter().filter(|(_, id)| group_of(kind(*id)) == number);
        let both = |(name, id): &(String, DefId)| (self.item(name, *id), self.outline(name, *id));
        match items.map(both).unzip::<_, _, String, String>() {
            (sections, outline) if sections.is_empty() => (sections, outline),
            (sections, outline) => {
                (format!("<h2>{title}</h2>\n{sections}"), format!("<h2>{title}</h2>\n{outline}"))
            }
        }
    }

    fn outline(&self, name: &str, id: DefId) -> String {
        let methods = self.contents.members(id).iter().filter(|&&it| self.contents.is_function(it));
        let names = methods.map(|&method| self.contents.session.def_name(method));
        let links: String = names.map(|it| format!("<a href=\"#{name}.{it}\">{it}</a>")).collect();
        format!("<div><a href=\"#{name}\">{name}</a><div>{links}</div></div>\n")
    }

    fn item(&self, name: &str, id: DefId) -> String {
        let (contents, members) = (self.contents, self.contents.members(id));
        let part = |code::Part { code, comment }| {
            format!("<dt><code>{code}</code></dt><dd>{}</dd>\n", self.prose(&comment, Some(name)))
        };
        let mut inner: String = code::parts(contents, id).into_iter().map(part).collect();
        if !inner.is_empty() {
            inner = format!("<dl>{inner}</dl>\n");
        }
        let (methods, instances): (Vec<_>, Vec<_>) =
            members.iter().partition(|&&it| contents.is_function(it));
        for method in methods {
            let anchor = format!("{name}.{}", contents.session.def_name(method));
            inner += &self.section(&anchor, method, name, "");
        }
        if !instances.is_empty() {
            let line = |id| format!("<li><code>{}</code></li>\n", code::head(contents, id));
            let lines: String = instances.into_iter().map(line).collect();
            inner += &format!("<h3>Instances</h3>\n<ul class=instances>{lines}</ul>\n");
        }
        self.section(name, id, name, &inner)
    }

    fn section(&self, anchor: &str, id: DefId, holder: &str, inner: &str) -> String {
        let prose = self.prose(&source::comment(self.contents.session, id), Some(holder));
        let head = code::head(self.contents, id);
        format!("<section id=\"{anchor}\"><pre>{head}</pre>\n<div>{prose}{inner}</div></section>\n")
    }
}
