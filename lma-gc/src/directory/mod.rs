//! The page table, and the one check that carries memory safety.
//!
//! Each slot has a *stamp*:
//!
//! | Stamp | The slot |
//! |---|---|
//! | `g`, below 2^30 | holds a live object of the page's type and generation `g` |
//! | `g` with the top bit set | is being initialised, and its handle is already known |
//! | `g` with both top bits set | holds an object that only a finalizer may read |
//! | -1 | is free, handed to an allocator, or dead and perhaps not yet dropped |
//!
//! A handle resolves only if its generation, which is unsigned, equals the stamp. A page number
//! takes a new generation each time it is opened for allocation, and hands out each slot at most
//! once per opening, so no handle is ever issued twice.

mod entry;
mod obituaries;

use core::cell::Cell;
use core::ptr::{self, NonNull};

pub use self::entry::{Address, Strides};
pub(crate) use self::entry::{Entry, IN_USE, Life, Opening, Stamp, Token};
use self::entry::{MAX_GENERATION, UNSWEPT};
pub(crate) use self::obituaries::{Obituaries, Site};
use crate::Error;
use crate::gc::{MAX_PAGES, RawHandle};
use crate::regions::{Block, Memory};
use crate::sync::Published;

/// Maps page numbers to pages. Number zero never has one.
///
/// Any thread of the heap may look a page up at any time, and passes `shared` if there can be
/// others. All changes are made by the one that has the pool: a page appears by the stores to its
/// `link` and `capacity`, and a larger table by the store to `len`. Pages and outgrown tables go
/// only while nobody looks.
pub(crate) struct Directory {
    entries: Cell<*mut Entry>,
    len: Cell<usize>,
    /// The block of the entries. Each such block ends with the one before it, if that still exists.
    block: Cell<Option<Block>>,
    first_vacant: Cell<u32>,
    first_generation: u32,
    last_generation: u32,
    pub obituaries: Obituaries,
}

impl Directory {
    pub fn new(heap_id: usize, generation_bits: u32) -> Self {
        // Steps of the golden ratio keep the starts of a process's heaps as far apart as can be, so
        // that a handle from one almost surely fails in another.
        let start = (heap_id as u32).wrapping_mul(0x9e37_79b9);
        Self {
            entries: Cell::new(ptr::dangling_mut()),
            len: Cell::new(0),
            block: Cell::new(None),
            first_vacant: Cell::new(0),
            first_generation: (u64::from(start) >> (33 - generation_bits)) as u32,
            last_generation: MAX_GENERATION.min((1 << generation_bits) - 1),
            obituaries: Obituaries::default(),
        }
    }

    /// One more than the highest page number.
    pub fn len(&self) -> usize {
        // SAFETY: it is published atomically.
        unsafe { usize::load(self.len.as_ptr(), true) }
    }

    /// Where the entry with this number lies, if there is one.
    ///
    /// # Safety
    ///
    /// `shared` must be true if the heap is.
    #[inline(always)]
    unsafe fn place(&self, number: usize, shared: bool) -> Option<*mut Entry> {
        // SAFETY: the entries are at least as new as `len`.
        unsafe {
            (number < usize::load(self.len.as_ptr(), shared))
                .then(|| Published::load(self.entries.as_ptr(), shared).add(number))
        }
    }

    #[inline]
    fn link(&self, number: usize) -> Option<(*mut Entry, u32)> {
        // SAFETY: links are published atomically.
        unsafe {
            self.place(number, true).map(|entry| (entry, u32::load(&raw mut (*entry).link, true)))
        }
    }

    /// The first bitmap of the page with this number, if there is one.
    #[inline]
    pub fn white(&self, number: usize) -> Option<NonNull<Cell<u64>>> {
        // SAFETY: the link has published the entry.
        self.link(number)
            .filter(|&(_, link)| link >= UNSWEPT)
            .map(|(entry, _)| unsafe { (*entry).white })
    }

    /// Whether the page's white objects are dead, though their stamps do not say so yet.
    #[inline]
    pub fn is_unswept(&self, number: usize) -> bool {
        self.link(number).is_some_and(|(_, link)| link == UNSWEPT)
    }

