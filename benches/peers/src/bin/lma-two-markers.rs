//! The worker for lma with two marking threads.

#[path = "../collectors/lma.rs"]
mod collector;

use lma_gc::{Config, Heap};

fn new_heap() -> Heap {
    Heap::with_config(Config::new().markers(2))
}

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::Lma>()
}
