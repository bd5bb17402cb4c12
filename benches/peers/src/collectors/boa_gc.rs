//! Fits boa_gc, which has no settings, to the workloads for smart pointers.

use boa_gc::{Gc, Trace};

macro_rules! object {
    ($item:item) => {
        #[derive(boa_gc::Finalize)]
        $item
    };
}

#[path = "smart_pointers/mod.rs"]
mod smart_pointers;

pub use smart_pointers::SmartPointers;

/// Allocation collects whenever it is time to.
fn offer_to_collect_cycles() {}

fn collect_fully<T: Trace>(_root: &Gc<T>) {
    boa_gc::force_collect();
}
