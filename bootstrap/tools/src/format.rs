//! The formatter. It changes only the white space between tokens, and commas that end lists.
//!
//! `roles` reads from the syntax tree what each token is for, and `layout` walks the tokens and the
//! comments between them to build a document for the pretty-printer.

mod layout;
mod roles;

use radc_syntax::{Names, Problem, Threads};

const WIDTH: usize = 100;

/// A file in the one style, or its first syntax error. The byte-order mark must be gone.
pub fn format(text: &str) -> Result<String, Problem> {
    let names = Names::default();
    let parsed = radc_syntax::parse(text, &names, Threads::Many);
    if let Some(problem) = parsed.problems.into_iter().min() {
        return Err(problem);
    }
    let tokens = radc_syntax::tokens(text, &names);
    let roles = roles::find(&tokens, &parsed.trees);
    let rendered = layout::render(text, &tokens, &roles, WIDTH);
    Ok(rendered.trim().lines().flat_map(|line| [line.trim_end(), "\n"]).collect())
}
