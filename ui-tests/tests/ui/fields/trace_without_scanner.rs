use lma_gc::{Heap, Managed};

struct Word(u64);

trait Callable {}

#[derive(Managed)]
#[managed(split)]
struct Machine {
    #[managed(trace)]
    top: Word,
    #[managed(trace)]
    stack: Vec<Word>,
    #[managed(trace)]
    hook: Option<Box<dyn Callable>>,
}

fn main() {
    Heap::new().alloc(Machine { top: Word(0), stack: vec![], hook: None });
}
