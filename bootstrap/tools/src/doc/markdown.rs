//! Turns a comment into HTML in which nothing that its writer typed can run.

use pulldown_cmark::{CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};

/// `link` gives the address of the item that a piece of code names, if it names one.
pub fn html(comment: &str, link: impl Fn(&str) -> Option<String>) -> String {
    let anchor = |dest_url| {
        Event::Start(Tag::Link {
            link_type: LinkType::Inline,
            dest_url,
            title: "".into(),
            id: "".into(),
        })
    };
    let is_safe =
        |url: &str| !url.contains(':') || url.starts_with("https://") || url.starts_with("http://");
    let events = Parser::new_ext(comment, Options::ENABLE_TABLES).flat_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => vec![Event::Text(text)],
        Event::Start(Tag::Link { dest_url, .. }) if !is_safe(&dest_url) => {
            vec![anchor(CowStr::from("#"))]
        }
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => Vec::new(),
        Event::Code(code) if let Some(url) = link(&code) => {
            vec![anchor(url.into()), Event::Code(code), Event::End(TagEnd::Link)]
        }
        other => vec![other],
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}
