//! What becomes of a failure. A test that objects to something harmless stands in for a faulty
//! heap.

use std::fs;

use lma_gc::RegionPort;
use lma_model::{Failure, MeteredPort, Provider, Setup, Trace, explore, replay, replay_on, shrink};

use crate::{scratch, trace};

#[test]
fn removing_a_root_removes_the_uses_that_it_protected() {
    let whole = trace("new o1 node\nroot r1 o1\nsafepoint\nstore o1 0 o1\nunroot r1\ncollect");
    let mut ops = whole.ops().to_vec();
    ops.remove(1);
    assert_eq!(Trace::repaired(ops), trace("new o1 node\nsafepoint\ncollect"));
}

#[test]
fn shrinking_keeps_what_the_failure_depends_on() {
    let whole = trace(
        "new o1 leaf\nnew o2 split-vec:40 o1 o1\nroot r1 o1\nroot r2 o2\ncopy r3 r2\nunroot r2
         loan l1 o1\ncollect o1\nstore o2 9 o2\nunloan l1\nsafepoint",
    );
    let shrunk = shrink(&whole, |candidate| {
        let text = candidate.to_string();
        assert_eq!(text.parse().as_ref(), Ok(candidate), "a candidate is invalid");
        text.split_once("collect").is_some_and(|(_, after)| after.contains("store"))
    });
    assert_eq!(shrunk, trace("new o2 vec:10\nroot r2 o2\ncollect\nstore o2 9 o2"));
}

#[test]
fn a_random_failure_is_shrunk_and_saved_and_fails_again() {
    let test = |trace: &Trace| -> Result<(), Failure> {
        let survivors = replay(trace, Setup::DEFAULT)?.survivors.to_string();
        let offends = survivors.lines().any(|line| line.contains("split-guard 0="));
        if offends { Err("a guard\nholds something".to_owned().into()) } else { Ok(()) }
    };
    let counterexample = explore(100, 60, test).expect("some trace leaves such a guard");
    assert!(counterexample.trace.ops().len() <= 3, "{}", counterexample.text());

    let path = scratch("example.trace");
    counterexample.save(&path).unwrap();
    let saved: Trace = fs::read_to_string(path).unwrap().parse().unwrap();
    assert_eq!(test(&saved), Err(counterexample.failure));
}

#[test]
fn a_discrepancy_is_reported_with_its_operation() {
    let port = MeteredPort::over(Provider::Buffer(1 << 20));
    port.acquire(std::alloc::Layout::new::<u64>())
        .expect("a region that the heap knows nothing of");
    let failure = replay_on(&trace("new o1 leaf\ncollect o1"), Setup::DEFAULT, port).unwrap_err();
    assert!(failure.to_string().starts_with("at operation 2 (`collect o1`): the heap counts"));
}
