//! A heap's counters.

/// What [`Heap::stats`](crate::Heap::stats) gives.
///
/// Each byte from the region port is in exactly one of `object_bytes`, `metadata_bytes` and
/// `reserve_bytes`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Objects that have not been freed, whether or not a root still leads to them. Those that a
    /// finalizer keeps count, and so do the dead that an incremental collection has yet to sweep.
    pub live_objects: usize,
    /// Objects that collections have freed so far.
    pub freed_objects: u64,
    /// The slots of the live objects.
    pub object_bytes: usize,
    /// Stamps, bitmaps, headers, tables, roots, loans and padding.
    pub metadata_bytes: usize,
    /// Free slots, and memory that is ready for new pages.
    pub reserve_bytes: usize,
    /// What objects own outside the heap, such as the buffer of a `Vec`: as the last collection
    /// found it, plus what has been allocated or charged since.
    pub buffer_bytes: usize,
    /// Live [`Root`](crate::Root)s. A root and its clones count once.
    pub roots: usize,
    /// Objects on [`Loan`](crate::Loan), counted once for each loan and its clones.
    pub loans: usize,
    /// Finalizers whose objects have not been found unreachable yet.
    pub watching_finalizers: usize,
    /// Finalizers that wait for [`Heap::run_finalizers`](crate::Heap::run_finalizers).
    pub queued_finalizers: usize,
    /// Objects that have been moved so far, counted once for each move.
    pub moved_objects: u64,
    /// Collections that were completed.
    pub collections: u64,
    /// Those of them that looked at young objects only.
    pub young_collections: u64,
    /// Collections that freed nothing, because a scanner panicked or a shared cell was locked.
    pub abandoned_collections: u64,
    /// Collections that never began, because a mutator did not reach a safepoint in time.
    pub postponed_collections: u64,
}

impl Stats {
    /// Everything that the heap holds from its region port, which is what the quota limits.
    pub const fn held_bytes(&self) -> usize {
        self.object_bytes + self.metadata_bytes + self.reserve_bytes
    }
}
