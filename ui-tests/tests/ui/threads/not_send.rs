use std::rc::Rc;

use lma_gc::{Managed, SendHeap};

#[derive(Managed)]
struct Label {
    text: Rc<String>,
}

fn allocated(heap: &SendHeap, label: Label) {
    heap.alloc(label);
}

fn main() {}
