//! A call that may collect, from start to end:
//!
//! 1. Stop the other threads.
//! 2. Run a collection, or a slice of one. See `cycle`.
//! 3. Let the other threads go on.
//! 4. Run destructors, under no lock.
//! 5. If there are pages to free or objects to move, stop the others once more for that.

use core::time::Duration;

use super::cycle::{Advance, Pause, Phase};
use super::{Alert, Collector, Mutators, Participant};
use crate::clock::{Deadline, Stopwatch};
use crate::directory::Site;
use crate::evacuator::Goal;
use crate::pacer::Step;
use crate::pages::{PageRef, Scope};
use crate::{Cause, Collection, CollectionKind, Compaction, Error, Evacuation, sweeper};

/// The threads of one heap.
pub(crate) trait World {
    fn collector(&self) -> &Collector;

    /// Runs `action` while the other threads are stopped, and gives true. If another thread is
    /// first to stop the world, it waits for that instead, and gives false.
    fn stop(
        &self,
        me: Participant<'_>,
        action: &mut dyn FnMut(Mutators<'_>),
    ) -> Result<bool, Error>;

    /// Waits while another thread has the world stopped.
    fn park(&self, me: Participant<'_>) -> Result<(), Error>;

    /// Like `stop`, but tries until `action` has run.
    fn insist(
        &self,
        me: Participant<'_>,
        action: &mut dyn FnMut(Mutators<'_>),
    ) -> Result<(), Error> {
        while !self.stop(me, action)? {}
        Ok(())
    }
}

/// What a thread asks for when it is ready for a collection.
#[derive(Clone, Copy)]
pub(crate) enum Request {
    /// Whatever is due.
    Safepoint,
    Collect(Scope),
    #[cfg(feature = "std")]
    Slice(Duration),
    Compact,
    /// Room for this many bytes.
    Reserve(usize),
}

/// The pause that a request led to, if any.
pub(crate) type Served = Result<Option<Collection>, Error>;

/// One pause to be run.
#[derive(Clone, Copy)]
struct Job {
    step: Step,
    cause: Cause,
    budget: Option<Duration>,
    /// Whether a pause by another thread will do in its place.
    optional: bool,
    compact: bool,
}

/// A running thread of a heap, with its own allocator, that holds no vacancy and no borrow of an
/// object.
struct Caller<'a> {
    collector: &'a Collector,
    world: &'a dyn World,
    me: Participant<'a>,
    site: Site,
}

impl Caller<'_> {
    fn serve(&self, request: Request) -> Served {
        let (this, config) = (self.collector, &self.collector.config);
        let full = Job {
            step: Step::Collect(Scope::Full),
            cause: Cause::Request,
            budget: None,
            optional: false,
            compact: false,
        };
        let fits = |bytes| {
            this.update(|state| {
                state.collect_debt(self.me.allocator);
                state.surely_fits(bytes, config.soft_limit)
            })
        };
        match request {
            Request::Collect(scope) => self.run(Job { step: Step::Collect(scope), ..full }),
            #[cfg(feature = "std")]
            Request::Slice(budget) => {
                self.run(Job { step: Step::Slice, budget: Some(budget), ..full })
            }
            Request::Compact if config.evacuation == Evacuation::Never => {
                Err(Error::NotSupported("compacting a heap with `Evacuation::Never`"))
            }
            Request::Compact => self.run(Job { compact: true, ..full }),
            Request::Reserve(bytes) if !fits(bytes) => {
                let collected = self.run(Job { cause: Cause::Limit, ..full });
                let fit = this.update(|state| state.check_fit(bytes, config.soft_limit));
                fit.map(|()| None).map_err(|shortage| collected.err().unwrap_or(shortage))
            }
            Request::Safepoint | Request::Reserve(_) => {
                if this.alert.has(Alert::PAUSE) {
                    return self.world.park(self.me).map(|()| None);
                }
                let due = if config.stress {
                    Some((full.step, Cause::Stress))
                } else {
                    this.update(|state| state.pacer.poll(!matches!(state.phase, Phase::Idle)))
                };
                let Some((step, cause)) = due else { return Ok(None) };
                let budget = config.mode.pause().filter(|_| step == Step::Slice);
                match self.run(Job { step, cause, budget, optional: true, compact: false }) {
                    Err(error @ Error::AlreadyAttached) => Err(error),
                    // A collection that was abandoned or postponed shows in the stats.
                    served => Ok(served.unwrap_or(None)),
                }
            }
        }
    }

    /// Runs `action` in a pause, unless it is `optional` and another thread has one first.
    fn pause<R>(
        &self,
        optional: bool,
        mut action: impl FnMut(&mut Pause<'_>) -> R,
    ) -> Result<Option<R>, Error> {
        let mut result = None;
        let mut stopped = |mutators: Mutators<'_>| {
            // SAFETY: the world is stopped, and no thread holds a vacancy or a borrow.
            result = Some(action(&mut unsafe { Pause::new(self.collector, mutators, self.site) }));
        };
        if optional {
            self.world.stop(self.me, &mut stopped).map(drop)
        } else {
            self.world.insist(self.me, &mut stopped)
        }?;
        Ok(result)
    }

    fn run(&self, job: Job) -> Served {
        let this = self.collector;
        let (is_sweeping, is_observed) =
            this.update(|state| (matches!(state.phase, Phase::Sweeping(_)), state.is_observed()));
        if is_sweeping && matches!(job.step, Step::Collect(_)) {
            self.run(Job { step: Step::Finish, compact: false, ..job })?;
        }
        let (stopwatch, deadline) = (Stopwatch::start(is_observed), Deadline::after(job.budget));
        // These are left from an earlier slice, or from a sweep that a panic cut short.
        this.bury(&deadline);

        let mut handshake_wait = Duration::ZERO;
        let before_handshake = stopwatch.elapsed();
        let advance = self.pause(job.optional, |pause| {
            handshake_wait = stopwatch.elapsed() - before_handshake;
            match job.step {
                Step::Collect(scope) => pause.restart(scope),
                Step::Slice if pause.is_idle() && !deadline.has_passed() => {
                    pause.restart(Scope::Full)
                }
                Step::Slice | Step::Finish => {}
            }
            pause.advance(&deadline)
        })?;
        let Some(Advance { mut kind, mut freed, mut failure }) = advance else { return Ok(None) };
        if !deadline.has_passed() {
            this.bury(&deadline);
        }
        // A slice that has time left was waiting only for the destructors.
        if kind == CollectionKind::Slice
            && !deadline.has_passed()
            && let Ok(Some(rest)) = self.pause(true, |pause| pause.advance(&deadline))
        {
            (kind, failure) = (rest.kind, rest.failure);
            freed += rest.freed;
        }
        let compaction = self.tidy(job, kind);

        let report = Collection {
            kind,
            cause: job.cause,
            handshake_wait,
            pause: stopwatch.elapsed() - handshake_wait,
            freed_objects: freed.objects,
            freed_bytes: freed.bytes,
            live_bytes: this.update(|state| state.occupied.bytes),
            compaction,
        };
        this.announce(&report);
        failure.map_or(Ok(Some(report)), Err)
    }

    /// Returns memory after a collection, moving objects if that is called for.
    fn tidy(&self, job: Job, kind: CollectionKind) -> Compaction {
        let (this, config) = (self.collector, &self.collector.config);
        // A gigabyte a second is slow for copying, and right if it faults new memory in.
        let copy = job
            .budget
            .map_or(usize::MAX, |budget| budget.as_nanos().try_into().unwrap_or(usize::MAX));
        let (goal, needs_pause) = this.update(|state| {
            let goal = match config.evacuation {
                _ if kind != CollectionKind::Full => None,
                _ if job.compact => Some(Goal::Everything),
                Evacuation::Automatic if config.stress => Some(Goal::Shuffle),
                Evacuation::Automatic => state.evacuation_goal(copy),
                _ => None,
            };
            // In a shared heap, what a young collection has emptied can wait for the next pause.
            let needs_pause = goal.is_some()
                || (state.pool.has_emptied() && (kind == CollectionKind::Full || !this.shared));
            if !needs_pause && kind != CollectionKind::Slice {
                state.trim();
            }
            (goal, needs_pause)
        });
        // The collection stands even if this is postponed.
        let tidied = needs_pause.then(|| self.pause(!job.compact, |pause| pause.tidy(goal)));
        tidied.and_then(Result::ok).flatten().unwrap_or_default()
    }
}

impl Collector {
    /// # Safety
    ///
    /// The caller must be a running thread of `world`, with its own allocator. It must hold no
    /// vacancy and no borrow of an object.
    pub unsafe fn serve(
        world: &dyn World,
        request: Request,
        me: Participant<'_>,
        site: Site,
    ) -> Served {
        Caller { collector: world.collector(), world, me, site }.serve(request)
    }

