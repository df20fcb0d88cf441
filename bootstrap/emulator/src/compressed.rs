//! Decodes the 16-bit instructions of the C extension into the operations that they stand for.

use crate::decode::{FLOAT, Kind, Operation};

/// Gathers an immediate. `places` names its bit for each bit of the parcel from `top` down.
fn gather(parcel: u16, top: u32, places: &[u32]) -> i32 {
    let bit = |(step, place): (usize, &u32)| i32::from(parcel >> (top - step as u32) & 1) << place;
    places.iter().enumerate().map(bit).sum()
}

/// Decodes one 16-bit instruction.
pub fn decode(parcel: u16) -> Option<Operation> {
    const SP: u8 = 2;
    let field = |at: u32, mask: u16| (parcel >> at & mask) as u8;
    let bits = |top, places: &[u32]| gather(parcel, top, places);
    // Bit 12 is the sign of every signed immediate.
    let sign = |place: u32| -bits(12, &[place]);
    let (rd, rs2) = (field(7, 31), field(2, 31));
    let (short1, short2) = (field(7, 7) + 8, field(2, 7) + 8);
    let small = sign(5) + i32::from(rs2);
    let word = || bits(12, &[5, 4, 3]) + bits(6, &[2, 6]);
    let double = || bits(12, &[5, 4, 3]) + bits(6, &[7, 6]);
    let stack_load = || bits(12, &[5]) + bits(6, &[4, 3, 8, 7, 6]);
    let stack_store = || bits(12, &[5, 4, 3, 8, 7, 6]);
    let branch = || sign(8) + bits(11, &[4, 3]) + bits(6, &[7, 6, 2, 1, 5]);
    let new = Operation::new;

    Some(match (field(0, 3), field(13, 7)) {
        (0, 0) if field(5, 255) != 0 => {
            new(Kind::Addi, short2, SP, 0, bits(12, &[5, 4, 9, 8, 7, 6, 2, 3]))
        }
        (0, 1) => new(Kind::Ld, short2 + FLOAT, short1, 0, double()),
        (0, 2) => new(Kind::Lw, short2, short1, 0, word()),
        (0, 3) => new(Kind::Ld, short2, short1, 0, double()),
        (0, 5) => new(Kind::Sd, 0, short1, short2 + FLOAT, double()),
        (0, 6) => new(Kind::Sw, 0, short1, short2, word()),
        (0, 7) => new(Kind::Sd, 0, short1, short2, double()),
        (1, 0) => new(Kind::Addi, rd, rd, 0, small),
        (1, 1) if rd != 0 => new(Kind::Addiw, rd, rd, 0, small),
        (1, 2) => new(Kind::Addi, rd, 0, 0, small),
        (1, 3) if small == 0 => return None,
        (1, 3) if rd == SP => new(Kind::Addi, SP, SP, 0, sign(9) + bits(6, &[4, 6, 8, 7, 5])),
        (1, 3) => new(Kind::Addi, rd, 0, 0, small << 12),
        (1, 4) => match field(10, 3) {
            0 => new(Kind::Srli, short1, short1, 0, small & 63),
            1 => new(Kind::Srai, short1, short1, 0, small & 63),
            2 => new(Kind::Andi, short1, short1, 0, small),
            _ => {
                let kinds = [Kind::Sub, Kind::Xor, Kind::Or, Kind::And, Kind::Subw, Kind::Addw];
                let kind = kinds.get(usize::from(field(12, 1) * 4 + field(5, 3)))?;
                new(*kind, short1, short1, short2, 0)
            }
        },
        (1, 5) => new(Kind::Jump, 0, 0, 0, sign(11) + bits(11, &[4, 9, 8, 10, 6, 7, 3, 2, 1, 5])),
        (1, 6) => new(Kind::Beq, 0, short1, 0, branch()),
        (1, 7) => new(Kind::Bne, 0, short1, 0, branch()),
        (2, 0) => new(Kind::Slli, rd, rd, 0, small & 63),
        (2, 1) => new(Kind::Ld, rd + FLOAT, SP, 0, stack_load()),
        (2, 2) if rd != 0 => new(Kind::Lw, rd, SP, 0, bits(12, &[5]) + bits(6, &[4, 3, 2, 7, 6])),
        (2, 3) if rd != 0 => new(Kind::Ld, rd, SP, 0, stack_load()),
        (2, 4) => match (field(12, 1), rd, rs2) {
            (0, 0, 0) => return None,
            (_, 0, 0) => new(Kind::Ebreak, 0, 0, 0, 0),
            (link, _, 0) => new(Kind::Jalr, link, rd, 0, 0),
            (0, _, _) => new(Kind::Addi, rd, rs2, 0, 0),
            _ => new(Kind::Add, rd, rd, rs2, 0),
        },
        (2, 5) => new(Kind::Sd, 0, SP, rs2 + FLOAT, stack_store()),
        (2, 6) => new(Kind::Sw, 0, SP, rs2, bits(12, &[5, 4, 3, 2, 7, 6])),
        (2, 7) => new(Kind::Sd, 0, SP, rs2, stack_store()),
        _ => return None,
    })
}
