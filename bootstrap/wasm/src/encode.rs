//! Encodes the body of one function: its frame, its scopes and the exits of its blocks.

mod expressions;
mod vectors;

use radc_ril::debug::{Origin, Position};
use radc_ril::{
    Block, Cfg, Cond, Dominators, Edge, Exit, Function, Loops, Op, Site, Switch, Type, Value,
};
use wasm_encoder::{BlockType, Encode, InstructionSink};

use crate::locals::{Home, Locals};
use crate::memory::{Memory, STACK_SIZE};
use crate::module::value_type;
use crate::stackify::Trees;
use crate::structure::{Kind, Nest, fallthrough, scopes};
use crate::symbols::Symbols;

const STACK_POINTER: u32 = 0;
/// A larger frame could step over the unmapped addresses that an overflow wraps to.
const MAX_UNCHECKED_FRAME: u64 = 4096;

/// What a body needs to know of its module.
pub struct Context<'a> {
    pub symbols: &'a Symbols,
    pub memory: &'a Memory,
    /// The index of the function that reports a failed check.
    pub check_failed: Option<u32>,
}

/// The locals of a function that uses the shadow stack.
#[derive(Clone, Copy)]
struct Frame {
    base: u32,
    /// The caller's stack pointer, if this function moves it for callees of its own.
    saved: Option<u32>,
}

/// The locals and the code of a function.
pub struct Body {
    pub bytes: Vec<u8>,
    /// Where the code of each place in the source starts, if the function has positions.
    pub sites: Vec<(u32, Position)>,
}

struct Encoder<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    trees: Trees,
    locals: Locals,
    nest: Nest,
    frame: Option<Frame>,
    code: Vec<u8>,
    sites: Vec<(u32, Position)>,
    /// The last `local.set`: its value, and where it starts and ends in the code.
    last_set: Option<(Value, usize, usize)>,
    /// A local of each type, to hold a value on its way to the frame.
    scratch: [Option<u32>; Type::ALL.len()],
}

pub fn encode(function: &Function, context: &Context) -> Body {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    if let Some(repaired) = crate::reducible::repair(function, &cfg, &dominators) {
        return encode(&repaired, context);
    }
    let loops = Loops::new(&cfg, &dominators);
    let trees = Trees::new(function, loops.order());
    let declared_at = function.debug.as_ref().map_or(Site::default(), |origin| origin.site);
    let mut encoder = Encoder {
        function,
        context,
        locals: Locals::new(function, &loops, &trees),
        trees,
        nest: Nest::new(function),
        frame: None,
        code: Vec::with_capacity(4 * function.values.len()),
        sites: vec![(0, Position { site: declared_at, scope: 0 })],
        last_set: None,
        scratch: Default::default(),
    };
    encoder.enter_frame();
    encoder.blocks(&cfg, &loops);

    let declared = encoder.locals.types[function.params.len()..].chunk_by(|a, b| a == b);
    let mut body = Vec::with_capacity(encoder.code.len() + 32);
    declared.clone().count().encode(&mut body);
    for run in declared {
        run.len().encode(&mut body);
        value_type(run[0]).encode(&mut body);
    }
    encoder.sites.iter_mut().for_each(|(offset, _)| *offset += body.len() as u32);
    body.extend_from_slice(&encoder.code);
    Body { bytes: body, sites: encoder.sites }
}

