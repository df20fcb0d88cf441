//! `reserve` with its size in a register. Frames have a fixed size, so such slots come from a second
//! stack: a zeroed datum whose first word says how much of it is in use.

use crate::{Alias, Block, Cond, Data, DataId, Exit, Function, Inst, Op, Reason, Type, Value};

const ROOM: u32 = 8 << 20;
/// The bytes before the first slot, which hold the count.
const HEADER: u32 = 16;

/// The datum that holds the second stack.
pub fn stack() -> Data {
    Data {
        name: ".reserved".into(),
        size: HEADER + ROOM,
        align: HEADER,
        writable: true,
        ..Data::default()
    }
}

struct Expander<'a> {
    function: &'a mut Function,
    pointer: Type,
    count: Value,
    first: Value,
}

/// Expands each of `slots`, a `copy` of the size with the alignment beside it.
pub fn expand(function: &mut Function, pointer: Type, stack: DataId, slots: &[(Value, u32)]) {
    let [count, first] =
        [0, HEADER].map(|offset| function.add(Inst::data(pointer, stack, offset as i32)));
    let at_entry = function.add(Inst::load(Op::Load, pointer, count, 0, Alias::ANY));
    function[Block::ENTRY].insts.insert(0, at_entry);
    let mut expander = Expander { function, pointer, count, first };
    for block in expander.function.blocks.keys() {
        for value in std::mem::take(&mut expander.function[block].insts) {
            if let Ok(index) = slots.binary_search_by_key(&value, |&(slot, _)| slot) {
                expander.allocate(block, slots[index]);
            }
            expander.function[block].insts.push(value);
        }
        if matches!(expander.function[block].exit, Exit::Return(_)) {
            expander.function.append(block, Inst::store(pointer, count, 0, at_entry, Alias::ANY));
        }
    }
}

impl Expander<'_> {
    fn allocate(&mut self, block: Block, (slot, align): (Value, u32)) {
        let Expander { pointer, count, first, .. } = *self;
        let mut size = self.function[slot].args[0];
        let [spare, mask, room] = [i64::from(align) - 1, -i64::from(align), ROOM.into()]
            .map(|bits| self.function.add(Inst::constant(pointer, bits)));
        let site = self.function.add(Inst::constant(Type::W64, 0));
        if (self.function.type_of(size), pointer) == (Type::W32, Type::W64) {
            size = self.function.append(block, Inst::unary(Op::Zext, Type::W32, size));
        }
        let used = self.function.append(block, Inst::load(Op::Load, pointer, count, 0, Alias::ANY));
        let mut binary = |op, a, b| self.function.append(block, Inst::binary(op, pointer, a, b));
        let free = binary(Op::Add, first, used);
        let beyond = binary(Op::Add, free, spare);
        let start = binary(Op::And, beyond, mask);
        let offset = binary(Op::Sub, start, first);
        let used = binary(Op::Add, offset, size);
        for amount in [size, used] {
            self.function.append(
                block,
                Inst::check(Cond::Uge, pointer, [room, amount], Reason::Length, site),
            );
        }
        self.function.append(block, Inst::store(pointer, count, 0, used, Alias::ANY));
        self.function[slot] = Inst::unary(Op::Copy, pointer, start);
    }
}
