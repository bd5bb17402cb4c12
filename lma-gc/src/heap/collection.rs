//! The calls that collect.

use core::panic::Location;

use super::{Heap, RootsIn, Sharing};
use crate::collector::{Collector, Participant, Request, Served};
use crate::error::or_raise;
use crate::pages::Scope;
use crate::{Compaction, Error, Trace, Tracer};

/// These calls free what no [`Root`](crate::Root) or [`Loan`](crate::Loan) leads to, and run its
/// destructors. In the `_with` forms, the handles in `roots` count too: any value with a scanner,
/// such as `&(frame, &stack)`. They see nothing else, so a caller's locals need roots of their own.
///
/// A panic in a scanner or destructor passes through to the caller. After the first, nothing has
/// been freed; after the second, the next collection runs the destructors that are left.
impl<S: Sharing> Heap<S> {
    /// Collects if enough has been allocated since the last time, or waits for another thread's
    /// collection. Otherwise it is one load and a branch, so call it often.
    #[inline(always)]
    #[track_caller]
    pub fn safepoint(&mut self) {
        self.poll(&());
    }

    /// Like [`safepoint`](Self::safepoint), with further roots.
    #[inline(always)]
    #[track_caller]
    pub fn safepoint_with(&mut self, roots: &(impl Trace + RootsIn<S> + ?Sized)) {
        self.poll(roots);
    }

    #[inline(always)]
    #[track_caller]
    fn poll(&mut self, roots: &(impl Trace + ?Sized)) {
        if self.collector().alert.any() {
            core::hint::cold_path();
            or_raise(self.request(Request::Safepoint, roots));
        }
    }

    /// Runs a full collection now.
    ///
    /// It frees nothing if a shared cell or lock with handles in it is held, or if another mutator
    /// does not arrive in time. That shows in the [stats](Self::stats), and a mutator also gets
    /// [`Error::Unreadable`] or [`Error::Postponed`].
    #[track_caller]
    pub fn collect(&mut self) -> S::Collected {
        S::collected(self.request(Request::Collect(Scope::Full), &()).map(drop))
    }

    /// Like [`collect`](Self::collect), with further roots.
    #[track_caller]
    pub fn collect_with(&mut self, roots: &(impl Trace + RootsIn<S> + ?Sized)) -> S::Collected {
        S::collected(self.request(Request::Collect(Scope::Full), roots).map(drop))
    }

    /// Like [`collect`](Self::collect), for the objects allocated since the last collection only.
    ///
    /// It costs what is new or has changed, not what the heap holds. It keeps every older object,
    /// and what those lead to.
    #[track_caller]
    pub fn collect_young(&mut self) -> S::Collected {
        S::collected(self.request(Request::Collect(Scope::Young), &()).map(drop))
    }

    /// Like [`collect_young`](Self::collect_young), with further roots.
    #[track_caller]
    pub fn collect_young_with(
        &mut self,
        roots: &(impl Trace + RootsIn<S> + ?Sized),
    ) -> S::Collected {
        S::collected(self.request(Request::Collect(Scope::Young), roots).map(drop))
    }

    /// Works on a full collection for about `budget`, and tells whether that has ended it: for a
    /// game's or an interface's idle time, in any mode.
    ///
    /// It starts one if none is in progress, and always makes some progress. What it leaves is
    /// finished by further calls, or by safepoints once enough has been allocated.
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn collect_for(&mut self, budget: core::time::Duration) -> bool {
        ends_a_collection(self.request(Request::Slice(budget), &()))
    }

    /// Like [`collect_for`](Self::collect_for), with further roots.
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn collect_for_with(
        &mut self,
        budget: core::time::Duration,
        roots: &(impl Trace + RootsIn<S> + ?Sized),
    ) -> bool {
        ends_a_collection(self.request(Request::Slice(budget), roots))
    }

    /// Runs a full collection, moves all the objects whose pages are sparse, and returns the
    /// memory.
    ///
    /// Handles stay as they are, but each lookup in a packed page takes a search. Pages with an
    /// object on loan or of a `#[managed(stable)]` type stay, and so do those for whose copy there
    /// is no room.
    ///
    /// # Errors
    ///
    /// If the collection was abandoned or postponed, or the heap is set never to move objects.
    #[track_caller]
    pub fn compact(&mut self) -> Result<Compaction, Error> {
        self.request(Request::Compact, &()).map(compaction_of)
    }

