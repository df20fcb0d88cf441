//! Instructions: one fixed-size record for every form, with constructors and accessors by form.

use cranelift_entity::EntityRef;

use crate::{Cond, DataId, Form, FuncId, Op, Property, Reason, Type, Value};

/// The kind of scalar that memory behind a safe pointer holds. Accesses of two different classes
/// never overlap, unless one is `Any` or `Volatile`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Through a raw pointer, or part of a whole union or optional: it may overlap anything.
    Any,
    /// Like `Any`, and never removed, merged or moved.
    Volatile,
    /// An integer, bool or tag; the width of the access tells these apart.
    Integer,
    /// A float.
    Float,
    /// A pointer of any kind, also as part of a slice or trait object.
    Pointer,
    /// A slice's length. Such a value is below 2^31 if the slice is there at all.
    Length,
    /// Memory that never changes, such as a method table.
    Constant,
}

impl Class {
    /// Every class.
    pub const ALL: [Class; 7] = [
        Class::Any,
        Class::Volatile,
        Class::Integer,
        Class::Float,
        Class::Pointer,
        Class::Length,
        Class::Constant,
    ];

    /// The name in RIL text.
    pub const fn name(self) -> &'static str {
        ["any", "volatile", "integer", "float", "pointer", "length", "constant"][self as usize]
    }
}

/// What the source language knows about the memory that a load or store reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    /// The kind of scalar.
    pub class: Class,
    /// A hash of the names of the innermost record and field that hold the scalar (directly or in
    /// arrays), or 0 where the access names no field. Two different non-zero fields never overlap.
    pub field: u16,
}

impl Alias {
    /// An access that may overlap anything.
    pub const ANY: Alias = Alias::of(Class::Any);

    /// Part of a whole union whose payloads hold no record, so that it overlaps no named field.
    pub const PLAIN_UNION: Alias = Alias { class: Class::Any, field: u16::MAX };

    /// An access that names no field.
    pub const fn of(class: Class) -> Alias {
        Alias { class, field: 0 }
    }
}

/// What the source language knows about a function's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// It is the length of a slice that is there, so it is below 2^31.
    Length,
    /// It points to this many bytes, which may be read at any time during the call.
    Readable(u32),
    /// They may be written too.
    Writable(u32),
}

/// An instruction, which is also the definition of the value with its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// The operation.
    pub op: Op,
    /// The type that it works at: that of the operands, or the width of an access or extension.
    pub ty: Type,
    /// The type of its result, if it has one.
    pub result: Type,
    /// The first [`Op::arity`] are its operands; the rest are [`Value::NONE`].
    pub args: [Value; 3],
    /// The immediate part; read it through the accessor for the form.
    pub imm: i64,
}

const NONE: Value = Value::NONE;
/// A bit beside the class of a load.
const SPECULATIVE: u32 = 0x80;

/// Two 32-bit halves in one immediate.
const fn pair(low: i32, high: u32) -> i64 {
    (high as i64) << 32 | low as u32 as i64
}

impl Inst {
    /// An instruction with no operands.
    #[inline]
    pub const fn leaf(op: Op, ty: Type, imm: i64) -> Inst {
        Inst { op, ty, result: ty, args: [NONE; 3], imm }
    }

    /// An integer, or a float given by its bits.
    #[inline]
    pub const fn constant(ty: Type, bits: i64) -> Inst {
        Inst::leaf(Op::Const, ty, ty.signed(bits))
    }

    /// Any bits at all, which may differ at each use.
    pub const fn undef(ty: Type) -> Inst {
        Inst::leaf(Op::Undef, ty, 0)
    }

    /// The address `offset` bytes into a datum.
    pub fn data(pointer: Type, id: DataId, offset: i32) -> Inst {
        Inst::leaf(Op::Data, pointer, pair(offset, id.as_u32()))
    }

    /// The address of a function, which is never zero.
    pub fn function(pointer: Type, id: FuncId) -> Inst {
        Inst::leaf(Op::Function, pointer, pair(0, id.as_u32()))
    }

