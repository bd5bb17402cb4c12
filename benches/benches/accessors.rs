//! The generated accessors, on both layouts, against field access through `heap[gc]`.
//!
//! `cargo bench -p lma-benches --bench accessors`. The objects fit in the cache, so that the cost
//! of the code shows. Where a loop happens to lie can move its time by 15%, so set
//! `RUSTFLAGS=-Cllvm-args=-align-loops=64` for times that agree with the counts of instructions.

mod comparison;

use std::hint::black_box;

use lma_gc::{Gc, Heap, Managed};

use comparison::{CaseId, Suite};

const OBJECTS: usize = 1024;
const LAPS: usize = 16;
const NO_DEARER: Option<f64> = Some(1.0);

#[derive(Managed, Default)]
struct Whole {
    next: Option<Gc<Whole>>,
    value: u64,
    position: [f32; 2],
}

#[derive(Managed, Default)]
#[managed(split)]
struct Split {
    next: Option<Gc<Split>>,
    value: u64,
    position: [f32; 2],
}

/// Adds a case that sums `access` over a heap of its own. An access is given an object, and another
/// to point it to.
fn case<T: Managed + Default, R: Checksum>(
    suite: &mut Suite,
    (group, name): (&str, &'static str),
    access: impl Fn(&mut Heap, Gc<T>, Gc<T>) -> R + 'static,
) -> CaseId {
    let mut heap = Heap::new();
    let objects: Vec<_> = (0..OBJECTS).map(|_| heap.alloc(T::default())).collect();
    let pairs: Vec<_> = objects.iter().copied().zip(objects.iter().copied().rev()).collect();
    suite.case(group, name, OBJECTS * LAPS, move || {
        (0..LAPS).map(|_| lap(black_box(&mut heap), &pairs, &access)).sum()
    })
}

/// A function of its own, so that each loop is compiled in the same surroundings.
#[inline(never)]
fn lap<T, R: Checksum>(
    heap: &mut Heap,
    pairs: &[(Gc<T>, Gc<T>)],
    access: impl Fn(&mut Heap, Gc<T>, Gc<T>) -> R,
) -> u64 {
    pairs.iter().map(|&(gc, other)| access(heap, gc, other).checksum()).sum()
}

/// What an access gives: a number if it reads, and nothing if it writes.
trait Checksum {
    fn checksum(self) -> u64;
}

impl Checksum for u64 {
    fn checksum(self) -> u64 {
        self
    }
}

impl Checksum for () {
    fn checksum(self) -> u64 {
        0
    }
}

/// Holds the same access to each layout against each of the baselines, with its limit.
macro_rules! both_layouts {
    ($suite:ident, $group:expr, $name:literal, $baselines:expr, $access:expr) => {
        let whole = case::<Whole, _>($suite, ($group, $name), $access);
        let split = case::<Split, _>($suite, ($group, concat!($name, ", split")), $access);
        for (baseline, limit) in $baselines {
            $suite.compare(whole, baseline, limit);
            $suite.compare(split, baseline, limit);
        }
    };
}

fn reads(suite: &mut Suite) {
    let group = "read a number";
    let index = case::<Whole, _>(suite, (group, "heap[gc]"), |heap, gc, _| heap[gc].value);
    both_layouts!(suite, group, "view", [(index, NO_DEARER)], |heap, gc, _| *heap.view(gc).value());

    let group = "read a handle";
    let index = case::<Whole, _>(suite, (group, "heap[gc]"), |heap, gc, _| {
        heap[gc].next.map_or(0, Gc::to_bits)
    });
    both_layouts!(suite, group, "view", [(index, NO_DEARER)], |heap, gc, _| {
        heap.view(gc).next().map_or(0, Gc::to_bits)
    });
}

fn number_writes(suite: &mut Suite) {
    let group = "write a number";
    let index = case::<Whole, _>(suite, (group, "heap[gc]"), |heap, gc, _| heap[gc].value = 1);
    both_layouts!(suite, group, "f_mut", [(index, NO_DEARER)], |heap, gc, _| {
        *heap.view_mut(gc).value_mut() = 1;
    });
    both_layouts!(suite, group, "set_f", [(index, NO_DEARER)], |heap, gc, _| {
        heap.view_mut(gc).set_value(1);
    });
}

fn handle_writes(suite: &mut Suite) {
    let group = "write a handle";
    let index = case::<Whole, _>(suite, (group, "heap[gc]"), |heap, gc, other| {
        heap[gc].next = Some(other);
    });
    both_layouts!(suite, group, "f_mut", [(index, NO_DEARER)], |heap, gc, other| {
        *heap.view_mut(gc).next_mut() = Some(other);
    });

    // A setter also checks that its target is alive, so it is held to a store that does the same.
    let checked = case::<Whole, _>(suite, (group, "contains, heap[gc]"), |heap, gc, other| {
        assert!(heap.contains(other));
        heap[gc].next = Some(other);
    });
    both_layouts!(
        suite,
        group,
        "set_f",
        [(checked, NO_DEARER), (index, None)],
        |heap, gc, other| {
            heap.view_mut(gc).set_next(Some(other));
        }
    );
}

fn main() {
    let mut suite = Suite::default();
    reads(&mut suite);
    number_writes(&mut suite);
    handle_writes(&mut suite);
    suite.run();
}
