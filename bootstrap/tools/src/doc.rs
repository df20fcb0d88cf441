//! A package's manual as static HTML: a page for each module that can be named from outside, from
//! its `//!` and `///` comments.

mod code;
mod contents;
mod markdown;
mod page;

use pulldown_cmark_escape::escape_html;
use radc_resolver::{Input, Report, Session};
use rayon::prelude::*;
use serde_json::{Value, json};

use self::contents::Contents;
use crate::source;

const ASSETS: [(&str, &str); 2] = [
    ("style.css", concat!(include_str!("doc/theme.css"), include_str!("doc/style.css"))),
    ("search.js", include_str!("doc/search.js")),
];

/// The files of the manual, by name. `package` is what it is called.
pub fn manual(input: &Input, package: &str) -> Result<Vec<(String, String)>, Report> {
    let session = &Session::indexed(input);
    // Signatures are all that is shown, so only their names are gathered.
    session.resolve_signatures();
    let mentions = session.take_mentions();
    session.verdict()?;
    let contents = &Contents::new(session, mentions, package);
    let pages = contents.pages.par_iter().map(|it| (it.file.clone(), page::html(contents, it)));
    let mut files: Vec<_> = pages.collect();
    files.push(("items.js".into(), format!("globalThis.ITEMS = {};\n", search_index(contents))));
    files.extend(ASSETS.map(|(name, text)| (name.into(), text.into())));
    Ok(files)
}

/// The path, the address and the summary of each module and named item.
fn search_index(contents: &Contents) -> Value {
    let (session, mut rows) = (contents.session, Vec::new());
    for page in &contents.pages {
        let comment = source::module_comment(session.source(page.module));
        rows.push(json!([page.path, page.file, markdown::summary(&comment)]));
        for (anchor, id) in contents.anchors(page) {
            let (path, link) =
                (format!("{}::{anchor}", page.path), format!("{}#{anchor}", page.file));
            rows.push(json!([path, link, markdown::summary(&source::comment(session, id))]));
        }
    }
    rows.into()
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    escape_html(&mut html, text).expect("a string takes all");
    html
}
