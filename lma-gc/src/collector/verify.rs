//! The heap verifier. It shares no code with the marker, and is too plain to share its mistakes.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::{Collector, Mutators, State};
use crate::Stats;
use crate::bits::WORD;
use crate::directory::{Directory, Entry, Life, Stamp};
use crate::error::Fate;
use crate::gc::RawHandle;
use crate::inspect::{Edge, Hold, Node, Walk};
use crate::pages::{Found, PageRef, Tally};
use crate::regions::Block;

/// What [`Heap::verify`](crate::Heap::verify) found in a sound heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The objects that have not been freed.
    pub live_objects: usize,
    /// Those of them that a root or loan leads to.
    pub reachable_objects: usize,
}

/// The first fault that [`Heap::verify`](crate::Heap::verify) found. Its text names the holder and
/// the field, or the page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(pub(crate) String);

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for Violation {}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(Violation(format!($($message)*)));
        }
    };
}

impl Collector {
    /// # Safety
    ///
    /// Everybody who uses the heap must be stopped, and be among `mutators`.
    pub unsafe fn verify(&self, mutators: Mutators<'_>) -> Result<Verified, Violation> {
        // SAFETY: the caller's promise.
        let (state, entries) = unsafe { (self.state.unguarded(), self.directory.entries()) };
        let (mut runs, mut tables, mut unused) = (Vec::new(), Vec::new(), Tally::default());
        mutators(&mut |mutator| {
            let (table, cursors) = mutator.allocator.internals();
            tables.extend(table.into_iter().chain(mutator.record));
            runs.extend(cursors);
            state.collect_debt(mutator.allocator);
            unused += mutator.allocator.unused();
        });
        let verifier = Verifier { directory: &self.directory, entries, state };
        check_directory(&self.directory, entries)?;
        let live = verifier.check_pages(&runs)?;
        verifier.check_memory(live, tables, state.stats(unused), self.config.quota)?;
        Ok(Verified { live_objects: live.objects, reachable_objects: verifier.retrace()? })
    }
}

/// A heap that nobody is using.
struct Verifier<'a> {
    directory: &'a Directory,
    entries: &'a [Entry],
    state: &'a State,
}

