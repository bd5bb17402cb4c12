//! The calls that collect.

use core::panic::Location;

use super::Heap;
use crate::pages::Scope;
use crate::{Error, Trace};

/// These calls free what no [`Root`](crate::Root) or [`Loan`](crate::Loan) leads to, and run its
/// destructors. In the `_with` forms, the handles in `roots` count too: any value with a scanner,
/// such as `&(frame, &stack)`. They see nothing else, so a caller's locals need roots of their own.
///
/// A panic in a scanner or destructor passes through to the caller. After the first, nothing has
/// been freed; after the second, the next collection runs the destructors that are left.
impl Heap {
    /// Collects if enough has been allocated since the last time. Otherwise it is one load and a
    /// branch, so call it often.
    #[inline(always)]
    #[track_caller]
    pub fn safepoint(&mut self) {
        self.safepoint_with(&());
    }

    /// Like [`safepoint`](Self::safepoint), with further roots.
    #[inline(always)]
    #[track_caller]
    pub fn safepoint_with(&mut self, roots: &(impl Trace + ?Sized)) {
        if self.collector.alert.get() {
            core::hint::cold_path();
            if let Some(scope) = self.collector.poll() {
                // An abandoned collection has freed nothing, and shows in the stats.
                let _ = self.run_collection(scope, &Extra(roots));
            }
        }
    }

    /// Runs a full collection now.
    #[track_caller]
    pub fn collect(&mut self) {
        self.collect_with(&());
    }

    /// Like [`collect`](Self::collect), with further roots.
    #[inline]
    #[track_caller]
    pub fn collect_with(&mut self, roots: &(impl Trace + ?Sized)) {
        let _ = self.run_collection(Scope::Full, &Extra(roots));
    }

    /// Frees the unreachable among the objects allocated since the last collection, now.
    ///
    /// It costs what is new or has changed, not what the heap holds. It keeps every older object,
    /// and what those lead to.
    #[track_caller]
    pub fn collect_young(&mut self) {
        self.collect_young_with(&());
    }

    /// Like [`collect_young`](Self::collect_young), with further roots.
    #[inline]
    #[track_caller]
    pub fn collect_young_with(&mut self, roots: &(impl Trace + ?Sized)) {
        let _ = self.run_collection(Scope::Young, &Extra(roots));
    }

    /// A safepoint that also collects if `bytes` more might not fit under the limits.
    ///
    /// This is where the soft limit is enforced: call it with a script's next large request, or with
    /// zero now and then. It sets nothing aside, so a `try_` call can still fail afterwards if free
    /// memory lies in pieces.
    ///
    /// # Errors
    ///
    /// If the bytes will not fit under the soft limit or the quota even after a full collection.
    #[track_caller]
    pub fn reserve(&mut self, bytes: usize) -> Result<(), Error> {
        self.reserve_with(bytes, &())
    }

    /// Like [`reserve`](Self::reserve), with further roots.
    #[track_caller]
    pub fn reserve_with(
        &mut self,
        bytes: usize,
        roots: &(impl Trace + ?Sized),
    ) -> Result<(), Error> {
        if self.collector.surely_fits(bytes) {
            self.safepoint_with(roots);
            return Ok(());
        }
        let collected = self.run_collection(Scope::Full, &Extra(roots));
        self.collector.check_fit(bytes).map_err(|limit| collected.err().unwrap_or(limit))
    }

    #[inline(never)]
    #[track_caller]
    fn run_collection(&mut self, scope: Scope, roots: &dyn Trace) -> Result<(), Error> {
        // SAFETY: the allocator is the only one, and `&mut self` rules out vacancies and borrows.
        let report =
            unsafe { self.collector.collect(scope, &self.allocator, roots, Location::caller()) };
        #[cfg(feature = "alloc")]
        if report.as_ref().is_ok_and(|report| report.saw_stale)
            && let Err(violation) = self.verify()
        {
            panic!("{violation}");
        }
        report.map(drop)
    }
}

/// Makes a possibly unsized value a `dyn Trace`.
struct Extra<'a, T: ?Sized>(&'a T);

impl<T: Trace + ?Sized> Trace for Extra<'_, T> {
    fn trace(&self, tracer: &mut crate::Tracer<'_>) {
        self.0.trace(tracer);
    }
}
