//! What only a heap with one owner allows: `Rc`, and mutable access.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use lma_gc::{Ephemeron, Gc, Heap, Managed, WeakMap};

use crate::{Node, collect, collect_young, node};

#[derive(Managed)]
struct Holder {
    pair: Option<Ephemeron<Node, Gc<Node>>>,
    target: Option<Gc<Node>>,
}

#[test]
fn a_map_behind_an_rc_lives_by_any_of_its_holders() {
    let mut heap = Heap::new();
    let map = Rc::new(WeakMap::new());
    let [key, value, lost] = [1, 2, 3].map(|value| node(&heap, value, None));
    map.insert(key, value);
    map.insert(lost, lost);
    let [dead, late] = [(); 2].map(|()| heap.alloc(Rc::clone(&map)));
    let pairs = (Ephemeron::new(lost, dead), Ephemeron::new(key, late));
    let path = node(&heap, 4, Some(key));
    assert_eq!(collect(&mut heap, &(pairs, path)), 4);
    assert_eq!(map.to_vec(), [(key, value)]);
    assert!(heap.contains(value) && !heap.contains(dead));
}

#[test]
fn an_ephemeron_stored_in_an_old_object_passes_the_barrier() {
    let mut heap = Heap::new();
    let (holder, key) = (heap.alloc(Holder { pair: None, target: None }), node(&heap, 1, None));
    collect(&mut heap, &(holder, key));
    heap[holder].pair = Some(Ephemeron::new(key, node(&heap, 2, None)));
    assert_eq!(collect_young(&mut heap, &()), 3);
}

#[test]
fn the_finalizing_can_be_neither_written_nor_set() {
    let mut heap = Heap::new();
    let (holder, doomed) = (heap.alloc(Holder { pair: None, target: None }), node(&heap, 1, None));
    heap.add_finalizer(doomed, |_, _| {});
    assert_eq!(collect(&mut heap, &holder), 2);
    assert!(heap.get_mut(doomed).is_err() && heap.try_view_mut(doomed).is_err());
    let set = AssertUnwindSafe(|| heap.view_mut(holder).set_target(Some(doomed)));
    assert!(panic::catch_unwind(set).is_err() && heap[holder].target.is_none());
}

#[test]
fn a_finalizer_still_reads_everything_if_protecting_it_was_abandoned() {
    let mut heap = Heap::new();
    let cell = Rc::new(RefCell::new(node(&heap, 7, None)));
    heap.add_finalizer(heap.alloc(Rc::clone(&cell)), |dead, holder| {
        assert_eq!(dead[*dead[holder].borrow()].value, 7);
    });
    let borrow = cell.borrow_mut();
    heap.collect();
    assert_eq!((heap.stats().abandoned_collections, heap.stats().live_objects), (1, 2));
    drop(borrow);
    assert_eq!((collect_young(&mut heap, &()), heap.run_finalizers()), (2, 1));
    assert_eq!(collect(&mut heap, &()), 0);
}
