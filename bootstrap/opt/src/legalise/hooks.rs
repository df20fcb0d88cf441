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

    /// Replaces the lacking operations that `wanted` picks. Any that has no body stays as it is, and
    /// the first such is the error.
    pub fn substitute(
        &self,
        function: &mut Function,
        wanted: impl Fn(Op) -> bool,
    ) -> Result<(), Inst> {
        let mut missing = None;
        crate::edit::rewrite(function, |cursor, value| {
            let inst = cursor.function[value];
            if self.target.supports(inst.op, inst.ty) || !wanted(inst.op) {
                return false;
            }
            let body = self.bodies.iter().find(|body| (body.0, body.1) == (inst.op, inst.ty));
            let Some(&(_, _, body)) = body else {
                missing.get_or_insert(inst);
                return false;
            };
            let callee = cursor.add(Inst::function(self.target.pointer(), body));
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
            true
        });
        missing.map_or(Ok(()), Err)
    }
}
