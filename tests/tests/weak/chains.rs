//! Long chains of ephemerons take work in proportion to their length, in any order.

use std::cell::Cell;

use lma_gc::{AnyGc, Config, Ephemeron, FitsIn, Gc, Heap, Managed, SharedHeap, Sharing};
use lma_gc::{Trace, Tracer, WeakMap};

thread_local! {
    static SCANS: Cell<usize> = const { Cell::new(0) };
}

/// The value of an ephemeron: the next key.
#[derive(Managed, Clone, Copy)]
pub struct Link(#[managed(trace)] Counted);

#[derive(Clone, Copy)]
struct Counted(Gc<u64>);

impl Trace for Counted {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        SCANS.set(SCANS.get() + 1);
        self.0.trace(tracer);
    }
}

type Pair = Ephemeron<u64, Link>;
pub type Map = WeakMap<u64, Link>;

#[derive(Clone, Copy)]
pub enum Form {
    /// An object for each ephemeron, with the last link first in memory.
    Objects,
    OneMap,
}

/// Ephemerons that each hold the next one's key.
pub struct Chain {
    pub holder: AnyGc,
    pub keys: Vec<Gc<u64>>,
}

impl Chain {
    pub fn new<S: Sharing>(heap: &Heap<S>, form: Form, len: usize) -> Self
    where
        u64: FitsIn<S>,
        Pair: FitsIn<S>,
        Gc<Pair>: FitsIn<S>,
        Map: FitsIn<S>,
    {
        let keys: Vec<_> = (0..=len).map(|_| heap.alloc(0)).collect();
        let links = keys.windows(2).rev().map(|pair| (pair[0], Link(Counted(pair[1]))));
        let holder = match form {
            Form::Objects => {
                let pairs = links.map(|(key, link)| heap.alloc(Pair::new(key, link)));
                heap.alloc_slice(&Vec::from_iter(pairs)).erase()
            }
            Form::OneMap => {
                let map = heap.alloc(Map::new());
                links.for_each(|(key, link)| _ = heap[map].insert(key, link));
                map.erase()
            }
        };
        Self { holder, keys }
    }

    /// The roots that keep all of the chain but its first key.
    pub fn roots(&self) -> (AnyGc, Gc<u64>) {
        (self.holder, self.keys[1])
    }

    /// Checks what `collect` leaves, and gives the scans that it took for each link.
    pub fn scans_per_link<S: Sharing, R>(
        &self,
        heap: &mut Heap<S>,
        collect: impl FnOnce(&mut Heap<S>) -> R,
    ) -> usize {
        SCANS.set(0);
        collect(heap);
        assert!(!heap.contains(self.keys[0]));
        assert!(self.keys[1..].iter().all(|&key| heap.contains(key)));
        SCANS.get().div_ceil(self.keys.len())
    }
}

fn a_million_links_at_a_full_quota(form: Form) {
    let mut heap = Heap::with_config(Config::new().quota(64 << 20));
    let chain = Chain::new(&heap, form, 1_000_000);
    while heap.try_alloc([0u64; 64]).is_ok() {}
    while heap.try_alloc(0u64).is_ok() {}
    assert!(chain.scans_per_link(&mut heap, |heap| heap.collect_with(&chain.roots())) <= 2);
}

#[test]
fn a_million_ephemerons_take_two_scans_each_at_a_full_quota() {
    a_million_links_at_a_full_quota(Form::Objects);
}

#[test]
fn a_million_map_entries_take_two_scans_each_at_a_full_quota() {
    a_million_links_at_a_full_quota(Form::OneMap);
}

#[test]
fn chains_are_linear_in_every_kind_of_collection_of_a_shared_heap() {
    for form in [Form::Objects, Form::OneMap] {
        let mut heap = SharedHeap::with_config(Config::new().markers(2)).attach();
        let chain = Chain::new(&heap, form, 5000);
        assert!(chain.scans_per_link(&mut heap, |heap| heap.collect_with(&chain.roots())) <= 2);
        heap.collect().unwrap();

        let chain = Chain::new(&heap, form, 5000);
        assert!(
            chain.scans_per_link(&mut heap, |heap| heap.collect_young_with(&chain.roots())) <= 2
        );

        // Each attempt to end the marking scans the undecided again, and there are at most eight.
        let chain = Chain::new(&heap, form, 5000);
        let slices = |heap: &mut _| while !crate::slice(heap, &chain.roots()) {};
        assert!(chain.scans_per_link(&mut heap, slices) <= 2 + 8);
    }
}
