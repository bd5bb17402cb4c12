//! The limit that `reserve` enforces, on objects and the buffers that they own.

use std::cell::RefCell;
use std::rc::Rc;

use lma_gc::{Config, Error, Heap, Managed};

use crate::{KIB, Link, MIB, Node, intact_len, list, text};

fn limited() -> Heap {
    Heap::with_config(Config::new().soft_limit(MIB).quota(2 * MIB))
}

#[derive(Managed)]
#[managed(split)]
struct Document {
    link: Link,
    body: String,
}

#[test]
fn a_script_that_hits_the_limit_builds_its_error_and_carries_on() {
    let mut heap = limited();
    for _ in 0..3 {
        let mut data = None;
        let refusal = loop {
            match heap.reserve_with(0, &data) {
                Ok(()) => data = list(&heap, 100, data),
                Err(refusal) => break refusal,
            }
        };
        assert_eq!(refusal, Error::SoftLimitExceeded { requested: 0, limit: MIB });
        assert!((MIB * 2 / 3..MIB).contains(&heap.stats().object_bytes), "{heap:?}");

        let error = heap.alloc_str(&refusal.to_string());
        assert_eq!(heap.reserve_with(100 * KIB, &error), Ok(()));
        assert!(heap[error].contains("soft limit"));
    }
}

#[test]
fn allocation_goes_on_past_the_limit_in_linear_time() {
    let mut heap = Heap::with_config(Config::new().soft_limit(64 * KIB));
    let mut head = None;
    for value in 0..20_000 {
        head = Some(heap.alloc(Node { next: head, value }));
        heap.safepoint_with(&head);
    }
    assert_eq!(intact_len(&heap, head), 20_000);
    assert!(heap.stats().collections < 60, "{heap:?}");
}

#[test]
fn buffers_count_for_the_soft_limit_and_not_for_the_quota() {
    let mut heap = limited();
    let document = heap.alloc(Document { link: None, body: text(3 * MIB) });
    assert!(heap.stats().buffer_bytes == 3 * MIB && heap.stats().held_bytes() < MIB);
    assert!(matches!(heap.reserve_with(0, &document), Err(Error::SoftLimitExceeded { .. })));
    heap.view_mut(document).set_body(String::new());
    assert_eq!(heap.reserve_with(0, &document), Ok(()));
}

#[test]
fn charged_growth_counts_until_a_collection_measures_it() {
    let mut heap = limited();
    let bytes = heap.alloc(Vec::<u8>::new());
    heap[bytes].reserve_exact(2 * MIB);
    heap.charge(2 * MIB);
    assert!(heap.reserve_with(0, &bytes).is_err());

    heap[bytes] = Vec::new();
    heap.charge(usize::MAX);
    assert_eq!(heap.reserve_with(0, &bytes), Ok(()));
    assert_eq!(heap.stats().buffer_bytes, 0);
}

#[test]
fn garbage_that_grows_after_its_birth_brings_on_collections() {
    let mut heap = limited();
    for _ in 0..2000 {
        let bytes = heap.alloc(Vec::<u8>::new());
        heap[bytes].reserve_exact(10 * KIB);
        heap.safepoint();
        assert!(heap.stats().live_objects * 10 * KIB <= MIB, "{heap:?}");
    }
}

#[test]
fn a_buffer_behind_a_cell_in_a_split_object_is_measured_again() {
    #[derive(Managed)]
    #[managed(split)]
    struct Log {
        link: Link,
        lines: RefCell<String>,
    }

    let mut heap = limited();
    let log = heap.alloc(Log { link: None, lines: RefCell::default() });
    heap.collect_with(&log);
    heap.view(log).lines().replace(text(2 * MIB));
    heap.collect_with(&log);
    assert_eq!(heap.stats().buffer_bytes, 2 * MIB);
}

#[test]
fn an_abandoned_collection_does_not_hide_buffers_from_the_next() {
    let mut heap = limited();
    let document = heap.alloc(Document { link: None, body: text(2 * MIB) });
    let shared = Rc::new(RefCell::new(Some(document)));
    let holder = heap.alloc(Rc::clone(&shared));
    let guard = shared.borrow_mut();
    heap.collect_with(&holder);
    drop(guard);
    heap.collect_with(&holder);
    let stats = heap.stats();
    assert!(stats.abandoned_collections == 1 && stats.buffer_bytes >= 2 * MIB, "{stats:?}");
}
