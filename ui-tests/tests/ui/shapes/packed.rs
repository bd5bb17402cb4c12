use lma_gc::{Gc, Heap, Managed};

#[derive(Managed)]
#[repr(C, packed)]
struct Header {
    tag: u8,
    name: Option<Gc<str>>,
}

#[derive(Managed)]
#[managed(split)]
#[repr(packed(2))]
struct Pair(u8, u64);

fn main() {
    let heap = Heap::new();
    heap.view(heap.alloc(Header { tag: 0, name: None })).name();
    heap.alloc(Pair(1, 2));
}
