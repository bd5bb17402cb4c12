//! `why_alive`, the census, and the exports for Graphviz and DevTools.

#![forbid(unsafe_code)]

mod census;
mod graphviz;
mod paths;
mod snapshot;
mod threads;

use lma_gc::{Gc, Heap, Managed, Weak};

#[derive(Managed, Default)]
struct Node {
    next: Option<Gc<Node>>,
    items: Vec<Gc<Node>>,
    weak: Option<Weak<Node>>,
}

fn leaf(heap: &Heap) -> Gc<Node> {
    heap.alloc(Node::default())
}

/// The first of `len` new nodes that lead to `last`.
fn chain(heap: &Heap, len: usize, last: Gc<Node>) -> Gc<Node> {
    (0..len).fold(last, |next, _| heap.alloc(Node { next: Some(next), ..Node::default() }))
}

/// A heap with one object, which is dead and waits for its finalizer.
fn finalizing() -> (Heap, Gc<Node>) {
    let mut heap = Heap::new();
    let dead = leaf(&heap);
    heap.add_finalizer(dead, |_, _| {});
    heap.collect();
    (heap, dead)
}

/// A handle as paths and drawings show it.
fn id<T: ?Sized>(gc: Gc<T>) -> String {
    format!("{gc:?}").rsplit_once('(').unwrap().1.trim_end_matches(')').into()
}
