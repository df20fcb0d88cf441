//! Chooses the values that are computed on the operand stack where they are used, with no local.
//!
//! Such a value has one use, in its own block. A pure one can always wait until then; a load can
//! if nothing writes memory on the way. Each block is read backward, so a user's fate is known first.

use cranelift_entity::EntityRef;
use radc_ril::{Block, Function, Op, Property, Value};

/// Trees are walked by recursion, so a longer chain is cut.
const MAX_DEPTH: u8 = 64;

/// Where each value is computed.
pub struct Trees {
    uses: Vec<u32>,
    folded: Vec<bool>,
}

/// The statement that a value would be computed in.
#[derive(Clone, Copy)]
struct Wanted {
    block: Block,
    /// How many writes to memory follow that statement in its block.
    writes: u32,
    depth: u8,
}

impl Trees {
    pub fn new(function: &Function, order: &[Block]) -> Trees {
        let count = function.values.len();
        let mut trees = Trees { uses: vec![0; count], folded: vec![false; count] };
        for &block in order {
            function.for_each_use(block, |value| trees.uses[value.index()] += 1);
        }
        let mut wanted = vec![Wanted { block: Block::NONE, writes: 0, depth: 0 }; count];
        for &block in order {
            let mut statement = Wanted { block, writes: 0, depth: 0 };
            function[block].exit.for_each_use(|value| wanted[value.index()] = statement);
            for &value in function[block].insts.iter().rev() {
                let (inst, user) = (&function[value], wanted[value.index()]);
                let movable = !inst.has_effect()
                    && (inst.op.property() != Property::Reads || user.writes == statement.writes);
                let alone = trees.uses[value.index()] == 1 && user.block == block;
                let folded = movable && alone && user.depth < MAX_DEPTH;
                trees.folded[value.index()] = folded;
                statement.writes += u32::from(inst.has_effect() && inst.op != Op::Check);
                let place =
                    if folded { Wanted { depth: user.depth + 1, ..user } } else { statement };
                function.operands(value).iter().for_each(|operand| wanted[operand.index()] = place);
            }
        }
        trees
    }

    /// Whether a value is computed inside its user's tree.
    pub fn is_folded(&self, value: Value) -> bool {
        self.folded[value.index()]
    }

    /// How many operands name a value.
    pub fn uses(&self, value: Value) -> u32 {
        self.uses[value.index()]
    }

    /// Visits the values that the tree of `value` reads but does not compute.
    pub fn inputs(&self, function: &Function, value: Value, visit: &mut impl FnMut(Value)) {
        if !self.is_folded(value) {
            return visit(value);
        }
        function[value]
            .operands()
            .iter()
            .for_each(|&operand| self.inputs(function, operand, visit));
    }
}
