//! The tracer: takes handles and buffer sizes from scanners, and keeps their recursion shallow.

use core::any::type_name;
use core::mem;

use lma_layout::Access;

use super::Trace;
#[cfg(feature = "alloc")]
use super::backlog::Backlog;
use super::sink::{EdgeBuffer, Targets, Verdict};
use crate::Error;
use crate::gc::RawHandle;

/// Scanners recurse through this many boxes and containers; the backlog takes what lies deeper.
const MAX_DEPTH: u32 = 32;

/// Up to this many handles are quicker to report one by one than to copy.
const FEW_EDGES: usize = 4;

// A tag of its own is quicker to test than a niche.
#[repr(u8)]
enum Purpose<'a> {
    Collect(&'a mut EdgeBuffer<'a>),
    /// Checks each handle on the spot. Inlined into an allocation, it leaves no trace of a tracer.
    Check {
        targets: Targets<'a>,
        stale: Option<RawHandle>,
    },
    /// Wants only the sizes of buffers.
    Measure,
}

/// The ways in which what has been scanned could change through a shared reference.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mutability {
    /// In a cell or lock, which takes a reference to the value.
    pub cells: bool,
    /// Behind a shared pointer or a hand-written scanner, which takes nothing that the heap can
    /// see.
    pub unseen: bool,
    /// It has a part without handles that can grow its buffers in either of those ways.
    pub buffers: bool,
    /// It has an ephemeron whose key was undecided.
    pub waits: bool,
}

/// What a [`Trace`] implementation passes on to the values that it holds.
pub struct Tracer<'a> {
    purpose: Purpose<'a>,
    buffer_bytes: usize,
    depth: u32,
    access: Access,
    mutability: Mutability,
    /// The type of something that could not be scanned, which makes the scan incomplete.
    unreadable: Option<&'static str>,
    #[cfg(feature = "alloc")]
    backlog: Backlog,
}

/// Checks that the handles in a value on its way into the heap are alive, and gives the bytes of
/// the buffers that it owns, or else a stale handle. Shared parts are left out: many objects may
/// hold one large `Rc`.
#[inline(always)]
pub(crate) fn check_targets<T: Trace + ?Sized>(
    value: &T,
    may_own_buffers: bool,
    targets: Targets<'_>,
) -> Result<usize, RawHandle> {
    let mut tracer = Tracer::checking(targets);
    // SAFETY: `value` stays borrowed until the tracer is gone, and its access is shared.
    unsafe { value.scan(&mut tracer) };
    // Only what lies behind a pointer is ever left for later. Without this call, the tracer of a
    // flat value dissolves into registers.
    if may_own_buffers {
        tracer.settle();
    }
    match tracer.purpose {
        Purpose::Check { stale: Some(handle), .. } => Err(handle),
        _ => Ok(tracer.buffer_bytes),
    }
}

impl Tracer<'_> {
    /// Counts `bytes` that the value being scanned owns outside the heap, for pacing and the soft
    /// limit. The standard containers report their own.
    #[inline]
    pub fn report_buffer(&mut self, bytes: usize) {
        self.buffer_bytes = self.buffer_bytes.saturating_add(bytes);
    }

    /// Scans `value` completely, assuming nothing about where it came from: it may be a temporary
    /// of a hand-written scanner. This is `trace` for every type that overrides `scan`.
    #[doc(hidden)]
    #[inline]
    pub fn visit<T: Trace + ?Sized>(&mut self, value: &T) {
        let mut visit = Visit {
            access: mem::replace(&mut self.access, Access::Shared),
            depth: self.depth,
            finished: false,
            #[cfg(feature = "alloc")]
            scope: self.backlog.enter(),
            tracer: self,
        };
        // SAFETY: `value` stays borrowed while the tracer settles, and its access is shared. If a
        // scanner unwinds, dropping `visit` discards what was left for later.
        unsafe { value.scan(visit.tracer) };
        visit.tracer.settle();
        visit.finished = true;
    }
}

