use lma_gc::{Heap, Managed};

#[derive(Managed)]
struct Token<'source> {
    text: &'source str,
    line: u32,
}

#[derive(Managed)]
enum Either<'a, 'b> {
    Both(&'a &'b u8),
    Traced(#[managed(trace)] &'a u8),
    Skipped(#[managed(skip)] Token<'b>),
}

fn main() {
    let heap = Heap::new();
    heap.view(heap.alloc(Token { text: "let", line: 1 })).text();
}
