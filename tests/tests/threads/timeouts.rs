//! A thread that does not come to a safepoint.

use std::thread::{self, Builder};
use std::time::Duration;

use lma_gc::{Config, Error, Mutator};

use crate::{Flag, assert_list, list, on_heap, on_threads};

const IMPATIENT: Config = Config::new().handshake_timeout(Duration::from_millis(5));

/// Runs `test` while a thread keeps running, with a list that nothing roots.
fn with_straggler<R>(
    mutator: &mut Mutator,
    straggler: Builder,
    test: impl FnOnce(&mut Mutator) -> R,
) -> R {
    let (heap, attached, released) = (mutator.shared().clone(), Flag::default(), Flag::default());
    thread::scope(|scope| {
        let _release = released.raise_on_drop();
        let straggle = || {
            let mutator = heap.attach();
            let unrooted = list(&mutator, 5);
            attached.raise();
            released.wait();
            assert_list(&mutator, unrooted, 5);
        };
        straggler.spawn_scoped(scope, straggle).unwrap();
        attached.wait();
        test(mutator)
    })
}

fn named(name: &str) -> Builder {
    Builder::new().name(name.into())
}

#[track_caller]
fn blamed(outcome: Result<(), Error>) -> String {
    let Err(Error::Postponed { thread }) = outcome else { panic!("it gave {outcome:?}") };
    thread.as_str().to_owned()
}

#[test]
fn a_timeout_names_the_thread_and_frees_nothing() {
    on_heap(IMPATIENT, |_, mutator| {
        let garbage = list(mutator, 1);
        let outcome = with_straggler(mutator, named("renderer"), Mutator::collect);
        assert_eq!(blamed(outcome), "renderer");
        assert!(outcome.unwrap_err().to_string().contains("the thread \"renderer\" did not reach"));
        let stats = mutator.stats();
        assert_eq!(
            (stats.postponed_collections, stats.collections, stats.freed_objects),
            (1, 0, 0)
        );

        mutator.collect().unwrap();
        assert!(!mutator.contains(garbage));
    });
}

#[test]
fn a_long_name_is_cut_between_characters_and_a_missing_one_is_the_id() {
    on_heap(IMPATIENT, |_, mutator| {
        let long = named(&format!("x{}", "é".repeat(20)));
        let name = blamed(with_straggler(mutator, long, Mutator::collect_young));
        assert_eq!(name, format!("x{}", "é".repeat(14)));
        let name = blamed(with_straggler(mutator, Builder::new(), Mutator::collect));
        assert!(name.starts_with("ThreadId("), "{name}");
    });
}

#[test]
fn a_thread_that_is_blocking_is_not_blamed() {
    on_heap(IMPATIENT, |_, mutator| {
        with_straggler(mutator, named("late"), |mutator| {
            // Each mutator here is newer than the straggler, and all but the last are blocking.
            let names = on_threads(mutator, 1, |mutator, _| {
                on_threads(mutator, 1, |mutator, _| blamed(mutator.collect()))
            });
            assert_eq!(names, [["late"]]);
        });
    });
}

#[test]
fn threads_that_did_arrive_go_on_after_a_timeout() {
    on_heap(IMPATIENT, |_, mutator| {
        with_straggler(mutator, named("late"), |mutator| {
            on_threads(mutator, 3, |mutator, _| {
                (0..3).for_each(|_| _ = blamed(mutator.collect()));
            });
            assert_eq!(mutator.stats().postponed_collections, 9);
        });
    });
}

#[test]
fn a_safepoint_only_counts_a_timeout_and_does_not_wait_again_at_once() {
    on_heap(IMPATIENT.soft_limit(64 << 10), |_, mutator| {
        with_straggler(mutator, named("late"), |mutator| {
            while mutator.stats().postponed_collections == 0 {
                list(mutator, 100);
                mutator.safepoint();
            }
            (0..100).for_each(|_| mutator.safepoint());
            let stats = mutator.stats();
            assert_eq!((stats.postponed_collections, stats.collections), (1, 0));
        });
    });
}

#[test]
fn reserve_and_verify_pass_a_timeout_on() {
    on_heap(IMPATIENT.soft_limit(64 << 10), |_, mutator| {
        mutator.alloc([0u8; 60 << 10]);
        with_straggler(mutator, named("late"), |mutator| {
            assert_eq!(blamed(mutator.reserve(32 << 10)), "late");
            assert!(mutator.verify().unwrap_err().to_string().contains("\"late\""));
        });
        assert_eq!(mutator.reserve(32 << 10), Ok(()));
    });
}

#[test]
fn a_forgotten_mutator_is_named_after_its_thread_has_ended() {
    let heap = lma_gc::SharedHeap::with_config(IMPATIENT);
    let theirs = heap.clone();
    named("careless").spawn(move || std::mem::forget(theirs.attach())).unwrap().join().unwrap();
    assert_eq!(blamed(heap.attach().collect()), "careless");
}

#[test]
fn the_shortest_and_the_longest_timeout_work() {
    on_heap(Config::new().handshake_timeout(Duration::ZERO), |_, mutator| {
        assert_eq!(blamed(with_straggler(mutator, named("late"), Mutator::collect)), "late");
        assert_eq!(mutator.collect(), Ok(()));
    });
    on_heap(Config::new().handshake_timeout(Duration::MAX), |_, mutator| {
        let outcomes = on_threads(mutator, 3, |mutator, _| [(); 9].map(|()| mutator.collect()));
        assert_eq!(outcomes, [[Ok(()); 9]; 3]);
    });
}
