use lma_gc::{Gc, Heap, Managed, ViewMut};

#[derive(Managed)]
#[managed(split)]
struct Node {
    label: String,
}

fn two_views(heap: &mut Heap, node: Gc<Node>) {
    let (mut first, mut second) = (heap.view_mut(node), heap.view_mut(node));
    std::mem::swap(&mut first, &mut second);
}

fn two_borrows(mut view: ViewMut<'_, Node>) {
    std::mem::swap(view.label_mut(), view.label_mut());
}

fn set_while_borrowed(mut view: ViewMut<'_, Node>) -> usize {
    let label = view.label();
    view.set_label(String::new());
    label.len()
}

fn taken_apart_twice(view: ViewMut<'_, Node>) {
    std::mem::swap(view.into_fields().label, view.into_fields().label);
}

fn main() {}
