//! Puts the sections of a module together.

use std::fmt;

use radc_activity::Activity;
use radc_ril::debug::Position;
use radc_ril::{FuncId, Hook, Linkage, Program, Type};
use rayon::prelude::*;
use wasm_encoder::{
    CodeSection, ConstExpr, CustomSection, ElementSection, Elements, Encode, EntityType,
    ExportKind, ExportSection, FunctionSection, GlobalSection, GlobalType, ImportSection,
    MemorySection, MemoryType, Module, NameMap, NameSection, RefType, Section, TableSection,
    TableType, TypeSection, ValType,
};

use crate::encode::{Body, Context, encode};
use crate::memory::{Memory, STACK_SIZE};
use crate::symbols::{Symbols, signature};

/// How to write a module.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Leave out the name section.
    pub strip: bool,
}

/// Engines agree to refuse a function of more bytes.
const MAX_BODY_SIZE: usize = 7_654_321;
const MAX_PARAMS: usize = 1000;

/// A part of the program is beyond what a module can hold.
#[derive(Clone, Debug)]
pub enum TooLarge {
    /// Its data.
    Data,
    /// The function of this name.
    Function(String),
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            TooLarge::Data => f.write_str(
                "the program's statics and constants need more than the 4 GiB that wasm32 has",
            ),
            TooLarge::Function(name) => write!(
                f,
                "`{name}` is too large a function: wasm engines take 7,654,321 bytes and 1,000 parameters"
            ),
        }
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

/// Names the source map of a module, by a URL from the module's own.
pub fn link_source_map(module: &mut Vec<u8>, url: &str) {
    let mut data = Vec::new();
    url.encode(&mut data);
    CustomSection { name: "sourceMappingURL".into(), data: data.into() }.append_to(module);
}

/// The offsets at which the code of places in the source starts, in ascending order, each with
/// its function.
pub type Sites = Vec<(u32, FuncId, Position)>;

/// The sites of the bodies of the last functions, which end at this offset of their module.
fn place_sites(ids: &[FuncId], bodies: &[Body], mut end: usize) -> Sites {
    let mut sites = Sites::new();
    for (&id, Body { bytes, sites: own }) in ids.iter().rev().zip(bodies.iter().rev()) {
        let start = end - bytes.len();
        sites.extend(own.iter().rev().map(|&(offset, site)| (start as u32 + offset, id, site)));
        // Its size stands before it, in seven bits to a byte.
        end = start - (bytes.len().ilog2() / 7 + 1) as usize;
    }
    sites.reverse();
    sites
}

/// Writes a legalised program as a module. Gives the sites of the functions that have positions.
pub fn emit(program: &Program, options: &Options) -> Result<(Vec<u8>, Sites), TooLarge> {
    let (symbols, memory) = (Symbols::new(program), Memory::new(program)?);
    let check_failed = program.hook(Hook::CheckFailed).map(|id| symbols.indices[id]);
    let context = Context { symbols: &symbols, memory: &memory, check_failed };
    let functions = symbols.functions.par_iter().map(|&id| &program.functions[id]);
    let bodies = functions.filter(|function| !function.blocks.is_empty()).map(|function| {
        let _activity = Activity::start("encode", &function.name);
        let body = Some(encode(function, &context)).filter(|body| {
            body.bytes.len() <= MAX_BODY_SIZE && function.params.len() <= MAX_PARAMS
        });
        body.ok_or_else(|| TooLarge::Function(function.name.clone()))
    });
    let bodies: Vec<Body> = bodies.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;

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
    bodies.iter().for_each(|body| _ = code.raw(&body.bytes));
    module.section(&code);
    let sites = place_sites(&symbols.functions, &bodies, module.len());
    module.section(&memory.segments(program, &symbols));
    if !options.strip {
        module.section(&names(program, &symbols));
    }
    Ok((module.finish(), sites))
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
