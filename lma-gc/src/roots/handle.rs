//! The things that name an object.

use core::any::type_name;

use super::{Loan, Root};
use crate::{Error, Gc, Object};

/// Names an object: a [`Gc`], or a reference to a `Gc`, a [`Root`] or a [`Loan`].
///
/// A root or loan knows its heap, and any other refuses it with [`Error::WrongHeap`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name an object in a heap",
    note = "pass a `Gc`, or a reference to a `Root` or `Loan`; unwrap an `Option<Gc<_>>` first"
)]
pub trait Handle: Sealed + Copy {
    /// The type of the object.
    type Target: Object + ?Sized;

    #[doc(hidden)]
    fn gc_in(self, heap: impl FnOnce() -> HeapId) -> Result<Gc<Self::Target>, Error>;
}

pub trait Sealed {}

/// The ids of a heap's tables of anchors.
pub struct HeapId {
    pub(crate) roots: usize,
    pub(crate) loans: usize,
}

macro_rules! handle {
    ($ty:ty, |$handle:ident, $heap:pat_param| $gc:expr, if $belongs:expr) => {
        impl<T: ?Sized> Sealed for $ty {}

        impl<T: Object + ?Sized> Handle for $ty {
            type Target = T;

            #[inline(always)]
            fn gc_in(self, $heap: impl FnOnce() -> HeapId) -> Result<Gc<T>, Error> {
                let $handle = self;
                if $belongs {
                    Ok($gc)
                } else {
                    Err(Error::WrongHeap { type_name: type_name::<T>() })
                }
            }
        }
    };
}

handle!(Gc<T>, |gc, _| gc, if true);
handle!(&Gc<T>, |gc, _| *gc, if true);
handle!(&Root<T>, |root, heap| root.gc(), if root.owner() == heap().roots);
handle!(&Loan<T>, |loan, heap| loan.gc(), if loan.owner() == heap().loans);
