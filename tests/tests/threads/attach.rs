//! Threads that come, go, block and collect, while others do the same.

use std::cell::OnceCell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use lma_gc::{Config, Error, Mutator, SharedHeap, Trace, Tracer};
use lma_tests::panic_message;

use crate::{Act, Flag, assert_list, during_collections, list, on_heap, on_threads};
use crate::{panic_quietly, sit_out_a_collection, watched};

#[test]
fn threads_attach_and_detach_between_pauses() {
    on_heap(Config::new(), |heap, mutator| {
        let visit = || {
            let mutator = heap.attach();
            mutator.root(list(&mutator, 20))
        };
        let roots = during_collections(mutator, |mutator| {
            mutator.blocking(|| {
                thread::scope(|scope| {
                    let visitors = [(); 4].map(|()| scope.spawn(|| [(); 25].map(|()| visit())));
                    visitors.map(|visitor| visitor.join().unwrap())
                })
            })
        });
        mutator.collect().unwrap();
        roots.as_flattened().iter().for_each(|root| assert_list(mutator, root.gc(), 20));
        assert_eq!(mutator.stats().live_objects, 4 * 25 * 20);
    });
}

#[test]
fn a_thread_that_attaches_or_stops_blocking_during_a_pause_waits_for_its_end() {
    /// Lets the others try to enter, and gives them every chance to.
    struct Slow {
        paused: Flag,
        trying: AtomicUsize,
        ended: Flag,
    }

    impl Trace for Slow {
        fn trace(&self, _: &mut Tracer<'_>) {
            self.paused.raise();
            while self.trying.load(SeqCst) < 2 {
                thread::yield_now();
            }
            (0..200).for_each(|_| thread::yield_now());
            self.ended.raise();
        }
    }

    on_heap(Config::new(), |heap, mutator| {
        let slow = Slow { paused: Flag::default(), trying: 0.into(), ended: Flag::default() };
        let is_blocking = Flag::default();
        let await_pause = || {
            slow.paused.wait();
            slow.trying.fetch_add(1, SeqCst);
        };
        thread::scope(|scope| {
            scope.spawn(|| {
                await_pause();
                let _mutator = heap.attach();
                assert!(slow.ended.is_raised());
            });
            scope.spawn(|| {
                let mut mutator = heap.attach();
                mutator.blocking(|| {
                    is_blocking.raise();
                    await_pause();
                });
                assert!(slow.ended.is_raised());
            });
            is_blocking.wait();
            mutator.collect_with(&slow).unwrap();
        });
    });
}

#[test]
fn a_thread_that_unwinds_detaches_and_gives_up_its_roots() {
    on_heap(Config::new(), |heap, mutator| {
        let die = |in_blocking: bool| {
            let mut mutator = heap.attach();
            let (_root, local) = (mutator.root(list(&mutator, 5)), list(&mutator, 5));
            if in_blocking {
                mutator.blocking_with(&local, || panic_quietly("dies"));
            }
            panic_quietly("dies")
        };
        during_collections(mutator, |mutator| {
            for round in 0..40 {
                assert_eq!(mutator.blocking(|| panic_message(|| die(round % 2 == 0))), "dies");
            }
        });
        mutator.collect().unwrap();
        assert_eq!((mutator.stats().live_objects, mutator.stats().roots), (0, 0));
    });
}

#[test]
fn a_thread_may_attach_and_collect_while_it_unwinds() {
    watched(|| {
        let (heap, collected) = (SharedHeap::new(), Flag::default());
        let clean_up = Act::on_drop({
            let collected = collected.clone();
            move || heap.attach().collect().map(|()| collected.raise()).unwrap()
        });
        panic_message(move || {
            let _clean_up = clean_up;
            panic_quietly("dies")
        });
        assert!(collected.is_raised());
    });
}

#[test]
fn a_mutator_is_running_again_after_a_panic_in_blocking() {
    on_heap(Config::new(), |heap, mutator| {
        panic_message(|| mutator.blocking(|| panic_quietly("caught")));
        assert_eq!(heap.try_attach().err(), Some(Error::AlreadyAttached));
    });
}

#[test]
fn a_mutator_in_a_thread_local_detaches_with_its_thread() {
    thread_local!(static MUTATOR: OnceCell<Mutator> = const { OnceCell::new() });
    on_heap(Config::new(), |heap, mutator| {
        let heap = heap.clone();
        let work = move || MUTATOR.with(|cell| list(cell.get_or_init(|| heap.attach()), 3));
        let garbage = thread::spawn(work).join().unwrap();
        mutator.collect().unwrap();
        assert!(!mutator.contains(garbage));
    });
}

