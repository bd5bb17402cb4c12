//! The worker for the wide workloads on a `SharedHeap`, with its objects' buffers on mimalloc.

#[path = "../collectors/wide/lma/shared.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    lma_peers::wide::serve::<collector::Lma<false>>()
}
