//! Links a program for a machine with no operating system, to run in machine mode.
//!
//! From the base address up lie the start-up code, the other code, the data, the zeroed data, a
//! guard page and the stack. The entry takes 0 at reset, and one more than `mcause` after a trap.

use cranelift_entity::EntityRef;
use radc_ril::Program;

use super::{HOMES, Home, Sections, Target};
use crate::isa::{Inst, Opcode, Reg, encode, split};
use crate::layout::{Layout, PAGE, Section};
use crate::link::Image;
use crate::{Options, dwarf, elf};

const STACK_SIZE: u64 = 1 << 20;
/// The bytes kept for the start-up code.
const START_UP_SIZE: u64 = 128;

const T0: Reg = Reg(5);
const T1: Reg = Reg(6);
const MSTATUS: u32 = 0x300;
const MTVEC: u32 = 0x305;
const MCAUSE: u32 = 0x342;
const PMPCFG0: u32 = 0x3A0;
const PMPADDR0: u32 = 0x3B0;
const MHARTID: u32 = 0xF14;
/// `mstatus.FS` is "initial".
const FLOATS_ON: i32 = 0x2000;
/// An aligned power of two that allows nothing, and is locked so that machine mode obeys too.
const LOCKED_AND_CLOSED: i32 = 0x98;
const WFI: u32 = 0x1050_0073;

/// The form of a bare-metal program's file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    /// An ELF executable.
    Elf,
    /// The bytes of memory from the base address.
    Flat,
}

/// Links a program with an entry for a page-aligned address. Its only imports are instructions.
pub fn link_bare(program: &Program, options: &Options, base: u64, container: Container) -> Vec<u8> {
    let mut sections = Sections::new(program, options, START_UP_SIZE);
    let mut end = base;
    let starts = HOMES.map(|home| {
        let section = &sections.sections[home as usize];
        // A segment with other permissions starts a page.
        let least = if matches!(home, Home::ReadOnly | Home::Writable) { PAGE } else { 8 };
        let start = end.next_multiple_of(section.align.max(least));
        end = start + section.size;
        start - base
    });
    sections.write_code(starts);
    let map = Map { base, starts, guard: (end - base).next_multiple_of(PAGE) };
    let memory = map.memory(&sections);
    if container == Container::Flat {
        return memory;
    }
    let image = Image {
        bytes: [vec![0; PAGE as usize], memory].concat(),
        addresses: sections.offsets.iter().map(|offset| base + offset).collect(),
        start_up: base..base + START_UP_SIZE,
    };
    let debug = dwarf::sections(program, &image.addresses, sections.described());
    elf::executable(program, &map.layout(&sections), &image, options.strip, &debug)
        .expect("names hold no NUL")
}

/// The distances from the base address of each section and of the guard page.
struct Map {
    base: u64,
    starts: [u64; HOMES.len()],
    guard: u64,
}

impl Map {
    /// The bytes from the base address up to the zeroed data.
    fn memory(&self, sections: &Sections) -> Vec<u8> {
        let Map { base, starts, guard } = *self;
        let zeroed = starts[Home::Zeroed as usize];
        let mut memory = vec![0; zeroed as usize];
        let mut put =
            |at: u64, bytes: &[u8]| memory[at as usize..][..bytes.len()].copy_from_slice(bytes);
        for (section, start) in sections.sections.iter().zip(starts) {
            put(start, &section.bytes);
        }
        for (home, offset, target) in sections.pointers() {
            let Target::Inside(to, distance) = target else { unreachable!("there are no imports") };
            let address = (base + starts[to as usize]).wrapping_add_signed(distance);
            put(starts[home as usize] + offset, &address.to_le_bytes());
        }
        let entry = sections.offsets[sections.program.entry.expect("it is a program").index()];
        for (word, at) in start_up(zeroed, guard, entry).into_iter().zip((0..).step_by(4)) {
            put(at, &word.to_le_bytes());
        }
        memory
    }

