//! One check of a package, and what it knows of the name at a place.

use std::path::Path;
use std::sync::Arc;

use lsp_types::{Location, MarkupContent, MarkupKind, Url};
use radc_resolver::{Files, Input, Mention, Message, ModuleId, Session, Spot, Subject};
use radc_syntax::Span;
use rayon::prelude::*;

use super::positions::Positions;
use super::workspace::Cursor;
use crate::source;

pub struct Analysis {
    pub session: Session,
    /// In the order of their places.
    pub mentions: Vec<Mention>,
    pub messages: Vec<Message>,
    pub files: Arc<Files>,
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

fn module_at(session: &Session, path: &Path) -> Option<ModuleId> {
    let is_it = |&module: &ModuleId| session.path(module).is_some_and(|found| found == path);
    session.user_modules().iter().copied().find(is_it)
}

impl Analysis {
    /// Checks every function.
    pub fn whole(input: &Input) -> Analysis {
        let session = Session::indexed(input);
        session.check_remaining_functions();
        let messages = session.conclude().messages().to_vec();
        session.generic_functions().into_par_iter().for_each(|id| session.index_function(id));
        Analysis {
            mentions: session.take_mentions(),
            messages,
            session,
            files: input.files.clone(),
        }
    }

    /// Checks the declarations, and only the function at a cursor.
    pub fn around(input: &Input, cursor: &Cursor) -> Analysis {
        let session = Session::indexed(input);
        let module = module_at(&session, &cursor.path);
        let around = module.and_then(|module| session.def_before(module, cursor.offset));
        if let Some(id) = around.filter(|&id| session.def(id).as_function().is_some()) {
            session.index_function(id);
            // Only its instances say what a type parameter without bounds can do.
            if session.completions().is_empty() && session.generic_functions().contains(&id) {
                session.check_remaining_functions();
            }
        }
        let (mentions, files) = (session.take_mentions(), input.files.clone());
        Analysis { mentions, messages: Vec::new(), session, files }
    }

    pub fn error_count(&self) -> usize {
        self.messages.iter().filter(|message| !message.is_warning).count()
    }

    /// An error may be for want of the file.
    pub fn may_depend_on(&self, path: &Path) -> bool {
        self.error_count() > 0 || self.files.paths().iter().any(|read| read == path)
    }

    fn varies_in(&self, module: ModuleId) -> bool {
        self.session.source(module).contains("@target")
    }

    /// The modules that may have other items on another target.
    pub fn varying_modules(&self) -> impl Iterator<Item = ModuleId> {
        self.session.user_modules().iter().copied().filter(|&module| self.varies_in(module))
    }

    /// The places in a module where a name stands, whatever it means there.
    pub fn spellings(&self, module: ModuleId, name: &str) -> Vec<Spot> {
        let text = Some(self.session.source(module)).filter(|text| text.contains(name));
        let tokens = radc_syntax::tokens(text.unwrap_or_default(), &self.session.names);
        let spots = tokens.into_iter().map(|(_, span)| Spot { module, span });
        spots.filter(|&spot| self.spelling(spot) == name).collect()
    }

    pub fn module_at(&self, path: &Path) -> Option<ModuleId> {
        module_at(&self.session, path)
    }

    /// Whether the code at a cursor exists on this target.
    pub fn covers(&self, cursor: &Cursor) -> bool {
        self.module_at(&cursor.path).is_some_and(|module| {
            !self.varies_in(module)
                || self.mention_at(cursor).is_some()
                || self.item_around(module, cursor.offset).is_some()
        })
    }

    /// The span of the item or method that holds a byte.
    pub fn item_around(&self, module: ModuleId, offset: u32) -> Option<Span> {
        let span = self.session.def(self.session.def_before(module, offset)?).item.span;
        (offset <= span.end).then_some(span)
    }

    pub fn spelling(&self, spot: Spot) -> &str {
        &self.session.source(spot.module)[spot.span.range()]
    }

    pub fn mentions_at(&self, spot: Spot) -> &[Mention] {
        let start = self.mentions.partition_point(|mention| mention.at < spot);
        &self.mentions[start..self.mentions.partition_point(|mention| mention.at <= spot)]
    }

    /// The mentions of the name that holds a cursor or ends at it.
    pub fn mentions_under(&self, cursor: &Cursor) -> &[Mention] {
        let Some(module) = self.module_at(&cursor.path) else { return &[] };
        let is_before = |it: &Mention| (it.at.module, it.at.span.start) <= (module, cursor.offset);
        match self.mentions[..self.mentions.partition_point(is_before)].last() {
            Some(&Mention { at, .. }) if at.module == module && cursor.offset <= at.span.end => {
                self.mentions_at(at)
            }
            _ => &[],
        }
    }

    /// The one of those that the user most likely means.
    pub fn mention_at(&self, cursor: &Cursor) -> Option<&Mention> {
        self.mentions_under(cursor).iter().min_by_key(|mention| match mention.subject {
            _ if mention.at == mention.declared => 0,
            Subject::Item(id) if source::is_in_trait(&self.session, id) => 1,
            Subject::Field(_) => 3,
            _ => 2,
        })
    }

    pub fn url(&self, module: ModuleId) -> Option<Url> {
        Url::from_file_path(self.session.path(module)?).ok()
    }

    pub fn location(&self, spot: Spot) -> Option<Location> {
        let range = Positions::new(self.session.source(spot.module)).range(spot.span);
        Some(Location::new(self.url(spot.module)?, range))
    }

    /// The code that describes a name, and its comment.
    pub fn describe(&self, &Mention { declared, subject, .. }: &Mention) -> (String, String) {
        let (session, name) = (&self.session, self.spelling(declared));
        let text = session.source(declared.module);
        let above = || source::comment_above(text, declared.span.start);
        match subject {
            Subject::Module => {
                let path = session.prefix(declared.module).trim_end_matches(':');
                let path = if path.is_empty() { "package" } else { path };
                (format!("mod {path}"), source::module_comment(text))
            }
            Subject::Item(id) => {
                (source::signature(session, id).into(), source::comment(session, id))
            }
            Subject::Local(ty) => (format!("{name}: {}", session.type_name(ty)), String::new()),
            Subject::Field(ty) => (format!("{name}: {}", &text[ty.range()]), above()),
            Subject::Variant => {
                (source::variant(&text[declared.span.start as usize..]).into(), above())
            }
            Subject::Parameter => (name.into(), "A type parameter.".into()),
        }
    }
}
