//! One thread's cursors: the runs of free slots from which it allocates.

use core::cell::{Cell, UnsafeCell};
use core::ops::{AddAssign, SubAssign};
use core::ptr::NonNull;

use super::type_map::TypeMap;
use super::{Format, PageRef, Pool};
use crate::Error;
use crate::bits::{WORD, lowest};
use crate::directory::{Address, Directory, Stamp};
use crate::gc::RawHandle;
use crate::regions::poison;

/// A run counts as allocated from its start, so it is kept short.
const RUN_BYTES: usize = 4 << 10;

/// Buffers that grow after their object's birth are noticed only at the end of its run.
const RUN_WITH_BUFFERS: usize = 16;

/// A count of objects and of the bytes in their slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub objects: usize,
    pub bytes: usize,
}

impl Tally {
    pub fn of(objects: usize, format: &Format) -> Self {
        Self { objects, bytes: objects * format.slot_bytes() }
    }

    /// The bytes with the stamps included.
    pub fn footprint(self) -> usize {
        self.bytes + self.objects * size_of::<Stamp>()
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = Self { objects: self.objects + other.objects, bytes: self.bytes + other.bytes };
    }
}

impl SubAssign for Tally {
    fn sub_assign(&mut self, other: Self) {
        *self = Self { objects: self.objects - other.objects, bytes: self.bytes - other.bytes };
    }
}

/// A place in a page that only this cursor allocates from. It only moves forward, so it hands out
/// each slot at most once per opening.
#[derive(Clone, Copy)]
#[repr(C)]
struct Cursor {
    /// The slots of the run that are left, as bits of its bitmap word.
    free: u64,
    /// The handle, address and stamp of the word's first slot.
    handle: RawHandle,
    address: Address,
    stamp: NonNull<Cell<Stamp>>,
    page: Option<PageRef>,
    /// The slot after the run.
    end: usize,
    /// The slots of the run whose buffers are yet to be measured again.
    unaudited: u64,
    /// The bytes of the buffers that they were born with.
    born_with: usize,
}

impl Default for Cursor {
    fn default() -> Self {
        Self {
            free: 0,
            handle: RawHandle(0),
            address: Address { topology: NonNull::dangling(), payload: NonNull::dangling() },
            stamp: NonNull::dangling(),
            page: None,
            end: 0,
            unaudited: 0,
            born_with: 0,
        }
    }
}

impl Cursor {
    fn word(&self) -> usize {
        self.handle.slot() / WORD
    }

    /// Moves on to the page's next run, if it has one.
    fn advance(&mut self) -> Option<Tally> {
        let page = self.page?;
        let by_size = (RUN_BYTES >> page.format.footprint().ilog2()).max(1);
        let span = by_size.min(if page.format.kind.owns_buffers { RUN_WITH_BUFFERS } else { WORD });
        while self.end < page.capacity {
            let (word, start) = (self.end / WORD, self.end / WORD * WORD);
            let free = page.free_in(word) & !lowest(self.end - start);
            if free == 0 {
                self.end = start + WORD;
                continue;
            }
            let limit = WORD.min(free.trailing_zeros() as usize + span);
            let run = free & lowest(limit);
            page.occupied()[word].update(|occupied| occupied | run);
            *self = Self {
                free: run,
                handle: RawHandle::new(page.number.get(), start, self.handle.generation()),
                address: page.address(start),
                stamp: NonNull::from(&page.stamps()[start..]).cast(),
                page: self.page,
                end: start + limit,
                unaudited: run,
                born_with: 0,
            };
            return Some(Tally::of(run.count_ones() as usize, &page.format));
        }
        None
    }

    fn unused(&self) -> Tally {
        self.page
            .map(|page| Tally::of(self.free.count_ones() as usize, &page.format))
            .unwrap_or_default()
    }
}

/// A slot that is occupied but holds nothing. It must be filled or abandoned before a collection.
#[derive(Clone, Copy)]
pub(crate) struct Vacancy {
    pub handle: RawHandle,
    pub address: Address,
    stamp: NonNull<Cell<Stamp>>,
}

impl Vacancy {
    /// Lets other objects hold the handle already.
    ///
    /// # Safety
    ///
    /// The slot must still be vacant.
    #[inline(always)]
    pub unsafe fn announce(self) {
        // SAFETY: a page with an occupied slot stays.
        unsafe { self.stamp.as_ref() }.set(Stamp::unborn(self.handle));
    }

    /// Makes the handle resolve.
    ///
    /// # Safety
    ///
    /// An object of the page's type must have been written to the slot.
    #[inline(always)]
    pub unsafe fn publish(self) {
        // SAFETY: a page with an occupied slot stays.
        unsafe { self.stamp.as_ref() }.set(Stamp::live(self.handle));
    }

    /// Frees the slot for a later opening, and gives what it counted for.
    ///
    /// # Safety
    ///
    /// The slot must still be vacant, and be from this directory.
    pub unsafe fn abandon(self, directory: &Directory) -> Tally {
        let entry = directory.entry(self.handle.page());
        let page =
            entry.as_ref().and_then(PageRef::of).expect("a page with an occupied slot stays");
        let slot = self.handle.slot();
        page.stamps()[slot].set(Stamp::FREE);
        page.occupied()[slot / WORD].update(|occupied| occupied & !(1 << (slot % WORD)));
        Tally::of(1, &page.format)
    }
}

