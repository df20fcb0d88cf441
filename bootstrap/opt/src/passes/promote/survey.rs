//! Finds the slots that can be promoted, and where to cut them.

use cranelift_entity::SecondaryMap;
use radc_ril::{Cfg, Class, Function, Inst, Op, Type, Value};

/// A longer copy is better done by a loop.
const MAX_COPY: i64 = 256;
/// A slot that is copied whole takes an instruction or two for each piece.
const MAX_COPIED_PIECES: usize = 32;
/// A larger slot is an array, whose pieces would only be spilled.
const MAX_SIZE: u32 = 1024;

/// A byte of a slot.
#[derive(Clone, Copy)]
pub struct Place {
    pub slot: u32,
    pub offset: u32,
}

impl Place {
    pub fn plus(self, offset: i32) -> Place {
        Place { offset: self.offset.wrapping_add_signed(offset), ..self }
    }
}

struct Slot {
    size: u32,
    escapes: bool,
    /// The offset and type of each load and store.
    accesses: Vec<(u32, Type)>,
    /// The start, end and alignment of each `blit` and `fill`.
    copies: Vec<(u32, u32, u32)>,
}

/// What a function does with its slots.
pub struct Survey {
    places: SecondaryMap<Value, Option<Place>>,
    slots: Vec<Slot>,
    /// The two ends and the size of each copy from one slot to another.
    transfers: Vec<(Place, Place, u32)>,
    /// The offset and type of each piece of each slot; none if the slot stays in memory.
    pub layouts: Vec<Vec<(u32, Type)>>,
}

impl Survey {
    /// Gives nothing if no slot can be promoted.
    pub fn new(function: &Function, cfg: &Cfg) -> Option<Survey> {
        let mut survey = Survey {
            places: SecondaryMap::new(),
            slots: Vec::new(),
            transfers: Vec::new(),
            layouts: Vec::new(),
        };
        for (value, inst) in function
            .values
            .iter()
            .filter(|(_, inst)| inst.op == Op::Reserve && inst.size() <= MAX_SIZE)
        {
            survey.places[value] = Some(Place { slot: survey.slots.len() as u32, offset: 0 });
            survey.slots.push(Slot {
                size: inst.size(),
                escapes: false,
                accesses: Vec::new(),
                copies: Vec::new(),
            });
        }
        for &block in cfg.order() {
            function[block].insts.iter().for_each(|&value| survey.visit(function, value));
            function[block].exit.for_each_use(|value| survey.escape(value));
        }
        survey.share_accesses();
        survey.layouts =
            survey.slots.iter().map(|slot| slot.layout().unwrap_or_default()).collect();
        survey.layouts.iter().any(|layout| !layout.is_empty()).then_some(survey)
    }

    /// The place that an address names, if its slot is promoted.
    pub fn promoted(&self, address: Value) -> Option<Place> {
        self.places
            .get(address)
            .copied()?
            .filter(|place| !self.layouts[place.slot as usize].is_empty())
    }

    fn escape(&mut self, value: Value) {
        if let Some(place) = self.places[value] {
            self.slots[place.slot as usize].escapes = true;
        }
    }

    /// The slot of an address and the offset reached, if `size` bytes there are all inside it.
    fn reach(&mut self, address: Value, offset: i32, size: u32) -> Option<(&mut Slot, u32)> {
        let place = self.places[address]?.plus(offset);
        let slot = &mut self.slots[place.slot as usize];
        slot.escapes |= place.offset.saturating_add(size) > slot.size;
        (!slot.escapes).then_some((slot, place.offset))
    }

    fn visit(&mut self, function: &Function, value: Value) {
        let inst = &function[value];
        let [a, b, c] = inst.args;
        let small = |value: Value, most: i64| {
            function.constant(value).filter(|n| (0..=most).contains(n)).map(|n| n as u32)
        };
        match inst.op {
            Op::Copy => self.places[value] = self.places[a],
            Op::Add
                if let (Some(place), Some(offset)) =
                    (self.places[a], small(b, MAX_SIZE.into())) =>
            {
                self.places[value] = Some(place.plus(offset as i32));
            }
            Op::Load | Op::Sload | Op::Store if is_plain(inst) => {
                inst.operands()[1..].iter().for_each(|&stored| self.escape(stored));
                if let Some((slot, offset)) = self.reach(a, inst.offset(), inst.ty.size()) {
                    slot.accesses.push((offset, inst.ty));
                }
            }
            Op::Blit | Op::Fill
                if let Some(size) = small(c, MAX_COPY)
                    && (inst.op == Op::Blit || function.constant(b).is_some()) =>
            {
                for address in [a, b] {
                    if let Some((slot, offset)) = self.reach(address, 0, size) {
                        slot.copies.push((offset, offset + size, inst.align()));
                    }
                }
                self.transfers.extend(
                    self.places[a].zip(self.places[b]).map(|(into, from)| (into, from, size)),
                );
            }
            _ => function.operands(value).iter().for_each(|&operand| self.escape(operand)),
        }
    }

    /// Cuts slots that are copied to each other in the same places, so that pieces move whole.
    fn share_accesses(&mut self) {
        let tidy = |slot: &mut Slot| {
            slot.accesses.sort_unstable();
            slot.accesses.dedup();
        };
        self.slots.iter_mut().for_each(tidy);
        let forward = self.transfers.iter().map(|&(into, from, size)| (from, into, size));
        for (from, into, size) in forward.chain(self.transfers.iter().rev().copied()) {
            let inside =
                self.slots[from.slot as usize].accesses.iter().filter_map(|&(offset, ty)| {
                    let offset = offset
                        .checked_sub(from.offset)
                        .filter(|offset| offset + ty.size() <= size)?;
                    Some((into.offset.wrapping_add(offset), ty))
                });
            let inside: Vec<_> = inside.collect();
            self.slots[into.slot as usize].accesses.extend(inside);
            tidy(&mut self.slots[into.slot as usize]);
        }
    }
}

fn is_plain(access: &Inst) -> bool {
    access.alias().class != Class::Volatile && access.ty != Type::V128
}

impl Slot {
    fn layout(&self) -> Option<Vec<(u32, Type)>> {
        if self.escapes {
            return None;
        }
        let accessed = self.accesses.iter().map(|&(offset, ty)| (offset, offset + ty.size(), 8));
        let mut stretches: Vec<_> = accessed.chain(self.copies.iter().copied()).collect();
        stretches.sort_unstable();
        stretches.dedup();
        let mut cuts: Vec<u32> =
            stretches.iter().flat_map(|&(start, end, _)| [start, end]).collect();
        cuts.sort_unstable();
        cuts.dedup();

        let mut pieces = Vec::new();
        for pair in cuts.windows(2) {
            let (mut offset, end) = (pair[0], pair[1]);
            let over = stretches.iter().filter(|stretch| stretch.0 < end && pair[0] < stretch.1);
            // A piece is no wider than the other side of a copy is aligned.
            let Some(widest) = over.map(|stretch| stretch.2.min(8)).min() else { continue };
            while offset < end {
                let size = 1 << (end - offset).min(widest).ilog2().min(offset.trailing_zeros());
                let float = [Type::F32, Type::F64].into_iter().find(|&ty| {
                    ty.size() == size && self.accesses.binary_search(&(offset, ty)).is_ok()
                });
                pieces.push((offset, float.or(Type::integer(size))?));
                offset += size;
            }
        }
        (self.copies.is_empty() || pieces.len() <= MAX_COPIED_PIECES).then_some(pieces)
    }
}
