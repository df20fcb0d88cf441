//! Tells whether two accesses may reach the same bytes, from their addresses and their classes.

use std::ops::{BitOr, BitOrAssign};

use radc_ril::{Alias, Block, Class, Function, Inst, Op, Promise, Type, Value};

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

/// Whether an address is known to lie in something that the caller passed. An origin that is a
/// plain parameter might be a number that was added to the real pointer.
fn is_callers(function: &Function, address: Value, origin: Value) -> bool {
    let params = &function[Block::ENTRY].params;
    params.iter().take(8).position(|&param| param == origin).is_some_and(|index| {
        let promise = |index: usize| function[*params.get(index)?].promise();
        address == origin
            || matches!(promise(index), Some(Promise::Readable(_) | Promise::Writable(_)))
            || promise(index + 1) == Some(Promise::Length)
    })
}

/// Whether two addresses are known to lie in different objects.
fn are_apart(function: &Function, addresses: [Value; 2]) -> bool {
    let [a, b] = addresses.map(|address| origin(function, address));
    match (function[a].op, function[b].op) {
        (Op::Reserve, Op::Reserve) => a != b,
        (Op::Data, Op::Data) => function[a].data_id() != function[b].data_id(),
        (Op::Reserve, Op::Data) | (Op::Data, Op::Reserve) => true,
        // A caller cannot point into a frame that did not exist when it called.
        (Op::Reserve, Op::Param) => is_callers(function, addresses[1], b),
        (Op::Param, Op::Reserve) => is_callers(function, addresses[0], a),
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
        }
    }

    /// What a `blit` or `fill` reaches through one of its addresses.
    pub fn of_bulk(function: &Function, inst: &Inst, base: Value) -> Access {
        let size = function.constant(inst.args[2]).and_then(|size| size.try_into().ok());
        let size = size.unwrap_or(u32::MAX);
        Access { regions: Regions::ALL, base, offset: 0, size, field: 0 }
    }

    /// The same bytes, whatever they hold.
    pub fn untyped(self) -> Access {
        Access { regions: Regions::ALL, field: 0, ..self }
    }

    /// Whether the two are known to reach exactly the same bytes.
    pub fn is_same(&self, other: &Access) -> bool {
        (self.base, self.offset, self.size) == (other.base, other.offset, other.size)
    }

    /// Whether this is known to reach every byte that the other does.
    pub fn covers(&self, other: &Access) -> bool {
        self.base == other.base && self.offset <= other.offset && other.end() <= self.end()
    }

    /// Whether whatever may overlap the other, by its class, may overlap this too. The same bytes
    /// can have another class at another time, as a union's do.
    pub fn has_class_of(&self, other: &Access) -> bool {
        self.regions | other.regions == self.regions
            && (self.field == 0 || self.field == other.field)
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
            && !are_apart(function, [self.base, other.base])
    }
}
