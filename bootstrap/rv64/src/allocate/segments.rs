//! Cuts webs into segments, and notes each segment's uses and the moves that it takes part in.

use super::{Allocator, End, Hint, Link, NONE, Place, Segment, Web};
use crate::abi::Port;
use crate::frequency::COLD;
use crate::isa::{Inst, Opcode, Reg, RegSet};
use crate::machine::{Function, Span, reset};

/// The share of a value's definitions that must reach a port for it to lay claim to that register.
const LIKELY: f32 = 0.3;

/// A region and a loop.
type Zone = (u32, u32);

impl Allocator {
    pub(super) fn cut_and_weigh(&mut self, function: &Function) {
        self.hints.clear();
        self.cut(function);
        self.link(function);
        self.weigh_ports(function, function.params, 1, 1.0);
        for (edge, step) in &function.steps {
            let edge = &function.edges[*edge as usize];
            self.weigh_move(
                None,
                self.result.segment(step.rd, function.arrival(edge)),
                edge.frequency,
            );
        }
        for (number, block) in (0..).zip(&function.blocks) {
            for (index, inst) in (block.insts.start..).zip(&function.insts[block.insts.range()]) {
                self.weigh(function, inst, 2 * index, block.frequency);
            }
            for edge in function.successors(number) {
                for (param, arg) in function.assignments(edge) {
                    let from = self.result.segment(arg, 2 * (block.insts.end - 1));
                    self.weigh_move(
                        from,
                        self.result.segment(param, function.arrival(edge)),
                        edge.frequency,
                    );
                }
            }
        }
    }

    fn zone(&self, function: &Function, block: u32) -> Zone {
        (self.result.region_of[block as usize], function.blocks[block as usize].inner_loop)
    }

    fn cut(&mut self, function: &Function) {
        // The zones in order, each with the position where it ends.
        let mut zones: Vec<(Zone, u32)> = Vec::new();
        for (number, block) in (0..).zip(&function.blocks) {
            let zone = self.zone(function, number);
            zones.pop_if(|last| last.0 == zone);
            zones.push((zone, 2 * block.insts.end));
        }

        let result = &mut self.result;
        result.webs.clear();
        result.segments.clear();
        reset(&mut result.web_of, function.virtuals.len(), NONE);
        let mut near = 0;
        for (reg, ranges) in
            (0..).zip(&self.liveness.ranges).filter(|(_, ranges)| !ranges.is_empty())
        {
            let (web, first) = (result.webs.len() as u32, result.segments.len());
            for &(mut rest) in ranges {
                // Registers come roughly in the order of their ranges.
                if rest.start >= zones[near].1 || near > 0 && rest.start < zones[near - 1].1 {
                    near = zones.partition_point(|&(_, end)| end <= rest.start);
                }
                for &(zone, end) in &zones[near..] {
                    result.segments.push(Segment::new(
                        Span { end: end.min(rest.end), ..rest },
                        web,
                        zone,
                    ));
                    rest.start = end;
                    if end >= rest.end {
                        break;
                    }
                }
            }
            result.add_web(Reg(reg), first);
        }
        for &reg in &self.liveness.demoted {
            let (web, first) = (result.webs.len() as u32, result.segments.len());
            let whole = Segment::new(Span::new(0, 2 * function.insts.len()), web, zones[0].0);
            result.segments.push(Segment { place: Place::Memory, ..whole });
            result.add_web(reg, first);
        }
        for reg in Reg::FIRST_VIRTUAL.0..function.virtuals.len() as u32 {
            result.web_of[reg as usize] = result.web_of[self.coalescer.root(Reg(reg)).index()];
        }
    }

    /// Finds where values pass between segments: on the edges from one zone to another.
    fn link(&mut self, function: &Function) {
        // Such edges, each after the position where its target starts.
        let mut crossings = Vec::new();
        for (number, block) in (0..).zip(&function.blocks) {
            for (index, edge) in (block.edges.start..).zip(function.successors(number)) {
                if self.zone(function, number) != self.zone(function, edge.target) {
                    crossings.push((2 * function.blocks[edge.target as usize].insts.start, index));
                }
            }
        }
        crossings.sort_unstable();
        self.result.links.clear();
        for web in 0..self.result.webs.len() {
            let Web { reg, segments, .. } = self.result.webs[web];
            for to in (segments.start..segments.end).filter(|_| segments.len() > 1) {
                let span = self.result.segments[to as usize].span;
                let first = crossings.partition_point(|&(start, _)| start < span.start);
                for &(_, index) in
                    crossings[first..].iter().take_while(|(start, _)| *start < span.end)
                {
                    let edge = &function.edges[index as usize];
                    let from = self.result.segment(reg, 2 * function.exit(edge.source) + 1);
                    let from = from.expect("a web has segments");
                    self.result.links.push(Link { edge: index, from, to });
                    self.hint_both(from, to, edge.frequency);
                }
            }
        }
    }

