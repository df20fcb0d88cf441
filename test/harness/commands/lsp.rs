//! The language server, over its standard streams and under a real editor.

#[path = "lsp/editor.rs"]
mod editor;

use serde_json::{Value, json};

use self::editor::Editor;
use crate::{Folder, has_oracles};

const SHAPES: &str = "//! Figures.
/// A square.
export record Square: Copy {
    /// In metres.
    side: u32,
    _id: u32 = 0,
}
export union Fill: Copy { Solid, Hatched(u8, u8), Dotted(u8) }
/// Its size.
export fn (s: &Square) area(scale: u32, extra: u32) -> u32 { return s.side * scale + extra; }
export trait Named { fn (&Named) name() -> u32; }
instance Named for Square { fn (s: &Square) name() -> u32 { return 1; } }
export fn unused<T: Named>(it: &T, other: Square) -> u32 { return it.name() + other.side; }
@target(wasm32) fn narrow(square: Square) -> u32 { return square.side; }
";
const MAIN: &str = "mod shapes;
use shapes::{Fill, Named, Square as Box};
fn main() {
    let side: u32 = 3;
    let square = Box { side };
    @print(\"𝄞é {}\", square.area(side, 1));
    let named: &opaque Named = &square;
    let mut copy = square;
    let case Box { ref mut side, .. } = copy else { return; };
    match Fill::Solid {
        case Fill::Hatched(gap, _), Fill::Dotted(gap) => set *side = gap + named.name(),
        else => set *side = Named::name(&square),
    }
}
";
const FILES: [(&str, &str); 2] = [("app.rad", MAIN), ("app/shapes.rad", SHAPES)];

fn editor() -> Editor {
    Editor::new(&FILES)
}

fn each(list: &Value, pointer: &str) -> String {
    let items = list.as_array().unwrap_or_else(|| panic!("no list: {list}")).iter();
    let texts = items.map(|item| item.pointer(pointer).unwrap().to_string());
    texts.collect::<Vec<_>>().join(" ").replace('"', "")
}

#[test]
fn an_unsaved_change_shows_in_another_module_until_it_is_undone() {
    let mut editor = editor();
    editor.edit("app/shapes.rad", &SHAPES.replace("area", "size"));
    assert_eq!(editor.problems(), ["app.rad:5:28 `shapes::Square` has no method `area`"]);
    editor.edit("app/shapes.rad", SHAPES);
    assert_eq!(editor.problems(), [""; 0]);
    assert!(editor.quit().success());
}

#[test]
fn a_file_that_leaves_its_package_takes_its_errors_along() {
    let mut editor = Editor::new(&[("main.rad", "mod a;"), ("a.rad", "fn f() { g(); }")]);
    assert_eq!(editor.problems().len(), 1);
    editor.edit("main.rad", "// mod a;");
    assert_eq!(editor.problems(), [""; 0]);
}

#[test]
fn a_burst_of_ranged_edits_is_checked_once() {
    let mut editor = editor();
    editor.problems();
    let checks = editor.publications;
    editor.type_at("app.rad", "é {}|", &"x".repeat(200));
    editor.type_at("app.rad", "x\", square.area|", "s");
    assert_eq!(editor.problems(), ["app.rad:5:228 `shapes::Square` has no method `areas`"]);
    assert!(editor.publications - checks < 50, "{} checks", editor.publications - checks);
}

#[test]
fn names_are_explained_and_found_by_utf16_columns() {
    let mut editor = editor();
    for (file, place, expected) in [
        (
            "app.rad",
            ".|area",
            "export fn (s: &Square) area(scale: u32, extra: u32) -> u32 Its size.",
        ),
        ("app.rad", "square|.area", "square: shapes::Square"),
        ("app.rad", "mod |shapes", "mod shapes Figures."),
        ("app.rad", "|Hatched", "Hatched(u8, u8)"),
        ("app.rad", "named.|name", "fn (&Named) name() -> u32"),
        ("app/shapes.rad", "square.|side", "side: u32 In metres."),
        ("app/shapes.rad", "|it.name", "it: &T"),
    ] {
        let hover = editor.at("hover", file, place)["contents"]["value"].to_string();
        let words = hover.replace("```rad", "").replace(['`', '"'], "").replace("\\n", " ");
        assert_eq!(words.split_whitespace().collect::<Vec<_>>().join(" "), expected);
    }
    let definition = &editor.at("definition", "app.rad", ".|area")[0];
    assert_eq!(definition["uri"], editor.uri("app/shapes.rad"));
    assert_eq!(definition["range"]["start"], json!({ "line": 9, "character": 23 }));
    let uses = editor.at("references", "app.rad", "let |side");
    assert_eq!(each(&uses, "/range/start/character"), "8 23 33");
}

#[test]
fn a_file_of_the_library_finds_its_root_and_its_target() {
    let mut editor = Editor::new(&[("a.rad", "")]);
    editor.folder.import("lib");
    for file in ["lib/std/lang/scanner.rad", "lib/std/sys/wasi.rad", "lib/radc.rad"] {
        editor.edit(file, &(std::fs::read_to_string(file).unwrap() + "fn f() { missing(); }"));
        let mut found = editor.problems();
        found.retain(|it| it.contains("cannot find"));
        assert!(matches!(&found[..], [only] if only.starts_with(file)), "{file}: {found:?}");
        editor.edit(file, &std::fs::read_to_string(file).unwrap());
    }
}

#[test]
fn the_outline_and_the_format_need_only_the_text() {
    let mut editor = editor();
    let symbols = editor.at("documentSymbol", "app/shapes.rad", "|");
    assert_eq!(each(&symbols, "/name"), "Square Fill area Named Named for Square unused narrow");
    assert_eq!(each(&symbols[1]["children"], "/name"), "Solid Hatched Dotted");
    assert_eq!(editor.at("formatting", "app.rad", "|"), json!([]));
    editor.edit("app.rad", &MAIN.replace("    ", "\t"));
    assert_eq!(editor.at("formatting", "app.rad", "|")[0]["newText"], MAIN);
}

#[test]
fn rename_changes_every_use_and_nothing_else() {
    let field: &[_] = &[
        ("    side: u32,", "    new: u32,"),
        (".side", ".new"),
        ("{ side }", "{ new: side }"),
        ("ref mut side", "new: ref mut side"),
    ];
    let local: &[_] = &[("let side", "let new"), ("{ side }", "{ side: new }"), ("(side", "(new")];
    for (file, place, changes) in [
        ("app/shapes.rad", "s.|side", field),
        ("app.rad", "let |side", local),
        ("app.rad", "*|side", &[("ref mut side", "side: ref mut new"), ("*side", "*new")]),
        ("app.rad", "|gap +", &[("gap", "new")]),
        ("app.rad", "|Solid", &[("Solid", "new")]),
        ("app.rad", ".|area", &[("area", "new")]),
        ("app.rad", "named.|name", &[("name(", "new(")]),
        ("app.rad", "|Named::", &[("Named", "new")]),
        ("app.rad", "= |Box", &[("Box", "new")]),
        ("app.rad", "|Square", &[("Square", "new")]),
        ("app/shapes.rad", "&|T", &[("<T", "<new"), ("&T", "&new")]),
    ] {
        let mut editor = editor();
        editor.rename(file, place, "new").unwrap();
        for (name, text) in FILES {
            let expected = changes.iter().fold(text.to_owned(), |it, (a, b)| it.replace(a, b));
            assert_eq!(editor.text(name), expected, "{place}");
        }
    }
}

#[test]
fn rename_keeps_together_what_a_generic_or_a_target_joins() {
    let source = "record A { size: u32 } record B { size: u32 } record C { size: u32 }
        fn of<T>(it: &T) -> u32 { return it.size; }
        @target(linux) fn size() {} @target(wasi, none) fn size() {}
        fn main() { of(&A { size: 1 }); of(&B { size: 2 }); size(); }";
    let mut editor = Editor::new(&[("a.rad", source)]);
    editor.rename("a.rad", "A { |size", "n").unwrap();
    editor.rename("a.rad", "fn |size", "f").unwrap();
    let expected = source.replace("size(", "f(").replace("size", "n").replace("C { n", "C { size");
    assert_eq!(editor.text("a.rad"), expected);
}

#[test]
fn references_reach_a_module_of_another_target() {
    let root = "@target(wasi) mod web; fn helper() {} fn main() { helper(); }";
    let mut editor = Editor::new(&[("main.rad", root), ("web.rad", "fn f() { super::helper(); }")]);
    let uses = editor.at("references", "main.rad", "fn |helper");
    assert_eq!(each(&uses, "/range/start/character"), "26 50 16");
}

#[test]
fn other_packages_are_named_at_the_start() {
    let files = [("a.rad", "fn main() { maths::twice(); }"), ("m.rad", "export fn twice() {}")];
    let mut editor = Editor::with_options(&files, json!({ "packages": { "maths": "m.rad" } }));
    assert_eq!(editor.problems(), [""; 0]);
    assert_eq!(editor.at("definition", "a.rad", "|twice")[0]["uri"], editor.uri("m.rad"));
}

#[test]
fn rename_refuses_to_change_the_meaning() {
    let source = "use std::vec::Vec;
        record A { size: u32 } fn never<T>(it: T) { it.size; }
        fn main() { let v: Vec<u8> = Vec {}; let a = 1; let b = 2; @print(\"{}{}\", a, b + v.len); }";
    let mut editor = Editor::new(&[("a.rad", source)]);
    for (place, new, why) in [
        ("let |b", "a", "would clash"),
        ("fn |never", "main", "would clash"),
        ("let |b", "if", "not a name"),
        (": |Vec", "List", "belongs to `std`"),
        ("{ |size", "n", "also stands at a.rad:2"),
    ] {
        let refusal = editor.rename("a.rad", place, new).unwrap_err();
        assert!(refusal.contains(why), "{place}: {refusal}");
    }
}

#[test]
fn code_that_does_not_parse_is_completed() {
    let mut editor = editor();
    for (line, expected) in [
        ("square.", "area name side"),
        ("if main(1, [square.si", "area name side"),
        ("let a = 1 +;\nwhile true { set square.", "area name side"),
        ("let x = try? named.", "name"),
        ("Named::", "name"),
        ("Box::", "area name"),
        ("[1, 2].l", "len"),
        ("match 1 { case Fill::", "Dotted Hatched Solid"),
        ("let x: std::vec::Vec<shapes::", "Fill Named Square unused"),
        ("let x = sq", "Box Fill Named main named shapes side square std"),
    ] {
        editor.edit("app.rad", &MAIN.replace("    let mut copy", &format!("{line}\nlet mut copy")));
        let found = editor.at("completion", "app.rad", &format!("{line}|\n"));
        assert_eq!(each(&found, "/label"), expected, "{line}");
    }
    for (line, expected) in [
        ("use package::shapes::Fill as F; use package::{", "Box Fill Named main shapes"),
        ("fn g<T: Named>(it: T) { it.", "name"),
        ("@target(wasi) fn g(it: Square) { it.s", "_id area name side"),
    ] {
        editor.edit("app.rad", &format!("{MAIN} record Broken {{"));
        editor.edit("app/shapes.rad", &format!("{line}\n{SHAPES}"));
        let found = editor.at("completion", "app/shapes.rad", &format!("{line}|\n"));
        assert_eq!(each(&found, "/label"), expected, "{line}");
    }
}

#[test]
fn signature_help_marks_the_argument() {
    let mut editor = editor();
    for (line, expected) in [
        ("square.area([1, 2].len, [3, ", "extra: u32"),
        ("square.area(\"a, (b", "scale: u32"),
        ("Box::area(", "s: &Square"),
        ("shapes::unused::<Box>(&square, (1 + ", "other: Square"),
        ("let x = Fill::Dotted(", "u8"),
    ] {
        let rest = if line.contains('"') { "\"" } else { "" };
        editor.edit("app.rad", &MAIN.replace("    let named", &format!("{line}{rest}\nlet named")));
        let help = editor.at("signatureHelp", "app.rad", &format!("\n{line}|"));
        let (signature, active) = (&help["signatures"][0], &help["activeParameter"]);
        let ends = &signature["parameters"][active.as_u64().expect(line) as usize]["label"];
        let [start, end] = [0, 1].map(|end| ends[end].as_u64().unwrap() as usize);
        assert_eq!(&signature["label"].as_str().unwrap()[start..end], expected);
    }
}

#[test]
fn a_bad_request_costs_only_its_answer() {
    let mut editor = editor();
    assert_eq!(editor.ask("textDocument/hover", json!(7))["error"]["code"], -32602);
    assert_eq!(editor.ask("no/such", json!({}))["error"]["code"], -32601);
    let far = json!({ "textDocument": { "uri": "untitled:1" }, "position": { "line": 9, "character": 9 } });
    assert_eq!(editor.ask("textDocument/completion", far)["result"], Value::Null);
    assert!(editor.at("hover", "app.rad", ".|area").is_object());
}

#[test]
fn neovim_works_with_the_set_up_in_editors() {
    if has_oracles() {
        let folder = Folder::with(&FILES);
        folder.import("editors/vim");
        folder.write("drive.lua", include_str!("lsp/neovim.lua"));
        let transcript = folder.shell(
            r#"PATH="$(dirname "$RADC"):$PATH" XDG_CACHE_HOME=$PWD XDG_DATA_HOME=$PWD \
            timeout 60 nvim --clean -n --headless --cmd 'set rtp^=editors/vim' app.rad \
            -c 'luafile drive.lua' -c 'qall!'"#,
        );
        let expected = "radKeyword radString\n5:31 `shapes::Square` has no method `aea`\n\
            shapes.rad 10\narea name side\n8\n";
        assert_eq!(transcript, expected);
    }
}
