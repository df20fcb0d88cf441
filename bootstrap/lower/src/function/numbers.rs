//! Arithmetic. A narrow integer is kept extended by its sign; within a chain, that is put off until
//! an operation looks at the upper bits.

use radc_resolver::Type;
use radc_resolver::typed::{BinaryOp, ExprId, Step, UnaryOp};
use radc_ril::{self as ril, Cond, Op, Reason, Value};
use radc_syntax::{List, Span};

use super::{Lowerer, Parts};
use crate::repr::Part;

/// A number, and whether its upper bits may be wrong.
#[derive(Clone, Copy)]
struct Total {
    value: Value,
    is_ragged: bool,
}

impl Lowerer<'_> {
    /// A constant of a type that takes one register.
    #[inline]
    pub(super) fn number(&mut self, ty: Type, bits: u64) -> Value {
        let register = match ty {
            Type::U32 | Type::I32 => ril::Type::W32,
            Type::U64 | Type::I64 => ril::Type::W64,
            _ => self.shape(ty)[0].ty.register(),
        };
        self.b.constant(register, bits as i64)
    }

    /// Extends the low bits of a narrow integer as its type has them.
    #[inline]
    pub(super) fn normalise(&mut self, value: Value, part: Part) -> Value {
        match part.ty {
            ril::Type::W8 | ril::Type::W16 => {
                self.b.extend(if part.is_signed { Op::Sext } else { Op::Zext }, part.ty, value)
            }
            _ => value,
        }
    }

    /// Normalises a value that comes from outside the program.
    pub(super) fn distrust(&mut self, values: Parts, ty: Type) -> Parts {
        self.shape(ty)
            .iter()
            .zip(values.iter())
            .map(|(&part, &value)| self.normalise(value, part))
            .collect()
    }

    #[inline]
    fn settle(&mut self, Total { value, is_ragged }: Total, ty: Type) -> Value {
        if !is_ragged || !matches!(ty, Type::U8 | Type::I8 | Type::U16 | Type::I16) {
            return value;
        }
        let part = self.shape(ty)[0];
        self.normalise(value, part)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: ExprId) -> Value {
        let (value, ty) = (self.scalar(operand), self.body[operand].ty);
        let value = match op {
            UnaryOp::Negate if ty.is_float() => self.b.unary(Op::Fneg, value),
            UnaryOp::Negate => {
                let zero = self.number(ty, 0);
                self.b.binary(Op::Sub, zero, value)
            }
            UnaryOp::Complement => self.b.binary_with(Op::Xor, value, -1),
            _ => self.b.binary_with(Op::Xor, value, 1),
        };
        self.settle(Total { value, is_ragged: true }, ty)
    }

    pub(super) fn arithmetic(&mut self, first: ExprId, steps: List<Step>, span: Span) -> Value {
        let ty = self.body[first].ty;
        let mut total = Total { value: self.scalar(first), is_ragged: false };
        for &step in &self.body[steps] {
            let operand = self.scalar(step.operand);
            total = self.operate(total, ty, step, operand, span);
        }
        self.settle(total, ty)
    }

    /// One step on a value of the type `ty`, given the step's operand.
    pub(super) fn apply(
        &mut self,
        value: Value,
        ty: Type,
        step: Step,
        operand: Value,
        span: Span,
    ) -> Value {
        let total = self.operate(Total { value, is_ragged: false }, ty, step, operand, span);
        self.settle(total, ty)
    }

    #[inline]
    fn operate(
        &mut self,
        mut left: Total,
        ty: Type,
        step: Step,
        mut right: Value,
        span: Span,
    ) -> Total {
        let by_sign = |signed, unsigned| if ty.is_signed() { signed } else { unsigned };
        let (op, is_ragged) = match (step.op, ty.is_float()) {
            (BinaryOp::Add, true) => (Op::Fadd, false),
            (BinaryOp::Subtract, true) => (Op::Fsub, false),
            (BinaryOp::Multiply, true) => (Op::Fmul, false),
            (_, true) => (Op::Fdiv, false),
            (BinaryOp::Add, _) => (Op::Add, true),
            (BinaryOp::Subtract, _) => (Op::Sub, true),
            (BinaryOp::Multiply, _) => (Op::Mul, true),
            (BinaryOp::Divide, _) => (by_sign(Op::Sdiv, Op::Udiv), ty.is_signed()),
            (BinaryOp::Remainder, _) => (by_sign(Op::Srem, Op::Urem), false),
            (BinaryOp::ShiftLeft, _) => (Op::Shl, true),
            (BinaryOp::ShiftRight, _) => (by_sign(Op::Sshr, Op::Ushr), false),
            (BinaryOp::BitAnd, _) => (Op::And, left.is_ragged),
            (BinaryOp::BitOr, _) => (Op::Or, left.is_ragged),
            _ => (Op::Xor, left.is_ragged),
        };
        if matches!(op, Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem | Op::Sshr | Op::Ushr) {
            left.value = self.settle(left, ty);
        }
        match op {
            Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem
                if self.known(right).is_none_or(|divisor| divisor == 0) =>
            {
                let zero = self.number(ty, 0);
                self.check(Cond::Ne, right, zero, Reason::Division, span);
            }
            Op::Shl | Op::Sshr | Op::Ushr => right = self.shift_count(right, ty),
            Op::Add | Op::Sub if !ty.is_primitive() => {
                let count = self.convert_integer(right, self.body[step.operand].ty, Type::USIZE);
                right = self.scaled(
                    count,
                    self.types.as_pointer(ty).expect("only raw pointers have offsets").target,
                );
            }
            _ => {}
        }
        Total { value: self.b.binary(op, left.value, right), is_ragged }
    }

    /// A count in the register of the shifted type, modulo that type's width.
    fn shift_count(&mut self, count: Value, shifted: Type) -> Value {
        let ty = self.shape(shifted)[0].ty;
        let mask = i64::from(ty.bits() - 1);
        if let Some(known) = self.known(count) {
            return self.b.constant(ty.register(), known & mask);
        }
        let count = match (self.b.type_of(count), ty.register()) {
            (ril::Type::W32, ril::Type::W64) => self.b.unary(Op::Sext, count),
            (ril::Type::W64, ril::Type::W32) => self.b.unary(Op::Trunc, count),
            _ => count,
        };
        if ty == ty.register() { count } else { self.b.binary_with(Op::And, count, mask) }
    }
}
