//! Sorts a script's commands by the module that they act on, and provides the `spectest` imports.

use radc_lift::{Instance, Provided};
use wasmparser::{FuncType, Import, Parser, Payload, RefType, TypeRef, ValType};
use wast::lexer::Lexer;
use wast::parser::{self, ParseBuffer};
use wast::token::Id;
use wast::{QuoteWat, Wast, WastDirective, WastExecute};

use crate::session::{Expectation, Session, Step};
use crate::tally::{Mode, Tally};

/// The module that scripts may import from.
pub fn spectest(import: &Import, function: Option<&FuncType>) -> Result<Provided, String> {
    use ValType::{F32, F64, I32, I64};
    let print = |params: &[ValType]| {
        function
            .filter(|ty| ty.params() == params && ty.results().is_empty())
            .map(|_| Provided::Stub(0))
    };
    let global = |wanted: ValType, bits: u128| {
        matches!(import.ty, TypeRef::Global(ty) if ty.content_type == wanted && !ty.mutable)
            .then_some(Provided::Global(bits))
    };
    let limits = |least: u64, most: Option<u64>, size: u64, limit: u64| {
        (least <= size && most.is_none_or(|most| most >= limit))
            .then_some(Provided::Limits(size, Some(limit)))
    };
    let provided = match (import.module, import.name, import.ty) {
        ("spectest", "print", _) => print(&[]),
        ("spectest", "print_i32", _) => print(&[I32]),
        ("spectest", "print_i64", _) => print(&[I64]),
        ("spectest", "print_f32", _) => print(&[F32]),
        ("spectest", "print_f64", _) => print(&[F64]),
        ("spectest", "print_i32_f32", _) => print(&[I32, F32]),
        ("spectest", "print_f64_f64", _) => print(&[F64, F64]),
        ("spectest", "global_i32", _) => global(I32, 666),
        ("spectest", "global_i64", _) => global(I64, 666),
        ("spectest", "global_f32", _) => global(F32, 666.6f32.to_bits().into()),
        ("spectest", "global_f64", _) => global(F64, 666.6f64.to_bits().into()),
        ("spectest", "table", TypeRef::Table(ty)) if ty.element_type == RefType::FUNCREF => {
            limits(ty.initial, ty.maximum, 10, 20)
        }
        ("spectest", "memory", TypeRef::Memory(ty)) if !ty.shared => {
            limits(ty.initial, ty.maximum, 1, 2)
        }
        ("spectest", "table" | "memory", _) => None,
        _ => return Err("unknown import".to_owned()),
    };
    provided.ok_or_else(|| "incompatible import type".to_owned())
}

/// A module of the script, and whether it is linked with another.
struct Defined<'a> {
    id: Option<Id<'a>>,
    session: Session<'a>,
    /// It imports from another instance, or another that may have changed it imports from it.
    is_linked: bool,
}

struct Script<'a> {
    mode: Mode,
    modules: Vec<Defined<'a>>,
    /// Each registered name, with its module.
    registered: Vec<(&'a str, usize)>,
    tally: Tally,
}

pub fn run(text: &str, mode: Mode) -> Tally {
    let mut lexer = Lexer::new(text);
    lexer.allow_confusing_unicode(true);
    let buffer = ParseBuffer::new_with_lexer(lexer).expect("the script scans");
    let wast: Wast = parser::parse(&buffer).expect("the script parses");
    let mut script =
        Script { mode, modules: Vec::new(), registered: Vec::new(), tally: Tally::default() };
    wast.directives.into_iter().for_each(|directive| script.take(directive));
    for module in script.modules.iter().filter(|module| !module.session.steps.is_empty()) {
        module.session.run(mode, &mut script.tally);
    }
    script.tally
}

impl<'a> Script<'a> {
    fn find(&self, id: Option<Id>) -> usize {
        self.modules
            .iter()
            .rposition(|module| id.is_none() || module.id == id)
            .expect("the module is defined")
    }

