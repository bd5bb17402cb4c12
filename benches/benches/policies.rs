//! What compaction regains and costs, and whether the default policies beat simpler ones.
//!
//! `cargo bench -p lma-benches --bench policies`. It reads `/proc`, so it needs Linux. Times are
//! the thread's processor time.

mod figures;

use std::env;
use std::hint::black_box;

use lma_gc::{Config, Evacuation, Gc, Heap, Managed, Mode, Pacing};

use figures::{MIB, heading, report, resident};

/// A list node of `8 * (WORDS + 1)` bytes.
#[derive(Managed)]
struct Node<const WORDS: usize> {
    next: Link<WORDS>,
    words: [u64; WORDS],
}

type Link<const WORDS: usize> = Option<Gc<Node<WORDS>>>;

/// A linear congruential generator with Knuth's MMIX constants.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }
}

fn main() {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    heading("After 95% of 1 GiB dies at random");
    compaction::<1>();
    compaction::<3>();
    compaction::<7>();
    compaction::<31>();
    compaction::<127>();
    evacuation();
    pacing();
}

fn timed<R>(work: impl FnOnce() -> R) -> (f64, R) {
    let now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a `timespec`, which is all that the call writes.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
    };
    let (start, result) = (now(), work());
    (now() - start, result)
}

/// Allocates `bytes` of nodes, and lists each with the chance in percent that its index has.
fn scatter<const WORDS: usize>(
    heap: &Heap,
    bytes: usize,
    percent: impl Fn(usize) -> usize,
) -> Link<WORDS> {
    let (mut random, mut survivors) = (Random(1), None);
    for index in 0..bytes / size_of::<Node<WORDS>>() {
        let survives = random.below(100) < percent(index);
        let node = heap.alloc(Node { next: survivors, words: [1; WORDS] });
        survivors = if survives { Some(node) } else { survivors };
    }
    survivors
}

/// The nanoseconds that a step along the list takes, in the fastest of three laps.
fn walk<const WORDS: usize>(heap: &Heap, list: Link<WORDS>) -> f64 {
    let lap = || std::iter::successors(black_box(list), |&node| heap[node].next).count();
    let laps = [(); 3].map(|()| timed(lap)).map(|(ms, nodes)| ms * 1e6 / nodes as f64);
    laps.into_iter().fold(f64::INFINITY, f64::min)
}

fn compaction<const WORDS: usize>() {
    let what = |figure| format!("{}-byte objects: {figure}", size_of::<Node<WORDS>>());
    let before = resident();
    let mut heap = Heap::with_config(Config::new().evacuation(Evacuation::OnRequest));
    let survivors = scatter::<WORDS>(&heap, 1 << 30, |_| 5);
    heap.collect_with(&survivors);
    let sparse = walk(&heap, survivors);
    let (ms, outcome) = timed(|| heap.compact_with(&survivors).expect("nothing is locked"));
    let ratio = (resident() - before) / heap.stats().object_bytes as f64;
    report(&what("resident over live bytes"), ratio, "x", Some(1.5));
    report(&what("estimated gain"), outcome.estimated_gain as f64 / MIB, "MiB", None);
    report(&what("real gain"), outcome.real_gain as f64 / MIB, "MiB", None);
    report(&what("time to compact"), ms, "ms", None);
    report(&what("a step of a walk, before"), sparse, "ns", None);
    report(&what("a step of a walk, packed"), walk(&heap, survivors), "ns", None);
    let dense = scatter::<WORDS>(&heap, heap.stats().object_bytes, |_| 100);
    report(&what("a step of a walk, never sparse"), walk(&heap, dense), "ns", None);
}

/// Stretches of a heap keep 2%, 10%, 60% and 85% of their objects, so some repay moving and some do
/// not.
fn evacuation() {
    println!();
    heading("Evacuation of 512 MiB that has thinned unevenly");
    for (policy, setting) in [
        ("none", Evacuation::Never),
        ("by net gain", Evacuation::Automatic),
        ("everything", Evacuation::OnRequest),
    ] {
        let what = |figure| format!("{policy}: {figure}");
        let before = resident();
        let mut heap = Heap::with_config(Config::new().evacuation(setting));
        let percent = |index: usize| [2, 2, 2, 2, 2, 10, 10, 60, 85][(index >> 16) % 9];
        let survivors = scatter::<7>(&heap, 512 << 20, percent);
        let (ms, ()) = timed(|| match setting {
            Evacuation::OnRequest => drop(heap.compact_with(&survivors).expect("it may move")),
            _ => heap.collect_with(&survivors),
        });
        report(&what("pause"), ms, "ms", None);
        report(&what("moved"), heap.stats().moved_objects as f64 * 64.0 / MIB, "MiB", None);
        report(&what("resident"), (resident() - before) / MIB, "MiB", None);
        report(&what("a step of a walk"), walk(&heap, survivors), "ns", None);
    }
}

/// No one threshold suits both sizes of heap. Young collections are off, to compare pacing alone.
fn pacing() {
    println!();
    heading("Pacing of 1 GiB of garbage");
    for live_mib in [2, 128] {
        for (policy, setting) in [
            ("adaptive", Pacing::Adaptive),
            ("fixed at 8 MiB", Pacing::Fixed(8 << 20)),
            ("fixed at 128 MiB", Pacing::Fixed(128 << 20)),
        ] {
            let what = |figure| format!("{live_mib} MiB live, {policy}: {figure}");
            let config = Config::new().mode(Mode::StopTheWorld).pacing(setting);
            let (mut heap, mut peak) = (Heap::with_config(config), 0);
            let live = scatter::<7>(&heap, live_mib << 20, |_| 100);
            let (ms, ()) = timed(|| {
                for _ in 0..1 << 14 {
                    black_box(scatter::<7>(&heap, 64 << 10, |_| 0));
                    peak = peak.max(heap.stats().held_bytes());
                    heap.safepoint_with(&live);
                }
            });
            report(&what("time"), ms, "ms", None);
            report(&what("peak"), peak as f64 / MIB, "MiB", None);
        }
    }
}
