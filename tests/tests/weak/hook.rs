//! The hook that reports each collection.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};

use lma_gc::CollectionKind::{Abandoned, Full, Slice, Young};
use lma_gc::{Cause, Collection, Config, Pacing};

use super::new_heap;
use crate::{Node, collect, collect_young, node, slice};

fn reporter() -> (impl Fn(&Collection) + Send + Sync, Receiver<Collection>) {
    let (sender, reports) = mpsc::channel();
    (move |report: &Collection| sender.send(*report).unwrap(), reports)
}

#[test]
fn each_collection_is_reported_with_what_it_freed() {
    let (mut heap, (hook, reports)) = (new_heap(Config::new()), reporter());
    heap.on_collection(hook);
    let kept = node(&heap, 0, None);
    (0..3).for_each(|value| _ = node(&heap, value, None));
    collect(&mut heap, &kept);
    node(&heap, 0, None);
    collect_young(&mut heap, &());
    let size = size_of::<Node>();
    let told =
        |it: Collection| (it.kind, it.cause, it.freed_objects, it.freed_bytes, it.live_bytes);
    assert_eq!(
        Vec::from_iter(reports.try_iter().map(told)),
        [(Full, Cause::Request, 3, 3 * size, size), (Young, Cause::Request, 1, size, size)]
    );
}

#[test]
fn slices_add_up_to_one_full_collection() {
    let (mut heap, (hook, reports)) = (new_heap(Config::new()), reporter());
    heap.on_collection(hook);
    (0..20_000).for_each(|value| _ = node(&heap, value, None));
    while !slice(&mut heap, &()) {}
    let reports = Vec::from_iter(reports.try_iter());
    let (last, others) = reports.split_last().unwrap();
    assert!(last.kind == Full && others.len() > 1 && others.iter().all(|it| it.kind == Slice));
    assert_eq!(reports.iter().map(|it| it.freed_objects).sum::<usize>(), 20_000);
}

#[test]
fn the_cause_is_reported() {
    for (config, cause) in [
        (Config::new().pacing(Pacing::Fixed(1 << 10)), Cause::Allocation),
        (Config::new().soft_limit(1 << 10), Cause::Limit),
        (Config::new().stress(true), Cause::Stress),
    ] {
        let (mut heap, (hook, reports)) = (new_heap(config), reporter());
        heap.on_collection(hook);
        (0..20_000).for_each(|value| _ = node(&heap, value, None));
        heap.reserve(0).unwrap();
        assert_eq!(Vec::from_iter(reports.try_iter().map(|it| it.cause)), [cause]);
    }
}

#[test]
fn an_abandoned_collection_is_reported_and_queues_no_finalizer() {
    let (mut heap, (hook, reports)) = (new_heap(Config::new()), reporter());
    heap.on_collection(hook);
    let lock = Arc::new(Mutex::new(node(&heap, 0, None)));
    heap.add_finalizer(node(&heap, 1, None), |_, _| {});
    let _guard = lock.lock().unwrap();
    assert!(heap.compact_with(&lock).is_err());
    assert!(reports.try_iter().map(|it| (it.kind, it.freed_objects)).eq([(Abandoned, 0)]));
    assert_eq!(heap.run_finalizers(), 0);
}

#[test]
fn a_hook_that_panics_spoils_nothing_and_can_be_replaced() {
    let (mut heap, (hook, reports)) = (new_heap(Config::new()), reporter());
    heap.on_collection(|_: &Collection| panic::resume_unwind(Box::new(())));
    let lost = node(&heap, 0, None);
    panic::catch_unwind(AssertUnwindSafe(|| collect(&mut heap, &()))).unwrap_err();
    assert!(!heap.contains(lost));
    heap.on_collection(hook);
    assert_eq!((collect(&mut heap, &()), reports.try_iter().count()), (0, 1));
}