/// Restores the tracer after a visit, even if a hand-written scanner catches a panic from it.
struct Visit<'t, 'a> {
    tracer: &'t mut Tracer<'a>,
    access: Access,
    depth: u32,
    finished: bool,
    #[cfg(feature = "alloc")]
    scope: super::backlog::Scope,
}

impl Drop for Visit<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        #[cfg(feature = "alloc")]
        self.tracer.backlog.leave(self.scope);
        (self.tracer.access, self.tracer.depth) = (self.access, self.depth);
        if !self.finished {
            self.tracer.give_up::<dyn Trace>();
        }
    }
}

impl<'a> Tracer<'a> {
    #[inline(always)]
    fn new(purpose: Purpose<'a>) -> Self {
        Self {
            purpose,
            buffer_bytes: 0,
            depth: 0,
            access: Access::Shared,
            mutability: Mutability::default(),
            unreadable: None,
            #[cfg(feature = "alloc")]
            backlog: Backlog::default(),
        }
    }

    pub(crate) fn collecting(buffer: &'a mut EdgeBuffer<'a>) -> Self {
        Self::new(Purpose::Collect(buffer))
    }

    pub(crate) fn measuring() -> Self {
        Self::new(Purpose::Measure)
    }

    #[inline(always)]
    fn checking(targets: Targets<'a>) -> Self {
        Self::new(Purpose::Check { targets, stale: None })
    }

    /// Lets the compiler leave the checks out of the scanner of a page, which never has to make
    /// them.
    #[inline(always)]
    pub(crate) fn rule_out_checking(&self) {
        assert!(!matches!(self.purpose, Purpose::Check { .. }));
    }

    #[inline(always)]
    pub(crate) fn edge(&mut self, handle: RawHandle) {
        match &mut self.purpose {
            Purpose::Collect(buffer) => buffer.push(handle),
            Purpose::Check { targets, stale } => {
                if !targets.admits(handle) {
                    *stale = Some(handle);
                }
            }
            Purpose::Measure => {}
        }
    }

    #[inline(always)]
    pub(crate) fn edges(&mut self, handles: &[RawHandle]) {
        match &mut self.purpose {
            Purpose::Collect(buffer) if handles.len() > FEW_EDGES => buffer.extend(handles),
            _ => handles.iter().for_each(|&handle| self.edge(handle)),
        }
    }

    /// Scans a value that lives only while `key` does, and tells whether the key may still be
    /// alive.
    pub(crate) fn ephemeron<V: Trace>(&mut self, key: RawHandle, value: &V) -> bool {
        let verdict = match &mut self.purpose {
            Purpose::Collect(buffer) => buffer.sink.judge(key),
            Purpose::Check { targets, .. } if targets.admits(key) => Verdict::Alive,
            _ => return true,
        };
        self.mutability.waits |= verdict == Verdict::Undecided;
        if verdict == Verdict::Alive || (verdict == Verdict::Undecided && V::type_is_leaf()) {
            self.visit(value);
        } else if verdict == Verdict::Undecided {
            // Within another ephemeron's value, it depends on this key alone, which keeps more.
            let outer = self.depend_on(Some(key));
            self.visit(value);
            self.depend_on(outer);
        }
        verdict != Verdict::Dead
    }

    fn depend_on(&mut self, key: Option<RawHandle>) -> Option<RawHandle> {
        if let Purpose::Collect(buffer) = &mut self.purpose { buffer.depend_on(key) } else { None }
    }

    /// Whether all that has been scanned so far could be read.
    pub(crate) fn completeness(&self) -> Result<(), Error> {
        self.unreadable.map_or(Ok(()), |type_name| Err(Error::Unreadable { type_name }))
    }

    /// Takes the handles that the sink has not had yet, if there are only a few.
    #[inline(always)]
    pub(crate) fn take_few(&mut self) -> Option<&[RawHandle]> {
        self.settle();
        if let Purpose::Collect(buffer) = &mut self.purpose { buffer.take_few() } else { None }
    }

