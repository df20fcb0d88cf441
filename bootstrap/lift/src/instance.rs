//! A translated module, waiting for the code that drives it.

use radc_activity::Activity;
use radc_lower::Std;
use radc_ril::{Builder, DataId, FuncId, Function, Hook, Inline, Program, Target, Type};
use rayon::prelude::*;
use wasmparser::{ExternalKind, FuncType, FuncValidatorAllocations};

use crate::emitter::{Emitter, register_types};
use crate::module::{Host, Module};
use crate::runtime::{self, MAX_PAGES, ROUTINES, Routine};
use crate::state::{State, add_bytes};
use crate::{Error, Provided, body};

/// A module as RIL. Its functions have their indices as ids, and the runtime's routines follow.
pub struct Instance<'a> {
    /// The program so far.
    pub program: Program,
    module: Module<'a>,
    state: State,
}

/// The function with this index, with no blocks yet.
fn declare(module: &Module, index: u32) -> Function {
    let ty = module.function_type(index);
    let function = Function::new(
        module.function_name(index),
        register_types(ty.params()),
        register_types(ty.results()),
    );
    // A trap names the function that it happened in.
    Function { inline: Inline::Never, ..function }
}

fn imported(function: Function, provided: &Provided) -> Function {
    match provided {
        Provided::Runtime(path) => runtime::declare(path, function.params, function.results),
        Provided::Stub(result) => {
            let (types, mut builder) =
                (function.results.clone(), Builder::new(function, Type::W64));
            let results: Vec<_> =
                types.into_iter().map(|ty| builder.constant(ty, *result)).collect();
            builder.ret(&results);
            builder.finish()
        }
        Provided::Global(_) | Provided::Limits(..) => {
            unreachable!("a host provides the kind of thing that is imported")
        }
    }
}

impl<'a> Instance<'a> {
    /// Validates and translates a module. `host` binds each import, given its type if it is a function.
    pub fn new(bytes: &'a [u8], target: Target, host: Host) -> Result<Instance<'a>, Error> {
        let (module, bodies) = Module::read(bytes, host)?;
        let mut program = Program::new(target);
        let state = State::new(&module, &mut program);
        let first = module.imported_functions.len() as u32;
        let translated = bodies.into_par_iter().map_init(
            FuncValidatorAllocations::default,
            |allocations, (function, body)| {
                let index = function.index;
                let mut validator = function.into_validator(std::mem::take(allocations));
                let declared = declare(&module, index);
                let _activity = Activity::start("lift", &declared.name);
                let emitter = Emitter::new(declared, &module, &state, index - first);
                let translated =
                    body::translate(emitter, module.function_type(index), &body, &mut validator);
                *allocations = validator.into_allocations();
                translated.map_err(|error| Error {
                    function: Some(module.function_name(index)),
                    ..error.into()
                })
            },
        );
        let translated: Vec<_> = translated.collect();

        for (index, provided) in (0..).zip(&module.imported_functions) {
            program.functions.push(imported(declare(&module, index), provided));
        }
        for function in translated {
            program.functions.push(function?);
        }
        for (path, params, results) in ROUTINES {
            program.functions.push(runtime::declare(path, params.to_vec(), results.to_vec()));
        }
        if module.memory.is_some_and(|memory| memory.initial > MAX_PAGES) {
            return Err(Error::new("the module's memory starts above the limit of 2 GiB"));
        }
        program.hooks.push((Hook::CheckFailed, Emitter::routine_id(&module, Routine::CheckFailed)));
        Ok(Instance { program, module, state })
    }

    /// The index of the export with this name and kind.
    pub fn export(&self, name: &str, kind: ExternalKind) -> Option<u32> {
        let export =
            self.module.exports.iter().find(|export| export.name == name && export.kind == kind);
        export.map(|export| export.index)
    }

    /// The type of a function.
    pub fn function_type(&self, function: u32) -> &FuncType {
        self.module.function_type(function)
    }

    pub(crate) fn add_text(&mut self, text: &str) -> (DataId, usize) {
        (add_bytes(&mut self.program, text.as_bytes()), text.len())
    }

    /// Makes the whole program. It starts the runtime, runs what `drive` writes, and exits with 0.
    pub fn finish(mut self, std: Std, drive: impl FnOnce(&mut Emitter)) -> Result<Program, Error> {
        let start = Function::new("start".to_owned(), vec![Type::W64], Vec::new());
        let bodies = (self.module.functions.len() - self.module.imported_functions.len()) as u32;
        let mut emitter = Emitter::new(start, &self.module, &self.state, bodies);
        let builder = &mut emitter.builder;
        let args = [
            builder.params()[0],
            builder.data_address(self.state.names, 0),
            builder.constant(Type::W32, bodies.into()),
        ];
        emitter.routine(Routine::Start, &args);
        drive(&mut emitter);
        let success = emitter.builder.constant(Type::W32, 0);
        emitter.routine(Routine::Exit, &[success]);
        let entry: FuncId = self.program.functions.push(emitter.builder.finish());
        self.program.entry = Some(entry);
        runtime::link(&mut self.program, std)?;
        Ok(self.program)
    }
}
