//! Gives each value that outlives its statement a local, and each stack slot a place in the frame.
//!
//! A linear scan over the layout: a value lives from its definition to its last use, or to the end
//! of a loop that uses it but does not define it. A parameter and its arguments get the same local
//! where they can, which removes the copy on their edge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::EntityRef;
use radc_ril::{Block, Function, Loops, Op, Type, Value};

use crate::stackify::Trees;

/// Engines refuse more than 50,000 locals, so values beyond this many live in the frame.
const MAX_LOCALS: usize = 40_000;
/// How many low indices, which are short, are then kept for the locals that reach the frame.
const SPARE_LOCALS: u32 = 8;
const NO_LOCAL: u32 = u32::MAX;

/// Where a value is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// Nowhere: it is never read.
    Unused,
    Local(u32),
    /// At this offset in the frame.
    Frame(u32),
}

/// The storage of one function.
pub struct Locals {
    /// The type of each local, the parameters first.
    pub types: Vec<Type>,
    /// The size of the frame on the shadow stack, a multiple of 16.
    pub frame_size: u64,
    pub frame_align: u32,
    homes: Vec<Home>,
    spare: Range<u32>,
}

struct Scan<'a> {
    function: &'a Function,
    /// The last statement that needs each value, or 0.
    ends: Vec<u32>,
    /// The parameter that each value is passed to, if any.
    passed_to: Vec<Value>,
    /// Each value's local, or for a parameter not yet reached, the one that it would like.
    assigned: Vec<u32>,
    /// Each local's type, and the statement from which it is free.
    locals: Vec<(Type, u32)>,
    /// Locals by type, soonest free first. An entry is stale if its local was taken since.
    queues: [BinaryHeap<Reverse<(u32, u32)>>; Type::ALL.len()],
}

impl<'a> Scan<'a> {
    /// Finds how long each value lives. Each block's start, statement and exit is one step.
    fn new(function: &'a Function, loops: &Loops, trees: &Trees) -> Scan<'a> {
        let count = function.values.len();
        let mut exits = vec![0; function.blocks.len()];
        let mut born = vec![Block::ENTRY; count];
        let mut step = 0;
        for &block in loops.order() {
            step += function[block].insts.len() as u32 + 2;
            exits[block.index()] = step;
        }
        let (mut ends, mut passed_to) = (vec![0; count], vec![Value::NONE; count]);
        for &block in loops.order() {
            let data = &function[block];
            data.params.iter().for_each(|param| born[param.index()] = block);
            for defined in data.insts.iter().flat_map(|inst| function.defined(inst)) {
                born[defined.index()] = block;
            }
            let mut read_at = |mut step: u32, value: Value| {
                let mut around = loops.innermost(block);
                while let Some(this) = around.filter(|&l| !loops.contains(l, born[value.index()])) {
                    step = exits[loops.blocks(this)[loops.blocks(this).len() - 1].index()] + 1;
                    around = loops[this].parent;
                }
                ends[value.index()] = step.max(ends[value.index()]);
            };
            let exit = exits[block.index()];
            for (step, &inst) in (exit - data.insts.len() as u32..).zip(&data.insts) {
                for &operand in function.operands(inst).iter().filter(|_| !trees.is_folded(inst)) {
                    trees.inputs(function, operand, &mut |value| read_at(step, value));
                }
            }
            data.exit.for_each_use(|used| {
                trees.inputs(function, used, &mut |value| read_at(exit, value))
            });
            for edge in data.exit.edges() {
                for (arg, &param) in edge.args.iter().zip(&function[edge.target].params) {
                    passed_to[arg.index()] = param;
                }
            }
        }
        let (assigned, locals, queues) = (vec![NO_LOCAL; count], Vec::new(), Default::default());
        Scan { function, ends, passed_to, assigned, locals, queues }
    }

    /// Gives a local to a value that is defined at `step`.
    fn assign(&mut self, value: Value, step: u32, fresh: Fresh) {
        let (ty, end) = (self.function.type_of(value), self.ends[value.index()]);
        if end == 0 && fresh == Fresh::IfNeeded {
            self.assigned[value.index()] = NO_LOCAL;
            return;
        }
        let param = self.passed_to[value.index()];
        let liked =
            [value, param].into_iter().filter_map(|v| self.assigned.get(v.index()).copied());
        let mut liked = liked.filter(|&l| self.locals.get(l as usize).is_some_and(|l| l.1 <= step));
        let reused = liked.next().or_else(|| self.take_free(ty, step));
        let local = reused.filter(|_| fresh == Fresh::IfNeeded).unwrap_or_else(|| {
            self.locals.push((ty, 0));
            self.locals.len() as u32 - 1
        });
        self.locals[local as usize].1 = end;
        self.queues[ty as usize].push(Reverse((end, local)));
        self.assigned[value.index()] = local;
        if let Some(wish) = self.assigned.get_mut(param.index()).filter(|wish| **wish == NO_LOCAL) {
            *wish = local;
        }
    }

    fn take_free(&mut self, ty: Type, step: u32) -> Option<u32> {
        let queue = &mut self.queues[ty as usize];
        while let Some(&Reverse((free_from, local))) =
            queue.peek().filter(|entry| entry.0.0 <= step)
        {
            queue.pop();
            if self.locals[local as usize].1 == free_from {
                return Some(local);
            }
        }
        None
    }
}

/// Whether a value may share a local with others.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fresh {
    /// The function's parameters are its first locals.
    Always,
    IfNeeded,
}

