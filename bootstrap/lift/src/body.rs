//! Translates the body of one function, validating each instruction just before.
//!
//! The operand stack holds RIL values, and locals are the builder's variables, so a block gets a
//! parameter only for a local that really differs between the ways into it.

mod control;
mod memory;
mod numeric;
mod tables;

use radc_ril::{Function, Tail, Value, Variable};
use wasmparser::{
    BinaryReader, FuncType, FuncValidator, FunctionBody, Operator, OperatorsReader, Result,
    ValidatorResources,
};

use self::control::Frame;
use crate::emitter::Emitter;
use crate::module::{literal, ril_type};
use crate::runtime::Trap;

struct Translator<'a> {
    emitter: Emitter<'a>,
    ty: &'a FuncType,
    locals: Vec<Variable>,
    stack: Vec<Value>,
    frames: Vec<Frame>,
    /// How many constructs have opened since the code became unreachable.
    skipped: u32,
}

pub fn translate<'a>(
    emitter: Emitter<'a>,
    ty: &'a FuncType,
    body: &FunctionBody,
    validator: &mut FuncValidator<ValidatorResources>,
) -> Result<Function> {
    let mut reader = body.get_binary_reader();
    validator.read_locals(&mut reader)?;
    let mut translator = Translator {
        emitter,
        ty,
        locals: Vec::new(),
        stack: Vec::new(),
        frames: Vec::new(),
        skipped: 0,
    };
    translator.declare_locals(validator);
    translator.open_function();
    let mut operators = OperatorsReader::new(reader);
    while !operators.eof() {
        let encoding = operators.get_binary_reader();
        let (operator, offset) = operators.read_with_offset()?;
        validator.op(offset, &operator)?;
        match translator.emitter.builder.is_open() {
            true => translator.instruction(operator, encoding)?,
            false => translator.skip(&operator),
        }
    }
    operators.finish()?;
    Ok(translator.emitter.builder.finish())
}

impl Translator<'_> {
    fn declare_locals(&mut self, validator: &FuncValidator<ValidatorResources>) {
        let params = self.emitter.receive(self.ty.params(), self.emitter.builder.params().into());
        for (index, ty) in (0..validator.len_locals())
            .filter_map(|index| validator.get_local_type(index))
            .enumerate()
        {
            let value =
                params.get(index).copied().unwrap_or_else(|| self.emitter.literal(ril_type(ty), 0));
            let variable = self.emitter.builder.variable(ril_type(ty));
            self.emitter.builder.write(variable, value);
            self.locals.push(variable);
        }
    }

    fn pop(&mut self) -> Value {
        self.stack.pop().expect("validation keeps the stack from running out")
    }

    /// Takes the top `N` values, the deepest first.
    fn pop_many<const N: usize>(&mut self) -> [Value; N] {
        let mut values = [(); N].map(|()| self.pop());
        values.reverse();
        values
    }

    /// Follows the nesting of code that cannot run.
    fn skip(&mut self, operator: &Operator) {
        match (operator, self.skipped) {
            (Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. }, _) => {
                self.skipped += 1
            }
            (Operator::Else, 0) => self.open_else(),
            (Operator::End, 0) => self.close(),
            (Operator::End, _) => self.skipped -= 1,
            _ => {}
        }
    }

    /// `encoding` is at the instruction's first byte.
    fn instruction(&mut self, operator: Operator, encoding: BinaryReader) -> Result<()> {
        let builder = &mut self.emitter.builder;
        match operator {
            Operator::LocalGet { local_index } => {
                self.stack.push(builder.read(self.locals[local_index as usize]))
            }
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                builder.write(self.locals[local_index as usize], self.stack[self.stack.len() - 1]);
                self.stack.pop_if(|_| matches!(operator, Operator::LocalSet { .. }));
            }
            Operator::GlobalGet { global_index } => {
                self.stack.push(self.emitter.global(global_index))
            }
            Operator::GlobalSet { global_index } => {
                let value = self.pop();
                self.emitter.write(self.emitter.state.globals[global_index as usize], 0, value);
            }
            Operator::Nop => {}
            Operator::Drop => _ = self.pop(),
            Operator::Select | Operator::TypedSelect { .. } => {
                let [yes, no, condition] = self.pop_many();
                self.stack.push(self.emitter.builder.select(condition, yes, no));
            }
            Operator::Unreachable => self.emitter.trap(Trap::Unreachable),
            Operator::Block { blockty } => self.open_block(blockty),
            Operator::Loop { blockty } => self.open_loop(blockty),
            Operator::If { blockty } => self.open_if(blockty),
            Operator::Else => self.open_else(),
            Operator::End => self.close(),
            Operator::Br { relative_depth } => self.jump(relative_depth),
            Operator::BrIf { relative_depth } => self.jump_if(relative_depth),
            Operator::BrTable { targets } => self.jump_by_table(&targets),
            Operator::Return => self.leave(),
            Operator::Call { function_index } => self.call(function_index, Tail::Forbidden),
            Operator::ReturnCall { function_index } => self.call(function_index, Tail::Required),
            Operator::CallIndirect { type_index, table_index } => {
                self.call_indirect(type_index, table_index, Tail::Forbidden)
            }
            Operator::ReturnCallIndirect { type_index, table_index } => {
                self.call_indirect(type_index, table_index, Tail::Required)
            }
            _ if let Some((ty, bits)) = literal(&operator) => {
                self.stack.push(self.emitter.literal(ty, bits))
            }
            _ if self.bulk_instruction(&operator) => {}
            _ => self.by_opcode(encoding)?,
        }
        Ok(())
    }

    /// The hundreds of numeric and memory instructions go by their opcodes, which the table of
    /// operations knows.
    fn by_opcode(&mut self, mut encoding: BinaryReader) -> Result<()> {
        let opcode = match encoding.read_u8()? {
            prefix @ 0xfc.. => u16::from(prefix) << 8 | encoding.read_var_u32()? as u16,
            opcode => opcode.into(),
        };
        if !self.memory_instruction(opcode, &mut encoding)? {
            self.numeric_instruction(opcode, &mut encoding)?;
        }
        Ok(())
    }
}
