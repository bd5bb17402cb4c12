//! Weak handles, ephemerons and finalizers.

use core::fmt;
use core::ops::Index;

use super::access::Intent;
use super::{FitsIn, Heap, Local, Sharing};
use crate::error::or_raise;
use crate::gc::RawHandle;
use crate::roots::Finalizer;
use crate::types::RawView;
use crate::{Ephemeron, Error, Gc, Handle, Object, Record, Unsplit, View, Weak};

impl<S: Sharing> Heap<S> {
    /// The handle, unless a collection has found its object unreachable.
    ///
    /// That is decided only while this heap is at a safepoint, so the result is good until the
    /// next.
    #[inline(always)]
    pub fn upgrade<T: Object + ?Sized>(&self, weak: Weak<T>) -> Option<Gc<T>> {
        self.contains(weak.0).then_some(weak.0)
    }

    /// Has `finalizer` queued once a collection finds the object unreachable. It runs at most once,
    /// in [`run_finalizers`](Self::run_finalizers), and can read the object and all that it leads
    /// to.
    ///
    /// For everybody else those objects are dead from that collection on: their handles are stale,
    /// weak ones do not upgrade, and nothing can root or store them. The first full collection
    /// after the finalizer has run frees them. If the heap is dropped first, it is dropped without
    /// running.
    ///
    /// The closure is not scanned, so a handle in it needs a root; one to the object itself would
    /// keep it alive. To release a resource, a plain `Drop` is simpler.
    ///
    /// ```
    /// # use lma_gc::Heap;
    /// let mut heap = Heap::new();
    /// let (sender, last_words) = std::sync::mpsc::channel();
    /// let letter = heap.alloc(heap.alloc_str("farewell"));
    /// heap.add_finalizer(letter, move |dead, letter| sender.send(dead[dead[letter]].to_owned()).unwrap());
    ///
    /// heap.collect();
    /// assert!(!heap.contains(letter));
    /// assert_eq!(heap.run_finalizers(), 1);
    /// assert_eq!(last_words.recv().unwrap(), "farewell");
    /// ```
    ///
    /// # Panics
    ///
    /// If the handle is stale, or the quota or the port has no room for the record.
    #[track_caller]
    pub fn add_finalizer<H, F>(&self, handle: H, finalizer: F)
    where
        H: Handle,
        F: FnOnce(Finalizing<'_, S>, Gc<H::Target>) + FitsIn<S> + 'static,
    {
        or_raise(self.try_add_finalizer(handle, finalizer));
    }

    /// Like [`add_finalizer`](Self::add_finalizer).
    pub fn try_add_finalizer<H, F>(&self, handle: H, finalizer: F) -> Result<(), Error>
    where
        H: Handle,
        F: FnOnce(Finalizing<'_, S>, Gc<H::Target>) + FitsIn<S> + 'static,
    {
        let gc = self.own(handle)?;
        self.locate(gc, Intent::Identify)?;
        self.watch(gc, finalizer)
    }

    /// Adds a finalizer, which must fit in this kind of heap, to a live object.
    pub(crate) fn watch<T: ?Sized>(
        &self,
        gc: Gc<T>,
        finalizer: impl FnOnce(Finalizing<'_, S>, Gc<T>) + 'static,
    ) -> Result<(), Error> {
        let finalizer = Finalizer::new(gc.raw(), move |heap: *const (), target: RawHandle| {
            // SAFETY: `run_finalizers` passes itself, and all the doors to one collector are of one
            // kind.
            let heap = unsafe { &*heap.cast::<Self>() };
            finalizer(Finalizing { heap }, Gc::from_bits(target.0).expect("it was a handle"));
        });
        // SAFETY: the table and the memory live and die together. A finalizer that is not in the
        // table is finished only here.
        unsafe {
            let watched = self
                .collector()
                .acquire(|state| state.finalizers.watch(finalizer, &mut state.pool.memory));
            watched.inspect_err(|_| finalizer.finish(None))
        }
    }

    /// Runs the queued finalizers on this thread, in no particular order, and gives their number.
    ///
    /// They run in no pause and under no lock, and nothing is collected while one runs. If one
    /// panics, it counts as run, and the rest stay queued.
    pub fn run_finalizers(&self) -> usize {
        let queue =
            core::iter::from_fn(|| self.collector().update(|state| state.finalizers.pop_queued()));
        // SAFETY: each has left the table, and was made for a heap of this kind.
        queue
            .map(|finalizer| unsafe { finalizer.finish(Some(core::ptr::from_ref(self).cast())) })
            .count()
    }
}

impl<K: Object + ?Sized, V: Copy> Ephemeron<K, V> {
    /// The key and the value, unless a collection has found the key unreachable.
    #[inline]
    pub fn get(&self, heap: &Heap<impl Sharing>) -> Option<(Gc<K>, V)> {
        Some((heap.upgrade(self.key)?, self.value))
    }
}

/// A finalizer's way of reading the dead. Index it like a heap; it reads live objects too.
pub struct Finalizing<'h, S: Sharing = Local> {
    heap: &'h Heap<S>,
}

impl<'h, S: Sharing> Finalizing<'h, S> {
    /// The heap, in which a finalizer may allocate and root as usual. It refuses the dead.
    pub fn heap(&self) -> &'h Heap<S> {
        self.heap
    }

    /// Like [`Heap::get`].
    pub fn get<T: Unsplit + ?Sized>(&self, gc: Gc<T>) -> Result<&'h T, Error> {
        // SAFETY: the object is intact, and the borrow of the heap keeps it so.
        Ok(unsafe { &*self.heap.pointer(gc, Intent::Finalize)? })
    }

    /// Like [`Heap::view`].
    #[track_caller]
    pub fn view<T: Record>(&self, gc: Gc<T>) -> View<'h, T> {
        or_raise(self.try_view(gc))
    }

    /// Like [`Heap::try_view`].
    pub fn try_view<T: Record>(&self, gc: Gc<T>) -> Result<View<'h, T>, Error> {
        let address = self.heap.locate(gc, Intent::Finalize)?;
        // SAFETY: as for `get`.
        Ok(T::view(unsafe { RawView::new(address) }))
    }

    /// Like [`Heap::downcast`].
    pub fn downcast<T: Object + ?Sized>(&self, gc: crate::AnyGc) -> Result<Gc<T>, Error> {
        self.heap.locate(gc.cast::<T>(), Intent::Finalize)?;
        Ok(gc.cast())
    }
}

impl<S: Sharing, T: Unsplit + ?Sized> Index<Gc<T>> for Finalizing<'_, S> {
    type Output = T;

    #[track_caller]
    fn index(&self, gc: Gc<T>) -> &T {
        or_raise(self.get(gc))
    }
}

impl<S: Sharing> fmt::Debug for Finalizing<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finalizing").finish_non_exhaustive()
    }
}
