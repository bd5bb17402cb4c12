//! From handles to objects.

use core::any::type_name;
use core::ops::{Bound, Index, IndexMut, RangeBounds};
use core::ptr;

use super::{Exclusive, Heap, Sharing};
use crate::directory::{Address, Directory, Entry, Life, Token};
use crate::error::or_raise;
use crate::pages::{Found, PageRef};
use crate::types::{RawView, RawViewMut};
use crate::{AnyGc, Error, Gc, Handle, Managed, Object, Record, Unsplit, View, ViewMut};

/// What is to be done with an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Identify,
    Read,
    Write,
    /// Reading by a finalizer, which may read the dead.
    Finalize,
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
        let address = self.insist_on(handle, Intent::Read);
        // SAFETY: as for `get`.
        Record::view(unsafe { RawView::<H::Target>::new(address) })
    }

    /// Like [`view`](Self::view).
    #[inline(always)]
    pub fn try_view<H: Handle<Target: Record>>(
        &self,
        handle: H,
    ) -> Result<View<'_, H::Target>, Error> {
        let address = self.locate(handle, Intent::Read)?;
        // SAFETY: as for `get`.
        Ok(Record::view(unsafe { RawView::<H::Target>::new(address) }))
    }

    /// A reference to part of a slice, or [`Error::OutOfRange`].
    ///
    /// For a large slice of cells or atomics, it spares the next collection a scan of the rest.
    #[inline]
    pub fn slice<T: Managed>(
        &self,
        handle: impl Handle<Target = [T]>,
        range: impl RangeBounds<usize>,
    ) -> Result<&[T], Error> {
        // SAFETY: as for `get`.
        Ok(unsafe { &*self.part(handle, range, Intent::Read)? })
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
        let directory = &self.collector().directory;
        let objects = PageRef::all(directory)
            .filter(|page| page.holds::<T>())
            .flat_map(|page| page.objects(directory));
        objects
            .filter(|(_, found)| found.life == Life::Live)
            .filter_map(|(handle, _)| Gc::from_bits(handle.0))
    }

    /// The handle, unless it is known to be another heap's.
    #[inline(always)]
    pub(super) fn own<H: Handle>(&self, handle: H) -> Result<Gc<H::Target>, Refusal<'_>> {
        handle.gc_in(self.collector().id).ok_or_else(|| self.refusal::<H::Target>(None))
    }

    #[inline(always)]
    fn refusal<T: ?Sized>(&self, handle: Option<Gc<T>>) -> Refusal<'_> {
        core::hint::cold_path();
        Refusal {
            directory: &self.collector().directory,
            handle: handle.map(Gc::erase),
            expected: type_name::<T>,
        }
    }

    /// The one check: finds the object if it is alive and has the handle's type. It also passes the
    /// barrier, if such an access could store a handle.
    #[inline(always)]
    pub(super) fn locate<H: Handle>(
        &self,
        handle: H,
        intent: Intent,
    ) -> Result<Address, Refusal<'_>> {
        let gc = self.own(handle)?;
        let found = self.locate_quickly(gc, intent).or_else(|| self.locate_slowly(gc, intent));
        found.ok_or_else(|| self.refusal(Some(gc)))
    }

    /// Like `locate`, but panics. All that is rare is one call, which keeps each access small.
    #[inline(always)]
    #[track_caller]
    fn insist_on<H: Handle>(&self, handle: H, intent: Intent) -> Address {
        let gc = or_raise(self.own(handle));
        match self.locate_quickly(gc, intent) {
            Some(address) => address,
            None => self.insist_slowly(gc, intent),
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn insist_slowly<T: Object + ?Sized>(&self, gc: Gc<T>, intent: Intent) -> Address {
        or_raise(self.locate_slowly(gc, intent).ok_or_else(|| self.refusal(Some(gc))))
    }

    #[inline(always)]
    fn locate_quickly<T: Object + ?Sized>(&self, gc: Gc<T>, intent: Intent) -> Option<Address> {
        // SAFETY: the entry is dropped on return. The handle has resolved to a slot of its page and
        // type.
        unsafe {
            if let Some(entry) = self.collector().directory.resolve(gc.raw(), S::SHARED)
                && (T::IS_ANY || entry.token.proves(const { Token::of::<T>() }))
            {
                return Some(self.enter::<T>(entry, gc.raw().slot(), intent));
            }
        }
        core::hint::cold_path();
        None
    }

    /// For a page that is packed or unswept, for the finalizing, and where a token proves nothing.
    #[cold]
    #[inline(never)]
    fn locate_slowly<T: Object + ?Sized>(&self, gc: Gc<T>, intent: Intent) -> Option<Address> {
        let Found { page, position, life } = Found::of(gc.raw(), &self.collector().directory)?;
        page.count_lookup();
        let is_open =
            life == Life::Live || (life == Life::Finalizing && intent == Intent::Finalize);
        // SAFETY: an object of that type lies at that position.
        (is_open && page.holds::<T>())
            .then(|| unsafe { self.enter::<T>(&page.entry(), position, intent) })
    }

    /// # Safety
    ///
    /// `entry` must be that of a page of this heap with a `T` at `position`.
    #[inline(always)]
    unsafe fn enter<T: Object + ?Sized>(
        &self,
        entry: &Entry,
        position: usize,
        intent: Intent,
    ) -> Address {
        let may_store = match intent {
            Intent::Identify => false,
            Intent::Read | Intent::Finalize => const { T::HOLDS.has_cells() },
            Intent::Write => const { T::HOLDS.may_hold_handles() },
        };
        // SAFETY: the caller's promise.
        unsafe {
            let address = entry.address::<T>(position);
            if T::HAS_PAYLOAD_BUFFERS && !S::SHARED && intent == Intent::Write {
                PageRef::of_unchecked(entry).payload_buffers.set(None);
            }
            if may_store {
                self.collector().record(entry, position, S::SHARED);
            }
            address
        }
    }

    #[inline(always)]
    pub(super) fn pointer<H: Handle<Target: Unsplit>>(
        &self,
        handle: H,
        intent: Intent,
    ) -> Result<*mut H::Target, Refusal<'_>> {
        // SAFETY: an object of that type lies there.
        Ok(unsafe { whole(self.locate(handle, intent)?) })
    }

    /// Part of a slice. Of a large one, only that part passes the barrier.
    #[inline(always)]
    fn part<T: Managed>(
        &self,
        handle: impl Handle<Target = [T]>,
        range: impl RangeBounds<usize>,
        intent: Intent,
    ) -> Result<*mut [T], Error> {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        let gc = self.own(handle)?;
        let slice = self.pointer(gc, Intent::Identify)?;
        // A slice of as many units checks the bounds, with no reference to the elements.
        let all = units(slice.len());
        let len = all.get(bounds).ok_or(Error::OutOfRange { len: slice.len() })?.len();
        let start = slice.len() - all[(bounds.0, Bound::Unbounded)].len();
        if if intent == Intent::Write {
            T::CONTENTS.may_hold_handles()
        } else {
            T::CONTENTS.has_cells()
        } {
            match PageRef::numbered(gc.raw().page(), &self.collector().directory)
                .filter(|page| !page.cards().is_empty())
            {
                Some(page) => self.collector().record_elements(page, start..start + len),
                None => drop(self.locate(gc, intent)),
            }
        }
        Ok(ptr::slice_from_raw_parts_mut(slice.cast::<T>().wrapping_add(start), len))
    }
}

