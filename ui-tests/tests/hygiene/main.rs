//! Odd surroundings and odd items, in which the derive must compile without a warning, and work.

#![forbid(unsafe_code)]
#![deny(unused)]

mod bounds;
mod crates;
mod macros;
mod names;
mod options;
mod scopes;
mod threads;

use lma_gc::{Gc, Heap, Managed};

/// Checks that the object which `make` builds round a handle keeps that handle's target alive.
#[track_caller]
fn assert_keeps_target<T: Managed>(make: impl FnOnce(Gc<str>) -> T) {
    let mut heap = Heap::new();
    let (target, garbage) = (heap.alloc_str("target"), heap.alloc_str("garbage"));
    let object = heap.alloc(make(target));
    heap.collect_with(&object);
    assert_eq!((heap.contains(target), heap.contains(garbage)), (true, false));
}
