//! Takes pending objects from pages to their scanner.

use core::mem::{self, MaybeUninit};
use core::ptr::{self, NonNull};

use super::Worklist;
use crate::Tracer;
use crate::bits::{WORD, ones};
use crate::pages::PageRef;
use crate::types::Kind;

/// A batch is scanned once it has this many objects: enough to hide the latency of memory.
const BATCH: usize = 64;

/// Objects of one kind, on their way into the cache.
pub(super) struct Batch<'a> {
    worklist: &'a Worklist,
    kind: Option<&'static Kind>,
    len: usize,
    parts: [MaybeUninit<NonNull<u8>>; BATCH + WORD],
    /// The page of each bitmap word that has given the batch some of its objects.
    sources: [MaybeUninit<PageRef>; BATCH],
    sources_len: usize,
    /// The bytes of all the topologies that it has been through.
    pub scanned_bytes: usize,
}

impl<'a> Batch<'a> {
    pub fn new(worklist: &'a Worklist) -> Self {
        Self {
            worklist,
            kind: None,
            len: 0,
            parts: [MaybeUninit::uninit(); _],
            sources: [MaybeUninit::uninit(); _],
            sources_len: 0,
            scanned_bytes: 0,
        }
    }

    /// Adds the pending objects in these `words` of the page, and scans whenever it is full.
    ///
    /// # Safety
    ///
    /// The conditions of `Trace::scan` must hold for every marked object.
    #[inline(always)]
    pub unsafe fn gather(&mut self, page: PageRef, words: u64, tracer: &mut Tracer<'_>) {
        let (kind, stride, first) =
            (page.format.kind, page.format.strides.topology, page.address(0).topology);
        let (white, unscanned, occupied) = (page.white(), page.unscanned(), page.occupied());
        for word in ones(words) {
            if self.len >= BATCH || !self.kind.is_some_and(|other| ptr::eq(kind, other)) {
                // SAFETY: the caller's promise.
                unsafe { self.scan(tracer) };
                self.kind = Some(kind);
            }
            let pending = unscanned[word].get() & occupied[word].get() & !white[word].get();
            if pending == 0 {
                continue;
            }
            unscanned[word].update(|unscanned| unscanned & !pending);
            self.sources[self.sources_len].write(page);
            self.sources_len += 1;
            let mut len = self.len;
            for bit in ones(pending) {
                // SAFETY: the bit is a slot of this page. The batch had room for a word of them.
                unsafe {
                    let part = first.add((word * WORD + bit) * stride);
                    prefetch(part.as_ptr().wrapping_add(kind.first_edge));
                    self.parts.get_unchecked_mut(len).write(part);
                }
                len += 1;
            }
            self.scanned_bytes += (len - self.len) * stride;
            self.len = len;
        }
    }

    /// # Safety
    ///
    /// As for [`gather`](Self::gather).
    #[inline]
    pub unsafe fn scan(&mut self, tracer: &mut Tracer<'_>) {
        let Some((kind, scan)) = self.kind.and_then(|kind| Some((kind, kind.scan?))) else {
            return;
        };
        // SAFETY: that many have been written, and the parts are marked objects of that kind.
        let sources = unsafe {
            scan(self.parts[..mem::take(&mut self.len)].assume_init_ref(), tracer);
            self.sources[..mem::take(&mut self.sources_len)].assume_init_ref()
        };
        let met = tracer.take_mutability();
        if met.unseen || (met.cells && !kind.records_reads) {
            sources.iter().for_each(|&page| self.worklist.distrust(page));
        }
    }
}

#[inline(always)]
fn prefetch(address: *const u8) {
    core::cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse") => {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: the target has SSE, and a prefetch cannot fault.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
        all(target_arch = "aarch64", not(miri)) => {
            // SAFETY: a prefetch changes no state and cannot fault.
            unsafe {
                core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
            }
        }
        _ => { let _ = address; }
    }
}