    #[cfg_attr(not(any(feature = "alloc", feature = "tracing")), expect(unused_variables))]
    fn announce(&self, report: &Collection) {
        #[cfg(feature = "tracing")]
        report.emit();
        #[cfg(feature = "alloc")]
        if let Some(hook) = self.update(|state| state.hook.clone()) {
            hook(report);
        }
    }

    /// Runs the destructors of the dead. After a panic or the deadline, the next call carries on.
    pub(super) fn bury(&self, deadline: &Deadline) {
        struct Unfinished<'a>(&'a Collector, PageRef);

        impl Drop for Unfinished<'_> {
            fn drop(&mut self) {
                self.0.update(|state| state.pool.doomed.push(self.1));
            }
        }

        while let Some(page) = self.update(|state| state.pool.doomed.pop()) {
            let unfinished = Unfinished(self, page);
            // SAFETY: this thread has taken the page off the doomed list. It is running, so no
            // collection can start until the page is on a list again.
            unsafe {
                if !sweeper::bury(page, deadline) {
                    return;
                }
                core::mem::forget(unfinished);
                self.update(|state| {
                    state.pool.take_back(page, page.count_occupied(), &self.directory)
                });
            }
        }
    }

    /// Drops every finalizer and object. After a panic, the next call carries on from there.
    ///
    /// # Safety
    ///
    /// Every allocator must have retired, and no object may be used again.
    unsafe fn destroy_objects(&self) {
        let (directory, never) = (&self.directory, Deadline::never());
        // SAFETY: the caller's promise. Each finalizer has left the table, and the directory is the
        // pool's own.
        unsafe {
            while let Some(finalizer) = self.update(|state| state.finalizers.pop_any()) {
                finalizer.finish(None);
            }
            self.bury(&never);
            self.update(|state| {
                state.pool.release_unused(directory);
                state.pool.recall_all();
                sweeper::judge_all(directory, true);
                PageRef::all(directory)
                    .for_each(|page| _ = sweeper::sweep(page, &mut state.pool, directory));
            });
            self.bury(&never);
        }
    }

    /// Drops every object, even if one destructor panics.
    ///
    /// # Safety
    ///
    /// As for [`destroy_objects`](Self::destroy_objects).
    pub unsafe fn tear_down(&self) {
        struct Resume<'a>(&'a Collector);

        impl Drop for Resume<'_> {
            fn drop(&mut self) {
                // SAFETY: the promise of the caller of `tear_down`.
                unsafe { self.0.destroy_objects() };
            }
        }

        let resume = Resume(self);
        // SAFETY: the caller's promise.
        unsafe { self.destroy_objects() };
        core::mem::forget(resume);
    }
}
