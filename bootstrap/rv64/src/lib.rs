//! The RV64 back end: legalised RIL to a static Linux executable, an object file, a bare-metal
//! image or assembly text.
//!
//! Data is placed first ([`layout`]). Then each function, in parallel, goes through
//!
//! | Stage | Gives |
//! |---|---|
//! | [`select`] | machine instructions on virtual registers, with estimated frequencies |
//! | [`allocate`] | a place for each value at each point, and the regions that need a frame |
//! | [`rewrite`] | runs of real instructions, with moves, prologues and epilogues |
//! | [`arrange`] | one list of instructions, hot paths falling through |
//! | [`configure`] | the settings of the vector unit |
//! | [`object`](mod@object) | bytes, with branches at their shortest |
//!
//! and [`link`] and [`elf`] make the file, with [`dwarf`] for a debugger, or [`relocatable`] does.
//! With `RADC_VERIFY=1` in the environment, each register
//! allocation is checked.

mod abi;
mod allocate;
mod arrange;
mod configure;
mod dwarf;
mod elf;
mod frequency;
mod isa;
mod layout;
mod link;
mod machine;
mod materialise;
mod object;
mod relocatable;
mod rewrite;
mod schedule;
mod select;
#[cfg(test)]
mod tests;
mod text;

use std::cell::RefCell;

use cranelift_entity::EntityRef;
use radc_activity::Activity;
use radc_ril::{FuncId, Hook, Program};
use rayon::prelude::*;

use crate::object::Object;
use isa::{Inst, Opcode, RegSet};
use layout::Layout;
pub use relocatable::{Container, instruction, link_bare, object_file};
use rewrite::Code;

/// How to build.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Leave out the symbol table.
    pub strip: bool,
    /// Spend time on hoisting, tail calls, copied tails and the registers of callees.
    pub optimise: bool,
}

/// Builds an executable. The program must have no imports. If it has its sources, so has the file.
pub fn emit(program: &Program, options: &Options) -> Vec<u8> {
    let is_whole = program.functions.values().all(|function| !function.blocks.is_empty());
    assert!(is_whole, "an executable has no imports");
    let mut layout = Layout::new(program);
    let assemble = |insts: &[Inst], code: &Code| {
        (Object::assemble(insts, code.label_count, &code.tables), code.notes.clone())
    };
    let (mut objects, notes): (Vec<_>, Vec<_>) =
        compile(program, options, Some(&layout), assemble).into_iter().unzip();
    let image = link::link(program, &mut layout, &mut objects);
    let debug = dwarf::sections(program, &image.addresses, objects.iter().zip(&notes));
    elf::executable(program, &layout, &image, options.strip, &debug).expect("names hold no NUL")
}

/// Builds position-independent code, as text for GNU as. It differs from an executable's only in
/// how it reaches data and constants.
pub fn assembly(program: &Program, options: &Options) -> String {
    let list = |insts: &[Inst], code: &Code| text::Listing {
        insts: insts.to_vec(),
        tables: code.tables.clone(),
    };
    text::Assembly::new(program, compile(program, options, None, list)).to_string()
}

/// What the compilation of one function knows of the whole.
struct Context<'a> {
    program: &'a Program,
    /// Absent for relocatable code.
    layout: Option<&'a Layout>,
    /// By function, the registers that a call of it may change.
    clobbers: Vec<RegSet>,
    check_failed: Option<FuncId>,
    optimise: bool,
    verify: bool,
}

/// The buffers of all stages, which each thread reuses.
#[derive(Default)]
struct Pipeline {
    selection: select::Buffers,
    function: machine::Function,
    allocator: allocate::Allocator,
    code: Code,
    arranger: arrange::Arranger,
}

thread_local! {
    static PIPELINE: RefCell<Pipeline> = RefCell::default();
}

/// Compiles every function, and keeps what `finish` makes of its instructions.
fn compile<T: Default + Send>(
    program: &Program,
    options: &Options,
    layout: Option<&Layout>,
    finish: impl Fn(&[Inst], &Code) -> T + Sync,
) -> Vec<T> {
    let mut context = Context {
        program,
        layout,
        clobbers: vec![abi::CALLER_SAVED; program.functions.len()],
        check_failed: program.hook(Hook::CheckFailed),
        optimise: options.optimise,
        verify: cfg!(test) || std::env::var_os("RADC_VERIFY").is_some_and(|value| value == "1"),
    };
    let mut results: Vec<T> = program.functions.keys().map(|_| T::default()).collect();
    for wave in schedule::waves(program, options.optimise) {
        let compile = |&id: &FuncId| {
            PIPELINE.with_borrow_mut(|pipeline| {
                let activity = Activity::start("select", &program.functions[id].name);
                pipeline.run(&context, id, &activity);
                activity.enter("object");
                (finish(&pipeline.arranger.insts, &pipeline.code), pipeline.clobbers())
            })
        };
        let compiled: Vec<_> = wave.par_iter().map(compile).collect();
        for (id, (result, clobbers)) in wave.into_iter().zip(compiled) {
            (results[id.index()], context.clobbers[id.index()]) = (result, clobbers);
        }
    }
    results
}

impl Pipeline {
    fn run(&mut self, context: &Context, id: FuncId, activity: &Activity) {
        select::select(context, id, &mut self.selection, &mut self.function);
        activity.enter("allocate");
        let allocation = self.allocator.allocate(&mut self.function);
        activity.enter("rewrite");
        let name = &context.program.functions[id].name;
        rewrite::rewrite(context, name, &self.function, allocation, &mut self.code);
        activity.enter("arrange");
        self.arranger.arrange(&mut self.code, context.optimise);
        if context.program.target.features.vectors {
            activity.enter("configure");
            configure::configure(&mut self.arranger.insts, &self.code);
        }
    }

    /// The caller-saved registers that the function just compiled may change before it returns.
    fn clobbers(&self) -> RegSet {
        let function = &self.function;
        let mut changed = RegSet::EMPTY;
        for (block, run) in (0..function.blocks.len() as u32).zip(&self.code.runs) {
            if matches!(
                function.insts[function.exit(block) as usize].op,
                Opcode::Abort | Opcode::Unreachable
            ) {
                continue;
            }
            let edges = function.blocks[block as usize].edges.range();
            let edges = edges.map(|edge| &self.code.runs[function.blocks.len() + edge]);
            for inst in std::iter::once(run)
                .chain(edges)
                .flat_map(|run| &self.code.insts[run.insts.range()])
            {
                changed |= RegSet::of(inst.rd);
            }
            for inst in &function.insts[function.blocks[block as usize].insts.range()] {
                if inst.op.has_call() {
                    changed |= function.calls[inst.imm as usize].clobbers;
                }
            }
        }
        changed & abi::CALLER_SAVED
    }
}
