//! The objects that await a scan. Between collections, these are what the barrier has recorded.

use core::cell::Cell;

use crate::bits::{WORD, lowest};
use crate::directory::{Directory, Entry};
use crate::gc::RawHandle;
use crate::pages::PageRef;

/// The pages with pending objects. It is linked through their headers, so it cannot overflow.
///
/// Every page in it has a marked object, so only a full collection could free one, and that starts
/// by clearing the list.
#[derive(Default)]
pub(crate) struct Worklist {
    /// First in, first out, which gives each page time to gather many objects.
    first: Cell<Option<PageRef>>,
    last: Cell<Option<PageRef>>,
    /// The pages with an object that can change without passing the barrier.
    volatile: Cell<Option<PageRef>>,
}

impl Worklist {
    /// The write barrier: has the object scanned again, if it has been scanned already.
    ///
    /// # Safety
    ///
    /// `entry` must be that of a page of this heap which has such a slot.
    #[inline(always)]
    pub unsafe fn record(&self, entry: &Entry, slot: usize) {
        // SAFETY: the page has a bit for each slot.
        let unscanned = unsafe { entry.unscanned.add(slot / WORD).as_ref() };
        if unscanned.get() >> (slot % WORD) & 1 == 0 {
            core::hint::cold_path();
            unscanned.set(unscanned.get() | 1 << (slot % WORD));
            // SAFETY: the entry has a page.
            self.add(unsafe { PageRef::of_unchecked(entry) }, 1 << (slot / WORD));
        }
    }

    /// The barrier for an object that has not been resolved yet.
    pub fn record_handle(&self, handle: RawHandle, directory: &Directory) {
        // SAFETY: recording changes no entry, and the handle has resolved to a slot of this one.
        unsafe { directory.resolve(handle).inspect(|entry| self.record(entry, handle.slot())) };
    }

    /// Marks an object, and has it scanned if it was white. It does not touch the object.
    ///
    /// Any 64 bits are tolerated: at worst they keep a live object alive. Every white slot must hold
    /// an object.
    #[inline(always)]
    pub(super) fn shade(&self, handle: RawHandle, entries: &[Entry]) {
        let slot = handle.slot();
        let Some(entry) = entries.get(handle.page()).filter(|entry| entry.has(slot)) else {
            return;
        };
        // SAFETY: the entry has a page with that slot, and so a stamp and a white bit for it.
        let (page, stamp, white) = unsafe {
            (
                PageRef::of_unchecked(entry),
                entry.stamps.add(slot),
                entry.white.add(slot / WORD).as_ref(),
            )
        };
        // If a handle from the latest opening is stale, its slot is still free and not white. So most
        // handles need no look at their stamp, which would be a cache miss.
        // SAFETY: as above.
        if handle.generation() != entry.generation && !unsafe { stamp.read() }.matches(handle) {
            return;
        }
        // No branch on the bit itself: in a graph with sharing it cannot be predicted.
        let was_white = white.get() >> (slot % WORD) & 1;
        white.set(white.get() & !(1 << (slot % WORD)));
        self.add(page, was_white << (slot / WORD));
    }

    /// Notes that these bitmap `words` of the page have pending objects.
    #[inline(always)]
    fn add(&self, page: PageRef, words: u64) {
        let pending = page.pending.replace(page.pending.get() | words);
        if pending == 0 && words != 0 {
            page.next_queued.set(None);
            match (self.first.get(), self.last.replace(Some(page))) {
                (Some(_), Some(last)) => last.next_queued.set(Some(page)),
                _ => self.first.set(Some(page)),
            }
        }
    }

    /// The next page, and its words with pending objects.
    #[inline]
    pub(super) fn pop(&self) -> Option<(PageRef, u64)> {
        let page = self.first.get()?;
        self.first.set(page.next_queued.get());
        Some((page, page.pending.take()))
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    /// Has all of the page's marked objects scanned in every collection up to the next full one.
    pub(super) fn distrust(&self, page: PageRef) {
        if !page.is_volatile.replace(true) {
            page.next_volatile.set(self.volatile.replace(Some(page)));
        }
    }

    pub(super) fn record_volatile_pages(&self) {
        for page in core::iter::successors(self.volatile.get(), |page| page.next_volatile.get()) {
            page.unscanned().iter().for_each(|unscanned| unscanned.set(u64::MAX));
            self.add(page, lowest(page.words()));
        }
    }

    /// Forgets all that is known of these pages, which must be all there are: every object is white.
    pub(super) fn start_afresh(&self, pages: impl Iterator<Item = PageRef>) {
        self.first.set(None);
        self.volatile.set(None);
        for page in pages {
            for ((occupied, white), unscanned) in
                page.occupied().iter().zip(page.white()).zip(page.unscanned())
            {
                white.set(occupied.get());
                unscanned.set(u64::MAX);
            }
            page.pending.set(page.format.idle_pending());
            page.is_volatile.set(false);
        }
    }
}
