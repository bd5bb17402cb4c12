use lma_gc::{Gc, Heap, Managed};

#[derive(Managed)]
struct Counter {
    count: u32,
}

fn reset(heap: &Heap, counter: Gc<Counter>) {
    heap.view(counter).set_count(0);
}

fn main() {}
