//! The worker for the wide workloads on `dumpster::unsync` and mimalloc.

#[path = "../collectors/wide/dumpster.rs"]
mod collector;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    dumpster::unsync::set_collect_condition(|_| false);
    lma_peers::wide::serve::<collector::Dumpster>()
}
