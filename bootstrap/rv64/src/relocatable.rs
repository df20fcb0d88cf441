//! Position-independent code and its data as sections, which become an object file or are linked
//! for bare metal.
//!
//! All code is one section with the jump tables at its end, so only references to data and to
//! imports are left open. An import from the module `instruction` is made here: its name is one
//! instruction in hex, which works on the argument registers and is followed by a return.

mod bare;
mod file;

use cranelift_entity::{EntityRef, SecondaryMap};
use radc_ril::{Data, DataId, FuncId, Function, Linkage, Program, Symbol};

pub use bare::{Container, link_bare};
pub use file::object_file;

use crate::isa::{Inst, Opcode};
use crate::object::{JUMP_REACH, Object};
use crate::rewrite::{Code, Notes};
use crate::{Options, compile};

/// `jalr zero, 0(ra)`
const RETURN: u32 = 0x0000_8067;

/// The sections.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Text,
    ReadOnly,
    /// Read-only once the loader has filled in its pointers.
    Relocated,
    Writable,
    Zeroed,
}

const HOMES: [Home; 5] =
    [Home::Text, Home::ReadOnly, Home::Relocated, Home::Writable, Home::Zeroed];

#[derive(Clone, Default)]
struct Section {
    /// Empty for zeroed data.
    bytes: Vec<u8>,
    size: u64,
    align: u64,
}

impl Section {
    fn append(&mut self, size: u64, align: u64) -> u64 {
        self.align = self.align.max(align);
        let offset = self.size.next_multiple_of(align);
        self.size = offset + size;
        offset
    }
}

/// What an address is of.
#[derive(Clone, Copy)]
enum Target {
    Inside(Home, i64),
    Import(FuncId),
}

/// What a pair of instructions names, beside a function.
#[derive(Clone, Copy)]
enum Extra {
    Data(DataId, i32),
    /// This entry of the function's jump tables.
    Table(usize),
}

/// An assembled function, whose targets from the number of functions on are its extras.
#[derive(Default)]
struct Assembled {
    object: Object,
    notes: Option<Notes>,
    extras: Vec<Extra>,
    /// For each entry of its jump tables, the first entry of that table.
    table_starts: Vec<usize>,
}

/// An `auipc` and the instruction after it, which reach outside the code.
struct Fixup {
    offset: u64,
    target: Target,
    is_call: bool,
}

/// A program as sections.
struct Sections<'a> {
    program: &'a Program,
    sections: [Section; HOMES.len()],
    functions: Vec<Assembled>,
    /// The offset of each function in the code, and then of their end.
    offsets: Vec<u64>,
    /// The offset of each function's jump tables.
    tables: Vec<u64>,
    places: SecondaryMap<DataId, Option<(Home, u64)>>,
}

/// The instruction that an import stands for, if it is one.
pub fn instruction(function: &Function) -> Option<u32> {
    match &function.linkage {
        Linkage::Import { module, name } if module == "instruction" => {
            u32::from_str_radix(name, 16).ok()
        }
        _ => None,
    }
}

fn assemble(insts: &[Inst], code: &Code, function_count: usize) -> Assembled {
    let mut table_starts = Vec::new();
    let mut firsts = Vec::new();
    for table in &code.tables {
        firsts.push(table_starts.len());
        table_starts.resize(table_starts.len() + table.len(), table_starts.len());
    }
    let mut extras = Vec::new();
    let renumber = |&inst: &Inst| {
        extras.push(match inst.op {
            Opcode::DataAddress => {
                Extra::Data(DataId::from_u32(inst.imm as u32), inst.rs2.0 as i32)
            }
            Opcode::TableAddress => Extra::Table(firsts[inst.imm as usize]),
            _ => return inst,
        });
        Inst {
            op: Opcode::FunctionAddress,
            imm: (function_count + extras.len() - 1) as i32,
            ..inst
        }
    };
    let insts: Vec<Inst> = insts.iter().map(renumber).collect();
    Assembled {
        object: Object::assemble(&insts, code.label_count, &code.tables),
        notes: code.notes.clone(),
        extras,
        table_starts,
    }
}

fn home(data: &Data) -> Home {
    const LARGE: u32 = 512;
    match (data.writable, data.is_zero()) {
        (true, true) => Home::Zeroed,
        (false, true) if data.size > LARGE => Home::Zeroed,
        (true, false) => Home::Writable,
        (false, _) if data.relocations.is_empty() => Home::ReadOnly,
        (false, _) => Home::Relocated,
    }
}