    /// The address of a stack slot of its own, which lasts until the function returns.
    pub const fn reserve(pointer: Type, size: u32, align: u32) -> Inst {
        Inst::leaf(Op::Reserve, pointer, pair(size as i32, align))
    }

    /// A vector constant, whose first lane is in the low bits.
    pub fn vector(bits: u128) -> Inst {
        // A leaf has no operands, so their places hold the high half.
        let [a, b] = [64, 96].map(|shift| Value::from_bits((bits >> shift) as u32));
        Inst { args: [a, b, NONE], ..Inst::leaf(Op::Vconst, Type::V128, bits as i64) }
    }

    /// The bits of a vector that is a `vconst` or a `const`.
    pub fn vector_bits(&self) -> Option<u128> {
        let [a, b, _] = self.args.map(|half| u128::from(half.as_bits()));
        match (self.op, self.ty) {
            (Op::Vconst, _) => Some(b << 96 | a << 64 | u128::from(self.imm as u64)),
            (Op::Const, Type::V128) => Some(i128::from(self.imm) as u128),
            _ => None,
        }
    }

    /// The same load or store, of an address that is only a multiple of `align`.
    pub const fn aligned_to(self, align: u32) -> Inst {
        let mark = if align < self.ty.size() { align.ilog2() + 1 } else { 0 };
        Inst { imm: pair(self.offset(), self.high() & 0xff_ffff | mark << 24), ..self }
    }

    /// What the address of a load or store is a multiple of.
    pub const fn access_align(&self) -> u32 {
        match self.high() >> 24 {
            0 => self.ty.size(),
            mark => 1 << (mark - 1),
        }
    }

    /// An operation with the result that the table gives. Unused operands are [`Value::NONE`].
    #[inline]
    pub fn typed(op: Op, ty: Type, args: [Value; 3]) -> Inst {
        let result = op.typing(ty).map_or(ty, |typing| typing.result);
        Inst { op, ty, result, args, imm: 0 }
    }

    /// An operation of one operand at `ty`, which for an extension is the width extended.
    #[inline]
    pub fn unary(op: Op, ty: Type, a: Value) -> Inst {
        Inst::typed(op, ty, [a, NONE, NONE])
    }

    /// A conversion between an integer and a float.
    pub const fn convert(op: Op, from: Type, to: Type, a: Value) -> Inst {
        Inst { op, ty: from, result: to, args: [a, NONE, NONE], imm: 0 }
    }

    /// An operation of two operands of type `ty`.
    #[inline]
    pub fn binary(op: Op, ty: Type, a: Value, b: Value) -> Inst {
        Inst::typed(op, ty, [a, b, NONE])
    }

    /// `yes` if `condition` is not zero, else `no`.
    pub const fn select(ty: Type, condition: Value, yes: Value, no: Value) -> Inst {
        Inst { op: Op::Select, ty, result: ty, args: [condition, yes, no], imm: 0 }
    }

    const fn access(op: Op, ty: Type, args: [Value; 3], offset: i32, alias: Alias) -> Inst {
        let imm = pair(offset, (alias.field as u32) << 8 | alias.class as u32);
        Inst { op, ty, result: ty.register(), args, imm }
    }

    /// A `load` or `sload` from `address + offset`, which is aligned for `ty`.
    pub const fn load(op: Op, ty: Type, address: Value, offset: i32, alias: Alias) -> Inst {
        Inst::access(op, ty, [address, NONE, NONE], offset, alias)
    }

    /// A store of the low `ty` bits of `value`.
    pub const fn store(ty: Type, address: Value, offset: i32, value: Value, alias: Alias) -> Inst {
        Inst::access(Op::Store, ty, [address, value, NONE], offset, alias)
    }

    /// A `blit` (into, from, size; the regions may overlap) or a `fill` (into, `w32` byte, size).
    /// The addresses are multiples of `align`.
    pub const fn bulk(op: Op, pointer: Type, args: [Value; 3], align: u32) -> Inst {
        Inst { op, ty: pointer, result: pointer, args, imm: pair(0, align) }
    }

