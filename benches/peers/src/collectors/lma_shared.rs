//! The trees workloads on the mutators of one `SharedHeap`, with its default settings.

#[path = "lma_trees.rs"]
mod trees;

use std::sync::LazyLock;

use lma_gc::{Shared, SharedHeap};
use lma_peers::workloads;

static HEAP: LazyLock<SharedHeap> = LazyLock::new(SharedHeap::new);

pub type SharedTrees = trees::Trees<Shared>;

impl Default for SharedTrees {
    fn default() -> Self {
        Self::on(HEAP.attach())
    }
}

impl workloads::SharedTrees for SharedTrees {
    fn blocking(&mut self, wait: impl FnOnce() -> u64) -> u64 {
        self.heap.blocking(wait)
    }
}
