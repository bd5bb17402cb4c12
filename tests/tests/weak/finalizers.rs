//! Finalizers: when they run, what they can read, and what they cannot bring back.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use lma_gc::{AtomicGc, Config, Ephemeron, Error, Gc, WeakMap};

use super::new_heap;
use crate::{Counter, Guard, Node, collect, collect_young, node, slice};

#[test]
fn a_finalizer_runs_once_and_only_when_the_queue_is_drained() {
    let mut heap = new_heap(Config::new());
    let (drops, runs) = (Counter::default(), Counter::default());
    let (guard, counter) = (heap.alloc(Guard(drops.clone())), runs.clone());
    heap.add_finalizer(guard, move |_, _| counter.add());
    collect(&mut heap, &guard);
    assert_eq!((heap.stats().watching_finalizers, heap.run_finalizers()), (1, 0));

    for _ in 0..3 {
        assert_eq!((collect(&mut heap, &()), heap.stats().queued_finalizers), (1, 1));
    }
    assert_eq!((runs.get(), heap.run_finalizers(), drops.get()), (0, 1, 0));
    assert_eq!((collect(&mut heap, &()), heap.run_finalizers()), (0, 0));
    assert_eq!((runs.get(), drops.get()), (1, 1));
}

#[test]
fn each_member_of_a_cycle_is_finalized_and_reads_the_others() {
    let mut heap = new_heap(Config::new());
    let first = node(&heap, 1, None);
    let second = node(&heap, 2, Some(first));
    heap[first].next.store(Some(second));
    let (sender, seen) = mpsc::channel();
    for (gc, sender) in [(first, sender.clone()), (second, sender)] {
        heap.add_finalizer(gc, move |dead, gc| {
            sender.send((dead[gc].value, dead[dead[gc].next.load().unwrap()].value)).unwrap();
        });
    }
    assert_eq!((collect(&mut heap, &()), heap.run_finalizers()), (2, 2));
    let mut seen: Vec<_> = seen.try_iter().collect();
    seen.sort();
    assert_eq!(seen, [(1, 2), (2, 1)]);
    assert_eq!(collect(&mut heap, &()), 0);
}

#[test]
fn children_stay_readable_through_every_kind_of_collection() {
    let mut heap = new_heap(Config::new());
    let (sender, seen) = mpsc::channel();
    let all: Vec<_> = (0..20_000).map(|value| node(&heap, value, None)).collect();
    let holder = heap.alloc_slice_from_fn(20, |index| all[index * 1000]);
    heap.add_finalizer(holder, move |dead, holder| {
        dead[holder].iter().for_each(|&child| sender.send(dead[child].value).unwrap());
    });
    assert_eq!(collect_young(&mut heap, &()), 21);
    assert_eq!(collect_young(&mut heap, &()), 21);
    while !slice(&mut heap, &()) {}
    assert!(heap.compact().unwrap().moved_objects > 0);
    assert!(!heap.contains(all[0]));
    assert_eq!(heap.run_finalizers(), 1);
    assert!(seen.try_iter().eq((0..20_000).step_by(1000)));
    assert_eq!(collect(&mut heap, &()), 0);
}

#[test]
fn a_child_that_dies_while_its_parent_is_queued_stays_readable() {
    let mut heap = new_heap(Config::new());
    let child = node(&heap, 7, None);
    heap.add_finalizer(node(&heap, 1, Some(child)), move |dead, _| {
        assert_eq!(dead[child].value, 7)
    });
    assert_eq!((collect(&mut heap, &child), heap.contains(child)), (2, true));
    assert_eq!((collect(&mut heap, &()), heap.contains(child)), (2, false));
    assert_eq!((heap.run_finalizers(), collect(&mut heap, &())), (1, 0));
}

