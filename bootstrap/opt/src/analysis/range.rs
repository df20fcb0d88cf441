//! Intervals of integers that may wrap around, so that one serves signed and unsigned questions.

use radc_ril::{Cond, Inst, Op, Type};

/// The values from `low` to `low + span`, modulo the width of their type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    low: u64,
    span: u64,
    mask: u64,
}

/// The largest length of a slice.
pub const MAX_LENGTH: u64 = i32::MAX as u64;

/// The number with every bit set up to the highest one of `value`.
fn smeared(value: u64) -> u64 {
    u64::MAX.checked_shr(value.leading_zeros()).unwrap_or(0)
}

impl Range {
    /// Every value of a type.
    pub fn full(ty: Type) -> Range {
        let mask = ty.unsigned(-1);
        Range { low: 0, span: mask, mask }
    }

    /// The values from `low` up to `high`, around the end if need be.
    pub fn new(ty: Type, low: u64, high: u64) -> Range {
        Range::full(ty).between(low, high)
    }

    fn between(self, low: u64, high: u64) -> Range {
        Range { low: low & self.mask, span: high.wrapping_sub(low) & self.mask, mask: self.mask }
    }

    fn everything(self) -> Range {
        self.between(0, self.mask)
    }

    fn sign_bit(self) -> u64 {
        self.mask / 2 + 1
    }

    /// The only value, if there is just one. Its bits are not extended.
    pub fn single(self) -> Option<u64> {
        (self.span == 0).then_some(self.low)
    }

    /// The least and greatest values, read as unsigned.
    pub fn unsigned(self) -> (u64, u64) {
        if self.span > self.mask - self.low {
            (0, self.mask)
        } else {
            (self.low, self.low + self.span)
        }
    }

    /// The least and greatest values, read as signed.
    pub fn signed(self) -> (i64, i64) {
        let bias = self.sign_bit();
        let (low, high) = Range { low: self.low ^ bias, ..self }.unsigned();
        (low.wrapping_sub(bias) as i64, high.wrapping_sub(bias) as i64)
    }

    pub fn is_non_negative(self) -> bool {
        self.unsigned().1 < self.sign_bit()
    }

    pub fn contains(self, value: u64) -> bool {
        value.wrapping_sub(self.low) & self.mask <= self.span
    }

    /// A range that holds every value that both do.
    pub fn intersect(self, other: Range) -> Range {
        let start = other.low.wrapping_sub(self.low) & self.mask;
        let end = start.wrapping_add(other.span) & self.mask;
        let (start, end) = match (start <= end, start <= self.span) {
            (true, true) => (start, end.min(self.span)),
            (false, false) => (0, end.min(self.span)),
            // They share two separate pieces, or none.
            _ => return if other.span < self.span && start > end { other } else { self },
        };
        self.between(self.low.wrapping_add(start), self.low.wrapping_add(end))
    }

    /// The shortest range that holds every value that either does.
    pub fn hull(self, other: Range) -> Range {
        let from = |first: Range, second: Range| {
            let reach =
                (second.low.wrapping_sub(first.low) & self.mask).saturating_add(second.span);
            Range { span: first.span.max(reach).min(self.mask), ..first }
        };
        std::cmp::min_by_key(from(self, other), from(other, self), |range| range.span)
    }

