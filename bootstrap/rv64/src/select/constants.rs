//! Constants and addresses: which values they are, and where they are put into registers.
//!
//! One that a loop needs is made before the outermost loop where that runs less often. Each has a
//! recipe, so the allocator makes it again wherever it would rather not keep it.

use cranelift_entity::EntityRef;
use radc_ril::{Op, Type, Value};

use super::Selector;
use crate::isa::{Class, Inst, Opcode, Reg};
use crate::machine::{Need, Recipe, Virtual, reset};
use crate::materialise;

/// The recipe of a `v128`.
pub(super) fn vector_recipe(bits: u128) -> Recipe {
    Recipe::Vector(bits as i64, (bits >> 64) as i64)
}

impl Selector<'_> {
    /// The value of an integer that is known now. In an executable, so are the addresses of data.
    #[inline]
    pub(super) fn known(&self, value: Value) -> Option<i64> {
        let inst = &self.source[value];
        match inst.op {
            Op::Const => Some(inst.imm),
            Op::Undef => Some(0),
            Op::Data => {
                let address = self.context.layout?.addresses[inst.data_id()];
                Some(address as i64 + i64::from(inst.offset()))
            }
            _ => None,
        }
    }

    /// The recipe of a value that depends on no register.
    pub(super) fn recipe(&self, value: Value) -> Option<Recipe> {
        let inst = &self.source[value];
        Some(match (inst.op, inst.ty) {
            (Op::Const | Op::Undef, Type::F32) => Recipe::Single(inst.imm),
            (Op::Const | Op::Undef, Type::F64) => Recipe::Double(inst.imm),
            (Op::Undef, Type::V128) => Recipe::Vector(0, 0),
            (Op::Vconst | Op::Const, Type::V128) => vector_recipe(inst.vector_bits()?),
            (Op::Data, _) if self.context.layout.is_none() => {
                Recipe::Data(inst.data_id(), inst.offset())
            }
            (Op::Function, _) => Recipe::Function(inst.func_id()),
            (Op::Reserve, _) => self.slot(value, 0),
            (Op::Add, _) => {
                let base = &self.source[inst.args[0]];
                if base.op != Op::Reserve || base.align() > 16 {
                    return None;
                }
                let offset = i32::try_from(self.source.constant(inst.args[1])?).ok()?;
                self.slot(inst.args[0], offset.into())
            }
            _ => Recipe::Integer(self.known(value)?),
        })
    }

    fn slot(&self, reserve: Value, offset: i64) -> Recipe {
        let offset = self.buffers.slot_offsets[self.facts(reserve).extra as usize] + offset;
        Recipe::Slot { offset, align: self.source[reserve].align().max(16) }
    }

    /// Gives each `reserve` its offset, small ones first, so that most are near the stack pointer.
    pub(super) fn place_slots(&mut self) {
        let used = self.source.values.iter().filter(|&(value, inst)| {
            inst.op == Op::Reserve && self.buffers.facts[value.index()].uses > 0
        });
        let mut slots: Vec<_> = used.collect();
        slots.sort_by_key(|(_, inst)| inst.size());
        self.buffers.slot_offsets.clear();
        let mut size = 0u64;
        for (index, (value, inst)) in (0..).zip(slots) {
            // The stack is aligned to 16. For more, leave room to round the address down.
            let align = u64::from(inst.align());
            let offset = size.next_multiple_of(align.min(16)) + align.saturating_sub(16);
            self.buffers.facts[value.index()].extra = index;
            self.buffers.slot_offsets.push(offset as i64);
            size = offset + u64::from(inst.size());
        }
        self.function.slots_size = size as i64;
    }

    /// Notes the slots of the variables that a debugger is shown.
    pub(super) fn place_variables(&mut self) {
        for local in self.source.debug.iter().flat_map(|origin| &origin.locals) {
            let slot = (self.facts(local.slot).uses > 0).then(|| self.slot(local.slot, 0));
            self.function.variables.push(slot);
        }
    }

    /// Picks for each loop the block that runs least often among those before it and its parents.
    pub(super) fn find_preheaders(&mut self) {
        let (function, preheaders) = (&*self.function, &mut self.buffers.preheaders);
        reset(preheaders, function.loop_parents.len(), 0);
        for this in self.loops.inside_out().rev() {
            let before = self.dominators.parent(self.loops[this].header);
            let own = self.loops.position(before.expect("no edge leads to the entry"));
            let outer =
                self.loops[this].parent.map_or(own, |parent| preheaders[parent.index() + 1]);
            let frequency = |block: u32| function.blocks[block as usize].frequency;
            preheaders[this.index() + 1] =
                if frequency(outer) < frequency(own) { outer } else { own };
        }
    }

    /// A register with no definition, which is made by its recipe at each use.
    pub(super) fn ghost(&mut self, recipe: Recipe, class: Class) -> Reg {
        let bits = match recipe {
            Recipe::Integer(value) => 64 - value.leading_zeros() as u8,
            _ => 64,
        };
        if matches!(recipe, Recipe::Slot { .. }) {
            self.need(Need::Slots);
        }
        self.function.virtuals.push(Virtual { class, cost: 1, bits, recipe: Some(recipe) });
        Reg(self.function.virtuals.len() as u32 - 1)
    }

    /// What to name as the source of a move. Making a short constant in place costs no more.
    pub(super) fn movable(&mut self, value: Value) -> Reg {
        let class = super::class(self.source.type_of(value));
        if self.source[value].op == Op::Undef {
            return self.ghost(Recipe::Undefined, class);
        }
        let in_loop = self.function.blocks[self.block as usize].inner_loop != 0;
        match self.recipe(value) {
            Some(recipe) if !in_loop || materialise::cost(recipe, self.context.layout) == 1 => {
                self.ghost(recipe, class)
            }
            _ => match self.reg(value) {
                Reg::ZERO => self.ghost(Recipe::Integer(0), class),
                reg => reg,
            },
        }
    }

    /// A register that holds an integer.
    pub(super) fn number(&mut self, value: i64) -> Reg {
        self.hold(Recipe::Integer(value))
    }

    /// A register that holds a constant, shared with earlier uses where that is likely to pay.
    pub(super) fn hold(&mut self, recipe: Recipe) -> Reg {
        if recipe == Recipe::Integer(0) {
            return Reg::ZERO;
        }
        let (home, here) = (self.home(), self.function.insts.len() as u32);
        if let Some(&(reg, block, defined)) = self.buffers.held.get(&recipe) {
            let reach = if self.function.virtuals[reg.index()].cost == 1 { 32 } else { 256 };
            let order = self.loops.order();
            let is_near = home == self.block
                && here - defined < reach
                && self.dominators.dominates(order[block as usize], order[home as usize]);
            if is_near || home != self.block && block == home {
                return reg;
            }
        }
        let class = match recipe {
            Recipe::Single(_) | Recipe::Double(_) => Class::Float,
            Recipe::Vector(..) => Class::Vector,
            _ => Class::Integer,
        };
        let reg = self.ghost(recipe, class);
        self.function.virtuals[reg.index()].cost = materialise::cost(recipe, self.context.layout);
        self.buffers.held.insert(recipe, (reg, home, here));
        if home == self.block {
            self.push(Inst::immediate(Opcode::Materialise, reg, Reg::ZERO, 0));
        } else {
            self.buffers.hoisted.push((home, reg));
            if matches!(recipe, Recipe::Slot { .. }) {
                self.function.blocks[home as usize].need = Need::Slots;
            }
        }
        reg
    }

    /// The block in which to make a constant for this one.
    fn home(&self) -> u32 {
        let block = &self.function.blocks[self.block as usize];
        if block.inner_loop == 0 || !self.context.optimise {
            return self.block;
        }
        let preheader = self.buffers.preheaders[block.inner_loop as usize];
        // Rare uses may pay together. Where they do not, the allocator makes the constant at each.
        let pays = self.function.blocks[preheader as usize].frequency < block.frequency * 32.0;
        if pays { preheader } else { self.block }
    }
}
