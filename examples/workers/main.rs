//! Worker threads count words in one lock-free map, which needs no hazard pointers or epochs.
//!
//! ```text
//! cargo run --release --example workers
//! ```

#![forbid(unsafe_code)]

mod map;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::thread;

use lma_gc::{Mutator, SharedHeap};
use map::Map;

const WORKERS: usize = 4;
const TEXT: &str = "the mutator makes what the collector takes and the mutator never waits long";

fn main() -> io::Result<()> {
    count_words(100_000, &mut io::stdout().lock())
}

fn count_words(readings: usize, out: &mut impl Write) -> io::Result<()> {
    let mut heap = SharedHeap::new().attach();
    let counts = Map::new(&heap, 8);
    on_workers(&mut heap, |heap| {
        for _ in 0..readings {
            for word in TEXT.split(' ') {
                counts.update(heap, word, |count| Some(count.unwrap_or(0) + 1));
            }
            // No handle is in use here, so any thread may collect.
            heap.safepoint();
        }
    });
    counts.update(&heap, "and", |_| None);

    let mut words = Vec::from_iter(counts.iter(&heap).map(|(word, _)| word));
    words.sort_unstable();
    for word in words {
        writeln!(out, "{word}: {}", counts.get(&heap, word).unwrap_or(0))?;
    }
    heap.collect().map_err(io::Error::other)?;
    let stats = heap.stats();
    writeln!(out, "{} objects are left, and {} were freed", stats.live_objects, stats.freed_objects)
}

/// Runs `work` on each worker thread, and waits for them all.
fn on_workers(heap: &mut Mutator, work: impl Fn(&mut Mutator) + Sync) {
    let shared = heap.shared().clone();
    // Outside `blocking`, this thread would hold up the workers' first collection for ever.
    heap.blocking(|| {
        thread::scope(|scope| {
            for _ in 0..WORKERS {
                scope.spawn(|| work(&mut shared.attach()));
            }
        });
    });
}
