//! Relocatable code as text that GNU as accepts.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::EntityRef;
use radc_ril::{Data, DataId, FuncId, Linkage, Program, Symbol};
use rustc_hash::FxHashSet;

use crate::elf::START;
use crate::isa::{Format, Inst, Opcode, Reg, Shape};
use crate::link::start_up;

/// A function's instructions and jump tables.
#[derive(Default)]
pub struct Listing {
    pub insts: Vec<Inst>,
    pub tables: Vec<Vec<u32>>,
}

/// A real instruction that names no label.
pub struct Plain<'a>(pub &'a Inst);

impl Display for Plain<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let &Inst { op, rd, rs1, rs2, imm, .. } = self.0;
        let (name, mask) = (op.mnemonic(), if op.is_merge() { ", v0" } else { "" });
        match (op, op.format()) {
            (Opcode::LrW | Opcode::LrD, _) | (_, Format::VectorLoad) => {
                write!(out, "{name} {rd}, ({rs1})")
            }
            (Opcode::VmvVI, _) => write!(out, "{name} {rd}, {imm}"),
            (Opcode::VidV, _) => write!(out, "{name} {rd}"),
            (Opcode::Addi, _) if rs1 == Reg::ZERO => write!(out, "li {rd}, {imm}"),
            (Opcode::Addi, _) if imm == 0 => write!(out, "mv {rd}, {rs1}"),
            (Opcode::Jalr, _) if (rd, rs1, imm) == (Reg::ZERO, Reg::RA, 0) => write!(out, "ret"),
            (_, Format::Registers) => write!(out, "{name} {rd}, {rs1}, {rs2}"),
            (_, Format::Unary) => write!(out, "{name} {rd}, {rs1}"),
            (_, Format::Truncate) => write!(out, "{name} {rd}, {rs1}, rtz"),
            (_, Format::Immediate | Format::Shift) => write!(out, "{name} {rd}, {rs1}, {imm}"),
            (_, Format::Upper) => write!(out, "{name} {rd}, {:#x}", imm as u32 >> 12),
            (_, Format::Load) => write!(out, "{name} {rd}, {imm}({rs1})"),
            (_, Format::Store) => write!(out, "{name} {rs2}, {imm}({rs1})"),
            (_, Format::Branch) => write!(out, "{name} {rs1}, {rs2}, .{imm:+}"),
            (_, Format::Jump) => write!(out, "{name} {rd}, .{imm:+}"),
            (_, Format::Atomic) => write!(out, "{name} {rd}, {rs2}, ({rs1})"),
            (_, Format::Configure) => write!(out, "{name} zero, {}", Shape::from_immediate(imm)),
            (_, Format::Vector) => write!(out, "{name} {rd}, {rs2}, {rs1}{mask}"),
            (_, Format::VectorImmediate) => write!(out, "{name} {rd}, {rs2}, {imm}{mask}"),
            (_, Format::VectorUnary) => write!(out, "{name} {rd}, {rs2}"),
            (_, Format::VectorStore) => write!(out, "{name} {rs2}, ({rs1})"),
            (_, Format::Bare | Format::Pseudo) => out.write_str(name),
        }
    }
}

/// A whole program, to be displayed.
pub struct Assembly<'a> {
    program: &'a Program,
    listings: Vec<Listing>,
    /// The symbol of each function, then of each datum; no two alike.
    names: Vec<String>,
}

impl<'a> Assembly<'a> {
    pub fn new(program: &'a Program, listings: Vec<Listing>) -> Assembly<'a> {
        let functions = program.functions.values().map(|function| match &function.linkage {
            Linkage::Internal => &function.name,
            Linkage::Export(name) | Linkage::Import { name, .. } => name,
        });
        let mut taken = FxHashSet::from_iter([START.to_owned()]);
        let symbol = |(index, name): (usize, &String)| {
            let plain = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '.' };
            let mut name: String = name.replace("::", ".").chars().map(plain).collect();
            while !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                || !taken.insert(name.clone())
            {
                name = format!("_{index}.{name}");
            }
            name
        };
        let names = functions
            .chain(program.data.values().map(|data| &data.name))
            .enumerate()
            .map(symbol)
            .collect();
        Assembly { program, listings, names }
    }

