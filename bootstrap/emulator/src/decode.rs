//! Turns machine code into a dense array of operations, with direct jumps resolved to indexes.

use crate::compressed;

/// The number of `f0` in the one register file that holds both kinds.
pub const FLOAT: u8 = 32;
/// The register that takes writes to `x0`.
const DISCARD: u8 = 64;

/// What an operation does. Most are the instruction of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Kind {
    Illegal, Ecall, Ebreak, Auipc, Jump, Jal, Jalr,
    Beq, Bne, Blt, Bge, Bltu, Bgeu,
    Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu, Flw, Sb, Sh, Sw, Sd,
    Addi, Slti, Sltiu, Xori, Ori, Andi, Slli, Srli, Srai, Addiw, Slliw, Srliw, Sraiw,
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And, Addw, Subw, Sllw, Srlw, Sraw,
    Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu, Mulw, Divw, Divuw, Remw, Remuw,
    /// Zba's additions; the immediate is the shift.
    ShiftAdd, ShiftAddUw, SlliUw,
    Andn, Orn, Xnor, Clz, Ctz, Cpop, Clzw, Ctzw, Cpopw, Max, Maxu, Min, Minu,
    SextB, SextH, ZextH, Rol, Rolw, OrcB, Rev8,
    /// These take the sum of `rs2` and the immediate, one of which is zero.
    Ror, Rorw, Bclr, Bext, Binv, Bset,
    CzeroEqz, CzeroNez,
    FaddD, FsubD, FmulD, FdivD,
    /// Rarer instructions, decoded when they run. The immediate is the whole instruction.
    Float, Atomic, Csr, Vector,
}

/// A decoded instruction.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub struct Operation {
    pub kind: Kind,
    pub rd: u8,
    pub rs1: u8,
    pub rs2: u8,
    /// For a direct jump or branch, the index of its target.
    pub immediate: i32,
}

impl Operation {
    /// An operation that never writes to `x0`.
    pub fn new(kind: Kind, rd: u8, rs1: u8, rs2: u8, immediate: i32) -> Operation {
        Operation { kind, rd: if rd == 0 { DISCARD } else { rd }, rs1, rs2, immediate }
    }
}

/// A decoded code segment. Its first and last operations are illegal ones, which catch jumps to
/// no instruction and running off the end; so every index that execution can reach is in range.
pub struct Code {
    operations: Vec<Operation>,
    addresses: Vec<u64>,
    start: u64,
    /// The operation that starts at each 16-bit parcel, or 0.
    indexes: Vec<u32>,
}

impl Code {
    /// Decodes a segment from its start to its end.
    pub fn decode(start: u64, bytes: &[u8]) -> Code {
        let illegal = Operation::new(Kind::Illegal, 0, 0, 0, 0);
        let parcels = bytes.as_chunks::<2>().0;
        let parcel = |at: usize| parcels.get(at).map(|&bytes| u16::from_le_bytes(bytes));
        let indexes = vec![0; parcels.len()];
        let mut code = Code { operations: vec![illegal], addresses: vec![0], start, indexes };
        let mut at = 0;
        while let Some(low) = parcel(at) {
            code.indexes[at] = code.operations.len() as u32;
            code.addresses.push(start + 2 * at as u64);
            let (operation, length) = match parcel(at + 1) {
                Some(high) if low & 3 == 3 => (decode(u32::from(high) << 16 | u32::from(low)), 2),
                _ => (compressed::decode(low), 1),
            };
            code.operations.push(operation.unwrap_or(illegal));
            // What is not an instruction may be data of any even length.
            at += if operation.is_some() { length } else { 1 };
        }
        code.operations.push(illegal);
        code.addresses.push(start + 2 * at as u64);
        code.resolve_jumps();
        code
    }

    fn resolve_jumps(&mut self) {
        use Kind::*;
        for index in 0..self.len() {
            let Operation { kind, immediate, .. } = self.operations[index];
            if matches!(kind, Jump | Jal | Beq | Bne | Blt | Bge | Bltu | Bgeu) {
                let target = self.addresses[index].wrapping_add_signed(immediate.into());
                self.operations[index].immediate = self.index(target).unwrap_or(0) as i32;
            }
        }
    }

    /// The number of operations.
    pub fn len(&self) -> usize {
        self.operations.len()
    }

    /// The operations, in address order.
    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// The address of an operation.
    #[inline(always)]
    pub fn address(&self, index: usize) -> u64 {
        self.addresses[index]
    }

    /// The operation that starts at an even address.
    #[inline(always)]
    pub fn index(&self, address: u64) -> Option<usize> {
        let index = *self.indexes.get((address.wrapping_sub(self.start) / 2) as usize)?;
        (index != 0).then_some(index as usize)
    }
}

