//! Reads signatures and comments out of the source of a checked package.

use radc_resolver::{DefId, Session};
use radc_syntax::ast::{FunctionBody, ItemKind};

/// The `///` lines above the line of a byte, past any attributes.
pub fn comment_above(text: &str, offset: u32) -> String {
    let (before, own) = text[..offset as usize].rsplit_once('\n').unwrap_or_default();
    let is_attribute = |line: &&str| line.starts_with('@') && !line.ends_with([';', '}', '{']);
    let lines = before.lines().rev().map(str::trim).skip_while(is_attribute);
    let mut comment: Vec<_> = lines.map_while(|line| line.strip_prefix("///")).collect();
    comment.reverse();
    // A field on its record's line has no comment of its own.
    if own.contains('{') { String::new() } else { joined(comment) }
}

/// The `//!` lines that open a file.
pub fn module_comment(text: &str) -> String {
    joined(text.lines().map_while(|line| line.strip_prefix("//!")).collect())
}

fn joined(lines: Vec<&str>) -> String {
    lines.into_iter().flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
}

/// An item as it is written, without the body of a function, a trait or an instance.
pub fn signature(session: &Session, id: DefId) -> &str {
    let def = session.def(id);
    let (tree, text, span) = (session.tree(def), session.source(def.module), def.item.span);
    let end = match def.item.kind {
        ItemKind::Function(function) if let FunctionBody::Block(body) = function.body => {
            tree[body].span.start
        }
        ItemKind::Constant(ty, value) | ItemKind::Static(ty, value)
            if text[tree[value].span.range()].contains('\n') =>
        {
            tree[ty].span.end
        }
        ItemKind::Trait(..) | ItemKind::Instance(..) => {
            span.start + text[span.range()].find('{').unwrap_or(0) as u32
        }
        _ => span.end,
    };
    text[span.start as usize..end as usize].trim_end_matches([';', ' ', '\n', '\r'])
}
