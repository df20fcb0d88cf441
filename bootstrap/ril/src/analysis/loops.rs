//! The natural loops and how they nest. A cycle with more than one entry is not a loop.

use std::ops::{Index, Range};

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::{Block, Cfg, Dominators};

/// A natural loop. A loop's number is below that of each loop around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// What is known of one loop.
#[derive(Clone, Debug)]
pub struct LoopData {
    /// The only block that is entered from outside.
    pub header: Block,
    /// The loop just around it.
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Whether no loop lies inside it.
    pub is_innermost: bool,
    /// Its part of the order.
    range: Range<u32>,
}

/// The loops of a function. Index it by a [`Loop`].
#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<Option<Loop>>,
    order: Vec<Block>,
    position: Vec<u32>,
}

impl Loops {
    /// Finds the loops, inner ones first, by walking back from each back edge to its header.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = PrimaryMap::<Loop, LoopData>::new();
        let mut innermost: Vec<Option<Loop>> = vec![None; cfg.block_count()];
        let mut pending = Vec::new();
        let sources = |block: Block| cfg.predecessors(block).iter().map(|from| from.block);
        for &header in cfg.order().iter().rev() {
            pending.extend(sources(header).filter(|&from| dominators.dominates(header, from)));
            if pending.is_empty() {
                continue;
            }
            let data = LoopData { header, parent: None, depth: 1, is_innermost: true, range: 0..1 };
            let this = loops.push(data);
            innermost[header.index()] = Some(this);
            while let Some(block) = pending.pop() {
                let Some(mut inner) = innermost[block.index()] else {
                    innermost[block.index()] = Some(this);
                    loops[this].range.end += 1;
                    pending.extend(sources(block));
                    continue;
                };
                while let Some(parent) = loops[inner].parent {
                    inner = parent;
                }
                if inner != this {
                    loops[inner].parent = Some(this);
                    loops[this].is_innermost = false;
                    loops[this].range.end += loops[inner].range.end;
                    pending.extend(sources(loops[inner].header));
                }
            }
        }
        let (order, position) = (cfg.order().to_vec(), vec![u32::MAX; cfg.block_count()]);
        let mut found = Loops { loops, innermost, order, position };
        found.arrange(cfg);
        found
    }

    /// Sorts the blocks so that each loop's are together. Each range starts as `0..size`.
    fn arrange(&mut self, cfg: &Cfg) {
        // The next free place in each loop, and last the one outside all loops.
        let mut free = vec![0; self.loops.len() + 1];
        let slot = |inside: Option<Loop>, outside: usize| inside.map_or(outside, Loop::index);
        let outside = self.loops.len();
        for &block in cfg.order() {
            if let Some(this) = self.headed_by(block) {
                let LoopData { parent, range: Range { end: size, .. }, .. } = self.loops[this];
                let start = free[slot(parent, outside)];
                free[slot(parent, outside)] += size;
                free[this.index()] = start;
                self.loops[this].range = start..start + size;
                self.loops[this].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            }
            let place = &mut free[slot(self.innermost(block), outside)];
            self.order[*place as usize] = block;
            self.position[block.index()] = *place;
            *place += 1;
        }
    }

    /// The loops, each before those around it.
    pub fn inside_out(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    /// How many loops there are.
    pub fn count(&self) -> usize {
        self.loops.len()
    }

    /// The innermost loop that holds a block.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block.index()]
    }

    /// The loop whose header this block is.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&this| self.loops[this].header == block)
    }

    /// How many loops hold a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |this| self.loops[this].depth)
    }

    /// Whether a loop holds a block, directly or not. It holds none that was added since.
    #[inline]
    pub fn contains(&self, this: Loop, block: Block) -> bool {
        self.position.get(block.index()).is_some_and(|place| self.loops[this].range.contains(place))
    }

    /// A loop's blocks, its header first, in the order of [`order`](Loops::order).
    #[inline]
    pub fn blocks(&self, this: Loop) -> &[Block] {
        let range = &self.loops[this].range;
        &self.order[range.start as usize..range.end as usize]
    }

    /// The reachable blocks in reverse postorder, but with each loop's blocks together.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's place in that order.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.position[block.index()]
    }
}

impl Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, this: Loop) -> &LoopData {
        &self.loops[this]
    }
}
