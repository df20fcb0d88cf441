//! Numbers the things that code names: functions, signatures and slots of the function table.

use cranelift_entity::SecondaryMap;
use radc_ril::{Call, FuncId, Function, Op, Program, Symbol, Type, Value};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The types of parameters and of results.
pub type Signature = (Vec<Type>, Vec<Type>);

/// The index spaces of a module.
#[derive(Default)]
pub struct Symbols {
    /// The functions by index: imports come first.
    pub functions: Vec<FuncId>,
    pub indices: SecondaryMap<FuncId, u32>,
    /// The functions whose address is taken. Their slots start at 1, since 0 is `nil`.
    pub table: Vec<FuncId>,
    pub table_slots: SecondaryMap<FuncId, u32>,
    pub has_indirect_calls: bool,
    pub signatures: Vec<Signature>,
    signature_indices: FxHashMap<Signature, u32>,
}

/// The signature that a call expects.
pub fn call_signature(function: &Function, call: &Call) -> Signature {
    let types = |values: &[Value]| values.iter().map(|&value| function.type_of(value)).collect();
    (types(call.args()), types(&call.results))
}

/// The signature that a function has.
pub fn signature(function: &Function) -> Signature {
    (function.params.clone(), function.results.clone())
}

/// The functions whose address a function takes, and the signatures of its indirect calls.
fn indirect_uses(function: &Function) -> (Vec<FuncId>, Vec<Signature>) {
    let (mut taken, mut signatures) = (Vec::new(), Vec::new());
    let mut note = |value: Value| {
        if function[value].op == Op::Function {
            taken.push(function[value].func_id());
        }
    };
    for block in function.blocks.values() {
        for &inst in &block.insts {
            let is_call = function[inst].op == Op::Call;
            function.operands(inst)[usize::from(is_call)..].iter().for_each(|&value| note(value));
            if is_call && function.direct_callee(inst).is_none() {
                signatures.push(call_signature(function, function.call(inst)));
            }
        }
        block.exit.for_each_use(&mut note);
    }
    (taken, signatures)
}

impl Symbols {
    pub fn new(program: &Program) -> Symbols {
        let mut symbols = Symbols::default();
        let mut functions: Vec<FuncId> = program.functions.keys().collect();
        functions.sort_by_key(|&id| !program.functions[id].blocks.is_empty());
        for (index, &id) in (0..).zip(&functions) {
            symbols.indices[id] = index;
            symbols.add_signature(signature(&program.functions[id]));
        }
        symbols.functions = functions;

        let uses: Vec<_> =
            program.functions.values().as_slice().par_iter().map(indirect_uses).collect();
        for (taken, signatures) in uses {
            taken.into_iter().for_each(|id| symbols.add_to_table(id));
            symbols.has_indirect_calls |= !signatures.is_empty();
            signatures.into_iter().for_each(|signature| symbols.add_signature(signature));
        }
        for pointer in program.data.values().flat_map(|data| &data.relocations) {
            if let Symbol::Function(id) = pointer.symbol {
                symbols.add_to_table(id);
            }
        }
        symbols
    }

    fn add_to_table(&mut self, id: FuncId) {
        if self.table_slots[id] == 0 {
            self.table.push(id);
            self.table_slots[id] = self.table.len() as u32;
        }
    }

    fn add_signature(&mut self, signature: Signature) {
        self.signature_indices.entry(signature).or_insert_with_key(|signature| {
            self.signatures.push(signature.clone());
            self.signatures.len() as u32 - 1
        });
    }

    /// The index of a signature that the program uses.
    pub fn signature_index(&self, signature: &Signature) -> u32 {
        self.signature_indices[signature]
    }
}
