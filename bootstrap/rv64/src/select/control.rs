//! Branches, checks, selects, switches, calls and returns.

use cranelift_entity::EntityRef;
use radc_ril::{self as ril, BlockData, Cond, Exit, Op, Switch, Type, Value};

use super::{Selector, by_width, class};
use crate::abi::{self, Port, Ports};
use crate::isa::{Class, Inst, Opcode, Reg, RegSet, constant, immediate};
use crate::layout::table_extent;
use crate::machine::{Call, Callee, Need, Recipe, Span, Table};

/// A condition on two registers.
type Test = (Cond, Reg, Reg);

impl Selector<'_> {
    /// The test for `a cond b`, with a comparison or a single bit that `a` stands for taken in.
    fn test(&mut self, cond: Cond, mut a: Value, mut b: Value) -> Test {
        if matches!(cond, Cond::Eq | Cond::Ne) && self.known(a).is_some() {
            (a, b) = (b, a);
        }
        match (cond, self.known(a), self.known(b)) {
            (Cond::Ne, _, Some(0)) | (Cond::Uge, _, Some(1)) => self.truth(a),
            (Cond::Eq, _, Some(0)) | (Cond::Ult, _, Some(1)) => negated(self.truth(a)),

            (Cond::Eq | Cond::Ne, _, Some(1)) if self.is_boolean(a) => {
                let test = self.truth(a);
                if cond == Cond::Eq { test } else { negated(test) }
            }
            (Cond::Eq | Cond::Ne, ..) => (cond, self.reg(a), self.reg(b)),
            (_, None, Some(limit)) => self.order(cond, a, limit, limit),
            // `k < b` is `b >= k + 1`, unless nothing is above `k`.
            (_, Some(limit), None) if limit != greatest(cond, self.source.type_of(b)) => self
                .order(
                    cond.negated(),
                    b,
                    self.source.type_of(b).signed(limit.wrapping_add(1)),
                    limit,
                ),
            _ => (cond, self.reg(a), self.reg(b)),
        }
    }

    /// The test for `a < limit` or `a >= limit`, in the form with the cheapest constant.
    fn order(&mut self, cond: Cond, a: Value, limit: i64, written: i64) -> Test {
        let (ty, a) = (self.source.type_of(a), self.unwrapped(cond, a, limit).unwrap_or(a));
        let a = self.reg(a);
        let below = ty.signed(limit.wrapping_sub(1));
        // The constant as it is written may be pooled, or have other uses.
        let cost = |value: i64| {
            (if value == 0 { 0 } else { constant::cost(value).min(3) }, value != written)
        };
        match cond {
            Cond::Ult if below == greatest(Cond::Slt, ty) => (Cond::Sge, a, Reg::ZERO),
            Cond::Uge if below == greatest(Cond::Slt, ty) => (Cond::Slt, a, Reg::ZERO),
            _ if below != greatest(cond, ty) && cost(below) < cost(limit) => {
                (cond.negated(), self.number(below), a)
            }
            _ => (cond, a, self.number(limit)),
        }
    }

    /// For a test of `zext (x - k)` against a limit, the difference itself if it tests the same. It
    /// does where `x` is narrow, and what wraps round stays above the limit.
    fn unwrapped(&mut self, cond: Cond, a: Value, limit: i64) -> Option<Value> {
        let width = self.source[a].ty;
        let [difference, ..] = self.sole(a, Op::Zext).filter(|_| width.size() < 4)?;
        let ril::Inst { op: Op::Add, args: [x, addend, _], .. } = self.source[difference] else {
            return None;
        };
        let (addend, x) = (self.source.constant(addend)?, self.reg(x));
        let stays_above = addend < 0 && (0..=(1 << width.bits()) + addend).contains(&limit);
        let is_narrow = u32::from(self.bits(x)) <= width.bits();
        (matches!(cond, Cond::Ult | Cond::Uge) && stays_above && is_narrow).then_some(difference)
    }

    fn is_boolean(&mut self, value: Value) -> bool {
        let reg = self.reg(value);
        self.bits(reg) <= 1
    }

    /// The test that a value is not zero.
    fn truth(&mut self, value: Value) -> Test {
        let inst = &self.source[value];
        let [a, b, _] = inst.args;
        if self.facts(value).uses > 1 {
            return (Cond::Ne, self.reg(value), Reg::ZERO);
        }
        if let Some(cond) = inst.op.cond() {
            return (cond, self.reg(a), self.reg(b));
        }
        match (inst.op, (inst.op.arity() == 2).then(|| self.known(b)).flatten()) {
            (Op::Fne, _) => {
                let (a, b) = (self.reg(a), self.reg(b));
                let equal = self.binary(by_width(inst.ty, Opcode::FeqS, Opcode::FeqD), a, b);
                (Cond::Eq, equal, Reg::ZERO)
            }
            // Both end by testing a count of lanes.
            (Op::Vany | Op::Vall, _) => match self.own_definition(value).copied() {
                Some(last) if inst.op == Op::Vany => (Cond::Ne, last.rs2, Reg::ZERO),
                Some(last) => (Cond::Eq, last.rs1, Reg::ZERO),
                None => (Cond::Ne, self.reg(value), Reg::ZERO),
            },
            (Op::Xor, Some(1)) if self.is_boolean(a) => (Cond::Eq, self.reg(a), Reg::ZERO),
            (Op::And, Some(bit)) if bit.count_ones() == 1 && immediate(bit).is_none() => {
                let bits = self.reg(a);
                (
                    Cond::Slt,
                    self.immediate(Opcode::Slli, bits, bit.leading_zeros() as i32),
                    Reg::ZERO,
                )
            }
            _ => (Cond::Ne, self.reg(value), Reg::ZERO),
        }
    }

    pub(super) fn check(&mut self, inst: &ril::Inst) {
        let (cond, a, b) = self.test(inst.cond(), inst.args[0], inst.args[1]);
        let rs3 = match self.source.constant(inst.args[2]) {
            Some(site) => self.ghost(Recipe::Integer(site), Class::Integer),
            None => self.movable(inst.args[2]),
        };
        self.push(Inst {
            rs3,
            ..Inst::sink(Opcode::Check, a, b, (inst.reason() as i32) << 8 | cond as i32)
        });
    }

    /// A `select`.
    pub(super) fn choose(&mut self, inst: &ril::Inst) -> Reg {
        let [condition, mut yes, mut no] = inst.args;
        if let Some(chosen) =
            inst.ty.is_integer().then(|| self.choose_without_branch(inst)).flatten()
        {
            return chosen;
        }
        let mut test = self.truth(condition);
        // The value that is there unless it is replaced should be one whose register can be kept.
        let rank = |value: Value| match self.source[value].op {
            Op::Param => 2,
            Op::Const | Op::Undef => 0,
            _ => 1,
        };
        if rank(yes) > rank(no) {
            (yes, no, test) = (no, yes, negated(test));
        }
        let (yes, no, rd) =
            (self.movable(yes), self.movable(no), self.function.fresh(class(inst.ty)));
        self.function.virtuals[rd.index()].bits = self.bits(yes).max(self.bits(no));
        let (cond, a, b) = negated(test);
        let [a, b] = [a, b].map(|reg| if reg == no { rd } else { reg });
        self.push(Inst::immediate(Opcode::Move, rd, no, 0));
        self.push(Inst::sink(Opcode::Skip, a, b, cond as i32));
        self.push(Inst { rs3: rd, ..Inst::immediate(Opcode::MoveIf, rd, yes, 0) });
        rd
    }

    fn choose_without_branch(&mut self, inst: &ril::Inst) -> Option<Reg> {
        use Opcode::*;
        let [condition, yes, no] = inst.args;
        let test = &self.source[condition];
        if self.features.zbb && [[yes, no], [no, yes]].contains(&[test.args[0], test.args[1]]) {
            let extremes = match test.op {
                Op::Slt => Some([Min, Max]),
                Op::Sge => Some([Max, Min]),
                Op::Ult => Some([Minu, Maxu]),
                Op::Uge => Some([Maxu, Minu]),
                _ => None,
            };
            if let Some(extremes) = extremes {
                let (a, b) = (self.reg(yes), self.reg(no));
                return Some(self.binary(extremes[usize::from(test.args[0] == no)], a, b));
            }
        }
        if !self.features.zicond {
            return None;
        }
        let (condition, yes, no) = (self.reg(condition), self.reg(yes), self.reg(no));
        let parts = [self.binary(CzeroEqz, yes, condition), self.binary(CzeroNez, no, condition)];
        Some(match (yes, no) {
            (_, Reg::ZERO) => parts[0],
            (Reg::ZERO, _) => parts[1],
            _ => self.binary(Or, parts[0], parts[1]),
        })
    }

    pub(super) fn exit(&mut self, exit: &Exit) {
        let inst = match exit {
            Exit::Jump(_) => Inst::bare(Opcode::Goto, 0),
            &Exit::Branch { cond, operands: [a, b], .. } => {
                let (cond, a, b) = self.test(cond, a, b);
                Inst::sink(Opcode::Fork, a, b, cond as i32)
            }
            Exit::Switch(switch) => self.switch(switch),
            Exit::Return(values) => {
                let (args, _) = self.hand_over(values, Ports::function(self.context));
                let (callee, clobbers) = (Callee::Indirect, RegSet::EMPTY);
                self.function.calls.push(Call { callee, args, results: Span::default(), clobbers });
                Inst::bare(Opcode::Return, self.function.calls.len() as i32 - 1)
            }
            Exit::Unreachable => Inst::bare(Opcode::Unreachable, 0),
        };
        let edges = self.function.blocks[self.block as usize].edges.range();
        for (index, edge) in edges.zip(exit.edges()) {
            let start = self.function.lists.len();
            for (&param, &arg) in self.source[edge.target].params.iter().zip(&edge.args) {
                let is_stepped = self.step_on_edge(exit, index, param, arg).is_some();
                let reg = self.movable(if is_stepped { param } else { arg });
                self.function.lists.push(reg);
            }
            self.function.edges[index].args = Span::new(start, self.function.lists.len());
        }
        self.push(inst);
    }

    /// Where a loop's last branch passes `param + constant` back, but `param` itself is needed
    /// after the loop, leaves the sum to the edge. The two then need only one register.
    fn step_on_edge(&mut self, exit: &Exit, edge: usize, param: Value, arg: Value) -> Option<()> {
        let Exit::Branch { edges, .. } = exit else { return None };
        let [from, step, _] = self.sole(arg, Op::Add).filter(|_| self.context.optimise)?;
        let header = self.function.edges[edge].target;
        let is_latch = header <= self.block && self.function.predecessors(header).len() == 2;
        if from != param || !is_latch {
            return None;
        }
        let is_passed = |edge: &ril::Edge| edge.args.iter().take(16).any(|&other| other == param);
        let outlives = self.facts(param).last_block > self.block || edges.iter().any(is_passed);
        let step = immediate(self.known(step).filter(|_| outlives)?)?;
        let (op, reg) =
            (by_width(self.source.type_of(param), Opcode::Addiw, Opcode::Addi), self.reg(param));
        self.function.steps.push((edge as u32, Inst::immediate(op, reg, reg, step)));
        Some(())
    }

    fn switch(&mut self, switch: &Switch) -> Inst {
        let (count, first) = table_extent(switch);
        let ty = self.source.type_of(switch.value);
        let mut index = self.reg(switch.value);
        if first != 0 {
            let first = self.number(first);
            index = self.binary(by_width(ty, Opcode::Subw, Opcode::Sub), index, first);
        }
        let default = &self.source[switch.edges[0].target];
        // Stores that lead nowhere cannot be seen.
        let is_silent = default
            .insts
            .iter()
            .all(|&inst| self.source[inst].op == Op::Store || !self.source[inst].has_effect());
        let is_covered = is_silent && default.exit == Exit::Unreachable
            || self.bits(index) < 32 && 1 << self.bits(index) <= count;
        let limit = if is_covered { Reg::ZERO } else { self.number(count as i64) };

        let first_edge = self.function.blocks[self.block as usize].edges.start;
        let mut edges = vec![first_edge; count];
        for &(case, edge) in &switch.cases {
            edges[case.wrapping_sub(first) as usize] += edge;
        }
        let number = self.function.tables.len() as u32;
        let (rs3, offset) = match self.context.layout {
            Some(_) => self.constant_address(self.next_table as i64),
            None => (self.hold(Recipe::Table(number)), 0),
        };
        self.next_table += 4 * count as u64;
        self.function.tables.push(Table { edges, offset });
        Inst { rs3, ..Inst::sink(Opcode::Switch, index, limit, number as i32) }
    }

    /// Gives values new registers and the ports that they arrive in; also counts their stack words.
    pub(super) fn receive(&mut self, values: &[Value]) -> (Span, u32) {
        self.transfer(values, Ports::function(self.context), |this, value| {
            let reg = this.function.fresh(class(this.source.type_of(value)));
            this.buffers.facts[value.index()].reg = reg;
            reg
        })
    }

    /// Gives values the ports that they leave in; also counts their stack words.
    pub(super) fn hand_over(&mut self, values: &[Value], ports: Ports) -> (Span, u32) {
        self.transfer(values, ports, Self::movable)
    }

    fn transfer(
        &mut self,
        values: &[Value],
        mut ports: Ports,
        reg: impl Fn(&mut Self, Value) -> Reg,
    ) -> (Span, u32) {
        let start = self.function.transfers.len();
        for &value in values {
            let transfer = (reg(self, value), ports.next(class(self.source.type_of(value))));
            self.function.transfers.push(transfer);
        }
        if ports.stack_words > 0 {
            self.function.has_stack_ports = true;
            self.need(Need::Frame);
        }
        (Span::new(start, self.function.transfers.len()), ports.stack_words)
    }

    /// A call or a system call, as one of `Call`, `TailCall` and `Abort`.
    pub(super) fn call(&mut self, op: Opcode, value: Value) {
        let call = self.source.call(value);
        let (callee, target, mut clobbers) = match self.source.direct_callee(value) {
            Some(id) => (Callee::Function(id), Reg::ZERO, self.context.clobbers[id.index()]),
            None if self.source[value].op == Op::Ecall => {
                // Linux keeps no vector register across a system call.
                let vectors = RegSet::class(Class::Vector) & abi::CALLER_SAVED;
                (
                    Callee::System,
                    Reg::ZERO,
                    if self.features.vectors { vectors } else { RegSet::EMPTY },
                )
            }
            None => (Callee::Indirect, self.movable(call.callee()), abi::CALLER_SAVED),
        };
        let (args, argument_words) = match callee {
            Callee::System => self.hand_over(&call.operands, Ports::system()),
            _ => self.hand_over(call.args(), Ports::function(self.context)),
        };
        let (results, result_words) =
            self.receive(if op == Opcode::Call { &call.results } else { &[] });
        for (_, port) in &self.function.transfers[args.start as usize..] {
            if let &Port::Register(reg) = port {
                clobbers |= RegSet::of(reg);
            }
        }
        if op == Opcode::Call && callee != Callee::System {
            self.need(Need::Frame);
        }
        let function = &mut *self.function;
        function.outgoing_words = function.outgoing_words.max(argument_words).max(result_words);
        function.calls.push(Call { callee, args, results, clobbers });
        self.push(Inst::immediate(op, Reg::ZERO, target, self.function.calls.len() as i32 - 1));
    }

    /// If a block ends with a call that need not come back to it, the opcode for that call.
    pub(super) fn final_call(&self, block: &BlockData) -> Option<Opcode> {
        let &last = block.insts.last().filter(|&&last| self.source[last].op == Op::Call)?;
        let call = self.source.call(last);
        let in_registers = |values: &[Value]| {
            let mut ports = Ports::function(self.context);
            values.iter().all(|&value| {
                matches!(ports.next(class(self.source.type_of(value))), Port::Register(_))
            })
        };
        match &block.exit {
            Exit::Unreachable => in_registers(&call.results).then_some(Opcode::Abort),
            // The callee may hold the address of a slot.
            exit if call.tail == radc_ril::Tail::Required
                || (call.tail == radc_ril::Tail::Free
                    && self.context.optimise
                    && self.buffers.slot_offsets.is_empty()) =>
            {
                let is_last = self.source.returned(exit)? == call.results;
                (is_last && in_registers(call.args()) && in_registers(&call.results))
                    .then_some(Opcode::TailCall)
            }
            _ => None,
        }
    }
}

/// The greatest constant of a type, in the order that a condition uses.
fn greatest(cond: Cond, ty: Type) -> i64 {
    if matches!(cond, Cond::Slt | Cond::Sge) { (ty.unsigned(-1) >> 1) as i64 } else { -1 }
}

fn negated((cond, a, b): Test) -> Test {
    (cond.negated(), a, b)
}
