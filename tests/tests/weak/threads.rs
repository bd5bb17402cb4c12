//! Upgrades, maps and finalizers while other threads collect.

use std::sync::mpsc;
use std::thread;

use lma_gc::{Config, Mutator, SharedHeap, WeakMap};

use crate::{Counter, node, slice};

const THREADS: usize = 3;
const ROUNDS: u64 = 200;

/// Runs `work` on several threads at once.
fn on_threads(heap: &SharedHeap, work: impl Fn(&mut Mutator) + Sync) {
    thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(|| work(&mut heap.attach()))));
}

/// A pause of each kind in turn.
fn pause(mutator: &mut Mutator, round: u64) {
    match round % 16 {
        0 => _ = mutator.compact().unwrap(),
        1 => mutator.collect_young().unwrap(),
        _ => _ = slice(mutator, &()),
    }
}

#[test]
fn an_upgrade_that_races_with_collections_gives_a_whole_object_or_nothing() {
    let heap = SharedHeap::new();
    let (board, won, lost) =
        (std::sync::Mutex::new(Vec::new()), Counter::default(), Counter::default());
    on_threads(&heap, |mutator| {
        for round in 0..ROUNDS {
            let weak = node(mutator, round, Some(node(mutator, !round, None))).downgrade();
            board.lock().unwrap().push(weak);
            let recent =
                Vec::from_iter(board.lock().unwrap().iter().rev().step_by(7).take(9).copied());
            let upgraded = recent.iter().map(|&weak| mutator.upgrade(weak));
            let upgraded = upgraded.inspect(|gc| if gc.is_some() { won.add() } else { lost.add() });
            let roots = Vec::from_iter(upgraded.flatten().map(|gc| mutator.root(gc)));
            pause(mutator, round);
            for root in &roots {
                let parent = &mutator[root];
                assert_eq!(mutator[parent.next.load().unwrap()].value, !parent.value);
            }
        }
    });
    assert!(won.get() > 0 && lost.get() > 0);
    heap.attach().verify().unwrap();
}

#[test]
fn threads_share_a_map_while_they_collect() {
    let heap = SharedHeap::new();
    let map = {
        let mutator = heap.attach();
        mutator.root(mutator.alloc(WeakMap::new()))
    };
    on_threads(&heap, |mutator| {
        for round in 0..ROUNDS {
            let key = mutator.root(node(mutator, round, None));
            mutator[&map].insert(key.gc(), node(mutator, !round, Some(key.gc())));
            pause(mutator, round);
            assert_eq!(mutator[mutator[&map].get(key.gc()).unwrap()].value, !round);
        }
    });
    let mut mutator = heap.attach();
    assert_eq!((crate::collect(&mut mutator, &()), mutator[&map].len()), (1, 0));
}

#[test]
fn each_finalizer_runs_once_whichever_thread_drains_the_queue() {
    let (heap, runs) = (SharedHeap::new(), Counter::default());
    on_threads(&heap, |mutator| {
        for round in 0..ROUNDS {
            let (parent, runs) = (node(mutator, 0, Some(node(mutator, round, None))), runs.clone());
            mutator.add_finalizer(parent, move |dead, parent| {
                assert_eq!(dead[dead[parent].next.load().unwrap()].value, round);
                runs.add();
            });
            pause(mutator, round);
            mutator.run_finalizers();
        }
    });
    let mut mutator = heap.attach();
    mutator.collect().unwrap();
    mutator.run_finalizers();
    assert_eq!((runs.get(), crate::collect(&mut mutator, &())), (THREADS * ROUNDS as usize, 0));
}

#[test]
fn a_running_finalizer_holds_no_lock_and_keeps_collections_waiting() {
    let heap = SharedHeap::with_config(Config::new().handshake_timeout(Default::default()));
    let (mut mutator, (sender, outcomes)) = (heap.attach(), mpsc::channel());
    mutator.add_finalizer(node(&mutator, 7, None), move |dead, gc| {
        let (shared, object) = (dead.heap().shared(), &dead[gc]);
        on_threads(shared, |other| {
            let _root = other.root(node(other, 0, None));
            sender.send(other.collect()).unwrap();
        });
        assert_eq!(object.value, 7);
    });
    mutator.collect().unwrap();
    assert_eq!(mutator.run_finalizers(), 1);
    let postponed = |outcome: &_| matches!(outcome, Err(lma_gc::Error::Postponed { .. }));
    assert_eq!(outcomes.try_iter().filter(postponed).count(), THREADS);
}
