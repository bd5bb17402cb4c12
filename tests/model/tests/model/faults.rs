//! Fault injection: the port refuses its nth request, for each n.
//!
//! After each refusal the replay audits the whole heap against a model in which the operation never
//! happened, and then tries the operation again.

use std::fmt::Write;
use std::ops::Range;

use lma_model::{Failure, MeteredPort, Outcome, Setup, Trace, replay_on};

use crate::{holds, trace};

/// Runs `trace` once for each request that it makes, with the `outage` that starts there.
fn with_each_outage(
    trace: &Trace,
    setup: Setup,
    outage: fn(usize) -> Range<usize>,
    judge: impl Fn(&Outcome, &Outcome) -> bool,
) -> Result<(), Failure> {
    let port = MeteredPort::over(setup.provider);
    let undisturbed = replay_on(trace, setup, port)?;
    for refused in (0..port.reading().requests).map(outage) {
        let port = MeteredPort::over(setup.provider);
        port.refuse(refused.clone());
        let blame = |message| format!("with requests {refused:?} refused: {message}");
        let outcome = replay_on(trace, setup, port)
            .map_err(|Failure { at, message }| Failure { at, message: blame(message) })?;
        if !judge(&outcome, &undisturbed) {
            let Outcome { refusals, skipped, .. } = outcome;
            return Err(blame(format!("{refusals} refusals and {skipped} skipped")).into());
        }
    }
    Ok(())
}

fn recovers(outcome: &Outcome, undisturbed: &Outcome) -> bool {
    outcome.refusals <= 1 && outcome.skipped == 0 && outcome.survivors == undisturbed.survivors
}

/// Makes every kind of request: for pages, large objects, tables, roots, loans and loan sets.
fn hungry_trace() -> Trace {
    let mut text = "new o0 guard o0\nroot r0 o0\nloan l0 o0\n".to_owned();
    for n in 1..=70 {
        let shape =
            ["split-guard", "vec:2", "split-large", &format!("slice:{}", n * 4)][n % 4].to_owned();
        writeln!(text, "new o{n} {shape} o{}\nload r{n} o{n} 0", n - 1).unwrap();
    }
    let set: String = (1..=70).map(|n| format!(" o{n}")).collect();
    trace(&format!("{text}loan l1{set}\ncollect\nnew o71 text:500000\ncollect o71"))
}

#[test]
fn each_refused_request_fails_one_operation_which_then_succeeds() {
    for setup in [Setup::DEFAULT, Setup::GLOBAL] {
        let judge =
            |outcome: &_, undisturbed: &_| recovers(outcome, undisturbed) && outcome.refusals == 1;
        with_each_outage(&hungry_trace(), setup, |n| n..n + 1, judge).unwrap();
    }
}

#[test]
fn a_mutator_recovers_from_each_refused_request() {
    with_each_outage(&hungry_trace(), Setup::MUTATOR, |n| n..n + 1, recovers).unwrap();
}

#[test]
fn random_traces_recover_from_each_refused_request() {
    holds("one-fault", 12, 80, |trace| {
        with_each_outage(trace, Setup::STRESS, |n| n..n + 1, recovers)
    });
}

#[test]
fn every_mode_recovers_from_each_refused_request() {
    for setup in [
        Setup::STOP_THE_WORLD,
        Setup::FIXED_PACING,
        Setup::INCREMENTAL,
        Setup::MUTATOR_FIXED_PACING,
        Setup::MUTATOR_INCREMENTAL,
    ] {
        holds(&format!("{}-fault", setup.name), 4, 80, |trace| {
            with_each_outage(trace, setup, |n| n..n + 1, recovers)
        });
    }
}

#[test]
fn random_traces_lose_nothing_to_a_port_that_stays_empty() {
    holds("lasting-fault", 8, 40, |trace| {
        // A refusal can go unnoticed: a table of roots then makes do with its last free entries.
        let accounted = |outcome: &Outcome, undisturbed: &Outcome| {
            outcome.skipped > 0 || outcome.survivors == undisturbed.survivors
        };
        with_each_outage(trace, Setup::DEFAULT, |n| n..usize::MAX, accounted)
    });
}

/// Under a limit regions are small, so there are requests for tables and single pages.
#[test]
fn random_traces_survive_each_refused_request_under_a_limit() {
    for setup in [Setup::TIGHT_QUOTA, Setup::INCREMENTAL_QUOTA, Setup::BUFFER] {
        holds("limited-fault", 6, 40, |trace| {
            // What fits depends on the order of requests, so the replay's audits are the whole
            // test.
            with_each_outage(trace, setup, |n| n..n + 1, |_, _| true)
        });
    }
}
