//! Decides when to collect. It is fed with numbers, and knows nothing of heaps.

/// The least that is allocated between collections when no limit is near. Less would fit the cache
/// better, and would collect a small heap more often.
const MIN_BUDGET: usize = 1 << 20;

/// Past the soft limit a heap still grows by this share of itself, which keeps time linear.
const GROWTH_PAST_SOFT_LIMIT: usize = 16;

/// The most spare memory that is kept for bursts of allocation between two safepoints.
const MAX_KEPT_FOR_BURSTS: usize = 32 << 20;

/// The state of a heap after a collection, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outlook {
    /// What survived, with its buffers.
    pub live: usize,
    /// What each collection costs besides, such as scanning roots, as that many live bytes would.
    pub overhead: usize,
    /// What could still be allocated under the hard limits.
    pub room: usize,
}

#[derive(Debug)]
pub(crate) struct Pacer {
    soft_limit: usize,
    /// What may be allocated before the next collection, and what has been.
    budget: usize,
    debt: usize,
    /// How far the last two cycles ran over their budgets, for want of a safepoint.
    overruns: [usize; 2],
    /// The latest burst, for as long as another like it would not fit.
    burst: Option<Burst>,
}

/// A cycle that allocated well past its budget before it came to a safepoint.
#[derive(Clone, Copy, Debug)]
struct Burst {
    bytes: usize,
    polls_since: usize,
}

impl Pacer {
    pub fn new(soft_limit: usize, room: usize) -> Self {
        let mut pacer = Self { soft_limit, budget: 0, debt: 0, overruns: [0; 2], burst: None };
        pacer.collected(Outlook { live: 0, overhead: 0, room });
        pacer
    }

    pub fn charge(&mut self, bytes: usize) {
        self.debt = self.debt.saturating_add(bytes);
    }

    /// Makes a collection due.
    pub fn hurry(&mut self) {
        self.budget = self.budget.min(self.debt);
    }

    /// What may be allocated before a collection is due.
    pub fn credit(&self) -> usize {
        self.budget.saturating_sub(self.debt)
    }

    /// Whether safepoints have to call [`poll`](Self::poll).
    pub fn wants_polls(&self) -> bool {
        self.credit() == 0 || self.burst.is_some()
    }

    /// Whether this safepoint collects.
    pub fn poll(&mut self) -> bool {
        // Allocation cannot collect, so the last burst has to be found dead before the next one
        // starts. Trying ever more rarely bounds the cost if it lives on.
        let wary = self.burst.as_mut().is_some_and(|Burst { polls_since, .. }| {
            *polls_since = polls_since.saturating_add(1);
            *polls_since <= 4 || polls_since.is_power_of_two()
        });
        wary || self.credit() == 0
    }

    pub fn collected(&mut self, Outlook { live, overhead, room }: Outlook) {
        let overrun = self.debt.saturating_sub(self.budget);
        self.overruns = [overrun, self.overruns[0]];
        if overrun > self.debt / 16 {
            self.burst = Some(Burst { bytes: self.debt, polls_since: 0 });
        }
        self.burst = self.burst.filter(|burst| burst.bytes > room);
        let under_soft_limit = self.soft_limit.saturating_sub(live) / 2;
        self.budget = (live.saturating_add(overhead).max(MIN_BUDGET))
            .min(under_soft_limit.max(live / GROWTH_PAST_SOFT_LIMIT))
            .min(room / 2)
            .max(1);
        self.debt = 0;
    }

    /// The spare memory worth keeping for the next cycle.
    pub fn worth_keeping(&self) -> usize {
        let bursts = self.overruns[0].min(self.overruns[1]).min(MAX_KEPT_FOR_BURSTS);
        self.budget.saturating_add(self.budget / 8).saturating_add(bursts)
    }
}
