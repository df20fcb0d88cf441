//! Disarms calls that do not have their callee's signature.
//!
//! A cast of a function pointer can make one, and folding then turns it into a direct call, which
//! no back end could emit. It goes to address 0 instead, and so traps if it is ever made.

use radc_ril::{Function, Inst, Op, Program, Type, Value};

/// Looks at the calls that have become direct since the last time. `program` gives the signatures.
pub fn disarm(function: &mut Function, program: &Program) {
    for index in 0..function.calls.len() {
        let call = &function.calls[index];
        // A call that has been inlined is left empty.
        let Some(&address) = call.operands.first().filter(|_| !call.fits) else { continue };
        if function[address].op != Op::Function {
            continue;
        }
        let callee = &program.functions[function[address].func_id()];
        let have = |values: &[Value], types: &[Type]| {
            values.iter().map(|&value| function.type_of(value)).eq(types.iter().copied())
        };
        if have(call.args(), &callee.params) && have(&call.results, &callee.results) {
            function.calls[index].fits = true;
        } else {
            function.calls[index].operands[0] =
                function.add(Inst::constant(program.target.pointer(), 0));
        }
    }
}

/// Does so for each function of a program.
pub fn disarm_all(program: &mut Program) {
    for id in program.functions.keys() {
        let mut function = program.take_body(id);
        disarm(&mut function, program);
        program.functions[id] = function;
    }
}