    /// Like [`compact`](Self::compact), with further roots.
    #[track_caller]
    pub fn compact_with(
        &mut self,
        roots: &(impl Trace + RootsIn<S> + ?Sized),
    ) -> Result<Compaction, Error> {
        self.request(Request::Compact, roots).map(compaction_of)
    }

    /// A safepoint that also collects if `bytes` more might not fit under the limits.
    ///
    /// This is where the soft limit is enforced: call it with a script's next large request, or
    /// with zero now and then. It sets nothing aside, so a `try_` call can still fail afterwards if
    /// free memory lies in pieces, or another thread takes it.
    ///
    /// # Errors
    ///
    /// If the bytes will not fit under the soft limit or the quota even after a full collection.
    #[track_caller]
    pub fn reserve(&mut self, bytes: usize) -> Result<(), Error> {
        self.request(Request::Reserve(bytes), &()).map(drop)
    }

    /// Like [`reserve`](Self::reserve), with further roots.
    #[track_caller]
    pub fn reserve_with(
        &mut self,
        bytes: usize,
        roots: &(impl Trace + RootsIn<S> + ?Sized),
    ) -> Result<(), Error> {
        self.request(Request::Reserve(bytes), roots).map(drop)
    }

    /// Checks every invariant of the pages and tables, and follows every handle in every object
    /// with the oracle scanner. It is slow, and uses the global allocator. What lies in a shared
    /// cell that is locked cannot be read, and is passed over.
    ///
    /// It frees nothing itself. For a mutator it is a safepoint, at which another thread may
    /// collect.
    ///
    /// # Errors
    ///
    /// If an object holds a stale handle or one of the wrong type, or if the collector or unsafe
    /// code has damaged the heap.
    #[cfg(feature = "alloc")]
    pub fn verify(&mut self) -> Result<crate::Verified, crate::Violation> {
        // SAFETY: the world is stopped.
        let verdict =
            self.stopped(&(), |collector, mutators| unsafe { collector.verify(mutators) });
        verdict.unwrap_or_else(|error| Err(crate::Violation(alloc::format!("{error}"))))
    }

    /// Runs `action` while no thread uses the heap.
    #[cfg(feature = "alloc")]
    pub(super) fn stopped<R>(
        &mut self,
        roots: &dyn Trace,
        action: impl FnOnce(&Collector, crate::collector::Mutators<'_>) -> R,
    ) -> Result<R, Error> {
        let (mut action, mut result) = (Some(action), None);
        let me = Participant::new(&self.allocator, roots);
        crate::collector::World::insist(&self.home, me, &mut |mutators| {
            result = action.take().map(|action| action(self.collector(), mutators));
        })?;
        Ok(result.expect("the action has run"))
    }

    /// The roots must be `RootsIn<S>`.
    #[inline]
    #[track_caller]
    fn request(&mut self, request: Request, roots: &(impl Trace + ?Sized)) -> Served {
        let roots = Extra(roots);
        let me = Participant::new(&self.allocator, &roots);
        // SAFETY: the allocator is ours, and `&mut self` rules out vacancies and borrows.
        unsafe { Collector::serve(&self.home, request, me, Location::caller()) }
    }
}

/// A collection that was abandoned or postponed has ended too, so that a loop over the call ends.
#[cfg(feature = "std")]
pub(crate) fn ends_a_collection(served: Served) -> bool {
    !matches!(served, Ok(Some(crate::Collection { kind: crate::CollectionKind::Slice, .. })))
}

fn compaction_of(report: Option<crate::Collection>) -> Compaction {
    report.map(|report| report.compaction).unwrap_or_default()
}

/// Makes a possibly unsized value a `dyn Trace`.
pub(crate) struct Extra<'a, T: ?Sized>(pub &'a T);

impl<T: Trace + ?Sized> Trace for Extra<'_, T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }
}
