//! Regions from Rust's global allocator.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::RegionPort;

/// Takes regions from the global allocator. The default wherever there is no mmap.
#[derive(Clone, Copy, Debug, Default)]
pub struct GlobalAllocPort;

// SAFETY: `GlobalAlloc` makes the same promises.
unsafe impl RegionPort for GlobalAllocPort {
    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        if layout.size() == 0 {
            return None;
        }
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { alloc::alloc::alloc(layout) })
    }

    unsafe fn release(&self, region: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller promises that `acquire` allocated it with this layout.
        unsafe { alloc::alloc::dealloc(region.as_ptr(), layout) }
    }
}
