//! Scanners, destructors and constructors that panic.

use std::cell::Cell;
use std::rc::Rc;

use lma_gc::{Config, Error, Gc, Heap, Managed, Trace, Tracer};

use crate::{
    Ledger, Link, Node, Witness, intact_len, list, metered, panic_of, panic_quietly, stale,
};

/// A scanner that panics once it has been run as often as the cell says.
struct Fuse(Rc<Cell<usize>>);

impl Trace for Fuse {
    fn trace(&self, _: &mut Tracer<'_>) {
        self.0
            .set(self.0.get().checked_sub(1).unwrap_or_else(|| panic_quietly("a scanner panics")));
    }
}

#[derive(Managed)]
struct Fused {
    #[managed(trace)]
    fuse: Fuse,
    next: Option<Gc<Fused>>,
    witness: Witness,
}

fn fused_list(heap: &Heap, len: usize, fuse: &Rc<Cell<usize>>, ledger: &mut Ledger) -> Gc<Fused> {
    fuse.set(usize::MAX);
    let link = |next, _| {
        Some(heap.alloc(Fused { fuse: Fuse(Rc::clone(fuse)), next, witness: ledger.witness() }))
    };
    (0..len).fold(None, link).unwrap()
}

#[test]
fn a_panic_in_any_scan_frees_nothing() {
    let (mut heap, mut ledger, fuse) = (Heap::new(), Ledger::default(), Rc::default());
    let live = fused_list(&heap, 100, &fuse, &mut ledger);
    fused_list(&heap, 50, &fuse, &mut ledger);
    for scans in 0..100 {
        fuse.set(scans);
        assert_eq!(panic_of(|| heap.collect_with(&live)), "a scanner panics");
        fuse.set(usize::MAX);
        list(&heap, 1, None);
        assert_eq!(heap.verify().unwrap().live_objects, 151 + scans);
    }
    assert_eq!(ledger.drops(), [0; 150]);
    assert_eq!((heap.stats().collections, heap.stats().abandoned_collections), (0, 100));

    heap.collect_with(&live);
    assert_eq!(ledger.drops(), [&[0; 100][..], &[1; 50]].concat());
    assert_eq!(heap.verify().unwrap().live_objects, 100);
}

#[test]
fn a_young_collection_loses_nothing_after_a_panic_in_a_scanner() {
    for collect in [Heap::collect, Heap::collect_young] {
        let (mut heap, mut ledger, fuse) = (Heap::new(), Ledger::default(), Rc::default());
        let old = heap.root(list(&heap, 1, None).unwrap());
        let fused = heap.root(fused_list(&heap, 1, &fuse, &mut ledger));
        heap.collect();
        // The abandoned marking uses up the barrier's record of this store.
        heap[&old].next = list(&heap, 100, None);
        heap[&fused].next = Some(fused_list(&heap, 1, &fuse, &mut ledger));
        fuse.set(0);
        panic_of(|| collect(&mut heap));
        fuse.set(usize::MAX);
        heap.collect_young();
        assert_eq!((ledger.drops(), heap.verify().unwrap().live_objects), (vec![0; 2], 103));
    }
}

#[test]
fn a_young_collection_loses_nothing_after_a_panic_in_a_destructor() {
    for collect in [Heap::collect, Heap::collect_young] {
        let (mut heap, mut ledger) = (Heap::new(), Ledger::default());
        // The survivor shares its page with the object whose destructor panics.
        let survivor = heap.root(heap.alloc((None::<Gc<Node>>, ledger.witness())));
        for panics in [true, false] {
            heap.alloc((None::<Gc<Node>>, ledger.witness_that_panics(panics)));
        }
        panic_of(|| collect(&mut heap));
        heap[&survivor].0 = list(&heap, 3, None);
        heap.collect_young();
        assert_eq!((ledger.drops(), intact_len(&heap, heap[&survivor].0)), (vec![0, 1, 1], 3));
        heap.verify().unwrap();
    }
}

#[test]
fn a_panic_in_the_scanner_of_extra_roots_frees_nothing() {
    let mut heap = Heap::new();
    let head = list(&heap, 100, None);
    panic_of(|| heap.collect_with(&(Fuse(Rc::default()), head)));
    assert_eq!(intact_len(&heap, head), 100);
}

#[test]
fn a_heap_dropped_after_a_panic_in_a_scanner_drops_each_object_once() {
    let (mut heap, mut ledger, fuse) = (Heap::new(), Ledger::default(), Rc::default());
    let live = fused_list(&heap, 100, &fuse, &mut ledger);
    fuse.set(50);
    panic_of(move || heap.collect_with(&live));
    assert_eq!(ledger.drops(), [1; 100]);
}

