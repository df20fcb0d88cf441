//! Where and why a program panics, in the form that `std::rt` decodes (see `docs/runtime.md`).

/// The cause of a panic that has no message of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// An index is out of bounds. The limit of such a check is below 2^31.
    Index,
    /// A slice's bounds are out of order or past the end.
    Slice,
    /// A divisor is zero.
    Division,
    /// `@unwrap` met `nil`.
    Unwrap,
    /// An integer was cast to a union that has no such variant.
    Variant,
    /// `@sliceOf` got a length of 2^31 or more.
    Length,
    /// An `assert` failed.
    Assert,
    /// A `panic` ran.
    Panic,
    /// `try!` met an error.
    Error,
}

impl Reason {
    /// Every reason, in the order of their codes.
    pub const ALL: [Reason; 9] = [
        Reason::Index,
        Reason::Slice,
        Reason::Division,
        Reason::Unwrap,
        Reason::Variant,
        Reason::Length,
        Reason::Assert,
        Reason::Panic,
        Reason::Error,
    ];

    /// The name in RIL text.
    pub const fn name(self) -> &'static str {
        ["index", "slice", "division", "unwrap", "variant", "length", "assert", "panic", "error"]
            [self as usize]
    }
}

/// A source position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// The index of the file's name in the program's list.
    pub file: u32,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
}

impl Site {
    /// The position as a `w64` constant. A part that is too large for its field saturates.
    pub fn packed(self) -> i64 {
        let split = |part: u32, low_bits: u32, low_at: u32, high_bits: u32, high_at: u32| {
            let part = u64::from(part).min((1 << (low_bits + high_bits)) - 1);
            (part & ((1 << low_bits) - 1)) << low_at | (part >> low_bits) << high_at
        };
        let column = split(self.column, 8, 0, 12, 32);
        (column | split(self.line, 16, 8, 10, 44) | split(self.file, 7, 24, 10, 54)) as i64
    }
}
