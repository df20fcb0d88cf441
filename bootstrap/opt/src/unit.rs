//! What a pass works on: one function, with its control-flow analyses and a view of the program.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use radc_ril::{Block, Cfg, Dominators, FuncId, Function, Loops, Program};

use crate::analysis::call_graph::CallGraph;
use crate::analysis::summary::Summary;

/// The rest of the program.
pub struct Context<'a> {
    /// Only the functions that have a summary may be read; the others are being worked on.
    pub program: &'a Program,
    pub graph: &'a CallGraph,
    pub summaries: &'a SecondaryMap<FuncId, Option<Summary>>,
    /// The number of values in the program before it was optimised.
    pub program_size: usize,
}

impl Context<'_> {
    pub fn summary(&self, id: FuncId) -> Option<&Summary> {
        self.summaries[id].as_ref()
    }
}

/// The analyses of a function's control flow.
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        Flow { loops: Loops::new(&cfg, &dominators), cfg, dominators }
    }

    /// Whether an edge from a later block leads here.
    pub fn is_reentered(&self, block: Block) -> bool {
        let last = self.cfg.predecessors(block).last();
        last.is_some_and(|from| self.cfg.position(from.block) >= self.cfg.position(block))
    }
}

/// What a pass leaves for the passes after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It changed no edge, and left nothing to simplify.
    Nothing,
    /// It may have changed instructions, parameters or arguments, but no edge.
    Values,
    /// It changed blocks or edges.
    Edges,
}

impl Change {
    /// This change if `happened`, else nothing.
    pub fn when(self, happened: bool) -> Change {
        if happened { self } else { Change::Nothing }
    }
}

/// How far the optimiser may go with a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It may yet be inlined, so it keeps the form that is easiest to analyse.
    Early,
    /// Its loops are being shaped.
    Loops,
    /// Only the back end is left, so it takes the form that is cheapest to run.
    Late,
}

/// A function being optimised.
pub struct Unit<'a> {
    pub function: Function,
    pub id: FuncId,
    pub context: &'a Context<'a>,
    pub stage: Stage,
    /// Whether its loops may be copied to make them faster.
    pub may_grow: bool,
    /// How deep its loops nested when it was last compacted.
    pub loop_depth: u32,
    flow: Option<Rc<Flow>>,
}

impl<'a> Unit<'a> {
    pub fn new(function: Function, id: FuncId, context: &'a Context<'a>) -> Unit<'a> {
        Unit {
            function,
            id,
            context,
            stage: Stage::Early,
            may_grow: false,
            loop_depth: 0,
            flow: None,
        }
    }

    /// The analyses, made again only if edges have changed.
    pub fn flow(&mut self) -> Rc<Flow> {
        self.flow.get_or_insert_with(|| Rc::new(Flow::new(&self.function))).clone()
    }

    /// Forgets the analyses if a change outdates them.
    pub fn note(&mut self, change: Change) {
        if change == Change::Edges {
            self.flow = None;
        }
    }
}
