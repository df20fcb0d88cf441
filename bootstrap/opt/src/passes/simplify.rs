//! The main pass: folds, numbers values, forwards loads, and removes checks and branches that are
//! decided.
//!
//! It is one walk over the dominator tree in preorder. On the way down it gathers facts (ranges,
//! orderings and the contents of memory) from definitions, checks and branches, and it drops them on
//! the way back. A replaced instruction leaves its block; whatever is then unused is left for
//! `dead_code`.

mod addresses;
mod algebra;
mod arithmetic;
mod control;
mod division;
mod facts;
mod loop_facts;
mod memory;
mod numbering;
mod vectors;

use std::mem::take;

use cranelift_entity::EntityRef;
use radc_ril::{Block, BlockData, Form, Function, Inst, Op, Promise, Reason, Target, Type, Value};

#[cfg(test)]
pub use self::arithmetic::evaluate;
use self::control::Arrivals;
use self::facts::Facts;
use self::memory::Memory;
use self::numbering::Numbering;
use crate::analysis::range::{MAX_LENGTH, Range};
use crate::edit::clear_unreachable;
use crate::unit::{Change, Context, Flow, Stage, Unit};

struct Simplifier<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    flow: &'a Flow,
    target: Target,
    stage: Stage,
    /// The block being visited.
    block: Block,
    /// What each value has been replaced by; itself, at first.
    meaning: Vec<Value>,
    /// The block of each value whose definition has been visited. Leaves count as in the entry.
    home: Vec<Block>,
    /// In the late stage, the values that are used other than as the address of an access.
    exposed: Vec<bool>,
    numbering: Numbering,
    facts: Facts,
    memory: Memory,
    arrivals: Arrivals,
    change: Change,
}

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let function = &mut unit.function;
    clear_unreachable(function, &flow.cfg);
    let mut simplifier = Simplifier {
        context: unit.context,
        flow: &flow,
        target: unit.context.program.target,
        stage: unit.stage,
        block: Block::ENTRY,
        meaning: function.values.keys().collect(),
        home: vec![Block::NONE; function.values.len()],
        exposed: if unit.stage == Stage::Late { addresses::exposed(function) } else { Vec::new() },
        numbering: Numbering::new(function.values.len()),
        facts: Facts::new(function),
        memory: Memory::new(function, &flow, unit.context),
        arrivals: Arrivals::new(function),
        change: Change::Values,
        function,
    };
    simplifier.number_leaves();
    simplifier.walk();
    simplifier.change
}