impl<'a> Sections<'a> {
    /// Compiles a program, and places its code after `reserved` bytes.
    fn new(program: &'a Program, options: &Options, reserved: u64) -> Sections<'a> {
        let count = program.functions.len();
        let mut functions =
            compile(program, options, None, |insts, code| assemble(insts, code, count));
        let longest: u64 = functions.iter().map(|function| function.object.size() + 8).sum();
        let is_defined = |id: u32| !program.functions[FuncId::from_u32(id)].blocks.is_empty();
        if longest < JUMP_REACH as u64 {
            functions.iter_mut().for_each(|function| function.object.shrink_calls(is_defined));
        }

        let mut sections: [Section; HOMES.len()] = Default::default();
        let text = &mut sections[Home::Text as usize];
        text.append(reserved, 4);
        let mut place = |(source, function): (&Function, &Assembled)| {
            text.append(instruction(source).map_or(function.object.size(), |_| 8), 2)
        };
        let mut offsets: Vec<_> =
            program.functions.values().zip(&functions).map(&mut place).collect();
        offsets.push(text.size);
        let tables = functions
            .iter()
            .map(|function| text.append(4 * function.table_starts.len() as u64, 4))
            .collect();

        let mut places = SecondaryMap::new();
        for (id, data) in &program.data {
            let section = &mut sections[home(data) as usize];
            let offset = section.append(data.size.into(), data.align.into());
            if home(data) != Home::Zeroed {
                section.bytes.resize(offset as usize, 0);
                section.bytes.extend_from_slice(&data.bytes);
                section.bytes.resize(section.size as usize, 0);
            }
            places[id] = Some((home(data), offset));
        }
        Sections { program, sections, functions, offsets, tables, places }
    }

    /// What a debugger is told of each function.
    fn described(&self) -> impl Iterator<Item = (&Object, &Option<Notes>)> {
        self.functions.iter().map(|function| (&function.object, &function.notes))
    }

    fn place(&self, id: DataId) -> (Home, u64) {
        self.places[id].expect("every datum is placed")
    }

    fn target(&self, symbol: Symbol, addend: i32) -> Target {
        match symbol {
            Symbol::Function(id) => match &self.program.functions[id] {
                import if import.blocks.is_empty() && instruction(import).is_none() => {
                    Target::Import(id)
                }
                _ => Target::Inside(Home::Text, self.offsets[id.index()] as i64),
            },
            Symbol::Data(id) => {
                let (home, offset) = self.place(id);
                Target::Inside(home, offset as i64 + i64::from(addend))
            }
        }
    }

    /// Each pointer in the data: where it lies, and what it points to.
    fn pointers(&self) -> Vec<(Home, u64, Target)> {
        let of_datum = |(id, data): (DataId, &'a Data)| {
            let (home, offset) = self.place(id);
            data.relocations.iter().map(move |to| {
                (home, offset + u64::from(to.offset), self.target(to.symbol, to.addend))
            })
        };
        self.program.data.iter().flat_map(of_datum).collect()
    }

    /// What a number in a function's instructions stands for.
    fn target_in(&self, function: usize, number: u32) -> Target {
        let extra = (number as usize).checked_sub(self.functions.len());
        match extra.map(|extra| self.functions[function].extras[extra]) {
            None => self.target(Symbol::Function(FuncId::from_u32(number)), 0),
            Some(Extra::Data(id, addend)) => self.target(Symbol::Data(id), addend),
            Some(Extra::Table(entry)) => {
                Target::Inside(Home::Text, (self.tables[function] + 4 * entry as u64) as i64)
            }
        }
    }

    /// Writes a function's jump tables. An entry is a distance from its table's start.
    fn write_tables(&self, function: usize, text: &mut [u8]) {
        let Assembled { object, table_starts, .. } = &self.functions[function];
        let (code, tables) = (self.offsets[function], self.tables[function]);
        for (entry, (&label, &first)) in object.table_entries.iter().zip(table_starts).enumerate() {
            let to = code + u64::from(object.offset(label));
            let distance = to.wrapping_sub(tables + 4 * first as u64) as u32;
            text[tables as usize + 4 * entry..][..4].copy_from_slice(&distance.to_le_bytes());
        }
    }

    /// Writes the code for sections that start at these distances from it, and lists what it
    /// reaches outside itself.
    fn write_code(&mut self, starts: [u64; HOMES.len()]) -> Vec<Fixup> {
        let mut text = vec![0; self.sections[Home::Text as usize].size as usize];
        let mut fixups = Vec::new();
        for (index, (source, function)) in
            self.program.functions.values().zip(&self.functions).enumerate()
        {
            let offset = self.offsets[index];
            let room = &mut text[offset as usize..self.offsets[index + 1] as usize];
            if let Some(word) = instruction(source) {
                room.copy_from_slice([word, RETURN].map(u32::to_le_bytes).as_flattened());
                continue;
            }
            let target = |number| self.target_in(index, number);
            function.object.write(room, offset, |number| match target(number) {
                Target::Inside(home, offset) => starts[home as usize].wrapping_add_signed(offset),
                Target::Import(_) => offset,
            });
            for (at, op, number) in function.object.references() {
                let fixup = Fixup {
                    offset: offset + u64::from(at),
                    target: target(number),
                    is_call: op == Opcode::CallFunction,
                };
                fixups.extend(
                    (!matches!(fixup.target, Target::Inside(Home::Text, _))).then_some(fixup),
                );
            }
            self.write_tables(index, &mut text);
        }
        self.sections[Home::Text as usize].bytes = text;
        fixups
    }
}
