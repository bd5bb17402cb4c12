//! Runs a trace on a heap and on the model, in step.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use lma_gc::Error;

use crate::subject::{Garbage, Subject};
use crate::{MeteredPort, Model, Op, Pause, Setup, Trace};

/// How a replay went in which heap and model agreed.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The objects that the trace could still use at its end, as the heap was found to hold them.
    pub survivors: Model,
    /// How often the heap had no memory for an operation.
    pub refusals: usize,
    /// The operations that were refused twice, or that depended on one that was.
    pub skipped: usize,
    /// The collections that the heap completed.
    pub collections: u64,
}

/// The first point at which the heap did something wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The operation at which it was noticed, counted from 1, or `None` after the last.
    pub at: Option<(usize, Op)>,
    /// What was wrong.
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.at {
            Some((number, op)) => write!(f, "at operation {number} (`{op}`): {}", self.message),
            None => write!(f, "at the end: {}", self.message),
        }
    }
}

impl std::error::Error for Failure {}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { at: None, message }
    }
}

/// Runs `trace` on a new heap, and audits it at each pause, after each refusal and at the end.
///
/// # Errors
///
/// If the heap disagrees with the model, fails its own verifier, misuses its port or panics.
pub fn replay(trace: &Trace, setup: Setup) -> Result<Outcome, Failure> {
    replay_on(trace, setup, MeteredPort::over(setup.provider))
}

/// Like [`replay`], on a port that nobody else uses and that may have been told to refuse.
pub fn replay_on(
    trace: &Trace,
    setup: Setup,
    port: &'static MeteredPort,
) -> Result<Outcome, Failure> {
    let subject = Subject::new(setup.config(port));
    let mut run = Run { subject, setup, port, outcome: Outcome::default() };
    for (number, op) in (1..).zip(trace.ops()) {
        catching(|| run.step(op))
            .map_err(|message| Failure { at: Some((number, op.clone())), message })?;
    }
    Ok(catching(|| run.finish())?)
}

struct Run {
    subject: Subject,
    setup: Setup,
    port: &'static MeteredPort,
    outcome: Outcome,
}

impl Run {
    fn step(&mut self, op: &Op) -> Result<(), String> {
        if self.outcome.survivors.check(op).is_err() {
            self.outcome.skipped += 1;
        } else if let Op::Pause { call, .. } = *op {
            self.pause(op, call)?;
        } else if self.attempt(op)? || self.attempt(op)? {
            self.outcome.survivors.apply(op)?;
        } else {
            self.outcome.skipped += 1;
        }
        Ok(())
    }

    /// Whether the heap had the memory. If not, nothing may have changed.
    fn attempt(&mut self, op: &Op) -> Result<bool, String> {
        let (before, requests) = (self.subject.heap.stats(), self.port.reading().requests);
        let result = self.subject.apply(op);
        let after = self.subject.heap.stats();
        ensure!(after.collections == before.collections, "the heap collected outside a pause");
        let Err(error) = result else { return Ok(true) };
        let has_cause = self.setup.has_hard_limit() || self.port.reading().requests > requests;
        ensure!(is_shortage(error) && has_cause, "{error}");
        ensure!(
            (after.roots, after.loans) == (before.roots, before.loans),
            "a refused operation has left a root or loan behind"
        );
        self.outcome.refusals += 1;
        self.audit(Garbage::MayRemain).map(|()| false)
    }

    fn pause(&mut self, op: &Op, call: Pause) -> Result<(), String> {
        let result = self.subject.apply(op);
        if let Err(error) = result {
            ensure!(
                is_shortage(error) || matches!(error, Error::SoftLimitExceeded { .. }),
                "{error}"
            );
        }
        self.outcome.survivors.apply(op)?;
        let full = match call {
            Pause::Collect => true,
            Pause::CollectYoung => false,
            // `reserve` may say no only after a full collection.
            Pause::Safepoint | Pause::Reserve(_) => self.setup.always_collects() || result.is_err(),
        };
        self.audit(if full { Garbage::IsGone } else { Garbage::MayRemain })
    }

    fn audit(&mut self, garbage: Garbage) -> Result<(), String> {
        self.subject.audit(&self.outcome.survivors, garbage)?;
        let (held, reading) = (self.subject.heap.stats().held_bytes(), self.port.reading());
        ensure!(held == reading.held, "the heap counts {held} bytes, and its port {reading:?}");
        ensure!(reading.peak <= self.setup.quota(), "the heap passed its quota: {reading:?}");
        Ok(())
    }

    fn finish(mut self) -> Result<Outcome, String> {
        self.audit(Garbage::MayRemain)?;
        self.outcome.collections = self.subject.heap.stats().collections;
        self.subject.finish()?;
        let reading = self.port.reading();
        ensure!(reading.held == 0, "the heap has not returned all of its memory: {reading:?}");
        ensure!(reading.breaches == 0, "the heap has misused its port: {reading:?}");
        Ok(self.outcome)
    }
}

fn is_shortage(error: Error) -> bool {
    matches!(error, Error::QuotaExceeded { .. } | Error::OutOfMemory { .. })
}

/// Turns a panic into an error, so that it can be shrunk like any other failure.
fn catching<T>(action: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(action))
        .unwrap_or_else(|payload| Err(format!("panic: {}", panic_message(&*payload))))
}

/// The text in the payload of a panic.
pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| payload.downcast_ref().copied()).unwrap_or("no message")
}
