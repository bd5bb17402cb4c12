//! Decides when to collect, and how much. It is fed with numbers, and knows nothing of heaps.

#[cfg(all(test, feature = "std"))]
mod tests;

use crate::pages::Scope;
use crate::{Cause, Config, Mode, Pacing};

/// The heap may double between full collections, and may always grow by this much.
const MIN_GROWTH: usize = 4 << 20;

/// This share of the doubling is left for bitmaps and the unused ends of pages and regions.
const UNCOUNTED_SHARE: usize = 8;

/// The least that is allocated before a young collection. With its pages it fits a core's cache.
const MIN_NURSERY: usize = 512 << 10;

/// The nursery is this many times the work of the last young collection, which bounds their cost.
const NURSERY_PER_WORK: usize = 8;

/// Old objects can die while nothing is promoted. A full collection looks for them after this many
/// times their size has been allocated.
const PATIENCE: usize = 32;

/// While young collections do not pay, they are tried after at most this many full ones.
const MAX_BACKOFF: u32 = 16;

/// Past the soft limit a heap still grows by this share of itself, which keeps time linear.
const GROWTH_PAST_SOFT_LIMIT: usize = 16;

/// Anything less is a few runs of slots, which is as finely as allocation is counted.
const MIN_BURST: usize = 16 << 10;

/// The most spare memory that is kept for bursts of allocation between two safepoints.
const MAX_KEPT_FOR_BURSTS: usize = 32 << 20;

/// The least that is allocated between two slices.
const MIN_STRIDE: usize = 16 << 10;

/// What a safepoint can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// A new collection, in one pause.
    Collect(Scope),
    /// A slice of the full collection in progress, or of a new one.
    Slice,
    /// The rest of the collection in progress.
    Finish,
}

/// What a collection did and left, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    pub scope: Scope,
    /// What survived, with its buffers.
    pub live: usize,
    /// What was scanned.
    pub work: usize,
    /// What each collection costs besides, as that many live bytes would.
    pub overhead: usize,
    /// What could still be allocated under the hard limits.
    pub room: usize,
}

#[derive(Debug)]
pub(crate) struct Pacer {
    soft_limit: usize,
    /// The next collection, what may be allocated before it, and what has been.
    scope: Scope,
    budget: usize,
    debt: usize,
    /// The size of the heap at which a full collection is due.
    ceiling: usize,
    /// What the ceiling and the limits let be allocated before then.
    allowance: usize,
    /// The fixed threshold, if there is one.
    fixed: Option<usize>,
    /// What the last full marking scanned.
    full_work: usize,
    /// Whether a limit calls for a full collection at once.
    hurried: bool,
    generations: Option<Generations>,
    slices: Option<Slices>,
    /// How far the last two cycles ran over their budgets, for want of a safepoint.
    overruns: [usize; 2],
    /// The most that this cycle has been charged at once.
    largest_charge: usize,
    /// The most that the last cycle is known to have allocated between two safepoints.
    last_burst: usize,
    /// The latest burst, for as long as another like it would not fit.
    burst: Option<Burst>,
}

/// The debts at which a collection in slices should have ended, and must.
#[derive(Clone, Copy, Debug)]
struct Slices {
    aim: usize,
    outrun_at: usize,
    /// The debt at which a limit is too near for slices.
    limit: usize,
}

/// The policy for young collections.
#[derive(Debug)]
struct Generations {
    nursery: usize,
    /// What may still be allocated before a full collection.
    patience: usize,
    /// Full collections to come before the next young one, and that number after the next failure.
    wait: u32,
    backoff: u32,
}

/// A cycle that allocated well past its budget before it came to a safepoint.
#[derive(Clone, Copy, Debug)]
struct Burst {
    bytes: usize,
    polls_since: usize,
}

