//! Entering and leaving a function, calls, and the stubs of failed checks.

use radc_ril::{Cond, FuncId};

use super::Rewriter;
use super::moves::Location;
use super::verify::Event;
use crate::abi::{CALL_TARGET, CALLEE_SAVED, Port};
use crate::allocate::Place;
use crate::isa::{Inst, Opcode, Reg, RegSet};
use crate::machine::{Call, Callee, Span};

/// Where a port is. `on_stack` tells whose stack ports are meant.
fn locate(port: Port, on_stack: fn(u32) -> Location) -> Location {
    match port {
        Port::Register(reg) => Location::Register(reg),
        Port::Stack(word) => on_stack(word),
    }
}

fn call_function(id: FuncId, link: Reg) -> Inst {
    Inst::immediate(Opcode::CallFunction, link, Reg::ZERO, id.as_u32() as i32)
}

impl Rewriter<'_> {
    /// The start of the function.
    pub(super) fn enter(&mut self) {
        self.note(|| Event::Enter);
        self.announce(self.function.params, Location::Incoming);
        self.prologue();
        self.save(self.saved);
        self.receive(self.function.params, 1, Location::Incoming);
    }

    /// Tells the verifier that values have arrived in their ports.
    fn announce(&mut self, values: Span, on_stack: fn(u32) -> Location) {
        for &(value, port) in &self.function.transfers[values.range()] {
            self.note(|| Event::Write(value, locate(port, on_stack)));
        }
    }

    /// Moves values from their ports to their places.
    fn receive(&mut self, values: Span, position: u32, on_stack: fn(u32) -> Location) {
        for &(value, port) in &self.function.transfers[values.range()] {
            if let Some(segment) = self.allocation.segment(value, position) {
                self.plan_assignment(locate(port, on_stack), None, segment);
            }
        }
        self.run_moves();
    }

    /// A `Call`, `TailCall`, `Abort` or `Return`.
    pub(super) fn call(&mut self, inst: &Inst, position: u32) {
        let call = &self.function.calls[inst.imm as usize];
        let clobbered = self.save_clobbered(position / 2);
        let target = self.pass(inst, call, position);
        let leaves = matches!(inst.op, Opcode::TailCall | Opcode::Return);
        if leaves {
            self.restore(self.saved);
            self.epilogue();
            self.note(|| Event::Leave);
        }
        if inst.op == Opcode::Abort && !self.function.has_stack_ports {
            self.keep_return_address();
        }
        let link = if leaves { Reg::ZERO } else { Reg::RA };
        match call.callee {
            Callee::Function(id) => self.push(call_function(id, link)),
            Callee::Indirect => self.push(Inst::immediate(Opcode::Jalr, link, target, 0)),
            Callee::System => self.push(Inst::bare(Opcode::Ecall, 0)),
            Callee::CompareAndSwap(size) => self.compare_and_swap(size),
        }
        let link = if call.callee.is_function() { RegSet::of(link) } else { RegSet::EMPTY };
        self.note(|| Event::Clobber(call.clobbers | link));
        self.stale |= clobbered;
        self.copies.overwrite(call.clobbers | link);
        self.copies.forget_vectors();
        self.announce(call.results, Location::Outgoing);
        self.receive(call.results, position + 1, Location::Outgoing);
    }

    /// Stores `a2` at `a0` if `a1` is there, and gives what was there in `a0`. Clobbers `a3`.
    fn compare_and_swap(&mut self, size: u32) {
        use Opcode::*;
        let (reserve, store) = if size == 4 { (LrW, ScW) } else { (LrD, ScD) };
        let (again, done) = (self.new_label(), self.new_label());
        self.code.insts.extend([
            Inst::bare(Label, again),
            Inst::registers(reserve, Reg::A3, Reg::A0, Reg::ZERO),
            Inst::sink(Bne, Reg::A3, Reg::A1, done),
            Inst::registers(store, Reg::T6, Reg::A0, Reg::A2),
            Inst::sink(Bne, Reg::T6, Reg::ZERO, again),
            Inst::bare(Label, done),
            Inst::immediate(Addi, Reg::A0, Reg::A3, 0),
        ]);
    }

    /// Stores the values that a call will clobber, and gives their registers.
    fn save_clobbered(&mut self, inst: u32) -> RegSet {
        let mut clobbered = RegSet::EMPTY;
        while let Some((&(_, segment), rest)) =
            self.saves.split_first().filter(|(save, _)| save.0 == inst)
        {
            self.saves = rest;
            let Place::Register(reg) = self.allocation.segments[segment as usize].place else {
                continue;
            };
            let memory = self.memory(segment);
            let is_kept = self.stale.contains(reg) || self.is_written_through(segment);
            if !is_kept && !matches!(memory, Location::Recipe(_)) {
                self.copy(Location::Register(reg), memory);
            }
            clobbered |= RegSet::of(reg);
            self.owners[reg.proxy().index()] = segment;
        }
        clobbered
    }

    /// Moves the arguments to their ports, and gives the register that holds an indirect target.
    fn pass(&mut self, inst: &Inst, call: &Call, position: u32) -> Reg {
        let on_stack =
            if inst.op == Opcode::Return { Location::Incoming } else { Location::Outgoing };
        let args = &self.function.transfers[call.args.range()];
        for &(arg, port) in args {
            self.plan(self.source(arg, position), locate(port, on_stack));
        }
        let is_indirect = inst.rs1.is_virtual();
        let target = match self.source(inst.rs1, position) {
            _ if !is_indirect => Reg::RA,
            Location::Register(reg)
                if !(args.iter().any(|arg| arg.1 == Port::Register(reg))
                    || inst.op == Opcode::TailCall && CALLEE_SAVED.contains(reg)) =>
            {
                reg
            }
            elsewhere => {
                self.plan(elsewhere, Location::Register(CALL_TARGET));
                CALL_TARGET
            }
        };
        self.run_moves();
        args.iter().for_each(|&(arg, port)| self.note(|| Event::Read(arg, locate(port, on_stack))));
        if is_indirect {
            self.note(|| Event::Read(inst.rs1, Location::Register(target)));
        }
        target
    }

    /// A branch to a stub that reports a failed check. It never comes back, so it needs no frame.
    pub(super) fn check(&mut self, inst: &Inst, position: u32) {
        let (a, b) = self.operands(inst, position);
        let label = self.new_label();
        self.push(Inst::sink(
            Opcode::branch(Cond::ALL[inst.imm as usize & 0xff].negated()),
            a,
            b,
            label,
        ));

        let (site, stale) = (self.source(inst.rs3, position), self.stale);
        if !matches!(site, Location::Recipe(_)) {
            self.note(|| Event::Read(inst.rs3, site));
        }
        let (trace, copies) = (self.trace.take(), std::mem::take(&mut self.copies));
        self.stamp();
        std::mem::swap(&mut self.code.insts, &mut self.code.stubs);
        self.push(Inst::bare(Opcode::Label, label));
        match self.context.check_failed {
            Some(hook) => {
                self.copy(site, Location::Register(Reg::A1));
                self.push(Inst::immediate(Opcode::Addi, Reg::A0, Reg::ZERO, inst.imm >> 8));
                self.keep_return_address();
                self.push(call_function(hook, Reg::RA));
            }
            None => self.push(Inst::bare(Opcode::Ebreak, 0)),
        }
        self.note_frame(self.saved);
        std::mem::swap(&mut self.code.insts, &mut self.code.stubs);
        (self.stale, self.trace, self.copies) = (stale, trace, copies);
    }
}
