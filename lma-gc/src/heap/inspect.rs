//! The calls that show what a heap holds, and why.

use alloc::string::String;
#[cfg(feature = "std")]
use std::io;

use super::access::Intent;
use super::collection::Extra;
use super::{Heap, RootsIn, Sharing};
use crate::directory::Life;
use crate::inspect::{self, Origins, Walk};
use crate::{Census, Error, Handle, Origin, Retention, Trace};

/// These calls free nothing, so they also see what has become unreachable since the last
/// collection: [`collect`](Self::collect) first to leave that out. They take memory from the global
/// allocator.
///
/// For a mutator each is a safepoint, at which another thread may collect, and the others stay
/// stopped until it returns. It fails with [`Error::Postponed`] if one of them does not arrive in
/// time.
///
/// The `_with` forms count the handles in `roots` as roots, as those of a collection do. Whatever a
/// `#[managed(trace)]` field reports shows as a strong reference from that field.
impl<S: Sharing> Heap<S> {
    /// A shortest path to the object from a root or loan, or word that there is none.
    ///
    /// A path passes through no weak handle, and through an ephemeron only if something else leads
    /// to its key. The value then counts as no nearer to the roots than that key.
    ///
    /// ```
    /// use lma_gc::{Gc, Heap, Managed, Origin};
    ///
    /// #[derive(Managed)]
    /// struct Cache { pages: Vec<Gc<str>> }
    ///
    /// let mut heap = Heap::new();
    /// let page = heap.alloc_str("index.html");
    /// let cache = heap.root(heap.alloc(Cache { pages: vec![page] }));
    ///
    /// let why = heap.why_alive(page)?;
    /// println!("{why}");
    /// // root -> Cache 2.0#1
    /// //   .pages[0] -> str 1.0#1 "index.html"
    /// assert_eq!(why.origin(), Some(Origin::Root));
    /// assert_eq!(why.hops()[1].field, ".pages[0]");
    ///
    /// drop(cache);
    /// assert_eq!(heap.why_alive(page)?.origin(), None);
    /// # Ok::<(), lma_gc::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the handle is stale. [`Error::Unreadable`] if no path was found, but one may lead through
    /// a shared cell or lock that is held.
    pub fn why_alive(&mut self, handle: impl Handle) -> Result<Retention, Error> {
        self.explain(handle, &())
    }

    /// Like [`why_alive`](Self::why_alive), with further roots.
    pub fn why_alive_with(
        &mut self,
        handle: impl Handle,
        roots: &(impl Trace + RootsIn<S> + ?Sized),
    ) -> Result<Retention, Error> {
        self.explain(handle, &Extra(roots))
    }

    fn explain(&mut self, handle: impl Handle, roots: &dyn Trace) -> Result<Retention, Error> {
        // A collection by another thread may come first. Then the second time round tells what it
        // did.
        loop {
            self.locate(handle, Intent::Identify)?;
            let subject = self.own(handle)?.raw();
            let answer = self.inspect(roots, |walk, origins| {
                let subject = walk.node(subject).filter(|node| node.found.life == Life::Live)?;
                Some(Retention::find(walk, origins, subject))
            })?;
            if let Some(answer) = answer {
                return answer;
            }
        }
    }

    /// Counts the objects of each type, their slots and their buffers.
    ///
    /// ```
    /// let mut heap = lma_gc::Heap::new();
    /// heap.alloc(vec![0u8; 1000]);
    /// heap.alloc(1u64);
    ///
    /// let census = heap.census()?;
    /// assert_eq!(census.types[0].buffer_bytes, 1000);
    /// assert_eq!(census.total().objects, 2);
    /// # Ok::<(), lma_gc::Error>(())
    /// ```
    pub fn census(&mut self) -> Result<Census, Error> {
        self.inspect(&(), |walk, _| Census::take(walk))
    }

    /// Like [`census`](Self::census), with further roots for another thread's collection to keep.
    pub fn census_with(
        &mut self,
        roots: &(impl Trace + RootsIn<S> + ?Sized),
    ) -> Result<Census, Error> {
        self.inspect(&Extra(roots), |walk, _| Census::take(walk))
    }

    /// The objects and references of a small heap, in the DOT language of Graphviz.
    ///
    /// Weak handles are dotted, the values of ephemerons dashed, and the dead that a finalizer
    /// keeps grey. An object's references are left out from a shared cell or lock that is held
    /// onwards.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] for more than 1,000 objects, or 5,000 references with the roots.
    pub fn to_graphviz(&mut self) -> Result<String, Error> {
        self.inspect(&(), inspect::graphviz)?
    }

    /// Like [`to_graphviz`](Self::to_graphviz), with further roots.
    pub fn to_graphviz_with(
        &mut self,
        roots: &(impl Trace + RootsIn<S> + ?Sized),
    ) -> Result<String, Error> {
        self.inspect(&Extra(roots), inspect::graphviz)?
    }

    /// Streams a `.heapsnapshot` for the Memory panel of Chrome's DevTools, and flushes `out`.
    ///
    /// It holds the first 60 characters of each `str`, and no other data of objects. An object's
    /// references are left out from a shared cell or lock that is held onwards.
    ///
    /// `out` needs no buffer of its own. It is called while other mutators are stopped, so it must
    /// neither wait for one nor attach to the heap.
    ///
    /// # Errors
    ///
    /// Those of `out`, or one that wraps the heap's [`Error`].
    #[cfg(feature = "std")]
    pub fn write_snapshot(&mut self, mut out: impl io::Write) -> io::Result<()> {
        self.snapshot(&mut out, &())
    }

    /// Like [`write_snapshot`](Self::write_snapshot), with further roots.
    #[cfg(feature = "std")]
    pub fn write_snapshot_with(
        &mut self,
        mut out: impl io::Write,
        roots: &(impl Trace + RootsIn<S> + ?Sized),
    ) -> io::Result<()> {
        self.snapshot(&mut out, &Extra(roots))
    }

    #[cfg(feature = "std")]
    fn snapshot(&mut self, out: &mut dyn io::Write, roots: &dyn Trace) -> io::Result<()> {
        let written =
            self.inspect(roots, |walk, origins| inspect::write_snapshot(walk, origins, out));
        written.map_err(io::Error::other)?
    }

    /// Runs `look` on the stopped heap. The roots must be `RootsIn<S>`.
    fn inspect<R>(
        &mut self,
        roots: &dyn Trace,
        look: impl FnOnce(&Walk<'_>, &Origins) -> R,
    ) -> Result<R, Error> {
        self.stopped(roots, |collector, mutators| {
            let mut origins = Origins::default();
            collector.update(|state| {
                origins.add(Origin::Root, state.roots.values());
                #[cfg(feature = "capi")]
                // SAFETY: the world is stopped.
                unsafe {
                    let add = |root| origins.add(Origin::Root, core::iter::once(root));
                    state.foreign.each_live(&collector.directory, add);
                }
                origins.add(Origin::Loan, state.loans.values().map(|lent| lent.gc.raw()));
                origins.add(
                    Origin::Finalizer,
                    state.finalizers.queue().iter().map(|queued| queued.target),
                );
            });
            origins.add_further(|tracer| mutators(&mut |mutator| mutator.roots.trace(tracer)));
            // SAFETY: the world is stopped until `look` returns, and no node outlives it.
            look(&unsafe { Walk::new(&collector.directory) }, &origins)
        })
    }
}
