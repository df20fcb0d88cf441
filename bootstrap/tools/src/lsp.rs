//! The language server. Each change checks the file's whole package again, with the editor's texts
//! in place of the files on disk; questions are answered from that check.

mod complete;
mod navigate;
mod positions;
mod transport;

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use radc_resolver::{Files, Input, Mention, ModuleId, Product, Session, Std};
use radc_ril::Target;
use serde_json::{Value, json};
use url::Url;

use self::positions::Positions;

const METHOD_NOT_FOUND: i32 = -32601;
const REQUEST_FAILED: i32 = -32803;

/// A checked package.
struct Analysis {
    session: Session,
    mentions: Vec<Mention>,
}

/// A place in an open file, in a checked package.
struct Cursor<'a> {
    analysis: &'a Analysis,
    module: ModuleId,
    offset: u32,
}

struct Server {
    std: Std,
    open: BTreeMap<PathBuf, String>,
    /// By root file. A change drops them all.
    analyses: BTreeMap<PathBuf, Analysis>,
    /// By root file, the files that were last shown diagnostics.
    flagged: BTreeMap<PathBuf, Vec<Url>>,
}

/// Answers a client until it says `exit` or hangs up. Gives whether it said `shutdown` first.
pub fn serve(std: Std, input: &mut dyn BufRead, output: &mut dyn Write) -> io::Result<bool> {
    let (open, analyses, flagged) = Default::default();
    let (mut server, mut is_shut_down) = (Server { std, open, analyses, flagged }, false);
    while let Some(message) = transport::read(input)? {
        let params = &message["params"];
        let Some(method) = message["method"].as_str() else { continue };
        is_shut_down |= method == "shutdown";
        let replies = match message.get("id") {
            None if method == "exit" => break,
            None => server.take_notice(method, params),
            Some(id) => vec![match server.answer(method, params) {
                Ok(result) => json!({ "id": id, "result": result }),
                Err((code, why)) => json!({ "id": id, "error": { "code": code, "message": why } }),
            }],
        };
        replies.into_iter().try_for_each(|reply| transport::write(output, reply))?;
    }
    Ok(is_shut_down)
}