#[test]
fn ephemerons_are_settled_before_finalizers_are_chosen() {
    let mut heap = new_heap(Config::new());
    let [key, value, dead_key, lost] = [1, 2, 3, 4].map(|value| node(&heap, value, None));
    let map = WeakMap::new();
    map.insert(key, value);
    map.insert(dead_key, lost);
    heap.add_finalizer(value, |_, _| panic!("a live key keeps the value"));
    heap.add_finalizer(dead_key, move |dead, _| assert!(dead.get(lost).is_err()));
    assert_eq!(collect(&mut heap, &(&map, key)), 3);
    assert_eq!((map.to_vec(), heap.upgrade(dead_key.downgrade())), (vec![(key, value)], None));
    assert_eq!(heap.run_finalizers(), 1);
}

#[test]
fn a_finalizing_map_keeps_the_values_of_live_keys_only() {
    let mut heap = new_heap(Config::new());
    let [key, value, dead_key] = [1, 2, 3].map(|value| node(&heap, value, None));
    let holder = heap.alloc((WeakMap::new(), dead_key));
    heap[holder].0.insert(key, value);
    heap[holder].0.insert(dead_key, node(&heap, 4, None));
    heap.add_finalizer(holder, move |dead, holder| {
        assert_eq!((dead[holder].0.to_vec(), dead[value].value), (vec![(key, value)], 2));
    });
    assert_eq!((collect(&mut heap, &key), heap.run_finalizers()), (4, 1));
}

#[test]
fn every_checked_route_to_resurrection_is_refused() {
    let mut heap = new_heap(Config::new());
    let (live, child) = (node(&heap, 0, None), node(&heap, 2, None));
    heap.add_finalizer(node(&heap, 1, Some(child)), move |dead, own| {
        let heap = dead.heap();
        for gc in [own, child] {
            assert!(dead.get(gc).is_ok() && matches!(heap.get(gc), Err(Error::Finalizing { .. })));
            assert!(heap.try_root(gc).is_err() && heap.try_loan(gc).is_err());
            assert!(heap.try_loan_all(&[live, gc]).is_err());
            assert!(heap.try_alloc(gc).is_err() && heap.try_alloc_slice(&[gc]).is_err());
            assert!(heap.try_alloc_cyclic(|_| gc).is_err());
            assert!(heap.try_alloc(Ephemeron::new(live, gc)).is_err());
            assert!(heap.try_add_finalizer(gc, |_, _| {}).is_err());
            assert!(heap.upgrade(gc.downgrade()).is_none());
            assert!(heap.downcast::<Node>(gc.erase()).is_err());
            assert_eq!(Ephemeron::new(gc, 0).get(heap), None);
        }
        assert!(heap.iter::<Node>().eq([live]));
    });
    assert_eq!((collect(&mut heap, &live), heap.run_finalizers()), (3, 1));
    assert_eq!(collect(&mut heap, &live), 1);
}

#[test]
fn an_unchecked_store_of_the_dead_brings_nothing_back() {
    let mut heap = new_heap(Config::new());
    let (live, map) = (node(&heap, 0, None), heap.alloc(WeakMap::<Node, Gc<Node>>::new()));
    let doomed = node(&heap, 1, Some(node(&heap, 2, None)));
    heap.add_finalizer(doomed, move |dead, doomed| {
        dead[live].next.store(Some(doomed));
        dead[map].insert(live, doomed);
        dead[map].insert(doomed, live);
    });
    assert_eq!((collect(&mut heap, &(live, map)), heap.run_finalizers()), (4, 1));
    while !slice(&mut heap, &(live, map, doomed)) {}
    heap.compact_with(&(live, map, doomed)).unwrap();
    assert!(heap.get(doomed).is_err() && heap.run_finalizers() == 0);
    assert_eq!(heap[map].to_vec(), [(live, doomed)]);
    assert!(heap.verify().unwrap_err().to_string().contains("a stale handle"));
    assert_eq!(collect(&mut heap, &()), 0);
}

