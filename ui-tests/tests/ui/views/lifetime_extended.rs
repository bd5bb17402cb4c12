use lma_gc::{Gc, Heap, Managed, View, ViewMut};

#[derive(Managed)]
struct Node {
    label: String,
}

fn shared<'long>(view: View<'_, Node>) -> View<'long, Node> {
    view
}

fn swapped<'long>(kept: &mut ViewMut<'long, Node>, node: Gc<Node>) {
    let mut heap = Heap::new();
    std::mem::swap(kept, &mut heap.view_mut(node));
}

fn main() {}
