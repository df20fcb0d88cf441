//! Turns reads and writes of mutable variables into SSA values.
//!
//! A read of a variable that its block has not written yields a stand-in value. Once the control
//! flow is complete, `resolve` works as Cytron et al. do: it finds the merges that need a parameter
//! from the iterated dominance frontiers of the writes, then walks the dominator tree to learn what
//! each stand-in and each argument is. Only parameters that some read depends on are added.
//!
//! Precondition: the reads and writes of one block are made together, in program order.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::analysis::Groups;
use crate::{Block, Cfg, Dominators, Function, Inst, Op, Type, Value};

/// A mutable variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

struct State {
    ty: Type,
    /// The block that last touched it, and its value there; `Value::NONE` is undefined.
    block: Block,
    value: Value,
    /// Its write in that block, as an index into `writes`.
    write: Option<u32>,
}

/// A variable's value at the start or the end of a block.
#[derive(Clone, Copy)]
struct Event {
    block: Block,
    variable: Variable,
    value: Value,
}

/// A parameter that a merge may need.
struct Candidate {
    event: Event,
    /// Where its arguments start in the list of all, in the order of the block's predecessors.
    first_arg: usize,
}

/// The variables of one function.
#[derive(Default)]
pub struct Variables {
    states: PrimaryMap<Variable, State>,
    /// The last write of each variable in each block.
    writes: Vec<Event>,
    /// The stand-ins for values that come from other blocks.
    reads: Vec<Event>,
}

