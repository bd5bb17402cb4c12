//! Ways to get at a shared heap while it is being collected.

use std::sync::Mutex;
use std::sync::mpsc::channel;
use std::thread;

use lma_gc::{Error, SharedHeap};

use crate::{OnDrop, Scanner};

#[test]
fn neither_a_scanner_nor_a_destructor_can_attach() {
    let heap = SharedHeap::new();
    let (report, reports) = channel();
    let inner = heap.clone();
    let attach = move || report.send(inner.try_attach().err()).unwrap();
    let mut mutator = heap.attach();
    mutator.alloc(OnDrop(Box::new(attach.clone())));
    mutator.collect_with(&Scanner(|_| attach())).unwrap();
    assert_eq!(Vec::from_iter(reports.try_iter()), [Some(Error::AlreadyAttached); 2]);
}

#[test]
fn a_second_mutator_cannot_free_what_the_first_has_borrowed() {
    let heap = SharedHeap::new();
    let mut first = heap.attach();
    let mut second = first.blocking(|| heap.attach());
    let text = &first[first.alloc_str("borrowed")];
    assert_eq!(second.collect(), Err(Error::AlreadyAttached));
    assert_eq!(second.blocking(|| heap.try_attach().err()), Some(Error::AlreadyAttached));
    assert_eq!(text, "borrowed");
}

#[test]
fn a_lock_that_a_blocked_thread_holds_is_not_read() {
    let heap = SharedHeap::new();
    let mut mutator = heap.attach();
    let text = mutator.alloc_str("locked");
    let roots = Mutex::new(vec![text]);
    let collected = mutator.blocking_with(&roots, || {
        let _guard = roots.lock().unwrap();
        thread::scope(|scope| scope.spawn(|| heap.attach().collect()).join().unwrap())
    });
    assert!(matches!(collected, Err(Error::Unreadable { .. })));
    assert!(mutator.contains(text));
}
