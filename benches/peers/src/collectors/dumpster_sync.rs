//! The trees workloads on `dumpster::sync`.

use dumpster::Trace;
use dumpster::sync::{self, Gc};
use lma_peers::workloads::SharedTrees;

macro_rules! object {
    ($item:item) => {
        $item
    };
}

#[path = "smart_pointers/trees.rs"]
mod trees;

pub fn serve() -> anyhow::Result<()> {
    // Counts free all of a tree, so it never has to look for cycles.
    sync::set_collect_condition(|_| false);
    lma_peers::serve_shared::<trees::Trees>()
}

impl SharedTrees for trees::Trees {
    fn blocking(&mut self, wait: impl FnOnce() -> u64) -> u64 {
        wait()
    }
}