impl Variables {
    /// Adds a variable, undefined until it is written.
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.states.push(State { ty, block: Block::NONE, value: Value::NONE, write: None })
    }

    /// The type of a variable.
    pub fn type_of(&self, variable: Variable) -> Type {
        self.states[variable].ty
    }

    /// Records a write. `Value::NONE` makes the variable undefined.
    #[inline]
    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        let state = &mut self.states[variable];
        match state.write {
            Some(index) if state.block == block => self.writes[index as usize].value = value,
            _ => {
                state.write = Some(self.writes.len() as u32);
                self.writes.push(Event { block, variable, value });
            }
        }
        (state.block, state.value) = (block, value);
    }

    /// The variable's value at this point of the block, or a stand-in for it.
    #[inline]
    pub fn read(&mut self, function: &mut Function, block: Block, variable: Variable) -> Value {
        let state = &mut self.states[variable];
        if state.block != block {
            let value = function.add(Inst::leaf(Op::Param, state.ty, 0));
            self.reads.push(Event { block, variable, value });
            (state.block, state.value, state.write) = (block, value, None);
        } else if state.value == Value::NONE {
            state.value = function.add(Inst::undef(state.ty));
        }
        state.value
    }

    /// Whether any stand-in was handed out.
    pub fn has_open_reads(&self) -> bool {
        !self.reads.is_empty()
    }

    /// Replaces every stand-in in the reachable blocks, adding parameters where values merge.
    pub fn resolve(mut self, function: &mut Function, cfg: &Cfg, dominators: &Dominators) {
        self.writes.retain(|write| cfg.is_reachable(write.block));
        self.reads.retain(|read| cfg.is_reachable(read.block));
        let first_candidate = function.values.len();
        let candidates = self.place_candidates(function, cfg, dominators);
        let (mut meaning, args) = self.rename(function, cfg, dominators, &candidates);

        let mut needed = vec![false; candidates.len()];
        let mut pending: Vec<Value> = self.reads.iter().map(|r| meaning[r.value.index()]).collect();
        while let Some(value) = pending.pop() {
            let index = value.index().wrapping_sub(first_candidate);
            if needed.get(index) == Some(&false) {
                needed[index] = true;
                let Candidate { event, first_arg } = candidates[index];
                pending.extend(&args[first_arg..][..cfg.predecessors(event.block).len()]);
            }
        }

        for read in &self.reads {
            if meaning[read.value.index()] == Value::NONE {
                function[read.value].op = Op::Undef;
                meaning[read.value.index()] = read.value;
            }
        }
        for &block in cfg.order() {
            function.map_uses(block, |value| meaning[value.index()]);
        }
        for (candidate, _) in candidates.iter().zip(needed).filter(|&(_, needed)| needed) {
            let Event { block, variable, value } = candidate.event;
            function[block].params.push(value);
            for (from, &arg) in cfg.predecessors(block).iter().zip(&args[candidate.first_arg..]) {
                let arg = match arg {
                    Value::NONE => function.add(Inst::undef(self.type_of(variable))),
                    _ => arg,
                };
                from.edge_mut(function).args.push(arg);
            }
        }
    }

    /// Makes a value for each merge that two writes of a variable may reach.
    fn place_candidates(
        &self,
        function: &mut Function,
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> Vec<Candidate> {
        let by_variable = |events: &[Event]| {
            Groups::new(self.states.len(), events.iter().map(|e| (e.variable.index(), e.block)))
        };
        let (writes, reads) = (by_variable(&self.writes), by_variable(&self.reads));
        let frontiers = dominators.frontiers(cfg);
        let mut placed: Vec<Option<Variable>> = vec![None; function.blocks.len()];
        let (mut candidates, mut pending, mut first_arg) = (Vec::new(), Vec::new(), 0);
        for (variable, state) in &self.states {
            let (writes, reads) = (writes.get(variable.index()), reads.get(variable.index()));
            let first = writes.iter().copied().min_by_key(|&block| cfg.position(block));
            let Some(first) = first.filter(|_| !reads.is_empty()) else { continue };
            // No value outlives the scope that a write above all reads opens.
            let inside = |block: Block| block != first && dominators.dominates(first, block);
            let scoped = reads.iter().all(|&block| inside(block));
            pending.extend_from_slice(writes);
            while let Some(written) = pending.pop() {
                for &block in frontiers.get(written.index()) {
                    if placed[block.index()] == Some(variable) || (scoped && !inside(block)) {
                        continue;
                    }
                    placed[block.index()] = Some(variable);
                    let value = function.add(Inst::leaf(Op::Param, state.ty, 0));
                    candidates
                        .push(Candidate { event: Event { block, variable, value }, first_arg });
                    first_arg += cfg.predecessors(block).len();
                    pending.push(block);
                }
            }
        }
        candidates
    }

    /// Finds what each value stands for, and the arguments of each candidate.
    fn rename(
        &self,
        function: &Function,
        cfg: &Cfg,
        dominators: &Dominators,
        candidates: &[Candidate],
    ) -> (Vec<Value>, Vec<Value>) {
        let blocks = function.blocks.len();
        let by_block = |events: &[Event]| {
            Groups::new(blocks, events.iter().map(|event| (event.block.index(), *event)))
        };
        let (writes, reads) = (by_block(&self.writes), by_block(&self.reads));
        let merges = candidates.iter().map(|c| (c.event.block.index(), (c.event, c.first_arg)));
        let merges = Groups::new(blocks, merges);
        let total = candidates.last().map(|c| c.first_arg + cfg.predecessors(c.event.block).len());
        let mut args = vec![Value::NONE; total.unwrap_or(0)];
        let mut meaning: Vec<Value> = function.values.keys().collect();
        let mut current = vec![Value::NONE; self.states.len()];
        // The values that writes hid, each with the block whose subtree it is hidden in.
        let mut hidden: Vec<Event> = Vec::new();

        for &block in dominators.preorder() {
            while let Some(old) = hidden.pop_if(|old| !dominators.dominates(old.block, block)) {
                current[old.variable.index()] = old.value;
            }
            let mut set = |current: &mut [Value], variable: Variable, value: Value| {
                let value = std::mem::replace(&mut current[variable.index()], value);
                hidden.push(Event { block, variable, value });
            };
            for (merge, _) in merges.get(block.index()) {
                set(&mut current, merge.variable, merge.value);
            }
            for read in reads.get(block.index()) {
                meaning[read.value.index()] = current[read.variable.index()];
            }
            for write in writes.get(block.index()) {
                let value = meaning.get(write.value.index()).copied().unwrap_or(Value::NONE);
                set(&mut current, write.variable, value);
            }
            for (index, edge) in function[block].exit.edges().iter().enumerate() {
                for (merge, first_arg) in merges.get(edge.target.index()) {
                    args[first_arg + cfg.predecessor_index(block, index)] =
                        current[merge.variable.index()];
                }
            }
        }
        (meaning, args)
    }
}
