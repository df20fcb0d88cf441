//! A function in machine instructions on virtual registers: what selection gives the allocator.
//!
//! It is still in SSA form, but for the `rd` of a `MoveIf` or a step. Blocks are numbered in reverse
//! postorder with each loop's blocks together, and their instructions lie in that order.

use std::ops::Range;

use radc_ril::debug::Position;
use radc_ril::{DataId, FuncId};

use crate::abi::Port;
use crate::isa::{Class, Inst, Opcode, Reg, RegSet};

/// A part of one of a function's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.end - self.start
    }
}

/// How to make a value from nothing, which is cheaper than spilling it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Recipe {
    /// Whatever the register holds.
    Undefined,
    Integer(i64),
    /// The sign-extended bits of an `f32`.
    Single(i64),
    /// The bits of an `f64`.
    Double(i64),
    /// The low and the high half of a `v128`.
    Vector(i64, i64),
    /// An address among the frame's `reserve` slots, rounded down to `align` if that is above 16.
    Slot {
        offset: i64,
        align: u32,
    },
    Function(FuncId),
    /// An address at an offset into a datum, in relocatable code.
    Data(DataId, i32),
    /// The address of a jump table, in relocatable code.
    Table(u32),
}

/// What is known of a virtual register.
#[derive(Clone, Copy, Debug)]
pub struct Virtual {
    pub class: Class,
    /// How many instructions its recipe takes, if it has a definition.
    pub cost: u8,
    /// Its value, read as 64 bits without a sign, is below 2 to this power.
    pub bits: u8,
    /// With a recipe it needs no definition: it is then made afresh for each use.
    pub recipe: Option<Recipe>,
}

/// What a block asks of the frame. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    #[default]
    Nothing,
    Frame,
    /// It takes the address of a slot, so the frame must stay until the function returns.
    Slots,
}

/// A basic block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    /// From its `Start` to its exit.
    pub insts: Span,
    pub params: Span,
    pub edges: Span,
    /// How often it runs for each call of the function, by estimate.
    pub frequency: f32,
    /// Its innermost loop, as an index of `loop_parents`; 0 stands for none.
    pub inner_loop: u32,
    pub need: Need,
}

/// A transfer of control.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub source: u32,
    pub target: u32,
    pub args: Span,
    pub frequency: f32,
}

/// Who is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Function(FuncId),
    /// The address in `rs1`; or the caller, for a `Return`.
    Indirect,
    System,
    /// A loop round a reservation of so many bytes, which takes its operands as a call does.
    CompareAndSwap(u32),
}

impl Callee {
    /// Whether it is reached by a jump, which sets `ra`.
    pub fn is_function(self) -> bool {
        matches!(self, Callee::Function(_) | Callee::Indirect)
    }
}

/// The values that a call or a return hands over, as parts of `transfers`.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub callee: Callee,
    pub args: Span,
    pub results: Span,
    /// The registers that do not keep their value across it.
    pub clobbers: RegSet,
}

/// A jump table.
#[derive(Clone, Debug)]
pub struct Table {
    /// For each entry, an index into the function's edges.
    pub edges: Vec<u32>,
    /// Its distance from the base register.
    pub offset: i32,
}

/// A function. Its buffers are reused for the next one.
#[derive(Default)]
pub struct Function {
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    /// Those that no block's span covers have given way to tail calls.
    pub edges: Vec<Edge>,
    /// Edges, in order, each with an instruction that changes a parameter that the edge has set.
    pub steps: Vec<(u32, Inst)>,
    pub calls: Vec<Call>,
    pub tables: Vec<Table>,
    /// Block parameters and the arguments of edges.
    pub lists: Vec<Reg>,
    pub transfers: Vec<(Reg, Port)>,
    /// The function's parameters, as a part of `transfers`. The first `Start` defines them.
    pub params: Span,
    /// By register, with fillers in the places of the real ones.
    pub virtuals: Vec<Virtual>,
    /// For each loop, the one around it.
    pub loop_parents: Vec<u32>,
    /// For each loop, how often it is entered.
    pub loop_entries: Vec<f32>,
    /// The bytes that its `reserve` slots take.
    pub slots_size: i64,
    /// The most stack words that one of its calls hands over.
    pub outgoing_words: u32,
    /// Whether it, or one of its calls, hands over any value on the stack.
    pub has_stack_ports: bool,
    /// For a debugger: the positions that instructions name, and each variable's slot if it has one.
    pub positions: Vec<Position>,
    pub variables: Vec<Option<Recipe>>,
    /// Edges grouped by target, and where each block's start.
    arrivals: Vec<u32>,
    first_arrival: Vec<u32>,
}

