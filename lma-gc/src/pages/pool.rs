//! The owner of a heap's pages.

use super::format::Key;
use super::type_map::{TypeMap, Vacant};
use super::{Format, Geometry, PageList, PageRef};
use crate::Error;
use crate::directory::Directory;
use crate::gc::MAX_SLOTS;
use crate::regions::{LARGEST_REGION, Memory, Shortage};

/// The pages of a format start small, so that a rare type costs little, and double as they fill.
const SMALLEST_PAGE: usize = 1 << 10;

/// The larger a page, the more objects the marker finds in it at once. So the slots of this many
/// fill a region, with room left for their headers and bitmaps, unless that takes too many slots.
const FEWEST_PAGES_PER_REGION: usize = 4;
const SLOTS_OF_A_REGION: usize = LARGEST_REGION - LARGEST_REGION / 40;

/// A new page takes at most this share of the room that is left, so that all types get some.
const PAGES_PER_ROOM: usize = 16;

/// Which objects a collection may free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Those that have been allocated since the last collection.
    Young,
    Full,
}

#[derive(Clone, Copy)]
struct Class {
    /// Pages with free slots, which no allocator has.
    available: PageList,
    /// The size of the latest new page.
    page_bytes: usize,
}

impl Vacant for Class {
    const VACANT: Self = Self { available: PageList::EMPTY, page_bytes: 0 };
}

/// Owns the memory, and with it the pages in the one directory that is passed to its methods.
pub(crate) struct Pool {
    pub memory: Memory,
    classes: TypeMap<Class, 0>,
    /// The pages that have been lent since the last sweep: the only ones with young objects.
    opened: PageList,
    /// Pages with dead objects that are yet to be dropped.
    pub doomed: PageList,
    /// Pages without objects. They stay until nobody can be checking a stale handle against them.
    emptied: PageList,
    /// The bytes of all slots, whether free or not.
    slot_bytes: usize,
    pub packed_pages: usize,
}

impl Pool {
    pub fn new(memory: Memory) -> Self {
        Self {
            memory,
            classes: TypeMap::new(&TypeMap::<_, 0>::UNUSED),
            opened: PageList::EMPTY,
            doomed: PageList::EMPTY,
            emptied: PageList::EMPTY,
            slot_bytes: 0,
            packed_pages: 0,
        }
    }

    pub fn slot_bytes(&self) -> usize {
        self.slot_bytes
    }

    /// How many formats have been allocated.
    pub fn formats(&self) -> usize {
        self.classes.len()
    }

    /// Gives a page with free slots, which nobody else gets before the next sweep.
    ///
    /// # Safety
    ///
    /// `directory` must be the pool's own, and must not be used once the pool has been dropped.
    pub unsafe fn lend(&mut self, format: Format, directory: &Directory) -> Result<PageRef, Error> {
        // SAFETY: the caller's promise.
        unsafe { self.find_page(format, directory) }.inspect(|&page| {
            page.lent.set(true);
            self.opened.push(page);
        })
    }

    /// # Safety
    ///
    /// As for [`lend`](Self::lend).
    unsafe fn find_page(
        &mut self,
        format: Format,
        directory: &Directory,
    ) -> Result<PageRef, Error> {
        // SAFETY: the map and the memory live and die together.
        let class = unsafe { self.classes.get_or_insert(format.key, &mut self.memory) }?;
        if let Some(page) = class.available.pop() {
            return Ok(page);
        }
        format.check_limits()?;
        // SAFETY: the caller's promise.
        unsafe { directory.provide_number(&mut self.memory) }?;
        let most_slots = format.footprint().saturating_mul(MAX_SLOTS);
        let pages = SLOTS_OF_A_REGION.div_ceil(most_slots).max(FEWEST_PAGES_PER_REGION);
        class.page_bytes = (2 * class.page_bytes).clamp(SMALLEST_PAGE, SLOTS_OF_A_REGION / pages);
        let bytes = class.page_bytes.min(SMALLEST_PAGE.max(self.memory.room() / PAGES_PER_ROOM));
        let mut capacity = match format.key.class {
            Key::LARGE => 1,
            _ => (bytes / format.footprint()).clamp(1, MAX_SLOTS),
        };
        let page = loop {
            match self.reserve(Geometry { format, capacity, packed: false }) {
                Err(Shortage::NoRoom(_)) if capacity > 1 => capacity /= 2,
                outcome => break outcome?,
            }
        };
        // SAFETY: a number is ready, and every stamp of the page says that its slot is free.
        unsafe { directory.install(page.entry(), &page.number) };
        Ok(page)
    }