#[test]
fn a_collection_keeps_just_the_further_roots_of_a_blocking_thread() {
    on_heap(Config::new(), |heap, mutator| {
        let (kept, lost) = (list(mutator, 3), list(mutator, 3));
        let collect = || thread::scope(|scope| _ = scope.spawn(|| heap.attach().collect()));
        mutator.blocking_with(&kept, collect);
        assert_list(mutator, kept, 3);
        assert!(!mutator.contains(lost));
        mutator.blocking(collect);
        assert!(!mutator.contains(kept));
    });
}

#[test]
fn a_collection_keeps_just_the_further_roots_of_a_parked_thread() {
    on_heap(Config::new(), |heap, mutator| {
        let (kept, lost) = (list(mutator, 3), list(mutator, 3));
        thread::scope(|scope| {
            let collector = scope.spawn(|| heap.attach().collect().unwrap());
            sit_out_a_collection(mutator, &kept);
            mutator.blocking_with(&kept, || collector.join().unwrap());
        });
        assert_list(mutator, kept, 3);
        assert!(!mutator.contains(lost));
    });
}

#[test]
fn a_thread_that_collects_in_a_loop_starves_nobody_and_frees_nothing_between_safepoints() {
    on_heap(Config::new(), |_, mutator| {
        during_collections(mutator, |mutator| {
            for _ in 0..20 {
                let unrooted = list(mutator, 100);
                thread::yield_now();
                assert_list(mutator, unrooted, 100);
                sit_out_a_collection(mutator, &());
                assert!(!mutator.contains(unrooted));
            }
        });
    });
}

#[test]
fn each_of_many_requesters_gets_a_collection_of_its_own() {
    on_heap(Config::new(), |_, mutator| {
        on_threads(mutator, 4, |mutator, _| {
            for _ in 0..25 {
                let (kept, lost) = (list(mutator, 3), list(mutator, 3));
                mutator.collect_with(&kept).unwrap();
                assert_eq!((mutator.contains(kept), mutator.contains(lost)), (true, false));
            }
        });
        assert_eq!(mutator.stats().collections, 100);
    });
}

#[test]
fn sixty_four_threads_are_attached_at_once() {
    on_heap(Config::new(), |_, mutator| {
        let all = Barrier::new(64);
        let shared = mutator.root(mutator.alloc(Mutex::new(Vec::new())));
        on_threads(mutator, 64, |mutator, number| {
            mutator.blocking(|| all.wait());
            for round in 0..8 {
                let local = list(mutator, 10);
                if number % 8 == round {
                    mutator.collect_young_with(&local).unwrap();
                }
                mutator.safepoint_with(&local);
                mutator[&shared].lock().unwrap().push(local);
            }
            mutator.blocking(|| all.wait());
        });
        mutator.collect().unwrap();
        mutator[&shared].lock().unwrap().iter().for_each(|&head| assert_list(mutator, head, 10));
        assert_eq!(mutator.stats().live_objects, 1 + 64 * 8 * 10);
    });
}

#[test]
fn safepoints_alone_keep_a_shared_heap_small() {
    on_heap(Config::new(), |_, mutator| {
        let peaks = on_threads(mutator, 3, |mutator, _| {
            let held = |_| {
                mutator.alloc([0u8; 16 << 10]);
                mutator.safepoint();
                mutator.stats().held_bytes()
            };
            (0..4096).map(held).max().unwrap()
        });
        assert!(peaks.iter().all(|&peak| peak < 96 << 20), "{peaks:?} of 192 MiB");
    });
}

#[test]
fn the_last_owner_drops_the_objects_whichever_it_is() {
    let drops = Arc::default();
    let heap = SharedHeap::new();
    let (clone, mutator) = (heap.clone(), heap.attach());
    let root = mutator.root(mutator.alloc(Act::counting(&drops)));
    drop((heap, mutator));
    assert_eq!(drops.load(SeqCst), 0);
    let last = move || {
        let mutator = clone.attach();
        drop(clone);
        mutator.contains(&root)
    };
    assert!(thread::spawn(last).join().unwrap());
    assert_eq!(drops.load(SeqCst), 1);
}
