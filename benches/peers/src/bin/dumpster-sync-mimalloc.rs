//! The worker for `dumpster::sync` on mimalloc.

#[path = "../collectors/dumpster_sync.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    collector::serve()
}
