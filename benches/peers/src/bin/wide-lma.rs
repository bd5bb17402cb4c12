//! The worker for the wide workloads on a `Heap`. Its objects' buffers are on mimalloc, as the
//! peers' are.

#[path = "../collectors/wide/lma/local.rs"]
mod collector;

use collector::Lma;
use lma_peers::{Variant, wide};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    match Variant::chosen() {
        Some(Variant::Views) => wide::serve::<Lma<true>>(),
        _ => wide::serve::<Lma<false>>(),
    }
}
