//! The slow paths of allocation. The allocator passed to each must serve this collector and no
//! other.

use super::Collector;
use crate::bits::{WORD, ones};
use crate::directory::Life;
use crate::pages::{Allocator, Format, Vacancy};
use crate::{Error, Tracer};

impl Collector {
    /// Finds a slot, in another run or page if need be.
    ///
    /// # Safety
    ///
    /// The allocator must serve only this collector, and no object may be borrowed mutably.
    pub unsafe fn vacancy(&self, allocator: &Allocator, format: &Format) -> Result<Vacancy, Error> {
        if format.kind.owns_buffers {
            // SAFETY: the caller's promise.
            unsafe { self.charge_growth(allocator, format) };
        }
        loop {
            if let Some(vacancy) = allocator.take(format) {
                self.check_credit(allocator);
                return Ok(vacancy);
            }
            // SAFETY: the caller's promise.
            unsafe { self.open_page(allocator, format) }?;
        }
    }

    #[inline]
    pub fn check_credit(&self, allocator: &Allocator) {
        #[inline(never)]
        fn report(collector: &Collector, allocator: &Allocator) {
            collector.update(|state| state.collect_debt(allocator));
        }

        if allocator.is_overdrawn() {
            report(self, allocator);
        }
    }

    /// # Safety
    ///
    /// As for [`vacancy`](Self::vacancy).
    #[inline(never)]
    unsafe fn open_page(&self, allocator: &Allocator, format: &Format) -> Result<(), Error> {
        self.acquire(|state| {
            state.collect_debt(allocator);
            // SAFETY: the caller's promise, and the directory is the pool's own. In a heap with one
            // owner, nobody is looking a page up.
            unsafe {
                let opened = allocator.open_page(format, &mut state.pool, &self.directory);
                if !self.shared {
                    self.directory.free_outgrown(&mut state.pool.memory);
                }
                opened?;
            }
            // Free slots of other formats count as room for the pacer, and are none for this one.
            let floor = state.room_floor.max(Allocator::RUN_BYTES);
            if state.pool.memory.room() <= floor && !state.pool.has_available(format) {
                state.pacer.hurry();
            }
            Ok(())
        })
    }

    /// Measures the objects of the last run again. Many are born empty and filled at once, and a
    /// pacer that saw only their births would let that garbage pile up.
    ///
    /// # Safety
    ///
    /// No object may be borrowed mutably.
    #[inline(never)]
    unsafe fn charge_growth(&self, allocator: &Allocator, format: &Format) {
        let Some(run) = allocator.finish_run(format) else { return };
        let mut tracer = Tracer::measuring();
        let slots = ones(run.slots).map(|bit| run.word * WORD + bit);
        for slot in slots.filter(|&slot| matches!(run.page.occupant(slot), Some((_, Life::Live)))) {
            // SAFETY: the stamp shows a live object of this kind, and the tracer's access is
            // shared.
            unsafe { format.slot_type().measure(run.page.address(slot), &mut tracer) };
        }
        let growth = tracer.take_buffer_bytes().saturating_sub(run.born_with);
        if growth > 0 {
            self.charge(growth);
        }
    }

    /// Gives up a slot that could not be filled.
    ///
    /// # Safety
    ///
    /// The slot must be from this allocator, and still be vacant.
    #[cold]
    pub unsafe fn abandon(&self, allocator: &Allocator, vacancy: Vacancy) {
        self.update(|state| {
            state.collect_debt(allocator);
            // SAFETY: the caller's promise.
            state.occupied -= unsafe { vacancy.abandon(&self.directory) };
        });
    }
}
