//! Stops and restarts the threads of a heap.
//!
//! | A thread that is | is counted as | and |
//! |---|---|---|
//! | running | `running` | may use the heap, and must come to a safepoint for a pause to begin |
//! | parked | `waiting` | is at a safepoint, until the pause ends |
//! | foreign-safe | nothing | is in `blocking`, and must `enter` before it uses the heap again |
//! | detached | nothing | has no part in the heap |
//!
//! The thread that asks for a pause stays running, and has it once no other is. When the pause
//! ends, all who waited become running at once, before they have even woken. So the next pause
//! needs them to have had their turn, and no thread can starve the others by collecting in a loop.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use crate::sync::{Condvar, Mutex, MutexGuard, locked};

/// A thread passes each call a flag of its own, which tells others whether it is running.
pub(super) struct Handshake {
    counts: Mutex<Counts>,
    /// Wakes the thread that is asking for a pause.
    arrived: Condvar,
    /// Wakes those that wait for its end.
    resumed: Condvar,
}

#[derive(Default)]
struct Counts {
    running: usize,
    waiting: usize,
    /// Whether a pause has been asked for and has not ended.
    pausing: bool,
    pauses_ended: usize,
}

/// What came of asking for a pause.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Pause<T> {
    /// No other thread is running, until `resume` is called.
    Begun,
    /// Another thread asked first, and its pause is over.
    SatOut,
    /// Some thread did not arrive. The request stands until `resume` is called.
    TimedOut(T),
}

impl Handshake {
    pub fn new() -> Self {
        Self {
            counts: Mutex::new(Counts::default()),
            arrived: Condvar::new(),
            resumed: Condvar::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        locked(self.counts.lock())
    }

    /// Becomes running, after any pause that has been asked for.
    pub fn enter(&self, running: &AtomicBool) {
        let mut counts = self.lock();
        if counts.pausing {
            return self.wait_out(counts, running);
        }
        counts.running += 1;
        running.store(true, Relaxed);
    }

    /// Becomes running at once, for a thread that counts as running already.
    pub fn enter_again(&self, running: &AtomicBool) {
        self.lock().running += 1;
        running.store(true, Relaxed);
    }

    /// Stops being running. It never waits, so it is safe while unwinding.
    pub fn leave(&self, running: &AtomicBool) {
        self.step_aside(&mut self.lock(), running);
    }

    /// Lets a pause happen, if one has been asked for.
    pub fn park(&self, running: &AtomicBool) {
        let mut counts = self.lock();
        if counts.pausing {
            self.step_aside(&mut counts, running);
            self.wait_out(counts, running);
        }
    }

    /// Asks for a pause. `alert` tells the others to park. After a timeout, `blame` is called while
    /// some other thread is still running.
    pub fn pause<T>(
        &self,
        running: &AtomicBool,
        timeout: Option<Duration>,
        alert: impl FnOnce(),
        blame: impl FnOnce() -> T,
    ) -> Pause<T> {
        let mut counts = self.lock();
        if counts.pausing {
            self.step_aside(&mut counts, running);
            self.wait_out(counts, running);
            return Pause::SatOut;
        }
        counts.pausing = true;
        alert();
        let others_run = |counts: &mut Counts| counts.running > 1;
        let mut counts = match timeout {
            Some(timeout) => locked(self.arrived.wait_timeout_while(counts, timeout, others_run)).0,
            None => locked(self.arrived.wait_while(counts, others_run)),
        };
        if others_run(&mut counts) { Pause::TimedOut(blame()) } else { Pause::Begun }
    }

    /// Ends the caller's pause or request. `all_clear` takes back its alert.
    pub fn resume(&self, all_clear: impl FnOnce()) {
        let mut counts = self.lock();
        all_clear();
        counts.pausing = false;
        counts.pauses_ended = counts.pauses_ended.wrapping_add(1);
        let waiting = core::mem::take(&mut counts.waiting);
        counts.running += waiting;
        drop(counts);
        if waiting > 0 {
            self.resumed.notify_all();
        }
    }

    fn step_aside(&self, counts: &mut Counts, running: &AtomicBool) {
        running.store(false, Relaxed);
        counts.running -= 1;
        if counts.pausing && counts.running == 1 {
            self.arrived.notify_one();
        }
    }

    /// Waits for the end of the pause, which makes this thread running.
    fn wait_out(&self, mut counts: MutexGuard<'_, Counts>, running: &AtomicBool) {
        counts.waiting += 1;
        let before = counts.pauses_ended;
        let _counts =
            locked(self.resumed.wait_while(counts, |counts| counts.pauses_ended == before));
        running.store(true, Relaxed);
    }
}
