//! The wide workloads on one mutator of a `SharedHeap`, whose objects change through atomics and
//! locks.

#[path = "stores.rs"]
mod stores;

use std::sync::{Mutex, MutexGuard};

use lma_gc::{AtomicGc, Gc, Managed, Mutator as Heap, SharedHeap};
use lma_peers::wide::{HashMap, splay};

pub use stores::Lma;

fn new_heap() -> Heap {
    SharedHeap::new().attach()
}

#[derive(Managed)]
pub struct Node {
    children: [AtomicGc<Node>; 2],
    key: usize,
    value: Gc<u64>,
}

/// Views are measured on a `Heap` only.
struct Nodes<'h, const VIEWS: bool>(&'h Heap);

impl<const VIEWS: bool> splay::Nodes for Nodes<'_, VIEWS> {
    type Node = Gc<Node>;

    fn alloc(&mut self, key: usize, value: u64, children: [Option<Gc<Node>>; 2]) -> Gc<Node> {
        let children = children.map(AtomicGc::new);
        self.0.alloc(Node { children, key, value: self.0.alloc(value) })
    }

    fn key(&self, node: &Gc<Node>) -> usize {
        self.0[node].key
    }

    fn value(&self, node: &Gc<Node>) -> u64 {
        self.0[self.0[node].value]
    }

    fn child(&self, node: &Gc<Node>, side: usize) -> Option<Gc<Node>> {
        self.0[node].children[side].load()
    }

    fn set_child(&mut self, node: &Gc<Node>, side: usize, child: Option<Gc<Node>>) {
        self.0[node].children[side].store(child);
    }
}

type Map = HashMap<usize, Gc<u64>>;

fn lock(heap: &Heap, map: Gc<Mutex<Map>>) -> MutexGuard<'_, Map> {
    heap[map].lock().expect("nothing has panicked")
}

#[derive(Managed, Default)]
pub struct Maps<const KEYS: usize>(Vec<Gc<Mutex<Map>>>);

impl<const KEYS: usize> stores::Structure for Maps<KEYS> {
    fn store(&mut self, heap: &mut Heap, key: usize, value: u64) {
        if key / KEYS == self.0.len() {
            self.0.push(heap.alloc(Mutex::default()));
        }
        lock(heap, self.0[key / KEYS]).insert(key, heap.alloc(value));
    }

    fn sum(&self, heap: &mut Heap) -> u64 {
        self.0.iter().map(|&map| lock(heap, map).values().map(|leaf| heap[leaf]).sum::<u64>()).sum()
    }
}
