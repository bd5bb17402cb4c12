//! The worker for lma's `Heap`.

#[path = "../collectors/lma.rs"]
mod collector;

use std::time::Duration;

use lma_gc::{Config, Heap, Mode};
use lma_peers::Variant;

fn new_heap() -> Heap {
    let config = Config::new();
    Heap::with_config(match Variant::chosen() {
        None => return Heap::new(),
        Some(Variant::StopTheWorld) => config.mode(Mode::StopTheWorld),
        Some(Variant::Incremental) => {
            config.mode(Mode::Incremental { pause: Duration::from_micros(500) })
        }
        Some(Variant::TwoMarkers) => config.markers(2),
        Some(Variant::Views) => panic!("only the wide workloads go through views"),
    })
}

fn main() -> anyhow::Result<()> {
    lma_peers::serve::<collector::Lma>()
}
