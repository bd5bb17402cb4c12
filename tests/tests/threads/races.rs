//! Handles that reach a thread with no ordering and no protection, while pages come and go.
//!
//! The checks here see wrong answers. ThreadSanitizer sees the races behind them: `.ci/tsan`.

use std::any::Any;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use lma_gc::{AnyGc, AtomicGc, Config, Error, Mutator};

use crate::{Flag, Node, assert_list, list, on_heap, on_threads};

/// Each object is full of its own handle's bits, so that it cannot pass for another.
fn make(mutator: &Mutator, number: usize) -> AnyGc {
    match number % 3 {
        0 => mutator.alloc_cyclic(|own| own.to_bits()).erase(),
        1 => mutator.alloc_cyclic(|own| [own.to_bits(); 40]).erase(),
        _ => mutator.alloc_cyclic(|own| [own.to_bits(); 3000]).erase(),
    }
}

/// Whether the handle is alive. If it is, it leads to its own object, whole.
fn follow(mutator: &Mutator, gc: AnyGc) -> bool {
    let read = || -> Result<u64, Error> {
        (mutator.downcast::<u64>(gc).map(|gc| mutator[gc]))
            .or_else(|_| mutator.downcast::<[u64; 40]>(gc).map(|gc| mutator[gc][39]))
            .or_else(|_| mutator.downcast::<[u64; 3000]>(gc).map(|gc| mutator[gc][2999]))
    };
    read().inspect(|&bits| assert_eq!(bits, gc.to_bits())).is_ok()
}

/// Two threads make garbage, and call `collect` now and then. Two others `look` at recent handles.
fn churn(config: Config, collect: fn(&mut Mutator), look: fn(&Mutator, AnyGc) -> bool) {
    on_heap(config, move |_, mutator| {
        let rumours = [const { AtomicU64::new(0) }; 61];
        let (saw_alive, saw_dead, done) = <(Flag, Flag, Flag)>::default();
        on_threads(mutator, 4, |mutator, thread| {
            let _done = done.raise_on_drop();
            for number in (0..).take_while(|_| !done.is_raised()) {
                let rumour = &rumours[number % rumours.len()];
                if thread < 2 {
                    rumour.store(make(mutator, number).to_bits(), Relaxed);
                    if number % 500 == 499 {
                        collect(mutator);
                    }
                    if number > 2000 && saw_alive.is_raised() && saw_dead.is_raised() {
                        break;
                    }
                } else if let Some(gc) = AnyGc::from_bits(rumour.load(Relaxed)) {
                    if look(mutator, gc) {
                        saw_alive.raise()
                    } else {
                        saw_dead.raise()
                    }
                    mutator.safepoint();
                }
                if number % 16 == 0 {
                    thread::yield_now();
                }
            }
        });
    });
}

#[test]
fn a_stale_handle_never_resolves_while_pages_are_reused_and_the_table_grows() {
    churn(Config::new(), |mutator| mutator.collect().unwrap(), follow);
    churn(Config::new(), |mutator| mutator.collect_young().unwrap(), follow);
}

#[test]
fn a_guessed_handle_leads_to_a_whole_object_or_to_none() {
    // The next slot, the next page, and the next generation: what is being made at this moment.
    let guess = |mutator: &Mutator, gc: AnyGc| {
        let near = [1, 1 << 12, 1 << 32].map(|step| AnyGc::from_bits(gc.to_bits() + step));
        near.into_iter().flatten().for_each(|gc| _ = follow(mutator, gc));
        follow(mutator, gc)
    };
    churn(Config::new().generation_bits(4), |mutator| mutator.collect().unwrap(), guess);
}

#[test]
fn iterating_gives_only_whole_objects_while_others_allocate() {
    let iterate = |mutator: &Mutator, gc| {
        assert!(mutator.iter::<dyn Any>().step_by(50).all(|gc| follow(mutator, gc)));
        follow(mutator, gc)
    };
    churn(Config::new(), |mutator| mutator.collect().unwrap(), iterate);
}

#[test]
fn threads_record_neighbours_in_one_bitmap_word_and_lose_none() {
    on_heap(Config::new(), |_, mutator| {
        let slots = Vec::from_iter((0..2048).map(|_| mutator.alloc(AtomicGc::<Node>::default())));
        let _root = mutator.root(mutator.alloc(slots.clone()));
        for len in 1..=3 {
            mutator.collect().unwrap();
            on_threads(mutator, 4, |mutator, thread| {
                for &slot in slots.iter().skip(thread).step_by(4) {
                    mutator[slot].store(Some(list(mutator, len)));
                }
            });
            mutator.collect_young().unwrap();
            slots.iter().for_each(|&slot| assert_list(mutator, mutator[slot].load().unwrap(), len));
        }
    });
}

#[test]
fn buffers_are_measured_while_other_threads_grow_them() {
    on_heap(Config::new(), |_, mutator| {
        let latest = mutator.root(mutator.alloc(AtomicGc::default()));
        on_threads(mutator, 3, |mutator, _| {
            for _ in 0..500 {
                let own = mutator.alloc(std::sync::Mutex::new(Vec::<u64>::new()));
                let previous = mutator[&latest].swap(Some(own));
                previous.inspect(|&other| mutator[other].lock().unwrap().extend([0; 100]));
            }
        });
        assert!(mutator.stats().buffer_bytes > 500 * 800);
    });
}

#[test]
#[ignore = "it has a data race, which `.ci/tsan` expects to be reported"]
fn canary() {
    on_heap(Config::new(), |_, mutator| {
        let (loan, arrived) = (mutator.loan(mutator.alloc(0usize)), AtomicU64::new(0));
        on_threads(mutator, 2, |_, thread| {
            // Both attach before either detaches, or the heap's locks would order the writes.
            arrived.fetch_add(1, Relaxed);
            // They write in turn, because the sanitizer can miss two writes at the same instant.
            while arrived.load(Relaxed) < 2 + thread as u64 {
                thread::yield_now();
            }
            // SAFETY: none. This is the race.
            unsafe { loan.as_ptr().write_volatile(thread) };
            arrived.fetch_add(1, Relaxed);
            while arrived.load(Relaxed) < 4 {
                thread::yield_now();
            }
        });
    });
}