/// The objects of a finished run, which may have grown since they were born.
pub(crate) struct FinishedRun {
    pub page: PageRef,
    pub word: usize,
    pub slots: u64,
    pub born_with: usize,
}

/// A cursor for each format.
///
/// No method runs foreign code, so no borrow of the cursors outlives a call.
pub(crate) struct Allocator {
    cursors: UnsafeCell<TypeMap<Cursor>>,
}

impl Allocator {
    pub const RUN_BYTES: usize = RUN_BYTES;

    pub const fn new() -> Self {
        Self { cursors: UnsafeCell::new(TypeMap::EMPTY) }
    }

    #[inline(always)]
    fn with<R>(&self, action: impl FnOnce(&mut TypeMap<Cursor>) -> R) -> R {
        // SAFETY: the type's invariant: no other borrow is live, and `action` makes none.
        action(unsafe { &mut *self.cursors.get() })
    }

    /// Takes the next slot of the format's run, if there is one.
    #[inline(always)]
    pub fn take(&self, format: &Format) -> Option<Vacancy> {
        // SAFETY: the type's invariant: no other borrow is live.
        let cursor = unsafe { &mut *self.cursors.get() }.get(format.key)?;
        let index = core::num::NonZero::new(cursor.free)?.trailing_zeros() as usize;
        cursor.free &= cursor.free - 1;
        // SAFETY: a run's bits are slots of its page, and a key with several slots has one stride.
        let (address, stamp) =
            unsafe { (cursor.address.step(index, format.strides), cursor.stamp.add(index)) };
        poison::lift(address.topology, format.strides.topology);
        poison::lift(address.payload, format.strides.payload);
        Some(Vacancy { handle: RawHandle(cursor.handle.0 + index as u64), address, stamp })
    }

    /// Starts the next run in the format's page. `None` means that it takes another page.
    pub fn advance(&self, format: &Format) -> Option<Tally> {
        self.with(|cursors| {
            let cursor = cursors.get(format.key)?;
            if cursor.free == 0 { cursor.advance() } else { Some(Tally::default()) }
        })
    }

    /// Opens another page for a format whose run is used up, and starts a run there.
    ///
    /// # Safety
    ///
    /// `pool` and its `directory` must be the same on each call, and outlive the allocator's use.
    pub unsafe fn open_page(
        &self,
        format: &Format,
        pool: &mut Pool,
        directory: &Directory,
    ) -> Result<Tally, Error> {
        self.with(|cursors| {
            // SAFETY: the caller's promise.
            let cursor = unsafe { cursors.get_or_insert(format.key, &mut pool.memory) }?;
            // SAFETY: the caller's promise.
            let page = unsafe { pool.lend(*format, directory) }?;
            page.payload_buffers.set(None);
            let handle = RawHandle::new(page.number.get(), 0, directory.open(page.number.get()));
            *cursor = Cursor { handle, page: Some(page), ..Cursor::default() };
            Ok(cursor.advance().expect("a page on offer has a free slot"))
        })
    }

    /// Notes that the latest object of a format was born with buffers of `bytes`.
    #[inline]
    pub fn note_buffers(&self, format: &Format, bytes: usize) {
        self.with(|cursors| {
            if let Some(cursor) = cursors.get(format.key) {
                cursor.born_with = cursor.born_with.saturating_add(bytes);
            }
        });
    }

    /// Gives the format's latest run, once.
    pub fn finish_run(&self, format: &Format) -> Option<FinishedRun> {
        self.with(|cursors| {
            let cursor = cursors.get(format.key)?;
            let slots = core::mem::take(&mut cursor.unaudited);
            Some(FinishedRun {
                page: cursor.page?,
                word: cursor.word(),
                slots,
                born_with: cursor.born_with,
            })
        })
    }

    /// The slots that runs have been counted for and have not handed out.
    pub fn unused(&self) -> Tally {
        let mut unused = Tally::default();
        self.with(|cursors| cursors.iter().for_each(|(_, cursor)| unused += cursor.unused()));
        unused
    }

    /// Lets go of every page, and gives the slots that were unused.
    pub fn retire(&self) -> Tally {
        let unused = self.unused();
        self.with(|cursors| {
            for cursor in cursors.values_mut().map(core::mem::take) {
                if let Some(page) = cursor.page {
                    page.occupied()[cursor.word()].update(|occupied| occupied & !cursor.free);
                }
            }
        });
        unused
    }

    /// The block of the table, and each cursor's page, word and unused slots, for the verifier.
    #[cfg(feature = "alloc")]
    pub fn internals(
        &mut self,
    ) -> (Option<crate::regions::Block>, impl Iterator<Item = (PageRef, usize, u64)>) {
        let cursors = &*self.cursors.get_mut();
        let run = |(_, cursor): (_, &Cursor)| Some((cursor.page?, cursor.word(), cursor.free));
        (cursors.block(), cursors.iter().filter_map(run))
    }
}
