//! What is done while the world is stopped: the phases of one collection, at once or in slices.
//!
//! | Phase | Does | Meanwhile the program |
//! |---|---|---|
//! | whitening | forgets all marks; a young collection skips it | is not affected |
//! | marking | marks, and ends with one step that settles roots, ephemerons and finalizers | records what it changes, and allocates white |
//! | sweeping | frees what is white | looks unswept pages up the slow way, which refuses the dead |

use core::mem;

use super::census::Census;
use super::{Collector, Mutators, State};
use crate::clock::Deadline;
use crate::directory::Site;
use crate::evacuator::{Evacuator, Goal};
use crate::marker::{Marker, Marking, Roots};
use crate::pages::{Found, PageList, PageRef, Scope, Tally};
use crate::{CollectionKind, Compaction, Error, Tracer, sweeper};

/// How far the collection has come. Between slices it is in the state.
#[derive(Default)]
pub(super) enum Phase {
    #[default]
    Idle,
    /// The page numbers below this are yet to be done.
    Whitening(usize),
    Marking(Marking),
    Sweeping(Sweeping),
}

pub(super) struct Sweeping {
    /// The page numbers below this are yet to be done.
    next: usize,
    marking: Marking,
    buffers: Census,
    /// What the state had for buffers when the marking ended.
    buffers_before: usize,
    /// Why the marking was abandoned, if it was.
    failure: Option<Error>,
}

/// What one pause did.
pub(super) struct Advance {
    pub kind: CollectionKind,
    pub freed: Tally,
    pub failure: Option<Error>,
}

/// One pause of a heap: everybody who uses it is stopped, and is among `mutators`.
pub(super) struct Pause<'a> {
    collector: &'a Collector,
    mutators: Mutators<'a>,
    site: Site,
}

impl<'a> Pause<'a> {
    /// # Safety
    ///
    /// The type's description must be true for as long as the result is used.
    pub unsafe fn new(collector: &'a Collector, mutators: Mutators<'a>, site: Site) -> Self {
        Self { collector, mutators, site }
    }

    /// The state, for as long as no method of the collector is called.
    fn state(&mut self) -> &mut State {
        // SAFETY: nobody else runs, and a scanner cannot get at a stopped heap.
        unsafe { self.collector.state.unguarded() }
    }

    /// Drops the collection in progress, if it is still marking, and starts another.
    pub fn restart(&mut self, scope: Scope) {
        if matches!(self.state().phase, Phase::Sweeping(_)) {
            self.advance(&Deadline::never());
        }
        // As a rule this has been done outside the pause. Another thread's destructor may have
        // panicked.
        self.collector.bury(&Deadline::never());
        let collector = self.collector;
        let state = self.state();
        // SAFETY: the world is stopped, and the directory is the pool's own.
        unsafe { state.pool.release_unused(&collector.directory) };
        state.phase = if mem::take(&mut state.marks_hold) && scope == Scope::Young {
            Phase::Marking(Marking::new(Scope::Young))
        } else {
            collector.worklist.forget_watched();
            state.roots.forget_scans();
            state.loans.forget_scans();
            Phase::Whitening(collector.directory.len())
        };
    }

    pub fn is_idle(&mut self) -> bool {
        matches!(self.state().phase, Phase::Idle)
    }

