//! Numeric instructions. Most are the one operation that the table gives for their opcode; here are
//! the scalar ones that trap or that RIL spells otherwise.

use std::sync::LazyLock;

use radc_ril::{Cond, Form, Inst, Op, Type, Typing, Value};
use rustc_hash::FxHashMap;
use wasmparser::{BinaryReader, Result};

use super::Translator;
use crate::runtime::Trap;

/// Where two operations share an opcode, the first in the table is the instruction's own.
static OPERATIONS: LazyLock<FxHashMap<u16, (Op, Typing)>> = LazyLock::new(|| {
    let typings = Op::all().flat_map(|op| op.typings().iter().map(move |&typing| (op, typing)));
    let mut rows: Vec<_> =
        typings.filter_map(|(op, typing)| Some((typing.wasm?, (op, typing)))).collect();
    rows.reverse();
    rows.into_iter().collect()
});

/// For `gt` and `le` on integers and `gt` and `ge` on floats, the opcode that does it with the operands swapped.
fn swapped(opcode: u16) -> Option<u16> {
    match opcode {
        0x4a | 0x4b | 0x55 | 0x56 => Some(opcode - 2),
        0x4c | 0x4d | 0x57 | 0x58 => Some(opcode + 2),
        0x5e | 0x60 | 0x64 | 0x66 => Some(opcode - 1),
        _ => None,
    }
}

impl Translator<'_> {
    pub(super) fn numeric_instruction(
        &mut self,
        opcode: u16,
        encoding: &mut BinaryReader,
    ) -> Result<()> {
        let result = match opcode {
            // eqz
            0x45 | 0x50 => {
                let value = self.pop();
                self.is_zero(value)
            }
            // The conversions to integers that trap come in the order of those that saturate.
            0xa8..=0xab => self.convert_or_trap(0xfc00 + opcode - 0xa8),
            0xae..=0xb1 => self.convert_or_trap(0xfc04 + opcode - 0xae),
            // i64.extend8_s, 16 and 32
            0xc2..=0xc4 => {
                let (value, builder) = (self.pop(), &mut self.emitter.builder);
                let unused = 64 - (8 << (opcode - 0xc2));
                let high = builder.binary_with(Op::Shl, value, unused);
                builder.binary_with(Op::Sshr, high, unused)
            }
            _ if let Some(opcode) = swapped(opcode) => {
                let [a, b] = self.pop_many();
                self.emitter.builder.binary(OPERATIONS[&opcode].0, b, a)
            }
            _ => self.operation(opcode, encoding)?,
        };
        self.stack.push(result);
        Ok(())
    }

    /// Modules branch on the negation of a comparison all the time.
    fn is_zero(&mut self, value: Value) -> Value {
        let builder = &mut self.emitter.builder;
        let inst = builder.function()[value];
        match inst.op.cond() {
            Some(cond) => builder.add(Inst { op: cond.negated().op(), ..inst }),
            None => builder.binary_with(Op::Eq, value, 0),
        }
    }

    fn operation(&mut self, opcode: u16, encoding: &mut BinaryReader) -> Result<Value> {
        let (op, Typing { ty, result, .. }) = OPERATIONS[&opcode];
        let mut args = [Value::NONE; 3];
        match op.form() {
            Form::Extract | Form::Replace => {
                args[1] = self.emitter.builder.constant(Type::W32, encoding.read_u8()?.into())
            }
            _ if op == Op::Vshuffle => {
                let lanes = encoding.read_bytes(16)?.try_into().expect("16 bytes were read");
                args[2] = self.emitter.literal(Type::V128, u128::from_le_bytes(lanes));
            }
            _ => {}
        }
        for arg in args[..op.arity()].iter_mut().rev().filter(|arg| **arg == Value::NONE) {
            *arg = self.pop();
        }
        if matches!(op, Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem) {
            self.check_division(op, ty, args[0], args[1]);
        }
        Ok(self.emitter.builder.add(Inst { op, ty, result, args, imm: 0 }))
    }

    fn check_division(&mut self, op: Op, ty: Type, a: Value, b: Value) {
        let emitter = &mut self.emitter;
        let known = emitter.builder.function().constant(b);
        if known.is_none_or(|divisor| divisor == 0) {
            emitter.require_with(Cond::Ne, b, 0, Trap::DivideByZero);
        }
        if op == Op::Sdiv && known.is_none_or(|divisor| divisor == -1) {
            let not_least = emitter.builder.binary_with(Op::Xor, a, 1 << (ty.bits() - 1));
            let not_minus_one = emitter.builder.binary_with(Op::Add, b, 1);
            let safe = emitter.builder.binary(Op::Or, not_least, not_minus_one);
            emitter.require_with(Cond::Ne, safe, 0, Trap::Overflow);
        }
    }

    /// Does a saturating conversion, after checks that it will not have to saturate.
    fn convert_or_trap(&mut self, saturating: u16) -> Value {
        let ((op, Typing { ty, result, .. }), value) = (OPERATIONS[&saturating], self.pop());
        let end = 2f64.powi(result.bits() as i32 - i32::from(op == Op::Ftos));
        let least = if op == Op::Ftos { -end } else { 0.0 };
        // Where the number just below the least does not exist, nothing lies between the two.
        let below = if ty == Type::F32 { (least as f32 - 1.0).into() } else { least - 1.0 };
        let emitter = &mut self.emitter;
        let [below, end] = [below, end].map(|bound| {
            emitter.builder.constant(
                ty,
                if ty == Type::F32 {
                    (bound as f32).to_bits().into()
                } else {
                    bound.to_bits() as i64
                },
            )
        });
        let above = if op == Op::Ftou || (ty, result) == (Type::F64, Type::W32) {
            Op::Flt
        } else {
            Op::Fle
        };
        let tests = [
            (Op::Feq, value, value, Trap::Conversion),
            (above, below, value, Trap::Overflow),
            (Op::Flt, value, end, Trap::Overflow),
        ];
        for (test, a, b, trap) in tests {
            let holds = emitter.builder.binary(test, a, b);
            emitter.require_with(Cond::Ne, holds, 0, trap);
        }
        emitter.builder.convert(op, value, result)
    }
}
