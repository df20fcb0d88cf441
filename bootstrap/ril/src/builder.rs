//! Writes a function block by block, with mutable variables that become SSA values at the end.

use crate::{
    Alias, Block, Cfg, Cond, DataId, Dominators, Edge, Exit, FuncId, Function, Inst, Op, Promise,
    Reason, Switch, Tail, Type, Value, Values, Variable, Variables,
};

const CACHED_CONSTANTS: usize = 64;

/// Builds one function. Blocks may be made in any order, but each is filled in one go: from
/// [`switch_to`](Builder::switch_to) to its exit. Code that follows an exit is dropped.
pub struct Builder {
    function: Function,
    pointer: Type,
    /// The block being filled, or none after an exit.
    current: Option<Block>,
    /// The instructions of that block so far.
    insts: Vec<Value>,
    variables: Variables,
    /// Recent constants, by a hash of their bits.
    constants: [Value; CACHED_CONSTANTS],
}

impl Builder {
    /// Starts the entry block of a function that has no blocks yet.
    pub fn new(mut function: Function, pointer: Type) -> Builder {
        function.values.reserve(256);
        function.blocks.reserve(16);
        let entry = function.add_block();
        for index in 0..function.params.len() {
            function.add_param(entry, function.params[index]);
        }
        Builder {
            function,
            pointer,
            current: Some(entry),
            insts: Vec::with_capacity(64),
            variables: Variables::default(),
            constants: [Value::NONE; CACHED_CONSTANTS],
        }
    }

    /// The function so far.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Where the function comes from, if that is being kept.
    #[inline]
    pub fn origin(&mut self) -> Option<&mut crate::debug::Origin> {
        self.function.debug.as_deref_mut()
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Value] {
        &self.function[Block::ENTRY].params
    }

    /// Tells the optimiser what is known of one of the function's parameters.
    pub fn promise(&mut self, param: Value, promise: Promise) {
        self.function[param] = self.function[param].with_promise(promise);
    }

    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    /// Resolves the variables and drops the blocks that nothing leads to.
    pub fn finish(mut self) -> Function {
        self.exit(Exit::Unreachable);
        let cfg = Cfg::new(&self.function);
        if self.variables.has_open_reads() {
            self.variables.resolve(&mut self.function, &cfg, &Dominators::new(&cfg));
        }
        self.function.remove_unreachable_blocks(&cfg);
        self.function.values.shrink_to_fit();
        self.function.blocks.shrink_to_fit();
        self.function
    }

    /// Makes a block to fill later.
    pub fn block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Adds a parameter to a block; each edge to it must then have an argument for it.
    pub fn block_param(&mut self, block: Block, ty: Type) -> Value {
        self.function.add_param(block, ty)
    }

    /// Starts to fill a block. If the last one is still open, it falls through to this one.
    pub fn switch_to(&mut self, block: Block) {
        self.jump(block, &[]);
        self.current = Some(block);
    }

    /// Whether a block is being filled: false between an exit and the next `switch_to`.
    pub fn is_open(&self) -> bool {
        self.current.is_some()
    }

    /// Ends the current block, if there is one.
    pub fn exit(&mut self, exit: Exit) {
        if let Some(block) = self.current.take() {
            self.function[block].insts = self.insts.clone();
            self.function[block].exit = exit;
            if let Some(origin) = &mut self.function.debug {
                origin.exits[block] = origin.current;
            }
        }
        self.insts.clear();
    }

