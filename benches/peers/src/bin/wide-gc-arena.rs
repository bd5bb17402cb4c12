//! The worker for the wide workloads on gc-arena and mimalloc.

#[path = "../collectors/wide/gc_arena.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    lma_peers::wide::serve::<collector::GcArena>()
}
