//! The part of the V extension that our back end emits, on registers of 128 bits.
//!
//! Only `vsetivli` sets the unit, to whole or half registers, and only merges take a mask. Tails are
//! filled with ones, as the specification allows, so code that relies on them goes wrong here too.

mod lanes;

use crate::decode::{FLOAT, Operation};
use crate::execute::Fault;
use crate::float::BOX;
use crate::memory::Memory;

/// `csrwi vxrm, 0`, which asks for the only fixed-point rounding that we have.
pub const ROUND_UP: i32 = 0x00a0_5073;

/// The state of the vector unit.
#[derive(Default)]
pub struct Vectors {
    registers: [u128; 32],
    /// The logarithm of a lane's bytes, and the number of lanes. No lanes means not yet set.
    scale: u32,
    count: u32,
}

/// Which operands and operations an instruction has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Integer,
    Float,
    /// The specification's OPM: multiplications, masks and others.
    Other,
}

/// A lane of a vector, or zero past the last.
#[inline(always)]
fn lane(vector: u128, bits: u32, index: u32) -> u64 {
    vector.checked_shr(index * bits).unwrap_or(0) as u64 & u64::MAX >> (64 - bits)
}

#[inline(always)]
fn signed(value: u64, bits: u32) -> i64 {
    (value as i64) << (64 - bits) >> (64 - bits)
}

/// So many lanes, then ones.
#[inline(always)]
fn gather(count: u32, bits: u32, mut make: impl FnMut(u32) -> Option<u64>) -> Option<u128> {
    (0..count).rev().try_fold(u128::MAX, |vector, index| {
        Some(vector << bits | u128::from(make(index)? & u64::MAX >> (64 - bits)))
    })
}

/// An instruction's group, and its scalar operand if it has one.
#[inline(always)]
fn classify(word: u32, rs1: u8, scalars: &[u64; 256]) -> (Group, Option<u64>) {
    match word >> 12 & 7 {
        0 => (Group::Integer, None),
        1 => (Group::Float, None),
        2 => (Group::Other, None),
        // Shifts take their count without a sign.
        3 if word >> 26 >= 0x25 => (Group::Integer, Some(rs1.into())),
        3 => (Group::Integer, Some(signed(rs1.into(), 5) as u64)),
        4 => (Group::Integer, Some(scalars[usize::from(rs1)])),
        5 => (Group::Float, Some(scalars[usize::from(rs1 + FLOAT)])),
        _ => (Group::Other, Some(scalars[usize::from(rs1)])),
    }
}

impl Vectors {
    /// Runs one instruction.
    #[inline(never)]
    pub fn execute(
        &mut self,
        operation: Operation,
        scalars: &mut [u64; 256],
        memory: &mut Memory,
    ) -> Result<(), Fault> {
        let word = operation.immediate as u32;
        let done = match self.scale {
            _ if word & 0x707f == 0x7057 => self.configure(word),
            _ if self.count == 0 => None,
            _ if word & 127 != 0x57 => {
                return self.access(word, scalars[operation.rs1 as usize], memory);
            }
            0 => self.compute::<8>(operation, scalars),
            1 => self.compute::<16>(operation, scalars),
            2 => self.compute::<32>(operation, scalars),
            _ => self.compute::<64>(operation, scalars),
        };
        done.ok_or(Fault::IllegalInstruction)
    }

    fn configure(&mut self, word: u32) -> Option<()> {
        let (scale, count) = (word >> 23 & 3, word >> 15 & 31);
        let bytes = match word & 0xfe70_0f80 {
            0xcc00_0000 => 16,
            0xcc70_0000 => 8,
            _ => return None,
        };
        (count << scale == bytes).then(|| (self.scale, self.count) = (scale, count))
    }

