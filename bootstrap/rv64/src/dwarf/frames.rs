//! Unwind tables. Blocks lie in any order, so each row says how its frame differs from the last.

use gimli::write::{
    CallFrameInstruction, CieId, CommonInformationEntry, FrameDescriptionEntry, FrameTable,
};
use gimli::{Encoding, Register};

use super::{ENCODING, Placed};
use crate::isa::Reg;
use crate::rewrite::Unwinding;

pub struct Frames {
    pub table: FrameTable,
    common: CieId,
}

/// The psABI numbers the integer and float registers as we do.
fn register(reg: Reg) -> Register {
    Register(reg.0 as u16)
}

impl Frames {
    pub fn new() -> Frames {
        let encoding = Encoding { version: 1, ..ENCODING };
        let mut common = CommonInformationEntry::new(encoding, 2, -8, register(Reg::RA));
        common.add_instruction(CallFrameInstruction::Cfa(register(Reg::SP), 0));
        let mut table = FrameTable::default();
        Frames { common: table.add_cie(common), table }
    }

    /// The entry of the program has no caller.
    pub fn add(&mut self, function: &Placed, is_entry: bool) {
        use CallFrameInstruction::{Cfa, Offset, SameValue, Undefined};
        let mut entry = FrameDescriptionEntry::new(function.address, function.size as u32);
        let mut last = Unwinding::NONE;
        for &(offset, note) in &function.rows {
            let (old, new) = (std::mem::replace(&mut last, note.unwinding), note.unwinding);
            if old == new {
                continue;
            }
            let mut add = |change| entry.add_instruction(offset as u32, change);
            if (old.base, old.size) != (new.base, new.size) {
                add(Cfa(register(new.base), new.size as i32));
            }
            (old.saved - new.saved).iter().for_each(|reg| add(SameValue(register(reg))));
            let moved = new.places().filter(|&place| old.places().all(|before| before != place));
            moved.for_each(|(reg, distance)| add(Offset(register(reg), distance as i32)));
            if is_entry {
                add(Undefined(register(Reg::RA)));
            }
        }
        self.table.add_fde(self.common, entry);
    }
}
