//! Replaces calls with the bodies of their callees, which have been optimised already.
//!
//! A callee that is no larger than its call is always inlined. Beyond that the limit is higher in a
//! loop, for a callee that nothing else names, and in a small program, where growth costs little.

use std::mem::take;

use cranelift_entity::EntityRef;
use radc_ril::{
    Block, BlockData, Call, Edge, Exit, Form, FuncId, Function, Inline, Inst, Op, Value,
};

use crate::analysis::summary::frame_size;
use crate::unit::{Change, Context, Unit};

/// What a call costs beside its arguments.
const CALL_SIZE: u32 = 6;
const LIMIT_OF_ONLY_CALL: u32 = 16;
const LIMIT_OUTSIDE_LOOPS: u32 = 8;
const LIMIT_IN_RECURSION: u32 = 12;
const LIMIT_IN_LOOP: u32 = 30;
const ONLY_CALL_FACTOR: u32 = 2;
const HINTED_LIMIT: u32 = 1000;
/// Limits are multiplied by how many times a program fits in this size, up to the most.
const LARGE_PROGRAM: usize = 200_000;
const MOST_GENEROUS: usize = 4;
/// A function of this many values takes no more callees but the smallest.
const FULL: usize = 6000;
/// The most that the frame may hold after inlining, in a function that may recurse and in another.
const RECURSIVE_FRAME: u64 = 256;
const FRAME: u64 = 16 << 10;

/// How often a call may run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Heat {
    /// On the way to a panic.
    Cold,
    Plain,
    Recursive,
    InLoop,
}

struct Inliner<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    frame_left: u64,
}

pub fn run(unit: &mut Unit) -> Change {
    if unit.function.calls.is_empty() {
        return Change::Nothing;
    }
    let (flow, recursive) = (unit.flow(), unit.context.graph.in_cycle[unit.id]);
    let frame_left = if recursive { RECURSIVE_FRAME } else { FRAME };
    let frame_left = frame_left.saturating_sub(frame_size(&unit.function));
    let mut inliner = Inliner { function: &mut unit.function, context: unit.context, frame_left };
    let changes = flow.cfg.order().iter().map(|&block| {
        let heat = match inliner.function[block].exit {
            Exit::Unreachable => Heat::Cold,
            _ if flow.loops.depth(block) > 0 => Heat::InLoop,
            _ if recursive => Heat::Recursive,
            _ => Heat::Plain,
        };
        inliner.block(block, heat)
    });
    changes.max().unwrap_or(Change::Nothing)
}

impl Inliner<'_> {
    fn block(&mut self, mut block: Block, heat: Heat) -> Change {
        let insts = &self.function[block].insts;
        let Some(first) = insts.iter().position(|&inst| self.choose(inst, heat).is_some()) else {
            return Change::Nothing;
        };
        let (rest, exit) =
            (self.function[block].insts.split_off(first), take(&mut self.function[block].exit));
        let start = block;
        for inst in rest {
            let Some(callee) = self.choose(inst, heat) else {
                self.function[block].insts.push(inst);
                continue;
            };
            self.frame_left =
                self.frame_left.saturating_sub(self.context.summary(callee).map_or(0, |s| s.frame));
            let call = take(self.function.call_mut(inst));
            self.function.follow(inst);
            block = splice(self.function, block, &call, &self.context.program.functions[callee]);
        }
        self.function[block].exit = exit;
        if block == start { Change::Values } else { Change::Edges }
    }

    /// The callee, if this is a call worth inlining.
    fn choose(&self, inst: Value, heat: Heat) -> Option<FuncId> {
        let id = self.function.direct_callee(inst)?;
        let (summary, callee) = (self.context.summary(id)?, &self.context.program.functions[id]);
        let call = self.function.call(inst);
        if !call.fits
            || callee.inline == Inline::Never
            || callee.blocks.is_empty()
            || summary.frame > self.frame_left
        {
            return None;
        }
        let alone = self.context.graph.mentions[id] == 1;
        let generosity = (LARGE_PROGRAM / self.context.program_size).clamp(1, MOST_GENEROUS) as u32;
        let limit = match heat {
            _ if self.function.values.len() > FULL || summary.calls_itself => 0,
            Heat::Cold if !alone => 0,
            _ if callee.inline == Inline::Always => HINTED_LIMIT,
            Heat::InLoop => LIMIT_IN_LOOP * generosity,
            _ if alone => LIMIT_OF_ONLY_CALL * generosity,
            Heat::Recursive => LIMIT_IN_RECURSION * generosity,
            _ => LIMIT_OUTSIDE_LOOPS,
        };
        let limit = if alone { limit * ONLY_CALL_FACTOR } else { limit };
        let worthwhile = summary.size <= limit + CALL_SIZE + call.args().len() as u32;
        worthwhile.then_some(id)
    }
}

/// Copies a callee's body to the end of an open block. Gives the block that the caller goes on in.
pub fn splice(function: &mut Function, block: Block, call: &Call, callee: &Function) -> Block {
    let first_value = function.values.len();
    let mut values: Vec<Value> =
        (first_value..first_value + callee.values.len()).map(Value::new).collect();
    for (param, &arg) in callee[Block::ENTRY].params.iter().zip(call.args()) {
        values[param.index()] = arg;
    }
    let map = |value: &mut Value| *value = values[value.index()];
    for mut inst in callee.values.values().copied() {
        inst.operands_mut().iter_mut().for_each(map);
        if inst.op.form() == Form::Call {
            inst.imm += function.calls.len() as i64;
        }
        function.add(inst);
    }
    if let Some(origin) = &mut function.debug {
        origin.inline(callee, first_value);
    }
    for mut inner in callee.calls.iter().cloned() {
        inner.operands.iter_mut().chain(&mut inner.results).for_each(map);
        function.calls.push(inner);
    }

    let entry = &callee[Block::ENTRY];
    function[block].insts.extend(entry.insts.iter().map(|inst| values[inst.index()]));
    if let Exit::Return(returned) = &entry.exit {
        for (&result, value) in call.results.iter().zip(returned) {
            function[result] =
                Inst::unary(Op::Copy, function.type_of(result), values[value.index()]);
            function[block].insts.push(result);
        }
        return block;
    }

    // The block after the call takes the number that a copy of the entry would have.
    let after =
        function.blocks.push(BlockData { params: call.results.clone(), ..BlockData::default() });
    call.results.iter().for_each(|&result| function[result].op = Op::Param);
    let exit_of = |data: &BlockData| {
        let mut exit = data.exit.clone();
        exit.map_uses(|value| values[value.index()]);
        exit.edges_mut()
            .iter_mut()
            .for_each(|edge| edge.target = Block::new(after.index() + edge.target.index()));
        match exit {
            Exit::Return(args) => Exit::Jump(Edge { target: after, args }),
            other => other,
        }
    };
    function[block].exit = exit_of(entry);
    for data in callee.blocks.values().skip(1) {
        let (mut params, mut insts) = (data.params.clone(), data.insts.clone());
        params.iter_mut().chain(&mut insts).for_each(map);
        function.blocks.push(BlockData { params, insts, exit: exit_of(data) });
    }
    after
}