    /// Hands every handle reported so far to the sink.
    #[inline]
    pub(crate) fn flush(&mut self) {
        self.settle();
        if let Purpose::Collect(buffer) = &mut self.purpose {
            buffer.flush();
        }
    }

    /// The bytes of buffers reported since the last call.
    pub(crate) fn take_buffer_bytes(&mut self) -> usize {
        self.settle();
        mem::take(&mut self.buffer_bytes)
    }

    /// What the scans have met since the last call.
    #[inline]
    pub(crate) fn take_mutability(&mut self) -> Mutability {
        self.settle();
        mem::take(&mut self.mutability)
    }

    /// Notes that what follows lies in a cell.
    #[inline(always)]
    pub(crate) fn meet_cell<T: Trace>(&mut self) {
        self.mutability.cells |= !T::type_is_leaf();
    }

    /// Notes that what follows can change in ways that the heap cannot see.
    #[inline(always)]
    pub(crate) fn meet_unseen(&mut self) {
        self.mutability.unseen = true;
    }

    /// Ends the scan, and gives the bytes of buffers reported unless something was left out.
    pub(crate) fn finish(mut self) -> Result<usize, Error> {
        self.flush();
        self.completeness().map(|()| self.buffer_bytes)
    }

    #[inline]
    pub(crate) fn access(&self) -> Access {
        self.access
    }

    /// Says who can reach the values given to `scan` from now on; their callers vouch for it.
    pub(crate) fn set_access(&mut self, access: Access) {
        self.access = access;
    }

    /// Records that a `T` went unscanned.
    #[cold]
    pub(crate) fn give_up<T: ?Sized>(&mut self) {
        self.unreadable = Some(type_name::<T>());
    }

    /// Runs `scan` on something known to hold no handles, so that its locks and sharing do not
    /// matter.
    #[inline(always)]
    pub(crate) fn measure(&mut self, scan: impl FnOnce(&mut Self)) {
        let (unreadable, outer) = (self.unreadable, mem::take(&mut self.mutability));
        scan(self);
        let Mutability { cells, unseen, buffers, .. } = self.mutability;
        self.mutability =
            Mutability { buffers: outer.buffers || cells || unseen || buffers, ..outer };
        self.unreadable = unreadable;
    }

    /// Runs `scan` on what lies behind a pointer: now, or when the tracer settles if this is deep.
    ///
    /// # Safety
    ///
    /// What `scan` borrows must stay borrowed until the tracer next settles.
    #[inline(always)]
    pub(crate) unsafe fn descend(&mut self, scan: impl FnOnce(&mut Tracer<'_>)) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            scan(self);
            self.depth -= 1;
            return;
        }
        core::cfg_select! {
            // SAFETY: the caller's promise is the one that `defer` needs.
            feature = "alloc" => { unsafe { self.backlog.defer(self.access, scan) } }
            // Only a chain of references can be this deep without an allocator.
            _ => { self.give_up::<&dyn Trace>() }
        }
    }

    /// Scans what `descend` has left for later in the current visit.
    #[inline(always)]
    pub(crate) fn settle(&mut self) {
        #[cfg(feature = "alloc")]
        if self.backlog.has_tasks() {
            self.work_off_backlog();
        }
    }

    #[cfg(feature = "alloc")]
    #[cold]
    fn work_off_backlog(&mut self) {
        let outer = (self.access, self.depth);
        while let Some((access, task)) = self.backlog.pop() {
            (self.access, self.depth) = (access, 1);
            task(self);
        }
        (self.access, self.depth) = outer;
    }

    /// Scans `target`, which others may reach too.
    ///
    /// # Safety
    ///
    /// `target` must stay borrowed until the tracer next settles.
    unsafe fn descend_shared<T: Trace + ?Sized>(&mut self, target: &T) {
        let access = mem::replace(&mut self.access, Access::Shared);
        // SAFETY: the caller keeps `target` borrowed, and shared access promises nothing more.
        unsafe { self.descend(move |tracer| target.scan(tracer)) };
        self.access = access;
    }

