//! What never moves: objects on loan, and those with something stable in their own bytes.

use std::any::type_name;
use std::cell::{Cell, OnceCell, RefCell};
use std::marker::PhantomPinned;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::{Mutex, OnceLock};

use lma_gc::{Config, Ephemeron, Gc, Heap, Managed, Unsplit};
use smallvec::SmallVec;

use crate::{Node, assert_list, list, nodes, sparse_list};

#[derive(Managed, Clone, Copy, Default)]
#[managed(stable)]
struct Fixed(u64);

#[derive(Managed, Default)]
struct Wrapper<T>(u8, T);

#[derive(Managed)]
enum Either {
    Loose(u8),
    Held(Fixed),
}

fn stressed() -> Heap {
    Heap::with_config(Config::new().stress(true))
}

/// Holds what the heap does with `value`, and what its descriptor says, against `moves`.
#[track_caller]
fn check<T: Managed + Unsplit>(moves: bool, value: T) {
    let mut heap = stressed();
    let object = heap.alloc(value);
    let before = &raw const heap[object];
    heap.safepoint_with(&object);
    let moved = before != &raw const heap[object];
    assert_eq!((moved, T::DESCRIPTOR.is_relocatable()), (moves, moves), "{}", type_name::<T>());
}

#[test]
fn a_stable_part_holds_its_object_in_place() {
    check(false, Fixed(0));
    check(false, (PhantomPinned, 0u8));
    check(false, Wrapper::<Wrapper<Fixed>>::default());
    check(false, Either::Loose(0));
    check(false, Either::Held(Fixed(0)));
    check(false, [Fixed(0); 2]);
    check(false, Some(Fixed(0)));
    check(false, Cell::new(Fixed(0)));
    check(false, RefCell::new(Fixed(0)));
    check(false, Mutex::new(Fixed(0)));
    check(false, OnceCell::from(Fixed(0)));
    check(false, OnceLock::from(Fixed(0)));
    check(false, RangeInclusive::new(Fixed(0), Fixed(1)));
    check(false, None::<Ephemeron<Node, Fixed>>);
    check(false, SmallVec::<[Fixed; 2]>::from_buf([Fixed(0); 2]));
}

#[test]
fn a_stable_part_behind_a_pointer_does_not() {
    check(true, Wrapper::<u64>::default());
    check(true, Box::new(Fixed(0)));
    check(true, Rc::new(Fixed(0)));
    check(true, vec![Fixed(0)]);
    check(true, None::<Gc<Fixed>>);
    check(true, Wrapper::<RefCell<Vec<Fixed>>>::default());
}

#[test]
fn a_slice_of_stable_elements_stays() {
    let mut heap = stressed();
    let slices = Vec::from_iter([3, 10_000].map(|len| heap.alloc_slice(&vec![Fixed(0); len])));
    heap.safepoint_with(&slices);
    heap.compact_with(&slices).unwrap();
    assert_eq!(heap.stats().moved_objects, 0);
}

#[test]
fn an_object_stays_for_as_long_as_it_is_lent() {
    for packed_first in [false, true] {
        let mut heap = stressed();
        let head = heap.root(sparse_list(&heap, 300, 9));
        if packed_first {
            heap.compact().unwrap();
        }
        let node = nodes(&heap, head.gc()).nth(50).unwrap();
        let loan = heap.loan(node).clone();
        let address = loan.as_ptr().cast_const();
        assert!(heap.compact().unwrap().moved_objects > 0 || packed_first);
        heap.safepoint();
        assert_eq!(&raw const heap[node], address);
        drop(loan);
        heap.safepoint();
        assert_ne!(&raw const heap[node], address);
        assert_list(&heap, head.gc(), 300);
    }
}

#[test]
fn each_object_of_a_set_of_loans_stays() {
    let mut heap = stressed();
    let (node, text) = (list(&heap, 1), heap.alloc_str("text"));
    let _loans = heap.loan_all(&[node.erase(), text.erase()]);
    heap.safepoint();
    assert_eq!((heap.stats().moved_objects, heap.stats().live_objects), (0, 2));
}
