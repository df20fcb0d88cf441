//! What callers need to know of an optimised function: its size, and the memory that it touches.

use radc_ril::{Class, Exit, Form, Function, Op, Value};

use super::alias::{Access, Regions, origin};
use crate::unit::{Context, Unit};

/// The memory that running an instruction or a function may touch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    pub reads: Regions,
    /// Writes on a path that never returns do not count.
    pub writes: Regions,
}

impl Effects {
    pub const UNKNOWN: Effects = Effects { reads: Regions::ALL, writes: Regions::ALL };

    /// The effects of one instruction.
    pub fn of(function: &Function, value: Value, context: &Context) -> Effects {
        let inst = &function[value];
        match inst.op.form() {
            Form::Load | Form::Store if inst.alias().class == Class::Volatile => Effects::UNKNOWN,
            Form::Load => Effects { reads: Access::of(inst).regions, writes: Regions::NONE },
            Form::Store => Effects { reads: Regions::NONE, writes: Access::of(inst).regions },
            Form::Call => {
                let summary =
                    function.direct_callee(value).and_then(|callee| context.summary(callee));
                summary.map_or(Effects::UNKNOWN, |summary| summary.effects)
            }
            Form::Check => Effects::default(),
            _ if inst.has_effect() => Effects::UNKNOWN,
            _ => Effects::default(),
        }
    }
}

/// A function as its callers see it.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    pub effects: Effects,
    /// Instructions, counting a call's arguments and each branch.
    pub size: u32,
    /// The bytes of its stack slots.
    pub frame: u64,
    pub calls_itself: bool,
    /// How deep its loops nest.
    pub loop_depth: u32,
}

/// The bytes of a function's stack slots.
pub fn frame_size(function: &Function) -> u64 {
    let slots = function.values.values().filter(|inst| inst.op == Op::Reserve);
    slots.map(|slot| u64::from(slot.size())).sum()
}

/// Whether an instruction touches nothing but its function's own slots.
fn stays_in_frame(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    let addresses = match inst.op {
        Op::Load | Op::Sload | Op::Store | Op::Fill => &inst.args[..1],
        Op::Blit => &inst.args[..2],
        _ => return false,
    };
    addresses.iter().all(|&address| function[origin(function, address)].op == Op::Reserve)
}

impl Summary {
    pub fn new(unit: &Unit) -> Summary {
        let Unit { ref function, id, context, loop_depth, .. } = *unit;
        let effects =
            if function.blocks.is_empty() { Effects::UNKNOWN } else { Effects::default() };
        let mut summary = Summary {
            effects,
            size: 0,
            frame: frame_size(function),
            calls_itself: false,
            loop_depth,
        };
        for block in function.blocks.values() {
            let returns = block.exit != Exit::Unreachable;
            summary.size +=
                block.insts.len() as u32 + block.exit.edges().len().saturating_sub(1) as u32;
            if let Exit::Switch(switch) = &block.exit {
                // Cases may share one edge, but past those of a byte their table is code too.
                summary.size += switch.cases.len().saturating_sub(256) as u32;
            }
            for &value in &block.insts {
                if function[value].op == Op::Call && returns {
                    summary.size += function.call(value).args().len() as u32;
                }
                if function.direct_callee(value) == Some(id) {
                    summary.calls_itself = true;
                } else if !function[value].op.is_pure() && !stays_in_frame(function, value) {
                    let Effects { reads, writes } = Effects::of(function, value, context);
                    summary.effects.reads |= reads;
                    summary.effects.writes |= if returns { writes } else { Regions::NONE };
                }
            }
        }
        summary
    }
}
