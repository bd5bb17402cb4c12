//! Heaps that several threads use or mark.
//!
//! No test rests on timing. Each waits for the state that it needs, and a watchdog ends a deadlock
//! of mutators.

mod atomic;
mod attach;
mod foreign_code;
mod limits;
mod locks;
#[cfg(target_os = "linux")]
mod markers;
mod races;
mod roots;
mod timeouts;
mod twins;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use lma_gc::{Config, Gc, Heap, Managed, Mutator, SharedHeap, Sharing};

#[derive(Managed, Debug)]
struct Node {
    next: Option<Gc<Node>>,
    value: usize,
}

/// A list of the values from `len - 1` down to 0.
fn list<S: Sharing>(heap: &Heap<S>, len: usize) -> Gc<Node>
where
    Node: lma_gc::FitsIn<S>,
{
    (0..len).fold(None, |next, value| Some(heap.alloc(Node { next, value }))).expect("a length")
}

#[track_caller]
fn assert_list<S: Sharing>(heap: &Heap<S>, head: Gc<Node>, len: usize) {
    let nodes = std::iter::successors(Some(&heap[head]), |node| Some(&heap[node.next?]));
    assert!(nodes.map(|node| node.value).eq((0..len).rev()));
}

/// Runs `test` on the first mutator of a new heap, and verifies the heap afterwards.
fn on_heap(config: Config, test: impl FnOnce(&SharedHeap, &mut Mutator) + Send + 'static) {
    watched(move || {
        let heap = SharedHeap::with_config(config);
        let mut mutator = heap.attach();
        test(&heap, &mut mutator);
        mutator.verify().unwrap();
    });
}

/// Turns a deadlock into a failure.
fn watched(test: impl FnOnce() + Send + 'static) {
    let (alive, ended) = mpsc::channel::<()>();
    let thread = thread::spawn(move || {
        let _alive = alive;
        test();
    });
    assert_eq!(ended.recv_timeout(Duration::from_secs(60)), Err(RecvTimeoutError::Disconnected));
    thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
}

/// Runs `work` on that many new mutators at once, each with its number, while `mutator` blocks.
fn on_threads<R: Send>(
    mutator: &mut Mutator,
    threads: usize,
    work: impl Fn(&mut Mutator, usize) -> R + Sync,
) -> Vec<R> {
    let (heap, work) = (&mutator.shared().clone(), &work);
    mutator.blocking(|| {
        thread::scope(|scope| {
            let start = |number| scope.spawn(move || work(&mut heap.attach(), number));
            let threads = Vec::from_iter((0..threads).map(start));
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    })
}

/// Runs `work` while another thread collects over and over, young and full in turn.
fn during_collections<R>(mutator: &mut Mutator, work: impl FnOnce(&mut Mutator) -> R) -> R {
    let (heap, done) = (mutator.shared().clone(), Flag::default());
    let stop = done.raise_on_drop();
    let collector = thread::spawn(move || {
        let mut mutator = heap.attach();
        while !done.is_raised() {
            mutator.collect_young().unwrap();
            mutator.collect().unwrap();
        }
    });
    let result = work(mutator);
    drop(stop);
    mutator.blocking(|| collector.join().unwrap());
    result
}

/// Polls until another thread has completed a collection.
fn sit_out_a_collection(mutator: &mut Mutator, roots: &(impl lma_gc::Trace + Sync)) {
    let before = mutator.stats().collections;
    while mutator.stats().collections == before {
        mutator.safepoint_with(roots);
        thread::yield_now();
    }
}

/// Something that has happened, for other threads to wait for.
#[derive(Clone, Default)]
struct Flag(Arc<AtomicBool>);

impl Flag {
    fn raise(&self) {
        self.0.store(true, SeqCst);
    }

    fn is_raised(&self) -> bool {
        self.0.load(SeqCst)
    }

    fn wait(&self) {
        while !self.is_raised() {
            thread::yield_now();
        }
    }

    fn raise_on_drop(&self) -> Act {
        let flag = self.clone();
        Act::on_drop(move || flag.raise())
    }
}

/// An object whose destructor does anything.
#[derive(Managed)]
struct Act(#[managed(skip)] Option<Box<dyn FnOnce() + Send + Sync>>);

impl Act {
    fn on_drop(action: impl FnOnce() + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(action)))
    }

    fn counting(drops: &Arc<AtomicUsize>) -> Self {
        let drops = Arc::clone(drops);
        Self::on_drop(move || _ = drops.fetch_add(1, SeqCst))
    }
}

impl Drop for Act {
    fn drop(&mut self) {
        self.0.take().expect("it is dropped once")();
    }
}

/// Skips the panic hook, which may take long over a backtrace.
fn panic_quietly(message: &'static str) -> ! {
    panic::resume_unwind(Box::new(message))
}