    /// Carries the collection in progress on, to its end or to the deadline.
    pub fn advance(&mut self, deadline: &Deadline) -> Advance {
        let (mutators, mut threads) = (self.mutators, 0);
        let state = self.state();
        mutators(&mut |mutator| {
            state.suspend(mutator.allocator);
            threads += 1;
        });
        let mut advance =
            Advance { kind: CollectionKind::Slice, freed: Tally::default(), failure: None };
        // If a scanner panics, this leaves the heap idle, with marks that do not hold.
        let mut phase = mem::take(&mut state.phase);
        let scanned_before = phase.scanned_bytes();
        loop {
            let was_sweeping = matches!(phase, Phase::Sweeping(_));
            phase = match phase {
                Phase::Idle => return advance,
                Phase::Whitening(next) => self.whiten(next, deadline),
                Phase::Marking(marking) => self.mark(marking, deadline),
                Phase::Sweeping(sweeping) => self.sweep(sweeping, deadline, threads, &mut advance),
            };
            match phase {
                Phase::Idle => return advance,
                Phase::Sweeping(_) if was_sweeping => break,
                _ if deadline.has_passed() => break,
                _ => {}
            }
        }
        self.collector.update(|state| {
            let marked = matches!(phase, Phase::Marking(_))
                .then(|| (phase.scanned_bytes() - scanned_before, phase.scanned_bytes()));
            state.pacer.sliced(marked);
            state.phase = phase;
        });
        advance
    }

    fn whiten(&mut self, mut next: usize, deadline: &Deadline) -> Phase {
        while next > 0 {
            next -= 1;
            let Some(page) = PageRef::numbered(next, &self.collector.directory) else { continue };
            self.collector.worklist.whiten(page);
            if deadline.spend(256 + page.capacity / 4) {
                return Phase::Whitening(next);
            }
        }
        Phase::Marking(Marking::new(Scope::Full))
    }

