//! What vector instructions do to one lane, by their `funct6`. `None` means that we lack it.

use std::cmp::Ordering;

use super::{Group, signed};
use crate::float::{self, Float};

/// A value brought into the range of a signed lane.
#[inline(always)]
fn saturate(value: i128, bits: u32) -> u64 {
    value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1) as u64
}

#[inline(always)]
pub fn integer<const BITS: u32>(group: Group, function: u32, a: u64, b: u64) -> Option<u64> {
    let [x, y] = [a, b].map(|lane| i128::from(signed(lane, BITS)));
    let count = b as u32 % BITS;
    Some(match (group, function) {
        (Group::Other, 0x08) => (a | b) - ((a ^ b) >> 1),
        (Group::Other, 0x25) => a.wrapping_mul(b),
        (Group::Other, _) => return None,
        (_, 0x00) => a.wrapping_add(b),
        (_, 0x02) => a.wrapping_sub(b),
        (_, 0x03) => b.wrapping_sub(a),
        (_, 0x04) => a.min(b),
        (_, 0x05) => x.min(y) as u64,
        (_, 0x06) => a.max(b),
        (_, 0x07) => x.max(y) as u64,
        (_, 0x09) => a & b,
        (_, 0x0a) => a | b,
        (_, 0x0b) => a ^ b,
        (_, 0x20) => a.saturating_add(b).min(u64::MAX >> (64 - BITS)),
        (_, 0x21) => saturate(x + y, BITS),
        (_, 0x22) => a.saturating_sub(b),
        (_, 0x23) => saturate(x - y, BITS),
        (_, 0x25) => a << count,
        (_, 0x27) => saturate((x * y + (1 << (BITS - 2))) >> (BITS - 1), BITS),
        (_, 0x28) => a >> count,
        (_, 0x29) => (x >> count) as u64,
        _ => return None,
    })
}

/// `vnclipu` or `vnclip`, with no shift, to a lane of so many bits.
pub fn clip(function: u32, wide: u64, bits: u32) -> u64 {
    match function {
        0x2e => wide.min(u64::MAX >> (64 - bits)),
        _ => saturate(signed(wide, 2 * bits).into(), bits),
    }
}

/// A float lane. An `f32` is widened: one operation on it then rounds back to the right result.
#[inline(always)]
fn number<const BITS: u32>(lane: u64) -> Option<f64> {
    match BITS {
        32 => Some(f32::from_bits(lane as u32).into()),
        64 => Some(f64::from_bits(lane)),
        _ => None,
    }
}

#[inline(always)]
pub fn compare<const BITS: u32>(group: Group, function: u32, a: u64, b: u64) -> Option<bool> {
    let order = match group {
        Group::Float => number::<BITS>(a)?.partial_cmp(&number::<BITS>(b)?),
        _ if function & 1 == 0 => Some(a.cmp(&b)),
        _ => Some(signed(a, BITS).cmp(&signed(b, BITS))),
    };
    Some(match (group, function) {
        (_, 0x18) => order == Some(Ordering::Equal),
        (Group::Integer, 0x19) | (Group::Float, 0x1c) => order != Some(Ordering::Equal),
        (Group::Integer, 0x1a | 0x1b) | (Group::Float, 0x1b) => order == Some(Ordering::Less),
        (Group::Integer, 0x1c | 0x1d) | (Group::Float, 0x19) => order.is_some_and(Ordering::is_le),
        (Group::Integer, _) => order == Some(Ordering::Greater),
        _ => return None,
    })
}

#[inline(always)]
pub fn float<const BITS: u32>(function: u32, a: u64, b: u64) -> Option<u64> {
    let (x, y, sign) = (number::<BITS>(a)?, number::<BITS>(b)?, 1 << (BITS - 1));
    let value = match function {
        0x00 => x + y,
        0x02 => x - y,
        0x04 | 0x06 => {
            let is_first = x.total_cmp(&y).is_gt() == (function == 0x06);
            if y.is_nan() || is_first && !x.is_nan() { x } else { y }
        }
        0x08 => return Some(a & !sign | b & sign),
        0x09 => return Some(a & !sign | !b & sign),
        0x0a => return Some(a ^ b & sign),
        0x13 => x.sqrt(),
        0x20 => x / y,
        0x24 => x * y,
        _ => return None,
    };
    Some(if BITS == 32 { (value as f32).result() } else { value.result() })
}

/// The conversion that an instruction's `vs1` field names, where the narrow side has 32 bits.
pub fn convert(kind: u32, lane: u64) -> Option<u64> {
    let (single, double) = (f32::from_bits(lane as u32), f64::from_bits(lane));
    let round = |value: f64| float::to_integer(value, u8::from(kind & 1 == 0), 0);
    Some(match kind {
        2 => (lane as u32 as f32).result(),
        3 => (lane as i32 as f32).result(),
        0 | 1 => round(single.into())?,
        10 => f64::from(lane as u32).result(),
        11 => f64::from(lane as i32).result(),
        12 => f64::from(single).result(),
        20 => (double as f32).result(),
        16 | 17 => round(double)?,
        _ => return None,
    })
}
