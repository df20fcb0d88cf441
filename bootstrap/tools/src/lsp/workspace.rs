//! The editor's texts, the packages that they belong to, and the checks that still hold.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use lsp_types::*;
use radc_resolver::{Files, Input, Product, Std};
use radc_ril::Target;
use radc_syntax::{Names, Token};

use super::analysis::Analysis;
use super::positions::Positions;

/// Code is checked for the first of these on which it exists.
pub const TARGETS: [Target; 4] =
    [Target::RISCV64, Target::WASM32, Target::BARE, Target::WASM_LIBRARY];

/// Texts by the paths of the files that they stand in for.
pub type Texts = BTreeMap<PathBuf, String>;

/// A byte of a file.
pub struct Cursor {
    pub path: PathBuf,
    pub offset: u32,
}

pub struct Workspace {
    std: Std,
    /// The root files of other packages, by name.
    packages: BTreeMap<String, PathBuf>,
    texts: Texts,
    /// The version of each open file.
    pub versions: BTreeMap<PathBuf, i32>,
    /// The files that have changed since their diagnostics were sent.
    pub edited: BTreeSet<PathBuf>,
    /// Each with its root file and its target.
    analyses: Vec<(PathBuf, Target, Rc<Analysis>)>,
}

fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// The files of the modules that a file declares, for any target.
fn children(path: &Path, text: &str) -> Vec<PathBuf> {
    let folder =
        if path.ends_with("main.rad") { path.with_file_name("") } else { path.with_extension("") };
    let (names, mut found) = (Names::default(), Vec::new());
    for line in text.lines().filter(|line| line.contains("mod")) {
        for pair in radc_syntax::tokens(line, &names).windows(2).filter(|it| it[0].0 == Token::Mod)
        {
            found.push(folder.join(&line[pair[1].1.range()]).with_extension("rad"));
        }
    }
    found
}

impl Workspace {
    pub fn new(std: Std, mut packages: BTreeMap<String, PathBuf>) -> Workspace {
        for root in packages.values_mut() {
            *root = std::path::absolute(&root).unwrap_or_default();
        }
        let (texts, versions, edited, analyses) = Default::default();
        Workspace { std, packages, texts, versions, edited, analyses }
    }

    pub fn open(&mut self, DidOpenTextDocumentParams { text_document }: DidOpenTextDocumentParams) {
        let Ok(path) = text_document.uri.to_file_path() else { return };
        self.texts.insert(path.clone(), without_mark(&text_document.text).into());
        self.versions.insert(path.clone(), text_document.version);
        self.note_edit(path);
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Ok(path) = params.text_document.uri.to_file_path() else { return };
        let Some(text) = self.texts.get_mut(&path) else { return };
        for change in params.content_changes {
            match change.range {
                None => *text = without_mark(&change.text).into(),
                Some(Range { start, end }) => {
                    let positions = Positions::new(text);
                    let [start, end] = [start, end].map(|at| positions.offset(at) as usize);
                    text.replace_range(start..end.max(start), &change.text);
                }
            }
        }
        self.versions.insert(path.clone(), params.text_document.version);
        self.note_edit(path);
    }

    pub fn close(&mut self, params: DidCloseTextDocumentParams) {
        let Ok(path) = params.text_document.uri.to_file_path() else { return };
        self.texts.remove(&path);
        self.versions.remove(&path);
        self.forget_checks();
    }

    /// For when files may have changed on disk.
    pub fn forget_checks(&mut self) {
        self.analyses.clear();
    }

    fn note_edit(&mut self, path: PathBuf) {
        self.analyses.retain(|(_, _, analysis)| !analysis.may_depend_on(&path));
        self.edited.insert(path);
    }

    /// A file as the editor has it, or else as it is saved.
    pub fn text(&self, path: &Path) -> Option<Cow<'_, str>> {
        Some(match self.texts.get(path) {
            Some(text) => text.into(),
            None => without_mark(&std::fs::read_to_string(path).ok()?).to_owned().into(),
        })
    }

    pub fn cursor(&self, params: &TextDocumentPositionParams) -> Option<Cursor> {
        let path = params.text_document.uri.to_file_path().ok()?;
        let offset = Positions::new(&self.text(&path)?).offset(params.position);
        Some(Cursor { path, offset })
    }

    /// The root of a file's package: the last of the files that each declare the one before.
    fn root_of(&self, file: &Path) -> PathBuf {
        let parent = |child: &PathBuf| {
            let folder = child.parent()?;
            let candidates = [folder.with_added_extension("rad"), folder.join("main.rad")];
            let mut others = candidates.into_iter().filter(|candidate| candidate != child);
            others.find(|it| self.text(it).is_some_and(|text| children(it, &text).contains(child)))
        };
        std::iter::successors(Some(file.to_owned()), parent).last().unwrap_or_default()
    }

    /// A file's package with its tests, where `changed` come before the editor's texts.
    pub fn input(&self, file: &Path, target: Target, changed: &Texts) -> Input {
        let root = self.root_of(file);
        // A program beside a `std.rad`, as the self-hosted compiler is, goes with that one.
        let beside = root.parent().filter(|folder| folder.join("std.rad").exists());
        let std = beside.map_or(self.std.clone(), |folder| Std::Folder(folder.to_owned()));
        let is_needed = |(_, other): &(_, PathBuf)| *other != root && !root.ends_with("std.rad");
        let packages = self.packages.clone().into_iter().filter(is_needed).collect();
        let texts = self.texts.iter().chain(changed);
        let texts = texts.map(|(path, text)| (path.clone(), text.clone())).collect();
        let files = Arc::new(Files::with_unsaved(texts));
        Input { root, packages, std, target, product: Product::Tests, files, debug: false }
    }

    /// The check of a file's package for one target.
    pub fn analysis(&mut self, file: &Path, target: Target) -> Rc<Analysis> {
        let root = self.root_of(file);
        let known = self.analyses.iter().find(|known| known.0 == root && known.1 == target);
        known.map(|known| known.2.clone()).unwrap_or_else(|| {
            let new = Rc::new(Analysis::whole(&self.input(file, target, &Texts::new())));
            self.analyses.push((root, target, new.clone()));
            new
        })
    }

    /// The first check of a file's package that suits.
    pub fn first_analysis(
        &mut self,
        file: &Path,
        suits: impl Fn(&Analysis) -> bool,
    ) -> Option<Rc<Analysis>> {
        TARGETS.into_iter().map(|target| self.analysis(file, target)).find(|it| suits(it))
    }

    /// The texts of a package's modules that its check left out, being for other targets.
    pub fn left_out(&self, analysis: &Analysis) -> Vec<Cow<'_, str>> {
        let session = &analysis.session;
        let declared = |module| Some(children(&session.path(module)?, session.source(module)));
        let mut paths: Vec<_> = analysis.varying_modules().filter_map(declared).flatten().collect();
        let mut seen: BTreeSet<_> = analysis.files.paths().into_iter().collect();
        let mut texts = Vec::new();
        while let Some(path) = paths.pop() {
            if let Some(text) = seen.insert(path.clone()).then(|| self.text(&path)).flatten() {
                paths.extend(children(&path, &text));
                texts.push(text);
            }
        }
        texts
    }
}
