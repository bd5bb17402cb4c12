//! The workloads on gc-arena.

#![expect(clippy::type_complexity, reason = "`Rootable!` expands to a long type")]

#[path = "gc_arena_pacing.rs"]
mod pacing;

use std::hint::black_box;
use std::ops::Range;

use gc_arena::barrier::unlock;
use gc_arena::{Arena, Collect, Gc, Lock, Mutation, Rootable};
use lma_peers::workloads::{self, Collector, Replacement, split, wire};

use pacing::{paced, safepoint};

pub struct GcArena;

impl Collector for GcArena {
    type Trees = Trees;
    type GcBench = GcBench;
    type Cycles = Cycles;
    type Churn = Churn;
    type Graph<const EDGES: usize, const WORDS: usize> = Graph<EDGES, WORDS>;
    type SumTree = SumTree;
}

#[derive(Collect)]
#[collect(no_drop)]
struct Tree<'gc> {
    left: Option<Gc<'gc, Tree<'gc>>>,
    right: Option<Gc<'gc, Tree<'gc>>>,
}

impl<'gc> Tree<'gc> {
    fn build(mc: &Mutation<'gc>, depth: usize) -> Gc<'gc, Self> {
        let child = || (depth > 0).then(|| Self::build(mc, depth - 1));
        Gc::new(mc, Self { left: child(), right: child() })
    }

    fn count(&self) -> u64 {
        1 + self.left.map_or(0, |left| left.count()) + self.right.map_or(0, |right| right.count())
    }
}

pub struct Trees(Arena<Rootable![Option<Gc<'_, Tree<'_>>>]>);

impl Default for Trees {
    fn default() -> Self {
        Self(paced(Arena::new(|_| None)))
    }
}

impl workloads::Trees for Trees {
    fn short_lived(&mut self, depth: usize) -> u64 {
        let nodes = self.0.mutate(|mc, _| Tree::build(mc, depth).count());
        safepoint(&mut self.0);
        nodes
    }

    fn keep(&mut self, depth: usize) {
        self.0.mutate_root(|mc, kept| *kept = Some(Tree::build(mc, depth)));
    }

    fn count_kept(&self) -> u64 {
        self.0.mutate(|_, kept| kept.expect("a tree was kept").count())
    }
}

#[derive(Collect, Default)]
#[collect(no_drop)]
struct Node<'gc> {
    left: Lock<Option<Gc<'gc, Node<'gc>>>>,
    right: Lock<Option<Gc<'gc, Node<'gc>>>>,
    payload: [i32; 2],
}

impl<'gc> Node<'gc> {
    fn top_down(mc: &Mutation<'gc>, depth: usize) -> Gc<'gc, Self> {
        let top = Gc::new(mc, Self::default());
        Self::populate(mc, top, depth);
        top
    }

    fn populate(mc: &Mutation<'gc>, node: Gc<'gc, Self>, depth: usize) {
        if depth > 0 {
            let (left, right) = (Gc::new(mc, Self::default()), Gc::new(mc, Self::default()));
            let node = Gc::write(mc, node);
            unlock!(node, Node, left).set(Some(left));
            unlock!(node, Node, right).set(Some(right));
            Self::populate(mc, left, depth - 1);
            Self::populate(mc, right, depth - 1);
        }
    }

    fn bottom_up(mc: &Mutation<'gc>, depth: usize) -> Gc<'gc, Self> {
        let child = || Lock::new((depth > 0).then(|| Self::bottom_up(mc, depth - 1)));
        Gc::new(mc, Self { left: child(), right: child(), payload: [0; 2] })
    }

    fn count(&self) -> u64 {
        let count = |child: Option<Gc<Self>>| child.map_or(0, |child| child.count());
        1 + count(self.left.get()) + count(self.right.get())
    }
}

type LongLived<'gc> = (Gc<'gc, Node<'gc>>, Gc<'gc, Vec<f64>>);

pub struct GcBench(Arena<Rootable![Option<LongLived<'_>>]>);

impl Default for GcBench {
    fn default() -> Self {
        Self(paced(Arena::new(|_| None)))
    }
}

impl workloads::GcBench for GcBench {
    fn top_down(&mut self, depth: usize) {
        self.0.mutate(|mc, _| _ = black_box(Node::top_down(mc, depth)));
        safepoint(&mut self.0);
    }

    fn bottom_up(&mut self, depth: usize) {
        self.0.mutate(|mc, _| _ = black_box(Node::bottom_up(mc, depth)));
        safepoint(&mut self.0);
    }

    fn keep(&mut self, depth: usize, array_len: usize, element: impl Fn(usize) -> f64) {
        self.0.mutate_root(|mc, kept| {
            let tree = Node::top_down(mc, depth);
            *kept = Some((tree, Gc::new(mc, (0..array_len).map(element).collect())));
        });
    }

    fn inspect_kept(&self, index: usize) -> (u64, f64) {
        self.0.mutate(|_, kept| {
            let (tree, array) = kept.expect("a tree was kept");
            (tree.count(), array[index])
        })
    }
}

#[derive(Collect)]
#[collect(no_drop)]
struct Partner<'gc> {
    other: Lock<Option<Gc<'gc, Partner<'gc>>>>,
    id: u64,
}

pub struct Cycles(Arena<Rootable![()]>);

impl Default for Cycles {
    fn default() -> Self {
        Self(paced(Arena::new(|_| ())))
    }
}

impl workloads::Cycles for Cycles {
    fn batch(&mut self, ids: Range<usize>) -> u64 {
        let id = self.0.mutate(|mc, _| {
            let pair = |id| {
                let first = Gc::new(mc, Partner { other: Lock::new(None), id });
                let second = Gc::new(mc, Partner { other: Lock::new(Some(first)), id });
                unlock!(Gc::write(mc, first), Partner, other).set(Some(second));
                first
            };
            let last = ids.fold(None, |_, id| Some(pair(id as u64)));
            last.and_then(|first| first.other.get()).map_or(0, |other| other.id)
        });
        safepoint(&mut self.0);
        id
    }
}

#[derive(Collect)]
#[collect(no_drop)]
struct Record<'gc> {
    leaf: Gc<'gc, u64>,
    old: Gc<'gc, u64>,
    words: [u64; 2],
}

impl<'gc> Record<'gc> {
    fn alloc(mc: &Mutation<'gc>, old: Gc<'gc, u64>, value: u64) -> Gc<'gc, Self> {
        Gc::new(mc, Self { leaf: Gc::new(mc, value), old, words: [value; 2] })
    }
}

