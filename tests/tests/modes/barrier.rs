//! An object that the program moves behind the marker's back survives, by each path and at each
//! slice.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use lma_gc::{AtomicGc, Ephemeron, FitsIn, Gc, Heap, Managed, Object, Root, Sharing, WeakMap};
use lma_tests::both_layouts;

use crate::{Link, Node, assert_list, list, step};

/// For each number of slices up to the end of the marking, runs that many on a new heap. Then
/// `store` makes the holder the only way to a list that nothing marked leads to.
#[track_caller]
pub fn check_in<S: Sharing, H>(
    new_heap: impl Fn() -> Heap<S>,
    hold: impl Fn(&Heap<S>) -> H,
    store: impl Fn(&mut Heap<S>, &mut H, Link),
) where
    Node: FitsIn<S>,
{
    for slices in 0.. {
        let mut heap = new_heap();
        let mut holder = hold(&heap);
        // It keeps the marking going after the holder has been scanned.
        let _ballast = heap.root(list(&heap, 20));
        let (weak, garbage) = (list(&heap, 2).downgrade(), list(&heap, 1));
        (0..slices).for_each(|_| _ = step(&mut heap));
        let Some(hidden) = heap.upgrade(weak) else {
            return assert!(slices > 5, "the marking took only {slices} slices");
        };
        store(&mut heap, &mut holder, Some(hidden));
        heap.verify().unwrap();
        while !step(&mut heap) {}
        assert!(heap.contains(hidden), "it was lost after {slices} slices");
        assert_list(&heap, hidden, 2);
        assert!(!heap.contains(garbage));
        heap.verify().unwrap();
    }
}

#[track_caller]
fn check_object<T: Object + ?Sized>(
    alloc: impl Fn(&Heap) -> Gc<T>,
    store: impl Fn(&mut Heap, Gc<T>, Link),
) {
    check_in(Heap::new, |heap| heap.root(alloc(heap)), |heap, it, link| store(heap, it.gc(), link));
}

#[track_caller]
fn check<T: Managed + Default>(store: impl Fn(&mut Heap, Gc<T>, Link)) {
    check_object(|heap| heap.alloc(T::default()), store);
}

#[track_caller]
fn check_slice<T: Managed + Default>(len: usize, store: impl Fn(&mut Heap, Gc<[T]>, Link)) {
    check_object(|heap| heap.alloc_slice_from_fn(len, |_| T::default()), store);
}

#[test]
fn index() {
    check::<Vec<Link>>(|heap, holder, link| heap[holder].push(link));
    check_slice(10_000, |heap, holder, link| heap[holder][0] = link);
}

both_layouts! { views
    [#[derive(Default)] struct Holder { count: u64, link: Link }]

    #[test]
    fn setter() {
        check::<Holder>(|heap, holder, link| heap.view_mut(holder).set_link(link));
    }
}

#[test]
fn slice_mut() {
    for (len, at) in [(100, 99), (10_000, 0), (10_000, 9_999)] {
        check_slice(len, |heap, holder, link| heap.slice_mut(holder, at..=at).unwrap()[0] = link);
    }
}

#[test]
fn slice_of_cells() {
    check_slice::<Cell<Link>>(10_000, |heap, holder, link| {
        heap.slice(holder, 17..18).unwrap()[0].set(link);
    });
}

#[test]
fn cell() {
    check::<Cell<Link>>(|heap, holder, link| heap[holder].set(link));
    check::<RefCell<Link>>(|heap, holder, link| _ = heap[holder].replace(link));
    check::<Mutex<Link>>(|heap, holder, link| *heap[holder].lock().unwrap() = link);
}

#[test]
fn atomic() {
    check::<AtomicGc<Node>>(|heap, holder, link| heap[holder].store(link));
}

#[test]
fn shared_pointer() {
    let hold = |heap: &Heap| {
        let shared = Rc::<Cell<Link>>::default();
        (heap.root(heap.alloc(shared.clone())), shared)
    };
    check_in(Heap::new, hold, |_, (_, shared), link| shared.set(link));
}

#[test]
fn new_object() {
    check::<Option<Gc<Arc<Link>>>>(|heap, holder, link| {
        heap[holder] = Some(heap.alloc(Arc::new(link)));
    });
}

#[test]
fn value_of_a_weak_map_or_an_ephemeron() {
    check::<WeakMap<Node, Link>>(|heap, map, link| {
        let key = heap.iter::<Node>().find(|&node| heap[node].value == 19);
        heap[map].insert(key.expect("the ballast has a head"), link);
    });
    check::<Option<Ephemeron<Node, Link>>>(|heap, holder, link| {
        let key = heap.iter::<Node>().find(|&node| heap[node].value == 2);
        heap[holder] = Some(Ephemeron::new(key.expect("the ballast has a tail"), link));
    });
}

#[test]
fn new_root() {
    let hold = |_: &Heap| None::<Root<Node>>;
    check_in(Heap::new, hold, |heap, root, link| *root = link.map(|it| heap.root(it)));
}

#[test]
fn new_loan() {
    check_in(Heap::new, |_| None, |heap, loan, link| *loan = link.map(|it| heap.loan(it)));
}

#[test]
fn store_through_a_loan() {
    for ends_at_once in [false, true] {
        let hold = |heap: &Heap| {
            let holder = heap.alloc::<Link>(None);
            (heap.root(holder), Some(heap.loan(holder)))
        };
        check_in(Heap::new, hold, |_, (_, loan), link| {
            // SAFETY: the object is lent, and nothing borrows it.
            unsafe { loan.as_ref().unwrap().as_ptr().write(link) };
            loan.take_if(|_| ends_at_once);
        });
    }
}

#[test]
fn store_into_a_packed_page() {
    let new_heap = || {
        let mut heap = Heap::new();
        let holders = Vec::from_iter((0..200).map(|_| heap.alloc::<Link>(None)));
        assert_eq!(heap.compact_with(&holders[150]).unwrap().moved_objects.min(1), 1);
        heap
    };
    let hold = |heap: &Heap| heap.root(heap.iter::<Link>().next().unwrap());
    check_in(new_heap, hold, |heap, holder, link| heap[holder.gc()] = link);
}

#[test]
fn further_root_of_the_later_slices_only() {
    let mut heap = Heap::new();
    let (_ballast, late) = (heap.root(list(&heap, 500)), list(&heap, 300));
    (0..15).for_each(|_| assert!(!step(&mut heap)));
    while !heap.collect_for_with(std::time::Duration::ZERO, &late) {}
    assert_list(&heap, late, 300);
}

#[test]
fn store_during_the_sweep_is_seen_by_the_next_young_collection() {
    let mut heap = Heap::new();
    let holder = heap.root(heap.alloc::<Link>(None));
    list(&heap, 20_000);
    crate::finish_marking(&mut heap);
    let (young, garbage) = (list(&heap, 2), list(&heap, 1));
    heap[&holder] = Some(young);
    assert!(crate::finish(&mut heap) > 1);
    heap.collect_young();
    assert_eq!(heap.stats().young_collections, 1);
    assert_list(&heap, young, 2);
    assert!(!heap.contains(garbage));
}
