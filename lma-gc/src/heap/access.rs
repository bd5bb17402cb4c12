//! From handles to objects.

use core::any::type_name;
use core::ops::{Index, IndexMut, RangeBounds};

use super::{Exclusive, Heap, Sharing};
use crate::directory::{Address, Token};
use crate::error::or_raise;
use crate::pages::PageRef;
use crate::trace::Targets;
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
impl<S: Sharing> Heap<S> {
    /// A reference to the object. `&heap[gc]` is the form that panics.
    #[inline(always)]
    pub fn get<H: Handle<Target: Unsplit>>(&self, handle: H) -> Result<&H::Target, Error> {
        // SAFETY: the object is alive, and `&self` keeps it so and rules out mutable access.
        Ok(unsafe { &*self.pointer(handle, Intent::Read)? })
    }

    /// The accessors of a struct, whether it is split or not.
    #[inline(always)]
    #[track_caller]
    pub fn view<H: Handle<Target: Record>>(&self, handle: H) -> View<'_, H::Target> {
        let (_, address) = or_raise(self.locate(handle, Intent::Read));
        // SAFETY: as for `get`.
        Record::view(unsafe { RawView::<H::Target>::new(address) })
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

    /// Whether the object is alive in this heap.
    #[inline]
    pub fn contains(&self, handle: impl Handle) -> bool {
        self.locate(handle, Intent::Identify).is_ok()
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
        self.locate(gc.cast::<T>(), Intent::Identify)?;
        Ok(gc.cast())
    }

    /// The handle of every object of type `T` that has not been freed, in no particular order.
    ///
    /// It may or may not include objects that are allocated meanwhile, and it ends either way.
    pub fn iter<T: Object + ?Sized>(&self) -> impl Iterator<Item = Gc<T>> {
        let pages = PageRef::all(&self.collector().directory);
        pages.filter(|page| page.holds::<T>()).flat_map(|page| {
            (0..page.capacity).filter_map(move |slot| Gc::from_bits(page.handle(slot)?.0))
        })
    }

    /// The handle, unless it is known to be another heap's.
    #[inline(always)]
    pub(super) fn own<H: Handle>(&self, handle: H) -> Result<Gc<H::Target>, Refusal<'_>> {
        handle.gc_in(self.collector().id).ok_or_else(|| self.refusal::<H::Target>(None))
    }

    #[inline(always)]
    fn refusal<T: ?Sized>(&self, handle: Option<Gc<T>>) -> Refusal<'_> {
        core::hint::cold_path();
        Refusal { targets: self.targets(), handle: handle.map(Gc::erase), expected: type_name::<T> }
    }

    /// The one check: finds the object if it is alive and has the handle's type. It also passes the
    /// barrier, if such an access could store a handle.
    #[inline(always)]
    pub(super) fn locate<H: Handle>(
        &self,
        handle: H,
        intent: Intent,
    ) -> Result<(PageRef, Address), Refusal<'_>> {
        let (gc, collector) = (self.own(handle)?, self.collector());
        let may_store = match intent {
            Intent::Identify => false,
            Intent::Read => const { H::Target::HOLDS.has_cells() },
            Intent::Write => const { H::Target::HOLDS.may_hold_handles() },
        };
        // SAFETY: the entry is dropped on return. The handle has resolved to a slot of its page, and
        // the page's type has been checked before an address is worked out.
        unsafe {
            let Some(entry) = collector.directory.resolve(gc.raw(), S::SHARED) else {
                return Err(self.refusal(Some(gc)));
            };
            if !H::Target::IS_ANY && !entry.token.proves(const { Token::of::<H::Target>() }) {
                core::hint::cold_path();
                if !PageRef::of_unchecked(entry).holds::<H::Target>() {
                    return Err(self.refusal(Some(gc)));
                }
            }
            let found = (PageRef::of_unchecked(entry), entry.address::<H::Target>(gc.raw().slot()));
            if may_store {
                collector.record(entry, gc.raw().slot(), S::SHARED);
            }
            Ok(found)
        }
    }

    #[inline(always)]
    fn pointer<H: Handle<Target: Unsplit>>(
        &self,
        handle: H,
        intent: Intent,
    ) -> Result<*mut H::Target, Refusal<'_>> {
        let (_, Address { topology, .. }) = self.locate(handle, intent)?;
        // SAFETY: a live object of that type lies there.
        Ok(Unsplit::value_at(topology, unsafe { H::Target::len_at(topology) }))
    }
}

/// Mutable access, which only a heap with one owner has.
impl<S: Exclusive> Heap<S> {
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

    /// The accessors and setters of a struct, whether it is split or not.
    #[inline(always)]
    #[track_caller]
    pub fn view_mut<H: Handle<Target: Record>>(&mut self, handle: H) -> ViewMut<'_, H::Target> {
        or_raise(self.open_view(handle))
    }

    /// Like [`view_mut`](Self::view_mut).
    #[inline(always)]
    pub fn try_view_mut<H: Handle<Target: Record>>(
        &mut self,
        handle: H,
    ) -> Result<ViewMut<'_, H::Target>, Error> {
        Ok(self.open_view(handle)?)
    }

    #[inline(always)]
    fn open_view<H: Handle<Target: Record>>(
        &mut self,
        handle: H,
    ) -> Result<ViewMut<'_, H::Target>, Refusal<'_>> {
        let (page, address) = self.locate(handle, Intent::Write)?;
        if const { <H::Target>::KIND.measure_payloads.is_some() } {
            page.payload_buffers.set(None);
        }
        // SAFETY: as for `get_mut`.
        Ok(Record::view_mut(unsafe { RawViewMut::<H::Target>::new(address, self.targets()) }))
    }
}

impl<S: Sharing, H: Handle<Target: Unsplit>> Index<H> for Heap<S> {
    type Output = H::Target;

    #[inline(always)]
    #[track_caller]
    fn index(&self, handle: H) -> &H::Target {
        // SAFETY: as for `get`.
        unsafe { &*or_raise(self.pointer(handle, Intent::Read)) }
    }
}

impl<S: Exclusive, H: Handle<Target: Unsplit>> IndexMut<H> for Heap<S> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, handle: H) -> &mut H::Target {
        // SAFETY: as for `get_mut`.
        unsafe { &mut *or_raise(self.pointer(handle, Intent::Write)) }
    }
}

/// A failed access. Working out why is left until somebody asks, far from the hot path.
pub(super) struct Refusal<'h> {
    targets: Targets<'h>,
    /// `None` for a root or loan of another heap.
    handle: Option<AnyGc>,
    expected: fn() -> &'static str,
}

impl From<Refusal<'_>> for Error {
    #[cold]
    #[inline(never)]
    fn from(Refusal { targets, handle, expected }: Refusal<'_>) -> Self {
        let (directory, type_name) = (targets.directory, expected());
        let Some(handle) = handle.map(Gc::raw) else { return Self::WrongHeap { type_name } };
        // SAFETY: the entry is dropped at once, and has a slot.
        match unsafe { directory.resolve(handle, true).map(|entry| PageRef::of_unchecked(entry)) } {
            Some(page) => {
                Self::WrongType { expected: type_name, found: (page.format.kind.descriptor.name)() }
            }
            None if targets.admits(handle) => Self::Unborn { type_name },
            None => Self::Stale { type_name, freed_at: directory.obituaries.freed_at(handle) },
        }
    }
}