    fn layout(&self, sections: &Sections) -> Layout {
        let Map { base, starts, guard } = *self;
        let between = |start: u64, end: u64| Section {
            address: base + start,
            offset: PAGE + start,
            size: end - start,
        };
        let [_, read_only, _, writable, zeroed] = starts;
        let mut layout = Layout {
            text: between(0, sections.sections[Home::Text as usize].size),
            rodata: between(read_only, writable),
            data: between(writable, zeroed),
            bss: between(zeroed, guard + PAGE + STACK_SIZE),
            ..Layout::default()
        };
        for id in sections.program.data.keys() {
            let (home, offset) = sections.place(id);
            layout.addresses[id] = base + starts[home as usize] + offset;
        }
        layout
    }
}

/// The code at the base address, given distances from there.
fn start_up(zeroed: u64, guard: u64, entry: u64) -> Vec<u32> {
    const PARK: usize = 1;
    const TRAP: u64 = 4 * 3;
    let mut code = Words(Vec::new());
    code.add(Inst::immediate(Opcode::Jal, Reg::ZERO, Reg::ZERO, 4 * 9));
    code.0.push(WFI);
    code.jump_back(PARK);
    // A trap, like a reset, enters the program on an empty stack.
    code.read_csr(Reg::A0, MCAUSE);
    code.add(Inst::immediate(Opcode::Addi, Reg::A0, Reg::A0, 1));
    let enter = code.0.len();
    code.reach(Opcode::Addi, Reg::SP, guard + PAGE + STACK_SIZE);
    code.reach(Opcode::Jalr, Reg::RA, entry);

    code.read_csr(Reg::A0, MHARTID);
    code.add(Inst::sink(Opcode::Bne, Reg::A0, Reg::ZERO, code.distance_to(PARK)));
    code.reach(Opcode::Addi, T0, TRAP);
    code.write_csr(MTVEC, T0);
    code.add(Inst::immediate(Opcode::Lui, T0, Reg::ZERO, FLOATS_ON));
    code.write_csr(MSTATUS, T0);
    code.reach(Opcode::Addi, T0, zeroed);
    code.reach(Opcode::Addi, T1, guard);
    let clear = code.0.len();
    code.add(Inst::sink(Opcode::Sd, T0, Reg::ZERO, 0));
    code.add(Inst::immediate(Opcode::Addi, T0, T0, 8));
    code.add(Inst::sink(Opcode::Bltu, T0, T1, code.distance_to(clear)));
    code.add(Inst::immediate(Opcode::Srli, T1, T1, 2));
    code.add(Inst::immediate(Opcode::Ori, T1, T1, PAGE as i32 / 8 - 1));
    code.write_csr(PMPADDR0, T1);
    code.add(Inst::immediate(Opcode::Addi, T0, Reg::ZERO, LOCKED_AND_CLOSED));
    code.write_csr(PMPCFG0, T0);
    code.jump_back(enter);
    assert!(4 * code.0.len() as u64 <= START_UP_SIZE, "the start-up code fits its room");
    code.0
}

/// Uncompressed instructions from the base address.
struct Words(Vec<u32>);

impl Words {
    fn add(&mut self, inst: Inst) {
        self.0.push(encode(&inst));
    }

    fn distance_to(&self, word: usize) -> i32 {
        4 * (word as i32 - self.0.len() as i32)
    }

    fn jump_back(&mut self, word: usize) {
        self.add(Inst::immediate(Opcode::Jal, Reg::ZERO, Reg::ZERO, self.distance_to(word)));
    }

    /// An `auipc` and the instruction that completes its address.
    fn reach(&mut self, op: Opcode, rd: Reg, target: u64) {
        let (high, low) = split(target as i64 - 4 * self.0.len() as i64);
        self.add(Inst::immediate(Opcode::Auipc, rd, Reg::ZERO, high as i32));
        self.add(Inst::immediate(op, rd, rd, low));
    }

    fn read_csr(&mut self, rd: Reg, csr: u32) {
        self.0.push(csr << 20 | 0x2073 | rd.0 << 7);
    }

    fn write_csr(&mut self, csr: u32, source: Reg) {
        self.0.push(csr << 20 | source.0 << 15 | 0x1073);
    }
}
