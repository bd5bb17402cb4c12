//! Two mutators on one thread, where each would wait for the other.

use std::thread;

use lma_gc::{Config, Error, SharedHeap};
use lma_tests::panic_message;

use crate::{assert_list, during_collections, list, on_heap};

#[test]
fn a_second_running_mutator_is_refused() {
    on_heap(Config::new(), |heap, mutator| {
        assert_eq!(heap.try_attach().err(), Some(Error::AlreadyAttached));
        assert_eq!(panic_message(|| heap.attach()), Error::AlreadyAttached.to_string());
        assert_eq!(mutator.collect(), Ok(()));
    });
}

#[test]
fn a_thread_may_have_a_mutator_of_each_heap() {
    on_heap(Config::new(), |_, mutator| {
        let mut other = SharedHeap::new().attach();
        assert_eq!((other.collect(), mutator.collect()), (Ok(()), Ok(())));
    });
}

#[test]
fn a_second_mutator_works_inside_blocking() {
    on_heap(Config::new(), |heap, outer| {
        let (kept, lost) = (list(outer, 3), list(outer, 3));
        outer.blocking_with(&kept, || heap.attach().collect()).unwrap();
        assert_list(outer, kept, 3);
        assert!(!outer.contains(lost));
    });
}

#[test]
fn a_mutator_smuggled_out_of_blocking_makes_collections_fail_until_one_steps_aside() {
    on_heap(Config::new(), |heap, outer| {
        let mut inner = outer.blocking(|| heap.attach());
        let garbage = list(&inner, 1);
        assert_eq!(outer.collect(), Err(Error::AlreadyAttached));
        assert_eq!(inner.collect_young(), Err(Error::AlreadyAttached));
        assert!(outer.contains(garbage));

        assert_eq!(inner.blocking(|| outer.collect()), Ok(()));
        assert_eq!(outer.blocking(|| inner.collect()), Ok(()));
        drop(inner);
        assert_eq!(outer.collect(), Ok(()));
    });
}

#[test]
fn a_safepoint_that_is_due_panics_beside_a_smuggled_mutator() {
    on_heap(Config::new().stress(true), |heap, outer| {
        let _inner = outer.blocking(|| heap.attach());
        assert_eq!(panic_message(|| outer.safepoint()), Error::AlreadyAttached.to_string());
    });
}

#[test]
fn neither_parks_for_a_pause_that_waits_for_the_other() {
    on_heap(Config::new(), |heap, outer| {
        let inner = outer.blocking(|| heap.attach());
        during_collections(outer, |outer| {
            while outer.reserve(0).is_ok() {
                thread::yield_now();
            }
            // A pause has been asked for, and cannot begin.
            assert_eq!(outer.reserve(0), Err(Error::AlreadyAttached));
            outer.blocking(|| ());
            assert_eq!(outer.stats().collections, 0);
            drop(inner);
        });
        assert!(outer.stats().collections > 0);
    });
}
