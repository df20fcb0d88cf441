//! Tells whether two accesses may reach the same bytes, from their addresses and their classes.

use std::ops::{BitOr, BitOrAssign};

use radc_ril::{Alias, Block, Class, Function, Inst, Op, Type, Value};

/// A coarse set of memory: a lane for each kind of scalar, and in it a bit for each group of fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Regions(u128);

impl Regions {
    pub const NONE: Regions = Regions(0);
    pub const ALL: Regions = Regions(u128::MAX);

    /// What an access of this type and class may reach.
    pub fn of(ty: Type, alias: Alias) -> Regions {
        const LANES: u128 = u128::MAX / 0xffff;
        let fields: u128 = if alias.field == 0 { 0xffff } else { 1 << (alias.field % 16) };
        let lane = match (alias.class, ty) {
            (Class::Any | Class::Volatile, _) | (_, Type::V128) => return Regions(fields * LANES),
            (Class::Constant, _) => return Regions::NONE,
            (Class::Pointer, _) => 6,
            (Class::Length, _) => 7,
            (Class::Integer | Class::Float, _) => ty as u32,
        };
        Regions(fields << (16 * lane))
    }

    pub fn meets(self, other: Regions) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Regions {
    type Output = Regions;

    fn bitor(self, other: Regions) -> Regions {
        Regions(self.0 | other.0)
    }
}

impl BitOrAssign for Regions {
    fn bitor_assign(&mut self, other: Regions) {
        self.0 |= other.0;
    }
}

/// The bytes that one load, store, `blit` or `fill` reaches.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub regions: Regions,
    pub base: Value,
    pub offset: i32,
    pub size: u32,
    field: u16,
    is_speculative: bool,
}

/// The slot, datum or other pointer that an address was computed from.
pub fn origin(function: &Function, address: Value) -> Value {
    const MAX_STEPS: usize = 6;
    let mut pointer = address;
    for _ in 0..MAX_STEPS {
        let inst = &function[pointer];
        if inst.op != Op::Add {
            break;
        }
        let is_number = |value: Value| {
            matches!(function[value].op, Op::Const | Op::Index | Op::Sext | Op::Shl | Op::Mul)
        };
        let is_object = |value: Value| matches!(function[value].op, Op::Reserve | Op::Data);
        let [a, b, _] = inst.args;
        pointer = match () {
            () if is_object(a) || is_number(b) => a,
            () if is_object(b) || is_number(a) => b,
            () => break,
        };
    }
    pointer
}

/// Whether two origins are known to be different objects.
fn are_apart(function: &Function, a: Value, b: Value) -> bool {
    // A caller cannot point into a frame that did not exist when it called.
    let is_argument =
        |value: Value| function[Block::ENTRY].params.iter().take(8).any(|&param| param == value);
    match (function[a].op, function[b].op) {
        (Op::Reserve, Op::Reserve) => a != b,
        (Op::Data, Op::Data) => function[a].data_id() != function[b].data_id(),
        (Op::Reserve, Op::Data) | (Op::Data, Op::Reserve) => true,
        (Op::Reserve, Op::Param) => is_argument(b),
        (Op::Param, Op::Reserve) => is_argument(a),
        _ => false,
    }
}

impl Access {
    /// What a load or store reaches.
    pub fn of(inst: &Inst) -> Access {
        let alias = inst.alias();
        let regions = Regions::of(inst.ty, alias);
        Access {
            regions,
            base: inst.args[0],
            offset: inst.offset(),
            size: inst.ty.size(),
            field: alias.field,
            is_speculative: inst.is_speculative(),
        }
    }

    /// What a `blit` or `fill` reaches through one of its addresses.
    pub fn of_bulk(function: &Function, inst: &Inst, base: Value) -> Access {
        let size = function.constant(inst.args[2]).and_then(|size| size.try_into().ok());
        let size = size.unwrap_or(u32::MAX);
        Access { regions: Regions::ALL, base, offset: 0, size, field: 0, is_speculative: false }
    }

    /// Whether the two are known to reach exactly the same bytes.
    pub fn is_same(&self, other: &Access) -> bool {
        (self.base, self.offset, self.size) == (other.base, other.offset, other.size)
    }

    /// Whether this is known to reach every byte that the other does.
    pub fn covers(&self, other: &Access) -> bool {
        self.base == other.base && self.offset <= other.offset && other.end() <= self.end()
    }

    /// Whether what this found in memory can stand for what the other would. A speculative load
    /// has watched only for writes of its own class.
    pub fn vouches_for(&self, other: &Access) -> bool {
        self.covers(other)
            && (!self.is_speculative || (self.regions, self.field) == (other.regions, other.field))
    }

    /// The offset just past the last byte.
    pub fn end(&self) -> i64 {
        i64::from(self.offset) + i64::from(self.size)
    }

    pub fn may_overlap(&self, other: &Access, function: &Function) -> bool {
        if self.base == other.base {
            return i64::from(self.offset) < other.end() && i64::from(other.offset) < self.end();
        }
        self.regions.meets(other.regions)
            && (self.field == 0 || other.field == 0 || self.field == other.field)
            && !are_apart(function, origin(function, self.base), origin(function, other.base))
    }
}
