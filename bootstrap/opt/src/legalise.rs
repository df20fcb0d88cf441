//! Rewrites what a back end does not take. The `radc_ril` crate lists what is left.

pub(crate) mod bulk;
mod division;
pub(crate) mod hooks;
mod switches;

use std::fmt;

use radc_activity::Activity;
use radc_ril::{Arch, Cfg, Function, Hook, Op, Program, Target, Type};
use rayon::prelude::*;

use crate::Options;

/// An operation that the target lacks, and that no hook of the program does.
#[derive(Clone, Copy, Debug)]
pub struct Unsupported(Op, Type, Target);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} has no `{} {}`, and the program has no hook for it",
            self.2,
            self.0.name(),
            self.1
        )
    }
}

impl std::error::Error for Unsupported {}

/// Makes a program fit for its target's back end.
pub fn legalise(program: &mut Program, options: &Options) -> Result<(), Unsupported> {
    let (target, table) = (program.target, hooks::Hooks::new(program));
    let functions = program.functions.values_mut().into_slice();
    let outcomes =
        functions.par_iter_mut().map(|function| legalise_function(function, target, &table));
    outcomes.collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;
    program.hooks.retain(|&(hook, _)| hook == Hook::CheckFailed);
    program.prune();
    if options.verify {
        radc_ril::verify(program)
            .unwrap_or_else(|error| panic!("`legalise` made bad RIL: {error}"));
    }
    Ok(())
}

fn legalise_function(
    function: &mut Function,
    target: Target,
    hooks: &hooks::Hooks,
) -> Result<(), Unsupported> {
    if function.blocks.is_empty() {
        return Ok(());
    }
    let _activity = Activity::start("legalise", &function.name);
    if function.values.values().any(|inst| {
        matches!(inst.op, Op::Blit | Op::Fill | Op::Sdiv) || !target.supports(inst.op, inst.ty)
    }) {
        bulk::expand(function, target);
        if target.arch == Arch::Wasm32 {
            division::guard_overflow(function);
        }
        hooks
            .substitute(function, |_| true)
            .map_err(|inst| Unsupported(inst.op, inst.ty, target))?;
    }
    if switches::split(function) {
        function.remove_unreachable_blocks(&Cfg::new(function));
    }
    Ok(())
}
