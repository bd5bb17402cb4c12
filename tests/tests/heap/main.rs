//! What a `Heap` does with derived types: its calls, its collections and its pacing.

mod access;
mod allocation;
mod barrier;
mod cells;
mod depth;
mod graphs;
mod pacing;
mod rooting;
mod slices;
mod split;
mod stress;

use std::any::type_name;
use std::cell::RefCell;
use std::rc::Rc;

use lma_gc::{Error, Gc, Heap, Managed};
use proptest::test_runner::RngSeed;

#[derive(Managed, Debug, Default, PartialEq)]
struct Node {
    next: Option<Gc<Node>>,
    value: u32,
}

fn node(heap: &Heap, value: u32, next: Option<Gc<Node>>) -> Gc<Node> {
    heap.alloc(Node { next, value })
}

/// A new heap, and the handle of a node that it has freed.
fn heap_with_stale_handle() -> (Heap, Gc<Node>) {
    let mut heap = Heap::new();
    let stale = node(&heap, 0, None);
    heap.collect();
    (heap, stale)
}

fn stale<T: ?Sized>() -> Error {
    Error::Stale { type_name: type_name::<T>(), freed_at: None }
}

/// The ids of the tokens that have been dropped.
#[derive(Clone, Debug, Default)]
struct DropLog(Rc<RefCell<Vec<usize>>>);

impl DropLog {
    fn token(&self, id: usize) -> Token {
        Token { id, log: self.clone() }
    }

    /// Those since the last call, in rising order.
    fn take(&self) -> Vec<usize> {
        let mut ids = self.0.take();
        ids.sort_unstable();
        ids
    }
}

#[derive(Managed, Debug)]
struct Token {
    id: usize,
    #[managed(skip)]
    log: DropLog,
}

impl Drop for Token {
    fn drop(&mut self) {
        self.log.0.borrow_mut().push(self.id);
    }
}

/// The same cases in every run, unless `PROPTEST_RNG_SEED` asks for others.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let mut config = proptest::test_runner::Config::with_cases(cases);
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    config.failure_persistence = None;
    config
}

#[track_caller]
fn assert_contains(message: &str, expected: &str) {
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}
