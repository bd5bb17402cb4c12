//! A table of counted entries that may outlive it.
//!
//! The entries lie in chunks, each a region of its own. A chunk counts the table and its entries in
//! use, and whoever lets go last returns it to the port. So an [`Anchor`] can be cloned and dropped
//! on any thread, at any time, without the heap.

use core::alloc::Layout;
use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::regions::Memory;
use crate::{Error, RegionPort};

const SMALLEST_CHUNK: usize = 1 << 10;
const LARGEST_CHUNK: usize = 256 << 10;

/// A count that has come this far stays there, so forgotten clones leak and never wrap it.
const STUCK: usize = usize::MAX / 2;

struct Entry<T> {
    /// Its anchors. Only the table raises it from zero.
    count: AtomicUsize,
    /// Written only by the table, and only while `count` is zero.
    value: UnsafeCell<MaybeUninit<T>>,
}

/// The header of a chunk. Its entries follow.
#[repr(C)]
struct Chunk<T> {
    /// The entries in use, plus one for the table.
    users: AtomicUsize,
    /// The id of the table's heap.
    owner: usize,
    port: &'static dyn RegionPort,
    layout: Layout,
    /// Only the table uses these: whether an entry is new since the last scan, and the next chunk.
    unscanned: UnsafeCell<bool>,
    next: UnsafeCell<Option<ChunkRef<T>>>,
    entries: [Entry<T>; 0],
}

/// A pointer to a chunk, held by one of its users.
struct ChunkRef<T>(NonNull<Chunk<T>>);

impl<T> Clone for ChunkRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ChunkRef<T> {}

impl<T> ChunkRef<T> {
    #[inline]
    fn header(&self) -> &Chunk<T> {
        // SAFETY: the type's invariant: a user keeps the chunk alive.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    fn entries<'a>(self) -> &'a [Entry<T>] {
        let len = (self.header().layout.size() - size_of::<Chunk<T>>()) / size_of::<Entry<T>>();
        // SAFETY: that many zeroed entries follow the header, and callers drop the slice before
        // they stop being a user.
        unsafe { NonNull::slice_from_raw_parts(self.0.add(1).cast(), len).as_ref() }
    }

    #[inline]
    fn in_use(self) -> usize {
        self.header().users.load(Ordering::Acquire) - 1
    }

    fn next(self) -> Option<Self> {
        // SAFETY: only the table follows or changes links.
        unsafe { *self.header().next.get() }
    }

    /// Gives what it was before.
    #[inline]
    fn set_unscanned(self, unscanned: bool) -> bool {
        // SAFETY: only the table uses the flag.
        unsafe { self.header().unscanned.get().replace(unscanned) }
    }

    fn set_next(self, next: Option<Self>) {
        // SAFETY: only the table follows or changes links.
        unsafe { *self.header().next.get() = next };
    }

    /// # Safety
    ///
    /// The caller must be a user, and stops being one.
    #[inline]
    unsafe fn leave(self) {
        // SAFETY: the chunk is alive until this user has been subtracted, and if it was the last,
        // nobody else will touch the region.
        unsafe {
            if (*self.0.as_ptr()).users.fetch_sub(1, Ordering::AcqRel) == 1 {
                let (port, layout) = (self.header().port, self.header().layout);
                port.release(self.0.cast(), layout);
            }
        }
    }
}

/// Where an entry lies.
pub(super) struct RawAnchor<T> {
    chunk: ChunkRef<T>,
    entry: NonNull<Entry<T>>,
}

impl<T> Clone for RawAnchor<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for RawAnchor<T> {}

/// Keeps an entry in its table.
pub(super) struct Anchor<T>(RawAnchor<T>);

// SAFETY: an anchor only reads its value, which is plain data, and changes counts atomically. The
// port is `Sync`.
unsafe impl<T: Copy> Send for Anchor<T> {}
// SAFETY: as above.
unsafe impl<T: Copy> Sync for Anchor<T> {}

impl<T> Anchor<T> {
    #[inline]
    fn entry(&self) -> &Entry<T> {
        // SAFETY: our count makes the entry a user of its chunk.
        unsafe { self.0.entry.as_ref() }
    }

    #[inline]
    pub fn value(&self) -> &T {
        // SAFETY: the value was written before the count left zero, and stays while we count.
        unsafe { (*self.entry().value.get()).assume_init_ref() }
    }

    /// The id of its heap.
    #[inline]
    pub fn owner(&self) -> usize {
        self.0.chunk.header().owner
    }

    pub fn as_raw(&self) -> RawAnchor<T> {
        self.0
    }

    /// # Safety
    ///
    /// The caller must own a count on the entry, which the result takes over unless it is
    /// forgotten.
    pub unsafe fn from_raw(raw: RawAnchor<T>) -> Self {
        Self(raw)
    }
}

impl<T> Clone for Anchor<T> {
    #[inline]
    fn clone(&self) -> Self {
        if self.entry().count.fetch_add(1, Ordering::Relaxed) >= STUCK {
            self.entry().count.store(STUCK + STUCK / 2, Ordering::Relaxed);
        }
        Self(self.0)
    }
}

impl<T> Drop for Anchor<T> {
    #[inline]
    fn drop(&mut self) {
        // The only anchor of an entry cannot be cloned meanwhile, so it needs no locked
        // instruction.
        let count = &self.entry().count;
        let is_only = count.load(Ordering::Acquire) == 1;
        if is_only {
            count.store(0, Ordering::Release);
        }
        if is_only || count.fetch_sub(1, Ordering::AcqRel) == 1 {
            // SAFETY: the entry was a user, and that was its last count.
            unsafe { self.0.chunk.leave() };
        }
    }
}

