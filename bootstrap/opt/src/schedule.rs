//! Takes a program's functions through the pipelines, in parallel where their order allows.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use radc_ril::{FuncId, Function, Op, Program};
use rayon::prelude::*;

use crate::Options;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::summary::Summary;
use crate::legalise::hooks::Hooks;
use crate::pipeline::{Runner, Step};
use crate::unit::{Context, Unit};

/// The total size of the functions whose loops may be copied: this, plus a share of the program.
const GROWTH_BUDGET: usize = 30_000;
const GROWTH_SHARE: usize = 32;

/// What is known of each function so far.
#[derive(Default)]
struct Progress {
    summaries: SecondaryMap<FuncId, Option<Summary>>,
    may_grow: SecondaryMap<FuncId, bool>,
}

/// Runs `early` on each function after its callees, and then `late` on those still called.
pub fn optimise(program: &mut Program, options: &Options, early: &[Step], late: &[Step]) {
    // Short copies need no hook, and only the passes can tell which are short.
    let hooks = Hooks::new(program);
    program.functions.values_mut().into_slice().par_iter_mut().for_each(|function| {
        let lacking = |op: Op| !matches!(op, Op::Blit | Op::Fill);
        if function.values.values().any(|inst| lacking(inst.op) && !hooks.target.has(inst.op)) {
            // `legalise` reports an operation that has no hook.
            let _ = hooks.substitute(function, lacking);
        }
    });

    let count = program.functions.len();
    crate::specialise::specialise(program);
    if program.functions.len() > count {
        program.prune();
    }

    let graph = CallGraph::new(program);
    let program_size =
        program.functions.values().map(|function| function.values.len()).sum::<usize>() + 1;
    let scheduler =
        Scheduler { graph: &graph, program_size, options, runner: Runner::new(options) };
    let mut progress = Progress::default();
    for level in &graph.levels {
        scheduler.run(program, level, early, &mut progress);
    }
    let called = program.reachable();
    progress.may_grow = choose_growing(&called, &progress, program_size);
    scheduler.run(program, &called, late, &mut progress);
}

/// Spends the budget on the functions with the deepest loops, and of those on the smallest.
fn choose_growing(
    called: &[FuncId],
    progress: &Progress,
    program_size: usize,
) -> SecondaryMap<FuncId, bool> {
    let summarised = called.iter().filter_map(|&id| Some((id, progress.summaries[id]?)));
    let mut candidates: Vec<_> = summarised.filter(|(_, summary)| summary.loop_depth > 0).collect();
    candidates.sort_by_key(|(_, summary)| (Reverse(summary.loop_depth), summary.size));
    let (mut chosen, mut budget) =
        (SecondaryMap::new(), GROWTH_BUDGET + program_size / GROWTH_SHARE);
    for (id, summary) in candidates {
        if let Some(left) = budget.checked_sub(summary.size as usize) {
            (chosen[id], budget) = (true, left);
        }
    }
    chosen
}

struct Scheduler<'a> {
    graph: &'a CallGraph,
    program_size: usize,
    options: &'a Options,
    runner: Runner<'a>,
}

impl Scheduler<'_> {
    /// Runs a pipeline on some functions. Meanwhile the program holds only their signatures.
    fn run(&self, program: &mut Program, ids: &[FuncId], steps: &[Step], progress: &mut Progress) {
        let taken: Vec<_> = ids.iter().map(|&id| (id, program.take_body(id))).collect();
        let context = Context {
            program,
            graph: self.graph,
            summaries: &progress.summaries,
            program_size: self.program_size,
        };
        let work = |(id, function): (FuncId, Function)| {
            let mut unit = Unit::new(function, id, &context);
            unit.may_grow = progress.may_grow[id];
            if !unit.function.blocks.is_empty() {
                self.runner.run(steps, &mut unit);
            }
            let summary = context.summary(id).copied().unwrap_or_else(|| Summary::new(&unit));
            (id, unit.function, summary)
        };
        let done: Vec<_> = match self.options.limit {
            Some(_) => taken.into_iter().map(work).collect(),
            None => taken.into_par_iter().map(work).collect(),
        };
        for (id, function, summary) in done {
            (program.functions[id], progress.summaries[id]) = (function, Some(summary));
        }
    }
}
