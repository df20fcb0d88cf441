//! The contract with `std::wasm`, and the linking of the parts of it that a module needs.

use std::{fs, io};

use radc_lower::{Input, Product, Std};
use radc_ril::{Function, Hook, Linkage, Op, Program, Type};
use rayon::prelude::*;

use crate::{Error, portable};

/// Where linear memory starts, and the most pages that it can have.
pub const MEMORY_BASE: i64 = 1 << 32;
pub const MAX_PAGES: u64 = (1 << 15) - 1;

/// The variants of `std::wasm::Trap` that translated code raises.
#[derive(Clone, Copy)]
pub enum Trap {
    Unreachable = 0,
    Memory,
    Table,
    UndefinedElement,
    NullElement,
    Signature,
    DivideByZero,
    Overflow,
    Conversion,
    Unaligned,
    NotShared = 11,
}

/// A function of the runtime that translated code calls.
#[derive(Clone, Copy)]
pub enum Routine {
    Start,
    CheckFailed,
    Exit,
    Preopen,
    MemoryCreate,
    MemorySize,
    MemoryGrow,
    MemoryCopy,
    MemoryFill,
    MemoryInit,
    MemoryWait,
    TableCreate,
    TableGrow,
    TableFill,
    TableCopy,
}

const I: Type = Type::W32;
const L: Type = Type::W64;

/// The path in `std::wasm`, the parameters and the results of each routine.
pub const ROUTINES: [(&str, &[Type], &[Type]); 15] = [
    ("start", &[L, L, I], &[]),
    ("checkFailed", &[I, L], &[]),
    ("wasi::procExit", &[I], &[]),
    ("wasi::descriptors::preopen", &[L, I, L, I], &[]),
    ("memory::create", &[I, I], &[]),
    ("memory::size", &[], &[I]),
    ("memory::grow", &[I], &[I]),
    ("memory::copy", &[I, I, I], &[I]),
    ("memory::fill", &[I, I, I], &[I]),
    ("memory::init", &[I, I, I, L, I], &[I]),
    ("memory::wait", &[L], &[]),
    ("table::create", &[L, I, I], &[]),
    ("table::grow", &[L, L, I], &[I]),
    ("table::fill", &[L, I, L, I], &[I]),
    ("table::copy", &[L, I, I, I, L, I], &[I]),
];

/// Stands for the function at this path of `std::wasm` until the program is linked.
pub fn declare(path: &str, params: Vec<Type>, results: Vec<Type>) -> Function {
    let name = format!("std::wasm::{path}");
    let linkage = Linkage::Import { module: String::new(), name: name.clone() };
    Function { linkage, ..Function::new(name, params, results) }
}

/// A program that reaches the functions that a module needs of `std`, and does nothing with them.
fn root_text(program: &Program) -> String {
    // The runtime has checks of its own.
    let named = program
        .reachable()
        .into_iter()
        .chain(program.hook(Hook::CheckFailed))
        .map(|id| &program.functions[id]);
    let mentions = named
        .filter(|function| function.blocks.is_empty())
        .map(|function| format!("keep({});\n", function.name));
    format!(
        "@noinline fn keep<T>(value: T) {{ }}\nfn main() {{\n{}}}\n",
        mentions.collect::<String>()
    )
}

fn compile(program: &Program, operations: &[(Op, Type)], std: Std) -> Result<Program, Error> {
    let unwritable =
        |error: io::Error| Error::new(format!("cannot write a temporary file: {error}"));
    let folder = tempfile::tempdir().map_err(unwritable)?;
    let root = folder.path().join("runtime.rad");
    fs::write(&root, root_text(program)).map_err(unwritable)?;
    let input = Input {
        root,
        packages: Vec::new(),
        std,
        target: program.target,
        product: Product::Program,
        files: Default::default(),
        debug: false,
    };
    let runtime =
        radc_lower::compile_with_operations(&input, operations).map(|(program, _)| program);
    runtime.map_err(|_| Error::new("`std::wasm` does not compile: see `radc check std.lib`"))
}

/// Compiles the runtime and joins it to a translated module.
pub fn link(program: &mut Program, std: Std) -> Result<(), Error> {
    let operations = portable::lacking(program);
    let mut runtime = compile(program, &operations, std)?;
    runtime.hooks.retain(|&(hook, _)| hook != Hook::CheckFailed);
    let (translated, target) = (program.functions.len(), program.target);
    program.absorb(runtime).map_err(|name| {
        let call = name.rsplit("::").next().unwrap_or_default();
        Error::new(format!("incompatible import type: the module's `{call}` is not WASI's"))
    })?;
    let bodies = program.hooks.extract_if(
        ..,
        |(hook, _)| matches!(*hook, Hook::Op(op, ty) if operations.contains(&(op, ty))),
    );
    let bodies = bodies
        .filter_map(
            |(hook, id)| if let Hook::Op(op, ty) = hook { Some(((op, ty), id)) } else { None },
        )
        .collect();
    let functions = &mut program.functions.values_mut().into_slice()[..translated];
    functions.par_iter_mut().for_each(|function| portable::rewrite(function, target, &bodies));
    Ok(())
}
