//! User code that comes back into the heap, or changes what is being scanned.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use lma_gc::{Gc, Heap, Managed};
use lma_tests::panic_message;

use crate::Custom;

/// Allocation scans the new value, and now and then its neighbours.
#[test]
fn a_scanner_may_allocate_its_own_type_during_an_allocation() {
    let heap = Rc::new(Heap::new());
    let nested = Rc::new(Cell::new(0));
    for _ in 0..200 {
        let (weak, nested) = (Rc::downgrade(&heap), nested.clone());
        heap.alloc(Custom::new(move |_| {
            if let Some(heap) = weak.upgrade() {
                heap.alloc(Custom::new(|_| {}));
                nested.update(|count| count + 1);
            }
        }));
    }
    assert!(nested.get() > 200, "no neighbour was scanned");
    let mut heap = Rc::into_inner(heap).unwrap();
    assert_eq!(heap.verify().unwrap().live_objects, 200 + nested.get());
}

/// Large slices of any length share a cursor, and each of them moves the page table on.
#[test]
fn a_slice_may_be_filled_by_code_that_makes_longer_ones() {
    let mut heap = Heap::new();
    let outer = heap.alloc_slice_from_fn(5000, |index| {
        (index % 100 == 0).then(|| heap.alloc_slice_from_fn(5001 + index, |_| None::<Gc<()>>))
    });
    heap.collect_with(&outer);
    let lengths = heap[outer].iter().flatten().map(|&inner| heap[inner].len());
    assert!(lengths.eq((5001..10_001).step_by(100)));
    heap.verify().unwrap();
}

#[test]
fn an_unborn_handle_never_comes_to_mean_another_object() {
    let mut heap = Heap::new();
    let escaped = Cell::new(None);
    panic_message(|| {
        heap.alloc_cyclic::<String>(|unborn| {
            escaped.set(Some(unborn));
            assert!(heap.get(unborn).is_err() && heap.try_root(unborn).is_err());
            assert_eq!(heap.iter::<String>().count(), 0);
            panic!("stillborn")
        })
    });
    for _ in 0..3 {
        let others: Vec<_> = (0..100).map(|_| heap.alloc(String::new())).collect();
        assert!(!heap.contains(escaped.get().unwrap()));
        heap.collect_with(&others[0]);
    }
}

/// The tracer leaves deep parts for later, and points into the cell until then.
#[test]
fn a_scanner_cannot_free_what_the_tracer_has_put_off() {
    #[derive(Managed)]
    enum Chain {
        Link(Box<Chain>),
        End(Gc<str>),
    }

    let mut heap = Heap::new();
    let end = heap.alloc_str("end");
    let chain = (0..100).fold(Chain::End(end), |chain, _| Chain::Link(Box::new(chain)));
    let cell = Rc::new(RefCell::new(Some(chain)));
    let (victim, armed) = (cell.clone(), Rc::new(Cell::new(false)));
    let is_armed = armed.clone();
    let vandal = Custom::new(move |_| {
        if let Some(mut chain) = victim.try_borrow_mut().ok().filter(|_| is_armed.get()) {
            *chain = None;
        }
    });
    let holder = heap.alloc((cell.clone(), vandal));
    armed.set(true);
    heap.collect_with(&holder);
    assert!(cell.borrow_mut().is_some() && heap.contains(end));
}
