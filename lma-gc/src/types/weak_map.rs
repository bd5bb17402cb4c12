//! A hash table of ephemerons.

use core::fmt;
use core::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::vec::Vec;

use lma_layout::{Descriptor, Holding, Locked};

use super::cells::despite_poison;
use super::{Contents, Managed, Object, Weak, address};
use crate::gc::HandleMap;
use crate::{Gc, Trace, Tracer};

/// A map in which an entry lives only while its key does, even if its value points to that key.
///
/// The collection that frees a key removes its entry, from every map that it reaches: as a field of
/// an object, or among a safepoint's roots. Values are `Copy`, so that this has nothing to drop:
/// keep anything larger behind a `Gc`. All calls take `&self`, so threads can share a map as it is.
///
/// ```
/// use lma_gc::{Gc, Heap, WeakMap};
///
/// let mut heap = Heap::new();
/// let notes: Gc<WeakMap<u64, Gc<str>>> = heap.alloc(WeakMap::new());
/// let (kept, lost) = (heap.alloc(1), heap.alloc(2));
/// heap[notes].insert(kept, heap.alloc_str("stays"));
/// heap[notes].insert(lost, heap.alloc_str("goes"));
///
/// heap.collect_with(&(notes, kept));
/// assert_eq!(heap[notes].len(), 1);
/// assert_eq!(&heap[heap[notes].get(kept).unwrap()], "stays");
/// ```
pub struct WeakMap<K: ?Sized, V> {
    entries: Mutex<HandleMap<V>>,
    keys: PhantomData<Weak<K>>,
}

impl<K: ?Sized, V: Copy> WeakMap<K, V> {
    /// An empty map.
    pub fn new() -> Self {
        Self { entries: Mutex::default(), keys: PhantomData }
    }

    fn lock(&self) -> MutexGuard<'_, HandleMap<V>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ties `value` to `key`, and gives the value that was tied to it before.
    pub fn insert(&self, key: Gc<K>, value: V) -> Option<V> {
        self.lock().insert(key.raw(), value)
    }

    /// The value that is tied to `key`.
    pub fn get(&self, key: Gc<K>) -> Option<V> {
        self.lock().get(&key.raw()).copied()
    }

    /// Takes out the entry of `key`, and gives its value.
    pub fn remove(&self, key: Gc<K>) -> Option<V> {
        self.lock().remove(&key.raw())
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.lock().len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy of the entries, in no particular order.
    pub fn to_vec(&self) -> Vec<(Gc<K>, V)> {
        self.lock()
            .iter()
            .filter_map(|(key, value)| Some((Gc::from_bits(key.0)?, *value)))
            .collect()
    }
}

impl<K: ?Sized, V: Copy> Default for WeakMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: ?Sized, V: Copy + fmt::Debug> fmt::Debug for WeakMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.to_vec()).finish()
    }
}

impl<K: ?Sized, V: Trace + Copy> Trace for WeakMap<K, V> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.meet_cell::<Gc<K>>();
        let Some(mut entries) = despite_poison(self.entries.try_lock()) else {
            return tracer.give_up::<Self>();
        };
        entries.retain(|&key, value| tracer.ephemeron(key, value));
        if entries.capacity() / 8 > entries.len() {
            shrink(&mut entries);
        }
        tracer.report_buffer(entries.capacity() * (size_of::<(u64, V)>() + 1));
    }
}

/// Like `shrink_to_fit`, which would abort a collection that is run for want of memory.
fn shrink<V>(entries: &mut HandleMap<V>) {
    let mut smaller = HandleMap::default();
    if smaller.try_reserve(entries.len()).is_ok() {
        smaller.extend(entries.drain());
        *entries = smaller;
    }
}

// SAFETY: the projection gives each key and then its value, under the lock. A key is a handle that
// is not null, as a `Weak` is.
unsafe impl<K: Object + ?Sized, V: Managed + Copy> Managed for WeakMap<K, V> {
    const DESCRIPTOR: &'static Descriptor = sequence!(Holding::Ephemeral, ["key": Weak<K>, "value": V], |map, _, each| {
        for (key, value) in despite_poison(map.entries.try_lock()).ok_or(Locked)?.iter() {
            each(0, address(key));
            each(1, address(value));
        }
        Ok(())
    });
    holds!(only Contents::HANDLE.and(Contents::BUFFERS).in_cell());
}
