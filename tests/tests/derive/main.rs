//! The derive and the standard types, held against the oracle, `memoffset` and a real heap.

mod containers;
mod hand_written;
mod leaves;
mod shapes;

use std::fmt::Debug;

use lma_gc::{Gc, Managed};
use lma_tests::{Inspect, Sample, both_layouts, check_record, record};

/// A handle whose target does not matter.
type Edge = Gc<u8>;

/// Whatever can be a field under test.
trait Part: Sample + Managed + Debug {}

impl<T: Sample + Managed + Debug> Part for T {}

both_layouts! { holder
    [pub struct Holder<T> { before: u8, pub held: T, decoy: u64 }]
    record!([T: Part] Holder<T> { before, held, decoy });
}

/// Checks a struct whose values ought to hold handles.
#[track_caller]
fn check_holder<T: Inspect>() {
    assert!(check_record::<T>() > 0, "no value held a handle");
}

/// Checks `T` as a field in each layout.
#[track_caller]
fn check_as_field<T: Part>() {
    check_holder::<holder::whole::Holder<T>>();
    check_holder::<holder::split::Holder<T>>();
}
