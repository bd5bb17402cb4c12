//! A region port that keeps accounts and fails on request.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lma_gc::{BufferPort, GlobalAllocPort, RegionPort};

/// A region starts with this much junk, so that a heap which counts on zeroes goes wrong.
const JUNK_BYTES: usize = 256 << 10;

/// The ports that lma comes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// `MmapPort`, or the global allocator where there is no mmap.
    Mmap,
    /// [`GlobalAllocPort`].
    Global,
    /// A [`BufferPort`] over a new buffer of this many bytes.
    Buffer(usize),
}

impl Provider {
    /// The port itself. A buffer is leaked, as its port requires.
    pub fn port(self) -> &'static dyn RegionPort {
        match self {
            #[cfg(all(unix, not(miri)))]
            Self::Mmap => &lma_gc::MmapPort,
            Self::Buffer(bytes) => BufferPort::new(vec![0; bytes].leak()),
            _ => &GlobalAllocPort,
        }
    }
}

/// The accounts of a [`MeteredPort`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// Requests so far, whether they were granted or not.
    pub requests: usize,
    /// The bytes of the regions that are out.
    pub held: usize,
    /// The most that `held` has been.
    pub peak: usize,
    /// Calls that broke the promises that [`RegionPort`] makes to a port.
    pub breaches: usize,
}

/// Passes requests on to another port, and counts them.
pub struct MeteredPort {
    inner: &'static dyn RegionPort,
    books: Mutex<Books>,
}

#[derive(Default)]
struct Books {
    reading: Reading,
    regions: BTreeMap<usize, Layout>,
    refused: Range<usize>,
}

impl MeteredPort {
    /// Leaks a new one, because a heap needs its port for ever.
    pub fn over(provider: Provider) -> &'static Self {
        Box::leak(Box::new(Self { inner: provider.port(), books: Mutex::default() }))
    }

    /// Refuses these requests and no others. The port's first request is number zero.
    pub fn refuse(&self, requests: Range<usize>) {
        self.books().refused = requests;
    }

    /// The accounts as of now.
    pub fn reading(&self) -> Reading {
        self.books().reading
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

// SAFETY: every region is one from `inner`, which makes the same promises.
unsafe impl RegionPort for MeteredPort {
    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        let Books { reading, regions, refused } = &mut *self.books();
        reading.breaches += usize::from(layout.size() == 0 || layout.align() > 64);
        let is_refused = refused.contains(&reading.requests);
        reading.requests += 1;
        if is_refused {
            return None;
        }
        let region = self.inner.acquire(layout)?;
        // SAFETY: the region is writable, and nobody has seen it yet.
        unsafe { region.write_bytes(0xa5, layout.size().min(JUNK_BYTES)) };
        regions.insert(region.addr().get(), layout);
        reading.held += layout.size();
        reading.peak = reading.peak.max(reading.held);
        Some(region)
    }

    unsafe fn release(&self, region: NonNull<u8>, layout: Layout) {
        let Books { reading, regions, .. } = &mut *self.books();
        if regions.remove(&region.addr().get()) == Some(layout) {
            reading.held -= layout.size();
            // SAFETY: the books show that `inner` gave this region, and the caller is done with it.
            unsafe { self.inner.release(region, layout) };
        } else {
            reading.breaches += 1;
        }
    }

    fn remaining(&self) -> Option<usize> {
        self.inner.remaining()
    }
}
