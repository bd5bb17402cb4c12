//! Runs a trace on a heap and on the model, in step.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use lma_gc::{Heap, SharedHeap};

use crate::relay::together;
use crate::run::Run;
use crate::setup::Door;
use crate::subject::{Garbage, Host};
use crate::{MeteredPort, Model, Op, Setup, Trace};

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
    let config = setup.config(port);
    let mut runs: Vec<_> = (0..setup.threads).map(|run| Run::new(run, setup, port)).collect();
    let outcome = match setup.door {
        Door::Local => alone(Heap::with_config(config), trace, &mut runs[0]),
        Door::Sendable => alone(Heap::sendable(config), trace, &mut runs[0]),
        Door::Shared => {
            // Like an operation, this is tried once more if the port refuses.
            let attach = || SharedHeap::try_with_config(config)?.try_attach();
            let mutator = attach().or_else(|_| attach()).map_err(|error| error.to_string())?;
            match &mut runs[..] {
                [run] => alone(mutator, trace, run),
                runs => together(mutator, trace, runs),
            }
        }
    }?;
    // The roots and loans have outlived the heap.
    runs.into_iter().try_for_each(|run| run.names.audit_destructors())?;
    let reading = port.reading();
    ensure!(reading.held == 0, "the heap has not returned all of its memory: {reading:?}");
    ensure!(reading.breaches == 0, "the heap has misused its port: {reading:?}");
    Ok(outcome)
}

/// Runs the trace on the caller's thread, and drops the heap.
fn alone<S: Host>(mut heap: Heap<S>, trace: &Trace, run: &mut Run) -> Result<Outcome, Failure> {
    (1..).zip(trace.ops()).try_for_each(|(number, op)| run.step(&mut heap, number, op))?;
    Ok(catching(move || {
        run.audit(&mut heap, Garbage::MayRemain)?;
        Ok(Outcome { collections: heap.stats().collections, ..run.outcome.clone() })
    })?)
}

/// Turns a panic into an error, so that it can be shrunk like any other failure.
pub(crate) fn catching<T>(action: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(action))
        .unwrap_or_else(|payload| Err(format!("panic: {}", panic_message(&*payload))))
}

/// The text in the payload of a panic.
pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| payload.downcast_ref().copied()).unwrap_or("no message")
}
