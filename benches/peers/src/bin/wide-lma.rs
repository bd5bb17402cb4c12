//! The worker for the wide workloads on lma. Its objects' buffers are on mimalloc, as the peer's
//! are.

#[path = "../collectors/wide/lma.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    lma_peers::wide::serve::<collector::Lma>()
}
