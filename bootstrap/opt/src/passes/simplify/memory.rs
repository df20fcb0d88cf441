//! Knows the contents of a few places in memory, to forward loads and drop stores that change nothing.
//!
//! A block starts with what its immediate dominator ended with, less whatever a path from there may
//! have written.

use cranelift_entity::EntityRef;
use radc_ril::{Block, Class, Function, Inst, Op, Symbol, Type, Value};

use super::Simplifier;
use crate::analysis::alias::{Access, Regions};
use crate::analysis::summary::Effects;
use crate::unit::{Context, Flow};

/// Each store searches the known places, so there are few.
const MAX_KNOWN: usize = 24;

/// A place, and a value whose low bits it holds.
#[derive(Clone, Copy)]
struct Content {
    access: Access,
    value: Value,
    /// Whether it has outlived a write only by its class, and so holds only for that class.
    rests_on_class: bool,
}

#[derive(Clone, Copy)]
struct Writes {
    /// What the block writes, and the paths to it from its immediate dominator.
    regions: Regions,
    /// The last merge that took these into account.
    seen_by: Block,
}

pub struct Memory {
    /// The contents known in each block of the current path from the entry, end to end.
    known: Vec<Content>,
    /// Where each of those blocks starts in `known`.
    starts: Vec<usize>,
    writes: Vec<Writes>,
    block: Block,
}

impl Memory {
    /// Charges each loop's header with everything that the loop writes.
    pub fn new(function: &Function, flow: &Flow, context: &Context) -> Memory {
        let mut writes =
            vec![Writes { regions: Regions::NONE, seen_by: Block::NONE }; function.blocks.len()];
        for &block in flow.loops.order().iter().rev() {
            let Some(inside) = flow.loops.innermost(block) else { continue };
            let header = flow.loops[inside].header;
            for &value in
                function[block].insts.iter().filter(|&&value| function[value].has_effect())
            {
                writes[header.index()].regions |= Effects::of(function, value, context).writes;
            }
            if let Some(outer) = flow.loops[inside].parent.filter(|_| block == header) {
                let inner = writes[header.index()].regions;
                writes[flow.loops[outer].header.index()].regions |= inner;
            }
        }
        Memory {
            known: Vec::with_capacity(4 * MAX_KNOWN),
            starts: Vec::new(),
            writes,
            block: Block::ENTRY,
        }
    }

    /// Starts a block that has `depth` dominators.
    pub fn enter(&mut self, block: Block, depth: usize, flow: &Flow) {
        self.known.truncate(self.starts.get(depth).copied().unwrap_or(self.known.len()));
        self.starts.truncate(depth);
        let inherited = self.starts.last().copied().unwrap_or(0)..self.known.len();
        self.starts.push(self.known.len());
        self.block = block;

        let parent = flow.dominators.parent(block);
        let mut written = self.writes[block.index()].regions;
        if flow.dominators.is_irreducible(&flow.cfg, block) {
            written = Regions::ALL;
        }
        let sources = flow.cfg.predecessors(block).iter();
        for from in sources.filter(|from| flow.cfg.position(from.block) < flow.cfg.position(block))
        {
            let mut runner = Some(from.block);
            while let Some(between) =
                runner.filter(|&b| Some(b) != parent && self.writes[b.index()].seen_by != block)
            {
                self.writes[between.index()].seen_by = block;
                written |= self.writes[between.index()].regions;
                runner = flow.dominators.parent(between);
            }
        }
        self.writes[block.index()].regions = written;
        for index in inherited {
            if !self.known[index].access.regions.meets(written) {
                let mut content = self.known[index];
                content.rests_on_class |= written != Regions::NONE;
                self.known.push(content);
            }
        }
    }

    fn start(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The value that holds all the bytes of an access, and how far into it they start.
    fn find(&self, access: &Access) -> Option<(Value, u32)> {
        let content = self.known[self.start()..].iter().rfind(|content| {
            content.access.covers(access)
                && (!content.rests_on_class || content.access.has_class_of(access))
        })?;
        Some((content.value, access.offset.abs_diff(content.access.offset)))
    }

    /// Whether a store would change nothing: not the bytes, and not their class.
    fn holds(&self, access: &Access, value: Value) -> bool {
        self.known[self.start()..].iter().any(|Content { access: known, value: held, .. }| {
            (*held, known.offset) == (value, access.offset)
                && known.covers(access)
                && known.has_class_of(access)
                && access.has_class_of(known)
        })
    }

    fn remember(&mut self, access: Access, value: Value) {
        if self.known.len() - self.start() == MAX_KNOWN {
            self.known.remove(self.start());
        }
        self.known.push(Content { access, value, rests_on_class: false });
    }

    fn forget(&mut self, regions: Regions, is_hit: impl Fn(&Access) -> bool) {
        self.writes[self.block.index()].regions |= regions;
        let start = self.start();
        let is_lost = |content: &mut Content| {
            let is_near = is_hit(&content.access.untyped());
            content.rests_on_class |= is_near;
            is_near && is_hit(&content.access)
        };
        self.known.extract_if(start.., is_lost).for_each(drop);
    }
}

impl Simplifier<'_> {
    pub(super) fn load(&mut self, inst: Inst, value: Value) -> Value {
        if inst.has_effect() {
            self.effect(inst, value);
            return value;
        }
        let inst = self.fold_offset(inst);
        let access = Access::of(&inst);
        let found = self.memory.find(&access).or_else(|| Some((self.read_constant(&inst)?, 0)));
        if let Some(part) = found.and_then(|(whole, skipped)| self.part_of(whole, skipped, &inst)) {
            return part;
        }
        self.function[value] = inst;
        self.keep(value);
        self.define(value);
        self.memory.remember(access, value);
        value
    }

