//! Random traces under each setup.

use std::cell::RefCell;

use lma_model::{Op, Outcome, Pause, Setup, Trace, replay};

use crate::{holds, trace};

/// What the traces did in all, to show that a setup has had its effect.
#[derive(Debug, Default)]
struct Totals {
    ops: usize,
    skipped: usize,
    unforced_collections: u64,
}

fn agree(setup: Setup) -> Totals {
    agree_in(64, setup)
}

fn agree_in(cases: u32, setup: Setup) -> Totals {
    let totals = RefCell::new(Totals::default());
    holds(setup.name, cases, 200, |trace| {
        let Outcome { skipped, collections, .. } = replay(trace, setup)?;
        let is_collect = |op: &&Op| matches!(op, Op::Pause { call, .. } if !matches!(call, Pause::Safepoint | Pause::Reserve(_)));
        let forced = trace.ops().iter().filter(is_collect).count() as u64;
        let mut totals = totals.borrow_mut();
        totals.ops += trace.ops().len();
        totals.skipped += skipped;
        totals.unforced_collections += collections.saturating_sub(forced);
        Ok(())
    });
    totals.into_inner()
}

#[test]
fn heap_agrees_with_model_by_default() {
    assert_eq!(agree(Setup::DEFAULT).skipped, 0);
}

#[test]
fn heap_agrees_with_model_without_generations() {
    assert_eq!(agree(Setup::STOP_THE_WORLD).skipped, 0);
}

#[test]
fn heap_agrees_with_model_with_fixed_pacing() {
    assert_eq!(agree_in(32, Setup::FIXED_PACING).skipped, 0);
}

#[test]
fn heap_agrees_with_model_in_slices() {
    assert_eq!(agree(Setup::INCREMENTAL).skipped, 0);
}

#[test]
fn heap_agrees_with_model_in_slices_under_a_tight_quota() {
    let totals = agree_in(32, Setup::INCREMENTAL_QUOTA);
    assert!(totals.skipped > 0 && totals.skipped < totals.ops / 2, "{totals:?}");
}

#[test]
fn heap_agrees_with_model_on_the_global_allocator() {
    assert_eq!(agree(Setup::GLOBAL).skipped, 0);
}

#[test]
fn heap_agrees_with_model_under_stress() {
    assert_eq!(agree(Setup::STRESS).skipped, 0);
}

#[test]
fn heap_agrees_with_model_with_narrow_generations() {
    assert_eq!(agree(Setup::NARROW_GENERATIONS).skipped, 0);
}

#[test]
fn heap_agrees_with_model_under_a_soft_limit() {
    let totals = agree(Setup::SOFT_LIMIT);
    assert!(totals.skipped == 0 && totals.unforced_collections > 0, "{totals:?}");
}

#[test]
fn heap_agrees_with_model_under_a_tight_quota() {
    let totals = agree(Setup::TIGHT_QUOTA);
    assert!(totals.skipped > 0 && totals.skipped < totals.ops / 2, "{totals:?}");
}

#[test]
fn heap_agrees_with_model_in_a_buffer() {
    let totals = agree(Setup::BUFFER);
    assert!(totals.skipped > 0 && totals.skipped < totals.ops / 2, "{totals:?}");
}

#[test]
fn send_heap_agrees_with_model() {
    assert_eq!(agree_in(16, Setup::SENDABLE).skipped, 0);
}

#[test]
fn mutator_agrees_with_model() {
    assert_eq!(agree_in(32, Setup::MUTATOR).skipped, 0);
}

#[test]
fn mutator_agrees_with_model_under_a_tight_quota() {
    let totals = agree_in(32, Setup::MUTATOR_QUOTA);
    assert!(totals.skipped > 0 && totals.skipped < totals.ops / 2, "{totals:?}");
}

#[test]
fn mutator_agrees_with_model_with_fixed_pacing() {
    assert_eq!(agree_in(16, Setup::MUTATOR_FIXED_PACING).skipped, 0);
}

#[test]
fn mutator_agrees_with_model_in_slices() {
    assert_eq!(agree_in(32, Setup::MUTATOR_INCREMENTAL).skipped, 0);
}

#[test]
fn eight_threads_agree_with_model_in_slices() {
    assert_eq!(agree_in(8, Setup::THREADS_INCREMENTAL).skipped, 0);
}

#[test]
fn eight_threads_agree_with_model() {
    assert_eq!(agree_in(8, Setup::THREADS).skipped, 0);
}

#[test]
fn eight_threads_agree_with_model_under_stress() {
    assert_eq!(agree_in(8, Setup::THREADS_STRESS).skipped, 0);
}

#[test]
fn three_markers_agree_with_model() {
    // A team forms only if many pages are pending at once. Random traces use smaller names.
    let page = |n| format!("new o{n} large\nroot r{n} o{n}\n");
    let ballast = trace(&(1_000_000..1_000_200).map(page).collect::<String>());
    holds("markers", 6, 120, |trace| {
        let whole = Trace::repaired(ballast.ops().iter().chain(trace.ops()).cloned());
        replay(&whole, Setup::MARKERS).map(drop)
    });
}
