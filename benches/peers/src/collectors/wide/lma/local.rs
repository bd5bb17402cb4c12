//! The wide workloads on a `Heap`, whose objects change through `&mut`.

#[path = "stores.rs"]
mod stores;

use lma_gc::{Gc, Heap, Managed};
use lma_peers::wide::{HashMap, splay};

pub use stores::Lma;

fn new_heap() -> Heap {
    Heap::new()
}

#[derive(Managed)]
pub struct Node {
    children: [Option<Gc<Node>>; 2],
    key: usize,
    value: Gc<u64>,
}

struct Nodes<'h, const VIEWS: bool>(&'h mut Heap);

impl<const VIEWS: bool> splay::Nodes for Nodes<'_, VIEWS> {
    type Node = Gc<Node>;

    fn alloc(&mut self, key: usize, value: u64, children: [Option<Gc<Node>>; 2]) -> Gc<Node> {
        self.0.alloc(Node { children, key, value: self.0.alloc(value) })
    }

    fn key(&self, node: &Gc<Node>) -> usize {
        if VIEWS { *self.0.view(node).key() } else { self.0[node].key }
    }

    fn value(&self, node: &Gc<Node>) -> u64 {
        self.0[if VIEWS { *self.0.view(node).value() } else { self.0[node].value }]
    }

    fn child(&self, node: &Gc<Node>, side: usize) -> Option<Gc<Node>> {
        if VIEWS { self.0.view(node).children()[side] } else { self.0[node].children[side] }
    }

    fn set_child(&mut self, node: &Gc<Node>, side: usize, child: Option<Gc<Node>>) {
        if VIEWS {
            self.0.view_mut(node).children_mut()[side] = child;
        } else {
            self.0[node].children[side] = child;
        }
    }
}

#[derive(Managed, Default)]
pub struct Maps<const KEYS: usize>(Vec<Gc<HashMap<usize, Gc<u64>>>>);

impl<const KEYS: usize> stores::Structure for Maps<KEYS> {
    fn store(&mut self, heap: &mut Heap, key: usize, value: u64) {
        if key / KEYS == self.0.len() {
            self.0.push(heap.alloc(HashMap::default()));
        }
        let leaf = heap.alloc(value);
        heap[self.0[key / KEYS]].insert(key, leaf);
    }

    fn sum(&self, heap: &mut Heap) -> u64 {
        self.0.iter().flat_map(|map| heap[map].values()).map(|leaf| heap[leaf]).sum()
    }
}
