//! What a loop does to memory, and which of its accesses could safely run before it.

use radc_ril::{Block, Class, Form, Function, Loop, Op, Promise, Value};

use super::alias::{Access, Regions};
use super::summary::Effects;
use crate::unit::{Context, Flow};

/// Accesses beyond this many are known only by their regions.
const MAX_LISTED: usize = 96;

/// The accesses of a loop and of the loops inside it.
#[derive(Default)]
pub struct LoopMemory {
    /// Plain loads and stores, each with its instruction.
    pub loads: Vec<(Access, Value)>,
    pub stores: Vec<(Access, Value)>,
    /// The destinations of `blit`s and `fill`s.
    bulk: Vec<Access>,
    /// Everything else.
    pub others: Effects,
}

impl LoopMemory {
    pub fn new(function: &Function, blocks: &[Block], context: &Context) -> LoopMemory {
        let mut memory = LoopMemory::default();
        for &value in blocks.iter().flat_map(|&block| &function[block].insts) {
            let inst = &function[value];
            let listed =
                |list_len: usize| list_len < MAX_LISTED && inst.alias().class != Class::Volatile;
            match inst.op.form() {
                _ if inst.op.is_pure() => {}
                Form::Load if listed(memory.loads.len()) => {
                    memory.loads.push((Access::of(inst), value))
                }
                Form::Store if listed(memory.stores.len()) => {
                    memory.stores.push((Access::of(inst), value))
                }
                Form::Bulk if memory.bulk.len() < MAX_LISTED => {
                    memory.bulk.push(Access::of_bulk(function, inst, inst.args[0]));
                    memory.others.reads = Regions::ALL;
                }
                _ => {
                    let effects = Effects::of(function, value, context);
                    memory.others.reads |= effects.reads;
                    memory.others.writes |= effects.writes;
                }
            }
        }
        memory
    }

    pub fn may_write(&self, function: &Function, access: &Access) -> bool {
        self.may_write_besides(function, access, &[])
    }

    /// The same, leaving some stores out.
    pub fn may_write_besides(
        &self,
        function: &Function,
        access: &Access,
        stores: &[Value],
    ) -> bool {
        let others = self.stores.iter().filter(|(_, store)| !stores.contains(store));
        let mut written = others.map(|(store, _)| store).chain(&self.bulk);
        self.others.writes.meets(access.regions)
            || written.any(|other| other.may_overlap(access, function))
    }
}

/// Whether an access is inside an object that lasts as long as the function runs.
pub fn is_always_valid(function: &Function, access: &Access, context: &Context) -> bool {
    let base = &function[access.base];
    let size = match (base.op, base.promise()) {
        (Op::Reserve, _) => base.size(),
        (Op::Data, _) if base.offset() == 0 => context.program.data[base.data_id()].size,
        (_, Some(Promise::Readable(size) | Promise::Writable(size))) => size,
        _ => return false,
    };
    access.offset >= 0 && access.end() <= size.into()
}

/// Whether an access that is valid may be a store.
pub fn is_writable(function: &Function, access: &Access, context: &Context) -> bool {
    let base = &function[access.base];
    match base.op {
        Op::Reserve => true,
        Op::Data => context.program.data[base.data_id()].writable,
        _ => matches!(base.promise(), Some(Promise::Writable(_))),
    }
}

/// Follows a loop's blocks in order, for as long as the first iteration is sure to get that far.
pub struct Certainty<'a> {
    flow: &'a Flow,
    this: Loop,
    /// Nothing so far can leave the loop, panic or fail to end.
    unbroken: bool,
    on_every_path: bool,
}

impl<'a> Certainty<'a> {
    pub fn new(flow: &'a Flow, this: Loop) -> Certainty<'a> {
        Certainty { flow, this, unbroken: true, on_every_path: true }
    }

    pub fn enter(&mut self, block: Block) {
        let Flow { cfg, dominators, loops } = self.flow;
        let header = loops[self.this].header;
        self.unbroken &= block == header || !self.flow.is_reentered(block);
        self.on_every_path = cfg.predecessors(header)[1..]
            .iter()
            .all(|from| dominators.dominates(block, from.block));
    }

    /// Notes an instruction that stays in the loop.
    pub fn pass(&mut self, function: &Function, value: Value) {
        let inst = &function[value];
        let is_plain_store = inst.op == Op::Store && inst.alias().class != Class::Volatile;
        self.unbroken &= !inst.has_effect() || is_plain_store || inst.op.form() == Form::Bulk;
    }

    pub fn leave(&mut self, function: &Function, block: Block) {
        self.unbroken &= function[block]
            .exit
            .edges()
            .iter()
            .all(|edge| self.flow.loops.contains(self.this, edge.target));
    }

    /// Whether each whole iteration runs the current block.
    pub fn is_on_every_path(&self) -> bool {
        self.on_every_path
    }

    /// Whether entering the loop always leads to the current instruction.
    pub fn holds(&self) -> bool {
        self.unbroken && self.on_every_path
    }
}
