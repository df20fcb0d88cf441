//! Finds what is stored around calls, which webs have stack slots, and when each is stored.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Allocator, FRAMELESS, Place};
use crate::isa::{Reg, RegSet};
use crate::machine::Function;

/// How often a web would be stored, under each way of keeping its slot.
#[derive(Clone, Copy, Default)]
struct Stores {
    is_needed: bool,
    /// Each time that it leaves its register.
    when_leaving: f32,
    /// Each time that it gets a value.
    when_defined: f32,
}

impl Allocator {
    pub(super) fn assign_slots(&mut self, function: &Function) {
        let segments = &self.result.segments;
        let mut stores = vec![Stores::default(); self.result.webs.len()];
        self.result.saves.clear();
        for (index, segment) in (0..).zip(segments) {
            let stores = &mut stores[segment.web as usize];
            let Place::Register(reg) = segment.place else {
                stores.is_needed = true;
                // `ra` is the scratch register for operands in memory.
                if segment.operands > 0.0 {
                    self.result.regions[segment.region as usize].saved |= RegSet::of(Reg::RA);
                }
                continue;
            };
            stores.when_defined +=
                if segment.region == FRAMELESS { 0.0 } else { segment.definitions };
            if self.crossing(segment).0.contains(reg) {
                for call in self.calls[self.calls_within(segment.span)]
                    .iter()
                    .filter(|call| call.clobbers.contains(reg))
                {
                    self.result.saves.push((call.inst, index));
                    stores.is_needed = true;
                    stores.when_leaving += call.frequency;
                }
            }
        }
        self.result.saves.sort_unstable();

        self.result.links.retain(|link| {
            let [from, to] = [link.from, link.to].map(|end| &segments[end as usize]);
            let (stores, frequency) =
                (&mut stores[to.web as usize], function.edges[link.edge as usize].frequency);
            match (from.place, to.place, from.region) {
                (_, Place::Register(_), FRAMELESS) => stores.when_defined += frequency,
                (Place::Register(_), Place::Memory, 1..) => stores.when_leaving += frequency,
                _ => {}
            }
            from.place != to.place || from.region != to.region
        });
        self.result.links.sort_unstable_by_key(|link| (link.edge, link.to));
        self.share_slots(function, &stores);
    }

    /// Hands out slots in order of first use, reusing those of webs that have ended.
    fn share_slots(&mut self, function: &Function, stores: &[Stores]) {
        let result = &mut self.result;
        let mut needy = Vec::new();
        for (index, (web, stores)) in result.webs.iter_mut().zip(stores).enumerate() {
            if stores.is_needed && function.virtuals[web.reg.index()].recipe.is_none() {
                web.is_written_through = stores.when_defined <= stores.when_leaving;
                let segments = &result.segments[web.segments.range()];
                needy.push((segments[0].span.start, segments[segments.len() - 1].span.end, index));
            }
        }
        needy.sort_unstable();
        let mut by_size = [BinaryHeap::new(), BinaryHeap::new()];
        result.slot_count = 0;
        for (start, end, web) in needy {
            let words = function.virtuals[result.webs[web].reg.index()].class.words();
            let in_use = &mut by_size[words as usize - 1];
            let slot = match in_use.peek() {
                Some(&Reverse((free_from, slot))) if free_from <= start => {
                    in_use.pop();
                    slot
                }
                _ => {
                    result.slot_count += words;
                    result.slot_count - words
                }
            };
            in_use.push(Reverse((end, slot)));
            result.webs[web].slot = slot;
        }
    }
}
