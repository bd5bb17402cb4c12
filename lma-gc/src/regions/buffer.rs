//! Regions from a buffer that the caller owns.

use core::alloc::Layout;
use core::cell::UnsafeCell;
use core::fmt;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, Ordering};

use super::RegionPort;
use super::granules::{ALIGN, Granules};

/// Cuts regions from one fixed buffer, for programs without an allocator or an operating system.
///
/// A spin lock guards the buffer, so an interrupt handler must not use a port that the code it
/// interrupts is using.
///
/// ```
/// use lma_gc::{BufferPort, Config, Heap};
///
/// # let buffer: &'static mut [u8] = vec![0; 64 << 10].leak();
/// let heap = Heap::with_config(Config::new().port(BufferPort::new(buffer)));
/// assert!(heap.try_alloc_str("fits").is_ok());
/// assert!(heap.try_alloc_slice(&[0u8; 100_000]).is_err());
/// ```
pub struct BufferPort {
    locked: AtomicBool,
    granules: UnsafeCell<Granules>,
}

/// A port with nothing to give.
pub(super) static EMPTY: BufferPort = BufferPort::over(Granules::EMPTY);

// SAFETY: only the holder of `locked` touches `granules`, which owns its memory.
unsafe impl Sync for BufferPort {}

impl BufferPort {
    /// Takes over `buffer` for good, and keeps the port itself at its start. Heaps that are dropped
    /// give their part back to the port.
    pub fn new(buffer: &'static mut [u8]) -> &'static Self {
        let skip = buffer.as_ptr().addr().wrapping_neg() % ALIGN;
        let header = size_of::<Self>();
        let Some(aligned) = buffer.get_mut(skip..).filter(|rest| rest.len() >= 1024) else {
            return &EMPTY;
        };
        let (len, start) = (aligned.len(), NonNull::from(aligned).cast::<u8>());
        // SAFETY: the buffer is ours for ever, aligned, and larger than the header and its bitmap.
        unsafe {
            start.cast().write(Self::over(Granules::new(start, len, header)));
            start.cast().as_ref()
        }
    }

    const fn over(granules: Granules) -> Self {
        Self { locked: AtomicBool::new(false), granules: UnsafeCell::new(granules) }
    }

    fn with<R>(&self, action: impl FnOnce(&mut Granules) -> R) -> R {
        while self.locked.swap(true, Ordering::Acquire) {
            core::hint::spin_loop();
        }
        // SAFETY: we hold the lock.
        let result = action(unsafe { &mut *self.granules.get() });
        self.locked.store(false, Ordering::Release);
        result
    }
}

// SAFETY: `Granules` hands out disjoint, aligned parts of a buffer that nobody else can reach.
unsafe impl RegionPort for BufferPort {
    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        if layout.size() == 0 || layout.align() > ALIGN {
            return None;
        }
        // Large regions come from the far end, so that no small one is left behind in the middle.
        self.with(|granules| match layout.size() > granules.free_bytes() / 8 {
            true => granules.take_last(layout.size()),
            false => granules.take(layout.size()),
        })
    }

    unsafe fn release(&self, region: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller promises that `acquire` took these bytes.
        self.with(|granules| unsafe { granules.give_back(region, layout.size()) });
    }

    fn remaining(&self) -> Option<usize> {
        Some(self.with(|granules| granules.longest_gap()))
    }
}

impl fmt::Debug for BufferPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufferPort").field("remaining", &self.remaining()).finish()
    }
}
