//! The inner loops that mark objects, given their handles.
//!
//! Any 64 bits are tolerated as a handle: at worst they keep a live object alive. Every white slot
//! must hold an object.

use core::cell::Cell;
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::Worklist;
use super::prefetch::prefetch;
use crate::bits::WORD;
use crate::directory::{Directory, Entry, Stamp};
use crate::gc::RawHandle;
use crate::pages::{Found, PageRef};

/// Handles are taken this many at a time, which gives the stamps that they need time to arrive.
const SHADED_AT_ONCE: usize = 256;

/// A handle whose page has its slot number, and finds objects by that.
#[derive(Clone, Copy)]
struct Target<'a> {
    handle: RawHandle,
    entry: &'a Entry,
}

impl<'a> Target<'a> {
    #[inline(always)]
    fn of(handle: RawHandle, entries: &'a [Entry]) -> Option<Self> {
        let entry = entries.get(handle.page()).filter(|entry| entry.has(handle.slot()))?;
        Some(Self { handle, entry })
    }

    #[inline(always)]
    fn page(self) -> PageRef {
        // SAFETY: an entry with a slot has a page.
        unsafe { PageRef::of_unchecked(self.entry) }
    }

    #[inline(always)]
    fn word(self) -> usize {
        self.handle.slot() / WORD
    }

    #[inline(always)]
    fn bit(self) -> u64 {
        1 << (self.handle.slot() % WORD)
    }

    #[inline(always)]
    fn white(self) -> &'a Cell<u64> {
        // SAFETY: the page has a bit for each slot.
        unsafe { self.entry.white.add(self.word()).as_ref() }
    }

    #[inline(always)]
    fn is_white(self) -> bool {
        self.white().get() & self.bit() != 0
    }

    #[inline(always)]
    fn stamp(self) -> NonNull<Stamp> {
        // SAFETY: the page has a stamp for each slot.
        unsafe { self.entry.stamps.add(self.handle.slot()) }
    }

    /// If a handle from the latest opening is stale, its slot is still free and not white. So it
    /// needs no look at its stamp, which would be a cache miss.
    #[inline(always)]
    fn is_latest(self) -> bool {
        self.handle.generation() == self.entry.opening.get().generation()
    }

    #[inline(always)]
    fn is_stamped(self) -> bool {
        // SAFETY: stamps are initialised, and no other thread writes them during a marking.
        unsafe { self.stamp().read() }.names(self.handle)
    }

    /// Whether a white object in the slot would be the handle's own.
    #[inline(always)]
    fn is_named(self) -> bool {
        self.is_latest() || self.is_stamped()
    }
}

impl Worklist {
    /// Marks objects, and has those scanned that were white. It does not touch them.
    pub(super) fn shade_all(
        &self,
        handles: &[RawHandle],
        entries: &[Entry],
        directory: &Directory,
    ) {
        for some in handles.chunks(SHADED_AT_ONCE) {
            // Slices are often filled with one object, such as a language's nil.
            if let [first, second, ..] = some
                && first == second
            {
                self.shade_some(some.chunk_by(RawHandle::eq).map(|run| run[0]), entries, directory);
            } else {
                self.shade_some(some.iter().copied(), entries, directory);
            }
        }
    }

    /// Takes up to [`SHADED_AT_ONCE`] handles. Nothing in it branches on a white bit: in a graph
    /// with sharing that cannot be predicted.
    #[inline(never)]
    fn shade_some(
        &self,
        handles: impl Iterator<Item = RawHandle>,
        entries: &[Entry],
        directory: &Directory,
    ) {
        let (mut doubtful, mut len) = ([MaybeUninit::uninit(); SHADED_AT_ONCE], 0);
        for handle in handles {
            match Target::of(handle, entries) {
                Some(target) if target.is_latest() => self.mark(target),
                Some(target) => {
                    let at_hand = NonNull::from(target.entry).cast();
                    let stamp = select_unpredictable(target.is_white(), target.stamp(), at_hand);
                    prefetch(stamp.as_ptr().cast());
                    doubtful[len].write(target);
                    len += usize::from(target.is_white());
                }
                None => self.shade_slowly(handle, directory),
            }
        }
        // SAFETY: that many have been written.
        let doubtful = unsafe { doubtful[..len].assume_init_ref() }.iter();
        doubtful.filter(|target| target.is_stamped()).for_each(|&target| self.mark(target));
    }

    #[inline(always)]
    fn mark(&self, target: Target<'_>) {
        let (page, was_white) = (target.page(), u64::from(target.is_white()));
        target.white().update(|white| white & !target.bit());
        self.add(page, was_white << target.word());
    }

    /// Like `shade_all`, for one object.
    #[inline(always)]
    pub(super) fn shade(&self, handle: RawHandle, entries: &[Entry], directory: &Directory) {
        match Target::of(handle, entries) {
            Some(target) if target.is_named() => self.mark(target),
            Some(_) => {}
            None => self.shade_slowly(handle, directory),
        }
    }

    /// Like `shade`, but hands over a small white object for the caller to scan, with its topology.
    #[inline(always)]
    pub(super) fn claim(
        &self,
        handle: RawHandle,
        entries: &[Entry],
        directory: &Directory,
    ) -> Option<(PageRef, NonNull<u8>)> {
        // A page of one slot may have cards.
        let claimable = |target: &Target<'_>| {
            target.entry.has(1)
                && target.is_white()
                && target.is_named()
                && target.page().format.kind.scan.is_some()
        };
        let Some(target @ Target { entry, .. }) = Target::of(handle, entries).filter(claimable)
        else {
            self.shade(handle, entries, directory);
            return None;
        };
        target.white().update(|white| white & !target.bit());
        // SAFETY: the page has a bit and a topology for each slot.
        unsafe {
            entry.unscanned.add(target.word()).as_ref().update(|bits| bits & !target.bit());
            Some((target.page(), entry.first.topology.add(handle.slot() * entry.stride as usize)))
        }
    }

    #[cold]
    #[inline(never)]
    fn shade_slowly(&self, handle: RawHandle, directory: &Directory) {
        if let Some(found) = Found::of(handle, directory).filter(|found| found.is_white()) {
            self.shade_found(found);
        }
    }

    /// Marks an object that is white.
    pub(super) fn shade_found(&self, Found { page, position, .. }: Found) {
        page.white()[position / WORD].update(|white| white & !(1 << (position % WORD)));
        self.add(page, 1 << (position / WORD));
    }
}
