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
//!
//! All of these go by *position*, which is the slot number of a handle unless the page is packed.

use core::any::TypeId;
use core::cell::Cell;
use core::ops::Deref;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicU32, AtomicUsize};

use lma_layout::Column;

use super::geometry::{BITMAPS, Geometry};
use crate::Object;
use crate::bits::{WORD, count, lowest};
use crate::directory::{Address, Directory, Entry, IN_USE, Life, Opening, Stamp};
use crate::gc::RawHandle;
use crate::regions::{Block, poison};

/// The header of a page. What the marker changes comes last, next to the `white` bitmap.
#[repr(C)]
pub(crate) struct Page {
    pub geometry: Geometry,
    pub block: Block,
    first: Address,
    /// The bytes of buffers in the payload column, unless that has changed since it was measured.
    pub payload_buffers: Cell<Option<usize>>,
    pub number: Cell<u32>,
    /// About how often it has been searched while packed.
    pub lookups: AtomicU32,
    /// What the geometry says of cards, which takes too long to work out for each store.
    card_words: usize,
    pub card_shift: u32,
    /// No card before this word of them is set.
    pub first_card_word: AtomicUsize,
    /// Whether an allocator has had it since it was last swept.
    pub lent: Cell<bool>,
    /// Whether an object of it is on loan. An evacuation sets this before it looks.
    pub pinned: Cell<bool>,
    /// Whether it has proved too busy to be packed.
    pub stays_plain: Cell<bool>,
    /// Whether any thread may scan its objects. Parallel marking sets this before it looks.
    #[cfg(feature = "std")]
    pub scans_anywhere: Cell<bool>,
    /// The type that C knows its objects by, once C has asked.
    #[cfg(feature = "capi")]
    pub schema: core::sync::atomic::AtomicPtr<crate::types::Schema>,
    /// The link of the [`PageList`] that the page is on.
    next: Cell<Option<PageRef>>,
    /// Its places in the marker's sets of pages to scan again.
    pub watched: [Membership; 2],
    /// The link of the marker's queue.
    pub next_queued: Cell<Option<PageRef>>,
    /// A shared heap uses `pending` and the bitmaps as atomics, which 32-bit x86 aligns further.
    align: [WordAligned; 0],
    /// One bit for each bitmap word that may have a pending object.
    pub pending: Cell<u64>,
}

#[repr(align(8))]
struct WordAligned;

#[derive(Default)]
pub(crate) struct Membership {
    pub is_member: Cell<bool>,
    pub next: Cell<Option<PageRef>>,
}

impl Deref for Page {
    type Target = Geometry;

    #[inline(always)]
    fn deref(&self) -> &Geometry {
        &self.geometry
    }
}

/// A pointer to a page. Nobody keeps one past the page's release, so it can be followed.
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

impl PageRef {
    /// Makes a page of free slots, without a number.
    ///
    /// # Safety
    ///
    /// The page takes over `block`, which must have the geometry's `block_bytes`. Its capacity must
    /// be in `1..=MAX_SLOTS`. If it is packed, each slot number must be set before it is used.
    pub(super) unsafe fn create(block: Block, geometry: Geometry) -> Self {
        let align = |at: NonNull<u8>, column| {
            let padding = at.addr().get().wrapping_neg() & (geometry.column_align(column) - 1);
            // SAFETY: `block_bytes` allows for the most padding that a column can need.
            unsafe { at.add(padding) }
        };
        let (page, Geometry { format, capacity, .. }) = (Self(block.start.cast()), geometry);
        // SAFETY: the block is aligned and has room for each part, in this order.
        unsafe {
            let topology = align(block.start.add(geometry.side_bytes()), Column::Topology);
            let payload = align(topology.add(capacity * format.strides.topology), Column::Payload);
            poison::apply(topology, block.len - topology.offset_from_unsigned(block.start));
            page.0.write(Page {
                geometry,
                block,
                first: Address { topology, payload },
                payload_buffers: Cell::new(None),
                number: Cell::new(0),
                lookups: AtomicU32::new(0),
                card_words: geometry.card_words(),
                card_shift: geometry.card_shift(),
                first_card_word: AtomicUsize::new(usize::MAX),
                lent: Cell::new(false),
                pinned: Cell::new(false),
                stays_plain: Cell::new(false),
                #[cfg(feature = "std")]
                scans_anywhere: Cell::new(false),
                #[cfg(feature = "capi")]
                schema: format.kind.schema.map_or(core::ptr::null_mut(), NonNull::as_ptr).into(),
                next: Cell::new(None),
                watched: Default::default(),
                next_queued: Cell::new(None),
                align: [],
                pending: Cell::new(format.idle_pending()),
            });
            page.bitmap_start(0).write_bytes(0, BITMAPS * page.words());
            page.bitmap_start(1).write_bytes(0xff, page.words());
            page.bitmap_start(BITMAPS).cast::<Stamp>().write_bytes(0xff, capacity);
            page.annex::<usize>().write_bytes(0, page.card_words);
        }
        page
    }

