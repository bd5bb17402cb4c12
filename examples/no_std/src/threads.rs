//! A shared heap whose threads stop and wake each other with futexes.

use core::fmt::{self, Write};
use core::hint::spin_loop;
use core::iter::successors;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::SeqCst;
use core::time::Duration;

use lma_gc::{AtomicGc, Config, Error, Gc, Managed, SharedHeap};

use crate::platform::in_parallel;

const PUSHES: usize = 200;

#[derive(Managed)]
struct Node {
    below: Option<Gc<Node>>,
}

pub fn share_a_heap(config: Config, out: &mut impl Write) -> fmt::Result {
    // The first waits with no deadline, and the second with the latest.
    for config in [config, config.handshake_timeout(Duration::MAX)] {
        let collections = push_from_three_threads(config);
        writeln!(out, "three threads built one stack, through {collections} collections")?;
    }
    let refusal = outwait_a_thread(config.handshake_timeout(Duration::from_millis(5)));
    writeln!(out, "{refusal}")
}

fn push_from_three_threads(config: Config) -> u64 {
    let heap = SharedHeap::with_config(config);
    let mut mutator = heap.attach();
    let top = mutator.root(mutator.alloc(AtomicGc::<Node>::default()));
    let push = || {
        let mut mutator = heap.attach();
        for _ in 0..PUSHES {
            let (slot, mut below) = (&mutator[&top], None);
            while let Err(found) = slot.compare_exchange(below, Some(mutator.alloc(Node { below })))
            {
                below = found;
            }
            mutator.collect_young().expect("each thread comes to a safepoint");
        }
    };
    mutator.blocking(|| in_parallel(&push, || in_parallel(&push, push)));
    mutator.collect().expect("the others have detached");
    let nodes = successors(mutator[&top].load(), |&node| mutator[node].below);
    assert_eq!((nodes.count(), mutator.stats().live_objects), (3 * PUSHES, 3 * PUSHES + 1));
    mutator.stats().collections
}

/// Collects while another thread comes to no safepoint.
fn outwait_a_thread(config: Config) -> Error {
    let (heap, step, mut outcome) = (SharedHeap::with_config(config), AtomicU8::new(0), Ok(()));
    let await_step = |awaited| {
        while step.load(SeqCst) != awaited {
            spin_loop();
        }
    };
    let mut mutator = heap.attach();
    assert_eq!(heap.try_attach().err(), Some(Error::AlreadyAttached));
    let straggle = || {
        let _mutator = heap.attach();
        step.store(1, SeqCst);
        await_step(2);
    };
    in_parallel(&straggle, || {
        await_step(1);
        outcome = mutator.collect();
        step.store(2, SeqCst);
    });
    assert!(matches!(outcome, Err(Error::Postponed { .. })));
    assert_eq!(mutator.collect(), Ok(()));
    outcome.unwrap_err()
}
