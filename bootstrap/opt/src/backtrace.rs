//! Makes a program keep a trail of its calls, for `std::rt::backtrace` to print at a panic.
//!
//! This runs after the optimiser, so an inlined call and a check that holds cost nothing, and no
//! engine has to walk its stack. The trail has an entry for each active call: the offset of a ready
//! text, with a line for each function that is active at that point of the source. A variable, the
//! top, points to the last entry.
//!
//! A function reads the top once, before its first call, to find its own entry. Before each call it
//! fills that entry and makes it the top. So nothing need be undone afterwards, unless the program
//! can also end between calls, as it does on Linux at a bad address.

use std::fmt::Write;
use std::mem::take;

use cranelift_entity::SecondaryMap;
use radc_ril::debug::Position;
use radc_ril::{
    Alias, Block, Cfg, Data, DataId, Dominators, Edge, Exit, FuncId, Function, Hook, Inst, Op, Os,
    Program, Relocation, Site, Symbol, Type, Value,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::edit::{Cursor, rewrite};

/// Deeper calls share the last entry. Frames of 16 bytes fill 64 MiB of stack before that.
const CAPACITY: u32 = 1 << 22;
const ENTRY_SIZE: u32 = 4;
/// The code that runs before `main` and after a panic is left out.
const HIDDEN: [&str; 2] = ["std::rt::", "std::sys::"];

/// What each function needs to know of the program.
struct Tracer<'a> {
    pointer: Type,
    trail: DataId,
    top: DataId,
    /// The functions that never panic, where no other end prints the trail.
    quiet: Option<SecondaryMap<FuncId, bool>>,
    check_failed: Option<FuncId>,
    files: &'a [String],
}

/// What a function has read of the trail.
#[derive(Clone, Copy)]
struct Entries {
    callers: Value,
    own: Value,
}

/// A constant that is to hold the offset of a text.
type Mention = (Value, String);

/// Adds the trail to a program that was lowered with positions. Any other stays as it is, and so
/// does one for bare metal.
pub fn add_backtraces(program: &mut Program) {
    let install = program.hook(Hook::Backtrace).filter(|_| program.target.os != Os::None);
    let (Some(install), Some(entry)) = (install, program.entry) else { return };
    let pointer = program.target.pointer();
    let variable = |size| Data { size, align: pointer.size(), writable: true, ..Data::default() };
    let trail = program.data.push(variable(ENTRY_SIZE * (CAPACITY + 1)));
    let relocations = vec![Relocation { offset: 0, symbol: Symbol::Data(trail), addend: 0 }];
    let top = program.data.push(Data { relocations, ..variable(pointer.size()) });
    let quiet = (program.target.os != Os::Linux).then(|| quiet_functions(program));
    let files = program.sources.as_ref().map_or(&[][..], |sources| &sources.files);
    let check_failed = program.hook(Hook::CheckFailed);
    let tracer = Tracer { pointer, trail, top, quiet, check_failed, files };
    let functions = program.functions.values_mut().into_slice();
    let mentions = functions.par_iter_mut().map(|function| tracer.instrument(function)).collect();
    let texts = program.data.push(gather_texts(functions, mentions));

    let start = &mut program.functions[entry];
    start.follow(Value::NONE);
    let mut operands = vec![start.add(Inst::function(pointer, install))];
    operands.extend([trail, top, texts].map(|data| start.add(Inst::data(pointer, data, 0))));
    let call = start.new_call(Op::Call, &operands, &[]);
    let call = start.add(call);
    start[Block::ENTRY].insts.insert(0, call);
}

/// Joins the texts, each once and before a NUL, and gives the constants their offsets.
fn gather_texts(functions: &mut [Function], mentions: Vec<Vec<Mention>>) -> Data {
    let (mut bytes, mut offsets) = (Vec::new(), FxHashMap::default());
    for (function, mentions) in functions.iter_mut().zip(mentions) {
        for (constant, text) in mentions {
            function[constant].imm = *offsets.entry(text).or_insert_with_key(|text| {
                let offset = bytes.len() as i64;
                bytes.extend(text.bytes().chain([0]));
                offset
            });
        }
    }
    Data { size: bytes.len() as u32, align: 1, bytes, ..Data::default() }
}

/// The functions that reach no check and no call through a pointer, which is how a panic prints
/// the trail.
fn quiet_functions(program: &Program) -> SecondaryMap<FuncId, bool> {
    let (mut callers, mut loud) = (SecondaryMap::<FuncId, Vec<FuncId>>::new(), Vec::new());
    for (id, function) in &program.functions {
        for &value in function.blocks.values().flat_map(|block| &block.insts) {
            match (function[value].op, function.direct_callee(value)) {
                (Op::Call, Some(callee)) => callers[callee].push(id),
                (Op::Call | Op::Check, _) => loud.push(id),
                _ => {}
            }
        }
    }
    let mut quiet = SecondaryMap::with_default(true);
    while let Some(id) = loud.pop() {
        quiet[id] = false;
        loud.append(&mut callers[id]);
    }
    quiet
}

