//! What each workload does and times, and the steps that it asks of a collector.
//!
//! A step is a whole tree or a batch of operations, so no reference crosses these traits and each
//! collector keeps its own idiom in the inner loops. `boehm.c` mirrors this file.

use std::hint::black_box;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::thread;

use crate::random::Random;
use crate::run::{Run, processor_seconds};

/// The depth of the smallest short-lived trees.
const MIN_DEPTH: usize = 4;

/// Operations between two chances to collect.
const BATCH: usize = 1000;

/// One collector's version of each data structure. Each owns a fresh heap.
pub trait Collector {
    type Trees: Trees;
    type GcBench: GcBench;
    type Cycles: Cycles;
    type Churn: Churn;
    type Graph<const EDGES: usize, const WORDS: usize>: Graph;
    type SumTree: SumTree;
}

/// Complete binary trees, built children first, whose nodes hold two references and nothing else.
pub trait Trees: Default {
    /// Builds a tree, counts its nodes, lets it die and offers to collect.
    fn short_lived(&mut self, depth: usize) -> u64;
    /// Builds the long-lived tree.
    fn keep(&mut self, depth: usize);
    /// Counts the nodes of the long-lived tree.
    fn count_kept(&self) -> u64;
}

pub(crate) fn trees<T: Trees>(max_depth: usize) -> Run {
    beside_kept_tree(max_depth, |trees: &mut T| share_of_trees(trees, max_depth, 0, 1))
}

/// Trees in a heap that the whole process shares. Each value is one thread's way into it.
pub trait SharedTrees: Trees {
    /// Lets other threads collect while this one waits.
    fn blocking(&mut self, wait: impl FnOnce() -> u64) -> u64;
}

/// The work of [`trees`], with the short-lived trees dealt out among new threads.
pub(crate) fn threads<T: SharedTrees>(max_depth: usize, threads: usize) -> Run {
    let work = |index| share_of_trees(&mut T::default(), max_depth, index, threads);
    let fork_and_join = || {
        thread::scope(|scope| {
            let all: Vec<_> = (0..threads).map(|index| scope.spawn(move || work(index))).collect();
            all.into_iter().map(|thread| thread.join().expect("a thread has panicked")).sum()
        })
    };
    beside_kept_tree(max_depth, |trees: &mut T| trees.blocking(fork_and_join))
}

/// Stretches the heap, and then keeps a tree while `work` runs.
fn beside_kept_tree<T: Trees>(max_depth: usize, work: impl FnOnce(&mut T) -> u64) -> Run {
    let mut trees = leak(T::default());
    Run::time(|| {
        let stretch = trees.short_lived(max_depth + 1);
        trees.keep(max_depth);
        stretch + work(&mut trees) + trees.count_kept()
    })
}

/// Builds one of `shares` shares of the short-lived trees of each depth.
fn share_of_trees(trees: &mut impl Trees, max_depth: usize, index: usize, shares: usize) -> u64 {
    let mut nodes = 0;
    for depth in (MIN_DEPTH..=max_depth).step_by(2) {
        for _ in (index..1 << (max_depth - depth + MIN_DEPTH)).step_by(shares) {
            nodes += trees.short_lived(depth);
        }
    }
    nodes
}

/// Complete binary trees whose nodes hold two references and two `i32`s.
pub trait GcBench: Default {
    /// Builds a tree parents first, lets it die and offers to collect.
    fn top_down(&mut self, depth: usize);
    /// Builds a tree children first, lets it die and offers to collect.
    fn bottom_up(&mut self, depth: usize);
    /// Builds the long-lived tree, parents first, and the long-lived array.
    fn keep(&mut self, depth: usize, array_len: usize, element: impl Fn(usize) -> f64);
    /// The size of the long-lived tree, and one element of the array.
    fn inspect_kept(&self, index: usize) -> (u64, f64);
}

pub(crate) fn gcbench<B: GcBench>(max_depth: usize, array_len: usize) -> Run {
    let tree_size = |depth: usize| (2_usize << depth) - 1;
    let stretch_depth = max_depth + 2;
    let mut bench = leak(B::default());
    Run::time(|| {
        bench.bottom_up(stretch_depth);
        bench.keep(max_depth, array_len, |i| if i < array_len / 2 { 1.0 / i as f64 } else { 0.0 });
        let mut checksum = 0;
        for depth in (MIN_DEPTH..=max_depth).step_by(2) {
            let trees = 2 * tree_size(stretch_depth) / tree_size(depth);
            (0..trees).for_each(|_| bench.top_down(depth));
            (0..trees).for_each(|_| bench.bottom_up(depth));
            checksum = mix(checksum, trees as u64);
        }
        let (nodes, element) = bench.inspect_kept(array_len / 4);
        mix(mix(checksum, nodes), element.to_bits())
    })
}

/// Pairs of objects that each hold a `u64` and a reference to the other.
pub trait Cycles: Default {
    /// Makes a pair for each id, reads the last id through its cycle, and offers to collect.
    fn batch(&mut self, ids: Range<usize>) -> u64;
}

pub(crate) fn cycles<C: Cycles>(pairs: usize) -> Run {
    let mut cycles = leak(C::default());
    Run::time(|| batches(pairs).map(|ids| cycles.batch(ids)).sum())
}

