//! Times two routines next to each other, so that a drift in the machine's speed hits both.

use std::hint::black_box;
use std::time::Duration;

use cpu_time::ThreadTime;

use crate::Cost;

/// A heap of this size counts as beyond the cache.
const CACHE_BYTES: usize = 32 << 20;
const EVICTION_BYTES: usize = 4 * CACHE_BYTES;
const LINE_BYTES: usize = 64;

/// A routine is repeated until it has taken this long, if its heap stays in the cache.
const SHORTEST_RUN: Duration = Duration::from_micros(500);

/// Starts every routine with the cache in the same state.
pub struct Stopwatch {
    /// Read before each run on a large heap. A routine that touches one line of each object would
    /// otherwise find them all in the cache, however large the heap.
    eviction: Option<Vec<u8>>,
    split_leads: bool,
}

impl Stopwatch {
    /// A stopwatch for routines that work on a heap of that size.
    pub fn new(heap_bytes: usize) -> Self {
        let eviction = (heap_bytes >= CACHE_BYTES).then(|| vec![1; EVICTION_BYTES]);
        Self { eviction, split_leads: false }
    }

    /// Times both routines, in seconds of processor time. They take it in turns to go first.
    ///
    /// # Panics
    ///
    /// If they give different checksums.
    pub fn turn(
        &mut self,
        normal: &mut dyn FnMut() -> u64,
        split: &mut dyn FnMut() -> u64,
    ) -> Cost {
        self.split_leads ^= true;
        let ((normal, expected), (split, found)) = if self.split_leads {
            let split = self.time(split);
            (self.time(normal), split)
        } else {
            (self.time(normal), self.time(split))
        };
        assert_eq!(expected, found, "the twins must give the same checksum");
        Cost::new(normal, split)
    }

    /// The seconds of one run, and its checksum.
    fn time(&self, routine: &mut dyn FnMut() -> u64) -> (f64, u64) {
        if let Some(eviction) = &self.eviction {
            black_box(eviction.iter().step_by(LINE_BYTES).fold(0, |all, byte| all ^ byte));
            let start = ThreadTime::now();
            let checksum = routine();
            return (start.elapsed().as_secs_f64(), checksum);
        }
        let checksum = routine();
        let (start, mut runs) = (ThreadTime::now(), 0);
        // Batches double, so that reading the clock counts for little.
        while runs == 0 || start.elapsed() < SHORTEST_RUN {
            (0..=runs).for_each(|_| _ = black_box(routine()));
            runs = 2 * runs + 1;
        }
        (start.elapsed().as_secs_f64() / f64::from(runs), checksum)
    }
}
