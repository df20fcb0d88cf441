//! The dominator tree, by Georgiadis's semi-NCA algorithm, which needs no iteration on any graph.

use cranelift_entity::EntityRef;

use crate::{Block, Cfg, Groups};

/// Which blocks lie on every path to which. It speaks only of reachable blocks.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    /// Its subtree is `size` blocks of the preorder, from `start`.
    start: u32,
    size: u32,
}

/// A block during the computation. Blocks are named by their place in the search.
#[derive(Clone, Copy)]
struct Vertex {
    /// The parent in the search, and in the end the immediate dominator.
    parent: u32,
    semi: u32,
    /// A compressed link toward the root, and the least semidominator on the way there.
    ancestor: u32,
    least: u32,
}

/// The least semidominator from `vertex` up to the first ancestor at or above `limit`.
fn least_semi(vertices: &mut [Vertex], vertex: u32, limit: u32, path: &mut Vec<u32>) -> u32 {
    if vertex <= limit {
        return vertex;
    }
    let mut top = vertex;
    while vertices[top as usize].ancestor > limit {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    while let Some(below) = path.pop() {
        let above = vertices[top as usize];
        let entry = &mut vertices[below as usize];
        (entry.ancestor, entry.least) = (above.ancestor, entry.least.min(above.least));
        top = below;
    }
    vertices[vertex as usize].least
}

/// The immediate dominator of each block, both by their place in the search.
fn immediate_dominators(cfg: &Cfg) -> Vec<Vertex> {
    let mut place = vec![0; cfg.block_count()];
    let vertices = (0..).zip(&cfg.search).map(|(index, &(block, parent))| {
        place[block.index()] = index;
        Vertex { parent, semi: parent, ancestor: parent, least: parent }
    });
    let mut vertices: Vec<Vertex> = vertices.collect();
    let mut path = Vec::new();
    for index in (1..vertices.len()).rev() {
        let mut semi = vertices[index].semi;
        for from in cfg.predecessors(cfg.search[index].0) {
            let from = place[from.block.index()];
            semi = semi.min(least_semi(&mut vertices, from, index as u32, &mut path));
        }
        (vertices[index].semi, vertices[index].least) = (semi, semi);
    }
    for index in 1..vertices.len() {
        while vertices[index].parent > vertices[index].semi {
            vertices[index].parent = vertices[vertices[index].parent as usize].parent;
        }
    }
    vertices
}

impl Dominators {
    /// Builds the tree.
    pub fn new(cfg: &Cfg) -> Dominators {
        let mut nodes = vec![Node { parent: Block::NONE, start: 0, size: 0 }; cfg.block_count()];
        for (vertex, &(block, _)) in immediate_dominators(cfg).iter().zip(&cfg.search).skip(1) {
            nodes[block.index()].parent = cfg.search[vertex.parent as usize].0;
        }
        // Going backward, `start` first holds the size of the later siblings' subtrees.
        for &block in cfg.order().iter().rev() {
            nodes[block.index()].size += 1;
            let Node { parent, size, .. } = nodes[block.index()];
            if parent != Block::NONE {
                nodes[block.index()].start = nodes[parent.index()].size;
                nodes[parent.index()].size += size;
            }
        }
        let mut preorder = vec![Block::ENTRY; cfg.order().len()];
        for &block in &cfg.order()[1..] {
            let node = nodes[block.index()];
            let parent = nodes[node.parent.index()];
            let start = parent.start + parent.size - node.start - node.size;
            nodes[block.index()].start = start;
            preorder[start as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// The immediate dominator; the entry has none.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        Some(self.nodes[block.index()].parent).filter(|&parent| parent != Block::NONE)
    }

    /// Whether every path to `below` passes through `above`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = self.nodes[above.index()];
        self.nodes[below.index()].start.wrapping_sub(above.start) < above.size
    }

    /// Whether a cycle comes back to a block from one that it does not dominate.
    pub fn is_irreducible(&self, cfg: &Cfg, block: Block) -> bool {
        let sources = cfg.predecessors(block).iter().rev().map(|from| from.block);
        let mut later = sources.take_while(|&from| cfg.position(from) > cfg.position(block));
        later.any(|from| !self.dominates(block, from))
    }

    /// The blocks, each before those that it dominates, and siblings in reverse postorder. In a
    /// reducible graph only back edges point backward in this order too.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A block's place in the preorder.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.nodes[block.index()].start
    }

    /// The blocks that a block dominates, itself first, in preorder.
    #[inline]
    pub fn subtree(&self, block: Block) -> &[Block] {
        let node = self.nodes[block.index()];
        &self.preorder[node.start as usize..][..node.size as usize]
    }

    /// The blocks that a block immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let mut rest = &self.subtree(block)[1..];
        std::iter::from_fn(move || {
            let &child = rest.first()?;
            rest = &rest[self.nodes[child.index()].size as usize..];
            Some(child)
        })
    }

    /// For each block, the merges where its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> Groups<Block> {
        let mut last_added = vec![Block::NONE; self.nodes.len()];
        let mut pairs = Vec::with_capacity(self.nodes.len());
        for &merge in cfg.order() {
            for from in cfg.predecessors(merge) {
                let mut runner = from.block;
                while runner != self.nodes[merge.index()].parent
                    && std::mem::replace(&mut last_added[runner.index()], merge) != merge
                {
                    pairs.push((runner.index(), merge));
                    runner = self.nodes[runner.index()].parent;
                }
            }
        }
        Groups::new(self.nodes.len(), pairs.iter().copied())
    }
}
