//! The objects that await a scan. Between collections, these are what the barrier has recorded.

use core::cell::Cell;
use core::ops::Range;
#[cfg(feature = "threads")]
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::bits::{WORD, lowest};
use crate::directory::Entry;
use crate::pages::PageRef;

/// The pages with pending objects. It is linked through their headers, so it cannot overflow.
///
/// A page in it stays until a marking has emptied it, because only then is anything swept. What is
/// added after that has a marked object.
#[derive(Default)]
pub(crate) struct Worklist {
    /// First in, first out, which gives each page time to gather many objects.
    first: Cell<Option<PageRef>>,
    last: Cell<Option<PageRef>>,
    len: Cell<usize>,
    /// The first page of each set of those to scan again.
    watched: [Cell<Option<PageRef>>; 2],
}

/// Why a page is to be scanned again.
#[derive(Clone, Copy)]
pub(super) enum Watch {
    /// It has an object that can change without passing the barrier. So each marking up to the next
    /// full one scans it, and so does the last step of one in slices.
    Volatile,
    /// It has an ephemeron whose key was undecided, or an object on loan, in the marking under way.
    Waiting,
}

impl Worklist {
    /// The write barrier: has the object scanned again, if it has been scanned already.
    ///
    /// # Safety
    ///
    /// `entry` must be that of a page of this heap which has such a slot, and no other thread may
    /// be using the heap.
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

    /// The barrier of a shared heap. It calls `locked` with what must be done under the heap's
    /// lock.
    ///
    /// # Safety
    ///
    /// `entry` must be that of a page of this heap which has such a slot.
    #[cfg(feature = "threads")]
    #[inline(always)]
    pub unsafe fn record_shared(&self, entry: &Entry, slot: usize, locked: impl FnOnce(&dyn Fn())) {
        // The handshake orders all of this before the next marking.
        // SAFETY: the caller's promise. Between pauses, `pending` is only used atomically too.
        unsafe {
            if !Self::is_recorded(entry, slot) {
                core::hint::cold_path();
                shared_unscanned(entry, slot).fetch_or(1 << (slot % WORD), Relaxed);
                let page = PageRef::of_unchecked(entry);
                if AtomicU64::from_ptr(page.pending.as_ptr()).fetch_or(1 << (slot / WORD), Relaxed)
                    == 0
                {
                    locked(&|| self.enqueue(page));
                }
            }
        }
    }

    /// Whether the barrier has nothing to do for the object, in any kind of heap.
    ///
    /// # Safety
    ///
    /// `entry` must be that of a page of this heap which has such a slot.
    #[cfg(feature = "threads")]
    #[inline(always)]
    pub unsafe fn is_recorded(entry: &Entry, slot: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { shared_unscanned(entry, slot) }.load(Relaxed) >> (slot % WORD) & 1 == 1
    }

    /// The barrier for some `elements` of a large slice, as far as it needs no lock. Tells whether
    /// the page has to be [woken](Self::wake).
    #[inline]
    pub fn record_cards(page: PageRef, elements: Range<usize>) -> bool {
        const BITS: usize = usize::BITS as usize;
        let (cards, shift, mut is_new) = (page.cards(), page.card_shift, false);
        let Some(last) = elements.clone().next_back() else { return false };
        for card in elements.start >> shift..(last >> shift) + 1 {
            if cards[card / BITS].load(Relaxed) >> (card % BITS) & 1 == 0 {
                cards[card / BITS].fetch_or(1 << (card % BITS), Relaxed);
                if page.first_card_word.load(Relaxed) > card / BITS {
                    is_new |= page.first_card_word.fetch_min(card / BITS, Relaxed) == usize::MAX;
                }
            }
        }
        is_new
    }

    /// Queues the page of a large slice whose first card has been set. It needs the heap's lock.
    pub fn wake(&self, page: PageRef) {
        core::cfg_select! {
            feature = "threads" => {
                // SAFETY: between pauses, the word is only ever used atomically in a shared heap.
                if unsafe { AtomicU64::from_ptr(page.pending.as_ptr()) }.fetch_or(1, Relaxed) == 0 {
                    self.enqueue(page);
                }
            }
            _ => { self.add(page, 1) }
        }
    }

