//! Roots and guards that are forgotten, outlive their heap, or turn up in the wrong place.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Mutex, RwLock};
use std::{mem, thread};

use lma_gc::{Config, Error, Heap, Managed, Root};

use crate::{KIB, Ledger, Node, Witness, intact_len, list, metered};

#[test]
fn forgotten_roots_and_loans_leak_only_their_own_records() {
    let ((mut heap, port), mut ledger) = (metered(Config::new()), Ledger::default());
    let [rooted, lent, in_set, _] = [(); 4].map(|()| heap.alloc(ledger.witness()));
    mem::forget((heap.root(rooted), heap.loan(lent), heap.loan_all(&[in_set])));
    heap.collect();
    assert_eq!(ledger.drops(), [0, 0, 0, 1]);
    drop(heap);
    assert_eq!(ledger.drops(), [1; 4]);
    assert!(port.reading().held <= 4 * KIB, "{:?}", port.reading());
}

#[test]
fn forgotten_guards_hide_nothing_and_stop_nothing() {
    let mut heap = Heap::new();
    let [a, b, c, garbage] = [(); 4].map(|()| list(&heap, 1, None).unwrap());
    let locks = heap.alloc((RefCell::new(a), Mutex::new(b), RwLock::new(c)));
    let (cell, mutex, lock) = &heap[locks];
    mem::forget((cell.borrow_mut(), mutex.lock(), lock.write()));
    heap.collect_with(&locks);
    assert_eq!([a, b, c, garbage].map(|node| heap.contains(node)), [true, true, true, false]);
}

#[test]
fn a_guard_that_is_really_held_makes_a_collection_free_nothing() {
    let mut heap = Heap::with_config(Config::new().soft_limit(KIB));
    let shared = Rc::new(RefCell::new(list(&heap, 10, None)));
    let holder = heap.alloc(Rc::clone(&shared));
    list(&heap, 100, None);

    let guard = shared.borrow_mut();
    assert!(matches!(heap.reserve_with(0, &holder), Err(Error::Unreadable { .. })));
    assert_eq!((heap.stats().live_objects, heap.stats().abandoned_collections), (111, 1));
    drop(guard);
    assert_eq!(heap.reserve_with(0, &holder), Ok(()));
    assert_eq!(intact_len(&heap, *shared.borrow()), 10);
}

#[test]
fn roots_and_loans_outlive_their_heap_and_then_return_their_memory() {
    let (heap, port) = metered(Config::new());
    let node = list(&heap, 1, None).unwrap();
    let roots: Vec<_> = (0..1000).map(|_| heap.root(node)).collect();
    let set = heap.loan_all(&[node; 100]);
    drop(heap);
    assert!(roots.clone().iter().all(|root| root.gc() == node));
    assert_eq!(set.iter().filter(|loan| loan.gc() == node).count(), 100);
    thread::spawn(|| drop((roots, set))).join().unwrap();
    assert_eq!((port.reading().held, port.reading().breaches), (0, 0));
}

#[test]
fn another_heap_refuses_roots_and_loans_even_if_their_bits_would_fit() {
    // With one bit of generation, every heap issues the same handles.
    let populate = || {
        let heap = Heap::with_config(Config::new().generation_bits(1));
        let node = list(&heap, 1, None).unwrap();
        (heap.root(node), heap.loan(node), heap)
    };
    let refuses = |(own, _, heap): &(Root<Node>, _, Heap), root: &Root<Node>, loan| {
        assert_eq!(own.gc(), root.gc());
        let errors = [heap.get(root).err(), heap.get(loan).err(), heap.try_root(root).err()];
        assert!(errors.iter().all(|error| matches!(error, Some(Error::WrongHeap { .. }))));
        assert!(heap.contains(own) && !heap.contains(root) && heap.try_loan(root).is_err());
    };
    let (root, loan, heap) = populate();
    refuses(&populate(), &root, &loan);
    drop(heap);
    refuses(&populate(), &root, &loan);
}

#[test]
fn roots_are_cloned_and_dropped_on_other_threads_during_collections() {
    let mut heap = Heap::new();
    let kept = heap.root(list(&heap, 10, None).unwrap());
    thread::scope(|scope| {
        for _ in 0..50 {
            let root = |_| heap.root(list(&heap, 1, None).unwrap());
            let (roots, kept): (Vec<_>, _) = ((0..200).map(root).collect(), &kept);
            scope.spawn(move || roots.into_iter().for_each(|it| drop((it.clone(), kept.clone()))));
            heap.collect();
        }
    });
    heap.collect();
    assert_eq!((heap.stats().roots, heap.verify().unwrap().live_objects), (1, 10));
}

#[test]
fn the_record_of_a_dropped_root_is_used_again() {
    let (heap, port) = metered(Config::new());
    let node = list(&heap, 1, None).unwrap();
    let _first = heap.root(node);
    let before = port.reading();
    (0..10_000).for_each(|_| drop(heap.root(node)));
    assert_eq!((port.reading(), heap.stats().roots), (before, 1));
}

/// An object whose destructor drops a root, and leaves a clone of it in `heirs` if it has any.
#[derive(Managed)]
struct Owner {
    #[managed(skip)]
    root: Root<Witness>,
    #[managed(skip)]
    heirs: Option<Rc<RefCell<Vec<Root<Witness>>>>>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.heirs.iter().for_each(|heirs| heirs.borrow_mut().push(self.root.clone()));
    }
}

#[test]
fn destructors_drop_and_clone_roots() {
    let ((mut heap, port), mut ledger) = (metered(Config::new()), Ledger::default());
    let heirs = Rc::default();
    let mut own = |heap: &Heap, heirs| {
        heap.alloc(Owner { root: heap.root(heap.alloc(ledger.witness())), heirs });
    };
    (0..300).for_each(|index| own(&heap, (index == 0).then(|| Rc::clone(&heirs))));
    heap.collect();
    assert_eq!((heap.stats().live_objects, heap.stats().roots), (300, 1));
    heap.collect();
    assert!(heap.stats().live_objects == 1 && heap.contains(&heirs.borrow()[0]));

    (0..300).for_each(|_| own(&heap, None));
    drop((heap, heirs));
    assert_eq!((ledger.drops(), port.reading().held), (vec![1; 600], 0));
}
