//! Makes a program keep a trail of its calls, for `std::rt::backtrace` to print at a panic.
//!
//! This runs after the optimiser, so an inlined call and a check that holds cost nothing, and no
//! engine has to walk its stack. The trail has an entry for each active call: the offset of a ready
//! text, with a line for each function that is active at that point of the source. A variable, the
//! top, points to the last entry.
//!
//! A function reads the top once, before its first call, to find its own entry. For each call it
//! fills that entry, and makes it the top while the call lasts.

use std::fmt::Write;
use std::mem::take;

use cranelift_entity::SecondaryMap;
use radc_ril::debug::{Position, Scope};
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
    check_failed: Option<FuncId>,
    files: &'a [String],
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
    let files = program.sources.as_ref().map_or(&[][..], |sources| &sources.files);
    let check_failed = program.hook(Hook::CheckFailed);
    let tracer = Tracer { pointer, trail, top, check_failed, files };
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

impl Tracer<'_> {
    fn instrument(&self, function: &mut Function) -> Vec<Mention> {
        let mut mentions = Vec::new();
        if function.debug.is_none() {
            return mentions;
        }
        if let Some(check_failed) = self.check_failed {
            for block in function.blocks.keys() {
                self.open_checks(function, block, check_failed);
            }
        }
        let entries = self.read_top(function);
        rewrite(function, |cursor, call| {
            let Function { name, debug: Some(origin), .. } = &*cursor.function else {
                return false;
            };
            let is_call = cursor.function[call].op == Op::Call;
            let Some(entry) = entries[cursor.block].filter(|_| is_call) else { return false };
            let text = describe_call(name, &origin.scopes, origin.values[call], self.files);
            if text.is_empty() {
                return false;
            }
            mentions.push((self.surround(cursor, call, entry), text));
            true
        });
        mentions
    }

    /// Adds a call, during which an entry is the top. Gives the constant that the entry holds.
    fn surround(&self, cursor: &mut Cursor, call: Value, entry: Value) -> Value {
        let offset = cursor.constant(Type::W32, 0);
        cursor.add(Inst::store(Type::W32, entry, 0, offset, Alias::ANY));
        self.set_top(cursor, entry);
        cursor.function[cursor.block].insts.push(call);
        let callers = cursor.binary_with(Op::Add, entry, -i64::from(ENTRY_SIZE));
        self.set_top(cursor, callers);
        offset
    }

    fn set_top(&self, cursor: &mut Cursor, entry: Value) {
        let top = cursor.add(Inst::data(self.pointer, self.top, 0));
        cursor.add(Inst::store(self.pointer, top, 0, entry, Alias::ANY));
    }

    /// Gives each block with a call the function's entry. That is found in the nearest dominator
    /// that no call can come before: so outside loops of calls, and on no path that has none.
    fn read_top(&self, function: &mut Function) -> SecondaryMap<Block, Option<Value>> {
        let mut entries = SecondaryMap::new();
        let calls =
            |&block: &Block| function[block].insts.iter().any(|&it| function[it].op == Op::Call);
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
            let read = *entries[reader].get_or_insert_with(|| self.next_entry(function, reader));
            entries[block] = Some(read);
        }
        entries
    }

    fn next_entry(&self, function: &mut Function, block: Block) -> Value {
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
        own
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
}

/// The lines of a backtrace for a position in a function: one for each call that is inlined there,
/// and one for the function itself.
pub fn describe_call(name: &str, scopes: &[Scope], position: Position, files: &[String]) -> String {
    let mut text = String::new();
    let mut line = |name: &str, site: Site| {
        if site.line != 0 && !HIDDEN.iter().any(|prefix| name.starts_with(prefix)) {
            _ = writeln!(text, "    in {name} at {}:{}", files[site.file as usize], site.line);
        }
    };
    let Position { mut site, mut scope } = position;
    while scope != 0 {
        let around = &scopes[scope as usize];
        if let Some((callee, call)) = &around.call {
            line(callee, site);
            site = *call;
        }
        scope = around.parent;
    }
    line(name, site);
    text
}
