//! Loads, stores and atomics on linear memory.
//!
//! The memory ends a page short of 2 GiB, inside guards. An address is extended by its sign, which
//! RV64 does for nothing, so one from 2^31 up falls below the memory and faults. Only an offset could
//! bring it back in, so an access that has one first checks the sign. Every access is volatile: even
//! an unused load must trap.

use radc_ril::{Cond, Inst, Op, Type, Value};
use wasmparser::{BinaryReader, Result};

use super::Translator;
use crate::emitter::VOLATILE;
use crate::runtime::{MEMORY_BASE, Routine, Trap};

use Type::{F32, F64, V128, W8, W16, W32, W64};

/// A constant up to this may be added after the extension: if the sum wraps, it faults either way.
const MAX_FOLDED: i64 = 1 << 11;

/// The width and the type of the value of each scalar load from 0x28, and of each store after them.
const LOADS: [(Op, Type, Type); 14] = [
    (Op::Load, W32, W32),
    (Op::Load, W64, W64),
    (Op::Load, F32, F32),
    (Op::Load, F64, F64),
    (Op::Sload, W8, W32),
    (Op::Load, W8, W32),
    (Op::Sload, W16, W32),
    (Op::Load, W16, W32),
    (Op::Sload, W8, W64),
    (Op::Load, W8, W64),
    (Op::Sload, W16, W64),
    (Op::Load, W16, W64),
    (Op::Sload, W32, W64),
    (Op::Load, W32, W64),
];
const STORES: [Type; 9] = [W32, W64, F32, F64, W8, W16, W8, W16, W32];
const LANES: [Type; 4] = [W8, W16, W32, W64];

/// Atomic instructions come in groups of seven, one for each width and type.
const ATOMICS: [Op; 9] =
    [Op::Aload, Op::Astore, Op::Aadd, Op::Asub, Op::Aand, Op::Aor, Op::Axor, Op::Aswap, Op::Acas];
const ATOMIC_TYPES: [(Type, Type); 7] =
    [(W32, W32), (W64, W64), (W8, W32), (W16, W32), (W8, W64), (W16, W64), (W32, W64)];

/// The opcodes of `extend_low`, signed and unsigned, from lanes of 8, 16 and 32 bits.
const EXTENSIONS: [u16; 6] = [0xfd87, 0xfd89, 0xfda7, 0xfda9, 0xfdc7, 0xfdc9];

/// Reads an access's immediates, and gives its offset.
fn offset(encoding: &mut BinaryReader) -> Result<u32> {
    encoding.read_var_u32()?;
    encoding.read_var_u32()
}

