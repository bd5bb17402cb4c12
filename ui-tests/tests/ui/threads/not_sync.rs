use std::cell::Cell;

use lma_gc::{Gc, Managed, Mutator};

#[derive(Managed, Clone)]
struct Counter {
    count: Cell<u32>,
}

fn allocated(mutator: &Mutator, counter: Counter) {
    mutator.alloc_slice(&[counter.clone()]);
    mutator.alloc_cyclic(|_| counter.clone());
    mutator.alloc(counter);
}

fn as_further_roots(mutator: &mut Mutator, local: Cell<Gc<str>>) {
    mutator.safepoint_with(&local);
}

fn while_blocking(mutator: &mut Mutator, local: Cell<Option<Gc<str>>>) {
    mutator.blocking_with(&local, || local.set(None));
}

fn main() {}
