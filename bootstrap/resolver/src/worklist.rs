//! Finds the functions to check, and remembers which use first led to each.
//!
//! Functions are checked in waves. The uses that a wave finds are noted in its order, so the chain
//! shown with an error is the same at any thread count.

use radc_syntax::{Problem, Span};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::Severity;
use crate::session::lock;
use crate::typed::Use;
use crate::{DefId, FunctionId, ModuleId, Session, Workspace};

/// How long a chain of generic functions may be, each first used by the one before.
const MAX_INSTANCE_DEPTH: usize = 256;
/// How many instances of one generic function may come from its own instances.
const MAX_RECURSIVE_INSTANCES: u32 = 4096;
/// How many instances may stem from one use outside generic code.
const MAX_OFFSPRING: u32 = 1 << 16;

/// The first use of a function.
#[derive(Clone, Copy)]
pub struct Step {
    pub function: FunctionId,
    /// The function that holds the use, unless a constant does.
    user: Option<FunctionId>,
    pub module: ModuleId,
    pub span: Span,
}

#[derive(Default)]
pub struct Worklist {
    first_uses: FxHashMap<FunctionId, Step>,
    recursive_instances: FxHashMap<DefId, u32>,
    /// How many instances stem from each that was first used outside generic code.
    offspring: FxHashMap<FunctionId, u32>,
    /// The generics that have been refused.
    endless: FxHashSet<DefId>,
    /// Used functions that may not have been checked.
    pending: Vec<FunctionId>,
    /// Uses in constants, which any thread may find at any time.
    pub in_constants: Vec<(ModuleId, Use)>,
}

impl Worklist {
    /// The uses of generic functions that lead to this one, innermost first.
    fn chain(&self, session: &Session, function: Option<FunctionId>) -> Vec<Step> {
        let step = |function: Option<FunctionId>| {
            self.first_uses.get(&function.filter(|&id| session.is_generic_instance(id))?).copied()
        };
        let steps = std::iter::successors(step(function), |last| step(last.user));
        steps.take(MAX_INSTANCE_DEPTH).collect()
    }

    fn note(&mut self, session: &Session, step: Step) {
        if self.first_uses.contains_key(&step.function) {
            return;
        }
        let def = session.function_def(step.function);
        let chain = self.chain(session, step.user);
        let recursive = self.recursive_instances.entry(def).or_default();
        *recursive += u32::from(chain.iter().any(|up| session.function_def(up.function) == def));
        if chain.len() >= MAX_INSTANCE_DEPTH || *recursive > MAX_RECURSIVE_INSTANCES {
            if !self.endless.insert(def) {
                return;
            }
            let name = session.def_name(def);
            let mut problem =
                Problem::new(step.span, format!("`{name}` is instantiated without end"));
            problem.help(format!(
                "generics may nest {MAX_INSTANCE_DEPTH} deep, and one may lead to \
                 {MAX_RECURSIVE_INSTANCES} instances of itself"
            ));
            return session.record(Severity::Ordinary, step.module, step.user, problem);
        }
        if let Some(root) = chain.last() {
            let count = self.offspring.entry(root.function).or_default();
            *count += 1;
            if *count == MAX_OFFSPRING + 1 {
                let message = format!("this use leads to more than {MAX_OFFSPRING} instances");
                session.report(root.module, Problem::new(root.span, message));
            }
            if *count > MAX_OFFSPRING {
                return;
            }
        }
        self.first_uses.insert(step.function, step);
        self.pending.push(step.function);
    }
}

impl Session {
    /// Notes the uses in a checked function, and refuses those that make instances without end.
    pub fn note_uses(&self, user: FunctionId, uses: &[Use]) {
        let module = self.def(self.function_def(user)).module;
        let mut worklist = lock(&self.worklist);
        for &Use { function, span } in uses {
            worklist.note(self, Step { function, user: Some(user), module, span });
        }
    }

    pub(crate) fn uses_leading_to(&self, function: FunctionId) -> Vec<Step> {
        lock(&self.worklist).chain(self, Some(function))
    }

    fn next_wave(&self) -> Vec<FunctionId> {
        let mut worklist = lock(&self.worklist);
        let mut uses = std::mem::take(&mut worklist.in_constants);
        uses.sort_by_cached_key(|&(module, used)| (self.shown_path(module), used.span));
        for (module, Use { function, span }) in uses {
            worklist.note(self, Step { function, user: None, module, span });
        }
        std::mem::take(&mut worklist.pending)
    }

    /// Checks each of the user's plain functions that has not been, and whatever they use.
    pub fn check_remaining_functions(&self) {
        let mut wave = self.plain_user_functions();
        wave.extend(self.next_wave());
        while !wave.is_empty() {
            wave.retain(|&function| !self.is_checked(function));
            let check = |workspace: &mut Workspace, &function: &FunctionId| {
                self.check_function(function, workspace);
                workspace.uses().to_vec()
            };
            let uses: Vec<_> =
                wave.par_iter().with_min_len(8).map_init(Workspace::default, check).collect();
            for (&function, uses) in wave.iter().zip(&uses) {
                self.note_uses(function, uses);
            }
            wave = self.next_wave();
        }
    }
}
