//! Every instruction, on many operands, beside what GNU as makes of its text.

use super::oracle;
use crate::isa::{
    Format, Inst, Opcode, Reg, Shape, compress_branch, compress_jump, encode, encode_shortest,
};
use crate::text::Plain;

/// Whether `rd` and the sources are float registers.
fn files(op: Opcode) -> (bool, bool) {
    let parts: Vec<_> = op.mnemonic().split('.').collect();
    match parts[..] {
        ["feq" | "flt" | "fle", _] => (false, true),
        ["fcvt" | "fmv", "s" | "d", "s" | "d"] => (true, true),
        ["fcvt", "s" | "d", _] | ["fmv", _, "x"] => (true, false),
        ["fcvt" | "fmv", ..] => (false, true),
        _ => (parts[0].starts_with('f'), parts[0].starts_with('f')),
    }
}

/// An instruction of the V extension, with the kinds of register that its name implies.
fn vector_sample(op: Opcode) -> Inst {
    let (name, vector) = (op.mnemonic(), |number: u32| Reg(Reg::V0.0 + number));
    let rd = match name {
        "vmv.x.s" | "vcpop.m" => Reg(9),
        "vfmv.f.s" => Reg(41),
        _ => vector(9),
    };
    let rs1 = match name.rsplit('.').next() {
        Some("vx" | "vxm" | "x") => Reg(21),
        Some("vfm" | "f") => Reg(53),
        _ => vector(21),
    };
    match op.format() {
        Format::Vector => Inst::registers(op, rd, rs1, vector(18)),
        Format::Unary => Inst::immediate(op, rd, rs1, 0),
        Format::VectorLoad => Inst::immediate(op, rd, Reg(21), 0),
        Format::VectorStore => Inst::sink(op, Reg(21), vector(18), 0),
        _ if op == Opcode::VmvVI => Inst::immediate(op, rd, Reg::ZERO, -11),
        _ if op == Opcode::VidV => Inst::immediate(op, rd, Reg::ZERO, 0),
        _ => Inst::new(op, rd, Reg::ZERO, vector(18), 13),
    }
}

fn samples(op: Opcode) -> Vec<Inst> {
    if op == Opcode::Vsetivli {
        let shapes = [1, 2, 4, 8].map(Shape::full).into_iter().chain([1, 2, 4].map(Shape::half));
        return shapes.map(|shape| Inst::bare(op, shape.to_immediate())).collect();
    }
    if op.mnemonic().starts_with('v') {
        return vec![vector_sample(op)];
    }
    let immediates: &[i32] = match op.format() {
        Format::Immediate | Format::Load | Format::Store => &[
            -2048, -512, -33, -32, -16, 0, 1, 4, 8, 31, 32, 88, 124, 168, 248, 252, 336, 496, 504,
            512, 1020, 2047,
        ],
        Format::Shift if op.mnemonic().ends_with("iw") => &[0, 1, 31],
        Format::Shift => &[0, 1, 21, 42, 63],
        Format::Upper => &[i32::MIN, -32 << 12, -1 << 12, 1 << 12, 31 << 12, 32 << 12, 0x5555_5000],
        Format::Branch => &[-4096, -258, -256, -86, 2, 84, 170, 254, 256, 2730, 4094],
        Format::Jump => {
            &[-1 << 20, -2050, -2048, -684, 2, 1364, 2046, 2048, 0x5_5554, (1 << 20) - 2]
        }
        _ => &[0],
    };
    let (float_result, float_sources) = files(op);
    let file = |number: u32, is_float: bool| Reg(number + 32 * u32::from(is_float));
    let triples = [
        (10, 10, 11),
        (9, 15, 9),
        (8, 2, 13),
        (2, 2, 31),
        (21, 21, 0),
        (1, 5, 6),
        (0, 1, 0),
        (12, 0, 7),
        (14, 8, 0),
    ];
    let mut insts = Vec::new();
    for (&imm, (rd, rs1, rs2)) in
        immediates.iter().flat_map(|imm| triples.map(|triple| (imm, triple)))
    {
        let (rd, base) = (file(rd, float_result), Reg(rs1));
        let (rs1, rs2) = (file(rs1, float_sources), file(rs2, float_sources));
        insts.push(match op.format() {
            _ if matches!(op, Opcode::LrW | Opcode::LrD) => Inst::immediate(op, rd, rs1, 0),
            Format::Registers | Format::Atomic => Inst::registers(op, rd, rs1, rs2),
            Format::Load => Inst::immediate(op, rd, base, imm),
            Format::Store | Format::Branch => Inst::sink(op, base, rs2, imm),
            Format::Upper | Format::Jump => Inst::immediate(op, rd, Reg::ZERO, imm),
            Format::Bare => Inst::bare(op, 0),
            _ => Inst::immediate(op, rd, rs1, imm),
        });
    }
    insts
}

