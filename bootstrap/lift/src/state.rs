//! The data behind a module's functions, globals, tables and segments, and the code that sets it up.

use radc_ril::{Data, DataId, FuncId, Program, Relocation, Symbol, Type, Value};

use crate::emitter::Emitter;
use crate::module::{Constant, Mode, Module};
use crate::runtime::{Routine, Trap};

/// A reference to a function points to its code's address and, here, its type's id.
pub const TYPE_ID_OFFSET: i32 = 8;
/// A table and a segment both start with a slice: a pointer and, here, a length.
pub const LENGTH_OFFSET: i32 = 8;
/// The room for each value that a call passes in memory.
pub const PASSED_SIZE: u32 = 16;
const WORD: u32 = 8;
const SLICE_SIZE: u32 = 16;
const TABLE_SIZE: u32 = 24;

/// The datum of each thing that has one, by its index in the module.
pub struct State {
    pub references: Vec<DataId>,
    pub globals: Vec<DataId>,
    pub tables: Vec<DataId>,
    pub elements: Vec<DataId>,
    pub data: Vec<DataId>,
    /// The arguments and results that do not fit in registers.
    pub passed: DataId,
    /// A `std::wasm::Function` for each function with a body.
    pub names: DataId,
}

fn datum(size: u32, bytes: Vec<u8>, relocations: Vec<Relocation>) -> Data {
    Data {
        name: String::new(),
        size,
        align: if size >= 16 { 16 } else { WORD },
        writable: false,
        bytes,
        relocations,
    }
}

fn pointer(offset: u32, symbol: Symbol) -> Relocation {
    Relocation { offset, symbol, addend: 0 }
}

/// A pointer followed by a number.
fn pair(symbol: Symbol, number: usize) -> Data {
    datum(SLICE_SIZE, [[0; 8], (number as u64).to_le_bytes()].concat(), vec![pointer(0, symbol)])
}

pub fn add_bytes(program: &mut Program, bytes: &[u8]) -> DataId {
    program.data.push(Data { align: WORD, ..datum(bytes.len() as u32, bytes.to_vec(), Vec::new()) })
}

fn add_writable(program: &mut Program, data: Data) -> DataId {
    program.data.push(Data { writable: true, ..data })
}

impl State {
    pub fn new(module: &Module, program: &mut Program) -> State {
        let references = (0..).zip(&module.functions).map(|(index, &ty)| {
            let id = module.type_ids[ty as usize] as usize;
            program.data.push(pair(Symbol::Function(FuncId::from_u32(index)), id))
        });
        let references: Vec<DataId> = references.collect();
        let reference = |at: u32, constant: &Constant| match *constant {
            Constant::Function(index) => {
                Some(pointer(at * WORD, Symbol::Data(references[index as usize])))
            }
            Constant::Bits(_) => None,
        };
        let globals = module.globals.iter().map(|global| {
            let bits = if let Constant::Bits(bits) = global.first { bits } else { 0 };
            let (size, pointer) = (global.ty.size(), reference(0, &global.first));
            add_writable(
                program,
                datum(
                    size,
                    bits.to_le_bytes()[..size as usize].to_vec(),
                    pointer.into_iter().collect(),
                ),
            )
        });
        let globals = globals.collect();
        let elements = module.elements.iter().map(|(_, items)| {
            let pointers = (0..).zip(items).filter_map(|(at, item)| reference(at, item)).collect();
            let contents =
                program.data.push(datum(items.len() as u32 * WORD, Vec::new(), pointers));
            add_writable(program, pair(Symbol::Data(contents), items.len()))
        });
        let elements = elements.collect();
        let data = module.data.iter().map(|(_, bytes)| {
            let contents = add_bytes(program, bytes);
            add_writable(program, pair(Symbol::Data(contents), bytes.len()))
        });
        let data = data.collect();
        let mut zeroed = |size: u32| add_writable(program, datum(size, Vec::new(), Vec::new()));
        let tables = module.tables.iter().map(|_| zeroed(TABLE_SIZE)).collect();
        let longest = module.types.iter().map(|ty| ty.params().len().max(ty.results().len())).max();
        let passed = zeroed(longest.unwrap_or(0) as u32 * PASSED_SIZE);
        State { references, globals, tables, elements, data, passed, names: names(module, program) }
    }
}

