//! The part of a collector that threads take turns at, and its accounts.

use super::cycle::Phase;
use crate::evacuator::Goal;
use crate::gc::RawHandle;
use crate::pacer::{Outcome, Pacer};
use crate::pages::{Allocator, Pool, Scope, Tally};
use crate::regions::Memory;
use crate::roots::{Anchors, Finalizers, Lent};
use crate::{Config, Error, Stats};

/// An allocator reports at least this often, so that the threads of a heap know of each other's
/// debts.
const MAX_CREDIT: usize = 64 << 10;

/// Waking a thread for a collection costs about as much as marking this many bytes, and waiting for
/// it to arrive often more.
const COST_OF_A_THREAD: usize = 8 << 20;
const MAX_COST_OF_THREADS: usize = 32 << 20;

/// Free slots are left where they are up to this many bytes, and twice what the next cycle
/// allocates.
const TOLERATED_FREE_SLOTS: usize = 8 << 20;

/// Is told of each collection.
#[cfg(feature = "alloc")]
pub(crate) type Hook = alloc::sync::Arc<dyn Fn(&crate::Collection)>;

pub(crate) struct State {
    pub roots: Anchors<RawHandle>,
    pub loans: Anchors<Lent>,
    pub finalizers: Finalizers,
    #[cfg(feature = "capi")]
    pub foreign: crate::roots::Foreign,
    pub pool: Pool,
    pub(super) phase: Phase,
    #[cfg(feature = "alloc")]
    pub hook: Option<Hook>,
    pub pacer: Pacer,
    /// The bytes of the region that only a shared heap has.
    #[cfg_attr(not(any(feature = "alloc", feature = "threads")), expect(dead_code))]
    pub shared_bytes: usize,
    /// The occupied slots that allocators have reported, which include their runs.
    pub(super) occupied: Tally,
    /// The bytes of buffers, now and just after the last collection.
    pub(super) buffer_bytes: usize,
    old_buffer_bytes: usize,
    /// Whether the last marking was complete, so that a young one can build on it.
    pub(super) marks_hold: bool,
    /// A collection is due once new pages have left less room than this.
    pub(super) room_floor: usize,
    /// Whether `reserve` has collected in this cycle, and found no free block of a useful size.
    in_pieces: bool,
    /// The counters of events. The rest of it stays zero.
    pub events: Stats,
}

impl State {
    pub(super) fn new(heap_id: usize, config: &Config, memory: Memory) -> Self {
        Self {
            roots: Anchors::new(heap_id),
            loans: Anchors::new(heap_id),
            pacer: Pacer::new(config, memory.room()),
            finalizers: Finalizers::new(),
            #[cfg(feature = "capi")]
            foreign: Default::default(),
            phase: Phase::Idle,
            #[cfg(feature = "alloc")]
            hook: None,
            room_floor: memory.room() / 2,
            pool: Pool::new(memory),
            shared_bytes: 0,
            occupied: Tally::default(),
            buffer_bytes: 0,
            old_buffer_bytes: 0,
            marks_hold: true,
            in_pieces: false,
            events: Stats::default(),
        }
    }

    /// Whether anybody wants to know how long pauses take.
    pub(super) fn is_observed(&self) -> bool {
        #[cfg(feature = "alloc")]
        if self.hook.is_some() {
            return true;
        }
        cfg!(feature = "tracing")
    }

    pub(super) fn charge_buffers(&mut self, bytes: usize) {
        self.buffer_bytes = self.buffer_bytes.saturating_add(bytes);
        self.pacer.charge(bytes);
    }

    /// Counts buffers that no scanner can measure. They count as surviving until a full collection.
    #[cfg(feature = "capi")]
    pub fn charge_unmeasured(&mut self, bytes: usize) {
        self.old_buffer_bytes = self.old_buffer_bytes.saturating_add(bytes);
        self.charge_buffers(bytes);
    }

    /// Books what the allocator has handed out, and tells it when to report next.
    pub(super) fn collect_debt(&mut self, allocator: &Allocator) {
        let debt = allocator.take_debt();
        self.occupied += debt.slots;
        self.pacer.charge(debt.slots.footprint());
        self.charge_buffers(debt.buffer_bytes);
        let credit = self.pacer.credit();
        allocator.credit.set(if credit == 0 { MAX_CREDIT } else { credit.min(MAX_CREDIT) });
    }

    /// Takes the allocator's runs from it.
    pub(super) fn suspend(&mut self, allocator: &Allocator) {
        self.collect_debt(allocator);
        self.occupied -= allocator.suspend();
        allocator.credit.set(0);
    }

    /// Takes the allocator's pages from it.
    pub fn retire(&mut self, allocator: &Allocator) {
        self.collect_debt(allocator);
        self.occupied -= allocator.retire();
        allocator.credit.set(0);
    }

    /// What the soft limit counts.
    pub(super) fn usage(&self) -> usize {
        self.occupied.footprint().saturating_add(self.buffer_bytes)
    }

