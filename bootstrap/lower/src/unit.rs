//! Lowers a whole program, in waves from its roots.
//!
//! The jobs of a wave run in parallel. What they refer to is then scheduled in the wave's own order,
//! so the numbers of the source files do not depend on the threads; function and data ids do, until
//! the program is pruned.

use std::hash::Hash;
use std::mem::take;
use std::sync::{Mutex, MutexGuard};

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use radc_resolver::typed::Use;
use radc_resolver::{DefId, FunctionId, ModuleId, Session, Type, Workspace};
use radc_ril::{self as ril, DataId, FuncId, Program};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Detail;
use crate::data::Datum;
use crate::function::{Caches, lower_job};

/// A smaller wave is not worth waking the other threads for.
const MIN_PARALLEL_WAVE: usize = 24;

/// A RIL function to make.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Job {
    /// A function as it is called directly.
    Function(FunctionId),
    /// A `@caller` function without its hidden parameter, as a pointer calls it.
    Addressed(FunctionId),
    /// `==` on two values of a type.
    Equal(Type),
    /// The name of a union's variant, from its tag.
    VariantName(Type),
    /// Whether an integer of the first type is a tag of the second, a union.
    IsTag(Type, Type),
    /// Calls `main` or a test, and gives its exit status.
    Entry(DefId),
    /// A function as C calls it.
    FromC(FunctionId),
    /// Flushes standard output before C goes on, if anything writes there.
    Flush,
    /// One machine instruction.
    Instruction(u32),
}

/// What a job gives.
pub struct Lowered {
    pub function: ril::Function,
    /// The symbols that it names, in order.
    pub references: Vec<ril::Symbol>,
    pub uses: Vec<Use>,
}

impl Lowered {
    pub fn import(function: ril::Function) -> Lowered {
        Lowered { function, references: Vec::new(), uses: Vec::new() }
    }
}

/// Hands out an id for each distinct key.
struct Registry<K> {
    numbers: FxHashMap<K, usize>,
    keys: Vec<K>,
}

impl<K: Clone + Eq + Hash> Registry<K> {
    fn new() -> Mutex<Registry<K>> {
        Mutex::new(Registry { numbers: FxHashMap::default(), keys: Vec::new() })
    }

    fn number(&mut self, key: K) -> usize {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() - 1
        })
    }

    fn id<I: EntityRef>(&mut self, key: K) -> I {
        I::new(self.number(key))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panicked")
}

/// What the jobs of one program share.
pub struct Unit<'s> {
    pub session: &'s Session,
    pub links_with_c: bool,
    pub detail: Detail,
    types: Mutex<Registry<Type>>,
    jobs: Mutex<Registry<Job>>,
    data: Mutex<Registry<Datum>>,
}

impl Unit<'_> {
    pub fn new(session: &Session, detail: Detail) -> Unit<'_> {
        let links_with_c = session.links_with_c();
        Unit {
            session,
            links_with_c,
            detail,
            types: Registry::new(),
            jobs: Registry::new(),
            data: Registry::new(),
        }
    }

    /// Whether anything lowered so far names a function.
    pub fn is_named(&self, function: FunctionId) -> bool {
        lock(&self.jobs).numbers.contains_key(&Job::Function(function))
    }

    pub fn function_id(&self, job: Job) -> FuncId {
        lock(&self.jobs).id(job)
    }

    pub fn data_id(&self, datum: Datum) -> DataId {
        lock(&self.data).id(datum)
    }

    /// The number by which a debugger is told of a type.
    pub fn type_id(&self, ty: Type) -> u32 {
        lock(&self.types).number(ty) as u32
    }

    /// The types that have a number from this one on.
    pub fn types_from(&self, first: usize) -> Vec<Type> {
        lock(&self.types).keys[first..].to_vec()
    }

    /// The job whose function a pointer to this one holds.
    pub fn addressed(&self, function: FunctionId) -> Job {
        match self.session.def(self.session.function_def(function)).attributes.is_caller {
            true => Job::Addressed(function),
            false => Job::Function(function),
        }
    }

    /// A function that the runtime contract names.
    pub fn hook(&self, module: &str, name: &str) -> Option<FunctionId> {
        self.session.runtime_item(module, name).map(|def| self.session.declared_function(def))
    }
}

/// What has been reached so far.
pub struct Schedule<'u> {
    unit: &'u Unit<'u>,
    functions: SecondaryMap<FuncId, ril::Function>,
    data: SecondaryMap<DataId, ril::Data>,
    reached_functions: EntitySet<FuncId>,
    reached_data: EntitySet<DataId>,
    /// The next wave, each job with the number of its source file.
    wave: Vec<(FuncId, Job, u32)>,
    /// The job that needs to know all that the others reach.
    last: Option<(FuncId, Job, u32)>,
    files: Vec<ModuleId>,
    file_numbers: SecondaryMap<ModuleId, Option<u32>>,
}

