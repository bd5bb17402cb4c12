//! The workloads on a collector whose `Gc` is used like an `Rc`: boa_gc or dumpster.
//!
//! The parent module supplies `Gc`, `Trace`, an `object!` macro that adds whatever else a type
//! needs, and two ways to collect. Cloning or dropping a pointer costs, so these borrow wherever
//! they can. Each edge that is set late is set once, and a `OnceCell` is the cheapest cell for
//! that.

mod trees;

use std::cell::OnceCell;
use std::hint::black_box;
use std::ops::Range;

use lma_peers::workloads::{self, Collector, Replacement, split, wire};

use super::{Gc, Trace, collect_fully, offer_to_collect_cycles};

pub struct SmartPointers;

impl Collector for SmartPointers {
    type Trees = trees::Trees;
    type GcBench = GcBench;
    type Cycles = Cycles;
    type Churn = Churn;
    type Graph<const EDGES: usize, const WORDS: usize> = Graph<EDGES, WORDS>;
    type SumTree = SumTree;
}

object! {
    #[derive(Trace, Default)]
    struct Node {
        children: OnceCell<[Gc<Node>; 2]>,
        payload: [i32; 2],
    }
}

impl Node {
    fn top_down(depth: usize) -> Gc<Self> {
        let top = Gc::new(Self::default());
        top.populate(depth);
        top
    }

    fn populate(&self, depth: usize) {
        if depth > 0 {
            let leaf = || Gc::new(Self::default());
            let [left, right] = self.children.get_or_init(|| [leaf(), leaf()]);
            left.populate(depth - 1);
            right.populate(depth - 1);
        }
    }

    fn bottom_up(depth: usize) -> Gc<Self> {
        let child = || Self::bottom_up(depth - 1);
        let children = if depth > 0 { [child(), child()].into() } else { OnceCell::new() };
        Gc::new(Self { children, payload: [0; 2] })
    }

    fn count(&self) -> u64 {
        1 + self.children.get().map_or(0, |[left, right]| left.count() + right.count())
    }
}

#[derive(Default)]
pub struct GcBench(Option<(Gc<Node>, Gc<Vec<f64>>)>);

impl workloads::GcBench for GcBench {
    fn top_down(&mut self, depth: usize) {
        black_box(Node::top_down(depth));
    }

    fn bottom_up(&mut self, depth: usize) {
        black_box(Node::bottom_up(depth));
    }

    fn keep(&mut self, depth: usize, array_len: usize, element: impl Fn(usize) -> f64) {
        self.0 = Some((Node::top_down(depth), Gc::new((0..array_len).map(element).collect())));
    }

    fn inspect_kept(&self, index: usize) -> (u64, f64) {
        let (tree, array) = self.0.as_ref().expect("a tree was kept");
        (tree.count(), array[index])
    }
}

object! {
    #[derive(Trace)]
    struct Partner {
        other: OnceCell<Gc<Partner>>,
        id: u64,
    }
}

#[derive(Default)]
pub struct Cycles;

impl workloads::Cycles for Cycles {
    fn batch(&mut self, ids: Range<usize>) -> u64 {
        let pair = |id| {
            let first = Gc::new(Partner { other: OnceCell::new(), id });
            let second = Gc::new(Partner { other: first.clone().into(), id });
            first.other.get_or_init(|| second);
            first
        };
        let last = ids.fold(None, |_, id| Some(pair(id as u64)));
        let id = last.and_then(|first| first.other.get().map(|other| other.id)).unwrap_or(0);
        offer_to_collect_cycles();
        id
    }
}

object! {
    #[derive(Trace)]
    struct Record {
        leaf: Gc<u64>,
        old: Gc<u64>,
        words: [u64; 2],
    }
}

impl Record {
    fn alloc(old: &Gc<u64>, value: u64) -> Gc<Self> {
        Gc::new(Self { leaf: Gc::new(value), old: old.clone(), words: [value; 2] })
    }
}

/// Outside the heap, the vectors need no cell.
pub struct Churn {
    records: Vec<Gc<Record>>,
    old: Vec<Gc<u64>>,
}

impl workloads::Churn for Churn {
    fn new(slots: usize, old: usize) -> Self {
        let old: Vec<_> = (0..old as u64).map(Gc::new).collect();
        let records = old.iter().cycle().zip(0..slots as u64).map(|(old, i)| Record::alloc(old, i));
        Self { records: records.collect(), old }
    }

    fn batch(&mut self, replacements: impl Iterator<Item = Replacement>) {
        for Replacement { slot, old, value } in replacements {
            self.records[slot] = Record::alloc(&self.old[old], value);
        }
    }

    fn read(&self, slot: usize) -> [u64; 4] {
        let Record { leaf, old, words } = &*self.records[slot];
        [words[0], words[1], **leaf, **old]
    }
}

object! {
    #[derive(Trace)]
    struct Vertex<const EDGES: usize, const WORDS: usize> {
        edges: OnceCell<[Gc<Vertex<EDGES, WORDS>>; EDGES]>,
        words: [u64; WORDS],
    }
}

pub struct Graph<const EDGES: usize, const WORDS: usize>(Gc<Vertex<EDGES, WORDS>>);

impl<const EDGES: usize, const WORDS: usize> workloads::Graph for Graph<EDGES, WORDS> {
    fn new(nodes: usize) -> Self {
        let vertex = |i| Gc::new(Vertex { edges: OnceCell::new(), words: [i; WORDS] });
        let nodes: Vec<Gc<Vertex<EDGES, WORDS>>> = (0..nodes as u64).map(vertex).collect();
        let root = wire(nodes.iter().collect(), |node, edges| {
            node.edges.get_or_init(|| edges.map(|edge| edge.expect("every edge is set").clone()));
        });
        Self(root.clone())
    }

    fn collect(&mut self) {
        collect_fully(&self.0);
    }

    fn fold_ring(&self, steps: usize, fold: impl Fn(u64, u64) -> u64) -> u64 {
        let mut node = &*self.0;
        (0..steps).fold(0, |checksum, _| {
            node = &node.edges.get().expect("the ring is closed")[0];
            fold(checksum, node.words[WORDS - 1])
        })
    }
}

object! {
    #[derive(Trace)]
    struct Term {
        left: OnceCell<Gc<Term>>,
        right: OnceCell<Gc<Term>>,
        value: u64,
    }
}

impl Term {
    fn build(values: Range<u64>) -> Option<Gc<Self>> {
        let (value, left, right) = split(values)?;
        let term = Gc::new(Self { left: OnceCell::new(), right: OnceCell::new(), value });
        for (edge, values) in [(&term.left, left), (&term.right, right)] {
            if let Some(child) = Self::build(values) {
                edge.get_or_init(|| child);
            }
        }
        Some(term)
    }

    fn sum(&self) -> u64 {
        let sum = |child: &OnceCell<Gc<Self>>| child.get().map_or(0, |child| child.sum());
        self.value + sum(&self.left) + sum(&self.right)
    }
}

pub struct SumTree(Gc<Term>);

impl workloads::SumTree for SumTree {
    fn new(values: Range<u64>) -> Self {
        Self(Term::build(values).expect("the tree is not empty"))
    }

    fn sum(&self) -> u64 {
        self.0.sum()
    }
}
