//! The workloads on lma, through its safe API. The worker says how a heap is made.

#[path = "lma_trees.rs"]
mod trees;

use std::hint::black_box;
use std::ops::Range;

use lma_gc::{Gc, Heap, Local, Managed, Root};
use lma_peers::workloads::{self, Collector, Replacement, split, wire};

use crate::new_heap;
use trees::Trees;

pub struct Lma;

impl Collector for Lma {
    type Trees = Trees<Local>;
    type GcBench = GcBench;
    type Cycles = Cycles;
    type Churn = Churn;
    type Graph<const EDGES: usize, const WORDS: usize> = Graph<EDGES, WORDS>;
    type SumTree = SumTree;
}

impl Default for Trees<Local> {
    fn default() -> Self {
        Self::on(new_heap())
    }
}

#[derive(Managed, Default)]
struct Node {
    left: Option<Gc<Node>>,
    right: Option<Gc<Node>>,
    payload: [i32; 2],
}

impl Node {
    fn top_down(heap: &mut Heap, depth: usize) -> Gc<Self> {
        let top = heap.alloc(Self::default());
        Self::populate(heap, top, depth);
        top
    }

    fn populate(heap: &mut Heap, node: Gc<Self>, depth: usize) {
        if depth > 0 {
            let (left, right) = (heap.alloc(Self::default()), heap.alloc(Self::default()));
            let node = &mut heap[node];
            node.left = Some(left);
            node.right = Some(right);
            Self::populate(heap, left, depth - 1);
            Self::populate(heap, right, depth - 1);
        }
    }

    fn bottom_up(heap: &Heap, depth: usize) -> Gc<Self> {
        let child = || (depth > 0).then(|| Self::bottom_up(heap, depth - 1));
        heap.alloc(Self { left: child(), right: child(), payload: [0; 2] })
    }

    fn count(&self, heap: &Heap) -> u64 {
        let count = |child: Option<Gc<Self>>| child.map_or(0, |child| heap[child].count(heap));
        1 + count(self.left) + count(self.right)
    }
}

pub struct GcBench {
    heap: Heap,
    kept: Option<(Root<Node>, Root<[f64]>)>,
}

impl Default for GcBench {
    fn default() -> Self {
        Self { heap: new_heap(), kept: None }
    }
}

impl workloads::GcBench for GcBench {
    fn top_down(&mut self, depth: usize) {
        black_box(Node::top_down(&mut self.heap, depth));
        self.heap.safepoint();
    }

    fn bottom_up(&mut self, depth: usize) {
        black_box(Node::bottom_up(&self.heap, depth));
        self.heap.safepoint();
    }

    fn keep(&mut self, depth: usize, array_len: usize, element: impl Fn(usize) -> f64) {
        let tree = Node::top_down(&mut self.heap, depth);
        let array = self.heap.alloc_slice_from_fn(array_len, element);
        self.kept = Some((self.heap.root(tree), self.heap.root(array)));
    }

    fn inspect_kept(&self, index: usize) -> (u64, f64) {
        let (tree, array) = self.kept.as_ref().expect("a tree was kept");
        (self.heap[tree.gc()].count(&self.heap), self.heap[array.gc()][index])
    }
}

#[derive(Managed)]
struct Partner {
    other: Option<Gc<Partner>>,
    id: u64,
}

pub struct Cycles {
    heap: Heap,
}

impl Default for Cycles {
    fn default() -> Self {
        Self { heap: new_heap() }
    }
}

impl workloads::Cycles for Cycles {
    fn batch(&mut self, ids: Range<usize>) -> u64 {
        let heap = &mut self.heap;
        let mut pair = |id| {
            let first = heap.alloc(Partner { other: None, id });
            let second = heap.alloc(Partner { other: Some(first), id });
            heap[first].other = Some(second);
            first
        };
        let last = ids.fold(None, |_, id| Some(pair(id as u64)));
        let id = last.and_then(|first| heap[first].other).map_or(0, |other| heap[other].id);
        heap.safepoint();
        id
    }
}

