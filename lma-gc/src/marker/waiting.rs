//! Handles that are to be marked if some key is.
//!
//! The table makes a chain of ephemerons linear in any order. Like a weak map's own, it comes from
//! the global allocator, so a full quota does not matter. If that fails, or there is no `std`, it
//! overflows, and the marker scans the ephemerons again until nothing changes.

use crate::gc::RawHandle;

#[derive(Default)]
pub(super) struct Waiting {
    /// Whether it has had to drop a pair.
    pub overflowed: bool,
    #[cfg(feature = "std")]
    table: table::Table,
}

#[cfg(not(feature = "std"))]
impl Waiting {
    pub fn add(&mut self, _: RawHandle, _: RawHandle) {
        self.overflowed = true;
    }

    pub fn sort_new(&mut self, _: impl Fn(RawHandle) -> bool) {}

    pub fn wake(&mut self, _: RawHandle) {}

    pub fn next_ready(&mut self) -> Option<RawHandle> {
        None
    }
}

#[cfg(feature = "std")]
mod table {
    use std::vec::Vec;

    use super::{RawHandle, Waiting};
    use crate::gc::HandleMap;

    struct Pair {
        key: RawHandle,
        value: RawHandle,
        /// The next with the same key, or the next that is ready.
        next: Option<usize>,
    }

    #[derive(Default)]
    pub struct Table {
        pairs: Vec<Pair>,
        /// How many have been through `sort_new`.
        sorted: usize,
        by_key: HandleMap<usize>,
        ready: Option<usize>,
    }

    impl Waiting {
        pub fn add(&mut self, key: RawHandle, value: RawHandle) {
            match self.table.pairs.try_reserve(1) {
                Ok(()) => self.table.pairs.push(Pair { key, value, next: None }),
                Err(_) => self.overflowed = true,
            }
        }

        /// Makes each new pair ready, or has it wait for [`wake`](Self::wake). Most keys have been
        /// marked by the time that this is called, and need no place in the hash table.
        pub fn sort_new(&mut self, is_marked: impl Fn(RawHandle) -> bool) {
            let Table { pairs, sorted, by_key, ready } = &mut self.table;
            for (index, pair) in pairs.iter_mut().enumerate().skip(*sorted) {
                if is_marked(pair.key) {
                    pair.next = ready.replace(index);
                } else if by_key.try_reserve(1).is_ok() {
                    pair.next = by_key.insert(pair.key, index);
                } else {
                    self.overflowed = true;
                }
            }
            *sorted = pairs.len();
        }

        /// Makes the pairs with this key ready.
        pub fn wake(&mut self, key: RawHandle) {
            let Table { pairs, by_key, ready, .. } = &mut self.table;
            let mut next = by_key.remove(&key);
            while let Some(index) = next {
                next = core::mem::replace(&mut pairs[index].next, ready.replace(index));
            }
        }

        pub fn next_ready(&mut self) -> Option<RawHandle> {
            let pair = &self.table.pairs[self.table.ready?];
            self.table.ready = pair.next;
            Some(pair.value)
        }
    }
}
