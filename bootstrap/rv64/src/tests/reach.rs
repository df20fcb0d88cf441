//! Branches, jumps and calls at the limits of their encodings.

use radc_emulator::{Stats, Streams};
use radc_ril::{Program, Target};

use crate::elf::executable;
use crate::isa::{Inst, Opcode, Reg};
use crate::layout::Layout;
use crate::link::link;
use crate::object::Object;

/// Links functions, of which the first is the entry and sets `a0`, and gives the exit status.
fn run(bodies: &[Vec<Inst>]) -> i32 {
    let mut program = Program::new(Target::RISCV64);
    bodies.iter().for_each(|_| _ = program.functions.push(Default::default()));
    program.entry = program.functions.keys().next();
    let exit =
        [Inst::immediate(Opcode::Addi, Reg(17), Reg::ZERO, 93), Inst::bare(Opcode::Ecall, 0)];
    let objects = bodies.iter().map(|body| Object::assemble(&[body, &exit[..]].concat(), 64, &[]));
    let mut layout = Layout::new(&program);
    let image = link(&program, &mut layout, &mut objects.collect());
    let loaded =
        radc_emulator::Program::load(&executable(&program, &layout, &image, true, &[]).unwrap());
    loaded.unwrap().run(&[], Streams::Capture, Stats::Off).unwrap().status
}

/// Traps that take this many bytes.
fn traps(bytes: usize) -> Vec<Inst> {
    vec![Inst::bare(Opcode::Ebreak, 0); bytes / 2]
}

fn label(number: i32) -> Vec<Inst> {
    vec![Inst::bare(Opcode::Label, number)]
}

fn set(value: i32) -> Vec<Inst> {
    vec![Inst::immediate(Opcode::Addi, Reg::A0, Reg::ZERO, value)]
}

fn around(limit: usize) -> impl Iterator<Item = usize> {
    (limit - 20..=limit + 4).step_by(2)
}

#[test]
fn branches_and_jumps_arrive_forward_and_backward() {
    for (bytes, op) in [256, 2048, 4096, 1 << 20]
        .into_iter()
        .flat_map(around)
        .flat_map(|bytes| [Opcode::Bne, Opcode::Jal].map(|op| (bytes, op)))
    {
        let test = if op == Opcode::Jal { Reg::ZERO } else { Reg::A0 };
        let go = |target| vec![Inst::sink(op, test, Reg::ZERO, target)];
        let body =
            [set(1), go(1), label(0), set(7), go(2), traps(bytes), label(1), go(0), label(2)];
        assert_eq!(run(&[body.concat()]), 7, "{op:?} over {bytes} bytes");
    }
}

#[test]
fn widening_one_branch_may_push_out_the_next() {
    // Each branch passes over the next, and is just in reach unless that one is long.
    let go = |target| vec![Inst::sink(Opcode::Bne, Reg::A0, Reg::SP, target)];
    for last in around(4096) {
        let mut body = [set(7), go(0)].concat();
        for link in 0..40 {
            let half = vec![Inst::immediate(Opcode::Addi, Reg::A1, Reg::A1, 1); 1021];
            body.extend([half, go(link + 1), label(link)].concat());
        }
        body.extend([traps(last), label(40)].concat());
        body.insert(body.len() - 1 - last / 2, Inst::bare(Opcode::Jal, 40));
        assert_eq!(run(&[body]), 7);
    }
}

#[test]
fn calls_arrive_beyond_a_mebibyte() {
    for bytes in around(1 << 20) {
        let call = |link| vec![Inst::immediate(Opcode::CallFunction, link, Reg::ZERO, 2)];
        let callee = [set(7), vec![Inst::immediate(Opcode::Jalr, Reg::ZERO, Reg::RA, 0)]].concat();
        assert_eq!(run(&[call(Reg::RA), traps(bytes - 20), callee]), 7);
        assert_eq!(run(&[call(Reg::ZERO), traps(bytes - 20), set(9)]), 9);
    }
}
