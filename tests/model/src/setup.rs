//! The settings under which traces run.

use lma_gc::{Config, Mode, RegionPort};

use crate::Provider;

/// A heap's settings, in a form that the checks can read back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    /// What `replay --setup` calls it.
    pub name: &'static str,
    /// Where the memory comes from.
    pub provider: Provider,
    mode: Mode,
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
        mode: Mode::Generational,
        stress: false,
        quota: None,
        soft_limit: None,
        generation_bits: 30,
    };
    /// Safepoints run only full collections.
    pub const STOP_THE_WORLD: Self =
        Self { name: "stop-the-world", mode: Mode::StopTheWorld, ..Self::DEFAULT };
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

    /// Each of the above.
    pub const ALL: [Self; 8] = [
        Self::DEFAULT,
        Self::STOP_THE_WORLD,
        Self::STRESS,
        Self::TIGHT_QUOTA,
        Self::SOFT_LIMIT,
        Self::NARROW_GENERATIONS,
        Self::GLOBAL,
        Self::BUFFER,
    ];

    pub(crate) fn config(self, port: &'static dyn RegionPort) -> Config {
        Config::new()
            .port(port)
            .mode(self.mode)
            .stress(self.stress)
            .quota(self.quota())
            .soft_limit(self.soft_limit.unwrap_or(usize::MAX))
            .generation_bits(self.generation_bits)
    }

    pub(crate) fn quota(self) -> usize {
        self.quota.unwrap_or(usize::MAX)
    }

    /// Whether every safepoint has to free all of the garbage.
    pub(crate) fn always_collects(self) -> bool {
        self.stress
    }

    /// Whether an allocation may fail although the port has refused nothing.
    pub(crate) fn has_hard_limit(self) -> bool {
        self.quota.is_some() || matches!(self.provider, Provider::Buffer(_))
    }
}
