//! Churn on lma in incremental mode. Stores go through `slice_mut`, so each dirties one card.

use std::time::Duration;

use lma_gc::{Config, Gc, Heap, Managed, Mode};
use lma_peers::workloads::{Churn, Replacement};

pub const BUDGET: Duration = Duration::from_micros(500);

/// Two words, its own leaf and an old one.
#[derive(Managed)]
struct Record([u64; 2], Gc<u64>, Gc<u64>);

pub struct Table {
    heap: Heap,
    records: Gc<[Gc<Record>]>,
    leaves: Gc<[Gc<u64>]>,
}

fn record(heap: &Heap, old: Gc<u64>, value: u64) -> Gc<Record> {
    heap.alloc(Record([value; 2], heap.alloc(value), old))
}

impl Churn for Table {
    fn new(slots: usize, old: usize) -> Self {
        let heap = Heap::with_config(Config::new().mode(Mode::Incremental { pause: BUDGET }));
        let leaves = heap.alloc_slice_from_fn(old, |i| heap.alloc(i as u64));
        let records =
            heap.alloc_slice_from_fn(slots, |i| record(&heap, heap[leaves][i % old], i as u64));
        Self { heap, records, leaves }
    }

    fn batch(&mut self, replacements: impl Iterator<Item = Replacement>) {
        let Self { ref mut heap, records, leaves } = *self;
        for Replacement { slot, old, value } in replacements {
            let record = record(heap, heap[leaves][old], value);
            heap.slice_mut(records, slot..=slot).expect("the slot exists")[0] = record;
        }
        heap.safepoint_with(&(records, leaves));
    }

    fn read(&self, slot: usize) -> [u64; 4] {
        let Record([first, second], own, old) = self.heap[self.heap[self.records][slot]];
        [first, second, self.heap[own], self.heap[old]]
    }
}
