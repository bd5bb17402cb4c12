//! The worker for `dumpster::unsync` on the system allocator.

#[path = "../collectors/dumpster.rs"]
mod collector;

fn main() -> anyhow::Result<()> {
    collector::serve()
}
