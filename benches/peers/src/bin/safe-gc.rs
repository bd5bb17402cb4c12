//! The worker for safe-gc on the system allocator.

#[path = "../collectors/safe_gc.rs"]
mod collector;

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::SafeGc>()
}
