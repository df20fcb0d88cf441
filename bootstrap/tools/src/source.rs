//! Reads signatures and comments out of the source of a checked package.

use radc_resolver::{DefId, Session};
use radc_syntax::ast::{FunctionBody, ItemKind};
use radc_syntax::{Names, Span, Token};

/// Whether a character may be part of a name.
pub fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The `///` lines above the item, field or variant that starts at a byte.
pub fn comment_above(text: &str, offset: u32) -> String {
    let before = &text[..offset as usize];
    // The comment is for whatever starts the line.
    let own = before.rfind(['\n', '{', '}', ',', ';']).map_or("", |at| &before[at..]);
    let Some(before) = before.strip_suffix(own).filter(|_| own.starts_with('\n')) else {
        return String::new();
    };
    let lines = before.lines().rev().map(str::trim).take_while(|line| line.starts_with("//"));
    let mut comment: Vec<_> = lines.filter_map(|line| line.strip_prefix("///")).collect();
    comment.reverse();
    joined(comment)
}

/// The comment of an item, above its attributes or among them.
pub fn comment(session: &Session, id: DefId) -> String {
    let def = session.def(id);
    let (text, start) = (session.source(def.module), def.item.span.start);
    let among = text[start as usize..def.item.ident.span.start as usize].lines();
    comment_above(text, start) + &joined(among.filter_map(|line| line.trim().strip_prefix("///")))
}

/// The `//!` lines before a file's first token.
pub fn module_comment(text: &str) -> String {
    let lines = text.lines().map(str::trim).take_while(|it| it.is_empty() || it.starts_with("//"));
    joined(lines.filter_map(|line| line.strip_prefix("//!")))
}

fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
}

/// Whether an item is a method that a trait asks for.
pub fn is_in_trait(session: &Session, id: DefId) -> bool {
    let owner = session.def(id).owner;
    owner.is_some_and(|owner| matches!(session.def(owner).item.kind, ItemKind::Trait(..)))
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

/// The variant that a text starts with, with its payload or its number.
pub fn variant(rest: &str) -> &str {
    let mut depth = 0;
    let tokens = radc_syntax::tokens(rest, &Names::default());
    let own = tokens.iter().take_while(|(token, _)| {
        depth += token.nesting();
        depth > 0 || depth == 0 && *token != Token::Comma
    });
    &rest[..own.last().map_or(0, |(_, span)| span.end as usize)]
}

/// The items of each outermost pair of parentheses in a signature, but for those of attributes.
pub fn parenthesised_lists(signature: &str) -> Vec<Vec<Span>> {
    let (mut lists, mut depth, mut previous) = (Vec::<Vec<Span>>::new(), 0, Token::Comma);
    let mut is_inside = false;
    for (token, span) in radc_syntax::tokens(signature, &Names::default()) {
        let outer = depth;
        depth += match token {
            Token::Less => 1,
            Token::Greater | Token::GreaterBeforeGreater | Token::GreaterBeforeEquals => -1,
            _ => token.nesting(),
        };
        if outer == 0 || depth == 0 {
            is_inside =
                token == Token::OpenParen && !matches!(previous, Token::At(_) | Token::Align);
            lists.extend(is_inside.then(Vec::new));
        } else if let Some(list) = lists.last_mut().filter(|_| is_inside) {
            match list.last_mut() {
                _ if outer == 1 && token == Token::Comma => {}
                Some(last) if outer > 1 || previous != Token::Comma => last.end = span.end,
                _ => list.push(span),
            }
        }
        previous = token;
    }
    lists
}
