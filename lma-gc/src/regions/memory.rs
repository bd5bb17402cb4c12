//! One heap's regions: cuts them into blocks of any size, and holds their sum under the quota.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::granules::{ALIGN, GRANULE, Granules};
use super::{RegionPort, poison};
use crate::Error;

/// Regions start small, so that a small heap is cheap, and double until they span two huge pages.
const FIRST_REGION: usize = 64 << 10;
const HUGE_PAGE: usize = 2 << 20;
pub(crate) const LARGEST_REGION: usize = 2 * HUGE_PAGE;

/// The blocks of each large region start this much later, up to the span of a cache's sets.
const COLOUR_STEP: usize = 5 * GRANULE;
const CACHE_WAY: usize = 64 << 10;

/// Under a limit, a region takes at most this share of it, so that one survivor pins little.
const REGIONS_PER_LIMIT: usize = 32;

/// Under a tight one it may take more, because smaller regions are mostly header and remainder.
const SMALLEST_REGION: usize = 16 << 10;

/// The header of a region.
struct Region {
    next: Link,
    layout: Layout,
    granules: Granules,
    /// Whether new blocks go here only if there is no room for another region.
    sealed: bool,
}

type Link = Option<NonNull<Region>>;

const HEADER: usize = size_of::<Region>();

/// Part of a region, aligned to [`ALIGN`].
#[derive(Clone, Copy)]
pub(crate) struct Block {
    region: NonNull<Region>,
    pub start: NonNull<u8>,
    pub len: usize,
}

impl Block {
    pub fn is_in_sealed_region(self) -> bool {
        // SAFETY: a region outlives its blocks.
        unsafe { self.region.as_ref().sealed }
    }
}

/// The length of the block that is taken for `bytes`.
pub(crate) fn block_len(bytes: usize) -> usize {
    bytes.next_multiple_of(GRANULE)
}

/// Why there is no memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shortage {
    /// A limit is in the way, and a smaller request may fit.
    NoRoom(Error),
    /// The port said no.
    Refused(Error),
}

impl From<Shortage> for Error {
    fn from((Shortage::NoRoom(error) | Shortage::Refused(error)): Shortage) -> Self {
        error
    }
}

/// Owns the regions in the list at `first`, and returns them to the port when dropped.
pub(crate) struct Memory {
    port: &'static dyn RegionPort,
    quota: usize,
    first: Link,
    last: Link,
    /// For each power of two of block size, the region where the search resumes. Without them,
    /// filling a heap would take time quadratic in its regions.
    rovers: [Link; (LARGEST_REGION / GRANULE).ilog2() as usize + 1],
    held: usize,
    spare: usize,
    /// What the port had left when we last dealt with it.
    port_room: usize,
    /// The bytes of blocks that are known to be coming, by which new regions are sized.
    expected: usize,
}

impl Memory {
    pub fn new(port: &'static dyn RegionPort, quota: usize) -> Self {
        let port_room = port.remaining().unwrap_or(usize::MAX);
        Self {
            port,
            quota,
            first: None,
            last: None,
            rovers: [None; _],
            held: 0,
            spare: 0,
            port_room,
            expected: 0,
        }
    }

