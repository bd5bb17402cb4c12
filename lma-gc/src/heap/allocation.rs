//! Making objects.

use core::mem::{self, ManuallyDrop};
use core::ptr::{self, NonNull};

use super::{FitsIn, Heap, Sharing};
use crate::collector::Collector;
use crate::error::or_raise;
use crate::pages::{Allocator, Format, Vacancy};
use crate::types::{Storage, Stored};
use crate::{AllocError, Error, Gc, Managed, Unsplit};

/// Allocation never collects, and takes `&self`, so calls nest.
///
/// Each call panics where its `try_` form gives an error: if a value holds a stale handle, if the
/// object is too large, or if the quota or the port has no room for it. Handles behind an `Rc` or
/// `Arc` with several owners are not checked until they are used.
impl<S: Sharing> Heap<S> {
    /// Moves `value` into the heap.
    #[inline(always)]
    #[track_caller]
    pub fn alloc<T: Managed + FitsIn<S>>(&self, value: T) -> Gc<T> {
        if const { size_of::<T>() <= 64 && !T::CONTENTS.may_own_buffers() } {
            return self.alloc_small(value);
        }
        let (vacancy, buffers) = or_raise(self.vacancy_for(&value));
        // SAFETY: the slot is vacant and for a `T`.
        unsafe { self.fill(vacancy, value, buffers) }
    }