/// Decodes one 32-bit instruction.
fn decode(word: u32) -> Option<Operation> {
    use Kind::*;
    let register = |at: u32| (word >> at & 31) as u8;
    let (rd, rs1, rs2) = (register(7), register(15), register(20));
    let (funct3, bits) = ((word >> 12 & 7) as usize, word as i32);
    let i = bits >> 20;
    let s = i & !31 | i32::from(rd);
    let new = Operation::new;
    Some(match (word & 127, funct3) {
        (0x37, _) => new(Addi, rd, 0, 0, bits & !0xfff),
        (0x17, _) => new(Auipc, rd, 0, 0, bits & !0xfff),
        (0x6f, _) => {
            let offset = i & !0xf_f801 | bits & 0xf_f000 | (i & 1) << 11;
            new(if rd == 0 { Jump } else { Jal }, rd, 0, 0, offset)
        }
        (0x67, 0) => new(Jalr, rd, rs1, 0, i),
        (0x63, _) => {
            let kind = [Beq, Bne, Illegal, Illegal, Blt, Bge, Bltu, Bgeu][funct3];
            new(kind, 0, rs1, rs2, s & !0x801 | (s & 1) << 11)
        }
        (0x03, 0..7) => new([Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu][funct3], rd, rs1, 0, i),
        (0x07, 2 | 3) => new([Flw, Ld][funct3 - 2], rd + FLOAT, rs1, 0, i),
        (0x23, 0..4) => new([Sb, Sh, Sw, Sd][funct3], 0, rs1, rs2, s),
        (0x27, 2 | 3) => new([Sw, Sd][funct3 - 2], 0, rs1, rs2 + FLOAT, s),
        (0x13, 1 | 5) => new(shift_kind(funct3, word >> 20)?, rd, rs1, 0, i & 63),
        (0x13, _) => {
            new([Addi, Illegal, Slti, Sltiu, Xori, Illegal, Ori, Andi][funct3], rd, rs1, 0, i)
        }
        (0x1b, 0) => new(Addiw, rd, rs1, 0, i),
        (0x1b, _) => new(word_shift_kind(funct3, word >> 20)?, rd, rs1, 0, i & 63),
        (0x33 | 0x3b, _) => {
            let kind = if word & 8 == 0 { register_kind } else { word_register_kind };
            let kind = kind(word >> 25, funct3)?;
            let shift = if matches!(kind, ShiftAdd | ShiftAddUw) { funct3 / 2 } else { 0 };
            new(kind, rd, rs1, rs2, shift as i32)
        }
        // With one hart, a fence has nothing to order.
        (0x0f, 0 | 1) => new(Addi, 0, 0, 0, 0),
        (0x73, 0) => new(*[Ecall, Ebreak].get((word >> 20) as usize)?, 0, 0, 0, 0),
        (0x73, _) => new(Csr, rd, rs1, 0, bits),
        (0x57, _) | (0x07 | 0x27, 0 | 5..) => new(Vector, rd, rs1, rs2, bits),
        (0x2f, 2 | 3) => new(Atomic, rd, rs1, rs2, bits),
        (0x53, 0 | 7) if matches!(word >> 25, 1 | 5 | 9 | 13) => {
            let kind = [FaddD, FsubD, FmulD, FdivD][(word >> 27) as usize];
            new(kind, rd + FLOAT, rs1 + FLOAT, rs2 + FLOAT, 0)
        }
        (0x43 | 0x47 | 0x4b | 0x4f | 0x53, _) => new(Float, rd, rs1, rs2, bits),
        _ => return None,
    })
}

fn shift_kind(funct3: usize, upper: u32) -> Option<Kind> {
    use Kind::*;
    Some(match (funct3, upper >> 6, upper & 63) {
        (1, 0x00, _) => Slli,
        (5, 0x00, _) => Srli,
        (5, 0x10, _) => Srai,
        (1, 0x0a, _) => Bset,
        (1, 0x12, _) => Bclr,
        (5, 0x12, _) => Bext,
        (1, 0x1a, _) => Binv,
        (5, 0x18, _) => Ror,
        (1, 0x18, low @ 0..6) => [Clz, Ctz, Cpop, Illegal, SextB, SextH][low as usize],
        (5, 0x0a, 0x07) => OrcB,
        (5, 0x1a, 0x38) => Rev8,
        _ => return None,
    })
}

fn word_shift_kind(funct3: usize, upper: u32) -> Option<Kind> {
    use Kind::*;
    Some(match (funct3, upper >> 5, upper & 31) {
        (1, 0x00, _) => Slliw,
        (5, 0x00, _) => Srliw,
        (5, 0x20, _) => Sraiw,
        (1, 0x04 | 0x05, _) => SlliUw,
        (5, 0x30, _) => Rorw,
        (1, 0x30, low @ 0..3) => [Clzw, Ctzw, Cpopw][low as usize],
        _ => return None,
    })
}

fn register_kind(funct7: u32, funct3: usize) -> Option<Kind> {
    use Kind::*;
    Some(match (funct7, funct3) {
        (0x00, _) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And][funct3],
        (0x01, _) => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][funct3],
        (0x20, 0) => Sub,
        (0x20, 4..) => [Xnor, Sra, Orn, Andn][funct3 - 4],
        (0x10, 2 | 4 | 6) => ShiftAdd,
        (0x05, 4..) => [Min, Minu, Max, Maxu][funct3 - 4],
        (0x30, 1) => Rol,
        (0x30, 5) => Ror,
        (0x24, 1) => Bclr,
        (0x24, 5) => Bext,
        (0x34, 1) => Binv,
        (0x14, 1) => Bset,
        (0x07, 5) => CzeroEqz,
        (0x07, 7) => CzeroNez,
        _ => return None,
    })
}

fn word_register_kind(funct7: u32, funct3: usize) -> Option<Kind> {
    use Kind::*;
    Some(match (funct7, funct3) {
        (0x00, 0) => Addw,
        (0x00, 1) => Sllw,
        (0x00, 5) => Srlw,
        (0x20, 0) => Subw,
        (0x20, 5) => Sraw,
        (0x01, 0) => Mulw,
        (0x01, 4..) => [Divw, Divuw, Remw, Remuw][funct3 - 4],
        (0x04, 0) | (0x10, 2 | 4 | 6) => ShiftAddUw,
        (0x04, 4) => ZextH,
        (0x30, 1) => Rolw,
        (0x30, 5) => Rorw,
        _ => return None,
    })
}
