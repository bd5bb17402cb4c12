use lma_gc::{Heap, Managed};

#[derive(Managed)]
#[managed(split)]
enum Value {
    Nil,
    Number(f64),
}

fn main() {
    let mut heap = Heap::new();
    let value = heap.alloc(Value::Nil);
    heap[value] = Value::Number(1.0);
}
