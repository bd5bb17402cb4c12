//! One pass through a trace: each operation on the heap and on the model, and the checks between.

use std::slice;

use lma_gc::{Error, Heap};

use crate::replay::catching;
use crate::subject::{Garbage, Host, Names, Subject};
use crate::{Failure, MeteredPort, Op, Outcome, Pause, Setup};

pub struct Run {
    pub names: Names,
    pub outcome: Outcome,
    setup: Setup,
    port: &'static MeteredPort,
}

impl Run {
    pub fn new(number: u32, setup: Setup, port: &'static MeteredPort) -> Self {
        Self { names: Names::of_run(number), outcome: Outcome::default(), setup, port }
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
        } else {
            self.outcome.skipped += 1;
        }
        Ok(())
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
            Pause::Collect => true,
            Pause::CollectYoung => false,
            // `reserve` may say no only after a full collection.
            Pause::Safepoint | Pause::Reserve(_) => self.setup.always_collects() || result.is_err(),
        };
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
    let (mut live, mut freed, mut reachable) = (0, 0, 0);
    for Run { names, outcome, .. } in runs {
        let census = names.census();
        (live, freed) = (live + census.0, freed + census.1);
        reachable += outcome.survivors.reachable(&[]).len();
    }
    let stats = heap.stats();
    ensure!(
        (stats.live_objects, stats.freed_objects) == (live, freed as u64),
        "{live} objects are alive and {freed} freed, but the heap says {stats:?}"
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
