//! Instruction selection: RIL to machine instructions on virtual registers.
//!
//! One forward walk selects each instruction, looking through its operands for patterns. What a
//! pattern made needless is left in place, and swept away at the end.
//!
//! A `w32` is kept sign-extended. But where [`facts`] shows that no use looks at a register's upper
//! bits, they may hold anything, and the masks and extensions that would clear them are left out.

mod atomics;
mod constants;
mod control;
mod facts;
mod float;
mod integer;
mod memory;
mod tidy;
mod vector;

use cranelift_entity::EntityRef;
use radc_ril::debug::{Origin, Position};
use radc_ril::{self as ril, Cfg, Dominators, Features, Form, FuncId, Loops, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::frequency::Estimator;
use crate::isa::{Class, Inst, Opcode, Reg};
use crate::machine::{Block, Edge, Function, Need, Recipe, Span};
use facts::Facts;

/// Reused buffers.
#[derive(Default)]
pub struct Buffers {
    facts: Vec<Facts>,
    estimator: Estimator,
    slot_offsets: Vec<i64>,
    /// For each loop, the block where its constants are made.
    preheaders: Vec<u32>,
    /// The latest register of each constant, with the block and instruction that define it.
    held: FxHashMap<Recipe, (Reg, u32, u32)>,
    /// Constants to make at the ends of earlier blocks.
    hoisted: Vec<(u32, Reg)>,
    /// Registers of this block, each with one that holds its low half twice.
    doubled: Vec<(Reg, Reg)>,
    is_used: Vec<bool>,
    swept: Vec<Inst>,
}

struct Selector<'a> {
    context: &'a Context<'a>,
    features: Features,
    source: &'a ril::Function,
    dominators: Dominators,
    loops: Loops,
    buffers: &'a mut Buffers,
    function: &'a mut Function,
    /// The block being selected.
    block: u32,
    /// The address of the next jump table.
    next_table: u64,
    /// The note of the instructions being selected.
    note: u32,
}

/// Fills `function` with the instructions for a function of the program.
pub fn select(context: &Context, id: FuncId, buffers: &mut Buffers, function: &mut Function) {
    let source = &context.program.functions[id];
    let cfg = Cfg::new(source);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let features = context.program.target.features;
    let next_table = context.layout.map_or(0, |layout| layout.tables[id]);
    function.clear();
    buffers.held.clear();
    buffers.hoisted.clear();
    facts::gather(source, &loops, &mut buffers.facts);

    let mut selector = Selector {
        context,
        features,
        source,
        dominators,
        loops,
        buffers,
        function,
        block: 0,
        next_table,
        note: 0,
    };
    selector.outline();
    selector.place_slots();
    selector.place_variables();
    selector.find_preheaders();
    for block in 0..selector.function.blocks.len() as u32 {
        selector.select_block(block);
    }
    selector.sweep();
}

/// The file that holds values of a type.
fn class(ty: Type) -> Class {
    match ty {
        Type::F32 | Type::F64 => Class::Float,
        Type::V128 => Class::Vector,
        _ => Class::Integer,
    }
}

/// `narrow` for a 32-bit type, else `wide`.
fn by_width<T>(ty: Type, narrow: T, wide: T) -> T {
    if ty.size() == 8 { wide } else { narrow }
}