    /// The quick check: the page of the handle's object, if that is alive and lies at its slot
    /// number. Where it fails, the page's header has the last word.
    ///
    /// # Safety
    ///
    /// `shared` must be true if the heap is. This thread must not allocate or collect while it uses
    /// the result.
    #[inline(always)]
    pub unsafe fn resolve(&self, handle: RawHandle, shared: bool) -> Option<&Entry> {
        // SAFETY: of an entry with a capacity, only `opening`, which is a cell, changes before
        // the next pause. Its page has a stamp for each slot.
        unsafe {
            let entry = self.place(handle.page(), shared)?;
            if handle.slot() as u32 >= u32::load(&raw mut (*entry).capacity, shared) {
                return None;
            }
            Stamp::load((*entry).stamps.add(handle.slot()), shared).matches(handle).then(|| &*entry)
        }
    }

    /// Whether the handle is from its page's latest opening, in which nothing has died. That
    /// spares a look at its stamp, but a forged handle can pass, so it must not lead to an access.
    ///
    /// # Safety
    ///
    /// `shared` must be true if the heap is.
    #[inline(always)]
    pub unsafe fn vouches_for(&self, handle: RawHandle, shared: bool) -> bool {
        // SAFETY: the caller's promise, and openings are published atomically.
        unsafe {
            self.place(handle.page(), shared).is_some_and(|entry| {
                u32::load((&raw mut (*entry).opening).cast(), shared) == handle.generation()
            })
        }
    }
}

/// The calls of whoever has the pool.
impl Directory {
    /// All the entries at once.
    ///
    /// # Safety
    ///
    /// No page may come or go while the result is in use.
    pub unsafe fn entries(&self) -> &[Entry] {
        // SAFETY: that many have been initialised, and the caller keeps them from changing.
        unsafe { core::slice::from_raw_parts(self.entries.get(), self.len.get()) }
    }

    fn entry(&self, number: u32) -> *mut Entry {
        assert!((number as usize) < self.len.get());
        self.entries.get().wrapping_add(number as usize)
    }

    fn opening(&self, number: u32) -> Opening {
        // SAFETY: the entry exists, and only the caller changes it.
        unsafe { (*self.entry(number)).opening.get() }
    }

    fn set_opening(&self, number: u32, bits: u32) {
        // SAFETY: the entry exists, and others read this atomically.
        unsafe { u32::store((&raw mut (*self.entry(number)).opening).cast(), bits, true) };
    }

    /// Makes sure that [`install`](Self::install) has a number to give.
    ///
    /// # Safety
    ///
    /// `memory` must be the same on each call, and outlive every use of the directory.
    pub unsafe fn provide_number(&self, memory: &mut Memory) -> Result<(), Error> {
        if self.first_vacant.get() != 0 {
            return Ok(());
        }
        // SAFETY: nothing changes until the copy has been made.
        let old = unsafe { self.entries() };
        if old.len() == MAX_PAGES {
            return Err(Error::OutOfHandles);
        }
        // Growing by half leaves more of a tight quota than doubling would.
        let len = (old.len() + old.len() / 2).clamp(7, MAX_PAGES);
        let block = memory.take(len * size_of::<Entry>() + size_of::<Option<Block>>())?;
        let entries = block.start.cast::<Entry>();
        // SAFETY: the block is aligned, and has room for the entries and the link.
        unsafe {
            for number in 0..len {
                let fresh = || Entry::vacant(self.first_generation, ((number + 1) % len) as u32);
                entries.add(number).write(old.get(number).cloned().unwrap_or_else(fresh));
            }
            predecessor(block).write(self.block.replace(Some(block)));
            self.first_vacant.set(old.len().max(1) as u32);
            Published::store(self.entries.as_ptr(), entries.as_ptr(), true);
            usize::store(self.len.as_ptr(), len, true);
        }
        Ok(())
    }

