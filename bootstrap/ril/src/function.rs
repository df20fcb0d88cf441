//! Functions: a table of values, and blocks that put some of them in order.

use std::ops::{Index, IndexMut};
use std::slice;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::debug::Origin;
use crate::{Cfg, Cond, Form, FuncId, Inst, Op, Type};

/// An instruction, and the value that it defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

impl Value {
    /// Fills the place of an absent value.
    pub const NONE: Value = Value(u32::MAX);
}

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "@b");

impl Block {
    /// The first block. Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);
    /// Fills the place of an absent block.
    pub const NONE: Block = Block(u32::MAX);
}

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

/// A transfer of control, with an argument for each parameter of its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The block that runs next.
    pub target: Block,
    /// The values of its parameters, all assigned at once.
    pub args: Values,
}

impl Edge {
    /// An edge with no arguments.
    pub fn to(target: Block) -> Edge {
        Edge { target, args: Values::new() }
    }

    /// An edge with these arguments.
    pub fn with(target: Block, args: &[Value]) -> Edge {
        Edge { target, args: Values::from_slice(args) }
    }
}

/// A branch on the value of an integer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    /// The `w32` or `w64` that picks the edge.
    pub value: Value,
    /// Sign-extended constants in ascending order, each with an index into `edges`.
    pub cases: Vec<(i64, u32)>,
    /// The default edge, then those that cases name. Where the default is a block that holds only
    /// `unreachable`, the value is one of the cases.
    pub edges: Vec<Edge>,
}

impl Switch {
    /// The edge that a sign-extended value takes.
    pub fn edge_for(&self, value: i64) -> &Edge {
        let case = self.cases.binary_search_by_key(&value, |&(key, _)| key);
        &self.edges[case.map_or(0, |case| self.cases[case].1 as usize)]
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    /// `jmp`.
    Jump(Edge),
    /// `br`.
    Branch {
        /// How the operands are compared.
        cond: Cond,
        /// Two integers of one type.
        operands: [Value; 2],
        /// The edge taken if the condition holds, then the other.
        edges: [Edge; 2],
    },
    /// `switch`.
    Switch(Box<Switch>),
    /// `ret`.
    Return(Values),
    /// `unreachable`: control never gets here. Paths that can only end this way are cold.
    #[default]
    Unreachable,
}

impl Exit {
    /// The edges out.
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => slice::from_ref(edge),
            Exit::Branch { edges, .. } => edges,
            Exit::Switch(switch) => &switch.edges,
            Exit::Return(_) | Exit::Unreachable => &[],
        }
    }

    /// The edges out, to change.
    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Jump(edge) => slice::from_mut(edge),
            Exit::Branch { edges, .. } => edges,
            Exit::Switch(switch) => &mut switch.edges,
            Exit::Return(_) | Exit::Unreachable => &mut [],
        }
    }

    /// The values that it tests or returns, without the arguments of edges.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Exit::Branch { operands, .. } => operands,
            Exit::Switch(switch) => slice::from_ref(&switch.value),
            Exit::Return(values) => values,
            Exit::Jump(_) | Exit::Unreachable => &[],
        }
    }

    /// The values that it tests or returns, to change.
    #[inline]
    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Exit::Branch { operands, .. } => operands,
            Exit::Switch(switch) => slice::from_mut(&mut switch.value),
            Exit::Return(values) => values,
            Exit::Jump(_) | Exit::Unreachable => &mut [],
        }
    }

    /// Visits the operands, then the arguments of each edge.
    #[inline]
    pub fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        self.operands().iter().for_each(|&value| visit(value));
        for edge in self.edges() {
            edge.args.iter().for_each(|&value| visit(value));
        }
    }

    /// Replaces the operands and the arguments of each edge.
    #[inline]
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        self.operands_mut().iter_mut().for_each(|value| *value = map(*value));
        for edge in self.edges_mut() {
            edge.args.iter_mut().for_each(|value| *value = map(*value));
        }
    }
}

/// The contents of a block.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Its `param` values.
    pub params: Values,
    /// Its instructions, in order. Leaves stand in no block.
    pub insts: Vec<Value>,
    /// How it ends.
    pub exit: Exit,
}

