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
    len: Cell<usize>,
    /// The pages with an object that can change without passing the barrier.
    volatile: Cell<Option<PageRef>>,
}

impl Worklist {
    /// The write barrier: has the object scanned again, if it has been scanned already.
    ///
    /// # Safety
    ///
    /// `entry` must be that of a page of this heap which has such a slot, and the heap must not be
    /// shared.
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

    /// The barrier of a shared heap. It calls `locked` with what must be done under the heap's lock.
    ///
    /// # Safety
    ///
    /// `entry` must be that of a page of this heap which has such a slot.
    #[cfg(feature = "threads")]
    #[inline(always)]
    pub unsafe fn record_shared(&self, entry: &Entry, slot: usize, locked: impl FnOnce(&dyn Fn())) {
        use core::sync::atomic::AtomicU64;
        use core::sync::atomic::Ordering::Relaxed;

        // The handshake orders all of this before the next marking.
        // SAFETY: the page has a bit for each slot. Between pauses, only this call uses these words.
        unsafe {
            let unscanned = AtomicU64::from_ptr(entry.unscanned.add(slot / WORD).cast().as_ptr());
            if unscanned.load(Relaxed) >> (slot % WORD) & 1 == 0 {
                core::hint::cold_path();
                unscanned.fetch_or(1 << (slot % WORD), Relaxed);
                let page = PageRef::of_unchecked(entry);
                if AtomicU64::from_ptr(page.pending.as_ptr()).fetch_or(1 << (slot / WORD), Relaxed)
                    == 0
                {
                    locked(&|| self.enqueue(page));
                }
            }
        }
    }

    /// The barrier for an object that has not been resolved yet.
    ///
    /// # Safety
    ///
    /// No other thread may be using the heap.
    pub unsafe fn record_handle(&self, handle: RawHandle, directory: &Directory) {
        // SAFETY: recording changes no entry, and the handle has resolved to a slot of this one.
        unsafe {
            directory.resolve(handle, false).inspect(|entry| self.record(entry, handle.slot()))
        };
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
        if handle.generation() != entry.generation.get() && !unsafe { stamp.read() }.matches(handle)
        {
            return;
        }
        // No branch on the bit itself: in a graph with sharing it cannot be predicted.
        let was_white = white.get() >> (slot % WORD) & 1;
        white.set(white.get() & !(1 << (slot % WORD)));
        self.add(page, was_white << (slot / WORD));
    }

    /// Notes that these bitmap `words` of the page have pending objects.
    #[inline(always)]
    pub(super) fn add(&self, page: PageRef, words: u64) {
        let pending = page.pending.replace(page.pending.get() | words);
        if pending == 0 && words != 0 {
            self.enqueue(page);
        }
    }

    #[inline(always)]
    fn enqueue(&self, page: PageRef) {
        page.next_queued.set(None);
        self.len.update(|len| len + 1);
        match (self.first.get(), self.last.replace(Some(page))) {
            (Some(_), Some(last)) => last.next_queued.set(Some(page)),
            _ => self.first.set(Some(page)),
        }
    }

    /// The next page, and its words with pending objects.
    #[inline]
    pub(super) fn pop(&self) -> Option<(PageRef, u64)> {
        let page = self.first.get()?;
        self.first.set(page.next_queued.get());
        self.len.update(|len| len - 1);
        Some((page, page.pending.take()))
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len.get()
    }

    /// Has all of the page's marked objects scanned in every collection up to the next full one.
    pub(super) fn distrust(&self, page: PageRef) {
        if !page.is_volatile.replace(true) {
            page.next_volatile.set(self.volatile.replace(Some(page)));
        }
    }

    fn volatile_pages(&self) -> impl Iterator<Item = PageRef> {
        core::iter::successors(self.volatile.get(), |page| page.next_volatile.get())
    }

    /// Moves all the pages to a new list.
    #[cfg(feature = "std")]
    pub(super) fn take(&self) -> Self {
        Self {
            first: self.first.take().into(),
            last: self.last.take().into(),
            len: self.len.take().into(),
            volatile: self.volatile.take().into(),
        }
    }

    /// Takes over all the pages of `other`.
    #[cfg(feature = "std")]
    pub(super) fn absorb(&self, other: Self) {
        core::iter::from_fn(|| other.pop()).for_each(|(page, words)| self.add(page, words));
        // `successors` reads a link before it yields its page.
        other
            .volatile_pages()
            .for_each(|page| page.next_volatile.set(self.volatile.replace(Some(page))));
    }

    pub(super) fn record_volatile_pages(&self) {
        for page in self.volatile_pages() {
            page.unscanned().iter().for_each(|unscanned| unscanned.set(u64::MAX));
            self.add(page, lowest(page.words()));
        }
    }

    /// Forgets all that is known of these pages, which must be all there are: every object is white.
    pub(super) fn start_afresh(&self, pages: impl Iterator<Item = PageRef>) {
        self.first.set(None);
        self.len.set(0);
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
