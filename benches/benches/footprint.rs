//! How much memory a heap keeps resident, and what a small one costs, beside the targets.
//!
//! `cargo bench -p lma-benches --bench footprint`. It reads `/proc`, so it needs Linux.

mod figures;

use std::env;
use std::hint::black_box;
use std::time::Instant;

use lma_gc::{Gc, Heap, Managed};

use figures::{KIB, MIB, heading, report, resident};

#[derive(Managed)]
struct Node {
    next: Option<Gc<Node>>,
    value: u64,
}

fn main() {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    heading("");
    small_heap("empty heap", true, Heap::new);
    small_heap("heap with one object", false, || {
        let heap = Heap::new();
        heap.alloc(Node { next: None, value: 0 });
        heap
    });
    small_heap("heap with one object and one root", false, || {
        let heap = Heap::new();
        (heap.root(heap.alloc(Node { next: None, value: 0 })), heap)
    });
    many_types();
    spike();
    soak();
}

fn small_heap<T>(what: &str, has_targets: bool, create: impl Fn() -> T) {
    const HEAPS: u32 = 2000;
    let before = resident();
    let heaps: Vec<_> = (0..HEAPS).map(|_| create()).collect();
    let each = ((resident() - before) / f64::from(HEAPS)).max(size_of::<T>() as f64);
    drop(black_box(heaps));
    report(&format!("{what}: resident"), each / KIB, "KiB", has_targets.then_some(64.0));

    let mut times = [(); 11].map(|()| {
        let start = Instant::now();
        (0..HEAPS).for_each(|_| drop(black_box(create())));
        start.elapsed() / HEAPS
    });
    times.sort();
    let median = times[times.len() / 2].as_secs_f64() * 1e6;
    report(&format!("{what}: create and drop"), median, "µs", has_targets.then_some(10.0));
}

fn many_types() {
    #[derive(Managed)]
    struct Numbered<const A: u8, const B: u8, const C: u8>(Node);

    #[inline(never)]
    fn allocate<const A: u8, const B: u8, const C: u8>(heap: &Heap) {
        heap.alloc(Numbered::<A, B, C>(Node { next: None, value: 0 }));
    }

    macro_rules! each_type {
        ($heap:ident $a:tt $b:tt $c:tt) => { allocate::<$a, $b, $c>(&$heap) };
        ($($known:tt)*) => { each_digit!([$($known)*] 0 1 2 3 4 5 6 7 8 9) };
    }
    macro_rules! each_digit {
        ([$($known:tt)*]) => {};
        ([$($known:tt)*] $digit:tt $($rest:tt)*) => {
            each_type!($($known)* $digit);
            each_digit!([$($known)*] $($rest)*);
        };
    }

    let (before, heap) = (resident(), Heap::new());
    each_type!(heap);
    assert_eq!(heap.stats().live_objects, 1000);
    report(
        "1,000 types with one object each: resident",
        (resident() - before) / MIB,
        "MiB",
        Some(8.0),
    );
}

/// A list of 1 GiB dies, while a few objects from before and after it live on.
fn spike() {
    let mut heap = Heap::new();
    let grow = |heap: &Heap, tail, len| {
        (0..len).fold(tail, |next, value| Some(heap.alloc(Node { next, value })))
    };
    let (mut survivors, mut spike) = (grow(&heap, None, 10_000), None);
    for _ in 0..(1 << 30) / (1024 * size_of::<Node>()) {
        spike = grow(&heap, spike, 1024);
        heap.safepoint_with(&(survivors, spike));
    }
    survivors = grow(&heap, survivors, 10_000);
    let peak = resident();
    heap.collect_with(&survivors);
    assert_eq!(heap.stats().live_objects, 20_000);
    report("1 GiB spike: resident at the peak", peak / MIB, "MiB", None);
    report(
        "1 GiB spike: resident after it, of the peak",
        100.0 * resident() / peak,
        "%",
        Some(10.0),
    );
}

/// A billion allocations, of which one in a hundred replaces a random member of the live set.
fn soak() {
    const LIVE: usize = 1 << 18;
    let mut heap = Heap::new();
    let live = heap.alloc_slice_from_fn(LIVE, |_| heap.alloc(Node { next: None, value: 0 }));
    let mut random = 1u64;
    let start = Instant::now();
    let peaks = [(); 10].map(|()| {
        let mut peak = 0.0f64;
        for batch in 0..1_000_000 {
            (0..99).fold(None, |next, value| Some(heap.alloc(Node { next, value })));
            random = random.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            heap[live][(random >> 33) as usize % LIVE] = heap.alloc(Node { next: None, value: 0 });
            heap.safepoint_with(&live);
            if batch % 1000 == 0 {
                peak = peak.max(resident());
            }
        }
        peak
    });
    let (first, highest) = (peaks[0], peaks.into_iter().fold(0.0, f64::max));
    report("1 billion allocations: time", start.elapsed().as_secs_f64(), "s", None);
    report("1 billion allocations: resident in the first tenth", first / MIB, "MiB", None);
    report(
        "1 billion allocations: growth after that",
        100.0 * (highest / first - 1.0),
        "%",
        Some(5.0),
    );
}
