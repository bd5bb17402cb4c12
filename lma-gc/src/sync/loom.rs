//! Locks and atomics that loom schedules, for the models in `shared::models`.

use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering;
use core::time::Duration;
use std::vec::Vec;

pub(crate) use core::convert::identity as locked;
pub(crate) use loom::thread::ThreadId;

pub(crate) fn current_thread() -> (ThreadId, crate::ThreadName) {
    let thread = loom::thread::current();
    (thread.id(), crate::ThreadName::new(thread.name(), &thread.id()))
}

pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

pub(crate) struct MutexGuard<'a, T>(loom::sync::MutexGuard<'a, T>, &'a Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        // A heap makes its locks before it is shared, so making the shadows orders nothing.
        let _: &Shadows = &SHADOWS;
        Self(loom::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard(self.0.lock().unwrap(), self)
    }
}

impl<T> MutexGuard<'_, T> {
    /// A wait that ends of its own accord, after any steps of the other threads.
    fn doze(self) -> Self {
        let Self(guard, mutex) = self;
        drop(guard);
        mutex.lock()
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// Adds spurious wake-ups and timeouts, which loom's own never has.
pub(crate) struct Condvar(loom::sync::Condvar);

impl Condvar {
    pub fn new() -> Self {
        Self(loom::sync::Condvar::new())
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }

    /// Wakes once for no reason, and after that only when told to.
    pub fn wait_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        mut waits: impl FnMut(&mut T) -> bool,
    ) -> MutexGuard<'a, T> {
        let (mut guard, ()) = self.wait_timeout_while(guard, Duration::ZERO, &mut waits);
        while waits(&mut guard) {
            guard.0 = self.0.wait(guard.0).unwrap();
        }
        guard
    }

    /// The time may be up at any moment.
    pub fn wait_timeout_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        _: Duration,
        mut waits: impl FnMut(&mut T) -> bool,
    ) -> (MutexGuard<'a, T>, ()) {
        (if waits(&mut guard) { guard.doze() } else { guard }, ())
    }
}

/// Loom's atomics cannot lie in a page. So a word keeps its value, and each access is repeated on a
/// shadow of it, from which loom learns what happens before what. A load never gives an old value.
struct Shadows {
    words: [loom::sync::atomic::AtomicU8; 32],
    addresses: std::sync::Mutex<Vec<usize>>,
}

loom::lazy_static! {
    static ref SHADOWS: Shadows =
        Shadows { words: Default::default(), addresses: Default::default() };
}

fn shadow<T>(word: &T, order: Ordering) {
    let address = core::ptr::from_ref(word).addr();
    let index = {
        let mut addresses = SHADOWS.addresses.lock().unwrap();
        addresses.iter().position(|&known| known == address).unwrap_or_else(|| {
            addresses.push(address);
            addresses.len() - 1
        })
    };
    SHADOWS.words[index].swap(0, order);
}

pub(crate) mod atomic {
    pub(crate) use core::sync::atomic::Ordering;

    use super::shadow;

    macro_rules! shadowed {
        ($($atomic:ident $(<$generic:ident>)?: $ty:ty),*) => {$(
            #[repr(transparent)]
            pub(crate) struct $atomic$(<$generic>)?(core::sync::atomic::$atomic$(<$generic>)?);

            #[allow(dead_code, reason = "no width needs all of them")]
            impl$(<$generic>)? $atomic$(<$generic>)? {
                pub const fn new(value: $ty) -> Self {
                    Self(core::sync::atomic::$atomic::new(value))
                }

                /// # Safety
                ///
                /// As for the atomic that it wraps.
                pub unsafe fn from_ptr<'a>(place: *mut $ty) -> &'a Self {
                    // SAFETY: the caller's promise, and the wrapper is transparent.
                    unsafe { &*place.cast() }
                }

                pub fn load(&self, order: Ordering) -> $ty {
                    shadow(self, order);
                    self.0.load(order)
                }

                pub fn store(&self, value: $ty, order: Ordering) {
                    self.swap(value, order);
                }

                pub fn swap(&self, value: $ty, order: Ordering) -> $ty {
                    shadow(self, order);
                    self.0.swap(value, order)
                }

                pub fn compare_exchange(
                    &self,
                    current: $ty,
                    new: $ty,
                    success: Ordering,
                    failure: Ordering,
                ) -> Result<$ty, $ty> {
                    shadow(self, success);
                    self.0.compare_exchange(current, new, success, failure)
                }
            }
        )*};
    }

    shadowed!(AtomicI32: i32, AtomicU32: u32, AtomicU64: u64, AtomicUsize: usize, AtomicPtr<T>: *mut T);
}
