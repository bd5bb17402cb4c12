//! The workloads on safe-gc, which has no settings.
//!
//! Any allocation may collect, and gives a root. Each access to the heap hashes a type, so these
//! make as few as they can.

use std::hint::black_box;
use std::ops::Range;

use lma_peers::workloads::{self, Collector, Replacement, split, wire};
use safe_gc::{Gc, Heap, Root, Trace};

pub struct SafeGc;

impl Collector for SafeGc {
    type Trees = Trees;
    type GcBench = GcBench;
    type Cycles = Cycles;
    type Churn = Churn;
    type Graph<const EDGES: usize, const WORDS: usize> = Graph<EDGES, WORDS>;
    type SumTree = SumTree;
}

/// An object whose edges lead to others of its type. There is no derive, so one scanner serves all.
struct Node<const EDGES: usize, P> {
    edges: [Option<Gc<Self>>; EDGES],
    payload: P,
}

impl<const EDGES: usize, P: 'static> Trace for Node<EDGES, P> {
    fn trace(&self, collector: &mut safe_gc::Collector) {
        self.edges.iter().flatten().for_each(|&edge| collector.edge(edge));
    }
}

impl<const EDGES: usize, P: 'static> Node<EDGES, P> {
    fn alloc(heap: &mut Heap, payload: P) -> Root<Self> {
        heap.alloc(Self { edges: [None; EDGES], payload })
    }
}

type Leaf<P> = Node<0, P>;
type Tree<P> = Node<2, P>;

impl<P: Default + 'static> Tree<P> {
    fn bottom_up(heap: &mut Heap, depth: usize) -> Root<Self> {
        if depth == 0 {
            return Self::alloc(heap, P::default());
        }
        let (left, right) = (Self::bottom_up(heap, depth - 1), Self::bottom_up(heap, depth - 1));
        let edges = [Some(left.unrooted()), Some(right.unrooted())];
        heap.alloc(Self { edges, payload: P::default() })
    }

    fn top_down(heap: &mut Heap, depth: usize) -> Root<Self> {
        let top = Self::alloc(heap, P::default());
        Self::populate(heap, top.unrooted(), depth);
        top
    }

    fn populate(heap: &mut Heap, node: Gc<Self>, depth: usize) {
        if depth > 0 {
            let children = [(); 2].map(|()| Self::alloc(heap, P::default())).map(Gc::from);
            heap[node].edges = children.map(Some);
            children.into_iter().for_each(|child| Self::populate(heap, child, depth - 1));
        }
    }

    /// Sums the weights of the payloads, in pre-order.
    fn sum(&self, heap: &Heap, weight: impl Fn(&P) -> u64 + Copy) -> u64 {
        let sum = |child: Option<Gc<Self>>| child.map_or(0, |child| heap[child].sum(heap, weight));
        weight(&self.payload) + sum(self.edges[0]) + sum(self.edges[1])
    }

    fn count(&self, heap: &Heap) -> u64 {
        self.sum(heap, |_| 1)
    }
}

#[derive(Default)]
pub struct Trees {
    heap: Heap,
    kept: Option<Root<Tree<()>>>,
}

impl workloads::Trees for Trees {
    fn short_lived(&mut self, depth: usize) -> u64 {
        let tree = Tree::<()>::bottom_up(&mut self.heap, depth);
        self.heap[tree].count(&self.heap)
    }

    fn keep(&mut self, depth: usize) {
        self.kept = Some(Tree::bottom_up(&mut self.heap, depth));
    }

    fn count_kept(&self) -> u64 {
        self.heap[self.kept.as_ref().expect("a tree was kept")].count(&self.heap)
    }
}

type Padded = Tree<[i32; 2]>;
type Array = Leaf<Vec<f64>>;

#[derive(Default)]
pub struct GcBench {
    heap: Heap,
    kept: Option<(Root<Padded>, Root<Array>)>,
}

impl workloads::GcBench for GcBench {
    fn top_down(&mut self, depth: usize) {
        black_box(Padded::top_down(&mut self.heap, depth));
    }

    fn bottom_up(&mut self, depth: usize) {
        black_box(Padded::bottom_up(&mut self.heap, depth));
    }

    fn keep(&mut self, depth: usize, array_len: usize, element: impl Fn(usize) -> f64) {
        let tree = Padded::top_down(&mut self.heap, depth);
        let array = Array::alloc(&mut self.heap, (0..array_len).map(element).collect());
        self.kept = Some((tree, array));
    }

    fn inspect_kept(&self, index: usize) -> (u64, f64) {
        let (tree, array) = self.kept.as_ref().expect("a tree was kept");
        (self.heap[tree].count(&self.heap), self.heap[array].payload[index])
    }
}

