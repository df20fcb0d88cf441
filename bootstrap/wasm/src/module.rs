//! Puts the sections of a module together.

use std::fmt;

use radc_ril::{Hook, Linkage, Program, Type};
use rayon::prelude::*;
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    FunctionSection, GlobalSection, GlobalType, ImportSection, MemorySection, MemoryType, Module,
    NameMap, NameSection, RefType, TableSection, TableType, TypeSection, ValType,
};

use crate::encode::{Context, encode};
use crate::memory::{Memory, STACK_SIZE};
use crate::symbols::{Symbols, signature};

/// How to write a module.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Leave out the name section.
    pub strip: bool,
}

/// The program's data does not fit a 32-bit memory.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the program's statics and constants need more than the 4 GiB that wasm32 has")
    }
}

impl std::error::Error for TooLarge {}

pub(crate) fn value_type(ty: Type) -> ValType {
    match ty {
        Type::W8 | Type::W16 | Type::W32 => ValType::I32,
        Type::W64 => ValType::I64,
        Type::F32 => ValType::F32,
        Type::F64 => ValType::F64,
        Type::V128 => ValType::V128,
    }
}

/// Writes a legalised program as a module.
pub fn emit(program: &Program, options: &Options) -> Result<Vec<u8>, TooLarge> {
    let (symbols, memory) = (Symbols::new(program), Memory::new(program)?);
    let check_failed = program.hook(Hook::CheckFailed).map(|id| symbols.indices[id]);
    let context = Context { symbols: &symbols, memory: &memory, check_failed };
    let functions = symbols.functions.par_iter().map(|&id| &program.functions[id]);
    let bodies: Vec<Vec<u8>> =
        functions.filter(|f| !f.blocks.is_empty()).map(|f| encode(f, &context)).collect();

    let mut module = Module::new();
    add_declarations(&mut module, program, &symbols);
    add_storage(&mut module, program, &symbols, &memory);
    module.section(&exports(program, &symbols));
    if !symbols.table.is_empty() {
        let indices = symbols.table.iter().map(|&id| symbols.indices[id]).collect();
        let offset = ConstExpr::i32_const(1);
        module.section(ElementSection::new().active(None, &offset, Elements::Functions(indices)));
    }
    let mut code = CodeSection::new();
    bodies.iter().for_each(|body| _ = code.raw(body));
    module.section(&code);
    module.section(&memory.segments(program, &symbols));
    if !options.strip {
        module.section(&names(program, &symbols));
    }
    Ok(module.finish())
}

/// Adds the types, the imports and the types of the functions.
fn add_declarations(module: &mut Module, program: &Program, symbols: &Symbols) {
    let mut types = TypeSection::new();
    for (params, results) in &symbols.signatures {
        let [params, results] = [params, results].map(|list| list.iter().copied().map(value_type));
        types.ty().function(params, results);
    }
    let (mut imports, mut functions) = (ImportSection::new(), FunctionSection::new());
    for &id in &symbols.functions {
        let function = &program.functions[id];
        let ty = symbols.signature_index(&signature(function));
        if let Linkage::Import { module, name } = &function.linkage {
            imports.import(module, name, EntityType::Function(ty));
        } else {
            functions.function(ty);
        }
    }
    module.section(&types).section(&imports).section(&functions);
}

/// Adds the table, the memory and the stack pointer.
fn add_storage(module: &mut Module, program: &Program, symbols: &Symbols, memory: &Memory) {
    if symbols.has_indirect_calls || !symbols.table.is_empty() {
        let size = symbols.table.len() as u64 + 1;
        module.section(TableSection::new().table(TableType {
            element_type: RefType::FUNCREF,
            table64: false,
            minimum: size,
            maximum: Some(size),
            shared: false,
        }));
    }
    module.section(MemorySection::new().memory(MemoryType {
        minimum: memory.pages,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    }));
    let stack_pointer = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    let mut globals = GlobalSection::new();
    globals.global(stack_pointer, &ConstExpr::i32_const(STACK_SIZE as i32));
    for &(_, id) in &program.exported_data {
        let address = ConstExpr::i32_const(memory.addresses[id] as i32);
        globals.global(GlobalType { mutable: false, ..stack_pointer }, &address);
    }
    module.section(&globals);
}

fn exports(program: &Program, symbols: &Symbols) -> ExportSection {
    let mut exports = ExportSection::new();
    exports.export("memory", ExportKind::Memory, 0);
    if let Some(entry) = program.entry {
        exports.export("_start", ExportKind::Func, symbols.indices[entry]);
    } else {
        // A library's host resets it after a panic.
        exports.export("__stack_pointer", ExportKind::Global, 0);
    }
    for (index, (name, _)) in (1..).zip(&program.exported_data) {
        exports.export(name, ExportKind::Global, index);
    }
    for (id, function) in &program.functions {
        if let Linkage::Export(name) = &function.linkage {
            exports.export(name, ExportKind::Func, symbols.indices[id]);
        }
    }
    exports
}

fn names(program: &Program, symbols: &Symbols) -> NameSection {
    let mut functions = NameMap::new();
    for (index, &id) in (0..).zip(&symbols.functions) {
        functions.append(index, &program.functions[id].name);
    }
    let mut section = NameSection::new();
    section.functions(&functions);
    section
}
