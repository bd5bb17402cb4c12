//! From a handle to its object by way of the page's header. It is slower than the directory's own
//! check, and knows every state that a page and a slot can be in.

use core::sync::atomic::Ordering::Relaxed;

use super::PageRef;
use crate::bits::WORD;
use crate::directory::{Address, Directory, Life};
use crate::gc::RawHandle;

/// Where a handle's object lies, and how alive it is.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub page: PageRef,
    pub position: usize,
    pub life: Life,
}

impl Found {
    /// `None` if the handle is stale.
    #[inline]
    pub fn of(handle: RawHandle, directory: &Directory) -> Option<Self> {
        let page = PageRef::numbered(handle.page(), directory)?;
        let position = page.position_of(handle.slot())?;
        let found = Self { page, position, life: page.stamp(position).life_of(handle)? };
        (!directory.is_unswept(handle.page()) || !found.is_white()).then_some(found)
    }

    /// Like `of`, for an object that the program may use.
    pub fn live(handle: RawHandle, directory: &Directory) -> Option<Self> {
        Self::of(handle, directory).filter(|found| found.life == Life::Live)
    }

    /// Whether an object may hold `handle`: its target is alive, or about to be.
    pub fn is_admissible(handle: RawHandle, directory: &Directory) -> bool {
        Self::of(handle, directory).is_some_and(|found| found.life != Life::Finalizing)
    }

    /// In a shared heap, this is only for a page that is unswept, or for a pause.
    #[inline]
    pub fn is_white(self) -> bool {
        self.page.white()[self.position / WORD].get() >> (self.position % WORD) & 1 == 1
    }

    #[inline]
    pub fn address(self) -> Address {
        self.page.address(self.position)
    }
}

impl PageRef {
    /// Notes that the program has looked an object of it up the slow way.
    #[inline]
    pub fn count_lookup(self) {
        if self.packed {
            // A count that threads lose now and then is cheaper than an exact one.
            self.lookups.store(self.lookups.load(Relaxed).saturating_add(1), Relaxed);
        }
    }

    /// The objects of the page that are live or finalizing.
    pub fn objects(self, directory: &Directory) -> impl Iterator<Item = (RawHandle, Found)> {
        let unswept = directory.is_unswept(self.number.get() as usize);
        (0..self.capacity).filter_map(move |position| {
            let (handle, life) = self.occupant(position)?;
            let found = Found { page: self, position, life };
            (life != Life::Unborn && !(unswept && found.is_white())).then_some((handle, found))
        })
    }
}
