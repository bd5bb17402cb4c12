//! The worker for gc-arena on mimalloc.

#[path = "../collectors/gc_arena.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::GcArena>()
}
