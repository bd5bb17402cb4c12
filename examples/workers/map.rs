//! A lock-free hash map.
//!
//! Each bucket is an immutable list, and a change replaces its head with one compare-exchange.
//! Without a collector that is the easy half: a reader may still be in the old list, and its head
//! may be freed and come back at the same address. Here a list lives until every thread has passed
//! a safepoint, and a handle never comes back, so there are no hazard pointers, epochs or tags.

use std::hash::{BuildHasher, RandomState};
use std::iter::successors;

use lma_gc::{AtomicGc, Gc, Managed, Mutator, Root};

#[derive(Managed, Clone, Copy)]
struct Entry {
    key: Gc<str>,
    value: u64,
    next: Option<Gc<Entry>>,
}

/// A map from strings to numbers. Any thread can use it, through its own mutator of the map's heap.
pub struct Map {
    buckets: Root<[AtomicGc<Entry>]>,
    hasher: RandomState,
}

impl Map {
    /// An empty map. It keeps that many buckets, or one, however it grows.
    pub fn new(heap: &Mutator, buckets: usize) -> Self {
        let buckets = heap.alloc_slice_from_fn(buckets.max(1), |_| AtomicGc::default());
        Self { buckets: heap.root(buckets), hasher: RandomState::new() }
    }

    pub fn get(&self, heap: &Mutator, key: &str) -> Option<u64> {
        let mut entries = entries(heap, self.bucket(heap, key).load());
        entries.find(|entry| &heap[entry.key] == key).map(|entry| entry.value)
    }

    /// Replaces the key's value with what `change` makes of it, where `None` is no entry. If
    /// another thread changes the bucket meanwhile, `change` is called again.
    pub fn update(&self, heap: &Mutator, key: &str, change: impl Fn(Option<u64>) -> Option<u64>) {
        let bucket = self.bucket(heap, key);
        loop {
            let head = bucket.load();
            let old = entries(heap, head).find(|entry| &heap[entry.key] == key);
            let mut new_head = head;
            if let Some(old) = old {
                // The entries after the old one are shared, and those before it are copied.
                let before = entries(heap, head).take_while(|entry| entry.key != old.key);
                new_head =
                    before.fold(old.next, |next, &entry| Some(heap.alloc(Entry { next, ..entry })));
            }
            if let Some(value) = change(old.map(|old| old.value)) {
                let key = old.map_or_else(|| heap.alloc_str(key), |old| old.key);
                new_head = Some(heap.alloc(Entry { key, value, next: new_head }));
            }
            // What a failed attempt has made is garbage, like what a successful one replaces.
            if bucket.compare_exchange(head, new_head).is_ok() {
                return;
            }
        }
    }

    /// Each bucket's entries, as they are when its turn comes.
    pub fn iter<'h>(&self, heap: &'h Mutator) -> impl Iterator<Item = (&'h str, u64)> {
        let all = heap[self.buckets.gc()].iter().flat_map(|bucket| entries(heap, bucket.load()));
        all.map(|entry| (&heap[entry.key], entry.value))
    }

    fn bucket<'h>(&self, heap: &'h Mutator, key: &str) -> &'h AtomicGc<Entry> {
        let buckets = &heap[self.buckets.gc()];
        &buckets[self.hasher.hash_one(key) as usize % buckets.len()]
    }
}

fn entries(heap: &Mutator, head: Option<Gc<Entry>>) -> impl Iterator<Item = &Entry> {
    successors(head.map(|head| &heap[head]), |entry| Some(&heap[entry.next?]))
}