/// The table. It is a user of each chunk in its list, and keeps the first for as long as it lives.
pub(crate) struct Anchors<T> {
    owner: usize,
    first: Option<ChunkRef<T>>,
    /// Where the search for a free entry resumes.
    rover: Option<(ChunkRef<T>, usize)>,
    bytes: usize,
}

impl<T: Copy + 'static> ChunkRef<T> {
    /// Only the table may call this, and it must not insert meanwhile.
    fn values(self) -> impl Iterator<Item = T> {
        let entries = if self.in_use() > 0 { self.entries() } else { &[] };
        // SAFETY: an entry with a count has a value, and only the table writes.
        let value = |entry: &Entry<T>| unsafe { (*entry.value.get()).assume_init() };
        entries.iter().filter(|entry| entry.count.load(Ordering::Acquire) > 0).map(value)
    }
}

impl<T: Copy + 'static> Anchors<T> {
    pub const fn new(owner: usize) -> Self {
        Self { owner, first: None, rover: None, bytes: 0 }
    }

    /// The bytes of its chunks.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn len(&self) -> usize {
        self.chunks().map(ChunkRef::in_use).sum()
    }

    fn chunks(&self) -> impl Iterator<Item = ChunkRef<T>> {
        core::iter::successors(self.first, |chunk| chunk.next())
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.chunks().flat_map(ChunkRef::values)
    }

    /// The values of each chunk that has gained one since it was last given, a chunk at a time.
    pub fn take_unscanned(&mut self) -> impl Iterator<Item = impl Iterator<Item = T>> {
        self.chunks().filter(|chunk| chunk.set_unscanned(false)).map(ChunkRef::values)
    }

    pub fn forget_scans(&mut self) {
        self.chunks().for_each(|chunk| _ = chunk.set_unscanned(true));
    }

    #[inline]
    pub(super) fn insert(&mut self, value: T, memory: &mut Memory) -> Result<Anchor<T>, Error> {
        loop {
            if let Some((chunk, start)) = self.rover
                && let Some((skipped, entry)) = chunk.entries()[start..]
                    .iter()
                    .enumerate()
                    .find(|(_, entry)| entry.count.load(Ordering::Acquire) == 0)
            {
                self.rover = Some((chunk, start + skipped + 1));
                // SAFETY: no anchor is left to read the value, and we are the table.
                unsafe { (*entry.value.get()).write(value) };
                chunk.set_unscanned(true);
                entry.count.store(1, Ordering::Relaxed);
                chunk.header().users.fetch_add(1, Ordering::Relaxed);
                return Ok(Anchor(RawAnchor { chunk, entry: entry.into() }));
            }
            self.rover = Some((self.next_chunk(memory)?, 0));
        }
    }

    /// Picks a chunk that is worth a pass, or any with a free entry if there is no memory for more.
    #[cold]
    fn next_chunk(&mut self, memory: &mut Memory) -> Result<ChunkRef<T>, Error> {
        let free = |chunk: &ChunkRef<T>| chunk.entries().len().saturating_sub(chunk.in_use());
        let emptiest = self.chunks().max_by_key(free).filter(|chunk| free(chunk) > 0);
        match emptiest {
            Some(chunk) if free(&chunk) >= chunk.entries().len() / 4 => Ok(chunk),
            _ => self.add_chunk(memory).or_else(|error| emptiest.ok_or(error)),
        }
    }

    fn add_chunk(&mut self, memory: &mut Memory) -> Result<ChunkRef<T>, Error> {
        let size = self.bytes.min(memory.acquirable() / 8).clamp(SMALLEST_CHUNK, LARGEST_CHUNK);
        let (region, layout) = memory.acquire(1 << size.ilog2())?;
        let chunk = ChunkRef(region.cast::<Chunk<T>>());
        let previous = self.first;
        self.first.get_or_insert(chunk);
        // SAFETY: the region is aligned and larger than a header, and zeroed entries are free.
        unsafe {
            region.write_bytes(0, layout.size());
            chunk.0.write(Chunk {
                users: AtomicUsize::new(1),
                owner: self.owner,
                port: memory.port(),
                layout,
                unscanned: UnsafeCell::new(false),
                next: UnsafeCell::new(previous.and_then(ChunkRef::next)),
                entries: [],
            });
        }
        previous.inspect(|first| first.set_next(Some(chunk)));
        self.bytes += layout.size();
        Ok(chunk)
    }

    /// Returns the chunks that nobody uses, but for the first.
    ///
    /// # Safety
    ///
    /// The chunks must have come from `memory`.
    pub unsafe fn trim(&mut self, memory: &mut Memory) {
        let Some(mut kept) = self.first else { return };
        while let Some(chunk) = kept.next() {
            if chunk.in_use() > 0 {
                kept = chunk;
                continue;
            }
            kept.set_next(chunk.next());
            self.rover = None;
            let layout = chunk.header().layout;
            self.bytes -= layout.size();
            // SAFETY: the table was its only user, and has unlinked it.
            unsafe { memory.release(chunk.0.cast(), layout) };
        }
    }
}

impl<T> Drop for Anchors<T> {
    fn drop(&mut self) {
        let chunks = core::iter::successors(self.first, |chunk| chunk.next());
        // SAFETY: the table is a user of each, and `successors` reads a link before it yields.
        chunks.for_each(|chunk| unsafe { chunk.leave() });
    }
}
