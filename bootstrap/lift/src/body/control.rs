//! Blocks, loops, branches and calls.

use radc_ril::{
    Alias, Block, Class, Cond, Edge, Exit, FuncId, Op, Switch, Tail, Type, Value, Values,
};
use wasmparser::{BlockType, BrTable, FuncType, ValType};

use super::Translator;
use crate::module::ril_type;
use crate::runtime::Trap;
use crate::state::TYPE_ID_OFFSET;

/// A construct that is still open.
pub struct Frame {
    /// Where a branch to it goes, and how many values that takes.
    target: Block,
    arity: usize,
    /// The height of the stack below its parameters.
    height: usize,
    kind: Kind,
}

enum Kind {
    /// Whether anything leads to its end yet.
    Block {
        reached: bool,
    },
    Loop,
    /// An `if` before its `else`, with the block that starts that and its parameters.
    Then {
        reached: bool,
        otherwise: Block,
        params: Values,
    },
}

impl<'a> Translator<'a> {
    fn block_types<'t>(&self, ty: &'t BlockType) -> (&'t [ValType], &'t [ValType])
    where
        'a: 't,
    {
        match ty {
            BlockType::Empty => (&[], &[]),
            BlockType::Type(result) => (&[], std::slice::from_ref(result)),
            BlockType::FuncType(index) => {
                let ty = &self.emitter.module.types[*index as usize];
                (ty.params(), ty.results())
            }
        }
    }

    /// Opens a frame whose branches carry values of these types.
    fn open(&mut self, params: usize, carried: &[ValType], kind: Kind) -> Block {
        let builder = &mut self.emitter.builder;
        let target = builder.block();
        carried.iter().for_each(|&ty| _ = builder.block_param(target, ril_type(ty)));
        self.frames.push(Frame {
            target,
            arity: carried.len(),
            height: self.stack.len() - params,
            kind,
        });
        target
    }

    pub(super) fn open_function(&mut self) {
        self.open(0, self.ty.results(), Kind::Block { reached: false });
    }

    pub(super) fn open_block(&mut self, ty: BlockType) {
        let (params, results) = self.block_types(&ty);
        self.open(params.len(), results, Kind::Block { reached: false });
    }

    pub(super) fn open_loop(&mut self, ty: BlockType) {
        let (params, _) = self.block_types(&ty);
        let header = self.open(params.len(), params, Kind::Loop);
        self.jump(0);
        self.enter(header, self.stack.len() - params.len());
    }

    pub(super) fn open_if(&mut self, ty: BlockType) {
        let ((params, results), (cond, [a, b])) = (self.block_types(&ty), self.pop_condition());
        let [then, otherwise] = [(); 2].map(|()| self.emitter.builder.block());
        let saved = Values::from_slice(&self.stack[self.stack.len() - params.len()..]);
        self.open(params.len(), results, Kind::Then { reached: false, otherwise, params: saved });
        self.emitter.builder.branch(cond, a, b, then, otherwise);
        self.emitter.builder.switch_to(then);
    }

    /// Goes on in a block, whose parameters take the place of the stack above `height`.
    fn enter(&mut self, block: Block, height: usize) {
        self.emitter.builder.switch_to(block);
        self.stack.truncate(height);
        self.stack.extend(&self.emitter.builder.function()[block].params);
    }

    pub(super) fn open_else(&mut self) {
        if self.emitter.builder.is_open() {
            self.jump(0);
        }
        let frame = self.frames.last_mut().expect("validation matches each `else`");
        let Kind::Then { reached, otherwise, ref mut params } = frame.kind else { return };
        let (height, params) = (frame.height, std::mem::take(params));
        frame.kind = Kind::Block { reached };
        self.enter(otherwise, height);
        self.stack.extend(params);
    }

    pub(super) fn close(&mut self) {
        match self.frames.last().map(|frame| &frame.kind) {
            Some(Kind::Loop) => return drop(self.frames.pop()),
            Some(Kind::Then { .. }) => self.open_else(),
            _ => {}
        }
        // With no branch to its end, a block needs no new one of ours.
        let is_branched_to =
            matches!(self.frames.last(), Some(Frame { kind: Kind::Block { reached: true }, .. }));
        if is_branched_to && self.emitter.builder.is_open() {
            self.jump(0);
        }
        let frame = self.frames.pop().expect("validation matches each `end`");
        if is_branched_to {
            self.enter(frame.target, frame.height);
        }
        if self.frames.is_empty() && self.emitter.builder.is_open() {
            self.leave();
        }
    }

    /// The edge of a branch to the frame at this depth.
    fn edge(&mut self, depth: u32) -> Edge {
        let index = self.frames.len() - 1 - depth as usize;
        let frame = &mut self.frames[index];
        if let Kind::Block { reached } | Kind::Then { reached, .. } = &mut frame.kind {
            *reached = true;
        }
        Edge::with(frame.target, &self.stack[self.stack.len() - frame.arity..])
    }

    pub(super) fn jump(&mut self, depth: u32) {
        let edge = self.edge(depth);
        self.emitter.builder.exit(Exit::Jump(edge));
    }

    /// Takes a condition from the stack, looking through the comparison that made it.
    fn pop_condition(&mut self) -> (Cond, [Value; 2]) {
        let value = self.pop();
        let inst = self.emitter.builder.function()[value];
        match inst.op.cond() {
            Some(cond) => (cond, [inst.args[0], inst.args[1]]),
            None => (Cond::Ne, [value, self.emitter.builder.constant(Type::W32, 0)]),
        }
    }

    pub(super) fn jump_if(&mut self, depth: u32) {
        let ((cond, operands), next) = (self.pop_condition(), self.emitter.builder.block());
        let edges = [self.edge(depth), Edge::to(next)];
        self.emitter.builder.exit(Exit::Branch { cond, operands, edges });
        self.emitter.builder.switch_to(next);
    }

    pub(super) fn jump_by_table(&mut self, table: &BrTable) {
        let value = self.pop();
        let mut depths: Vec<u32> =
            table.targets().flatten().filter(|&depth| depth != table.default()).collect();
        depths.sort_unstable();
        depths.dedup();
        let cases = (0..).zip(table.targets().flatten());
        let cases = cases
            .filter_map(|(key, depth)| Some((key, depths.binary_search(&depth).ok()? as u32 + 1)))
            .collect();
        let edges =
            [table.default()].into_iter().chain(depths).map(|depth| self.edge(depth)).collect();
        self.emitter.builder.exit(Exit::Switch(Box::new(Switch { value, cases, edges })));
    }

    /// Returns the values on top of the stack.
    pub(super) fn leave(&mut self) {
        let results = &self.stack[self.stack.len() - self.ty.results().len()..];
        let results = self.emitter.send(self.ty.results(), results);
        self.emitter.builder.ret(results);
    }

    pub(super) fn call(&mut self, function: u32, tail: Tail) {
        let callee = self.emitter.builder.function_address(FuncId::from_u32(function));
        self.call_address(callee, self.emitter.module.function_type(function), tail);
    }

    pub(super) fn call_indirect(&mut self, ty: u32, table: u32, tail: Tail) {
        const FIXED: Alias = Alias::of(Class::Constant);
        let (module, index) = (self.emitter.module, self.pop());
        let slot = self.table_slot(table, index, Trap::UndefinedElement);
        let emitter = &mut self.emitter;
        let reference = emitter.builder.load(Op::Load, Type::W64, slot, 0, Alias::ANY);
        emitter.require_with(Cond::Ne, reference, 0, Trap::NullElement);
        let found = emitter.builder.load(Op::Load, Type::W32, reference, TYPE_ID_OFFSET, FIXED);
        emitter.require_with(Cond::Eq, found, module.type_ids[ty as usize].into(), Trap::Signature);
        let callee = emitter.builder.load(Op::Load, Type::W64, reference, 0, FIXED);
        self.call_address(callee, &module.types[ty as usize], tail);
    }

    fn call_address(&mut self, callee: Value, ty: &FuncType, tail: Tail) {
        let first = self.stack.len() - ty.params().len();
        let results = self.emitter.call_address(callee, ty, &self.stack[first..], tail);
        self.stack.truncate(first);
        match tail {
            Tail::Required => self.emitter.builder.ret(&results),
            _ => self.stack.extend(self.emitter.receive(ty.results(), results)),
        }
    }
}