fn names(module: &Module, program: &mut Program) -> DataId {
    let (mut text, mut bytes, mut pointers) = (Vec::new(), Vec::new(), Vec::new());
    let symbol = Symbol::Data(program.data.next_key());
    for index in module.imported_functions.len() as u32..module.functions.len() as u32 {
        let (name, at) = (module.function_name(index), bytes.len() as u32);
        pointers.push(pointer(at, Symbol::Function(FuncId::from_u32(index))));
        pointers.push(Relocation { offset: at + WORD, symbol, addend: text.len() as i32 });
        bytes.extend([[0; 8], [0; 8], (name.len() as u64).to_le_bytes()].concat());
        text.extend(name.bytes());
    }
    add_bytes(program, &text);
    program.data.push(datum(bytes.len() as u32, bytes, pointers))
}

impl Emitter<'_> {
    /// Makes the memory and the tables, fills them from the active segments, and runs the start function.
    pub fn instantiate(&mut self) {
        let (module, state) = (self.module, self.state);
        let limits = |this: &mut Self, least: u64, most: Option<u64>| {
            [least, most.unwrap_or(u32::MAX.into())]
                .map(|limit| this.builder.constant(Type::W32, limit as i64))
        };
        if let Some(memory) = module.memory {
            let limits = limits(self, memory.initial, memory.maximum);
            self.routine(Routine::MemoryCreate, &limits);
        }
        for (table, &id) in module.tables.iter().zip(&state.tables) {
            let ([least, most], table) =
                (limits(self, table.initial, table.maximum), self.builder.data_address(id, 0));
            self.routine(Routine::TableCreate, &[table, least, most]);
        }
        let elements = module
            .elements
            .iter()
            .map(|(mode, items)| (*mode, items.len(), true))
            .zip(&state.elements);
        let data =
            module.data.iter().map(|(mode, bytes)| (*mode, bytes.len(), false)).zip(&state.data);
        for ((mode, count, is_table), &segment) in elements.chain(data) {
            if let Mode::Active { into, offset } = mode {
                let range =
                    [offset.into(), 0, count as i64].map(|n| self.builder.constant(Type::W32, n));
                if is_table {
                    self.copy_to_table(into, range, segment)
                } else {
                    self.copy_to_memory(range, segment)
                }
            }
            if mode != Mode::Passive {
                self.drop_segment(segment);
            }
        }
        module.start.map(|function| self.call(function, &[]));
    }

    /// `table.init` or `table.copy`; `range` is where to, where from and how many.
    pub(crate) fn copy_to_table(
        &mut self,
        table: u32,
        [into, from, count]: [Value; 3],
        source: DataId,
    ) {
        let (table, [items, length]) =
            (self.builder.data_address(self.state.tables[table as usize], 0), self.slice(source));
        self.checked_routine(
            Routine::TableCopy,
            &[table, into, from, count, items, length],
            Trap::Table,
        );
    }

    /// `memory.init`.
    pub(crate) fn copy_to_memory(&mut self, [into, from, count]: [Value; 3], source: DataId) {
        let [bytes, length] = self.slice(source);
        self.checked_routine(
            Routine::MemoryInit,
            &[into, from, count, bytes, length],
            Trap::Memory,
        );
    }

    pub(crate) fn drop_segment(&mut self, segment: DataId) {
        let zero = self.builder.constant(Type::W32, 0);
        self.write(segment, LENGTH_OFFSET, zero);
    }
}