    /// Ends the block with a `jmp`.
    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.exit(Exit::Jump(Edge::with(target, args)));
    }

    /// Ends the block with a `br` to `yes` if `a cond b` holds.
    pub fn branch(&mut self, cond: Cond, a: Value, b: Value, yes: Block, no: Block) {
        self.exit(Exit::Branch { cond, operands: [a, b], edges: [Edge::to(yes), Edge::to(no)] });
    }

    /// Ends the block with a `br` to `yes` if an integer is not zero.
    pub fn branch_if(&mut self, value: Value, yes: Block, no: Block) {
        let zero = self.constant(self.type_of(value), 0);
        self.branch(Cond::Ne, value, zero, yes, no);
    }

    /// Ends the block with a `switch`. Cases may be sparse and in any order; of two equal ones the
    /// first counts.
    pub fn switch(&mut self, value: Value, cases: &[(i64, Block)], default: Block) {
        let ty = self.type_of(value);
        let mut targets: Vec<Block> = cases.iter().map(|&(_, target)| target).collect();
        targets.sort_unstable();
        targets.dedup();
        let edge_to = |target: Block| targets.partition_point(|&other| other < target) as u32 + 1;
        let mut cases: Vec<_> =
            cases.iter().map(|&(key, to)| (ty.signed(key), edge_to(to))).collect();
        cases.sort_by_key(|&(key, _)| key);
        cases.dedup_by_key(|&mut (key, _)| key);
        let edges = [default].into_iter().chain(targets).map(Edge::to).collect();
        self.exit(Exit::Switch(Box::new(Switch { value, cases, edges })));
    }

    /// Ends the block with a `ret`.
    pub fn ret(&mut self, values: &[Value]) {
        self.exit(Exit::Return(Values::from_slice(values)));
    }

    /// Declares a variable, whose value is undefined from here until it is written.
    pub fn variable(&mut self, ty: Type) -> Variable {
        let variable = self.variables.declare(ty);
        self.write(variable, Value::NONE);
        variable
    }

    /// Gives a variable a new value.
    #[inline]
    pub fn write(&mut self, variable: Variable, value: Value) {
        if let Some(block) = self.current {
            self.variables.write(block, variable, value);
        }
    }

    /// The value that a variable has here.
    #[inline]
    pub fn read(&mut self, variable: Variable) -> Value {
        match self.current {
            Some(block) => self.variables.read(&mut self.function, block, variable),
            None => self.undef(self.variables.type_of(variable)),
        }
    }

    /// Adds any instruction but a call; a leaf stands in no block.
    #[inline]
    pub fn add(&mut self, inst: Inst) -> Value {
        let value = self.function.add(inst);
        if !inst.is_leaf() {
            self.insts.push(value);
        }
        value
    }

    /// An integer, or a float given by its bits.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        let inst = Inst::constant(ty, bits);
        let hash = (inst.imm ^ (ty as i64 % 2 * 32)) as usize % CACHED_CONSTANTS;
        let cached = self.constants[hash];
        if cached == Value::NONE || self.function[cached] != inst {
            self.constants[hash] = self.function.add(inst);
        }
        self.constants[hash]
    }

    /// Any bits at all, which may differ at each use: for values that nothing looks at.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.add(Inst::undef(ty))
    }

    /// The address `offset` bytes into a datum.
    pub fn data_address(&mut self, id: DataId, offset: i32) -> Value {
        self.add(Inst::data(self.pointer, id, offset))
    }

    /// The address of a function.
    pub fn function_address(&mut self, id: FuncId) -> Value {
        self.add(Inst::function(self.pointer, id))
    }

    /// The address of a new stack slot.
    pub fn reserve(&mut self, size: u32, align: u32) -> Value {
        self.add(Inst::reserve(self.pointer, size, align))
    }

    /// An operation at the type of its operand. For 8 and 16 bits, use [`extend`](Builder::extend).
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.add(Inst::unary(op, self.type_of(a), a))
    }

    /// `zext` or `sext` of the low `from` bits of a `w32`.
    pub fn extend(&mut self, op: Op, from: Type, a: Value) -> Value {
        self.add(Inst::unary(op, from, a))
    }

    /// `stof`, `utof`, `ftos` or `ftou`.
    pub fn convert(&mut self, op: Op, a: Value, to: Type) -> Value {
        self.add(Inst::convert(op, self.type_of(a), to, a))
    }

    /// An operation on two values of one type.
    #[inline]
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.add(Inst::binary(op, self.type_of(a), a, b))
    }

    /// An operation on a value and a constant of its type.
    pub fn binary_with(&mut self, op: Op, a: Value, bits: i64) -> Value {
        let b = self.constant(self.type_of(a), bits);
        self.binary(op, a, b)
    }

    /// `yes` if the `w32` `condition` is not zero, else `no`.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.add(Inst::select(self.type_of(yes), condition, yes, no))
    }

    /// A `load` or `sload`.
    pub fn load(&mut self, op: Op, ty: Type, address: Value, offset: i32, alias: Alias) -> Value {
        self.add(Inst::load(op, ty, address, offset, alias))
    }

    /// A store of the low `ty` bits of `value`.
    pub fn store(&mut self, ty: Type, address: Value, offset: i32, value: Value, alias: Alias) {
        self.add(Inst::store(ty, address, offset, value, alias));
    }

    /// Copies `size` bytes between regions that may overlap.
    pub fn blit(&mut self, into: Value, from: Value, size: Value, align: u32) {
        self.add(Inst::bulk(Op::Blit, self.pointer, [into, from, size], align));
    }

    /// Sets `size` bytes to the low byte of a `w32`.
    pub fn fill(&mut self, into: Value, byte: Value, size: Value, align: u32) {
        self.add(Inst::bulk(Op::Fill, self.pointer, [into, byte, size], align));
    }

    /// Panics at the `w64` `site` unless `a cond b` holds.
    pub fn check(&mut self, cond: Cond, a: Value, b: Value, reason: Reason, site: Value) {
        self.add(Inst::check(cond, self.type_of(a), [a, b], reason, site));
    }

    /// A `call` or an `ecall`; `operands` starts with the callee or the number. Gives the results.
    pub fn call(&mut self, op: Op, operands: &[Value], results: &[Type]) -> Values {
        let inst = self.function.new_call(op, operands, results);
        let call = self.add(inst);
        self.function.call(call).results.clone()
    }

    /// A `call` that must, or must not, become a jump.
    pub fn call_with_tail(&mut self, operands: &[Value], results: &[Type], tail: Tail) -> Values {
        let results = self.call(Op::Call, operands, results);
        self.function.calls.last_mut().expect("a call was just added").tail = tail;
        results
    }

    /// Ends the block with `unreachable`.
    pub fn unreachable(&mut self) {
        self.exit(Exit::Unreachable);
    }
}
