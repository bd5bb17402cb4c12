//! Locks in objects, and locks that objects share with the world outside.

use std::sync::{Arc, Mutex, OnceLock, RwLock};

use lma_gc::{Config, Error, Gc, Managed};

use crate::{Node, assert_list, during_collections, list, on_heap, on_threads};
use crate::{panic_quietly, sit_out_a_collection};

#[derive(Managed, Default)]
struct Registry {
    by_mutex: Mutex<Vec<Gc<Node>>>,
    by_rw_lock: RwLock<Vec<Gc<Node>>>,
    once: OnceLock<Gc<Node>>,
}

#[test]
fn contended_locks_in_an_object_never_hold_up_or_spoil_a_collection() {
    on_heap(Config::new(), |_, mutator| {
        let root = mutator.root(mutator.alloc(Registry::default()));
        during_collections(mutator, |mutator| {
            on_threads(mutator, 4, |mutator, _| {
                for _ in 0..50 {
                    let registry = &mutator[&root];
                    let mut guard = registry.by_mutex.lock().unwrap();
                    std::thread::yield_now();
                    guard.push(list(mutator, 2));
                    drop(guard);
                    registry.by_rw_lock.write().unwrap().push(list(mutator, 2));
                    registry.once.get_or_init(|| list(mutator, 2));
                    mutator.safepoint();
                }
            })
        });
        mutator.collect().unwrap();
        let stats = mutator.stats();
        assert_eq!((stats.live_objects, stats.abandoned_collections), (1 + 2 * 401, 0));
    });
}

#[test]
fn a_lock_that_a_thread_poisoned_or_left_locked_hides_nothing() {
    on_heap(Config::new(), |_, mutator| {
        let root = mutator.root(mutator.alloc(Registry::default()));
        on_threads(mutator, 1, |mutator, _| {
            let mut guard = mutator[&root].by_rw_lock.write().unwrap();
            guard.push(list(mutator, 2));
            std::mem::forget(guard);
            lma_tests::panic_message(|| {
                let mut guard = mutator[&root].by_mutex.lock().unwrap();
                guard.push(list(mutator, 2));
                panic_quietly("poison");
            });
        });
        mutator.collect().unwrap();
        assert_eq!(mutator.stats().live_objects, 5);
    });
}

#[test]
fn a_shared_lock_that_is_held_across_a_pause_makes_it_free_nothing() {
    on_heap(Config::new(), |_, mutator| {
        let (kept, garbage) = (list(mutator, 2), list(mutator, 1));
        let shared = Arc::new(Mutex::new(kept));
        let _holder = mutator.root(mutator.alloc(shared.clone()));

        let guard = shared.lock().unwrap();
        let outcomes = on_threads(mutator, 1, |mutator, _| mutator.collect());
        assert!(matches!(outcomes[..], [Err(Error::Unreadable { .. })]), "{outcomes:?}");
        assert!(mutator.contains(garbage));
        drop(guard);

        mutator.collect_young().unwrap();
        assert_list(mutator, kept, 2);
        assert!(!mutator.contains(garbage));
    });
}

#[test]
fn a_store_behind_an_arc_by_another_thread_is_seen_by_a_young_collection() {
    on_heap(Config::new(), |_, mutator| {
        let shared = Arc::new(RwLock::new(None));
        let _holder = mutator.root(mutator.alloc(shared.clone()));
        mutator.collect().unwrap();
        on_threads(mutator, 1, |mutator, _| *shared.write().unwrap() = Some(list(mutator, 2)));
        let reading = shared.read().unwrap();
        mutator.collect_young().unwrap();
        assert_list(mutator, reading.unwrap(), 2);
    });
}

#[test]
fn a_lock_that_is_held_across_safepoints_is_awaited_in_blocking() {
    on_heap(Config::new(), |_, mutator| {
        let turns = Mutex::new(0);
        during_collections(mutator, |mutator| {
            on_threads(mutator, 3, |mutator, _| {
                let mut turn = mutator.blocking(|| turns.lock().unwrap());
                sit_out_a_collection(mutator, &());
                *turn += 1;
            })
        });
        assert_eq!(turns.into_inner().unwrap(), 3);
    });
}
