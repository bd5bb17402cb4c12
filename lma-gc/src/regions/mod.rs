//! Raw memory: the port that supplies regions, and the blocks that are cut from them.

#[cfg(feature = "capi")]
mod arena;
mod buffer;
#[cfg(feature = "alloc")]
mod global;
mod granules;
mod memory;
#[cfg(all(feature = "mmap", unix))]
mod mmap;
pub(crate) mod poison;
mod table;

use core::alloc::Layout;
use core::ptr::NonNull;

#[cfg(feature = "capi")]
pub(crate) use arena::Arena;
pub use buffer::BufferPort;
#[cfg(feature = "alloc")]
pub use global::GlobalAllocPort;
pub(crate) use granules::ALIGN;
pub(crate) use memory::{Block, LARGEST_REGION, Memory, Shortage, block_len};
#[cfg(all(feature = "mmap", unix))]
pub use mmap::MmapPort;
pub(crate) use table::Table;

/// Where a heap gets all of its memory: objects, roots, loans and tables.
///
/// A heap asks rarely, for sizes that grow from a few KiB to 4 MiB, and for each larger object
/// separately. It never asks for an alignment above 64 or a size of zero, and a collection
/// never depends on getting more. Any number of heaps may share a port. A [`Root`](crate::Root)
/// that outlives its heap returns a region from whichever thread drops it.
///
/// # Safety
///
/// A region from `acquire` must fit `layout`, and be readable, writable and left alone by everybody
/// else until it is released. No method may unwind or use a heap.
pub unsafe trait RegionPort: Sync {
    /// Supplies a region, which need not be zeroed, or refuses.
    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>>;

    /// Takes a region back.
    ///
    /// # Safety
    ///
    /// `region` must have come from `acquire(layout)` on this port, and must not be used again.
    unsafe fn release(&self, region: NonNull<u8>, layout: Layout);

    /// The size of the largest region on offer, if the port knows. A heap treats it as a limit, and
    /// collects early as it nears.
    fn remaining(&self) -> Option<usize> {
        None
    }
}

/// The best port that the target and the features allow.
pub(crate) const DEFAULT_PORT: &dyn RegionPort = core::cfg_select! {
    all(feature = "mmap", unix, not(miri)) => { &MmapPort }
    feature = "alloc" => { &GlobalAllocPort }
    _ => { &buffer::EMPTY }
};
