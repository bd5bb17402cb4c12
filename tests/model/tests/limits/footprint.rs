//! The targets of the `footprint` benchmark, scaled down and read from the heap's counters.

use lma_gc::{Config, Heap};

use crate::{KIB, MIB, Node, list, metered, text};

#[test]
fn memory_stays_flat_under_a_steady_live_set() {
    let mut heap = Heap::new();
    let live = heap.alloc_slice(&[None; 5000]);
    let mut peak_of_a_phase = || {
        let peaks = (0..200).map(|step| {
            // One object in twenty takes the place of an older survivor.
            for index in 0..50 {
                (0..19).for_each(|value| _ = heap.alloc(Node { next: None, value }));
                heap[live][(step * 50 + index) * 7 % 5000] = list(&heap, 1, None);
            }
            let held = heap.stats().held_bytes();
            heap.safepoint_with(&live);
            held
        });
        peaks.max().unwrap()
    };
    let peaks = [(); 5].map(|()| peak_of_a_phase());
    assert!(peaks[2..].iter().all(|&peak| peak <= peaks[0].max(peaks[1])), "{peaks:?}");
    assert!(peaks[0] < 4 * MIB, "{peaks:?}");
}

#[test]
fn memory_falls_below_a_tenth_after_a_spike() {
    for size in [4 * KIB, MIB, 32 * MIB] {
        let (mut heap, port) = metered(Config::new());
        let (resident, part) = (list(&heap, 1000, None), text(size));
        let mut spike = Vec::new();
        while spike.len() * size < 128 * MIB {
            spike.push(heap.alloc_str(&part));
            heap.safepoint_with(&(resident, &spike));
        }
        let latecomer = list(&heap, 10_000, resident);
        heap.collect_with(&latecomer);
        let reading = port.reading();
        assert!(reading.held < reading.peak / 10, "in parts of {size}: {reading:?}");
    }
}

#[test]
fn an_empty_heap_takes_nothing_and_a_small_one_little() {
    let (mut heap, port) = metered(Config::new());
    heap.collect();
    assert!(port.reading().requests == 0 && size_of::<Heap>() < 4 * KIB);
    let _root = heap.root(heap.alloc(1u8));
    let stats = heap.stats();
    assert!(stats.held_bytes() <= 128 * KIB && stats.metadata_bytes < 8 * KIB, "{stats:?}");
}

#[test]
fn a_type_with_one_object_takes_less_than_8_kib() {
    macro_rules! one_of_each {
        ($heap:ident: $($len:literal)*) => {$(
            $heap.alloc([0u8; $len]);
            $heap.alloc([0u16; $len]);
            $heap.alloc([0u32; $len]);
            $heap.alloc([0u64; $len]);
        )*};
    }
    let heap = Heap::new();
    one_of_each!(heap: 1 2 3 4 5 6 7 8 9 10);
    assert!(heap.stats().held_bytes() < 40 * 8 * KIB, "{heap:?}");
}
