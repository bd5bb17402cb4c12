//! When gc-arena collects.

use std::sync::LazyLock;

use gc_arena::metrics::Pacing;
use gc_arena::{Arena, Collect, Rootable};
use lma_peers::Variant;

/// Stopping the world takes about half the time of the default, incremental pacing on the trees and
/// cycles workloads. Longer sleeps buy speed with memory: at a factor of 2 the peaks match the
/// default pacing's, and reach about three times Boehm's. Raising `min_sleep` gains nothing.
const PACING: Pacing = Pacing { sleep_factor: 2.0, ..Pacing::STOP_THE_WORLD };

/// The default pacing is its best for short pauses.
static INCREMENTAL: LazyLock<bool> =
    LazyLock::new(|| matches!(Variant::chosen(), Some(Variant::Incremental)));

pub fn paced<R: for<'gc> Rootable<'gc, Root: Sized>>(arena: Arena<R>) -> Arena<R> {
    arena.metrics().set_pacing(if *INCREMENTAL { Pacing::DEFAULT } else { PACING });
    arena
}

/// Collects if a collection is due.
pub fn safepoint<R>(arena: &mut Arena<R>)
where
    R: for<'gc> Rootable<'gc, Root: Collect<'gc>>,
{
    if arena.metrics().allocation_debt() > 0.0 {
        // `collect_debt` could stop the world too, but works out the debt again after every object.
        if *INCREMENTAL { arena.collect_debt() } else { arena.finish_cycle() }
    }
}
