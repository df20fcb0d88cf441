//! The F and D extensions, on the host's floats.

use std::num::FpCategory;

use crate::decode::{FLOAT, Operation};

/// The upper bits of a register that holds an `f32`.
pub const BOX: u64 = 0xffff_ffff << 32;

/// A float format, as it lies in a register.
pub trait Float: Copy {
    /// The value of a register. A badly boxed one is NaN.
    fn read(register: u64) -> Self;
    /// The register that holds a computed value. Every NaN becomes the canonical one.
    fn result(self) -> u64;
    /// Runs an instruction of this format.
    fn execute(operation: Operation, registers: &mut [u64; 256]) -> Option<()>;
}

/// Runs a float instruction other than a load or store. `None` means that it is illegal.
#[inline(never)]
pub fn execute(operation: Operation, registers: &mut [u64; 256]) -> Option<()> {
    match operation.immediate >> 25 & 3 {
        0 => f32::execute(operation, registers),
        1 => f64::execute(operation, registers),
        _ => None,
    }
}

/// `fcvt` to the integer type that `format` names, which saturates.
pub fn to_integer(value: f64, format: u8, rounding: u32) -> Option<u64> {
    let rounded = match rounding {
        _ if value.is_nan() => f64::INFINITY,
        0 | 7 => value.round_ties_even(),
        1 => value,
        2 => value.floor(),
        3 => value.ceil(),
        4 => value.round(),
        _ => return None,
    };
    Some(match format {
        0 => rounded as i32 as u64,
        1 => rounded as u32 as i32 as u64,
        2 => rounded as i64 as u64,
        3 => rounded as u64,
        _ => return None,
    })
}

/// The mask that `fclass` gives.
fn classify(category: FpCategory, negative: bool, quiet: bool) -> u64 {
    let distance = match category {
        FpCategory::Nan => return 0x100 << u32::from(quiet),
        FpCategory::Zero => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Normal => 2,
        FpCategory::Infinite => 3,
    };
    if negative { 8 >> distance } else { 16 << distance }
}

macro_rules! format {
    ($float:ty, $bits:ty, $signed:ty, $other:ty, $upper:expr) => {
        impl Float for $float {
            #[inline(always)]
            fn read(register: u64) -> Self {
                let boxed = register | $upper == register;
                if boxed { Self::from_bits(register as $bits) } else { Self::NAN }
            }

            #[inline(always)]
            fn result(self) -> u64 {
                const QUIET: $bits = 1 << (<$float>::MANTISSA_DIGITS - 2);
                const CANONICAL: $bits = <$float>::INFINITY.to_bits() | QUIET;
                u64::from(if self.is_nan() { CANONICAL } else { self.to_bits() }) | $upper
            }

            fn execute(operation: Operation, registers: &mut [u64; 256]) -> Option<()> {
                let Operation { rd, rs1, rs2, immediate, .. } = operation;
                let bits = immediate as u32;
                let raw = |register: u8| registers[usize::from(register + FLOAT)];
                let (a, b) = (Self::read(raw(rs1)), Self::read(raw(rs2)));
                let integer = registers[usize::from(rs1)];
                let c = || Self::read(raw((bits >> 27) as u8));
                let exact = |value: Self| u64::from(value.to_bits()) | $upper;
                let (to_float, to_integer_register) = ((bits >> 7 & 31) as u8 + FLOAT, rd);

                let (register, value) = match (bits & 127, bits >> 27, bits >> 12 & 7) {
                    (0x43, _, 0 | 7) => (to_float, a.mul_add(b, c()).result()),
                    (0x47, _, 0 | 7) => (to_float, a.mul_add(b, -c()).result()),
                    (0x4b, _, 0 | 7) => (to_float, (-a).mul_add(b, c()).result()),
                    (0x4f, _, 0 | 7) => (to_float, (-a).mul_add(b, -c()).result()),
                    (0x53, 0x00, 0 | 7) => (to_float, (a + b).result()),
                    (0x53, 0x01, 0 | 7) => (to_float, (a - b).result()),
                    (0x53, 0x02, 0 | 7) => (to_float, (a * b).result()),
                    (0x53, 0x03, 0 | 7) => (to_float, (a / b).result()),
                    (0x53, 0x0b, 0 | 7) => (to_float, a.sqrt().result()),
                    (0x53, 0x04, 0) => (to_float, exact(a.copysign(b))),
                    (0x53, 0x04, 1) => (to_float, exact(a.copysign(-b))),
                    (0x53, 0x04, 2) => (to_float, exact(if b.is_sign_negative() { -a } else { a })),
                    (0x53, 0x05, maximum @ (0 | 1)) => {
                        let first = a.total_cmp(&b).is_gt() == (maximum == 1);
                        let first = b.is_nan() || first && !a.is_nan();
                        (to_float, if first { a } else { b }.result())
                    }
                    (0x53, 0x08, 0 | 7) => (to_float, (<$other>::read(raw(rs1)) as Self).result()),
                    (0x53, 0x1a, 0 | 7) => {
                        let value = match rs2 {
                            0 => integer as i32 as Self,
                            1 => integer as u32 as Self,
                            2 => integer as i64 as Self,
                            _ => integer as Self,
                        };
                        (to_float, value.result())
                    }
                    (0x53, 0x1e, 0) => (to_float, integer | $upper),
                    (0x53, 0x14, 0) => (to_integer_register, u64::from(a <= b)),
                    (0x53, 0x14, 1) => (to_integer_register, u64::from(a < b)),
                    (0x53, 0x14, 2) => (to_integer_register, u64::from(a == b)),
                    (0x53, 0x18, mode) => (to_integer_register, to_integer(a.into(), rs2, mode)?),
                    (0x53, 0x1c, 0) => (to_integer_register, raw(rs1) as $signed as u64),
                    (0x53, 0x1c, 1) => {
                        let quiet = a.to_bits() >> (Self::MANTISSA_DIGITS - 2) & 1 == 1;
                        (to_integer_register, classify(a.classify(), a.is_sign_negative(), quiet))
                    }
                    _ => return None,
                };
                registers[usize::from(register)] = value;
                Some(())
            }
        }
    };
}

format!(f32, u32, i32, f64, BOX);
format!(f64, u64, i64, f32, 0);
