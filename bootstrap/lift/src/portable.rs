//! Rewrites what the target lacks as calls to portable bodies in `std`. Without vector registers a
//! `v128` becomes two `w64`s, low half first, as it is for those bodies.

use std::mem::take;

use cranelift_entity::SecondaryMap;
use radc_ril::{
    Block, Exit, Form, FuncId, Function, Inst, Op, Program, Target, Type, Value, Values,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The operations that need a body, in order.
pub fn lacking(program: &Program) -> Vec<(Op, Type)> {
    let functions = program.functions.values().as_slice().par_iter();
    let insts = functions.flat_map_iter(|function| {
        function.values.values().filter(|inst| needs_body(inst, program.target))
    });
    let mut found: Vec<(Op, Type)> = insts.map(|inst| (inst.op, inst.ty)).collect();
    found.sort_unstable();
    found.dedup();
    found
}

fn needs_body(inst: &Inst, target: Target) -> bool {
    !inst.is_leaf() && !target.supports(inst.op, inst.ty)
}

struct Rewriter<'a> {
    function: &'a mut Function,
    target: Target,
    bodies: &'a FxHashMap<(Op, Type), FuncId>,
    /// The high half of each `v128`. The value itself becomes the low half.
    high: SecondaryMap<Value, Option<Value>>,
}

pub fn rewrite(function: &mut Function, target: Target, bodies: &FxHashMap<(Op, Type), FuncId>) {
    let splits = !target.has_vector_registers();
    if splits {
        for types in [&mut function.params, &mut function.results] {
            *types = types
                .iter()
                .flat_map(|&ty| if ty == Type::V128 { vec![Type::W64; 2] } else { vec![ty] })
                .collect();
        }
    }
    let is_split = |inst: &Inst| splits && inst.result == Type::V128;
    if !function.values.values().any(|inst| is_split(inst) || needs_body(inst, target)) {
        return;
    }
    let original = function.values.clone();
    let mut rewriter = Rewriter { function, target, bodies, high: SecondaryMap::new() };
    for (value, inst) in original.iter().filter(|(_, inst)| is_split(inst) && inst.op.has_result())
    {
        let bits = inst.vector_bits();
        let half = |shift: u32| {
            bits.map_or(Inst::leaf(inst.op, Type::W64, 0), |bits| {
                Inst::constant(Type::W64, (bits >> shift) as i64)
            })
        };
        rewriter.function[value] = half(0);
        rewriter.high[value] = Some(rewriter.function.add(half(64)));
    }
    for block in rewriter.function.blocks.keys() {
        for value in take(&mut rewriter.function[block].insts) {
            rewriter.inst(block, value, original[value]);
        }
        rewriter.ends(block);
    }
}

impl Rewriter<'_> {
    fn halves(&self, values: &[Value]) -> Values {
        values.iter().flat_map(|&value| [Some(value), self.high[value]]).flatten().collect()
    }

    fn ends(&mut self, block: Block) {
        self.function[block].params = self.halves(&self.function[block].params);
        let mut exit = take(&mut self.function[block].exit);
        exit.edges_mut().iter_mut().for_each(|edge| edge.args = self.halves(&edge.args));
        if let Exit::Return(values) = &mut exit {
            *values = self.halves(values);
        }
        self.function[block].exit = exit;
    }

    fn inst(&mut self, block: Block, value: Value, inst: Inst) {
        if needs_body(&inst, self.target) {
            return self.call_body(block, value, inst);
        }
        if inst.op.form() == Form::Call {
            let call = self.function.call(value);
            let (operands, results) = (self.halves(&call.operands), self.halves(&call.results));
            let call = self.function.call_mut(value);
            (call.operands, call.results) = (operands.into_iter().collect(), results);
        } else if inst.ty == Type::V128 && !self.target.has_vector_registers() {
            // A store that is partly out of bounds must write nothing, so the high half goes first.
            let low = Inst { ty: Type::W64, result: Type::W64, ..inst };
            let mut high =
                if inst.op == Op::Select { low } else { low.with_offset(inst.offset() + 8) };
            high.operands_mut()
                .iter_mut()
                .for_each(|operand| *operand = self.high[*operand].unwrap_or(*operand));
            let high_value = self.high[value].unwrap_or_else(|| self.function.add(high));
            (self.function[value], self.function[high_value]) = (low, high);
            self.function[block].insts.push(high_value);
        }
        self.function[block].insts.push(value);
    }

    fn call_body(&mut self, block: Block, value: Value, inst: Inst) {
        let mut operands = self.halves(inst.operands());
        if inst.op == Op::Vshuffle {
            let lanes = operands
                .drain(4..)
                .filter_map(|half| self.function.constant(half))
                .flat_map(i64::to_le_bytes);
            let lanes: Vec<u8> = lanes.collect();
            operands.extend(
                lanes
                    .into_iter()
                    .map(|lane| self.function.add(Inst::constant(Type::W32, lane.into()))),
            );
        }
        operands.insert(
            0,
            self.function.add(Inst::function(Type::W64, self.bodies[&(inst.op, inst.ty)])),
        );
        let (call, results) =
            (self.function.new_call(Op::Call, &operands, &[]), self.halves(&[value]));
        for &result in &results {
            self.function[result] = Inst::leaf(Op::Result, self.function.type_of(result), 0);
        }
        let call = self.function.append(block, call);
        self.function.call_mut(call).results = results;
    }
}
