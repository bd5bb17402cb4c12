//! One page: a header, three bitmaps, the stamps and two columns, in one block.
//!
//! | `occupied` | `white` | stamp | The slot is |
//! |---|---|---|---|
//! | 0 | 0 | free | free |
//! | 1 | 1 | free or unborn | in an allocator's run; never while collecting |
//! | 1 | 1 | live | live, and not marked: young, or not yet reached by a full marking |
//! | 1 | 0 | live | live and marked |
//! | 0 | 1 | free | dead but not yet dropped; only in a page on the doomed list |
//!
//! `unscanned` is clear only for a marked object that has been scanned and not recorded since. A
//! marked object with that bit set is *pending*.

use core::any::TypeId;
use core::cell::Cell;
use core::ops::Deref;
use core::ptr::NonNull;

use lma_layout::Column;

use super::Format;
use crate::Object;
use crate::bits::{WORD, count, lowest};
use crate::directory::{Address, Directory, Entry, Stamp};
use crate::gc::RawHandle;
use crate::regions::{ALIGN, Block, Memory, poison};

/// The header of a page. What the marker changes comes last, next to the `white` bitmap.
#[repr(C)]
pub(crate) struct Page {
    pub format: Format,
    pub capacity: usize,
    pub block: Block,
    first: Address,
    pub number: Cell<u32>,
    /// The bytes of buffers in the payload column, unless that has changed since it was measured.
    pub payload_buffers: Cell<Option<usize>>,
    /// Whether any thread may scan its objects. Parallel marking sets this before it looks.
    #[cfg(feature = "std")]
    pub scans_anywhere: Cell<bool>,
    /// The link of the [`PageList`] that the page is on.
    next: Cell<Option<PageRef>>,
    /// Whether it is on the marker's list of pages that can change unseen, and its link there.
    pub is_volatile: Cell<bool>,
    pub next_volatile: Cell<Option<PageRef>>,
    /// The link of the marker's queue.
    pub next_queued: Cell<Option<PageRef>>,
    /// One bit for each bitmap word that may have a pending object.
    pub pending: Cell<u64>,
}

/// A pointer to a page. Nobody keeps one past [`release`](Self::release), so it can be followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PageRef(NonNull<Page>);

impl Deref for PageRef {
    type Target = Page;

    #[inline(always)]
    fn deref(&self) -> &Page {
        // SAFETY: the type's invariant: the page has not been released.
        unsafe { self.0.as_ref() }
    }
}

const BITMAPS: usize = 3;

/// The bytes before the first column.
fn side_bytes(capacity: usize) -> usize {
    size_of::<Page>() + BITMAPS * capacity.div_ceil(WORD) * 8 + capacity * size_of::<Stamp>()
}

fn column_align(format: &Format, column: Column) -> usize {
    format.kind.descriptor.column(column).align().max(ALIGN)
}

impl PageRef {
    /// The size of a block with room for `capacity` slots, wherever it starts.
    pub fn block_bytes(format: &Format, capacity: usize) -> usize {
        let column = |column, stride: usize| {
            (capacity * stride).next_multiple_of(ALIGN) + column_align(format, column) - ALIGN
        };
        side_bytes(capacity).next_multiple_of(ALIGN)
            + column(Column::Topology, format.strides.topology)
            + column(Column::Payload, format.strides.payload)
    }

    /// Makes a page of free slots and enters it in the directory.
    ///
    /// # Safety
    ///
    /// The page takes over `block`, which must have `block_bytes` for a `capacity` in
    /// `1..=MAX_SLOTS`. The directory must have a number ready, and must not outlive the block.
    pub unsafe fn create(
        block: Block,
        format: Format,
        capacity: usize,
        directory: &Directory,
    ) -> Self {
        let align = |at: NonNull<u8>, column| {
            let padding = at.addr().get().wrapping_neg() % column_align(&format, column);
            // SAFETY: `block_bytes` allows for the most padding that a column can need.
            unsafe { at.add(padding) }
        };
        let page = Self(block.start.cast());
        // SAFETY: the block is aligned and has room for each part, in this order. The bitmaps and
        // stamps say that every slot is free, which is what the directory is told.
        unsafe {
            let topology = align(block.start.add(side_bytes(capacity)), Column::Topology);
            let payload = align(topology.add(capacity * format.strides.topology), Column::Payload);
            let first = Address { topology, payload };
            poison::apply(topology, block.len - topology.offset_from_unsigned(block.start));
            page.0.write(Page {
                format,
                capacity,
                block,
                first,
                number: Cell::new(0),
                payload_buffers: Cell::new(None),
                #[cfg(feature = "std")]
                scans_anywhere: Cell::new(false),
                next: Cell::new(None),
                next_queued: Cell::new(None),
                is_volatile: Cell::new(false),
                next_volatile: Cell::new(None),
                pending: Cell::new(format.idle_pending()),
            });
            page.bitmap_start(0).write_bytes(0, BITMAPS * page.words());
            page.bitmap_start(1).write_bytes(0xff, page.words());
            page.bitmap_start(BITMAPS).cast::<Stamp>().write_bytes(0xff, capacity);
            let entry = Entry {
                token: format.token,
                first,
                stamps: page.bitmap_start(BITMAPS).cast(),
                white: page.bitmap_start(0).cast(),
                unscanned: page.bitmap_start(1).cast(),
                capacity: capacity as u32,
                stride: format.strides.topology as u32,
                generation: Cell::new(0),
                next_vacant: 0,
            };
            directory.install(entry, &page.number);
        }
        page
    }

