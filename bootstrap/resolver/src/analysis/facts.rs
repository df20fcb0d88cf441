//! Sets of facts about variables, which share their parts so that a branch costs no copy.
//!
//! A set is a tree. Its root holds the facts of the first 64 variables, and each later 64 have a node
//! below. A node with no fact in or under it has no children, so equal sets have one form.

use std::rc::Rc;

const WIDTH: usize = 8;

/// What may hold of one variable.
#[derive(Clone, Copy)]
pub enum Fact {
    Unset,
    Moved,
    /// Only for immutable variables that are declared without a value.
    Set,
}

/// What may hold of each variable, by its slot.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Facts {
    /// For each kind of fact, a bit for each variable.
    bits: [u64; 3],
    children: Option<Rc<[Facts; WIDTH]>>,
}

/// Which child leads to a slot, and the slot's number there.
fn step(slot: usize) -> (usize, usize) {
    let word = slot / 64 - 1;
    (word % WIDTH, word / WIDTH * 64 + slot % 64)
}

impl Facts {
    pub fn is_empty(&self) -> bool {
        *self == Facts::default()
    }

    pub fn has(&self, slot: usize, fact: Fact) -> bool {
        if slot < 64 {
            return self.bits[fact as usize] >> slot & 1 != 0;
        }
        let (child, slot) = step(slot);
        self.children.as_ref().is_some_and(|children| children[child].has(slot, fact))
    }

    fn change_children(&mut self, change: impl FnOnce(&mut [Facts; WIDTH])) {
        change(Rc::make_mut(self.children.get_or_insert_default()));
        self.children.take_if(|children| children.iter().all(Facts::is_empty));
    }

    /// Makes this the one fact about a variable.
    pub fn establish(&mut self, slot: usize, fact: Option<Fact>) {
        if slot >= 64 {
            let (child, slot) = step(slot);
            return self.change_children(|children| children[child].establish(slot, fact));
        }
        self.bits = self.bits.map(|bits| bits & !(1 << slot));
        fact.into_iter().for_each(|fact| self.bits[fact as usize] |= 1 << slot);
    }

    pub fn add(&mut self, other: &Facts) {
        self.bits = std::array::from_fn(|kind| self.bits[kind] | other.bits[kind]);
        match (&self.children, &other.children) {
            (Some(ours), Some(theirs)) if !Rc::ptr_eq(ours, theirs) => {
                self.change_children(|ours| {
                    ours.iter_mut().zip(&**theirs).for_each(|(ours, theirs)| ours.add(theirs))
                })
            }
            (None, theirs) => self.children = theirs.clone(),
            _ => {}
        }
    }

    pub fn remove(&mut self, other: &Facts) {
        self.bits = std::array::from_fn(|kind| self.bits[kind] & !other.bits[kind]);
        match (&self.children, &other.children) {
            (Some(ours), Some(theirs)) if Rc::ptr_eq(ours, theirs) => self.children = None,
            (Some(_), Some(theirs)) => self.change_children(|ours| {
                ours.iter_mut().zip(&**theirs).for_each(|(ours, theirs)| ours.remove(theirs))
            }),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slot_keeps_its_own_fact_at_any_depth() {
        let (mut moved, mut unset) = (Facts::default(), Facts::default());
        (0..6000).step_by(3).for_each(|slot| moved.establish(slot, Some(Fact::Moved)));
        (0..6000).step_by(5).for_each(|slot| unset.establish(slot, Some(Fact::Unset)));
        let mut both = moved.clone();
        both.add(&unset);
        assert!(
            (0..7000).all(|slot| both.has(slot, Fact::Moved) == (slot < 6000 && slot % 3 == 0))
        );
        both.remove(&moved);
        assert!(both == unset);
        (0..6000).for_each(|slot| both.establish(slot, None));
        assert!(both.is_empty());
    }
}
