//! The types that random programs use. All are `Copy`.

use std::fmt;

/// Every array and slice has at least this many elements, so a smaller index is always safe.
pub const MIN_LENGTH: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Integer {
    pub signed: bool,
    pub bits: u32,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Type {
    Integer(Integer),
    Float(u32),
    Bool,
    /// No static holds one, and `==` does not apply to it.
    Vector,
    /// An index into the generator's records.
    Record(usize),
    /// An index into the generator's unions.
    Union(usize),
    Optional(Box<Type>),
    /// An instance of the generic record `Pair`.
    Pair(Box<[Type; 2]>),
    Array(Box<Type>, u32),
    /// Only parameters and locals have this type.
    Slice(Box<Type>),
}

pub const U32: Type = Type::Integer(Integer { signed: false, bits: 32 });

impl Type {
    /// The built-in type of this name.
    pub fn named(name: &str) -> Option<Type> {
        let (kind, bits) = name.trim().split_at_checked(1)?;
        Some(match (kind, bits.parse()) {
            ("i" | "u", Ok(bits)) => Type::Integer(Integer { signed: kind == "i", bits }),
            ("f", Ok(bits)) => Type::Float(bits),
            ("v", Ok(128)) => Type::Vector,
            _ if name.trim() == "bool" => Type::Bool,
            _ => return None,
        })
    }

    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::Array(element, _) | Type::Slice(element) => Some(element),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Integer(_) | Type::Float(_))
    }
}

impl Integer {
    /// The value that the low bits of `bits` stand for.
    pub fn wrap(self, bits: u64) -> i128 {
        let unused = 64 - self.bits;
        if self.signed {
            ((bits << unused) as i64 >> unused).into()
        } else {
            (bits << unused >> unused).into()
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Integer(Integer { signed, bits }) => {
                write!(f, "{}{bits}", if *signed { 'i' } else { 'u' })
            }
            Type::Float(bits) => write!(f, "f{bits}"),
            Type::Bool => write!(f, "bool"),
            Type::Vector => write!(f, "v128"),
            Type::Pair(parts) => write!(f, "Pair<{}, {}>", parts[0], parts[1]),
            Type::Record(index) => write!(f, "R{index}"),
            Type::Union(index) => write!(f, "U{index}"),
            Type::Optional(payload) => write!(f, "?{payload}"),
            Type::Array(element, length) => write!(f, "[{element}; {length}]"),
            Type::Slice(element) => write!(f, "&mut [{element}]"),
        }
    }
}
