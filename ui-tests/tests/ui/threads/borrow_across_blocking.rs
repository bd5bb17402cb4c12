use std::sync::Mutex;

use lma_gc::{Gc, Mutator};

fn guard_kept(mutator: &mut Mutator, lock: Gc<Mutex<u32>>) {
    let mut guard = mutator[lock].lock().unwrap();
    mutator.safepoint();
    *guard += 1;
}

fn heap_used(mutator: &mut Mutator, number: Gc<u32>) -> u32 {
    mutator.blocking(|| mutator[number])
}

fn main() {}
