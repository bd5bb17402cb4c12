//! Safepoints keep garbage bounded, wherever its bytes lie, and do not collect too often.

use std::sync::Arc;

use lma_gc::{Config, Error, Gc, Heap};
use lma_tests::both_layouts;

use crate::node;

/// The bytes in each piece of bulky garbage.
const BULK: usize = 32 << 10;

/// Makes 128 MiB of garbage, in objects that `make` gives `BULK` bytes each.
#[track_caller]
fn assert_bounded(mut make: impl FnMut(&mut Heap)) {
    let (mut heap, mut peak) = (Heap::new(), 0);
    for _ in 0..(128 << 20) / BULK {
        make(&mut heap);
        peak = peak.max(heap.stats().live_objects * BULK);
        heap.safepoint();
    }
    assert!(peak <= 16 << 20, "{peak} bytes of garbage piled up");
    assert!(heap.stats().collections < 512, "{:?}", heap.stats());
}

#[test]
fn small_garbage_stays_bounded() {
    let mut heap = Heap::new();
    for value in 0..1_000_000 {
        node(&heap, value, None);
        heap.safepoint();
        assert!(value % 1000 != 0 || heap.stats().held_bytes() < 8 << 20);
    }
    assert!((2..100).contains(&heap.stats().collections), "{:?}", heap.stats());
}

#[test]
fn a_growing_heap_is_collected_ever_more_rarely() {
    let (mut heap, mut kept) = (Heap::new(), Vec::new());
    for _ in 0..(256 << 20) / BULK {
        kept.push(heap.alloc(Vec::<u8>::with_capacity(BULK)));
        heap.safepoint_with(&kept);
    }
    assert!((2..20).contains(&heap.stats().collections), "{:?}", heap.stats());
}

#[test]
fn an_idle_heap_is_not_collected() {
    let mut heap = Heap::new();
    let unrooted = node(&heap, 1, None);
    (0..1000).for_each(|_| heap.safepoint());
    assert!(heap.contains(unrooted));
}

#[test]
fn strings_in_the_heap_stay_bounded() {
    let text = "x".repeat(BULK);
    assert_bounded(|heap| _ = heap.alloc_str(&text));
}

#[test]
fn buffers_in_slices_stay_bounded() {
    assert_bounded(|heap| _ = heap.alloc_slice_from_fn(2, |_| String::with_capacity(BULK / 2)));
    assert_bounded(|heap| {
        let slice = heap.alloc_slice(&[String::new()]);
        heap[slice][0].reserve(BULK);
    });
}

both_layouts! { buffers
    [struct Holder<T> { next: Option<Gc<u8>>, data: T }]

    fn check<T: lma_gc::Managed + Default>(full: fn() -> T) {
        assert_bounded(|heap| _ = heap.alloc(Holder { next: None, data: full() }));
        assert_bounded(|heap| {
            let born_empty = heap.alloc(Holder { next: None, data: T::default() });
            *heap.view_mut(born_empty).data_mut() = full();
        });
    }

    #[test]
    fn in_a_vec_stay_bounded() {
        check(|| Vec::<u8>::with_capacity(BULK));
        check(|| Vec::<Gc<u8>>::with_capacity(BULK / 8));
    }

    #[test]
    fn in_a_string_stay_bounded() {
        check(|| String::with_capacity(BULK));
        check(|| vec![Some(Box::new(String::with_capacity(BULK)))]);
    }

    #[test]
    fn in_an_arc_stay_bounded() {
        check(|| Arc::<[u8]>::from([0; BULK].as_slice()));
        check(|| Arc::new(String::with_capacity(BULK)));
    }

    #[test]
    fn in_an_arc_that_is_shared_at_birth_stay_bounded() {
        assert_bounded(|heap| {
            let data = Arc::new(String::with_capacity(BULK));
            heap.alloc(Holder { next: None, data: data.clone() });
        });
    }

    #[test]
    fn that_grow_in_an_old_object_are_found_by_the_next_collection() {
        let mut heap = Heap::new();
        let old = heap.alloc(Holder { next: None, data: String::new() });
        heap.collect_with(&old);
        heap.view_mut(old).set_data(String::with_capacity(BULK));
        heap.collect_with(&old);
        assert_eq!(heap.stats().buffer_bytes, BULK);
        heap.collect();
        assert_eq!(heap.stats().buffer_bytes, 0);
    }
}

#[test]
fn charged_bytes_count_as_allocation() {
    assert_bounded(|heap| {
        node(heap, 0, None);
        heap.charge(BULK);
    });
}

#[test]
fn a_charge_lasts_until_a_collection_measures_again() {
    let mut heap = Heap::new();
    heap.charge(usize::MAX);
    heap.charge(1);
    assert_eq!(heap.stats().buffer_bytes, usize::MAX);
    heap.safepoint();
    assert_eq!((heap.stats().buffer_bytes, heap.stats().collections), (0, 1));
}

#[test]
fn reserve_fails_only_if_a_collection_cannot_make_room() {
    let limit = 3 * BULK;
    let mut heap = Heap::with_config(Config::new().soft_limit(limit));
    let bulky = heap.alloc(String::with_capacity(2 * BULK));
    let requested = 2 * BULK;
    assert_eq!(
        heap.reserve_with(requested, &bulky),
        Err(Error::SoftLimitExceeded { requested, limit })
    );
    assert_eq!(heap.reserve(requested), Ok(()));
    assert!(!heap.contains(bulky));
}