    /// A load or a store of a whole register, whose lanes must be aligned.
    fn access(&mut self, word: u32, address: u64, memory: &mut Memory) -> Result<(), Fault> {
        if word >> 20 != 0x020 || word >> 12 & 3 != self.scale || self.count << self.scale != 16 {
            return Err(Fault::IllegalInstruction);
        }
        let register = &mut self.registers[word as usize >> 7 & 31];
        let done = match word & 127 {
            _ if !address.is_multiple_of(1 << self.scale) => None,
            0x07 => memory.load(address).map(|bytes| *register = u128::from_le_bytes(bytes)),
            _ => memory.store(address, register.to_le_bytes()),
        };
        done.ok_or(Fault::Address(address))
    }

    fn compute<const BITS: u32>(
        &mut self,
        operation: Operation,
        scalars: &mut [u64; 256],
    ) -> Option<()> {
        let Operation { rd, rs1, rs2, immediate, .. } = operation;
        let (word, count) = (immediate as u32, self.count);
        let (function, vd, is_merge) = (word >> 26, word as usize >> 7 & 31, word >> 25 & 1 == 0);
        let (vector, field) = (self.registers[usize::from(rs2)], u32::from(rs1));
        let (group, scalar) = classify(word, rs1, scalars);
        let other = self.registers[usize::from(rs1)];
        let a = |index| lane(vector, BITS, index);
        let b = |index| scalar.map_or(lane(other, BITS, index), |all| lane(all.into(), BITS, 0));
        let is_immediate = word >> 12 & 7 == 3;
        let result = match (group, function, field) {
            (_, 0x17, _) => {
                let mask = if is_merge { self.registers[0] } else { u128::MAX };
                gather(count, BITS, |at| Some(if mask >> at & 1 == 1 { b(at) } else { a(at) }))
            }
            _ if is_merge => None,
            (Group::Float, 0x10, 0) if scalar.is_none() => {
                scalars[vd + usize::from(FLOAT)] = a(0) | if BITS == 32 { BOX } else { 0 };
                return Some(());
            }
            (Group::Other, 0x10, 0 | 16) if scalar.is_none() => {
                let set = (vector & ((1 << count) - 1)).count_ones();
                scalars[usize::from(rd)] =
                    if field == 0 { signed(a(0), BITS) as u64 } else { set.into() };
                return Some(());
            }
            (Group::Other, 0x0f, _) => {
                gather(count, BITS, |at| if at + 1 == count { scalar } else { Some(a(at + 1)) })
            }
            (Group::Other, 0x14, 17) => gather(count, BITS, |at| Some(at.into())),
            (Group::Other, 0x1a, _) => Some(vector | other | u128::MAX << count),
            (Group::Other, 0x12, 6 | 7) => gather(count, BITS, |at| {
                let narrow = lane(vector, BITS / 2, at);
                Some(if field == 6 { narrow } else { signed(narrow, BITS / 2) as u64 })
            }),
            (Group::Integer, 0x0c, _) => gather(count, BITS, |at| Some(a(b(at).min(16) as u32))),
            (Group::Integer, 0x0e, _) if is_immediate => gather(count, BITS, |at| {
                Some(at.checked_sub(field).map_or(lane(self.registers[vd], BITS, at), a))
            }),
            (Group::Integer, 0x0f, _) if is_immediate => {
                gather(count, BITS, |at| Some(a(at + field)))
            }
            (Group::Integer, 0x2e | 0x2f, 0) if is_immediate && count * BITS == 64 => {
                gather(count, BITS, |at| {
                    Some(lanes::clip(function, lane(vector, 2 * BITS, at), BITS))
                })
            }
            (Group::Float, 0x12, _) => {
                let (from, to) = *[(32, 32), (32, 64), (64, 32)].get(field as usize / 8)?;
                gather(count, to, |at| {
                    lanes::convert(field, lane(vector, from, at)).filter(|_| BITS == 32)
                })
            }
            (Group::Integer | Group::Float, 0x18..0x20, _) => gather(count, 1, |at| {
                lanes::compare::<BITS>(group, function, a(at), b(at)).map(u64::from)
            }),
            (Group::Float, ..) => {
                gather(count, BITS, |at| lanes::float::<BITS>(function, a(at), b(at)))
            }
            _ => gather(count, BITS, |at| lanes::integer::<BITS>(group, function, a(at), b(at))),
        };
        self.registers[vd] = result?;
        Some(())
    }
}
