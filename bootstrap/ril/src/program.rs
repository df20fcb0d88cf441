//! Whole programs: functions, data, and the roots that keep them alive.

use std::mem::take;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rayon::prelude::*;

use crate::debug::Sources;
use crate::{Function, Linkage, Op, Target, Type};

/// A function of a program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "function");

/// A datum of a program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DataId(u32);
entity_impl!(DataId, "data");

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A function.
    Function(FuncId),
    /// A datum.
    Data(DataId),
}

/// A pointer inside a datum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relocation {
    /// Where it lies in the datum.
    pub offset: u32,
    /// What it points to.
    pub symbol: Symbol,
    /// How far into that.
    pub addend: i32,
}

/// A static, a constant or a string.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Data {
    /// Its name, or nothing for a literal.
    pub name: String,
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment, a power of two.
    pub align: u32,
    /// Whether the program may change it.
    pub writable: bool,
    /// Its first bytes. The rest, and those under a relocation, are zero.
    pub bytes: Vec<u8>,
    /// Its pointers, in ascending order.
    pub relocations: Vec<Relocation>,
}

impl Data {
    /// Whether it starts as all zeros, and so needs no room in the file.
    pub fn is_zero(&self) -> bool {
        self.relocations.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }
}

/// A job that code generation hands to a function of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Hook {
    /// `(w32 reason, w64 site)`: reports a failed `check`, and does not return.
    CheckFailed,
    /// `(base, top, texts)`: learns where the calls that a panic prints are noted.
    Backtrace,
    /// Does an operation that the target lacks, at this type, given its operands. The optimiser may
    /// add a `blit` or a `fill` only where the target has it or its hook is there.
    Op(Op, Type),
}

/// A whole program.
#[derive(Clone, Debug)]
pub struct Program {
    /// What it is built for.
    pub target: Target,
    /// Its functions.
    pub functions: PrimaryMap<FuncId, Function>,
    /// Its data.
    pub data: PrimaryMap<DataId, Data>,
    /// Where it starts. On Linux that function takes the initial stack pointer. On bare metal it
    /// takes 0 at reset, and one more than `mcause` after a trap.
    pub entry: Option<FuncId>,
    /// The data that others may name, each with its symbol.
    pub exported_data: Vec<(String, DataId)>,
    /// Its hooks, in any order.
    pub hooks: Vec<(Hook, FuncId)>,
    /// Its files and types, in a build for a debugger.
    pub sources: Option<Sources>,
}

/// New ids, handed out in the order of discovery.
#[derive(Default)]
struct Renumbering {
    functions: SecondaryMap<FuncId, Option<FuncId>>,
    data: SecondaryMap<DataId, Option<DataId>>,
    /// The old ids, by new id.
    old_functions: PrimaryMap<FuncId, FuncId>,
    old_data: PrimaryMap<DataId, DataId>,
    unvisited: Vec<Symbol>,
}

impl Renumbering {
    fn reach(&mut self, symbol: Symbol) {
        match symbol {
            Symbol::Function(id) if self.functions[id].is_none() => {
                self.functions[id] = Some(self.old_functions.push(id));
            }
            Symbol::Data(id) if self.data[id].is_none() => {
                self.data[id] = Some(self.old_data.push(id));
            }
            _ => return,
        }
        self.unvisited.push(symbol);
    }

    fn function(&self, id: FuncId) -> FuncId {
        self.functions[id].expect("what a reached symbol names is reached")
    }

    fn data(&self, id: DataId) -> DataId {
        self.data[id].expect("what a reached symbol names is reached")
    }
}

impl Program {
    /// A program with nothing in it.
    pub fn new(target: Target) -> Program {
        let (functions, data) = (PrimaryMap::new(), PrimaryMap::new());
        Program {
            target,
            functions,
            data,
            entry: None,
            exported_data: Vec::new(),
            hooks: Vec::new(),
            sources: None,
        }
    }