    /// Notes that these bitmap `words` of the page have pending objects.
    #[inline(always)]
    pub(super) fn add(&self, page: PageRef, words: u64) {
        let pending = page.pending.replace(page.pending.get() | words);
        if pending == 0 && words != 0 {
            self.enqueue(page);
        }
    }

    /// Puts the page of a large slice back at the front.
    pub(super) fn resume(&self, page: PageRef) {
        if page.pending.replace(1) == 0 {
            page.next_queued.set(self.first.replace(Some(page)));
            if self.len.replace(self.len.get() + 1) == 0 {
                self.last.set(Some(page));
            }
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

    /// Puts a page in a set of those to scan again.
    pub(super) fn watch(&self, why: Watch, page: PageRef) {
        let place = &page.watched[why as usize];
        if !place.is_member.replace(true) {
            place.next.set(self.watched[why as usize].replace(Some(page)));
        }
    }

    fn watched(&self, why: Watch) -> impl Iterator<Item = PageRef> {
        // `successors` reads a link before it yields its page.
        core::iter::successors(self.watched[why as usize].get(), move |page| {
            page.watched[why as usize].next.get()
        })
    }

    /// Makes all the marked objects in a set of pages pending, and tells whether there are such
    /// pages.
    pub(super) fn record_watched(&self, why: Watch) -> bool {
        let pages = self.watched(why).inspect(|&page| {
            page.unscanned().iter().for_each(|unscanned| unscanned.set(u64::MAX));
            self.add(page, lowest(page.words()));
        });
        pages.count() > 0
    }

    pub(super) fn unwatch(&self, why: Watch) {
        self.watched(why).for_each(|page| page.watched[why as usize].is_member.set(false));
        self.watched[why as usize].set(None);
    }

    /// Empties the sets without touching their pages, each of which must then be whitened.
    pub fn forget_watched(&self) {
        self.watched.iter().for_each(|first| first.set(None));
    }

    /// Forgets all marks in a page. It may stay in the queue, where it now has nothing pending.
    pub fn whiten(&self, page: PageRef) {
        for ((occupied, white), unscanned) in
            page.occupied().iter().zip(page.white()).zip(page.unscanned())
        {
            white.set(occupied.get());
            unscanned.set(u64::MAX);
        }
        page.watched.iter().for_each(|place| place.is_member.set(false));
    }

    /// Makes the queue and the sets anew from what the headers of all `pages` say.
    pub fn relink(&self, pages: impl Iterator<Item = PageRef>) {
        self.take();
        for page in pages.filter(|page| page.format.kind.scan.is_some()) {
            self.add(page, page.pending.take());
            for why in [Watch::Volatile, Watch::Waiting] {
                if page.watched[why as usize].is_member.take() {
                    self.watch(why, page);
                }
            }
        }
    }

    /// Moves all the pages to a new list.
    pub(super) fn take(&self) -> Self {
        Self {
            first: self.first.take().into(),
            last: self.last.take().into(),
            len: self.len.take().into(),
            watched: self.watched.each_ref().map(|first| first.take().into()),
        }
    }

    /// Takes over all the pages of `other`.
    #[cfg(feature = "std")]
    pub(super) fn absorb(&self, other: Self) {
        core::iter::from_fn(|| other.pop()).for_each(|(page, words)| self.add(page, words));
        for why in [Watch::Volatile, Watch::Waiting] {
            for page in other.watched(why) {
                page.watched[why as usize].is_member.set(false);
                self.watch(why, page);
            }
        }
    }
}

/// # Safety
///
/// `entry` must be that of a page which has such a slot.
#[cfg(feature = "threads")]
#[inline(always)]
unsafe fn shared_unscanned(entry: &Entry, slot: usize) -> &AtomicU64 {
    // SAFETY: the page has a bit for each slot. Between pauses, threads that share it use these
    // words only through here.
    unsafe { AtomicU64::from_ptr(entry.unscanned.add(slot / WORD).cast().as_ptr()) }
}