    /// Makes every handle into the page stale and frees its block.
    ///
    /// # Safety
    ///
    /// The page must be from this directory and memory. No list or allocator may point to it, and
    /// nobody may be looking a page up.
    pub unsafe fn release(self, directory: &Directory, memory: &mut Memory) {
        // SAFETY: the caller's promise. The directory had the last pointer to it.
        unsafe {
            directory.vacate(self.number.get());
            memory.give_back(self.block);
        }
    }

    /// The page that an entry describes.
    ///
    /// # Safety
    ///
    /// The entry must not be vacant.
    #[inline(always)]
    pub unsafe fn of_unchecked(entry: &Entry) -> Self {
        // SAFETY: only `create` installs entries, and there the first bitmap follows the header.
        Self(unsafe { entry.white.cast::<Page>().sub(1) })
    }

    /// The page with this number, if there is one.
    pub fn numbered(number: usize, directory: &Directory) -> Option<Self> {
        // SAFETY: the entry is dropped at once, and has a slot.
        unsafe { directory.page(number, 0, true).map(|entry| Self::of_unchecked(entry)) }
    }

    /// The pages whose numbers exist now, as they are when their turn comes.
    pub fn all(directory: &Directory) -> impl DoubleEndedIterator<Item = Self> {
        (0..directory.len()).filter_map(|number| Self::numbered(number, directory))
    }

    #[inline(always)]
    pub fn words(self) -> usize {
        self.capacity.div_ceil(WORD)
    }

    #[inline(always)]
    fn bitmap_start(self, index: usize) -> NonNull<u64> {
        // SAFETY: the bitmaps follow the header, and the stamps follow them.
        unsafe { self.0.add(1).cast::<u64>().add(index * self.words()) }
    }

    #[inline(always)]
    fn bitmap(&self, index: usize) -> &[Cell<u64>] {
        // SAFETY: `create` initialised the words, and they are only ever used as cells.
        unsafe {
            NonNull::slice_from_raw_parts(self.bitmap_start(index).cast(), self.words()).as_ref()
        }
    }

    #[inline(always)]
    pub fn white(&self) -> &[Cell<u64>] {
        self.bitmap(0)
    }

    #[inline(always)]
    pub fn unscanned(&self) -> &[Cell<u64>] {
        self.bitmap(1)
    }

    #[inline(always)]
    pub fn occupied(&self) -> &[Cell<u64>] {
        self.bitmap(2)
    }

    #[inline(always)]
    pub fn stamps(&self) -> &[Cell<Stamp>] {
        // SAFETY: as for a bitmap.
        unsafe {
            NonNull::slice_from_raw_parts(self.bitmap_start(BITMAPS).cast(), self.capacity).as_ref()
        }
    }

    /// Whether its objects are `T`s.
    #[inline(always)]
    pub fn holds<T: Object + ?Sized>(self) -> bool {
        T::IS_ANY || self.format.key.type_id == TypeId::of::<T>()
    }

    /// The handle of the object in `slot`, if there is one.
    #[inline]
    pub fn handle(self, slot: usize) -> Option<RawHandle> {
        // SAFETY: stamps are published atomically in a shared heap.
        let stamp = unsafe { Stamp::load(NonNull::from(&self.stamps()[slot]).cast(), true) };
        Some(RawHandle::new(self.number.get(), slot, stamp.generation()?))
    }

    /// The free slots among those of one bitmap word.
    #[inline]
    pub fn free_in(self, word: usize) -> u64 {
        !self.occupied()[word].get() & lowest(self.capacity - word * WORD)
    }

    /// Makes free `slots` of one bitmap word occupied and white.
    #[inline]
    pub fn occupy(self, word: usize, slots: u64) {
        self.occupied()[word].update(|occupied| occupied | slots);
        self.white()[word].update(|white| white | slots);
    }

    /// Frees `slots` of one bitmap word that never came to hold objects.
    pub fn vacate(self, word: usize, slots: u64) {
        self.occupied()[word].update(|occupied| occupied & !slots);
        self.white()[word].update(|white| white & !slots);
    }

    pub fn count_occupied(self) -> usize {
        self.occupied().iter().map(|word| count(word.get())).sum()
    }

    #[inline(always)]
    pub fn address(self, slot: usize) -> Address {
        assert!(slot < self.capacity);
        // SAFETY: the page has that slot.
        unsafe { self.first.step(slot, self.format.strides) }
    }
}

/// A stack of pages, linked through their headers. A page is on one list at most.
#[derive(Clone, Copy)]
pub(crate) struct PageList(Option<PageRef>);

impl PageList {
    pub const EMPTY: Self = Self(None);

    pub fn push(&mut self, page: PageRef) {
        page.next.set(self.0.replace(page));
    }

    pub fn pop(&mut self) -> Option<PageRef> {
        self.0.inspect(|page| self.0 = page.next.take())
    }

    pub fn first(self) -> Option<PageRef> {
        self.0
    }

    pub fn iter(self) -> impl Iterator<Item = PageRef> {
        core::iter::successors(self.0, |page| page.next.get())
    }
}