impl Translator<'_> {
    /// The base and the offset of an access.
    fn locate(&mut self, address: Value, offset: u32) -> (Value, i32) {
        if offset != 0 {
            self.emitter.require_with(Cond::Sge, address, 0, Trap::Memory);
        }
        let builder = &mut self.emitter.builder;
        let Inst { op, args: [first, second, _], .. } = builder.function()[address];
        let term = (op == Op::Add).then(|| builder.function().constant(second)).flatten();
        let (address, term) =
            term.filter(|term| term.abs() < MAX_FOLDED).map_or((address, 0), |term| (first, term));
        let (far, near) = match i16::try_from(i64::from(offset) + term) {
            Ok(near) => (0, near.into()),
            Err(_) => (i64::from(offset) + term, 0),
        };
        let index = builder.unary(Op::Index, address);
        (builder.binary_with(Op::Add, index, MEMORY_BASE + far), near)
    }

    fn load(&mut self, op: Op, width: Type, address: Value, offset: u32) -> Value {
        let (base, offset) = self.locate(address, offset);
        self.emitter.builder.add(Inst::load(op, width, base, offset, VOLATILE).aligned_to(1))
    }

    fn store(&mut self, width: Type, address: Value, offset: u32, value: Value) {
        let (value, (base, offset)) = (self.narrowed(value, width), self.locate(address, offset));
        self.emitter.builder.add(Inst::store(width, base, offset, value, VOLATILE).aligned_to(1));
    }

    /// A value in the register type of `width`.
    fn narrowed(&mut self, value: Value, width: Type) -> Value {
        let builder = &mut self.emitter.builder;
        if builder.type_of(value) == width.register() {
            value
        } else {
            builder.unary(Op::Trunc, value)
        }
    }

    fn push_widened(&mut self, extension: Op, value: Value, ty: Type) {
        let builder = &mut self.emitter.builder;
        self.stack.push(if builder.type_of(value) == ty {
            value
        } else {
            builder.unary(extension, value)
        });
    }

    /// Translates the instruction if it reaches memory.
    pub(super) fn memory_instruction(
        &mut self,
        opcode: u16,
        encoding: &mut BinaryReader,
    ) -> Result<bool> {
        let from = |first: u16| usize::from(opcode - first);
        match opcode {
            0x28..=0x35 => {
                let ((op, width, ty), address) = (LOADS[from(0x28)], self.pop());
                let value = self.load(
                    if width == W32 { Op::Load } else { op },
                    width,
                    address,
                    offset(encoding)?,
                );
                self.push_widened(if op == Op::Sload { Op::Sext } else { Op::Zext }, value, ty);
            }
            0x36..=0x3e | 0xfd0b => {
                let [address, value] = self.pop_many();
                self.store(
                    STORES.get(from(0x36)).copied().unwrap_or(V128),
                    address,
                    offset(encoding)?,
                    value,
                );
            }
            0xfd00..=0xfd0a | 0xfd5c | 0xfd5d => {
                let address = self.pop();
                let vector = self.load_vector(opcode, address, offset(encoding)?);
                self.stack.push(vector);
            }
            0xfd54..=0xfd5b => {
                self.lane_access(from(0xfd54), offset(encoding)?, encoding.read_u8()?)
            }
            0xfe00..=0xfe02 => self.wait_or_notify(from(0xfe00), offset(encoding)?),
            0xfe03 => _ = self.emitter.builder.add(Inst::leaf(Op::Fence, W32, 0)),
            0xfe10..=0xfe4e => self.atomic(
                ATOMICS[from(0xfe10) / 7],
                ATOMIC_TYPES[from(0xfe10) % 7],
                offset(encoding)?,
            ),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A whole vector, or a scalar that is then extended, repeated or padded with zeros.
    fn load_vector(&mut self, opcode: u16, address: Value, offset: u32) -> Value {
        let width = match opcode {
            0xfd00 => return self.load(Op::Load, V128, address, offset),
            0xfd07..=0xfd0a => LANES[usize::from(opcode - 0xfd07)],
            0xfd5c => W32,
            _ => W64,
        };
        let scalar = self.load(Op::Load, width, address, offset);
        let builder = &mut self.emitter.builder;
        if opcode >= 0xfd5c {
            let operands = [builder.add(Inst::vector(0)), builder.constant(W32, 0), scalar];
            return builder.add(Inst::typed(Op::Vreplace, width, operands));
        }
        let repeated = builder.add(Inst::unary(Op::Vsplat, width, scalar));
        match EXTENSIONS
            .get(usize::from(opcode - 0xfd01))
            .and_then(|&extension| Op::from_wasm(extension))
        {
            Some((op, lane)) => builder.add(Inst::unary(op, lane, repeated)),
            None => repeated,
        }
    }

    /// The first four load a lane, and the rest store one.
    fn lane_access(&mut self, number: usize, offset: u32, lane: u8) {
        let ([address, vector], width) = (self.pop_many(), LANES[number % 4]);
        let lane = self.emitter.builder.constant(W32, lane.into());
        if number < 4 {
            let scalar = self.load(Op::Load, width, address, offset);
            self.stack.push(self.emitter.builder.add(Inst::typed(
                Op::Vreplace,
                width,
                [vector, lane, scalar],
            )));
        } else {
            let scalar = self.emitter.builder.add(Inst::binary(Op::Vextract, width, vector, lane));
            self.store(width, address, offset, scalar);
        }
    }

    /// The whole address of an atomic access, which must be aligned.
    fn locate_atomic(&mut self, width: Type, offset: u32) -> Value {
        let address = self.pop();
        let (base, offset) = self.locate(address, offset);
        let address = self.emitter.builder.binary_with(Op::Add, base, offset.into());
        let misalignment =
            self.emitter.builder.binary_with(Op::And, address, (width.size() - 1).into());
        self.emitter.require_with(Cond::Eq, misalignment, 0, Trap::Unaligned);
        address
    }

    fn atomic(&mut self, op: Op, (width, ty): (Type, Type), offset: u32) {
        let mut operands = [Value::NONE; 3];
        for index in (1..op.arity()).rev() {
            let operand = self.pop();
            operands[index] = self.narrowed(operand, width);
        }
        operands[0] = self.locate_atomic(width, offset);
        let result = self.emitter.builder.add(Inst::typed(op, width, operands));
        if op.has_result() {
            self.push_widened(Op::Zext, result, ty);
        }
    }

    /// There is one thread, so nothing is ever woken. Number 0 notifies; 1 and 2 wait on 32 and 64 bits.
    fn wait_or_notify(&mut self, number: usize, offset: u32) {
        const DIFFERS: i64 = 1;
        const TIMED_OUT: i64 = 2;
        let (timeout, width) =
            ((number > 0).then(|| self.pop()), if number == 2 { W64 } else { W32 });
        let (expected, address) = (self.pop(), self.locate_atomic(width, offset));
        let emitter = &mut self.emitter;
        let found = emitter.builder.load(Op::Load, width, address, 0, VOLATILE);
        let Some(timeout) = timeout else {
            return self.stack.push(emitter.builder.constant(W32, 0));
        };
        let is_shared = emitter
            .builder
            .constant(W32, emitter.module.memory.is_some_and(|memory| memory.shared).into());
        emitter.require_with(Cond::Ne, is_shared, 0, Trap::NotShared);
        let (waits, no_time) =
            (emitter.builder.binary(Op::Eq, found, expected), emitter.builder.constant(W64, 0));
        let timeout = emitter.builder.select(waits, timeout, no_time);
        emitter.routine(Routine::MemoryWait, &[timeout]);
        let [timed_out, differs] =
            [TIMED_OUT, DIFFERS].map(|code| emitter.builder.constant(W32, code));
        self.stack.push(emitter.builder.select(waits, timed_out, differs));
    }
}
