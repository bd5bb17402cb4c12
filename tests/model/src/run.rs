//! One pass through a trace: each operation on the heap and on the model, and the checks between.

use std::slice;

use lma_gc::{Error, Heap};

use crate::replay::catching;
use crate::subject::{Census, Garbage, Host, Names, Subject};
use crate::{Failure, MeteredPort, Op, Outcome, Pause, Setup};

pub struct Run {
    pub names: Names,
    pub outcome: Outcome,
    setup: Setup,
    port: &'static MeteredPort,
    /// Whether the heap may still count dead objects: unswept ones, or those whose finalizers have
    /// run.
    dead_may_linger: bool,
}

impl Run {
    pub fn new(number: u32, setup: Setup, port: &'static MeteredPort) -> Self {
        let (names, outcome) = (Names::of_run(number), Outcome::default());
        Self { names, outcome, setup, port, dead_may_linger: false }
    }

    /// Carries out the trace's operation of that `number`.
    pub fn step<S: Host>(
        &mut self,
        heap: &mut Heap<S>,
        number: usize,
        op: &Op,
    ) -> Result<(), Failure> {
        catching(|| self.apply(heap, op))
            .map_err(|message| Failure { at: Some((number, op.clone())), message })
    }

    pub fn apply<S: Host>(&mut self, heap: &mut Heap<S>, op: &Op) -> Result<(), String> {
        if self.outcome.survivors.check(op).is_err() {
            self.outcome.skipped += 1;
        } else if let Op::Pause { call, .. } = *op {
            self.pause(heap, op, call)?;
        } else if self.attempt(heap, op)? || self.attempt(heap, op)? {
            self.outcome.survivors.apply(op)?;
            if *op == Op::Finalize {
                self.audit_finalizers(heap)?;
            }
        } else {
            self.outcome.skipped += 1;
        }
        Ok(())
    }

    fn audit_finalizers<S: Host>(&mut self, heap: &mut Heap<S>) -> Result<(), String> {
        self.dead_may_linger = true;
        ensure!(heap.stats().queued_finalizers == 0, "a finalizer is still queued");
        self.audit(heap, Garbage::MayRemain)
    }

    /// Whether the heap had the memory. If not, nothing may have changed.
    fn attempt<S: Host>(&mut self, heap: &mut Heap<S>, op: &Op) -> Result<bool, String> {
        let (before, requests) = (heap.stats(), self.port.reading().requests);
        let result = Subject { heap, names: &mut self.names }.apply(op);
        let after = heap.stats();
        ensure!(after.collections == before.collections, "the heap collected outside a pause");
        let Err(error) = result else { return Ok(true) };
        let has_cause = self.setup.has_hard_limit() || self.port.reading().requests > requests;
        ensure!(is_shortage(error) && has_cause, "{error}");
        ensure!(
            (after.roots, after.loans) == (before.roots, before.loans),
            "a refused operation has left a root or loan behind"
        );
        self.outcome.refusals += 1;
        self.audit(heap, Garbage::MayRemain).map(|()| false)
    }

    fn pause<S: Host>(&mut self, heap: &mut Heap<S>, op: &Op, call: Pause) -> Result<(), String> {
        let result = Subject { heap, names: &mut self.names }.apply(op);
        if let Err(error) = result {
            ensure!(
                is_shortage(error) || matches!(error, Error::SoftLimitExceeded { .. }),
                "{error}"
            );
        }
        self.outcome.survivors.apply(op)?;
        let full = match call {
            Pause::Collect | Pause::Compact => true,
            Pause::CollectYoung | Pause::Slices(_) => false,
            // `reserve` may say no only after a full collection.
            Pause::Safepoint | Pause::Reserve(_) => self.setup.always_collects() || result.is_err(),
        };
        self.dead_may_linger = !full
            && (self.dead_may_linger
                || matches!(call, Pause::Slices(_))
                || self.setup.is_incremental()
                || heap.stats().queued_finalizers > 0);
        let garbage = match (full, self.setup.threads) {
            (false, _) => Garbage::MayRemain,
            (true, 1) => Garbage::IsGone,
            (true, _) => Garbage::IsDead,
        };
        self.audit(heap, garbage)
    }

    /// Checks this run's objects, and the whole heap if there is no other run.
    pub fn audit<S: Host>(&mut self, heap: &mut Heap<S>, garbage: Garbage) -> Result<(), String> {
        Subject { heap, names: &mut self.names }.audit(&self.outcome.survivors, garbage)?;
        if self.setup.threads == 1 { audit_totals(heap, slice::from_ref(self)) } else { Ok(()) }
    }
}

/// Checks the heap's invariants and accounts against all of its runs, which have just been audited.
pub fn audit_totals<S: Host>(heap: &mut Heap<S>, runs: &[Run]) -> Result<(), String> {
    let (mut census, mut reachable) = (Census::default(), 0);
    for Run { names, outcome, .. } in runs {
        names.count(&outcome.survivors, &mut census);
        reachable += outcome.survivors.reachable(&[]).len();
    }
    let stats = heap.stats();
    let most = if runs.iter().any(|run| run.dead_may_linger) { census.made } else { census.kept };
    ensure!(
        (census.kept..=most).contains(&stats.live_objects)
            && stats.live_objects + stats.freed_objects as usize == census.made
            && stats.watching_finalizers == census.watching_finalizers
            && stats.queued_finalizers == census.queued_finalizers,
        "the audit finds {census:?}, but the heap says {stats:?}"
    );
    let found = heap.verify().map_err(|violation| violation.to_string())?.reachable_objects;
    ensure!(found == reachable, "the verifier reaches {found} objects, and the model {reachable}");

    let (held, reading) = (stats.held_bytes(), runs[0].port.reading());
    ensure!(held == reading.held, "the heap counts {held} bytes, and its port {reading:?}");
    ensure!(reading.peak <= runs[0].setup.quota(), "the heap passed its quota: {reading:?}");
    Ok(())
}

fn is_shortage(error: Error) -> bool {
    matches!(error, Error::QuotaExceeded { .. } | Error::OutOfMemory { .. })
}
