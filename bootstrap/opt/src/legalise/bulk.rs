//! Turns a short `blit` or `fill` of a known size into loads and stores.

use radc_ril::{Alias, Arch, Function, Inst, Op, Target, Type};
use smallvec::SmallVec;

use crate::edit::{Cursor, rewrite};

/// The width and offset of each access that moves the bytes, if few enough do.
fn pieces(size: i64, align: u32, target: Target) -> Option<SmallVec<[(Type, i32); 16]>> {
    // wasm takes any alignment at full speed. On RV64 each piece of a copy needs a register.
    let (mut width, most) = match target.arch {
        Arch::Wasm32 => (8, 16),
        Arch::Riscv64 => (align.min(8), 12),
    };
    let (mut pieces, mut offset) = (SmallVec::new(), 0);
    let size = u32::try_from(size).ok().filter(|size| size / width <= most)?;
    while offset < size {
        while offset + width > size {
            width /= 2;
        }
        pieces.push((Type::integer(width)?, offset as i32));
        offset += width;
    }
    Some(pieces)
}

/// Expands each one that is short enough.
pub fn expand(function: &mut Function, target: Target) {
    rewrite(function, |cursor, value| {
        let inst = cursor.function[value];
        matches!(inst.op, Op::Blit | Op::Fill) && expand_one(cursor, inst, target).is_some()
    });
}

fn expand_one(cursor: &mut Cursor, inst: Inst, target: Target) -> Option<()> {
    let [into, source, size] = inst.args;
    let pieces = pieces(cursor.function.constant(size)?, inst.align(), target)?;
    let byte =
        if inst.op == Op::Fill { Some(cursor.function.constant(source)? & 0xff) } else { None };
    // Everything is loaded before anything is stored, since the regions may overlap.
    let values = pieces.iter().map(|&(ty, offset)| match byte {
        Some(byte) => cursor.constant(ty.register(), byte.wrapping_mul(0x0101_0101_0101_0101)),
        None => cursor.add(Inst::load(Op::Load, ty, source, offset, Alias::ANY)),
    });
    let values: SmallVec<[_; 16]> = values.collect();
    for (&(ty, offset), value) in pieces.iter().zip(values) {
        cursor.add(Inst::store(ty, into, offset, value, Alias::ANY));
    }
    Some(())
}
