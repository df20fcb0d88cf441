//! Gives a function that is passed a known function a copy of its own, in which the call is direct.
//!
//! The language has no closures, so this is what lets a sort inline its comparison.

use radc_ril::{Block, FuncId, Function, Inline, Inst, Linkage, Op, Program, Value};
use rustc_hash::FxHashMap;

/// The most values that one copy may have, and that all may.
const MAX_SIZE: usize = 3000;
const BUDGET: usize = 30_000;

/// A callee, one of its parameters, and the function that is passed there.
type Key = (FuncId, usize, FuncId);

pub fn specialise(program: &mut Program) {
    let mut copies: FxHashMap<Key, FuncId> = FxHashMap::default();
    let mut budget = BUDGET;
    // Copies go to the end, and are searched in their turn.
    let mut next = 0;
    while let Some(caller) =
        Some(FuncId::from_u32(next)).filter(|&id| program.functions.is_valid(id))
    {
        next += 1;
        for index in 0..program.functions[caller].calls.len() {
            let Some(key) = candidate(program, &program.functions[caller], index) else { continue };
            let size = program.functions[key.0].values.len();
            if !copies.contains_key(&key) && size <= budget.min(MAX_SIZE) {
                budget -= size;
                copies.insert(key, program.functions.push(copy(program, key)));
            }
            if let Some(&id) = copies.get(&key) {
                let function = &mut program.functions[caller];
                function.calls[index].operands[0] =
                    function.add(Inst::function(program.target.pointer(), id));
                function.calls[index].operands.remove(1 + key.1);
            }
        }
    }
}

fn candidate(program: &Program, caller: &Function, call: usize) -> Option<Key> {
    let named = |value: Value| (caller[value].op == Op::Function).then(|| caller[value].func_id());
    let call = &caller.calls[call];
    let (param, passed) =
        call.args().iter().enumerate().find_map(|(index, &arg)| Some((index, named(arg)?)))?;
    let id = named(call.callee())?;
    let callee = &program.functions[id];
    let fits = callee.params.len() == call.args().len()
        && callee.params[param] == program.target.pointer();
    (fits && !callee.blocks.is_empty() && callee.inline != Inline::Never)
        .then_some((id, param, passed))
}

fn copy(program: &Program, (callee, param, passed): Key) -> Function {
    let mut copy = program.functions[callee].clone();
    copy.name = format!("{}({})", copy.name, program.functions[passed].name);
    copy.linkage = Linkage::Internal;
    copy.params.remove(param);
    let value = copy[Block::ENTRY].params.remove(param);
    copy[value] = Inst::function(program.target.pointer(), passed);
    copy
}
