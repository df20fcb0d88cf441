//! Turns stack slots into SSA values, piece by piece.
//!
//! A slot qualifies if its address goes only into loads, stores and short copies at known offsets.
//! It is cut wherever an access starts or ends, and each piece becomes a variable. An access that
//! spans several pieces joins or splits them with shifts.

mod survey;

use radc_ril::{Alias, Block, Inst, Op, Type, Value, Variable, Variables};
use smallvec::SmallVec;

use self::survey::{Place, Survey};
use crate::edit::Cursor;
use crate::unit::{Change, Unit};

/// Part of a slot that is held in a variable, zero-extended.
#[derive(Clone, Copy)]
struct Piece {
    offset: u32,
    ty: Type,
    variable: Variable,
}

struct Promoter {
    survey: Survey,
    /// The pieces of each slot, in order.
    pieces: Vec<Vec<Piece>>,
    variables: Variables,
}

pub fn run(unit: &mut Unit) -> Change {
    if !unit.function.values.values().any(|inst| inst.op == Op::Reserve) {
        return Change::Nothing;
    }
    let flow = unit.flow();
    let function = &mut unit.function;
    let Some(survey) = Survey::new(function, &flow.cfg) else { return Change::Nothing };
    let mut variables = Variables::default();
    let mut declare = |&(offset, ty): &(u32, Type)| Piece {
        offset,
        ty,
        variable: variables.declare(ty.register()),
    };
    let pieces =
        survey.layouts.iter().map(|layout| layout.iter().map(&mut declare).collect()).collect();
    let mut promoter = Promoter { survey, pieces, variables };

    // Memory that was never written holds bits that stay the same, as `undef` does not.
    for piece in promoter.pieces.iter().flatten() {
        let zero = function.add(Inst::constant(piece.ty.register(), 0));
        promoter.variables.write(Block::ENTRY, piece.variable, zero);
    }
    for &block in flow.cfg.order() {
        for value in std::mem::take(&mut function[block].insts) {
            promoter.rewrite(&mut Cursor { function, block }, value);
        }
    }
    promoter.variables.resolve(function, &flow.cfg, &flow.dominators);
    Change::Values
}

/// The same bits as another type of the same or a different width.
fn retyped(cursor: &mut Cursor, value: Value, to: Type) -> Value {
    match (cursor.function.type_of(value), to) {
        (from, to) if from == to => value,
        (Type::W32, Type::W64) => cursor.unary(Op::Zext, value),
        (Type::W64, Type::W32) => cursor.unary(Op::Trunc, value),
        (from, to) if from.size() == to.size() => cursor.unary(Op::Bitcast, value),
        (from, to) => {
            let float = if from.is_float() { from } else { to };
            let integer =
                retyped(cursor, value, if float == Type::F32 { Type::W32 } else { Type::W64 });
            retyped(cursor, integer, to)
        }
    }
}

/// The `ty` that lies `offset` bytes into a value, zero-extended.
fn extract(cursor: &mut Cursor, mut value: Value, offset: u32, ty: Type) -> Value {
    if offset > 0 {
        let integer =
            if cursor.function.type_of(value).size() == 8 { Type::W64 } else { Type::W32 };
        let bits = retyped(cursor, value, integer);
        value = cursor.binary_with(Op::Ushr, bits, (8 * offset).into());
    }
    let value = retyped(cursor, value, ty.register());
    if ty < Type::W32 { cursor.add(Inst::unary(Op::Zext, ty, value)) } else { value }
}

impl Promoter {
    /// The pieces that share a byte with a stretch of a slot.
    fn covering(&self, place: Place, size: u32) -> SmallVec<[Piece; 8]> {
        let pieces = &self.pieces[place.slot as usize];
        let first = pieces.partition_point(|piece| piece.offset + piece.ty.size() <= place.offset);
        pieces[first..]
            .iter()
            .copied()
            .take_while(|piece| piece.offset < place.offset + size)
            .collect()
    }

    fn read(&mut self, cursor: &mut Cursor, place: Place, ty: Type) -> Value {
        let integer = if ty.size() == 8 { Type::W64 } else { Type::W32 };
        let mut joined = None;
        for piece in self.covering(place, ty.size()) {
            let value = self.variables.read(cursor.function, cursor.block, piece.variable);
            if (piece.offset, piece.ty) == (place.offset, ty) {
                return value;
            }
            let mut part =
                extract(cursor, value, place.offset.saturating_sub(piece.offset), integer);
            if piece.offset > place.offset {
                part =
                    cursor.binary_with(Op::Shl, part, (8 * (piece.offset - place.offset)).into());
            }
            joined = Some(joined.map_or(part, |low| cursor.binary(Op::Or, low, part)));
        }
        extract(cursor, joined.expect("pieces cover every byte that is used"), 0, ty)
    }

    fn rewrite(&mut self, cursor: &mut Cursor, value: Value) {
        let inst = cursor.function[value];
        let place = |index: usize| self.survey.promoted(inst.args[index]);
        match inst.op {
            Op::Load | Op::Sload if let Some(place) = place(0) => {
                let read = self.read(cursor, place.plus(inst.offset()), inst.ty);
                cursor.function[value] = match inst.op {
                    Op::Sload => Inst::unary(Op::Sext, inst.ty, read),
                    _ => Inst::unary(Op::Copy, inst.result, read),
                };
            }
            Op::Store if let Some(place) = place(0) => {
                let place = place.plus(inst.offset());
                for piece in self.covering(place, inst.ty.size()) {
                    let part = extract(cursor, inst.args[1], piece.offset - place.offset, piece.ty);
                    self.variables.write(cursor.block, piece.variable, part);
                }
                return;
            }
            Op::Blit | Op::Fill if place(0).or(place(1)).is_some() => {
                return self.transfer(cursor, &inst);
            }
            _ => {}
        }
        cursor.function[cursor.block].insts.push(value);
    }

    /// Does a `blit` or `fill` piece by piece. All are read before any is written.
    fn transfer(&mut self, cursor: &mut Cursor, inst: &Inst) {
        let [into, from] = [0, 1].map(|index| self.survey.promoted(inst.args[index]));
        let size = cursor.function.constant(inst.args[2]).expect("the survey saw the size") as u32;
        let guide = into.or(from).expect("one side is promoted");
        let pieces = self.covering(guide, size);
        let values = pieces.iter().map(|piece| {
            let offset = (piece.offset - guide.offset) as i32;
            match (inst.op, from) {
                (Op::Fill, _) => {
                    let byte =
                        cursor.function.constant(inst.args[1]).expect("the survey saw the byte");
                    let bits = piece.ty.unsigned((byte & 0xff).wrapping_mul(0x0101_0101_0101_0101));
                    cursor.constant(piece.ty.register(), bits as i64)
                }
                (_, Some(from)) => self.read(cursor, from.plus(offset), piece.ty),
                (_, None) => {
                    cursor.add(Inst::load(Op::Load, piece.ty, inst.args[1], offset, Alias::ANY))
                }
            }
        });
        let values: SmallVec<[Value; 8]> = values.collect();
        for (piece, value) in pieces.iter().zip(values) {
            if into.is_some() {
                self.variables.write(cursor.block, piece.variable, value);
            } else {
                let offset = (piece.offset - guide.offset) as i32;
                cursor.add(Inst::store(piece.ty, inst.args[0], offset, value, Alias::ANY));
            }
        }
    }
}
