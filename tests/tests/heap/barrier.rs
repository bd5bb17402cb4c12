//! Each way to store a handle in an old object is seen by a young collection.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use lma_gc::{AtomicGc, Gc, Heap, Managed, Object, Trace, Tracer};
use lma_tests::both_layouts;

use crate::{Node, node};

type Link = Option<Gc<Node>>;

/// Has `store` make `holder` the only way to a new node, after each kind of collection.
#[track_caller]
fn check_in<T: Object + ?Sized>(
    mut heap: Heap,
    holder: Gc<T>,
    mut store: impl FnMut(&mut Heap, Gc<T>, Link),
) {
    // Behind another object, so that nothing rests on how roots are scanned.
    let _root = heap.root(heap.alloc(holder));
    for age in [Heap::collect_young, Heap::collect, |_: &mut Heap| ()] {
        age(&mut heap);
        let (young, garbage) = (node(&heap, 1, Some(node(&heap, 2, None))), node(&heap, 3, None));
        store(&mut heap, holder, Some(young));
        let before = heap.stats().young_collections;
        heap.collect_young();
        assert_eq!(heap.stats().young_collections, before + 1);
        assert_eq!(heap.get(young).map(|young| heap[young.next.unwrap()].value), Ok(2));
        assert!(!heap.contains(garbage));
    }
}

#[track_caller]
fn check<T: Managed>(holder: T, store: impl FnMut(&mut Heap, Gc<T>, Link)) {
    let heap = Heap::new();
    let holder = heap.alloc(holder);
    check_in(heap, holder, store);
}

#[track_caller]
fn check_slice<T: Managed + Default>(len: usize, store: impl FnMut(&mut Heap, Gc<[T]>, Link)) {
    let heap = Heap::new();
    let holder = heap.alloc_slice_from_fn(len, |_| T::default());
    check_in(heap, holder, store);
}

#[test]
fn index() {
    check(None, |heap, holder, link| heap[holder] = link);
    check(Vec::new(), |heap, holder, link| heap[holder].push(link));
}

#[test]
fn get_mut() {
    check(None, |heap, holder, link| *heap.get_mut(holder).unwrap() = link);
}

#[test]
fn get_pair_mut_first() {
    check(None, |heap, holder, link| *heap.get_pair_mut(holder, heap.alloc(0u8)).unwrap().0 = link);
}

#[test]
fn get_pair_mut_second() {
    check(None, |heap, holder, link| *heap.get_pair_mut(heap.alloc(0u8), holder).unwrap().1 = link);
}

#[test]
fn slice_mut() {
    for (len, at) in [(1, 0), (100, 99), (20_000, 0), (20_000, 12_345), (20_000, 19_999)] {
        check_slice(len, |heap, holder, link| heap.slice_mut(holder, at..=at).unwrap()[0] = link);
    }
}

both_layouts! { views
    [struct Holder { count: u64, link: Link } struct Shelf { count: u64, link: Cell<Link> }]

    fn holder() -> Holder {
        Holder { count: 0, link: None }
    }

    #[test]
    fn setter() {
        check(holder(), |heap, holder, link| heap.view_mut(holder).set_link(link));
    }

    #[test]
    fn mutable_field() {
        check(holder(), |heap, holder, link| *heap.try_view_mut(holder).unwrap().link_mut() = link);
    }

    #[test]
    fn into_fields() {
        check(holder(), |heap, holder, link| *heap.view_mut(holder).into_fields().link = link);
    }

    #[test]
    fn cell_in_a_shared_view() {
        let shelf = || Shelf { count: 0, link: Cell::new(None) };
        check(shelf(), |heap, shelf, link| heap.view(shelf).link().set(link));
        check(shelf(), |heap, shelf, link| heap.try_view(shelf).unwrap().link().set(link));
    }
}

#[test]
fn cells_and_locks() {
    check(Cell::new(None), |heap, holder, link| heap[holder].set(link));
    check(Cell::new(None), |heap, holder, link| heap.get(holder).unwrap().set(link));
    check(RefCell::new(None), |heap, holder, link| *heap[holder].borrow_mut() = link);
    check(Mutex::new(None), |heap, holder, link| *heap[holder].lock().unwrap() = link);
    check(RwLock::new(None), |heap, holder, link| *heap[holder].write().unwrap() = link);
    check_slice(3, |heap, holder: Gc<[Cell<Link>]>, link| heap[holder][2].set(link));
}

#[test]
fn cells_that_are_set_once() {
    check(<[OnceCell<Link>; 3]>::default(), |heap, holder, link| {
        assert!(heap[holder].iter().any(|cell| cell.set(link).is_ok()));
    });
    check(<[OnceLock<Link>; 3]>::default(), |heap, holder, link| {
        assert!(heap[holder].iter().any(|cell| cell.set(link).is_ok()));
    });
}

