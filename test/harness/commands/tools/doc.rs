//! `radc doc`. Its search is tried in a browser, with the playground.

use super::text;
use crate::Folder;

const SHAPES: &str = "//! Shapes. <b>Bold</b>
mod inner;
export use inner::unit;
/// <iframe>
///
/// Not <script>x</script> [go](javascript:x) ![cat](https://example.org/cat) See `area` and `it::Size`.
export record Square {
    /// In metres.
    side: package::Size,
    _secret: u32,
}
/// Its size.
@inline
export fn area(square: &Square) -> u32 { return 0; }
fn secret() {}";
const INNER: &str = "use super::Square;
/// The smallest.
export fn unit() {}
export fn (s: &Square) grow() {}
fn (s: &Square) secret() {}";

fn documented(root: &str) -> Folder {
    let folder = Folder::with(&[
        ("it.rad", root),
        ("it/shapes.rad", SHAPES),
        ("it/shapes/inner.rad", INNER),
    ]);
    folder.succeeds("doc it.rad");
    folder
}

#[test]
fn a_page_has_what_its_module_offers_with_links_and_html_as_text() {
    let folder = documented("export mod shapes; export record Size(u32);");
    let page = text(&folder, "doc/shapes.mod.html");
    for wanted in [
        "&lt;script&gt;x",
        "&amp;<a href=\"shapes.mod.html#Square\">Square</a>",
        "<a href=\"shapes.mod.html#area\"><code>area</code></a>",
        "<a href=\"index.html#Size\"><code>it::Size</code></a>",
        "<a href=\"index.html#Size\">Size</a></code></dt><dd><p>In metres.</p>",
        "<p>Its size.</p>",
        "<p>The smallest.</p>",
        "<section id=\"Square.grow\">",
    ] {
        assert!(page.contains(wanted), "{wanted}: {page}");
    }
    for unwanted in
        ["<script>", "<b>", "<iframe", "<img", "href=\"javascript", "secret", "inner", "inline"]
    {
        assert!(!page.contains(unwanted), "{unwanted}: {page}");
    }
    assert!(text(&folder, "doc/index.html").contains("<p>Shapes. &lt;b&gt;"));
}

#[test]
fn the_manual_of_a_program_shows_what_is_private() {
    let folder = documented("mod shapes; record Size(u32); fn main() {}");
    assert!(text(&folder, "doc/shapes.mod.html").contains("<section id=\"Square.secret\">"));
    assert!(text(&folder, "doc/shapes.inner.mod.html").contains("<section id=\"unit\">"));
}

#[test]
fn every_link_in_the_manual_of_std_leads_somewhere() {
    let folder = Folder::with(&[]);
    folder.import("lib");
    folder.succeeds("doc lib/std.rad");
    let names = std::fs::read_dir(folder.path("doc")).unwrap().map(|it| it.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    let pages: std::collections::BTreeMap<_, _> =
        names.map(|name| (name.clone(), text(&folder, &format!("doc/{name}")))).collect();
    for (name, page) in &pages {
        let links = page.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = &pages[if file.is_empty() { name } else { file }];
            assert!(anchor.is_empty() || target.contains(&format!("id=\"{anchor}\"")), "{link}");
        }
    }
    assert!(pages["math.mod.html"].contains("<section id=\"sin\">"));
}