#[test]
fn a_finalizer_can_allocate_root_and_add_finalizers() {
    let mut heap = new_heap(Config::new().stress(true));
    let (sender, made) = mpsc::channel();
    heap.add_finalizer(node(&heap, 1, None), move |dead, gc| {
        let (heap, before) = (dead.heap(), &dead[gc]);
        (0..5000).for_each(|value| heap.add_finalizer(node(heap, value, None), |_, _| {}));
        assert_eq!(heap.run_finalizers(), 0);
        sender.send(heap.root(node(heap, before.value + 1, None))).unwrap();
    });
    assert_eq!((collect(&mut heap, &()), heap.run_finalizers()), (1, 1));
    let root = made.recv().unwrap();
    assert_eq!((collect(&mut heap, &()), heap.run_finalizers()), (5001, 5000));
    assert_eq!((collect(&mut heap, &()), heap[&root].value), (1, 2));
}

#[test]
fn what_a_finalizer_stores_in_the_dead_is_kept_for_the_next() {
    let mut heap = new_heap(Config::new());
    let slot = heap.alloc(AtomicGc::<Node>::new(None));
    for _ in 0..2 {
        heap.add_finalizer(slot, |dead, slot| match dead[slot].load() {
            Some(note) => assert_eq!(dead[note].value, 7),
            None => {
                dead[slot].store(Some(node(dead.heap(), 7, None)));
                panic::resume_unwind(Box::new("the other stays queued"));
            }
        });
    }
    collect(&mut heap, &());
    panic::catch_unwind(AssertUnwindSafe(|| heap.run_finalizers())).unwrap_err();
    assert_eq!((collect_young(&mut heap, &()), collect(&mut heap, &())), (2, 2));
    assert_eq!(heap.run_finalizers(), 1);
}

#[test]
fn a_finalizer_that_panics_has_run_and_the_rest_stay_queued() {
    let mut heap = new_heap(Config::new());
    let closures = Counter::default();
    for value in 0..3 {
        let guard = Guard(closures.clone());
        heap.add_finalizer(node(&heap, value, None), move |_, _| {
            panic::resume_unwind(Box::new(guard))
        });
    }
    for left in (1..=3).rev() {
        assert_eq!((collect(&mut heap, &()), heap.stats().queued_finalizers), (left, left));
        panic::catch_unwind(AssertUnwindSafe(|| heap.run_finalizers())).unwrap_err();
    }
    assert_eq!((collect(&mut heap, &()), heap.run_finalizers(), closures.get()), (0, 0, 3));
}

#[test]
fn teardown_drops_finalizers_of_any_size_without_running_them() {
    let mut heap = new_heap(Config::new());
    let drops = Counter::default();
    let objects = [(); 2].map(|()| heap.alloc(Guard(drops.clone())));
    for gc in objects {
        let (small, large) = (Guard(drops.clone()), (Guard(drops.clone()), [0u128; 4]));
        heap.add_finalizer(gc, move |_, _| panic!("it ran, with {}", size_of_val(&small)));
        heap.add_finalizer(gc, move |_, _| panic!("it ran, with {}", size_of_val(&large)));
    }
    collect(&mut heap, &objects[0]);
    assert_eq!((heap.stats().queued_finalizers, drops.get()), (2, 0));
    drop(heap);
    assert_eq!(drops.get(), 6);
}

#[test]
fn a_full_quota_refuses_a_finalizer_and_still_queues_the_others() {
    let mut heap = new_heap(Config::new().quota(128 << 10));
    let (gc, closures) = (node(&heap, 0, None), Counter::default());
    let add = || {
        let guard = Guard(closures.clone());
        heap.try_add_finalizer(gc, move |_, _| drop(guard))
    };
    let added = (0..).take_while(|_| add().is_ok()).count();
    assert!(added > 100 && closures.get() == 1);
    while heap.try_alloc(0u64).is_ok() {}
    assert_eq!((collect(&mut heap, &()), heap.run_finalizers()), (1, added));
}
