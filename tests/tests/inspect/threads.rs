use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use lma_gc::{AtomicGc, Config, Error, Origin, SharedHeap};

use crate::snapshot::parse;

#[test]
fn the_further_roots_of_a_waiting_mutator_count() {
    let heap = SharedHeap::new();
    let mut waiting = heap.attach();
    let text = waiting.alloc_str("held");
    let slot = waiting.alloc(AtomicGc::new(Some(text)));
    let why = waiting.blocking_with(&slot, || heap.attach().why_alive(text)).unwrap();
    assert_eq!((why.origin(), why.hops().len()), (Some(Origin::FurtherRoot), 2));
}

#[test]
fn each_call_keeps_its_further_roots_while_another_thread_collects() {
    let (heap, done) = (SharedHeap::new(), AtomicBool::new(false));
    thread::scope(|scope| {
        let inspector = scope.spawn(|| {
            let mut mutator = heap.attach();
            let text = mutator.alloc_str("held");
            while mutator.stats().collections < 50 {
                assert!(mutator.why_alive_with(text, &text).unwrap().origin().is_some());
                assert_eq!(mutator.census_with(&text).unwrap().total().objects, 1);
                assert!(mutator.to_graphviz_with(&text).unwrap().contains("held"));
                let mut file = Vec::new();
                mutator.write_snapshot_with(&mut file, &text).unwrap();
                assert!(parse(&file).iter().any(|node| node.name == "held"));
            }
        });
        scope.spawn(|| {
            let mut mutator = heap.attach();
            while !done.load(Relaxed) {
                mutator.collect().unwrap();
            }
        });
        let outcome = inspector.join();
        done.store(true, Relaxed);
        outcome.unwrap();
    });
}

#[test]
fn a_mutator_that_does_not_stop_postpones_the_call() {
    let heap = &SharedHeap::with_config(Config::new().handshake_timeout(Duration::from_millis(10)));
    thread::scope(|scope| {
        let ((attached, is_attached), (_finish, finished)) =
            (mpsc::channel(), mpsc::channel::<()>());
        scope.spawn(move || {
            let _running = heap.attach();
            attached.send(()).unwrap();
            finished.recv().unwrap_err();
        });
        is_attached.recv().unwrap();
        let mut mutator = heap.attach();
        assert!(matches!(mutator.census(), Err(Error::Postponed { .. })));
        let error = mutator.write_snapshot(Vec::new()).unwrap_err();
        assert!(matches!(error.downcast(), Ok(Error::Postponed { .. })));
    });
}