#[test]
fn atomic() {
    check(AtomicGc::default(), |heap, holder, link| heap[holder].store(link));
}

/// Hides a `T` from the constants that say whether a type has cells, so that only a scan finds one.
#[derive(Managed, Default)]
struct Deep<T>(Box<Deeper<T>>);

#[derive(Managed, Default)]
struct Deeper<T>(Box<Deepest<T>>);

#[derive(Managed, Default)]
struct Deepest<T>(T);

impl<T> Deep<T> {
    fn get(&self) -> &T {
        &self.0.0.0
    }
}

#[test]
fn deeply_nested_cell() {
    check(Deep::<Cell<Link>>::default(), |heap, holder, link| heap[holder].get().set(link));
}

#[test]
fn deeply_nested_lock() {
    check(Deep::<RefCell<Link>>::default(), |heap, holder, link| {
        _ = heap[holder].get().replace(link)
    });
}

#[test]
fn deeply_nested_atomic() {
    check(Deep::<AtomicGc<Node>>::default(), |heap, holder, link| heap[holder].get().store(link));
}

#[test]
fn deeply_nested_cell_that_is_set_once() {
    check(Deep::<[OnceCell<Link>; 3]>::default(), |heap, holder, link| {
        assert!(heap[holder].get().iter().any(|cell| cell.set(link).is_ok()));
    });
}

#[test]
fn deeply_nested_cell_that_an_old_object_gains() {
    let mut heap = Heap::new();
    let holder = heap.alloc(Vec::<Deep<Cell<Link>>>::new());
    heap.collect_with(&holder);
    heap[holder].push(Deep::default());
    check_in(heap, holder, |heap, holder, link| heap[holder][0].get().set(link));
}

#[test]
fn rc() {
    let shared = Rc::new(Cell::new(None));
    check(shared.clone(), |_, _, link| shared.set(link));
}

#[test]
fn rc_that_has_one_owner_at_each_collection() {
    let shared = Rc::new(Cell::new(None));
    let weak = Rc::downgrade(&shared);
    check(shared, |_, _, link| weak.upgrade().unwrap().set(link));
}

#[test]
fn rc_that_an_earlier_holder_shared() {
    let (mut heap, shared) = (Heap::new(), Rc::new(Cell::new(None)));
    // The scanner reads the contents once, for this one, which then lets go of them.
    let first = heap.root(heap.alloc(Some(shared.clone())));
    let second = heap.alloc((0u8, shared.clone()));
    heap.collect_with(&second);
    heap[&first] = None;
    check_in(heap, second, |_, _, link| shared.set(link));
}

#[test]
fn arc() {
    let shared = Arc::new(AtomicGc::default());
    check(shared.clone(), |_, _, link| shared.store(link));
}

#[test]
fn static_reference() {
    static SLOT: AtomicGc<Node> = AtomicGc::new(None);
    check(&SLOT, |_, _, link| SLOT.store(link));
}

#[test]
fn hand_written_scanner() {
    /// It shows the tracer neither its pointer nor its cell.
    struct Elsewhere(Rc<Cell<Link>>);

    impl Trace for Elsewhere {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            self.0.get().trace(tracer);
        }
    }

    #[derive(Managed)]
    struct Holder(#[managed(trace)] Elsewhere);

    let shared = Rc::<Cell<Link>>::default();
    check(Holder(Elsewhere(shared.clone())), |_, _, link| shared.set(link));
}

#[test]
fn loan_that_begins_and_ends_between_collections() {
    // SAFETY: the object is lent, and nothing borrows it.
    check(None, |heap, holder, link| unsafe { heap.loan(holder).as_ptr().write(link) });
}

#[test]
fn loan_that_ends_just_before_the_collection() {
    let mut heap = Heap::new();
    let holder = heap.alloc::<Link>(None);
    let loan = heap.loan(holder);
    heap.collect();
    let young = node(&heap, 1, None);
    // SAFETY: the object is lent, and nothing borrows it.
    unsafe { loan.as_ptr().write(Some(young)) };
    drop(loan);
    heap.collect_young_with(&holder);
    assert!(heap.contains(young));
}

#[test]
fn loan_that_lasts() {
    let heap = Heap::new();
    let loan = heap.loan(heap.alloc::<Link>(None));
    // SAFETY: the object is lent, and nothing borrows it.
    check_in(heap, loan.gc(), |_, _, link| unsafe { loan.as_ptr().write(link) });
}

#[test]
fn every_recorded_object_of_many_pages_is_scanned_and_no_old_one_is_freed() {
    let mut heap = Heap::new();
    let holders = Vec::from_iter((0..5000).map(|_| node(&heap, 0, None)));
    heap.collect_with(&holders);
    for &holder in holders.iter().step_by(7) {
        heap[holder].next = Some(node(&heap, 1, None));
    }
    heap.collect_young();
    assert_eq!(heap.stats().live_objects, 5000 + 5000usize.div_ceil(7));
}