impl Verifier<'_> {
    /// Checks the bitmaps and stamps, given each cursor's page, word and unused slots.
    fn check_pages(&self, cursors: &[(PageRef, usize, u64)]) -> Result<Tally, Violation> {
        let Self { directory, entries, state } = *self;
        // A page is with one cursor, on one list, or with nobody.
        let mut claimed = BTreeSet::new();
        let mut claim = |page: PageRef| {
            let number = page.number.get();
            let listed = PageRef::numbered(number as usize, directory);
            ensure!(listed == Some(page), "page {number} is in use but not in the directory");
            ensure!(claimed.insert(number), "page {number} has two owners");
            Ok(number)
        };
        let mut runs = BTreeMap::new();
        for &(page, word, unused) in cursors {
            runs.insert((claim(page)?, word), unused);
        }
        for (key, list) in state.pool.internals().1 {
            for page in list.iter() {
                let number = claim(page)?;
                ensure!(page.format.key == key, "page {number} is on offer for another format");
                ensure!(
                    page.count_occupied() < page.capacity && !page.packed,
                    "page {number} is on offer but full or packed"
                );
                ensure!(directory.can_open(number), "page {number} is on offer but has retired");
            }
        }
        for page in state.pool.doomed.iter() {
            let number = claim(page)?;
            let mut words = page.white().iter().zip(page.occupied());
            let apart = words.all(|(undropped, occupied)| undropped.get() & occupied.get() == 0);
            ensure!(apart, "page {number} is about to drop a live object");
        }
        let mut live = Tally::default();
        for page in PageRef::all(directory) {
            let number = page.number.get();
            let latest = entries[number as usize].opening.get().generation();
            for slot in 0..page.words() * WORD {
                let has = |word: u64| word >> (slot % WORD) & 1 == 1;
                let occupied = has(page.occupied()[slot / WORD].get());
                let in_run = runs.get(&(number, slot / WORD)).is_some_and(|&unused| has(unused));
                let stamp = page.stamps().get(slot).map_or(Stamp::FREE, |stamp| stamp.get());
                let issued = stamp.occupant().is_some_and(|(born, life)| {
                    (1..=latest).contains(&born) && life != Life::Unborn
                });
                ensure!(
                    issued || stamp == Stamp::FREE,
                    "slot {number}.{slot} has the false {stamp:?}"
                );
                ensure!(
                    usize::from(occupied)
                        == usize::from(in_run) + usize::from(stamp != Stamp::FREE),
                    "slot {number}.{slot} has {stamp:?}, occupied: {occupied}, in a run: {in_run}"
                );
                let (white, unscanned) = (
                    has(page.white()[slot / WORD].get()),
                    has(page.unscanned()[slot / WORD].get()),
                );
                let queued = page.pending.get() >> (slot / WORD) & 1 == 1;
                ensure!(
                    !state.marks_hold
                        || if occupied && !white { !unscanned || queued } else { unscanned },
                    "slot {number}.{slot} is out of step with the worklist"
                );
                live += Tally::of(usize::from(stamp != Stamp::FREE), &page.format);
            }
        }
        Ok(live)
    }

    fn check_memory(
        &self,
        live: Tally,
        tables: Vec<Block>,
        stats: Stats,
        quota: usize,
    ) -> Result<(), Violation> {
        let Self { directory, state, .. } = *self;
        let tables = tables
            .into_iter()
            .chain(directory.blocks())
            .chain(state.pool.internals().0)
            .chain(state.finalizers.block());
        #[cfg(feature = "capi")]
        let tables = tables.chain(state.foreign.blocks());
        let blocks = tables.chain(PageRef::all(directory).map(|page| page.block));
        let span = |block: Block| block.start.addr().get()..block.start.addr().get() + block.len;
        let mut blocks: Vec<_> = blocks.map(span).collect();
        blocks.sort_by_key(|block| block.start);
        ensure!(blocks.windows(2).all(|pair| pair[0].end <= pair[1].start), "two blocks overlap");

        let (mut held, mut spare, mut placed) =
            (state.roots.bytes() + state.loans.bytes() + state.shared_bytes, 0, 0);
        for region in state.pool.memory.regions() {
            let first = blocks.partition_point(|block| block.start < region.granules.start);
            let inside =
                blocks[first..].iter().take_while(|block| block.end <= region.granules.end);
            let used: usize = inside.inspect(|_| placed += 1).map(ExactSizeIterator::len).sum();
            ensure!(
                used + region.free == region.granules.len(),
                "a region has lost or gained a block"
            );
            (held, spare) = (held + region.size, spare + region.free);
        }
        ensure!(placed == blocks.len(), "a block lies outside the heap's regions");
        ensure!(held <= quota, "the heap holds {held} bytes, over its quota");

        let slots: usize =
            PageRef::all(directory).map(|page| page.capacity * page.format.slot_bytes()).sum();
        let counted = [live.objects, live.bytes, spare + slots - live.bytes, held];
        let claimed =
            [stats.live_objects, stats.object_bytes, stats.reserve_bytes, stats.held_bytes()];
        ensure!(counted == claimed, "the counters say {claimed:?}, and a recount {counted:?}");
        Ok(())
    }

    /// Checks the handles in every object, and counts the objects that roots and loans lead to.
    fn retrace(&self) -> Result<usize, Violation> {
        let Self { directory, state, .. } = *self;
        let mut pending: Vec<_> = state.roots.values().collect();
        #[cfg(feature = "capi")]
        // SAFETY: nobody is using the heap.
        unsafe {
            state.foreign.each_live(directory, |root| pending.push(root))
        };
        for lent in state.loans.values() {
            let address =
                Found::live(lent.gc.raw(), directory).map(|found| found.address().topology);
            ensure!(
                address == Some(lent.address.topology),
                "{:?} is on loan but not in place",
                lent.gc
            );
            pending.push(lent.gc.raw());
        }
        for (finalizers, life) in [
            (state.finalizers.watching(), Life::Live),
            (state.finalizers.queue(), Life::Finalizing),
        ] {
            for target in finalizers.iter().map(|finalizer| finalizer.target) {
                let found = Found::of(target, directory).map(|found| found.life);
                ensure!(
                    found == Some(life),
                    "the object {target} has a finalizer, and is {found:?}"
                );
            }
        }
        // SAFETY: nobody is using the heap.
        let walk = unsafe { Walk::new(directory) };
        let (mut reached, mut waiting) = (BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
        while let Some(handle) = pending.pop() {
            let Some(found) = Found::live(handle, directory) else {
                return Err(Violation(format!("the object {handle} is rooted but has been freed")));
            };
            if !reached.insert(handle) {
                continue;
            }
            pending.extend(waiting.remove(&handle).unwrap_or_default());
            for (target, key) in targets(&walk, directory, Node { handle, found })? {
                match key.filter(|key| !reached.contains(key)) {
                    Some(key) => waiting.entry(key).or_default().push(target),
                    None => pending.push(target),
                }
            }
        }
        for node in walk.nodes().filter(|node| !reached.contains(&node.handle)) {
            targets(&walk, directory, node)?;
        }
        Ok(reached.len())
    }
}

