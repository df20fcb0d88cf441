//! Copies blocks within a function, and restores SSA form afterwards.
//!
//! A copy defines new values, but goes on naming the old ones as operands. `finish` then treats each
//! old value and its copies as one variable, so every use gets whichever of them reaches it. Until
//! then, new code may name an old value to mean "its latest copy".

use cranelift_entity::{EntityRef, SecondaryMap};
use radc_ril::{Block, BlockData, Form, Function, Value, Variable, Variables};

use crate::unit::{Change, Unit};

/// The copies made so far.
#[derive(Default)]
pub struct Duplicator {
    variables: Variables,
    /// The variable of each value that was copied, and of each copy.
    variable_of: SecondaryMap<Value, Option<Variable>>,
    used: bool,
}

impl Duplicator {
    fn copy_value(&mut self, function: &mut Function, value: Value) -> Value {
        function.follow(value);
        let copy = function.add(function[value]);
        if function[value].op.has_result() {
            let declared = self.variable_of[value];
            let variable =
                declared.unwrap_or_else(|| self.variables.declare(function.type_of(value)));
            (self.variable_of[value], self.variable_of[copy]) = (Some(variable), Some(variable));
        }
        copy
    }

    /// Copies a block. Its edges lead where the original's do, and none leads to it yet.
    pub fn copy_block(&mut self, function: &mut Function, block: Block) -> Block {
        let BlockData { mut params, mut insts, exit } = function[block].clone();
        params.iter_mut().for_each(|param| *param = self.copy_value(function, *param));
        for inst in &mut insts {
            let original = std::mem::replace(inst, self.copy_value(function, *inst));
            if function[original].op.form() == Form::Call {
                let mut call = function.call(original).clone();
                call.results
                    .iter_mut()
                    .for_each(|result| *result = self.copy_value(function, *result));
                function[*inst].imm = function.calls.len() as i64;
                function.calls.push(call);
            }
        }
        self.used = true;
        function.blocks.push(BlockData { params, insts, exit })
    }

    /// Copies some blocks; edges between them lead to the copies. Gives a map to the copies.
    pub fn copy_region(
        &mut self,
        function: &mut Function,
        blocks: &[Block],
    ) -> impl Fn(Block) -> Block + use<> {
        let mut pairs: Vec<_> =
            blocks.iter().map(|&block| (block, self.copy_block(function, block))).collect();
        pairs.sort_unstable();
        let first_copy = function.blocks.len() - blocks.len();
        let copy_of = move |block: Block| {
            pairs.binary_search_by_key(&block, |pair| pair.0).map_or(block, |at| pairs[at].1)
        };
        for copy in (first_copy..function.blocks.len()).map(Block::new) {
            function[copy]
                .exit
                .edges_mut()
                .iter_mut()
                .for_each(|edge| edge.target = copy_of(edge.target));
        }
        copy_of
    }

    /// Gives every use of a copied value the right one.
    pub fn finish(mut self, unit: &mut Unit) -> Change {
        if !self.used {
            return Change::Nothing;
        }
        unit.note(Change::Edges);
        let flow = unit.flow();
        for &block in flow.cfg.order() {
            self.record(&mut unit.function, block);
        }
        self.variables.resolve(&mut unit.function, &flow.cfg, &flow.dominators);
        // The analyses are those of the new edges.
        Change::Values
    }

    fn record(&mut self, function: &mut Function, block: Block) {
        function[block].params.iter().for_each(|&param| self.define(block, param));
        for index in 0..function[block].insts.len() {
            let inst = function[block].insts[index];
            for index in 0..function.operands(inst).len() {
                function.operands_mut(inst)[index] =
                    self.read(function, block, function.operands(inst)[index]);
            }
            function.defined(&inst).iter().for_each(|&value| self.define(block, value));
        }
        let mut exit = std::mem::take(&mut function[block].exit);
        exit.map_uses(|value| self.read(function, block, value));
        function[block].exit = exit;
    }

    fn define(&mut self, block: Block, value: Value) {
        if let Some(variable) = self.variable_of[value] {
            self.variables.write(block, variable, value);
        }
    }

    fn read(&mut self, function: &mut Function, block: Block, value: Value) -> Value {
        self.variable_of[value]
            .map_or(value, |variable| self.variables.read(function, block, variable))
    }
}
