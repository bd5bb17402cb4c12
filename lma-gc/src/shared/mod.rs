//! One heap for many threads.

mod handshake;
#[cfg(all(test, lma_loom))]
mod models;
mod seat;

use core::alloc::Layout;
use core::fmt;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering};

use self::handshake::Handshake;
use self::seat::{Roster, Seat};
use crate::collector::{Collector, Participant};
use crate::error::or_raise;
use crate::heap::{Door, Extra, Fits, Roots};
use crate::regions::Memory;
use crate::sync::Mutex;
use crate::{Config, Error, Heap, RegionPort, Sharing, Trace};

/// A heap that many threads use at once, each through a [`Mutator`] of its own.
///
/// Its objects are `Send + Sync`, and are reached by shared reference only: what changes lives in
/// an [`AtomicGc`](crate::AtomicGc), an atomic, a `Mutex` or an `RwLock`. A clone is another way to
/// the same heap, which is dropped with its last clone and mutator.
///
/// ```
/// use lma_gc::SharedHeap;
/// use std::sync::Mutex;
///
/// let heap = SharedHeap::new();
/// let names = {
///     let mutator = heap.attach();
///     mutator.root(mutator.alloc(Mutex::new(Vec::new())))
/// };
/// std::thread::scope(|scope| {
///     for name in ["Ada", "Grace"] {
///         let (heap, names) = (&heap, &names);
///         scope.spawn(move || {
///             let mut mutator = heap.attach();
///             mutator[names].lock().unwrap().push(mutator.alloc_str(name));
///             mutator.safepoint();
///         });
///     }
/// });
/// assert_eq!(heap.attach()[&names].lock().unwrap().len(), 2);
/// ```
pub struct SharedHeap(NonNull<Core>);

/// It has a region of its own, which its last owner returns to the port.
struct Core {
    collector: Collector,
    handshake: Handshake,
    roster: Mutex<Roster>,
    owners: AtomicUsize,
    port: &'static dyn RegionPort,
    layout: Layout,
}

// SAFETY: a thread touches the collector only while the handshake counts it as running, under the
// rules that the collector states. The objects are `Send + Sync`.
unsafe impl Send for SharedHeap {}
// SAFETY: as above.
unsafe impl Sync for SharedHeap {}

impl SharedHeap {
    /// An empty heap with the default settings.
    #[track_caller]
    pub fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// An empty heap with these settings.
    ///
    /// # Panics
    ///
    /// If the quota or the port has no room for the heap's own state.
    #[track_caller]
    pub fn with_config(config: Config) -> Self {
        or_raise(Self::try_with_config(config))
    }

    /// Like [`with_config`](Self::with_config).
    pub fn try_with_config(config: Config) -> Result<Self, Error> {
        let mut memory = Memory::new(config.port, config.quota);
        let (region, layout) = memory.acquire(size_of::<Core>())?;
        let collector = Collector::new(config, memory, true);
        collector.update(|state| state.shared_bytes = layout.size());
        let (handshake, roster) = (Handshake::new(), Mutex::new(Roster::default()));
        let core = Core {
            collector,
            handshake,
            roster,
            owners: AtomicUsize::new(1),
            port: config.port,
            layout,
        };
        // SAFETY: the region is aligned and has room.
        unsafe { region.cast().write(core) };
        Ok(Self(region.cast()))
    }

    /// Lets this thread use the heap, until the mutator is dropped. It waits for a collection that
    /// is under way.
    ///
    /// # Panics
    ///
    /// If this thread has a running mutator of the heap already, or there is no room for its
    /// record.
    #[track_caller]
    pub fn attach(&self) -> Mutator {
        or_raise(self.try_attach())
    }

    /// Like [`attach`](Self::attach).
    pub fn try_attach(&self) -> Result<Mutator, Error> {
        Seat::take(self).map(Heap::at)
    }

