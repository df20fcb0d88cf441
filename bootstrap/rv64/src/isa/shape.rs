//! The settings of the vector unit. A `v128` is the first 128 bits of a register of any length.

use std::fmt;

/// A lane's width, and whether the lanes fill 128 bits or only 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape(u8);

/// What an instruction asks of the vector unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    Unused,
    Exactly(Shape),
    /// Any shape of 128 bits whose lanes are no wider than these.
    UpTo(Shape),
}

const HALF: u8 = 4;

impl Shape {
    /// 128 bits, in lanes of 1, 2, 4 or 8 bytes.
    pub const fn full(size: u32) -> Shape {
        Shape(size.ilog2() as u8)
    }

    /// The narrow side of a change of width: 64 bits, in lanes of 1, 2 or 4 bytes.
    pub const fn half(size: u32) -> Shape {
        Shape(size.ilog2() as u8 | HALF)
    }

    /// The logarithm of a lane's bytes.
    pub const fn scale(self) -> usize {
        self.0 as usize & 3
    }

    const fn is_half(self) -> bool {
        self.0 & HALF != 0
    }

    const fn count(self) -> i32 {
        16 >> self.scale() >> self.is_half() as u32
    }

    /// As the immediate of a `Vsetivli`.
    pub const fn to_immediate(self) -> i32 {
        self.0 as i32
    }

    pub const fn from_immediate(imm: i32) -> Shape {
        Shape(imm as u8)
    }

    /// The fields of `vsetivli`. No code of ours reads a tail or a masked-off lane.
    pub const fn encode(self) -> u32 {
        let (agnostic, multiplier) = (0xc0, if self.is_half() { 7 } else { 0 });
        (agnostic | (self.scale() as u32) << 3 | multiplier) << 20 | (self.count() as u32) << 15
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let multiplier = if self.is_half() { "mf2" } else { "m1" };
        write!(out, "{}, e{}, {multiplier}, ta, ma", self.count(), 8 << self.scale())
    }
}

impl Lanes {
    /// For an instruction that treats all 128 bits alike.
    pub const ANY: Lanes = Lanes::UpTo(Shape::full(8));

    /// 128 bits, in lanes of so many bytes.
    pub const fn of(size: u32) -> Lanes {
        Lanes::Exactly(Shape::full(size))
    }

    /// A shape that will do: the given one, if it does.
    pub fn settle(self, given: Option<Shape>) -> Option<Shape> {
        match self {
            Lanes::Unused => given,
            Lanes::Exactly(shape) => Some(shape),
            Lanes::UpTo(widest) => given.filter(|given| given.0 <= widest.0).or(Some(widest)),
        }
    }
}
