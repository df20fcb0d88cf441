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
    /// Whether some use looks at the upper half of this `w32`'s register.
    pub needs_extension: bool,
    /// Whether every use is as the address of a load or a store.
    pub is_only_address: bool,
}

/// Finds the facts about uses. Going backward, all uses of an instruction come before it.
pub fn gather(function: &Function, loops: &Loops, facts: &mut Vec<Facts>) {
    let unused = Facts {
        reg: UNSET,
        extra: 0,
        uses: 0,
        rotations: 0,
        needs_extension: false,
        is_only_address: true,
    };
    reset(facts, function.values.len(), unused);
    let note = |facts: &mut [Facts], value: Value, extended: bool, is_address: bool| {
        let facts = &mut facts[value.index()];
        facts.uses = facts.uses.saturating_add(1);
        facts.needs_extension |= extended;
        facts.is_only_address &= is_address;
    };
    for &block in loops.order().iter().rev() {
        function[block].exit.for_each_use(|value| note(facts, value, true, false));
        for &value in function[block].insts.iter().rev() {
            let (inst, own) = (&function[value], facts[value.index()]);
            if own.uses == 0 && !inst.has_effect() {
                continue;
            }
            let extended = reads_upper_half(function, inst, own.needs_extension);
            let is_access = matches!(inst.op, Op::Load | Op::Sload | Op::Store);
            for (index, &operand) in function.operands(value).iter().enumerate() {
                note(facts, operand, extended, is_access && index == 0);
            }
            if matches!(inst.op, Op::Rotl | Op::Rotr)
                && !own.needs_extension
                && function.constant(inst.args[1]).is_some()
            {
                let rotations = &mut facts[inst.args[0].index()].rotations;
                *rotations = rotations.saturating_add(1);
            }
        }
    }
}

/// Whether an instruction needs its `w32` operands sign-extended.
fn reads_upper_half(function: &Function, inst: &Inst, result_is_extended: bool) -> bool {
    use Op::*;
    match inst.op {
        Add | Sub | Mul | Sdiv | Udiv | Srem | Urem | Shl | Sshr | Ushr | Rotl | Rotr => false,
        // `ctzw` is not among these, since on qemu 7.2 it counts on into the upper half.
        Clz | Popcount | Zext | Store | Stof | Utof | Bitcast => false,
        Sext => inst.ty == inst.ty.register(),
        And if function.constant(inst.args[1]).is_some_and(|mask| mask >= 0) => false,
        And | Or | Xor | Copy => result_is_extended,
        _ => true,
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
