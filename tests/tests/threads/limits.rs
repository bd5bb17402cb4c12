//! A shared heap with little memory, or a port that fails.

use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use lma_gc::{Config, Error, GlobalAllocPort, Mutator, RegionPort, SharedHeap};
use lma_model::{MeteredPort, Provider};
use lma_tests::panic_message;

use crate::{Node, assert_list, list, on_heap, on_threads, panic_quietly, watched};

const QUOTA: usize = 256 << 10;

/// Allocates garbage until not even the smallest object fits.
fn fill(mutator: &Mutator) -> usize {
    std::iter::from_fn(|| mutator.try_alloc(Node { next: None, value: 0 }).ok()).count()
}

fn assert_all_returned(port: &MeteredPort) {
    assert_eq!((port.reading().held, port.reading().breaches), (0, 0));
}

#[test]
fn threads_that_race_for_the_last_bytes_stay_under_the_quota() {
    let port = MeteredPort::over(Provider::Mmap);
    on_heap(Config::new().port(port).quota(QUOTA), move |_, mutator| {
        let all = std::sync::Barrier::new(4);
        let counts = on_threads(mutator, 4, |mutator, _| {
            mutator.blocking(|| all.wait());
            fill(mutator)
        });
        let stats = mutator.stats();
        assert_eq!(stats.live_objects, counts.iter().sum());
        assert!(stats.object_bytes > QUOTA / 2, "{stats:?}");
        assert_eq!(stats.held_bytes(), port.reading().held);
        mutator.collect().unwrap();
        assert!(fill(mutator) * size_of::<Node>() > QUOTA / 2);
    });
    assert!(port.reading().peak <= QUOTA);
    assert_all_returned(port);
}

#[test]
fn threads_make_many_times_their_quota_of_garbage() {
    on_heap(Config::new().quota(QUOTA), |_, mutator| {
        let all = std::sync::Barrier::new(4);
        on_threads(mutator, 4, |mutator, _| {
            let kept = mutator.root(list(mutator, 50));
            mutator.blocking(|| all.wait());
            for _ in 0..4 * QUOTA / 256 {
                // Another thread may take the room that a collection has made.
                while mutator.try_alloc([0u8; 256]).is_err() {
                    mutator.collect().unwrap();
                }
                mutator.safepoint();
            }
            assert_list(mutator, kept.gc(), 50);
        });
        assert!(mutator.stats().collections >= 16);
    });
}

#[test]
fn a_full_heap_refuses_a_thread_without_counting_it() {
    on_heap(Config::new().quota(QUOTA), |heap, mutator| {
        /// Attaches inside the last mutator's `blocking`, until there is no room.
        fn crowd(heap: &SharedHeap) -> Error {
            heap.try_attach().map_or_else(|error| error, |mut it| it.blocking(|| crowd(heap)))
        }
        fill(mutator);
        assert!(matches!(mutator.blocking(|| crowd(heap)), Error::QuotaExceeded { .. }));
        mutator.collect().unwrap();
        assert_eq!(on_threads(mutator, 2, |mutator, _| mutator.collect()), [Ok(()); 2]);
    });
}

#[test]
fn a_heap_that_was_left_full_takes_a_thread_to_collect_it() {
    let heap = SharedHeap::with_config(Config::new().quota(QUOTA));
    fill(&heap.attach());
    let mut mutator = heap.attach();
    mutator.collect().unwrap();
    assert_eq!(mutator.stats().live_objects, 0);
}

#[test]
fn short_lived_threads_that_only_poll_do_not_fill_the_heap() {
    on_heap(Config::new().quota(4 << 20), |heap, mutator| {
        for _ in 0..1000 {
            mutator.blocking(|| {
                let mut visitor = heap.attach();
                list(&visitor, 1);
                visitor.safepoint();
            });
        }
        assert!(mutator.stats().collections > 0);
    });
}

#[test]
fn a_quota_without_room_for_the_heap_itself_is_an_error() {
    let outcome = SharedHeap::try_with_config(Config::new().quota(64));
    assert!(matches!(outcome, Err(Error::QuotaExceeded { quota: 64, .. })));
}

#[test]
fn threads_lose_nothing_whichever_request_the_port_refuses() {
    fn retried<T>(attempt: impl Fn() -> Result<T, Error>) -> T {
        attempt().or_else(|_| attempt()).unwrap()
    }

    fn work(heap: &SharedHeap) {
        let mut mutator = retried(|| heap.try_attach());
        let make = |len| {
            let text = retried(|| mutator.try_alloc_str(&"x".repeat(len)));
            let loan = retried(|| mutator.try_loan(text));
            mutator.collect_young().unwrap();
            (retried(|| mutator.try_root(&loan)), len)
        };
        let kept = [10, 1000, 100_000, 3_000_000].map(make);
        mutator.collect().unwrap();
        kept.iter().for_each(|(root, len)| assert_eq!(mutator[root].len(), *len));
    }

    watched(|| {
        for refused in 0.. {
            let port = MeteredPort::over(Provider::Global);
            port.refuse(refused..refused + 1);
            let heap = retried(|| SharedHeap::try_with_config(Config::new().port(port)));
            std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| work(&heap))));
            heap.attach().verify().unwrap();
            drop(heap);
            assert_all_returned(port);
            if port.reading().requests <= refused {
                return assert!(refused > 4);
            }
        }
    });
}

#[test]
fn a_port_that_panics_under_an_attaching_thread_holds_up_no_collection() {
    /// Panics at its second request, which follows that for the heap itself.
    struct Faulty(AtomicUsize);

    // SAFETY: every region is one from the global port.
    unsafe impl RegionPort for Faulty {
        fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
            if self.0.fetch_add(1, SeqCst) == 1 {
                panic_quietly("port");
            }
            GlobalAllocPort.acquire(layout)
        }

        unsafe fn release(&self, region: NonNull<u8>, layout: Layout) {
            // SAFETY: the caller's promise.
            unsafe { GlobalAllocPort.release(region, layout) };
        }
    }

    static PORT: Faulty = Faulty(AtomicUsize::new(0));
    let config = Config::new().port(&PORT).handshake_timeout(std::time::Duration::ZERO);
    let heap = SharedHeap::with_config(config);
    assert_eq!(panic_message(|| heap.attach()), "port");
    assert_eq!(heap.attach().collect(), Ok(()));
}