    /// Panics at `site` unless `a cond b` holds.
    pub const fn check(cond: Cond, ty: Type, [a, b]: [Value; 2], why: Reason, site: Value) -> Inst {
        Inst {
            op: Op::Check,
            ty,
            result: ty,
            args: [a, b, site],
            imm: pair(cond as i32, why as u32),
        }
    }

    /// The operands. A call's are in its [`Call`](crate::Call).
    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.args[..self.op.arity()]
    }

    /// The operands, to change.
    #[inline]
    pub fn operands_mut(&mut self) -> &mut [Value] {
        &mut self.args[..self.op.arity()]
    }

    /// Whether it stands in no block.
    #[inline]
    pub fn is_leaf(&self) -> bool {
        self.op.form() == Form::Leaf
    }

    /// Whether it must stay even if its result is unused.
    #[inline]
    pub fn has_effect(&self) -> bool {
        match self.op.property() {
            Property::Effect => true,
            Property::Reads => self.alias().class == Class::Volatile,
            _ => false,
        }
    }

    const fn high(&self) -> u32 {
        (self.imm >> 32) as u32
    }

    /// The offset of a load, a store or a `data` address.
    #[inline]
    pub const fn offset(&self) -> i32 {
        self.imm as i32
    }

    /// The same load, store or `data` address with another offset.
    #[inline]
    pub const fn with_offset(self, offset: i32) -> Inst {
        Inst { imm: pair(offset, self.high()), ..self }
    }

    /// What a load or store may overlap.
    #[inline]
    pub const fn alias(&self) -> Alias {
        Alias { class: Class::ALL[self.high() as usize & 7], field: (self.high() >> 8) as u16 }
    }

    /// The same load, moved to where the program might not have made it. The bytes may then be those
    /// of another variant of a union, so its class holds only where its value is used.
    pub const fn speculated(self) -> Inst {
        Inst { imm: pair(self.offset(), self.high() | SPECULATIVE), ..self }
    }

    /// Whether a load has been [`speculated`](Inst::speculated).
    #[inline]
    pub const fn is_speculative(&self) -> bool {
        self.high() & SPECULATIVE != 0
    }

    /// Whether a load is sure to give a slice's length.
    #[inline]
    pub fn loads_length(&self) -> bool {
        self.alias().class == Class::Length && !self.is_speculative()
    }

    /// The datum of a `data` address.
    #[inline]
    pub fn data_id(&self) -> DataId {
        DataId::new(self.high() as usize)
    }

    /// The function of a `function` address.
    #[inline]
    pub fn func_id(&self) -> FuncId {
        FuncId::new(self.high() as usize)
    }

    /// The size of a `reserve`.
    pub const fn size(&self) -> u32 {
        self.imm as u32
    }

    /// The alignment of a `reserve`, `blit` or `fill`.
    pub const fn align(&self) -> u32 {
        self.high()
    }

    /// What is promised of a function's `param`.
    #[inline]
    pub const fn promise(&self) -> Option<Promise> {
        match (self.op, self.imm) {
            (Op::Param, -1) => Some(Promise::Length),
            (Op::Param, size @ 1..) => Some(Promise::Readable(size as u32)),
            (Op::Param, code @ ..-1) => Some(Promise::Writable(!code as u32)),
            _ => None,
        }
    }

    /// The same `param` with a promise.
    pub const fn with_promise(self, promise: Promise) -> Inst {
        let imm = match promise {
            Promise::Length => -1,
            Promise::Readable(size) => size as i64,
            Promise::Writable(0) => 0,
            Promise::Writable(size) => !(size as i64),
        };
        Inst { imm, ..self }
    }

    /// The condition that a `check` needs to hold.
    #[inline]
    pub const fn cond(&self) -> Cond {
        Cond::ALL[self.imm as u32 as usize]
    }

    /// Why a `check` panics.
    pub const fn reason(&self) -> Reason {
        Reason::ALL[self.high() as usize]
    }
}
