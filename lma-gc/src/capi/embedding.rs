//! Rust's side of a heap that C uses too.

use core::any::Any;
use core::ptr::NonNull;

use super::coordinator::Coordinator;
use super::thread::{Thread, shared_heap};
use super::weak::Finalizer;
use crate::collector::World;
use crate::directory::Token;
use crate::pages::Allocator;
use crate::types::Stored;
use crate::{AnyGc, Error, FitsIn, Heap, Object, Sharing, Stats};

/// A [`Heap`] of any kind.
pub(super) trait Host: Any {
    fn parts(&self) -> (&dyn World, &Allocator);
    fn stats(&self) -> Stats;
    fn add_finalizer(&self, object: AnyGc, finalizer: Finalizer) -> Result<(), Error>;
    fn run_finalizers(&self) -> usize;
}

impl<S: Sharing> Host for Heap<S> {
    fn parts(&self) -> (&dyn World, &Allocator) {
        (&self.home, &self.allocator)
    }

    fn stats(&self) -> Stats {
        self.stats()
    }

    fn add_finalizer(&self, object: AnyGc, finalizer: Finalizer) -> Result<(), Error> {
        self.watch(object, move |dead, object| {
            // SAFETY: a finalizer runs on a running heap, and this one can collect nothing.
            let ran = unsafe {
                Thread::lend(NonNull::from(dead.heap()), true, |thread| {
                    finalizer.call(thread, object)
                })
            };
            ran.expect("a heap with a C finalizer has its coordinator");
        })
    }

    fn run_finalizers(&self) -> usize {
        self.run_finalizers()
    }
}

/// The calls that let C in.
impl<S: Sharing> Heap<S> {
    /// Runs `call` with an `lma_gc_thread_t *` for this heap, to be passed to C.
    ///
    /// C may collect meanwhile, so handles need roots. The pointer is good until `call` returns,
    /// and so are the roots and ranges made with it. Types and shared roots last as long as the
    /// heap. Every borrow and ticket must end before the heap is dropped, and a scanner must not
    /// call C's functions.
    ///
    /// ```
    /// use lma_gc::{Heap, capi::Thread};
    ///
    /// unsafe extern "C" {
    ///     fn LMA_gcCollect(thread: *mut core::ffi::c_void) -> core::ffi::c_int;
    /// }
    ///
    /// let mut heap = Heap::new();
    /// let garbage = heap.alloc(1u8);
    /// let status = heap.with_c(|thread: *mut Thread| unsafe { LMA_gcCollect(thread.cast()) })?;
    /// assert_eq!((status, heap.contains(garbage)), (0, false));
    /// # Ok::<(), lma_gc::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If this is C's first use of the heap, and there is no room for the record of that.
    pub fn with_c<R>(&mut self, call: impl FnOnce(*mut Thread) -> R) -> Result<R, Error> {
        // SAFETY: `&mut self` rules out vacancies and borrows.
        unsafe { Thread::lend(NonNull::from(self), false, call) }
    }

    /// Makes the generated table of `T` stand for `T` itself in this heap. Call it before C
    /// registers that table, which would otherwise make a type of C's own.
    ///
    /// C can then read `T` and every type that it leads to. If `T` is *plain*, C can also make,
    /// change and borrow it: it has no destructor, and consists of numbers, raw pointers, nullable
    /// references, and arrays and structs of those. Of a slice of plain elements, C cannot get a
    /// writable pointer to the length.
    ///
    /// C must not write to an object while Rust has a reference to it. [`with_c`](Self::with_c)
    /// rules that out for its own thread. Nothing does for a borrow, a ticket, another thread, or a
    /// C finalizer that [`run_finalizers`](Self::run_finalizers) runs.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] if it comes too late, or if there is no room for the record.
    #[expect(private_bounds, reason = "it is any object but the target of an `AnyGc`")]
    pub fn expose<T: Object + Stored + FitsIn<S> + ?Sized>(&self) -> Result<(), Error> {
        let collector = self.collector();
        let coordinator = collector.acquire(|state| Coordinator::of(state, shared_heap(self)))?;
        // SAFETY: it lasts as long as the heap.
        unsafe { coordinator.as_ref() }.registry.expose(collector, T::KIND, Token::of::<T>())
    }
}

impl Thread {
    /// The heap behind a thread that C has passed to Rust. One that C has attached is a
    /// [`Mutator`](crate::Mutator).
    ///
    /// `None` if the heap is of another kind, or if the thread is not the caller's, is in foreign
    /// code, or is running a finalizer or a collection.
    ///
    /// # Safety
    ///
    /// While the result lasts, C must use neither `thread` nor, on this thread, a shared root,
    /// unless [`Heap::with_c`] has lent the heap again or a C finalizer runs. The result must end
    /// before the call from C does, and must not be assigned to. C must not hold a view across a
    /// call that collects.
    pub unsafe fn heap<'a, S: Sharing>(thread: *mut Self) -> Option<&'a mut Heap<S>> {
        let mut host = Self::cooperating(thread).ok()?.host_pointer();
        // SAFETY: the caller's promise. Outside a finalizer, the pointer is good for writing.
        (unsafe { host.as_mut() } as &mut dyn Any).downcast_mut()
    }
}
