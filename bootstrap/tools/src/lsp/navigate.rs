//! The questions about a name that is there: what it is, where it is declared, and where else it stands.

use radc_resolver::{Mention, Spot, Subject};
use radc_syntax::ast::ItemKind;
use radc_syntax::{Names, Token};
use serde_json::{Value, json};

use super::positions::Positions;
use super::{Analysis, Cursor};
use crate::source;

impl Analysis {
    fn spelling(&self, spot: Spot) -> &str {
        &self.session.source(spot.module)[spot.span.range()]
    }

    fn mentions_at(&self, spot: Spot) -> &[Mention] {
        let start = self.mentions.partition_point(|mention| mention.at < spot);
        &self.mentions[start..self.mentions.partition_point(|mention| mention.at <= spot)]
    }

    fn location(&self, spot: Spot) -> Option<Value> {
        let range = Positions::new(self.session.source(spot.module)).range(spot.span);
        Some(json!({ "uri": self.url(spot.module)?.as_str(), "range": range }))
    }

    /// The code that describes a name, and its comment.
    pub(super) fn describe(
        &self,
        &Mention { declared, subject, .. }: &Mention,
    ) -> (String, String) {
        let (session, name) = (&self.session, self.spelling(declared));
        let text = session.source(declared.module);
        let comment = |offset| source::comment_above(text, offset);
        match subject {
            Subject::Module => (
                format!("mod {}", session.prefix(declared.module).trim_end_matches(':')),
                source::module_comment(text),
            ),
            Subject::Item(id) => {
                (source::signature(session, id).into(), comment(session.def(id).item.span.start))
            }
            Subject::Local(ty) => (format!("{name}: {}", session.type_name(ty)), String::new()),
            Subject::Field(ty) => {
                (format!("{name}: {}", &text[ty.range()]), comment(declared.span.start))
            }
            Subject::Variant => (name.into(), comment(declared.span.start)),
        }
    }

    /// The first place where a name is spelt in code that was not checked, and so may mean anything.
    fn unchecked_spelling(&self, name: &str) -> Option<Spot> {
        let modules = self
            .session
            .user_modules()
            .iter()
            .filter(|&&module| self.session.source(module).contains(name));
        modules.copied().find_map(|module| {
            let tokens = radc_syntax::tokens(self.session.source(module), &self.session.names);
            let mut spots = tokens.into_iter().map(|(_, span)| Spot { module, span });
            spots.find(|&spot| self.spelling(spot) == name && self.mentions_at(spot).is_empty())
        })
    }
}

impl Cursor<'_> {
    pub(super) fn mention(&self) -> Option<&Mention> {
        let is_here = |mention: &&Mention| {
            mention.at.module == self.module
                && (mention.at.span.start..=mention.at.span.end).contains(&self.offset)
        };
        // In `Point { x }` the name is both a field and a local.
        let here = self.analysis.mentions.iter().filter(is_here);
        here.max_by_key(|mention| {
            (mention.at.span.start, matches!(mention.subject, Subject::Local(_)))
        })
    }

    fn alike(&self, declared: Spot) -> impl Iterator<Item = &Mention> {
        self.analysis.mentions.iter().filter(move |mention| mention.declared == declared)
    }

    pub(super) fn hover(&self) -> Option<Value> {
        let (code, comment) = self.analysis.describe(self.mention()?);
        Some(
            json!({ "contents": { "kind": "markdown", "value": format!("```rad\n{code}\n```\n{comment}") } }),
        )
    }

    pub(super) fn definition(&self) -> Option<Value> {
        self.analysis.location(self.mention()?.declared)
    }

    pub(super) fn references(&self, with_declaration: bool) -> Option<Value> {
        let wanted = self
            .alike(self.mention()?.declared)
            .filter(|it| with_declaration || it.at != it.declared);
        Some(wanted.filter_map(|mention| self.analysis.location(mention.at)).collect())
    }

    /// The edits of a rename, or why they might not be whole.
    pub(super) fn rename(&self, new: &str) -> Result<Value, String> {
        let (analysis, session) = (self.analysis, &self.analysis.session);
        let &Mention { declared, subject, .. } = self.mention().ok_or("there is no name here")?;
        let old = analysis.spelling(declared);
        match subject {
            _ if !matches!(
                radc_syntax::tokens(new, &Names::default())[..],
                [(Token::Name(_), _)]
            ) =>
            {
                return Err(format!("`{new}` is not a name"));
            }
            _ if !session.user_modules().contains(&declared.module) => {
                return Err(format!("`{old}` belongs to `std`"));
            }
            Subject::Module => return Err("rename a module's file by hand".into()),
            Subject::Item(id) if session.def(id).owner.is_some() => {
                return Err("a trait's method cannot be renamed here".into());
            }
            Subject::Local(_) => {}
            _ if let Some(Spot { module, span }) = analysis.unchecked_spelling(old) => {
                let (file, (line, _)) =
                    (session.file_name(module), session.position(module, span.start));
                return Err(format!(
                    "`{old}` also stands at {file}:{line}, in code that is not checked"
                ));
            }
            _ => {}
        }
        let mut changes = json!({});
        for mention in self.alike(declared).filter(|mention| analysis.spelling(mention.at) == old) {
            let text = match (analysis.mentions_at(mention.at).len(), subject) {
                (2.., Subject::Field(_)) => format!("{new}: {old}"),
                (2.., _) => format!("{old}: {new}"),
                _ => new.into(),
            };
            let Some(location) = analysis.location(mention.at) else { continue };
            let edits = &mut changes[location["uri"].as_str().unwrap_or_default()];
            let edit = json!({ "range": location["range"], "newText": text });
            match edits.as_array_mut() {
                Some(edits) => edits.push(edit),
                None => *edits = json!([edit]),
            }
        }
        Ok(json!({ "changes": changes }))
    }

    pub(super) fn symbols(&self) -> Value {
        let session = &self.analysis.session;
        let positions = Positions::new(session.source(self.module));
        let symbol = |&id| {
            let item = &session.def(id).item;
            // The protocol's numbers for method, function, constant, variable, struct, enum and interface.
            let kind = match item.kind {
                ItemKind::Function(function) if function.receiver.is_some() => 6,
                ItemKind::Function(_) => 12,
                ItemKind::Constant(..) => 14,
                ItemKind::Static(..) => 13,
                ItemKind::Record(..) => 23,
                ItemKind::Union(..) => 10,
                ItemKind::Trait(..) => 11,
                _ => return None,
            };
            let (range, name) = (positions.range(item.span), positions.range(item.ident.span));
            Some(
                json!({ "name": session.def_name(id), "kind": kind, "range": range, "selectionRange": name }),
            )
        };
        session.defs(self.module).iter().filter_map(symbol).collect()
    }
}