fn check_directory(directory: &Directory, entries: &[Entry]) -> Result<(), Violation> {
    let mut vacant = BTreeSet::new();
    let mut next = directory.first_vacant();
    while next != 0 {
        let entry = entries.get(next as usize).filter(|_| directory.white(next as usize).is_none());
        ensure!(
            entry.is_some() && vacant.insert(next),
            "number {next} is listed as vacant wrongly"
        );
        ensure!(directory.can_open(next), "number {next} is listed as vacant but has retired");
        next = entry.map_or(0, |entry| entry.link);
    }
    for (number, entry) in (0..).zip(entries) {
        let Some(page) = PageRef::numbered(number as usize, directory) else {
            let known = number == 0 || vacant.contains(&number) || !directory.can_open(number);
            ensure!(known, "number {number} has been lost");
            continue;
        };
        let (descriptor, first) = (page.format.kind.descriptor, page.address(0));
        let agrees = number != 0
            && page.number.get() == number
            && entry.capacity as usize
                == if page.packed || directory.is_unswept(number as usize) {
                    0
                } else {
                    page.capacity
                }
            && (1..page.capacity)
                .all(|position| page.slot_at(position - 1) < page.slot_at(position))
            && descriptor.id == page.format.key.type_id
            && entry.token.proves(page.format.token)
            && (first.topology, first.payload) == (entry.first.topology, entry.first.payload)
            && entry.stamps.addr().get() == page.stamps().as_ptr().addr();
        ensure!(agrees, "page {number} disagrees with its entry in the directory");
        let end = first.payload.addr().get() + page.capacity * page.format.strides.payload;
        ensure!(
            end <= page.block.start.addr().get() + page.block.len,
            "page {number} overruns its block"
        );
    }
    Ok(())
}

/// The strong handles that an object holds, each with the key that it depends on, if all are sound.
fn targets(
    walk: &Walk<'_>,
    directory: &Directory,
    holder: Node,
) -> Result<Vec<(RawHandle, Option<RawHandle>)>, Violation> {
    let Node { handle, found } = holder;
    let (mut targets, mut fault) = (Vec::new(), None);
    // An error means only that the rest of the object cannot be read.
    let _ = walk.edges(holder, |Edge { target, hold }, field| {
        let key = hold.key();
        if hold == Hold::Weak || key.is_some_and(|key| Found::live(key, directory).is_none()) {
            return;
        }
        // Only the dead may point to the dead.
        let object = Found::of(target, directory)
            .filter(|object| object.life == Life::Live || object.life == found.life);
        let problem = match (object.map(|object| object.page.format.kind), field.expected) {
            (None, _) => format!("a stale handle: {}", Fate(directory.obituaries.freed_at(target))),
            (Some(actual), Some(expected)) if actual.identity() != expected.identity => {
                format!("a handle to a `{}` in place of a `{}`", actual.name(), expected.name)
            }
            _ => return targets.push((target, key)),
        };
        fault.get_or_insert_with(|| {
            format!("`self{}` of the `{}` {handle} holds {problem}", field.path, holder.type_name())
        });
    });
    fault.map_or(Ok(targets), |fault| Err(Violation(fault)))
}
