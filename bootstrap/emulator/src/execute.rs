//! The interpreter's loop: one table with a row for each instruction. Split into functions, it
//! dispatches twice and takes a quarter longer.

use crate::decode::{Code, Kind, Operation};
use crate::float::{self, Float};
use crate::memory::Memory;
use crate::vector::{self, Vectors};

/// Why the guest cannot go on.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// It may not touch this address.
    Address(u64),
    IllegalInstruction,
    Breakpoint,
}

/// Why the loop returned.
pub enum Stop {
    /// The program counter is past an `ecall`.
    SystemCall,
    /// The program counter is at the instruction that failed.
    Fault(Fault),
}

/// The state of the processor.
pub struct Hart {
    /// Integer registers, then float ones. A byte indexes this without a check.
    pub registers: [u64; 256],
    pub pc: u64,
    /// The float flags, as last written.
    flags: u64,
    vectors: Vectors,
}

/// The result of a 32-bit instruction, sign-extended.
#[inline(always)]
fn word(value: u32) -> u64 {
    value as i32 as u64
}

impl Hart {
    /// A processor with zeroed registers.
    pub fn new(pc: u64) -> Hart {
        Hart { registers: [0; 256], pc, flags: 0, vectors: Vectors::default() }
    }

    /// Runs to the next system call or fault. With `COUNT`, adds to each operation's count.
    pub fn run<const COUNT: bool>(
        &mut self,
        code: &Code,
        memory: &mut Memory,
        counts: &mut [u64],
    ) -> Stop {
        let Some(mut next) = code.index(self.pc) else {
            return Stop::Fault(Fault::Address(self.pc));
        };
        let operations = code.operations();
        loop {
            let index = next;
            next += 1;
            if COUNT {
                counts[index] += 1;
            }
            // SAFETY: `Code` keeps jumps in range and ends with an operation that stops the loop.
            let operation = unsafe { operations.get_unchecked(index) };
            let a = self.registers[usize::from(operation.rs1)];
            let b = self.registers[usize::from(operation.rs2)];
            let immediate = operation.immediate as u64;
            let address = a.wrapping_add(immediate);

            macro_rules! fail {
                ($fault:expr) => {{
                    self.pc = code.address(index);
                    return Stop::Fault($fault);
                }};
            }
            macro_rules! load {
                ($type:ty) => {
                    match memory.load(address) {
                        Some(bytes) => <$type>::from_le_bytes(bytes) as u64,
                        None => fail!(Fault::Address(address)),
                    }
                };
            }
            macro_rules! store {
                ($type:ty) => {
                    match memory.store(address, (b as $type).to_le_bytes()) {
                        Some(()) => continue,
                        None => fail!(Fault::Address(address)),
                    }
                };
            }
            macro_rules! branch {
                ($taken:expr) => {{
                    if $taken {
                        // The hint keeps this a branch, which the host predicts; a conditional
                        // move would make the next operation wait for the comparison.
                        std::hint::cold_path();
                        next = immediate as usize;
                    }
                    continue;
                }};
            }
            let double = |apply: fn(f64, f64) -> f64| apply(f64::read(a), f64::read(b)).result();

            self.registers[usize::from(operation.rd)] = match operation.kind {
                Kind::Illegal => fail!(Fault::IllegalInstruction),
                Kind::Ebreak => fail!(Fault::Breakpoint),
                Kind::Ecall => {
                    self.pc = code.address(next);
                    return Stop::SystemCall;
                }
                Kind::Auipc => code.address(index).wrapping_add(immediate),
                Kind::Jump => {
                    next = immediate as usize;
                    continue;
                }
                Kind::Jal => code.address(std::mem::replace(&mut next, immediate as usize)),
                Kind::Jalr => match code.index(address & !1) {
                    Some(target) => code.address(std::mem::replace(&mut next, target)),
                    None => fail!(Fault::Address(address)),
                },
                Kind::Beq => branch!(a == b),
                Kind::Bne => branch!(a != b),
                Kind::Blt => branch!((a as i64) < b as i64),
                Kind::Bge => branch!(a as i64 >= b as i64),
                Kind::Bltu => branch!(a < b),
                Kind::Bgeu => branch!(a >= b),
                Kind::Lb => load!(i8),
                Kind::Lh => load!(i16),
                Kind::Lw => load!(i32),
                Kind::Ld => load!(i64),
                Kind::Lbu => load!(u8),
                Kind::Lhu => load!(u16),
                Kind::Lwu => load!(u32),
                Kind::Flw => load!(u32) | float::BOX,
                Kind::Sb => store!(u8),
                Kind::Sh => store!(u16),
                Kind::Sw => store!(u32),
                Kind::Sd => store!(i64),
                Kind::Addi => address,
                Kind::Slti => u64::from((a as i64) < immediate as i64),
                Kind::Sltiu => u64::from(a < immediate),
                Kind::Xori => a ^ immediate,
                Kind::Ori => a | immediate,
                Kind::Andi => a & immediate,
                Kind::Slli => a << immediate,
                Kind::Srli => a >> immediate,
                Kind::Srai => (a as i64 >> immediate) as u64,
                Kind::Addiw => word(address as u32),
                Kind::Slliw => word((a as u32) << immediate),
                Kind::Srliw => word(a as u32 >> immediate),
                Kind::Sraiw => (a as i32 >> immediate) as u64,
                Kind::Add => a.wrapping_add(b),
                Kind::Sub => a.wrapping_sub(b),
                Kind::Sll => a.wrapping_shl(b as u32),
                Kind::Slt => u64::from((a as i64) < b as i64),
                Kind::Sltu => u64::from(a < b),
                Kind::Xor => a ^ b,
                Kind::Srl => a.wrapping_shr(b as u32),
                Kind::Sra => (a as i64).wrapping_shr(b as u32) as u64,
                Kind::Or => a | b,
                Kind::And => a & b,
                Kind::Addw => word(a.wrapping_add(b) as u32),
                Kind::Subw => word(a.wrapping_sub(b) as u32),
                Kind::Sllw => word((a as u32).wrapping_shl(b as u32)),
                Kind::Srlw => word((a as u32).wrapping_shr(b as u32)),
                Kind::Sraw => (a as i32).wrapping_shr(b as u32) as u64,
                Kind::Mul => a.wrapping_mul(b),
                Kind::Mulh => ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64,
                Kind::Mulhsu => ((i128::from(a as i64) * i128::from(b)) >> 64) as u64,
                Kind::Mulhu => ((u128::from(a) * u128::from(b)) >> 64) as u64,
                Kind::Div if b == 0 => u64::MAX,
                Kind::Div => (a as i64).wrapping_div(b as i64) as u64,
                Kind::Divu => a.checked_div(b).unwrap_or(u64::MAX),
                Kind::Rem if b == 0 => a,
                Kind::Rem => (a as i64).wrapping_rem(b as i64) as u64,
                Kind::Remu => a.checked_rem(b).unwrap_or(a),
                Kind::Mulw => word(a.wrapping_mul(b) as u32),
                Kind::Divw if b as u32 == 0 => u64::MAX,
                Kind::Divw => (a as i32).wrapping_div(b as i32) as u64,
                Kind::Divuw => word((a as u32).checked_div(b as u32).unwrap_or(u32::MAX)),
                Kind::Remw if b as u32 == 0 => word(a as u32),
                Kind::Remw => (a as i32).wrapping_rem(b as i32) as u64,
                Kind::Remuw => word((a as u32).checked_rem(b as u32).unwrap_or(a as u32)),
                Kind::ShiftAdd => (a << immediate).wrapping_add(b),
                Kind::ShiftAddUw => (u64::from(a as u32) << immediate).wrapping_add(b),
                Kind::SlliUw => u64::from(a as u32) << immediate,
                Kind::Andn => a & !b,
                Kind::Orn => a | !b,
                Kind::Xnor => !(a ^ b),
                Kind::Clz => a.leading_zeros().into(),
                Kind::Ctz => a.trailing_zeros().into(),
                Kind::Cpop => a.count_ones().into(),
                Kind::Clzw => (a as u32).leading_zeros().into(),
                Kind::Ctzw => (a as u32).trailing_zeros().into(),
                Kind::Cpopw => (a as u32).count_ones().into(),
                Kind::Max => (a as i64).max(b as i64) as u64,
                Kind::Maxu => a.max(b),
                Kind::Min => (a as i64).min(b as i64) as u64,
                Kind::Minu => a.min(b),
                Kind::SextB => a as i8 as u64,
                Kind::SextH => a as i16 as u64,
                Kind::ZextH => a & 0xffff,
                Kind::Rol => a.rotate_left(b as u32),
                Kind::Rolw => word((a as u32).rotate_left(b as u32)),
                Kind::OrcB => u64::from_le_bytes(a.to_le_bytes().map(|byte| byte.min(1) * 255)),
                Kind::Rev8 => a.swap_bytes(),
                Kind::Ror => a.rotate_right((b | immediate) as u32),
                Kind::Rorw => word((a as u32).rotate_right((b | immediate) as u32)),
                Kind::Bclr => a & !(1 << ((b | immediate) & 63)),
                Kind::Bext => a >> ((b | immediate) & 63) & 1,
                Kind::Binv => a ^ 1 << ((b | immediate) & 63),
                Kind::Bset => a | 1 << ((b | immediate) & 63),
                Kind::CzeroEqz => a * u64::from(b != 0),
                Kind::CzeroNez => a * u64::from(b == 0),
                Kind::FaddD => double(|a, b| a + b),
                Kind::FsubD => double(|a, b| a - b),
                Kind::FmulD => double(|a, b| a * b),
                Kind::FdivD => double(|a, b| a / b),
                Kind::Float => match float::execute(*operation, &mut self.registers) {
                    Some(()) => continue,
                    None => fail!(Fault::IllegalInstruction),
                },
                Kind::Atomic => match atomic(operation.immediate as u32, a, b, memory) {
                    Ok(value) => value,
                    Err(fault) => fail!(fault),
                },
                Kind::Vector => match self.vectors.execute(*operation, &mut self.registers, memory)
                {
                    Ok(()) => continue,
                    Err(fault) => fail!(fault),
                },
                Kind::Csr if operation.immediate == vector::ROUND_UP => continue,
                Kind::Csr => match self.control_register(*operation, a) {
                    Some(value) => value,
                    None => fail!(Fault::IllegalInstruction),
                },
            };
        }
    }

