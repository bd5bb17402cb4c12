//! Time, where there is `std` to tell it.

use core::cell::Cell;
use core::time::Duration;

/// Measures from its start, if it has been asked to run.
#[derive(Clone, Copy)]
pub(crate) struct Stopwatch {
    #[cfg(feature = "std")]
    start: Option<std::time::Instant>,
}

impl Stopwatch {
    #[cfg_attr(not(feature = "std"), expect(unused_variables))]
    pub fn start(running: bool) -> Self {
        Self {
            #[cfg(feature = "std")]
            start: running.then(std::time::Instant::now),
        }
    }

    pub fn elapsed(self) -> Duration {
        #[cfg(feature = "std")]
        if let Some(start) = self.start {
            return start.elapsed();
        }
        Duration::ZERO
    }
}

/// The clock is read at least once for this many bytes of work.
const MAX_WORK_PER_READING: usize = 16 << 10;

/// When a slice of work has to end.
pub(crate) struct Deadline {
    stopwatch: Stopwatch,
    budget: Option<Duration>,
    /// The work done, and what it will be at the next reading of the clock.
    work: Cell<usize>,
    next_reading: Cell<usize>,
    passed: Cell<bool>,
}

impl Deadline {
    pub fn after(budget: Option<Duration>) -> Self {
        let stopwatch = Stopwatch::start(budget.is_some());
        let next_reading = Cell::new(if budget.is_some() { 0 } else { usize::MAX });
        Self { stopwatch, budget, work: Cell::new(0), next_reading, passed: Cell::new(false) }
    }

    pub fn never() -> Self {
        Self::after(None)
    }

    pub fn budget(&self) -> Option<Duration> {
        self.budget
    }

    /// Notes a step of work, in the bytes that could be marked in its time, and tells whether to
    /// stop. Callers take a step first and ask afterwards, so even a budget of zero makes progress.
    #[inline]
    pub fn spend(&self, work: usize) -> bool {
        self.work.update(|done| done.saturating_add(work));
        self.work.get() > self.next_reading.get() && self.read_clock()
    }

    #[cold]
    fn read_clock(&self) -> bool {
        self.passed.set(self.budget.is_some_and(|budget| self.stopwatch.elapsed() >= budget));
        let step = if self.passed.get() { 0 } else { self.work.get().min(MAX_WORK_PER_READING) };
        self.next_reading.set(self.work.get().saturating_add(step));
        self.passed.get()
    }

    pub fn has_passed(&self) -> bool {
        self.passed.get()
    }
}