/// A new record, and where it goes.
pub struct Replacement {
    pub slot: usize,
    /// The index of the old object that the record points to.
    pub old: usize,
    /// The value of the record's new leaf, and of both its words.
    pub value: u64,
}

/// A table of 32-byte records: two words, a leaf of their own and a shared old leaf.
pub trait Churn {
    /// Makes `old` leaves that hold their indices. Record `i` has value `i` and old leaf `i % old`.
    fn new(slots: usize, old: usize) -> Self;
    /// Applies the replacements and offers to collect.
    fn batch(&mut self, replacements: impl Iterator<Item = Replacement>);
    /// The two words of a record, then the values of its own leaf and its old one.
    fn read(&self, slot: usize) -> [u64; 4];
}

pub(crate) fn churn<C: Churn>(slots: usize, old: usize, steps: usize) -> Run {
    replace_records::<C>(slots, old, steps, || ())
}

/// Times whole batches, because most collectors pause inside an allocation, unannounced.
pub(crate) fn pauses<C: Churn>(slots: usize, old: usize, steps: usize) -> Run {
    let mut times = Vec::with_capacity(steps / BATCH + 2);
    let run = replace_records::<C>(slots, old, steps, || times.push(processor_seconds()));
    Run { batches: times.array_windows().map(|[start, end]| end - start).collect(), ..run }
}

/// Replaces `steps` random records, and calls `lap` before the first batch and after each.
fn replace_records<C: Churn>(slots: usize, old: usize, steps: usize, mut lap: impl FnMut()) -> Run {
    let mut table = leak(C::new(slots, old));
    let mut random = Random::default();
    let timed = Run::time(|| {
        lap();
        for batch in batches(steps) {
            table.batch(batch.map(|step| Replacement {
                slot: random.below(slots),
                old: random.below(old),
                value: step as u64,
            }));
            lap();
        }
        0
    });
    Run { checksum: (0..slots).flat_map(|slot| table.read(slot)).fold(0, mix), ..timed }
}

/// Nodes of `EDGES` references and `WORDS` words, with one of them as the only root.
pub trait Graph {
    /// Allocates nodes whose words all hold their index, and links them with [`wire`].
    fn new(nodes: usize) -> Self;
    /// Runs a full collection.
    fn collect(&mut self);
    /// Follows first edges from the root, and folds the last word of each node reached.
    fn fold_ring(&self, steps: usize, fold: impl Fn(u64, u64) -> u64) -> u64;
}

/// Shuffles `nodes` and gives each its edges: the next node of a ring, then random ones.
///
/// Returns the root.
pub fn wire<N: Copy, const EDGES: usize>(
    mut nodes: Vec<N>,
    mut set_edges: impl FnMut(N, [Option<N>; EDGES]),
) -> N {
    let mut random = Random::default();
    random.shuffle(&mut nodes);
    let len = nodes.len();
    for (i, &node) in nodes.iter().enumerate() {
        let target = |edge| if edge == 0 { (i + 1) % len } else { random.below(len) };
        set_edges(node, std::array::from_fn(target).map(|target| Some(nodes[target])));
    }
    nodes[0]
}

pub(crate) fn mark<G: Graph>(nodes: usize, rounds: usize) -> Run {
    let mut graph = leak(G::new(nodes));
    // The first collection grows the marker's work list, which later ones reuse.
    graph.collect();
    let timed = Run::time(|| {
        (0..rounds).for_each(|_| graph.collect());
        0
    });
    Run { checksum: graph.fold_ring(nodes, mix), ..timed }
}

pub(crate) fn walk_list<G: Graph>(nodes: usize, laps: usize) -> Run {
    let list = leak(G::new(nodes));
    Run::time(|| list.fold_ring(nodes * laps, u64::wrapping_add))
}

/// A balanced binary tree whose nodes hold two references and a `u64`.
pub trait SumTree {
    /// Allocates the nodes in pre-order, numbering them as [`split`] does.
    fn new(values: Range<u64>) -> Self;
    /// Sums the values in pre-order, by recursion.
    fn sum(&self) -> u64;
}

/// Divides `values` among a node, its left subtree and its right subtree.
pub fn split(mut values: Range<u64>) -> Option<(u64, Range<u64>, Range<u64>)> {
    let value = values.next()?;
    let middle = values.start.midpoint(values.end);
    Some((value, values.start..middle, middle..values.end))
}

pub(crate) fn walk_tree<T: SumTree>(nodes: usize, laps: usize) -> Run {
    let tree = leak(T::new(0..nodes as u64));
    // Without `black_box`, one lap could stand in for all of them.
    Run::time(|| (0..laps).map(|_| black_box(&tree).sum()).fold(0, u64::wrapping_add))
}

pub(crate) fn batches(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(BATCH).map(move |start| start..len.min(start + BATCH))
}

/// Adds `value` to a checksum that depends on order.
fn mix(checksum: u64, value: u64) -> u64 {
    checksum.wrapping_mul(31).wrapping_add(value)
}

/// Tearing a heap down is not measured, so it would only make runs longer.
pub(crate) fn leak<T>(heap: T) -> ManuallyDrop<T> {
    ManuallyDrop::new(heap)
}
