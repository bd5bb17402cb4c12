//! Finds the objects that roots lead to.
//!
//! The worklist is the pages' own bitmaps, so marking needs no memory and cannot overflow. *Shading*
//! an object clears its white bit and queues its page; it does not touch the object. When a page's
//! turn comes, all of its shaded objects are gathered in address order and prefetched, and a batch
//! of them goes to the generated scanner in one call. The handles that it finds are shaded together.
//! Each of the three loops is free of dependent cache misses, whatever the shape of the graph.
//!
//! Marks are sticky. Objects are born white, and only a full marking makes old ones white again. A
//! young marking stops at marked objects, so it must also scan those that may have changed since
//! their last scan: the ones that the barrier has recorded, and the ones whose last scan met
//! something that can change without a barrier.

mod batch;
#[cfg(feature = "std")]
mod parallel;
mod worklist;

use core::cell::Cell;

use lma_layout::Access;

use self::batch::Batch;
pub(crate) use self::worklist::Worklist;
use crate::bits::{WORD, ones};
use crate::directory::Directory;
use crate::gc::RawHandle;
use crate::pages::{PageRef, Pool, Scope};
use crate::trace::EdgeBuffer;
use crate::{Config, Error, Tracer};

/// What a complete marking found.
pub(crate) struct Marked {
    /// The bytes of the objects that it scanned.
    scanned_bytes: usize,
    /// The bytes of the buffers that they own.
    pub buffer_bytes: usize,
    /// The handles in the roots.
    roots: usize,
    /// Whether some handle was stale. Only the stress setting notices.
    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    pub saw_stale: bool,
}

impl Marked {
    /// What the marking cost, in the bytes of live objects that would cost as much.
    pub fn work(&self) -> usize {
        self.scanned_bytes
            .saturating_add(self.buffer_bytes)
            .saturating_add(self.roots * size_of::<RawHandle>())
    }
}

/// One marking of a heap.
pub(crate) struct Marker<'a> {
    pub directory: &'a Directory,
    pub worklist: &'a Worklist,
    pub pool: &'a Pool,
    pub scope: Scope,
    pub config: &'a Config,
}

impl Marker<'_> {
    /// Leaves white exactly the objects in scope to which nothing leads from `roots` or from an
    /// object that is out of scope.
    ///
    /// # Safety
    ///
    /// Every occupied slot must hold an object, and nobody else may use the heap during the call. No
    /// page may be doomed. After an error or a panic the bitmaps mean nothing until a full marking.
    pub unsafe fn mark(self, roots: impl FnOnce(&mut Tracer<'_>)) -> Result<Marked, Error> {
        let Self { directory, worklist, pool, scope, config } = self;
        match scope {
            Scope::Full => worklist.start_afresh(PageRef::all(directory)),
            Scope::Young => worklist.record_volatile_pages(),
        }
        // SAFETY: nobody else can use the heap, and marking changes no entry.
        let entries = unsafe { directory.entries() };
        let (shaded, saw_stale) = (Cell::new(0), Cell::new(false));
        let mut sink = |edges: &[RawHandle]| {
            // SAFETY: nobody else can use the heap.
            if config.stress && edges.iter().any(|&edge| !unsafe { directory.admits(edge, false) })
            {
                saw_stale.set(true);
            }
            shaded.update(|shaded| shaded + edges.len());
            edges.iter().for_each(|&edge| worklist.shade(edge, entries));
        };
        let mut buffer = EdgeBuffer::new(&mut sink);
        let mut tracer = Tracer::collecting(&mut buffer);

        roots(&mut tracer);
        tracer.flush();
        let roots = shaded.get();
        // What the roots own, and how they can change, is not the heap's concern.
        let _ = (tracer.take_buffer_bytes(), tracer.take_mutability());

        tracer.set_access(Access::Exclusive);
        let mut batch = Batch::new(worklist);
        #[cfg(feature = "std")]
        let mut team = parallel::Team::new(directory, config, scope);
        // SAFETY: only occupied slots are gathered or measured, and the caller vouches for them.
        unsafe {
            while worklist.len() > 0 {
                while let Some((page, words)) = worklist.pop() {
                    batch.gather(page, words, &mut tracer);
                    #[cfg(feature = "std")]
                    if team.is_worthwhile(worklist, batch.scanned_bytes) {
                        batch.scan(&mut tracer);
                        tracer.flush();
                        batch.scanned_bytes +=
                            team.mark(worklist, batch.scanned_bytes, &mut tracer);
                    }
                }
                batch.scan(&mut tracer);
                tracer.flush();
            }
            pool.for_each_in(scope, directory, |page| report_payload_buffers(page, &mut tracer));
        }
        let (scanned_bytes, buffer_bytes) = (batch.scanned_bytes, tracer.finish()?);
        Ok(Marked { scanned_bytes, buffer_bytes, roots, saw_stale: saw_stale.get() })
    }
}

/// Counts the buffers in the payloads of a split page's survivors. This follows marking, and reads
/// payloads only if they own buffers and the page has changed.
///
/// # Safety
///
/// As for [`Marker::mark`].
unsafe fn report_payload_buffers(page: PageRef, tracer: &mut Tracer<'_>) {
    let Some(measure) = page.format.kind.measure_payloads else { return };
    let has_deaths = page.white().iter().any(|white| white.get() != 0);
    if let Some(bytes) = page.payload_buffers.get().filter(|_| !has_deaths) {
        return tracer.report_buffer(bytes);
    }
    let (others, _) = (tracer.take_buffer_bytes(), tracer.take_mutability());
    for (word, (occupied, white)) in page.occupied().iter().zip(page.white()).enumerate() {
        for bit in ones(occupied.get() & !white.get()) {
            // SAFETY: the slot is occupied, and the caller vouches for its object.
            unsafe { measure(&[page.address(word * WORD + bit).payload], tracer) };
        }
    }
    let bytes = tracer.take_buffer_bytes();
    page.payload_buffers.set((!tracer.take_mutability().buffers).then_some(bytes));
    tracer.report_buffer(others.saturating_add(bytes));
}
