//! What young collections scan: what is new or has changed, and no more.

use lma_gc::Heap;

use crate::{Counted, assert_list, list, scans_in};

/// The elements of a slice of links that one card covers.
const CARD: usize = 16;

#[test]
fn one_store_into_a_large_slice_rescans_one_card() {
    let mut heap = Heap::new();
    let table = heap.root(heap.alloc_slice_from_fn(100_000, |_| Counted::default()));
    heap.collect();
    for (range, cards) in [(0..1, 1), (99_999..100_000, 1), (1023..1025, 2), (4096..8192, 256)] {
        let young = list(&heap, 2);
        *heap.slice_mut(&table, range).unwrap().last_mut().unwrap() = Counted(Some(young));
        assert_eq!(scans_in(|| heap.collect_young()), cards * CARD);
        assert_list(&heap, young, 2);
        assert_eq!(scans_in(|| heap.collect_young()), 0);
    }
}

#[test]
fn the_work_does_not_depend_on_the_old_heap() {
    for old in [100, 100_000] {
        let mut heap = Heap::new();
        let table = heap.root(heap.alloc_slice_from_fn(old, |_| heap.alloc(Counted::default())));
        heap.collect();
        let (changed, new) = (heap[&table][old / 2], heap.alloc(Counted::default()));
        heap[changed] = Counted(Some(list(&heap, 1)));
        assert_eq!(scans_in(|| heap.collect_young_with(&new)), 2);
    }
}

#[test]
fn a_large_vec_that_is_touched_all_the_time_is_not_quadratic() {
    let mut heap = Heap::new();
    let (stack, garbage) = (heap.root(heap.alloc(Vec::new())), " ".repeat(16 << 10));
    let scans = scans_in(|| {
        for _ in 0..4000 {
            heap[&stack].extend([Counted::default(); 100]);
            heap.alloc_str(&garbage);
            heap.safepoint();
        }
    });
    // A nursery of a fixed 512 KiB would scan each element about 60 times.
    assert!(scans < 12 * heap[&stack].len(), "{scans} scans");
    assert!(heap.stats().collections > 5);
}