impl Pacer {
    pub fn new(config: &Config, room: usize) -> Self {
        let fixed = if let Pacing::Fixed(bytes) = config.pacing { Some(bytes) } else { None };
        let generations = (config.mode == Mode::Generational && fixed.is_none())
            .then_some(Generations { nursery: MIN_NURSERY, patience: 0, wait: 0, backoff: 1 });
        let scope = Scope::Full;
        let mut pacer = Self {
            soft_limit: config.soft_limit,
            scope,
            budget: 0,
            debt: 0,
            ceiling: 0,
            allowance: 0,
            fixed,
            full_work: 0,
            hurried: false,
            generations,
            slices: config.mode.pause().map(|_| Slices { aim: 0, outrun_at: 0, limit: 0 }),
            overruns: [0; 2],
            largest_charge: 0,
            last_burst: 0,
            burst: None,
        };
        pacer.collected(Outcome { scope, live: 0, work: 0, overhead: 0, room });
        pacer
    }

    #[inline]
    pub fn charge(&mut self, bytes: usize) {
        self.debt = self.debt.saturating_add(bytes);
        self.largest_charge = self.largest_charge.max(bytes);
    }

    /// Makes a full collection due.
    pub fn hurry(&mut self) {
        (self.hurried, self.budget) = (true, self.budget.min(self.debt));
    }

    /// Waits for as much again before the next attempt at a collection.
    #[cfg(feature = "threads")]
    pub fn postpone(&mut self) {
        self.hurried = false;
        (self.budget, self.burst) = (self.debt.saturating_add(self.budget.max(MIN_NURSERY)), None);
    }

    /// What may be allocated before a collection is due.
    pub fn credit(&self) -> usize {
        self.budget.saturating_sub(self.debt)
    }

    /// Whether safepoints have to call [`poll`](Self::poll).
    #[inline]
    pub fn wants_polls(&self) -> bool {
        self.debt >= self.budget || self.burst.is_some()
    }

    /// What this safepoint is to do, if anything. A collection may be `in_progress`, in slices.
    pub fn poll(&mut self, in_progress: bool) -> Option<(Step, Cause)> {
        // Allocation cannot collect, so the last burst has to be found dead before the next one
        // starts. Trying ever more rarely bounds the cost if it lives on.
        let wary = self.burst.as_mut().is_some_and(|Burst { polls_since, .. }| {
            *polls_since = polls_since.saturating_add(1);
            *polls_since <= 4 || polls_since.is_power_of_two()
        });
        if wary || self.hurried {
            return Some((Step::Collect(Scope::Full), Cause::Limit));
        }
        let step = match (&mut self.slices, in_progress) {
            _ if self.debt < self.budget => return None,
            (Some(slices), false) if self.debt < slices.limit => {
                // A burst between two safepoints has outrun nothing, and leaves more to mark.
                slices.outrun_at =
                    slices.outrun_at.max(self.debt.saturating_mul(2)).min(slices.limit);
                Step::Slice
            }
            (Some(slices), true) if self.debt < slices.outrun_at => Step::Slice,
            (_, true) => Step::Finish,
            (_, false) => Step::Collect(self.scope),
        };
        Some((step, Cause::Allocation))
    }

    /// Sets when the next slice is due. `marked` is the work of this one and of all so far, while
    /// the collection is marking.
    pub fn sliced(&mut self, marked: Option<(usize, usize)>) {
        let Some(Slices { aim, .. }) = self.slices else {
            // The program has started it in its idle time, and may finish it there.
            self.budget = self.budget.max(self.allowance);
            return;
        };
        let slices_left = match marked {
            Some((this, all)) => {
                self.full_work.saturating_sub(all).max(self.full_work / 8) / this.max(1)
            }
            None => usize::MAX,
        };
        // Twice as often as would just end in time, because the program makes more work meanwhile.
        let stride = aim.saturating_sub(self.debt) / slices_left.saturating_add(1) / 2;
        self.budget = self.debt.saturating_add(stride.max(MIN_STRIDE));
    }

