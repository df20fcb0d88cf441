//! Wraps a linked image as a static ELF executable.

use object::elf::*;
use object::write::StringId;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer};
use radc_ril::Program;

use crate::dwarf::DebugSection;
use crate::layout::{BASE, Layout, PAGE, Section};
use crate::link::Image;

/// The symbol of the start-up code.
pub const START: &str = "_start";

type Heading = (&'static str, Section, SectionType, SectionFlags);

/// The sections that are loaded. Their headers follow the null one.
fn sections(layout: &Layout) -> [Heading; 4] {
    [
        (".rodata", layout.rodata, SHT_PROGBITS, SHF_ALLOC),
        (".text", layout.text, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
        (".data", layout.data, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE),
        (".bss", layout.bss, SHT_NOBITS, SHF_ALLOC | SHF_WRITE),
    ]
}

fn segments(layout: &Layout) -> Vec<ProgramHeader> {
    let segment = |p_type, p_flags, Section { address, offset, size }, p_memsz| ProgramHeader {
        p_type,
        p_flags,
        p_offset: offset,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: size,
        p_memsz,
        p_align: PAGE,
    };
    // Linux reads the headers from memory. On bare metal the code comes first, and they are not loaded.
    let start = match layout.rodata.address < layout.text.address {
        true => Section { address: BASE, offset: 0, size: layout.rodata.end() - BASE },
        false => layout.rodata,
    };
    let writable = layout.data.size + layout.bss.size;
    let mut segments = vec![
        segment(PT_LOAD, PF_R, start, start.size),
        segment(PT_LOAD, PF_R | PF_X, layout.text, layout.text.size),
    ];
    segments.sort_by_key(|segment| segment.p_vaddr);
    segments.extend((writable > 0).then(|| segment(PT_LOAD, PF_R | PF_W, layout.data, writable)));
    segments.push(segment(PT_GNU_STACK, PF_R | PF_W, Section::default(), 0));
    segments
}

/// A name, a type, an address and a size.
type Symbol<'a> = (&'a str, SymbolType, u64, u64);

fn symbols<'a>(program: &'a Program, layout: &Layout, image: &Image) -> Vec<Symbol<'a>> {
    let names = program.functions.values().map(|function| function.name.as_str());
    let start = (START, STT_FUNC, image.start_up.start, image.start_up.end - image.start_up.start);
    let functions = names
        .zip(image.addresses.windows(2))
        .map(|(name, at)| (name, STT_FUNC, at[0], at[1] - at[0]));
    let data = program.data.iter().filter(|(_, data)| !data.name.is_empty());
    let data = data
        .map(|(id, data)| (data.name.as_str(), STT_OBJECT, layout.addresses[id], data.size.into()));
    functions.chain([start]).chain(data).filter(|(name, ..)| !name.contains('\0')).collect()
}

/// The bytes of the executable. A stripped one has neither symbols nor section headers.
pub fn executable(
    program: &Program,
    layout: &Layout,
    image: &Image,
    strip: bool,
    debug: &[DebugSection],
) -> object::write::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut writer = Writer::new(object::Endianness::Little, true, &mut file);
    let segments = segments(layout);
    writer.reserve_file_header();
    writer.reserve_program_headers(segments.len() as u32);
    let headers = writer.reserved_len() as usize;
    writer.reserve_until(image.bytes.len() as u64);
    let mut sections = Vec::from(sections(layout));
    for (name, bytes) in debug {
        let size = bytes.len() as u64;
        let section = Section { address: 0, offset: writer.reserve(size, 1), size };
        sections.push((name, section, SHT_PROGBITS, SectionFlags::default()));
    }

    let tables = (!strip)
        .then(|| Tables::reserve(&mut writer, &sections, symbols(program, layout, image)))
        .transpose()?;

    writer.write_file_header(&FileHeader {
        os_abi: ELFOSABI_NONE,
        abi_version: 0,
        e_type: ET_EXEC,
        e_machine: EM_RISCV,
        e_entry: image.start_up.start,
        e_flags: EF_RISCV_RVC | EF_RISCV_FLOAT_ABI_DOUBLE,
    })?;
    writer.write_align_program_headers();
    segments.iter().for_each(|segment| writer.write_program_header(segment));
    writer.write(&image.bytes[headers..]);
    debug.iter().for_each(|(_, bytes)| writer.write(bytes));
    if let Some(tables) = tables {
        tables.write(&mut writer, &sections);
    }
    Ok(file)
}

/// The symbols and the section headers, once their room in the file is reserved.
struct Tables<'a> {
    section_names: Vec<(StringId, SectionIndex)>,
    named_symbols: Vec<(StringId, SectionIndex, Symbol<'a>)>,
}

impl<'a> Tables<'a> {
    fn reserve(
        writer: &mut Writer<'a>,
        sections: &[Heading],
        symbols: Vec<Symbol<'a>>,
    ) -> object::write::Result<Tables<'a>> {
        let (mut section_names, mut named_symbols) = (Vec::new(), Vec::new());
        writer.reserve_null_section_index();
        for (name, ..) in sections {
            section_names
                .push((writer.add_section_name(name.as_bytes()), writer.reserve_section_index()));
        }
        writer.reserve_null_symbol_index();
        for symbol @ (name, _, address, _) in symbols {
            let section = (0..sections.len())
                .min_by_key(|&index| address.wrapping_sub(sections[index].1.address))
                .unwrap_or(0);
            writer.reserve_symbol_index(Some(section_names[section].1));
            named_symbols.push((
                writer.add_string(name.as_bytes()),
                section_names[section].1,
                symbol,
            ));
        }
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();
        Ok(Tables { section_names, named_symbols })
    }

    fn write(&self, writer: &mut Writer, sections: &[Heading]) {
        writer.write_null_symbol();
        for &(name, section, (_, kind, st_value, st_size)) in &self.named_symbols {
            writer.write_symbol(&Sym {
                section: Some(section.0),
                st_name: writer.string_offset(Some(name)),
                st_info: SymbolInfo::new(STB_LOCAL, kind),
                st_other: SymbolOther::default(),
                st_shndx: SHN_UNDEF,
                st_value,
                st_size,
            });
        }
        writer.write_strtab();
        writer.write_shstrtab();
        writer.write_null_section_header();
        for ((_, section, sh_type, sh_flags), &(name, _)) in
            sections.iter().copied().zip(&self.section_names)
        {
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                sh_type,
                sh_flags,
                sh_addr: section.address,
                sh_offset: section.offset,
                sh_size: section.size,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: 1 << (section.address | section.offset).trailing_zeros().min(3),
                sh_entsize: 0,
            });
        }
        writer.write_symtab_section_header(self.named_symbols.len() as u32 + 1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}
