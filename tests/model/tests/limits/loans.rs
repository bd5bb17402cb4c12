//! Loans, and loans over sets of objects.

use lma_gc::{Config, Error, Heap, Managed};

use crate::{Link, intact_len, list, metered, stale};

#[test]
fn a_loan_keeps_its_object_alive_and_in_place_until_its_last_clone_goes() {
    let mut heap = Heap::with_config(Config::new().stress(true));
    let loan = heap.loan(heap.alloc_slice(&[1u16, 2, 3]));
    let (gc, pointer, clone) = (loan.gc(), loan.as_ptr(), loan.clone());
    drop(loan);
    for _ in 0..10 {
        (0..100).for_each(|_| _ = heap.alloc_slice(&[0u16; 3]));
        heap.safepoint();
        // SAFETY: the clone keeps the object there, and no reference to it is live.
        unsafe { (*pointer)[2] += 1 };
    }
    assert_eq!((&heap[gc], heap.stats().loans), (&[1, 2, 13][..], 1));
    drop(clone);
    heap.safepoint();
    assert!(!heap.contains(gc));
}

#[test]
fn a_loan_of_a_split_object_gives_both_columns() {
    #[derive(Managed)]
    #[managed(split)]
    struct Body {
        mass: u64,
        next: Link,
    }

    let heap = Heap::new();
    let bodies = [1, 2, 3].map(|mass| heap.alloc(Body { mass, next: None }));
    for body in bodies {
        let view = heap.view(body);
        let columns = [(&raw const *view.next()).addr(), (&raw const *view.mass()).addr()];
        let (typed, erased) = (heap.loan(body), heap.loan(body.erase()));
        let pointers = [
            typed.topology_ptr(),
            typed.payload_ptr(),
            erased.topology_ptr(),
            erased.payload_ptr(),
        ];
        assert_eq!(pointers.map(|pointer| pointer.addr().get()), *[columns; 2].as_flattened());
    }
}

#[test]
fn a_loan_does_not_hold_a_child_that_has_been_unlinked() {
    let mut heap = Heap::new();
    let loan = heap.loan(list(&heap, 3, None).unwrap());
    heap.collect();
    assert_eq!((intact_len(&heap, Some(loan.gc())), heap.stats().loans), (3, 1));
    heap[&loan].next = None;
    heap.collect();
    assert_eq!(heap.stats().live_objects, 1);
}

#[test]
fn a_young_collection_sees_what_was_stored_through_a_loan() {
    let mut heap = Heap::new();
    let holder = list(&heap, 1, None).unwrap();
    for collections_under_loan in 0..3 {
        heap.collect_with(&holder);
        let loan = heap.loan(holder);
        (0..collections_under_loan).for_each(|_| heap.collect_young());
        let young = list(&heap, 3, None);
        // SAFETY: the loan keeps the object there, and no reference to it is live.
        unsafe { (*loan.as_ptr()).next = young };
        drop(loan);
        heap.collect_young_with(&holder);
        assert_eq!(intact_len(&heap, young), 3);
    }
}

#[test]
fn a_set_lends_its_objects_in_order_and_one_loan_can_outlast_it() {
    let mut heap = Heap::new();
    let numbers: Vec<_> = (0..50_000u32).map(|number| heap.alloc(number)).collect();
    let set = heap.loan_all(&numbers);
    heap.collect();
    // SAFETY: the set keeps each object there, and nobody writes.
    assert!(set.iter().map(|loan| unsafe { *loan.as_ptr() }).eq(0..50_000));

    let one = set.iter().nth(7).unwrap();
    drop(set);
    heap.collect();
    assert_eq!((heap[&one], heap.stats().loans, heap.stats().live_objects), (7, 1, 1));
}

#[test]
fn a_set_is_lent_whole_or_not_at_all() {
    let (mut heap, port) = metered(Config::new());
    let (stale, node) = (stale(&mut heap), list(&heap, 1, None).unwrap());
    assert!(matches!(heap.try_loan_all(&[node, stale, node]), Err(Error::Stale { .. })));
    port.refuse(0..usize::MAX);
    assert!(matches!(heap.try_loan_all(&[node; 10_000]), Err(Error::OutOfMemory { .. })));
    assert_eq!(heap.stats().loans, 0);
    heap.collect();
    assert!(!heap.contains(node));
}

/// Reads that AddressSanitizer has to report. `.ci/asan` runs each, and fails if it does not.
#[cfg(lma_asan)]
mod canary {
    use lma_gc::Heap;

    fn read_after_the_loan(page_survives: bool) {
        let mut heap = Heap::new();
        let neighbour = page_survives.then(|| heap.alloc(1u64));
        let pointer = heap.loan(heap.alloc(2u64)).as_ptr();
        heap.collect_with(&neighbour);
        // SAFETY: none: the slot has been freed, and the sanitizer stops the process here.
        unsafe { pointer.read_volatile() };
    }

    #[test]
    #[ignore = "it ends the process"]
    fn freed_slot() {
        read_after_the_loan(true);
    }

    #[test]
    #[ignore = "it ends the process"]
    fn freed_page() {
        read_after_the_loan(false);
    }
}
