//! Packages and their files. The user's modules are read at once, in parallel; one of `std` is read
//! when a name is first looked up in it.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cranelift_entity::entity_impl;
use radc_syntax::ast::{Ident, Tree};
use radc_syntax::{Lines, Name, Problem, Span, Threads};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::scope::{Entry, Import};
use super::{DefId, Members};
use crate::report::Severity;
use crate::{Files, Input, Session, Std};

/// A module, which is also a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(u32);
entity_impl!(ModuleId, "module");

/// A module, read or not.
pub struct Module {
    pub parent: Option<ModuleId>,
    /// The root module of its package.
    pub root: ModuleId,
    /// What its items' full names start with: `std::io::`, and nothing for the user's root.
    pub prefix: String,
    /// Where its package's files are.
    folder: Std,
    /// Its file's path from there.
    file: String,
    /// Its name in its parent's `mod`.
    declared_at: Span,
    /// Whether it is checked in full, and not only where it is reached.
    is_user: bool,
    contents: OnceLock<Contents>,
}

/// What a module's file holds.
#[derive(Default)]
pub struct Contents {
    pub text: Cow<'static, str>,
    pub trees: Vec<Tree>,
    pub entries: FxHashMap<Name, Entry>,
    /// The items in source order, with the methods of traits and instances.
    pub defs: Vec<DefId>,
    /// Where each method stands in its trait or instance.
    pub method_indexes: FxHashMap<(DefId, Name), usize>,
    pub children: Vec<ModuleId>,
    pub imports: Vec<Import>,
    /// Which of the imports end in `*`.
    pub globs: Vec<u32>,
    pub members: OnceLock<Members>,
    lines: OnceLock<Lines>,
}

impl Module {
    fn path(&self) -> Option<PathBuf> {
        match &self.folder {
            Std::Folder(folder) => Some(folder.join(&self.file)),
            Std::Embedded(_) => None,
        }
    }

    /// Reads a file of its package.
    fn read(&self, files: &Files, file: &str) -> io::Result<Cow<'static, [u8]>> {
        match &self.folder {
            Std::Embedded(texts) => match texts.iter().find(|(path, _)| *path == file) {
                Some((_, text)) => Ok(text.as_bytes().into()),
                None => Err(io::ErrorKind::NotFound.into()),
            },
            Std::Folder(folder) => files.read(&folder.join(file)).map(Cow::from),
        }
    }
}

/// The text of a file without its byte-order mark; or what could be read of it, and what is wrong.
fn decode(mut bytes: Cow<'static, [u8]>) -> (Cow<'static, str>, Option<Problem>) {
    if bytes.starts_with("\u{FEFF}".as_bytes()) {
        bytes.to_mut().drain(..3);
    }
    if matches!(*bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 1..=127, ..] | [1..=127, 0, ..]) {
        let mut problem = Problem::new(Span::default(), "this file is UTF-16");
        problem.help("save it as UTF-8");
        return (" ".into(), Some(problem));
    }
    let decoded = match bytes {
        Cow::Borrowed(bytes) => {
            return (str::from_utf8(bytes).expect("it came from a `str`").into(), None);
        }
        Cow::Owned(bytes) => String::from_utf8(bytes),
    };
    match decoded {
        Ok(text) => (text.into(), None),
        Err(error) => {
            let at = error.utf8_error().valid_up_to() as u32;
            let mut problem = Problem::new(Span::new(at, at), "this file is not valid UTF-8");
            problem.help("it may be Latin-1 or another 8-bit encoding: save it as UTF-8");
            (String::from_utf8_lossy(error.as_bytes()).into_owned().into(), Some(problem))
        }
    }
}

/// The name of the package whose root is this file: the file's, or for `main.rad` its folder's.
pub fn package_name(root: &Path) -> OsString {
    let mut named = root.with_extension("");
    if named.ends_with("main") {
        named = std::path::absolute(root).unwrap_or_default();
        named.pop();
        if named.ends_with("..") {
            named = named.canonicalize().unwrap_or_default();
        }
    }
    named.file_name().unwrap_or_default().into()
}

impl Session {
    #[inline]
    pub(crate) fn module(&self, id: ModuleId) -> &Module {
        &self.modules[id.0 as usize]
    }

