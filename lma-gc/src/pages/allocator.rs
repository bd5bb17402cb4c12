//! One thread's cursors: the runs of free slots from which it allocates.

use core::cell::{Cell, UnsafeCell};
use core::ops::{AddAssign, SubAssign};
use core::ptr::NonNull;

use super::format::Key;
use super::type_map::{TypeMap, Vacant};
use super::{Format, PageRef, Pool};
use crate::Error;
use crate::bits::{WORD, count, lowest};
use crate::directory::{Address, Directory, Life, Stamp, Token};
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

/// What an allocator has handed out and not yet told the collector of.
#[derive(Clone, Copy, Default)]
pub(crate) struct Debt {
    pub slots: Tally,
    pub buffer_bytes: usize,
}

impl Debt {
    #[inline]
    pub fn bytes(self) -> usize {
        self.slots.footprint().saturating_add(self.buffer_bytes)
    }
}

/// A place in a page that only this cursor allocates from. It only moves forward, so it hands out
/// each slot at most once per opening.
#[derive(Clone, Copy)]
#[repr(C)]
struct Cursor {
    /// With the class, this tells the format.
    token: Token,
    class: u32,
    /// What the slots of this opening are stamped with.
    generation: Stamp,
    /// The slots of the run that are left, as bits of its bitmap word.
    free: u64,
    /// The handle, address and stamp of the word's first slot.
    handle: RawHandle,
    address: Address,
    stamp: NonNull<Stamp>,
    page: Option<PageRef>,
    /// The slot after the run, and the most slots that a run may cover.
    end: usize,
    span: usize,
    /// The slots of the run whose buffers are yet to be measured again.
    unaudited: u64,
    /// The bytes of the buffers that they were born with.
    born_with: usize,
}

impl Vacant for Cursor {
    const VACANT: Self = Self {
        token: Token::NONE,
        class: 0,
        generation: Stamp::FREE,
        free: 0,
        handle: RawHandle(0),
        address: Address::DANGLING,
        stamp: NonNull::dangling(),
        page: None,
        end: 0,
        span: 0,
        unaudited: 0,
        born_with: 0,
    };
}

impl Cursor {
    fn word(&self) -> usize {
        self.handle.slot() / WORD
    }

    /// # Safety
    ///
    /// This must be the cursor of `format`.
    #[inline(always)]
    unsafe fn take(&mut self, format: &Format) -> Option<Vacancy> {
        let index = core::num::NonZero::new(self.free)?.trailing_zeros() as usize;
        self.free &= self.free - 1;
        // SAFETY: a run's bits are slots of its page, and a key with several slots has one stride.
        let (address, stamp) =
            unsafe { (self.address.step(index, format.strides), self.stamp.add(index)) };
        poison::lift(address.topology, format.strides.topology);
        poison::lift(address.payload, format.strides.payload);
        let handle = RawHandle(self.handle.0 + index as u64);
        Some(Vacancy { handle, address, stamp, generation: self.generation })
    }

    /// Moves on to the next word, if this run was a whole word and that one is all free, as it is
    /// in a new page.
    #[inline(always)]
    fn advance_by_a_word(&mut self, format: &Format) -> bool {
        let word = self.word() + 1;
        let is_whole = self.free == 0 && self.span == WORD && self.end == word * WORD;
        let has_word = |page: &PageRef| {
            is_whole && self.end + WORD <= page.capacity && page.occupied()[word].get() == 0
        };
        let Some(page) = self.page.filter(has_word) else { return false };
        page.occupy(word, u64::MAX);
        (self.free, self.end, self.handle.0) =
            (u64::MAX, self.end + WORD, self.handle.0 + WORD as u64);
        // SAFETY: the page has those slots.
        (self.address, self.stamp) =
            unsafe { (self.address.step(WORD, format.strides), self.stamp.add(WORD)) };
        true
    }

    /// Moves on to the page's next run, if it has one.
    #[inline]
    fn advance(&mut self) -> Option<Tally> {
        let page = self.page?;
        while self.end < page.capacity {
            let (word, start) = (self.end / WORD, self.end / WORD * WORD);
            let free = page.free_in(word) & !lowest(self.end - start);
            if free == 0 {
                self.end = start + WORD;
                continue;
            }
            let limit = WORD.min(free.trailing_zeros() as usize + self.span);
            let run = free & lowest(limit);
            page.occupy(word, run);
            self.handle = RawHandle::new(page.number.get(), start, self.handle.generation());
            self.address = page.address(start);
            self.stamp = NonNull::from(&page.stamps()[start..]).cast();
            (self.free, self.end, self.unaudited, self.born_with) = (run, start + limit, run, 0);
            return Some(Tally::of(count(run), &page.format));
        }
        None
    }

    fn unused(&self) -> Tally {
        self.page.map(|page| Tally::of(count(self.free), &page.format)).unwrap_or_default()
    }
}

/// A slot that is occupied but holds nothing. It must be filled or abandoned before a collection.
#[derive(Clone, Copy)]
pub(crate) struct Vacancy {
    pub handle: RawHandle,
    pub address: Address,
    stamp: NonNull<Stamp>,
    generation: Stamp,
}

