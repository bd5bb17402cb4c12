//! Moves objects, to get memory back from pages and regions that are mostly empty.
//!
//! A sparse page's survivors are copied side by side into a smaller, *packed* page under the same
//! number. Handles stay as they are and no reference is rewritten; the price is a search on each
//! lookup, and that the page takes no more allocations. A dense page in a sparse region moves
//! whole.
//!
//! Each round reserves all of its destinations before it copies anything, and copying cannot fail.

use core::sync::atomic::Ordering::Relaxed;

use crate::Compaction;
use crate::bits::{WORD, lowest, ones};
use crate::directory::Directory;
use crate::marker::Worklist;
use crate::pages::{Geometry, PageList, PageRef, Pool};
use crate::regions::poison;

/// Pages are ranked by the share of their block that packing would regain, in this many classes.
const RANKS: usize = 8;

/// A packed page is unpacked after this many lookups for each object between two full collections.
/// Only a request to compact packs it again.
const HOT_LOOKUPS: usize = 64;

/// How much to move.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// Regain about `gain` bytes from pages that are at least half empty, copying no more than
    /// `copy`.
    Regain { gain: usize, copy: usize },
    /// Regain all that can be.
    Everything,
    /// Move every page, packed to plain and back, to shake out faults.
    Shuffle,
}

/// One evacuation of a heap.
pub(crate) struct Evacuator<'a> {
    pub directory: &'a Directory,
    pub worklist: &'a Worklist,
    pub pool: &'a mut Pool,
    pub report: Compaction,
}

impl Evacuator<'_> {
    /// Moves pages that are relocatable, not pinned, and not with an allocator.
    ///
    /// # Safety
    ///
    /// Nobody else may be using the heap. No page may be unswept, doomed or emptied, and no pointer
    /// into a page that is not pinned may be used again.
    pub unsafe fn run(mut self, goal: Goal) -> Compaction {
        let held = self.pool.memory.held();
        // SAFETY: the caller's promise.
        unsafe {
            match goal {
                Goal::Shuffle => drop(
                    self.round(|page| Some(if page.packed { plain(page) } else { packed(page) })),
                ),
                Goal::Everything => {
                    PageRef::all(self.directory).for_each(|page| page.stays_plain.set(false));
                    self.regain(usize::MAX, usize::MAX, 1);
                }
                Goal::Regain { gain, mut copy } => {
                    self.round(|page| {
                        let geometry = (copy > 0 && is_hot(page)).then(|| plain(page))?;
                        copy = copy.saturating_sub(geometry.block_bytes());
                        Some(geometry)
                    });
                    if gain > 0 {
                        self.regain(gain, copy, RANKS / 2);
                    }
                }
            }
        }
        Compaction { real_gain: held.saturating_sub(self.pool.memory.held()), ..self.report }
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run).
    unsafe fn regain(&mut self, mut gain: usize, mut copy: usize, lowest_rank: usize) {
        let candidates = || {
            PageRef::all(self.directory).filter(|&page| is_movable(page) && !page.stays_plain.get())
        };
        let mut ranks = [(0, 0); RANKS];
        for page in candidates() {
            let (gains, copies) = &mut ranks[rank(page)];
            (*gains, *copies) = (*gains + net_gain(page), *copies + packed(page).block_bytes());
        }
        // The best pages first: go down the ranks until the goal is met.
        let (mut least, mut gains, mut copies) = (RANKS, 0, 0);
        while least > lowest_rank && gains < gain && copies < copy {
            least -= 1;
            (gains, copies) = (gains + ranks[least].0, copies + ranks[least].1);
        }
        if gains == 0 && gain != usize::MAX {
            return;
        }

        // Copies in the gaps of the old regions would keep every one of them from being returned.
        self.pool.memory.seal(|_| true);
        self.pool.memory.expect(copies.min(copy));
        let mut choose = |page: PageRef| {
            let wanted = gain > 0 && copy > 0 && !page.stays_plain.get() && rank(page) >= least;
            wanted.then(|| packed(page)).inspect(|geometry| {
                (gain, copy) = (
                    gain.saturating_sub(net_gain(page)),
                    copy.saturating_sub(geometry.block_bytes()),
                );
            })
        };
        // SAFETY: the caller's promise.
        unsafe {
            // Under a limit, one round makes the room for the next.
            while self.round(&mut choose) {}
            self.pool.memory.trim(0);

            let stranded = self.pool.memory.seal(|used_share| used_share < 0.5);
            self.pool.memory.expect(stranded.min(copy));
            self.directory.move_table(&mut self.pool.memory, |memory, old| {
                (copy > old.len && old.is_in_sealed_region()).then(|| memory.take(old.len).ok())?
            });
            self.round(|page| {
                let wanted = page.block.is_in_sealed_region() && copy > page.block.len;
                // A packed page must have an object at each position, and some may have died.
                let geometry = if page.packed { packed(page) } else { page.geometry };
                wanted.then_some(geometry).inspect(|_| copy -= page.block.len)
            });
        }
        self.pool.memory.seal(|_| false);
        self.pool.memory.trim(0);
    }

    /// Moves each page for which `choose` gives a geometry and there is room. Tells whether it
    /// moved some and had to leave others.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run). A geometry must have room for the page's objects.
    unsafe fn round(&mut self, mut choose: impl FnMut(PageRef) -> Option<Geometry>) -> bool {
        let (mut destinations, mut short) = (PageList::EMPTY, false);
        for page in PageRef::all(self.directory).filter(|&page| is_movable(page)) {
            let Some(geometry) = choose(page) else { continue };
            let Ok(destination) = self.pool.reserve(geometry) else {
                short = true;
                break;
            };
            destination.number.set(page.number.get());
            destinations.push(destination);
        }
        if destinations.first().is_none() {
            return false;
        }
        while let Some(to) = destinations.pop() {
            let from =
                PageRef::numbered(to.number.get() as usize, self.directory).expect("it was chosen");
            self.report.estimated_gain += from.block.len.saturating_sub(to.block.len);
            // SAFETY: the caller's promise. The lists that lead to `from` are made anew below.
            unsafe {
                self.report.moved_objects += copy_objects(from, to);
                self.pool.replace(from, to, self.directory);
            }
        }
        self.pool.relist(self.directory);
        self.worklist.relink(PageRef::all(self.directory));
        short
    }
}

