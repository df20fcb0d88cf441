//! Makes a program keep a trail of its calls, for `std::rt::backtrace` to print at a panic.
//!
//! This runs after the optimiser, so an inlined call and a check that holds cost nothing. Each
//! remaining call pushes the offset of a ready text, with a line for each function that is active
//! at that point of the source, and pops it afterwards. No engine has to walk its stack.

use std::fmt::Write;
use std::mem::take;

use radc_ril::debug::{Origin, Position};
use radc_ril::{
    Alias, Block, Data, DataId, Edge, Exit, FuncId, Function, Hook, Inst, Op, Program, Site, Type,
    Value,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::edit::{Cursor, rewrite};

/// Frames of 16 bytes fill the largest stack that we run on before they fill the trail.
const CAPACITY: u32 = 1 << 22;
/// The trail is a count of bytes in use, and then one entry for each call.
const ENTRY_SIZE: u32 = 4;
/// The code that runs before `main` and after a panic is left out.
const HIDDEN: [&str; 2] = ["std::rt::", "std::sys::"];

/// What each function needs to know of the program.
struct Tracer<'a> {
    pointer: Type,
    trail: DataId,
    check_failed: Option<FuncId>,
    files: &'a [String],
}

/// A constant that is to hold the offset of a text.
type Mention = (Value, String);

/// Adds the trail to a program that was lowered with positions. Any other stays as it is.
pub fn add_backtraces(program: &mut Program) {
    let (Some(install), Some(entry)) = (program.hook(Hook::Backtrace), program.entry) else {
        return;
    };
    let pointer = program.target.pointer();
    let size = ENTRY_SIZE * (CAPACITY + 1);
    let trail = program.data.push(Data { size, align: 4, writable: true, ..Data::default() });
    let files = program.sources.as_ref().map_or(&[][..], |sources| &sources.files);
    let tracer = Tracer { pointer, trail, check_failed: program.hook(Hook::CheckFailed), files };
    let functions = program.functions.values_mut().into_slice();
    let mentions: Vec<_> = functions.par_iter_mut().map(|f| tracer.instrument(f)).collect();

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
    let size = bytes.len() as u32;
    let texts = program.data.push(Data { size, align: 1, bytes, ..Data::default() });

    let start = &mut program.functions[entry];
    start.follow(Value::NONE);
    let operands = [
        Inst::function(pointer, install),
        Inst::data(pointer, trail, 0),
        Inst::constant(Type::W32, CAPACITY.into()),
        Inst::data(pointer, texts, 0),
    ];
    let operands = operands.map(|operand| start.add(operand));
    let call = start.new_call(Op::Call, &operands, &[]);
    let call = start.add(call);
    start[Block::ENTRY].insts.insert(0, call);
}

impl Tracer<'_> {
    fn instrument(&self, function: &mut Function) -> Vec<Mention> {
        let mut mentions = Vec::new();
        if function.debug.is_none() {
            return mentions;
        }
        if let Some(check_failed) = self.check_failed {
            function
                .blocks
                .keys()
                .for_each(|block| self.open_checks(function, block, check_failed));
        }
        rewrite(function, |cursor, value| {
            let is_call = cursor.function[value].op == Op::Call;
            let origin = cursor.function.debug.as_deref().filter(|_| is_call);
            let text = origin.map(|origin| self.describe(&cursor.function.name, origin, value));
            let Some(text) = text.filter(|text| !text.is_empty()) else { return false };
            mentions.push((self.surround(cursor, value), text));
            true
        });
        mentions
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

    /// Adds a call between a push and a pop. Gives the constant that is pushed.
    fn surround(&self, cursor: &mut Cursor, call: Value) -> Value {
        let store = |to, offset, value| Inst::store(Type::W32, to, offset, value, Alias::ANY);
        let trail = cursor.add(Inst::data(self.pointer, self.trail, 0));
        let used = cursor.add(Inst::load(Op::Load, Type::W32, trail, 0, Alias::ANY));
        let mut index = cursor.binary_with(Op::And, used, (ENTRY_SIZE * (CAPACITY - 1)).into());
        if self.pointer != Type::W32 {
            index = cursor.add(Inst::convert(Op::Index, Type::W32, self.pointer, index));
        }
        let entry = cursor.binary(Op::Add, trail, index);
        let text = cursor.constant(Type::W32, 0);
        cursor.add(store(entry, ENTRY_SIZE as i32, text));
        let deeper = cursor.binary_with(Op::Add, used, ENTRY_SIZE.into());
        cursor.add(store(trail, 0, deeper));
        cursor.function[cursor.block].insts.push(call);
        cursor.add(store(trail, 0, used));
        text
    }

    /// A line for the function that holds a value, and one for each that it was inlined into.
    fn describe(&self, outermost: &str, origin: &Origin, value: Value) -> String {
        let mut text = String::new();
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
        line(outermost, site);
        text
    }
}