impl Tracer<'_> {
    fn instrument(&self, function: &mut Function) -> Vec<Mention> {
        let mut mentions = Vec::new();
        if function.blocks.is_empty() {
            return mentions;
        }
        if let Some(check_failed) = self.check_failed {
            for block in function.blocks.keys() {
                self.open_checks(function, block, check_failed);
            }
        }
        let entries = self.read_top(function);
        rewrite(function, |cursor, call| {
            let is_traced = self.is_traced(cursor.function, call);
            let Some(entries) = entries[cursor.block].filter(|_| is_traced) else { return false };
            let text = self.describe(cursor.function, call);
            if text.is_empty() {
                self.set_top(cursor, entries.callers);
                return false;
            }
            let offset = cursor.constant(Type::W32, 0);
            mentions.push((offset, text));
            cursor.add(Inst::store(Type::W32, entries.own, 0, offset, Alias::ANY));
            self.set_top(cursor, entries.own);
            cursor.function[cursor.block].insts.push(call);
            if self.quiet.is_none() && !is_last(cursor.function, cursor.block) {
                let callers = cursor.binary_with(Op::Add, entries.own, -i64::from(ENTRY_SIZE));
                self.set_top(cursor, callers);
            }
            true
        });
        mentions
    }

    fn is_traced(&self, function: &Function, value: Value) -> bool {
        let is_quiet = |callee| self.quiet.as_ref().is_some_and(|quiet| quiet[callee]);
        function[value].op == Op::Call && !function.direct_callee(value).is_some_and(is_quiet)
    }

    fn set_top(&self, cursor: &mut Cursor, entry: Value) {
        let top = cursor.add(Inst::data(self.pointer, self.top, 0));
        cursor.add(Inst::store(self.pointer, top, 0, entry, Alias::ANY));
    }

    /// Gives each block with a call its entries. They are read in the nearest dominator that no
    /// call can come before, so a path without calls reads nothing.
    fn read_top(&self, function: &mut Function) -> SecondaryMap<Block, Option<Entries>> {
        let mut entries = SecondaryMap::new();
        let calls =
            |&block: &Block| function[block].insts.iter().any(|&it| self.is_traced(function, it));
        let callers: Vec<Block> = function.blocks.keys().filter(calls).collect();
        if callers.is_empty() {
            return entries;
        }
        let (mut follows_call, mut unvisited) =
            (SecondaryMap::<Block, bool>::new(), callers.clone());
        while let Some(block) = unvisited.pop() {
            let targets = function[block].exit.edges().iter().map(|edge| edge.target);
            unvisited.extend(targets.filter(|&it| !std::mem::replace(&mut follows_call[it], true)));
        }
        let dominators = Dominators::new(&Cfg::new(function));
        let mut readers = SecondaryMap::<Block, Option<Block>>::new();
        for &block in dominators.preorder() {
            let parent = dominators.parent(block).filter(|_| follows_call[block]);
            readers[block] = parent.map_or(Some(block), |parent| readers[parent]);
        }
        for block in callers {
            let Some(reader) = readers[block] else { continue };
            let read = *entries[reader].get_or_insert_with(|| self.read_entries(function, reader));
            entries[block] = Some(read);
        }
        entries
    }

    fn read_entries(&self, function: &mut Function, block: Block) -> Entries {
        let rest = take(&mut function[block].insts);
        function.follow(rest.first().copied().unwrap_or(Value::NONE));
        let (cursor, pointer) = (&mut Cursor { function, block }, self.pointer);
        let top = cursor.add(Inst::data(pointer, self.top, 0));
        let callers = cursor.add(Inst::load(Op::Load, pointer, top, 0, Alias::ANY));
        let last = cursor.add(Inst::data(pointer, self.trail, (ENTRY_SIZE * CAPACITY) as i32));
        let mut has_room = cursor.binary(Op::Ult, callers, last);
        if pointer != Type::W32 {
            has_room = cursor.add(Inst::convert(Op::Index, Type::W32, pointer, has_room));
        }
        let step = cursor.binary_with(Op::Shl, has_room, ENTRY_SIZE.ilog2().into());
        let own = cursor.binary(Op::Add, callers, step);
        function[block].insts.extend(rest);
        Entries { callers, own }
    }

    /// Turns each check of a block into a branch to a call, which can then be traced.
    fn open_checks(&self, function: &mut Function, first: Block, check_failed: FuncId) {
        let (mut block, exit) = (first, take(&mut function[first].exit));
        for value in take(&mut function[first].insts) {
            let inst = function[value];
            if inst.op != Op::Check {
                function[block].insts.push(value);
                continue;
            }
            function.follow(value);
            let [passed, failed] = [(); 2].map(|()| function.add_block());
            let [a, b, site] = inst.args;
            let edges = [passed, failed].map(Edge::to);
            function[block].exit = Exit::Branch { cond: inst.cond(), operands: [a, b], edges };
            let callee = function.add(Inst::function(self.pointer, check_failed));
            let reason = function.add(Inst::constant(Type::W32, inst.reason() as i64));
            let call = function.new_call(Op::Call, &[callee, reason, site], &[]);
            function.append(failed, call);
            if let Some(origin) = &mut function.debug {
                origin.exits[passed] = std::mem::replace(&mut origin.exits[block], origin.current);
            }
            block = passed;
        }
        function[block].exit = exit;
    }

    /// A line for the function that holds a value, and one for each that it was inlined into.
    fn describe(&self, function: &Function, value: Value) -> String {
        let mut text = String::new();
        let Some(origin) = &function.debug else { return text };
        let mut line = |name: &str, site: Site| {
            if site.line != 0 && !HIDDEN.iter().any(|prefix| name.starts_with(prefix)) {
                let file = &self.files[site.file as usize];
                _ = writeln!(text, "    in {name} at {file}:{}", site.line);
            }
        };
        let Position { mut site, mut scope } = origin.values[value];
        while scope != 0 {
            let around = &origin.scopes[scope as usize];
            if let Some((name, call)) = &around.call {
                line(name, site);
                site = *call;
            }
            scope = around.parent;
        }
        line(&function.name, site);
        text
    }
}

/// Whether a block leads only to the program's end.
fn is_last(function: &Function, block: Block) -> bool {
    function[block].exit == Exit::Unreachable
}
