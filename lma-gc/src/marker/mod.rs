//! Finds the objects that roots lead to.
//!
//! The worklist is the pages' own bitmaps, so marking needs no memory and cannot overflow.
//! *Shading* an object clears its white bit and queues its page; it does not touch the object. When
//! a page's turn comes, all of its shaded objects are gathered in address order and prefetched, and
//! a batch of them goes to the generated scanner in one call. The handles that it finds are shaded
//! together. Each of the three loops is free of dependent cache misses, whatever the shape of the
//! graph.
//!
//! Marks are sticky. Objects are born white, and only a full marking makes old ones white again. A
//! young marking stops at marked objects, so it must also scan those that may have changed since
//! their last scan: the ones that the barrier has recorded, and the ones whose last scan met
//! something that can change without a barrier.
//!
//! A marking ends in one step, in this order: everything strongly reachable; what ephemerons with
//! marked keys hold; then, with the rest found dead, what queued finalizers lead to; and last the
//! dead entries of weak maps.

mod batch;
#[cfg(feature = "std")]
mod parallel;
mod prefetch;
mod shader;
mod shading;
mod waiting;
mod worklist;

use lma_layout::Access;

use self::batch::Batch;
use self::shader::{Shader, Stage};
use self::worklist::Watch;
pub(crate) use self::worklist::Worklist;
use crate::clock::Deadline;
use crate::directory::Directory;
use crate::gc::RawHandle;
use crate::pages::{Found, Scope};
use crate::roots::{Anchors, Finalizers, Lent};
use crate::trace::EdgeBuffer;
use crate::{Config, Error, Tracer};

/// A marking in slices ignores its deadline once it has failed this often to end in time, or has
/// scanned this many times the heap. The program may be changing objects faster than it can scan.
const MAX_ATTEMPTS: u32 = 8;
const MAX_PASSES: usize = 8;

/// What one marking has found so far.
pub(crate) struct Marking {
    pub scope: Scope,
    /// The bytes of the objects and roots that it has scanned.
    scanned_bytes: usize,
    /// The bytes of the buffers that those objects own.
    pub buffer_bytes: usize,
    /// Whether the program has run since it began.
    pub resumed: bool,
    attempts: u32,
    /// Whether some handle was stale. Only the stress setting always notices.
    pub saw_stale: bool,
}

impl Marking {
    pub fn new(scope: Scope) -> Self {
        Self {
            scope,
            scanned_bytes: 0,
            buffer_bytes: 0,
            resumed: false,
            attempts: 0,
            saw_stale: false,
        }
    }

    /// What it has cost, in the bytes of live objects that would cost as much.
    pub fn work(&self) -> usize {
        self.scanned_bytes.saturating_add(self.buffer_bytes)
    }
}

/// Where a marking starts.
pub(crate) struct Roots<'a> {
    pub roots: &'a mut Anchors<RawHandle>,
    pub loans: &'a mut Anchors<Lent>,
    pub finalizers: &'a mut Finalizers,
    /// Scans the further roots of every thread.
    pub extra: &'a dyn Fn(&mut Tracer<'_>),
}

/// The heap that is being marked.
#[derive(Clone, Copy)]
pub(crate) struct Marker<'a> {
    pub directory: &'a Directory,
    pub worklist: &'a Worklist,
    pub config: &'a Config,
    pub heap_bytes: usize,
}

impl Marker<'_> {
    /// Carries a marking on, and tells whether it has ended. Then exactly those objects in its
    /// scope are white to which nothing leads from a root, a queued finalizer or an object out of
    /// scope.
    ///
    /// # Safety
    ///
    /// Every occupied slot must hold an object, and nobody else may use the heap during the call.
    /// No page may be doomed or unswept. After an error or a panic the marks mean nothing.
    pub unsafe fn mark(
        self,
        marking: &mut Marking,
        roots: Roots<'_>,
        deadline: &Deadline,
    ) -> Result<bool, Error> {
        let shader = Shader {
            directory: self.directory,
            // SAFETY: nobody else can use the heap, and marking changes no entry.
            entries: unsafe { self.directory.entries() },
            worklist: self.worklist,
            checked: self.config.stress,
            stage: Stage::Strong.into(),
            waiting: Default::default(),
            saw_stale: false.into(),
            edges: 0.into(),
            late_marks: 0.into(),
            roots_wait: false.into(),
        };
        let mut step = Step { marker: self, shader: &shader, marking, roots };
        let never = Deadline::never();
        let outrun = step.marking.attempts >= MAX_ATTEMPTS
            || step.marking.scanned_bytes / MAX_PASSES > self.heap_bytes.max(1 << 20);
        let ended = step.mark_strong(if outrun { &never } else { deadline });
        let outcome = if ended == Ok(true) { step.end().map(|()| true) } else { ended };
        marking.resumed = true;
        marking.saw_stale |= shader.saw_stale.get();
        if outcome.is_err() {
            // The sweep that follows may free a page, which must not be in the queue then.
            while self.worklist.pop().is_some() {}
        }
        outcome
    }
}