/// # Safety
///
/// A `T` must lie at `address`.
#[inline(always)]
unsafe fn whole<T: Unsplit + ?Sized>(Address { topology, .. }: Address) -> *mut T {
    // SAFETY: the caller's promise.
    T::value_at(topology, unsafe { T::len_at(topology) })
}

fn units(len: usize) -> &'static [()] {
    // SAFETY: units take no memory.
    unsafe { core::slice::from_raw_parts(ptr::dangling(), len) }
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
    ///
    /// After `heap[gc][i] = value`, the next collection scans all of the slice again. After this,
    /// it scans only about that part of a large one.
    #[inline]
    pub fn slice_mut<T: Managed>(
        &mut self,
        handle: impl Handle<Target = [T]>,
        range: impl RangeBounds<usize>,
    ) -> Result<&mut [T], Error> {
        // SAFETY: as for `get_mut`.
        Ok(unsafe { &mut *self.part(handle, range, Intent::Write)? })
    }

    /// The accessors and setters of a struct, whether it is split or not.
    #[inline(always)]
    #[track_caller]
    pub fn view_mut<H: Handle<Target: Record>>(&mut self, handle: H) -> ViewMut<'_, H::Target> {
        let address = self.insist_on(handle, Intent::Write);
        // SAFETY: as for `get_mut`.
        Record::view_mut(unsafe { RawViewMut::<H::Target>::new(address, self.targets()) })
    }

    /// Like [`view_mut`](Self::view_mut).
    #[inline(always)]
    pub fn try_view_mut<H: Handle<Target: Record>>(
        &mut self,
        handle: H,
    ) -> Result<ViewMut<'_, H::Target>, Error> {
        let address = self.locate(handle, Intent::Write)?;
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
        unsafe { &*whole(self.insist_on(handle, Intent::Read)) }
    }
}

impl<S: Exclusive, H: Handle<Target: Unsplit>> IndexMut<H> for Heap<S> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, handle: H) -> &mut H::Target {
        // SAFETY: as for `get_mut`.
        unsafe { &mut *whole(self.insist_on(handle, Intent::Write)) }
    }
}

/// A failed access. Working out why is left until somebody asks, far from the hot path.
pub(super) struct Refusal<'h> {
    directory: &'h Directory,
    /// `None` for a root or loan of another heap.
    handle: Option<AnyGc>,
    expected: fn() -> &'static str,
}

impl From<Refusal<'_>> for Error {
    #[cold]
    #[inline(never)]
    fn from(Refusal { directory, handle, expected }: Refusal<'_>) -> Self {
        let type_name = expected();
        let Some(handle) = handle.map(Gc::raw) else { return Self::WrongHeap { type_name } };
        match Found::of(handle, directory) {
            None => Self::Stale { type_name, freed_at: directory.obituaries.freed_at(handle) },
            Some(Found { life: Life::Unborn, .. }) => Self::Unborn { type_name },
            Some(Found { life: Life::Finalizing, .. }) => Self::Finalizing { type_name },
            Some(Found { page, .. }) => {
                Self::WrongType { expected: type_name, found: page.format.kind.name() }
            }
        }
    }
}
