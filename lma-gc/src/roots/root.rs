//! Roots.

use core::fmt;

use lma_layout::Descriptor;

use super::anchors::{Anchor, Anchors};
use crate::gc::RawHandle;
use crate::regions::Memory;
use crate::types::{Contents, Whole};
use crate::{Error, Gc, Loan, Managed, Trace, Tracer};

/// Keeps an object alive, with everything that it leads to. See [`Heap::root`](crate::Heap::root).
///
/// Dropping the last clone unroots. A root may be sent to another thread and may outlive its heap,
/// and forgetting one only leaks.
#[must_use = "dropping a root unroots its object"]
pub struct Root<T: ?Sized> {
    gc: Gc<T>,
    anchor: Anchor<RawHandle>,
}

impl<T: ?Sized> Root<T> {
    #[inline]
    pub(crate) fn new(
        gc: Gc<T>,
        roots: &mut Anchors<RawHandle>,
        memory: &mut Memory,
    ) -> Result<Self, Error> {
        Ok(Self { gc, anchor: roots.insert(gc.raw(), memory)? })
    }

    /// The handle of the object.
    #[inline]
    pub fn gc(&self) -> Gc<T> {
        self.gc
    }

    #[inline]
    pub(super) fn owner(&self) -> usize {
        self.anchor.owner()
    }
}

impl<T: ?Sized> Clone for Root<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self { gc: self.gc, anchor: self.anchor.clone() }
    }
}

impl<T: ?Sized> fmt::Debug for Root<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Root").field(&self.gc).finish()
    }
}

// It cannot be left half changed.
impl<T: ?Sized> core::panic::UnwindSafe for Root<T> {}
impl<T: ?Sized> core::panic::RefUnwindSafe for Root<T> {}

/// Nothing implements this. It is the bound of the impls below, so that its message is the error.
#[diagnostic::on_unimplemented(
    message = "a `Root` or `Loan` cannot be stored in an object or scanned as part of one",
    label = "this would keep its target alive even when nothing leads to the holder",
    note = "store the handle instead: a `Gc<{Self}>`, which `root.gc()` gives",
    note = "an object keeps the targets of its handles alive for as long as it lives itself"
)]
pub trait RootedInsideAnObject {}

macro_rules! never_inside_an_object {
    ($($ty:ident),*) => {$(
        impl<T: RootedInsideAnObject + ?Sized> Trace for $ty<T> {
            fn trace(&self, _: &mut Tracer<'_>) {}
        }

        // SAFETY: an opaque shape has no parts.
        unsafe impl<T: RootedInsideAnObject + ?Sized + 'static> Managed for $ty<T> {
            const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(lma_layout::Shape::Opaque);
            type Storage = Whole;
            const OUTLINE: Contents = Contents::NOTHING;
            const INLINE: Contents = Contents::NOTHING;
            const CONTENTS: Contents = Contents::NOTHING;
        }
    )*};
}

never_inside_an_object!(Root, Loan);
