//! Cuts a failing trace down.

use crate::{Op, Shape, Trace};

/// A smaller trace that `fails` too, in which no one operation can be removed or simplified.
///
/// Each candidate is [repaired](Trace::repaired) first. So taking out a root also takes out the
/// uses that it protected, and `fails` never sees a trace that is itself at fault.
pub fn shrink(trace: &Trace, mut fails: impl FnMut(&Trace) -> bool) -> Trace {
    let mut best = trace.clone();
    // Replaces `count` operations from `start` on, if the result still fails.
    let mut replace = |best: &mut Trace, start: usize, count: usize, with: Option<Op>| {
        let (before, after) = best.ops().split_at(start);
        let ops = before.iter().chain(&with).chain(after.iter().skip(count));
        let candidate = Trace::repaired(ops.cloned());
        fails(&candidate).then(|| *best = candidate).is_some()
    };
    loop {
        let before = best.clone();
        for count in (0..=best.ops().len().max(1).ilog2()).rev().map(|power| 1 << power) {
            let mut start = 0;
            while start < best.ops().len() {
                if !replace(&mut best, start, count, None) {
                    start += count;
                }
            }
        }
        let mut index = 0;
        while let Some(op) = best.ops().get(index) {
            if !simpler(op).into_iter().any(|op| replace(&mut best, index, 1, Some(op))) {
                index += 1;
            }
        }
        if best == before {
            return best;
        }
    }
}

/// Variants of `op` that mention fewer objects or make a smaller one.
fn simpler(op: &Op) -> Vec<Op> {
    match *op {
        Op::New { object, shape, ref targets } => {
            let shapes = [Shape { len: shape.len / 2, ..shape }, Shape { split: false, ..shape }];
            let shapes = shapes.into_iter().filter(|other| *other != shape);
            let smaller = shapes.map(|shape| (shape, targets.clone()));
            let fewer = without_one(targets).map(|targets| (shape, targets));
            fewer
                .chain(smaller)
                .map(|(shape, targets)| Op::New { object, shape, targets })
                .collect()
        }
        Op::Loan { loan, ref objects } => {
            without_one(objects).map(|objects| Op::Loan { loan, objects }).collect()
        }
        Op::Pause { call, ref extra } => {
            without_one(extra).map(|extra| Op::Pause { call, extra }).collect()
        }
        _ => Vec::new(),
    }
}

fn without_one<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).map(|index| [&items[..index], &items[index + 1..]].concat())
}