    /// What the directory is to say of the page, but for its opening.
    #[inline]
    pub fn entry(self) -> Entry {
        Entry {
            token: self.format.token,
            first: self.first,
            stamps: self.bitmap_start(BITMAPS).cast(),
            white: self.bitmap_start(0).cast(),
            unscanned: self.bitmap_start(1).cast(),
            capacity: if self.packed { 0 } else { self.capacity as u32 },
            stride: self.format.strides.topology as u32,
            opening: Cell::new(Opening::NONE),
            link: IN_USE,
        }
    }

    /// The page that an entry describes.
    ///
    /// # Safety
    ///
    /// The entry must not be vacant.
    #[inline(always)]
    pub unsafe fn of_unchecked(entry: &Entry) -> Self {
        // SAFETY: entries come from `entry`, and there the first bitmap follows the header.
        Self(unsafe { entry.white.cast::<Page>().sub(1) })
    }

    /// The page with this number, if there is one.
    #[inline]
    pub fn numbered(number: usize, directory: &Directory) -> Option<Self> {
        // SAFETY: entries come from `entry`, and there the first bitmap follows the header.
        directory.white(number).map(|white| Self(unsafe { white.cast::<Page>().sub(1) }))
    }

    /// The pages whose numbers exist now, as they are when their turn comes.
    pub fn all(directory: &Directory) -> impl DoubleEndedIterator<Item = Self> {
        (0..directory.len()).filter_map(|number| Self::numbered(number, directory))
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

    /// The stamp at `position`, which another thread may be writing.
    #[inline]
    pub fn stamp(self, position: usize) -> Stamp {
        // SAFETY: stamps are published atomically in a shared heap.
        unsafe { Stamp::load(NonNull::from(&self.stamps()[position]).cast(), true) }
    }

    /// The handle and life of the object at `position`, as its stamp has them.
    #[inline]
    pub fn occupant(self, position: usize) -> Option<(RawHandle, Life)> {
        let (generation, life) = self.stamp(position).occupant()?;
        Some((RawHandle::new(self.number.get(), self.slot_at(position), generation), life))
    }

    #[inline]
    fn annex<T>(self) -> NonNull<T> {
        // SAFETY: the annex lies within the block.
        unsafe { self.0.byte_add(self.annex_offset()).cast() }
    }

    /// The slot number at each position of a packed page, which rise.
    #[inline]
    fn slot_numbers(&self) -> Option<&[u16]> {
        // SAFETY: they were all set when the page was filled.
        self.packed
            .then(|| unsafe { NonNull::slice_from_raw_parts(self.annex(), self.capacity).as_ref() })
    }

    #[inline]
    pub fn slot_at(self, position: usize) -> usize {
        self.slot_numbers().map_or(position, |slots| slots[position].into())
    }

    #[inline]
    pub fn position_of(self, slot: usize) -> Option<usize> {
        match self.slot_numbers() {
            Some(slots) => slots.binary_search(&(slot as u16)).ok(),
            None => (slot < self.capacity).then_some(slot),
        }
    }

    /// # Safety
    ///
    /// The page must be new, and have such a position.
    pub unsafe fn set_slot_at(self, position: usize, slot: usize) {
        if self.packed {
            // SAFETY: the annex has a number for each position, and nobody is reading it yet.
            unsafe { self.annex().add(position).write(slot as u16) };
        }
    }

    /// One bit for each card of a large slice that is to be scanned. Other pages have none.
    #[inline]
    pub fn cards(&self) -> &[AtomicUsize] {
        // SAFETY: `create` initialised that many words, and they are only ever used as atomics.
        unsafe { NonNull::slice_from_raw_parts(self.annex(), self.card_words).as_ref() }
    }

    /// The free slots among those of one bitmap word.
    #[inline]
    pub fn free_in(self, word: usize) -> u64 {
        !self.occupied()[word].get() & lowest(self.capacity - word * WORD)
    }

    /// The marked objects among those of one bitmap word.
    #[inline(always)]
    pub fn marked_in(self, word: usize) -> u64 {
        self.occupied()[word].get() & !self.white()[word].get()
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
    pub fn address(self, position: usize) -> Address {
        assert!(position < self.capacity);
        // SAFETY: the page has that position.
        unsafe { self.first.step(position, self.format.strides) }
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

    #[cfg(feature = "alloc")]
    pub fn iter(self) -> impl Iterator<Item = PageRef> {
        core::iter::successors(self.0, |page| page.next.get())
    }
}
