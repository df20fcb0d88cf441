//! Turns the operations that a target lacks into calls to their portable bodies.

use radc_ril::{FuncId, Function, Hook, Inst, Op, Program, Target, Type};

/// The portable bodies of a program.
pub struct Hooks {
    pub target: Target,
    bodies: Vec<(Op, Type, FuncId)>,
}

impl Hooks {
    pub fn new(program: &Program) -> Hooks {
        let bodies = program.hooks.iter().filter_map(|&(hook, id)| match hook {
            Hook::Op(op, ty) => Some((op, ty, id)),
            Hook::CheckFailed | Hook::Backtrace => None,
        });
        Hooks { target: program.target, bodies: bodies.collect() }
    }

    /// Replaces the lacking operations that `wanted` picks. Fails at one that has no body.
    pub fn substitute(
        &self,
        function: &mut Function,
        wanted: impl Fn(Op) -> bool,
    ) -> Result<(), Inst> {
        crate::edit::rewrite_insts(function, |cursor, value| {
            let inst = cursor.function[value];
            if self.target.supports(inst.op, inst.ty) || !wanted(inst.op) {
                return Ok(false);
            }
            let body = self.bodies.iter().find(|body| (body.0, body.1) == (inst.op, inst.ty));
            let callee = cursor.add(Inst::function(self.target.pointer(), body.ok_or(inst)?.2));
            let mut operands = [&[callee], inst.operands()].concat();
            // `fill` ignores all but the low bits of its byte, but its body takes a `u8`.
            if inst.op == Op::Fill {
                operands[2] = cursor.add(Inst::unary(Op::Zext, Type::W8, operands[2]));
            }
            let call = cursor.function.new_call(Op::Call, &operands, &[]);
            let call = cursor.add(call);
            if inst.op.has_result() {
                cursor.function[value] = Inst::leaf(Op::Result, inst.result, 0);
                cursor.function.call_mut(call).results.push(value);
            }
            Ok(true)
        })
    }
}