    fn free_slot_bytes(&self) -> usize {
        self.pool.slot_bytes() - self.occupied.bytes
    }

    /// What could still be allocated under the hard limits, in new pages or in free slots.
    fn room(&self) -> usize {
        self.pool.memory.room().saturating_add(self.free_slot_bytes())
    }

    /// Whether `bytes` of new objects surely fit under the limits.
    pub(super) fn surely_fits(&mut self, bytes: usize, soft_limit: usize) -> bool {
        // If collecting has just failed to free a block, a small request takes its chance in free
        // slots.
        let in_slots =
            self.in_pieces && bytes <= Allocator::RUN_BYTES && padded(bytes) <= self.room();
        self.usage().saturating_add(bytes) <= soft_limit
            && (in_slots || self.pool.memory.can_take(padded(bytes)))
    }

    /// Fails if `bytes` of new objects cannot fit under the limits, whatever their types.
    pub(super) fn check_fit(&mut self, bytes: usize, limit: usize) -> Result<(), Error> {
        if self.usage().saturating_add(bytes) > limit {
            Err(Error::SoftLimitExceeded { requested: bytes, limit })
        } else if bytes > self.room().min(isize::MAX as usize) {
            Err(self.pool.memory.limit_error(bytes))
        } else {
            self.in_pieces = !self.pool.memory.can_take(padded(Allocator::RUN_BYTES));
            Ok(())
        }
    }

    /// The counters, given the slots in runs that are `unused`.
    pub(super) fn stats(&self, unused: Tally) -> Stats {
        let (mut live, memory) = (self.occupied, &self.pool.memory);
        live -= unused;
        let roots = self.roots.len();
        #[cfg(feature = "capi")]
        let roots = roots + self.foreign.len();
        Stats {
            live_objects: live.objects,
            object_bytes: live.bytes,
            metadata_bytes: memory.held() - memory.spare() - self.pool.slot_bytes(),
            reserve_bytes: memory.spare() + self.pool.slot_bytes() - live.bytes,
            buffer_bytes: self.buffer_bytes,
            roots,
            loans: self.loans.len(),
            watching_finalizers: self.finalizers.watching().len(),
            queued_finalizers: self.finalizers.queue().len(),
            ..self.events
        }
    }

    /// Books the buffers that a complete collection has `found`. The state had `before` when its
    /// marking ended, and the rest has been charged since.
    pub(super) fn count_buffers(&mut self, scope: Scope, found: usize, before: usize) {
        self.old_buffer_bytes = match scope {
            Scope::Full => found,
            // It has measured the old objects that were recorded too, which must not count twice.
            Scope::Young => self.old_buffer_bytes.saturating_add(found).min(before),
        };
        self.buffer_bytes = self.old_buffer_bytes.saturating_add(self.buffer_bytes - before);
    }

    /// What a full collection should go on to move, unasked, copying no more than `copy` bytes.
    pub(super) fn evacuation_goal(&self, copy: usize) -> Option<Goal> {
        let (free_slots, allowance) = (self.free_slot_bytes(), self.pacer.allowance());
        let gain = if self.pool.memory.room() < free_slots / 4 {
            // Most of the room under the limit is in slots that only one format can use.
            free_slots
        } else {
            free_slots
                .saturating_sub(allowance.saturating_mul(2).saturating_add(TOLERATED_FREE_SLOTS))
        };
        // Once it is worth moving anything, it is worth doing well.
        let gain = if gain > 0 { gain.max(free_slots.saturating_sub(allowance)) } else { 0 };
        (gain > 0 || self.pool.packed_pages > 0).then_some(Goal::Regain { gain, copy })
    }

    /// Sets the budget up to the next collection, for a heap of this many `threads`.
    pub(super) fn start_cycle(&mut self, scope: Scope, work: usize, threads: usize) {
        // SAFETY: these tables come from the pool's memory.
        unsafe {
            self.roots.trim(&mut self.pool.memory);
            self.loans.trim(&mut self.pool.memory);
            self.finalizers.trim(&mut self.pool.memory);
        }
        let tables =
            self.roots.bytes() + self.loans.bytes() + self.pool.formats() * Allocator::RUN_BYTES;
        let overhead = tables + ((threads - 1) * COST_OF_A_THREAD).min(MAX_COST_OF_THREADS);
        self.pacer.collected(Outcome {
            scope,
            live: self.usage(),
            work,
            overhead,
            room: self.room(),
        });
    }

    /// Returns the memory that the next cycle will not need.
    pub(super) fn trim(&mut self) {
        self.pool.memory.trim(self.pacer.worth_keeping());
        self.room_floor = self.pool.memory.room() / 2;
        self.in_pieces = false;
    }
}

/// Adds an allowance for stamps, size classes, page headers and tables.
fn padded(bytes: usize) -> usize {
    bytes.saturating_add(bytes / 4).saturating_add(Allocator::RUN_BYTES)
}