fn capabilities() -> Value {
    json!({
        "serverInfo": { "name": "radc", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": 1, "save": true },
            "completionProvider": { "triggerCharacters": [".", ":"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "renameProvider": true,
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
        },
    })
}

fn path_of(params: &Value) -> Option<PathBuf> {
    Url::parse(params["textDocument"]["uri"].as_str()?).ok()?.to_file_path().ok()
}

impl Analysis {
    fn module_at(&self, path: &Path) -> Option<ModuleId> {
        let is_it =
            |&module: &ModuleId| self.session.path(module).is_some_and(|found| found == path);
        self.session.user_modules().iter().copied().find(is_it)
    }

    fn url(&self, module: ModuleId) -> Option<Url> {
        Url::from_file_path(self.session.path(module)?).ok()
    }
}

impl Server {
    /// The root of a file's package: the last in the line of files that each declare the one before.
    fn root_of(&self, file: &Path) -> PathBuf {
        let parent = |child: &PathBuf| {
            let (name, folder) = (child.file_stem()?.to_str()?, child.parent()?);
            let declares = |candidate: &PathBuf| {
                let text = self
                    .open
                    .get(candidate)
                    .cloned()
                    .or_else(|| std::fs::read_to_string(candidate).ok());
                text.is_some_and(|text| text.contains(&format!("mod {name};")))
            };
            [folder.with_added_extension("rad"), folder.join("main.rad")]
                .into_iter()
                .filter(|it| it != child)
                .find(declares)
        };
        std::iter::successors(Some(file.to_owned()), parent).last().unwrap_or_default()
    }

    fn analyse(&self, root: PathBuf, unsaved: BTreeMap<PathBuf, String>) -> Analysis {
        // A program beside a `std.rad`, as the self-hosted compiler is, goes with that one.
        let beside = root.parent().filter(|folder| folder.join("std.rad").exists());
        let std = beside.map_or(self.std.clone(), |folder| Std::Folder(folder.to_owned()));
        let files = Arc::new(Files::with_unsaved(unsaved));
        let (target, product) = (Target::RISCV64, Product::Tests);
        let session = Session::indexed(&Input {
            root,
            packages: Vec::new(),
            std,
            target,
            product,
            files,
            debug: false,
        });
        Analysis { mentions: session.mentions(), session }
    }

    fn analysis(&mut self, file: &Path) -> &Analysis {
        let root = self.root_of(file);
        if !self.analyses.contains_key(&root) {
            self.analyses.insert(root.clone(), self.analyse(root.clone(), self.open.clone()));
        }
        &self.analyses[&root]
    }

    /// Takes a notification, and gives those that follow from it.
    fn take_notice(&mut self, method: &str, params: &Value) -> Vec<Value> {
        let Some(path) = path_of(params) else { return Vec::new() };
        let last_change = params["contentChanges"].as_array().and_then(|changes| changes.last());
        match (method, last_change.unwrap_or(&params["textDocument"])["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                self.open.insert(path.clone(), text.trim_start_matches('\u{feff}').into());
            }
            ("textDocument/didClose", _) => _ = self.open.remove(&path),
            ("textDocument/didSave", _) => {}
            _ => return Vec::new(),
        }
        self.analyses.clear();
        let mut by_file = self.diagnostics(&path);
        let root = self.root_of(&path);
        let stale = self.flagged.insert(root, by_file.keys().cloned().collect());
        for url in stale.into_iter().flatten().chain(Url::from_file_path(&path)) {
            by_file.entry(url).or_default();
        }
        let publish = |(url, list): (Url, Vec<Value>)| json!({ "method": "textDocument/publishDiagnostics", "params": { "uri": url.as_str(), "diagnostics": list } });
        by_file.into_iter().map(publish).collect()
    }

    fn diagnostics(&mut self, file: &Path) -> BTreeMap<Url, Vec<Value>> {
        let analysis = self.analysis(file);
        let mut by_file: BTreeMap<Url, Vec<Value>> = BTreeMap::new();
        for message in analysis.session.conclude().messages() {
            let Some(url) = analysis.url(message.module) else { continue };
            let problem = &message.problem;
            let lines: Vec<&str> = [&problem.message]
                .into_iter()
                .chain(&message.notes)
                .chain(&problem.help)
                .map(String::as_str)
                .collect();
            by_file.entry(url).or_default().push(json!({
                "range": Positions::new(analysis.session.source(message.module)).range(problem.span),
                "severity": 1 + u8::from(message.is_warning),
                "source": "radc",
                "message": lines.join("\n"),
            }));
        }
        by_file
    }

    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, (i32, String)> {
        let question = method.strip_prefix("textDocument/").unwrap_or(method);
        let path = path_of(params).unwrap_or_default();
        let text = self.open.get(&path).cloned().unwrap_or_default();
        let offset = Positions::new(&text).offset(&params["position"]);
        let answer = match question {
            "initialize" => Some(capabilities()),
            "shutdown" => None,
            "formatting" => crate::format::format(&text).ok().map(|formatted| {
                let whole =
                    Positions::new(&text).range(radc_syntax::Span::new(0, text.len() as u32));
                json!([{ "range": whole, "newText": formatted }])
            }),
            "completion" => Some(self.complete(&path, &text, offset)),
            "signatureHelp" => self.signature_help(&path, &text, offset),
            "hover" | "definition" | "references" | "rename" | "documentSymbol" => {
                let analysis = self.analysis(&path);
                let Some(module) = analysis.module_at(&path) else { return Ok(Value::Null) };
                let cursor = Cursor { analysis, module, offset };
                match question {
                    "hover" => cursor.hover(),
                    "definition" => cursor.definition(),
                    "references" => {
                        cursor.references(params["context"]["includeDeclaration"] == true)
                    }
                    "documentSymbol" => Some(cursor.symbols()),
                    _ => Some(
                        cursor
                            .rename(params["newName"].as_str().unwrap_or_default())
                            .map_err(|why| (REQUEST_FAILED, why))?,
                    ),
                }
            }
            _ => return Err((METHOD_NOT_FOUND, format!("radc does not answer {method}"))),
        };
        Ok(answer.unwrap_or_default())
    }
}
