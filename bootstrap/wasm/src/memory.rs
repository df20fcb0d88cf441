//! Lays out linear memory: the shadow stack, then data, then zeroed data. The heap grows beyond.

use cranelift_entity::SecondaryMap;
use radc_ril::{DataId, Program, Symbol};
use wasm_encoder::{ConstExpr, DataSection};

use crate::TooLarge;
use crate::symbols::Symbols;

/// The stack lies lowest, so that an overflow wraps to an address beyond the memory.
pub const STACK_SIZE: u32 = 8 << 20;
const PAGE_SIZE: u64 = 1 << 16;
/// A longer run of zeros costs more than a new segment does.
const MAX_GAP: usize = 12;

/// The address of each datum.
pub struct Memory {
    pub addresses: SecondaryMap<DataId, u32>,
    pub pages: u64,
    /// The data that does not start as zeros, in order of address.
    initialised: Vec<DataId>,
}

impl Memory {
    pub fn new(program: &Program) -> Result<Memory, TooLarge> {
        let (mut zeroed, mut initialised): (Vec<_>, Vec<_>) =
            program.data.keys().partition(|&id| program.data[id].is_zero());
        initialised.sort_by_key(|&id| std::cmp::Reverse(program.data[id].align));
        zeroed.sort_by_key(|&id| program.data[id].size);
        let (mut addresses, mut end) = (SecondaryMap::new(), u64::from(STACK_SIZE));
        for &id in initialised.iter().chain(&zeroed) {
            let data = &program.data[id];
            let start = end.next_multiple_of(u64::from(data.align));
            end = start + u64::from(data.size);
            addresses[id] = u32::try_from(end).map_err(|_| TooLarge::Data)? - data.size;
        }
        Ok(Memory { addresses, pages: end.div_ceil(PAGE_SIZE), initialised })
    }

    /// The initial contents.
    pub fn segments(&self, program: &Program, symbols: &Symbols) -> DataSection {
        let mut segments: Vec<(usize, Vec<u8>)> = Vec::new();
        for &id in &self.initialised {
            let (data, address) = (&program.data[id], self.addresses[id] as usize);
            if segments.last().is_none_or(|(start, bytes)| address > start + bytes.len() + MAX_GAP)
            {
                segments.push((address, Vec::new()));
            }
            let (start, bytes) = segments.last_mut().expect("one was just added");
            let at = address - *start;
            bytes.resize(at, 0);
            bytes.extend_from_slice(&data.bytes);
            for pointer in &data.relocations {
                let target = match pointer.symbol {
                    Symbol::Function(id) => symbols.table_slots[id],
                    Symbol::Data(id) => self.addresses[id].wrapping_add_signed(pointer.addend),
                };
                let at = at + pointer.offset as usize;
                bytes.resize(bytes.len().max(at + 4), 0);
                bytes[at..at + 4].copy_from_slice(&target.to_le_bytes());
            }
        }
        let mut section = DataSection::new();
        for (start, bytes) in segments {
            section.active(0, &ConstExpr::i32_const(start as i32), bytes);
        }
        section
    }
}
