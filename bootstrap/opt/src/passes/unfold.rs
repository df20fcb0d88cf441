//! Inlines a small recursive function into itself, once. Most calls of such a function end at its base
//! case, which then costs no call.

use std::mem::take;

use radc_ril::Inline;

use super::inline::splice;
use crate::unit::{Change, Unit};

/// The most instructions that the copies may hold.
const MAX_GROWTH: u32 = 64;

pub fn run(unit: &mut Unit) -> Change {
    let (function, id) = (&mut unit.function, unit.id);
    let summary =
        unit.context.summary(id).filter(|summary| summary.calls_itself && summary.frame == 0);
    let Some(summary) = summary.filter(|_| function.inline != Inline::Never) else {
        return Change::Nothing;
    };
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    let sites = insts.filter(|&&inst| function.direct_callee(inst) == Some(id)).count() as u32;
    if sites * summary.size > MAX_GROWTH {
        return Change::Nothing;
    }
    let body = function.clone();
    for (mut block, data) in &body.blocks {
        function[block].insts.clear();
        for &inst in &data.insts {
            if body.direct_callee(inst) == Some(id) {
                let call = take(function.call_mut(inst));
                function.follow(inst);
                block = splice(function, block, &call, &body);
            } else {
                function[block].insts.push(inst);
            }
        }
        function[block].exit = data.exit.clone();
    }
    Change::Edges
}