    /// Scans the target of a `&T`, unless this visit has already.
    ///
    /// # Safety
    ///
    /// As for [`Trace::scan`] on the reference.
    pub(crate) unsafe fn scan_borrowed<T: Trace + ?Sized>(&mut self, target: &T) {
        if target.is_leaf() {
            return;
        }
        self.meet_unseen();
        // A reference that starts a visit, as in `&(&stack, &frames)`, is not worth an allocation.
        #[cfg(feature = "alloc")]
        if (self.depth > 0 || self.access == Access::Exclusive)
            && !self.backlog.meets_borrowed(target)
        {
            return;
        }
        // SAFETY: the caller's promise covers what the reference points to.
        unsafe { self.descend_shared(target) };
    }

    /// Scans the target of an `Rc` or `Arc` with that many `owners`, unless this tracer has
    /// already.
    ///
    /// # Safety
    ///
    /// As for [`Trace::scan`] on the pointer. If it is `sole`, no other may lead to `target`.
    /// `downgrade` must give a `Weak` of it.
    #[cfg(feature = "alloc")]
    pub(crate) unsafe fn scan_counted<T, W>(
        &mut self,
        target: &T,
        owners: usize,
        sole: bool,
        downgrade: impl FnOnce() -> W,
    ) where
        T: Trace + ?Sized,
    {
        self.report_buffer((size_of_val(target) + 2 * size_of::<usize>()) / owners);
        if target.is_leaf() {
            return;
        }
        self.meet_unseen();
        // It is scanned only once, so it cannot depend on the key of the first ephemeron to hold
        // it.
        self.depend_on(None);
        if sole {
            // SAFETY: the only pointer to `target` owns it, just as a box would.
            unsafe { self.descend(move |tracer| target.scan(tracer)) };
        } else if owners == 1
            || matches!(self.purpose, Purpose::Collect(_))
                // SAFETY: the caller's promise.
                && unsafe { self.backlog.meets_counted(target, downgrade) }
        {
            // SAFETY: the caller's promise covers what the pointer points to.
            unsafe { self.descend_shared(target) };
        }
    }

    /// Scans the contents of a cell or lock, and drops `guard` once no part of them is left.
    ///
    /// # Safety
    ///
    /// As for [`Trace::scan`] on the cell. `guard` must keep `contents` from changing.
    pub(crate) unsafe fn scan_guarded<T, G>(&mut self, contents: *const T, guard: G)
    where
        T: Trace + ?Sized,
    {
        self.mutability.cells = true;
        core::cfg_select! {
            feature = "alloc" => {
                let guarded = Guarded { height: self.backlog.height(), guard: Some(guard), tracer: self };
                // SAFETY: the guard lives until whatever this defers is done or discarded.
                unsafe { (*contents).scan(guarded.tracer) };
                // SAFETY: the guard borrows the cell, which the caller keeps borrowed.
                unsafe { guarded.hand_over() };
            }
            _ => {
                // SAFETY: the guard is alive, and nothing is deferred without an allocator.
                unsafe { (*contents).scan(self) };
                drop(guard);
            }
        }
    }
}

/// Keeps a guard alive for longer than the tasks above `height`, which point into what it guards.
#[cfg(feature = "alloc")]
struct Guarded<'t, 'a, G> {
    tracer: &'t mut Tracer<'a>,
    height: usize,
    guard: Option<G>,
}

#[cfg(feature = "alloc")]
impl<G> Guarded<'_, '_, G> {
    /// # Safety
    ///
    /// What the guard borrows must stay borrowed until the tracer next settles.
    unsafe fn hand_over(mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.tracer.backlog.drop_after(self.height, self.guard.take()) };
    }
}

#[cfg(feature = "alloc")]
impl<G> Drop for Guarded<'_, '_, G> {
    fn drop(&mut self) {
        if self.guard.is_some() {
            self.tracer.backlog.discard_above(self.height);
        }
    }
}