/// Whether a call just before a return may become a jump.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tail {
    /// If that is safe and faster.
    #[default]
    Free,
    /// It must. Its values all fit in registers, and none points into the frame.
    Required,
    /// It must not: it has to use up stack.
    Forbidden,
}

impl Tail {
    /// Every kind.
    pub const ALL: [Tail; 3] = [Tail::Free, Tail::Required, Tail::Forbidden];

    /// The word after the arguments in RIL text, where `free` is left out.
    pub const fn name(self) -> &'static str {
        ["free", "tail", "notail"][self as usize]
    }
}

/// The operands and results of a `call` or an `ecall`.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The callee's address (for an `ecall`, the number), then the arguments.
    pub operands: SmallVec<[Value; 6]>,
    /// A `result` value for each result of the callee, used or not.
    pub results: Values,
    /// Whether it may become a jump.
    pub tail: Tail,
    /// Whether it is direct, and has been found to have its callee's signature.
    pub fits: bool,
}

impl Call {
    /// The callee's address. The call is direct if this is a `function` value.
    pub fn callee(&self) -> Value {
        self.operands[0]
    }

    /// The arguments.
    pub fn args(&self) -> &[Value] {
        &self.operands[1..]
    }
}

/// What the source asks of the inliner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inline {
    /// Nothing.
    #[default]
    Auto,
    /// `@inline`.
    Always,
    /// `@noinline`.
    Never,
}

/// Who else knows a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// Only this program, so its calling convention is free.
    #[default]
    Internal,
    /// Others call it by this name.
    Export(String),
    /// It is defined elsewhere, and has no blocks.
    Import {
        /// The wasm module that provides it.
        module: String,
        /// Its name there.
        name: String,
    },
}

/// A function. Index it by a [`Value`] or a [`Block`].
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Its name in symbol tables and in RIL text.
    pub name: String,
    /// The types of its parameters.
    pub params: Vec<Type>,
    /// The types of its results.
    pub results: Vec<Type>,
    /// Who else knows it.
    pub linkage: Linkage,
    /// What the source asks of the inliner.
    pub inline: Inline,
    /// Every value. Equal constants may stand here more than once, and some values may be unused.
    pub values: PrimaryMap<Value, Inst>,
    /// Its blocks, in no particular order after the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// Its calls, each named by the immediate of one instruction.
    pub calls: Vec<Call>,
    /// Where it comes from, in a build for a debugger.
    pub debug: Option<Box<Origin>>,
}

impl Function {
    /// A function with no blocks.
    pub fn new(name: String, params: Vec<Type>, results: Vec<Type>) -> Function {
        Function { name, params, results, ..Function::default() }
    }

    /// Adds a value, in no block yet.
    #[inline]
    pub fn add(&mut self, inst: Inst) -> Value {
        let value = self.values.push(inst);
        if let Some(origin) = &mut self.debug {
            origin.values[value] = origin.current;
        }
        value
    }

    /// Adds an instruction at the end of a block.
    #[inline]
    pub fn append(&mut self, block: Block, inst: Inst) -> Value {
        let value = self.add(inst);
        self[block].insts.push(value);
        value
    }

