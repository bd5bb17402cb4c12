//! What keeps objects alive: roots, loans and the extra roots of a call.

use std::any::type_name;

use lma_gc::{Config, Error, Heap};

use crate::{Node, node};

#[test]
fn a_root_holds_until_its_last_clone_is_dropped() {
    let mut heap = Heap::new();
    let tail = node(&heap, 2, None);
    let root = heap.root(node(&heap, 1, Some(tail)));
    let clone = root.clone();
    drop(root);
    heap.collect();
    assert_eq!((heap[clone.gc()].value, heap[tail].value, heap.stats().roots), (1, 2, 1));
    drop(clone);
    heap.collect();
    assert_eq!((heap.stats().live_objects, heap.stats().roots), (0, 0));
}

#[test]
fn a_loan_keeps_its_object_at_one_address() {
    let mut heap = Heap::new();
    let tail = node(&heap, 2, None);
    let loan = heap.loan(node(&heap, 1, Some(tail)));
    heap.collect();
    // SAFETY: the object is on loan, and nothing borrows it.
    unsafe { (*loan.as_ptr()).value = 7 };
    assert_eq!(heap[&loan], Node { next: Some(tail), value: 7 });
    assert!(heap.contains(tail));
    drop(loan);
    heap.collect();
    assert_eq!(heap.stats().live_objects, 0);
}

#[test]
fn a_set_lends_all_of_its_objects_or_none() {
    let mut heap = Heap::new();
    let [a, b, dead] = [1, 2, 3].map(|value| node(&heap, value, None));
    let set = heap.loan_all(&[b, a]);
    heap.collect();
    assert_eq!(Vec::from_iter(set.iter().map(|loan| heap[&loan].value)), [2, 1]);
    drop(set);
    assert!(heap.try_loan_all(&[a, dead, b]).is_err());
    assert_eq!(heap.stats().loans, 0);
}

#[test]
fn another_heap_refuses_a_root_or_loan() {
    let (home, other) = (Heap::new(), Heap::new());
    let (root, loan) = (home.root(node(&home, 1, None)), home.loan(node(&home, 2, None)));
    let _own = other.root(node(&other, 3, None));
    let wrong = Err(Error::WrongHeap { type_name: type_name::<Node>() });
    assert_eq!([other.get(&root), other.get(&loan)], [wrong; 2]);
    drop(home);
    assert_eq!(other.get(&root), wrong);
}

#[test]
fn extra_roots_count_for_one_call_only() {
    let calls: [fn(&mut Heap, &dyn lma_gc::Trace); 3] = [
        |heap, roots| heap.collect_with(roots),
        |heap, roots| heap.safepoint_with(roots),
        |heap, roots| heap.reserve_with(0, roots).unwrap(),
    ];
    for call in calls {
        let mut heap = Heap::with_config(Config::new().stress(true));
        let [a, b, lost] = [1, 2, 3].map(|value| node(&heap, value, None));
        call(&mut heap, &(a, &vec![Some(b)]));
        assert_eq!([a, b, lost].map(|gc| heap.contains(gc)), [true, true, false]);
        call(&mut heap, &());
        assert_eq!(heap.stats().live_objects, 0);
    }
}