    /// The block of the table, and then those that it has outgrown.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        // SAFETY: `provide_number` wrote the link of each.
        core::iter::successors(self.block.get(), |&block| unsafe { predecessor(block).read() })
    }

    /// # Safety
    ///
    /// `memory` must be that of the tables, and nobody may be looking a page up.
    pub unsafe fn free_outgrown(&self, memory: &mut Memory) {
        // SAFETY: the caller's promise, and `successors` reads a link before it yields its block.
        unsafe {
            self.blocks().skip(1).for_each(|block| memory.give_back(block));
            self.block.get().inspect(|&block| predecessor(block).write(None));
        }
    }

    /// Moves the table to the block of the same length that `choose` gives, if it gives one.
    ///
    /// # Safety
    ///
    /// As for [`free_outgrown`](Self::free_outgrown).
    pub unsafe fn move_table(
        &self,
        memory: &mut Memory,
        choose: impl FnOnce(&mut Memory, Block) -> Option<Block>,
    ) {
        let Some(old) = self.block.get() else { return };
        let Some(new) = choose(memory, old) else { return };
        // SAFETY: the blocks are distinct and equally long, and nobody is using the old one.
        unsafe {
            new.start.copy_from_nonoverlapping(old.start, old.len);
            memory.give_back(old);
        }
        self.entries.set(new.start.cast().as_ptr());
        self.block.set(Some(new));
    }

    /// Gives a page a number. The entry's `opening` is ignored.
    ///
    /// # Safety
    ///
    /// `provide_number` must have succeeded since the last call. Until the number is vacated, the
    /// entry must describe a page whose stamps are as the module says. `number` is told the page's
    /// number before anybody can find it.
    pub unsafe fn install(&self, page: Entry, number: &Cell<u32>) {
        number.set(self.first_vacant.get());
        let entry = self.entry(number.get());
        // SAFETY: of a vacant entry, others read only the capacity and the link.
        unsafe {
            self.first_vacant.set((*entry).link);
            ((*entry).token, (*entry).first, (*entry).stride) =
                (page.token, page.first, page.stride);
            ((*entry).stamps, (*entry).white, (*entry).unscanned) =
                (page.stamps, page.white, page.unscanned);
            u32::store(&raw mut (*entry).link, IN_USE, true);
            u32::store(&raw mut (*entry).capacity, page.capacity, true);
        }
    }

    /// Describes the page with this number anew, as swept. The entry's `opening` is ignored.
    ///
    /// # Safety
    ///
    /// Nobody may be looking a page up, and the entry must be as for [`install`](Self::install).
    pub unsafe fn replace(&self, number: u32, page: Entry) {
        let opening = Opening(self.opening(number).0 & !Opening::UNSWEPT).into();
        // SAFETY: the caller's promise.
        unsafe { self.entry(number).write(Entry { opening, ..page }) };
    }

    /// Sends all lookups the slow way until each page is swept, without touching a page.
    ///
    /// # Safety
    ///
    /// Nobody may be looking a page up.
    pub unsafe fn begin_sweep(&self) {
        // SAFETY: the caller's promise.
        let entries =
            unsafe { core::slice::from_raw_parts_mut(self.entries.get(), self.len.get()) };
        for entry in entries.iter_mut().filter(|entry| entry.link == IN_USE) {
            (entry.capacity, entry.link) = (0, UNSWEPT);
            entry.opening.get_mut().0 |= Opening::UNSWEPT;
        }
    }

    /// Whether the number has a generation left. If not, it retires when its page goes.
    pub fn can_open(&self, number: u32) -> bool {
        self.opening(number).generation() < self.last_generation
    }

    /// Starts the number's next generation.
    pub fn open(&self, number: u32) -> u32 {
        assert!(self.can_open(number), "generations never wrap");
        let generation = self.opening(number).generation() + 1;
        self.set_opening(number, generation);
        generation
    }

    /// Notes that a handle into the page no longer names a live object.
    #[inline]
    pub fn bereave(&self, number: u32) {
        self.set_opening(number, self.opening(number).0 | Opening::BEREFT);
    }

    /// Makes every handle into the page stale, and lets another page have its number.
    ///
    /// # Safety
    ///
    /// Nobody may be looking a page up.
    pub unsafe fn vacate(&self, number: u32) {
        let next_vacant = if self.can_open(number) { self.first_vacant.replace(number) } else { 0 };
        let vacant = Entry::vacant(self.opening(number).generation(), next_vacant);
        // SAFETY: the caller's promise.
        unsafe { self.entry(number).write(vacant) };
    }

    /// The head of the list of vacant numbers, for the verifier.
    #[cfg(feature = "alloc")]
    pub fn first_vacant(&self) -> u32 {
        self.first_vacant.get()
    }
}

/// Where a table's block keeps the one before it.
fn predecessor(block: Block) -> NonNull<Option<Block>> {
    // SAFETY: a table's block is longer than a link, and its end is aligned.
    unsafe { block.start.add(block.len).cast().sub(1) }
}
