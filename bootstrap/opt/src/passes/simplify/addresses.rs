//! Moves the constant part of an address into the offset of its load or store.

use cranelift_entity::EntityRef;
use radc_ril::{Arch, Form, Function, Inst, Op, Type, Value};

use super::Simplifier;
use crate::unit::Stage;

/// Offsets up to this fit an RV64 instruction.
const SMALL: i64 = 2000;
const MAX_DEPTH: u32 = 4;

/// Which values are used other than as the address of a load or store.
pub fn exposed(function: &Function) -> Vec<bool> {
    let mut exposed = vec![false; function.values.len()];
    for block in function.blocks.values() {
        for &inst in &block.insts {
            let is_access = matches!(function[inst].op.form(), Form::Load | Form::Store);
            function.operands(inst)[usize::from(is_access)..]
                .iter()
                .for_each(|used| exposed[used.index()] = true);
        }
        block.exit.for_each_use(|used| exposed[used.index()] = true);
    }
    exposed
}

impl Simplifier<'_> {
    /// The same access, from as plain a base as there is.
    pub(super) fn fold_offset(&mut self, mut access: Inst) -> Inst {
        let (address, offset) = (access.args[0], i64::from(access.offset()));
        let inst = self.function[address];
        let (base, constant) = match self.with_constant(address, Op::Add) {
            None if inst.op == Op::Data => {
                (self.number(inst.with_offset(0), None), inst.offset().into())
            }
            // wasm adds an offset without wrapping, so the base must be an address in its own right.
            Some((base, constant)) if self.target.arch == Arch::Wasm32 => {
                match self.function[base].op {
                    Op::Reserve => (base, constant),
                    _ if (0..SMALL).contains(&constant) && offset >= 0 => (base, constant),
                    _ => return access,
                }
            }
            Some(parts) => parts,
            None => (address, 0),
        };
        let offset = offset.saturating_add(constant);
        let (base, offset) = match (self.stage, self.target.arch, self.function[base].op) {
            (Stage::Late, Arch::Riscv64, Op::Add)
                if self.exposed.get(address.index()) == Some(&false) =>
            {
                self.split(base, offset, 1, 0).unwrap_or((base, offset))
            }
            _ => (base, offset),
        };
        if let Ok(offset) = i32::try_from(offset) {
            access = access.with_offset(offset);
            access.args[0] = base;
        }
        access
    }

    /// Finds a constant term in `value`. Gives `value` without it, and `offset + term * scale`.
    fn split(&mut self, value: Value, offset: i64, scale: i64, depth: u32) -> Option<(Value, i64)> {
        let inst = self.function[value];
        let [a, b, _] = inst.args;
        // Taking apart what a loop does not compute would only add work to it.
        let loops = &self.flow.loops;
        if depth == MAX_DEPTH
            || inst.is_leaf()
            || loops.innermost(self.home[value.index()]) != loops.innermost(self.block)
        {
            return None;
        }
        let moved = |term: i64| {
            Some(term.checked_mul(scale)?.checked_add(offset)?)
                .filter(|sum| (-SMALL..SMALL).contains(sum))
        };
        let constant =
            self.function.values.get(b).filter(|inst| inst.op == Op::Const).map(|inst| inst.imm);
        let (rest, offset) = match (inst.op, constant) {
            (Op::Add, Some(term)) => return Some((a, moved(term)?)),
            (Op::Add, None) => {
                return [(a, b), (b, a)].into_iter().find_map(|(kept, other)| {
                    let (rest, offset) = self.split(other, offset, scale, depth + 1)?;
                    Some((self.binary(Op::Add, kept, rest), offset))
                });
            }
            (Op::Shl, Some(count @ ..32)) => {
                self.split(a, offset, scale.checked_mul(1 << count)?, depth + 1)?
            }
            (Op::Mul, Some(factor)) => {
                self.split(a, offset, scale.checked_mul(factor)?, depth + 1)?
            }
            (Op::Index, _) => {
                // The sum is an index, so the addition can have overflowed only from a negative term.
                // What is left may be no index, but no later pass relies on that.
                let (rest, term) = self.with_constant(a, Op::Add)?;
                let offset = moved(term)
                    .filter(|_| term >= -1 || self.facts.range(rest).is_non_negative())?;
                return Some((self.make(Inst::unary(Op::Index, Type::W32, rest)), offset));
            }
            _ => return None,
        };
        Some((self.binary(inst.op, rest, b), offset))
    }
}
