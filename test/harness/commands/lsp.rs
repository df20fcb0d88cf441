//! The language server, over its standard streams.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::Folder;
use crate::driver::radc;

const SHAPES: &str = "/// A square.
export record Square: Copy { side: u32, _id: u32 = 0 }
export union Fill: Copy { Solid, Hatched }
/// Its size.
export fn (s: &Square) area(scale: u32, extra: u32) -> u32 { return s.side * scale + extra; }
";
const MAIN: &str = "mod shapes;
use shapes::Square;
fn main() {
    let side: u32 = 3;
    let square = Square { side };
    @print(\"𝄞é {}\", square.area(side, 1));
}
";

struct Editor {
    folder: Folder,
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Editor {
    fn new() -> Editor {
        let folder = Folder::with(&[("app.rad", MAIN), ("app/shapes.rad", SHAPES)]);
        let mut server =
            radc().arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { folder, server, replies };
        assert_eq!(
            editor.ask("initialize", json!({}))["result"]["capabilities"]["hoverProvider"],
            true
        );
        editor.edit("app.rad", MAIN);
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.folder.path(name).display())
    }

    fn send(&mut self, message: Value) {
        let body = message.to_string();
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    }

    fn receive(&mut self) -> Value {
        let header: Vec<String> = (&mut self.replies).lines().take(2).map(Result::unwrap).collect();
        let mut body =
            vec![0; header[0].strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.replies.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        self.receive()
    }

    /// Gives a file a text, and gives each diagnostic's file, line and message.
    fn edit(&mut self, name: &str, text: &str) -> Vec<String> {
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "contentChanges": [{ "text": text }] });
        self.send(json!({ "method": "textDocument/didChange", "params": params }));
        let (mut found, mut message) = (Vec::new(), self.ask("unknown", json!({})));
        while let Some(list) = message["params"]["diagnostics"].as_array() {
            let file = message["params"]["uri"].as_str().unwrap().rsplit('/').next().unwrap();
            found
                .extend(list.iter().map(|it| {
                    format!("{file}:{} {}", it["range"]["start"]["line"], it["message"])
                }));
            message = self.receive();
        }
        found
    }

    fn at(&mut self, question: &str, line: u32, character: u32) -> Value {
        let params = json!({
            "textDocument": { "uri": self.uri("app.rad") },
            "position": { "line": line, "character": character },
            "context": { "includeDeclaration": true },
            "newName": "edge",
        });
        self.ask(&format!("textDocument/{question}"), params)["result"].take()
    }

    /// Asks at the end of a new last line of `main`.
    fn typing(&mut self, question: &str, line: &str) -> Value {
        self.edit("app.rad", &MAIN.replace(";\n}", &format!(";\n{line}\n}}")));
        self.at(question, 6, line.len() as u32)
    }
}

fn each(list: &Value, pointer: &str) -> String {
    let texts =
        list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().to_string());
    texts.collect::<Vec<_>>().join(" ").replace('"', "")
}

#[test]
fn an_unsaved_change_shows_in_another_module_until_it_is_undone() {
    let mut editor = Editor::new();
    let found = editor.edit("app/shapes.rad", &SHAPES.replace("area", "size"));
    assert!(
        matches!(&found[..], [only] if only.starts_with("app.rad:5") && only.contains("`area`")),
        "{found:?}"
    );
    assert_eq!(editor.edit("app/shapes.rad", SHAPES), [""; 0]);
    editor.ask("shutdown", json!({}));
    editor.send(json!({ "method": "exit" }));
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn names_are_explained_and_found_by_utf16_columns() {
    let mut editor = Editor::new();
    let hover =
        "```rad\nexport fn (s: &Square) area(scale: u32, extra: u32) -> u32\n```\nIts size.\n";
    assert_eq!(editor.at("hover", 5, 28)["contents"]["value"], hover);
    assert_eq!(
        editor.at("hover", 5, 27)["contents"]["value"],
        "```rad\nsquare: shapes::Square\n```\n"
    );
    let definition = editor.at("definition", 5, 28);
    assert_eq!(definition["uri"], editor.uri("app/shapes.rad"));
    assert_eq!(definition["range"]["start"], json!({ "line": 4, "character": 23 }));
    assert_eq!(each(&editor.at("references", 3, 9), "/range/start/character"), "8 26 33");
    assert_eq!(each(&editor.at("documentSymbol", 0, 0), "/name"), "main");
    assert_eq!(editor.at("formatting", 0, 0)[0]["newText"], MAIN);
}

#[test]
fn rename_crosses_files_and_spells_out_a_shorthand() {
    let mut editor = Editor::new();
    let (main, shapes) = (editor.uri("app.rad"), editor.uri("app/shapes.rad"));
    assert_eq!(
        each(&editor.at("rename", 3, 9)["changes"][&main], "/newText"),
        "edge side: edge edge"
    );
    let changes = &editor.at("rename", 4, 18)["changes"];
    assert_eq!(
        [&main, &shapes].map(|file| each(&changes[file], "/range/start/line")),
        ["1 4", "1 4"]
    );
    editor.edit("app/shapes.rad", &format!("{SHAPES} fn unused<T>() {{ Square {{ side: 1 }}; }}"));
    assert_eq!(editor.at("rename", 4, 18), Value::Null);
}

#[test]
fn code_that_does_not_parse_is_completed() {
    let mut editor = Editor::new();
    for (line, expected) in [
        ("square.", "area side"),
        ("if square.si", "area side"),
        ("main(shapes::Fill::", "Hatched Solid"),
        ("let x = shapes::", "Fill Square"),
        ("let x = sq", "Square main shapes side square"),
    ] {
        assert_eq!(each(&editor.typing("completion", line), "/label"), expected, "{line}");
    }
    let help = editor.typing("signatureHelp", "square.area([1, 2].len, ");
    assert_eq!(each(&help["signatures"][0]["parameters"], "/label"), "scale: u32 extra: u32");
    assert_eq!(help["activeParameter"], 1);
}