impl Vacancy {
    /// Lets other objects hold the handle already.
    ///
    /// # Safety
    ///
    /// The slot must still be vacant, and `shared` must be true if its heap is.
    #[inline(always)]
    pub unsafe fn announce(self, shared: bool) {
        // SAFETY: a page with an occupied slot stays.
        unsafe { Stamp::new(self.handle, Life::Unborn).store(self.stamp, shared) };
    }

    /// Makes the handle resolve.
    ///
    /// # Safety
    ///
    /// An object of the page's type must have been written to the slot, and `shared` must be true
    /// if its heap is.
    #[inline(always)]
    pub unsafe fn publish(self, shared: bool) {
        // SAFETY: a page with an occupied slot stays.
        unsafe { self.generation.store(self.stamp, shared) };
    }

    /// Frees the slot for a later opening, and gives what it counted for.
    ///
    /// # Safety
    ///
    /// The slot must still be vacant, and be from this directory.
    pub unsafe fn abandon(self, directory: &Directory) -> Tally {
        let page = PageRef::numbered(self.handle.page(), directory)
            .expect("a page with an occupied slot stays");
        let slot = self.handle.slot();
        // SAFETY: a page with an occupied slot stays.
        unsafe { Stamp::FREE.store(self.stamp, true) };
        directory.bereave(page.number.get());
        page.vacate(slot / WORD, 1 << (slot % WORD));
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

type Cursors = TypeMap<Cursor, 8>;

/// A cursor for each format.
///
/// No method runs foreign code, so no borrow of the cursors outlives a call.
pub(crate) struct Allocator {
    cursors: UnsafeCell<Cursors>,
    debt: Cell<Debt>,
    /// The bytes of debt that the collector need not hear of at once.
    pub credit: Cell<usize>,
}

impl Allocator {
    pub const RUN_BYTES: usize = RUN_BYTES;

    pub fn new() -> Self {
        Self {
            cursors: UnsafeCell::new(Cursors::new(&Cursors::UNUSED)),
            debt: Cell::default(),
            credit: Cell::new(0),
        }
    }

    #[inline(always)]
    fn with<R>(&self, action: impl FnOnce(&mut Cursors) -> R) -> R {
        // SAFETY: the type's invariant: no other borrow is live, and `action` makes none.
        action(unsafe { &mut *self.cursors.get() })
    }

    /// Takes the next slot of the format's run, if there is one and it is quick to find.
    #[inline(always)]
    pub fn take_quickly(&self, format: &Format) -> Option<Vacancy> {
        // SAFETY: the borrow ends here, and the cursor is the format's.
        unsafe {
            // Two copies of `take`, so that the first has constant offsets.
            match (*self.cursors.get()).guess_in_front(format.key) {
                Some(mut front) if front.as_ref().token.proves(format.token) => {
                    front.as_mut().take(format)
                }
                _ => self.guess(format)?.as_mut().take(format),
            }
        }
    }

    /// Starts the format's next run, if that is quick to do and within the allocator's credit.
    #[inline(always)]
    pub fn refill_quickly(&self, format: &Format) -> bool {
        // SAFETY: the borrow ends here.
        let advance =
            |mut cursor: NonNull<Cursor>| unsafe { cursor.as_mut() }.advance_by_a_word(format);
        let has_credit =
            self.debt.get().bytes().saturating_add(WORD * format.footprint()) < self.credit.get();
        let advanced = has_credit && self.guess(format).is_some_and(advance);
        if advanced {
            self.owe(Tally::of(WORD, format), 0);
        }
        advanced
    }

    /// The format's cursor, if it is in the first place to look.
    #[inline(always)]
    fn guess(&self, format: &Format) -> Option<NonNull<Cursor>> {
        let is_ours = |cursor: &NonNull<Cursor>| {
            // SAFETY: it is a bucket's. A vacant cursor has no token, so it is only read.
            let Cursor { token, class, .. } = *unsafe { cursor.as_ref() };
            token.proves(format.token)
                && (format.key.class == Key::SIZED || class == format.key.class)
        };
        // SAFETY: the type's invariant: no other borrow is live.
        let cursors = unsafe { &mut *self.cursors.get() };
        cursors
            .guess_in_front(format.key)
            .filter(is_ours)
            .or_else(|| Some(cursors.guess(format.key)).filter(is_ours))
    }

    /// Takes the next slot of the format's page. `None` means that it takes another page.
    #[inline]
    pub fn take(&self, format: &Format) -> Option<Vacancy> {
        self.with(|cursors| {
            let mut cursor = cursors.get(format.key)?;
            if cursor.free == 0 {
                self.owe(cursor.advance()?, 0);
                cursor = cursors.promote(format.key)?;
            }
            // SAFETY: the cursor is the format's.
            unsafe { cursor.take(format) }
        })
    }

    #[inline]
    fn owe(&self, slots: Tally, buffer_bytes: usize) {
        let mut debt = self.debt.get();
        debt.slots += slots;
        debt.buffer_bytes = debt.buffer_bytes.saturating_add(buffer_bytes);
        self.debt.set(debt);
    }

    /// Whether it is time to tell the collector of the debt.
    #[inline]
    pub fn is_overdrawn(&self) -> bool {
        self.debt.get().bytes() >= self.credit.get()
    }

    /// Gives the debt and forgets it.
    pub fn take_debt(&self) -> Debt {
        self.debt.take()
    }

    /// Opens another page for a format whose run is used up.
    ///
    /// # Safety
    ///
    /// `pool` and its `directory` must be the same on each call, and outlive the allocator's use.
    pub unsafe fn open_page(
        &self,
        format: &Format,
        pool: &mut Pool,
        directory: &Directory,
    ) -> Result<(), Error> {
        self.with(|cursors| {
            // SAFETY: the caller's promise.
            let cursor = unsafe { cursors.get_or_insert(format.key, &mut pool.memory) }?;
            // SAFETY: the caller's promise.
            let page = unsafe { pool.lend(*format, directory) }?;
            page.payload_buffers.set(None);
            let handle = RawHandle::new(page.number.get(), 0, directory.open(page.number.get()));
            let (token, class, generation) =
                (format.token, format.key.class, Stamp::new(handle, Life::Live));
            let longest = if format.kind.owns_buffers { RUN_WITH_BUFFERS } else { WORD };
            let span = (RUN_BYTES / format.footprint()).clamp(1, longest);
            *cursor = Cursor {
                token,
                class,
                generation,
                handle,
                span,
                page: Some(page),
                ..Cursor::VACANT
            };
            Ok(())
        })
    }

    /// Notes that the latest object of a format was born with buffers of `bytes`.
    #[inline]
    pub fn note_buffers(&self, format: &Format, bytes: usize) {
        self.owe(Tally::default(), bytes);
        self.with(|cursors| {
            if let Some(cursor) = cursors.get(format.key) {
                cursor.born_with = cursor.born_with.saturating_add(bytes);
            }
        });
    }

    /// Gives the format's latest run once, when it is used up.
    pub fn finish_run(&self, format: &Format) -> Option<FinishedRun> {
        self.with(|cursors| {
            let cursor = cursors.get(format.key).filter(|cursor| cursor.free == 0)?;
            let slots = core::mem::take(&mut cursor.unaudited);
            let born_with = core::mem::take(&mut cursor.born_with);
            Some(FinishedRun { page: cursor.page?, word: cursor.word(), slots, born_with })
        })
    }

    /// The bytes of the slots in its pages that it has not come to yet, or more.
    #[cfg(feature = "threads")]
    pub fn bytes_ahead(&self) -> usize {
        let ahead = |cursor: &Cursor| {
            cursor.page.map_or(0, |page| {
                page.capacity.saturating_sub(cursor.end) * page.format.footprint()
            })
        };
        self.with(|cursors| cursors.iter().map(|(_, cursor)| ahead(cursor)).sum())
    }

    /// Frees the table of a retired allocator.
    ///
    /// # Safety
    ///
    /// `pool` must be the one that it has used.
    #[cfg(feature = "threads")]
    pub unsafe fn dissolve(&self, pool: &mut Pool) {
        let cursors =
            self.with(|cursors| core::mem::replace(cursors, Cursors::new(&Cursors::UNUSED)));
        // SAFETY: the caller's promise.
        unsafe { cursors.free(&mut pool.memory) };
    }

    /// The slots that runs have been counted for and have not handed out.
    pub fn unused(&self) -> Tally {
        let mut unused = Tally::default();
        self.with(|cursors| cursors.iter().for_each(|(_, cursor)| unused += cursor.unused()));
        unused
    }

    /// Gives up the rest of each run, so that every occupied slot holds an object, and gives what
    /// that was. It keeps its pages, and comes back to those slots.
    pub fn suspend(&self) -> Tally {
        let unused = self.unused();
        self.with(|cursors| {
            for cursor in cursors.values_mut().filter(|cursor| cursor.free != 0) {
                cursor.page.inspect(|page| page.vacate(cursor.word(), cursor.free));
                cursor.end = cursor.word() * WORD + cursor.free.trailing_zeros() as usize;
                cursor.free = 0;
            }
        });
        unused
    }

    /// Lets go of every page, and gives the slots that were unused.
    pub fn retire(&self) -> Tally {
        let unused = self.suspend();
        self.with(|cursors| cursors.values_mut().for_each(|cursor| *cursor = Cursor::VACANT));
        unused
    }

    /// The block of the table, and each cursor's page, word and unused slots, for the verifier.
    #[cfg(feature = "alloc")]
    pub fn internals(
        &self,
    ) -> (Option<crate::regions::Block>, alloc::vec::Vec<(PageRef, usize, u64)>) {
        let run = |(_, cursor): (_, &Cursor)| Some((cursor.page?, cursor.word(), cursor.free));
        self.with(|cursors| (cursors.block(), cursors.iter().filter_map(run).collect()))
    }
}