    /// Adds an empty block that ends in `unreachable`.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds a last parameter to a block.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.add(Inst::leaf(Op::Param, ty, 0));
        self[block].params.push(param);
        param
    }

    /// Makes a `call` or an `ecall`, for the caller to add. `operands` starts with the callee.
    pub fn new_call(&mut self, op: Op, operands: &[Value], results: &[Type]) -> Inst {
        let results = results.iter().map(|&ty| self.add(Inst::leaf(Op::Result, ty, 0))).collect();
        self.calls.push(Call {
            operands: SmallVec::from_slice(operands),
            results,
            tail: Tail::Free,
            fits: false,
        });
        Inst::leaf(op, self.type_of(operands[0]), self.calls.len() as i64 - 1)
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self[value].result
    }

    /// The sign-extended bits of a `const` value.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<i64> {
        let inst = &self[value];
        (inst.op == Op::Const).then_some(inst.imm)
    }

    /// The bits of a vector constant.
    pub fn vector(&self, value: Value) -> Option<u128> {
        self[value].vector_bits()
    }

    /// The operands and results of a `call` or an `ecall`.
    #[inline]
    pub fn call(&self, inst: Value) -> &Call {
        &self.calls[self[inst].imm as usize]
    }

    /// The operands and results of a `call` or an `ecall`, to change.
    pub fn call_mut(&mut self, inst: Value) -> &mut Call {
        &mut self.calls[self.values[inst].imm as usize]
    }

    /// The function that an instruction calls, if it is a direct call.
    #[inline]
    pub fn direct_callee(&self, inst: Value) -> Option<FuncId> {
        if self[inst].op != Op::Call {
            return None;
        }
        let callee = &self[self.call(inst).callee()];
        (callee.op == Op::Function).then(|| callee.func_id())
    }

    /// The operands of any instruction.
    #[inline]
    pub fn operands(&self, inst: Value) -> &[Value] {
        match self[inst].op.form() {
            Form::Call => &self.call(inst).operands,
            _ => self[inst].operands(),
        }
    }

    /// The operands of any instruction, to change.
    #[inline]
    pub fn operands_mut(&mut self, inst: Value) -> &mut [Value] {
        match self[inst].op.form() {
            Form::Call => &mut self.call_mut(inst).operands,
            _ => self[inst].operands_mut(),
        }
    }

    /// The values that an instruction defines: itself, a call's results, or none.
    #[inline]
    pub fn defined<'a>(&'a self, inst: &'a Value) -> &'a [Value] {
        match self[*inst].op {
            op if op.has_result() => slice::from_ref(inst),
            op if op.form() == Form::Call => &self.call(*inst).results,
            _ => &[],
        }
    }

    /// Visits each use of a value in a block, its exit included.
    #[inline]
    pub fn for_each_use(&self, block: Block, mut visit: impl FnMut(Value)) {
        for &inst in &self[block].insts {
            self.operands(inst).iter().for_each(|&value| visit(value));
        }
        self[block].exit.for_each_use(visit);
    }

    /// Replaces each use of a value in a block, its exit included.
    #[inline]
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        for index in 0..self[block].insts.len() {
            let inst = self[block].insts[index];
            self.operands_mut(inst).iter_mut().for_each(|value| *value = map(*value));
        }
        self[block].exit.map_uses(map);
    }

    /// The values that an exit returns, at once or through a block that does nothing else.
    pub fn returned(&self, exit: &Exit) -> Option<Values> {
        /// Each value is sought among the parameters.
        const MAX_PARAMS: usize = 16;
        let edge = match exit {
            Exit::Return(values) => return Some(values.clone()),
            Exit::Jump(edge) => edge,
            _ => return None,
        };
        let BlockData { params, insts, exit: Exit::Return(values) } = &self[edge.target] else {
            return None;
        };
        let argument = |value: &Value| {
            params.iter().position(|param| param == value).map_or(*value, |index| edge.args[index])
        };
        (insts.is_empty() && params.len() <= MAX_PARAMS)
            .then(|| values.iter().map(argument).collect())
    }

    /// Drops the blocks that `cfg` does not reach and renumbers the rest in the order that they had.
    pub fn remove_unreachable_blocks(&mut self, cfg: &Cfg) {
        if cfg.order().len() == self.blocks.len() {
            return;
        }
        let mut renamed = PrimaryMap::<Block, Block>::with_capacity(self.blocks.len());
        for (block, data) in std::mem::take(&mut self.blocks) {
            renamed.push(if cfg.is_reachable(block) {
                self.blocks.push(data)
            } else {
                Block::NONE
            });
        }
        if let Some(origin) = &mut self.debug {
            let exits = std::mem::take(&mut origin.exits);
            let kept = renamed.iter().filter(|&(_, &new)| new != Block::NONE);
            kept.for_each(|(old, &new)| origin.exits[new] = exits[old]);
        }
        for edge in self.blocks.values_mut().flat_map(|data| data.exit.edges_mut()) {
            edge.target = renamed[edge.target];
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
