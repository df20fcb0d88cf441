//! The entries of types, in the order in which they are first named.

use gimli::write::{AttributeValue, UnitEntryId};
use radc_ril::debug::{Member, Shape, SourceType, Variant};

use super::Writer;

/// How a union with fields is described.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unions {
    /// As the variant that its tag selects.
    Selected,
    /// As its tag and all of its variants. gdb 13 crashes on the other kind in an array.
    Overlaid,
}

fn is_enumeration(variants: &[Variant]) -> bool {
    variants.iter().all(|variant| variant.members.is_empty())
}

impl Writer<'_> {
    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: u32, unions: Unions) {
        let known = self.types[ty as usize][unions as usize].unwrap_or_else(|| {
            let SourceType { name, shape, .. } = &self.sources.types[ty as usize];
            let tag = match shape {
                Shape::Pointer(_) => gimli::DW_TAG_pointer_type,
                Shape::Array(..) => gimli::DW_TAG_array_type,
                Shape::Union(_, variants) if is_enumeration(variants) => {
                    gimli::DW_TAG_enumeration_type
                }
                Shape::Record(_) | Shape::Union(..) => gimli::DW_TAG_structure_type,
                _ => gimli::DW_TAG_base_type,
            };
            let new = self.add_named(self.dwarf.unit.root(), tag, name);
            self.pending.push((ty, unions, new));
            *self.types[ty as usize][unions as usize].insert(new)
        });
        self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(known));
    }

    /// Fills the entries of the types named so far, and of those that they name.
    pub(super) fn finish_types(&mut self) {
        while let Some((ty, unions, entry)) = self.pending.pop() {
            let SourceType { size, shape, .. } = &self.sources.types[ty as usize];
            self.set_number(entry, gimli::DW_AT_byte_size, *size);
            let mut encode =
                |how| self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(how));
            match shape {
                Shape::Signed => encode(gimli::DW_ATE_signed),
                Shape::Unsigned => encode(gimli::DW_ATE_unsigned),
                Shape::Bool => encode(gimli::DW_ATE_boolean),
                Shape::Float => encode(gimli::DW_ATE_float),
                Shape::Pointer(target) => {
                    target.iter().for_each(|&ty| self.set_type(entry, ty, Unions::Selected))
                }
                &Shape::Array(element, count) => {
                    self.set_type(entry, element, Unions::Overlaid);
                    let range = self.add(entry, gimli::DW_TAG_subrange_type);
                    self.set_number(range, gimli::DW_AT_lower_bound, 0u32);
                    self.set_number(range, gimli::DW_AT_count, count);
                }
                Shape::Record(members) => self.members(entry, members, unions),
                Shape::Union(tag, variants) if is_enumeration(variants) => {
                    self.enumeration(entry, *tag, variants)
                }
                Shape::Union(tag, variants) if unions == Unions::Overlaid => {
                    self.overlay(entry, *size, *tag, variants)
                }
                Shape::Union(tag, variants) => self.union(entry, *size, *tag, variants),
            }
        }
    }

    fn members(&mut self, record: UnitEntryId, members: &[Member], unions: Unions) {
        for Member { name, ty, offset } in members {
            // Debuggers know the fields of a tuple by this prefix.
            let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { "__" } else { "" };
            let entry = self.add_named(record, gimli::DW_TAG_member, &format!("{prefix}{name}"));
            self.set_type(entry, *ty, unions);
            self.set_number(entry, gimli::DW_AT_data_member_location, *offset);
        }
    }

    fn set_tag(&mut self, entry: UnitEntryId, name: gimli::DwAt, ty: u32, tag: u64) {
        let SourceType { size, shape, .. } = &self.sources.types[ty as usize];
        let unused = 64 - 8 * size;
        self.set(
            entry,
            name,
            match shape {
                Shape::Signed => AttributeValue::Sdata((tag as i64) << unused >> unused),
                _ => AttributeValue::Udata(tag),
            },
        );
    }

    fn enumeration(&mut self, entry: UnitEntryId, tag: u32, variants: &[Variant]) {
        self.set_type(entry, tag, Unions::Selected);
        self.set(entry, gimli::DW_AT_enum_class, AttributeValue::Flag(true));
        for variant in variants {
            let enumerator = self.add_named(entry, gimli::DW_TAG_enumerator, &variant.name);
            self.set_tag(enumerator, gimli::DW_AT_const_value, tag, variant.tag);
        }
    }

    /// Adds a member that starts where its parent does.
    fn whole_member(&mut self, parent: UnitEntryId, name: &str, ty: UnitEntryId) {
        let member = self.add_named(parent, gimli::DW_TAG_member, name);
        self.set(member, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        self.set_number(member, gimli::DW_AT_data_member_location, 0u32);
    }

    /// A variant is a record as large as its union.
    fn variant(
        &mut self,
        union: UnitEntryId,
        size: u32,
        variant: &Variant,
        unions: Unions,
    ) -> UnitEntryId {
        let record = self.add_named(union, gimli::DW_TAG_structure_type, &variant.name);
        self.set_number(record, gimli::DW_AT_byte_size, size);
        self.members(record, &variant.members, unions);
        record
    }

    fn union(&mut self, entry: UnitEntryId, size: u32, tag: u32, variants: &[Variant]) {
        let part = self.add(entry, gimli::DW_TAG_variant_part);
        let selector = self.add(part, gimli::DW_TAG_member);
        self.set_type(selector, tag, Unions::Selected);
        self.set_number(selector, gimli::DW_AT_data_member_location, 0u32);
        self.set(selector, gimli::DW_AT_artificial, AttributeValue::Flag(true));
        self.set(part, gimli::DW_AT_discr, AttributeValue::UnitRef(selector));
        for variant in variants {
            let record = self.variant(entry, size, variant, Unions::Selected);
            let case = self.add(part, gimli::DW_TAG_variant);
            self.set_tag(case, gimli::DW_AT_discr_value, tag, variant.tag);
            self.whole_member(case, &variant.name, record);
        }
    }

    fn overlay(&mut self, entry: UnitEntryId, size: u32, tag: u32, variants: &[Variant]) {
        let names = self.add_named(entry, gimli::DW_TAG_enumeration_type, "Tag");
        self.set_number(names, gimli::DW_AT_byte_size, self.sources.types[tag as usize].size);
        self.enumeration(names, tag, variants);
        self.whole_member(entry, "tag", names);
        for variant in variants.iter().filter(|variant| !variant.members.is_empty()) {
            let record = self.variant(entry, size, variant, Unions::Overlaid);
            self.whole_member(entry, &variant.name, record);
        }
    }
}
