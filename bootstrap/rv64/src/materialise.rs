//! The instructions that carry out a recipe.

use crate::isa::{Inst, Lanes, Opcode, Reg, constant, immediate, split};
use crate::layout::Layout;
use crate::machine::Recipe;

/// How many instructions a recipe takes. For a slot, whose place is not known yet, a guess.
#[inline]
pub fn cost(recipe: Recipe, layout: Option<&Layout>) -> u8 {
    match recipe {
        Recipe::Integer(value) if immediate(value).is_some() => 1,
        Recipe::Slot { offset, .. } => 1 + 2 * u8::from(offset >= 2048),
        _ => {
            let mut count = 0;
            expand(recipe, Reg::T6, layout, 0, &mut |_| count += 1);
            count + u8::from(matches!(recipe, Recipe::Function(_)))
        }
    }
}

/// Gives the instructions that set `rd`. `slots` is the offset of the slots from `sp`. A float or a
/// vector may use `t6` on the way.
pub fn expand(
    recipe: Recipe,
    rd: Reg,
    layout: Option<&Layout>,
    slots: i64,
    out: &mut impl FnMut(Inst),
) {
    match recipe {
        Recipe::Undefined => {}
        Recipe::Integer(value) => integer(value, rd, layout, out),
        Recipe::Single(bits) => float(bits, rd, [Opcode::Flw, Opcode::FmvWX], layout, out),
        Recipe::Double(bits) => float(bits, rd, [Opcode::Fld, Opcode::FmvDX], layout, out),
        Recipe::Vector(low, high) => vector([low, high], rd, layout, out),
        Recipe::Slot { offset, align } => {
            add(rd, Reg::SP, slots + offset, rd, out);
            if align > 16 {
                out(Inst::immediate(Opcode::Srli, rd, rd, align.ilog2() as i32));
                out(Inst::immediate(Opcode::Slli, rd, rd, align.ilog2() as i32));
            }
        }
        Recipe::Function(id) => {
            out(Inst::immediate(Opcode::FunctionAddress, rd, Reg::ZERO, id.as_u32() as i32));
        }
        Recipe::Data(id, offset) => {
            // No register is named by `rs2` here, so it carries the offset.
            out(Inst::new(
                Opcode::DataAddress,
                rd,
                Reg::ZERO,
                Reg(offset as u32),
                id.as_u32() as i32,
            ));
        }
        Recipe::Table(table) => {
            out(Inst::immediate(Opcode::TableAddress, rd, Reg::ZERO, table as i32))
        }
    }
}

/// Sets `rd` to `base + offset`. A long offset is first made in `temporary`.
pub fn add(rd: Reg, base: Reg, offset: i64, temporary: Reg, out: &mut impl FnMut(Inst)) {
    if let Some(imm) = immediate(offset) {
        return out(Inst::immediate(Opcode::Addi, rd, base, imm));
    }
    sequence(offset, temporary, out);
    out(Inst::registers(Opcode::Add, rd, base, temporary));
}

/// Builds an integer from immediates alone.
pub fn sequence(value: i64, rd: Reg, out: &mut impl FnMut(Inst)) {
    let mut source = Reg::ZERO;
    for (op, imm) in constant::steps(value) {
        out(Inst::immediate(op, rd, std::mem::replace(&mut source, rd), imm));
    }
}

fn integer(value: i64, rd: Reg, layout: Option<&Layout>, out: &mut impl FnMut(Inst)) {
    if let Some(imm) = immediate(value) {
        return out(Inst::immediate(Opcode::Addi, rd, Reg::ZERO, imm));
    }
    if let Some(offset) = layout.and_then(|layout| layout.near(value)) {
        return out(Inst::immediate(Opcode::Addi, rd, Reg::GP, offset));
    }
    if i32::try_from(value).is_ok() || load(Opcode::Ld, value, [rd, rd], layout, out).is_none() {
        sequence(value, rd, out);
    }
}

fn float(
    bits: i64,
    rd: Reg,
    [load_op, move_op]: [Opcode; 2],
    layout: Option<&Layout>,
    out: &mut impl FnMut(Inst),
) {
    if bits == 0 {
        return out(Inst::immediate(move_op, rd, Reg::ZERO, 0));
    }
    if load(load_op, bits, [rd, Reg::T6], layout, out).is_none() {
        sequence(bits, Reg::T6, out);
        out(Inst::immediate(move_op, rd, Reg::T6, 0));
    }
}

fn vector([low, high]: [i64; 2], rd: Reg, layout: Option<&Layout>, out: &mut impl FnMut(Inst)) {
    let repeats = |size: &u32| low == high && low.rotate_left(8 * size) == low;
    let size = [1, 2, 4].into_iter().find(repeats).unwrap_or(8);
    let (lane, lanes) = (low >> (64 - 8 * size), Lanes::of(size));
    if (-16..16).contains(&lane) {
        let lanes = if low == high && matches!(low, -1 | 0) { Lanes::ANY } else { lanes };
        out(Inst::immediate(Opcode::VmvVI, rd, Reg::ZERO, lane as i32).on(lanes));
    } else {
        integer(lane, Reg::T6, layout, out);
        out(Inst::immediate(Opcode::VmvVX, rd, Reg::T6, 0).on(lanes));
    }
    if low != high {
        integer(high, Reg::T6, layout, out);
        out(Inst::registers(Opcode::Vslide1downVx, rd, Reg::T6, rd).on(lanes));
    }
}

/// Loads a constant from the pool, if it is there.
fn load(
    op: Opcode,
    bits: i64,
    [rd, base]: [Reg; 2],
    layout: Option<&Layout>,
    out: &mut impl FnMut(Inst),
) -> Option<()> {
    let address = *layout?.pool.get(&bits)? as i64;
    match layout?.near(address) {
        Some(offset) => out(Inst::immediate(op, rd, Reg::GP, offset)),
        None => {
            let (high, low) = split(address);
            sequence(high, base, out);
            out(Inst::immediate(op, rd, base, low));
        }
    }
    Some(())
}
