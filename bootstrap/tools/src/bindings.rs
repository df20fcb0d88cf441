//! Describes a package's exports to another language.

mod c;
mod javascript;

use radc_resolver::{Def, DefId, Session, Type};
use radc_syntax::Problem;

pub use c::c_header;
pub use javascript::{JavaScript, javascript};

/// The symbol that an item is exported as.
fn symbol(def: &Def) -> &str {
    def.attributes.export.as_deref().unwrap_or_default()
}

/// Whether a symbol can stand as a name in C and in JavaScript.
fn is_identifier(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && !name.is_empty()
        && name.chars().all(crate::source::is_word)
}

fn refuse(session: &Session, id: DefId, message: String) {
    let def = session.def(id);
    session.report(def.module, Problem::new(def.item.ident.span, message));
}

/// The type of an exported static, or of a pointer to an exported function.
fn type_of(session: &Session, id: DefId) -> Type {
    match session.def(id).as_function() {
        Some(_) => session.function_type(session.declared_function(id)),
        None => session.global_type(id),
    }
}
