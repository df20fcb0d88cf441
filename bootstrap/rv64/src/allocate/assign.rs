//! Gives each bundle of segments a place.
//!
//! Bundles that are short and busy go first, and none is ever evicted. Costs are counted in
//! instructions executed.

use smallvec::SmallVec;

use super::occupancy::Claims;
use super::{Allocator, End, FRAMELESS, NONE, Place, Region, Segment};
use crate::abi::{CALLEE_SAVED, CALLER_SAVED, COMPRESSIBLE};
use crate::isa::{Class, Reg, RegSet};
use crate::machine::{Function, Virtual};

/// The share of a save and a restore that the first user of a callee-saved register is charged.
/// Others may use the register after it.
const FIRST_USE: f32 = 1.6;
/// The loads or reloads, for each entry to a loop, above which a bundle is split there.
const SPLIT_ABOVE: f32 = 1.0;
/// The longest span over which a hint reserves its register.
const WISH_REACH: u32 = 256;
/// The most calls whose clobbers are looked at one by one.
const CALLS_EXAMINED: usize = 16;

/// A bundle outside the frame found no register.
#[derive(Debug)]
pub struct NeedsFrame;

/// All that bears on the place of a bundle.
#[derive(Default)]
struct Survey {
    claims: Claims,
    clobbers: RegSet,
    calls: f32,
    has_calls: bool,
    operands: f32,
    definitions: f32,
    /// The places at the other ends of its moves, with what it saves to take each.
    wishes: SmallVec<[(Place, f32); 8]>,
    /// The weight of all those moves, and of those to an end with no place yet.
    moves: f32,
    open_moves: f32,
    /// The weight of those by which it comes from a register of its own web.
    entering: f32,

    /// The registers that the open ends would like, and those that they cannot have.
    liked: RegSet,
    shunned: RegSet,
    /// The registers that are wanted on its own behalf.
    claimed: RegSet,
}

impl Survey {
    fn wish(&mut self, place: Place, weight: f32) {
        self.moves += weight;
        match self.wishes.iter_mut().find(|wish| wish.0 == place) {
            Some(wish) => wish.1 += weight,
            None => self.wishes.push((place, weight)),
        }
    }

    /// The moves that remain if the bundle takes a place.
    fn moves_at(&self, place: Place) -> f32 {
        self.moves - self.wishes.iter().find(|wish| wish.0 == place).map_or(0.0, |wish| wish.1)
    }

    /// The cheapest of some free registers, after its cost.
    #[inline]
    fn best_register(&self, free: RegSet, region: &Region, info: &Virtual) -> (f32, Place) {
        let (clobbered, preserved) = (free & self.clobbers, free & CALLEE_SAVED);
        let unpaid = if region.returns { preserved - region.saved } else { RegSet::EMPTY };

        let unit = f32::from(info.cost);
        let (making, saving) = match info.recipe {
            Some(_) => (self.definitions * unit, self.calls * unit),
            None => (0.0, self.calls + self.definitions.min(self.calls)),
        };
        let wished = self.wishes.iter().filter_map(|wish| match wish.0 {
            Place::Register(reg) if (free - (self.claims.wanted - self.claimed)).contains(reg) => {
                Some(reg)
            }
            _ => None,
        });
        let kinds = [free - clobbered - preserved, preserved - unpaid, unpaid, clobbered];
        let mut best = (f32::INFINITY, Place::Undecided);
        for reg in wished.chain(kinds.into_iter().filter_map(|kind| self.favourite(kind))) {
            let mut cost = making + self.moves_at(Place::Register(reg));
            cost += if clobbered.contains(reg) { saving } else { 0.0 };
            cost += if unpaid.contains(reg) { FIRST_USE * region.entered } else { 0.0 };
            cost += if self.shunned.contains(reg) { self.open_moves * 0.9 } else { 0.0 };
            if cost < best.0 {
                best = (cost, Place::Register(reg));
            }
        }
        best
    }

    /// The best of some registers that cost the same.
    #[inline]
    fn favourite(&self, registers: RegSet) -> Option<Reg> {
        plainest(registers.prefer(registers - self.shunned).prefer(self.liked), self.claims)
    }
}

/// The register that others are least likely to want, and that makes the shortest code.
#[inline]
fn plainest(registers: RegSet, claims: Claims) -> Option<Reg> {
    registers.prefer(registers - claims.wanted).prefer(COMPRESSIBLE).last()
}

