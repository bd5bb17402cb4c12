//! One thread's place at a shared heap.

use core::cell::Cell;
use core::mem;
use core::ptr::NonNull;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::SharedHeap;
use super::handshake::{Handshake, Pause};
use crate::collector::{Alert, Collector, Mutators, Participant, World};
use crate::heap::Home;
use crate::pages::Allocator;
use crate::regions::Block;
use crate::sync::{ThreadId, current_thread, locked};
use crate::{Error, ThreadName};

/// What the other threads know of a mutator.
struct Record {
    thread: ThreadId,
    name: ThreadName,
    /// False while the mutator is parked or foreign-safe.
    running: AtomicBool,
    /// Whether its thread has ever had another mutator of this heap at the same time.
    has_twin: AtomicBool,
    /// Set by its own thread before it stops running, and good until it runs again.
    participant: Cell<Option<Participant<'static>>>,
    next: Cell<Option<NonNull<Record>>>,
    block: Block,
}

/// The records of the attached mutators. Only a running thread changes the list, under its lock.
#[derive(Default)]
pub(super) struct Roster {
    first: Cell<Option<NonNull<Record>>>,
}

impl Roster {
    /// # Safety
    ///
    /// The list must not change while the records are in use.
    unsafe fn records<'a>(&self) -> impl Iterator<Item = &'a Record> + use<'a> {
        // SAFETY: a record lives for as long as it is in the list.
        let follow =
            |record: Option<NonNull<Record>>| record.map(|record| unsafe { record.as_ref() });
        core::iter::successors(follow(self.first.get()), move |record| follow(record.next.get()))
    }
}

/// Counts as running in the handshake, except during its own calls that say otherwise.
pub(crate) struct Seat {
    pub(super) heap: SharedHeap,
    record: NonNull<Record>,
}

impl Seat {
    pub(super) fn take(heap: &SharedHeap) -> Result<Self, Error> {
        let (core, (thread, name)) = (heap.core(), current_thread());
        let mut has_twin = false;
        let twin_runs = heap.any_record(|record| {
            record.thread == thread && {
                has_twin = true;
                record.has_twin.store(true, Relaxed);
                record.running.load(Relaxed)
            }
        });
        if twin_runs {
            return Err(Error::AlreadyAttached);
        }
        let running = AtomicBool::new(false);
        core.handshake.enter(&running);
        let departure = Departure(&core.handshake);
        let block =
            core.collector.acquire(|state| Ok(state.pool.memory.take(size_of::<Record>())?))?;
        mem::forget(departure);
        let (record, roster) = (block.start.cast(), locked(core.roster.lock()));
        let next = roster.first.replace(Some(record)).into();
        let (has_twin, participant) = (has_twin.into(), None.into());
        // SAFETY: the block is aligned and large enough, and the roster is locked until it is
        // written.
        unsafe {
            record.write(Record { thread, name, running, has_twin, participant, next, block })
        };
        Ok(Self { heap: heap.clone(), record })
    }

    fn record(&self) -> &Record {
        // SAFETY: the record lives until `leave`.
        unsafe { self.record.as_ref() }
    }

    /// Whether another mutator of this thread is running.
    fn twin_runs(&self) -> bool {
        let me = self.record();
        let is_twin = |other: &Record| other.thread == me.thread && !core::ptr::eq(me, other);
        me.has_twin.load(Relaxed)
            && self.heap.any_record(|other| is_twin(other) && other.running.load(Relaxed))
    }

    /// Leaves `me` where a collection will find it. The thread must be running again before the
    /// result is dropped.
    fn offer<'a>(&'a self, me: Participant<'a>) -> Offer<'a> {
        // SAFETY: only the lifetime changes, and `Offer` takes it back before the real one ends.
        let me = unsafe { mem::transmute::<Participant<'a>, Participant<'static>>(me) };
        self.record()
            .participant
            .set(Some(Participant { record: Some(self.record().block), ..me }));
        Offer(self.record())
    }

    /// Becomes foreign-safe.
    ///
    /// # Safety
    ///
    /// The thread must hold no vacancy or borrow of an object. It must call `step_in` before it
    /// uses the heap again, and before what `me` borrows has gone.
    pub unsafe fn step_out(&self, me: Participant<'_>) {
        mem::forget(self.offer(me));
        self.heap.core().handshake.leave(&self.record().running);
    }

