//! What is known of integer values at a point: a range for each, and how pairs are ordered.

use cranelift_entity::EntityRef;
use radc_ril::{Cond, Function, Inst, Op, Value};

use crate::analysis::range::Range;

/// How many relations one question may look at.
const SEARCH_BUDGET: u32 = 24;
const END: u32 = u32::MAX;

/// How a value stands to another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    Below,
    NotAbove,
    Less,
    NotGreater,
    Differs,
}

/// One relation in the list of those that a value has.
#[derive(Clone, Copy)]
struct Link {
    owner: Value,
    relation: Relation,
    other: Value,
    next: u32,
}

#[derive(Clone, Copy)]
struct Known {
    range: Range,
    first_link: u32,
}

/// A point to rewind to.
#[derive(Clone, Copy)]
pub struct Mark(usize, usize);

pub struct Facts {
    values: Vec<Known>,
    links: Vec<Link>,
    /// The ranges that narrowing replaced.
    trail: Vec<(Value, Range)>,
}

impl Facts {
    pub fn new(function: &Function) -> Facts {
        let mut values = Vec::with_capacity(function.values.len() * 5 / 4 + 8);
        let unknown = |inst: &Inst| Known { range: Range::full(inst.result), first_link: END };
        values.extend(function.values.values().map(unknown));
        Facts { values, links: Vec::new(), trail: Vec::new() }
    }

    pub fn add_value(&mut self, range: Range) {
        self.values.push(Known { range, first_link: END });
    }

    pub fn mark(&self) -> Mark {
        Mark(self.links.len(), self.trail.len())
    }

    /// Forgets what was narrowed or assumed since a mark.
    pub fn rewind(&mut self, Mark(links, trail): Mark) {
        for link in self.links.drain(links..).rev() {
            self.values[link.owner.index()].first_link = link.next;
        }
        for (value, range) in self.trail.drain(trail..).rev() {
            self.values[value.index()].range = range;
        }
    }

    pub fn range(&self, value: Value) -> Range {
        self.values[value.index()].range
    }

    /// The range that an instruction's result would have here.
    pub fn range_of(&self, inst: &Inst) -> Range {
        let operand = |index: usize| {
            self.values.get(inst.args[index].index()).map_or(Range::full(inst.ty), |v| v.range)
        };
        match inst.op {
            Op::Select => operand(1).hull(operand(2)),
            _ => Range::of(inst, operand(0), operand(1)),
        }
    }

    /// Gives a value the range that it has wherever it is defined.
    pub fn set_range(&mut self, value: Value, range: Range) {
        self.values[value.index()].range = range;
    }

    /// Limits a value's range from here on.
    pub fn narrow(&mut self, value: Value, limit: Range) {
        let old = self.range(value);
        let new = old.intersect(limit);
        if new != old {
            self.trail.push((value, old));
            self.set_range(value, new);
        }
    }

    fn link(&mut self, owner: Value, relation: Relation, other: Value) {
        // Ranges say all that there is to say about constants.
        if self.range(owner).single().is_none() && self.range(other).single().is_none() {
            let next = std::mem::replace(
                &mut self.values[owner.index()].first_link,
                self.links.len() as u32,
            );
            self.links.push(Link { owner, relation, other, next });
        }
    }

    /// Takes `a cond b` to hold from here on.
    pub fn assume(&mut self, function: &Function, cond: Cond, a: Value, b: Value) {
        let differed = cond == Cond::Ne && self.decide(Cond::Uge, b, a) == Some(true);
        let (a_range, b_range) = Range::assume(cond, self.range(a), self.range(b));
        self.narrow_with_source(function, a, a_range);
        self.narrow_with_source(function, b, b_range);
        let agree = self.range(a).is_non_negative() && self.range(b).is_non_negative();
        match cond {
            Cond::Ne if differed => self.link(a, Relation::Below, b),
            Cond::Ne => self.link(a, Relation::Differs, b),
            Cond::Eq => {
                self.link(a, Relation::NotAbove, b);
                self.link(b, Relation::NotAbove, a);
            }
            Cond::Slt if !agree => self.link(a, Relation::Less, b),
            Cond::Sge if !agree => self.link(b, Relation::NotGreater, a),
            Cond::Ult | Cond::Slt => self.link(a, Relation::Below, b),
            Cond::Uge | Cond::Sge => self.link(b, Relation::NotAbove, a),
        }
    }

    /// Narrows a value, and if it is `x + constant`, then `x` too.
    fn narrow_with_source(&mut self, function: &Function, value: Value, range: Range) {
        self.narrow(value, range);
        let inst = function[value];
        if inst.op == Op::Add && function.constant(inst.args[1]).is_some() {
            let source = Range::of(&Inst { op: Op::Sub, ..inst }, range, self.range(inst.args[1]));
            self.narrow(inst.args[0], source);
        }
    }

