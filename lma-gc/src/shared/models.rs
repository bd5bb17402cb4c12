//! Loom runs each of these on a real heap, under every schedule with a few preemptions: `.ci/loom`.
//!
//! It fails a model that deadlocks, so no wake-up is ever lost, and every wait also ends once for
//! no reason. It fails one in which two accesses to a [`Probe`] are unordered, so a thread is
//! stopped and its writes are visible before a scanner runs.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};
use core::time::Duration;

use loom::cell::UnsafeCell;
use loom::thread::{Builder, JoinHandle};

use crate::{AtomicGc, Config, Error, Gc, GlobalAllocPort, Managed, Mutator, Root, SharedHeap};
use crate::{Trace, Tracer};

/// Plain data, which its scanner reads.
struct Watched(UnsafeCell<u32>);

// SAFETY: loom panics before an access that would race.
unsafe impl Sync for Watched {}

impl Watched {
    fn get(&self) -> u32 {
        // SAFETY: as above.
        self.0.with(|value| unsafe { *value })
    }

    fn increase(&self) {
        // SAFETY: as above.
        self.0.with_mut(|value| unsafe { *value += 1 });
    }
}

impl Trace for Watched {
    fn trace(&self, _: &mut Tracer<'_>) {
        self.get();
    }
}

#[derive(Managed)]
#[managed(crate = "crate")]
struct Probe(#[managed(trace)] Watched);

fn probe(mutator: &Mutator) -> Gc<Probe> {
    mutator.alloc(Probe(Watched(UnsafeCell::new(0))))
}

/// Runs `main` on the first mutator of a new heap.
fn model(preemptions: usize, config: Config, main: fn(Mutator)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(move || {
        let heap = SharedHeap::with_config(config.port(&GlobalAllocPort));
        spawn("main", move || main(heap.attach())).join().unwrap();
    });
}

/// A collection needs more stack than loom gives.
fn spawn<R: Send + 'static>(name: &str, run: impl FnOnce() -> R + Send + 'static) -> JoinHandle<R> {
    Builder::new().name(name.into()).stack_size(1 << 14).spawn(run).unwrap()
}

/// Runs `work` on a new thread, with a rooted probe for that thread to write to.
fn beside(mutator: &Mutator, work: fn(&mut Mutator, Root<Probe>)) -> JoinHandle<()> {
    let (heap, root) = (mutator.shared().clone(), mutator.root(probe(mutator)));
    spawn("other", move || work(&mut heap.attach(), root))
}

fn join<R>(mutator: &mut Mutator, thread: JoinHandle<R>) -> R {
    mutator.blocking(|| thread.join().unwrap())
}

/// Collects `times` times while another thread does its `work`.
fn collect_during(mut mutator: Mutator, times: u64, work: fn(&mut Mutator, Root<Probe>)) {
    let other = beside(&mutator, work);
    (0..times).for_each(|_| mutator.collect().unwrap());
    join(&mut mutator, other);
    assert_eq!(mutator.stats().collections, times);
}

/// Writes on both sides of `pause`, to a rooted object and to one that only the call keeps.
fn write_around(mutator: &mut Mutator, root: &Root<Probe>, pause: fn(&mut Mutator, &Gc<Probe>)) {
    let local = probe(mutator);
    mutator[root].0.increase();
    pause(mutator, &local);
    mutator[root].0.increase();
    mutator[local].0.increase();
}

#[test]
fn attaching_and_detaching_never_escape_a_pause() {
    model(3, Config::new(), |mutator| {
        collect_during(mutator, 1, |mutator, root| {
            mutator[&root].0.increase();
            mutator[probe(mutator)].0.increase();
        });
    });
}

#[test]
fn a_parked_thread_has_published_its_roots_and_stays_parked() {
    model(3, Config::new(), |mutator| {
        collect_during(mutator, 2, |mutator, root| {
            write_around(mutator, &root, |mutator, local| mutator.safepoint_with(local));
        });
    });
}

