//! Encodes vector operations. One whose lane comes straight from memory, or goes straight there,
//! becomes a single instruction with the access.

use radc_ril::{Form, Inst, Op, Type, Value};
use wasm_encoder::Encode;

use super::Encoder;

const PREFIX: u8 = 0xfd;
/// The first of each family of memory instructions. The others follow by the size of the lane.
const LOAD_WIDENING: u32 = 0x01;
const LOAD_SPLAT: u32 = 0x07;
const LOAD_LANE: u32 = 0x54;
const STORE_LANE: u32 = 0x58;
/// Where `load32_zero` would be, had it forms for 8 and 16 bits.
const LOAD_ZERO: u32 = 0x5a;

impl Encoder<'_> {
    pub(super) fn vector(&mut self, inst: &Inst) {
        let function = self.function;
        let immediate = match inst.op.form() {
            Form::Extract | Form::Replace => Some(1),
            _ => (inst.op == Op::Vshuffle).then_some(2),
        };
        for (index, &operand) in inst.operands().iter().enumerate() {
            if Some(index) != immediate {
                self.push(operand);
            }
        }
        self.opcode(inst.op, inst.ty, inst.result);
        if let Some(lanes) = immediate.map(|index| &function[inst.args[index]]) {
            match lanes.vector_bits() {
                Some(bits) => self.code.extend(bits.to_le_bytes()),
                None => self.code.push(lanes.imm as u8),
            }
        }
    }

    /// The instruction of a value that is computed in its user's tree, at a type.
    fn folded(&self, value: Value, ops: &[Op], ty: Type) -> Option<Inst> {
        let inst = self.function[value];
        (ops.contains(&inst.op) && inst.ty == ty && self.trees.is_folded(value)).then_some(inst)
    }

    /// Writes an operation together with an access, if wasm has one instruction for both.
    pub(super) fn fuse_access(&mut self, inst: &Inst) -> Option<()> {
        let ([a, b, c], size) = (inst.args, inst.ty.size().ilog2());
        let load = |value, ty| self.folded(value, &[Op::Load, Op::Sload], ty);
        let (opcode, access, lane) = match inst.op {
            Op::Vsplat => (LOAD_SPLAT + size, load(a, inst.ty)?, None),
            Op::Vwidenlow | Op::Vuwidenlow => {
                let splat = self.folded(a, &[Op::Vsplat], Type::W64)?;
                let opcode = LOAD_WIDENING + 2 * size + u32::from(inst.op == Op::Vuwidenlow);
                (opcode, load(splat.args[0], Type::W64)?, None)
            }
            Op::Vreplace => match (self.function.vector(a), self.function.constant(b), size) {
                (Some(0), Some(0), 2..) => (LOAD_ZERO + size, load(c, inst.ty)?, None),
                _ => (LOAD_LANE + size, load(c, inst.ty)?, Some(*inst)),
            },
            Op::Store => (
                STORE_LANE + size,
                *inst,
                Some(self.folded(b, &[Op::Vextract, Op::Vsextract], inst.ty)?),
            ),
            _ => return None,
        };
        let offset = self.address(&access);
        lane.iter().for_each(|lane| self.push(lane.args[0]));
        self.code.push(PREFIX);
        [opcode, access.ty.size().ilog2(), offset]
            .iter()
            .for_each(|number| number.encode(&mut self.code));
        self.code.extend(lane.map(|lane| self.function[lane.args[1]].imm as u8));
        Some(())
    }
}
