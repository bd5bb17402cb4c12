//! From handles to objects.

use core::any::type_name;
use core::ops::{Index, IndexMut, RangeBounds};

use super::Heap;
use crate::directory::{Address, Entry, Token};
use crate::error::or_raise;
use crate::gc::RawHandle;
use crate::pages::PageRef;
use crate::types::{RawView, RawViewMut, Stored};
use crate::{AnyGc, Error, Gc, Handle, Managed, Object, Record, Unsplit, View, ViewMut};

/// What is to be done with an object.
#[derive(Clone, Copy)]
pub(super) enum Intent {
    Identify,
    Read,
    Write,
}

/// Every access checks its handle, so a stale or forged one never reaches another object's memory.
///
/// The calls that return a `Result` fail with [`Error::Stale`], [`Error::WrongType`] or
/// [`Error::WrongHeap`]. The others, and indexing, panic with the same message.
impl Heap {
    /// A reference to the object. `&heap[gc]` is the form that panics.
    #[inline(always)]
    pub fn get<H: Handle<Target: Unsplit>>(&self, handle: H) -> Result<&H::Target, Error> {
        // SAFETY: the object is alive, and `&self` keeps it so and rules out mutable access.
        Ok(unsafe { &*self.pointer(handle, Intent::Read)? })
    }

    /// A mutable reference to the object. `&mut heap[gc]` is the form that panics.
    #[inline(always)]
    pub fn get_mut<H: Handle<Target: Unsplit>>(
        &mut self,
        handle: H,
    ) -> Result<&mut H::Target, Error> {
        // SAFETY: the object is alive, and `&mut self` keeps it so and rules out any other access.
        Ok(unsafe { &mut *self.pointer(handle, Intent::Write)? })
    }

    /// Mutable references to two objects at once, or [`Error::SameObject`] if they are one.
    #[inline]
    pub fn get_pair_mut<A, B>(
        &mut self,
        a: A,
        b: B,
    ) -> Result<(&mut A::Target, &mut B::Target), Error>
    where
        A: Handle<Target: Unsplit>,
        B: Handle<Target: Unsplit>,
    {
        let (a, b) = (self.own(a)?, self.own(b)?);
        let (first, second) = (self.pointer(a, Intent::Write)?, self.pointer(b, Intent::Write)?);
        if a.erase() == b.erase() {
            return Err(Error::SameObject { type_name: type_name::<A::Target>() });
        }
        // SAFETY: as for `get_mut`. A slot has one live handle, so these are different slots.
        Ok(unsafe { (&mut *first, &mut *second) })
    }

    /// A mutable reference to part of a slice, or [`Error::OutOfRange`].
    #[inline]
    pub fn slice_mut<T: Managed>(
        &mut self,
        handle: impl Handle<Target = [T]>,
        range: impl RangeBounds<usize>,
    ) -> Result<&mut [T], Error> {
        let range = (range.start_bound().cloned(), range.end_bound().cloned());
        let slice = self.get_mut(handle)?;
        let len = slice.len();
        slice.get_mut(range).ok_or(Error::OutOfRange { len })
    }

