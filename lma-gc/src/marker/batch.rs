//! Takes pending objects from pages to their scanner.

use core::mem::{self, MaybeUninit};
use core::ptr::NonNull;
use core::sync::atomic::Ordering::Relaxed;

use super::Worklist;
use super::prefetch::prefetch;
use super::worklist::Watch;
use crate::Tracer;
use crate::bits::{WORD, ones};
use crate::directory::{Directory, Entry};
use crate::pages::PageRef;
use crate::types::{Kind, SlotType};

/// A batch is scanned once it has this many objects: enough to hide the latency of memory.
const BATCH: usize = 64;

/// A large slice is scanned this many cards at a time, so that a pause can end in the middle.
const CARDS_AT_ONCE: usize = 512;

/// A chain is followed this far at a time, for the same reason.
const LINKS_AT_ONCE: usize = 256;

/// Objects of one kind, on their way into the cache.
pub(super) struct Batch<'a> {
    worklist: &'a Worklist,
    ty: Option<SlotType>,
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
            ty: None,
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
        let (ty @ SlotType { kind, stride }, first) =
            (page.format.slot_type(), page.address(0).topology);
        if kind.scan_elements.is_some() && !page.cards().is_empty() {
            // SAFETY: the caller's promise.
            return unsafe { self.scan_cards(page, tracer) };
        }
        let (white, unscanned, occupied) = (page.white(), page.unscanned(), page.occupied());
        for word in ones(words) {
            if self.len >= BATCH || self.ty != Some(ty) {
                // SAFETY: the caller's promise.
                unsafe { self.scan(tracer) };
                self.ty = Some(ty);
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
        let Some((ty, scan)) = self.ty.and_then(|ty| Some((ty, ty.kind.scan?))) else {
            return;
        };
        // SAFETY: that many have been written, and the parts are marked objects of that kind.
        let sources = unsafe {
            scan(self.parts[..mem::take(&mut self.len)].assume_init_ref(), tracer, ty);
            self.sources[..mem::take(&mut self.sources_len)].assume_init_ref()
        };
        watch_if_need_be(sources, ty.kind, self.worklist, tracer);
    }

    /// Follows a chain for as long as each object leads to one more, up to a limit. A list would
    /// otherwise pay for a whole round of the queue, the batch and the sink at each link.
    ///
    /// # Safety
    ///
    /// As for [`gather`](Self::gather), and every white slot must hold an object.
    #[inline(never)]
    pub unsafe fn follow_chain(
        &mut self,
        entries: &[Entry],
        directory: &Directory,
        tracer: &mut Tracer<'_>,
    ) {
        for _ in 0..LINKS_AT_ONCE {
            let Some(edges) = tracer.take_few() else { return };
            let mut next = None;
            for &edge in edges {
                if next.is_some() {
                    self.worklist.shade(edge, entries, directory);
                } else {
                    next = self.worklist.claim(edge, entries, directory);
                }
            }
            let Some((page, part)) = next else { return };
            let kind = page.format.kind;
            // SAFETY: the object is marked and of that kind, and only one with a scanner is
            // claimed.
            unsafe { kind.scan.unwrap_unchecked()(&[part], tracer, page.format.slot_type()) };
            self.scanned_bytes += page.format.strides.topology;
            watch_if_need_be(&[page], kind, self.worklist, tracer);
            if self.worklist.len() > 0 {
                return;
            }
        }
    }

    /// Scans some of the cards of a large slice, and queues its page again if more are left.
    ///
    /// # Safety
    ///
    /// As for [`gather`](Self::gather).
    #[inline(never)]
    unsafe fn scan_cards(&mut self, page: PageRef, tracer: &mut Tracer<'_>) {
        const BITS: usize = usize::BITS as usize;
        let (kind, cards, shift) = (page.format.kind, page.cards(), page.card_shift);
        let mut next = page.first_card_word.swap(usize::MAX, Relaxed);
        let is_marked = page.marked_in(0) != 0;
        let Some(scan) = kind.scan_elements.filter(|_| is_marked) else { return };
        if page.unscanned()[0].replace(!1) & 1 == 1 {
            cards.iter().for_each(|word| word.store(usize::MAX, Relaxed));
            next = 0;
        }
        let (slice, ty, mut scanned) = (page.address(0).topology, page.format.slot_type(), 0);
        while next < cards.len() && scanned < CARDS_AT_ONCE {
            let mut dirty = cards[next].load(Relaxed);
            cards[next].store(0, Relaxed);
            while dirty != 0 {
                let start = dirty.trailing_zeros() as usize;
                let len = (dirty >> start).trailing_ones() as usize;
                dirty &= !((usize::MAX >> (BITS - len)) << start);
                let first = next * BITS + start;
                // SAFETY: the slice is marked, and the caller vouches for such objects.
                unsafe { scan(slice, first << shift..(first + len) << shift, tracer, ty) };
                scanned += len;
            }
            next += 1;
        }
        self.scanned_bytes += (scanned << shift) * kind.element_size;
        if next < cards.len() {
            page.first_card_word.store(next, Relaxed);
            // The more objects of a page are found before its turn, the fewer cache misses they
            // take.
            self.worklist.resume(page);
        }
        watch_if_need_be(&[page], kind, self.worklist, tracer);
    }
}

/// Has the pages whose objects have just been scanned watched, if the scan met a reason to.
#[inline(always)]
fn watch_if_need_be(pages: &[PageRef], kind: &Kind, worklist: &Worklist, tracer: &mut Tracer<'_>) {
    let met = tracer.take_mutability();
    if met.unseen || (met.cells && !kind.records_reads) {
        pages.iter().for_each(|&page| worklist.watch(Watch::Volatile, page));
    }
    if met.waits {
        pages.iter().for_each(|&page| worklist.watch(Watch::Waiting, page));
    }
}
