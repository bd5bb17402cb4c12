use lma_gc::{Gc, Heap, Managed};

#[derive(Managed)]
enum Value {
    Nil,
}

fn view(heap: &Heap, value: Gc<Value>) {
    heap.view(value);
}

fn main() {}
