//! Removes the instructions and parameters that no effect, branch or result depends on.

use cranelift_entity::EntityRef;
use radc_ril::{Block, Op, Value};

use crate::unit::{Change, Unit};

const END: u32 = u32::MAX;

pub fn run(unit: &mut Unit) -> Change {
    let function = &mut unit.function;
    let mut live = vec![false; function.values.len()];
    let mut pending: Vec<Value> = Vec::with_capacity(live.len());
    // The arguments of each parameter, as linked lists.
    let (mut first_arg, mut args) = (vec![END; live.len()], Vec::new());
    for block in function.blocks.values() {
        pending.extend(block.insts.iter().filter(|&&inst| function[inst].has_effect()));
        pending.extend(block.exit.operands());
        for edge in block.exit.edges() {
            for (&arg, param) in edge.args.iter().zip(&function[edge.target].params) {
                args.push((
                    arg,
                    std::mem::replace(&mut first_arg[param.index()], args.len() as u32),
                ));
            }
        }
    }
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        pending.extend(function.operands(value).iter().filter(|operand| !live[operand.index()]));
        let mut link = if function[value].op == Op::Param { first_arg[value.index()] } else { END };
        while let Some(&(arg, next)) = args.get(link as usize) {
            pending.push(arg);
            link = next;
        }
    }

    for block in function.blocks.keys() {
        function[block].insts.retain(|inst| live[inst.index()]);
        for index in 0..function[block].exit.edges().len() {
            let params = &function[function[block].exit.edges()[index].target].params;
            if params.iter().any(|param| !live[param.index()]) {
                let mut params = params.clone().into_iter();
                let args = &mut function[block].exit.edges_mut()[index].args;
                args.retain(|_| params.next().is_some_and(|param| live[param.index()]));
            }
        }
    }
    for (_, data) in function.blocks.iter_mut().filter(|&(block, _)| block != Block::ENTRY) {
        data.params.retain(|param| live[param.index()]);
    }
    Change::Values
}
