//! Many short lists in two allocations.

/// Items grouped by a small integer key, each group in the order given.
#[derive(Clone, Debug)]
pub struct Groups<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Groups<T> {
    /// Groups `(key, item)` pairs whose keys are below `keys`.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Groups<T> {
        // Counts are kept two places on, so that filling leaves each start in its own place.
        let mut starts = vec![0u32; keys + 2];
        let mut filler = None;
        pairs.clone().for_each(|(key, item)| {
            starts[key + 2] += 1;
            filler = Some(item);
        });
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = filler.map_or(Vec::new(), |item| vec![item; starts[keys + 1] as usize]);
        pairs.for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        Groups { starts, items }
    }

    /// The items with this key.
    #[inline]
    pub fn get(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