    /// Makes a page without a number, which must be installed or must replace another.
    pub fn reserve(&mut self, geometry: Geometry) -> Result<PageRef, Shortage> {
        assert!((1..=MAX_SLOTS).contains(&geometry.capacity));
        let block = self.memory.take(geometry.block_bytes())?;
        self.slot_bytes += geometry.capacity * geometry.format.slot_bytes();
        self.packed_pages += usize::from(geometry.packed);
        // SAFETY: the block has the size asked for.
        Ok(unsafe { PageRef::create(block, geometry) })
    }

    /// # Safety
    ///
    /// Nothing may follow a pointer to the page again.
    unsafe fn free(&mut self, page: PageRef) {
        self.slot_bytes -= page.capacity * page.format.slot_bytes();
        self.packed_pages -= usize::from(page.packed);
        // SAFETY: the caller's promise.
        unsafe { self.memory.give_back(page.block) };
    }

    /// Gives the number of `old` to `new`, which has its objects now.
    ///
    /// # Safety
    ///
    /// `directory` must be the pool's own, and nobody may be looking a page up. Every list that may
    /// lead to `old` must be made anew before it is followed.
    pub unsafe fn replace(&mut self, old: PageRef, new: PageRef, directory: &Directory) {
        // SAFETY: the caller's promise.
        unsafe {
            directory.replace(old.number.get(), new.entry());
            self.free(old);
        }
    }

    /// Makes the lists of available pages anew. No page may be unswept, doomed or emptied.
    pub fn relist(&mut self, directory: &Directory) {
        self.classes.values_mut().for_each(|class| class.available = PageList::EMPTY);
        for page in PageRef::all(directory).rev().filter(|page| !page.lent.get()) {
            self.offer(page, page.count_occupied(), directory);
        }
    }

    fn offer(&mut self, page: PageRef, live: usize, directory: &Directory) {
        if live < page.capacity && !page.packed && directory.can_open(page.number.get()) {
            self.classes.get(page.format.key).expect("a page has a class").available.push(page);
        }
    }

    /// Whether the next loan of such a page needs no memory.
    pub fn has_available(&mut self, format: &Format) -> bool {
        self.classes.get(format.key).is_some_and(|class| class.available.first().is_some())
    }

    /// Gives the pages that may have young objects, for a sweep. No allocator may have one.
    pub fn recall_young(&mut self) -> PageList {
        // A format that was busy once need not get large pages for ever.
        self.classes.values_mut().for_each(|class| class.page_bytes /= 2);
        core::mem::replace(&mut self.opened, PageList::EMPTY)
    }

    /// Takes all pages off their lists, for a sweep. No allocator may have one, and none may be
    /// doomed or emptied.
    pub fn recall_all(&mut self) {
        self.recall_young();
        self.classes.values_mut().for_each(|class| class.available = PageList::EMPTY);
    }

    /// Takes back a swept page with `live` objects, to free it or to offer its free slots.
    ///
    /// # Safety
    ///
    /// `directory` must be the pool's own. No list or allocator may point to the page, and it must
    /// have no object left to drop if `live` is zero.
    pub unsafe fn take_back(&mut self, page: PageRef, live: usize, directory: &Directory) {
        if live == 0 {
            self.emptied.push(page);
        } else {
            self.offer(page, live, directory);
        }
    }

    pub fn has_emptied(&self) -> bool {
        self.emptied.first().is_some()
    }

    /// Frees the emptied pages and the outgrown page tables.
    ///
    /// # Safety
    ///
    /// `directory` must be the pool's own, and nobody may be looking a page up.
    pub unsafe fn release_unused(&mut self, directory: &Directory) {
        // SAFETY: the caller's promise, and each page has left the only list that it was on.
        unsafe {
            while let Some(page) = self.emptied.pop() {
                directory.vacate(page.number.get());
                self.free(page);
            }
            directory.free_outgrown(&mut self.memory);
            // Otherwise the table may come to pin a region in the middle of a buffer.
            directory.move_table(&mut self.memory, Memory::take_before);
        }
    }

    /// The block of the table of classes and the pages on offer, for the verifier.
    #[cfg(feature = "alloc")]
    pub fn internals(
        &self,
    ) -> (Option<crate::regions::Block>, impl Iterator<Item = (Key, PageList)>) {
        (self.classes.block(), self.classes.iter().map(|(key, class)| (key, class.available)))
    }
}
