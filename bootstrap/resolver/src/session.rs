//! What one compilation knows: its input, its tables, and the errors so far.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use radc_ril::{Arch, Os, Target};
use radc_syntax::{Name, Names, Problem};

use crate::index::Index;
use crate::items::{Def, Functions, Members, Module, ModuleId};
use crate::report::{Finding, Report, Severity};
use crate::worklist::Worklist;
use crate::{Files, FunctionId, Types};

/// What to compile.
pub struct Input {
    /// The root file of the package. One named `std.rad` is the standard library itself.
    pub root: PathBuf,
    /// The other packages, by name and root file.
    pub packages: Vec<(String, PathBuf)>,
    /// Where the standard library is.
    pub std: Std,
    /// What it is compiled for.
    pub target: Target,
    /// What is made of it.
    pub product: Product,
    /// What reads the files.
    pub files: Arc<Files>,
    /// Whether `std` is to make its slower checks.
    pub debug: bool,
}

/// What a package is compiled to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// A program that runs its entry point, and to which nothing else is linked.
    Program,
    /// A program that runs its tests.
    Tests,
    /// Its exports, for C or for a wasm host.
    Library,
    /// Text for other tools: a program if it has an entry point, and else a library.
    Either,
}

/// The sources of the standard library.
#[derive(Clone)]
pub enum Std {
    /// Texts by their paths, such as `std.rad` and `std/io.rad`.
    Embedded(&'static [(&'static str, &'static str)]),
    /// The folder that holds `std.rad`.
    Folder(PathBuf),
}

/// One compilation.
pub struct Session {
    /// What it is for.
    pub target: Target,
    /// Its identifiers.
    pub names: Names,
    /// Its types.
    pub types: Types,
    /// Whether `std` is to make its slower checks.
    pub debug: bool,
    /// What is made.
    pub product: Product,
    pub(crate) files: Arc<Files>,
    pub(crate) modules: boxcar::Vec<Module>,
    pub(crate) defs: boxcar::Vec<Def>,
    pub(crate) functions: Functions,
    /// The root module of each package, that of the one being compiled first.
    pub(crate) packages: Vec<(Name, ModuleId)>,
    /// The modules that are checked in full, parents before children.
    pub(crate) user_modules: Vec<ModuleId>,
    /// The methods and instances of those modules.
    pub(crate) user_members: OnceLock<Members>,
    pub(crate) index: Option<Index>,
    pub(crate) worklist: Mutex<Worklist>,
    pub(crate) findings: Mutex<Vec<Finding>>,
    has_errors: AtomicBool,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panicked")
}

impl Session {
    /// Reads the packages and checks their declarations. Only errors that leave items missing end
    /// it here; [`verdict`](Session::verdict) has the others.
    pub fn open(input: &Input) -> Result<Session, Report> {
        let session = Session::load_with(input, None);
        if session.lacks_items() {
            return Err(Report::new(&session));
        }
        session.check_declarations();
        Ok(session)
    }

    /// Like [`open`](Session::open), but goes on past any error, and remembers what each name
    /// stands for.
    pub fn indexed(input: &Input) -> Session {
        let session = Session::load_with(input, Some(Index::default()));
        session.check_declarations();
        session
    }

    fn lacks_items(&self) -> bool {
        lock(&self.findings).iter().any(|finding| finding.severity == Severity::Fatal)
    }

    fn load_with(input: &Input, index: Option<Index>) -> Session {
        let mut session = Session {
            target: input.target,
            names: Names::default(),
            types: Types::new(input.target.pointer().size()),
            debug: input.debug,
            product: input.product,
            files: input.files.clone(),
            modules: boxcar::Vec::new(),
            defs: boxcar::Vec::new(),
            functions: Functions::default(),
            packages: Vec::new(),
            user_modules: Vec::new(),
            user_members: OnceLock::new(),
            index,
            worklist: Mutex::default(),
            findings: Mutex::default(),
            has_errors: AtomicBool::new(false),
        };
        session.load_packages(input);
        session
    }

    /// Whether a library is made, not a program.
    pub fn is_library(&self) -> bool {
        let is_hosted = (self.target.arch, self.target.os) == (Arch::Wasm32, Os::None);
        match self.product {
            Product::Either => is_hosted || self.entry_point().is_none(),
            product => is_hosted || product == Product::Library,
        }
    }

    /// Whether C calls the exports, and defines the `extern` functions.
    pub fn links_with_c(&self) -> bool {
        self.target.arch == Arch::Riscv64 && self.is_library()
    }

    /// Whether an error has been found. Once one has, types and constants may be placeholders.
    pub fn has_errors(&self) -> bool {
        self.has_errors.load(Ordering::Acquire)
    }

    /// The errors so far, if there are any.
    pub fn verdict(&self) -> Result<(), Report> {
        if self.has_errors() { Err(Report::new(self)) } else { Ok(()) }
    }

    /// The errors once all is checked, or else the warnings.
    pub fn conclude(&self) -> Report {
        if !self.has_errors() {
            self.user_modules.iter().for_each(|&module| self.warn_of_unused_imports(module));
        }
        Report::new(self)
    }

    /// Records a warning, unless the module is another package's.
    pub(crate) fn warn(&self, module: ModuleId, problem: Problem) {
        if self.is_in_package(module) {
            lock(&self.findings).push(Finding {
                severity: Severity::Warning,
                module,
                function: None,
                problem,
            });
        }
    }

    /// The modules of the packages that are checked in full, parents first.
    pub fn user_modules(&self) -> &[ModuleId] {
        &self.user_modules
    }

    /// Records an error in a module.
    pub fn report(&self, module: ModuleId, problem: Problem) {
        self.record(Severity::Ordinary, module, None, problem);
    }

    pub(crate) fn record(
        &self,
        severity: Severity,
        module: ModuleId,
        function: Option<FunctionId>,
        problem: Problem,
    ) {
        lock(&self.findings).push(Finding { severity, module, function, problem });
        self.has_errors.store(true, Ordering::Release);
    }

    /// The text of a name.
    pub fn text(&self, name: Name) -> &str {
        self.names.text(name)
    }
}
