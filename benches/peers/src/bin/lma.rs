//! The worker for lma.

#[path = "../collectors/lma.rs"]
mod collector;

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::Lma>()
}
