//! The worker for `dumpster::unsync` on mimalloc.

#[path = "../collectors/dumpster.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    collector::serve()
}
