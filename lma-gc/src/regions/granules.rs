//! First-fit allocation within one stretch of memory, by a bitmap at its start.

use core::ops::Range;
use core::ptr::NonNull;

use crate::bits::{WORD, lowest};

/// The unit of allocation, in bytes.
pub(super) const GRANULE: usize = 256;

/// The alignment of every region and block: a cache line.
pub(crate) const ALIGN: usize = 64;

/// A stretch of memory laid out as: its owner's header, one bit per granule, the granules.
pub(super) struct Granules {
    /// A set bit is a granule in use.
    bitmap: NonNull<[u64]>,
    start: NonNull<u8>,
    count: usize,
    used: usize,
    /// No granule before this one is free.
    first_free: usize,
}

impl Granules {
    pub const EMPTY: Self = Self {
        bitmap: NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
        start: NonNull::dangling(),
        count: 0,
        used: 0,
        first_free: 0,
    };

    /// The bytes before the first granule of a stretch of `len` bytes.
    pub const fn overhead(len: usize, header: usize) -> usize {
        (header.next_multiple_of(8) + (len / GRANULE).div_ceil(WORD) * 8).next_multiple_of(GRANULE)
    }

    /// The length of a stretch that has room for `bytes`, and little more.
    pub const fn stretch_for(bytes: usize, header: usize) -> usize {
        let bytes = bytes.next_multiple_of(GRANULE);
        // The bitmap covers the overhead too, which is far less than this allowance.
        bytes + Self::overhead(bytes + bytes / 1024 + header + 2 * GRANULE, header)
    }

    /// # Safety
    ///
    /// `memory` must be aligned to [`ALIGN`] and hold `len` bytes, no fewer than the overhead. All
    /// but the first `header` of them belong to the result for as long as it is used.
    pub unsafe fn new(memory: NonNull<u8>, len: usize, header: usize) -> Self {
        let overhead = Self::overhead(len, header);
        let count = (len - overhead) / GRANULE;
        let words = count.div_ceil(WORD);
        // SAFETY: `overhead` has room for the header and for the bitmap after it.
        unsafe {
            let bitmap = memory.add(header.next_multiple_of(8)).cast::<u64>();
            bitmap.write_bytes(0, words);
            let bitmap = NonNull::slice_from_raw_parts(bitmap, words);
            Self { bitmap, start: memory.add(overhead), count, used: 0, first_free: 0 }
        }
    }

    pub fn is_unused(&self) -> bool {
        self.used == 0
    }

    pub fn used_bytes(&self) -> usize {
        self.used * GRANULE
    }

    pub fn free_bytes(&self) -> usize {
        (self.count - self.used) * GRANULE
    }

    pub fn longest_gap(&self) -> usize {
        self.gaps(self.count).map(|gap| gap.len()).max().unwrap_or(0) * GRANULE
    }

    /// The addresses of the granules, and the free bytes as the bitmap has them.
    #[cfg(feature = "alloc")]
    pub fn survey(&self) -> (Range<usize>, usize) {
        let start = self.start.addr().get();
        let free: usize = self.gaps(self.count).map(|gap| gap.len()).sum();
        (start..start + self.count * GRANULE, free * GRANULE)
    }

    /// Takes the lowest gap that has room for `bytes`, which must not be zero.
    pub fn take(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        if bytes > self.free_bytes() {
            return None;
        }
        let wanted = bytes.div_ceil(GRANULE);
        self.first_free = self.find(false, self.first_free..self.count);
        let gap = self.gaps(wanted).find(|gap| gap.len() == wanted)?;
        Some(self.claim(gap))
    }

    /// Like [`take`](Self::take), but from the end of the highest such gap.
    pub fn take_last(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        let wanted = bytes.div_ceil(GRANULE);
        let gap = self.gaps(self.count).filter(|gap| gap.len() >= wanted).last()?;
        Some(self.claim(gap.end - wanted..gap.end))
    }

    fn claim(&mut self, gap: Range<usize>) -> NonNull<u8> {
        self.used += gap.len();
        self.flip(gap.clone());
        // SAFETY: gaps lie within `count` granules of `start`.
        unsafe { self.start.add(gap.start * GRANULE) }
    }

    /// # Safety
    ///
    /// `block` must have come from `take(bytes)` on `self`, and must not be used again.
    pub unsafe fn give_back(&mut self, block: NonNull<u8>, bytes: usize) {
        let first = (block.addr().get() - self.start.addr().get()) / GRANULE;
        let count = bytes.div_ceil(GRANULE);
        self.used -= count;
        self.first_free = self.first_free.min(first);
        self.flip(first..first + count);
    }

    /// The runs of free granules, cut into pieces of at most `longest`.
    fn gaps(&self, longest: usize) -> impl Iterator<Item = Range<usize>> {
        let mut end = self.first_free;
        core::iter::from_fn(move || {
            let start = self.find(false, end..self.count);
            end = self.find(true, start..self.count.min(start + longest));
            (start < end).then_some(start..end)
        })
    }

    /// The first granule in `range` that is in use or is not, or else the end of `range`.
    fn find(&self, in_use: bool, range: Range<usize>) -> usize {
        // SAFETY: `new` initialised the bitmap, and it is ours.
        let bitmap = unsafe { self.bitmap.as_ref() };
        let mut at = range.start;
        while at < range.end {
            let word = bitmap[at / WORD];
            let matches = if in_use { word } else { !word } >> (at % WORD);
            if matches != 0 {
                return range.end.min(at + matches.trailing_zeros() as usize);
            }
            at += WORD - at % WORD;
        }
        range.end
    }

    fn flip(&mut self, range: Range<usize>) {
        // SAFETY: `new` initialised the bitmap, and it is ours.
        let bitmap = unsafe { self.bitmap.as_mut() };
        let mut at = range.start;
        while at < range.end {
            bitmap[at / WORD] ^= lowest(range.end - at) << (at % WORD);
            at += WORD - at % WORD;
        }
    }
}
