//! Nests a reducible graph into wasm's `block`s and `loop`s.
//!
//! Blocks are laid out with each loop's together. A loop's scope is then its own stretch, and a
//! forward branch needs a `block` that ends just before its target. That `block` starts at the first
//! branch to it, or earlier where it would otherwise cut into another scope.

use cranelift_entity::EntityRef;
use radc_ril::{Block, Cfg, Exit, Function, Groups, Loops};

/// The two constructs that a branch can name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A branch to it goes to its end.
    Block,
    /// A branch to it goes to its start.
    Loop,
}

/// A construct around a stretch of the layout.
#[derive(Clone, Copy)]
pub struct Scope {
    pub kind: Kind,
    /// Where a branch to it goes.
    pub target: Block,
    /// The position of the first block after it.
    pub end: u32,
}

/// The edge that leaves `block` by falling into `next`, if one can.
pub fn fallthrough(exit: &Exit, next: Option<Block>) -> Option<usize> {
    match exit {
        Exit::Switch(_) => None,
        _ => exit.edges().iter().rposition(|edge| Some(edge.target) == next),
    }
}

/// The scopes that open at each position of the layout, outermost first.
pub fn scopes(function: &Function, cfg: &Cfg, loops: &Loops) -> Groups<Scope> {
    let order = loops.order();
    let loop_ends = loops.inside_out().map(|this| {
        let start = loops.position(loops[this].header);
        (start as usize + loops.blocks(this).len(), start)
    });
    let loop_ends = Groups::new(order.len() + 1, loop_ends.collect::<Vec<_>>().into_iter());

    let mut found: Vec<(u32, Scope)> = Vec::new();
    // The stretches of the scopes that no other holds yet, in order.
    let mut outermost: Vec<(u32, u32)> = Vec::new();
    let mut add = |mut start: u32, scope: Scope| {
        while let Some((earlier, _)) = outermost.pop_if(|&mut (_, end)| end > start) {
            start = start.min(earlier);
        }
        outermost.push((start, scope.end));
        found.push((start, scope));
    };
    for end in 1..=order.len() as u32 {
        for &start in loop_ends.get(end as usize) {
            add(start, Scope { kind: Kind::Loop, target: order[start as usize], end });
        }
        let Some(&target) = order.get(end as usize) else { break };
        let branches = cfg.predecessors(target).iter().filter_map(|from| {
            let position = loops.position(from.block);
            let falls = position + 1 == end
                && fallthrough(&function[from.block].exit, Some(target))
                    == Some(from.index as usize);
            (position < end && !falls).then_some(position)
        });
        if let Some(start) = branches.min() {
            add(start, Scope { kind: Kind::Block, target, end });
        }
    }
    Groups::new(order.len(), found.iter().rev().map(|&(start, scope)| (start as usize, scope)))
}

/// The scopes that are open at a point of the code.
pub struct Nest {
    open: Vec<Scope>,
    /// For each block, the depth of the open scope that leads to it. A loop opens only once the
    /// `block` that leads to its header has closed.
    depth: Vec<u32>,
}

impl Nest {
    pub fn new(function: &Function) -> Nest {
        Nest { open: Vec::new(), depth: vec![0; function.blocks.len()] }
    }

    pub fn open(&mut self, scope: Scope) {
        self.open.push(scope);
        self.depth[scope.target.index()] = self.open.len() as u32;
    }

    /// Closes the innermost scope if it ends at this position.
    pub fn close(&mut self, position: u32) -> bool {
        self.open.pop_if(|scope| scope.end == position).is_some()
    }

    /// The label of a branch to `target` from directly inside the innermost scope.
    pub fn label(&self, target: Block) -> u32 {
        self.open.len() as u32 - self.depth[target.index()]
    }
}