    /// Reads and changes `fflags`, `frm` or `fcsr`. Refuses any rounding mode but the default.
    #[cold]
    fn control_register(&mut self, operation: Operation, source: u64) -> Option<u64> {
        let bits = operation.immediate as u32;
        let (shift, mask) =
            *[(0, 31), (5, 7), (0, 255)].get((bits >> 20).wrapping_sub(1) as usize)?;
        let source = if bits & 1 << 14 == 0 { source } else { operation.rs1.into() };
        let old = self.flags >> shift & mask;
        let new = [None, Some(source), Some(old | source), Some(old & !source)];
        let flags =
            self.flags & !(mask << shift) | (new[(bits >> 12 & 3) as usize]? & mask) << shift;
        (flags < 32).then(|| self.flags = flags)?;
        Some(old)
    }
}

/// An instruction of the A extension. With one hart, a reservation is never lost.
#[cold]
fn atomic(bits: u32, address: u64, source: u64, memory: &mut Memory) -> Result<u64, Fault> {
    let size = 1 << (bits >> 12 & 3);
    let fault = Fault::Address(address);
    if !address.is_multiple_of(size as u64) {
        return Err(fault);
    }
    let (old, source) = match size {
        4 => (memory.load(address).map(u32::from_le_bytes).map(word), word(source as u32)),
        _ => (memory.word(address), source),
    };
    let old = old.ok_or(fault)?;
    let (result, new) = match bits >> 27 {
        0b00010 => return Ok(old),
        0b00011 => (0, source),
        0b00001 => (old, source),
        0b00000 => (old, old.wrapping_add(source)),
        0b00100 => (old, old ^ source),
        0b01100 => (old, old & source),
        0b01000 => (old, old | source),
        0b10000 => (old, (old as i64).min(source as i64) as u64),
        0b10100 => (old, (old as i64).max(source as i64) as u64),
        0b11000 => (old, old.min(source)),
        0b11100 => (old, old.max(source)),
        _ => return Err(Fault::IllegalInstruction),
    };
    memory.write(address, &new.to_le_bytes()[..size]).ok_or(fault)?;
    Ok(result)
}
