//! The references that lead into a heap from outside.

use alloc::vec::Vec;
use core::fmt;

use super::{Edge, Hold};
use crate::gc::RawHandle;
use crate::trace::{EdgeBuffer, Sink, Verdict};
use crate::{Error, Tracer};

/// What holds an object from outside the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// A [`Root`](crate::Root).
    Root,
    /// A [`Loan`](crate::Loan).
    Loan,
    /// The roots given to a `_with` call: this one, or one in which another mutator is waiting.
    FurtherRoot,
    /// A finalizer that has yet to run. It holds only the dead, so no
    /// [`Retention`](crate::Retention) starts here.
    Finalizer,
}

impl Origin {
    pub(super) const ALL: [Self; 4] = [Self::Root, Self::Loan, Self::FurtherRoot, Self::Finalizer];
}

impl fmt::Display for Origin {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Root => "root",
            Self::Loan => "loan",
            Self::FurtherRoot => "further root",
            Self::Finalizer => "queued finalizer",
        })
    }
}

/// The edges from each origin.
#[derive(Default)]
pub(crate) struct Origins {
    edges: [Vec<Edge>; Origin::ALL.len()],
    /// Why some of the further roots are missing, if they are.
    pub(super) unreadable: Option<Error>,
}

impl Origins {
    #[inline]
    pub fn add(&mut self, origin: Origin, targets: impl Iterator<Item = RawHandle>) {
        self.edges[origin as usize]
            .extend(targets.map(|target| Edge { target, hold: Hold::Strong }));
    }

    /// Adds what `trace` reports as further roots.
    #[inline]
    pub fn add_further(&mut self, trace: impl FnOnce(&mut Tracer<'_>)) {
        let mut sink = Recorder(&mut self.edges[Origin::FurtherRoot as usize]);
        let mut buffer = EdgeBuffer::new(&mut sink);
        let mut tracer = Tracer::collecting(&mut buffer);
        trace(&mut tracer);
        self.unreadable = tracer.finish().err();
    }

    #[inline]
    pub(super) fn edges(&self, origin: Origin) -> impl Iterator<Item = Edge> {
        self.edges[origin as usize].iter().copied()
    }
}

/// Decides on no key, so that a weak map among the roots tells of each entry and drops none.
struct Recorder<'a>(&'a mut Vec<Edge>);

impl Recorder<'_> {
    #[inline]
    fn record(&mut self, targets: &[RawHandle], hold: Hold) {
        self.0.extend(targets.iter().map(|&target| Edge { target, hold }));
    }
}

impl Sink for Recorder<'_> {
    #[inline]
    fn edges(&mut self, targets: &[RawHandle]) {
        self.record(targets, Hold::Strong);
    }

    #[inline]
    fn judge(&mut self, _: RawHandle) -> Verdict {
        Verdict::Undecided
    }

    #[inline]
    fn edges_if(&mut self, key: RawHandle, targets: &[RawHandle]) {
        self.record(targets, Hold::While(key));
    }
}
