//! Weak handles, ephemerons, weak maps, finalizers and the collection hook.

#![expect(clippy::duplicate_mod, reason = "the same tests run on each kind of heap")]

mod chains;
mod descriptors;
mod scarcity;
mod threads;
mod unshared;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use lma_gc::{AtomicGc, FitsIn, Gc, Heap, Managed, RootsIn, Sharing, Trace};

#[path = "."]
mod on_heap {
    mod ephemerons;
    mod finalizers;
    mod handles;
    mod hook;

    fn new_heap(config: lma_gc::Config) -> lma_gc::Heap {
        lma_gc::Heap::with_config(config)
    }
}

#[path = "."]
mod on_shared_heap {
    mod ephemerons;
    mod finalizers;
    mod handles;
    mod hook;

    fn new_heap(config: lma_gc::Config) -> lma_gc::Mutator {
        lma_gc::SharedHeap::with_config(config).attach()
    }
}

#[derive(Managed)]
struct Node {
    next: AtomicGc<Node>,
    value: u64,
}

fn node<S: Sharing>(heap: &Heap<S>, value: u64, next: Option<Gc<Node>>) -> Gc<Node>
where
    Node: FitsIn<S>,
{
    heap.alloc(Node { next: AtomicGc::new(next), value })
}

/// Runs a full collection that must complete, verifies the heap, and counts the objects left.
#[track_caller]
fn collect<S: Sharing>(heap: &mut Heap<S>, roots: &(impl Trace + RootsIn<S>)) -> usize {
    completed(heap, |heap| heap.collect_with(roots))
}

/// Like [`collect`], for the young objects.
#[track_caller]
fn collect_young<S: Sharing>(heap: &mut Heap<S>, roots: &(impl Trace + RootsIn<S>)) -> usize {
    completed(heap, |heap| heap.collect_young_with(roots))
}

#[track_caller]
fn completed<S: Sharing, R>(heap: &mut Heap<S>, call: impl FnOnce(&mut Heap<S>) -> R) -> usize {
    let before = heap.stats().collections;
    call(heap);
    assert!(heap.stats().collections > before, "the collection was abandoned");
    heap.verify().unwrap().live_objects
}

/// Does the smallest slice of a collection, and tells whether that has ended it.
fn slice<S: Sharing>(heap: &mut Heap<S>, roots: &(impl Trace + RootsIn<S>)) -> bool {
    heap.collect_for_with(std::time::Duration::ZERO, roots)
}

/// Counts events, on any thread.
#[derive(Clone, Default)]
struct Counter(Arc<AtomicUsize>);

impl Counter {
    fn add(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    fn get(&self) -> usize {
        self.0.load(SeqCst)
    }
}

/// Counts its own drop.
#[derive(Managed)]
struct Guard(#[managed(skip)] Counter);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.add();
    }
}