    fn mark(&mut self, mut marking: Marking, deadline: &Deadline) -> Phase {
        let (Collector { directory, worklist, config, .. }, mutators, site) =
            (self.collector, self.mutators, self.site);
        let state = self.state();
        // It counts as abandoned until the marker returns, because a scanner may panic.
        state.events.abandoned_collections += 1;
        let (heap_bytes, is_sliced) = (state.usage(), marking.resumed);
        let State { roots, loans, finalizers, .. } = state;
        let extra = |tracer: &mut Tracer<'_>| {
            mutators(&mut |mutator| mutator.roots.trace(tracer));
            #[cfg(feature = "capi")]
            // SAFETY: the world is stopped.
            unsafe {
                state.foreign.each_live(directory, |root| tracer.edge(root))
            };
        };
        let roots = Roots { roots, loans, finalizers, extra: &extra };
        // SAFETY: no allocator has a run, no page is doomed or unswept, and the world is stopped.
        let outcome = unsafe {
            Marker { directory, worklist, config, heap_bytes }.mark(&mut marking, roots, deadline)
        };
        state.events.abandoned_collections -= u64::from(outcome.is_ok());
        match outcome {
            Ok(false) => return Phase::Marking(marking),
            Ok(true) => {
                state.marks_hold = true;
                state.events.collections += 1;
                state.events.young_collections += u64::from(marking.scope == Scope::Young);
            }
            Err(_) => sweeper::judge_all(directory, false),
        }
        mutators(&mut |mutator| state.retire(mutator.allocator));
        // SAFETY: the world is stopped.
        unsafe {
            if config.stress {
                sweeper::white_handles(directory, |handle| {
                    directory.obituaries.record(handle, site)
                });
            }
            // A loan's pointers bypass the barrier, and it may be gone by the next collection.
            let lent = state.loans.values().filter_map(|lent| Found::of(lent.gc.raw(), directory));
            lent.for_each(|found| worklist.record(&found.page.entry(), found.position));
            if marking.scope == Scope::Full {
                state.pool.recall_all();
                directory.begin_sweep();
            }
        }
        let next = if marking.scope == Scope::Full { directory.len() } else { 0 };
        Phase::Sweeping(Sweeping {
            next,
            buffers: if is_sliced { Census::up_to(next) } else { Census::of(marking.buffer_bytes) },
            marking,
            buffers_before: state.buffer_bytes,
            failure: outcome.err(),
        })
    }

    fn sweep(
        &mut self,
        mut sweeping: Sweeping,
        deadline: &Deadline,
        threads: usize,
        advance: &mut Advance,
    ) -> Phase {
        let (directory, scope) = (&self.collector.directory, sweeping.marking.scope);
        let state = self.state();
        let mut young =
            if scope == Scope::Young { state.pool.recall_young() } else { PageList::EMPTY };
        let mut next_page = || {
            young.pop().or_else(|| {
                sweeping.next =
                    (0..sweeping.next).rfind(|&number| directory.is_unswept(number)).unwrap_or(0);
                PageRef::numbered(sweeping.next, directory)
            })
        };
        let mut finished = true;
        while let Some(page) = next_page() {
            let work = 256 + 4 * page.capacity;
            // SAFETY: nothing leads to a white object, the page is on no list, and the world is
            // stopped.
            let swept = unsafe { sweeper::sweep(page, &mut state.pool, directory) };
            sweeping.buffers.add(swept.payload_buffers);
            state.occupied -= swept.freed;
            state.events.freed_objects += swept.freed.objects as u64;
            advance.freed += swept.freed;
            if deadline.spend(work) {
                finished = false;
                break;
            }
        }
        // SAFETY: the world is stopped, and the directory is the pool's own.
        unsafe { state.pool.release_unused(directory) };
        // Destructors are sliced too, so the collection lasts until they have run.
        let awaits_destructors = deadline.budget().is_some() && state.pool.doomed.first().is_some();
        // SAFETY: the world is stopped, and no page is unswept.
        let is_counted = finished && unsafe { sweeping.buffers.advance(directory, deadline) };
        if !is_counted || awaits_destructors {
            return Phase::Sweeping(sweeping);
        }

        let Sweeping { marking, buffers, buffers_before, failure, .. } = sweeping;
        (advance.failure, advance.kind) = match (failure, scope) {
            (Some(_), _) => (failure, CollectionKind::Abandoned),
            (None, Scope::Young) => (None, CollectionKind::Young),
            (None, Scope::Full) => (None, CollectionKind::Full),
        };
        self.collector.update(|state| {
            if failure.is_none() {
                state.count_buffers(scope, buffers.bytes(), buffers_before);
            }
            state.start_cycle(scope, marking.work(), threads);
        });
        #[cfg(feature = "alloc")]
        if self.collector.config.stress && marking.saw_stale && failure.is_none()
            // SAFETY: the world is stopped.
            && let Err(violation) = unsafe { self.collector.verify(self.mutators) }
        {
            panic!("{violation}");
        }
        Phase::Idle
    }

    /// Frees what destructors have emptied, moves objects if there is a `goal`, and returns memory.
    pub fn tidy(&mut self, goal: Option<Goal>) -> Compaction {
        let Collector { directory, worklist, .. } = self.collector;
        let state = self.state();
        // SAFETY: the world is stopped, and the directory is the pool's own.
        unsafe { state.pool.release_unused(directory) };
        let is_quiet = matches!(state.phase, Phase::Idle)
            && state.marks_hold
            && state.pool.doomed.first().is_none();
        let mut report = Compaction::default();
        if let Some(goal) = goal.filter(|_| is_quiet) {
            if matches!(goal, Goal::Everything) {
                state.pool.memory.trim(0);
            }
            PageRef::all(directory).for_each(|page| page.pinned.set(false));
            let lent = state
                .loans
                .values()
                .filter_map(|lent| PageRef::numbered(lent.gc.raw().page(), directory));
            lent.for_each(|page| page.pinned.set(true));
            // SAFETY: the heap is quiet and stopped, and only a loan's pointers outlive a
            // safepoint.
            report = unsafe {
                Evacuator { directory, worklist, pool: &mut state.pool, report }.run(goal)
            };
            state.events.moved_objects += report.moved_objects as u64;
        }
        state.trim();
        report
    }
}

impl Phase {
    fn scanned_bytes(&self) -> usize {
        if let Self::Marking(marking) = self { marking.work() } else { 0 }
    }
}
