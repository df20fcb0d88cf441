//! Instructions as bits, in the base encoding and in the C extension's.

use super::{Format, Inst, Opcode, Reg, Shape};

/// The bits `high` down to `low` of a value, moved to start at bit `to`.
#[inline]
const fn field(value: i32, high: u32, low: u32, to: u32) -> u32 {
    (value as u32 >> low & ((2 << (high - low)) - 1)) << to
}

/// A real instruction. The immediate of a branch or jump is its displacement.
#[inline]
pub fn encode(inst: &Inst) -> u32 {
    let registers = (inst.rd.0 & 31) << 7 | (inst.rs1.0 & 31) << 15 | (inst.rs2.0 & 31) << 20;
    let bits = |high, low, to| field(inst.imm, high, low, to);
    let immediate = match inst.op.format() {
        Format::Immediate | Format::Load | Format::Shift => bits(11, 0, 20),
        Format::Upper => bits(31, 12, 12),
        Format::Store => bits(11, 5, 25) | bits(4, 0, 7),
        Format::Branch => bits(12, 12, 31) | bits(10, 5, 25) | bits(4, 1, 8) | bits(11, 11, 7),
        Format::Jump => bits(20, 20, 31) | bits(10, 1, 21) | bits(11, 11, 20) | bits(19, 12, 12),
        Format::Configure => Shape::from_immediate(inst.imm).encode(),
        Format::VectorImmediate => bits(4, 0, 15),
        Format::VectorStore => return inst.op.bits() | (inst.rs2.0 & 31) << 7 | inst.rs1.0 << 15,
        _ => 0,
    };
    inst.op.bits() | registers | immediate
}

/// Appends an instruction that names no label, compressed if it can be.
#[inline]
pub fn encode_shortest(inst: &Inst, bytes: &mut Vec<u8>) {
    match compress(inst) {
        Some(parcel) => bytes.extend_from_slice(&(parcel as u16).to_le_bytes()),
        None => bytes.extend_from_slice(&encode(inst).to_le_bytes()),
    }
}

/// The 3-bit number of one of the eight registers that most compressed instructions name.
#[inline]
fn short(reg: Reg) -> Option<u32> {
    (reg.0 & 24 == 8).then_some(reg.0 & 7)
}

/// `c.beqz` or `c.bnez`, for a branch whose immediate is its displacement.
pub fn compress_branch(inst: &Inst) -> Option<u16> {
    let opcode = match inst.op {
        Opcode::Beq => 0xc001,
        Opcode::Bne => 0xe001,
        _ => return None,
    };
    let bits = |high, low, to| field(inst.imm, high, low, to);
    let offset = bits(8, 8, 12) | bits(4, 3, 10) | bits(7, 6, 5) | bits(2, 1, 3) | bits(5, 5, 2);
    let fits = inst.rs2 == Reg::ZERO && (-256..256).contains(&inst.imm);
    fits.then_some((opcode | short(inst.rs1)? << 7 | offset) as u16)
}

/// `c.j`.
pub fn compress_jump(displacement: i32) -> Option<u16> {
    let bits = |high, low, to| field(displacement, high, low, to);
    let upper = bits(11, 11, 12) | bits(4, 4, 11) | bits(9, 8, 9) | bits(10, 10, 8);
    let lower = bits(6, 6, 7) | bits(7, 7, 6) | bits(3, 1, 3) | bits(5, 5, 2);
    (-2048..2048).contains(&displacement).then_some((0xa001 | upper | lower) as u16)
}

