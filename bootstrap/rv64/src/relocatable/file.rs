//! Writes sections as a relocatable ELF file. It asks for no relaxation, so a linker leaves the
//! distances within the code alone and never brings in `gp`.

use cranelift_entity::{EntityRef, SecondaryMap};
use gimli::LittleEndian;
use gimli::write::{EndianVec, RelocateWriter, RelocationTarget};
use object::elf::*;
use object::write::{self, Relocation, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope,
};
use radc_ril::{FuncId, Linkage, Program};

use super::{Fixup, HOMES, Home, Sections, Target};
use crate::Options;
use crate::dwarf::{self, Places};

/// What turns an `addi` into an `ld` with the same registers and offset.
const ADDI_TO_LD: u32 = 0x13 ^ 0x3003;

struct Writer {
    file: write::Object<'static>,
    sections: [SectionId; HOMES.len()],
    imports: SecondaryMap<FuncId, Option<SymbolId>>,
}

/// A section of DWARF, with the places that a linker must fill in.
#[derive(Clone)]
struct DebugSection {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for DebugSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

/// Builds an object file for a C toolchain to link.
pub fn object_file(program: &Program, options: &Options) -> Vec<u8> {
    let mut sections = Sections::new(program, options, 0);
    let fixups = sections.write_code([0; HOMES.len()]);
    // An import may lie in a shared library, so its address is read from the global offset table.
    for fixup in
        fixups.iter().filter(|fixup| matches!(fixup.target, Target::Import(_)) && !fixup.is_call)
    {
        let second = &mut sections.sections[Home::Text as usize].bytes[fixup.offset as usize + 4..];
        second.iter_mut().zip(ADDI_TO_LD.to_le_bytes()).for_each(|(byte, flip)| *byte ^= flip);
    }

    let mut writer = Writer::new(&sections);
    writer.define_symbols(&sections, options.strip);
    fixups.iter().for_each(|fixup| writer.relocate_code(fixup));
    for (home, offset, target) in sections.pointers() {
        let target = writer.resolve(target);
        writer.relocate(writer.sections[home as usize], offset, target, R_RISCV_64);
    }
    writer.describe(&sections);
    writer.file.write().expect("the sections and symbols are well formed")
}

impl Writer {
    fn new(sections: &Sections) -> Writer {
        let mut file =
            write::Object::new(BinaryFormat::Elf, Architecture::Riscv64, Endianness::Little);
        file.flags = FileFlags::Elf {
            os_abi: ELFOSABI_NONE,
            abi_version: 0,
            e_flags: EF_RISCV_RVC | EF_RISCV_FLOAT_ABI_DOUBLE,
        };
        let ids = HOMES.map(|home| {
            let id = file.section_id(match home {
                Home::Text => StandardSection::Text,
                Home::ReadOnly => StandardSection::ReadOnlyData,
                Home::Relocated => StandardSection::ReadOnlyDataWithRel,
                Home::Writable => StandardSection::Data,
                Home::Zeroed => StandardSection::UninitializedData,
            });
            let section = &sections.sections[home as usize];
            match home {
                Home::Zeroed => file.append_section_bss(id, section.size, section.align.max(1)),
                _ => file.append_section_data(id, &section.bytes, section.align.max(1)),
            };
            id
        });
        // Without this a linker would make the stack executable.
        file.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        Writer { file, sections: ids, imports: SecondaryMap::new() }
    }

    fn symbol(
        &mut self,
        name: &str,
        scope: SymbolScope,
        place: Option<(Home, u64, u64)>,
    ) -> SymbolId {
        let (home, value, size) = place.unwrap_or((Home::Text, 0, 0));
        self.file.add_symbol(write::Symbol {
            name: name.replace('\0', "").into(),
            value,
            size,
            kind: if home == Home::Text { SymbolKind::Text } else { SymbolKind::Data },
            scope,
            // The package's own `main` gives way to one in C.
            weak: place.is_some() && scope == SymbolScope::Dynamic && name == "main",
            section: place.map_or(SymbolSection::Undefined, |_| {
                SymbolSection::Section(self.sections[home as usize])
            }),
            flags: SymbolFlags::None,
        })
    }