    /// The root module of the package being compiled.
    pub fn root_module(&self) -> ModuleId {
        self.packages[0].1
    }

    pub(crate) fn is_user(&self, id: ModuleId) -> bool {
        self.module(id).is_user
    }

    /// Whether `inner` is `outer` or one of its descendants.
    pub(crate) fn is_within(&self, inner: ModuleId, outer: ModuleId) -> bool {
        self.ancestry(inner).any(|module| module == outer)
    }

    /// A module, its parent, and so on.
    pub(crate) fn ancestry(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(id), |&module| self.module(module).parent)
    }

    /// A module and its descendants, parents first. This reads them all.
    pub(crate) fn subtree(&self, id: ModuleId) -> Vec<ModuleId> {
        let (mut found, mut stack) = (Vec::new(), vec![id]);
        while let Some(module) = stack.pop() {
            found.push(module);
            stack.extend(self.contents(module).children.iter().rev());
        }
        found
    }

    pub(crate) fn package(&self, name: Name) -> Option<ModuleId> {
        self.packages.iter().rev().find(|(known, _)| *known == name).map(|&(_, root)| root)
    }

    /// The path of a module's file from its package's folder.
    pub fn file_name(&self, id: ModuleId) -> &str {
        &self.module(id).file
    }

    /// The path of a module's file as the user would type it.
    pub fn shown_path(&self, id: ModuleId) -> String {
        let module = self.module(id);
        module.path().map_or_else(|| module.file.clone(), |path| path.display().to_string())
    }

    /// The text of a module.
    pub fn source(&self, id: ModuleId) -> &str {
        &self.contents(id).text
    }

    /// The path of a module's file, unless it is built in.
    pub fn path(&self, id: ModuleId) -> Option<PathBuf> {
        self.module(id).path()
    }

    /// A module's full name, and then `::`. The user's root has none.
    pub fn prefix(&self, id: ModuleId) -> &str {
        &self.module(id).prefix
    }

    /// A module's items in source order, with the methods of traits and instances.
    pub fn defs(&self, id: ModuleId) -> &[DefId] {
        &self.contents(id).defs
    }

    /// Whether a module is of the package being compiled.
    pub fn is_in_package(&self, id: ModuleId) -> bool {
        self.module(id).root == self.root_module()
    }

    /// The line and column of a byte of a module's file.
    pub fn position(&self, id: ModuleId, offset: u32) -> (u32, u32) {
        let contents = self.contents(id);
        contents.lines.get_or_init(|| Lines::new(&contents.text)).position(offset)
    }

    /// The bytes of a file, by its path from a module's folder.
    pub(crate) fn read_beside(&self, id: ModuleId, path: &str) -> io::Result<Vec<u8>> {
        let module = self.module(id);
        let folder = module.file.rfind('/').map_or("", |slash| &module.file[..=slash]);
        module
            .read(&self.files, &Path::new(folder).join(path).to_string_lossy())
            .map(Cow::into_owned)
    }

    #[inline]
    pub(crate) fn contents(&self, id: ModuleId) -> &Contents {
        self.module(id).contents.get_or_init(|| self.load(id, Threads::One))
    }

    pub(crate) fn load_packages(&mut self, input: &Input) {
        let is_std = input.root.ends_with("std.rad");
        let own = (package_name(&input.root).to_string_lossy().into(), input.root.clone());
        for (name, root) in std::iter::once(&own).chain(&input.packages) {
            let folder = Std::Folder(root.parent().unwrap_or(root).to_owned());
            let file = root.file_name().unwrap_or_default().to_string_lossy().into();
            let is_bare = self.packages.is_empty() && !is_std;
            self.add_package(
                name,
                if is_bare { String::new() } else { format!("{name}::") },
                folder,
                file,
                true,
            );
        }
        let roots: Vec<_> = self.packages.iter().map(|&(_, root)| root).collect();
        if !is_std {
            self.add_package("std", "std::".into(), input.std.clone(), "std.rad".into(), false);
        }
        self.load_all(&roots);
        self.user_modules = roots.into_iter().flat_map(|root| self.subtree(root)).collect();
    }

    fn add_package(
        &mut self,
        name: &str,
        prefix: String,
        folder: Std,
        file: String,
        is_user: bool,
    ) {
        let root = ModuleId(self.modules.count() as u32);
        let (declared_at, contents) = Default::default();
        self.modules.push(Module {
            parent: None,
            root,
            prefix,
            folder,
            file,
            declared_at,
            is_user,
            contents,
        });
        self.packages.push((self.names.intern(name), root));
    }

    pub(super) fn add_child(&self, parent: ModuleId, ident: Ident) -> ModuleId {
        let Module { root, prefix, folder, file, is_user, .. } = self.module(parent);
        let name = self.text(ident.name);
        let (above, own) = file.split_at(file.rfind('/').map_or(0, |slash| slash + 1));
        let file = match own.rsplit_once('.').map_or(own, |(stem, _)| stem) {
            "main" => format!("{above}{name}.rad"),
            stem => format!("{above}{stem}/{name}.rad"),
        };
        ModuleId(self.modules.push(Module {
            parent: Some(parent),
            root: *root,
            prefix: format!("{prefix}{name}::"),
            folder: folder.clone(),
            file,
            declared_at: ident.span,
            is_user: *is_user,
            contents: OnceLock::new(),
        }) as u32)
    }

    /// Reads modules and all below them. Each is one job's alone, so its parser may use the pool.
    fn load_all(&self, modules: &[ModuleId]) {
        let load = |&id: &ModuleId| {
            let contents = self.load(id, Threads::Many);
            self.load_all(&self.module(id).contents.get_or_init(|| contents).children);
        };
        match modules {
            [] | [_] => modules.iter().for_each(load),
            _ => modules.par_iter().for_each(load),
        }
    }

    /// Whether a module's file is also that of one above it, as a link can bring about.
    fn includes_itself(&self, id: ModuleId) -> bool {
        let real_path = |id| self.module(id).path().and_then(|path| path.canonicalize().ok());
        let module = self.module(id);
        let own = (module.is_user && module.parent.is_some()).then(|| real_path(id)).flatten();
        own.is_some() && self.ancestry(id).skip(1).any(|above| real_path(above) == own)
    }

    /// Advice for a module whose file is missing.
    fn where_to_put(&self, id: ModuleId) -> Option<String> {
        let module = self.module(id);
        let Some(parent) = module.parent.map(|parent| self.file_name(parent)) else {
            let is_mangled = module.file.contains(char::REPLACEMENT_CHARACTER);
            return is_mangled.then(|| "its name is not UTF-8: rename it".into());
        };
        let folder = parent
            .strip_suffix(".rad")
            .filter(|&stem| module.file.starts_with(&format!("{stem}/")))?;
        Some(format!(
            "the children of `{parent}` are in `{folder}/`; only those of a `main.rad` are beside it"
        ))
    }

    fn load(&self, id: ModuleId, threads: Threads) -> Contents {
        let module = self.module(id);
        let bytes = match self.includes_itself(id) {
            true => Err(io::Error::other("it would be a module inside itself")),
            false => module.read(&self.files, &module.file),
        };
        let (text, problem) = match bytes {
            Ok(bytes) => decode(bytes),
            Err(error) => {
                let message = format!("cannot read `{}`: {error}", self.shown_path(id));
                let help =
                    self.where_to_put(id).filter(|_| error.kind() == io::ErrorKind::NotFound);
                let problem = Problem { help, ..Problem::new(module.declared_at, message) };
                self.record(Severity::Fatal, module.parent.unwrap_or(id), None, problem);
                return Contents::default();
            }
        };
        if let Some(problem) = problem {
            self.record(Severity::Fatal, id, None, problem);
            return Contents { text, ..Contents::default() };
        }
        let parsed = radc_syntax::parse(&text, &self.names, threads);
        let severity = if parsed.lacks_items { Severity::Fatal } else { Severity::Syntax };
        for problem in parsed.problems {
            self.record(severity, id, None, problem);
        }
        let mut contents = Contents { text, ..Contents::default() };
        self.declare_items(id, &parsed.trees, &mut contents);
        contents.trees = parsed.trees;
        contents
    }
}
