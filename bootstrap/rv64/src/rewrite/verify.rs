//! A symbolic check of an allocation and of the moves that carry it out.
//!
//! The rewriter logs what its code does. Replaying the log to a fixed point finds which values each
//! place holds on every path, and each read must find its value where it looks. The caller's values
//! of the callee-saved registers are named by those registers, and are read at each return.

use std::collections::BTreeSet;

use super::moves::Location;
use crate::abi::CALLEE_SAVED;
use crate::isa::{Class, Reg, RegSet};
use crate::machine::Function;

/// Something that the code does.
#[derive(Clone, Debug)]
pub enum Event {
    Enter,
    Leave,
    Read(Reg, Location),
    /// A value is defined, and is so far only in this place.
    Write(Reg, Location),
    Copy(Location, Location),
    /// Each first value is defined as its second, all at once.
    Assign(Vec<(Reg, Reg)>),
    Clobber(RegSet),
    /// The frame is gone.
    Unwind,
    /// The events from here to `Join` may be skipped.
    Fork,
    Join,
}

/// The events of each block and edge, by label.
pub struct Trace {
    events: Vec<Vec<Event>>,
    current: usize,
}

/// Which values are where, indexed both ways.
#[derive(Clone, Default)]
struct State {
    by_place: BTreeSet<(Location, Reg)>,
    by_value: BTreeSet<(Reg, Location)>,
}

impl State {
    fn values(&self, place: Location) -> Vec<Reg> {
        match place {
            Location::Recipe(value) => vec![value],
            _ => self
                .by_place
                .range((place, Reg(0))..=(place, Reg(u32::MAX)))
                .map(|pair| pair.1)
                .collect(),
        }
    }

    fn places(&self, value: Reg) -> Vec<Location> {
        let pairs = self.by_value.range((value, Location::Register(Reg(0)))..);
        pairs.take_while(|pair| pair.0 == value).map(|pair| pair.1).collect()
    }

    fn add(&mut self, place: Location, value: Reg) {
        self.by_place.insert((place, value));
        self.by_value.insert((value, place));
    }

    fn remove(&mut self, place: Location, value: Reg) {
        self.by_place.remove(&(place, value));
        self.by_value.remove(&(value, place));
    }

    fn empty(&mut self, place: Location) {
        self.values(place).into_iter().for_each(|value| self.remove(place, value));
    }

    fn forget(&mut self, value: Reg) {
        self.places(value).into_iter().for_each(|place| self.remove(place, value));
    }

    /// Keeps the facts that pass a test, and says whether any did not.
    fn retain(&mut self, keep: impl Fn(&(Location, Reg)) -> bool) -> bool {
        let dropped: Vec<_> = self.by_place.iter().copied().filter(|fact| !keep(fact)).collect();
        dropped.iter().for_each(|&(place, value)| self.remove(place, value));
        !dropped.is_empty()
    }

    fn meet(&mut self, other: &State) -> bool {
        self.retain(|fact| other.by_place.contains(fact))
    }

    fn expect(&self, value: Reg, place: Location) -> Result<(), String> {
        let found = self.by_place.contains(&(place, value));
        found
            .then_some(())
            .ok_or_else(|| format!("{value} is not in {place:?}, but in {:?}", self.places(value)))
    }

    fn replay(&mut self, events: &[Event]) -> Result<(), String> {
        let preserved = || (CALLEE_SAVED | RegSet::of(Reg::RA)).iter();
        let mut skipped = State::default();
        for event in events {
            match *event {
                Event::Enter => preserved().for_each(|reg| self.add(Location::Register(reg), reg)),
                Event::Leave => {
                    preserved().try_for_each(|reg| self.expect(reg, Location::Register(reg)))?
                }
                Event::Read(value, place) => self.expect(value, place)?,
                Event::Write(value, place) => {
                    self.forget(value);
                    self.empty(place);
                    self.add(place, value);
                }
                Event::Copy(from, to) => {
                    let values = self.values(from);
                    self.empty(to);
                    values.into_iter().for_each(|value| self.add(to, value));
                }
                Event::Assign(ref pairs) => {
                    let places: Vec<_> =
                        pairs.iter().map(|&(_, source)| self.places(source)).collect();
                    for (&(value, _), places) in pairs.iter().zip(places) {
                        self.forget(value);
                        places.into_iter().for_each(|place| self.add(place, value));
                    }
                }
                Event::Clobber(registers) => {
                    let vectors =
                        ((registers | CALLEE_SAVED) & RegSet::class(Class::Vector)).iter();
                    let all =
                        registers.iter().chain(vectors.map(|reg| reg.as_class(Class::Vector)));
                    all.for_each(|reg| self.empty(Location::Register(reg)))
                }
                Event::Unwind => drop(self.retain(|fact| matches!(fact.0, Location::Register(_)))),
                Event::Fork => skipped = self.clone(),
                Event::Join => drop(self.meet(&skipped)),
            }
        }
        Ok(())
    }
}

impl Trace {
    pub fn new(labels: usize) -> Trace {
        Trace { events: vec![Vec::new(); labels], current: 0 }
    }

    /// Directs the events that follow to a label.
    pub fn open(&mut self, label: u32) {
        self.current = label as usize;
    }

    pub fn push(&mut self, event: Event) {
        self.events[self.current].push(event);
    }

    /// Finds a read that may miss its value. States only shrink, so a miss is final.
    pub fn check(&self, function: &Function) -> Result<(), String> {
        let count = function.blocks.len();
        let mut entries: Vec<Option<State>> = vec![None; count];
        entries[0] = Some(State::default());
        let mut pending = BTreeSet::from([0]);
        while let Some(block) = pending.pop_first() {
            // A state that only one edge feeds is not needed again.
            let entry = &mut entries[block];
            let is_merge = function.predecessors(block as u32).len() > 1;
            let mut state = if is_merge { entry.clone() } else { entry.take() }.unwrap_or_default();
            state
                .replay(&self.events[block])
                .map_err(|fault| format!("in block {block}, {fault}"))?;
            for edge in function.blocks[block].edges.range() {
                let (mut state, target) = (state.clone(), function.edges[edge].target as usize);
                state.replay(&self.events[count + edge])?;
                let changed = match &mut entries[target] {
                    Some(entry) => entry.meet(&state),
                    entry => entry.replace(state).is_none(),
                };
                pending.extend(changed.then_some(target));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VALUE: Reg = Reg::FIRST_VIRTUAL;
    const A0: Location = Location::Register(Reg::A0);

    fn replay(middle: &[Event]) -> Result<(), String> {
        let start = [Event::Enter, Event::Write(VALUE, A0)];
        State::default().replay(&[&start, middle, &[Event::Read(VALUE, A0), Event::Leave]].concat())
    }

    #[test]
    fn a_value_survives_a_call_only_if_it_is_saved() {
        let call = Event::Clobber(RegSet::of(Reg::A0));
        let [save, restore] =
            [Event::Copy(A0, Location::Spill(0)), Event::Copy(Location::Spill(0), A0)];
        assert_eq!(replay(&[save.clone(), call.clone(), restore.clone()]), Ok(()));
        assert!(replay(&[call.clone(), restore.clone()]).is_err());
        assert!(replay(&[Event::Fork, save, Event::Join, call, restore]).is_err());
    }

    #[test]
    fn a_callee_saved_register_must_be_restored() {
        assert!(replay(&[Event::Copy(A0, Location::Register(Reg(8)))]).is_err());
    }
}
