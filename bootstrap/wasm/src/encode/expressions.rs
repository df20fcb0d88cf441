//! Encodes instructions, each with the tree of values that were folded into it.

use radc_ril::{Class, Cond, Form, Inst, Op, Type, Value};
use wasm_encoder::{BlockType, Encode, Ieee32, Ieee64};

use super::Encoder;
use crate::locals::Home;
use crate::symbols::call_signature;

impl Encoder<'_> {
    /// Runs an instruction that no tree holds, and keeps its results.
    pub(super) fn statement(&mut self, value: Value) {
        let function = self.function;
        if self.trees.is_folded(value) {
            return;
        }
        self.compute(value);
        function.defined(&value).iter().rev().for_each(|&result| self.pop_into(result));
    }

    /// Moves the top of the stack into a value's home.
    pub(super) fn pop_into(&mut self, value: Value) {
        match self.locals.home(value) {
            Home::Unused => _ = self.sink().drop(),
            Home::Local(local) => {
                let start = self.code.len();
                self.sink().local_set(local);
                self.last_set = Some((value, start, self.code.len()));
            }
            Home::Frame(offset) => {
                let ty = self.function.type_of(value);
                let scratch = self.scratch(ty);
                self.sink().local_set(scratch);
                self.push_frame_base();
                self.sink().local_get(scratch);
                self.access(Op::Store, ty, offset);
            }
        }
    }

    /// Puts a value on the stack.
    pub(super) fn push(&mut self, value: Value) {
        let inst = &self.function[value];
        match (inst.op, self.locals.home(value)) {
            (Op::Reserve, Home::Frame(offset)) => {
                self.push_frame_base();
                if offset != 0 {
                    self.sink().i32_const(offset as i32).i32_add();
                }
            }
            (_, Home::Local(local)) => self.get_local(value, local),
            (_, Home::Frame(offset)) => {
                self.push_frame_base();
                self.access(Op::Load, inst.result, offset);
            }
            (_, Home::Unused) => self.compute(value),
        }
    }

    /// Reads a local. Straight after its `local.set`, the value can stay on the stack instead.
    fn get_local(&mut self, value: Value, local: u32) {
        match self.last_set.take() {
            Some((set, start, end)) if set == value && end == self.code.len() => {
                self.code.truncate(start);
                if let Some(moved) = self.sites.pop_if(|(offset, _)| *offset as usize > start) {
                    self.sites.pop_if(|(offset, _)| *offset as usize == start);
                    self.sites.push((start as u32, moved.1));
                }
                if self.trees.uses(value) > 1 {
                    self.sink().local_tee(local);
                }
            }
            _ => _ = self.sink().local_get(local),
        }
    }

    fn push_frame_base(&mut self) {
        let base = self.frame.expect("a function with slots has a frame").base;
        self.sink().local_get(base);
    }

    fn compute(&mut self, value: Value) {
        let inst = &self.function[value];
        if !inst.is_leaf() {
            self.mark(|origin| origin.values[value]);
        }
        match (inst.op.form(), inst.op.cond()) {
            (Form::Leaf, _) => self.leaf(inst),
            _ if self.fuse_access(inst).is_some() => {}
            _ if inst.op.is_vector() => self.vector(inst),
            (Form::Load | Form::Store, _) => {
                let offset = self.address(inst);
                inst.operands()[1..].iter().for_each(|&stored| self.push(stored));
                self.access(inst.op, inst.ty, offset);
            }
            (Form::Check, _) => self.check(inst),
            (Form::Call, _) => self.call(value),
            (Form::Select, _) => {
                [1, 2, 0].into_iter().for_each(|index| self.push(inst.args[index]));
                self.sink().select();
            }
            (_, Some(Cond::Eq)) => self.condition(Cond::Eq, [inst.args[0], inst.args[1]]),
            _ => {
                inst.operands().iter().for_each(|&operand| self.push(operand));
                self.operator(inst);
            }
        }
    }

    fn leaf(&mut self, inst: &Inst) {
        let bits = match inst.op {
            Op::Data => self.data_address(inst).into(),
            Op::Function => self.context.symbols.table_slots[inst.func_id()].into(),
            _ => inst.imm,
        };
        let mut sink = self.sink();
        match inst.ty {
            Type::W64 => sink.i64_const(bits),
            Type::F32 => sink.f32_const(Ieee32::new(bits as u32)),
            Type::F64 => sink.f64_const(Ieee64::new(bits as u64)),
            Type::V128 => sink.v128_const(inst.vector_bits().unwrap_or(0) as i128),
            _ => sink.i32_const(bits as i32),
        };
    }

    fn data_address(&self, inst: &Inst) -> u32 {
        self.context.memory.addresses[inst.data_id()].wrapping_add_signed(inst.offset())
    }

    /// Applies an operation to the operands on the stack.
    fn operator(&mut self, inst: &Inst) {
        match (inst.op, inst.ty) {
            (Op::Copy, _) => {}
            (Op::Zext, Type::W8 | Type::W16) => {
                self.sink().i32_const(inst.ty.unsigned(-1) as i32).i32_and();
            }
            (Op::Blit, _) => _ = self.sink().memory_copy(0, 0),
            (Op::Fill, _) => _ = self.sink().memory_fill(0),
            (Op::Memsize, _) => _ = self.sink().memory_size(0),
            (Op::Memgrow, _) => _ = self.sink().memory_grow(0),
            (Op::Fence, _) => _ = self.sink().atomic_fence(),
            (op, ty) if op.is_atomic() => self.access(op, ty, 0),
            (op, ty) => self.opcode(op, ty, inst.result),
        }
    }

    /// Writes the opcode that the table of operations gives.
    pub(super) fn opcode(&mut self, op: Op, ty: Type, result: Type) {
        let fits = |candidate: Type| candidate == result || op.form() != Form::Convert;
        let typing = op.typings().iter().find(|typing| typing.ty == ty && fits(typing.result));
        let opcode =
            typing.and_then(|typing| typing.wasm).expect("legalised operations have opcodes");
        match opcode.to_be_bytes() {
            [0, opcode] => self.code.push(opcode),
            [prefix, opcode] => {
                self.code.push(prefix);
                u32::from(opcode).encode(&mut self.code);
            }
        }
    }

    fn access(&mut self, op: Op, ty: Type, offset: u32) {
        self.opcode(op, ty, ty);
        ty.size().ilog2().encode(&mut self.code);
        offset.encode(&mut self.code);
    }

    /// Pushes the base of a load or store, and gives the offset for its immediate. The engine adds
    /// the two without wrapping, so only what cannot be negative may go in either.
    pub(super) fn address(&mut self, access: &Inst) -> u32 {
        let (address, base) = (access.args[0], &self.function[access.args[0]]);
        let Ok(offset) = u32::try_from(access.offset()) else {
            self.push(address);
            self.sink().i32_const(access.offset()).i32_add();
            return 0;
        };
        if let (Op::Reserve, Home::Frame(slot)) = (base.op, self.locals.home(address)) {
            self.push_frame_base();
            return slot.wrapping_add(offset);
        }
        if base.op == Op::Add && self.trees.is_folded(address) && access.alias().class != Class::Any
        {
            for (start, index) in [(base.args[0], base.args[1]), (base.args[1], base.args[0])] {
                let start = &self.function[start];
                if start.op == Op::Data && start.offset() == 0 {
                    self.push(index);
                    return self.data_address(start).wrapping_add(offset);
                }
            }
        }
        self.push(address);
        offset
    }

    /// Pushes an `i32` that is not zero exactly if the condition holds.
    pub(super) fn condition(&mut self, cond: Cond, [a, b]: [Value; 2]) {
        let ty = self.function.type_of(a);
        self.push(a);
        match (cond, ty, self.function.constant(b)) {
            (Cond::Ne, Type::W32, Some(0)) => {}
            (Cond::Eq, Type::W32, Some(0)) => _ = self.sink().i32_eqz(),
            (Cond::Eq, _, Some(0)) => _ = self.sink().i64_eqz(),
            _ => {
                self.push(b);
                self.opcode(cond.op(), ty, Type::W32);
            }
        }
    }

    fn check(&mut self, inst: &Inst) {
        let [a, b, site] = inst.args;
        self.condition(inst.cond().negated(), [a, b]);
        self.sink().if_(BlockType::Empty);
        if let Some(check_failed) = self.context.check_failed {
            self.sink().i32_const(inst.reason() as i32);
            self.push(site);
            self.sink().call(check_failed);
        }
        self.sink().unreachable().end();
    }

    fn call(&mut self, value: Value) {
        let (function, symbols) = (self.function, self.context.symbols);
        let call = function.call(value);
        call.args().iter().for_each(|&arg| self.push(arg));
        self.mark(|origin| origin.values[value]);
        if let Some(callee) = function.direct_callee(value) {
            self.sink().call(symbols.indices[callee]);
        } else {
            self.push(call.callee());
            self.sink().call_indirect(0, symbols.signature_index(&call_signature(function, call)));
        }
    }
}
