//! Short sequences that build a 64-bit constant in one register.

use smallvec::{SmallVec, smallvec};

use super::{Opcode, immediate, split};

/// Instructions with their immediates. The first reads `zero`, and each other the one before.
pub type Steps = SmallVec<[(Opcode, i32); 8]>;

/// The shortest sequence that we know for a value.
pub fn steps(value: i64) -> Steps {
    let mut best = from_the_top(value);
    if best.len() <= 2 {
        return best;
    }
    let mut consider = |start: i64, shift: Opcode, count: u32| {
        let mut steps = from_the_top(start);
        steps.push((shift, count as i32));
        if steps.len() < best.len() {
            best = steps;
        }
    };
    let (low_zeros, high_zeros) = (value.trailing_zeros(), value.leading_zeros());
    consider(value >> low_zeros, Opcode::Slli, low_zeros);
    // The bits that a right shift drops may be anything.
    consider(value << high_zeros, Opcode::Srli, high_zeros);
    consider(!(!value << high_zeros), Opcode::Srli, high_zeros);
    best
}

/// The length of [`steps`].
#[inline]
pub fn cost(value: i64) -> usize {
    match i32::try_from(value) {
        Ok(_) if immediate(value).is_some() || value & 0xfff == 0 => 1,
        Ok(_) => 2,
        Err(_) => steps(value).len(),
    }
}

/// Builds the top 32 significant bits, then shifts in the rest 12 at a time.
fn from_the_top(value: i64) -> Steps {
    let (high, low) = split(value);
    if high == 0 {
        return smallvec![(Opcode::Addi, low)];
    }
    let (mut steps, add) = if i32::try_from(value).is_ok() {
        // Just below 2^31 the upper part wraps, and `addiw` wraps it back.
        (smallvec![(Opcode::Lui, high as i32)], Opcode::Addiw)
    } else {
        let mut shift = high.trailing_zeros();
        if immediate(high >> shift).is_none() && i32::try_from(high >> (shift - 12)).is_ok() {
            shift -= 12;
        }
        let mut steps = from_the_top(high >> shift);
        steps.push((Opcode::Slli, shift as i32));
        (steps, Opcode::Addi)
    };
    if low != 0 {
        steps.push((add, low));
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(steps: &Steps) -> i64 {
        steps.iter().fold(0i64, |value, &(op, imm)| match op {
            Opcode::Lui => imm.into(),
            Opcode::Addi => value.wrapping_add(immediate(imm.into()).unwrap().into()),
            Opcode::Addiw => (value as i32).wrapping_add(immediate(imm.into()).unwrap()).into(),
            Opcode::Slli => value << imm,
            _ => (value as u64 >> imm) as i64,
        })
    }

    #[test]
    fn sequences_give_their_value() {
        let mut seed = 1i64;
        for shift in 0..64 {
            for near in [-2049, -2048, -1, 0, 1, 2047, 2048] {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                let edge = (1i64 << shift).wrapping_add(near);
                for value in [edge, !edge, seed >> shift, seed << shift] {
                    assert_eq!(evaluate(&steps(value)), value);
                    assert_eq!(steps(value).len(), cost(value));
                }
            }
        }
    }

    #[test]
    fn masks_take_two_instructions() {
        assert_eq!([0xffff_ffff, i64::MAX, i64::MIN, 0x7fff_f800, 0xff << 40].map(cost), [2; 5]);
    }
}
