//! Flat storage for trees: typed indices, and lists that are built on a stack.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// An item of a [`Pool`].
pub struct Id<T>(NonZeroU32, PhantomData<fn() -> T>);

/// Adjacent items of a [`Pool`].
pub struct List<T> {
    start: u32,
    len: u32,
    items: PhantomData<fn() -> T>,
}

/// The start of a list that is still being built.
#[derive(Clone, Copy, Debug)]
pub struct Mark(u32);

impl<T> Id<T> {
    /// The position in the pool.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    #[inline]
    fn at(index: u32) -> Id<T> {
        Id(NonZeroU32::MIN.saturating_add(index), PhantomData)
    }
}

impl<T> List<T> {
    /// A list of nothing.
    pub const EMPTY: List<T> = List { start: 0, len: 0, items: PhantomData };

    /// The number of items.
    #[inline]
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are no items.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

// Deriving these would ask the same of `T`.
impl<T> Clone for Id<T> {
    fn clone(&self) -> Id<T> {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Id<T>) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Id<T> {}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{}", self.index())
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> List<T> {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> List<T> {
        List::EMPTY
    }
}

impl<T> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{}+{}", self.start, self.len)
    }
}

/// Items of one kind. Lists may nest while they are built: the items of unfinished ones wait on a
/// stack, so that each finished list is contiguous.
pub struct Pool<T> {
    items: Vec<T>,
    waiting: Vec<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Pool<T> {
        Pool { items: Vec::new(), waiting: Vec::new() }
    }
}

impl<T> Pool<T> {
    /// Adds one item.
    #[inline]
    pub fn add(&mut self, item: T) -> Id<T> {
        let id = Id::at(self.items.len() as u32);
        self.items.push(item);
        id
    }

    /// Adds a list that is already known.
    pub fn add_all(&mut self, items: impl IntoIterator<Item = T>) -> List<T> {
        let start = self.items.len() as u32;
        self.items.extend(items);
        List { start, len: self.items.len() as u32 - start, items: PhantomData }
    }

    /// Begins a list.
    #[inline]
    pub fn begin(&self) -> Mark {
        Mark(self.waiting.len() as u32)
    }

    /// Begins a list with its first item.
    #[inline]
    pub fn begin_with(&mut self, item: T) -> Mark {
        let mark = self.begin();
        self.push(item);
        mark
    }

    /// Adds an item to the innermost unfinished list.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.waiting.push(item);
    }

    /// The items so far of the list that began at `mark`.
    #[inline]
    pub fn unfinished(&mut self, mark: Mark) -> &mut [T] {
        &mut self.waiting[mark.0 as usize..]
    }

    /// Ends the list that began at `mark`.
    #[inline]
    pub fn finish(&mut self, mark: Mark) -> List<T> {
        let start = self.items.len() as u32;
        self.items.extend(self.waiting.drain(mark.0 as usize..));
        List { start, len: self.items.len() as u32 - start, items: PhantomData }
    }

    /// Ends a list that may never have begun.
    pub fn finish_any(&mut self, mark: Option<Mark>) -> List<T> {
        mark.map_or(List::EMPTY, |mark| self.finish(mark))
    }

    /// Every item, in the order of their ids.
    pub fn all(&self) -> &[T] {
        &self.items
    }

    /// The id of every item.
    pub fn ids(&self) -> impl Iterator<Item = Id<T>> + use<T> {
        (0..self.items.len() as u32).map(Id::at)
    }

    /// Makes room for more items.
    pub fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
    }

    /// Drops all items and keeps their room.
    pub fn clear(&mut self) {
        self.items.clear();
        self.waiting.clear();
    }
}

impl<T> Index<Id<T>> for Pool<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        &self.items[id.index()]
    }
}

impl<T> IndexMut<Id<T>> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.items[id.index()]
    }
}

impl<T> Index<List<T>> for Pool<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &self.items[list.start as usize..][..list.len()]
    }
}

/// A set of pools, one of which is for this kind of node.
pub trait Holds<T> {
    /// Every such node, in no useful order.
    fn all(&self) -> &[T];
}

/// Declares a struct of [`Pool`]s that any of their ids and lists can index.
#[macro_export]
macro_rules! pools {
    ($(#[$doc:meta])* pub struct $name:ident { $($field:ident: $item:ty,)* }) => {
        $(#[$doc])*
        #[derive(Default)]
        pub struct $name {
            $(pub(crate) $field: $crate::Pool<$item>,)*
        }

        impl $name {
            /// Drops every node and keeps the room.
            pub fn clear(&mut self) {
                $(self.$field.clear();)*
            }
        }

        $(impl $crate::Holds<$item> for $name {
            fn all(&self) -> &[$item] {
                self.$field.all()
            }
        }

        impl std::ops::Index<$crate::Id<$item>> for $name {
            type Output = $item;

            #[inline]
            fn index(&self, id: $crate::Id<$item>) -> &$item {
                &self.$field[id]
            }
        }

        impl std::ops::Index<$crate::List<$item>> for $name {
            type Output = [$item];

            #[inline]
            fn index(&self, list: $crate::List<$item>) -> &[$item] {
                &self.$field[list]
            }
        })*
    };
}
