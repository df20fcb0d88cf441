//! A function as bytes, with gaps for the branches and calls whose size depends on distance.
//!
//! Every gap starts at its largest size and shrinks in rounds. Shrinking only brings things closer,
//! so the sizes are safe after any number of rounds.

use crate::isa::{
    Format, Inst, Opcode, Reg, compress_branch, compress_jump, encode, encode_shortest, split,
};

/// Later rounds gain next to nothing.
const ROUNDS: usize = 4;
/// How far `jal` reaches.
pub const JUMP_REACH: i64 = 1 << 20;

/// An instruction whose immediate names a label or a function.
#[derive(Clone, Copy)]
struct Gap {
    /// How many of the plain bytes come before it.
    at: u32,
    /// The sum of the sizes of the gaps before it.
    shift: u32,
    target: u32,
    op: Opcode,
    /// `rs1` and `rs2` of a branch, else `rd`.
    registers: [u8; 2],
    size: u8,
}

/// An assembled function.
#[derive(Default)]
pub struct Object {
    bytes: Vec<u8>,
    /// In order, and one more of no size at the end.
    gaps: Vec<Gap>,
    /// For each label, how many plain bytes and how many gaps come before it.
    labels: Vec<(u32, u32)>,
    /// The labels of all of its jump tables.
    pub table_entries: Vec<u32>,
    /// Each note that differs from the last, after a label that is made for its place.
    pub marks: Vec<(u32, u32)>,
}

impl Gap {
    fn branch(&self, op: Opcode, displacement: i64) -> Inst {
        let [rs1, rs2] = self.registers.map(|number| Reg(number.into()));
        Inst::sink(op, rs1, rs2, displacement as i32)
    }

    /// The size of a jump or branch over a distance.
    fn size_for(&self, distance: i64) -> u8 {
        // In a long branch the jump comes second.
        let is_near = distance.abs() < JUMP_REACH - 4;
        match self.op {
            Opcode::Jal if (-2048..2048).contains(&distance) => 2,
            Opcode::Jal => 8 - 4 * u8::from(is_near),
            _ if !(-4096..4096).contains(&distance) => 12 - 4 * u8::from(is_near),
            op => 4 - 2 * u8::from(compress_branch(&self.branch(op, distance)).is_some()),
        }
    }
}

impl Object {
    /// Encodes a function's instructions, which use labels below `label_count`.
    pub fn assemble(insts: &[Inst], label_count: u32, tables: &[Vec<u32>]) -> Object {
        let mut bytes = Vec::with_capacity(3 * insts.len());
        let (mut gaps, mut labels) =
            (Vec::with_capacity(insts.len() / 3), vec![(0, 0); label_count as usize]);
        let mut shift = 0;
        let mut gap = |at: usize, inst: &Inst, registers: [Reg; 2], size: u8| {
            let registers = registers.map(|reg| reg.0 as u8);
            shift += u32::from(size);
            let shift = shift - u32::from(size);
            Gap { at: at as u32, shift, target: inst.imm as u32, op: inst.op, registers, size }
        };
        let (mut marks, mut note) = (Vec::new(), 0);
        for inst in insts {
            if inst.note != note && inst.note != 0 && inst.op != Opcode::Label {
                note = inst.note;
                marks.push((labels.len() as u32, note));
                labels.push((bytes.len() as u32, gaps.len() as u32));
            }
            match inst.op.format() {
                _ if inst.op == Opcode::Label => {
                    labels[inst.imm as usize] = (bytes.len() as u32, gaps.len() as u32)
                }
                // Only the first operand of a compressed branch may be other than zero.
                Format::Branch
                    if inst.rs1 == Reg::ZERO && matches!(inst.op, Opcode::Beq | Opcode::Bne) =>
                {
                    gaps.push(gap(bytes.len(), inst, [inst.rs2, Reg::ZERO], 12));
                }
                Format::Branch => gaps.push(gap(bytes.len(), inst, [inst.rs1, inst.rs2], 12)),
                Format::Jump | Format::Pseudo => gaps.push(gap(bytes.len(), inst, [inst.rd; 2], 8)),
                _ => encode_shortest(inst, &mut bytes),
            }
        }
        gaps.push(gap(bytes.len(), &Inst::bare(Opcode::Label, 0), [Reg::ZERO; 2], 0));
        let mut object = Object { bytes, gaps, labels, table_entries: tables.concat(), marks };
        object.shrink_branches();
        object
    }

