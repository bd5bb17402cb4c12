//! Decides when to collect, and how much. It is fed with numbers, and knows nothing of heaps.

use crate::Mode;
use crate::pages::Scope;

/// The heap may double between full collections, and may always grow by this much.
const MIN_GROWTH: usize = 4 << 20;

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
    generations: Option<Generations>,
    /// How far the last two cycles ran over their budgets, for want of a safepoint.
    overruns: [usize; 2],
    /// The most that this cycle has been charged at once.
    largest_charge: usize,
    /// The most that the last cycle is known to have allocated between two safepoints.
    last_burst: usize,
    /// The latest burst, for as long as another like it would not fit.
    burst: Option<Burst>,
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
    pub fn new(mode: Mode, soft_limit: usize, room: usize) -> Self {
        let generations = (mode != Mode::StopTheWorld).then_some(Generations {
            nursery: MIN_NURSERY,
            patience: 0,
            wait: 0,
            backoff: 1,
        });
        let scope = Scope::Full;
        let mut pacer = Self {
            soft_limit,
            scope,
            budget: 0,
            debt: 0,
            ceiling: 0,
            generations,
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
        (self.scope, self.budget) = (Scope::Full, self.budget.min(self.debt));
    }

    /// Waits for as much again before the next attempt at a collection.
    #[cfg(feature = "threads")]
    pub fn postpone(&mut self) {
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

    /// The collection that this safepoint is to run, if any.
    pub fn poll(&mut self) -> Option<Scope> {
        // Allocation cannot collect, so the last burst has to be found dead before the next one
        // starts. Trying ever more rarely bounds the cost if it lives on.
        let wary = self.burst.as_mut().is_some_and(|Burst { polls_since, .. }| {
            *polls_since = polls_since.saturating_add(1);
            *polls_since <= 4 || polls_since.is_power_of_two()
        });
        if wary { Some(Scope::Full) } else { (self.debt >= self.budget).then_some(self.scope) }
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
            self.ceiling = live.saturating_add(live.saturating_add(overhead).max(MIN_GROWTH));
        }
        let growth = self.ceiling.saturating_sub(live);
        let under_soft_limit =
            (self.soft_limit.saturating_sub(live) / 2).max(live / GROWTH_PAST_SOFT_LIMIT);
        let under_limits = under_soft_limit.min(room / 2).min(before_burst);
        let young = self.generations.as_mut().and_then(|policy| policy.plan(outcome, debt, growth));
        (self.scope, self.budget) = match young {
            // Near a limit, old garbage is in the way too.
            Some((scope, budget)) if growth <= under_limits => (scope, budget),
            _ => (Scope::Full, growth.min(under_limits).max(1)),
        };
    }

    /// The spare memory worth keeping for the cycles to come.
    pub fn worth_keeping(&self) -> usize {
        let bursts = self.overruns[0].min(self.overruns[1]).min(MAX_KEPT_FOR_BURSTS);
        self.budget.saturating_add(self.budget / 8).saturating_add(bursts)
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
                self.nursery = self.nursery.min(growth / 2).max(least);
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