#[test]
fn a_panic_in_a_scanner_during_allocation_leaves_no_object() {
    let (mut heap, mut ledger) = (Heap::new(), Ledger::default());
    let value = Fused { fuse: Fuse(Rc::default()), next: None, witness: ledger.witness() };
    panic_of(|| heap.alloc(value));
    assert_eq!((ledger.drops(), heap.verify().unwrap().live_objects), (vec![1], 0));
}

#[derive(Managed)]
#[managed(split)]
struct Halves {
    first: Witness,
    second: (Link, Witness),
    third: Witness,
}

const WITNESSES: usize = 90;

/// Allocates that many witnesses, in objects of each form. Those whose index is `guilty` panic.
fn witnesses(heap: &Heap, guilty: impl Fn(usize) -> bool) -> Ledger {
    let mut ledger = Ledger::default();
    let mut next = || ledger.witness_that_panics(guilty(ledger.0.len()));
    for _ in 0..WITNESSES / 9 {
        heap.alloc(next());
        heap.alloc(Halves { first: next(), second: (None, next()), third: next() });
        heap.alloc_slice_from_fn(3, |_| next());
        heap.alloc(vec![next(), next()]);
    }
    ledger
}

#[test]
fn a_panic_in_any_destructor_drops_nothing_twice_and_leaks_nothing() {
    for guilty in 0..WITNESSES {
        let mut heap = Heap::new();
        let (ledger, live) = (witnesses(&heap, |index| index == guilty), list(&heap, 10, None));
        assert_eq!(panic_of(|| heap.collect_with(&live)), "a destructor panics");
        assert_eq!(heap.verify().unwrap().live_objects, 10, "all of the garbage is dead at once");

        // These must not be given a slot whose object is yet to be dropped.
        let newcomers = witnesses(&heap, |_| false);
        assert_eq!(newcomers.drops(), [0; WITNESSES]);
        heap.collect_with(&live);
        assert_eq!([ledger.drops(), newcomers.drops()], [[1; WITNESSES]; 2]);
        assert_eq!(intact_len(&heap, live), heap.verify().unwrap().live_objects);
    }
}

#[test]
fn each_collection_gets_past_one_more_panicking_destructor() {
    let mut heap = Heap::new();
    let ledger = witnesses(&heap, |index| index % 9 == 0);
    (0..WITNESSES / 9).for_each(|_| _ = panic_of(|| heap.collect()));
    heap.collect();
    assert_eq!(ledger.drops(), [1; WITNESSES]);
}

#[test]
fn a_panic_in_any_destructor_at_heap_drop_leaks_nothing() {
    for (guilty, collects_first) in (0..WITNESSES).flat_map(|index| [(index, false), (index, true)])
    {
        let (mut heap, port) = metered(Config::new());
        let ledger = witnesses(&heap, |index| index == guilty);
        panic_of(move || collects_first.then(|| heap.collect()));
        assert_eq!((ledger.drops(), port.reading().held), (vec![1; WITNESSES], 0));
    }
}

#[test]
fn a_panic_in_alloc_cyclic_leaves_its_handle_stale_for_good() {
    let mut heap = Heap::new();
    let mut escaped = None;
    panic_of(|| {
        heap.alloc_cyclic::<Node>(|own| {
            assert!(matches!(heap.get(own), Err(Error::Unborn { .. })));
            assert!(heap.try_root(own).is_err());
            escaped = Some((own, heap.root(heap.alloc(Node { next: Some(own), value: 0 }))));
            panic!("a constructor panics")
        })
    });
    let (unborn, holder) = escaped.unwrap();
    for _ in 0..3 {
        list(&heap, 100, None);
        assert!(matches!(heap.get(unborn), Err(Error::Stale { .. })));
        heap.collect();
        assert_eq!(heap.stats().live_objects, 1);
    }
    heap[&holder].next = None;
    heap.verify().unwrap();
}

#[test]
fn a_panic_in_alloc_slice_from_fn_drops_the_elements_so_far() {
    for (len, made) in [(1, 0), (10, 9), (5000, 3000)] {
        let (mut heap, mut ledger) = (Heap::new(), Ledger::default());
        let element = |index| if index < made { ledger.witness() } else { panic!("no element") };
        panic_of(|| heap.alloc_slice_from_fn(len, element));
        assert_eq!(heap.verify().unwrap().live_objects, 0);
        heap.collect();
        drop(heap);
        assert_eq!(ledger.drops(), vec![1; made]);
    }
}

#[test]
fn a_stale_element_undoes_its_slice() {
    let (mut heap, mut ledger) = (Heap::new(), Ledger::default());
    let stale = stale(&mut heap);
    let element = |index| (ledger.witness(), (index == 2).then_some(stale));
    assert!(matches!(heap.try_alloc_slice_from_fn(5, element), Err(Error::StaleTarget { .. })));
    assert_eq!((ledger.drops(), heap.verify().unwrap().live_objects), (vec![1; 3], 0));
}
