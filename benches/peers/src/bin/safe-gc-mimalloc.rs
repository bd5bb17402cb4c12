//! The worker for safe-gc on mimalloc.

#[path = "../collectors/safe_gc.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::SafeGc>()
}
