//! Drops the values, calls and blocks that are out of use, and numbers the rest in order.

use std::mem::take;

use cranelift_entity::{EntityRef, PrimaryMap};
use radc_ril::{Block, Form, Inst, Value};

use crate::unit::{Change, Unit};

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    unit.loop_depth = flow.loops.inside_out().map(|this| flow.loops[this].depth).max().unwrap_or(0);
    let function = &mut unit.function;
    let (mut old_blocks, mut old_calls) = (take(&mut function.blocks), take(&mut function.calls));
    let old_values = take(&mut function.values);
    let mut values = PrimaryMap::<Value, Inst>::with_capacity(old_values.len());
    let mut renamed = vec![Value::NONE; old_values.len()];
    // A definition comes before its uses in this order, and a leaf is defined by its first use.
    let mut rename = |values: &mut PrimaryMap<Value, Inst>, value: &mut Value| {
        if renamed[value.index()] == Value::NONE {
            renamed[value.index()] = values.push(old_values[*value]);
        }
        *value = renamed[value.index()];
    };
    function.blocks.reserve_exact(flow.loops.order().len());
    for &block in flow.loops.order() {
        let mut data = take(&mut old_blocks[block]);
        data.params.iter_mut().for_each(|param| rename(&mut values, param));
        for value in &mut data.insts {
            let mut inst = old_values[*value];
            inst.operands_mut().iter_mut().for_each(|operand| rename(&mut values, operand));
            if inst.op.form() == Form::Call {
                let mut call = take(&mut old_calls[inst.imm as usize]);
                call.operands
                    .iter_mut()
                    .chain(&mut call.results)
                    .for_each(|value| rename(&mut values, value));
                inst.imm = function.calls.len() as i64;
                function.calls.push(call);
            }
            rename(&mut values, value);
            values[*value] = inst;
        }
        data.exit.map_uses(|mut value| {
            rename(&mut values, &mut value);
            value
        });
        for edge in data.exit.edges_mut() {
            edge.target = Block::from_u32(flow.loops.position(edge.target));
        }
        function.blocks.push(data);
    }
    if let Some(origin) = &mut function.debug {
        let positions = take(&mut origin.values);
        let kept = old_values.keys().zip(renamed).filter(|&(_, new)| new != Value::NONE);
        kept.for_each(|(old, new)| origin.values[new] = positions[old]);
        origin.exits.clear();
        origin.locals.clear();
    }
    values.shrink_to_fit();
    function.values = values;
    Change::Edges
}
