//! Puts the pool, the roots, the marker, the sweeper and the pacer together.

use core::cell::{Cell, RefCell};
use core::mem;

use crate::directory::Directory;
use crate::gc::RawHandle;
use crate::marker::{Marked, Marker, Worklist};
use crate::obituaries::Site;
use crate::pacer::{Outcome, Pacer};
use crate::pages::{Allocator, Format, Pool, Scope, Tally};
use crate::regions::Memory;
use crate::roots::{Anchors, HeapId, Lent};
use crate::{Config, Error, Stats, Trace, sweeper};

/// Everything in a heap but its allocator.
pub(crate) struct Collector {
    pub directory: Directory,
    pub worklist: Worklist,
    /// Whether a safepoint has more to do than to read this.
    pub alert: Cell<bool>,
    pub config: Config,
    /// Never borrowed while foreign code that can reach the heap runs.
    pub state: RefCell<State>,
}

pub(crate) struct State {
    pub roots: Anchors<RawHandle>,
    pub loans: Anchors<Lent>,
    pub pool: Pool,
    pacer: Pacer,
    /// The occupied slots, which include the allocator's runs.
    pub occupied: Tally,
    /// The bytes of buffers, now and just after the last collection.
    buffer_bytes: usize,
    old_buffer_bytes: usize,
    /// Whether the last marking was complete, so that a young one can build on it.
    marks_hold: bool,
    /// A collection is due once new pages have left less room than this.
    room_floor: usize,
    freed_objects: u64,
    collections_begun: u64,
    collections: u64,
    young_collections: u64,
}

/// What a collection has to tell its caller.
pub(crate) struct Report {
    /// Whether the stress setting met a stale handle.
    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    pub saw_stale: bool,
}

impl Collector {
    pub fn new(config: Config) -> Self {
        let memory = Memory::new(config.port, config.quota);
        let state = State {
            roots: Anchors::new(),
            loans: Anchors::new(),
            pacer: Pacer::new(config.mode, config.soft_limit, memory.room()),
            room_floor: memory.room() / 2,
            pool: Pool::new(memory),
            occupied: Tally::default(),
            buffer_bytes: 0,
            old_buffer_bytes: 0,
            marks_hold: true,
            young_collections: 0,
            freed_objects: 0,
            collections_begun: 0,
            collections: 0,
        };
        Self {
            directory: Directory::new(config.generation_bits),
            worklist: Worklist::default(),
            alert: Cell::new(config.stress),
            config,
            state: RefCell::new(state),
        }
    }

    pub fn id(&self) -> HeapId {
        let state = self.state.borrow();
        HeapId { roots: state.roots.id(), loans: state.loans.id() }
    }

