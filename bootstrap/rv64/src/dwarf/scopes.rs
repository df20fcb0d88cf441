//! The entries of a function: its blocks, the calls inlined in it, and its variables.

use gimli::write::{Address, AttributeValue, Expression, Range, RangeList, UnitEntryId};
use radc_ril::Site;
use radc_ril::debug::{Local, Origin};

use super::types::Unions;
use super::{Placed, Writer};

const DECLARATION: [gimli::DwAt; 2] = [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line];

/// For each scope, the stretches of code that lie in it or in those inside it.
fn extents(origin: &Origin, placed: &Placed) -> Vec<Vec<(u64, u64)>> {
    let mut extents: Vec<Vec<(u64, u64)>> = vec![Vec::new(); origin.scopes.len()];
    let ends = placed.rows.iter().skip(1).map(|row| row.0).chain([placed.size]);
    for (&(start, note), end) in placed.rows.iter().zip(ends).filter(|(row, end)| row.0 < *end) {
        let mut scope = note.position.scope as usize;
        while scope != 0 {
            match extents[scope].last_mut() {
                Some(last) if last.1 == start => last.1 = end,
                _ => extents[scope].push((start, end)),
            }
            scope = origin.scopes[scope].parent as usize;
        }
    }
    extents
}

impl Writer<'_> {
    pub(super) fn function(&mut self, name: &str, origin: &Origin, placed: &Placed) {
        let function = self.add_named(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, name);
        self.set_extent(function, placed.address, placed.size);
        self.set_site(function, DECLARATION, origin.site);
        self.set(function, gimli::DW_AT_external, AttributeValue::Flag(true));
        let mut base = Expression::new();
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set(function, gimli::DW_AT_frame_base, AttributeValue::Exprloc(base));

        let mut variables = vec![Vec::new(); origin.scopes.len()];
        for (local, &place) in origin.locals.iter().zip(placed.variables) {
            variables[local.position.scope as usize].push((local, place));
        }
        // gdb drops an inlined call that has no line, as those in made-up functions have.
        let mut sites = placed.rows.iter().map(|(_, note)| note.position.site);
        let anywhere = sites.find(|site| site.line != 0).unwrap_or(origin.site);
        // A scope that has nothing to show takes the entry of the one around it.
        let mut entries: Vec<UnitEntryId> = Vec::new();
        for ((scope, extent), variables) in
            origin.scopes.iter().zip(extents(origin, placed)).zip(variables)
        {
            let mut entry = entries.get(scope.parent as usize).copied().unwrap_or(function);
            let is_shown = !extent.is_empty() && (scope.call.is_some() || !variables.is_empty());
            if is_shown {
                let call = scope.call.as_ref();
                let call = call.map(|(name, site)| {
                    (name.as_str(), if site.line == 0 { anywhere } else { *site })
                });
                entry = self.scope(entry, call, placed.address, &extent);
            }
            if is_shown || entries.is_empty() {
                variables.into_iter().for_each(|(local, place)| self.variable(entry, local, place));
            }
            entries.push(entry);
        }
    }

    fn scope(
        &mut self,
        parent: UnitEntryId,
        call: Option<(&str, Site)>,
        address: Address,
        extent: &[(u64, u64)],
    ) -> UnitEntryId {
        let entry = match call {
            Some((name, _)) => self.add_named(parent, gimli::DW_TAG_inlined_subroutine, name),
            None => self.add(parent, gimli::DW_TAG_lexical_block),
        };
        if let Some((_, site)) = call {
            self.set_site(entry, [gimli::DW_AT_call_file, gimli::DW_AT_call_line], site);
        }
        let base = Range::BaseAddress { address };
        let ranges = extent.iter().map(|&(begin, end)| Range::OffsetPair { begin, end });
        let list =
            self.dwarf.unit.ranges.add(RangeList([base].into_iter().chain(ranges).collect()));
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
        entry
    }

    fn variable(&mut self, scope: UnitEntryId, local: &Local, place: Option<(i64, u32)>) {
        let tag = if local.is_parameter {
            gimli::DW_TAG_formal_parameter
        } else {
            gimli::DW_TAG_variable
        };
        let entry = self.add_named(scope, tag, &local.name);
        self.set_site(entry, DECLARATION, local.position.site);
        self.set_type(entry, local.ty, Unions::Selected);
        let Some((distance, align)) = place else { return };
        let mut location = Expression::new();
        location.op_fbreg(distance);
        if align > 16 {
            location.op_consts(-i64::from(align));
            location.op(gimli::DW_OP_and);
        }
        if local.is_indirect {
            location.op_deref();
        }
        self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
    }
}
