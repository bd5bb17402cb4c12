//! Collections for which the global allocator has nothing, or not enough.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use lma_gc::{Heap, WeakMap};

use crate::chains::{Chain, Form};

thread_local! {
    /// How many more of this thread's requests succeed.
    static RATION: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Rationed;

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

// SAFETY: it either refuses, or passes the call on to the system's allocator.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match RATION.replace(RATION.get().saturating_sub(1)) {
            0 => std::ptr::null_mut(),
            // SAFETY: the caller's promise.
            _ => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: every block is from the system's allocator.
        unsafe { System.dealloc(block, layout) }
    }
}

fn with_ration(requests: usize, action: impl FnOnce()) {
    RATION.set(requests);
    action();
    RATION.set(usize::MAX);
}

#[test]
fn a_chain_is_resolved_wherever_the_waiting_table_overflows() {
    for form in [Form::Objects, Form::OneMap] {
        let scans = Vec::from_iter((0..20).map(|requests| {
            let mut heap = Heap::new();
            let chain = Chain::new(&heap, form, 100);
            let roots = chain.roots();
            chain.scans_per_link(&mut heap, |heap| {
                with_ration(requests, || heap.collect_with(&roots))
            })
        }));
        assert!(scans[0] > 10 && scans[19] <= 2, "it did not both overflow and fit: {scans:?}");
    }
}

#[test]
fn a_map_that_loses_most_entries_shrinks_only_if_there_is_memory() {
    let mut heap = Heap::new();
    let (map, key) = (heap.alloc(WeakMap::new()), heap.alloc(0u64));
    heap[map].insert(key, key);
    (0..10_000).for_each(|_| _ = heap[map].insert(heap.alloc(1), key));
    with_ration(0, || heap.collect_with(&(map, key)));
    assert_eq!(heap[map].to_vec(), [(key, key)]);

    heap.collect_with(&(map, key));
    assert!(heap.stats().buffer_bytes < 1000 && heap[map].get(key) == Some(key));
}
