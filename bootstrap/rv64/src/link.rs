//! Gives the functions their addresses, and fills the sections of the executable.

use std::ops::Range;

use cranelift_entity::EntityRef;
use radc_ril::{FuncId, Program, Symbol};
use rayon::prelude::*;

use crate::isa::{Inst, Opcode, Reg};
use crate::layout::{CODE_ROOM, Layout, Section};
use crate::materialise;
use crate::object::{JUMP_REACH, Object};

/// A linked program.
pub struct Image {
    /// The file from its first byte to the end of the code, with zeros for the headers.
    pub bytes: Vec<u8>,
    /// The address of each function, and then of their end.
    pub addresses: Vec<u64>,
    /// Where the start-up code lies.
    pub start_up: Range<u64>,
}

/// The start-up code, which sets `gp` and hands the stack pointer to the entry.
pub fn start_up(program: &Program, global_pointer: Option<u64>) -> Vec<Inst> {
    let Some(entry) = program.entry else { return vec![Inst::bare(Opcode::Ebreak, 0)] };
    let mut insts = Vec::new();
    if let Some(address) = global_pointer {
        materialise::sequence(address as i64, Reg::GP, &mut |inst| insts.push(inst));
    }
    insts.push(Inst::immediate(Opcode::Addi, Reg::A0, Reg::SP, 0));
    insts.push(Inst::bare(Opcode::CallFunction, entry.as_u32() as i32));
    insts
}

fn addresses(start: u64, objects: &[Object]) -> Vec<u64> {
    let ends = objects.iter().scan(start, |end, object| {
        *end += object.size();
        Some(*end)
    });
    std::iter::once(start).chain(ends).collect()
}

/// Links the objects of a program's functions, and sets the size of the code section.
pub fn link(program: &Program, layout: &mut Layout, objects: &mut Vec<Object>) -> Image {
    objects.push(Object::assemble(&start_up(program, Some(layout.global_pointer)), 0, &[]));
    // Whatever is in reach while all calls are long stays so.
    let longest = addresses(layout.text.address, objects);
    objects.par_iter_mut().with_min_len(64).enumerate().for_each(|(index, object)| {
        let reaches =
            |callee: u32, from: u64| longest[callee as usize].abs_diff(from) < JUMP_REACH as u64;
        object.shrink_calls(|callee| {
            reaches(callee, longest[index]) && reaches(callee, longest[index + 1])
        });
    });
    let mut addresses = addresses(layout.text.address, objects);
    layout.text.size = addresses[objects.len()] - layout.text.address;
    assert!(layout.text.size < CODE_ROOM - 0x1_0000, "the code is too large");

    let mut bytes = vec![0; (layout.text.offset + layout.text.size) as usize];
    let (before, mut text) = bytes.split_at_mut(layout.text.offset as usize);
    let rooms = objects.iter().filter_map(|object| text.split_off_mut(..object.size() as usize));
    let rooms: Vec<_> = rooms.collect();
    rooms.into_par_iter().with_min_len(64).enumerate().for_each(|(index, room)| {
        objects[index].write(room, addresses[index], |callee| addresses[callee as usize]);
    });
    write_data(program, layout, objects, &addresses, before);
    let start_up = addresses[objects.len() - 1]..layout.text.end();
    addresses.pop();
    Image { bytes, addresses, start_up }
}

fn write_data(
    program: &Program,
    layout: &Layout,
    objects: &[Object],
    addresses: &[u64],
    file: &mut [u8],
) {
    let mut put = |address: u64, bytes: &[u8]| {
        let section: &Section =
            if address < layout.data.address { &layout.rodata } else { &layout.data };
        file[(address - section.address + section.offset) as usize..][..bytes.len()]
            .copy_from_slice(bytes);
    };
    for (index, object) in objects.iter().enumerate() {
        for (entry, &label) in (0..).zip(&object.table_entries) {
            let target = i32::try_from(addresses[index] + u64::from(object.offset(label)));
            let target = target.expect("code lies in the first 2 GiB");
            put(layout.tables[FuncId::new(index)] + 4 * entry, &target.to_le_bytes());
        }
    }
    layout.pool.iter().for_each(|(bits, &address)| put(address, &bits.to_le_bytes()));
    for (id, data) in program.data.iter().filter(|(_, data)| !data.is_zero()) {
        put(layout.addresses[id], &data.bytes);
        for pointer in &data.relocations {
            let target = match pointer.symbol {
                Symbol::Function(id) => addresses[id.index()],
                Symbol::Data(id) => layout.addresses[id],
            };
            let target = target.wrapping_add_signed(pointer.addend.into());
            put(layout.addresses[id] + u64::from(pointer.offset), &target.to_le_bytes());
        }
    }
}