    /// Whether `a cond b` holds for all values of the two ranges, or for none.
    pub fn decide(cond: Cond, a: Range, b: Range) -> Option<bool> {
        fn less<T: Ord>(a: (T, T), b: (T, T)) -> Option<bool> {
            if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) }
        }
        match cond {
            Cond::Ult => less(a.unsigned(), b.unsigned()),
            Cond::Slt => less(a.signed(), b.signed()),
            Cond::Eq if !a.contains(b.low) && !b.contains(a.low) => Some(false),
            Cond::Eq => (a.span == 0 && b.span == 0).then_some(true),
            _ => Range::decide(cond.negated(), a, b).map(|holds| !holds),
        }
    }

    /// What is left of two ranges, given that `a cond b` holds.
    pub fn assume(cond: Cond, a: Range, b: Range) -> (Range, Range) {
        let signed = matches!(cond, Cond::Slt | Cond::Sge);
        let bounds = |range: Range| match signed {
            true => (range.signed().0 as u64, range.signed().1 as u64),
            false => range.unsigned(),
        };
        let least = if signed { a.sign_bit() } else { 0 };
        let ordered = |small: Range, large: Range, gap: u64| {
            let below = a.between(least, bounds(large).1.wrapping_sub(gap));
            let above = a.between(bounds(small).0.wrapping_add(gap), least.wrapping_sub(1));
            (small.intersect(below), large.intersect(above))
        };
        let without = |range: Range, other: Range| match other.single() {
            Some(value) => range.intersect(a.between(value.wrapping_add(1), value.wrapping_sub(1))),
            None => range,
        };
        match cond {
            Cond::Eq => (a.intersect(b), b.intersect(a)),
            Cond::Ne => (without(a, b), without(b, a)),
            Cond::Ult | Cond::Slt => ordered(a, b, 1),
            Cond::Uge | Cond::Sge => {
                let (b, a) = ordered(b, a, 0);
                (a, b)
            }
        }
    }

    /// The range of an instruction's result, given those of its first two operands.
    pub fn of(inst: &Inst, a: Range, b: Range) -> Range {
        let full = Range::full(inst.result);
        let narrow = || Range::full(inst.ty);
        match inst.op {
            Op::Const => full.between(inst.imm as u64, inst.imm as u64),
            Op::Data | Op::Function | Op::Reserve => full.between(1, full.mask),
            Op::Load if inst.loads_length() => full.between(0, MAX_LENGTH),
            Op::Load => full.between(0, narrow().mask),
            Op::Sload => full.signed_between(narrow().signed()),
            Op::Zext => {
                let (low, high) = a.truncated(narrow()).unsigned();
                full.between(low, high)
            }
            Op::Sext | Op::Index => full.signed_between(a.truncated(narrow()).signed()),
            Op::Trunc => a.truncated(full),
            Op::Clz | Op::Ctz | Op::Popcount => full.between(0, inst.ty.bits().into()),
            Op::Feq | Op::Fne | Op::Flt | Op::Fle => full.between(0, 1),
            op if op.cond().is_some() => full.between(0, 1),
            op => Range::arithmetic(op, a, b).unwrap_or(full),
        }
    }

    fn signed_between(self, (low, high): (i64, i64)) -> Range {
        self.between(low as u64, high as u64)
    }

    fn truncated(self, to: Range) -> Range {
        Range { low: self.low & to.mask, span: self.span.min(to.mask), mask: to.mask }
    }

    fn arithmetic(op: Op, a: Range, b: Range) -> Option<Range> {
        let ((a_low, a_high), (b_low, b_high)) = (a.unsigned(), b.unsigned());
        let count = || b.single().map(|count| count as u32 % a.mask.count_ones());
        let sum = |low: u64| match a.span.checked_add(b.span).filter(|&span| span < a.mask) {
            Some(span) => Range { low: low & a.mask, span, mask: a.mask },
            None => a.everything(),
        };
        let product = |low: u64, high: u64| {
            let top = a_high.checked_mul(high).filter(|&top| top <= a.mask)?;
            Some(a.between(a_low * low, top))
        };
        Some(match op {
            Op::Add => sum(a.low.wrapping_add(b.low)),
            Op::Sub => sum(a.low.wrapping_sub(b.low).wrapping_sub(b.span)),
            Op::Mul => product(b_low, b_high)?,
            Op::Shl => product(1 << count()?, 1 << count()?)?,
            Op::Udiv => a.between(a_low / b_high.max(1), a_high / b_low.max(1)),
            Op::Urem => a.between(0, a_high.min(b_high.saturating_sub(1))),
            Op::Srem if b.is_non_negative() => {
                a.between(1u64.wrapping_sub(b_high.max(1)), b_high.max(1) - 1)
            }
            Op::And => a.between(0, a_high.min(b_high)),
            Op::Or => a.between(a_low.max(b_low), smeared(a_high | b_high)),
            Op::Xor => a.between(0, smeared(a_high | b_high)),
            Op::Ushr => {
                count().map_or(a.between(0, a_high), |n| a.between(a_low >> n, a_high >> n))
            }
            Op::Sshr => a.signed_between((a.signed().0 >> count()?, a.signed().1 >> count()?)),
            _ => return None,
        })
    }
}
