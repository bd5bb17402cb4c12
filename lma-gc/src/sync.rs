//! What the collector needs of threads, from `std` or from Linux's futexes.

use core::cell::UnsafeCell;

#[cfg(not(lma_loom))]
pub(crate) use core::sync::atomic;

core::cfg_select! {
    lma_loom => {
        #[path = "sync/loom.rs"]
        mod backend;
    }
    feature = "std" => {
        mod backend {
            pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};
            pub(crate) use std::thread::ThreadId;

            /// No foreign code runs under our locks, so poison tells of nothing.
            pub(crate) fn locked<G>(guard: std::sync::LockResult<G>) -> G {
                guard.unwrap_or_else(std::sync::PoisonError::into_inner)
            }

            pub(crate) fn current_thread() -> (ThreadId, crate::ThreadName) {
                let thread = std::thread::current();
                (thread.id(), crate::ThreadName::new(thread.name(), &thread.id()))
            }
        }
    }
    feature = "futex" => {
        mod backend {
            pub(crate) use core::convert::identity as locked;

            pub(crate) use rustix::thread::Pid as ThreadId;
            pub(crate) use rustix_futex_sync::{Condvar, Mutex, MutexGuard};

            pub(crate) fn current_thread() -> (ThreadId, crate::ThreadName) {
                let id = rustix::thread::gettid();
                (id, crate::ThreadName::new(None, &id))
            }
        }
    }
    _ => {}
}

#[cfg(feature = "threads")]
pub(crate) use backend::*;

/// A value that is behind a lock only if its heap is shared.
pub(crate) struct Guarded<T> {
    #[cfg(feature = "threads")]
    lock: Option<Mutex<()>>,
    value: UnsafeCell<T>,
}

impl<T> Guarded<T> {
    #[cfg_attr(not(feature = "threads"), expect(unused_variables))]
    pub fn new(value: T, shared: bool) -> Self {
        Self {
            #[cfg(feature = "threads")]
            lock: shared.then(|| Mutex::new(())),
            value: UnsafeCell::new(value),
        }
    }

    /// # Safety
    ///
    /// `action` must not reach the value in any other way, and no `unguarded` borrow may be live.
    #[inline]
    pub unsafe fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        #[cfg(feature = "threads")]
        let _guard = self.lock.as_ref().map(|lock| locked(lock.lock()));
        // SAFETY: other threads are locked out, and the caller vouches for this one.
        action(unsafe { &mut *self.value.get() })
    }

    /// # Safety
    ///
    /// Nobody else may use the value while the result is in use.
    #[expect(clippy::mut_from_ref)]
    pub unsafe fn unguarded(&self) -> &mut T {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.value.get() }
    }
}

/// A word that other threads may read while it is written, if its heap is shared.
///
/// A heap with one owner uses plain loads and stores, which the optimiser can merge and move.
pub(crate) trait Published: Copy {
    /// # Safety
    ///
    /// `place` must be valid, and unless `shared`, no other thread may be writing to it.
    unsafe fn load(place: *mut Self, shared: bool) -> Self;

    /// # Safety
    ///
    /// `place` must be valid, and no other thread may be using it but to `load` it as `shared`.
    unsafe fn store(place: *mut Self, value: Self, shared: bool);
}

macro_rules! published {
    ($([$($generics:tt)*] $ty:ty => $atomic:ident),*) => {$(
        impl<$($generics)*> Published for $ty {
            #[inline(always)]
            unsafe fn load(place: *mut Self, shared: bool) -> Self {
                use atomic::{$atomic, Ordering::Acquire};
                // SAFETY: the caller's promise.
                unsafe { if shared { $atomic::from_ptr(place).load(Acquire) } else { *place } }
            }

            #[inline(always)]
            unsafe fn store(place: *mut Self, value: Self, shared: bool) {
                use atomic::{$atomic, Ordering::Release};
                // SAFETY: the caller's promise.
                unsafe { if shared { $atomic::from_ptr(place).store(value, Release) } else { *place = value } }
            }
        }
    )*};
}

published!([] i32 => AtomicI32, [] u32 => AtomicU32, [] usize => AtomicUsize, [T] *mut T => AtomicPtr);