    /// Changes the state, and lets the next safepoint know if that has made a collection due.
    #[inline]
    fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state.borrow_mut();
        let result = change(&mut state);
        self.alert.set(self.config.stress || state.pacer.wants_polls());
        result
    }

    /// Runs something that takes memory. If it fails, a collection may help.
    #[inline]
    pub fn acquire<R>(
        &self,
        take: impl FnOnce(&mut State) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.update(|state| take(state).inspect_err(|_| state.pacer.hurry()))
    }

    /// Counts bytes that objects have gained outside the heap.
    #[inline]
    pub fn charge(&self, bytes: usize) {
        self.update(|state| {
            state.buffer_bytes = state.buffer_bytes.saturating_add(bytes);
            state.pacer.charge(bytes);
        });
    }

    /// Gives the allocator a run of slots of this format.
    ///
    /// # Safety
    ///
    /// The allocator must serve only this collector, and must not outlive it.
    pub unsafe fn refill(&self, allocator: &Allocator, format: &Format) -> Result<(), Error> {
        self.acquire(|state| {
            let run = match allocator.advance(format) {
                Some(run) => run,
                None => {
                    // SAFETY: the caller's promise, and the directory is the pool's own.
                    let run =
                        unsafe { allocator.open_page(format, &mut state.pool, &self.directory) }?;
                    // Free slots of other formats count as room for the pacer, and are none for this.
                    let room = state.pool.memory.room();
                    if room <= state.room_floor.max(run.footprint())
                        && !state.pool.has_available(format)
                    {
                        state.pacer.hurry();
                    }
                    run
                }
            };
            state.occupied += run;
            state.pacer.charge(run.footprint());
            Ok(())
        })
    }

    /// The collection that this safepoint is to run, if any.
    pub fn poll(&mut self) -> Option<Scope> {
        if self.config.stress { Some(Scope::Full) } else { self.state.get_mut().pacer.poll() }
    }

    /// Collects, with `extra` as further roots. An error means that nothing was freed.
    ///
    /// # Safety
    ///
    /// `allocator` must be this collector's only one, and have no vacancy outstanding. No object may
    /// be borrowed.
    pub unsafe fn collect(
        &mut self,
        scope: Scope,
        allocator: &Allocator,
        extra: &dyn Trace,
        site: Site,
    ) -> Result<Report, Error> {
        let Self { directory, worklist, config, .. } = self;
        let state = self.state.get_mut();
        state.occupied -= allocator.retire();
        // SAFETY: the directory is the pool's own. This finishes a sweep that a panic cut short.
        unsafe { sweeper::bury(&mut state.pool, directory) };

        let scope = if mem::replace(&mut state.marks_hold, false) { scope } else { Scope::Full };
        state.collections_begun += 1;
        let marker =
            Marker { directory, worklist, pool: &state.pool, scope, checked: config.stress };
        // SAFETY: the allocator has retired, no page is doomed, and we have the heap to ourselves.
        let marked = unsafe {
            marker.mark(|tracer| {
                state.roots.values().for_each(|root| tracer.edge(root));
                state.loans.values().for_each(|lent| tracer.edge(lent.gc.raw()));
                extra.trace(tracer);
            })
        };
        match &marked {
            Ok(marked) => state.count(scope, marked),
            Err(_) => sweeper::judge_all(directory, false),
        }
        if config.stress {
            let mut obituaries = mem::take(&mut directory.obituaries);
            sweeper::white_handles(directory, |handle| obituaries.record(handle, site));
            directory.obituaries = obituaries;
        }
        // SAFETY: nothing leads to a white object, and the rest is as for marking.
        let freed = unsafe { sweeper::condemn(scope, &mut state.pool, directory) };
        state.occupied -= freed;
        state.freed_objects += freed.objects as u64;
        // A loan's pointers bypass the barrier, and it may be gone by the next collection.
        state.loans.values().for_each(|lent| worklist.record_handle(lent.gc.raw(), directory));
        // SAFETY: the directory is the pool's own.
        unsafe { sweeper::bury(&mut state.pool, directory) };

        let work = marked.as_ref().map_or(0, Marked::work);
        self.update(|state| state.start_cycle(scope, work));
        marked.map(|marked| Report { saw_stale: marked.saw_stale })
    }

    /// Whether `bytes` of new objects surely fit under the limits.
    pub fn surely_fits(&mut self, bytes: usize) -> bool {
        let state = self.state.get_mut();
        // The allowance is for stamps, size classes, page headers and tables.
        let padded = bytes.saturating_add(bytes / 4).saturating_add(Allocator::RUN_BYTES);
        state.usage().saturating_add(bytes) <= self.config.soft_limit
            && state.pool.memory.can_take(padded)
    }

    /// Fails if `bytes` of new objects cannot fit under the limits, whatever their types.
    pub fn check_fit(&mut self, bytes: usize) -> Result<(), Error> {
        let (state, limit) = (self.state.get_mut(), self.config.soft_limit);
        if bytes > state.room() || bytes > isize::MAX as usize {
            Err(state.pool.memory.limit_error(bytes))
        } else if state.usage().saturating_add(bytes) > limit {
            Err(Error::SoftLimitExceeded { requested: bytes, limit })
        } else {
            Ok(())
        }
    }

    /// The counters, given the slots in runs that are `unused`.
    pub fn stats(&self, unused: Tally) -> Stats {
        let state = self.state.borrow();
        let (mut live, memory) = (state.occupied, &state.pool.memory);
        live -= unused;
        Stats {
            live_objects: live.objects,
            freed_objects: state.freed_objects,
            object_bytes: live.bytes,
            metadata_bytes: memory.held() - memory.spare() - state.pool.slot_bytes(),
            reserve_bytes: memory.spare() + state.pool.slot_bytes() - live.bytes,
            buffer_bytes: state.buffer_bytes,
            roots: state.roots.len(),
            loans: state.loans.len(),
            collections: state.collections,
            young_collections: state.young_collections,
            abandoned_collections: state.collections_begun - state.collections,
        }
    }

    /// Drops every object. After a panic, the next call carries on from there.
    ///
    /// # Safety
    ///
    /// Every allocator must have retired, and no object may be used again.
    unsafe fn destroy_objects(&mut self) {
        let pool = &mut self.state.get_mut().pool;
        // SAFETY: the caller's promise, and the directory is the pool's own.
        unsafe {
            sweeper::bury(pool, &self.directory);
            sweeper::judge_all(&self.directory, true);
            sweeper::condemn(Scope::Full, pool, &self.directory);
            sweeper::bury(pool, &self.directory);
        }
    }

    /// Drops every object, even if one destructor panics.
    ///
    /// # Safety
    ///
    /// As for [`destroy_objects`](Self::destroy_objects).
    pub unsafe fn tear_down(&mut self) {
        struct Resume<'a>(&'a mut Collector);

        impl Drop for Resume<'_> {
            fn drop(&mut self) {
                // SAFETY: the promise of the caller of `tear_down`.
                unsafe { self.0.destroy_objects() };
            }
        }

        let resume = Resume(self);
        // SAFETY: the caller's promise.
        unsafe { resume.0.destroy_objects() };
        core::mem::forget(resume);
    }
}

