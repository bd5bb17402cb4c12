//! Loans: roots that also promise an address.

use core::fmt;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use super::anchors::{Anchor, Anchors, RawAnchor};
use crate::directory::Address;
use crate::regions::Memory;
use crate::{AnyGc, Error, Gc, Unsplit};

/// What the heap knows of one loan.
#[derive(Clone, Copy)]
pub(crate) struct Lent {
    pub gc: AnyGc,
    pub address: Address,
    len: usize,
    /// The rest of the set that this loan is in. The count on it belongs to the [`LoanSet`].
    rest: Option<RawAnchor<Lent>>,
}

impl Lent {
    pub fn new(gc: AnyGc, address: Address, len: usize) -> Self {
        Self { gc, address, len, rest: None }
    }
}

/// Keeps one object alive at one address, for foreign code. See [`Heap::loan`](crate::Heap::loan).
///
/// What the object leads to stays alive too, but a loan promises nothing about where that lies.
///
/// A loan gives raw pointers only. They are good until the last clone of the loan or the heap is
/// dropped, and using them is subject to Rust's usual rules: not while the heap has lent a
/// conflicting reference to the object, and no writes while it may be scanning the object,
/// which it does in a collection and, if its type owns buffers, in an allocation soon after its
/// own.
#[must_use = "dropping a loan ends it"]
pub struct Loan<T: ?Sized> {
    anchor: Anchor<Lent>,
    target: PhantomData<Gc<T>>,
}

impl<T: ?Sized> Loan<T> {
    pub(crate) fn new(
        lent: Lent,
        loans: &mut Anchors<Lent>,
        memory: &mut Memory,
    ) -> Result<Self, Error> {
        Ok(Self { anchor: loans.insert(lent, memory)?, target: PhantomData })
    }

    /// The handle of the object.
    #[inline]
    pub fn gc(&self) -> Gc<T> {
        self.anchor.value().gc.cast()
    }

    /// The address of the object, or of the elements of a slice or string.
    #[inline]
    pub fn as_ptr(&self) -> *mut T
    where
        T: Unsplit,
    {
        T::value_at(self.topology_ptr(), self.anchor.value().len)
    }

    /// The object's part of the topology column, which is all of it unless it is split. A slice or
    /// string starts with its length, which must not be changed.
    #[inline]
    pub fn topology_ptr(&self) -> NonNull<u8> {
        self.anchor.value().address.topology
    }

    /// The object's part of the payload column, which is empty unless it is split.
    #[inline]
    pub fn payload_ptr(&self) -> NonNull<u8> {
        self.anchor.value().address.payload
    }

    #[inline]
    pub(super) fn owner(&self) -> usize {
        self.anchor.owner()
    }
}

impl<T: ?Sized> Clone for Loan<T> {
    fn clone(&self) -> Self {
        Self { anchor: self.anchor.clone(), target: PhantomData }
    }
}

impl<T: ?Sized> fmt::Debug for Loan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Loan").field(&self.gc()).finish()
    }
}

// It cannot be left half changed.
impl<T: ?Sized> core::panic::UnwindSafe for Loan<T> {}
impl<T: ?Sized> core::panic::RefUnwindSafe for Loan<T> {}

/// A loan of several objects at once. See [`Heap::loan_all`](crate::Heap::loan_all).
#[must_use = "dropping a loan ends it"]
pub struct LoanSet<T: ?Sized> {
    first: Option<Loan<T>>,
}

impl<T: ?Sized> LoanSet<T> {
    pub(crate) const fn new() -> Self {
        Self { first: None }
    }

    pub(crate) fn push_front(
        &mut self,
        mut lent: Lent,
        loans: &mut Anchors<Lent>,
        memory: &mut Memory,
    ) -> Result<(), Error> {
        lent.rest = self.first.as_ref().map(|first| first.anchor.as_raw());
        let loan = Loan::new(lent, loans, memory)?;
        // The link has taken over its count.
        core::mem::forget(self.first.replace(loan));
        Ok(())
    }

    /// The loan of each object, in the order in which they were given.
    pub fn iter(&self) -> impl Iterator<Item = Loan<T>> {
        core::iter::successors(self.first.clone(), |loan| {
            // SAFETY: the set, which is borrowed, has a count on each link, and keeps it.
            let next = ManuallyDrop::new(unsafe { Anchor::from_raw(loan.anchor.value().rest?) });
            Some(Loan { anchor: Anchor::clone(&next), target: PhantomData })
        })
    }
}

impl<T: ?Sized> Drop for LoanSet<T> {
    fn drop(&mut self) {
        let mut next = self.first.take().map(|first| first.anchor);
        while let Some(anchor) = next {
            // SAFETY: the set has one count on each link, and gives each up once.
            next = anchor.value().rest.map(|rest| unsafe { Anchor::from_raw(rest) });
        }
    }
}

impl<T: ?Sized> fmt::Debug for LoanSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
