//! Identities that turn an operation into a simpler one, or into a value that is already there.

use radc_ril::{Arch, Cond, Form, Inst, Op, Property, Type, Value};

use super::{Simplifier, arithmetic};

impl Simplifier<'_> {
    /// Puts constants in the place of operands that can have only one value, and on the right.
    pub(super) fn canonicalise(&mut self, inst: &mut Inst) {
        if inst.op.form() != Form::Binary {
            return;
        }
        let [a, b] = [0, 1].map(|index| self.pinned(inst.args[index]));
        let rank = |value: Value| (self.function[value].op == Op::Const, value);
        let swap = inst.op.property() == Property::Commutes && rank(a) > rank(b);
        (inst.args[0], inst.args[1]) = if swap { (b, a) } else { (a, b) };
    }

    /// The constant that a value is known to equal here, or else the value.
    pub(super) fn pinned(&mut self, value: Value) -> Value {
        let inst = &self.function[value];
        match self.facts.range(value).single() {
            Some(bits) if inst.op != Op::Const => self.constant(inst.result, bits as i64),
            _ => value,
        }
    }

    /// A simpler value for an operation, if there is one.
    pub(super) fn fold(&mut self, inst: &Inst) -> Option<Value> {
        let [a, b, _] = inst.args;
        match inst.op.form() {
            Form::Select => return self.fold_select(inst),
            Form::Unary | Form::Convert | Form::Binary => {}
            _ if inst.op.is_vector() => return self.fold_vector(inst),
            _ => return None,
        }
        let right = if b == Value::NONE { Some(0) } else { self.function.constant(b) };
        let folded = self
            .function
            .constant(a)
            .zip(right)
            .and_then(|(a, b)| arithmetic::evaluate(inst, a, b));
        match (folded, inst.op.cond(), right) {
            (Some(bits), ..) => Some(self.constant(inst.result, bits)),
            (_, Some(cond), _) => self.fold_comparison(cond, [a, b]),
            _ if b == Value::NONE => self.fold_unary(inst),
            _ if inst.ty.is_float() => self.fold_float(inst, right?),
            _ if inst.op.property() == Property::Partial => self.fold_division(inst),
            (_, _, Some(constant)) => self.fold_with_constant(inst, constant),
            (_, _, None) => self.fold_binary(inst),
        }
    }

    fn fold_select(&mut self, inst: &Inst) -> Option<Value> {
        let [condition, yes, no] = inst.args;
        let range = self.facts.range(condition);
        if yes == no || !range.contains(0) {
            return Some(yes);
        }
        let constants = (self.function.constant(yes), self.function.constant(no));
        match (range.unsigned().1, inst.ty, constants) {
            (0, ..) => Some(no),
            (1, Type::W32, (Some(1), Some(0))) => Some(condition),
            (1, Type::W32, (Some(0), Some(1))) => Some(self.binary_with(Op::Xor, condition, 1)),
            _ => None,
        }
    }

    /// Division by a power of two is multiplication by its exact inverse.
    fn fold_float(&mut self, inst: &Inst, bits: i64) -> Option<Value> {
        let (fraction, bias) = if inst.ty == Type::F32 { (23, 127) } else { (52, 1023) };
        let exponent = bits >> fraction;
        let invertible = bits & ((1 << fraction) - 1) == 0 && (1..2 * bias).contains(&exponent);
        (inst.op == Op::Fdiv && invertible)
            .then(|| self.binary_with(Op::Fmul, inst.args[0], (2 * bias - exponent) << fraction))
    }

    fn fold_unary(&mut self, inst: &Inst) -> Option<Value> {
        let a = inst.args[0];
        let (inner, range) = (self.function[a], self.facts.range(a));
        let source = inner.args[0];
        let fits_unsigned =
            |value: Value| self.facts.range(value).unsigned().1 <= inst.ty.unsigned(-1);
        let fits_signed = |value: Value| {
            let (low, high) = self.facts.range(value).signed();
            inst.ty.signed(low) == low && inst.ty.signed(high) == high
        };
        match (inst.op, inner.op) {
            (Op::Copy, _) => Some(a),
            (Op::Fneg, Op::Fneg) | (Op::Bitcast, Op::Bitcast) => Some(source),
            (Op::Trunc, Op::Zext | Op::Sext | Op::Index) => Some(source),
            (Op::Zext, _) if inst.ty != Type::W32 && fits_unsigned(a) => Some(a),
            (Op::Sext, _) if inst.ty != Type::W32 && fits_signed(a) => Some(a),
            (Op::Zext | Op::Sext, _) if inst.ty != Type::W32 => {
                let bare = self.low_bits(a, inst.ty);
                (bare != a).then(|| self.make(Inst::unary(inst.op, inst.ty, bare)))
            }
            (Op::Zext, Op::Trunc) if fits_unsigned(source) => Some(source),
            (Op::Sext, Op::Trunc) if fits_signed(source) => Some(source),
            // RV64 keeps a w32 sign-extended, so that extension is free.
            (Op::Zext, _) if self.target.arch == Arch::Riscv64 && range.is_non_negative() => {
                Some(self.make(Inst::unary(Op::Sext, inst.ty, a)))
            }
            (Op::Utof, _) if range.is_non_negative() => {
                Some(self.make(Inst { op: Op::Stof, ..*inst }))
            }
            _ => None,
        }
    }

    /// A value with the same low `width` bits, without the work that only mends the others.
    pub(super) fn low_bits(&self, value: Value, width: Type) -> Value {
        let inst = &self.function[value];
        let keeps_all = |(_, mask): (Value, i64)| width.signed(mask) == -1;
        match inst.op {
            Op::Zext | Op::Sext if (width..Type::W32).contains(&inst.ty) => inst.args[0],
            Op::And if self.with_constant(value, Op::And).is_some_and(keeps_all) => inst.args[0],
            _ => value,
        }
    }

    fn fold_with_constant(&mut self, inst: &Inst, constant: i64) -> Option<Value> {
        let (op, ty, a) = (inst.op, inst.ty, inst.args[0]);
        let (bits, greatest) = (ty.unsigned(constant), self.facts.range(a).unsigned().1);
        match (op, constant) {
            (Op::Shl | Op::Sshr | Op::Ushr | Op::Rotl | Op::Rotr, _) => {
                return self.fold_shift(inst, constant);
            }
            (Op::Add | Op::Or | Op::Xor, 0) | (Op::Mul, 1) => return Some(a),
            (Op::Sub, _) => return Some(self.binary_with(Op::Add, a, constant.wrapping_neg())),
            (Op::Mul, _) if bits.is_power_of_two() => {
                return Some(self.binary_with(Op::Shl, a, bits.ilog2().into()));
            }
            (Op::And, _) if greatest.leading_zeros() + bits.trailing_ones() >= 64 => {
                return Some(a);
            }
            (Op::And, _) if greatest.leading_zeros() + bits.trailing_zeros() >= 64 => {
                return Some(self.constant(ty, 0));
            }
            _ => {}
        }
        let inner = self.function[a];
        if let (Op::Xor, 1, Some(cond)) = (op, constant, inner.op.cond()) {
            return Some(self.make(Inst { op: cond.negated().op(), ..inner }));
        }
        if (op, inner.op) == (Op::Add, Op::Data) {
            let offset = inner.offset().checked_add(constant.try_into().ok()?)?;
            return Some(self.number(inner.with_offset(offset), None));
        }
        let associative = matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor);
        let (source, first) = self.with_constant(a, op).filter(|_| associative)?;
        Some(self.binary_with(op, source, arithmetic::evaluate(inst, first, constant)?))
    }

    fn fold_shift(&mut self, inst: &Inst, constant: i64) -> Option<Value> {
        let (op, a, width) = (inst.op, inst.args[0], i64::from(inst.ty.bits()));
        let count = constant & (width - 1);
        if count == 0 {
            return Some(a);
        }
        if count != constant {
            return Some(self.binary_with(op, a, count));
        }
        if op == Op::Sshr && self.facts.range(a).is_non_negative() {
            return Some(self.binary_with(Op::Ushr, a, count));
        }
        if let Some((source, first)) = self.with_constant(a, op) {
            return Some(match op {
                Op::Shl | Op::Ushr if first + count >= width => self.constant(inst.ty, 0),
                Op::Sshr => self.binary_with(op, source, (first + count).min(width - 1)),
                _ => self.binary_with(op, source, first + count),
            });
        }
        match op {
            Op::Shl => self
                .with_constant(a, Op::Mul)
                .map(|(x, factor)| self.binary_with(Op::Mul, x, factor << count)),
            Op::Ushr => self.unpack(a, count),
            _ => None,
        }
    }

    /// `high` from `(high << count | low) >> count`, as when a packed value is taken apart again.
    fn unpack(&self, packed: Value, count: i64) -> Option<Value> {
        let spare = |value: Value| {
            let unused = 64 - self.function.type_of(value).bits();
            i64::from(self.facts.range(value).unsigned().1.leading_zeros() - unused)
        };
        let width = i64::from(self.function.type_of(packed).bits());
        let high = |shifted: Value| {
            self.with_constant(shifted, Op::Shl)
                .filter(|&(x, n)| n == count && spare(x) >= count)
                .map(|(x, _)| x)
        };
        let Some((a, b)) = self.operands_of(packed, Op::Or) else { return high(packed) };
        [(a, b), (b, a)]
            .into_iter()
            .find_map(|(shifted, low)| high(shifted).filter(|_| spare(low) + count >= width))
    }

    fn fold_binary(&mut self, inst: &Inst) -> Option<Value> {
        let [a, b, _] = inst.args;
        match inst.op {
            Op::And | Op::Or if a == b => Some(a),
            Op::Sub | Op::Xor if a == b => Some(self.constant(inst.ty, 0)),
            Op::Sub => self.fold_difference(a, b),
            Op::Add => [(a, b), (b, a)].into_iter().find_map(|(first, second)| {
                let (x, y) = self.operands_of(second, Op::Sub)?;
                let negates = self.function.constant(x) == Some(0);
                if y == first { Some(x) } else { negates.then(|| self.binary(Op::Sub, first, y)) }
            }),
            Op::Or | Op::Xor => self.rotation(a, b).or_else(|| self.rotation(b, a)),
            Op::Shl | Op::Sshr | Op::Ushr | Op::Rotl | Op::Rotr => {
                let count = self.bare_count(b, inst.ty)?;
                Some(self.binary(inst.op, a, count))
            }
            _ => None,
        }
    }

    fn fold_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some((x, y)) = self.operands_of(a, Op::Add).filter(|&(x, y)| x == b || y == b) {
            return Some(if x == b { y } else { x });
        }
        if let Some((_, y)) = self.operands_of(b, Op::Sub).filter(|&(x, _)| x == a) {
            return Some(y);
        }
        let ((x, first), (y, second)) =
            (self.with_constant(a, Op::Add)?, self.with_constant(b, Op::Add)?);
        (x == y).then(|| self.constant(self.function.type_of(a), first.wrapping_sub(second)))
    }

    /// A shift count without the mask or extension that the shift makes needless.
    fn bare_count(&mut self, count: Value, ty: Type) -> Option<Value> {
        let inst = self.function[count];
        if (inst.op, inst.ty, self.target.arch) == (Op::Zext, Type::W32, Arch::Riscv64) {
            return Some(self.make(Inst { op: Op::Sext, ..inst }));
        }
        let (source, mask) = self.with_constant(count, Op::And)?;
        (mask.trailing_ones() >= ty.bits().ilog2()).then_some(source)
    }

    /// The rotation that two opposite shifts of one value make.
    fn rotation(&mut self, left: Value, right: Value) -> Option<Value> {
        let ((x, up), (y, down)) =
            (self.with_constant(left, Op::Shl)?, self.with_constant(right, Op::Ushr)?);
        let whole = x == y && up + down == self.function.type_of(x).bits().into();
        whole.then(|| self.binary_with(Op::Rotr, x, down))
    }

    fn fold_comparison(&mut self, cond: Cond, operands: [Value; 2]) -> Option<Value> {
        let (simple, [a, b]) = self.comparison(cond, operands);
        if let Some(holds) = self.facts.decide(simple, a, b) {
            return Some(self.constant(Type::W32, holds.into()));
        }
        let is_flag =
            self.function.type_of(a) == Type::W32 && self.facts.range(a).unsigned().1 == 1;
        match (simple, self.function.constant(b)) {
            (Cond::Ne, Some(0)) if is_flag => Some(a),
            (Cond::Eq, Some(0)) if is_flag => Some(self.binary_with(Op::Xor, a, 1)),
            _ if (simple, [a, b]) != (cond, operands) => Some(self.binary(simple.op(), a, b)),
            _ => None,
        }
    }

    /// The simplest form of a comparison, wherever it stands.
    pub(super) fn comparison(&mut self, cond: Cond, [a, b]: [Value; 2]) -> (Cond, [Value; 2]) {
        let (ty, inner, other) = (self.function.type_of(a), self.function[a], self.function[b]);
        let is_flag = self.facts.range(a).unsigned().1 == 1;
        let (cond, operands) = match (cond, self.function.constant(a), self.function.constant(b)) {
            (Cond::Eq | Cond::Ne, Some(_), None) => (cond, [b, a]),
            (Cond::Ult, Some(0), None) => (Cond::Ne, [b, a]),
            (Cond::Uge, Some(0), None) => (Cond::Eq, [b, a]),
            (Cond::Ult, None, Some(1)) => (Cond::Eq, [a, self.constant(ty, 0)]),
            (Cond::Uge, None, Some(1)) => (Cond::Ne, [a, self.constant(ty, 0)]),
            (Cond::Eq | Cond::Ne, None, Some(1)) if is_flag => {
                (cond.negated(), [a, self.constant(ty, 0)])
            }
            (Cond::Eq | Cond::Ne, None, Some(0)) => match (inner.op, inner.op.cond()) {
                (_, Some(tested)) => (
                    if cond == Cond::Ne { tested } else { tested.negated() },
                    [inner.args[0], inner.args[1]],
                ),
                (Op::Sub | Op::Xor, _) => (cond, [inner.args[0], inner.args[1]]),
                (Op::Zext | Op::Sext, _) if ty == Type::W64 => {
                    (cond, [inner.args[0], self.constant(Type::W32, 0)])
                }
                _ => return (cond, [a, b]),
            },
            _ if ty == Type::W64 => match self.narrowed(cond, &inner, &other) {
                Some(narrow) => narrow,
                None => return (cond, [a, b]),
            },
            _ => return (cond, [a, b]),
        };
        self.comparison(cond, operands)
    }

    /// A comparison of two extended `w32`s, done before they are extended.
    fn narrowed(&mut self, cond: Cond, a: &Inst, b: &Inst) -> Option<(Cond, [Value; 2])> {
        let extension = if a.op == Op::Zext || b.op == Op::Zext { Op::Zext } else { Op::Sext };
        let fits = |inst: &Inst| match (inst.op, extension) {
            (Op::Const, Op::Zext) => u32::try_from(inst.imm).is_ok(),
            (Op::Const, _) => i32::try_from(inst.imm).is_ok() && a.op != b.op,
            (Op::Sext, Op::Zext) => self.facts.range(inst.args[0]).is_non_negative(),
            (op, _) => op == extension,
        };
        if !fits(a) || !fits(b) {
            return None;
        }
        let cond = match (extension, cond) {
            (Op::Zext, Cond::Slt) => Cond::Ult,
            (Op::Zext, Cond::Sge) => Cond::Uge,
            _ => cond,
        };
        Some((
            cond,
            [a, b].map(|inst| {
                if inst.op == Op::Const { self.constant(Type::W32, inst.imm) } else { inst.args[0] }
            }),
        ))
    }
}
