//! Groups segments into the bundles that get one place each, and ranks them.
//!
//! A web starts as one bundle for each region that it passes through. Where a loop has more live
//! values than registers, the least used of those that only pass through it are cut at its borders,
//! so that they can wait in memory there and keep a register elsewhere.

use smallvec::SmallVec;

use super::{Allocator, NONE, Place, Segment};
use crate::machine::{Function, Virtual};

impl Allocator {
    /// Forms the first bundles, and gives each below its priority.
    pub(super) fn first_bundles(&mut self, function: &Function, queue: &mut Vec<u64>) {
        let displaced = self.displaced_webs(function);
        for web in 0..self.result.webs.len() {
            let segments = self.result.webs[web].segments;
            let first = &mut self.result.segments[segments.start as usize];
            if first.place != Place::Undecided {
                continue;
            }
            if segments.len() == 1 {
                first.bundle = segments.start;
                queue.push(self.entry(function, segments.start));
                continue;
            }
            let is_displaced = displaced.binary_search(&web).is_ok();
            let key = |this: &Self, segment: &Segment| {
                let part = if is_displaced { this.crowded_loop(segment) } else { 0 };
                u64::from(segment.region) << 32 | u64::from(part)
            };
            self.form_bundles(function, (segments.start..segments.end).collect(), key, queue);
        }
    }

    fn crowded_loop(&self, segment: &Segment) -> u32 {
        self.pressure.crowded_loop[segment.inner_loop as usize]
    }

    /// The webs that make room in crowded loops, in ascending order.
    fn displaced_webs(&self, function: &Function) -> Vec<usize> {
        if self.pressure.crowded_loop.iter().all(|&this| this == 0) {
            return Vec::new();
        }
        let mut candidates = Vec::new();
        for (index, web) in self.result.webs.iter().enumerate() {
            let segments = &self.result.segments[web.segments.range()];
            let weight = |segment: &Segment| segment.operands + segment.moves;
            let mut loops: SmallVec<[_; 16]> = segments
                .iter()
                .map(|segment| (self.crowded_loop(segment), weight(segment) > 0.0))
                .collect();
            loops.sort_unstable_by_key(|&(this, is_used)| (this, !is_used));
            loops.dedup_by_key(|&mut (this, _)| this);
            loops.retain(|&mut (this, is_used)| this != 0 && !is_used);
            if !loops.is_empty() {
                let info = &function.virtuals[web.reg.index()];
                // A constant needs no store.
                let share = if info.recipe.is_some() { 0.5 } else { 1.0 };
                let total: f32 = segments.iter().map(weight).sum();
                candidates.push(((total * share).to_bits(), index, info.class, loops));
            }
        }
        candidates.sort_unstable_by_key(|&(weight, index, ..)| (weight, index));
        let mut excess = self.pressure.excess.clone();
        candidates.retain(|(_, _, class, loops)| {
            let helps = loops.iter().any(|&(this, _)| excess[this as usize][class.file()] > 0);
            loops
                .iter()
                .for_each(|&(this, _)| excess[this as usize][class.file()] -= i32::from(helps));
            helps
        });
        let mut displaced: Vec<_> = candidates.into_iter().map(|(_, index, ..)| index).collect();
        displaced.sort_unstable();
        displaced
    }

    /// Makes one bundle of the segments with each key, and queues them.
    pub(super) fn form_bundles(
        &mut self,
        function: &Function,
        members: SmallVec<[u32; 32]>,
        key: impl Fn(&Self, &Segment) -> u64,
        queue: &mut Vec<u64>,
    ) {
        let keyed =
            members.iter().map(|&index| (key(self, &self.result.segments[index as usize]), index));
        let mut keyed: SmallVec<[_; 32]> = keyed.collect();
        keyed.sort_unstable();
        for group in keyed.chunk_by(|a, b| a.0 == b.0) {
            let mut next = NONE;
            for &(_, index) in group.iter().rev() {
                let segment = &mut self.result.segments[index as usize];
                (segment.bundle, segment.next) = (group[0].1, std::mem::replace(&mut next, index));
            }
            queue.push(self.entry(function, next));
        }
    }

    #[inline]
    pub(super) fn members(&self, bundle: u32) -> impl Iterator<Item = u32> {
        let next = |&index: &u32| {
            Some(self.result.segments[index as usize].next).filter(|&next| next != NONE)
        };
        std::iter::successors(Some(bundle), next)
    }

    #[inline]
    pub(super) fn info<'a>(&self, function: &'a Function, segment: u32) -> &'a Virtual {
        let web = self.result.segments[segment as usize].web;
        &function.virtuals[self.result.webs[web as usize].reg.index()]
    }

    /// A bundle below its priority. Among equals, the earlier sorts higher.
    #[inline]
    fn entry(&self, function: &Function, bundle: u32) -> u64 {
        let (mut weight, mut length) = (0.0, 0);
        for segment in self.members(bundle).map(|index| &self.result.segments[index as usize]) {
            weight += segment.operands + segment.moves;
            length += segment.span.len();
        }
        let priority =
            weight * f32::from(self.info(function, bundle).cost) / (length as f32).sqrt();
        u64::from(priority.to_bits()) << 32 | u64::from(!bundle)
    }
}
