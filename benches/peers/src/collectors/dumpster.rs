//! Fits `dumpster::unsync` to the workloads for smart pointers.

use dumpster::Trace;
use dumpster::unsync::{self, Gc};

macro_rules! object {
    ($item:item) => {
        $item
    };
}

#[path = "smart_pointers/mod.rs"]
mod smart_pointers;

/// It follows a graph by recursion. Only the part of the stack that is used takes memory.
const STACK_BYTES: usize = 4 << 30;

pub fn serve() -> anyhow::Result<()> {
    // Counts free all but cycles, so it need look for those only where there are some.
    unsync::set_collect_condition(|_| false);
    // A thread would do too, but it makes the system allocator take locks.
    stacker::grow(STACK_BYTES, lma_peers::serve::<smart_pointers::SmartPointers>)
}

fn offer_to_collect_cycles() {
    unsync::collect();
}

/// A collection starts only from objects that have lost a pointer since the last one.
fn collect_fully<T: Trace>(root: &Gc<T>) {
    drop(root.clone());
    unsync::collect();
}