    fn define_symbols(&mut self, sections: &Sections, strip: bool) {
        let program = sections.program;
        for (id, function) in &program.functions {
            let start = sections.offsets[id.index()];
            let place = Some((Home::Text, start, sections.offsets[id.index() + 1] - start));
            match (&function.linkage, sections.target(radc_ril::Symbol::Function(id), 0)) {
                (Linkage::Import { name, .. }, Target::Import(_)) => {
                    let known = self
                        .file
                        .symbol_id(name.as_bytes())
                        .filter(|&known| !self.file.symbol(known).is_local());
                    self.imports[id] = Some(
                        known.unwrap_or_else(|| self.symbol(name, SymbolScope::Dynamic, None)),
                    );
                }
                (Linkage::Export(name), _) => _ = self.symbol(name, SymbolScope::Dynamic, place),
                _ if strip => {}
                _ => _ = self.symbol(&function.name, SymbolScope::Compilation, place),
            }
        }
        let named = program.data.iter().filter(|(_, data)| !strip && !data.name.is_empty());
        let local = named.map(|(id, data)| (&data.name, id, SymbolScope::Compilation));
        for (name, id, scope) in local
            .chain(program.exported_data.iter().map(|(name, id)| (name, *id, SymbolScope::Dynamic)))
        {
            let (home, offset) = sections.place(id);
            self.symbol(name, scope, Some((home, offset, program.data[id].size.into())));
        }
    }

    /// Adds DWARF, if the program has its sources.
    fn describe(&mut self, sections: &Sections) {
        let blank = DebugSection { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() };
        let places = Places::Relocatable(&sections.offsets);
        let written = dwarf::write(sections.program, places, sections.described(), blank);
        let mut ids = std::collections::BTreeMap::new();
        for (name, section) in &written {
            let id = self.file.add_section(Vec::new(), name.name().into(), SectionKind::Debug);
            self.file.append_section_data(id, section.bytes.slice(), 1);
            ids.insert(*name, id);
        }
        for (name, section) in &written {
            for relocation in &section.relocations {
                let target = self.file.section_symbol(match relocation.target {
                    RelocationTarget::Symbol(_) => self.sections[Home::Text as usize],
                    RelocationTarget::Section(other) => ids[&other],
                });
                let kind = if relocation.size == 8 { R_RISCV_64 } else { R_RISCV_32 };
                let offset = relocation.offset as u64;
                self.relocate(ids[name], offset, (target, relocation.addend), kind);
            }
        }
    }

    /// The symbol and the addend that stand for a target.
    fn resolve(&mut self, target: Target) -> (SymbolId, i64) {
        match target {
            Target::Inside(home, offset) => {
                (self.file.section_symbol(self.sections[home as usize]), offset)
            }
            Target::Import(id) => (self.imports[id].expect("each import has a symbol"), 0),
        }
    }

    fn relocate(
        &mut self,
        section: SectionId,
        offset: u64,
        (symbol, addend): (SymbolId, i64),
        r_type: RelocationType,
    ) {
        let relocation =
            Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } };
        self.file.add_relocation(section, relocation).expect("ELF takes any relocation");
    }

    fn relocate_code(&mut self, &Fixup { offset, target, is_call }: &Fixup) {
        let kind = match target {
            Target::Import(_) if is_call => R_RISCV_CALL_PLT,
            Target::Import(_) => R_RISCV_GOT_HI20,
            Target::Inside(..) => R_RISCV_PCREL_HI20,
        };
        let (text, target) = (self.sections[Home::Text as usize], self.resolve(target));
        self.relocate(text, offset, target, kind);
        if !is_call {
            // The low half names the place of the high half, not the target.
            let label = self.symbol(
                &format!(".L{offset}"),
                SymbolScope::Compilation,
                Some((Home::Text, offset, 0)),
            );
            self.file.symbol_mut(label).kind = SymbolKind::Label;
            self.relocate(text, offset + 4, (label, 0), R_RISCV_PCREL_LO12_I);
        }
    }
}