impl Simplifier<'_> {
    fn number_leaves(&mut self) {
        for value in self.function.values.keys() {
            let inst = self.function[value];
            match inst.op {
                Op::Const | Op::Vconst | Op::Undef | Op::Data | Op::Function => {
                    self.meaning[value.index()] = self.number(inst, Some(value));
                }
                Op::Reserve => self.define(value),
                Op::Param if inst.promise() == Some(Promise::Length) => {
                    self.facts.set_range(value, Range::new(inst.ty, 0, MAX_LENGTH));
                }
                _ => {}
            }
        }
    }

    fn walk(&mut self) {
        // The blocks from the entry down to the last one visited, with the facts that each ended with.
        let mut path: Vec<(Block, facts::Mark)> = Vec::new();
        let mut insts = Vec::new();
        for &block in self.flow.dominators.preorder() {
            let parent = self.flow.dominators.parent(block);
            if !self.is_reached(block) {
                self.function[block] = BlockData::default();
                continue;
            }
            while path.pop_if(|&mut (above, _)| Some(above) != parent).is_some() {}
            if let Some(&(_, mark)) = path.last() {
                self.facts.rewind(mark);
            }
            self.block = block;
            self.memory.enter(block, path.len(), self.flow);
            self.enter_block();
            insts.append(&mut self.function[block].insts);
            insts.drain(..).for_each(|value| self.visit(value));
            let exit = take(&mut self.function[block].exit);
            self.function[block].exit = self.leave_block(exit);
            path.push((block, self.facts.mark()));
        }
    }

    fn visit(&mut self, value: Value) {
        self.function.follow(value);
        for operand in self.function.operands_mut(value) {
            *operand = self.meaning[operand.index()];
        }
        let inst = self.function[value];
        match inst.op.form() {
            Form::Load => self.meaning[value.index()] = self.load(inst, value),
            Form::Store => self.store(inst, value),
            Form::Check => self.check(inst, value),
            _ if inst.has_effect() => self.effect(inst, value),
            _ => self.meaning[value.index()] = self.simplified(inst, Some(value)),
        }
    }

    fn check(&mut self, inst: Inst, value: Value) {
        let [a, b, site] = inst.args;
        if inst.reason() == Reason::Index && inst.ty == Type::W32 {
            self.facts.narrow(b, Range::new(inst.ty, 0, MAX_LENGTH));
        }
        let (cond, [a, b]) = self.comparison(inst.cond(), [a, b]);
        if self.facts.decide(cond, a, b) != Some(true) {
            // Only a bounds check in its first form says that its limit is a length.
            if inst.reason() != Reason::Index {
                self.function[value] =
                    Inst::check(cond, self.function.type_of(a), [a, b], inst.reason(), site);
            }
            self.keep(value);
            self.facts.assume(self.function, cond, a, b);
        }
    }

    /// The value of an operation with no effect. `existing` is used if it needs an instruction.
    fn simplified(&mut self, mut inst: Inst, existing: Option<Value>) -> Value {
        self.canonicalise(&mut inst);
        match self.fold(&inst) {
            Some(value) => value,
            None => self.number(inst, existing),
        }
    }

    /// The value of a new operation with no effect.
    fn make(&mut self, inst: Inst) -> Value {
        self.simplified(inst, None)
    }

    fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.number(Inst::constant(ty, bits), None)
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.make(Inst::binary(op, self.function.type_of(a), a, b))
    }

    fn binary_with(&mut self, op: Op, a: Value, bits: i64) -> Value {
        let b = self.constant(self.function.type_of(a), bits);
        self.binary(op, a, b)
    }

    /// The value that computes exactly this and is available here, if there is one.
    fn available(&self, inst: &Inst) -> Option<Value> {
        let found = self.numbering.find(inst, self.function)?;
        self.flow.dominators.dominates(self.home[found.index()], self.block).then_some(found)
    }

    /// The one value that computes `inst` here, which is added if there is none yet.
    fn number(&mut self, inst: Inst, existing: Option<Value>) -> Value {
        let range = self.facts.range_of(&inst);
        if let Some(bits) = range.single().filter(|_| !inst.is_leaf() && inst.result.is_integer()) {
            return self.constant(inst.result, bits as i64);
        }
        if let Some(value) = self.available(&inst) {
            if !inst.is_leaf() {
                self.facts.narrow(value, range);
            }
            return value;
        }
        let value = existing.unwrap_or_else(|| {
            self.meaning.push(self.function.values.next_key());
            self.home.push(Block::NONE);
            self.facts.add_value(range);
            self.function.add(inst)
        });
        self.function[value] = inst;
        self.numbering.insert(value, self.function);
        self.facts.set_range(value, range);
        self.home[value.index()] = Block::ENTRY;
        if !inst.is_leaf() {
            self.home[value.index()] = self.block;
            self.function[self.block].insts.push(value);
            self.facts.learn_from_definition(value, &inst);
        }
        value
    }

    /// Keeps an instruction that is not numbered.
    fn keep(&mut self, value: Value) {
        self.function[self.block].insts.push(value);
        self.home[value.index()] = self.block;
    }

    fn define(&mut self, value: Value) {
        self.home[value.index()] = self.block;
        self.facts.set_range(value, self.facts.range_of(&self.function[value]));
    }

    /// The operands of a value, if it is this operation.
    fn operands_of(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let inst = &self.function[value];
        (inst.op == op).then_some((inst.args[0], inst.args[1]))
    }

    /// The operands of a value, if it is this operation with a constant on the right.
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, i64)> {
        let (a, b) = self.operands_of(value, op)?;
        Some((a, self.function.constant(b)?))
    }
}
