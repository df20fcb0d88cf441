//! What is known about each operation, from the table that both compilers share.

use crate::Type;

include!(concat!(env!("OUT_DIR"), "/operations.rs"));

struct Row {
    op: Op,
    name: &'static str,
    form: Form,
    property: Property,
    typings: &'static [Typing],
}

/// The operands that an operation takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A value that stands in no block: a constant, an address, a parameter or a call's result.
    Leaf,
    /// No operand and no result.
    Bare,
    /// No operand.
    Nullary,
    /// One operand.
    Unary,
    /// One operand, and a choice of result types.
    Convert,
    /// Two operands of one type.
    Binary,
    /// A condition and two choices.
    Select,
    /// An address.
    Load,
    /// An address and a value.
    Store,
    /// An address, a source address or a byte, and a size as wide as a pointer.
    Bulk,
    /// Two operands to compare, and the `w64` site of the panic.
    Check,
    /// The operands of a [`Call`](crate::Call).
    Call,
    /// A vector.
    Map,
    /// Two vectors.
    Zip,
    /// Three vectors.
    Mix,
    /// A vector and a count.
    Shift,
    /// The value of a lane.
    Splat,
    /// A vector and a lane's number.
    Extract,
    /// A vector, a lane's number and its value.
    Replace,
    /// An address, for an atomic load.
    Fetch,
    /// An address and a value, for an atomic store.
    Publish,
    /// An address and a value, for an atomic change.
    Modify,
    /// An address, the expected value and the new one.
    Exchange,
}

/// What an operation does beside giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    /// Nothing, and its operands may swap.
    Commutes,
    /// Nothing.
    Pure,
    /// Nothing, but it may trap if moved above the check that guards it.
    Partial,
    /// It reads memory.
    Reads,
    /// It must run, in order.
    Effect,
}

/// One of the types that an operation is defined at.
#[derive(Clone, Copy, Debug)]
pub struct Typing {
    /// The type written in the text.
    pub ty: Type,
    /// The type of the result.
    pub result: Type,
    /// The wasm opcode, with its prefix in the high byte.
    pub wasm: Option<u16>,
}

impl Op {
    /// The operation with this name in RIL text.
    pub fn named(name: &str) -> Option<Op> {
        ROWS.iter().find(|row| row.name == name).map(|row| row.op)
    }

    /// The operation and the type of a wasm opcode, which has its prefix in the high byte.
    pub fn from_wasm(opcode: u16) -> Option<(Op, Type)> {
        let typed = |row: &'static Row| row.typings.iter().map(|typing| (row.op, typing));
        let (op, typing) =
            ROWS.iter().flat_map(typed).find(|(_, typing)| typing.wasm == Some(opcode))?;
        Some((op, typing.ty))
    }

    /// Whether it works on lanes.
    #[inline]
    pub const fn is_vector(self) -> bool {
        use Form::*;
        matches!(self.form(), Map | Zip | Mix | Shift | Splat | Extract | Replace)
    }

    /// Whether it is an atomic access.
    #[inline]
    pub const fn is_atomic(self) -> bool {
        matches!(self.form(), Form::Fetch | Form::Publish | Form::Modify | Form::Exchange)
    }

    /// Every operation.
    pub fn all() -> impl Iterator<Item = Op> {
        ROWS.iter().map(|row| row.op)
    }

    /// The name in RIL text.
    pub const fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    /// The operands that it takes.
    #[inline]
    pub const fn form(self) -> Form {
        ROWS[self as usize].form
    }

    /// What it does beside giving its result.
    #[inline]
    pub const fn property(self) -> Property {
        ROWS[self as usize].property
    }

    /// The types that it is defined at.
    #[inline]
    pub const fn typings(self) -> &'static [Typing] {
        ROWS[self as usize].typings
    }

    /// The first typing at `ty`; only conversions have more than one.
    #[inline]
    pub fn typing(self, ty: Type) -> Option<&'static Typing> {
        self.typings().iter().find(|typing| typing.ty == ty)
    }

    /// How many operands stand in the instruction itself.
    #[inline]
    pub const fn arity(self) -> usize {
        match self.form() {
            Form::Leaf | Form::Bare | Form::Nullary | Form::Call => 0,
            Form::Unary | Form::Convert | Form::Load => 1,
            Form::Map | Form::Splat | Form::Fetch => 1,
            Form::Binary | Form::Store => 2,
            Form::Zip | Form::Shift | Form::Extract | Form::Publish | Form::Modify => 2,
            Form::Select | Form::Bulk | Form::Check => 3,
            Form::Mix | Form::Replace | Form::Exchange => 3,
        }
    }

    /// Whether the instruction is itself a value. A call's results are values of their own.
    #[inline]
    pub const fn has_result(self) -> bool {
        !matches!(
            self.form(),
            Form::Bare | Form::Store | Form::Bulk | Form::Check | Form::Call | Form::Publish
        )
    }

    /// Whether it may run anywhere that its operands are known.
    #[inline]
    pub const fn is_pure(self) -> bool {
        matches!(self.property(), Property::Pure | Property::Commutes)
    }

    /// The condition that an integer comparison tests.
    #[inline]
    pub const fn cond(self) -> Option<Cond> {
        Some(match self {
            Op::Eq => Cond::Eq,
            Op::Ne => Cond::Ne,
            Op::Slt => Cond::Slt,
            Op::Sge => Cond::Sge,
            Op::Ult => Cond::Ult,
            Op::Uge => Cond::Uge,
            _ => return None,
        })
    }
}

/// A comparison of two integers. For `>` and `<=`, swap the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    /// Equal.
    Eq,
    /// Not equal.
    Ne,
    /// Less, signed.
    Slt,
    /// Not less, signed.
    Sge,
    /// Less, unsigned.
    Ult,
    /// Not less, unsigned.
    Uge,
}

impl Cond {
    /// Every condition, each beside its negation.
    pub const ALL: [Cond; 6] = [Cond::Eq, Cond::Ne, Cond::Slt, Cond::Sge, Cond::Ult, Cond::Uge];

    /// The condition that holds exactly when this one does not.
    #[inline]
    pub const fn negated(self) -> Cond {
        Cond::ALL[self as usize ^ 1]
    }

    /// The operation that gives the condition as 0 or 1.
    #[inline]
    pub const fn op(self) -> Op {
        [Op::Eq, Op::Ne, Op::Slt, Op::Sge, Op::Ult, Op::Uge][self as usize]
    }

    /// Whether it holds for two sign-extended constants.
    #[inline]
    pub const fn holds(self, a: i64, b: i64) -> bool {
        match self {
            Cond::Eq => a == b,
            Cond::Ne => a != b,
            Cond::Slt => a < b,
            Cond::Sge => a >= b,
            Cond::Ult => (a as u64) < b as u64,
            Cond::Uge => a as u64 >= b as u64,
        }
    }
}
