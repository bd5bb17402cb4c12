//! A heap of specimens, and the tasks that are timed on it.

use std::hint::black_box;

use lma_gc::{Gc, Heap, View};

use crate::Specimen;

/// How often [`Task::Total`] walks its graph and collects.
const ROUNDS: usize = 3;

const ALLOCATIONS_PER_SAFEPOINT: usize = 16;

/// Where the objects of a graph lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// In the order in which a walk reaches them.
    Sequential,
    /// At random.
    Shuffled,
}

/// A piece of work that handles as many objects as the graph has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Allocates objects that die at once, with safepoints, in a heap of their own.
    Allocate,
    /// Walks the graph breadth first, and reads only links.
    Edges,
    /// Reads each object in the order of that walk, from a list of handles.
    Payload,
    /// Walks the graph and reads each object, through one view.
    Both,
    /// Runs a full collection, in which nothing dies.
    Mark,
    /// Builds the graph in a new heap, does `Both` and `Mark` three times, and drops the heap.
    Total,
}

impl Task {
    /// Every task.
    pub const ALL: [Self; 6] =
        [Self::Allocate, Self::Edges, Self::Payload, Self::Both, Self::Mark, Self::Total];
}

/// A tree whose leaves link back into it, so that all objects have their links. With one link each
/// it is a ring.
pub struct Graph<T> {
    heap: Heap,
    /// In breadth-first order.
    objects: Vec<Gc<T>>,
    /// For each of them, how many were allocated before it.
    places: Vec<usize>,
    /// The walk's queue. Its extra last element takes the links that lead back.
    queue: Vec<Gc<T>>,
    scratch_heap: Heap,
}

impl<T: Specimen> Graph<T> {
    /// A graph of `len` objects, the same for every type with as many links.
    ///
    /// # Panics
    ///
    /// If `len` is zero, or the specimen drops or hides its links.
    pub fn new(len: usize, order: Order) -> Self {
        assert!(len > 0, "a graph needs at least one object");
        let mut places = Vec::from_iter(0..len);
        if order == Order::Shuffled {
            fastrand::Rng::with_seed(0).shuffle(&mut places);
        }
        let (mut heap, objects) = build::<T>(&places);
        mark(&mut heap, objects[0]);
        assert!(
            objects.iter().all(|&gc| heap.contains(gc)),
            "`link` must take at least one target, and store each that it takes"
        );
        let mut queue = vec![objects[0]; len + 1];
        walk(&heap, objects[0], &mut queue, |_| 0);
        assert!(queue[..len] == objects, "`follow` must visit what `link` stored, in that order");
        Self { heap, objects, places, queue, scratch_heap: Heap::new() }
    }

    /// The heap that holds the graph.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// The objects, in breadth-first order.
    pub fn objects(&self) -> &[Gc<T>] {
        &self.objects
    }

    /// The bytes of the objects and of the collector's metadata.
    pub fn bytes(&self) -> usize {
        let stats = self.heap.stats();
        stats.object_bytes + stats.metadata_bytes
    }

    /// Does the task, and gives a checksum that does not depend on the layout.
    pub fn run(&mut self, task: Task) -> u64 {
        let Self { heap, objects, places, queue, scratch_heap } = self;
        match task {
            Task::Allocate => allocate::<T>(scratch_heap, objects.len()),
            Task::Edges => walk(heap, objects[0], queue, |_| 0),
            Task::Payload => read_each(heap, objects),
            Task::Both => walk(heap, objects[0], queue, T::read),
            Task::Mark => mark(heap, objects[0]),
            Task::Total => {
                let (mut heap, objects) = build::<T>(places);
                (0..ROUNDS).fold(0, |sum: u64, _| {
                    sum.wrapping_add(walk(&heap, objects[0], queue, T::read))
                        .wrapping_add(mark(&mut heap, objects[0]))
                })
            }
        }
    }
}

// The loops are never inlined, so that those of both layouts are compiled in the same surroundings.

#[inline(never)]
fn build<T: Specimen>(places: &[usize]) -> (Heap, Vec<Gc<T>>) {
    let mut heap = Heap::new();
    let allocated: Vec<_> =
        (0..places.len() as u64).map(|seed| heap.alloc(T::new(&heap, seed))).collect();
    let objects: Vec<_> = places.iter().map(|&place| allocated[place]).collect();
    let mut targets = objects.iter().copied().cycle().skip(1);
    for &gc in &objects {
        T::link(heap.view_mut(gc), || targets.next().expect("a cycle has no end"));
    }
    (heap, objects)
}

#[inline(never)]
fn allocate<T: Specimen>(heap: &mut Heap, count: usize) -> u64 {
    for seed in 0..count {
        black_box(heap.alloc(T::new(heap, seed as u64)));
        if seed % ALLOCATIONS_PER_SAFEPOINT == 0 {
            heap.safepoint();
        }
    }
    count as u64
}

/// The first links that it meets are those of the tree, so it needs no set of visited objects.
#[inline(never)]
fn walk<T: Specimen>(
    heap: &Heap,
    root: Gc<T>,
    queue: &mut [Gc<T>],
    read: impl Fn(View<'_, T>) -> u64,
) -> u64 {
    let (len, mut queued, mut sum) = (queue.len() - 1, 1, 0u64);
    queue[0] = root;
    for next in 0..len {
        let view = heap.view(queue[next]);
        T::follow(view, |target| {
            queue[queued.min(len)] = target;
            queued += 1;
        });
        sum = sum.wrapping_add(read(view));
    }
    sum.wrapping_add(queued as u64)
}

#[inline(never)]
fn read_each<T: Specimen>(heap: &Heap, objects: &[Gc<T>]) -> u64 {
    objects.iter().map(|&gc| T::read(heap.view(gc))).fold(0, u64::wrapping_add)
}

fn mark<T: Specimen>(heap: &mut Heap, root: Gc<T>) -> u64 {
    heap.collect_with(&root);
    heap.stats().live_objects as u64
}