    /// The registered modules that one imports from, each with whether it could then be changed.
    fn providers(&self, bytes: &[u8]) -> Vec<(usize, bool)> {
        let sections =
            Parser::new(0).parse_all(bytes).flatten().filter_map(|payload| match payload {
                Payload::ImportSection(imports) => Some(imports.into_imports().flatten()),
                _ => None,
            });
        let providers = sections.flatten().filter_map(|import| {
            let &(_, provider) =
                self.registered.iter().rfind(|(name, _)| *name == import.module)?;
            let changes = match import.ty {
                TypeRef::Global(ty) => ty.mutable,
                ty => !matches!(ty, TypeRef::Func(_)),
            };
            Some((provider, changes))
        });
        providers.collect()
    }

    fn define(&mut self, mut module: QuoteWat<'a>, offset: usize, expected: Expectation<'a>) {
        let (id, bytes) =
            (module.name(), module.encode().expect("a module that is to run is well formed"));
        let providers = self.providers(&bytes);
        providers
            .iter()
            .for_each(|&(provider, changes)| self.modules[provider].is_linked |= changes);
        self.modules.push(Defined {
            id,
            session: Session { bytes, steps: Vec::new() },
            is_linked: !providers.is_empty(),
        });
        self.add(self.modules.len() - 1, Step { offset, action: None, expected });
    }

    fn add(&mut self, module: usize, step: Step<'a>) {
        match self.modules[module].is_linked {
            true => self.tally.skipped += 1,
            false => self.modules[module].session.steps.push(step),
        }
    }

    fn execute(&mut self, action: WastExecute<'a>, offset: usize, expected: Expectation<'a>) {
        let module = match action {
            WastExecute::Wat(module) => {
                self.define(QuoteWat::Wat(module), offset, expected);
                // A module that fails to instantiate does not become the current one.
                let failed = self.modules.pop().expect("it was just defined");
                return failed.session.run(self.mode, &mut self.tally);
            }
            WastExecute::Invoke(ref invoke) => self.find(invoke.module),
            WastExecute::Get { module, .. } => self.find(module),
        };
        self.add(module, Step { offset, action: Some(action), expected });
    }

    /// Checks that a module is refused, if need be with this message.
    fn refuse(&mut self, mut module: QuoteWat, offset: usize, message: Option<&str>) {
        let Ok(bytes) = module.encode() else { return self.tally.passed += 1 };
        if message.is_some() && !self.providers(&bytes).is_empty() {
            return self.tally.skipped += 1;
        }
        // An unknown import must not stand in for the fault that the script has in mind.
        let anything = |import: &Import, _: Option<&FuncType>| {
            Ok(match import.ty {
                TypeRef::Func(_) => Provided::Stub(0),
                TypeRef::Global(_) => Provided::Global(0),
                _ => Provided::Limits(0, None),
            })
        };
        let outcome = match Instance::new(
            &bytes,
            self.mode.target(),
            if message.is_some() { &spectest } else { &anything },
        ) {
            Ok(_) => Err("the module was accepted".to_owned()),
            Err(error) if message.is_some_and(|message| !error.message.contains(message)) => {
                Err(error.to_string())
            }
            Err(_) => Ok(()),
        };
        self.tally.record(offset, outcome);
    }

    fn take(&mut self, directive: WastDirective<'a>) {
        let offset = directive.span().offset();
        match directive {
            WastDirective::Module(module) => self.define(module, offset, Expectation::Success),
            WastDirective::Register { name, module, .. } => {
                self.registered.push((name, self.find(module)))
            }
            WastDirective::Invoke(invoke) => {
                self.execute(WastExecute::Invoke(invoke), offset, Expectation::Success)
            }
            WastDirective::AssertReturn { exec, results, .. } => {
                self.execute(exec, offset, Expectation::Values(results))
            }
            WastDirective::AssertTrap { exec, message, .. } => {
                self.execute(exec, offset, Expectation::Trap(message))
            }
            WastDirective::AssertExhaustion { call, message, .. } => {
                self.execute(WastExecute::Invoke(call), offset, Expectation::Trap(message));
            }
            WastDirective::AssertInvalid { module, .. }
            | WastDirective::AssertMalformed { module, .. } => {
                self.refuse(module, offset, None);
            }
            WastDirective::AssertUnlinkable { module, message, .. } => {
                self.refuse(QuoteWat::Wat(module), offset, Some(message))
            }
            _ => {
                self.tally.record(offset, Err("this kind of command is beyond wasm 2.0".to_owned()))
            }
        }
    }
}
