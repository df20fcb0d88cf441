//! The instruction set: registers, opcodes, encodings and the sequences that make constants.

pub mod constant;
mod encode;
mod opcode;
mod register;
mod shape;

pub use encode::{compress_branch, compress_jump, encode, encode_shortest};
pub use opcode::{Format, Opcode};
pub use register::{Class, Reg, RegSet};
pub use shape::{Lanes, Shape};

/// One instruction. Fields that it does not use hold `zero`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Opcode,
    /// What it asks of the vector unit.
    pub lanes: Lanes,
    pub rd: Reg,
    pub rs1: Reg,
    pub rs2: Reg,
    /// A third source, of a pseudo-instruction or implied by a vector one.
    pub rs3: Reg,
    /// The immediate; the label of a branch; or what the opcode says.
    pub imm: i32,
    /// For a debugger: one more than an index into the positions of its function, or after
    /// allocation into the notes of its code. With 0 it has those of the instruction before it.
    pub note: u32,
}

impl Inst {
    /// An instruction with any of the usual fields.
    pub const fn new(op: Opcode, rd: Reg, rs1: Reg, rs2: Reg, imm: i32) -> Inst {
        Inst { op, lanes: Lanes::Unused, rd, rs1, rs2, rs3: Reg::ZERO, imm, note: 0 }
    }

    /// An instruction on two registers.
    pub const fn registers(op: Opcode, rd: Reg, rs1: Reg, rs2: Reg) -> Inst {
        Inst::new(op, rd, rs1, rs2, 0)
    }

    /// An instruction on a register and an immediate; also a load.
    pub const fn immediate(op: Opcode, rd: Reg, rs1: Reg, imm: i32) -> Inst {
        Inst::new(op, rd, rs1, Reg::ZERO, imm)
    }

    /// An instruction that reads two registers and writes none: a store or a branch.
    pub const fn sink(op: Opcode, rs1: Reg, rs2: Reg, imm: i32) -> Inst {
        Inst::new(op, Reg::ZERO, rs1, rs2, imm)
    }

    /// An instruction that names no register.
    pub const fn bare(op: Opcode, imm: i32) -> Inst {
        Inst::sink(op, Reg::ZERO, Reg::ZERO, imm)
    }

    /// The same instruction, for the vector unit.
    pub const fn on(self, lanes: Lanes) -> Inst {
        Inst { lanes, ..self }
    }

    /// The registers that it reads.
    #[inline]
    pub const fn sources(&self) -> [Reg; 3] {
        [self.rs1, self.rs2, self.rs3]
    }
}

/// The value as a 12-bit immediate, if it fits.
#[inline]
pub fn immediate(value: i64) -> Option<i32> {
    (-2048..2048).contains(&value).then_some(value as i32)
}

/// A multiple of 4096 and a 12-bit immediate that sum to the value.
#[inline]
pub fn split(value: i64) -> (i64, i32) {
    let low = value << 52 >> 52;
    (value.wrapping_sub(low), low as i32)
}
