//! The settings of a heap.

use core::fmt;

use crate::RegionPort;
use crate::regions::DEFAULT_PORT;

/// How a heap collects at its safepoints. [`Heap::collect`](crate::Heap::collect) is full in each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Most collections look only at the objects that are new or have changed since the last. Old
    /// objects wait for a full collection. While most new objects survive, all collections are
    /// full.
    #[default]
    Generational,
    /// Every collection is full.
    StopTheWorld,
    /// Every collection is full, and is spread over many safepoints: marking, sweeping and
    /// destructors.
    ///
    /// A pause runs over by what cannot be divided: the buffers of a few dozen objects, those
    /// behind shared pointers and hand-written scanners, weak maps, finalizers, and the safepoint's
    /// own roots. If the program outruns the slices or nears a limit, one pause finishes the
    /// collection.
    #[cfg(feature = "std")]
    Incremental {
        /// How long a pause should take.
        pause: core::time::Duration,
    },
}

/// How a heap decides that a collection is due. Either way, it collects early as a limit nears.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pacing {
    /// From what survives and what marking costs: the heap may double between full collections.
    #[default]
    Adaptive,
    /// A full collection whenever this many bytes have been allocated.
    Fixed(usize),
}

/// When a heap moves objects. Those on loan, and those of `#[managed(stable)]` types, never move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evacuation {
    /// After a full collection that leaves far more free slots than the heap is likely to use.
    #[default]
    Automatic,
    /// Only in [`Heap::compact`](crate::Heap::compact).
    OnRequest,
    /// Never: every object keeps its address, and `compact` is not supported.
    Never,
}

/// The settings for [`Heap::with_config`](crate::Heap::with_config).
///
/// ```
/// use lma_gc::{Config, Heap};
///
/// let heap = Heap::with_config(Config::new().quota(64 << 20).soft_limit(48 << 20));
/// assert!(heap.try_alloc_slice_from_fn(100 << 20, |_| 0u8).is_err());
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Config {
    pub(crate) mode: Mode,
    pub(crate) pacing: Pacing,
    pub(crate) evacuation: Evacuation,
    pub(crate) stress: bool,
    pub(crate) quota: usize,
    pub(crate) soft_limit: usize,
    pub(crate) port: &'static dyn RegionPort,
    pub(crate) generation_bits: u32,
    #[cfg(feature = "std")]
    pub(crate) markers: usize,
    #[cfg(feature = "threads")]
    pub(crate) handshake_timeout: Option<core::time::Duration>,
}

impl Config {
    /// Generational, with no limits, no stress, and the best region port that the target has.
    pub const fn new() -> Self {
        Self {
            mode: Mode::Generational,
            pacing: Pacing::Adaptive,
            evacuation: Evacuation::Automatic,
            stress: false,
            quota: usize::MAX,
            soft_limit: usize::MAX,
            port: DEFAULT_PORT,
            generation_bits: 30,
            #[cfg(feature = "std")]
            markers: 1,
            #[cfg(feature = "threads")]
            handshake_timeout: None,
        }
    }

    /// How the heap collects at its safepoints.
    pub const fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// How the heap decides that a collection is due.
    pub const fn pacing(mut self, pacing: Pacing) -> Self {
        self.pacing = pacing;
        self
    }

    /// When the heap moves objects.
    pub const fn evacuation(mut self, evacuation: Evacuation) -> Self {
        self.evacuation = evacuation;
        self
    }

    /// Finds missing roots, at a great cost in time.
    ///
    /// Every safepoint runs a full collection, moves every object if evacuation is automatic, and
    /// panics with the holder and the field if a live object holds a stale handle. An error about a
    /// stale handle names the safepoint that freed its object. The record of that comes from the
    /// global allocator.
    #[cfg(feature = "alloc")]
    pub const fn stress(mut self, stress: bool) -> Self {
        self.stress = stress;
        self
    }

    /// The most that the heap ever holds from its port: objects, metadata and reserves together.
    ///
    /// An allocation that does not fit fails, and the heap collects early as the quota nears. The
    /// buffers of `Vec` and `String` fields are not from the port; the soft limit counts those.
    pub const fn quota(mut self, bytes: usize) -> Self {
        self.quota = bytes;
        self
    }

    /// A limit on objects and the buffers that they own, which
    /// [`Heap::reserve`](crate::Heap::reserve) enforces.
    ///
    /// The heap collects early as the limit nears. Allocation itself goes on past it, so a script
    /// that has been refused can still build its error.
    pub const fn soft_limit(mut self, bytes: usize) -> Self {
        self.soft_limit = bytes;
        self
    }

    /// Where the heap gets its memory.
    pub const fn port(mut self, port: &'static dyn RegionPort) -> Self {
        self.port = port;
        self
    }

    /// How many threads may mark in a full collection, the collecting one included. The default is
    /// 1, and more than 64 count as 64.
    ///
    /// The others are started only while a large heap has enough to share out, from the global
    /// allocator; one that cannot start costs only speed. Objects with an `Rc`, an `Arc` or a
    /// reference to anything but text, an ephemeron or a hand-written scanner are left to the
    /// collecting thread.
    #[cfg(feature = "std")]
    pub const fn markers(mut self, threads: usize) -> Self {
        self.markers = if threads > 64 { 64 } else { threads };
        self
    }

    /// How long a collection of a [`SharedHeap`](crate::SharedHeap) waits for the other mutators to
    /// reach a safepoint, before it gives up with [`Error::Postponed`](crate::Error::Postponed). By
    /// default it waits for ever.
    #[cfg(feature = "threads")]
    pub const fn handshake_timeout(mut self, timeout: core::time::Duration) -> Self {
        self.handshake_timeout = Some(timeout);
        self
    }

    /// Narrows generations from 30 bits, so that [`Gc::to_bits`](crate::Gc::to_bits) is below
    /// 2<sup>32 + `bits`</sup>. With 19 or fewer, a handle fits in the payload of a NaN.
    ///
    /// Generations never wrap. A page number retires once it has been opened between
    /// 2<sup>`bits` − 1</sup> and 2<sup>`bits`</sup> times, and a heap has 2<sup>20</sup> of them.
    ///
    /// # Panics
    ///
    /// If `bits` is not in `1..=30`.
    pub const fn generation_bits(mut self, bits: u32) -> Self {
        assert!(matches!(bits, 1..=30), "a generation has between 1 and 30 bits");
        self.generation_bits = bits;
        self
    }
}

impl Mode {
    /// How long a slice should take, if safepoints run slices.
    pub(crate) fn pause(self) -> Option<core::time::Duration> {
        match self {
            #[cfg(feature = "std")]
            Self::Incremental { pause } => Some(pause),
            _ => None,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("mode", &self.mode)
            .field("pacing", &self.pacing)
            .field("evacuation", &self.evacuation)
            .field("stress", &self.stress)
            .field("quota", &self.quota)
            .field("soft_limit", &self.soft_limit)
            .field("generation_bits", &self.generation_bits)
            .finish_non_exhaustive()
    }
}
