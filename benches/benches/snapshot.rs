//! The time and memory that a snapshot of a large heap takes, and a weak upgrade against `get`.
//!
//! `cargo bench -p lma-benches --bench snapshot`. It reads `/proc`, so it needs Linux.

mod comparison;

use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, process};

use lma_gc::{Gc, Heap, Managed, Weak};

use self::comparison::Suite;

const OBJECTS: usize = 5_000_000;
const HANDLES: usize = 4096;
const MIB: f64 = (1 << 20) as f64;

#[derive(Managed)]
struct Node {
    left: Option<Gc<Node>>,
    right: Option<Gc<Node>>,
}

fn main() {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if env::args().any(|argument| argument == "--bench") {
        println!(
            "| {OBJECTS} objects | Seconds, target < 10 | Peak over heap, target < 2 | Heap MiB | File MiB |"
        );
        println!("|---|--:|--:|--:|--:|");
        snapshot("a tree", |heap| tree(heap, OBJECTS).into_iter().collect());
        snapshot("two references each", ladder);
        snapshot("one flat list", |heap| (0..OBJECTS).filter_map(|_| tree(heap, 1)).collect());
        println!();
    }
    upgrades().run();
}

fn tree(heap: &Heap, nodes: usize) -> Option<Gc<Node>> {
    let below = nodes.checked_sub(1)?;
    Some(heap.alloc(Node { left: tree(heap, below / 2), right: tree(heap, below - below / 2) }))
}

fn ladder(heap: &Heap) -> Vec<Gc<Node>> {
    let step = |(left, right), _| (Some(heap.alloc(Node { left, right })), left);
    (0..OBJECTS).fold((None, None), step).0.into_iter().collect()
}

/// Writes a snapshot to a file. The peak counts the heap itself and all that the snapshot adds.
fn snapshot(shape: &str, build: fn(&Heap) -> Vec<Gc<Node>>) {
    let mut heap = Heap::new();
    let _root = heap.root(heap.alloc(build(&heap)));
    heap.collect();
    let heap_bytes = (heap.stats().held_bytes() + heap.stats().buffer_bytes) as f64;
    let path = env::temp_dir().join(format!("lma-{}.heapsnapshot", process::id()));
    let file = fs::File::create_new(&path).expect("a temporary file");

    fs::write("/proc/self/clear_refs", "5").expect("Linux resets the peak");
    let (before, start) = (status("VmRSS:"), Instant::now());
    heap.write_snapshot(&file).expect("room for the snapshot");
    let (seconds, peak) =
        (start.elapsed().as_secs_f64(), 1.0 + (status("VmHWM:") - before) / heap_bytes);

    let file_bytes = file.metadata().expect("the file is open").len() as f64;
    fs::remove_file(path).expect("the file is ours");
    let verdict = |met| if met { "met" } else { "MISSED" };
    println!(
        "| {shape} | {seconds:.2} {} | {peak:.2} {} | {:.0} | {:.0} |",
        verdict(seconds < 10.0),
        verdict(peak < 2.0),
        heap_bytes / MIB,
        file_bytes / MIB,
    );
}

/// One of the process's sizes, in bytes.
fn status(field: &str) -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("this benchmark needs Linux");
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.strip_suffix("kB")?.trim().parse().ok());
    kib.map(|kib: f64| kib * 1024.0).expect("the status has that field")
}

fn upgrades() -> Suite {
    let heap: &Heap = Box::leak(Box::default());
    let strong: Vec<_> = (0..HANDLES).filter_map(|_| tree(heap, 1)).collect();
    let weak: Vec<Weak<Node>> = strong.iter().map(|gc| gc.downgrade()).collect();
    let mut suite = Suite::default();
    let get = suite.case("live object", "get", HANDLES, move || {
        strong.iter().filter_map(|&gc| heap.get(gc).ok()).map(black_box).count() as u64
    });
    let upgrade = suite.case("live object", "upgrade", HANDLES, move || {
        weak.iter().filter_map(|&weak| heap.upgrade(weak)).map(black_box).count() as u64
    });
    suite.compare(upgrade, get, Some(1.5));
    suite
}
