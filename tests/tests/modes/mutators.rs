//! Slices and moves in a shared heap.

use std::sync::{Arc, Mutex};
use std::thread;

use lma_gc::{AtomicGc, Config, Managed, Mutator, SharedHeap, Unsplit};

use crate::barrier::check_in;
use crate::{INCREMENTAL, Link, Node, assert_list, list, sparse_list, step};

fn mutator() -> Mutator {
    SharedHeap::new().attach()
}

#[track_caller]
fn check<T: Managed + Unsplit + Default + Send + Sync>(store: impl Fn(&T, Link)) {
    let hold = |heap: &Mutator| heap.root(heap.alloc(T::default()));
    check_in(mutator, hold, |heap, holder, link| store(&heap[holder.gc()], link));
}

#[test]
fn atomic_and_lock() {
    check(AtomicGc::<Node>::store);
    check(|lock: &Mutex<Link>, link| *lock.lock().unwrap() = link);
}

#[test]
fn slice_of_atomics() {
    let hold =
        |heap: &Mutator| heap.root(heap.alloc_slice_from_fn(10_000, |_| AtomicGc::default()));
    check_in(mutator, hold, |heap, table, link| {
        heap.slice(table.gc(), 17..18).unwrap()[0].store(link);
    });
}

#[test]
fn shared_pointer() {
    let hold = |heap: &Mutator| {
        let slot = Arc::<AtomicGc<Node>>::default();
        (heap.root(heap.alloc(slot.clone())), slot)
    };
    check_in(mutator, hold, |_, (_, slot), link| slot.store(link));
}

#[test]
fn root_that_another_thread_makes_before_it_detaches() {
    check_in(
        mutator,
        |_| None,
        |heap, root, link| {
            let shared = heap.shared().clone();
            let made = thread::spawn(move || link.map(|it| shared.attach().root(it)));
            *root = heap.blocking(|| made.join().unwrap());
        },
    );
}

/// Threads pass lists to each other through a large slice, while each slices, collects and
/// compacts.
#[test]
fn threads_swap_lists_while_the_heap_is_sliced_and_moved() {
    const SLOTS: usize = 5000;
    for config in [Config::new(), INCREMENTAL] {
        let heap = SharedHeap::with_config(config);
        let mut first = heap.attach();
        let table = first.root(first.alloc_slice_from_fn(SLOTS, |_| AtomicGc::<Node>::default()));
        let work = |seed| {
            let (mut heap, mut random) = (heap.attach(), fastrand::Rng::with_seed(seed));
            let mut held = list(&heap, 3);
            for _ in 0..1500 {
                let at = random.usize(..50) * (SLOTS / 50);
                let taken = heap.slice(&table, at..=at).unwrap()[0].swap(Some(held));
                held = taken.filter(|_| random.bool()).unwrap_or_else(|| sparse_list(&heap, 3, 5));
                assert_list(&heap, held, 3);
                match random.u8(..100) {
                    0 => drop(heap.compact_with(&held).unwrap()),
                    1 => heap.collect_young_with(&held).unwrap(),
                    _ => drop(heap.collect_for_with(std::time::Duration::ZERO, &held)),
                }
            }
        };
        first.blocking(|| {
            thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || work(seed))));
        });
        while !step(&mut first) {
            first.verify().unwrap();
        }
        first.collect().unwrap();
        assert_eq!(first.verify().unwrap().live_objects, 1 + 50 * 3);
        assert!(first.stats().moved_objects > 0);
    }
}