fn is_movable(page: PageRef) -> bool {
    page.format.kind.is_relocatable() && !page.pinned.get() && !page.lent.get()
}

fn is_hot(page: PageRef) -> bool {
    let is_hot = page.lookups.swap(0, Relaxed) as usize > HOT_LOOKUPS * page.capacity;
    page.stays_plain.update(|stays| stays || is_hot);
    is_hot
}

/// The smallest geometry for the page's objects.
fn packed(page: PageRef) -> Geometry {
    Geometry {
        capacity: page.count_occupied(),
        packed: page.packed || page.capacity > 1,
        ..page.geometry
    }
}

/// The geometry with each object at its own slot number.
fn plain(page: PageRef) -> Geometry {
    Geometry { capacity: page.slot_at(page.capacity - 1) + 1, packed: false, ..page.geometry }
}

fn net_gain(page: PageRef) -> usize {
    page.block.len.saturating_sub(crate::regions::block_len(packed(page).block_bytes()))
}

fn rank(page: PageRef) -> usize {
    net_gain(page) / page.block.len.div_ceil(RANKS)
}

/// Copies each object with its stamp and its marks, and gives their number.
///
/// # Safety
///
/// `to` must be a new page of the same format with room for them, and takes them over.
unsafe fn copy_objects(from: PageRef, to: PageRef) -> usize {
    let (strides, mut count) = (from.format.strides, 0);
    let occupied = from.occupied().iter().enumerate();
    for old in occupied.flat_map(|(word, bits)| ones(bits.get()).map(move |bit| word * WORD + bit))
    {
        let slot = from.slot_at(old);
        let new = if to.packed { count } else { slot };
        count += 1;
        let (source, target) = (from.address(old), to.address(new));
        poison::lift(target.topology, strides.topology);
        poison::lift(target.payload, strides.payload);
        // SAFETY: both slots have these strides, in different blocks, and the type may be moved.
        unsafe {
            to.set_slot_at(new, slot);
            target.topology.copy_from_nonoverlapping(source.topology, strides.topology);
            target.payload.copy_from_nonoverlapping(source.payload, strides.payload);
        }
        to.stamps()[new].set(from.stamps()[old].get());
        for (from_bits, to_bits) in [
            (from.occupied(), to.occupied()),
            (from.white(), to.white()),
            (from.unscanned(), to.unscanned()),
        ] {
            let bit = from_bits[old / WORD].get() >> (old % WORD) & 1;
            to_bits[new / WORD].update(|word| word & !(1 << (new % WORD)) | bit << (new % WORD));
        }
    }
    if from.format.kind.scan.is_some() && from.pending.get() != 0 {
        to.pending.set(lowest(to.words()));
        // Cards are not copied, so a slice that had some to scan is scanned whole.
        to.unscanned()
            .iter()
            .filter(|_| !to.cards().is_empty())
            .for_each(|word| word.set(u64::MAX));
    }
    // A position left over would have no slot number, and lookups search them all.
    assert!(!to.packed || count == to.capacity, "a packed page is filled exactly");
    to.watched
        .iter()
        .zip(&from.watched)
        .for_each(|(to, from)| to.is_member.set(from.is_member.get()));
    to.payload_buffers.set(from.payload_buffers.get());
    to.stays_plain.set(from.stays_plain.get());
    count
}