    fn name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self.names[id.index()],
            Symbol::Data(id) => &self.names[self.program.functions.len() + id.index()],
        }
    }

    fn function(
        &self,
        out: &mut Formatter,
        name: &str,
        number: usize,
        listing: &Listing,
    ) -> fmt::Result {
        writeln!(out, "\n    .text\n    .type {name}, @function\n{name}:")?;
        for inst in &listing.insts {
            let &Inst { op, rd, rs1, rs2, imm, .. } = inst;
            let function = || self.name(Symbol::Function(FuncId::from_u32(imm as u32)));
            match op {
                Opcode::Label => writeln!(out, ".L{number}.{imm}:"),
                Opcode::Jal => writeln!(out, "    j .L{number}.{imm}"),
                Opcode::CallFunction if rd == Reg::ZERO => {
                    writeln!(out, "    jump {}, t6", function())
                }
                Opcode::CallFunction => writeln!(out, "    call {}", function()),
                Opcode::FunctionAddress => writeln!(out, "    lla {rd}, {}", function()),
                Opcode::DataAddress => {
                    let name = self.name(Symbol::Data(DataId::from_u32(imm as u32)));
                    writeln!(out, "    lla {rd}, {name}{:+}", rs2.0 as i32)
                }
                Opcode::TableAddress => writeln!(out, "    lla {rd}, .Ltable{number}.{imm}"),
                _ if op.format() == Format::Branch => {
                    writeln!(out, "    {} {rs1}, {rs2}, .L{number}.{imm}", op.mnemonic())
                }
                _ => writeln!(out, "    {}", Plain(inst)),
            }?;
        }
        writeln!(out, "    .size {name}, . - {name}")?;
        for (index, labels) in listing.tables.iter().enumerate() {
            let table = format!(".Ltable{number}.{index}");
            writeln!(out, "    .section .rodata\n    .balign 4\n{table}:")?;
            labels
                .iter()
                .try_for_each(|label| writeln!(out, "    .word .L{number}.{label} - {table}"))?;
        }
        Ok(())
    }

    fn datum(&self, out: &mut Formatter, id: DataId, data: &Data) -> fmt::Result {
        let section = match (data.writable, data.is_zero(), data.relocations.is_empty()) {
            (true, true, _) => ".bss",
            (true, false, _) => ".data",
            (false, _, true) => ".rodata",
            (false, _, false) => ".data.rel.ro",
        };
        writeln!(
            out,
            "\n    .section {section}\n    .balign {}\n{}:",
            data.align,
            self.name(Symbol::Data(id))
        )?;
        let plain = |out: &mut Formatter, start: u32, end: u32| {
            let given =
                data.bytes.get(start as usize..data.bytes.len().min(end as usize)).unwrap_or(&[]);
            for line in given.chunks(16) {
                writeln!(
                    out,
                    "    .byte {}",
                    line.iter().map(u8::to_string).collect::<Vec<_>>().join(", ")
                )?;
            }
            match (end - start) as usize - given.len() {
                0 => Ok(()),
                zeros => writeln!(out, "    .zero {zeros}"),
            }
        };
        let mut done = 0;
        for pointer in &data.relocations {
            plain(out, done, pointer.offset)?;
            writeln!(out, "    .quad {}{:+}", self.name(pointer.symbol), pointer.addend)?;
            done = pointer.offset + 8;
        }
        plain(out, done, data.size)
    }
}

impl Display for Assembly<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let features = self.program.target.features;
        let extensions = [
            (features.vectors, "v"),
            (features.zicond, "_zicond"),
            (features.zba, "_zba"),
            (features.zbb, "_zbb"),
            (features.zbs, "_zbs"),
        ];
        let extensions: String = extensions.iter().filter(|row| row.0).map(|row| row.1).collect();
        // The linker must not bring in `gp`, which this code does not set.
        writeln!(out, "    .attribute arch, \"rv64gc{extensions}\"\n    .option norelax")?;
        if self.program.entry.is_some() {
            writeln!(out, "    .globl {START}")?;
            let listing = Listing { insts: start_up(self.program, None), tables: Vec::new() };
            self.function(out, START, self.listings.len(), &listing)?;
        }
        for ((id, function), listing) in self.program.functions.iter().zip(&self.listings) {
            let name = self.name(Symbol::Function(id));
            match function.linkage {
                Linkage::Import { .. } => {
                    if let Some(word) = crate::instruction(function) {
                        writeln!(out, "\n    .text\n{name}:\n    .insn {word:#010x}\n    ret")?;
                    }
                    continue;
                }
                Linkage::Export(_) => write!(out, "\n    .globl {name}")?,
                Linkage::Internal => {}
            }
            self.function(out, name, id.index(), listing)?;
        }
        for (symbol, id) in &self.program.exported_data {
            let name = self.name(Symbol::Data(*id));
            writeln!(out, "    .globl {symbol}")?;
            if name != symbol {
                writeln!(out, "    .set {symbol}, {name}")?;
            }
        }
        self.program.data.iter().try_for_each(|(id, data)| self.datum(out, id, data))
    }
}
