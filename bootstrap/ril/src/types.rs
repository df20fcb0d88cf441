//! The types of values and of memory accesses.

use std::fmt;

/// A machine type. Signedness is in the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// A byte in memory. In a register it is extended to a `W32`.
    W8,
    /// Two bytes in memory. In a register they are extended to a `W32`.
    W16,
    /// A 32-bit integer.
    W32,
    /// A 64-bit integer.
    W64,
    /// An IEEE single.
    F32,
    /// An IEEE double.
    F64,
    /// A SIMD value.
    V128,
}

impl Type {
    /// Every type.
    pub const ALL: [Type; 7] =
        [Type::W8, Type::W16, Type::W32, Type::W64, Type::F32, Type::F64, Type::V128];

    /// The integer type of this many bytes, if there is one.
    pub fn integer(size: u32) -> Option<Type> {
        Type::ALL.into_iter().find(|ty| ty.is_integer() && ty.size() == size)
    }

    /// The size in bytes.
    #[inline]
    pub const fn size(self) -> u32 {
        match self {
            Type::W8 => 1,
            Type::W16 => 2,
            Type::W32 | Type::F32 => 4,
            Type::W64 | Type::F64 => 8,
            Type::V128 => 16,
        }
    }

    /// The size in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.size() * 8
    }

    /// How many lanes of this type a vector has.
    #[inline]
    pub const fn lanes(self) -> u32 {
        16 / self.size()
    }

    /// The type of the register that holds a value of this type.
    #[inline]
    pub const fn register(self) -> Type {
        match self {
            Type::W8 | Type::W16 => Type::W32,
            _ => self,
        }
    }

    /// Whether this is one of `W8` to `W64`.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self, Type::W8 | Type::W16 | Type::W32 | Type::W64)
    }

    /// Whether this is `F32` or `F64`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The low bits of `value` that this type holds, sign-extended: the form that constants have.
    #[inline]
    pub const fn signed(self, value: i64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits());
        value << unused >> unused
    }

    /// The low bits of `value` that this type holds, zero-extended.
    #[inline]
    pub const fn unsigned(self, value: i64) -> u64 {
        let unused = 64u32.saturating_sub(self.bits());
        (value as u64) << unused >> unused
    }

    /// The name in RIL text.
    pub const fn name(self) -> &'static str {
        ["w8", "w16", "w32", "w64", "f32", "f64", "v128"][self as usize]
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
