//! The settings under which traces run.

use std::time::Duration;

use lma_gc::{Config, Mode, Pacing, RegionPort};

use crate::Provider;

/// The kind of heap that a trace runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Door {
    Local,
    Sendable,
    Shared,
}

/// A heap's settings, in a form that the checks can read back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    /// What `replay --setup` calls it.
    pub name: &'static str,
    /// Where the memory comes from.
    pub provider: Provider,
    pub(crate) door: Door,
    /// How many runs of the trace share the heap.
    pub(crate) threads: u32,
    markers: usize,
    mode: Mode,
    pacing: Pacing,
    stress: bool,
    quota: Option<usize>,
    soft_limit: Option<usize>,
    generation_bits: u32,
}

impl Setup {
    /// No limits, on mmap.
    pub const DEFAULT: Self = Self {
        name: "default",
        provider: Provider::Mmap,
        door: Door::Local,
        threads: 1,
        markers: 1,
        mode: Mode::Generational,
        pacing: Pacing::Adaptive,
        stress: false,
        quota: None,
        soft_limit: None,
        generation_bits: 30,
    };
    /// Safepoints run only full collections.
    pub const STOP_THE_WORLD: Self =
        Self { name: "stop-the-world", mode: Mode::StopTheWorld, ..Self::DEFAULT };
    /// A full collection after each 2 KiB.
    pub const FIXED_PACING: Self =
        Self { name: "fixed-pacing", pacing: Pacing::Fixed(2 << 10), ..Self::DEFAULT };
    /// Safepoints run the smallest slices, and start a collection after each 2 KiB.
    pub const INCREMENTAL: Self = Self {
        name: "incremental",
        mode: Mode::Incremental { pause: Duration::ZERO },
        ..Self::FIXED_PACING
    };
    /// Slices that a quota hurries on, with adaptive pacing.
    pub const INCREMENTAL_QUOTA: Self =
        Self { name: "incremental-quota", mode: Self::INCREMENTAL.mode, ..Self::TIGHT_QUOTA };
    /// Every safepoint collects.
    pub const STRESS: Self = Self { name: "stress", stress: true, ..Self::DEFAULT };
    /// So little memory that many operations are refused.
    pub const TIGHT_QUOTA: Self =
        Self { name: "tight-quota", quota: Some(96 << 10), ..Self::DEFAULT };
    /// So low a soft limit that many safepoints collect.
    pub const SOFT_LIMIT: Self =
        Self { name: "soft-limit", soft_limit: Some(32 << 10), ..Self::DEFAULT };
    /// A page number retires after two or three openings.
    pub const NARROW_GENERATIONS: Self =
        Self { name: "narrow-generations", generation_bits: 2, ..Self::STRESS };
    /// No limits, on the global allocator.
    pub const GLOBAL: Self = Self { name: "global", provider: Provider::Global, ..Self::DEFAULT };
    /// A buffer that traces can fill.
    pub const BUFFER: Self =
        Self { name: "buffer", provider: Provider::Buffer(192 << 10), ..Self::DEFAULT };
    /// A `SendHeap`.
    pub const SENDABLE: Self = Self { name: "sendable", door: Door::Sendable, ..Self::DEFAULT };
    /// The only mutator of a `SharedHeap`.
    pub const MUTATOR: Self = Self { name: "mutator", door: Door::Shared, ..Self::DEFAULT };
    /// A mutator of which many operations are refused.
    pub const MUTATOR_QUOTA: Self =
        Self { name: "mutator-quota", door: Door::Shared, ..Self::TIGHT_QUOTA };
    /// A mutator with a full collection after each 2 KiB.
    pub const MUTATOR_FIXED_PACING: Self =
        Self { name: "mutator-fixed-pacing", door: Door::Shared, ..Self::FIXED_PACING };
    /// A mutator whose safepoints run the smallest slices.
    pub const MUTATOR_INCREMENTAL: Self =
        Self { name: "mutator-incremental", door: Door::Shared, ..Self::INCREMENTAL };
    /// Eight mutators, each of which runs the whole trace.
    pub const THREADS: Self = Self { name: "threads", threads: 8, ..Self::MUTATOR };
    /// Eight mutators, each of whose safepoints stops them all.
    pub const THREADS_STRESS: Self = Self { name: "threads-stress", stress: true, ..Self::THREADS };
    /// Eight mutators whose safepoints run the smallest slices.
    pub const THREADS_INCREMENTAL: Self =
        Self { name: "threads-incremental", threads: 8, ..Self::MUTATOR_INCREMENTAL };
    /// Three markers, of which two start only if the trace fills many pages.
    pub const MARKERS: Self = Self { name: "markers", markers: 3, ..Self::DEFAULT };

    /// Each of the above.
    pub const ALL: [Self; 20] = [
        Self::DEFAULT,
        Self::STOP_THE_WORLD,
        Self::FIXED_PACING,
        Self::INCREMENTAL,
        Self::INCREMENTAL_QUOTA,
        Self::STRESS,
        Self::TIGHT_QUOTA,
        Self::SOFT_LIMIT,
        Self::NARROW_GENERATIONS,
        Self::GLOBAL,
        Self::BUFFER,
        Self::SENDABLE,
        Self::MUTATOR,
        Self::MUTATOR_QUOTA,
        Self::MUTATOR_FIXED_PACING,
        Self::MUTATOR_INCREMENTAL,
        Self::THREADS,
        Self::THREADS_STRESS,
        Self::THREADS_INCREMENTAL,
        Self::MARKERS,
    ];

    pub(crate) fn config(self, port: &'static dyn RegionPort) -> Config {
        Config::new()
            .port(port)
            .markers(self.markers)
            .mode(self.mode)
            .pacing(self.pacing)
            .stress(self.stress)
            .quota(self.quota())
            .soft_limit(self.soft_limit.unwrap_or(usize::MAX))
            .generation_bits(self.generation_bits)
    }

    pub(crate) fn quota(self) -> usize {
        self.quota.unwrap_or(usize::MAX)
    }

    /// Whether every safepoint has to free all of the garbage. Among threads it may instead sit out
    /// another's pause, which need not be a full collection.
    pub(crate) fn always_collects(self) -> bool {
        self.stress && self.threads == 1
    }

    pub(crate) fn is_incremental(self) -> bool {
        matches!(self.mode, Mode::Incremental { .. })
    }

    /// Whether an allocation may fail although the port has refused nothing.
    pub(crate) fn has_hard_limit(self) -> bool {
        self.quota.is_some() || matches!(self.provider, Provider::Buffer(_))
    }
}
