//! Writes code that acts on an instance: calls, globals, traps and the runtime's routines.
//!
//! Stores to an instance are volatile, since a trap must find all before it done and none after.
//! Values beyond the argument registers pass through a static area rather than the stack, so that any
//! tail call can be a jump.

use radc_ril::{
    Alias, Builder, Class, Cond, DataId, FuncId, Function, Inst, Op, Reason, Tail, Type, Value,
    Values,
};
use wasmparser::{FuncType, ValType};

use crate::module::{Constant, Module, ril_type};
use crate::runtime::{ROUTINES, Routine, Trap};
use crate::state::{LENGTH_OFFSET, PASSED_SIZE, State};

pub const VOLATILE: Alias = Alias::of(Class::Volatile);
/// How many integer registers carry values, and how many float ones. A `v128` may take two.
const REGISTERS: u32 = 12;

/// A function being written, and the instance that it belongs to.
pub struct Emitter<'a> {
    /// The function so far.
    pub builder: Builder,
    pub(crate) module: &'a Module<'a>,
    pub(crate) state: &'a State,
    /// Its index among the functions with a body, for traps.
    pub(crate) place: u32,
}

/// How many of the first values of these types go in registers.
fn in_registers(types: &[ValType]) -> usize {
    let (mut integers, mut floats) = (0, 0);
    let fitting = types.iter().take_while(|ty| {
        match ty {
            ValType::F32 | ValType::F64 => floats += 1,
            ValType::V128 => integers += 2,
            _ => integers += 1,
        }
        integers.max(floats) <= REGISTERS
    });
    fitting.count()
}

/// The RIL types of the values that go in registers.
pub fn register_types(types: &[ValType]) -> Vec<Type> {
    types[..in_registers(types)].iter().copied().map(ril_type).collect()
}

impl<'a> Emitter<'a> {
    pub(crate) fn new(
        function: Function,
        module: &'a Module<'a>,
        state: &'a State,
        place: u32,
    ) -> Emitter<'a> {
        Emitter { builder: Builder::new(function, Type::W64), module, state, place }
    }

    /// A value of any type from its bits.
    pub fn literal(&mut self, ty: Type, bits: u128) -> Value {
        match ty {
            Type::V128 => self.builder.add(Inst::vector(bits)),
            _ => self.builder.constant(ty, bits as i64),
        }
    }

    /// A reference to a function of the module.
    pub(crate) fn reference(&mut self, function: u32) -> Value {
        self.builder.data_address(self.state.references[function as usize], 0)
    }

    pub(crate) fn read(&mut self, ty: Type, id: DataId, offset: i32) -> Value {
        let address = self.builder.data_address(id, 0);
        self.builder.load(Op::Load, ty, address, offset, Alias::ANY)
    }

    pub(crate) fn write(&mut self, id: DataId, offset: i32, value: Value) {
        let address = self.builder.data_address(id, 0);
        self.builder.store(self.builder.type_of(value), address, offset, value, VOLATILE);
    }

    /// The pointer and the length of a table or a segment.
    pub(crate) fn slice(&mut self, id: DataId) -> [Value; 2] {
        [self.read(Type::W64, id, 0), self.read(Type::W32, id, LENGTH_OFFSET)]
    }

    /// The value of a global.
    pub fn global(&mut self, index: u32) -> Value {
        let global = &self.module.globals[index as usize];
        match global.first {
            _ if global.mutable => self.read(global.ty, self.state.globals[index as usize], 0),
            Constant::Bits(bits) => self.literal(global.ty, bits),
            Constant::Function(function) => self.reference(function),
        }
    }

    fn site(&mut self, trap: Trap) -> Value {
        self.builder.constant(Type::W64, !(i64::from(self.place) << 4 | trap as i64))
    }

    /// Traps unless `a cond b` holds.
    pub(crate) fn require(&mut self, cond: Cond, a: Value, b: Value, trap: Trap) {
        let site = self.site(trap);
        self.builder.check(cond, a, b, Reason::Panic, site);
    }

    /// Traps unless `a cond bits` holds.
    pub(crate) fn require_with(&mut self, cond: Cond, a: Value, bits: i64, trap: Trap) {
        let b = self.builder.constant(self.builder.type_of(a), bits);
        self.require(cond, a, b, trap);
    }

    /// Ends the block with a trap.
    pub(crate) fn trap(&mut self, trap: Trap) {
        let args = [self.builder.constant(Type::W32, Reason::Panic as i64), self.site(trap)];
        self.routine(Routine::CheckFailed, &args);
        self.builder.unreachable();
    }

    pub(crate) fn routine_id(module: &Module, routine: Routine) -> FuncId {
        FuncId::from_u32(module.functions.len() as u32 + routine as u32)
    }

    pub(crate) fn routine(&mut self, routine: Routine, args: &[Value]) -> Values {
        let callee = self.builder.function_address(Emitter::routine_id(self.module, routine));
        self.builder.call(Op::Call, &[&[callee], args].concat(), ROUTINES[routine as usize].2)
    }

    /// Calls a routine that gives whether it stayed in bounds.
    pub(crate) fn checked_routine(&mut self, routine: Routine, args: &[Value], trap: Trap) {
        let fits = self.routine(routine, args)[0];
        self.require_with(Cond::Ne, fits, 0, trap);
    }

    /// Stores the values that do not go in registers, and gives those that do.
    pub(crate) fn send<'v>(&mut self, types: &[ValType], values: &'v [Value]) -> &'v [Value] {
        let (direct, rest) = values.split_at(in_registers(types));
        for (offset, &value) in (0..).step_by(PASSED_SIZE as usize).zip(rest) {
            self.write(self.state.passed, offset, value);
        }
        direct
    }

    /// Adds to the values that came in registers those that did not.
    pub(crate) fn receive(&mut self, types: &[ValType], mut values: Values) -> Values {
        for (offset, &ty) in (0..).step_by(PASSED_SIZE as usize).zip(&types[values.len()..]) {
            values.push(self.read(ril_type(ty), self.state.passed, offset));
        }
        values
    }

    /// Calls an address, and gives the results that come in registers.
    pub(crate) fn call_address(
        &mut self,
        callee: Value,
        ty: &FuncType,
        args: &[Value],
        tail: Tail,
    ) -> Values {
        let operands = [&[callee], self.send(ty.params(), args)].concat();
        self.builder.call_with_tail(&operands, &register_types(ty.results()), tail)
    }

    /// Calls a function of the module.
    pub fn call(&mut self, function: u32, args: &[Value]) -> Values {
        let (ty, callee) = (
            self.module.function_type(function),
            self.builder.function_address(FuncId::from_u32(function)),
        );
        // Endless recursion must run out of stack.
        let results = self.call_address(callee, ty, args, Tail::Forbidden);
        self.receive(ty.results(), results)
    }
}
