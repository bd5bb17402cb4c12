//! The worker for lma without generations.

#[path = "../collectors/lma.rs"]
mod collector;

use lma_gc::{Config, Heap, Mode};

fn new_heap() -> Heap {
    Heap::with_config(Config::new().mode(Mode::StopTheWorld))
}

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::Lma>()
}
