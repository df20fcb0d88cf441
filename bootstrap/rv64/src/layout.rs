//! Gives every datum its address before any code is made, so that an address is just a constant.
//!
//! In memory, read-only data and jump tables come first, then the code, and far above it the
//! writable data. There the constant pool and the small statics lie together between the large
//! initialised and the large zeroed data, and `gp` reaches 4 KiB of them in one instruction.

use cranelift_entity::{EntityRef, SecondaryMap};
use radc_ril::{Data, DataId, Exit, FuncId, Function, Op, Program, Switch};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::isa::{constant, immediate};

/// The size of a page, modulo which an address equals its place in the file.
pub const PAGE: u64 = 4096;
/// The address of the file's first byte.
pub const BASE: u64 = 0x1_0000;
/// The ELF header and four program headers.
const HEADERS: u64 = 64 + 4 * 56;
/// The addresses kept free for code.
pub const CODE_ROOM: u64 = 1 << 29;
/// The largest static that competes for a place near `gp`.
const SMALL: u32 = 512;

/// A range of the program's memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Section {
    pub address: u64,
    /// Its place in the file.
    pub offset: u64,
    pub size: u64,
}

impl Section {
    /// The address after its last byte.
    pub fn end(&self) -> u64 {
        self.address + self.size
    }

    /// Grows by an aligned item, and gives the item's address.
    fn append(&mut self, size: u64, align: u32) -> u64 {
        let address = self.end().next_multiple_of(align.into());
        self.size = address + size - self.address;
        address
    }

    /// An empty section that follows this one in the file, on a page at or after `address`.
    fn next(&self, address: u64) -> Section {
        let offset = (self.offset + self.size).next_multiple_of(8);
        Section { address: address.next_multiple_of(PAGE) + offset % PAGE, offset, size: 0 }
    }
}

/// Where the data of an executable lies.
#[derive(Default)]
pub struct Layout {
    pub rodata: Section,
    pub data: Section,
    pub bss: Section,
    /// Where the code starts; its size is not known yet.
    pub text: Section,
    pub global_pointer: u64,
    pub addresses: SecondaryMap<DataId, u64>,
    /// The address of each pooled constant, by its bits.
    pub pool: FxHashMap<i64, u64>,
    /// The address of each function's first jump table. The others follow it.
    pub tables: SecondaryMap<FuncId, u64>,
}

/// The number of entries in a switch's jump table, and the case that the first stands for.
pub fn table_extent(switch: &Switch) -> (usize, i64) {
    let (first, last) = (switch.cases[0].0, switch.cases[switch.cases.len() - 1].0);
    // A few more entries cost less than a subtraction.
    let first = if (0..=8).contains(&first) { 0 } else { first };
    (last.wrapping_sub(first) as usize + 1, first)
}

/// What a function needs in the data sections: bytes of jump tables, and constants to pool.
fn demands(function: &Function) -> (u64, Vec<i64>) {
    let tables = function.blocks.values().map(|block| match &block.exit {
        Exit::Switch(switch) => 4 * table_extent(switch).0 as u64,
        _ => 0,
    });
    let constants = function.values.values().filter(|inst| {
        inst.op == Op::Const
            && if inst.ty.is_float() { inst.imm != 0 } else { is_worth_pooling(inst.imm) }
    });
    (tables.sum(), constants.map(|inst| inst.imm).collect())
}

fn is_worth_pooling(value: i64) -> bool {
    i32::try_from(value).is_err() && constant::cost(value) > 2
}

impl Layout {
    /// Places the data of a program.
    pub fn new(program: &Program) -> Layout {
        let functions = program.functions.values().as_slice();
        let demands: Vec<_> = functions.par_iter().map(demands).collect();
        let rodata = Section { address: BASE + HEADERS, offset: HEADERS, size: 0 };
        let mut layout = Layout { rodata, ..Layout::default() };
        for (index, &(size, _)) in demands.iter().enumerate() {
            layout.tables[FuncId::new(index)] = layout.rodata.append(size, 4);
        }
        // A large constant of zeros takes no room in the file either.
        let is_read_only = |data: &Data| !(data.writable || data.size > SMALL && data.is_zero());
        let (fixed, writable): (Vec<_>, Vec<_>) =
            program.data.iter().partition(|(_, data)| is_read_only(data));
        for (id, data) in fixed {
            layout.addresses[id] = layout.rodata.append(data.size.into(), data.align);
        }
        layout.data = layout.rodata.next(layout.rodata.end() + CODE_ROOM);
        layout.place_writable(writable, demands.iter().flat_map(|(_, constants)| constants));
        layout.text = layout.data.next(layout.rodata.end());
        layout
    }

    fn place_writable<'a>(
        &mut self,
        mut items: Vec<(DataId, &Data)>,
        constants: impl Iterator<Item = &'a i64>,
    ) {
        // The smallest items of each kind end up next to each other.
        let (mut zeroed, mut filled): (Vec<_>, Vec<_>) =
            items.drain(..).partition(|(_, data)| data.is_zero());
        filled.sort_by_key(|(_, data)| std::cmp::Reverse(data.size));
        zeroed.sort_by_key(|(_, data)| data.size);
        let (large, small) = filled.split_at(filled.partition_point(|(_, data)| data.size > SMALL));
        for &(id, data) in large {
            self.addresses[id] = self.data.append(data.size.into(), data.align);
        }

        let window_start = self.data.end();
        constants.for_each(|&bits| *self.pool.entry(bits).or_default() += 1);
        let mut by_uses: Vec<_> = self.pool.iter().map(|(&bits, &uses)| (uses, bits)).collect();
        by_uses.sort_unstable();
        for (_, bits) in by_uses {
            self.pool.insert(bits, self.data.append(8, 8));
        }
        for &(id, data) in small {
            self.addresses[id] = self.data.append(data.size.into(), data.align);
        }

        self.bss = Section {
            address: self.data.end(),
            offset: self.data.offset + self.data.size,
            size: 0,
        };
        let mut window_end = self.bss.address;
        for (id, data) in zeroed {
            self.addresses[id] = self.bss.append(data.size.into(), data.align);
            window_end = if data.size <= SMALL { self.bss.end() } else { window_end };
        }
        // Where not everything fits, the zeroed statics get at most half of the window.
        let window_end = window_end.min(self.bss.address + 2048);
        self.global_pointer = (window_start + 2048).max(window_end - 2048);
    }

    /// The distance of an address from `gp`, if one instruction reaches it.
    #[inline]
    pub fn near(&self, address: i64) -> Option<i32> {
        immediate(address.wrapping_sub(self.global_pointer as i64))
    }
}
