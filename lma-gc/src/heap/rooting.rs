//! Making roots and loans.

use super::access::Intent;
use super::{Heap, Sharing};
use crate::error::or_raise;
use crate::pages::Found;
use crate::roots::Lent;
use crate::{Error, Gc, Handle, Loan, LoanSet, Object, Root};

/// Each call panics where its `try_` form gives an error: if a handle is stale, or if the quota or
/// the port has no room for the record.
impl<S: Sharing> Heap<S> {
    /// Keeps the object alive, with everything that it leads to, until the root is dropped.
    #[inline]
    #[track_caller]
    pub fn root<H: Handle>(&self, handle: H) -> Root<H::Target> {
        or_raise(self.try_root(handle))
    }

    /// Like [`root`](Self::root).
    #[inline]
    pub fn try_root<H: Handle>(&self, handle: H) -> Result<Root<H::Target>, Error> {
        let gc = self.own(handle)?;
        self.locate(gc, Intent::Identify)?;
        self.collector().acquire(|state| Root::new(gc, &mut state.roots, &mut state.pool.memory))
    }

    /// Keeps the object alive and at one address until the loan is dropped.
    ///
    /// ```
    /// # use lma_gc::Heap;
    /// let mut heap = Heap::new();
    /// let loan = heap.loan(heap.alloc_slice(&[1u8, 2, 3]));
    /// heap.collect();
    /// assert_eq!(loan.as_ptr().cast_const(), &raw const heap[&loan]);
    /// ```
    #[track_caller]
    pub fn loan<H: Handle>(&self, handle: H) -> Loan<H::Target> {
        or_raise(self.try_loan(handle))
    }

    /// Like [`loan`](Self::loan).
    pub fn try_loan<H: Handle>(&self, handle: H) -> Result<Loan<H::Target>, Error> {
        let lent = self.lent(self.own(handle)?)?;
        self.collector().acquire(|state| Loan::new(lent, &mut state.loans, &mut state.pool.memory))
    }

    /// Lends all of the objects, or none. [`Gc::erase`] lets their types differ.
    #[track_caller]
    pub fn loan_all<T: Object + ?Sized>(&self, handles: &[Gc<T>]) -> LoanSet<T> {
        or_raise(self.try_loan_all(handles))
    }

    /// Like [`loan_all`](Self::loan_all).
    pub fn try_loan_all<T: Object + ?Sized>(&self, handles: &[Gc<T>]) -> Result<LoanSet<T>, Error> {
        let mut set = LoanSet::new();
        for &gc in handles.iter().rev() {
            let lent = self.lent(gc)?;
            self.collector()
                .acquire(|state| set.push_front(lent, &mut state.loans, &mut state.pool.memory))?;
        }
        Ok(set)
    }

    fn lent<T: Object + ?Sized>(&self, gc: Gc<T>) -> Result<Lent, Error> {
        self.locate(gc, Intent::Write)?;
        // The page knows the payload's stride even if `T` does not.
        let address = Found::of(gc.raw(), &self.collector().directory)
            .expect("it has been located")
            .address();
        // SAFETY: a live `T` lies there.
        Ok(Lent::new(gc.erase(), address, unsafe { T::len_at(address.topology) }))
    }
}
