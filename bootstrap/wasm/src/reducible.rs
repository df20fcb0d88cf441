//! Gives every cycle a single entry, as wasm's `loop` needs.
//!
//! The entries of an irreducible cycle are siblings in the dominator tree. Edges to them are sent
//! through one new block that switches on a label. Each sibling still dominates what it did, so the
//! function stays in SSA form.

use radc_ril::{Block, Cfg, Dominators, Edge, Exit, Function, Inst, Switch, Type, Values};

/// A copy of the function with reducible control flow, if its own is not.
pub fn repair(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Option<Function> {
    let entered_backward = |block: Block| dominators.is_irreducible(cfg, block);
    if !cfg.order().iter().any(|&block| entered_backward(block)) {
        return None;
    }
    let mut repaired = function.clone();
    for &parent in cfg.order() {
        let children = dominators.children(parent);
        let entries: Vec<Block> = children.skip_while(|&child| !entered_backward(child)).collect();
        if !entries.is_empty() {
            add_dispatcher(&mut repaired, cfg, dominators, &entries);
        }
    }
    Some(repaired)
}

fn add_dispatcher(function: &mut Function, cfg: &Cfg, dominators: &Dominators, entries: &[Block]) {
    let dispatcher = function.add_block();
    let label = function.add_param(dispatcher, Type::W32);
    let mut unused = vec![label];
    let mut edges = Vec::new();
    for &target in entries {
        let mut args = Values::new();
        for param in function[target].params.clone() {
            let ty = function.type_of(param);
            args.push(function.add_param(dispatcher, ty));
            unused.push(function.add(Inst::undef(ty)));
        }
        edges.push(Edge { target, args });
    }

    let mut first_arg = 1;
    for (number, &target) in (0..).zip(entries) {
        let label = function.add(Inst::constant(Type::W32, number));
        for from in cfg.predecessors(target) {
            if !dominators.dominates(target, from.block) {
                let edge = from.edge_mut(function);
                let mut args = Values::from_slice(&unused);
                args[0] = label;
                args[first_arg..][..edge.args.len()].copy_from_slice(&edge.args);
                *edge = Edge { target: dispatcher, args };
            }
        }
        first_arg += function[target].params.len();
    }
    let cases = (0..edges.len() as u32).map(|edge| (i64::from(edge), edge)).collect();
    function[dispatcher].exit = Exit::Switch(Box::new(Switch { value: label, cases, edges }));
}
