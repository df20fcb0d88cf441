//! The intrinsics of `std::simd`, on a target with vector registers.

use radc_ril::{Alias, Inst, Op, Type, Value};

use super::{Lowerer, Parts};

/// Up to three operands, as an instruction holds them.
pub fn padded(operands: &[Value]) -> [Value; 3] {
    std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Value::NONE))
}

impl Lowerer<'_> {
    /// The operation of this name at a lane type, or one of the few that stand for several.
    pub(super) fn vector_intrinsic(&mut self, name: &str, lane: Type, operands: &[Value]) -> Parts {
        let [a, b, c] = padded(operands);
        let inst = match name {
            "vmake" => return Parts::of(&[self.vector_of(lane, operands)]),
            "vload" => Inst::load(Op::Load, Type::V128, a, 0, Alias::ANY).aligned_to(lane.size()),
            "vstore" => Inst::store(Type::V128, a, 0, b, Alias::ANY).aligned_to(lane.size()),
            "vloaditem" => Inst::load(Op::Load, lane, a, 0, Alias::ANY).aligned_to(1),
            "vloadlane" => {
                let item = self.b.load(Op::Load, lane, a, 0, Alias::ANY);
                Inst::typed(Op::Vreplace, lane, [b, c, item])
            }
            "vstorelane" => {
                let item = self.b.add(Inst::binary(Op::Vextract, lane, b, c));
                Inst::store(lane, a, 0, item, Alias::ANY)
            }
            "vshuffle" => {
                Inst::typed(Op::Vshuffle, lane, [a, b, self.vector_of(lane, &operands[2..])])
            }
            _ => Inst::typed(
                Op::named(name).expect("`std` names operations of RIL"),
                lane,
                [a, b, c],
            ),
        };
        let value = self.b.add(inst);
        inst.op.has_result().then_some(value).into_iter().collect()
    }

    /// A constant with the lanes that are known, into which the others are put.
    fn vector_of(&mut self, lane: Type, items: &[Value]) -> Value {
        let known: Vec<_> = items.iter().map(|&item| self.b.function().constant(item)).collect();
        let add_lane = |bits: u128, item: &Option<i64>| {
            bits << lane.bits() | u128::from(lane.unsigned(item.unwrap_or(0)))
        };
        let mut vector = self.b.add(Inst::vector(known.iter().rev().fold(0, add_lane)));
        for (index, &item) in (0..).zip(items).filter(|&(index, _)| known[index as usize].is_none())
        {
            let index = self.w32(index);
            vector = self.b.add(Inst::typed(Op::Vreplace, lane, [vector, index, item]));
        }
        vector
    }
}
