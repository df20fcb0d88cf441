//! The order of the passes.

use std::sync::atomic::{AtomicU64, Ordering};

use radc_activity::Activity;

use crate::passes::*;
use crate::unit::{Change, Stage, Unit};
use crate::{Options, misfits};

/// One entry of a pipeline.
#[derive(Clone, Copy)]
pub enum Step {
    Pass(&'static str, fn(&mut Unit) -> Change),
    /// Runs these only if the function passes a test.
    If(fn(&mut Unit) -> bool, &'static [Step]),
    /// Runs these only if a pass has changed something since the last `Simplify`.
    IfChanged(&'static [Step]),
    /// Runs [`SIMPLIFY`].
    Simplify,
    Enter(Stage),
}

use Step::{Enter, If, IfChanged, Pass, Simplify};

const INLINE: Step = Pass("inline", inline::run);
const PROMOTE: Step = Pass("promote", promote::run);
const THREAD: Step = Pass("thread", thread::run);
const PREHEADERS: Step = Pass("preheaders", preheaders::run);
const HOIST: Step = Pass("hoist", hoist::run);
const FLATTEN: Step = Pass("flatten", unroll::flatten);
const SELECT: Step = Pass("select", select::run);
const COMPACT: Step = Pass("compact", compact::run);
const SIMPLIFY: &[Step] =
    &[Pass("simplify", simplify::run), Pass("dead_code", dead_code::run), Pass("tidy", tidy::run)];
const CLEAN: Step = IfChanged(&[Simplify]);

/// For each function after its callees. What comes out is what callers inline.
pub const EARLY: &[Step] = &[
    INLINE,
    PROMOTE,
    Simplify,
    // Folding has now shown the targets of some indirect calls, and the offsets of some accesses.
    INLINE,
    PROMOTE,
    THREAD,
    Pass("tail_calls", tail_calls::run),
    IfChanged(&[Simplify, THREAD, CLEAN]),
    COMPACT,
];

/// For each function that is still called.
pub const LATE: &[Step] = &[
    Pass("unfold", unfold::run),
    IfChanged(&[Simplify, THREAD, CLEAN]),
    Enter(Stage::Loops),
    If(
        has_loops,
        &[
            PREHEADERS,
            Pass("rotate", rotate::run),
            HOIST,
            CLEAN,
            If(
                may_grow,
                &[
                    PREHEADERS,
                    FLATTEN,
                    // The loop around a flattened one may now be short enough too.
                    IfChanged(&[
                        Simplify, PREHEADERS, FLATTEN, CLEAN, PROMOTE, THREAD, CLEAN, PREHEADERS,
                    ]),
                    HOIST,
                    Pass("cache", cache::run),
                    IfChanged(&[PROMOTE, Simplify, PREHEADERS]),
                    Pass("unswitch", unswitch::run),
                    IfChanged(&[Simplify, PREHEADERS, HOIST, CLEAN, PREHEADERS]),
                    Pass("version", version::run),
                    IfChanged(&[Simplify, PREHEADERS, HOIST]),
                    Pass("expand", expand::run),
                    CLEAN,
                    PREHEADERS,
                    If(
                        has_vectors,
                        &[
                            SELECT,
                            CLEAN,
                            PREHEADERS,
                            Pass("vectorise", vectorise::run),
                            CLEAN,
                            PREHEADERS,
                        ],
                    ),
                    Pass("unroll", unroll::run),
                    CLEAN,
                    PREHEADERS,
                    Pass("reduce", reduce::run),
                ],
            ),
        ],
    ),
    Enter(Stage::Late),
    Pass("expand", expand::run),
    SELECT,
    If(may_grow, &[Simplify]),
    CLEAN,
    Pass("dead_stores", dead_stores::run),
    Pass("sink", sink::run),
    COMPACT,
];

/// The pass with this name.
#[cfg(test)]
pub fn find(name: &str) -> Option<Step> {
    fn search(steps: &[Step], name: &str) -> Option<Step> {
        steps.iter().find_map(|&step| match step {
            Pass(own, _) => (own == name).then_some(step),
            If(_, steps) | IfChanged(steps) => search(steps, name),
            Simplify | Enter(_) => None,
        })
    }
    [SIMPLIFY, EARLY, LATE].into_iter().find_map(|steps| search(steps, name))
}

fn has_loops(unit: &mut Unit) -> bool {
    unit.flow().loops.count() > 0
}

fn has_vectors(unit: &mut Unit) -> bool {
    unit.context.program.target.features.vectors
}

fn may_grow(unit: &mut Unit) -> bool {
    unit.may_grow
}

/// Runs pipelines, counting passes if there is a limit.
pub struct Runner<'a> {
    options: &'a Options,
    passes_run: AtomicU64,
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a Options) -> Runner<'a> {
        Runner { options, passes_run: AtomicU64::new(0) }
    }

    pub fn run(&self, steps: &[Step], unit: &mut Unit) {
        let activity = Activity::start("opt", &unit.function.name);
        misfits::disarm(&mut unit.function, unit.context.program);
        self.run_steps(steps, unit, &activity, &mut false);
    }

    /// `changed` says whether the function has changed since it was last simplified.
    fn run_steps(&self, steps: &[Step], unit: &mut Unit, activity: &Activity, changed: &mut bool) {
        for step in steps {
            match *step {
                Pass(name, pass) => {
                    activity.enter(name);
                    *changed |= self.run_pass(name, pass, unit) != Change::Nothing;
                }
                Simplify => {
                    self.run_steps(SIMPLIFY, unit, activity, changed);
                    *changed = false;
                }
                If(test, steps) if test(unit) => self.run_steps(steps, unit, activity, changed),
                IfChanged(steps) if *changed => self.run_steps(steps, unit, activity, changed),
                Enter(stage) => unit.stage = stage,
                If(..) | IfChanged(_) => {}
            }
        }
    }

    fn run_pass(&self, name: &str, pass: fn(&mut Unit) -> Change, unit: &mut Unit) -> Change {
        if let Some(limit) = self.options.limit.filter(|_| name != "compact") {
            let number = self.passes_run.fetch_add(1, Ordering::Relaxed) + 1;
            if number > limit {
                return Change::Nothing;
            } else if number == limit {
                eprintln!("the last pass is `{name}`, on `{}`", unit.function.name);
            }
        }
        unit.function.follow(radc_ril::Value::NONE);
        let change = pass(unit);
        unit.note(change);
        if change != Change::Nothing {
            misfits::disarm(&mut unit.function, unit.context.program);
        }
        if self.options.verify {
            let verified = radc_ril::verify_function(unit.context.program, &unit.function);
            verified.unwrap_or_else(|error| panic!("bad RIL {error}"));
        }
        change
    }
}