#[test]
fn a_blocking_thread_has_published_its_roots_and_returns_after_the_pause() {
    model(3, Config::new(), |mutator| {
        collect_during(mutator, 2, |mutator, root| {
            write_around(mutator, &root, |mutator, local| mutator.blocking_with(local, || ()));
        });
    });
}

#[test]
fn two_requesters_each_get_their_pause() {
    fn work(mutator: &mut Mutator, root: Root<Probe>) {
        write_around(mutator, &root, |mutator, local| mutator.collect_with(local).unwrap());
    }
    model(3, Config::new(), |mut mutator| {
        let (other, root) = (beside(&mutator, work), mutator.root(probe(&mutator)));
        work(&mut mutator, root);
        join(&mut mutator, other);
        assert_eq!(mutator.stats().collections, 2);
    });
}

#[test]
fn a_pause_waits_for_the_last_thread_and_wakes_them_all() {
    fn work(mutator: &mut Mutator, root: Root<Probe>) {
        mutator.safepoint();
        mutator[&root].0.increase();
    }
    model(2, Config::new(), |mut mutator| {
        let others = [beside(&mutator, work), beside(&mutator, work)];
        mutator.collect().unwrap();
        others.into_iter().for_each(|other| join(&mut mutator, other));
    });
}

#[test]
fn a_second_mutator_of_one_thread_never_waits_for_the_first() {
    model(3, Config::new(), |mutator| {
        collect_during(mutator, 1, |outer, root| {
            let heap = outer.shared().clone();
            let inner = outer.blocking(|| heap.attach());
            outer[&root].0.increase();
            drop(inner);
            outer[&root].0.increase();
        });
    });
}

#[test]
fn a_timeout_frees_nothing_and_releases_those_who_arrived() {
    static SEEN: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];
    model(3, Config::new().handshake_timeout(Duration::ZERO), |mut mutator| {
        let other = beside(&mutator, |mutator, root| {
            write_around(mutator, &root, |mutator, local| mutator.safepoint_with(local));
        });
        let garbage = probe(&mutator);
        let outcome = mutator.collect();
        assert!(matches!(outcome, Ok(()) | Err(Error::Postponed { .. })));
        assert_eq!(mutator.contains(garbage), outcome.is_err());
        SEEN[usize::from(outcome.is_ok())].store(true, Relaxed);
        join(&mut mutator, other);
    });
    assert!(SEEN.iter().all(|seen| seen.load(Relaxed)));
}

#[test]
fn an_atomic_slot_publishes_a_new_object_and_what_was_written_to_it() {
    static READS: AtomicU64 = AtomicU64::new(0);
    model(3, Config::new(), |mut mutator| {
        let slot = mutator.root(mutator.alloc(AtomicGc::<Probe>::default()));
        let (heap, theirs) = (mutator.shared().clone(), slot.clone());
        let writer = spawn("writer", move || {
            let mutator = heap.attach();
            let new = probe(&mutator);
            mutator[new].0.increase();
            mutator[&theirs].store(Some(new));
        });
        if let Some(new) = mutator[&slot].load() {
            assert_eq!(mutator[new].0.get(), 1);
            READS.fetch_add(1, Relaxed);
        }
        join(&mut mutator, writer);
    });
    assert!(READS.load(Relaxed) > 0);
}

#[test]
fn a_handle_that_arrives_unordered_still_leads_to_a_whole_object() {
    static READS: AtomicU64 = AtomicU64::new(0);
    model(3, Config::new(), |mut mutator| {
        let bits = std::sync::Arc::new(loom::sync::atomic::AtomicU64::new(0));
        let (heap, theirs) = (mutator.shared().clone(), bits.clone());
        let writer = spawn("writer", move || {
            let mutator = heap.attach();
            // This opens the page, so that nothing but its stamp publishes the next.
            probe(&mutator);
            theirs.store(probe(&mutator).to_bits(), Relaxed);
        });
        loom::thread::yield_now();
        if let Some(new) = Gc::<Probe>::from_bits(bits.load(Relaxed)) {
            assert_eq!(mutator[new].0.get(), 0);
            READS.fetch_add(1, Relaxed);
        }
        join(&mut mutator, writer);
    });
    assert!(READS.load(Relaxed) > 0);
}
