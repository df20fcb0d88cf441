//! The order and the predecessors of the reachable blocks.

use cranelift_entity::EntityRef;

use crate::{Block, Edge, Function, Groups};

const UNREACHED: u32 = u32::MAX;

/// An edge, named from its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predecessor {
    /// The block that it leaves.
    pub block: Block,
    /// Its index among that block's edges.
    pub index: u32,
}

impl Predecessor {
    /// The edge itself.
    #[inline]
    pub fn edge(self, function: &Function) -> &Edge {
        &function[self.block].exit.edges()[self.index as usize]
    }

    /// The edge itself, to change.
    #[inline]
    pub fn edge_mut(self, function: &mut Function) -> &mut Edge {
        &mut function[self.block].exit.edges_mut()[self.index as usize]
    }
}

/// The control-flow graph of the blocks that the entry reaches.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    position: Vec<u32>,
    predecessors: Groups<Predecessor>,
    /// For each block, where its edges start in `arrival`.
    first_edge: Vec<u32>,
    /// For each edge, its index among its target's predecessors.
    arrival: Vec<u32>,
    /// The search's blocks in preorder, each with its parent's place in this list.
    pub(super) search: Vec<(Block, u32)>,
}

impl Cfg {
    /// Searches a function from its entry.
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut position = vec![UNREACHED; count];
        let (mut order, mut search) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut stack = Vec::with_capacity(32);
        position[0] = 0;
        search.push((Block::ENTRY, 0));
        stack.push((Block::ENTRY, 0, function[Block::ENTRY].exit.edges().iter()));
        // Last edges are followed first, so that first edges come first in the order.
        while let Some((block, place, edges)) = stack.last_mut() {
            let Some(edge) = edges.rfind(|edge| position[edge.target.index()] == UNREACHED) else {
                order.push(*block);
                stack.pop();
                continue;
            };
            position[edge.target.index()] = 0;
            search.push((edge.target, *place));
            stack.push((
                edge.target,
                search.len() as u32 - 1,
                function[edge.target].exit.edges().iter(),
            ));
        }
        order.reverse();

        let (mut first_edge, mut arrived) = (vec![0; count], vec![0; count]);
        let (mut arrival, mut edges) =
            (Vec::with_capacity(2 * count), Vec::with_capacity(2 * count));
        for (place, &block) in order.iter().enumerate() {
            position[block.index()] = place as u32;
            first_edge[block.index()] = arrival.len() as u32;
            for (index, edge) in (0..).zip(function[block].exit.edges()) {
                arrival.push(arrived[edge.target.index()]);
                arrived[edge.target.index()] += 1;
                edges.push((edge.target.index(), Predecessor { block, index }));
            }
        }
        let predecessors = Groups::new(count, edges.iter().copied());
        Cfg { order, position, predecessors, first_edge, arrival, search }
    }

    /// How many blocks the function had, reachable or not.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.position.len()
    }

    /// The reachable blocks in reverse postorder: but for back edges, sources come before targets.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's place in the order.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.position[block.index()]
    }

    /// Whether some path leads from the entry to this block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != UNREACHED
    }

    /// The edges into a block from reachable ones, in the order of their sources.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Predecessor] {
        self.predecessors.get(block.index())
    }

    /// The place of a block's `edge`th edge among its target's predecessors.
    #[inline]
    pub fn predecessor_index(&self, block: Block, edge: usize) -> usize {
        self.arrival[self.first_edge[block.index()] as usize + edge] as usize
    }
}
