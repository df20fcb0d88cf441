//! The roles of the registers, and where arguments and results go.
//!
//! The first eight integer and float arguments follow the psABI. In a Linux executable, which links
//! no C, more follow in temporaries. The rest lie at the bottom of the caller's frame. Results take
//! the same places as arguments.
//!
//! `t6`, `ft10` and `ft11` are never allocated: they serve spilled operands, cycles of moves and
//! far jumps. So does `ra`, inside a frame; and for vectors, `v30` and `v31`.

use crate::Context;
use crate::isa::{Class, Reg, RegSet};

/// `s0` to `s11` and `fs0` to `fs11`.
pub const CALLEE_SAVED: RegSet = RegSet(0x0ffc_0300_0ffc_0300);
/// The other registers that the allocator hands out. `tp` is left to C.
pub const CALLER_SAVED: RegSet = RegSet(0x3003_fcff_7003_fce0);
/// The registers that compressed instructions can name.
pub const COMPRESSIBLE: RegSet = RegSet(0x0000_ff00_0000_ff00);
/// What holds the address of an indirect call, if its own register is needed for an argument.
pub const CALL_TARGET: Reg = Reg::T5;

const INTEGER_ARGUMENTS: &[u32] = &[10, 11, 12, 13, 14, 15, 16, 17, 5, 6, 7, 28, 29];
const FLOAT_ARGUMENTS: &[u32] = &[42, 43, 44, 45, 46, 47, 48, 49, 33, 34, 35, 36];
const SYSTEM_ARGUMENTS: &[u32] = &[17, 10, 11, 12, 13, 14, 15];

/// Where an argument or result is handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    Register(Reg),
    /// The 8-byte word of this index above the caller's stack pointer.
    Stack(u32),
}

/// Hands out the ports of a list of values, in order.
pub struct Ports {
    registers: [&'static [u32]; 2],
    /// How many stack words have been handed out.
    pub stack_words: u32,
}

impl Ports {
    /// For a function's arguments, or for its results.
    pub fn function(context: &Context) -> Ports {
        let usable = |all: &'static [u32]| if context.layout.is_some() { all } else { &all[..8] };
        Ports { registers: [INTEGER_ARGUMENTS, FLOAT_ARGUMENTS].map(usable), stack_words: 0 }
    }

    /// For a system call's number and arguments.
    pub fn system() -> Ports {
        Ports { registers: [SYSTEM_ARGUMENTS, &[]], stack_words: 0 }
    }

    /// The port of the next value.
    #[inline]
    pub fn next(&mut self, class: Class) -> Port {
        if let Some(&number) = self.registers[class.file()].split_off_first() {
            return Port::Register(Reg(number).as_class(class));
        }
        let first = self.stack_words;
        self.stack_words += class.words();
        Port::Stack(first)
    }
}
