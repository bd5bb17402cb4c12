//! Several runs of one trace at once, on one shared heap.
//!
//! Each run has objects of its own, so its model holds whatever the others do, but they share
//! pages, tables and pauses. Each is also a relay: every few pauses its thread detaches, and a new
//! one takes over its objects, roots and loans.

use std::thread::{self, ScopedJoinHandle};

use lma_gc::{Mutator, SharedHeap};

use crate::replay::catching;
use crate::run::{Run, audit_totals};
use crate::subject::{Garbage, Subject};
use crate::{Failure, Op, Outcome, Pause, Trace};

const PAUSES_PER_THREAD: usize = 5;

/// Runs the trace once for each of `runs`, and drops the heap. They all have the same outcome.
pub fn together(mut mutator: Mutator, trace: &Trace, runs: &mut [Run]) -> Result<Outcome, Failure> {
    let heap = mutator.shared().clone();
    mutator.blocking(|| {
        thread::scope(|scope| {
            let relays = runs.iter_mut().map(|run| scope.spawn(|| relay(&heap, trace, run)));
            Vec::from_iter(relays).into_iter().try_for_each(join)
        })
    })?;
    drop(heap);
    Ok(catching(move || {
        let collections = mutator.stats().collections;
        let outcome = Outcome { collections, ..runs[0].outcome.clone() };
        let collect = Op::Pause { call: Pause::Collect, extra: Vec::new() };
        runs.iter_mut().try_for_each(|run| run.apply(&mut mutator, &collect))?;
        audit_totals(&mut mutator, runs).map(|()| outcome)
    })?)
}

fn relay(heap: &SharedHeap, trace: &Trace, run: &mut Run) -> Result<(), Failure> {
    let mut ops = (1..).zip(trace.ops()).peekable();
    // The further roots of the latest pause, which keep their objects between two threads.
    let mut baton = Vec::new();
    while ops.peek().is_some() {
        let leg = || {
            let (mut mutator, mut pauses) = (heap.attach(), 0);
            baton.clear();
            for (number, op) in &mut ops {
                run.step(&mut mutator, number, op)?;
                let Op::Pause { extra, .. } = op else { continue };
                pauses += 1;
                if pauses == PAUSES_PER_THREAD {
                    let extra = Subject { heap: &mut mutator, names: &mut run.names }.gcs(extra);
                    baton.extend(extra.into_iter().map(|gc| mutator.root(gc)));
                    return Ok(mutator.verify().map(drop).map_err(|fault| fault.to_string())?);
                }
            }
            Ok(catching(|| run.audit(&mut mutator, Garbage::MayRemain))?)
        };
        thread::scope(|scope| join(scope.spawn(leg)))?;
    }
    Ok(())
}

fn join(thread: ScopedJoinHandle<'_, Result<(), Failure>>) -> Result<(), Failure> {
    catching(|| Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))?
}
