//! Registers, real and virtual, and sets of the real ones.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A kind of register. The allocator has vectors and floats share one file: it never gives out `v3`
/// while `f3` is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    Float,
    Vector,
}

impl Class {
    /// The 8-byte words that a value takes on the stack.
    #[inline]
    pub const fn words(self) -> u32 {
        1 + matches!(self, Class::Vector) as u32
    }

    /// The number of the file that it is allocated in.
    #[inline]
    pub const fn file(self) -> usize {
        !matches!(self, Class::Integer) as usize
    }
}

/// `x0` to `x31`, then `f0` to `f31`, then [`Reg::SLOTS`]; from 96, `v0` to `v31`; then the virtual
/// registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    pub const ZERO: Reg = Reg(0);
    pub const RA: Reg = Reg(1);
    pub const SP: Reg = Reg(2);
    pub const GP: Reg = Reg(3);
    pub const A0: Reg = Reg(10);
    pub const A1: Reg = Reg(11);
    pub const A2: Reg = Reg(12);
    pub const A3: Reg = Reg(13);
    pub const T5: Reg = Reg(30);
    pub const T6: Reg = Reg(31);
    pub const FT10: Reg = Reg(62);
    pub const FT11: Reg = Reg(63);
    /// As the base of an access: the start of the frame's `reserve` slots, not yet placed.
    pub const SLOTS: Reg = Reg(64);
    /// Holds the mask of a merge.
    pub const V0: Reg = Reg(96);
    /// Holds a vector that is made in parts.
    pub const V8: Reg = Reg(104);
    pub const V30: Reg = Reg(126);
    pub const V31: Reg = Reg(127);
    pub const FIRST_VIRTUAL: Reg = Reg(128);

    /// Whether the allocator has yet to place it.
    #[inline]
    pub const fn is_virtual(self) -> bool {
        self.0 >= Reg::FIRST_VIRTUAL.0
    }

    /// Its place in a table of all registers.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The kind of a real register.
    #[inline]
    pub const fn class(self) -> Class {
        match self.0 {
            0..32 => Class::Integer,
            32..64 => Class::Float,
            _ => Class::Vector,
        }
    }

    /// The register that stands for this real one in the allocator and in sets.
    #[inline]
    pub const fn proxy(self) -> Reg {
        Reg(self.0 & 63)
    }

    /// The register of a class that this one stands for.
    #[inline]
    pub const fn as_class(self, class: Class) -> Reg {
        if matches!(class, Class::Vector) { Reg(self.0 | 64) } else { self }
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const NAMES: &str = "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 \
            s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6 \
            ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 \
            fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11";
        match NAMES.split(' ').nth(self.index()) {
            Some(name) => out.write_str(name),
            None if (Reg::V0..=Reg::V31).contains(self) => write!(out, "v{}", self.0 & 31),
            None => write!(out, "%{}", self.0),
        }
    }
}

/// A set of real registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(pub u64);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    /// The set of one register.
    #[inline]
    pub const fn of(reg: Reg) -> RegSet {
        RegSet(1 << reg.proxy().0)
    }

    /// All registers of a class. A vector is never in `v0` or `v8`.
    #[inline]
    pub const fn class(class: Class) -> RegSet {
        RegSet([0xffff_ffff, 0xffff_ffff << 32, 0xffff_fefe << 32][class as usize])
    }

    #[inline]
    pub const fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.proxy().0 & 1 != 0
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// The part that lies in `liked`; or all of it, if that part is empty.
    #[inline]
    pub fn prefer(self, liked: RegSet) -> RegSet {
        if (self & liked).is_empty() { self } else { self & liked }
    }

    /// The register with the highest number.
    #[inline]
    pub fn last(self) -> Option<Reg> {
        self.0.checked_ilog2().map(Reg)
    }

    /// The registers, in ascending order.
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let first = (!self.is_empty()).then(|| Reg(self.0.trailing_zeros()));
            self.0 &= self.0.wrapping_sub(1);
            first
        })
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    #[inline]
    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}