    /// Leaves all that is rare to one last call, so that the caller need keep nothing in its frame.
    #[inline(always)]
    #[track_caller]
    fn alloc_small<T: Managed + FitsIn<S>>(&self, value: T) -> Gc<T> {
        let format = &const { Format::of::<T>() };
        let mut targets = self.targets();
        targets.otherwise = |_, _| false;
        if targets.survey(&value).is_ok()
            && let Some(vacancy) = self.allocator.take_quickly(format)
        {
            // SAFETY: the slot is vacant and for a `T`.
            return unsafe { self.fill(vacancy, value, 0) };
        }
        core::hint::cold_path();
        // A value too large for registers is passed by address. If that were not a copy's, the
        // quick way would have to build it on the stack too, and then wait for those stores.
        let is_large = const { size_of::<T>() > 2 * size_of::<usize>() };
        self.alloc_slowly(if is_large { core::hint::black_box(value) } else { value })
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn alloc_slowly<T: Managed + FitsIn<S>>(&self, value: T) -> Gc<T> {
        self.allocator.refill_quickly(&const { Format::of::<T>() });
        or_raise(self.try_alloc(value))
    }

    /// Like [`alloc`](Self::alloc), but hands the value back on failure.
    #[inline]
    pub fn try_alloc<T: Managed + FitsIn<S>>(&self, value: T) -> Result<Gc<T>, AllocError<T>> {
        match self.vacancy_for(&value) {
            // SAFETY: the slot is vacant and for a `T`.
            Ok((vacancy, buffers)) => Ok(unsafe { self.fill(vacancy, value, buffers) }),
            Err(error) => Err(AllocError { error, value }),
        }
    }

    /// Makes an object that knows its own handle.
    ///
    /// While `make` runs, the handle can be stored in other new objects but cannot be followed. If
    /// `make` panics, it is stale.
    ///
    /// ```
    /// # use lma_gc::{Gc, Heap, Managed};
    /// #[derive(Managed)]
    /// struct Ring { next: Gc<Ring> }
    ///
    /// let heap = Heap::new();
    /// let first = heap.alloc_cyclic(|first| Ring { next: heap.alloc(Ring { next: first }) });
    /// assert_eq!(heap[heap[first].next].next, first);
    /// ```
    #[inline]
    #[track_caller]
    pub fn alloc_cyclic<T: Managed + FitsIn<S>>(&self, make: impl FnOnce(Gc<T>) -> T) -> Gc<T> {
        or_raise(self.try_alloc_cyclic(make))
    }

    /// Like [`alloc_cyclic`](Self::alloc_cyclic). If there is no room, `make` is not called.
    #[inline]
    pub fn try_alloc_cyclic<T: Managed + FitsIn<S>>(
        &self,
        make: impl FnOnce(Gc<T>) -> T,
    ) -> Result<Gc<T>, Error> {
        let format = &const { Format::of::<T>() };
        let unborn = Unborn {
            collector: self.collector(),
            allocator: &self.allocator,
            vacancy: self.vacancy(format)?,
        };
        // SAFETY: nothing has been written to the slot.
        unsafe { unborn.vacancy.announce(S::SHARED) };
        let value = make(handle_of(unborn.vacancy));
        let buffers = self.targets().admit(&value)?;
        // SAFETY: the slot is vacant and for a `T`.
        Ok(unsafe { self.fill(unborn.keep(), value, buffers) })
    }

    /// Copies `text` into the heap.
    #[inline]
    #[track_caller]
    pub fn alloc_str(&self, text: &str) -> Gc<str> {
        or_raise(self.try_alloc_str(text))
    }

    /// Like [`alloc_str`](Self::alloc_str).
    #[inline]
    pub fn try_alloc_str(&self, text: &str) -> Result<Gc<str>, Error> {
        let format = &Format::of_slice::<str, u8>(text.len())?;
        let vacancy = self.vacancy(format)?;
        // SAFETY: the slot is vacant and has room for the text, which is UTF-8.
        unsafe {
            start_slice::<str, u8>(vacancy, text.len())
                .copy_from_nonoverlapping(NonNull::from(text).cast(), text.len());
            Ok(self.publish(vacancy, format, 0))
        }
    }

    /// Clones `elements` into the heap.
    #[inline]
    #[track_caller]
    pub fn alloc_slice<T: Managed + FitsIn<S> + Clone>(&self, elements: &[T]) -> Gc<[T]> {
        or_raise(self.try_alloc_slice(elements))
    }

    /// Like [`alloc_slice`](Self::alloc_slice).
    #[inline]
    pub fn try_alloc_slice<T: Managed + FitsIn<S> + Clone>(
        &self,
        elements: &[T],
    ) -> Result<Gc<[T]>, Error> {
        self.try_alloc_slice_from_fn(elements.len(), |index| elements[index].clone())
    }

    /// Makes a slice in place, from `element(0)` to `element(len - 1)`.
    #[inline]
    #[track_caller]
    pub fn alloc_slice_from_fn<T: Managed + FitsIn<S>>(
        &self,
        len: usize,
        element: impl FnMut(usize) -> T,
    ) -> Gc<[T]> {
        or_raise(self.try_alloc_slice_from_fn(len, element))
    }

    /// Like [`alloc_slice_from_fn`](Self::alloc_slice_from_fn). If there is no room, `element` is
    /// not called.
    #[inline]
    pub fn try_alloc_slice_from_fn<T: Managed + FitsIn<S>>(
        &self,
        len: usize,
        mut element: impl FnMut(usize) -> T,
    ) -> Result<Gc<[T]>, Error> {
        let format = &Format::of_slice::<[T], T>(len)?;
        let unborn = Unborn {
            collector: self.collector(),
            allocator: &self.allocator,
            vacancy: self.vacancy(format)?,
        };
        // SAFETY: the slot is vacant and for such a slice.
        let first = unsafe { start_slice::<[T], T>(unborn.vacancy, len) };
        let mut written = Written { first, len: 0 };
        let mut buffers = 0usize;
        while written.len < len {
            let value = element(written.len);
            buffers = buffers.saturating_add(self.targets().admit(&value)?);
            // SAFETY: the slot has room for `len` elements.
            unsafe { written.first.add(written.len).write(value) };
            written.len += 1;
        }
        mem::forget(written);
        // SAFETY: the length and every element have been written.
        Ok(unsafe { self.publish(unborn.keep(), format, buffers) })
    }

    /// A slot for `value`, and the bytes of the buffers that it owns.
    #[inline(always)]
    fn vacancy_for<T: Managed>(&self, value: &T) -> Result<(Vacancy, usize), Error> {
        let buffers = self.targets().admit(value)?;
        Ok((self.vacancy(&const { Format::of::<T>() })?, buffers))
    }

    /// # Safety
    ///
    /// The slot must be vacant, and be for a `T`.
    #[inline(always)]
    unsafe fn fill<T: Managed>(&self, vacancy: Vacancy, value: T, buffers: usize) -> Gc<T> {
        // Moving it after the copy, even into `forget`, would assert that its boxes are unique.
        let mut value = ManuallyDrop::new(value);
        // SAFETY: the caller's promise, and the value is not used again.
        unsafe {
            T::Storage::write(&mut value, vacancy.address);
            self.publish(vacancy, &const { Format::of::<T>() }, buffers)
        }
    }

    #[inline(always)]
    fn vacancy(&self, format: &Format) -> Result<Vacancy, Error> {
        self.allocator.take_quickly(format).map_or_else(|| self.vacancy_slowly(format), Ok)
    }

    #[inline(always)]
    fn vacancy_slowly(&self, format: &Format) -> Result<Vacancy, Error> {
        core::hint::cold_path();
        // SAFETY: the allocator serves this collector, and `&self` rules out mutable borrows.
        unsafe { self.collector().vacancy(&self.allocator, format) }
    }

    /// # Safety
    ///
    /// A `T` must have been written to the slot.
    #[inline(always)]
    unsafe fn publish<T: ?Sized>(
        &self,
        vacancy: Vacancy,
        format: &Format,
        buffers: usize,
    ) -> Gc<T> {
        // SAFETY: the caller's promise.
        unsafe { vacancy.publish(S::SHARED) };
        if buffers != 0 {
            self.allocator.note_buffers(format, buffers);
            self.collector().check_credit(&self.allocator);
        }
        handle_of(vacancy)
    }
}

#[inline(always)]
fn handle_of<T: ?Sized>(vacancy: Vacancy) -> Gc<T> {
    // SAFETY: an opened page's generation is not zero.
    unsafe { Gc::from_bits(vacancy.handle.0).unwrap_unchecked() }
}

/// Writes the length of a slice or string `S`, and gives the place of its first element.
///
/// # Safety
///
/// The slot must be vacant, and be for an `S` of that length.
#[inline(always)]
unsafe fn start_slice<S: Stored + Unsplit + ?Sized, T>(vacancy: Vacancy, len: usize) -> NonNull<T> {
    // SAFETY: such a slot starts with the length, and the elements lie within it.
    unsafe {
        vacancy.address.topology.cast::<usize>().write(len);
        NonNull::new_unchecked(S::value_at(vacancy.address.topology, len).cast())
    }
}

/// Gives a slot up if the user's code that was to fill it fails.
struct Unborn<'h> {
    collector: &'h Collector,
    allocator: &'h Allocator,
    vacancy: Vacancy,
}

impl Unborn<'_> {
    #[inline(always)]
    fn keep(self) -> Vacancy {
        ManuallyDrop::new(self).vacancy
    }
}

impl Drop for Unborn<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the slot is from this allocator, and was not published.
        unsafe { self.collector.abandon(self.allocator, self.vacancy) };
    }
}

/// Drops the elements of a slice that was never finished.
struct Written<T> {
    first: NonNull<T>,
    len: usize,
}

impl<T> Drop for Written<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: that many have been written, and nobody else knows of them.
        unsafe { ptr::slice_from_raw_parts_mut(self.first.as_ptr(), self.len).drop_in_place() };
    }
}