/// Checks that GNU as gives each instruction the same bytes.
fn compare(option: &str, encoded: &[(String, Vec<u8>)]) {
    let folder = tempfile::tempdir().unwrap();
    let lines: String = encoded.iter().map(|(text, _)| format!("{text}\n")).collect();
    std::fs::write(
        folder.path().join("all.s"),
        format!(".option norelax\n.option {option}\n{lines}"),
    )
    .unwrap();
    let run = |tool, args: &[&str]| oracle(tool, args, folder.path());
    if run("riscv64-linux-gnu-as", &["-march=rv64gcv_zba_zbb_zbs", "all.s", "-o", "all.o"])
        .is_none()
    {
        return;
    }
    run("riscv64-linux-gnu-objcopy", &["-O", "binary", "-j", ".text", "all.o", "all"]).unwrap();
    let theirs = std::fs::read(folder.path().join("all")).unwrap();
    let mut rest = &theirs[..];
    for (text, ours) in encoded {
        assert_eq!(rest.split_off(..ours.len()), Some(&ours[..]), "{text}");
    }
}

/// The instructions that Debian's assembler knows: all but those of Zicond.
fn known() -> impl Iterator<Item = Inst> {
    Opcode::all().filter(|op| !op.mnemonic().starts_with("czero")).flat_map(samples)
}

#[test]
fn base_encodings_match_gnu_as() {
    let encoded =
        known().map(|inst| (Plain(&inst).to_string(), encode(&inst).to_le_bytes().to_vec()));
    compare("norvc", &encoded.collect::<Vec<_>>());
}

#[test]
fn compressed_encodings_match_gnu_as() {
    let compressed = known().filter_map(|inst| {
        let (mut bytes, mut text) = (Vec::new(), Plain(&inst).to_string());
        match inst.op.format() {
            Format::Branch => bytes.extend(compress_branch(&inst)?.to_le_bytes()),
            Format::Jump => bytes
                .extend(compress_jump(inst.imm).filter(|_| inst.rd == Reg::ZERO)?.to_le_bytes()),
            _ => encode_shortest(&inst, &mut bytes),
        }
        // The assembler compresses these only under their short names.
        match inst.op {
            Opcode::Jal => text = format!("j .{:+}", inst.imm),
            Opcode::Jalr => {
                text = format!("{} {}", if inst.rd == Reg::ZERO { "jr" } else { "jalr" }, inst.rs1)
            }
            _ => {}
        }
        (bytes.len() == 2).then_some((text, bytes))
    });
    let compressed: Vec<_> = compressed.collect();
    assert!(compressed.len() > 300);
    compare("rvc", &compressed);
}

#[test]
fn the_self_hosted_compiler_has_the_same_encodings() {
    let source = include_str!("../../../../lib/std/lang/gen/rv64/isa.rad");
    let (_, variants) = source.split_once("union Opcode: Copy {").unwrap();
    let variants: Vec<_> = variants.split_once('}').unwrap().0.split(',').map(str::trim).collect();
    let ours: Vec<_> = Opcode::all().map(|op| format!("{op:?} = {:#X}", op.bits())).collect();
    assert!(variants.len() > 100);
    for variant in variants.into_iter().filter(|variant| !variant.is_empty()) {
        assert!(ours.iter().any(|row| row == variant), "{variant}");
    }
}
