//! Puts a `vsetivli` wherever the vector unit is not already set as an instruction needs.
//!
//! One forward walk does it. A label that is jumped back to promises the shape that the code after
//! it wants first, and every way there keeps the promise; so a loop of one shape sets none.

use crate::isa::{Format, Inst, Lanes, Opcode, Reg, Shape};
use crate::rewrite::Code;

/// The setting of the unit, if it is known.
type Setting = Option<Shape>;

#[derive(Clone, Copy)]
enum Arrival {
    NotYet,
    /// What the ways seen so far agree on.
    Agreed(Setting),
    Promised(Shape),
}

/// The label that an instruction may go to.
fn target(inst: &Inst) -> Option<usize> {
    matches!(inst.op.format(), Format::Branch | Format::Jump).then_some(inst.imm as usize)
}

/// Whether the unit's setting means nothing after an instruction.
fn is_barrier(inst: &Inst) -> bool {
    use Opcode::*;
    matches!(inst.op, Jal | Jalr | CallFunction | Ecall | Ebreak)
}

/// Whether control never passes to the next instruction.
fn is_end(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::Jal | Opcode::Jalr | Opcode::CallFunction) && inst.rd == Reg::ZERO
}

/// For each instruction, the shape that suits the most code from there on; and the promises.
fn plan(insts: &[Inst], code: &Code) -> (Vec<Setting>, Vec<Arrival>) {
    let mut wishes = vec![None; insts.len()];
    let mut arrivals = vec![Arrival::NotYet; code.label_count as usize];
    let mut last_jumps = vec![None; arrivals.len()];
    let (mut wish, mut needed_at) = (None, 0);
    for (index, inst) in insts.iter().enumerate().rev() {
        wish = inst.lanes.settle(wish.filter(|_| !is_barrier(inst)));
        wishes[index] = wish;
        if inst.lanes != Lanes::Unused {
            needed_at = index;
        } else if let Some(label) = target(inst) {
            last_jumps[label].get_or_insert(index);
        } else if inst.op == Opcode::Label
            && let Some(last_jump) = last_jumps[inst.imm as usize]
        {
            let promise = wish.filter(|_| needed_at < last_jump).map(Arrival::Promised);
            arrivals[inst.imm as usize] = promise.unwrap_or(Arrival::Agreed(None));
        }
    }
    code.tables
        .iter()
        .flatten()
        .for_each(|&label| arrivals[label as usize] = Arrival::Agreed(None));
    (wishes, arrivals)
}

struct Walk {
    out: Vec<Inst>,
    setting: Setting,
}

impl Walk {
    fn set(&mut self, shape: Shape, note: u32) {
        if self.setting.replace(shape) != Some(shape) {
            self.out.push(Inst { note, ..Inst::bare(Opcode::Vsetivli, shape.to_immediate()) });
        }
    }

    /// Notes a way from here to a label.
    fn reach(&mut self, arrival: &mut Arrival, note: u32) {
        match *arrival {
            Arrival::NotYet => *arrival = Arrival::Agreed(self.setting),
            Arrival::Agreed(setting) if setting == self.setting => {}
            Arrival::Agreed(_) => *arrival = Arrival::Agreed(None),
            Arrival::Promised(shape) => self.set(shape, note),
        }
    }
}

/// Completes a function's arranged instructions.
pub fn configure(insts: &mut Vec<Inst>, code: &Code) {
    use Opcode::*;
    if insts.iter().all(|inst| inst.lanes == Lanes::Unused) {
        return;
    }
    let (wishes, mut arrivals) = plan(insts, code);
    let (mut walk, mut falls_in) = (Walk { out: Vec::new(), setting: None }, true);
    let mut rounds_up = false;
    for (mut inst, wish) in insts.drain(..).zip(wishes) {
        if inst.op == RoundUp && std::mem::replace(&mut rounds_up, true) {
            continue;
        }
        rounds_up &= inst.op != Label && !is_barrier(&inst);
        if inst.op == Label {
            let arrival = &mut arrivals[inst.imm as usize];
            if falls_in {
                walk.reach(arrival, 0);
            }
            walk.setting = match *arrival {
                Arrival::NotYet => None,
                Arrival::Agreed(setting) => setting,
                Arrival::Promised(shape) => Some(shape),
            };
        } else if let Some(label) = target(&inst) {
            walk.reach(&mut arrivals[label], inst.note);
        } else if inst.lanes != Lanes::Unused {
            let suits = inst.lanes.settle(walk.setting) == walk.setting;
            let shape = if suits { walk.setting } else { wish }.expect("it asks for a shape");
            walk.set(shape, inst.note);
            match inst.op {
                Vle8 => inst.op = [Vle8, Vle16, Vle32, Vle64][shape.scale()],
                Vse8 => inst.op = [Vse8, Vse16, Vse32, Vse64][shape.scale()],
                _ => {}
            }
        }
        walk.out.push(inst);
        walk.setting = walk.setting.filter(|_| !is_barrier(&inst));
        falls_in = !is_end(&inst);
    }
    *insts = walk.out;
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The opcodes of a loop with this body, once it is configured.
    fn configured_loop(body: &[Inst]) -> Vec<Opcode> {
        let [label, branch] = [Opcode::Label, Opcode::Bne].map(|op| Inst::bare(op, 0));
        let (mut insts, mut code) = ([&[label], body, &[branch]].concat(), Code::default());
        code.label_count = 1;
        configure(&mut insts, &code);
        insts.iter().map(|inst| inst.op).collect()
    }

    #[test]
    fn a_loop_of_one_shape_is_set_up_before_it_starts() {
        use Opcode::*;
        let [load, add] =
            [Inst::bare(Vle8, 0).on(Lanes::ANY), Inst::bare(Vadd, 0).on(Lanes::of(4))];
        assert_eq!(configured_loop(&[load, add]), [Vsetivli, Label, Vle32, Vadd, Bne]);
        let call = Inst::immediate(CallFunction, Reg::RA, Reg::ZERO, 0);
        let expected = [Vsetivli, Label, Vadd, CallFunction, Vsetivli, Bne];
        assert_eq!(configured_loop(&[add, call]), expected);
    }
}
