//! `fmt`, `doc`, `new`, `completions`, warnings, and the other forms of messages.

use std::fs;

use walkdir::WalkDir;

use crate::Folder;

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn fmt_gives_the_one_style() {
    let messy = "\u{feff}use std::{ io,vec::Vec, };\r\n\n\n\nrecord R<T>:Copy{a:? ?T,// why\nb:& &u8}
        fn(r:&R<T>)f( )->Vec<Vec<u8>>{\n\n// first\nlet x=g(1,\n2,)else{return-1;};set x>>=a<b;
        match x{case 1,2=>{}, else=>g(&mut x[1..],*p*2)}
        assert aVeryLongNameForTheFirstOperand+aVeryLongNameForTheSecondOperand>0 and aVeryLongNameForTheThirdOne;}";
    let expected = "use std::{io, vec::Vec};

record R<T>: Copy {
    a: ? ?T, // why
    b: & &u8,
}
fn (r: &R<T>) f() -> Vec<Vec<u8>> {
    // first
    let x = g(1, 2) else { return -1; };
    set x >>= a < b;
    match x {
        case 1, 2 => {}
        else => g(&mut x[1..], *p * 2),
    }
    assert aVeryLongNameForTheFirstOperand + aVeryLongNameForTheSecondOperand > 0
        and aVeryLongNameForTheThirdOne;
}
";
    let folder = Folder::with(&[("a.rad", messy), ("broken.rad", "fn  f( {")]);
    folder.fails("fmt --check a.rad", 1, "a.rad is not formatted");
    assert_eq!(text(&folder, "a.rad"), messy);
    folder.fails("fmt .", 1, "broken.rad:1:");
    assert_eq!(text(&folder, "broken.rad"), "fn  f( {");
    assert_eq!(text(&folder, "a.rad"), expected);
}

#[test]
fn fmt_keeps_every_source_of_the_repository_and_is_idempotent() {
    let folder = Folder::with(&[]);
    let tops = ["lib", "test", "examples", "bench"];
    tops.iter().for_each(|top| folder.import(top));
    // Positions are numbers in RIL.
    let ril = || {
        folder
            .succeeds("build lib/radc.rad --std lib -O0 --emit ril")
            .replace(|c: char| c.is_ascii_digit(), "")
    };
    let before = ril();
    let first = folder.radc("fmt .");
    assert_eq!(first.status, Some(1), "some cases have syntax errors");
    let [first, second] = [first, folder.radc("fmt --check .")]
        .map(|outcome| outcome.stderr.matches("error: ").count());
    assert_eq!(first, second, "a second run finds only those errors");
    assert!(ril() == before);

    let substance = |path| {
        let bytes = fs::read(path).unwrap();
        String::from_utf8_lossy(&bytes)
            .replace(|c: char| c.is_whitespace() || ",\u{feff}".contains(c), "")
    };
    for file in
        tops.iter().flat_map(WalkDir::new).flatten().filter(|file| file.file_type().is_file())
    {
        assert!(substance(folder.path(file.path())) == substance(file.path().into()), "{file:?}");
    }
}

#[test]
fn doc_links_items_and_keeps_html_as_text() {
    let shapes = "//! Shapes.\n/// <script>x</script> [go](javascript:x) See `area`.\nexport record Square { side: u32 }
        /// Its size.\n@inline\nexport fn area(square: &Square) -> u32 { return 0; }\nfn secret() {}";
    let folder = Folder::with(&[
        ("it.rad", "export mod shapes;\nmod inner;"),
        ("it/shapes.rad", shapes),
        ("it/inner.rad", ""),
    ]);
    folder.succeeds("doc it.rad");
    let page = text(&folder, "doc/shapes.mod.html");
    for wanted in [
        "&lt;script&gt;x",
        "&amp;<a href=\"shapes.mod.html#Square\">Square</a>",
        "<p>Its size.</p>",
    ] {
        assert!(page.contains(wanted), "{wanted}: {page}");
    }
    assert!(
        !["<script>", "secret", "inner", "href=\"javascript"]
            .iter()
            .any(|word| page.contains(word))
    );
    assert!(text(&folder, "doc/index.html").contains("<p>Shapes.</p>"));
    assert!(
        text(&folder, "doc/search.js").contains(r#"["it::shapes::area","shapes.mod.html#area"]"#)
    );
}

#[test]
fn new_makes_a_program_that_runs_and_passes_its_test() {
    let folder = Folder::with(&[]);
    folder.succeeds("new hello");
    assert_eq!(folder.succeeds("run hello/main.rad"), "Hello, world!\n");
    assert_eq!(folder.succeeds("test hello/main.rad"), "1 passed, 0 failed\n");
    folder.succeeds("fmt --check hello");
    folder.fails("new hello", 1, "exists already");
    assert!(folder.succeeds("completions bash").contains("--depfile"));
}

#[test]
fn warnings_never_fail_a_build_or_hide_an_error() {
    let source = "use std::{io, math, fs};
fn generic<T>() { fs::remove(\"\"); }
fn main() {
    let unused = 1;
    let _meant = math::sqrt(2.0);
    return;
    main();
    main();
}";
    let folder =
        Folder::with(&[("a.rad", source), ("b.rad", &format!("{source} fn f() {{ g(); }}"))]);
    let summary = |arguments: &str| {
        let outcome = folder.radc(&format!("{arguments} --message-format json"));
        let line = |line| {
            let it: serde_json::Value = serde_json::from_str(line).unwrap();
            format!("{} {}:{} {}", it["severity"], it["line"], it["column"], it["message"])
                .replace('"', "")
        };
        (outcome.status.unwrap(), outcome.stderr.lines().map(line).collect::<Vec<_>>().join("\n"))
    };
    let warnings = "warning 1:11 `io` is imported and never used\nwarning 4:9 `unused` is never used\nwarning 7:5 this is never reached";
    assert_eq!(summary("check a.rad"), (0, warnings.into()));
    assert_eq!(summary("build a.rad"), (0, warnings.into()));
    assert_eq!(summary("run a.rad"), (0, String::new()));
    assert_eq!(summary("build b.rad"), (1, "error 9:12 cannot find `g` in this scope".into()));
    folder.fails("build a.rad --timings", 0, " ms  optimiser");
}
