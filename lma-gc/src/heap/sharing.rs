//! The kinds of heap, by which threads can reach it, and what each asks of its objects.

use crate::Error;
use crate::collector::{Collector, Mutators, Participant, World};
use crate::pages::Allocator;

/// The parameter of [`Heap`](super::Heap): [`Local`], [`Sendable`], or `Shared` for a mutator.
#[expect(private_bounds, reason = "it is sealed")]
pub trait Sharing: Door + 'static {
    /// What [`collect`](super::Heap::collect) gives: `Result<(), Error>` for a mutator, which
    /// depends on other threads, and otherwise `()`.
    type Collected;

    #[doc(hidden)]
    fn collected(outcome: Result<(), Error>) -> Self::Collected;
}

/// A kind of heap with one owner, which therefore gives mutable access to its objects.
#[diagnostic::on_unimplemented(
    message = "the objects of a shared heap cannot be borrowed mutably",
    label = "other threads may be reading this object",
    note = "keep what changes in an `AtomicGc`, an atomic, a `Mutex` or an `RwLock`"
)]
pub trait Exclusive: Sharing {}

/// How a heap gets at its collector.
pub(crate) trait Door {
    const SHARED: bool;
    type Home: Home;
}

pub(crate) trait Home: World {
    /// Ends the use of the collector by the allocator's thread.
    ///
    /// # Safety
    ///
    /// The allocator must be that thread's, and neither may be used again.
    unsafe fn leave(&self, allocator: &Allocator);
}

/// The kind of a heap that stays on its thread, and takes any object.
#[derive(Debug)]
pub enum Local {}

/// The kind of a [`SendHeap`](super::SendHeap).
#[derive(Debug)]
pub enum Sendable {}

macro_rules! one_owner {
    ($($kind:ty),*) => {$(
        impl Sharing for $kind {
            type Collected = ();

            fn collected(_: Result<(), Error>) {}
        }

        impl Exclusive for $kind {}

        impl Door for $kind {
            const SHARED: bool = false;
            type Home = Collector;
        }

        impl<T: ?Sized> Roots<$kind> for T {}
    )*};
}

one_owner!(Local, Sendable);

/// A type that a heap of kind `S` can hold: any in a [`Local`] one, `Send` in a [`Sendable`] one,
/// and `Send + Sync` in a shared one.
#[expect(private_bounds, reason = "it is sealed")]
pub trait FitsIn<S: Sharing>: Fits<S> {}

impl<T: Fits<S> + ?Sized, S: Sharing> FitsIn<S> for T {}

pub(crate) trait Fits<S> {}

impl<T: ?Sized> Fits<Local> for T {}
impl<T: Send + ?Sized> Fits<Sendable> for T {}

/// A type that can serve as further roots of a heap of kind `S`. For a shared heap it must be
/// `Sync`, because another thread may scan it.
#[expect(private_bounds, reason = "it is sealed")]
pub trait RootsIn<S: Sharing>: Roots<S> {}

impl<T: Roots<S> + ?Sized, S: Sharing> RootsIn<S> for T {}

pub(crate) trait Roots<S> {}

/// The world of a heap with one owner is always stopped.
impl World for Collector {
    #[inline(always)]
    fn collector(&self) -> &Collector {
        self
    }

    fn stop(
        &self,
        me: Participant<'_>,
        action: &mut dyn FnMut(Mutators<'_>),
    ) -> Result<bool, Error> {
        action(&|each| each(me));
        Ok(true)
    }

    fn park(&self, _: Participant<'_>) -> Result<(), Error> {
        Ok(())
    }
}

impl Home for Collector {
    unsafe fn leave(&self, allocator: &Allocator) {
        allocator.retire();
        // SAFETY: the only allocator has retired, and the caller is done with the objects.
        unsafe { self.tear_down() };
    }
}