/// In the root, the vectors need neither a lock nor a barrier for each store.
#[derive(Collect)]
#[collect(no_drop)]
struct Tables<'gc> {
    records: Vec<Gc<'gc, Record<'gc>>>,
    old: Vec<Gc<'gc, u64>>,
}

pub struct Churn(Arena<Rootable![Tables<'_>]>);

impl workloads::Churn for Churn {
    fn new(slots: usize, old: usize) -> Self {
        Self(paced(Arena::new(|mc| {
            let old: Vec<_> = (0..old).map(|i| Gc::new(mc, i as u64)).collect();
            let record = |i| Record::alloc(mc, old[i % old.len()], i as u64);
            Tables { records: (0..slots).map(record).collect(), old }
        })))
    }

    fn batch(&mut self, replacements: impl Iterator<Item = Replacement>) {
        self.0.mutate_root(|mc, tables| {
            for Replacement { slot, old, value } in replacements {
                tables.records[slot] = Record::alloc(mc, tables.old[old], value);
            }
        });
        safepoint(&mut self.0);
    }

    fn read(&self, slot: usize) -> [u64; 4] {
        self.0.mutate(|_, tables| {
            let record = tables.records[slot];
            [record.words[0], record.words[1], *record.leaf, *record.old]
        })
    }
}

#[derive(Collect)]
#[collect(no_drop)]
struct Vertex<'gc, const EDGES: usize, const WORDS: usize> {
    edges: Lock<[Option<Gc<'gc, Vertex<'gc, EDGES, WORDS>>>; EDGES]>,
    words: [u64; WORDS],
}

pub struct Graph<const EDGES: usize, const WORDS: usize>(
    Arena<Rootable![Gc<'_, Vertex<'_, EDGES, WORDS>>]>,
);

impl<const EDGES: usize, const WORDS: usize> workloads::Graph for Graph<EDGES, WORDS> {
    fn new(nodes: usize) -> Self {
        Self(Arena::new(|mc| {
            let vertex = |i| Vertex { edges: Lock::new([None; EDGES]), words: [i as u64; WORDS] };
            let nodes = (0..nodes).map(|i| Gc::new(mc, vertex(i))).collect();
            wire(nodes, |node, edges| unlock!(Gc::write(mc, node), Vertex, edges).set(edges))
        }))
    }

    fn collect(&mut self) {
        self.0.finish_cycle();
    }

    fn fold_ring(&self, steps: usize, fold: impl Fn(u64, u64) -> u64) -> u64 {
        self.0.mutate(|_, &(mut node)| {
            (0..steps).fold(0, |checksum, _| {
                node = node.edges.get()[0].expect("the ring is closed");
                fold(checksum, node.words[WORDS - 1])
            })
        })
    }
}

#[derive(Collect)]
#[collect(no_drop)]
struct Term<'gc> {
    left: Lock<Option<Gc<'gc, Term<'gc>>>>,
    right: Lock<Option<Gc<'gc, Term<'gc>>>>,
    value: u64,
}

impl<'gc> Term<'gc> {
    fn build(mc: &Mutation<'gc>, values: Range<u64>) -> Option<Gc<'gc, Self>> {
        let (value, left, right) = split(values)?;
        let term = Gc::new(mc, Self { left: Lock::new(None), right: Lock::new(None), value });
        unlock!(Gc::write(mc, term), Term, left).set(Self::build(mc, left));
        unlock!(Gc::write(mc, term), Term, right).set(Self::build(mc, right));
        Some(term)
    }

    fn sum(&self) -> u64 {
        let sum = |child: Option<Gc<Self>>| child.map_or(0, |child| child.sum());
        self.value + sum(self.left.get()) + sum(self.right.get())
    }
}

pub struct SumTree(Arena<Rootable![Gc<'_, Term<'_>>]>);

impl workloads::SumTree for SumTree {
    fn new(values: Range<u64>) -> Self {
        Self(Arena::new(|mc| Term::build(mc, values).expect("the tree is not empty")))
    }

    fn sum(&self) -> u64 {
        self.0.mutate(|_, top| top.sum())
    }
}
