use lma_gc::{Gc, Heap, Managed};

#[derive(Managed)]
struct Name(Gc<str>);

#[derive(Managed)]
struct Node {
    #[managed(skip)]
    parent: Option<Gc<Self>>,
    #[managed(skip)]
    names: Vec<Name>,
}

fn main() {
    Heap::new().alloc(Node { parent: None, names: vec![] });
}
