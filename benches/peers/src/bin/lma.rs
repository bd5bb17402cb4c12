//! The worker for lma with its default settings.

#[path = "../collectors/lma.rs"]
mod collector;

use lma_gc::Heap;

fn new_heap() -> Heap {
    Heap::new()
}

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::Lma>()
}
