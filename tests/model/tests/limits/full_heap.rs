//! Collections with no memory to spare. Each object is scanned once, so the work is linear.

use std::cell::Cell;
use std::thread;

use lma_gc::{AnyGc, Config, Gc, Heap, Managed, Trace, Tracer};

use crate::{KIB, MIB, fill, metered};

thread_local! {
    static SCANS: Cell<usize> = const { Cell::new(0) };
}

struct Probe;

impl Trace for Probe {
    fn trace(&self, _: &mut Tracer<'_>) {
        SCANS.set(SCANS.get() + 1);
    }
}

/// Counts each scan of it.
#[derive(Managed)]
struct Probed<T>(T, #[managed(trace)] Probe);

type Pair = Probed<[Option<AnyGc>; 2]>;

fn pair(heap: &Heap, left: Option<AnyGc>, right: Option<AnyGc>) -> Gc<Pair> {
    heap.alloc(Probed([left, right], Probe))
}

/// Builds a graph with that many `probes`, uses up the rest of the quota, and collects on a small
/// stack. Everything survives.
fn collects_when_full(quota: usize, probes: usize, build: fn(&mut Heap, usize) -> AnyGc) {
    let test = move || {
        let (mut heap, port) = metered(Config::new().quota(quota));
        let roots = (build(&mut heap, probes), fill(&heap));
        let records: Vec<_> = std::iter::from_fn(|| heap.try_root(roots.0).ok()).collect();
        let (before, requests) = (heap.stats(), port.reading().requests);
        assert!(quota - before.held_bytes() < KIB, "{before:?}");

        SCANS.set(0);
        heap.collect_with(&roots);
        let after = heap.stats();
        assert_eq!((after.collections, after.live_objects), (1, before.live_objects));
        assert_eq!((SCANS.get(), port.reading().requests), (probes, requests));

        drop(records);
        heap.collect();
        assert_eq!(heap.stats().live_objects, 0);
    };
    thread::Builder::new().stack_size(256 * KIB).spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_deep_list_is_collected_at_a_full_quota() {
    collects_when_full(8 * MIB, 300_000, |heap, len| {
        (0..len).fold(None, |next, _| Some(pair(heap, next, None).erase())).unwrap()
    });
}

#[test]
fn a_list_that_jumps_between_pages_is_collected_at_a_full_quota() {
    collects_when_full(3 * MIB, 100_003, |heap, len| {
        let pairs: Vec<_> = (0..len).map(|_| pair(heap, None, None)).collect();
        // The length is prime, so these steps come to each index.
        for (index, &from) in pairs.iter().enumerate() {
            heap[from].0[0] = Some(pairs[(index + 38_197) % len].erase());
        }
        pairs[0].erase()
    });
}

#[test]
fn a_fan_out_of_ten_million_is_collected_at_a_full_quota() {
    collects_when_full(136 * MIB, 10_000_000, |heap, len| {
        heap.alloc_slice_from_fn(len, |_| Probed(heap.alloc(0u8), Probe)).erase()
    });
}

#[test]
fn a_fan_out_of_objects_that_all_await_a_scan_is_collected_at_a_full_quota() {
    collects_when_full(7 * MIB, 200_000, |heap, len| {
        heap.alloc_slice_from_fn(len, |_| pair(heap, None, None)).erase()
    });
}

#[test]
fn a_dense_graph_that_all_survives_is_collected_at_a_full_quota() {
    collects_when_full(3 * MIB, 100_000, |heap, len| {
        let mut pairs: Vec<AnyGc> = Vec::new();
        for index in 0..len {
            pairs.push(pair(heap, pairs.last().copied(), pairs.get(index / 3).copied()).erase());
        }
        pairs[len - 1]
    });
}
