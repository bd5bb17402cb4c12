//! The worker for boa_gc on mimalloc.

#[path = "../collectors/boa_gc.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::SmartPointers>()
}
