//! DWARF 4 for an executable or an object: a unit of lines, functions and types, and unwind tables.

mod frames;
mod scopes;
mod types;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Sections,
    UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, LineEncoding, LittleEndian, SectionId};
use radc_ril::debug::{Origin, Sources};
use radc_ril::{Program, Site};

use crate::object::Object;
use crate::rewrite::{Note, Notes};

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };

/// A section's name and contents.
pub type DebugSection = (&'static str, Vec<u8>);

/// A function, as it lies in the file.
struct Placed<'a> {
    address: Address,
    size: u64,
    /// Each note, after the offset from which it holds.
    rows: Vec<(u64, Note)>,
    variables: &'a [Option<(i64, u32)>],
}

struct Writer<'a> {
    sources: &'a Sources,
    dwarf: DwarfUnit,
    files: Vec<FileId>,
    /// The entries of each type, by how they show unions; and those that are still empty.
    types: Vec<[Option<UnitEntryId>; 2]>,
    pending: Vec<(u32, types::Unions, UnitEntryId)>,
}

/// Where code lies: each function, and then its end.
#[derive(Clone, Copy)]
pub enum Places<'a> {
    /// At these addresses.
    Fixed(&'a [u64]),
    /// At these distances from the start of an object's code, which is symbol 0.
    Relocatable(&'a [u64]),
}

impl Places<'_> {
    fn address(self, index: usize) -> Address {
        match self {
            Places::Fixed(addresses) => Address::Constant(addresses[index]),
            Places::Relocatable(offsets) => {
                Address::Symbol { symbol: 0, addend: offsets[index] as i64 }
            }
        }
    }

    fn total_size(self) -> u64 {
        let (Places::Fixed(all) | Places::Relocatable(all)) = self;
        all[all.len() - 1] - all[0]
    }
}

/// The sections for an executable, if the program has its sources.
pub fn sections<'a>(
    program: &Program,
    addresses: &[u64],
    functions: impl Iterator<Item = (&'a Object, &'a Option<Notes>)>,
) -> Vec<DebugSection> {
    let blank = EndianVec::new(LittleEndian);
    let written = write(program, Places::Fixed(addresses), functions, blank).into_iter();
    written.map(|(id, section)| (id.name(), section.into_vec())).collect()
}

/// Writes each section that is not empty into a copy of `blank`.
pub fn write<'a, W: gimli::write::Writer + Clone>(
    program: &Program,
    places: Places,
    functions: impl Iterator<Item = (&'a Object, &'a Option<Notes>)>,
    blank: W,
) -> Vec<(SectionId, W)> {
    let Some(sources) = &program.sources else { return Vec::new() };
    let (mut writer, mut frames) = (Writer::new(sources, places), frames::Frames::new());
    for ((id, function), (object, notes)) in program.functions.iter().zip(functions) {
        let Some(Notes { list, variables }) = notes else { continue };
        let row =
            |&(label, note): &(u32, u32)| (object.offset(label).into(), list[note as usize - 1]);
        let rows = object.marks.iter().map(row).collect();
        let address = places.address(id.as_u32() as usize);
        let placed = Placed { address, size: object.size(), rows, variables };
        frames.add(&placed, program.entry == Some(id));
        if let Some(origin) = &function.debug {
            writer.lines(origin, &placed);
            writer.function(&function.name, origin, &placed);
        }
    }
    writer.finish_types();

    let mut sections = Sections::new(blank.clone());
    writer.dwarf.write(&mut sections).expect("the entries are whole");
    frames.table.write_debug_frame(&mut sections.debug_frame).expect("offsets fit their fields");
    let mut written = Vec::new();
    let Ok(()) = sections.for_each_mut::<_, std::convert::Infallible>(|id, section| {
        written.push((id, std::mem::replace(section, blank.clone())));
        Ok(())
    });
    written.retain(|(_, section)| section.len() > 0);
    written
}

impl<'a> Writer<'a> {
    fn new(sources: &'a Sources, places: Places) -> Writer<'a> {
        let name = &sources.root;
        let text = |text: &String| LineString::String(text.clone().into_bytes());
        let lines = LineEncoding { minimum_instruction_length: 2, ..LineEncoding::default() };
        let mut lines =
            LineProgram::new(ENCODING, lines, text(&sources.folder), None, text(name), None);
        let folder = lines.default_directory();
        let files =
            sources.files.iter().map(|file| lines.add_file(text(file), folder, None)).collect();
        let mut dwarf = DwarfUnit::new(ENCODING);
        dwarf.unit.line_program = lines;
        let (root, types) = (dwarf.unit.root(), vec![[None; 2]; sources.types.len()]);
        let mut writer = Writer { sources, dwarf, files, types, pending: Vec::new() };
        let producer = concat!("radc ", env!("CARGO_PKG_VERSION"));
        writer.set_text(root, gimli::DW_AT_producer, producer);
        writer.set_text(root, gimli::DW_AT_name, name);
        writer.set_text(root, gimli::DW_AT_comp_dir, &sources.folder);
        // Of the languages that debuggers know, Rust has the nearest paths, values and unions.
        writer.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_Rust));
        writer.set_extent(root, places.address(0), places.total_size());
        writer
    }

    fn add(&mut self, parent: UnitEntryId, tag: DwTag) -> UnitEntryId {
        self.dwarf.unit.add(parent, tag)
    }

    fn add_named(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.add(parent, tag);
        self.set_text(entry, gimli::DW_AT_name, name);
        entry
    }

    fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    fn set_text(&mut self, entry: UnitEntryId, name: DwAt, text: &str) {
        let text = self.dwarf.strings.add(text.replace('\0', ""));
        self.set(entry, name, AttributeValue::StringRef(text));
    }

    fn set_number(&mut self, entry: UnitEntryId, name: DwAt, number: impl Into<u64>) {
        self.set(entry, name, AttributeValue::Udata(number.into()));
    }

    fn set_extent(&mut self, entry: UnitEntryId, address: Address, size: u64) {
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(address));
        self.set_number(entry, gimli::DW_AT_high_pc, size);
    }

    fn set_site(&mut self, entry: UnitEntryId, [file, line]: [DwAt; 2], site: Site) {
        self.set(entry, file, AttributeValue::FileIndex(Some(self.files[site.file as usize])));
        self.set_number(entry, line, site.line);
    }

    /// Code of no known position is the declaration's. The prologue ends at the first statement.
    fn lines(&mut self, origin: &Origin, placed: &Placed) {
        let lines = &mut self.dwarf.unit.line_program;
        lines.begin_sequence(Some(placed.address));
        let (mut last, mut in_prologue) = (None, true);
        for &(offset, Note { position, .. }) in &placed.rows {
            let site = if position.site.line == 0 { origin.site } else { position.site };
            if last.replace(site) == Some(site) {
                continue;
            }
            let row = lines.row();
            (row.address_offset, row.file) = (offset, self.files[site.file as usize]);
            (row.line, row.column) = (site.line.into(), site.column.into());
            row.prologue_end = site != origin.site && std::mem::take(&mut in_prologue);
            lines.generate_row();
        }
        lines.end_sequence(placed.size);
    }
}