    /// The accessors of a struct, whether it is split or not.
    #[inline(always)]
    #[track_caller]
    pub fn view<H: Handle<Target: Record>>(&self, handle: H) -> View<'_, H::Target> {
        or_raise(self.try_view(handle))
    }

    /// Like [`view`](Self::view).
    #[inline(always)]
    pub fn try_view<H: Handle<Target: Record>>(
        &self,
        handle: H,
    ) -> Result<View<'_, H::Target>, Error> {
        let (_, address) = self.locate(handle, Intent::Read)?;
        // SAFETY: as for `get`.
        Ok(Record::view(unsafe { RawView::<H::Target>::new(address) }))
    }

    /// The accessors and setters of a struct, whether it is split or not.
    #[inline(always)]
    #[track_caller]
    pub fn view_mut<H: Handle<Target: Record>>(&mut self, handle: H) -> ViewMut<'_, H::Target> {
        or_raise(self.try_view_mut(handle))
    }

    /// Like [`view_mut`](Self::view_mut).
    #[inline(always)]
    pub fn try_view_mut<H: Handle<Target: Record>>(
        &mut self,
        handle: H,
    ) -> Result<ViewMut<'_, H::Target>, Error> {
        let (page, address) = self.locate(handle, Intent::Write)?;
        if const { <H::Target>::KIND.measure_payloads.is_some() } {
            page.payload_buffers.set(None);
        }
        // SAFETY: as for `get_mut`.
        Ok(Record::view_mut(unsafe {
            RawViewMut::<H::Target>::new(address, &self.collector.directory)
        }))
    }

    /// Whether the object is alive in this heap.
    #[inline]
    pub fn contains(&self, handle: impl Handle) -> bool {
        // SAFETY: the entry is not used.
        self.own(handle).is_ok_and(|gc| unsafe { self.resolve(gc) }.is_some())
    }

    /// Gives a handle its type back.
    ///
    /// ```
    /// # use lma_gc::Heap;
    /// let heap = Heap::new();
    /// let any = heap.alloc_str("text").erase();
    /// assert!(heap.downcast::<u64>(any).is_err());
    /// assert_eq!(&heap[heap.downcast::<str>(any)?], "text");
    /// # Ok::<(), lma_gc::Error>(())
    /// ```
    #[inline]
    pub fn downcast<T: Object + ?Sized>(&self, gc: AnyGc) -> Result<Gc<T>, Error> {
        self.locate(gc.cast::<T>(), Intent::Identify).map(|_| gc.cast())
    }

    /// The handle of every object of type `T` that has not been freed, in no particular order.
    ///
    /// It may or may not include objects that are allocated meanwhile, and it ends either way.
    pub fn iter<T: Object + ?Sized>(&self) -> impl Iterator<Item = Gc<T>> {
        let pages = PageRef::all(&self.collector.directory);
        pages.filter(|page| page.holds::<T>()).flat_map(|page| {
            (0..page.capacity).filter_map(move |slot| Gc::from_bits(page.handle(slot)?.0))
        })
    }

    /// The handle, unless it is known to be another heap's.
    #[inline(always)]
    pub(super) fn own<H: Handle>(&self, handle: H) -> Result<Gc<H::Target>, Error> {
        handle.gc_in(|| self.collector.id())
    }

    /// The one check: the page of the object, if it is alive and a `T`.
    ///
    /// # Safety
    ///
    /// Nothing may be allocated or collected while the result is in use.
    #[inline(always)]
    unsafe fn resolve<T: Object + ?Sized>(&self, gc: Gc<T>) -> Option<&Entry> {
        // SAFETY: the caller's promise.
        unsafe { self.collector.directory.resolve(gc.raw()) }.filter(|entry| {
            T::IS_ANY || entry.token.proves(const { Token::of::<T>() }) || {
                core::hint::cold_path();
                // SAFETY: an entry that a handle resolves to is not vacant.
                unsafe { PageRef::of_unchecked(entry) }.holds::<T>()
            }
        })
    }

    /// Checks the handle, and passes the barrier if such an access could store another.
    #[inline(always)]
    pub(super) fn locate<H: Handle>(
        &self,
        handle: H,
        intent: Intent,
    ) -> Result<(PageRef, Address), Error> {
        let gc = self.own(handle)?;
        let may_store = match intent {
            Intent::Identify => false,
            Intent::Read => const { H::Target::HOLDS.has_cells() },
            Intent::Write => const { H::Target::HOLDS.may_hold_handles() },
        };
        // SAFETY: the entry is dropped at once. The handle has resolved to a slot of its page and type.
        unsafe {
            let Some(entry) = self.resolve(gc) else {
                return Err(self.refusal(gc.raw(), type_name::<H::Target>()));
            };
            let found = (PageRef::of_unchecked(entry), entry.address::<H::Target>(gc.raw().slot()));
            if may_store {
                self.collector.worklist.record(entry, gc.raw().slot());
            }
            Ok(found)
        }
    }

    #[inline(always)]
    fn pointer<H: Handle<Target: Unsplit>>(
        &self,
        handle: H,
        intent: Intent,
    ) -> Result<*mut H::Target, Error> {
        let (_, Address { topology, .. }) = self.locate(handle, intent)?;
        // SAFETY: a live object of that type lies there.
        Ok(Unsplit::value_at(topology, unsafe { H::Target::len_at(topology) }))
    }

    #[cold]
    #[inline(never)]
    fn refusal(&self, handle: RawHandle, expected: &'static str) -> Error {
        let directory = &self.collector.directory;
        // SAFETY: the entry is dropped at once.
        match unsafe { directory.resolve(handle) }.and_then(PageRef::of) {
            Some(page) => {
                Error::WrongType { expected, found: (page.format.kind.descriptor.name)() }
            }
            None if directory.admits(handle) => Error::Unborn { type_name: expected },
            None => Error::Stale {
                type_name: expected,
                freed_at: directory.obituaries.freed_at(handle),
            },
        }
    }
}

impl<H: Handle<Target: Unsplit>> Index<H> for Heap {
    type Output = H::Target;

    #[inline(always)]
    #[track_caller]
    fn index(&self, handle: H) -> &H::Target {
        or_raise(self.get(handle))
    }
}

impl<H: Handle<Target: Unsplit>> IndexMut<H> for Heap {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, handle: H) -> &mut H::Target {
        or_raise(self.get_mut(handle))
    }
}
