use lma_gc::{Gc, Heap, Managed};

#[derive(Managed)]
struct Node {
    label: String,
}

fn indexed(heap: &mut Heap, node: Gc<Node>) -> usize {
    let label = &heap[node].label;
    heap.safepoint();
    label.len()
}

fn viewed(heap: &mut Heap, node: Gc<Node>) -> usize {
    let label = heap.view(node).label();
    heap.collect();
    label.len()
}

fn taken_apart(heap: &mut Heap, node: Gc<Node>) {
    let fields = heap.view_mut(node).into_fields();
    heap.safepoint();
    fields.label.clear();
}

fn main() {}
