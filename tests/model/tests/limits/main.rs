//! The heap at its limits, and in the hands of programs that go wrong.

mod footprint;
mod full_heap;
mod handles;
mod loans;
mod pacing;
mod panics;
mod ports;
mod quota;
mod roots;
mod soft_limit;
mod verifier;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use lma_gc::{Config, Gc, Heap, Managed};
use lma_model::{MeteredPort, Provider, panic_message};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

#[derive(Managed, Debug)]
struct Node {
    next: Link,
    value: u64,
}

type Link = Option<Gc<Node>>;

/// Puts `len` nodes in front of `tail`. The head holds `len - 1`.
fn list(heap: &Heap, len: u64, tail: Link) -> Link {
    (0..len).fold(tail, |next, value| Some(heap.alloc(Node { next, value })))
}

/// A list of as many nodes as the heap has room for.
fn fill(heap: &Heap) -> Link {
    let (mut next, mut value) = (None, 0);
    while let Ok(node) = heap.try_alloc(Node { next, value }) {
        (next, value) = (Some(node), value + 1);
    }
    next
}

fn nodes(heap: &Heap, head: Link) -> impl Iterator<Item = Gc<Node>> {
    std::iter::successors(head, |&node| heap[node].next)
}

/// The length of a list from `list` or `fill`, whose every node is checked.
#[track_caller]
fn intact_len(heap: &Heap, head: Link) -> usize {
    let len = nodes(heap, head).count();
    assert!(nodes(heap, head).map(|node| heap[node].value).eq((0..len as u64).rev()));
    len
}

/// Unlinks all but each `step`th node of a list.
fn thin_out(heap: &mut Heap, head: Link, step: usize) {
    let kept: Vec<_> = nodes(heap, head).step_by(step).collect();
    for (index, &node) in kept.iter().enumerate() {
        heap[node].next = kept.get(index + 1).copied();
    }
}

/// A string of that many bytes, which is quick to make even without optimisation.
fn text(len: usize) -> String {
    "x".repeat(len)
}

/// A handle whose object has been freed.
fn stale(heap: &mut Heap) -> Gc<Node> {
    let node = heap.alloc(Node { next: None, value: 0 });
    heap.collect();
    node
}

fn metered(config: Config) -> (Heap, &'static MeteredPort) {
    let port = MeteredPort::over(Provider::Mmap);
    (Heap::with_config(config.port(port)), port)
}

/// Skips the panic hook, which may take long over a backtrace.
fn panic_quietly(message: &'static str) -> ! {
    panic::resume_unwind(Box::new(message))
}

#[track_caller]
fn panic_of<R>(action: impl FnOnce() -> R) -> String {
    let payload = panic::catch_unwind(AssertUnwindSafe(action)).err().expect("it should panic");
    panic_message(&*payload).to_owned()
}

/// Counts how often each of its witnesses has been dropped.
#[derive(Default)]
struct Ledger(Vec<Rc<Cell<u32>>>);

impl Ledger {
    fn witness(&mut self) -> Witness {
        self.witness_that_panics(false)
    }

    fn witness_that_panics(&mut self, panics: bool) -> Witness {
        let drops = Rc::default();
        self.0.push(Rc::clone(&drops));
        Witness { drops, panics }
    }

    fn drops(&self) -> Vec<u32> {
        self.0.iter().map(|drops| drops.get()).collect()
    }
}

#[derive(Managed)]
struct Witness {
    #[managed(skip)]
    drops: Rc<Cell<u32>>,
    panics: bool,
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.drops.update(|drops| drops + 1);
        if self.panics {
            panic_quietly("a destructor panics");
        }
    }
}
