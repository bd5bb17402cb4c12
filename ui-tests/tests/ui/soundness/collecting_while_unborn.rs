//! A collection would find a slot that is occupied but holds nothing.

use lma_gc::Heap;

fn main() {
    let mut heap = Heap::new();
    heap.alloc_cyclic(|_| heap.collect());
    heap.alloc_slice_from_fn(1, |_| heap.collect());
}
