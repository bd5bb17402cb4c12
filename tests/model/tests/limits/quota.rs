//! The hard limit, and requests that no limit could allow.

use std::thread;

use lma_gc::{Config, Error, Heap, MAX_ALIGN, MAX_OBJECT_BYTES, Managed};

use crate::{KIB, Ledger, MIB, Node, fill, intact_len, list, metered, text, thin_out};

#[test]
fn a_quota_is_never_passed_and_goes_mostly_to_objects() {
    for quota in [0, 1, 1000, 4 * KIB, 10_001, 64 * KIB, 333_333, 2 * MIB] {
        let (mut heap, port) = metered(Config::new().quota(quota));
        let head = fill(&heap);
        let refusal = heap.try_alloc(Node { next: head, value: 0 }).unwrap_err().error;
        assert!(matches!(refusal, Error::QuotaExceeded { quota: it, .. } if it == quota));
        let (stats, reading) = (heap.stats(), port.reading());
        assert!(reading.peak <= quota && stats.held_bytes() == reading.held, "{reading:?}");
        assert!(stats.object_bytes + 4 * KIB > quota / 2, "{quota}: {stats:?}");
        assert_eq!(intact_len(&heap, head), heap.verify().unwrap().live_objects);
    }
}

#[test]
fn objects_metadata_and_reserves_are_each_counted_once() {
    let (mut heap, port) = metered(Config::new());
    let balanced = |heap: &Heap| {
        assert_eq!(heap.stats().held_bytes(), port.reading().held);
        heap.stats()
    };
    let head = list(&heap, 1000, None);
    let built = balanced(&heap);
    assert_eq!(built.object_bytes, 1000 * size_of::<Node>());

    let roots: Vec<_> = (0..1000).map(|_| heap.root(head.unwrap())).collect();
    let rooted = balanced(&heap);
    assert_eq!(rooted.object_bytes, built.object_bytes);
    assert!(rooted.metadata_bytes >= built.metadata_bytes + 1000 * size_of::<u64>());

    thin_out(&mut heap, head, 2);
    heap.collect();
    let thinned = balanced(&heap);
    assert_eq!(thinned.object_bytes, 500 * size_of::<Node>());
    assert!(thinned.reserve_bytes >= rooted.reserve_bytes + 500 * size_of::<Node>());

    drop(roots);
    heap.collect();
    let emptied = balanced(&heap);
    assert!(emptied.object_bytes == 0 && emptied.metadata_bytes < built.metadata_bytes);
}

#[test]
fn a_refused_value_comes_back_and_no_closure_runs() {
    let heap = Heap::with_config(Config::new().quota(0));
    let mut ledger = Ledger::default();
    let refused = heap.try_alloc(ledger.witness()).unwrap_err();
    assert_eq!(ledger.drops(), [0]);
    drop(refused.value);
    assert_eq!(ledger.drops(), [1]);
    assert!(heap.try_alloc_cyclic::<Node>(|_| unreachable!()).is_err());
    assert!(heap.try_alloc_slice_from_fn::<u8>(1, |_| unreachable!()).is_err());
}

#[test]
fn roots_and_loans_count_against_the_quota() {
    let (mut heap, port) = metered(Config::new().quota(64 * KIB));
    let node = list(&heap, 1, None).unwrap();
    let roots: Vec<_> = std::iter::from_fn(|| heap.try_root(node).ok()).collect();
    assert!(roots.len() > 1000 && port.reading().peak <= 64 * KIB);
    assert!(matches!(heap.try_loan(node), Err(Error::QuotaExceeded { .. })));
    drop(roots);
    heap.collect_with(&node);
    assert!(heap.try_loan(node).is_ok());
}

#[test]
fn a_root_and_a_loan_fit_when_nearly_all_of_the_quota_is_free() {
    let mut heap = Heap::with_config(Config::new().quota(MIB));
    let head = fill(&heap);
    thin_out(&mut heap, head, 500);
    heap.collect_with(&head);
    assert!(heap.stats().object_bytes < MIB / 100);
    assert_eq!(heap.try_root(head.unwrap()).map(drop), Ok(()));
    assert_eq!(heap.try_loan(head.unwrap()).map(drop), Ok(()));
}

#[test]
fn a_refusal_makes_the_next_safepoint_collect() {
    let mut heap = Heap::with_config(Config::new().quota(MIB));
    heap.alloc_str(&text(300 * KIB));
    assert!(heap.try_alloc_str(&text(800 * KIB)).is_err());
    heap.safepoint();
    assert!(heap.try_alloc_str(&text(800 * KIB)).is_ok());
}

#[test]
fn reserve_fails_only_after_a_full_collection() {
    let mut heap = Heap::with_config(Config::new().quota(MIB));
    let (kept, garbage) = (heap.alloc_str(&text(400 * KIB)), list(&heap, 1, None).unwrap());
    let refusal = Error::QuotaExceeded { requested: 700 * KIB, quota: MIB };
    assert_eq!(heap.reserve_with(700 * KIB, &kept), Err(refusal));
    assert!(heap.contains(kept) && !heap.contains(garbage));
    assert_eq!(heap.reserve(700 * KIB), Ok(()));
    assert!(heap.try_alloc_str(&text(700 * KIB)).is_ok());
}

#[test]
fn absurd_lengths_are_refused_at_once() {
    fn refusal<T: Managed>(heap: &Heap, len: usize) -> Error {
        heap.try_alloc_slice_from_fn::<T>(len, |_| unreachable!()).unwrap_err()
    }
    let (mut heap, port) = metered(Config::new());
    for len in [MAX_OBJECT_BYTES + 1, isize::MAX as usize, usize::MAX / 8 + 2, usize::MAX] {
        for error in [refusal::<()>, refusal::<u8>, refusal::<u64>].map(|of| of(&heap, len)) {
            assert!(matches!(error, Error::TooLarge { .. }), "{len}: {error}");
        }
    }
    assert!(heap.reserve(usize::MAX).is_err());
    assert_eq!(port.reading().requests, 0);

    let (heap, port) = metered(Config::new().quota(MIB));
    assert!(matches!(refusal::<u8>(&heap, MAX_OBJECT_BYTES), Error::QuotaExceeded { .. }));
    assert!(port.reading().peak < 64 * KIB);
}

#[test]
fn alignments_are_met_up_to_the_limit_and_refused_beyond() {
    #[derive(Managed)]
    #[repr(align(0x20_0000))]
    struct Greatest;

    #[derive(Managed)]
    #[repr(align(0x40_0000))]
    struct Absurd;

    let test = || {
        let mut heap = Heap::new();
        let greatest = heap.alloc(Greatest);
        assert_eq!((&raw const heap[greatest]).addr() % MAX_ALIGN, 0);
        let too_large = |error| matches!(error, Error::TooLarge { .. });
        assert!(too_large(heap.try_alloc(Absurd).unwrap_err().error));
        assert!(too_large(heap.try_alloc_slice_from_fn(0, |_| Absurd).unwrap_err()));
        heap.verify().unwrap();
    };
    // Each frame that holds such a value is aligned too.
    thread::Builder::new().stack_size(256 * MIB).spawn(test).unwrap().join().unwrap();
}
