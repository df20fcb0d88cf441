//! What selection knows about each value's uses, and about the bits of each register.

use cranelift_entity::EntityRef;
use radc_ril::{Function, Inst, Loops, Op, Value};

use crate::isa::{Opcode, Reg};
use crate::machine::reset;

/// The register of a value that has none, or none yet.
pub const UNSET: Reg = Reg(u32::MAX);

/// What is known of one value.
#[derive(Clone, Copy)]
pub struct Facts {
    pub reg: Reg,
    /// For a sum that is only an address, what is still to be added to `reg`. For a `reserve`,
    /// the index of its offset.
    pub extra: i32,
    /// How many uses it has, up to 255.
    pub uses: u8,
    /// How many of them rotate it by a constant, for a result whose upper half is ignored.
    pub rotations: u8,
    /// How many low bits of its register some use looks at. Above 32, a `w32` must be extended.
    pub demand: u8,
    /// Whether every use is as the address of a load or a store.
    pub is_only_address: bool,
    /// The last block that uses it.
    pub last_block: u32,
}

/// Finds the facts about uses. Going backward, all uses of an instruction come before it.
pub fn gather(function: &Function, loops: &Loops, facts: &mut Vec<Facts>) {
    let unused = Facts {
        reg: UNSET,
        extra: 0,
        uses: 0,
        rotations: 0,
        demand: 0,
        is_only_address: true,
        last_block: 0,
    };
    reset(facts, function.values.len(), unused);
    for (position, &block) in loops.order().iter().enumerate().rev() {
        let note = |facts: &mut [Facts], value: Value, demand: u8, is_address: bool| {
            let facts = &mut facts[value.index()];
            facts.uses = facts.uses.saturating_add(1);
            facts.demand = facts.demand.max(demand);
            facts.is_only_address &= is_address;
            facts.last_block = facts.last_block.max(position as u32);
        };
        function[block].exit.for_each_use(|value| note(facts, value, 64, false));
        for &value in function[block].insts.iter().rev() {
            let (inst, own) = (&function[value], facts[value.index()]);
            if own.uses == 0 && !inst.has_effect() {
                continue;
            }
            let demands = demands(function, inst, own.demand);
            let is_access = matches!(inst.op, Op::Load | Op::Sload | Op::Store);
            for (index, &operand) in function.operands(value).iter().enumerate() {
                note(facts, operand, demands[index.min(1)], is_access && index == 0);
            }
            if matches!(inst.op, Op::Rotl | Op::Rotr)
                && own.demand <= 32
                && function.constant(inst.args[1]).is_some()
            {
                let rotations = &mut facts[inst.args[0].index()].rotations;
                *rotations = rotations.saturating_add(1);
            }
        }
    }
}

/// How many low bits an instruction looks at in its first operand and in the others, given that
/// for its result.
#[inline]
fn demands(function: &Function, inst: &Inst, result: u8) -> [u8; 2] {
    use Op::*;
    const COUNT: u8 = 6;
    let width = inst.ty.bits() as u8;
    let constant = || function.constant(inst.args[1]);
    match inst.op {
        Add | Sub | Mul => [result.min(width); 2],
        And => [result.min(64 - constant().unwrap_or(-1).leading_zeros() as u8), result],
        Or | Xor | Copy => [result; 2],
        Shl => [result.min(width), COUNT],
        Sshr | Ushr => {
            [constant().map_or(width, |count| result + count as u8 % width).min(width), COUNT]
        }
        Rotl | Rotr => [width, COUNT],
        Sext | Index if width == 32 => [result; 2],
        Zext | Sext => [result.min(width); 2],
        Trunc => [result.min(32); 2],
        Store => [64, width],
        // `ctzw` is not among these, since on qemu 7.2 it counts on into the upper half.
        Sdiv | Udiv | Srem | Urem | Clz | Popcount | Stof | Utof | Bitcast => [width; 2],
        _ => [64; 2],
    }
}

/// How many low bits of an instruction's result may be set, given that for its operands.
#[inline]
pub fn result_bits(op: Opcode, a: u8, b: u8, imm: i32) -> u8 {
    use Opcode::*;
    let constant = 64 - i64::from(imm).leading_zeros() as u8;
    // A 32-bit result that reaches the sign bit fills the upper half.
    let word = |bits: u8| if bits < 32 { bits } else { 64 };
    let bits = match op {
        Slt | Sltu | Slti | Sltiu | FeqS | FeqD | FltS | FltD | FleS | FleD | Bext | Bexti => 1,
        Clz | Ctz | Cpop | Clzw | Ctzw | Cpopw => 7,
        Lbu => 8,
        Lhu | ZextH => 16,
        Lwu => 32,
        And => a.min(b),
        Andi => a.min(constant),
        Or | Xor => a.max(b),
        Ori | Xori => a.max(constant),
        Add => a.max(b) + 1,
        Addw => word(a.max(b) + 1),
        Addi => a.max(constant) + 1,
        Addiw => word(a.max(constant) + 1),
        Mul => a + b,
        Mulw => word(a + b),
        Slli => a + imm as u8,
        Slliw => word(a + imm as u8),
        Srli => a.saturating_sub(imm as u8),
        Srliw => word(a.min(32).saturating_sub(imm as u8)),
        Srl | Divu => a,
        Srlw | Divuw => word(a),
        Remu => a.min(b),
        Remuw => word(a.min(b)),
        _ => 64,
    };
    bits.min(64)
}
