//! Stores into old objects by the least obvious ways, and locks that are really held.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use lma_gc::{Gc, Heap, Managed};
use lma_tests::panic_message;

use crate::Custom;

#[derive(Managed, Default)]
struct Slot(Cell<Option<Gc<str>>>);

/// Makes `holder` old, and then has `store` put a young object in it, twice over.
#[track_caller]
fn check_store_is_seen<T: Managed + lma_gc::Unsplit>(holder: T, store: impl Fn(&T, Gc<str>)) {
    let mut heap = Heap::new();
    let holder = heap.root(heap.alloc(holder));
    heap.collect();
    for _ in 0..2 {
        heap.collect_young();
        let young = heap.alloc_str("young");
        store(&heap[&holder], young);
        heap.collect_young();
        assert!(heap.contains(young));
    }
}

#[test]
fn a_cell_that_no_constant_knows_of_is_rescanned() {
    #[derive(Managed)]
    struct Hidden(Vec<Slot>);

    check_store_is_seen(Hidden(vec![Slot::default()]), |hidden, young| {
        hidden.0[0].0.set(Some(young));
    });
}

#[test]
fn sharing_that_appears_after_the_first_scan_is_rescanned() {
    let outside = Rc::new(Slot::default());
    check_store_is_seen(OnceCell::<Rc<Slot>>::new(), |cell, young| {
        cell.get_or_init(|| outside.clone());
        outside.0.set(Some(young));
    });
}

#[test]
fn the_only_rc_is_rescanned_in_case_a_weak_one_writes() {
    let mut heap = Heap::new();
    let shared = Rc::new(Slot::default());
    let weak = Rc::downgrade(&shared);
    let _holder = heap.root(heap.alloc(shared));
    heap.collect();
    let young = heap.alloc_str("young");
    weak.upgrade().unwrap().0.set(Some(young));
    heap.collect_young();
    assert!(heap.contains(young));
}

#[test]
fn a_guard_behind_a_borrowed_cow_is_not_taken_for_a_forgotten_one() {
    let mut heap = Heap::new();
    let cells: &'static [_] = vec![RefCell::new(vec![heap.alloc_str("held")])].leak();
    let _holder = heap.root(heap.alloc(Cow::Borrowed(cells)));
    let _guard = cells[0].borrow_mut();
    heap.collect();
    assert_eq!(heap.stats().abandoned_collections, 1);
}

#[test]
fn a_panic_that_a_scanner_swallows_still_abandons_the_marking() {
    let mut heap = Heap::new();
    let behind_the_panic = heap.alloc_str("kept");
    let value = (Custom::new(|_| panic!("midway")), behind_the_panic);
    heap.collect_with(&crate::Scanner(|tracer| {
        assert_eq!(panic_message(|| lma_gc::Trace::trace(&value, tracer)), "midway");
    }));
    assert!(heap.contains(behind_the_panic));
    assert_eq!(heap.stats().abandoned_collections, 1);
}
