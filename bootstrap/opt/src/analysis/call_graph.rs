//! Orders the functions of a program so that each comes after those that it names, cycles aside.

use cranelift_entity::{EntityRef, SecondaryMap};
use radc_ril::{FuncId, Function, Op, Program, Symbol};
use rayon::prelude::*;

/// Who names whom.
pub struct CallGraph {
    /// Functions in batches. None names another of its batch or a later one, but to close a cycle.
    pub levels: Vec<Vec<FuncId>>,
    /// How many places name each function.
    pub mentions: SecondaryMap<FuncId, u32>,
    /// The functions that a cycle comes back to, and those that close one.
    pub in_cycle: SecondaryMap<FuncId, bool>,
}

/// The functions that one names, also through constant data such as a method table.
fn named_by(function: &Function, program: &Program) -> Vec<FuncId> {
    /// A larger table is not worth searching again for each function that names it.
    const MAX_POINTERS: usize = 64;
    let mut named = Vec::new();
    for inst in function.values.values() {
        if inst.op == Op::Function {
            named.push(inst.func_id());
        } else if inst.op == Op::Data {
            for pointer in program.data[inst.data_id()].relocations.iter().take(MAX_POINTERS) {
                // A table's entry counts twice: it stays even if a call through it is inlined.
                if let Symbol::Function(id) = pointer.symbol {
                    named.extend([id, id]);
                }
            }
        }
    }
    named
}

impl CallGraph {
    pub fn new(program: &Program) -> CallGraph {
        const UNSEEN: u32 = u32::MAX;
        const OPEN: u32 = u32::MAX - 1;
        let functions = program.functions.values().as_slice();
        let named: Vec<_> =
            functions.par_iter().map(|function| named_by(function, program)).collect();
        let mut graph = CallGraph {
            levels: Vec::new(),
            mentions: SecondaryMap::new(),
            in_cycle: SecondaryMap::new(),
        };
        let mut level = vec![UNSEEN; functions.len()];
        let mut stack = Vec::new();
        for root in program.functions.keys() {
            if level[root.index()] == UNSEEN {
                level[root.index()] = OPEN;
                stack.push((root, named[root.index()].iter()));
            }
            while let Some((id, callees)) = stack.last_mut() {
                let id = *id;
                let Some(&callee) = callees.next() else {
                    let below = named[id.index()].iter().map(|callee| level[callee.index()]);
                    level[id.index()] =
                        below.filter(|&l| l != OPEN).map(|l| l + 1).max().unwrap_or(0);
                    graph.add(id, level[id.index()] as usize);
                    stack.pop();
                    continue;
                };
                graph.mentions[callee] += 1;
                if level[callee.index()] == OPEN {
                    (graph.in_cycle[id], graph.in_cycle[callee]) = (true, true);
                } else if level[callee.index()] == UNSEEN {
                    level[callee.index()] = OPEN;
                    stack.push((callee, named[callee.index()].iter()));
                }
            }
        }
        graph
    }

    fn add(&mut self, id: FuncId, level: usize) {
        if level == self.levels.len() {
            self.levels.push(Vec::new());
        }
        self.levels[level].push(id);
    }
}
