//! What keeps objects alive from outside the heap: roots and loans.

mod anchors;
mod finalizers;
#[cfg(feature = "capi")]
mod foreign;
mod handle;
mod loan;
mod root;

pub(crate) use anchors::Anchors;
pub(crate) use finalizers::{Finalizer, Finalizers};
#[cfg(feature = "capi")]
pub(crate) use foreign::{Foreign, Node, NodeList, Range};
pub use handle::Handle;
pub(crate) use loan::Lent;
pub use loan::{Loan, LoanSet};
pub use root::Root;