impl Allocator {
    pub(super) fn assign(&mut self, function: &Function) -> Result<(), NeedsFrame> {
        let positions = 2 * function.insts.len();
        let has_floats = function.virtuals.iter().any(|info| info.class != Class::Integer);
        self.result.occupancy.clear(Class::Integer, positions);
        self.result.occupancy.clear(Class::Float, if has_floats { positions } else { 0 });

        let mut queue = std::mem::take(&mut self.queue);
        queue.clear();
        self.note_wishes(function);
        self.first_bundles(function, &mut queue);
        queue.sort_unstable();

        // Parts of split bundles that are not used take what is left at the end.
        let mut idle = Vec::new();
        while let Some(entry) = queue.pop().or_else(|| idle.pop()) {
            let bundle = !entry as u32;
            let place = match self.choose_for_temporary(function, bundle) {
                Some(reg) => Some(Place::Register(reg)),
                None => self.choose(function, bundle)?,
            };
            match place {
                Some(place) => self.settle(function, bundle, place),
                None => {
                    let (members, mut parts) = (self.members(bundle).collect(), Vec::new());
                    self.form_bundles(
                        function,
                        members,
                        |_, segment| segment.inner_loop.into(),
                        &mut parts,
                    );
                    parts.sort_unstable();
                    let unused = parts.partition_point(|entry| entry >> 32 == 0);
                    idle.extend(&parts[..unused]);
                    queue.extend(&parts[unused..]);
                }
            }
        }
        self.queue = queue;
        Ok(())
    }

    /// Steers other values away from the registers that calls would like segments in.
    fn note_wishes(&mut self, function: &Function) {
        // Long spans are marked only while that stays linear in all.
        let mut room = 16 * function.insts.len() as u32;
        for index in 0..self.result.segments.len() {
            let Segment { span, liked, .. } = self.result.segments[index];
            if !liked.is_empty()
                && span.len() <= WISH_REACH.max(room)
                && self.calls_within(span).is_empty()
            {
                room = room.saturating_sub(span.len());
                let class = self.info(function, index as u32).class;
                self.result.occupancy.claim(
                    class,
                    span,
                    Claims { taken: RegSet::EMPTY, wanted: liked },
                );
            }
        }
    }

    /// The registers that the calls in a segment clobber, and how often such calls run.
    #[inline]
    pub(super) fn crossing(&self, segment: &Segment) -> (RegSet, f32) {
        let calls = self.calls_within(segment.span);
        if calls.len() > CALLS_EXAMINED {
            return (
                CALLER_SAVED,
                (self.calls[calls.end].earlier - self.calls[calls.start].earlier) as f32,
            );
        }
        let add = |(clobbers, sum), call: &super::CallSite| {
            (clobbers | call.clobbers, sum + call.frequency)
        };
        self.calls[calls].iter().fold((RegSet::EMPTY, 0.0), add)
    }

    #[inline]
    fn survey(&self, class: Class, bundle: u32) -> Survey {
        let mut survey = Survey::default();
        for segment in self.members(bundle).map(|index| &self.result.segments[index as usize]) {
            let (claims, (clobbers, calls)) =
                (self.result.occupancy.claims(class, segment.span), self.crossing(segment));
            survey.claims.taken |= claims.taken;
            survey.claims.wanted |= claims.wanted;
            survey.clobbers |= clobbers;
            survey.calls += calls;
            survey.has_calls |= !self.calls_within(segment.span).is_empty();
            survey.operands += segment.operands;
            survey.definitions += segment.definitions;
            survey.claimed |= segment.liked;
            let mut next = segment.first_hint;
            while let Some(hint) = self.hints.get(next as usize) {
                next = hint.next;
                let other = match hint.other {
                    End::Segment(other) => &self.result.segments[other as usize],
                    End::Register(reg) => {
                        survey.wish(Place::Register(reg), hint.weight);
                        continue;
                    }
                };
                if hint.is_inward
                    && other.web == segment.web
                    && other.bundle != bundle
                    && other.region == segment.region
                    && other.place != Place::Memory
                {
                    survey.entering += hint.weight;
                }
                match other.place {
                    _ if other.bundle == bundle => {}
                    Place::Undecided => {
                        survey.open_moves += hint.weight;
                        survey.liked |= other.liked;
                        survey.shunned |= self.crossing(other).0
                            | self.result.occupancy.claims(class, other.span).taken;
                    }
                    // Two webs in memory have different slots.
                    Place::Memory if other.web != segment.web => {}
                    place => {
                        if let Place::Register(reg) = place {
                            survey.claimed |= RegSet::of(reg);
                        }
                        survey.wish(place, hint.weight);
                    }
                }
            }
        }
        survey
    }

