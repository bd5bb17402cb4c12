//! The worker for gc-arena on the system allocator.

#[path = "../collectors/gc_arena.rs"]
mod collector;

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::GcArena>()
}