/// The work of one pause. It exists only within [`Marker::mark`], whose conditions hold throughout.
struct Step<'a, 'r> {
    marker: Marker<'a>,
    shader: &'a Shader<'a>,
    marking: &'a mut Marking,
    roots: Roots<'r>,
}

impl Step<'_, '_> {
    /// Runs `scan` with a tracer that has met no shared pointer yet.
    fn with_tracer<R>(
        &mut self,
        scan: impl FnOnce(&mut Self, &mut Tracer<'_>) -> R,
    ) -> Result<R, Error> {
        let mut sink = self.shader;
        let mut buffer = EdgeBuffer::new(&mut sink);
        let mut tracer = Tracer::collecting(&mut buffer);
        tracer.set_access(Access::Exclusive);
        let result = scan(self, &mut tracer);
        self.marking.buffer_bytes = self.marking.buffer_bytes.saturating_add(tracer.finish()?);
        Ok(result)
    }

    /// Tells whether everything strongly reachable is marked. If not, the deadline has passed.
    fn mark_strong(&mut self, deadline: &Deadline) -> Result<bool, Error> {
        let (worklist, is_young) = (self.marker.worklist, self.marking.scope == Scope::Young);
        self.with_tracer(|step, tracer| {
            if is_young {
                worklist.record_watched(Watch::Volatile);
            }
            if !step.scan_anchors(tracer, deadline)
                || (step.marking.resumed && !step.drain(tracer, deadline))
            {
                return false;
            }
            // What follows can change unseen, so it counts only if no pause ends before the
            // marking.
            step.marking.attempts += 1;
            if step.marking.resumed {
                worklist.record_watched(Watch::Volatile);
                worklist.record_watched(Watch::Waiting);
            }
            step.scan_extra_roots(tracer);
            step.drain(tracer, deadline)
        })
    }

    fn scan_anchors(&mut self, tracer: &mut Tracer<'_>, deadline: &Deadline) -> bool {
        let mut spend = |edges: usize| {
            self.marking.scanned_bytes += edges * size_of::<RawHandle>();
            edges == 0 || !deadline.spend(edges * size_of::<RawHandle>())
        };
        // A loan's pointers bypass the barrier, and it may be gone by the last slice.
        let Marker { directory, worklist, .. } = self.marker;
        let watch = |lent: &Lent| {
            if deadline.budget().is_some()
                && let Some(found) = Found::of(lent.gc.raw(), directory)
            {
                worklist.watch(Watch::Waiting, found.page);
            }
        };
        self.roots
            .roots
            .take_unscanned()
            .all(|chunk| spend(chunk.map(|root| tracer.edge(root)).count()))
            && self.roots.loans.take_unscanned().all(|chunk| {
                spend(chunk.inspect(watch).map(|lent| tracer.edge(lent.gc.raw())).count())
            })
    }

    fn scan_extra_roots(&mut self, tracer: &mut Tracer<'_>) {
        tracer.flush();
        let (buffers, edges) = (tracer.take_buffer_bytes(), self.shader.edges.get());
        (self.roots.extra)(tracer);
        tracer.flush();
        self.marking.scanned_bytes += (self.shader.edges.get() - edges) * size_of::<RawHandle>();
        // What the roots own, and how they can change, is not the heap's concern.
        tracer.take_buffer_bytes();
        tracer.report_buffer(buffers);
        let waits = tracer.take_mutability().waits;
        self.shader.roots_wait.update(|before| before || waits);
    }

    /// Scans pending objects, and tells whether none is left.
    fn drain(&mut self, tracer: &mut Tracer<'_>, deadline: &Deadline) -> bool {
        let worklist = self.marker.worklist;
        tracer.flush();
        let mut batch = Batch::new(worklist);
        #[cfg(feature = "std")]
        let mut team = {
            let alone = deadline.budget().is_some() || self.shader.stage.get() != Stage::Strong;
            parallel::Team::new(
                self.marker.directory,
                self.marker.config,
                self.marking.scope == Scope::Full && !alone,
            )
        };
        let follows_chains = self.shader.is_quick();
        let (mut counted, mut is_late, edges_before) = (0, false, self.shader.edges.get());
        while worklist.len() > 0 && !is_late {
            // SAFETY: only marked objects are gathered, and the conditions of `Marker::mark` hold.
            unsafe {
                while !is_late && let Some((page, words)) = worklist.pop() {
                    // Buffers can be of any size, so a slice takes their owners a word at a time.
                    let is_costly = deadline.budget().is_some() && page.format.kind.owns_buffers;
                    let later = if is_costly { words & words.wrapping_sub(1) } else { 0 };
                    worklist.add(page, later);
                    batch.gather(page, words ^ later, tracer);
                    #[cfg(feature = "std")]
                    if team.is_worthwhile(worklist, batch.scanned_bytes) {
                        batch.scan(tracer);
                        tracer.flush();
                        batch.scanned_bytes += team.mark(worklist, batch.scanned_bytes, tracer);
                    }
                    let work = batch.scanned_bytes + self.shader.edges.get() - edges_before;
                    is_late = deadline.spend(64 + work - counted);
                    counted = work;
                }
                batch.scan(tracer);
                if follows_chains && !is_late && worklist.len() == 0 {
                    batch.follow_chain(self.shader.entries, self.marker.directory, tracer);
                }
            }
            tracer.flush();
        }
        self.marking.scanned_bytes += batch.scanned_bytes;
        worklist.len() == 0
    }

    /// Scans the ephemerons whose keys were undecided again.
    fn revisit_ephemerons(&mut self) -> Result<(), Error> {
        if !self.marker.worklist.record_watched(Watch::Waiting) && !self.shader.roots_wait.get() {
            return Ok(());
        }
        // Their buffers have been counted.
        let buffer_bytes = self.marking.buffer_bytes;
        self.with_tracer(|step, tracer| {
            step.scan_extra_roots(tracer);
            step.drain(tracer, &Deadline::never());
        })?;
        self.marking.buffer_bytes = buffer_bytes;
        Ok(())
    }

    /// Settles ephemerons and finalizers, once all that is strongly reachable has been marked.
    fn end(&mut self) -> Result<(), Error> {
        let (shader, never) = (self.shader, Deadline::never());
        shader.stage.set(Stage::Ephemerons);
        loop {
            let marks_before = shader.late_marks.get();
            self.with_tracer(|step, tracer| {
                loop {
                    shader.waiting.borrow_mut().sort_new(|key| shader.is_marked(key));
                    let ready = core::iter::from_fn(|| shader.waiting.borrow_mut().next_ready());
                    ready.for_each(|value| shader.shade_carefully(value));
                    if step.marker.worklist.len() == 0 {
                        break;
                    }
                    step.drain(tracer, &never);
                }
            })?;
            if !core::mem::take(&mut shader.waiting.borrow_mut().overflowed) {
                break;
            }
            self.revisit_ephemerons()?;
            if shader.late_marks.get() == marks_before {
                break;
            }
        }

        shader.stage.set(Stage::Finalizers);
        let queued = self
            .roots
            .finalizers
            .select(self.marking.scope == Scope::Full, |target| shader.is_marked(target));
        if !queued.is_empty() {
            queued.iter().for_each(|finalizer| shader.shade_carefully(finalizer.target));
            self.with_tracer(|step, tracer| step.drain(tracer, &never))?;
        }
        // No key is undecided now, so weak maps drop their dead entries as they are scanned.
        self.revisit_ephemerons()?;
        self.marker.worklist.unwatch(Watch::Waiting);
        Ok(())
    }
}
