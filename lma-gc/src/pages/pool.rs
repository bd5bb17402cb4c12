//! The owner of a heap's pages.

use super::format::Key;
use super::type_map::{TypeMap, Vacant};
use super::{Format, PageList, PageRef};
use crate::Error;
use crate::directory::Directory;
use crate::gc::MAX_SLOTS;
use crate::regions::{Memory, Shortage};

/// The pages of a format start small, so that a rare type costs little, and double as they fill.
const SMALLEST_PAGE: usize = 1 << 10;
const LARGEST_PAGE: usize = 128 << 10;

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
    classes: TypeMap<Class>,
    /// The pages that have been lent since the last sweep: the only ones with young objects.
    opened: PageList,
    /// Pages with dead objects that are yet to be dropped.
    pub doomed: PageList,
    /// Pages without objects. They stay until nobody can be checking a stale handle against them.
    emptied: PageList,
    /// The bytes of all slots, whether free or not.
    slot_bytes: usize,
}

impl Pool {
    pub fn new(memory: Memory) -> Self {
        Self {
            memory,
            classes: TypeMap::new(&TypeMap::UNUSED),
            opened: PageList::EMPTY,
            doomed: PageList::EMPTY,
            emptied: PageList::EMPTY,
            slot_bytes: 0,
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
        unsafe { self.find_page(format, directory) }.inspect(|&page| self.opened.push(page))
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
        class.page_bytes = (2 * class.page_bytes).clamp(SMALLEST_PAGE, LARGEST_PAGE);
        let bytes = class.page_bytes.min(SMALLEST_PAGE.max(self.memory.room() / PAGES_PER_ROOM));
        let mut capacity = match format.key.class {
            Key::LARGE => 1,
            _ => (bytes / format.footprint()).clamp(1, MAX_SLOTS),
        };
        let block = loop {
            match self.memory.take(PageRef::block_bytes(&format, capacity)) {
                Err(Shortage::NoRoom(_)) if capacity > 1 => capacity /= 2,
                outcome => break outcome?,
            }
        };
        self.slot_bytes += capacity * format.slot_bytes();
        // SAFETY: the block has the size asked for, and a number is ready.
        Ok(unsafe { PageRef::create(block, format, capacity, directory) })
    }

    /// Whether the next loan of such a page needs no memory.
    pub fn has_available(&mut self, format: &Format) -> bool {
        self.classes.get(format.key).is_some_and(|class| class.available.first().is_some())
    }

    /// Calls `each` with the pages that may have objects in `scope`.
    pub fn for_each_in(&self, scope: Scope, directory: &Directory, each: impl FnMut(PageRef)) {
        match scope {
            Scope::Young => self.opened.iter().for_each(each),
            Scope::Full => PageRef::all(directory).for_each(each),
        }
    }

    /// Takes those same pages off their lists, and hands each to `sweep`, the oldest last. None may
    /// be doomed or emptied.
    pub fn recall(
        &mut self,
        scope: Scope,
        directory: &Directory,
        mut sweep: impl FnMut(&mut Self, PageRef),
    ) {
        let mut opened = core::mem::replace(&mut self.opened, PageList::EMPTY);
        for class in self.classes.values_mut() {
            // A format that was busy once need not get large pages for ever.
            class.page_bytes /= 2;
            if scope == Scope::Full {
                class.available = PageList::EMPTY;
            }
        }
        match scope {
            Scope::Young => core::iter::from_fn(|| opened.pop()).for_each(|page| sweep(self, page)),
            Scope::Full => PageRef::all(directory).rev().for_each(|page| sweep(self, page)),
        }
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
        } else if live < page.capacity && directory.can_open(page.number.get()) {
            self.classes.get(page.format.key).expect("a page has a class").available.push(page);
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
                self.slot_bytes -= page.capacity * page.format.slot_bytes();
                page.release(directory, &mut self.memory);
            }
            directory.free_outgrown(&mut self.memory);
            directory.settle(&mut self.memory);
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
