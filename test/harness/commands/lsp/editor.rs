//! Plays an editor. It writes the protocol by hand, so that it shares no mistake with the server.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, ExitStatus, Stdio};

use serde_json::{Value, json};

use crate::Folder;
use crate::driver::radc;

pub struct Editor {
    pub folder: Folder,
    server: Child,
    replies: BufReader<ChildStdout>,
    texts: BTreeMap<String, String>,
    /// That of the last edit, and the greatest that diagnostics have come for.
    version: u64,
    checked_version: u64,
    /// The diagnostics on show, by URI, and how many lists of them have come.
    shown: BTreeMap<String, Value>,
    pub publications: u32,
}

/// The position of the `|` in the first stretch of a text that is like `place`.
fn position(text: &str, place: &str) -> Value {
    let start = text.find(&place.replace('|', "")).unwrap_or_else(|| panic!("no `{place}`"));
    let before = &text[..start + place.find('|').unwrap()];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({ "line": before.matches('\n').count(), "character": column })
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units: Vec<u16> = text[start..].encode_utf16().take(column).collect();
    start + String::from_utf16(&units).unwrap().len()
}

impl Editor {
    /// Saves some files, and opens the first.
    pub fn new(files: &[(&str, &str)]) -> Editor {
        Editor::with_options(files, Value::Null)
    }

    pub fn with_options(files: &[(&str, &str)], options: Value) -> Editor {
        let (folder, mut command) = (Folder::with(files), radc());
        command.arg("lsp").current_dir(&folder.0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let (texts, version, checked_version, shown, publications) = Default::default();
        let mut editor = Editor {
            folder,
            server,
            replies,
            texts,
            version,
            checked_version,
            shown,
            publications,
        };
        let reply = editor
            .ask("initialize", json!({ "capabilities": {}, "initializationOptions": options }));
        assert_eq!(reply["result"]["capabilities"]["hoverProvider"], true);
        editor.send(json!({ "method": "initialized", "params": {} }));
        editor.edit(files[0].0, files[0].1);
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.folder.path(name).display())
    }

    pub fn text(&self, name: &str) -> String {
        let saved = || String::from_utf8(self.folder.read(name)).unwrap();
        self.texts.get(name).cloned().unwrap_or_else(saved)
    }

    fn send(&mut self, message: Value) {
        let body = message.to_string();
        let whole = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(whole.as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let header: Vec<String> = (&mut self.replies).lines().take(2).map(Result::unwrap).collect();
        let length = header[0].strip_prefix("Content-Length: ").unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        self.replies.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        if let Some(uri) = message["params"]["uri"].as_str() {
            self.shown.insert(uri.into(), message["params"]["diagnostics"].clone());
            let version = message["params"]["version"].as_u64().unwrap_or(0);
            self.checked_version = self.checked_version.max(version);
            self.publications += 1;
        }
        message
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        std::iter::repeat_with(|| self.receive()).find(|reply| reply["id"] == 1).unwrap()
    }

    fn notify(&mut self, method: &str, name: &str, text: &str, change: Value) {
        self.version += 1;
        let document = json!({
            "uri": self.uri(name), "version": self.version, "languageId": "rad", "text": text,
        });
        let params = json!({ "textDocument": document, "contentChanges": [change] });
        self.send(json!({ "method": format!("textDocument/{method}"), "params": params }));
    }

    /// Gives a file a text, without saving it.
    pub fn edit(&mut self, name: &str, text: &str) {
        match self.texts.insert(name.into(), text.into()) {
            None => self.notify("didOpen", name, text, Value::Null),
            Some(_) => self.notify("didChange", name, "", json!({ "text": text })),
        }
    }

    /// Inserts some characters at a place, each with an edit of its own.
    pub fn type_at(&mut self, name: &str, place: &str, typed: &str) {
        let at = position(&self.texts[name], place);
        for character in typed.chars().rev() {
            let text = self.texts.get_mut(name).unwrap();
            text.insert(offset(text, &at), character);
            let change = json!({ "range": { "start": at, "end": at }, "text": character });
            self.notify("didChange", name, "", change);
        }
    }

    /// The place and the first line of each diagnostic on show, once the last edit is checked.
    pub fn problems(&mut self) -> Vec<String> {
        while self.checked_version < self.version {
            self.receive();
        }
        // The other lists of that check come before any later answer.
        self.ask("anything", Value::Null);
        let mut found = Vec::new();
        for (uri, list) in &self.shown {
            let file = uri.strip_prefix(&self.uri("")).unwrap();
            found.extend(list.as_array().unwrap().iter().map(|it| {
                let (start, message) = (&it["range"]["start"], it["message"].as_str().unwrap());
                let message = message.lines().next().unwrap();
                format!("{file}:{}:{} {message}", start["line"], start["character"])
            }));
        }
        found
    }

    fn ask_at(&mut self, question: &str, name: &str, place: &str, new: &str) -> Value {
        let params = json!({
            "textDocument": { "uri": self.uri(name) },
            "position": position(&self.text(name), place),
            "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false },
            "options": { "tabSize": 4, "insertSpaces": true },
            "newName": new,
        });
        self.ask(&format!("textDocument/{question}"), params)
    }

    /// The answer to a question about a place.
    pub fn at(&mut self, question: &str, name: &str, place: &str) -> Value {
        let mut reply = self.ask_at(question, name, place, "");
        assert_eq!(reply["error"], Value::Null, "{question} at {place}");
        reply["result"].take()
    }

    /// Makes the edits of a rename, or gives the refusal.
    pub fn rename(&mut self, name: &str, place: &str, new: &str) -> Result<(), String> {
        let reply = self.ask_at("rename", name, place, new);
        let changes = reply["result"]["changes"].as_object();
        for (uri, edits) in changes.ok_or_else(|| reply["error"]["message"].to_string())? {
            let name = uri.strip_prefix(&self.uri("")).unwrap();
            let mut text = self.text(name);
            for edit in edits.as_array().unwrap().iter().rev() {
                let [start, end] = ["start", "end"].map(|end| offset(&text, &edit["range"][end]));
                text.replace_range(start..end, edit["newText"].as_str().unwrap());
            }
            self.edit(name, &text);
        }
        Ok(())
    }

    pub fn quit(mut self) -> ExitStatus {
        self.ask("shutdown", Value::Null);
        self.send(json!({ "method": "exit" }));
        self.server.wait().unwrap()
    }
}
