//! The heap with one owner.

mod access;
mod allocation;
mod collection;
#[cfg(feature = "alloc")]
mod inspect;
mod rooting;
mod sharing;
mod weak;

use core::fmt;

#[cfg(feature = "threads")]
pub(crate) use self::collection::Extra;
#[cfg(feature = "capi")]
pub(crate) use self::collection::ends_a_collection;
pub(crate) use self::sharing::Home;
#[cfg(feature = "threads")]
pub(crate) use self::sharing::{Door, Fits, Roots};
pub use self::sharing::{Exclusive, FitsIn, Local, RootsIn, Sendable, Sharing};
pub use self::weak::Finalizing;
use crate::collector::{Collector, World};
use crate::pages::{Allocator, Found};
use crate::regions::Memory;
use crate::trace::Targets;
use crate::{Config, Stats};

/// A garbage-collected heap with one owner, so that mutable access needs no cells.
///
/// Only [`safepoint`](Self::safepoint), [`reserve`](Self::reserve), [`compact`](Self::compact) and
/// the [`collect`](Self::collect) calls free or move objects. They take `&mut self`, so no
/// reference to an object survives them, and a handle without a root is good until the next one.
/// Dropping the heap drops all of its objects.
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
///
/// A plain `Heap` is neither `Send` nor `Sync`. The parameter makes the same type a [`SendHeap`],
/// or the `Mutator` through which one thread uses a `SharedHeap`.
pub struct Heap<S: Sharing = Local> {
    /// Serves the collector of `home` and no other.
    pub(crate) allocator: Allocator,
    pub(crate) home: S::Home,
}

/// A heap of `Send` objects, which can move to another thread or into an async task.
///
/// ```
/// use lma_gc::{Config, Heap, SendHeap};
///
/// let mut heap: SendHeap = Heap::sendable(Config::new());
/// let count = heap.root(heap.alloc(1u64));
/// let worker = std::thread::spawn(move || {
///     heap[&count] += 1;
///     heap[&count]
/// });
/// assert_eq!(worker.join().unwrap(), 2);
/// ```
pub type SendHeap = Heap<Sendable>;

// SAFETY: it owns its objects, which are `Send`. Its port is `Sync`, and so is what roots share
// with it.
unsafe impl Send for SendHeap {}

impl Heap {
    /// An empty heap with the default settings. It takes no memory until it is used.
    pub fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// An empty heap with these settings.
    pub fn with_config(config: Config) -> Self {
        Self::at(unshared(config))
    }
}

impl SendHeap {
    /// An empty [`SendHeap`] with these settings.
    pub fn sendable(config: Config) -> Self {
        Self::at(unshared(config))
    }
}

fn unshared(config: Config) -> Collector {
    Collector::new(config, Memory::new(config.port, config.quota), false)
}

impl<S: Sharing> Heap<S> {
    pub(crate) fn at(home: S::Home) -> Self {
        Self { allocator: Allocator::new(), home }
    }

    #[inline(always)]
    pub(crate) fn collector(&self) -> &Collector {
        self.home.collector()
    }

    #[inline(always)]
    fn targets(&self) -> Targets<'_> {
        // SAFETY: the kind of heap tells whether it is shared.
        unsafe { Targets::new(&self.collector().directory, S::SHARED, Found::is_admissible) }
    }

    /// The heap's counters, as of now. While other threads allocate in a shared heap, what they
    /// have allocated since the last collection is counted in steps of some KiB.
    pub fn stats(&self) -> Stats {
        self.collector().stats(&self.allocator)
    }

    /// Has `hook` called after each pause for collection, in place of any earlier hook. It runs on
    /// the thread that collected, once the others have gone on.
    #[cfg(feature = "alloc")]
    pub fn on_collection(&self, hook: impl Fn(&crate::Collection) + FitsIn<S> + 'static) {
        let hook = alloc::sync::Arc::new(hook);
        // The old one is dropped outside the lock.
        drop(self.collector().update(|state| state.hook.replace(hook)));
    }

    /// Counts `bytes` that an object has gained outside the heap, for pacing and the soft limit.
    ///
    /// The heap measures an object's buffers when it is allocated, once more soon after, and at
    /// each collection. Call this when an older one grows a lot in between.
    pub fn charge(&self, bytes: usize) {
        self.collector().charge(bytes);
    }
}

impl Default for Heap {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Sharing> Drop for Heap<S> {
    fn drop(&mut self) {
        // SAFETY: the allocator is ours, and no borrow outlives the heap.
        unsafe { self.home.leave(&self.allocator) };
    }
}

impl<S: Sharing> fmt::Debug for Heap<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.stats()).finish()
    }
}