    pub fn port(&self) -> &'static dyn RegionPort {
        self.port
    }

    /// Bytes taken from the port.
    pub fn held(&self) -> usize {
        self.held
    }

    /// Bytes held and free for any use.
    pub fn spare(&self) -> usize {
        self.spare
    }

    /// Bytes that new blocks could still take.
    pub fn room(&self) -> usize {
        self.spare.saturating_add(self.for_blocks())
    }

    /// What regions for blocks could still take. Roots and loans cannot use free blocks, so the
    /// last of a limit is kept for them.
    fn for_blocks(&self) -> usize {
        self.acquirable().saturating_sub(self.kept_for_anchors())
    }

    fn kept_for_anchors(&self) -> usize {
        (self.held.saturating_add(self.acquirable()) / 64).min(FIRST_REGION)
    }

    /// Bytes that new regions could still take.
    pub fn acquirable(&self) -> usize {
        self.port_room.min(self.quota - self.held)
    }

    /// The error for `requested` bytes that the tighter limit has no room for.
    pub fn limit_error(&self, requested: usize) -> Error {
        if self.quota == usize::MAX || self.port_room < self.quota - self.held {
            Error::OutOfMemory { requested }
        } else {
            Error::QuotaExceeded { requested, quota: self.quota }
        }
    }

    /// Whether a block of `bytes` would be within the limits now.
    pub fn can_take(&mut self, bytes: usize) -> bool {
        self.ask_port();
        bytes <= self.room().min(isize::MAX as usize)
            && (Granules::stretch_for(bytes, HEADER) <= self.for_blocks()
                // SAFETY: the block has just been taken, and nobody has seen it.
                || self.take(bytes).map(|block| unsafe { self.give_back(block) }).is_ok())
    }

    /// Takes an uninitialised block of at least `bytes`, which must not be zero.
    pub fn take(&mut self, bytes: usize) -> Result<Block, Shortage> {
        let len = block_len(bytes);
        let rover = ((len / GRANULE).ilog2() as usize).min(self.rovers.len() - 1);
        let block = match self.search(self.rovers[rover].or(self.first), len, false) {
            Some(block) => block,
            None => match self.add_region(len) {
                Ok(()) => self.search(self.last, len, false).expect("the new region has room"),
                // The rover may have passed a gap that was too small for another request.
                Err(shortage @ Shortage::NoRoom(_)) => {
                    self.search(self.first, len, true).ok_or(shortage)?
                }
                Err(refusal) => return Err(refusal),
            },
        };
        self.rovers[rover] = Some(block.region);
        self.spare -= len;
        self.expected = self.expected.saturating_sub(len);
        poison::lift(block.start, len);
        Ok(block)
    }

    /// Takes a block like `other` from a region before its own, if the port is one that can
    /// fragment.
    pub fn take_before(&mut self, other: Block) -> Option<Block> {
        let block =
            self.search(self.first.filter(|_| self.port_room != usize::MAX), other.len, true)?;
        self.spare -= block.len;
        poison::lift(block.start, block.len);
        if block.start < other.start {
            return Some(block);
        }
        // SAFETY: the block has just been taken, and nobody has seen it.
        unsafe { self.give_back(block) };
        None
    }

    /// # Safety
    ///
    /// `block` must have come from `take` on `self`, and must not be used again.
    pub unsafe fn give_back(&mut self, mut block: Block) {
        poison::apply(block.start, block.len);
        // SAFETY: a region outlives its blocks, and the caller vouches for this one.
        unsafe { block.region.as_mut().granules.give_back(block.start, block.len) };
        self.spare += block.len;
        self.rovers = [None; _];
    }

    fn search(&mut self, mut next: Link, len: usize, sealed_too: bool) -> Option<Block> {
        while let Some(mut region) = next {
            // SAFETY: we own the regions in the list.
            let header = unsafe { region.as_mut() };
            if (sealed_too || !header.sealed)
                && let Some(start) = header.granules.take(len)
            {
                return Some(Block { region, start, len });
            }
            next = header.next;
        }
        None
    }

    fn add_region(&mut self, block: usize) -> Result<(), Shortage> {
        let needed = Granules::stretch_for(block, HEADER);
        self.ask_port();
        self.make_room(needed + self.kept_for_anchors())?;
        let limit = self.held.saturating_add(self.acquirable());
        let usual = self.held.next_power_of_two().clamp(FIRST_REGION, LARGEST_REGION);
        // Half of a huge page takes 256 faults to fill, and the whole only one.
        let usual = if usual == HUGE_PAGE / 2 { HUGE_PAGE } else { usual };
        let share = (limit / REGIONS_PER_LIMIT).max(SMALLEST_REGION.min(limit / 8));
        let usual = usual.min(share).min(self.for_blocks());
        let usual = if self.expected == 0 {
            usual
        } else {
            usual.min(Granules::stretch_for(self.expected + self.expected / 16, HEADER))
        };
        let size = if needed > usual / 2 { needed } else { usual - usual % GRANULE };
        let (start, layout) = self.acquire(size)?;
        let region = start.cast::<Region>();
        // Regions are aligned alike and cut alike, so their pages' bitmaps would crowd into a few
        // sets of the cache.
        let colour = self.held / LARGEST_REGION * COLOUR_STEP % CACHE_WAY;
        let header = HEADER + if size == LARGEST_REGION && needed <= size / 2 { colour } else { 0 };
        // SAFETY: the port has given us `size` aligned bytes, which is more than the overhead.
        unsafe {
            let granules = Granules::new(start, size, header);
            self.spare += granules.free_bytes();
            poison::apply(start.add(Granules::overhead(size, header)), granules.free_bytes());
            region.write(Region { next: None, layout, granules, sealed: false });
        }
        self.append(region);
        Ok(())
    }

    /// Trades unused regions for the right to acquire `size` bytes, if it takes that.
    fn make_room(&mut self, size: usize) -> Result<(), Shortage> {
        if size > self.acquirable() {
            self.trim(0);
        }
        if size > self.acquirable() {
            Err(Shortage::NoRoom(self.limit_error(size)))
        } else {
            Ok(())
        }
    }

    /// Takes a whole region for something that may outlive the heap. The caller returns it through
    /// [`release`](Self::release), or straight to the port once the heap is gone.
    pub fn acquire(&mut self, size: usize) -> Result<(NonNull<u8>, Layout), Shortage> {
        self.make_room(size)?;
        let refused = Shortage::Refused(Error::OutOfMemory { requested: size });
        let layout = Layout::from_size_align(size, ALIGN).map_err(|_| refused)?;
        let region = self.port.acquire(layout).ok_or(refused)?;
        self.held += size;
        self.ask_port();
        Ok((region, layout))
    }

    /// # Safety
    ///
    /// The region must have come from `acquire` on `self`, and must not be used again.
    pub unsafe fn release(&mut self, region: NonNull<u8>, layout: Layout) {
        poison::lift(region, layout.size());
        // SAFETY: `acquire` had it from this port.
        unsafe { self.port.release(region, layout) };
        self.held -= layout.size();
    }

    fn ask_port(&mut self) {
        self.port_room = self.port.remaining().unwrap_or(usize::MAX);
    }

    /// Keeps new blocks out of the regions that pass `test` on the share of them that is in use,
    /// and lets them into the others. Gives the bytes in use in the former.
    pub fn seal(&mut self, test: impl Fn(f32) -> bool) -> usize {
        let (mut next, mut stranded) = (self.first, 0);
        while let Some(mut region) = next {
            // SAFETY: we own the regions in the list.
            let header = unsafe { region.as_mut() };
            let used = header.granules.used_bytes();
            header.sealed = test(used as f32 / header.layout.size() as f32);
            stranded += if header.sealed { used } else { 0 };
            next = header.next;
        }
        (self.rovers, self.expected) = ([None; _], 0);
        stranded
    }

    /// Sizes new regions for blocks of this many bytes in all, until the next `seal`.
    pub fn expect(&mut self, bytes: usize) {
        self.expected = bytes.min(isize::MAX as usize / 2);
    }

    /// Returns unused regions to the port for as long as `keep` spare bytes remain.
    pub fn trim(&mut self, keep: usize) {
        // A heap that has grown to huge pages would take a whole one in place of a small region.
        // SAFETY: we own the regions in the list.
        let has_grown =
            self.last.is_some_and(|last| unsafe { last.as_ref() }.layout.size() >= HUGE_PAGE);
        let least = if has_grown && keep > 0 { HUGE_PAGE / 2 } else { 0 };
        self.release_regions(|granules, spare| {
            // Small blocks must not come to pin the region of a huge one.
            let free = granules.free_bytes();
            granules.is_unused() && (free > LARGEST_REGION || free >= least && spare - free >= keep)
        });
        self.ask_port();
    }

    fn release_regions(&mut self, should_go: impl Fn(&Granules, usize) -> bool) {
        let mut next = self.first.take();
        self.last = None;
        self.rovers = [None; _];
        while let Some(mut region) = next {
            // SAFETY: we own the regions in the list. One that goes has left the list, and our
            // callers let only those go whose blocks nobody uses.
            unsafe {
                let header = region.as_mut();
                next = header.next.take();
                if should_go(&header.granules, self.spare) {
                    self.spare -= header.granules.free_bytes();
                    let layout = header.layout;
                    self.release(region.cast(), layout);
                } else {
                    self.append(region);
                }
            }
        }
    }

    fn append(&mut self, region: NonNull<Region>) {
        match self.last.replace(region) {
            // SAFETY: we own the regions in the list.
            Some(mut previous) => unsafe { previous.as_mut().next = Some(region) },
            None => self.first = Some(region),
        }
    }

    /// Each region, counted afresh for the verifier.
    #[cfg(feature = "alloc")]
    pub fn regions(&self) -> impl Iterator<Item = RegionSurvey> {
        // SAFETY: we own the regions in the list.
        let header = |region: NonNull<Region>| unsafe { region.as_ref() };
        core::iter::successors(self.first, move |&region| header(region).next).map(move |region| {
            let (granules, free) = header(region).granules.survey();
            RegionSurvey { size: header(region).layout.size(), granules, free }
        })
    }
}

#[cfg(feature = "alloc")]
pub(crate) struct RegionSurvey {
    pub size: usize,
    /// The addresses that blocks can have.
    pub granules: core::ops::Range<usize>,
    pub free: usize,
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.release_regions(|_, _| true);
    }
}
