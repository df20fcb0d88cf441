//! Code as HTML: signatures with links, and examples.

use radc_resolver::{DefId, Subject};
use radc_syntax::ast::{Field, FieldStyle, ItemKind};
use radc_syntax::{Names, Span, Token};

use super::contents::Contents;
use super::escaped;
use crate::source;

/// The words before an item that tell its users nothing.
const UNSAID: [&str; 5] = ["export", "@inline", "@noinline", "@caller", "@intrinsic"];

/// A field or a variant.
pub struct Part {
    pub code: String,
    pub comment: String,
}

fn class_of(token: Token, text: &str) -> Option<&'static str> {
    match token {
        Token::Name(name) => name.is_builtin_type().then_some("type"),
        Token::Text | Token::Character | Token::Integer | Token::Float => Some("literal"),
        Token::True | Token::False | Token::Nil | Token::Undefined => Some("literal"),
        _ => text.starts_with(|c: char| c == '@' || c.is_ascii_alphabetic()).then_some("keyword"),
    }
}

/// Colours some code. `decorate` may give other HTML for the token at a span.
pub fn highlighted(code: &str, decorate: impl Fn(Span) -> Option<String>) -> String {
    let (mut html, mut done) = (String::new(), 0);
    let between = |text: &str| match text.trim().is_empty() {
        true => text.to_owned(),
        false => format!("<span class=comment>{}</span>", escaped(text)),
    };
    for (token, span) in radc_syntax::tokens(code, &Names::default()) {
        let text = &code[span.range()];
        html += &between(&code[done..span.start as usize]);
        html += &decorate(span).unwrap_or_else(|| match class_of(token, text) {
            Some(class) => format!("<span class={class}>{}</span>", escaped(text)),
            None => escaped(text),
        });
        done = span.end as usize;
    }
    html + &between(&code[done..])
}

/// A stretch of an item, with a link on each name that has an entry.
fn linked(contents: &Contents, id: DefId, Span { start, end }: Span) -> String {
    let module = contents.session.def(id).module;
    let text = &contents.session.source(module)[start as usize..end as usize];
    highlighted(text, |span| {
        let mentions =
            contents.mentions_in(module, Span::new(start + span.start, start + span.end));
        let (named, is_own) = mentions.iter().find_map(|it| match it.subject {
            Subject::Item(named) => Some((named, it.at == it.declared)),
            _ => None,
        })?;
        let (class, link) =
            (if is_own { " class=own" } else { "" }, escaped(contents.link(named)?));
        Some(format!("<a{class} href=\"{link}\">{}</a>", &text[span.range()]))
    })
}

/// The head of an item: its signature, without the fields or variants that [`parts`] gives.
pub fn head(contents: &Contents, id: DefId) -> String {
    let (item, mut text) =
        (&contents.session.def(id).item, source::signature(contents.session, id));
    if let ItemKind::Record(_, radc_syntax::ast::Fields { style: FieldStyle::Named, .. })
    | ItemKind::Union(..) = item.kind
    {
        let name_end = (item.ident.span.end - item.span.start) as usize;
        text = text[..name_end + text[name_end..].find('{').unwrap_or(0)].trim_end();
    }
    let tokens = radc_syntax::tokens(text, &Names::default());
    let is_unsaid = |index: &usize| UNSAID.contains(&&text[tokens[*index].1.range()]);
    let (mut html, mut start) = (String::new(), 0);
    let stretch = |start, end| Span::new(item.span.start + start, item.span.start + end);
    for index in (0..tokens.len() - 1).filter(is_unsaid) {
        html += &linked(contents, id, stretch(start, tokens[index].1.start));
        start = tokens[index + 1].1.start;
    }
    html + &linked(contents, id, stretch(start, text.len() as u32))
}

/// The variants of a union, or the named fields of a record that its users see.
pub fn parts(contents: &Contents, id: DefId) -> Vec<Part> {
    let (session, def) = (contents.session, contents.session.def(id));
    let (tree, text) = (session.tree(def), session.source(def.module));
    let spans: Vec<Span> = match def.item.kind {
        ItemKind::Record(_, fields) if fields.style == FieldStyle::Named => {
            let is_seen =
                |it: &&Field| contents.shows_all || !session.text(it.ident.name).starts_with('_');
            let end = |it: &Field| it.default.map_or(tree[it.ty].span, |value| tree[value].span);
            tree[fields.list].iter().filter(is_seen).map(|it| it.ident.span.to(end(it))).collect()
        }
        ItemKind::Union(_, variants) => {
            let starts = tree[variants].iter().map(|it| it.ident.span.start);
            let ends = starts.clone().skip(1).chain([def.item.span.end]);
            let length = |span: Span| source::variant(&text[span.range()]).len() as u32;
            let whole = |(start, end)| Span::new(start, start + length(Span::new(start, end)));
            starts.zip(ends).map(whole).collect()
        }
        _ => Vec::new(),
    };
    let part = |span: Span| Part {
        code: linked(contents, id, span),
        comment: source::comment_above(text, span.start),
    };
    spans.into_iter().map(part).collect()
}
