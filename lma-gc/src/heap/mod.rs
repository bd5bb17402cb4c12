//! The heap with one owner.

mod access;
mod allocation;
mod collection;
mod rooting;
#[cfg(feature = "alloc")]
mod verify;

use core::fmt;

#[cfg(feature = "alloc")]
pub use verify::{Verified, Violation};

use crate::collector::Collector;
use crate::pages::Allocator;
use crate::{Config, Stats};

/// A garbage-collected heap with one owner, so that mutable access needs no cells.
///
/// Only [`safepoint`](Self::safepoint), [`collect`](Self::collect) and [`reserve`](Self::reserve)
/// free objects. They take `&mut self`, so no reference to an object survives them, and a handle
/// without a root is good until the next one. Dropping the heap drops all of its objects.
///
/// ```
/// use lma_gc::{Gc, Heap, Managed};
///
/// #[derive(Managed)]
/// struct Node { next: Option<Gc<Node>>, label: String }
///
/// let mut heap = Heap::new();
/// let first = heap.alloc(Node { next: None, label: "first".into() });
/// let second = heap.alloc(Node { next: Some(first), label: "second".into() });
/// heap[first].next = Some(second);
///
/// let root = heap.root(first);
/// heap.collect();
/// assert_eq!(heap[second].label, "second");
///
/// drop(root);
/// heap.collect();
/// assert_eq!(heap.stats().live_objects, 0);
/// ```
pub struct Heap {
    /// Serves `collector` and no other.
    allocator: Allocator,
    collector: Collector,
}

impl Heap {
    /// An empty heap with the default settings. It takes no memory until it is used.
    pub fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// An empty heap with these settings.
    pub fn with_config(config: Config) -> Self {
        Self { allocator: Allocator::new(), collector: Collector::new(config) }
    }

    /// The heap's counters, as of now.
    pub fn stats(&self) -> Stats {
        self.collector.stats(self.allocator.unused())
    }

    /// Counts `bytes` that an object has gained outside the heap, for pacing and the soft limit.
    ///
    /// The heap measures an object's buffers when it is allocated, once more soon after, and at each
    /// collection. Call this when an older one grows a lot in between.
    pub fn charge(&self, bytes: usize) {
        self.collector.charge(bytes);
    }
}

impl Default for Heap {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.allocator.retire();
        // SAFETY: the only allocator has retired, and no borrow outlives the heap.
        unsafe { self.collector.tear_down() };
    }
}

impl fmt::Debug for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.stats()).finish()
    }
}
