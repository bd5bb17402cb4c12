//! Collection in slices, cards, and evacuation.
//!
//! No test rests on timing: a budget of zero makes each slice one small unit of work.

mod barrier;
mod evacuation;
mod mutators;
mod slicing;
mod stability;
mod young;

use std::cell::Cell;
use std::time::Duration;

use lma_gc::{Config, FitsIn, Gc, Heap, Managed, Mode, Sharing, Trace, Tracer};

const MIB: usize = 1 << 20;
const INCREMENTAL: Config = Config::new().mode(Mode::Incremental { pause: Duration::ZERO });

#[derive(Managed, Debug)]
struct Node {
    next: Link,
    value: usize,
}

type Link = Option<Gc<Node>>;

/// A list of the values from `len - 1` down to 0.
fn list<S: Sharing>(heap: &Heap<S>, len: usize) -> Gc<Node>
where
    Node: FitsIn<S>,
{
    sparse_list(heap, len, 0)
}

/// Like `list`, with `gap` dead nodes beside each live one.
fn sparse_list<S: Sharing>(heap: &Heap<S>, len: usize, gap: usize) -> Gc<Node>
where
    Node: FitsIn<S>,
{
    let push = |next, value| (0..=gap).map(|_| heap.alloc(Node { next, value })).reduce(|_, b| b);
    (0..len).fold(None, push).expect("a length")
}

fn nodes(heap: &Heap<impl Sharing>, head: Gc<Node>) -> impl Iterator<Item = Gc<Node>> {
    std::iter::successors(Some(head), |&node| heap[node].next)
}

#[track_caller]
fn assert_list(heap: &Heap<impl Sharing>, head: Gc<Node>, len: usize) {
    assert!(nodes(heap, head).map(|node| heap[node].value).eq((0..len).rev()));
}

/// Runs the smallest slice, and tells whether that has ended the collection.
fn step(heap: &mut Heap<impl Sharing>) -> bool {
    heap.collect_for(Duration::ZERO)
}

/// Runs a collection to its end, and gives the number of slices.
fn finish(heap: &mut Heap<impl Sharing>) -> usize {
    (1..1_000_000).find(|_| step(heap)).expect("a collection ends")
}

/// Runs slices until the marking has ended, and gives their number.
fn finish_marking(heap: &mut Heap<impl Sharing>) -> usize {
    let before = heap.stats().collections;
    let marked = (1..1_000_000).find(|_| {
        step(heap);
        heap.stats().collections > before
    });
    marked.expect("a marking ends")
}

thread_local! {
    static SCANS: Cell<usize> = const { Cell::new(0) };
}

/// A link that counts its scans. Unlike a hand-written scanner, it is not rescanned on suspicion.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
struct Counted(Link);

impl Trace for Counted {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        SCANS.set(SCANS.get() + 1);
        self.0.trace(tracer);
    }

    unsafe fn scan(&self, tracer: &mut Tracer<'_>) {
        SCANS.set(SCANS.get() + 1);
        // SAFETY: the caller's promise covers the field.
        unsafe { self.0.scan(tracer) };
    }
}

// SAFETY: it is a transparent wrapper, and is described and scanned as its field is.
unsafe impl Managed for Counted {
    const DESCRIPTOR: &'static lma_gc::layout::Descriptor =
        &lma_gc::layout::Descriptor::of::<Self>(Link::DESCRIPTOR.shape);
    type Storage = <Link as Managed>::Storage;
    const OUTLINE: lma_gc::__private::Contents = Link::OUTLINE;
    const INLINE: lma_gc::__private::Contents = Link::INLINE;
    const CONTENTS: lma_gc::__private::Contents = Link::CONTENTS;
}

/// How many counted links `action` scans.
fn scans_in(action: impl FnOnce()) -> usize {
    let before = SCANS.get();
    action();
    SCANS.get() - before
}
