//! Orders functions into waves, callees first, so that a caller knows which registers its callees
//! leave alone. The functions of one wave are compiled in parallel.

use cranelift_entity::EntityRef;
use radc_ril::{Exit, FuncId, Function, Op, Program};
use rayon::prelude::*;

/// Deeper call trees clobber nearly every register anyway.
const EARLY_WAVES: usize = 3;

/// The functions that one names, and whether it can return.
fn survey(function: &Function) -> (Vec<FuncId>, bool) {
    let named = function.values.values().filter(|inst| inst.op == Op::Function);
    let returns = function.blocks.values().any(|block| matches!(block.exit, Exit::Return(_)));
    (named.map(|inst| inst.func_id()).collect(), returns)
}

/// The functions that have bodies, in waves.
pub fn waves(program: &Program, optimise: bool) -> Vec<Vec<FuncId>> {
    let mut rest: Vec<FuncId> = program.functions.keys().collect();
    rest.retain(|&id| !program.functions[id].blocks.is_empty());
    if !optimise {
        return vec![rest];
    }
    let surveys: Vec<_> = program.functions.values().as_slice().par_iter().map(survey).collect();
    // What a call that does not return clobbers is of no interest.
    let mut is_settled: Vec<bool> = surveys.iter().map(|(_, returns)| !returns).collect();
    let mut waves = Vec::new();
    for _ in 0..EARLY_WAVES {
        let is_ready =
            |id: &FuncId| surveys[id.index()].0.iter().all(|callee| is_settled[callee.index()]);
        let wave: Vec<FuncId>;
        (wave, rest) = rest.into_iter().partition(is_ready);
        wave.iter().for_each(|id| is_settled[id.index()] = true);
        waves.push(wave);
    }
    waves.push(rest);
    waves
}
