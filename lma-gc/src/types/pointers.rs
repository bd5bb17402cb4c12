//! References, boxes and counted pointers.

#[cfg(feature = "alloc")]
use alloc::{borrow::Cow, borrow::ToOwned, boxed::Box, rc::Rc, sync::Arc};

use lma_layout::{Access, Descriptor, Holding};

use super::{Managed, address, project_each};
use crate::Trace;

impl<T: Trace + ?Sized> Trace for &T {
    scanner!(|&target, tracer| tracer.scan_borrowed(target));
}

impl<T: Trace + ?Sized> Trace for &mut T {
    scanner!(|target, tracer| tracer.scan_borrowed::<T>(target));
}

/// `Managed` for a pointer to one `T` and for a pointer to a slice of them.
macro_rules! pointer {
    ($to_one:ty, $to_slice:ty, $holding:expr) => {
        // SAFETY: the projection gives the target, which stays put while the pointer is borrowed.
        unsafe impl<T: Managed> Managed for $to_one {
            const DESCRIPTOR: &'static Descriptor =
                sequence!($holding, ["": T], |pointer, _, each| project_each([&**pointer], each));
            holds!(indirectly T);
        }

        // SAFETY: as above, for each element.
        unsafe impl<T: Managed> Managed for $to_slice {
            const DESCRIPTOR: &'static Descriptor =
                sequence!($holding, ["element": T], |pointer, _, each| project_each(&**pointer, each));
            holds!(indirectly T);
        }
    };
}

/// Tells apart the targets of references. Slices that start together differ in length, so mixing it
/// in high above any real address keeps them apart.
unsafe fn borrowed_identity<P: core::ops::Deref>(pointer: *const u8, _: Access) -> Option<usize> {
    // SAFETY: an identity function is given the address of a value of its own type.
    let target = &**unsafe { &*pointer.cast::<P>() };
    Some(address(target).addr() ^ size_of_val(target).reverse_bits())
}

pointer!(&'static T, &'static [T], Holding::Shared(borrowed_identity::<Self>));

#[cfg(feature = "alloc")]
macro_rules! boxed {
    ($to_one:ty, $to_slice:ty) => {
        impl<T: Trace + ?Sized> Trace for $to_one {
            scanner!(|boxed, tracer| {
                let target: &T = boxed;
                tracer.report_buffer(size_of_val(target));
                tracer.descend(move |tracer| target.scan(tracer));
            });
        }

        pointer!($to_one, $to_slice, Holding::Owned);
    };
}

#[cfg(feature = "alloc")]
boxed!(Box<T>, Box<[T]>);
#[cfg(feature = "alloc")]
boxed!(core::pin::Pin<Box<T>>, core::pin::Pin<Box<[T]>>);

#[cfg(feature = "alloc")]
impl<T: Trace + ToOwned<Owned: Trace> + ?Sized> Trace for Cow<'_, T> {
    scanner!(|value, tracer| match value {
        Cow::Borrowed(target) => target.scan(tracer),
        Cow::Owned(value) => value.scan(tracer),
    });
}

/// A pointer with a reference count.
#[cfg(feature = "alloc")]
trait Counted: core::ops::Deref + Sized {
    /// Whether no other pointer, strong or weak, leads to the target.
    ///
    /// # Safety
    ///
    /// `access` must be true of `self`.
    unsafe fn is_sole(&self, access: Access) -> bool;

    /// # Safety
    ///
    /// `pointer` must be the address of a `Self`, and `access` true of it.
    unsafe fn identity(pointer: *const u8, access: Access) -> Option<usize> {
        // SAFETY: the caller's promise.
        unsafe {
            let pointer = &*pointer.cast::<Self>();
            (!pointer.is_sole(access)).then(|| address(&**pointer).addr())
        }
    }
}

#[cfg(feature = "alloc")]
impl<T: ?Sized> Counted for Rc<T> {
    unsafe fn is_sole(&self, _: Access) -> bool {
        Rc::strong_count(self) + Rc::weak_count(self) == 1
    }
}

#[cfg(feature = "alloc")]
impl<T: ?Sized> Counted for Arc<T> {
    // Another thread can hide from two separate reads by hopping between a strong and a weak
    // pointer. Only `get_mut` reads both counts at once.
    unsafe fn is_sole(&self, access: Access) -> bool {
        access == Access::Exclusive && Arc::strong_count(self) == 1 && {
            // SAFETY: nobody else can reach `self`, so the copy stands in for it. It is not
            // dropped.
            let mut copy = core::mem::ManuallyDrop::new(unsafe { core::ptr::read(self) });
            Arc::get_mut(&mut copy).is_some()
        }
    }
}

#[cfg(feature = "alloc")]
macro_rules! counted {
    ($($pointer:ident),*) => {$(
        impl<T: Trace + ?Sized> Trace for $pointer<T> {
            scanner!(|pointer, tracer| {
                let sole = pointer.is_sole(tracer.access());
                let owners = $pointer::strong_count(pointer);
                tracer.scan_counted::<T, _>(pointer, owners, sole, || $pointer::downgrade(pointer));
            });
        }

        pointer!($pointer<T>, $pointer<[T]>, Holding::Shared(Self::identity));
    )*};
}

#[cfg(feature = "alloc")]
counted!(Rc, Arc);
