//! Cells and locks.
//!
//! A scanner never waits. A cell that is held for writing is read all the same if the scan's access
//! is exclusive, because then its guard was forgotten; otherwise the scan is incomplete.

use core::cell::{Cell, OnceCell, RefCell};
#[cfg(feature = "std")]
use std::sync::{Mutex, OnceLock, RwLock, TryLockError, TryLockResult};

use lma_layout::{Access, Descriptor, Holding, Locked};

use super::{Managed, project_each};
use crate::Trace;
use crate::trace::scan_each;

// Scans a copy, which a hand-written scanner cannot overwrite. A `Copy` type owns nothing, so what
// the tracer defers lies behind references and outlives the copy.
impl<T: Trace + Copy> Trace for Cell<T> {
    scanner!(|cell, tracer| {
        tracer.meet_cell::<T>();
        cell.get().scan(tracer);
    });
    made_of!(T);
}

// SAFETY: the projection gives a copy, which lives through the callback.
unsafe impl<T: Managed + Copy> Managed for Cell<T> {
    const DESCRIPTOR: &'static Descriptor =
        sequence!(Holding::Guarded, ["": T], |cell, _, each| project_each([&cell.get()], each));
    holds!(in_cell T);
}

macro_rules! once {
    ($cell:ident) => {
        impl<T: Trace> Trace for $cell<T> {
            scanner!(|cell, tracer| {
                tracer.meet_cell::<T>();
                scan_each(cell.get(), tracer);
            });
            made_of!(T);
        }

        // SAFETY: once it is set, the value stays put while the cell is borrowed.
        unsafe impl<T: Managed> Managed for $cell<T> {
            const DESCRIPTOR: &'static Descriptor =
                sequence!(Holding::Owned, ["": T], |cell, _, each| project_each(cell.get(), each));
            holds!(in_cell T);
        }
    };
}

once!(OnceCell);
#[cfg(feature = "std")]
once!(OnceLock);

/// A cell whose contents are reached through a guard.
trait Lock {
    type Contents: ?Sized;

    /// Takes a guard for reading, without waiting and ignoring poison.
    fn try_read(&self) -> Option<impl core::ops::Deref<Target = Self::Contents>>;

    /// # Safety
    ///
    /// Nobody may be using the cell.
    unsafe fn contents_unguarded(&self) -> *const Self::Contents;

    /// The contents, which do not change while the second value lives.
    ///
    /// # Safety
    ///
    /// `access` must be true of `self`.
    unsafe fn open(&self, access: Access) -> Result<(*const Self::Contents, impl Sized), Locked> {
        match (Lock::try_read(self), access) {
            (Some(guard), _) => Ok((&raw const *guard, Some(guard))),
            // SAFETY: a live guard would be a way to reach the cell, so this one was forgotten.
            (None, Access::Exclusive) => Ok((unsafe { self.contents_unguarded() }, None)),
            (None, Access::Shared) => Err(Locked),
        }
    }
}

impl<T: ?Sized> Lock for RefCell<T> {
    type Contents = T;

    fn try_read(&self) -> Option<impl core::ops::Deref<Target = T>> {
        self.try_borrow().ok()
    }

    unsafe fn contents_unguarded(&self) -> *const T {
        self.as_ptr()
    }
}

#[cfg(feature = "std")]
pub(super) fn despite_poison<G>(attempt: TryLockResult<G>) -> Option<G> {
    match attempt {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

#[cfg(feature = "std")]
macro_rules! std_lock {
    ($lock:ident, $try_read:ident) => {
        impl<T> Lock for $lock<T> {
            type Contents = T;

            fn try_read(&self) -> Option<impl core::ops::Deref<Target = T>> {
                despite_poison($lock::$try_read(self))
            }

            // Only `get_mut` passes a held lock, so it is asked of a copy, for the offset.
            unsafe fn contents_unguarded(&self) -> *const T {
                let mut copy = std::boxed::Box::<Self>::new_uninit();
                let start = copy.as_ptr().addr();
                // SAFETY: nobody is using the lock, so its bytes are a valid one. The copy is never
                // locked or dropped. The offset lies within a `Self`, and so within `self`.
                unsafe {
                    copy.as_mut_ptr().copy_from_nonoverlapping(self, 1);
                    let contents = copy.assume_init_mut().get_mut();
                    let contents = contents.unwrap_or_else(std::sync::PoisonError::into_inner);
                    let offset = core::ptr::from_mut(contents).addr() - start;
                    core::ptr::from_ref(self).byte_add(offset).cast()
                }
            }
        }

        lock!([] $lock, T::type_is_leaf(), T::type_lacks_handles());
    };
}

macro_rules! lock {
    ([$($unsized:tt)*] $lock:ident, $is_leaf:expr, $lacks_handles:expr) => {
        impl<T: Trace $($unsized)*> Trace for $lock<T> {
            scanner!(|cell, tracer| if !$is_leaf {
                match cell.open(tracer.access()) {
                    Ok((contents, guard)) => tracer.scan_guarded(contents, guard),
                    // Its buffers go unmeasured, which frees nothing that is in use.
                    Err(Locked) if $lacks_handles => {}
                    Err(Locked) => tracer.give_up::<Self>(),
                }
            });
        }

        // SAFETY: the projection holds the guard through the callback.
        unsafe impl<T: Managed> Managed for $lock<T> {
            const DESCRIPTOR: &'static Descriptor =
                sequence!(Holding::Guarded, ["": T], |cell, access, each| {
                    // SAFETY: a projection is told the truth about access.
                    match unsafe { cell.open(access) } {
                        Ok((contents, _guard)) => each(0, contents.cast()),
                        Err(Locked) if T::CONTENTS.may_hold_handles() => return Err(Locked),
                        Err(Locked) => {}
                    }
                    Ok(())
                });
            holds!(in_cell T);
        }
    };
}

lock!([+ ?Sized] RefCell, false, false);
#[cfg(feature = "std")]
std_lock!(Mutex, try_lock);
#[cfg(feature = "std")]
std_lock!(RwLock, try_read);
