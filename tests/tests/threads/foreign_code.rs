//! Destructors and scanners that panic, or use the heap that is running them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread;

use lma_gc::{Config, Error, Managed, SharedHeap, Trace, Tracer};
use lma_tests::panic_message;

use crate::{Act, Flag, assert_list, list, on_heap, on_threads, panic_quietly};

/// A scanner that does anything.
struct Scan<F>(F);

impl<F: Fn()> Trace for Scan<F> {
    fn trace(&self, _: &mut Tracer<'_>) {
        self.0();
    }
}

#[test]
fn destructors_run_once_while_threads_collect_at_once() {
    on_heap(Config::new().stress(true), |_, mutator| {
        let drops = Arc::default();
        on_threads(mutator, 4, |mutator, _| {
            for _ in 0..20 {
                (0..50).for_each(|_| _ = mutator.alloc(Act::counting(&drops)));
                mutator.safepoint();
            }
        });
        mutator.collect().unwrap();
        assert_eq!(drops.load(SeqCst), 4 * 20 * 50);
    });
}

#[test]
fn another_thread_runs_the_destructors_that_a_panic_has_left() {
    on_heap(Config::new(), |_, mutator| {
        let drops = Arc::default();
        mutator.alloc(Act::on_drop(|| panic_quietly("destructor")));
        (0..10).for_each(|_| _ = mutator.alloc(Act::counting(&drops)));
        assert_eq!(panic_message(|| mutator.collect()), "destructor");
        assert_eq!(on_threads(mutator, 1, |mutator, _| mutator.collect()), [Ok(())]);
        assert_eq!(drops.load(SeqCst), 10);
    });
}

#[test]
fn a_panic_in_the_drop_of_the_heap_spares_no_other_destructor() {
    let (mutator, drops) = (SharedHeap::new().attach(), Arc::default());
    mutator.alloc(Act::on_drop(|| panic_quietly("destructor")));
    (0..10).for_each(|_| _ = mutator.alloc(Act::counting(&drops)));
    assert_eq!(panic_message(|| drop(mutator)), "destructor");
    assert_eq!(drops.load(SeqCst), 10);
}

#[test]
fn other_threads_use_the_heap_while_a_destructor_runs() {
    on_heap(Config::new(), |heap, mutator| {
        let (heap, made) = (heap.clone(), Arc::new(Mutex::new(None)));
        let outlet = made.clone();
        mutator.alloc(Act::on_drop(move || {
            let make = move || {
                let mutator = heap.attach();
                mutator.root(list(&mutator, 3))
            };
            *outlet.lock().unwrap() = Some(thread::spawn(make).join().unwrap());
        }));
        mutator.collect().unwrap();
        assert_list(mutator, made.lock().unwrap().as_ref().unwrap().gc(), 3);
    });
}

#[test]
fn a_destructor_or_scanner_that_attaches_is_refused() {
    on_heap(Config::new(), |heap, mutator| {
        let refusals = Arc::new(AtomicUsize::new(0));
        let (heap, count) = (heap.clone(), refusals.clone());
        let attach = move || {
            assert_eq!(heap.try_attach().err(), Some(Error::AlreadyAttached));
            count.fetch_add(1, SeqCst);
        };
        mutator.alloc(Act::on_drop(attach.clone()));
        mutator.collect_with(&Scan(attach)).unwrap();
        assert_eq!(refusals.load(SeqCst), 2);
    });
}

#[test]
fn a_destructor_or_scanner_may_clone_and_drop_roots() {
    on_heap(Config::new(), |_, mutator| {
        let [by_destructor, by_scanner] = [(); 2].map(|()| mutator.root(list(mutator, 1)));
        mutator.alloc(Act::on_drop(move || drop(by_destructor.clone())));
        let by_scanner = Mutex::new(Some(by_scanner));
        mutator.collect_with(&Scan(|| drop(by_scanner.lock().unwrap().take().clone()))).unwrap();
        mutator.collect().unwrap();
        assert_eq!((mutator.stats().roots, mutator.stats().live_objects), (0, 0));
    });
}

#[test]
fn a_scanner_that_panics_frees_nothing_and_releases_the_parked_threads() {
    #[derive(Managed)]
    struct Holder(#[managed(trace)] Scan<Box<dyn Fn() + Send + Sync>>);

    on_heap(Config::new(), |_, mutator| {
        let (armed, done) = (Flag::default(), Flag::default());
        let trigger = armed.clone();
        let scan = move || {
            if trigger.is_raised() {
                panic_quietly("scanner")
            }
        };
        let holder = mutator.root(mutator.alloc(Holder(Scan(Box::new(scan)))));
        let garbage = list(mutator, 1);
        armed.raise();
        on_threads(mutator, 3, |mutator, number| {
            if number == 0 {
                let _done = done.raise_on_drop();
                (0..20).for_each(|_| assert_eq!(panic_message(|| mutator.collect()), "scanner"));
            }
            while !done.is_raised() {
                mutator.safepoint();
                thread::yield_now();
            }
        });
        assert!(mutator.contains(garbage));
        assert_eq!(mutator.stats().abandoned_collections, 20);
        drop(holder);
        mutator.collect_young().unwrap();
        assert_eq!(mutator.stats().live_objects, 0);
    });
}

#[test]
fn the_scanner_of_a_blocking_thread_runs_and_panics_on_the_collecting_one() {
    on_heap(Config::new(), |heap, mutator| {
        let collect = || panic_message(|| heap.attach().collect());
        let message = mutator.blocking_with(&Scan(|| panic_quietly("scanner")), || {
            thread::scope(|scope| scope.spawn(collect).join().unwrap())
        });
        assert_eq!((message.as_str(), mutator.collect()), ("scanner", Ok(())));
    });
}

#[test]
fn stress_names_the_safepoint_of_the_thread_that_freed_an_object() {
    on_heap(Config::new().stress(true), |_, mutator| {
        let unrooted = list(mutator, 1);
        let lines = on_threads(mutator, 1, |mutator, _| (mutator.safepoint(), line!()).1);
        let Err(Error::Stale { freed_at: Some(at), .. }) = mutator.get(unrooted) else {
            panic!("it has no obituary");
        };
        assert_eq!([at.line()], lines[..]);
    });
}