    /// Most bundles are one segment that no move or call touches, and any free register will do.
    #[inline]
    fn choose_for_temporary(&self, function: &Function, bundle: u32) -> Option<Reg> {
        let (info, segment) = (self.info(function, bundle), &self.result.segments[bundle as usize]);
        let earns_it = info.recipe.is_none() || segment.operands >= segment.definitions;
        if segment.next != NONE
            || segment.first_hint != NONE
            || !earns_it
            || !self.calls_within(segment.span).is_empty()
        {
            return None;
        }
        let claims = self.result.occupancy.claims(info.class, segment.span);
        plainest((CALLER_SAVED & RegSet::class(info.class)) - claims.taken, claims)
    }

    /// The cheapest place for a bundle, or `None` if it should be split.
    #[inline]
    fn choose(&self, function: &Function, bundle: u32) -> Result<Option<Place>, NeedsFrame> {
        let (info, first) = (self.info(function, bundle), &self.result.segments[bundle as usize]);
        let (survey, region) =
            (self.survey(info.class, bundle), &self.result.regions[first.region as usize]);
        let is_framed = first.region != FRAMELESS;
        let allowed = match is_framed {
            // No callee keeps a vector, whatever its proxy.
            true if info.class == Class::Vector && survey.has_calls => CALLER_SAVED,
            true => CALLER_SAVED | CALLEE_SAVED,
            false => CALLER_SAVED - survey.clobbers,
        };
        let free = (allowed & RegSet::class(info.class)) - survey.claims.taken;
        let mut best = survey.best_register(free, region, info);
        // A constant is never stored, and most other values only where they are defined.
        let moves = survey.moves_at(Place::Memory) + (survey.open_moves - survey.entering) * 0.9;
        let in_memory = survey.operands * f32::from(info.cost) + moves;
        // Outside a frame few values are live, so a constant always finds a register at its use.
        if in_memory < best.0 && (is_framed || info.recipe.is_some()) {
            best = (in_memory, Place::Memory);
        }

        // What a loop pays on each trip, it could pay once on the way in.
        let upkeep = |segment: &Segment| match best.1 {
            Place::Memory => segment.operands,
            Place::Register(reg) if survey.clobbers.contains(reg) => self.crossing(segment).1,
            _ => 0.0,
        };
        let segments = || self.members(bundle).map(|index| &self.result.segments[index as usize]);
        let suffers = |segment: &Segment| {
            segment.inner_loop != 0
                && upkeep(segment)
                    > function.loop_entries[segment.inner_loop as usize] * SPLIT_ABOVE
        };
        match best.1 {
            Place::Undecided => Err(NeedsFrame),
            _ if segments().any(suffers)
                && segments().any(|segment| segment.inner_loop != first.inner_loop) =>
            {
                Ok(None)
            }
            place => Ok(Some(place)),
        }
    }

    #[inline]
    fn settle(&mut self, function: &Function, bundle: u32, place: Place) {
        let class = self.info(function, bundle).class;
        let mut next = bundle;
        while let Some(segment) = self.result.segments.get_mut(next as usize) {
            (segment.place, next) = (place, segment.next);
            let Segment { first_hint, region, .. } = *segment;
            if let Place::Register(reg) = place {
                let taken = RegSet::of(reg);
                self.result.occupancy.claim(
                    class,
                    segment.span,
                    Claims { taken, wanted: RegSet::EMPTY },
                );

                let region = &mut self.result.regions[region as usize];
                if region.returns {
                    region.saved |= taken & CALLEE_SAVED;
                }
                self.pass_on_wish(class, first_hint, bundle, taken);
            }
        }
    }

    /// Steers other values away from a register over the open ends of a segment's moves.
    #[inline]
    fn pass_on_wish(&mut self, class: Class, mut next: u32, bundle: u32, wanted: RegSet) {
        while let Some(hint) = self.hints.get(next as usize) {
            next = hint.next;
            let End::Segment(other) = hint.other else { continue };
            let other = &self.result.segments[other as usize];
            if other.place == Place::Undecided
                && other.bundle != bundle
                && other.span.len() <= WISH_REACH
            {
                self.result.occupancy.claim(
                    class,
                    other.span,
                    Claims { taken: RegSet::EMPTY, wanted },
                );
            }
        }
    }
}
