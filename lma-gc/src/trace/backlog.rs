//! A tracer's memory of Rust's own heap: what is too deep to scan now, and what it has met before.
//!
//! It grows with the `Box`es and `Rc`s that it describes, and like them it comes from the global
//! allocator. That way a heap at its quota can still be collected. A tracer that meets neither deep
//! nesting nor sharing allocates nothing.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::mem::{self, ManuallyDrop};
use core::ptr;

use lma_layout::Access;

use super::{Trace, Tracer};

type Task<'a> = Box<dyn FnOnce(&mut Tracer<'_>) + 'a>;

/// Anything, kept only to be dropped.
trait Pinned {}

impl<T> Pinned for T {}

/// One call of `Tracer::visit`. Borrows are good only within it.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    /// The tasks below this height belong to outer visits.
    floor: usize,
    id: u64,
}

#[derive(Default)]
pub(super) struct Backlog {
    scope: Scope,
    scopes_entered: u64,
    // Boxed and dropped by hand, so that an unused backlog compiles to nothing.
    store: ManuallyDrop<Option<Box<Store>>>,
}

impl Drop for Backlog {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn discard(_: Box<Store>) {}

        if let Some(store) = self.store.take() {
            discard(store);
        }
    }
}

#[derive(Default)]
struct Store {
    /// A stack, whose lifetimes have been erased.
    tasks: Vec<(Access, Task<'static>)>,
    /// Weak pointers, likewise, which keep the addresses of the counted from being used again.
    pins: Vec<Box<dyn Pinned>>,
    counted: BTreeSet<usize>,
    /// Scope, address, size and scanner: a struct and its first field share an address.
    borrowed: BTreeSet<(u64, usize, usize, usize)>,
}

impl Store {
    /// Drops tasks from the top down, because a guard may lie within what an earlier one guards.
    fn discard_above(&mut self, height: usize) {
        while self.tasks.len() > height {
            self.tasks.pop();
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.discard_above(0);
    }
}

impl Backlog {
    fn store(&mut self) -> &mut Store {
        self.store.get_or_insert_default()
    }

    #[inline(always)]
    pub fn height(&self) -> usize {
        self.store.as_ref().map_or(0, |store| store.tasks.len())
    }

    #[inline(always)]
    pub fn has_tasks(&self) -> bool {
        self.height() > self.scope.floor
    }

    /// Starts a scope, and gives the one to go back to.
    #[inline]
    pub fn enter(&mut self) -> Scope {
        self.scopes_entered += 1;
        let scope = Scope { floor: self.height(), id: self.scopes_entered };
        mem::replace(&mut self.scope, scope)
    }

    #[inline]
    pub fn leave(&mut self, outer: Scope) {
        self.discard_above(self.scope.floor);
        self.scope = outer;
    }

    #[inline]
    pub fn discard_above(&mut self, height: usize) {
        if let Some(store) = &mut *self.store {
            store.discard_above(height);
        }
    }

    pub fn pop(&mut self) -> Option<(Access, Task<'static>)> {
        if self.has_tasks() { self.store().tasks.pop() } else { None }
    }

    /// # Safety
    ///
    /// What `task` borrows must stay borrowed until it is popped or the scope is left.
    #[cold]
    pub unsafe fn defer(&mut self, access: Access, task: impl FnOnce(&mut Tracer<'_>)) {
        // SAFETY: the caller's promise.
        unsafe { self.insert(self.height(), access, Box::new(task)) };
    }

    /// Keeps `guard` until the tasks above `height` are done.
    ///
    /// # Safety
    ///
    /// What `guard` borrows must stay borrowed until then, or until the scope is left.
    #[inline]
    pub unsafe fn drop_after(&mut self, height: usize, guard: impl Sized) {
        if self.height() > height {
            // SAFETY: the caller's promise.
            unsafe { self.insert(height, Access::Shared, Box::new(move |_| drop(guard))) };
        }
    }

    /// # Safety
    ///
    /// As for [`defer`](Self::defer).
    unsafe fn insert(&mut self, height: usize, access: Access, task: Task<'_>) {
        // SAFETY: only the lifetime changes, and the task is gone before the real one ends.
        let task = unsafe { mem::transmute::<Task<'_>, Task<'static>>(task) };
        self.store().tasks.insert(height, (access, task));
    }

    /// Whether this is the first time for the target of an `Rc` or `Arc`.
    ///
    /// # Safety
    ///
    /// `downgrade` must give a `Weak`, which may be dropped after what its target borrows.
    pub unsafe fn meets_counted<T: ?Sized, W>(
        &mut self,
        target: &T,
        downgrade: impl FnOnce() -> W,
    ) -> bool {
        let is_first = self.store().counted.insert(ptr::from_ref(target).addr());
        // Only within a visit can it be a temporary of a hand-written scanner.
        if is_first && self.scope.id != 0 {
            let pin: Box<dyn Pinned + '_> = Box::new(downgrade());
            // SAFETY: only the lifetime changes, and dropping a `Weak` never touches its target.
            let pin = unsafe { mem::transmute::<Box<dyn Pinned + '_>, Box<dyn Pinned>>(pin) };
            self.store().pins.push(pin);
        }
        is_first
    }

    /// Whether this is the first time in this scope for the target of a reference.
    pub fn meets_borrowed<T: Trace + ?Sized>(&mut self, target: &T) -> bool {
        let (address, size) = (ptr::from_ref(target).addr(), size_of_val(target));
        let key = (self.scope.id, address, size, target.scanner_address());
        // Nothing tells values without a size apart, and they hold no reference to make a cycle.
        size == 0 || self.store().borrowed.insert(key)
    }
}
