//! Small tools for changing a function in place.

use radc_ril::{Block, BlockData, Cfg, Cond, Edge, Exit, Function, Inst, Op, Type, Value};

/// Adds instructions at the end of a block.
pub struct Cursor<'a> {
    pub function: &'a mut Function,
    pub block: Block,
}

impl Cursor<'_> {
    /// Adds a value; a leaf stands in no block.
    pub fn add(&mut self, inst: Inst) -> Value {
        if inst.is_leaf() {
            self.function.add(inst)
        } else {
            self.function.append(self.block, inst)
        }
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.add(Inst::constant(ty, bits))
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.add(Inst::unary(op, self.function.type_of(a), a))
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.add(Inst::binary(op, self.function.type_of(a), a, b))
    }

    /// An operation on a value and a constant of its type.
    pub fn binary_with(&mut self, op: Op, a: Value, bits: i64) -> Value {
        let b = self.constant(self.function.type_of(a), bits);
        self.binary(op, a, b)
    }
}

/// Shows each instruction to `visit`, with a cursor just before it. It is dropped if `visit` says
/// that it has been replaced.
pub fn rewrite(function: &mut Function, mut visit: impl FnMut(&mut Cursor, Value) -> bool) {
    let mut insts = Vec::new();
    for block in function.blocks.keys() {
        insts.clear();
        insts.append(&mut function[block].insts);
        for &value in &insts {
            function.follow(value);
            if !visit(&mut Cursor { function, block }, value) {
                function[block].insts.push(value);
            }
        }
    }
}

/// Empties the blocks that nothing leads to, so that a scan of all blocks finds nothing in them.
pub fn clear_unreachable(function: &mut Function, cfg: &Cfg) {
    if cfg.order().len() < function.blocks.len() {
        for (_, data) in function.blocks.iter_mut().filter(|&(block, _)| !cfg.is_reachable(block)) {
            *data = BlockData::default();
        }
    }
}

/// Whether a block holds only `unreachable`, so that no edge to it is ever taken.
pub fn is_dead_end(function: &Function, block: Block) -> bool {
    function[block].insts.is_empty() && function[block].exit == Exit::Unreachable
}

/// Adds a block that only takes this edge.
pub fn block_before(function: &mut Function, edge: Edge) -> Block {
    function.blocks.push(BlockData { exit: Exit::Jump(edge), ..BlockData::default() })
}

/// Puts a new block on the `index`th edge of a block.
pub fn split_edge(function: &mut Function, block: Block, index: usize) -> Block {
    let middle = block_before(function, function[block].exit.edges()[index].clone());
    function[block].exit.edges_mut()[index] = Edge::to(middle);
    middle
}

/// A comparison of two integers.
pub type Test = (Cond, [Value; 2]);

/// Ends a block with tests that lead to `passed` if all hold, and else to `failed`.
pub fn guard(
    function: &mut Function,
    mut block: Block,
    tests: &[Test],
    passed: Edge,
    failed: &Edge,
) {
    for &(cond, operands) in tests {
        let next = function.add_block();
        function[block].exit =
            Exit::Branch { cond, operands, edges: [Edge::to(next), failed.clone()] };
        block = next;
    }
    function[block].exit = Exit::Jump(passed);
}