    /// What a load gives from `skipped` bytes into a value.
    fn part_of(&mut self, mut value: Value, skipped: u32, load: &Inst) -> Option<Value> {
        let mut ty = self.function.type_of(value);
        if ty == load.ty {
            return Some(value);
        }
        // Moving a float to an integer register costs as much as the load does.
        if !ty.is_integer() && self.function[value].op != Op::Const || ty == Type::V128 {
            return None;
        }
        if ty.is_float() {
            value = self.make(Inst::unary(Op::Bitcast, ty, value));
            ty = self.function.type_of(value);
        }
        value = self.binary_with(Op::Ushr, value, (8 * skipped).into());
        if ty.size() > load.result.size() {
            value = self.make(Inst::unary(Op::Trunc, ty, value));
        }
        Some(match (load.ty, load.op) {
            (Type::W8 | Type::W16, Op::Load) => self.make(Inst::unary(Op::Zext, load.ty, value)),
            (Type::W8 | Type::W16, _) => self.make(Inst::unary(Op::Sext, load.ty, value)),
            (Type::W32 | Type::W64, _) => value,
            _ => self.make(Inst::unary(Op::Bitcast, self.function.type_of(value), value)),
        })
    }

    /// What a load from a read-only datum gives.
    fn read_constant(&mut self, load: &Inst) -> Option<Value> {
        let base = Some(&self.function[load.args[0]]).filter(|base| base.op == Op::Data)?;
        let data =
            Some(&self.context.program.data[base.data_id()]).filter(|data| !data.writable)?;
        let (pointer, size) = (self.target.pointer(), load.ty.size());
        let start = u32::try_from(base.offset().checked_add(load.offset())?).ok()?;
        if start + size > data.size || load.ty == Type::V128 {
            return None;
        }
        let next = data.relocations.partition_point(|other| other.offset + pointer.size() <= start);
        let inst = match data.relocations.get(next).filter(|other| other.offset < start + size) {
            Some(other) if (other.offset, pointer) != (start, load.ty) => return None,
            Some(other) => match other.symbol {
                Symbol::Function(id) => Inst::function(pointer, id),
                Symbol::Data(id) => Inst::data(pointer, id, other.addend),
            },
            None => {
                let bytes = data.bytes.iter().skip(start as usize).take(size as usize);
                Inst::constant(
                    load.result,
                    bytes.rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte)),
                )
            }
        };
        Some(self.number(inst, None))
    }

    pub(super) fn store(&mut self, inst: Inst, value: Value) {
        if inst.alias().class == Class::Volatile {
            return self.effect(inst, value);
        }
        let mut inst = self.fold_offset(inst);
        let (access, stored) = (Access::of(&inst), inst.args[1]);
        if self.memory.holds(&access, stored) || self.function[stored].op == Op::Undef {
            return;
        }
        if inst.ty < Type::W32 {
            inst.args[1] = self.low_bits(stored, inst.ty);
        }
        self.function[value] = inst;
        self.keep(value);
        self.memory.forget(access.regions, |other| other.may_overlap(&access, self.function));
        self.memory.remember(access, stored);
    }

    /// Keeps a call or another instruction that must run, and forgets what it may overwrite.
    pub(super) fn effect(&mut self, inst: Inst, value: Value) {
        if matches!(inst.op, Op::Blit | Op::Fill) {
            let access = Access::of_bulk(self.function, &inst, inst.args[0]);
            if access.size == 0 || (inst.op == Op::Blit && inst.args[0] == inst.args[1]) {
                return;
            }
            self.memory.forget(access.regions, |other| other.may_overlap(&access, self.function));
        } else {
            let written = Effects::of(self.function, value, self.context).writes;
            self.memory.forget(written, |other| other.regions.meets(written));
        }
        self.keep(value);
        self.function
            .defined(&value)
            .iter()
            .for_each(|result| self.home[result.index()] = self.block);
    }
}
