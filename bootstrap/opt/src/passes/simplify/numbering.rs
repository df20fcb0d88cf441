//! A hash set of values, keyed by their instructions.

use std::hash::BuildHasher;

use radc_ril::{Function, Inst, Value};
use rustc_hash::FxBuildHasher;

/// Open addressing, with the keys left in the function.
pub struct Numbering {
    slots: Vec<Value>,
    count: usize,
}

impl Numbering {
    pub fn new(expected: usize) -> Numbering {
        Numbering { slots: vec![Value::NONE; (2 * expected + 16).next_power_of_two()], count: 0 }
    }

    fn slot(&self, inst: &Inst, function: &Function) -> usize {
        let [a, b, _] = inst.args.map(|arg| u64::from(arg.as_u32()));
        let kind = (inst.op as u64) << 8 | inst.ty as u64;
        let mut slot = FxBuildHasher.hash_one((a << 32 | b, inst.imm as u64 ^ kind << 48)) as usize;
        loop {
            slot &= self.slots.len() - 1;
            if self.slots[slot] == Value::NONE || function[self.slots[slot]] == *inst {
                return slot;
            }
            slot += 1;
        }
    }

    /// The last value inserted with this instruction.
    pub fn find(&self, inst: &Inst, function: &Function) -> Option<Value> {
        Some(self.slots[self.slot(inst, function)]).filter(|&value| value != Value::NONE)
    }

    pub fn insert(&mut self, value: Value, function: &Function) {
        if 2 * self.count > self.slots.len() {
            let old = std::mem::replace(self, Numbering::new(self.slots.len()));
            old.slots
                .into_iter()
                .filter(|&v| v != Value::NONE)
                .for_each(|v| self.insert(v, function));
        }
        let slot = self.slot(&function[value], function);
        self.slots[slot] = value;
        self.count += 1;
    }
}
