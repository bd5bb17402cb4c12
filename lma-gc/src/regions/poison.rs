//! Tells AddressSanitizer which of our bytes hold nothing. Does nothing without `--cfg lma_asan`.

use core::ptr::NonNull;

/// Whether poison has any effect, for callers that would loop only to apply it.
pub(crate) const ENABLED: bool = cfg!(lma_asan);

// Safe to call, because they change only the sanitizer's own records.
unsafe extern "C" {
    safe fn __asan_poison_memory_region(start: NonNull<u8>, len: usize);
    safe fn __asan_unpoison_memory_region(start: NonNull<u8>, len: usize);
}

#[inline(always)]
pub(crate) fn apply(start: NonNull<u8>, len: usize) {
    if ENABLED {
        __asan_poison_memory_region(start, len);
    }
}

#[inline(always)]
pub(crate) fn lift(start: NonNull<u8>, len: usize) {
    if ENABLED {
        __asan_unpoison_memory_region(start, len);
    }
}
