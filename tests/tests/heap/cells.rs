//! Cells and locks that are poisoned, held, or locked for ever.

use std::cell::{Cell, RefCell};
use std::mem::forget;
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock};

use lma_gc::{Error, Gc, Heap, Managed, for_each_handle};
use lma_tests::{assert_scanners_find, panic_message};

use crate::{Node, node};

/// Checks that the cell's target survives, and garbage does not, after `lock` has had the cell.
fn check_scanned_despite<T: Managed>(make: fn(Gc<Node>) -> T, lock: fn(&T)) {
    let mut heap = Heap::new();
    let (target, garbage) = (node(&heap, 1, None), node(&heap, 2, None));
    let root = heap.root(heap.alloc((make(target),)));
    lock(&heap[&root].0);
    heap.collect();
    assert_eq!((heap.contains(target), heap.contains(garbage)), (true, false));
    assert_eq!(heap.verify().unwrap().reachable_objects, 2);
}

fn poison<G>(lock: impl FnOnce() -> G) {
    panic_message(|| {
        let _guard = lock();
        panic!("poison");
    });
}

#[test]
fn poison_is_ignored() {
    check_scanned_despite(Mutex::new, |mutex| poison(|| mutex.lock()));
    check_scanned_despite(RwLock::new, |lock| poison(|| lock.write()));

    let heap = Heap::new();
    let target = node(&heap, 1, None);
    let shared = Arc::new(Mutex::new(target));
    poison(|| shared.lock());
    assert_scanners_find(&shared.clone(), &[target.erase()]);
    assert!(shared.is_poisoned());
}

#[test]
fn a_forgotten_guard_hides_nothing() {
    check_scanned_despite(RefCell::new, |cell| forget(cell.borrow_mut()));
    check_scanned_despite(Mutex::new, |mutex| forget(mutex.lock()));
    check_scanned_despite(RwLock::new, |lock| forget(lock.write()));
    check_scanned_despite(RwLock::new, |lock| forget(lock.read()));
    check_scanned_despite(|gc| Rc::new(RefCell::new(gc)), |cell| forget(cell.borrow_mut()));
}

#[test]
fn a_forgotten_guard_behind_the_only_arc_hides_nothing() {
    check_scanned_despite(|gc| Arc::new(Mutex::new(gc)), |mutex| forget(mutex.lock()));
}

#[test]
fn a_store_through_a_shared_reference_is_seen() {
    let mut heap = Heap::new();
    let shared = Rc::new(Cell::new(None));
    let holder = heap.alloc((Cell::new(None), shared.clone()));
    heap.collect_with(&holder);
    heap[holder].0.set(Some(node(&heap, 1, None)));
    shared.set(Some(node(&heap, 2, None)));
    heap.collect_with(&holder);
    assert_eq!(heap.stats().live_objects, 3);
}

#[test]
fn nothing_is_freed_while_a_shared_cell_is_being_written() {
    let mut heap = Heap::new();
    let (target, garbage) = (node(&heap, 1, None), node(&heap, 2, None));
    let shared = Rc::new(RefCell::new(target));
    let holder = heap.alloc(shared.clone());

    let writing = shared.borrow_mut();
    assert!(matches!(for_each_handle(&shared, drop), Err(Error::Unreadable { .. })));
    heap.collect_with(&holder);
    assert_eq!((heap.stats().live_objects, heap.stats().abandoned_collections), (3, 1));
    drop(writing);

    let _reading = shared.borrow();
    heap.collect_with(&holder);
    assert_eq!((heap.contains(target), heap.contains(garbage)), (true, false));
}

#[test]
fn a_held_lock_without_handles_stops_nothing() {
    #[derive(Managed)]
    struct Settings(Vec<String>);

    #[derive(Managed)]
    struct Logger(Arc<Mutex<String>>, Rc<RefCell<Settings>>, Gc<Node>);

    let mut heap = Heap::new();
    let (text, settings) =
        (Arc::<Mutex<String>>::default(), Rc::new(RefCell::new(Settings(vec![]))));
    let logger = heap.alloc(Logger(text.clone(), settings.clone(), node(&heap, 1, None)));
    let garbage = node(&heap, 2, None);
    let _guards = (text.lock(), settings.borrow_mut());
    heap.collect_with(&logger);
    assert!(!heap.contains(garbage));
}