impl Selector<'_> {
    /// Makes the blocks, their parameters and their edges, and estimates their frequencies.
    fn outline(&mut self) {
        let (source, function) = (self.source, &mut *self.function);
        let number = |this: Option<ril::Loop>| this.map_or(0, |this| this.as_u32() + 1);
        function.loop_parents.push(0);
        let parents = self.loops.inside_out().map(|this| number(self.loops[this].parent));
        function.loop_parents.extend(parents);
        for (index, &block) in (0..).zip(self.loops.order()) {
            let (first_param, first_edge) = (function.lists.len(), function.edges.len());
            for &param in source[block].params.iter().filter(|_| index > 0) {
                let reg = function.fresh(class(source.type_of(param)));
                function.lists.push(reg);
                self.buffers.facts[param.index()].reg = reg;
            }
            function.edges.extend(source[block].exit.edges().iter().map(|edge| {
                let target = self.loops.position(edge.target);
                Edge { source: index, target, args: Span::default(), frequency: 0.0 }
            }));
            function.blocks.push(Block {
                params: Span::new(first_param, function.lists.len()),
                edges: Span::new(first_edge, function.edges.len()),
                inner_loop: number(self.loops.innermost(block)),
                ..Block::default()
            });
        }
        function.index_predecessors();
        self.buffers.estimator.estimate(self.context.program, source, &self.loops, function);
    }

    fn select_block(&mut self, block: u32) {
        let source = self.source;
        let own = self.loops.order()[block as usize];
        let data = &source[own];
        self.note = 0;
        let start = self.function.insts.len();
        self.block = block;
        self.buffers.doubled.clear();
        self.push(Inst::bare(Opcode::Start, 0));
        if block == 0 {
            self.function.params = self.receive(&data.params).0;
        }
        match self.final_call(data) {
            Some(op) => {
                let (&call, rest) = data.insts.split_last().expect("the block ends with a call");
                rest.iter().for_each(|&inst| self.select_inst(inst));
                self.locate(|origin| origin.values[call]);
                self.call(op, call);
                // A jump to a block that only returns is gone.
                let edges = &mut self.function.blocks[block as usize].edges;
                edges.end = edges.start;
            }
            None => {
                data.insts.iter().for_each(|&inst| self.select_inst(inst));
                self.locate(|origin| origin.exits[own]);
                self.exit(&data.exit);
            }
        }
        self.function.blocks[block as usize].insts = Span::new(start, self.function.insts.len());
        self.delay_updates();
    }

    fn select_inst(&mut self, value: Value) {
        let inst = &self.source[value];
        if self.facts(value).uses == 0 && !inst.has_effect() {
            return;
        }
        self.locate(|origin| origin.values[value]);
        let reg = match (inst.op, inst.op.form()) {
            (_, Form::Call) => return self.call(Opcode::Call, value),
            (Op::Store, _) => return self.store(inst),
            (Op::Check, _) => return self.check(inst),
            (Op::Ebreak, _) => return self.push(Inst::bare(Opcode::Ebreak, 0)),
            (Op::Copy, _) => self.reg(inst.args[0]),
            (Op::Select, _) => self.choose(inst),
            (_, Form::Load) => self.load(inst),
            (Op::Fence, _) => return self.fence(),
            _ if inst.op.is_atomic() => self.atomic(value),
            _ if inst.op.is_vector() => self.vector(inst),
            _ if inst.ty.is_float() || inst.result.is_float() => self.float(inst),
            (Op::Add, _) if self.recipe(value).is_some() => return,
            (Op::Add, _) if self.facts(value).is_only_address => self.address_sum(value),
            _ => self.integer(value),
        };
        self.buffers.facts[value.index()].reg = reg;
    }

    /// Gives the instructions that follow a position, if the function has an origin that knows it.
    #[inline]
    fn locate(&mut self, position: impl FnOnce(&Origin) -> Position) {
        if let Some(position) = self.source.debug.as_deref().map(position)
            && position.site.line != 0
        {
            self.function.positions.push(position);
            self.note = self.function.positions.len() as u32;
        }
    }

    #[inline]
    fn facts(&self, value: Value) -> &Facts {
        &self.buffers.facts[value.index()]
    }

    /// The operands of a value, if it is this operation and has no other use than the one at hand.
    #[inline]
    fn sole(&self, value: Value, op: Op) -> Option<[Value; 3]> {
        let inst = &self.source[value];
        (inst.op == op && self.facts(value).uses == 1).then_some(inst.args)
    }

    /// A register that holds a value.
    #[inline]
    fn reg(&mut self, value: Value) -> Reg {
        match self.facts(value).reg {
            facts::UNSET => {
                self.hold(self.recipe(value).expect("a definition comes before its uses"))
            }
            reg => reg,
        }
    }

    /// The number of low bits of a register that may be set.
    #[inline]
    fn bits(&self, reg: Reg) -> u8 {
        self.function.virtuals[reg.index()].bits
    }

    fn need(&mut self, need: Need) {
        let block = &mut self.function.blocks[self.block as usize];
        block.need = block.need.max(need);
    }

    #[inline]
    fn push(&mut self, inst: Inst) {
        self.function.insts.push(Inst { note: self.note, ..inst });
    }

    /// Adds an instruction that defines a new register.
    #[inline]
    fn emit(&mut self, class: Class, op: Opcode, rs1: Reg, rs2: Reg, imm: i32) -> Reg {
        let rd = self.function.fresh(class);
        self.function.virtuals[rd.index()].bits =
            facts::result_bits(op, self.bits(rs1), self.bits(rs2), imm);
        self.push(Inst::new(op, rd, rs1, rs2, imm));
        rd
    }

    #[inline]
    fn binary(&mut self, op: Opcode, rs1: Reg, rs2: Reg) -> Reg {
        self.emit(Class::Integer, op, rs1, rs2, 0)
    }

    #[inline]
    fn immediate(&mut self, op: Opcode, rs1: Reg, imm: i32) -> Reg {
        self.emit(Class::Integer, op, rs1, Reg::ZERO, imm)
    }

    /// The instruction of this block that has just defined a value with one use, which that use
    /// may therefore change.
    fn own_definition(&mut self, value: Value) -> Option<&mut Inst> {
        let Facts { uses: 1, reg, .. } = *self.facts(value) else { return None };
        let recent = self.function.insts.iter_mut().rev().take(8);
        recent.take_while(|inst| inst.op != Opcode::Start).find(|inst| inst.rd == reg)
    }
}
