use std::cell::Cell;

use lma_gc::Managed;

#[derive(Managed)]
struct Shared<T> {
    value: Cell<T>,
}

#[derive(Managed)]
#[managed(bound = "K: Managed")]
struct Entry<K, V> {
    key: K,
    values: Vec<V>,
}

fn main() {}