#[derive(Managed)]
struct Record {
    leaf: Gc<u64>,
    old: Gc<u64>,
    words: [u64; 2],
}

impl Record {
    fn alloc(heap: &Heap, old: Gc<u64>, value: u64) -> Gc<Self> {
        heap.alloc(Self { leaf: heap.alloc(value), old, words: [value; 2] })
    }
}

pub struct Churn {
    heap: Heap,
    records: Gc<[Gc<Record>]>,
    old: Gc<[Gc<u64>]>,
}

impl workloads::Churn for Churn {
    fn new(slots: usize, old_len: usize) -> Self {
        let heap = new_heap();
        let old = heap.alloc_slice_from_fn(old_len, |i| heap.alloc(i as u64));
        let record = |i: usize| Record::alloc(&heap, heap[old][i % old_len], i as u64);
        let records = heap.alloc_slice_from_fn(slots, record);
        Self { heap, records, old }
    }

    fn batch(&mut self, replacements: impl Iterator<Item = Replacement>) {
        let heap = &mut self.heap;
        for Replacement { slot, old, value } in replacements {
            let record = Record::alloc(heap, heap[self.old][old], value);
            heap.slice_mut(self.records, slot..=slot).expect("the slot exists")[0] = record;
        }
        heap.safepoint_with(&(self.records, self.old));
    }

    fn read(&self, slot: usize) -> [u64; 4] {
        let heap = &self.heap;
        let record = &heap[heap[self.records][slot]];
        [record.words[0], record.words[1], heap[record.leaf], heap[record.old]]
    }
}

#[derive(Managed)]
struct Vertex<const EDGES: usize, const WORDS: usize> {
    edges: [Option<Gc<Vertex<EDGES, WORDS>>>; EDGES],
    words: [u64; WORDS],
}

pub struct Graph<const EDGES: usize, const WORDS: usize> {
    heap: Heap,
    root: Root<Vertex<EDGES, WORDS>>,
}

impl<const EDGES: usize, const WORDS: usize> workloads::Graph for Graph<EDGES, WORDS> {
    fn new(nodes: usize) -> Self {
        let mut heap = new_heap();
        let vertex = |i| Vertex { edges: [None; EDGES], words: [i as u64; WORDS] };
        let nodes = (0..nodes).map(|i| heap.alloc(vertex(i))).collect();
        let root = wire(nodes, |node: Gc<Vertex<EDGES, WORDS>>, edges| heap[node].edges = edges);
        Self { root: heap.root(root), heap }
    }

    fn collect(&mut self) {
        self.heap.collect();
    }

    fn fold_ring(&self, steps: usize, fold: impl Fn(u64, u64) -> u64) -> u64 {
        let mut node = &self.heap[self.root.gc()];
        (0..steps).fold(0, |checksum, _| {
            node = &self.heap[node.edges[0].expect("the ring is closed")];
            fold(checksum, node.words[WORDS - 1])
        })
    }
}

#[derive(Managed)]
struct Term {
    left: Option<Gc<Term>>,
    right: Option<Gc<Term>>,
    value: u64,
}

impl Term {
    fn build(heap: &mut Heap, values: Range<u64>) -> Option<Gc<Self>> {
        let (value, left, right) = split(values)?;
        let term = heap.alloc(Self { left: None, right: None, value });
        heap[term].left = Self::build(heap, left);
        heap[term].right = Self::build(heap, right);
        Some(term)
    }

    fn sum(&self, heap: &Heap) -> u64 {
        let sum = |child: Option<Gc<Self>>| child.map_or(0, |child| heap[child].sum(heap));
        self.value + sum(self.left) + sum(self.right)
    }
}

pub struct SumTree {
    heap: Heap,
    top: Gc<Term>,
}

impl workloads::SumTree for SumTree {
    fn new(values: Range<u64>) -> Self {
        let mut heap = new_heap();
        let top = Term::build(&mut heap, values).expect("the tree is not empty");
        Self { heap, top }
    }

    fn sum(&self) -> u64 {
        self.heap[self.top].sum(&self.heap)
    }
}