    /// The collector, if nothing else owns the heap. No thread is using it then.
    #[cfg(feature = "capi")]
    pub(crate) fn unattended(&self) -> Option<&Collector> {
        (self.core().owners.load(Ordering::Acquire) == 1).then_some(&self.core().collector)
    }

    #[inline(always)]
    fn core(&self) -> &Core {
        // SAFETY: we are one of its owners.
        unsafe { self.0.as_ref() }
    }
}

impl Default for SharedHeap {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for SharedHeap {
    fn clone(&self) -> Self {
        let more = |owners: usize| owners.checked_add(1);
        let counted = self.core().owners.try_update(Ordering::Relaxed, Ordering::Relaxed, more);
        counted.expect("too many clones have been forgotten");
        Self(self.0)
    }
}

impl Drop for SharedHeap {
    fn drop(&mut self) {
        /// Frees the core even if an object's destructor panics.
        struct Release(NonNull<Core>);

        impl Drop for Release {
            fn drop(&mut self) {
                // SAFETY: the last owner is done with it, and its region is from its port.
                unsafe {
                    let Core { port, layout, .. } = *self.0.as_ref();
                    self.0.drop_in_place();
                    port.release(self.0.cast(), layout);
                }
            }
        }

        if self.core().owners.fetch_sub(1, Ordering::AcqRel) == 1 {
            let _release = Release(self.0);
            // SAFETY: each mutator was an owner, and retired its allocator when it left.
            unsafe { self.core().collector.tear_down() };
        }
    }
}

impl fmt::Debug for SharedHeap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedHeap").field(&self.core().collector.config).finish()
    }
}

/// One thread's way into a [`SharedHeap`]. It has all the calls of a [`Heap`] but those for mutable
/// access, and allocates from pages of its own without a lock.
///
/// A collection waits until every mutator is at a safepoint or in [`blocking`](Heap::blocking), so
/// call one often, and wait only in the other. A handle without a root is good until this mutator's
/// next such call, whatever other threads do.
pub type Mutator = Heap<Shared>;

/// The kind of a [`Mutator`].
#[derive(Debug)]
pub enum Shared {}

impl Sharing for Shared {
    type Collected = Result<(), Error>;

    fn collected(outcome: Result<(), Error>) -> Result<(), Error> {
        outcome
    }
}

impl Door for Shared {
    const SHARED: bool = true;
    type Home = Seat;
}

impl<T: Send + Sync + ?Sized> Fits<Shared> for T {}
impl<T: Sync + ?Sized> Roots<Shared> for T {}

/// The calls of a [`Mutator`].
impl Heap<Shared> {
    /// The heap that this mutator is attached to.
    pub fn shared(&self) -> &SharedHeap {
        &self.home.heap
    }

    /// Runs `wait`, and lets other threads collect meanwhile: for I/O, sleep, a channel, a join, or
    /// a lock that its holder may keep across a safepoint. Its end is a safepoint too, so a lock
    /// that one thread takes in here, all must.
    ///
    /// A lock that is a field of an object needs none of this. Its guard borrows the holder's
    /// mutator, which therefore releases it before its next safepoint, so just call `lock`.
    #[inline]
    pub fn blocking<R>(&mut self, wait: impl FnOnce() -> R) -> R {
        self.blocking_with(&(), wait)
    }

    /// Like [`blocking`](Self::blocking), with further roots.
    pub fn blocking_with<R>(
        &mut self,
        roots: &(impl Trace + Sync + ?Sized),
        wait: impl FnOnce() -> R,
    ) -> R {
        struct StepIn<'a>(&'a Seat);

        impl Drop for StepIn<'_> {
            fn drop(&mut self) {
                self.0.step_in();
            }
        }

        let roots = Extra(roots);
        // SAFETY: `&mut self` rules out vacancies and borrows, and the guard goes before the roots.
        unsafe { self.home.step_out(Participant::new(&self.allocator, &roots)) };
        let _step_in = StepIn(&self.home);
        wait()
    }
}