#[inline]
fn compress(inst: &Inst) -> Option<u32> {
    use Opcode::*;
    let &Inst { op, rd, rs1, rs2, imm, .. } = inst;
    let bits = |high, low, to| field(imm, high, low, to);
    let six_bits = || bits(5, 5, 12) | bits(4, 0, 2);
    let small = (-32..32).contains(&imm);
    let in_place = rd == rs1 && rd != Reg::ZERO;
    // The operand of a commutative operation that is not also its destination.
    let other = || if rd == rs1 { Some(rs2) } else { (rd == rs2).then_some(rs1) };
    let arithmetic = |opcode: u32, source| Some(opcode | short(rd)? << 7 | short(source)? << 2);
    Some(match op {
        Ld | Lw | Fld | Sd | Sw | Fsd => return compress_access(inst),
        Jalr if imm == 0 && rs1 != Reg::ZERO && rd.0 <= 1 => 0x8002 | rd.0 << 12 | rs1.0 << 7,
        Ebreak => 0x9002,
        _ if rd == Reg::ZERO => return None,
        Addi if rs1 == Reg::ZERO && small => 0x4001 | rd.0 << 7 | six_bits(),
        Addi if imm == 0 => 0x8002 | rd.0 << 7 | rs1.0 << 2,
        Addi if in_place && small => 0x0001 | rd.0 << 7 | six_bits(),
        Addi if in_place && rd == Reg::SP && imm % 16 == 0 && (-512..512).contains(&imm) => {
            0x6101 | bits(9, 9, 12) | bits(4, 4, 6) | bits(6, 6, 5) | bits(8, 7, 3) | bits(5, 5, 2)
        }
        Addi if rs1 == Reg::SP && imm & !0x3fc == 0 => {
            bits(5, 4, 11) | bits(9, 6, 7) | bits(2, 2, 6) | bits(3, 3, 5) | short(rd)? << 2
        }
        Addiw if in_place && small => 0x2001 | rd.0 << 7 | six_bits(),
        Lui if rd != Reg::SP && imm != 0 && (-32..32).contains(&(imm >> 12)) => {
            0x6001 | rd.0 << 7 | bits(17, 17, 12) | bits(16, 12, 2)
        }
        Slli if in_place && imm != 0 => 0x0002 | rd.0 << 7 | six_bits(),
        Srli if in_place && imm != 0 => 0x8001 | short(rd)? << 7 | six_bits(),
        Srai if in_place && imm != 0 => 0x8401 | short(rd)? << 7 | six_bits(),
        Andi if in_place && small => 0x8801 | short(rd)? << 7 | six_bits(),
        Add => 0x9002 | rd.0 << 7 | other().filter(|&other| other != Reg::ZERO)?.0 << 2,
        Sub if in_place => arithmetic(0x8c01, rs2)?,
        Subw if in_place => arithmetic(0x9c01, rs2)?,
        Xor => arithmetic(0x8c21, other()?)?,
        Or => arithmetic(0x8c41, other()?)?,
        And => arithmetic(0x8c61, other()?)?,
        Addw => arithmetic(0x9c21, other()?)?,
        _ => return None,
    })
}

#[inline]
fn compress_access(inst: &Inst) -> Option<u32> {
    let bits = |high, low, to| field(inst.imm, high, low, to);
    let (funct3, reg) = match inst.op {
        Opcode::Fld => (1, inst.rd),
        Opcode::Lw => (2, inst.rd),
        Opcode::Ld => (3, inst.rd),
        Opcode::Fsd => (5, inst.rs2),
        Opcode::Sw => (6, inst.rs2),
        _ => (7, inst.rs2),
    };
    let (is_word, is_store) = (funct3 & 3 == 2, funct3 > 4);
    let offsets = if is_word { 0x7c } else { 0xf8 };
    if inst.rs1 != Reg::SP {
        let offset =
            bits(5, 3, 10) | if is_word { bits(2, 2, 6) | bits(6, 6, 5) } else { bits(7, 6, 5) };
        let registers = short(inst.rs1)? << 7 | short(reg)? << 2;
        return (inst.imm & !offsets == 0).then_some(funct3 << 13 | offset | registers);
    }
    let number = reg.0 & 31;
    let fields = match (is_store, is_word) {
        (false, _) if reg == Reg::ZERO => return None,
        (false, true) => number << 7 | bits(5, 5, 12) | bits(4, 2, 4) | bits(7, 6, 2),
        (false, false) => number << 7 | bits(5, 5, 12) | bits(4, 3, 5) | bits(8, 6, 2),
        (true, true) => number << 2 | bits(5, 2, 9) | bits(7, 6, 7),
        (true, false) => number << 2 | bits(5, 3, 10) | bits(8, 6, 7),
    };
    (inst.imm & !(offsets | offsets << 1) == 0).then_some(funct3 << 13 | fields | 2)
}