impl<'u> Schedule<'u> {
    pub fn new(unit: &'u Unit) -> Schedule<'u> {
        Schedule {
            unit,
            functions: SecondaryMap::new(),
            data: SecondaryMap::new(),
            reached_functions: EntitySet::new(),
            reached_data: EntitySet::new(),
            wave: Vec::new(),
            last: None,
            files: Vec::new(),
            file_numbers: SecondaryMap::new(),
        }
    }

    pub fn root(&mut self, job: Job) -> FuncId {
        let id = self.unit.function_id(job);
        self.reach(vec![ril::Symbol::Function(id)]);
        id
    }

    pub fn root_datum(&mut self, datum: Datum) -> DataId {
        let id = self.unit.data_id(datum);
        self.reach(vec![ril::Symbol::Data(id)]);
        id
    }

    fn reach(&mut self, mut symbols: Vec<ril::Symbol>) {
        while let Some(symbol) = symbols.pop() {
            match symbol {
                ril::Symbol::Function(id) if self.reached_functions.insert(id) => {
                    let job = lock(&self.unit.jobs).keys[id.index()];
                    let file = self.file_number(job);
                    match job {
                        Job::Flush => self.last = Some((id, job, file)),
                        _ => self.wave.push((id, job, file)),
                    }
                }
                ril::Symbol::Data(id) if self.reached_data.insert(id) => {
                    let datum = lock(&self.unit.data).keys[id.index()].clone();
                    self.data[id] = self.unit.build(&datum);
                    symbols.extend(self.data[id].relocations.iter().map(|pointer| pointer.symbol));
                }
                _ => {}
            }
        }
    }

    fn file_number(&mut self, job: Job) -> u32 {
        let (Job::Function(function) | Job::Addressed(function)) = job else { return 0 };
        let session = self.unit.session;
        let module = session.def(session.function_def(function)).module;
        *self.file_numbers[module].get_or_insert_with(|| {
            self.files.push(module);
            self.files.len() as u32 - 1
        })
    }

    fn run(&mut self) {
        let (unit, session) = (self.unit, self.unit.session);
        let workers: Vec<Mutex<(Workspace, Caches)>> =
            (0..=rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        let lower = |&(_, job, file): &(FuncId, Job, u32)| {
            let (workspace, caches) =
                &mut *lock(&workers[rayon::current_thread_index().map_or(0, |index| index + 1)]);
            lower_job(unit, job, file, workspace, caches)
        };
        while !self.wave.is_empty() && !session.has_errors() {
            let wave = take(&mut self.wave);
            let results: Vec<_> = match wave.len() {
                ..MIN_PARALLEL_WAVE => wave.iter().map(lower).collect(),
                _ => wave.par_iter().with_max_len(MIN_PARALLEL_WAVE).map(lower).collect(),
            };
            for ((id, job, _), lowered) in wave.into_iter().zip(results) {
                let Some(Lowered { function, references, uses }) = lowered else { return };
                if let Job::Function(user) | Job::Addressed(user) = job {
                    session.note_uses(user, &uses);
                }
                self.functions[id] = function;
                self.reach(references);
            }
            if self.wave.is_empty() {
                self.wave.extend(self.last.take());
            }
        }
    }

    /// Lowers all that the roots reach, and puts it in the program.
    pub fn fill(mut self, program: &mut Program) {
        self.run();
        program.sources = (self.unit.detail != Detail::Nothing).then(|| ril::debug::Sources {
            folder: std::env::current_dir().unwrap_or_else(|_| ".".into()).display().to_string(),
            root: self.unit.session.shown_path(self.unit.session.root_module()),
            files: self.files.iter().map(|&file| self.unit.session.shown_path(file)).collect(),
            types: crate::source_types::describe_all(self.unit),
        });
        let names = self.unit.data_id(Datum::SourceFiles);
        let text = self.unit.data_id(Datum::SourceFileText);
        [self.data[names], self.data[text]] = self.unit.source_files(&self.files, text);
        let (functions, data) =
            (lock(&self.unit.jobs).keys.len(), lock(&self.unit.data).keys.len());
        program.functions =
            (0..functions).map(|id| take(&mut self.functions[FuncId::new(id)])).collect();
        program.data = (0..data).map(|id| take(&mut self.data[DataId::new(id)])).collect();
    }
}