#[derive(Default)]
pub struct Cycles(Heap);

impl workloads::Cycles for Cycles {
    fn batch(&mut self, ids: Range<usize>) -> u64 {
        let heap = &mut self.0;
        let mut pair = |id: u64| {
            let first = Node::alloc(heap, id);
            let second = heap.alloc(Node { edges: [Some(first.unrooted())], payload: id });
            *heap[first].edges[0].insert(second.unrooted())
        };
        let last = ids.fold(None, |_, id| Some(pair(id as u64)));
        last.map_or(0, |other| heap[other].payload)
    }
}

struct Record {
    leaf: Gc<Leaf<u64>>,
    old: Gc<Leaf<u64>>,
    words: [u64; 2],
}

impl Trace for Record {
    fn trace(&self, collector: &mut safe_gc::Collector) {
        collector.edge(self.leaf);
        collector.edge(self.old);
    }
}

impl Record {
    fn alloc(heap: &mut Heap, old: Gc<Leaf<u64>>, value: u64) -> Root<Self> {
        let leaf = Leaf::alloc(heap, value);
        heap.alloc(Self { leaf: leaf.unrooted(), old, words: [value; 2] })
    }
}

/// Keeping the roots that allocation makes anyway saves an access to a table in the heap.
pub struct Churn {
    heap: Heap,
    records: Vec<Root<Record>>,
    old: Vec<Gc<Leaf<u64>>>,
    _old_roots: Vec<Root<Leaf<u64>>>,
}

impl workloads::Churn for Churn {
    fn new(slots: usize, old: usize) -> Self {
        let mut heap = Heap::new();
        let old_roots: Vec<_> = (0..old as u64).map(|i| Leaf::alloc(&mut heap, i)).collect();
        let old: Vec<_> = old_roots.iter().map(Root::unrooted).collect();
        let record = |i: usize| Record::alloc(&mut heap, old[i % old.len()], i as u64);
        Self { records: (0..slots).map(record).collect(), heap, old, _old_roots: old_roots }
    }

    fn batch(&mut self, replacements: impl Iterator<Item = Replacement>) {
        for Replacement { slot, old, value } in replacements {
            self.records[slot] = Record::alloc(&mut self.heap, self.old[old], value);
        }
    }

    fn read(&self, slot: usize) -> [u64; 4] {
        let Record { leaf, old, words } = self.heap[&self.records[slot]];
        [words[0], words[1], self.heap[leaf].payload, self.heap[old].payload]
    }
}

pub struct Graph<const EDGES: usize, const WORDS: usize> {
    heap: Heap,
    root: Root<Node<EDGES, [u64; WORDS]>>,
}

impl<const EDGES: usize, const WORDS: usize> workloads::Graph for Graph<EDGES, WORDS> {
    fn new(nodes: usize) -> Self {
        let mut heap = Heap::new();
        // Every collection goes through as many roots as there have ever been, so until the nodes
        // are wired, each holds the one before it.
        let mut last: Option<Root<Node<EDGES, _>>> = None;
        let vertex = |i| {
            let edges = [last.as_ref().map(Root::unrooted); EDGES];
            last.insert(heap.alloc(Node { edges, payload: [i; WORDS] })).unrooted()
        };
        let nodes: Vec<_> = (0..nodes as u64).map(vertex).collect();
        let root = wire(nodes, |node, edges| heap[node].edges = edges);
        Self { root: heap.root(root), heap }
    }

    fn collect(&mut self) {
        self.heap.gc();
    }

    fn fold_ring(&self, steps: usize, fold: impl Fn(u64, u64) -> u64) -> u64 {
        let mut node = &self.heap[&self.root];
        (0..steps).fold(0, |checksum, _| {
            node = &self.heap[node.edges[0].expect("the ring is closed")];
            fold(checksum, node.payload[WORDS - 1])
        })
    }
}

fn pre_order(heap: &mut Heap, values: Range<u64>) -> Option<Root<Tree<u64>>> {
    let (value, left, right) = split(values)?;
    let term = Tree::alloc(heap, value);
    heap[&term].edges =
        [left, right].map(|values| pre_order(heap, values)).map(|child| child.map(Gc::from));
    Some(term)
}

pub struct SumTree {
    heap: Heap,
    top: Root<Tree<u64>>,
}

impl workloads::SumTree for SumTree {
    fn new(values: Range<u64>) -> Self {
        let mut heap = Heap::new();
        Self { top: pre_order(&mut heap, values).expect("the tree is not empty"), heap }
    }

    fn sum(&self) -> u64 {
        self.heap[&self.top].sum(&self.heap, |&value| value)
    }
}
