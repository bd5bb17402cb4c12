//! A collection, from start to end:
//!
//! 1. Stop the other threads, and take their pages from all allocators.
//! 2. Mark. If that does not complete, everything counts as marked.
//! 3. Make the handles of all unmarked objects stale, and set the next budget.
//! 4. Let the other threads go on.
//! 5. Run destructors, under no lock.
//! 6. Return memory that is not needed.

use super::{Alert, Collector, Mutators, Participant};
use crate::directory::Site;
use crate::marker::{Marked, Marker};
use crate::pages::{PageRef, Scope};
use crate::{Error, sweeper};

/// The threads of one heap.
pub(crate) trait World {
    fn collector(&self) -> &Collector;

    /// Runs `action` while the other threads are stopped, and gives true. If another thread is first
    /// to stop the world, it waits for that instead, and gives false.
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
    /// Room for this many bytes.
    Reserve(usize),
}

impl Collector {
    /// # Safety
    ///
    /// The caller must be a running thread of `world`, with its own allocator. It must hold no vacancy
    /// and no borrow of an object.
    pub unsafe fn serve(
        world: &dyn World,
        request: Request,
        me: Participant<'_>,
        site: Site,
    ) -> Result<(), Error> {
        let this = world.collector();
        let limit = this.config.soft_limit;
        // SAFETY: the caller's promise.
        let run = |scope, optional| unsafe { this.collect(world, scope, optional, me, site) };
        match request {
            Request::Collect(scope) => run(scope, false),
            Request::Reserve(bytes)
                if !this.update(|state| {
                    state.collect_debt(me.allocator);
                    state.surely_fits(bytes, limit)
                }) =>
            {
                let collected = run(Scope::Full, false);
                let fit = this.update(|state| state.check_fit(bytes, limit));
                fit.map_err(|shortage| collected.err().unwrap_or(shortage))
            }
            Request::Safepoint | Request::Reserve(_) => {
                if this.alert.has(Alert::PAUSE) {
                    return world.park(me);
                }
                let due = if this.config.stress {
                    Some(Scope::Full)
                } else {
                    this.update(|state| state.pacer.poll())
                };
                match due.map(|scope| run(scope, true)) {
                    Some(Err(error @ Error::AlreadyAttached)) => Err(error),
                    // A collection that was abandoned or postponed shows in the stats.
                    _ => Ok(()),
                }
            }
        }
    }

    /// Runs a collection. If it is `optional`, one by another thread will do.
    ///
    /// # Safety
    ///
    /// As for [`serve`](Self::serve).
    unsafe fn collect(
        &self,
        world: &dyn World,
        scope: Scope,
        optional: bool,
        me: Participant<'_>,
        site: Site,
    ) -> Result<(), Error> {
        // This finishes a sweep that a panic cut short.
        self.bury();
        let mut outcome = Ok(());
        let mut action = |mutators: Mutators<'_>| {
            // SAFETY: the world is stopped.
            outcome = unsafe { self.mark_and_condemn(scope, mutators, site) }
        };
        if optional {
            world.stop(me, &mut action).map(drop)
        } else {
            world.insist(me, &mut action)
        }?;
        self.bury();
        // In a shared heap, what a young collection has emptied can wait for the next pause.
        if self.update(|state| state.pool.has_emptied()) && (scope == Scope::Full || !self.shared) {
            let mut release = |_: Mutators<'_>| {
                self.update(|state| {
                    // SAFETY: the world is stopped, and the directory is the pool's own.
                    unsafe { state.pool.release_unused(&self.directory) };
                    state.trim();
                });
            };
            // The collection stands even if this is postponed.
            let _ = world.stop(me, &mut release);
        }
        outcome
    }

    /// # Safety
    ///
    /// Everybody who uses the heap must be stopped, and be among `mutators`.
    unsafe fn mark_and_condemn(
        &self,
        scope: Scope,
        mutators: Mutators<'_>,
        site: Site,
    ) -> Result<(), Error> {
        // Another thread's destructor may have panicked since this one looked.
        self.bury();
        let Self { directory, worklist, config, .. } = self;
        // SAFETY: the caller's promise, and a scanner cannot get at a stopped heap.
        let state = unsafe { self.state.unguarded() };
        let mut threads = 0;
        mutators(&mut |mutator| {
            state.retire(mutator.allocator);
            threads += 1;
        });
        // SAFETY: the world is stopped, and the directory is the pool's own.
        unsafe { state.pool.release_unused(directory) };

        let scope = state.begin_marking(scope);
        // SAFETY: the allocators have retired, no page is doomed, and we have the heap to ourselves.
        let marked = unsafe {
            Marker { directory, worklist, pool: &state.pool, scope, config }.mark(|tracer| {
                state.roots.values().for_each(|root| tracer.edge(root));
                state.loans.values().for_each(|lent| tracer.edge(lent.gc.raw()));
                mutators(&mut |mutator| mutator.roots.trace(tracer));
            })
        };
        match &marked {
            Ok(marked) => state.complete_marking(scope, marked),
            Err(_) => sweeper::judge_all(directory, false),
        }

        // SAFETY: nothing leads to a white object, and the rest is as for marking.
        let freed = unsafe {
            if config.stress {
                sweeper::white_handles(directory, |handle| {
                    directory.obituaries.record(handle, site)
                });
            }
            // A loan's pointers bypass the barrier, and it may be gone by the next collection.
            state.loans.values().for_each(|lent| worklist.record_handle(lent.gc.raw(), directory));
            sweeper::condemn(scope, &mut state.pool, directory)
        };
        state.occupied -= freed;
        state.events.freed_objects += freed.objects as u64;
        self.update(|state| {
            state.start_cycle(scope, marked.as_ref().map_or(0, Marked::work), threads);
            state.trim();
        });

        #[cfg(feature = "alloc")]
        if marked.as_ref().is_ok_and(|marked| marked.saw_stale)
            // SAFETY: the caller's promise.
            && let Err(violation) = unsafe { self.verify(mutators) }
        {
            panic!("{violation}");
        }
        marked.map(drop)
    }

    /// Runs the destructors of the dead. After a panic, the next call carries on from there.
    fn bury(&self) {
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
                sweeper::bury(page);
                core::mem::forget(unfinished);
                self.update(|state| {
                    state.pool.take_back(page, page.count_occupied(), &self.directory)
                });
            }
        }
    }

    /// Drops every object. After a panic, the next call carries on from there.
    ///
    /// # Safety
    ///
    /// Every allocator must have retired, and no object may be used again.
    unsafe fn destroy_objects(&self) {
        self.bury();
        // SAFETY: the caller's promise, and the directory is the pool's own.
        self.update(|state| unsafe {
            state.pool.release_unused(&self.directory);
            sweeper::judge_all(&self.directory, true);
            sweeper::condemn(Scope::Full, &mut state.pool, &self.directory);
        });
        self.bury();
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
