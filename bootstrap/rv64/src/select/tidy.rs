//! Clean-ups after selection, which make the allocator's job smaller.

use super::Selector;
use crate::isa::{Inst, Opcode, Reg};
use crate::machine::{Span, reset};

/// The most parameters of a loop whose updates are delayed, which bounds the work.
const DELAYED_PARAMS: usize = 32;

impl Selector<'_> {
    /// Moves each `next = f(param)` of the block just selected down to the first use of `next`.
    /// The two then rarely overlap, and can share a register.
    pub(super) fn delay_updates(&mut self) {
        let function = &mut *self.function;
        let block = function.blocks[self.block as usize];
        for edge in function.edges[block.edges.range()].iter().take(2) {
            if edge.target > self.block || !self.context.optimise {
                continue;
            }
            let params = &function.lists[function.blocks[edge.target as usize].params.range()];
            for (&param, &next) in
                params.iter().zip(&function.lists[edge.args.range()]).take(DELAYED_PARAMS)
            {
                let insts = &mut function.insts[block.insts.range()];
                let Some(at) = insts.iter().rposition(|inst| inst.rd == next) else { continue };
                // A merge must stay near its mask.
                let is_free = insts[at].op.is_pure() && !insts[at].op.is_merge();
                if !is_free || !insts[at].sources().contains(&param) {
                    continue;
                }
                let insts = &mut insts[at..];
                let blocks_it = |inst: &Inst| {
                    inst.sources().contains(&next) || inst.op.has_call() || inst.op == Opcode::Move
                };
                let limit = insts.iter().position(blocks_it).unwrap_or(insts.len() - 1);
                let last_use =
                    insts[..limit].iter().rposition(|inst| inst.sources().contains(&param));
                insts[..=last_use.unwrap_or(0)].rotate_left(1);
            }
        }
    }

    /// Drops the instructions whose results are unused, and puts hoisted constants in their blocks.
    pub(super) fn sweep(&mut self) {
        let (function, buffers) = (&mut *self.function, &mut *self.buffers);
        let (is_used, swept) = (&mut buffers.is_used, &mut buffers.swept);
        reset(is_used, function.virtuals.len(), false);
        for edge in &function.edges {
            function.lists[edge.args.range()].iter().for_each(|arg| is_used[arg.index()] = true);
        }
        buffers.hoisted.sort_unstable();
        swept.clear();
        // The new list grows backward, so spans first count from its end.
        for (index, block) in function.blocks.iter_mut().enumerate().rev() {
            let end = swept.len();
            for inst in function.insts[block.insts.range()].iter().rev() {
                if !is_used[inst.rd.index()] && inst.op.is_pure() {
                    continue;
                }
                // A real register is written many times.
                is_used[inst.rd.index()] &= inst.rd.is_virtual();
                inst.sources().iter().for_each(|source| is_used[source.index()] = true);
                if inst.op.has_call() {
                    let args = &function.transfers[function.calls[inst.imm as usize].args.range()];
                    args.iter().for_each(|(arg, _)| is_used[arg.index()] = true);
                }
                swept.push(*inst);
                while let Some((_, reg)) =
                    buffers.hoisted.pop_if(|(home, _)| *home as usize == index)
                {
                    if is_used[reg.index()] {
                        swept.push(Inst::immediate(Opcode::Materialise, reg, Reg::ZERO, 0));
                    }
                }
            }
            block.insts = Span::new(swept.len(), end);
        }
        let total = swept.len() as u32;
        for block in &mut function.blocks {
            block.insts = Span { start: total - block.insts.start, end: total - block.insts.end };
        }
        swept.reverse();
        std::mem::swap(&mut function.insts, swept);
    }
}
