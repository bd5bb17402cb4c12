//! The finalizers of a heap: those that watch an object, and those that are queued to run.

use core::mem::{self, MaybeUninit};

use crate::Error;
use crate::gc::RawHandle;
use crate::regions::{Memory, Table};

type Storage = MaybeUninit<[usize; 2]>;

/// A closure with its type erased. Whoever takes it from the table must `finish` it, once.
#[derive(Clone, Copy)]
pub(crate) struct Finalizer {
    pub target: RawHandle,
    closure: Storage,
    finish: unsafe fn(Storage, Option<(*const (), RawHandle)>),
}

impl Finalizer {
    const NONE: Self = Self { target: RawHandle(0), closure: Storage::uninit(), finish: |_, _| {} };

    /// Erases `closure`, which will be given the address of a heap and `target`.
    pub fn new<F: FnOnce(*const (), RawHandle)>(target: RawHandle, closure: F) -> Self {
        #[cfg(feature = "alloc")]
        if const { !fits::<F>() } {
            return Self::inline(target, alloc::boxed::Box::new(closure));
        }
        const {
            assert!(
                cfg!(feature = "alloc") || fits::<F>(),
                "without `alloc`, a finalizer can capture two words"
            )
        };
        Self::inline(target, closure)
    }

    fn inline<F: FnOnce(*const (), RawHandle)>(target: RawHandle, value: F) -> Self {
        assert!(fits::<F>());
        let mut closure = Storage::uninit();
        // SAFETY: it fits.
        unsafe { closure.as_mut_ptr().cast::<F>().write(value) };
        let finish = |closure: Storage, arguments: Option<_>| {
            // SAFETY: `finish` is called once, with what has just been written.
            let closure = unsafe { closure.as_ptr().cast::<F>().read() };
            if let Some((heap, target)) = arguments {
                closure(heap, target);
            }
        };
        Self { target, closure, finish }
    }

    /// Runs the closure with `heap`, or without one just drops it.
    ///
    /// # Safety
    ///
    /// No copy of `self` may be finished too, and `heap` must be what the closure expects.
    pub unsafe fn finish(self, heap: Option<*const ()>) {
        // SAFETY: the caller's promise.
        unsafe { (self.finish)(self.closure, heap.map(|heap| (heap, self.target))) }
    }
}

const fn fits<F>() -> bool {
    size_of::<F>() <= size_of::<Storage>() && align_of::<F>() <= align_of::<Storage>()
}

/// One table: the watchers from its start, oldest first, and the queue from its end. So queueing
/// one needs no memory.
pub(crate) struct Finalizers {
    table: Table<Finalizer>,
    /// The watchers whose objects were marked at the last collection, and all of them.
    old: usize,
    watching: usize,
    queued: usize,
}

impl Finalizers {
    pub const fn new() -> Self {
        Self { table: Table::EMPTY, old: 0, watching: 0, queued: 0 }
    }

    pub fn watching(&self) -> &[Finalizer] {
        &self.table[..self.watching]
    }

    pub fn queue(&self) -> &[Finalizer] {
        &self.table[self.table.len() - self.queued..]
    }

    /// # Safety
    ///
    /// `memory` must be the same on each call, and outlive every use of the table.
    pub unsafe fn watch(&mut self, finalizer: Finalizer, memory: &mut Memory) -> Result<(), Error> {
        if self.watching + self.queued == self.table.len() {
            // SAFETY: the caller's promise.
            unsafe { self.resize((2 * self.table.len()).max(8), memory) }?;
        }
        self.table[self.watching] = finalizer;
        self.watching += 1;
        Ok(())
    }

    /// Gives back most of a table that is mostly empty, if there is room for a smaller one.
    ///
    /// # Safety
    ///
    /// As for [`watch`](Self::watch).
    pub unsafe fn trim(&mut self, memory: &mut Memory) {
        let len = (2 * (self.watching + self.queued)).max(128);
        if 4 * len <= self.table.len() {
            // SAFETY: the caller's promise.
            let _ = unsafe { self.resize(len, memory) };
        }
    }

    /// # Safety
    ///
    /// As for [`watch`](Self::watch).
    unsafe fn resize(&mut self, len: usize, memory: &mut Memory) -> Result<(), Error> {
        // SAFETY: the caller vouches for `memory`, from which the old table came too.
        unsafe {
            let mut table = Table::from_fn(memory, len, |_| Finalizer::NONE)?;
            table[..self.watching].copy_from_slice(self.watching());
            table[len - self.queued..].copy_from_slice(self.queue());
            mem::replace(&mut self.table, table).free(memory);
        }
        Ok(())
    }

    /// Queues the watchers whose objects are not marked, among the new ones or among `all`. Gives
    /// the part of the queue that a marking of that scope has to protect.
    pub fn select(&mut self, all: bool, is_marked: impl Fn(RawHandle) -> bool) -> &[Finalizer] {
        let (mut index, queued_before) = if all { (0, 0) } else { (self.old, self.queued) };
        while index < self.watching {
            if is_marked(self.table[index].target) {
                index += 1;
                continue;
            }
            (self.watching, self.queued) = (self.watching - 1, self.queued + 1);
            let place = self.table.len() - self.queued;
            self.table.swap(index, self.watching);
            self.table.swap(self.watching, place);
        }
        self.old = self.watching;
        &self.queue()[..self.queued - queued_before]
    }

    pub fn pop_queued(&mut self) -> Option<Finalizer> {
        let finalizer = *self.queue().first()?;
        self.queued -= 1;
        Some(finalizer)
    }

    /// Takes any finalizer, for a heap that is being dropped.
    pub fn pop_any(&mut self) -> Option<Finalizer> {
        self.pop_queued().or_else(|| {
            self.watching = self.watching.checked_sub(1)?;
            Some(self.table[self.watching])
        })
    }

    #[cfg(feature = "alloc")]
    pub fn block(&self) -> Option<crate::regions::Block> {
        self.table.block()
    }
}