impl Encoder<'_> {
    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    /// Notes that the code from here on comes from a place, if that is known.
    #[inline]
    fn mark(&mut self, position: impl FnOnce(&Origin) -> Position) {
        let Some(origin) = &self.function.debug else { return };
        let (offset, position) = (self.code.len() as u32, position(origin));
        if position.site.line != 0 && self.sites.last().is_none_or(|&(_, last)| last != position) {
            self.sites.pop_if(|(start, _)| *start == offset);
            self.sites.push((offset, position));
        }
    }

    fn enter_frame(&mut self) {
        let Locals { frame_size, frame_align, .. } = self.locals;
        if frame_size == 0 {
            return;
        }
        let mut insts = self.function.blocks.values().flat_map(|block| &block.insts);
        let calls = insts.any(|&inst| self.function[inst].op == Op::Call);
        let base = self.locals.add(Type::W32);
        let saved = calls.then(|| self.locals.add(Type::W32));
        self.frame = Some(Frame { base, saved });

        let mut sink = self.sink();
        let needed = (frame_size + u64::from(frame_align)).min(u64::from(STACK_SIZE) + 1);
        if needed > MAX_UNCHECKED_FRAME {
            sink.global_get(STACK_POINTER).i32_const(needed as i32).i32_lt_u();
            sink.if_(BlockType::Empty).unreachable().end();
        }
        sink.global_get(STACK_POINTER);
        saved.map(|saved| sink.local_tee(saved));
        sink.i32_const(frame_size as i32).i32_sub();
        if frame_align > 16 {
            sink.i32_const((frame_align as i32).wrapping_neg()).i32_and();
        }
        match saved {
            Some(_) => sink.local_tee(base).global_set(STACK_POINTER),
            None => sink.local_set(base),
        };
    }

    fn blocks(&mut self, cfg: &Cfg, loops: &Loops) {
        let (order, scopes) = (loops.order(), scopes(self.function, cfg, loops));
        let mut ends_in_scope = false;
        for (position, &block) in order.iter().enumerate() {
            for &scope in scopes.get(position) {
                self.nest.open(scope);
                match scope.kind {
                    Kind::Block => self.sink().block(BlockType::Empty),
                    Kind::Loop => self.sink().loop_(BlockType::Empty),
                };
            }
            self.last_set = None;
            self.function[block].insts.iter().for_each(|&inst| self.statement(inst));
            self.mark(|origin| origin.exits[block]);
            self.exit(&self.function[block].exit, order.get(position + 1).copied());
            ends_in_scope = false;
            while self.nest.close(position as u32 + 1) {
                self.sink().end();
                ends_in_scope = true;
            }
        }
        // Validation takes the end of a loop to be reachable.
        if ends_in_scope && !self.function.results.is_empty() {
            self.sink().unreachable();
        }
        self.sink().end();
    }

    fn exit(&mut self, exit: &Exit, next: Option<Block>) {
        let falls = fallthrough(exit, next);
        match exit {
            Exit::Jump(edge) => self.follow(edge, falls.is_some(), 0),
            Exit::Branch { cond, operands, edges } => {
                let last = falls.unwrap_or(usize::from(self.has_copies(&edges[1])));
                let cond = if last == 1 { *cond } else { cond.negated() };
                self.branch_if(cond, *operands, &edges[1 - last]);
                self.follow(&edges[last], falls.is_some(), 0);
            }
            Exit::Switch(switch) => self.switch(switch),
            Exit::Return(values) => {
                values.iter().for_each(|&value| self.push(value));
                if let Some(Frame { saved: Some(saved), .. }) = self.frame {
                    self.sink().local_get(saved).global_set(STACK_POINTER);
                }
                if next.is_some() {
                    self.sink().return_();
                }
            }
            Exit::Unreachable => _ = self.sink().unreachable(),
        }
    }

    fn branch_if(&mut self, cond: Cond, operands: [Value; 2], edge: &Edge) {
        self.condition(cond, operands);
        if self.has_copies(edge) {
            self.sink().if_(BlockType::Empty);
            self.follow(edge, false, 1);
            self.sink().end();
        } else {
            let label = self.nest.label(edge.target);
            self.sink().br_if(label);
        }
    }

    /// The arguments of an edge that are not yet in their parameters' homes.
    fn copies<'e>(&'e self, edge: &'e Edge) -> impl Iterator<Item = (Value, Value)> + 'e {
        let pairs =
            edge.args.iter().copied().zip(self.function[edge.target].params.iter().copied());
        pairs.filter(|&(arg, param)| {
            let home = self.locals.home(param);
            let op = self.function[arg].op;
            home != Home::Unused
                && op != Op::Undef
                && (op == Op::Reserve || home != self.locals.home(arg))
        })
    }

    fn has_copies(&self, edge: &Edge) -> bool {
        self.copies(edge).next().is_some()
    }

    /// Takes an edge from inside `extra` constructs that the nest does not know.
    fn follow(&mut self, edge: &Edge, falls_through: bool, extra: u32) {
        // Every argument is on the stack before any parameter changes.
        let copies: smallvec::SmallVec<[_; 8]> = self.copies(edge).collect();
        copies.iter().for_each(|&(arg, _)| self.push(arg));
        copies.iter().rev().for_each(|&(_, param)| self.pop_into(param));
        self.last_set = None;
        if !falls_through {
            let label = self.nest.label(edge.target) + extra;
            self.sink().br(label);
        }
    }

    /// A `br_table`, inside a `block` for each edge that has copies to make.
    fn switch(&mut self, switch: &Switch) {
        let padded: Vec<usize> =
            (0..switch.edges.len()).filter(|&edge| self.has_copies(&switch.edges[edge])).collect();
        let pads = padded.len() as u32;
        let label = |edge: usize| match padded.binary_search(&edge) {
            Ok(pad) => pad as u32,
            Err(_) => self.nest.label(switch.edges[edge].target) + pads,
        };
        let (first, default) = (switch.cases[0].0, label(0));
        let mut labels = Vec::new();
        for &(key, edge) in &switch.cases {
            labels.resize(key.abs_diff(first) as usize, default);
            labels.push(label(edge as usize));
        }

        (0..pads).for_each(|_| _ = self.sink().block(BlockType::Empty));
        self.push(switch.value);
        if self.function.type_of(switch.value) == Type::W64 {
            let (index, past) = (self.scratch(Type::W64), labels.len() as i64);
            self.sink().i64_const(first).i64_sub().local_tee(index).i64_const(past);
            self.sink().local_get(index).i64_const(past).i64_lt_u().select().i32_wrap_i64();
        } else if first != 0 {
            self.sink().i32_const(first as i32).i32_sub();
        }
        self.sink().br_table(labels, default);
        for (&edge, extra) in padded.iter().zip((0..pads).rev()) {
            self.sink().end();
            self.follow(&switch.edges[edge], false, extra);
        }
    }

    fn scratch(&mut self, ty: Type) -> u32 {
        *self.scratch[ty as usize].get_or_insert_with(|| self.locals.add(ty))
    }
}