    /// Runs again, after `step_out`.
    pub fn step_in(&self) {
        let _offer = Offer(self.record());
        let (handshake, running) = (&self.heap.core().handshake, &self.record().running);
        // A pause that waits for the twin would never end.
        if self.twin_runs() { handshake.enter_again(running) } else { handshake.enter(running) }
    }
}

/// Stops counting a thread that has no record, even if the port panics.
struct Departure<'a>(&'a Handshake);

impl Drop for Departure<'_> {
    fn drop(&mut self) {
        self.0.leave(&AtomicBool::new(true));
    }
}

struct Offer<'a>(&'a Record);

impl Drop for Offer<'_> {
    fn drop(&mut self) {
        self.0.participant.set(None);
    }
}

impl SharedHeap {
    fn any_record(&self, test: impl FnMut(&Record) -> bool) -> bool {
        let roster = locked(self.core().roster.lock());
        // SAFETY: the roster is locked.
        unsafe { roster.records() }.any(test)
    }
}

impl World for Seat {
    #[inline(always)]
    fn collector(&self) -> &Collector {
        &self.heap.core().collector
    }

    fn stop(
        &self,
        me: Participant<'_>,
        action: &mut dyn FnMut(Mutators<'_>),
    ) -> Result<bool, Error> {
        struct Resume<'a>(&'a super::Core);

        impl Drop for Resume<'_> {
            fn drop(&mut self) {
                self.0.handshake.resume(|| self.0.collector.alert.set(Alert::PAUSE, false));
            }
        }

        if self.twin_runs() {
            return Err(Error::AlreadyAttached);
        }
        let (core, _offer) = (self.heap.core(), self.offer(me));
        let alert = || core.collector.alert.set(Alert::PAUSE, true);
        let blame = || {
            let mut name = ThreadName::new(Some("(attaching or waking)"), &());
            self.heap.any_record(|other| {
                let is_late = other.running.load(Relaxed) && !core::ptr::eq(other, self.record());
                is_late && {
                    name = other.name;
                    true
                }
            });
            name
        };
        let timeout = core.collector.config.handshake_timeout;
        match core.handshake.pause(&self.record().running, timeout, alert, blame) {
            Pause::SatOut => Ok(false),
            Pause::TimedOut(thread) => {
                let _resume = Resume(core);
                core.collector.update(|state| {
                    state.events.postponed_collections += 1;
                    state.pacer.postpone();
                });
                Err(Error::Postponed { thread })
            }
            Pause::Begun => {
                let _resume = Resume(core);
                action(&|each| {
                    // SAFETY: no other thread is running, so the list stays as it is.
                    let records = unsafe { locked(core.roster.lock()).records() };
                    records.for_each(|record| {
                        each(
                            record.participant.get().expect("a stopped mutator has offered itself"),
                        )
                    });
                });
                Ok(true)
            }
        }
    }

    fn park(&self, me: Participant<'_>) -> Result<(), Error> {
        if self.twin_runs() {
            return Err(Error::AlreadyAttached);
        }
        let _offer = self.offer(me);
        self.heap.core().handshake.park(&self.record().running);
        Ok(())
    }
}

impl Home for Seat {
    unsafe fn leave(&self, allocator: &Allocator) {
        let (core, block) = (self.heap.core(), self.record().block);
        let _departure = Departure(&core.handshake);
        {
            let roster = locked(core.roster.lock());
            // SAFETY: the roster is locked.
            let links = unsafe { roster.records() }.map(|record| &record.next);
            let mut links = core::iter::once(&roster.first).chain(links);
            let link = links
                .find(|link| link.get() == Some(self.record))
                .expect("a seat is on the roster");
            link.set(self.record().next.get());
        }
        core.collector.update(|state| {
            // Nobody gets the rest of its pages before the next collection.
            state.pacer.charge(allocator.bytes_ahead());
            state.retire(allocator);
            // SAFETY: both are from this pool, and the caller is done with the allocator and the
            // seat.
            unsafe {
                allocator.dissolve(&mut state.pool);
                state.pool.memory.give_back(block);
            }
        });
    }
}