impl Locals {
    pub fn new(function: &Function, loops: &Loops, trees: &Trees) -> Locals {
        let mut scan = Scan::new(function, loops, trees);
        let mut step = 0;
        for &block in loops.order() {
            let fresh = if block == Block::ENTRY { Fresh::Always } else { Fresh::IfNeeded };
            step += 1;
            function[block].params.iter().for_each(|&param| scan.assign(param, step, fresh));
            for inst in &function[block].insts {
                step += 1;
                function.defined(inst).iter().for_each(|&v| scan.assign(v, step, Fresh::IfNeeded));
            }
            step += 1;
        }

        let mut types: Vec<_> = scan.locals.iter().take(MAX_LOCALS).map(|&(ty, _)| ty).collect();
        let first = function.params.len().min(types.len()) as u32;
        let gap = if scan.locals.len() > MAX_LOCALS { SPARE_LOCALS } else { 0 };
        types.splice(first as usize..first as usize, (0..gap).map(|_| Type::W32));
        let (homes, spare) = (Vec::new(), first..first + gap);
        let mut locals = Locals { types, frame_size: 0, frame_align: 16, homes, spare };
        let spilled = scan.locals.iter().skip(MAX_LOCALS);
        let spilled: Vec<Home> =
            spilled.map(|&(ty, _)| locals.reserve(ty.size(), ty.size())).collect();
        let homes =
            function.values.iter().zip(scan.assigned).map(|((value, inst), local)| match local {
                _ if trees.uses(value) == 0 => Home::Unused,
                _ if inst.op == Op::Reserve => locals.reserve(inst.size().max(1), inst.align()),
                NO_LOCAL => Home::Unused,
                _ if local < first => Home::Local(local),
                _ if (local as usize) < MAX_LOCALS => Home::Local(local + gap),
                _ => spilled[local as usize - MAX_LOCALS],
            });
        locals.homes = homes.collect();
        locals.frame_size = locals.frame_size.next_multiple_of(16);
        locals
    }

    fn reserve(&mut self, size: u32, align: u32) -> Home {
        let offset = self.frame_size.next_multiple_of(u64::from(align));
        self.frame_size = offset + u64::from(size);
        self.frame_align = self.frame_align.max(align);
        // A frame past 4 GiB fails its stack check before any offset is used.
        Home::Frame(offset as u32)
    }

    /// Adds a local that no value uses.
    pub fn add(&mut self, ty: Type) -> u32 {
        if let Some(local) = self.spare.next() {
            self.types[local as usize] = ty;
            return local;
        }
        self.types.push(ty);
        self.types.len() as u32 - 1
    }

    /// Where a value is kept, or for a `reserve`, where its slot is.
    pub fn home(&self, value: Value) -> Home {
        self.homes[value.index()]
    }
}