    #[inline]
    fn weigh(&mut self, function: &Function, inst: &Inst, position: u32, frequency: f32) {
        match inst.op {
            Opcode::Start | Opcode::Goto => return,
            Opcode::Move | Opcode::MoveIf => {
                let written = position + u32::from(inst.op == Opcode::Move);
                let (from, to) = (
                    self.result.segment(inst.rs1, position),
                    self.result.segment(inst.rd, written),
                );
                if inst.op == Opcode::Move {
                    return self.weigh_move(from, to, frequency);
                }
                from.into_iter()
                    .chain(to)
                    .for_each(|end| self.result.segments[end as usize].operands += frequency / 2.0);
                to.into_iter().for_each(|to| {
                    self.result.segments[to as usize].definitions += frequency / 2.0
                });
                return;
            }
            op if op.has_call() => {
                let call = &function.calls[inst.imm as usize];
                self.weigh_ports(function, call.args, position, frequency);
                self.weigh_ports(function, call.results, position + 1, frequency);
            }
            _ => {}
        }
        // The site of a check is only read on the way to a panic.
        let third = if inst.op == Opcode::Check { frequency * COLD } else { frequency };
        for (reg, weight) in [(inst.rs1, frequency), (inst.rs2, frequency), (inst.rs3, third)] {
            if let Some(segment) = self.result.segment(reg, position) {
                self.result.segments[segment as usize].operands += weight;
            }
        }
        if let Some(segment) = self.result.segment(inst.rd, position + 1) {
            let segment = &mut self.result.segments[segment as usize];
            segment.definitions += frequency;
            segment.operands += if inst.op == Opcode::Materialise { 0.0 } else { frequency };
        }
    }

    /// Notes values that are read from, or at an odd position written to, their ports.
    fn weigh_ports(&mut self, function: &Function, values: Span, position: u32, frequency: f32) {
        for &(reg, port) in &function.transfers[values.range()] {
            let Some(index) = self.result.segment(reg, position) else { continue };
            let segment = &mut self.result.segments[index as usize];
            segment.definitions += if position % 2 == 1 { frequency } else { 0.0 };
            let Port::Register(port) = port else {
                segment.operands += frequency;
                continue;
            };
            segment.moves += frequency;
            if frequency > COLD.max(segment.definitions * LIKELY) {
                segment.liked |= RegSet::of(port);
            }
            self.hint(index, End::Register(port.proxy()), frequency, position % 2 == 1);
        }
    }

    fn weigh_move(&mut self, from: Option<u32>, to: Option<u32>, frequency: f32) {
        let Some(to) = to else { return };
        let segments = &mut self.result.segments;
        let Some(from) = from else {
            segments[to as usize].definitions += frequency;
            segments[to as usize].operands += frequency;
            return;
        };
        let [source, target] = [from, to].map(|end| segments[end as usize]);
        if source.web != target.web || source.region != target.region {
            segments[to as usize].definitions += frequency;
        }
        if source.web != target.web {
            [from, to].into_iter().for_each(|end| segments[end as usize].moves += frequency);
        } else if (source.region, source.inner_loop) == (target.region, target.inner_loop) {
            return;
        }
        self.hint_both(from, to, frequency);
    }

    fn hint_both(&mut self, from: u32, to: u32, weight: f32) {
        self.hint(from, End::Segment(to), weight, false);
        self.hint(to, End::Segment(from), weight, true);
    }

    #[inline]
    fn hint(&mut self, segment: u32, other: End, weight: f32, is_inward: bool) {
        let first = &mut self.result.segments[segment as usize].first_hint;
        let next = std::mem::replace(first, self.hints.len() as u32);
        self.hints.push(Hint { other, weight, is_inward, next });
    }
}

impl Segment {
    #[inline]
    fn new(span: Span, web: u32, (region, inner_loop): Zone) -> Segment {
        Segment {
            span,
            web,
            place: Place::Undecided,
            region,
            inner_loop,
            bundle: NONE,
            next: NONE,
            operands: 0.0,
            moves: 0.0,
            definitions: 0.0,
            first_hint: NONE,
            liked: RegSet::EMPTY,
        }
    }
}

impl super::Allocation {
    /// Makes a web of the segments from `first` on.
    #[inline]
    fn add_web(&mut self, reg: Reg, first: usize) {
        self.web_of[reg.index()] = self.webs.len() as u32;
        let segments = Span::new(first, self.segments.len());
        self.webs.push(Web { reg, segments, slot: NONE, is_written_through: false });
    }
}
