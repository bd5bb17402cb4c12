//! Regions from the operating system.

use core::alloc::Layout;
use core::ptr::{self, NonNull};

use rustix::mm::{self, MapFlags, ProtFlags};

use super::RegionPort;

/// No system has smaller pages, so every mapping has this alignment.
const SMALLEST_PAGE: usize = 4 << 10;

/// Maps each region from the system and unmaps it on release. The default on Unix.
///
/// On Linux, regions of 2 MiB or more ask for transparent huge pages.
#[derive(Clone, Copy, Debug, Default)]
pub struct MmapPort;

// SAFETY: a private anonymous mapping is readable, writable, page-aligned and overlaps no other.
unsafe impl RegionPort for MmapPort {
    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        if layout.align() > SMALLEST_PAGE {
            return None;
        }
        let (size, access) = (layout.size(), ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: without an address, the system picks a range that nothing uses.
        let region =
            unsafe { mm::mmap_anonymous(ptr::null_mut(), size, access, MapFlags::PRIVATE) };
        let region = region.ok()?;
        #[cfg(target_os = "linux")]
        if size >= 2 << 20 {
            // SAFETY: the range is the new mapping, and this advice leaves its contents alone.
            // A kernel without huge pages refuses, which costs only speed.
            let _ = unsafe { mm::madvise(region, size, mm::Advice::LinuxHugepage) };
        }
        NonNull::new(region.cast())
    }

    unsafe fn release(&self, region: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller gives up a whole mapping. The call fails only when the process is at
        // its limit of mappings, and then the region can only stay mapped.
        let _ = unsafe { mm::munmap(region.as_ptr().cast(), layout.size()) };
    }
}
