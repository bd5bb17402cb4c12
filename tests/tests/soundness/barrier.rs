//! Stores into old objects by the least obvious ways, and locks that are really held.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use lma_gc::{Gc, Heap, Managed};
use lma_tests::panic_message;

use crate::Custom;

#[derive(Managed, Default)]
struct Slot(Cell<Option<Gc<str>>>);

#[track_caller]
fn assert_store_is_seen(heap: &mut Heap, store: impl FnOnce(&Heap, Gc<str>)) {
    let young = heap.alloc_str("young");
    store(heap, young);
    heap.collect_young();
    assert!(heap.contains(young));
}

#[test]
fn a_cell_that_no_constant_knows_of_is_rescanned() {
    #[derive(Managed)]
    struct Hidden(Vec<Slot>);

    let mut heap = Heap::new();
    let holder = heap.root(heap.alloc(Hidden(vec![Slot::default()])));
    heap.collect();
    assert_store_is_seen(&mut heap, |heap, young| heap[&holder].0[0].0.set(Some(young)));
}

#[test]
fn sharing_that_appears_after_the_first_scan_is_rescanned() {
    let mut heap = Heap::new();
    let holder = heap.root(heap.alloc(OnceCell::<Rc<Slot>>::new()));
    heap.collect();
    let outside = heap[&holder].get_or_init(Rc::default).clone();
    heap.collect_young();
    assert_store_is_seen(&mut heap, |_, young| outside.0.set(Some(young)));
}

#[test]
fn the_only_rc_is_rescanned_in_case_a_weak_one_writes() {
    let mut heap = Heap::new();
    let shared = Rc::new(Slot::default());
    let weak = Rc::downgrade(&shared);
    let _holder = heap.root(heap.alloc(shared));
    heap.collect();
    assert_store_is_seen(&mut heap, |_, young| weak.upgrade().unwrap().0.set(Some(young)));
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
