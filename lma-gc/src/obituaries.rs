//! Which safepoint freed which object, as the stress setting records it.

use core::panic::Location;

use crate::gc::RawHandle;

pub(crate) type Site = &'static Location<'static>;

/// The latest deaths: at least [`Self::REMEMBERED`], and at most twice as many.
#[derive(Default)]
pub(crate) struct Obituaries {
    #[cfg(feature = "alloc")]
    newer_and_older: [alloc::collections::BTreeMap<RawHandle, Site>; 2],
}

impl Obituaries {
    #[cfg(feature = "alloc")]
    const REMEMBERED: usize = 1 << 18;

    #[cfg_attr(not(feature = "alloc"), expect(unused_variables))]
    pub fn record(&mut self, handle: RawHandle, site: Site) {
        #[cfg(feature = "alloc")]
        {
            let [newer, older] = &mut self.newer_and_older;
            if newer.len() == Self::REMEMBERED {
                *older = core::mem::take(newer);
            }
            newer.insert(handle, site);
        }
    }

    #[cold]
    #[cfg_attr(not(feature = "alloc"), expect(unused_variables))]
    pub fn freed_at(&self, handle: RawHandle) -> Option<Site> {
        core::cfg_select! {
            feature = "alloc" => {
                self.newer_and_older.iter().find_map(|deaths| deaths.get(&handle).copied())
            }
            _ => { None }
        }
    }
}
