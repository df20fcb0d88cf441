//! References, tables, and the instructions on whole stretches of memory, most of which the runtime does.

use radc_ril::{Alias, Cond, Op, Type, Value};
use wasmparser::Operator;

use super::Translator;
use crate::emitter::VOLATILE;
use crate::runtime::{Routine, Trap};

impl Translator<'_> {
    /// The address of an item of a table.
    pub(super) fn table_slot(&mut self, table: u32, index: Value, trap: Trap) -> Value {
        let [items, length] = self.emitter.slice(self.emitter.state.tables[table as usize]);
        self.emitter.require(Cond::Ult, index, length, trap);
        let builder = &mut self.emitter.builder;
        let index = builder.unary(Op::Index, index);
        let offset = builder.binary_with(Op::Shl, index, 3);
        builder.binary(Op::Add, items, offset)
    }

    fn table_address(&mut self, table: u32) -> Value {
        self.emitter.builder.data_address(self.emitter.state.tables[table as usize], 0)
    }

    /// Translates the instruction if it is one of these.
    pub(super) fn bulk_instruction(&mut self, operator: &Operator) -> bool {
        let result = match *operator {
            Operator::RefFunc { function_index } => self.emitter.reference(function_index),
            Operator::RefIsNull => {
                let reference = self.pop();
                self.emitter.builder.binary_with(Op::Eq, reference, 0)
            }
            Operator::TableSize { table } => {
                self.emitter.slice(self.emitter.state.tables[table as usize])[1]
            }
            Operator::TableGet { table } => {
                let index = self.pop();
                let slot = self.table_slot(table, index, Trap::Table);
                self.emitter.builder.load(Op::Load, Type::W64, slot, 0, Alias::ANY)
            }
            Operator::TableGrow { table } => {
                let ([value, count], table) = (self.pop_many(), self.table_address(table));
                self.emitter.routine(Routine::TableGrow, &[table, value, count])[0]
            }
            Operator::MemorySize { .. } => self.emitter.routine(Routine::MemorySize, &[])[0],
            Operator::MemoryGrow { .. } => {
                let pages = self.pop();
                self.emitter.routine(Routine::MemoryGrow, &[pages])[0]
            }
            _ => return self.bulk_effect(operator),
        };
        self.stack.push(result);
        true
    }

    fn bulk_effect(&mut self, operator: &Operator) -> bool {
        let state = self.emitter.state;
        match *operator {
            Operator::TableSet { table } => {
                let [index, value] = self.pop_many();
                let slot = self.table_slot(table, index, Trap::Table);
                self.emitter.builder.store(Type::W64, slot, 0, value, VOLATILE);
            }
            Operator::TableFill { table } => {
                let ([into, value, count], table) = (self.pop_many(), self.table_address(table));
                self.emitter.checked_routine(
                    Routine::TableFill,
                    &[table, into, value, count],
                    Trap::Table,
                );
            }
            Operator::TableCopy { dst_table, src_table } => {
                let range = self.pop_many();
                self.emitter.copy_to_table(dst_table, range, state.tables[src_table as usize]);
            }
            Operator::TableInit { elem_index, table } => {
                let range = self.pop_many();
                self.emitter.copy_to_table(table, range, state.elements[elem_index as usize]);
            }
            Operator::MemoryInit { data_index, .. } => {
                let range = self.pop_many();
                self.emitter.copy_to_memory(range, state.data[data_index as usize]);
            }
            Operator::MemoryCopy { .. } | Operator::MemoryFill { .. } => {
                let is_copy = matches!(operator, Operator::MemoryCopy { .. });
                let args: [Value; 3] = self.pop_many();
                self.emitter.checked_routine(
                    if is_copy { Routine::MemoryCopy } else { Routine::MemoryFill },
                    &args,
                    Trap::Memory,
                );
            }
            Operator::ElemDrop { elem_index } => {
                self.emitter.drop_segment(state.elements[elem_index as usize])
            }
            Operator::DataDrop { data_index } => {
                self.emitter.drop_segment(state.data[data_index as usize])
            }
            _ => return false,
        }
        true
    }
}
