//! Signals, which only faults raise. A handler is entered as Linux would enter it, but may not return.

use super::{A0, EINVAL, Outcome, Process, SP};
use crate::execute::{Fault, Hart};
use crate::image::Image;

/// The part of `struct sigaction` that matters here.
#[derive(Clone, Copy, Default)]
pub struct Action {
    /// An address; or 0 for the default action, 1 to ignore the signal.
    pub handler: u64,
    flags: u64,
}

impl Process {
    /// Sends the signal for a fault. Gives the exit status if it ends the process.
    pub fn raise(&mut self, fault: Fault, hart: &mut Hart, image: &Image) -> Option<i32> {
        let (signal, address, what) = match fault {
            Fault::IllegalInstruction => (4, hart.pc, "illegal instruction"),
            Fault::Breakpoint => (5, hart.pc, "breakpoint"),
            Fault::Address(address) => (11, address, "segmentation fault"),
        };
        // The signal is blocked inside its handler, so a second one is fatal.
        let action = std::mem::take(&mut self.actions[signal]);
        if action.handler > 1 && self.enter_handler(action, signal as u64, address, hart).is_some()
        {
            return None;
        }
        let function = image.function_at(hart.pc);
        self.files.report(&format!("{what} at {address:#x}, in {function}\n"));
        Some(128 + signal as i32)
    }

    fn enter_handler(
        &mut self,
        action: Action,
        signal: u64,
        address: u64,
        hart: &mut Hart,
    ) -> Option<()> {
        const SA_ONSTACK: u64 = 0x0800_0000;
        const INFO_SIZE: u64 = 128;
        const CONTEXT_SIZE: u64 = 960;
        const REGISTERS_OFFSET: u64 = 176;
        let stack = self.signal_stack.filter(|_| action.flags & SA_ONSTACK != 0);
        let info = stack.unwrap_or(hart.registers[SP]).checked_sub(INFO_SIZE + CONTEXT_SIZE)? & !15;
        let context = info + INFO_SIZE;
        self.memory.write_words(info, &[signal, 1, address])?;
        self.memory.write_words(context + REGISTERS_OFFSET, &hart.registers[..64])?;
        self.memory.write_words(context + REGISTERS_OFFSET, &[hart.pc])?;
        hart.registers[1..=SP].copy_from_slice(&[0, info]);
        hart.registers[A0..A0 + 3].copy_from_slice(&[signal, info, context]);
        hart.pc = action.handler;
        Some(())
    }

    pub(super) fn set_action(&mut self, signal: u64, action: u64) -> Outcome {
        if action != 0 {
            let action = Action { handler: self.field(action, 0)?, flags: self.field(action, 1)? };
            *self.actions.get_mut(signal as usize).ok_or(EINVAL)? = action;
        }
        Ok(0)
    }

    pub(super) fn set_signal_stack(&mut self, stack: u64) -> Outcome {
        if stack != 0 {
            self.signal_stack = self.field(stack, 0)?.checked_add(self.field(stack, 2)?);
        }
        Ok(0)
    }
}
