//! DWARF 4 for an executable: one unit with its lines, functions and types, and unwind tables.

mod frames;
mod scopes;
mod types;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Sections,
    UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, LineEncoding, LittleEndian};
use radc_ril::debug::{Origin, Sources};
use radc_ril::{Program, Site};

use crate::object::Object;
use crate::rewrite::{Note, Notes};

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };

/// A section's name and contents.
pub type DebugSection = (&'static str, Vec<u8>);

/// A function, as it lies in the executable.
struct Placed<'a> {
    address: u64,
    size: u64,
    /// Each note, after the offset from which it holds.
    rows: Vec<(u64, Note)>,
    variables: &'a [Option<(i64, u32)>],
}

struct Writer<'a> {
    sources: &'a Sources,
    dwarf: DwarfUnit,
    files: Vec<FileId>,
    /// The entries of each type, by how they show unions; and the types whose entries are still empty.
    types: Vec<[Option<UnitEntryId>; 2]>,
    pending: Vec<(u32, types::Unions, UnitEntryId)>,
}

/// The sections for a program, if it has its sources. `addresses` ends with the end of the code.
pub fn sections(
    program: &Program,
    addresses: &[u64],
    objects: &[Object],
    notes: &[Option<Notes>],
) -> Vec<DebugSection> {
    let Some(sources) = &program.sources else { return Vec::new() };
    let (mut writer, mut frames) = (Writer::new(sources, addresses), frames::Frames::new());
    for (index, (function, notes)) in program.functions.values().zip(notes).enumerate() {
        let Some(Notes { list, variables }) = notes else { continue };
        let object = &objects[index];
        let row =
            |&(label, note): &(u32, u32)| (object.offset(label).into(), list[note as usize - 1]);
        let rows = object.marks.iter().map(row).collect();
        let placed = Placed { address: addresses[index], size: object.size(), rows, variables };
        frames.add(&placed, program.entry.is_some_and(|entry| entry.as_u32() as usize == index));
        if let Some(origin) = &function.debug {
            writer.lines(origin, &placed);
            writer.function(&function.name, origin, &placed);
        }
    }
    writer.finish_types();

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    writer.dwarf.write(&mut sections).expect("the entries are whole");
    frames.table.write_debug_frame(&mut sections.debug_frame).expect("offsets fit their fields");
    let mut written = Vec::new();
    let Ok(()) = sections.for_each_mut::<_, std::convert::Infallible>(|id, section| {
        written.push((id.name(), section.take()));
        Ok(())
    });
    written.retain(|(_, bytes)| !bytes.is_empty());
    written
}

impl<'a> Writer<'a> {
    fn new(sources: &'a Sources, addresses: &[u64]) -> Writer<'a> {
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
        writer.set_extent(root, addresses[0], addresses[addresses.len() - 1] - addresses[0]);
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

    fn set_extent(&mut self, entry: UnitEntryId, address: u64, size: u64) {
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(address)));
        self.set_number(entry, gimli::DW_AT_high_pc, size);
    }

    fn set_site(&mut self, entry: UnitEntryId, [file, line]: [DwAt; 2], site: Site) {
        self.set(entry, file, AttributeValue::FileIndex(Some(self.files[site.file as usize])));
        self.set_number(entry, line, site.line);
    }

    /// Code of no known position counts as the declaration's. The prologue ends where a statement's starts.
    fn lines(&mut self, origin: &Origin, placed: &Placed) {
        let lines = &mut self.dwarf.unit.line_program;
        lines.begin_sequence(Some(Address::Constant(placed.address)));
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
