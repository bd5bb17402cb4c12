//! Puts the pool, the roots, the marker, the sweeper and the pacer together. Every kind of heap is
//! a door to this.

mod census;
mod collect;
mod cycle;
mod refill;
mod state;
#[cfg(feature = "alloc")]
mod verify;

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicUsize};

pub(crate) use self::collect::{Request, Served, World};
pub(crate) use self::state::State;
#[cfg(feature = "alloc")]
pub use self::verify::{Verified, Violation};
use crate::directory::{Directory, Entry};
use crate::marker::Worklist;
use crate::pages::{Allocator, PageRef};
use crate::regions::{Block, Memory};
use crate::sync::Guarded;
use crate::{Config, Error, Stats, Trace};

/// What one thread brings to a collection.
#[derive(Clone, Copy)]
pub(crate) struct Participant<'a> {
    pub allocator: &'a Allocator,
    pub roots: &'a dyn Trace,
    /// The block in which a shared heap keeps its record of the thread.
    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    pub record: Option<Block>,
}

impl<'a> Participant<'a> {
    #[inline]
    pub fn new(allocator: &'a Allocator, roots: &'a dyn Trace) -> Self {
        Self { allocator, roots, record: None }
    }
}

/// Calls back with each thread of a heap that is stopped.
pub(crate) type Mutators<'a> = &'a dyn Fn(&mut dyn FnMut(Participant<'_>));

/// Why a safepoint has more to do than to read this.
pub(crate) struct Alert(AtomicU8);

impl Alert {
    const DUE: u8 = 1;
    pub const PAUSE: u8 = 2;

    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.load(Relaxed) != 0
    }

    #[inline]
    pub fn has(&self, reason: u8) -> bool {
        self.0.load(Relaxed) & reason != 0
    }

    /// One thread at a time may set each reason.
    #[inline]
    pub fn set(&self, reason: u8, on: bool) {
        if self.has(reason) != on {
            self.0.fetch_xor(reason, Relaxed);
        }
    }
}

/// Everything in a heap but its allocators.
///
/// Only a thread that is running on the heap, or has stopped all the others, may call its methods.
pub(crate) struct Collector {
    pub directory: Directory,
    pub alert: Alert,
    /// Tells this heap from the others of the process.
    pub id: usize,
    pub config: Config,
    shared: bool,
    worklist: Worklist,
    state: Guarded<State>,
}

impl Collector {
    /// A collector with this `memory`, which is made from `config`.
    pub fn new(config: Config, memory: Memory, shared: bool) -> Self {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        Self {
            directory: Directory::new(id, config.generation_bits),
            alert: Alert(AtomicU8::new(if config.stress { Alert::DUE } else { 0 })),
            id,
            config,
            shared,
            worklist: Worklist::default(),
            state: Guarded::new(State::new(id, &config, memory), shared),
        }
    }

    /// Changes the state, and lets the next safepoint know if that has made a collection due.
    ///
    /// `change` runs no foreign code, other than the port's, and does not call this again.
    #[inline]
    pub fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        // SAFETY: the rule above, which all callers keep. A collection borrows the state unguarded
        // only while nobody else can call.
        unsafe {
            self.state.with(|state| {
                let result = change(state);
                self.alert.set(Alert::DUE, self.config.stress || state.pacer.wants_polls());
                result
            })
        }
    }

    /// Like `update`, for something that takes memory. If it fails, a collection may help.
    #[inline]
    pub fn acquire<R>(
        &self,
        take: impl FnOnce(&mut State) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.update(|state| take(state).inspect_err(|_| state.pacer.hurry()))
    }

    /// The write barrier.
    ///
    /// # Safety
    ///
    /// `entry` must be that of a page of this heap which has such a slot, and `shared` must tell
    /// whether the heap is.
    #[inline(always)]
    #[cfg_attr(not(feature = "threads"), expect(unused_variables))]
    pub unsafe fn record(&self, entry: &Entry, slot: usize, shared: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg(feature = "threads")]
            if shared {
                return self.worklist.record_shared(entry, slot, |enqueue| self.locked(enqueue));
            }
            self.worklist.record(entry, slot);
        }
    }

    #[cfg(feature = "threads")]
    #[cold]
    fn locked(&self, action: &dyn Fn()) {
        self.update(|_| action());
    }

    /// The barrier for some elements of a large slice.
    #[inline]
    pub fn record_elements(&self, page: PageRef, elements: core::ops::Range<usize>) {
        if Worklist::record_cards(page, elements) {
            self.update(|_| self.worklist.wake(page));
        }
    }

    /// Counts bytes that objects have gained outside the heap.
    pub fn charge(&self, bytes: usize) {
        self.update(|state| state.charge_buffers(bytes));
    }

    /// The counters, as this allocator's thread sees them.
    pub fn stats(&self, allocator: &Allocator) -> Stats {
        self.update(|state| {
            state.collect_debt(allocator);
            state.stats(allocator.unused())
        })
    }
}