    /// The size so far.
    pub fn size(&self) -> u64 {
        self.gaps.last().map_or(0, |end| u64::from(end.at + end.shift))
    }

    /// The distance of a label from the function's start.
    pub fn offset(&self, label: u32) -> u32 {
        let (at, gaps) = self.labels[label as usize];
        at + self.gaps[gaps as usize].shift
    }

    /// Gives each gap the size that `size` finds for it, and says whether any has shrunk.
    fn resize(&mut self, size: impl Fn(&Object, &Gap) -> u8) -> bool {
        let before = self.size();
        for index in 0..self.gaps.len() {
            self.gaps[index].size = size(self, &self.gaps[index]);
        }
        let mut shift = 0;
        for gap in &mut self.gaps {
            gap.shift = shift;
            shift += u32::from(gap.size);
        }
        self.size() < before
    }

    fn shrink_branches(&mut self) {
        let size = |object: &Object, gap: &Gap| match gap.op.format() {
            Format::Pseudo => gap.size,
            _ if gap.size == 2 => 2,
            _ => gap.size_for(i64::from(object.offset(gap.target)) - i64::from(gap.at + gap.shift)),
        };
        for _ in 0..ROUNDS {
            if !self.resize(size) {
                break;
            }
        }
    }

    /// Shrinks the calls of the functions that are near.
    pub fn shrink_calls(&mut self, is_near: impl Fn(u32) -> bool) {
        self.resize(|_, gap| {
            if gap.op == Opcode::CallFunction && is_near(gap.target) { 4 } else { gap.size }
        });
    }

    /// The offset, the opcode and the function of each call and each address.
    pub fn references(&self) -> impl Iterator<Item = (u32, Opcode, u32)> {
        let names_function =
            |gap: &&Gap| matches!(gap.op, Opcode::CallFunction | Opcode::FunctionAddress);
        self.gaps.iter().filter(names_function).map(|gap| (gap.at + gap.shift, gap.op, gap.target))
    }

    /// Writes the function for an address, given the address of each function.
    pub fn write(&self, mut out: &mut [u8], address: u64, function: impl Fn(u32) -> u64) {
        let mut put = |bytes: &[u8]| {
            out.split_off_mut(..bytes.len())
                .expect("the room is the object's size")
                .copy_from_slice(bytes);
        };
        let mut done = 0;
        for gap in &self.gaps {
            put(&self.bytes[done..gap.at as usize]);
            done = gap.at as usize;
            let target = match gap.op {
                Opcode::Label => break,
                Opcode::CallFunction | Opcode::FunctionAddress => function(gap.target),
                _ => address + u64::from(self.offset(gap.target)),
            };
            fill(gap, target as i64 - (address as i64 + i64::from(gap.at + gap.shift)), &mut put);
        }
    }
}

/// Writes the instructions of a gap whose target lies at a distance.
fn fill(gap: &Gap, mut distance: i64, put: &mut impl FnMut(&[u8])) {
    let (mut rd, mut size) = (Reg(gap.registers[0].into()), gap.size);
    if size == 2 {
        let parcel = match gap.op {
            Opcode::Jal => compress_jump(distance as i32),
            op => compress_branch(&gap.branch(op, distance)),
        };
        return put(&parcel.expect("distances only shrink").to_le_bytes());
    }
    let mut word = |inst: Inst| put(&encode(&inst).to_le_bytes());
    if gap.op.format() == Format::Branch {
        if size == 4 {
            return word(gap.branch(gap.op, distance));
        }
        word(gap.branch(gap.op.inverted(), size.into()));
        (rd, size, distance) = (Reg::ZERO, size - 4, distance - 4);
    }
    if size == 4 {
        return word(Inst::immediate(Opcode::Jal, rd, Reg::ZERO, distance as i32));
    }
    let ((high, low), base) = (split(distance), if rd == Reg::ZERO { Reg::T6 } else { rd });
    word(Inst::immediate(Opcode::Auipc, base, Reg::ZERO, high as i32));
    let op = if gap.op == Opcode::FunctionAddress { Opcode::Addi } else { Opcode::Jalr };
    word(Inst::immediate(op, rd, base, low));
}
