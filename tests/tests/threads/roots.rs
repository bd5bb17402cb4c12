//! Roots, loans and whole heaps that move between threads.

use std::cell::Cell;
use std::pin::pin;
use std::sync::mpsc;
use std::task::{Context, Poll, Waker};
use std::thread;

use lma_gc::{Config, Error, Heap, Root, SharedHeap};

use crate::{Node, assert_list, during_collections, list, on_heap, on_threads};
use crate::{sit_out_a_collection, watched};

#[test]
fn a_root_protects_its_object_on_its_way_to_another_thread() {
    on_heap(Config::new(), |heap, mutator| {
        let (sender, receiver) = mpsc::sync_channel(4);
        let heap = heap.clone();
        let producer = thread::spawn(move || {
            for len in 1..=50 {
                let mutator = heap.attach();
                let root = mutator.root(list(&mutator, len));
                drop(mutator);
                sender.send((root, len)).unwrap();
            }
        });
        during_collections(mutator, |mutator| {
            while let Ok((root, len)) = mutator.blocking(|| receiver.recv()) {
                sit_out_a_collection(mutator, &());
                assert_list(mutator, root.gc(), len);
            }
        });
        producer.join().unwrap();
        mutator.collect().unwrap();
        assert_eq!(mutator.stats().freed_objects, 50 * 51 / 2);
    });
}

#[test]
fn a_thread_without_a_mutator_clones_and_drops_roots_during_pauses() {
    on_heap(Config::new(), |_, mutator| {
        let roots = Vec::from_iter((0..2000).map(|_| mutator.root(list(mutator, 1))));
        let thin_out = |roots: Vec<Root<Node>>| {
            let renew = |root: Root<Node>| {
                thread::yield_now();
                root.clone()
            };
            Vec::from_iter(roots.into_iter().step_by(10).map(renew))
        };
        let kept = during_collections(mutator, |mutator| mutator.blocking(|| thin_out(roots)));
        mutator.collect().unwrap();
        kept.iter().for_each(|root| assert_list(mutator, root.gc(), 1));
        assert_eq!((mutator.stats().roots, mutator.stats().live_objects), (200, 200));
    });
}

#[test]
fn unrooting_ends_one_protection_and_no_other() {
    on_heap(Config::new(), |_, mutator| {
        let first = mutator.root(list(mutator, 2));
        let mut others = on_threads(mutator, 3, |mutator, _| mutator.root(&first));
        let head = first.gc();
        drop(first);
        while let Some(root) = others.pop() {
            mutator.collect().unwrap();
            assert_list(mutator, head, 2);
            thread::spawn(|| drop(root)).join().unwrap();
        }
        mutator.collect().unwrap();
        assert!(!mutator.contains(head));
    });
}

#[test]
fn a_loan_outlives_the_thread_that_made_it() {
    on_heap(Config::new(), |_, mutator| {
        let loans = on_threads(mutator, 2, |mutator, _| mutator.loan(list(mutator, 2)));
        mutator.collect().unwrap();
        for loan in &loans {
            assert_list(mutator, loan.gc(), 2);
            assert_eq!(loan.as_ptr().cast_const(), &raw const mutator[loan]);
        }
    });
}

#[test]
fn another_heap_refuses_a_root_or_loan() {
    let (ours, theirs) = (SharedHeap::new().attach(), SharedHeap::new().attach());
    let node = list(&theirs, 1);
    assert!(matches!(ours.get(&theirs.root(node)), Err(Error::WrongHeap { .. })));
    assert!(matches!(ours.try_root(&theirs.loan(node)), Err(Error::WrongHeap { .. })));
}

#[test]
fn a_send_heap_is_changed_and_collected_on_one_thread_after_another() {
    watched(|| {
        let mut heap = Heap::sendable(Config::new());
        // A `Cell` is `Send` and not `Sync`.
        let root = heap.root(heap.alloc((Vec::new(), Cell::new(0))));
        for _ in 0..4 {
            let root = root.clone();
            let work = move || {
                let (kept, _garbage) = (list(&heap, 3), list(&heap, 3));
                heap[&root].0.push(kept);
                heap[&root].1.update(|turns| turns + 1);
                heap.collect_young();
                heap
            };
            heap = thread::spawn(work).join().unwrap();
        }
        heap[&root].0.iter().for_each(|&head| assert_list(&heap, head, 3));
        assert_eq!((heap[&root].1.get(), heap.stats().live_objects), (4, 13));
    });
}

#[test]
fn a_task_holds_a_send_heap_and_a_mutable_borrow_across_an_await() {
    let mut is_ready = false;
    let interruption = std::future::poll_fn(move |_| {
        if std::mem::replace(&mut is_ready, true) { Poll::Ready(()) } else { Poll::Pending }
    });
    let mut task = pin!(async {
        let mut heap = Heap::sendable(Config::new());
        let head = list(&heap, 1);
        let node = &mut heap[head];
        interruption.await;
        node.value = 7;
        heap.collect_with(&head);
        heap[head].value
    });
    let mut poll = || task.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(poll(), Poll::Pending);
    assert_eq!(thread::scope(|scope| scope.spawn(poll).join().unwrap()), Poll::Ready(7));
}