impl State {
    /// What the soft limit counts.
    fn usage(&self) -> usize {
        self.occupied.footprint().saturating_add(self.buffer_bytes)
    }

    /// What could still be allocated under the hard limits, in new pages or in free slots.
    fn room(&self) -> usize {
        self.pool.memory.room().saturating_add(self.pool.slot_bytes() - self.occupied.bytes)
    }

    /// Takes note of a complete marking.
    fn count(&mut self, scope: Scope, marked: &Marked) {
        self.marks_hold = true;
        self.collections += 1;
        self.young_collections += u64::from(scope == Scope::Young);
        self.buffer_bytes = match scope {
            Scope::Full => marked.buffer_bytes,
            // It has measured the old objects that were recorded too, which must not count twice.
            Scope::Young => {
                self.old_buffer_bytes.saturating_add(marked.buffer_bytes).min(self.buffer_bytes)
            }
        };
        self.old_buffer_bytes = self.buffer_bytes;
    }

    /// Sets the next budget, and returns the memory that it will not need.
    fn start_cycle(&mut self, scope: Scope, work: usize) {
        // SAFETY: anchors come from the pool's memory.
        unsafe {
            self.roots.trim(&mut self.pool.memory);
            self.loans.trim(&mut self.pool.memory);
        }
        let overhead =
            self.roots.bytes() + self.loans.bytes() + self.pool.formats() * Allocator::RUN_BYTES;
        self.pacer.collected(Outcome {
            scope,
            live: self.usage(),
            work,
            overhead,
            room: self.room(),
        });
        self.pool.memory.trim(self.pacer.worth_keeping());
        self.room_floor = self.pool.memory.room() / 2;
    }
}
