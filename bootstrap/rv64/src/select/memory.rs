//! Loads and stores, with constant parts of their addresses folded into their offsets.

use cranelift_entity::EntityRef;
use radc_ril::{self as ril, Op, Type, Value};

use super::{Selector, class};
use crate::isa::{Class, Inst, Lanes, Opcode, Reg, Shape, immediate, split};
use crate::machine::{Need, Recipe};

impl Selector<'_> {
    pub(super) fn load(&mut self, inst: &ril::Inst) -> Reg {
        if inst.ty == Type::V128 {
            let rd = self.function.fresh(Class::Vector);
            self.access_vector(inst, Opcode::Vle8, rd, Reg::ZERO);
            return rd;
        }
        let op = match (inst.ty, inst.op) {
            (Type::W8, Op::Sload) => Opcode::Lb,
            (Type::W16, Op::Sload) => Opcode::Lh,
            (Type::W8, _) => Opcode::Lbu,
            (Type::W16, _) => Opcode::Lhu,
            (Type::W32, _) => Opcode::Lw,
            (Type::F32, _) => Opcode::Flw,
            (Type::F64, _) => Opcode::Fld,
            _ => Opcode::Ld,
        };
        let (base, offset) = self.address(inst.args[0], inst.offset());
        let reg = self.emit(class(inst.ty), op, base, Reg::ZERO, offset);
        if inst.loads_length() && inst.ty == Type::W32 {
            self.function.virtuals[reg.index()].bits = 31;
        }
        reg
    }

    pub(super) fn store(&mut self, inst: &ril::Inst) {
        let (mut ty, value) = (inst.ty, inst.args[1]);
        if ty == Type::V128 {
            let source = self.reg(value);
            return self.access_vector(inst, Opcode::Vse8, Reg::ZERO, source);
        }
        let source = match self.source.constant(value) {
            // The bits of a float constant need no float register.
            Some(bits) => {
                ty = Type::integer(ty.size()).expect("a constant is a scalar");
                self.number(ty.signed(bits))
            }
            None => self.reg(value),
        };
        let op = match ty {
            Type::W8 => Opcode::Sb,
            Type::W16 => Opcode::Sh,
            Type::W32 => Opcode::Sw,
            Type::F32 => Opcode::Fsw,
            Type::F64 => Opcode::Fsd,
            _ => Opcode::Sd,
        };
        let (base, offset) = self.address(inst.args[0], inst.offset());
        self.push(Inst::sink(op, base, source, offset));
    }

    /// A vector access takes no offset, and its lanes must be aligned.
    fn access_vector(&mut self, inst: &ril::Inst, op: Opcode, rd: Reg, stored: Reg) {
        let (mut base, offset) = self.address(inst.args[0], inst.offset());
        if offset != 0 || base == Reg::SLOTS {
            base = self.immediate(Opcode::Addi, base, offset);
        }
        let widest = Shape::full(inst.access_align().min(8));
        self.push(Inst::registers(op, rd, base, stored).on(Lanes::UpTo(widest)));
    }

    /// Selects a sum that is only used as an address, and leaves its last 12 bits to the uses.
    pub(super) fn address_sum(&mut self, value: Value) -> Reg {
        let [a, b, _] = self.source[value].args;
        let (other, constant) = match (self.known(a), self.known(b)) {
            (_, Some(constant)) => (a, constant),
            (Some(constant), _) => (b, constant),
            _ => return self.integer(value),
        };
        let (base, rest) = self.constant_address(constant);
        self.buffers.facts[value.index()].extra = rest;
        if base == Reg::ZERO { self.reg(other) } else { self.add_to(base, other) }
    }

    /// A base register and an offset that together are a constant address.
    pub(super) fn constant_address(&mut self, address: i64) -> (Reg, i32) {
        if let Some(offset) = self.context.layout.and_then(|layout| layout.near(address)) {
            return (Reg::GP, offset);
        }
        let (high, low) = split(address);
        (self.number(high), low)
    }

    /// A base register and an offset for an access at `value + offset`.
    fn address(&mut self, value: Value, offset: i32) -> (Reg, i32) {
        let mut offset = i64::from(offset);
        match self.recipe(value) {
            Some(Recipe::Integer(address)) => {
                return self.constant_address(address.wrapping_add(offset));
            }
            Some(Recipe::Slot { offset: slot, align: 16 })
                if (0..1800).contains(&(slot + offset)) =>
            {
                self.need(Need::Slots);
                return (Reg::SLOTS, (slot + offset) as i32);
            }
            Some(Recipe::Slot { offset: slot, align: 16 }) => {
                let (high, low) = split(slot + offset);
                return (self.hold(Recipe::Slot { offset: high, align: 16 }), low);
            }
            None if self.source[value].op == Op::Add => {
                offset += i64::from(self.facts(value).extra)
            }
            _ => {}
        }
        let base = self.reg(value);
        if let Some(offset) = immediate(offset) {
            return (base, offset);
        }
        let (high, low) = split(offset);
        let high = self.number(high);
        (self.binary(Opcode::Add, base, high), low)
    }
}
