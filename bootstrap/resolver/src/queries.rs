//! The rule by which threads share answers, and the limits on questions that wait on one another.

use std::cell::{Cell, RefCell};
use std::sync::OnceLock;

/// How many answers may wait on one another: constants on constants, layouts on layouts.
pub const MAX_QUERY_DEPTH: usize = 1000;

/// How deep the expressions and types that they wait inside may nest, all together.
const MAX_WAITING_DEPTH: u32 = 5000;

/// Why a question has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stuck {
    /// The answer depends on itself.
    Cycle,
    /// Too many questions wait on it.
    TooDeep,
}

impl Stuck {
    /// What to say of the thing asked about.
    pub fn predicate(self) -> &'static str {
        match self {
            Stuck::Cycle => "depends on itself",
            Stuck::TooDeep => "lies too deep among definitions that need one another",
        }
    }
}

/// The questions that one thread is in the middle of.
struct Filling {
    /// The addresses of their cells.
    cells: Vec<usize>,
    /// Whether they have gone too deep. No more are then begun until all have ended, since a
    /// definition that branches without end would reach the limit along every path.
    is_abandoned: bool,
}

thread_local! {
    static FILLING: RefCell<Filling> =
        const { RefCell::new(Filling { cells: Vec::new(), is_abandoned: false }) };
    /// How many nodes of any tree the thread is inside.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Counts one node that the thread is inside, for as long as it lives.
pub struct Level(());

impl Level {
    #[inline]
    pub fn enter() -> Level {
        DEPTH.set(DEPTH.get() + 1);
        Level(())
    }

    #[inline]
    pub fn depth() -> u32 {
        DEPTH.get()
    }
}

impl Drop for Level {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
    }
}

/// The value of `cell`, computed if need be. No thread waits for another, since two could meet
/// inside one cycle; both compute the same value instead, and repeated errors are dropped later.
#[inline]
pub fn remember<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> Result<&T, Stuck> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    begin_filling(std::ptr::from_ref(cell).addr())?;
    let _begun = Begun;
    let value = compute();
    Ok(cell.get_or_init(|| value))
}

/// Ends a question even at a panic, which the language server outlives.
struct Begun;

impl Drop for Begun {
    fn drop(&mut self) {
        FILLING.with_borrow_mut(|filling| filling.cells.pop());
    }
}

fn begin_filling(cell: usize) -> Result<(), Stuck> {
    FILLING.with_borrow_mut(|Filling { cells, is_abandoned }| {
        if cells.contains(&cell) {
            return Err(Stuck::Cycle);
        }
        let is_too_deep = cells.len() == MAX_QUERY_DEPTH || DEPTH.get() > MAX_WAITING_DEPTH;
        *is_abandoned = *is_abandoned && !cells.is_empty() || is_too_deep;
        if *is_abandoned {
            return Err(Stuck::TooDeep);
        }
        cells.push(cell);
        Ok(())
    })
}
