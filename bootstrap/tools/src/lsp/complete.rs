//! The questions about code that is being typed. The text is first mended, with a name at the cursor
//! and whatever closes its statement, and the resolver then says what it looked for there.

use std::path::Path;

use radc_resolver::{CURSOR, Subject};
use radc_syntax::{Names, Threads, Token};
use serde_json::{Value, json};

use super::{Analysis, Cursor, Server};
use crate::source;

/// What may be missing after the cursor, likeliest first.
const ENDINGS: [&str; 12] =
    ["", ";", ")", ");", " {}", ") {}", " => {}", "];", "));", " };", "; }", "); }"];

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Server {
    /// Checks a file's package with [`CURSOR`] in place of the word at an offset.
    fn mended(&self, path: &Path, text: &str, offset: u32) -> Analysis {
        let (before, after) = text.split_at(offset as usize);
        let (before, after) = (before.trim_end_matches(is_word), after.trim_start_matches(is_word));
        let attempts = ENDINGS.iter().map(|ending| format!("{before}{CURSOR}{ending}{after}"));
        let errors = |text: &String| {
            radc_syntax::parse(text, &Names::default(), Threads::One).problems.len()
        };
        let mut unsaved = self.open.clone();
        unsaved.extend(attempts.min_by_key(errors).map(|best| (path.to_owned(), best)));
        self.analyse(self.root_of(path), unsaved)
    }

    pub(super) fn complete(&self, path: &Path, text: &str, offset: u32) -> Value {
        let session = self.mended(path, text, offset).session;
        let item = |(name, subject)| {
            // The protocol's numbers for function, struct, module, variable, field and enum member.
            let (kind, detail) = match subject {
                Subject::Item(id) => {
                    let kind = if session.def(id).as_function().is_some() { 3 } else { 22 };
                    (kind, source::signature(&session, id).lines().next().map(String::from))
                }
                Subject::Module => (9, None),
                Subject::Local(ty) => (6, Some(session.type_name(ty))),
                Subject::Field(_) => (5, None),
                Subject::Variant => (20, None),
            };
            json!({ "label": name, "kind": kind, "detail": detail.unwrap_or_default() })
        };
        session.completions().into_iter().map(item).collect()
    }

    pub(super) fn signature_help(&self, path: &Path, text: &str, offset: u32) -> Option<Value> {
        let tokens = radc_syntax::tokens(&text[..offset as usize], &Names::default());
        let (mut depth, mut commas) = (0, 0);
        let open = tokens.iter().rposition(|&(token, _)| {
            commas += usize::from(depth == 0 && token == Token::Comma);
            depth += token.nesting();
            depth > 0
        })?;
        let [.., (Token::Name(_), callee), (Token::OpenParen, _)] = tokens[..=open] else {
            return None;
        };

        let analysis = &self.mended(path, text, offset);
        let cursor = Cursor { analysis, module: analysis.module_at(path)?, offset: callee.start };
        let mention = cursor.mention()?;
        let Subject::Item(id) = mention.subject else { return None };
        let (def, (label, comment)) = (analysis.session.def(id), analysis.describe(mention));
        let (tree, source) = (analysis.session.tree(def), analysis.session.source(def.module));
        let written = tree[def.as_function()?.params]
            .iter()
            .map(|param| param.ident.span.to(tree[param.ty].span));
        let parameters: Vec<_> =
            written.map(|span| json!({ "label": source[span.range()] })).collect();
        let signature =
            json!({ "label": label, "documentation": comment, "parameters": parameters });
        Some(json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": commas }))
    }
}