    pub fn collected(&mut self, outcome: Outcome) {
        let Outcome { scope, live, overhead, room, .. } = outcome;
        let debt = core::mem::take(&mut self.debt);
        let overrun = debt.saturating_sub(self.budget);
        self.overruns = [overrun, self.overruns[0]];
        let largest = core::mem::take(&mut self.largest_charge);
        let burst = if overrun > debt / 16 { debt } else { largest };
        let burst = if burst > MIN_BURST { burst } else { 0 };
        let expected = burst.max(core::mem::replace(&mut self.last_burst, burst));
        if self.burst.is_none_or(|old| burst > old.bytes / 2) {
            self.burst = Some(Burst { bytes: expected, polls_since: 0 });
        }
        // A heap that is past its soft limit already has only the hard ones left to stay under.
        let headroom = self.soft_limit.checked_sub(live).map_or(room, |left| left.min(room));
        self.burst = self.burst.filter(|burst| burst.bytes > headroom);
        // Look again by the time that another burst would no longer fit.
        let before_burst = match headroom.checked_sub(expected) {
            Some(slack) if expected != 0 => slack.max(headroom / 8),
            _ => usize::MAX,
        };

        if scope == Scope::Full {
            let doubling = (live - live / UNCOUNTED_SHARE).saturating_add(overhead);
            self.ceiling = live.saturating_add(self.fixed.unwrap_or(doubling.max(MIN_GROWTH)));
            self.full_work = outcome.work;
        }
        let growth = self.ceiling.saturating_sub(live);
        let under_soft_limit =
            (self.soft_limit.saturating_sub(live) / 2).max(live / GROWTH_PAST_SOFT_LIMIT);
        let under_limits = under_soft_limit.min(room / 2).min(before_burst);
        (self.hurried, self.allowance) = (false, growth.min(under_limits).max(1));
        let young = self.generations.as_mut().and_then(|policy| policy.plan(outcome, debt, growth));
        (self.scope, self.budget) = match young {
            // Near a limit, old garbage is in the way too.
            Some((scope, budget)) if growth <= under_limits => (scope, budget),
            _ => (Scope::Full, self.allowance),
        };
        if let Some(slices) = &mut self.slices {
            // What dies during a collection waits for the next, so it aims to end early.
            let aim = self.allowance - self.allowance / 4;
            let outrun_at = self.allowance.saturating_mul(2).min(under_limits);
            *slices = Slices { aim, outrun_at, limit: under_limits };
            self.budget = (self.allowance / 2).max(1);
        }
    }

    /// What is expected to be allocated before the next full collection ends.
    pub fn allowance(&self) -> usize {
        self.allowance
    }

    /// The spare memory worth keeping for the cycles to come.
    pub fn worth_keeping(&self) -> usize {
        let bursts = self.overruns[0].min(self.overruns[1]).min(MAX_KEPT_FOR_BURSTS);
        self.allowance.saturating_add(self.allowance / 8).saturating_add(bursts)
    }
}

impl Generations {
    /// The next collection and its budget, unless it is to be a full one after all of `growth`.
    fn plan(
        &mut self,
        outcome: Outcome,
        allocated: usize,
        growth: usize,
    ) -> Option<(Scope, usize)> {
        let Outcome { scope, live, work, overhead, .. } = outcome;
        let least = MIN_NURSERY.max(overhead);
        match scope {
            Scope::Full => {
                self.patience = live.max(MIN_GROWTH).saturating_mul(PATIENCE);
                self.wait = self.wait.saturating_sub(1);
                // The next young collection may not pay, so it is a small one.
                self.nursery = self.nursery.min(growth / 8).max(least);
            }
            Scope::Young => {
                self.patience = self.patience.saturating_sub(allocated);
                self.nursery =
                    work.saturating_mul(NURSERY_PER_WORK).max(self.nursery / 2).max(least);
                (self.wait, self.backoff) = match work > allocated.max(MIN_NURSERY) / 2 {
                    true => (self.backoff, MAX_BACKOFF.min(2 * self.backoff)),
                    false => (0, 1),
                };
            }
        }
        let scope = if self.patience > 0 { Scope::Young } else { Scope::Full };
        (self.wait == 0 && self.nursery <= growth).then_some((scope, self.nursery))
    }
}
