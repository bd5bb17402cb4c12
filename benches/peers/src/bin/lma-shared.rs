//! The worker for lma's `SharedHeap`.

#[path = "../collectors/lma_shared.rs"]
mod collector;

fn main() -> anyhow::Result<()> {
    lma_peers::serve_shared::<collector::SharedTrees>()
}
