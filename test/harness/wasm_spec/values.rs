//! The bits of a script's arguments and expected results.

use radc_ril::Type;
use wast::core::{NanPattern, V128Pattern, WastArgCore, WastRetCore};
use wast::{WastArg, WastRet};

/// Null is 0, so an external reference is its number plus one.
fn external(number: u32) -> u128 {
    u128::from(number) + 1
}

pub fn argument(argument: &WastArg) -> (Type, u128) {
    let WastArg::Core(argument) = argument else { unreachable!("the scripts have no components") };
    match argument {
        WastArgCore::I32(value) => (Type::W32, *value as u128),
        WastArgCore::I64(value) => (Type::W64, *value as u128),
        WastArgCore::F32(value) => (Type::F32, value.bits.into()),
        WastArgCore::F64(value) => (Type::F64, value.bits.into()),
        WastArgCore::V128(value) => (Type::V128, u128::from_le_bytes(value.to_le_bytes())),
        WastArgCore::RefNull(_) => (Type::W64, 0),
        WastArgCore::RefExtern(number) | WastArgCore::RefHost(number) => {
            (Type::W64, external(*number))
        }
    }
}

/// Whether the low `width` bits are a float that a pattern allows.
fn float<T>(pattern: &NanPattern<T>, value: fn(&T) -> u64, width: u32, bits: u128) -> bool {
    let (bits, magnitude) = (bits as u64 & u64::MAX >> (64 - width), u64::MAX >> (65 - width));
    let quiet = if width == 32 { 0x7fc0_0000 } else { 0x7ff8 << 48 };
    match pattern {
        NanPattern::CanonicalNan => bits & magnitude == quiet,
        NanPattern::ArithmeticNan => bits & quiet == quiet,
        NanPattern::Value(expected) => bits == value(expected),
    }
}

fn vector(pattern: &V128Pattern, bits: u128) -> bool {
    let bytes = bits.to_le_bytes();
    match pattern {
        V128Pattern::I8x16(lanes) => lanes.map(i8::to_le_bytes).as_flattened() == bytes,
        V128Pattern::I16x8(lanes) => lanes.map(i16::to_le_bytes).as_flattened() == bytes,
        V128Pattern::I32x4(lanes) => lanes.map(i32::to_le_bytes).as_flattened() == bytes,
        V128Pattern::I64x2(lanes) => lanes.map(i64::to_le_bytes).as_flattened() == bytes,
        V128Pattern::F32x4(lanes) => {
            (0..4).all(|n| float(&lanes[n], |x| x.bits.into(), 32, bits >> (32 * n)))
        }
        V128Pattern::F64x2(lanes) => {
            (0..2).all(|n| float(&lanes[n], |x| x.bits, 64, bits >> (64 * n)))
        }
    }
}

/// Whether a result is as expected. Bits beyond its type's are left over from earlier results.
pub fn matches(expected: &WastRet, bits: u128) -> bool {
    let WastRet::Core(expected) = expected else { return false };
    match expected {
        WastRetCore::I32(value) => *value == bits as i32,
        WastRetCore::I64(value) => *value == bits as i64,
        WastRetCore::F32(pattern) => float(pattern, |x| x.bits.into(), 32, bits),
        WastRetCore::F64(pattern) => float(pattern, |x| x.bits, 64, bits),
        WastRetCore::V128(pattern) => vector(pattern, bits),
        WastRetCore::RefNull(_) => bits as u64 == 0,
        WastRetCore::RefExtern(Some(number)) => external(*number) as u64 == bits as u64,
        WastRetCore::RefExtern(None) | WastRetCore::RefFunc(_) => bits as u64 != 0,
        _ => false,
    }
}
