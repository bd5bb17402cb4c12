use lma_gc::{Gc, Heap, Managed};

#[derive(Managed)]
union Word {
    number: u64,
    text: Gc<str>,
}

#[derive(Managed)]
struct Stack(Vec<Word>);

fn main() {
    Heap::new().alloc(Word { number: 1 });
}