    /// The function that does a hook's job.
    pub fn hook(&self, hook: Hook) -> Option<FuncId> {
        self.hooks.iter().find(|(key, _)| *key == hook).map(|&(_, id)| id)
    }

    /// Takes a function out to be worked on, and leaves its signature.
    pub fn take_body(&mut self, id: FuncId) -> Function {
        let Function { params, results, .. } = &self.functions[id];
        let signature = Function::new(String::new(), params.clone(), results.clone());
        std::mem::replace(&mut self.functions[id], signature)
    }

    /// The symbols that a function names, with the hook that its checks call.
    fn references(&self, function: &Function) -> Vec<Symbol> {
        let mut check_failed = self.hook(Hook::CheckFailed);
        let named = function.values.values().filter_map(|inst| match inst.op {
            Op::Function => Some(Symbol::Function(inst.func_id())),
            Op::Data => Some(Symbol::Data(inst.data_id())),
            Op::Check => check_failed.take().map(Symbol::Function),
            _ => None,
        });
        named.collect()
    }

    /// Whether anything outside can reach into it.
    pub fn has_roots(&self) -> bool {
        let is_exported = |function: &Function| matches!(function.linkage, Linkage::Export(_));
        self.entry.is_some()
            || !self.exported_data.is_empty()
            || self.functions.values().any(is_exported)
    }

    /// The functions that stay though nothing names them. A program with no roots keeps them all.
    fn roots(&self) -> Vec<FuncId> {
        let mut kept: Vec<FuncId> = self.functions.keys().collect();
        if self.has_roots() {
            kept.retain(|&id| matches!(self.functions[id].linkage, Linkage::Export(_)));
            kept.sort_by_key(|&id| &self.functions[id].name);
        }
        let hooks = self.hooks.iter().filter(|(hook, _)| *hook != Hook::CheckFailed);
        self.entry.into_iter().chain(kept).chain(hooks.map(|&(_, id)| id)).collect()
    }

    /// Follows every reference from the roots.
    fn discover(&self) -> Renumbering {
        let functions = self.functions.values().as_slice();
        let references: Vec<_> = functions.par_iter().map(|f| self.references(f)).collect();
        let mut ids = Renumbering::default();
        self.roots().into_iter().for_each(|root| ids.reach(Symbol::Function(root)));
        self.exported_data.iter().for_each(|&(_, id)| ids.reach(Symbol::Data(id)));
        while let Some(symbol) = ids.unvisited.pop() {
            match symbol {
                Symbol::Function(id) => {
                    references[id.as_u32() as usize].iter().for_each(|&named| ids.reach(named));
                }
                Symbol::Data(id) => {
                    self.data[id].relocations.iter().for_each(|pointer| ids.reach(pointer.symbol));
                }
            }
        }
        ids
    }

    /// The functions that [`prune`](Program::prune) would keep.
    pub fn reachable(&self) -> Vec<FuncId> {
        self.discover().old_functions.into_iter().map(|(_, id)| id).collect()
    }

    /// Drops what the entry, the exports and the hooks for operations do not reach, and numbers the
    /// rest in the order of discovery. Afterwards nothing depends on how ids were first handed out.
    pub fn prune(&mut self) {
        self.hooks.sort_unstable();
        let ids = self.discover();
        self.functions =
            ids.old_functions.values().map(|&id| take(&mut self.functions[id])).collect();
        self.data = ids.old_data.values().map(|&id| take(&mut self.data[id])).collect();
        self.hooks.retain(|&(_, id)| ids.functions[id].is_some());
        self.exported_data.iter_mut().for_each(|(_, id)| *id = ids.data(*id));
        self.rename(|symbol| match symbol {
            Symbol::Function(id) => Symbol::Function(ids.function(id)),
            Symbol::Data(id) => Symbol::Data(ids.data(id)),
        });
    }
}
