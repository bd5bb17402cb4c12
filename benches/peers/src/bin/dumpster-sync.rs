//! The worker for `dumpster::sync` on the system allocator.

#[path = "../collectors/dumpster_sync.rs"]
mod collector;

fn main() -> anyhow::Result<()> {
    collector::serve()
}