    /// Records how a new value stands to its operands.
    pub fn learn_from_definition(&mut self, value: Value, inst: &Inst) {
        let [a, b, _] = inst.args;
        match inst.op {
            Op::Urem => self.link(value, Relation::Below, b),
            Op::And => {
                [a, b].into_iter().for_each(|other| self.link(value, Relation::NotAbove, other))
            }
            Op::Ushr | Op::Udiv => {
                let shrinks = self.range(b).single().is_some() && !self.range(a).contains(0);
                self.link(value, if shrinks { Relation::Below } else { Relation::NotAbove }, a);
            }
            Op::Sub if self.decide(Cond::Uge, a, b) == Some(true) => {
                let shrinks = !self.range(b).contains(0);
                self.link(value, if shrinks { Relation::Below } else { Relation::NotAbove }, a);
            }
            Op::Add => self.learn_from_sum(value, inst),
            _ => {}
        }
    }

    fn learn_from_sum(&mut self, value: Value, inst: &Inst) {
        let [a, b, _] = inst.args;
        let ((a_low, a_high), (b_low, b_high)) =
            (self.range(a).unsigned(), self.range(b).unsigned());
        let mask = inst.ty.unsigned(-1);
        if a_high <= mask - b_high {
            self.link(a, if b_low > 0 { Relation::Below } else { Relation::NotAbove }, value);
            self.link(b, Relation::NotAbove, value);
        } else if b_low > 0 && a_low > mask - b_low {
            // It always wraps, so it takes something away.
            self.link(value, Relation::Below, a);
        }
        if self.range(b).single() == Some(1) {
            let bounds = self.links_of(a).take(4).filter(|link| link.relation == Relation::Below);
            let bounds: smallvec::SmallVec<[Value; 4]> = bounds.map(|link| link.other).collect();
            bounds
                .into_iter()
                .filter(|&bound| bound != value)
                .for_each(|bound| self.link(value, Relation::NotAbove, bound));
        }
    }

    fn links_of(&self, value: Value) -> impl Iterator<Item = &Link> {
        let first = self.links.get(self.values[value.index()].first_link as usize);
        std::iter::successors(first, |link| self.links.get(link.next as usize))
    }

    fn has(&self, a: Value, relations: &[Relation], b: Value) -> bool {
        self.links_of(a)
            .take(SEARCH_BUDGET as usize)
            .any(|link| link.other == b && relations.contains(&link.relation))
    }

    /// Whether a chain of unsigned relations leads from `a` up to `b`, with a strict one if needed.
    fn reaches(&self, a: Value, b: Value, strictly: bool, budget: &mut u32) -> bool {
        for link in self.links_of(a) {
            let Some(left) = budget.checked_sub(1) else { return false };
            *budget = left;
            let strictly = match link.relation {
                Relation::Below => false,
                Relation::NotAbove => strictly,
                _ => continue,
            };
            let arrives = link.other == b;
            if (arrives && !strictly) || (!arrives && self.reaches(link.other, b, strictly, budget))
            {
                return true;
            }
        }
        false
    }

    /// Whether `a cond b` is known to hold, or known not to.
    pub fn decide(&self, cond: Cond, a: Value, b: Value) -> Option<bool> {
        if a == b {
            return Some(cond.holds(0, 0));
        }
        let ranged = Range::decide(cond, self.range(a), self.range(b));
        if ranged.is_some() || self.range(a).single().is_some() || self.range(b).single().is_some()
        {
            return ranged;
        }
        let below = |a: Value, b: Value, strictly: bool| {
            self.reaches(a, b, strictly, &mut { SEARCH_BUDGET })
        };
        let either = |holds: bool, fails: &dyn Fn() -> bool| {
            if holds { Some(true) } else { fails().then_some(false) }
        };
        let agree = self.range(a).is_non_negative() && self.range(b).is_non_negative();
        let differs = [Relation::Differs, Relation::Less, Relation::Below];
        match cond {
            Cond::Ult => {
                either(below(a, b, true) || (agree && self.has(a, &[Relation::Less], b)), &|| {
                    below(b, a, false)
                })
            }
            Cond::Slt => {
                either(self.has(a, &[Relation::Less], b) || (agree && below(a, b, true)), &|| {
                    self.has(b, &[Relation::Less, Relation::NotGreater], a)
                        || (agree && below(b, a, false))
                })
            }
            Cond::Ne => either(self.has(a, &differs, b) || self.has(b, &differs, a), &|| {
                self.has(a, &[Relation::NotAbove], b) && self.has(b, &[Relation::NotAbove], a)
            }),
            _ => self.decide(cond.negated(), a, b).map(|holds| !holds),
        }
    }
}
