//! What a heap tells of its collections.

use core::time::Duration;

/// One pause for collection, as the hook of [`Heap::on_collection`](crate::Heap::on_collection)
/// sees it. Without `std`, the durations are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collection {
    /// What was done.
    pub kind: CollectionKind,
    /// Why.
    pub cause: Cause,
    /// How long it took the other mutators to stop.
    pub handshake_wait: Duration,
    /// From then until the call was ready to return. Other mutators do not wait for destructors.
    pub pause: Duration,
    /// The objects that were freed.
    pub freed_objects: usize,
    /// Their slots, in bytes.
    pub freed_bytes: usize,
    /// The slots of the objects that are left.
    pub live_bytes: usize,
    /// What was moved, if anything was.
    pub compaction: Compaction,
}

/// What a pause did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CollectionKind {
    /// Collected the young objects.
    Young,
    /// Collected the whole heap, or did the last of that.
    Full,
    /// Did part of a full collection.
    Slice,
    /// Freed nothing, because a shared cell or lock could not be read.
    Abandoned,
}

/// Why there was a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Enough had been allocated.
    Allocation,
    /// A limit was near, an allocation had failed, or `reserve` needed room.
    Limit,
    /// The program called for it.
    Request,
    /// The stress setting.
    Stress,
}

/// What moving objects achieved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compaction {
    /// The objects that were copied.
    pub moved_objects: usize,
    /// The bytes by which the chosen pages were expected to shrink.
    pub estimated_gain: usize,
    /// The bytes that went back to the region port.
    pub real_gain: usize,
}

#[cfg(feature = "tracing")]
impl Collection {
    pub(crate) fn emit(&self) {
        let Self {
            kind,
            cause,
            handshake_wait,
            pause,
            freed_objects,
            freed_bytes,
            live_bytes,
            compaction,
        } = *self;
        tracing::debug!(
            target: "lma_gc",
            ?kind, ?cause, ?handshake_wait, ?pause, freed_objects, freed_bytes, live_bytes,
            moved_objects = compaction.moved_objects,
            "collection"
        );
    }
}
