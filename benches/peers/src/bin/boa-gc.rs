//! The worker for boa_gc on the system allocator.

#[path = "../collectors/boa_gc.rs"]
mod collector;

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::SmartPointers>()
}
