//! Integer arithmetic, logic, shifts, extensions and comparisons.

use radc_ril::{Cond, Op, Property, Type, Value};

use super::{Selector, by_width};
use crate::isa::Opcode::{self, *};
use crate::isa::{Reg, constant, immediate};

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value) -> Reg {
        let inst = &self.source[value];
        let (ty, [mut a, mut b, _]) = (inst.ty, inst.args);
        if inst.op.property() == Property::Commutes
            && self.known(a).is_some()
            && self.known(b).is_none()
        {
            (a, b) = (b, a);
        }
        let (narrow, wide) = match inst.op {
            Op::Add => return self.add(ty, a, b),
            Op::Sub => match self.known(b) {
                Some(constant) => {
                    return self.add_constant(ty, a, ty.signed(constant.wrapping_neg()));
                }
                None => (Subw, Sub),
            },
            Op::Mul => match self.known(b).and_then(|factor| self.multiply(value, a, factor)) {
                Some(product) => return product,
                None => (Mulw, Mul),
            },
            Op::And | Op::Or | Op::Xor => return self.logic(value, a, b),
            Op::Shl | Op::Sshr | Op::Ushr => return self.shift(inst.op, ty, a, b),
            Op::Rotl | Op::Rotr => return self.rotate(value, a, b),
            Op::Zext | Op::Sext if u32::from(self.facts(value).demand) <= ty.bits() => {
                return self.reg(a);
            }
            Op::Zext => return self.zero_extend(ty, a),
            Op::Sext | Op::Index => return self.sign_extend(ty, a),
            Op::Trunc => return self.truncate(value, a),
            Op::Umulh => (Mulhu, Mulhu),
            Op::Smulh => (Mulh, Mulh),
            Op::Sdiv => (Divw, Div),
            Op::Udiv => (Divuw, Divu),
            Op::Srem => (Remw, Rem),
            Op::Urem => (Remuw, Remu),
            Op::Clz => (Clzw, Clz),
            Op::Ctz => (Ctzw, Ctz),
            Op::Popcount => (Cpopw, Cpop),
            op => return self.compare(op.cond().expect("legalisation leaves no other"), a, b),
        };
        self.plain(by_width(ty, narrow, wide), a, b)
    }

    /// One instruction on the registers of one or two values.
    fn plain(&mut self, op: Opcode, a: Value, b: Value) -> Reg {
        let a = self.reg(a);
        let b = if b == Value::NONE { Reg::ZERO } else { self.reg(b) };
        self.binary(op, a, b)
    }

    fn with_immediate(&mut self, op: Opcode, a: Value, imm: i32) -> Reg {
        let a = self.reg(a);
        self.immediate(op, a, imm)
    }

    /// Shifts left and then right.
    fn extract(&mut self, reg: Reg, left: i32, right: Opcode, count: i32) -> Reg {
        let top = self.immediate(Slli, reg, left);
        if count == 0 { top } else { self.immediate(right, top, count) }
    }

    /// The operand of a `zext w32` with one use that may change bits.
    fn costly_extension(&mut self, value: Value) -> Option<Reg> {
        let [narrow, ..] =
            self.sole(value, Op::Zext).filter(|_| self.source[value].ty == Type::W32)?;
        let (narrow, wide) = (self.reg(narrow), self.reg(value));
        (narrow != wide).then_some(narrow)
    }

    fn add(&mut self, ty: Type, a: Value, b: Value) -> Reg {
        if let Some(constant) = self.known(b) {
            return self.add_constant(ty, a, constant);
        }
        if ty == Type::W32 {
            return self.plain(Addw, a, b);
        }
        let swapped = matches!(self.source[a].op, Op::Shl | Op::Zext) && self.features.zba;
        let (base, other) = if swapped { (b, a) } else { (a, b) };
        let base = self.reg(base);
        self.add_to(base, other)
    }

    fn add_constant(&mut self, ty: Type, a: Value, constant: i64) -> Reg {
        if let Some(imm) = immediate(constant) {
            return self.with_immediate(by_width(ty, Addiw, Addi), a, imm);
        }
        let constant = self.number(constant);
        if ty == Type::W64 {
            return self.add_to(constant, a);
        }
        let a = self.reg(a);
        self.binary(Addw, a, constant)
    }

    /// A 64-bit sum, which with Zba takes in a scaling and an extension of the value.
    pub(super) fn add_to(&mut self, base: Reg, mut value: Value) -> Reg {
        let mut scale = 0;
        if self.features.zba {
            let inst = &self.source[value];
            if inst.op == Op::Shl
                && let Some(count @ 1..=3) = self.known(inst.args[1])
            {
                (value, scale) = (inst.args[0], count as usize);
            }
            if let Some(narrow) = self.costly_extension(value) {
                return self.binary([AddUw, Sh1addUw, Sh2addUw, Sh3addUw][scale], narrow, base);
            }
        }
        let reg = self.reg(value);
        self.binary([Add, Sh1add, Sh2add, Sh3add][scale], reg, base)
    }

    /// A product by a constant, if one cheaper instruction makes it.
    fn multiply(&mut self, value: Value, a: Value, factor: i64) -> Option<Reg> {
        let ty = self.source[value].ty;
        if factor > 0 && factor.count_ones() == 1 {
            return Some(self.with_immediate(by_width(ty, Slliw, Slli), a, factor.ilog2() as i32));
        }
        let (_, op) =
            [(3, Sh1add), (5, Sh2add), (9, Sh3add)].into_iter().find(|row| row.0 == factor)?;
        (self.features.zba && self.may_be_wide(value)).then(|| self.plain(op, a, a))
    }

    /// Whether a 64-bit instruction may compute a value with no extension after it.
    fn may_be_wide(&self, value: Value) -> bool {
        self.source[value].result == Type::W64 || self.facts(value).demand <= 32
    }

    fn logic(&mut self, value: Value, a: Value, b: Value) -> Reg {
        let inst = &self.source[value];
        let [plain, with_immediate, inverting, single_bit] = match inst.op {
            Op::And => [And, Andi, Andn, Bclri],
            Op::Or => [Or, Ori, Orn, Bseti],
            _ => [Xor, Xori, Xnor, Binvi],
        };
        if let Some(constant) = self.known(b) {
            if inst.op == Op::And && constant.trailing_ones() >= self.facts(value).demand.into() {
                return self.reg(a);
            }
            if let Some(masked) = (inst.op == Op::And).then(|| self.mask(a, constant)).flatten() {
                return masked;
            }
            let bit = if inst.op == Op::And { !constant } else { constant };
            return match immediate(constant) {
                Some(imm) => self.with_immediate(with_immediate, a, imm),
                None if self.features.zbs && bit.count_ones() == 1 => {
                    self.with_immediate(single_bit, a, bit.trailing_zeros() as i32)
                }
                None => self.plain(plain, a, b),
            };
        }
        if !(self.features.zbb || self.features.zbs) {
            return self.plain(plain, a, b);
        }
        for (a, b) in [(a, b), (b, a)] {
            let inverted = self.sole(b, Op::Xor).filter(|args| self.known(args[1]) == Some(-1));
            let bit = self.sole(inverted.map_or(b, |args| args[0]), Op::Shl);
            let bit = bit.filter(|args| self.known(args[0]) == Some(1) && inst.ty == Type::W64);
            match (inst.op, inverted, bit.filter(|_| self.features.zbs)) {
                (Op::And, Some(_), Some([_, index, _])) => return self.plain(Bclr, a, index),
                (Op::Or, None, Some([_, index, _])) => return self.plain(Bset, a, index),
                (Op::Xor, None, Some([_, index, _])) => return self.plain(Binv, a, index),
                (_, Some([b, ..]), _) if self.features.zbb => return self.plain(inverting, a, b),
                _ => {}
            }
        }
        self.plain(plain, a, b)
    }

    /// Keeps the low bits of a value, where that can be done better than by an `and`.
    fn mask(&mut self, a: Value, mask: i64) -> Option<Reg> {
        let width = mask.trailing_ones() as i32;
        if mask <= 0 || mask >> width != 0 {
            return None;
        }
        let reg = self.reg(a);
        if i32::from(self.bits(reg)) <= width {
            return Some(reg);
        }
        if let Some([bits, index, _]) =
            self.sole(a, Op::Ushr).filter(|_| width == 1 && self.features.zbs)
        {
            return match (self.known(index), self.source[a].ty) {
                (Some(index), ty) => {
                    Some(self.with_immediate(Bexti, bits, index as i32 & (ty.bits() as i32 - 1)))
                }
                (None, Type::W64) => Some(self.plain(Bext, bits, index)),
                _ => None,
            };
        }
        // In a loop the mask is made only once.
        let in_loop = self.function.blocks[self.block as usize].inner_loop != 0;
        match width {
            16 if self.features.zbb => Some(self.binary(ZextH, reg, Reg::ZERO)),
            32 if self.features.zba => Some(self.binary(AddUw, reg, Reg::ZERO)),
            _ if constant::cost(mask) == 1 || in_loop => None,
            _ => Some(self.extract(reg, 64 - width, Srli, 64 - width)),
        }
    }

    fn shift(&mut self, op: Op, ty: Type, a: Value, count: Value) -> Reg {
        let [by_register, by_constant] = match op {
            Op::Shl => by_width(ty, [Sllw, Slliw], [Sll, Slli]),
            Op::Sshr => by_width(ty, [Sraw, Sraiw], [Sra, Srai]),
            _ => by_width(ty, [Srlw, Srliw], [Srl, Srli]),
        };
        let Some(count) = self.known(count) else {
            return self.plain(by_register, a, count);
        };
        let count = count as i32 & (ty.bits() as i32 - 1);
        match (op, self.costly_extension(a), count) {
            (Op::Shl, Some(narrow), _) if self.features.zba => {
                self.immediate(SlliUw, narrow, count)
            }
            (Op::Shl, Some(narrow), 32..) => self.immediate(Slli, narrow, count),
            (Op::Shl, Some(narrow), _) => self.extract(narrow, 32, Srli, 32 - count),
            (Op::Ushr, Some(narrow), 1..32) => self.immediate(Srliw, narrow, count),
            _ => self.with_immediate(by_constant, a, count),
        }
    }

    fn rotate(&mut self, value: Value, a: Value, count: Value) -> Reg {
        let (op, ty) = (self.source[value].op, self.source[value].ty);
        let (reg, width) = (self.reg(a), ty.bits() as i32);
        let Some(count) = self.known(count) else {
            let count = self.reg(count);
            let [left, right] = by_width(
                ty,
                [[Rolw, Sllw, Srlw], [Rorw, Srlw, Sllw]],
                [[Rol, Sll, Srl], [Ror, Srl, Sll]],
            );
            let [whole, forward, backward] = if op == Op::Rotl { left } else { right };
            if self.features.zbb {
                return self.binary(whole, reg, count);
            }
            let rest = self.binary(Sub, Reg::ZERO, count);
            let parts = [self.binary(forward, reg, count), self.binary(backward, reg, rest)];
            return self.binary(Or, parts[0], parts[1]);
        };
        let right = if op == Op::Rotl { count.wrapping_neg() } else { count } as i32 & (width - 1);
        if self.features.zbb {
            return self.immediate(by_width(ty, Roriw, Rori), reg, right);
        }
        if ty == Type::W32 && self.may_be_wide(value) && self.facts(a).rotations > 1 {
            let doubled = self.doubled(reg);
            return self.immediate(Srli, doubled, right);
        }
        let low = self.immediate(by_width(ty, Srliw, Srli), reg, right);
        let high = self.immediate(by_width(ty, Slliw, Slli), reg, -right & (width - 1));
        self.binary(Or, low, high)
    }

    /// A register with a `w32` in both halves, from which each rotation takes one shift.
    fn doubled(&mut self, reg: Reg) -> Reg {
        if let Some(&(_, doubled)) =
            self.buffers.doubled.iter().rev().take(8).find(|pair| pair.0 == reg)
        {
            return doubled;
        }
        let high = self.immediate(Slli, reg, 32);
        let low = if self.bits(reg) <= 32 { reg } else { self.immediate(Srli, high, 32) };
        let doubled = self.binary(Or, high, low);
        self.buffers.doubled.push((reg, doubled));
        doubled
    }

    /// Makes the load that has just given a value extend it another way.
    fn reload_as(&mut self, value: Value, loads: [Opcode; 2], bits: u8) -> Option<Reg> {
        let is_load = matches!(self.source[value].op, Op::Load | Op::Sload);
        let load = self.own_definition(value).filter(|inst| is_load && inst.op == loads[0])?;
        load.op = loads[1];
        let reg = load.rd;
        self.function.virtuals[reg.index()].bits = bits;
        Some(reg)
    }

    fn zero_extend(&mut self, ty: Type, a: Value) -> Reg {
        let (reg, width) = (self.reg(a), ty.bits() as i32);
        let loads = match ty {
            Type::W8 => [Lb, Lbu],
            Type::W16 => [Lh, Lhu],
            _ => [Lw, Lwu],
        };
        if i32::from(self.bits(reg)) <= width {
            return reg;
        }
        let mask = ty.unsigned(-1) as i64;
        if let Some(done) = self.reload_as(a, loads, width as u8).or_else(|| self.mask(a, mask)) {
            return done;
        }
        if ty == Type::W8 {
            return self.immediate(Andi, reg, 0xff);
        }
        let mask = self.number(mask);
        self.binary(And, reg, mask)
    }

    fn sign_extend(&mut self, ty: Type, a: Value) -> Reg {
        let (reg, unused) = (self.reg(a), 64 - ty.bits() as i32);
        if ty == Type::W32 || u32::from(self.bits(reg)) < ty.bits() {
            return reg;
        }
        let (loads, op) = if ty == Type::W8 { ([Lbu, Lb], SextB) } else { ([Lhu, Lh], SextH) };
        match self.reload_as(a, loads, 64) {
            Some(loaded) => loaded,
            None if self.features.zbb => self.binary(op, reg, Reg::ZERO),
            None => self.extract(reg, unused, Srai, unused),
        }
    }

    fn truncate(&mut self, value: Value, a: Value) -> Reg {
        let reg = self.reg(a);
        if self.bits(reg) < 32 || self.may_be_wide(value) {
            return reg;
        }
        let inst = &self.source[a];
        let count = (inst.op.arity() == 2).then(|| self.known(inst.args[1])).flatten();
        match (inst.op, count) {
            (Op::Sshr, Some(32..64)) => reg,
            (Op::Ushr, Some(32)) => self.with_immediate(Srai, inst.args[0], 32),
            (Op::Add, _) if self.facts(a).uses == 1 => {
                self.add(Type::W32, inst.args[0], inst.args[1])
            }
            (Op::Sub, _) if self.facts(a).uses == 1 => self.plain(Subw, inst.args[0], inst.args[1]),
            (Op::Mul, _) if self.facts(a).uses == 1 => self.plain(Mulw, inst.args[0], inst.args[1]),
            _ => self.immediate(Addiw, reg, 0),
        }
    }

    /// A comparison as 0 or 1.
    fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Reg {
        if matches!(cond, Cond::Eq | Cond::Ne) {
            let difference = match self.known(b).and_then(immediate) {
                Some(0) => self.reg(a),
                Some(imm) => self.with_immediate(Xori, a, imm),
                None => self.plain(Xor, a, b),
            };
            return match cond {
                Cond::Eq => self.immediate(Sltiu, difference, 1),
                _ if self.bits(difference) <= 1 => difference,
                _ => self.binary(Sltu, Reg::ZERO, difference),
            };
        }
        let signed = matches!(cond, Cond::Slt | Cond::Sge);
        let (by_register, by_constant) = if signed { (Slt, Slti) } else { (Sltu, Sltiu) };
        let is_negated = matches!(cond, Cond::Sge | Cond::Uge);
        // `k >= b` is `b < k + 1`.
        let above = self.known(a).filter(|&limit| is_negated && (0..2047).contains(&limit));
        if let Some(limit) = above {
            return self.with_immediate(by_constant, b, limit as i32 + 1);
        }
        let less = match self.known(b).and_then(immediate) {
            Some(imm) => self.with_immediate(by_constant, a, imm),
            None => self.plain(by_register, a, b),
        };
        if is_negated { self.immediate(Xori, less, 1) } else { less }
    }
}
