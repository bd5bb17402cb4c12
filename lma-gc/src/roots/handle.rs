//! The things that name an object.

use super::{Loan, Root};
use crate::{Gc, Object};

/// Names an object: a [`Gc`], or a reference to a `Gc`, a [`Root`] or a [`Loan`].
///
/// A root or loan knows its heap, and any other refuses it with
/// [`Error::WrongHeap`](crate::Error::WrongHeap).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name an object in a heap",
    note = "pass a `Gc`, or a reference to a `Root` or `Loan`; unwrap an `Option<Gc<_>>` first"
)]
pub trait Handle: Sealed + Copy {
    /// The type of the object.
    type Target: Object + ?Sized;

    #[doc(hidden)]
    fn gc_in(self, heap_id: usize) -> Option<Gc<Self::Target>>;
}

pub trait Sealed {}

macro_rules! handle {
    ($ty:ty, |$handle:ident, $heap:pat_param| $gc:expr, if $belongs:expr) => {
        impl<T: ?Sized> Sealed for $ty {}

        impl<T: Object + ?Sized> Handle for $ty {
            type Target = T;

            #[inline(always)]
            fn gc_in(self, $heap: usize) -> Option<Gc<T>> {
                let $handle = self;
                $belongs.then_some($gc)
            }
        }
    };
}

handle!(Gc<T>, |gc, _| gc, if true);
handle!(&Gc<T>, |gc, _| *gc, if true);
handle!(&Root<T>, |root, heap| root.gc(), if root.owner() == heap);
handle!(&Loan<T>, |loan, heap| loan.gc(), if loan.owner() == heap);
