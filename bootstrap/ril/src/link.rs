//! Joins two programs.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{DataId, FuncId, Function, Inst, Linkage, Op, Program, Symbol};

/// Changes the symbols that a function names.
fn rename_in(function: &mut Function, rename: &impl Fn(Symbol) -> Symbol) {
    for inst in function.values.values_mut() {
        let symbol = match inst.op {
            Op::Function => Symbol::Function(inst.func_id()),
            Op::Data => Symbol::Data(inst.data_id()),
            _ => continue,
        };
        *inst = match rename(symbol) {
            Symbol::Function(id) => Inst::function(inst.ty, id),
            Symbol::Data(id) => Inst::data(inst.ty, id, inst.offset()),
        };
    }
}

impl Program {
    /// Changes the symbols that the functions, the data, the hooks and the entry name.
    pub(crate) fn rename(&mut self, rename: impl Fn(Symbol) -> Symbol + Sync) {
        let functions = self.functions.values_mut().into_slice();
        functions.par_iter_mut().for_each(|function| rename_in(function, &rename));
        for pointer in self.data.values_mut().flat_map(|data| &mut data.relocations) {
            pointer.symbol = rename(pointer.symbol);
        }
        for id in self.hooks.iter_mut().map(|(_, id)| id).chain(&mut self.entry) {
            if let Symbol::Function(new) = rename(Symbol::Function(*id)) {
                *id = new;
            }
        }
    }

    /// Takes in the functions, data and hooks of a library. An import is bound to the library's
    /// function of its name, if there is one. Fails with the name of one whose type differs.
    pub fn absorb(&mut self, mut library: Program) -> Result<(), String> {
        let (functions, data) = (self.functions.len() as u32, self.data.len() as u32);
        let moved = |id: FuncId| FuncId::from_u32(id.as_u32() + functions);
        let defined: FxHashMap<&str, FuncId> =
            library.functions.iter().map(|(id, function)| (function.name.as_str(), id)).collect();
        let mut bound = FxHashMap::default();
        for (id, import) in &self.functions {
            let Linkage::Import { name, .. } = &import.linkage else { continue };
            let Some(&found) = defined.get(name.as_str()) else { continue };
            let Function { params, results, .. } = &library.functions[found];
            if (params, results) != (&import.params, &import.results) {
                return Err(name.clone());
            }
            bound.insert(Symbol::Function(id), Symbol::Function(moved(found)));
        }
        self.rename(|symbol| bound.get(&symbol).copied().unwrap_or(symbol));
        library.rename(|symbol| match symbol {
            Symbol::Function(id) => Symbol::Function(moved(id)),
            Symbol::Data(id) => Symbol::Data(DataId::from_u32(id.as_u32() + data)),
        });
        library.functions.into_iter().for_each(|(_, function)| _ = self.functions.push(function));
        library.data.into_iter().for_each(|(_, data)| _ = self.data.push(data));
        self.hooks.extend(library.hooks);
        Ok(())
    }
}