impl Function {
    /// Empties the function, keeping its buffers.
    pub fn clear(&mut self) {
        self.insts.clear();
        self.blocks.clear();
        self.edges.clear();
        self.steps.clear();
        self.calls.clear();
        self.tables.clear();
        self.positions.clear();
        self.variables.clear();
        self.lists.clear();
        self.transfers.clear();
        self.loop_parents.clear();
        let filler = Virtual { class: Class::Integer, cost: 0, bits: 64, recipe: None };
        self.virtuals.clear();
        self.virtuals.resize(Reg::FIRST_VIRTUAL.index(), filler);
        self.virtuals[Reg::ZERO.index()].bits = 0;
        (self.outgoing_words, self.has_stack_ports) = (0, false);
    }

    /// Adds a virtual register.
    #[inline]
    pub fn fresh(&mut self, class: Class) -> Reg {
        self.virtuals.push(Virtual { class, cost: 1, bits: 64, recipe: None });
        Reg(self.virtuals.len() as u32 - 1)
    }

    /// The parameters that an edge sets, each with its argument.
    #[inline]
    pub fn assignments(&self, edge: &Edge) -> impl Iterator<Item = (Reg, Reg)> {
        let params = &self.lists[self.blocks[edge.target as usize].params.range()];
        params.iter().copied().zip(self.lists[edge.args.range()].iter().copied())
    }

    /// The index of the instruction that ends a block.
    #[inline]
    pub fn exit(&self, block: u32) -> u32 {
        self.blocks[block as usize].insts.end - 1
    }

    /// The position at which an edge sets its target's parameters.
    #[inline]
    pub fn arrival(&self, edge: &Edge) -> u32 {
        2 * self.blocks[edge.target as usize].insts.start + 1
    }

    /// Whether a block leaves the function for its caller, at once or through a tail call.
    pub fn returns(&self, block: u32) -> bool {
        matches!(self.insts[self.exit(block) as usize].op, Opcode::Return | Opcode::TailCall)
    }

    /// Makes [`Function::predecessors`] work.
    pub fn index_predecessors(&mut self) {
        // Counts are kept two places on, so that filling leaves each start in its own place.
        self.first_arrival.clear();
        self.first_arrival.resize(self.blocks.len() + 2, 0);
        let edges = || self.blocks.iter().flat_map(|block| &self.edges[block.edges.range()]);
        edges().for_each(|edge| self.first_arrival[edge.target as usize + 2] += 1);
        for block in 2..self.first_arrival.len() {
            self.first_arrival[block] += self.first_arrival[block - 1];
        }
        self.arrivals.resize(self.edges.len(), 0);
        for edge in edges() {
            let next = &mut self.first_arrival[edge.target as usize + 1];
            self.arrivals[*next as usize] = edge.source;
            *next += 1;
        }
    }

    /// The source of each edge into a block.
    #[inline]
    pub fn predecessors(&self, block: u32) -> &[u32] {
        let starts = &self.first_arrival[block as usize..];
        &self.arrivals[starts[0] as usize..starts[1] as usize]
    }

    /// The edges out of a block.
    #[inline]
    pub fn successors(&self, block: u32) -> &[Edge] {
        &self.edges[self.blocks[block as usize].edges.range()]
    }
}

/// Makes a reused buffer hold `count` copies of a value.
#[inline]
pub fn reset<T: Clone>(buffer: &mut Vec<T>, count: usize, value: T) {
    buffer.clear();
    buffer.resize(count, value);
}
