//! The starts and ends of blocks: decided branches, and what an edge says about its target.

use cranelift_entity::EntityRef;
use radc_ril::{Block, Cond, Edge, Exit, Function, Op, Switch, Value};

use super::Simplifier;
use crate::analysis::range::Range;
use crate::unit::Change;

/// What taking an edge proves.
#[derive(Clone, Copy)]
enum Proof {
    Nothing,
    Holds(Cond, [Value; 2]),
    Within(Value, Range),
}

/// The edges that are still taken, of those visited.
pub struct Arrivals {
    /// For each block, how many lead to it, and what the last proves.
    edges: Vec<(u32, Proof)>,
    /// For each parameter, the one argument that it has had, or itself if it has had several.
    argument: Vec<Value>,
}

impl Arrivals {
    pub fn new(function: &Function) -> Arrivals {
        let edges = vec![(0, Proof::Nothing); function.blocks.len()];
        Arrivals { edges, argument: vec![Value::NONE; function.values.len()] }
    }

    pub fn argument(&self, param: Value) -> Value {
        self.argument[param.index()]
    }
}

impl Simplifier<'_> {
    fn is_irreducible(&self, block: Block) -> bool {
        self.flow.dominators.is_irreducible(&self.flow.cfg, block)
    }

    /// Whether control may still get to a block, once the blocks before it have been visited.
    pub(super) fn is_reached(&mut self, block: Block) -> bool {
        let Some(parent) = self.flow.dominators.parent(block) else { return true };
        let arrived =
            |block: Block| block == Block::ENTRY || self.arrivals.edges[block.index()].0 > 0;
        if !arrived(block) && arrived(parent) && self.is_irreducible(block) {
            self.arrivals.edges[block.index()].0 = 1;
        }
        self.arrivals.edges[block.index()].0 > 0
    }

    pub(super) fn enter_block(&mut self) {
        let (block, params) = (self.block, self.function[self.block].params.clone());
        params.iter().for_each(|param| self.home[param.index()] = block);
        if self.is_irreducible(block) {
            return params.iter().for_each(|&param| self.define(param));
        }
        if let (1, proof) = self.arrivals.edges[block.index()] {
            self.apply(proof);
        }
        if self.flow.is_reentered(block) {
            return self.enter_loop(&params);
        }
        for (index, &param) in params.iter().enumerate().filter(|_| block != Block::ENTRY) {
            let argument = self.arrivals.argument(param);
            if argument != param {
                self.meaning[param.index()] = argument;
            } else {
                self.learn_extremum(param, index);
            }
        }
    }

    /// Notes that a parameter is the lesser or the greater of two values that were just compared.
    fn learn_extremum(&mut self, param: Value, index: usize) {
        let [first, second] = self.flow.cfg.predecessors(self.block) else { return };
        let Exit::Branch { cond, operands: [a, b], edges } = &self.function[first.block].exit
        else {
            return;
        };
        if first.block != second.block {
            return;
        }
        let (cond, a, b) = (*cond, *a, *b);
        let [if_less, otherwise] = match cond {
            Cond::Ult | Cond::Slt => [&edges[0], &edges[1]].map(|edge| edge.args[index]),
            Cond::Uge | Cond::Sge => [&edges[1], &edges[0]].map(|edge| edge.args[index]),
            Cond::Eq | Cond::Ne => return,
        };
        let at_least = if matches!(cond, Cond::Ult | Cond::Uge) { Cond::Uge } else { Cond::Sge };
        for operand in [a, b] {
            if (if_less, otherwise) == (a, b) {
                self.facts.assume(self.function, at_least, operand, param);
            } else if (if_less, otherwise) == (b, a) {
                self.facts.assume(self.function, at_least, param, operand);
            }
        }
    }

    fn apply(&mut self, proof: Proof) {
        match proof {
            Proof::Nothing => {}
            Proof::Holds(cond, [a, b]) => self.facts.assume(self.function, cond, a, b),
            Proof::Within(value, range) => self.facts.narrow(value, range),
        }
    }

    /// The simplest form of the block's exit, whose edges are then recorded as taken.
    pub(super) fn leave_block(&mut self, mut exit: Exit) -> Exit {
        exit.map_uses(|value| self.meaning[value.index()]);
        if let Exit::Branch { cond, operands, .. } = &mut exit {
            (*cond, *operands) = self.comparison(*cond, *operands);
        }
        if let Some(edge) = self.only_edge(&exit) {
            self.change = Change::Edges;
            exit = Exit::Jump(edge.clone());
        }
        match &exit {
            Exit::Jump(edge) => self.take_edge(edge, Proof::Nothing),
            Exit::Branch { cond, operands, edges: [yes, no] } => {
                self.take_edge(yes, Proof::Holds(*cond, *operands));
                self.take_edge(no, Proof::Holds(cond.negated(), *operands));
            }
            Exit::Switch(switch) => self.take_switch(switch),
            Exit::Return(_) | Exit::Unreachable => {}
        }
        exit
    }

    /// The edge that a branch or switch always takes, if that is known.
    fn only_edge<'e>(&self, exit: &'e Exit) -> Option<&'e Edge> {
        let is_dead_end = |edge: &Edge| {
            edge.target != self.block && crate::edit::is_dead_end(self.function, edge.target)
        };
        match exit {
            Exit::Branch { edges: [yes, no], .. } if yes == no || is_dead_end(no) => Some(yes),
            Exit::Branch { edges: [yes, no], .. } if is_dead_end(yes) => Some(no),
            Exit::Branch { cond, operands: [a, b], edges } => {
                Some(&edges[usize::from(!self.facts.decide(*cond, *a, *b)?)])
            }
            Exit::Switch(switch) => {
                let bits = self.facts.range(switch.value).single()?;
                Some(switch.edge_for(self.function.type_of(switch.value).signed(bits as i64)))
            }
            _ => None,
        }
    }

    fn take_switch(&mut self, switch: &Switch) {
        let ty = self.function.type_of(switch.value);
        let mut keys: Vec<Option<Range>> = vec![None; switch.edges.len()];
        for &(key, edge) in switch.cases.iter().filter(|&&(_, edge)| edge != 0) {
            let key = Range::new(ty, key as u64, key as u64);
            keys[edge as usize] = Some(keys[edge as usize].map_or(key, |range| range.hull(key)));
        }
        for (edge, keys) in switch.edges.iter().zip(keys) {
            self.take_edge(
                edge,
                keys.map_or(Proof::Nothing, |range| Proof::Within(switch.value, range)),
            );
        }
    }

    fn take_edge(&mut self, edge: &Edge, proof: Proof) {
        if self.flow.cfg.position(edge.target) <= self.flow.cfg.position(self.block) {
            return;
        }
        let count = self.arrivals.edges[edge.target.index()].0;
        self.arrivals.edges[edge.target.index()] = (count + 1, proof);
        if edge.args.is_empty() {
            return;
        }
        let mark = self.facts.mark();
        self.apply(proof);
        for (index, &arg) in edge.args.iter().enumerate() {
            let param = self.function[edge.target].params[index];
            let (range, known) = (self.facts.range(arg), self.arrivals.argument[param.index()]);
            // An undefined argument may as well be the other one, if that is available everywhere.
            let absorbs = |kept: Value, dropped: Value| {
                self.function[dropped].op == Op::Undef && self.home[kept.index()] == Block::ENTRY
            };
            self.arrivals.argument[param.index()] = match count {
                0 => arg,
                _ if known == arg || absorbs(known, arg) => known,
                _ if absorbs(arg, known) => arg,
                _ => param,
            };
            self.facts.set_range(
                param,
                if count == 0 { range } else { self.facts.range(param).hull(range) },
            );
        }
        self.facts.rewind(mark);
    }
}
