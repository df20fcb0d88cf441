//! Turns a comment into HTML in which nothing that its writer typed can run.

use pulldown_cmark::{CowStr, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::code;
use crate::examples::is_example;

fn anchor(dest_url: CowStr) -> Event {
    let (title, id) = ("".into(), "".into());
    Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, title, id })
}

fn is_safe(url: &str) -> bool {
    !url.contains(':') || ["https://", "http://", "mailto:"].iter().any(|it| url.starts_with(it))
}

/// The page's own headings take the first levels.
fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

/// `link` gives the address of the item that a piece of code names, if it names one.
pub fn html(comment: &str, link: impl Fn(&str) -> Option<String>) -> String {
    let (mut events, mut in_example, mut in_link) = (Vec::new(), false, false);
    for mut event in Parser::new_ext(comment, Options::ENABLE_TABLES) {
        match &mut event {
            Event::Start(Tag::CodeBlock(kind)) => in_example = is_example(kind),
            Event::End(TagEnd::CodeBlock) => in_example = false,
            Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link) => in_link = !in_link,
            Event::Start(Tag::Heading { level, .. }) | Event::End(TagEnd::Heading(level)) => {
                *level = lowered(*level)
            }
            _ => {}
        }
        match event {
            Event::Html(text) | Event::InlineHtml(text) => events.push(Event::Text(text)),
            Event::Start(Tag::HtmlBlock) => events.push(Event::Start(Tag::Paragraph)),
            Event::End(TagEnd::HtmlBlock) => events.push(Event::End(TagEnd::Paragraph)),
            Event::Start(Tag::Link { dest_url, .. }) if !is_safe(&dest_url) => {
                events.push(anchor("#".into()))
            }
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => {}
            Event::Text(text) if in_example => {
                events.push(Event::Html(code::highlighted(&text, |_| None).into()))
            }
            Event::Code(code) if !in_link && let Some(url) = link(&code) => {
                events.extend([anchor(url.into()), Event::Code(code), Event::End(TagEnd::Link)])
            }
            other => events.push(other),
        }
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}

/// The first sentence of a comment, as plain text.
pub fn summary(comment: &str) -> String {
    let paragraph = Parser::new(comment).take_while(|it| *it != Event::End(TagEnd::Paragraph));
    let pieces = paragraph.map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => text.into_string(),
        Event::SoftBreak => " ".into(),
        _ => String::new(),
    });
    pieces.collect::<String>().split_inclusive(". ").next().unwrap_or_default().trim().into()
}
