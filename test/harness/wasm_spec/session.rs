//! Builds and runs the program for one module and its commands.

use radc_emulator::{Program, Streams};
use radc_lift::{Emitter, Instance};
use radc_lower::Std;
use radc_ril::{Alias, Data, DataId, Op, Type, Value};
use wasmparser::ExternalKind;
use wast::{WastExecute, WastRet};

use crate::script::spectest;
use crate::tally::{Mode, Tally};
use crate::values;

const TRAP_STATUS: i32 = 134;
const WRITE: i64 = 64;
/// A step that ends writes its number and its count of results, then each result, in this many bytes.
const FIELD: usize = 16;
const MAX_RESULTS: usize = 1000;

pub enum Expectation<'a> {
    Success,
    Values(Vec<WastRet<'a>>),
    Trap(&'a str),
}

/// A command, or with no action, the instantiation.
pub struct Step<'a> {
    pub offset: usize,
    pub action: Option<WastExecute<'a>>,
    pub expected: Expectation<'a>,
}

pub struct Session<'a> {
    pub bytes: Vec<u8>,
    pub steps: Vec<Step<'a>>,
}

impl Step<'_> {
    /// The index of the export that it acts on.
    fn subject(&self, instance: &Instance) -> Option<u32> {
        match self.action.as_ref()? {
            WastExecute::Invoke(invoke) => instance.export(invoke.name, ExternalKind::Func),
            WastExecute::Get { global, .. } => instance.export(global, ExternalKind::Global),
            WastExecute::Wat(_) => None,
        }
    }

    fn emit(&self, emitter: &mut Emitter, subject: Option<u32>) -> Vec<Value> {
        match (&self.action, subject) {
            (Some(WastExecute::Invoke(invoke)), Some(function)) => {
                let args = invoke
                    .args
                    .iter()
                    .map(values::argument)
                    .map(|(ty, bits)| emitter.literal(ty, bits));
                let args: Vec<Value> = args.collect();
                emitter.call(function, &args).to_vec()
            }
            (Some(_), global) => vec![emitter.global(global.expect("the script names an export"))],
            (None, _) => {
                emitter.instantiate();
                Vec::new()
            }
        }
    }

    /// `outcome` is the bits of the results, or the trap's message.
    fn judge(&self, outcome: Result<Vec<u128>, &str>) -> Result<(), String> {
        match (&self.expected, outcome) {
            (Expectation::Success, Ok(_)) => Ok(()),
            (Expectation::Values(expected), Ok(found))
                if expected.len() == found.len()
                    && expected
                        .iter()
                        .zip(&found)
                        .all(|(want, &bits)| values::matches(want, bits)) =>
            {
                Ok(())
            }
            // Some messages end in an index, which ours do not give.
            (Expectation::Trap(wanted), Err(message))
                if message.contains(wanted.trim_end_matches(|c: char| !c.is_alphabetic())) =>
            {
                Ok(())
            }
            (_, Ok(found)) => Err(format!("gave {found:x?}")),
            (_, Err(message)) => Err(format!("stopped with `{message}`")),
        }
    }
}

impl Session<'_> {
    /// Writes a loop over the steps, whose counter outlives a trap.
    fn drive(&self, emitter: &mut Emitter, subjects: Vec<Option<u32>>, record: DataId) {
        let builder = &mut emitter.builder;
        let (next, done, record) =
            (builder.block(), builder.block(), builder.data_address(record, 0));
        let cases: Vec<_> =
            (1..=self.steps.len() as i64).map(|number| (number, builder.block())).collect();
        builder.switch_to(next);
        let last = builder.load(Op::Load, Type::W32, record, 0, Alias::ANY);
        let number = builder.binary_with(Op::Add, last, 1);
        builder.store(Type::W32, record, 0, number, Alias::ANY);
        builder.switch(number, &cases, done);
        for ((step, subject), (_, block)) in self.steps.iter().zip(subjects).zip(cases) {
            emitter.builder.switch_to(block);
            let results = step.emit(emitter, subject);
            let builder = &mut emitter.builder;
            let count = builder.constant(Type::W32, results.len() as i64);
            builder.store(Type::W32, record, 4, count, Alias::ANY);
            for (field, &result) in (1..).zip(&results) {
                builder.store(
                    builder.type_of(result),
                    record,
                    field * FIELD as i32,
                    result,
                    Alias::ANY,
                );
            }
            let [call, stream, size] = [WRITE, 1, ((results.len() + 1) * FIELD) as i64]
                .map(|n| builder.constant(Type::W64, n));
            builder.call(Op::Ecall, &[call, stream, record, size], &[Type::W64]);
            builder.jump(next, &[]);
        }
        emitter.builder.switch_to(done);
    }

    fn build(&self, mode: Mode) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut instance = Instance::new(&self.bytes, mode.target(), &spectest)?;
        let subjects = self.steps.iter().map(|step| step.subject(&instance)).collect();
        let size = ((MAX_RESULTS + 1) * FIELD) as u32;
        let record =
            instance.program.data.push(Data { size, align: 16, writable: true, ..Data::default() });
        let mut program = instance
            .finish(Std::Folder("lib".into()), |emitter| self.drive(emitter, subjects, record))?;
        let verify = std::env::var_os("RADC_VERIFY").is_some();
        let options = radc_opt::Options { optimise: mode.optimise, verify, limit: None };
        radc_opt::optimise(&mut program, &options);
        radc_opt::legalise(&mut program, &options)?;
        Ok(radc_rv64::emit(&program, &radc_rv64::Options { optimise: mode.optimise, strip: true }))
    }

    pub fn run(&self, mode: Mode, tally: &mut Tally) {
        let Some(first) = self.steps.first() else { return };
        let exit = self
            .build(mode)
            .and_then(|elf| Ok(Program::load(&elf)?.run_past(TRAP_STATUS, Streams::Capture)?));
        let exit = match exit {
            Ok(exit) => exit,
            Err(error) => return tally.record(first.offset, Err(error.to_string())),
        };
        let mut fields = exit
            .stdout
            .as_chunks::<FIELD>()
            .0
            .iter()
            .map(|&field| u128::from_le_bytes(field))
            .peekable();
        let errors = String::from_utf8_lossy(&exit.stderr);
        let mut traps = errors.lines();
        for (number, step) in (1..).zip(&self.steps) {
            let outcome = match fields.next_if(|&head| head as u32 == number) {
                Some(head) => Ok(fields.by_ref().take((head >> 32) as u32 as usize).collect()),
                None => Err(traps.next().unwrap_or("no word")),
            };
            tally.record(step.offset, step.judge(outcome));
        }
    }
}
