//! Which safepoint freed which object, as the stress setting records it.

use core::panic::Location;

use crate::gc::RawHandle;

pub(crate) type Site = &'static Location<'static>;

/// The latest deaths: at least [`Self::REMEMBERED`], and at most twice as many.
#[derive(Default)]
pub(crate) struct Obituaries {
    #[cfg(feature = "alloc")]
    newer_and_older: core::cell::UnsafeCell<[alloc::collections::BTreeMap<RawHandle, Site>; 2]>,
}

#[cfg_attr(not(feature = "alloc"), expect(unused_variables))]
impl Obituaries {
    #[cfg(feature = "alloc")]
    const REMEMBERED: usize = 1 << 18;

    /// # Safety
    ///
    /// No other thread may be using the heap.
    pub unsafe fn record(&self, handle: RawHandle, site: Site) {
        #[cfg(feature = "alloc")]
        {
            // SAFETY: the caller's promise, and no borrow outlives a call.
            let [newer, older] = unsafe { &mut *self.newer_and_older.get() };
            if newer.len() == Self::REMEMBERED {
                *older = core::mem::take(newer);
            }
            newer.insert(handle, site);
        }
    }

    #[cold]
    pub fn freed_at(&self, handle: RawHandle) -> Option<Site> {
        core::cfg_select! {
            feature = "alloc" => {
                // SAFETY: `record` runs only while nobody else uses the heap.
                let deaths = unsafe { &*self.newer_and_older.get() };
                deaths.iter().find_map(|deaths| deaths.get(&handle).copied())
            }
            _ => { None }
        }
    }
}
