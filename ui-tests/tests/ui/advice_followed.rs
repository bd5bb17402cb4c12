//! What the errors in the folders beside this file advise does compile, and keeps its objects.

use std::cell::Cell;

use lma_gc::{Gc, Heap, Managed, Trace, Tracer};

trait Callable: Trace {}

impl Callable for Gc<str> {}

union Bits {
    number: u64,
}

impl Trace for Bits {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        // SAFETY: it is the only field.
        Gc::<str>::from_bits(unsafe { self.number }).trace(tracer);
    }
}

#[repr(packed)]
struct Header(#[expect(dead_code)] u32);

#[derive(Managed)]
struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[derive(Managed)]
#[managed(split, bound = "T: Managed + Copy")]
struct Object<T> {
    #[managed(trace)]
    callable: Box<dyn Callable>,
    #[managed(trace)]
    bits: Bits,
    #[managed(skip)]
    header: Header,
    guard: Guard,
    cell: Cell<T>,
}

fn main() {
    let mut heap = Heap::new();
    let object = heap.alloc(Object {
        callable: Box::new(heap.alloc_str("captured")),
        bits: Bits { number: heap.alloc_str("hidden").to_bits() },
        header: Header(0),
        guard: Guard,
        cell: Cell::new(heap.alloc_str("shared")),
    });
    heap.collect_with(&object);
    assert_eq!(heap.stats().live_objects, 4);
}
