//! Deep and much-shared structures take neither the stack nor exponential time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use lma_gc::{Gc, Heap, Managed, Trace, Tracer};
use lma_tests::{assert_scanners_find, on_stack};

use crate::{Node, node};

const SMALL_STACK: usize = 128 << 10;

#[test]
fn a_list_of_ten_million_nodes_is_collected_on_a_small_stack() {
    const LEN: u32 = 10_000_000;
    on_stack(SMALL_STACK, || {
        let mut heap = Heap::new();
        let head = (0..LEN).fold(None, |next, value| Some(node(&heap, value, next)));
        heap.collect_with(&head);
        assert_eq!(heap.stats().live_objects, LEN as usize);
        heap.collect();
        assert_eq!(heap.stats().freed_objects, LEN.into());
    });
}

#[derive(Managed)]
enum Chain {
    End(Gc<Node>),
    Boxed(Box<Chain>),
    Listed(Vec<Chain>),
    Counted(Rc<Chain>),
    Celled(Rc<RefCell<Chain>>),
    Locked(Arc<Mutex<Chain>>),
    Dynamic(#[managed(trace)] Box<dyn Trace>),
}

fn check_chain(link: fn(Chain) -> Chain) {
    on_stack(SMALL_STACK, move || {
        let mut heap = Heap::new();
        let end = node(&heap, 1, None);
        let chain = heap.alloc((0..20_000).fold(Chain::End(end), |chain, _| link(chain)));
        heap.collect_with(&chain);
        let (stats, survived) = (heap.stats(), heap.contains(end));
        // Rust's own drop glue recurses, and would overflow.
        std::mem::forget(heap);
        assert_eq!((survived, stats.collections), (true, 1));
    });
}

#[test]
fn a_chain_of_boxes_is_scanned_on_a_small_stack() {
    check_chain(|chain| Chain::Boxed(Box::new(chain)));
    check_chain(|chain| Chain::Listed(vec![chain]));
    check_chain(|chain| Chain::Dynamic(Box::new(chain)));
}

#[test]
fn a_chain_of_counted_pointers_is_scanned_on_a_small_stack() {
    check_chain(|chain| Chain::Counted(Rc::new(chain)));
    check_chain(|chain| Chain::Celled(Rc::new(RefCell::new(chain))));
    #[expect(clippy::arc_with_non_send_sync, reason = "only its scanner matters")]
    check_chain(|chain| Chain::Locked(Arc::new(Mutex::new(chain))));
}

/// Counts its scans.
struct Probe(Rc<Cell<usize>>, Gc<Node>);

impl Trace for Probe {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.update(|scans| scans + 1);
        assert!(self.0.get() < 100, "one value is scanned over and over");
        self.1.trace(tracer);
    }
}

#[derive(Managed)]
enum Diamond {
    Bottom(#[managed(trace)] Probe),
    Counted([Rc<Diamond>; 2]),
    Borrowed([&'static Diamond; 2]),
}

#[test]
fn diamonds_are_scanned_once_and_not_once_for_each_path() {
    let forks: [fn(Diamond) -> Diamond; 2] = [
        |below| Diamond::Counted([&Rc::new(below); 2].map(Rc::clone)),
        |below| Diamond::Borrowed([Box::leak(Box::new(below)); 2]),
    ];
    for fork in forks {
        let (mut heap, scans) = (Heap::new(), Rc::new(Cell::new(0)));
        let target = node(&heap, 1, None);
        let bottom = Diamond::Bottom(Probe(scans.clone(), target));
        let top = (0..64).fold(bottom, |below, _| fork(below));
        assert_scanners_find(&top, &[target.erase()]);

        let top = heap.alloc(top);
        scans.set(0);
        heap.collect_with(&top);
        assert_eq!((scans.get(), heap.contains(target)), (1, true));
    }
}

#[test]
fn an_rc_that_many_objects_share_is_scanned_once_in_a_collection() {
    let (mut heap, scans) = (Heap::new(), Rc::new(Cell::new(0)));
    let target = node(&heap, 1, None);
    let shared = Rc::new(Diamond::Bottom(Probe(scans.clone(), target)));
    let holders: Vec<_> = (0..1000).map(|_| heap.alloc(shared.clone())).collect();
    for collections in 1..3 {
        heap.collect_with(&holders);
        assert_eq!((scans.get(), heap.contains(target)), (collections, true));
    }
}

#[test]
fn a_cycle_of_rcs_is_scanned_once_round() {
    #[derive(Managed)]
    struct Ring(Gc<Node>, RefCell<Option<Rc<Ring>>>);

    let mut heap = Heap::new();
    let target = node(&heap, 1, None);
    let first = Rc::new(Ring(target, RefCell::new(None)));
    first.1.replace(Some(Rc::new(Ring(target, RefCell::new(Some(first.clone()))))));
    assert_scanners_find(&first, &[target.erase(); 2]);

    let holder = heap.alloc(first);
    heap.collect_with(&holder);
    assert!(heap.contains(target));
    heap[holder].1.take();
}
